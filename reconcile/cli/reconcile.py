"""Reconcile packs, and print each answer as a report or as one line of JSON."""

import gc
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from cxr_site.errors import ReaderError
from cxr_site.files.decoding import read_file
from cxr_site.files.problems import BadInputError, Problem
from reconcile.cli import listing_options
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.records import Pack
from reconcile.engine.results import BLOCK, Answer
from reconcile.engine.run import answer
from reconcile.formats.pack_reader import read_pack
from reconcile.pipeline import prepare
from reconcile.readers import DEFAULT_READER, READERS, reader_named
from reconcile.readers.protocol import NoteReader

BLOCKED = 1
BAD_INPUT = 2


class Output(Protocol):
    def track(self, paths: Sequence[Path]) -> Iterable[Path]: ...

    def add(self, pack: Pack, result: Answer) -> None: ...

    def finish(self, refused: int) -> None: ...


class JsonLines:
    def track(self, paths: Sequence[Path]) -> Iterable[Path]:
        return paths

    def add(self, pack: Pack, result: Answer) -> None:
        print(json.dumps(answer_to_json(result), check_circular=False))

    def finish(self, refused: int) -> None:
        """Each line has been printed as it came."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "packs", nargs="+", type=Path, metavar="PACK_OR_FOLDER", help="a folder means its *.txt"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON per pack")
    parser.add_argument(
        "--reader", choices=READERS, default=DEFAULT_READER, help="default: %(default)s"
    )
    parser.add_argument(
        "--fail-on-block", action="store_true", help="exit with status 1 if any gate is BLOCK"
    )
    parser.add_argument(
        "--summary", action="store_true", help="print only the table of packs and their verdicts"
    )
    listing_options.add_arguments(parser)


def run(options: Namespace) -> int:
    # Rows hold no cycles, and looking for them in a large pack takes a third of its time.
    gc.set_threshold(2_000_000)
    try:
        return _reconcile_all(options, reader_named(options.reader))
    except ReaderError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT


def _reconcile_all(options: Namespace, reader: NoteReader) -> int:
    output = _output(options)
    refused, blocked = 0, False
    for path in output.track(list(_pack_files(options.packs))):
        try:
            pack, result = _reconcile(path, reader, options)
        except BadInputError as error:
            refused += 1
            for problem in error.problems:
                print(f"{problem.severity}: {problem}", file=sys.stderr)
        else:
            blocked |= result.gate == BLOCK
            output.add(pack, result)
    output.finish(refused)
    return BAD_INPUT if refused else BLOCKED if blocked and options.fail_on_block else 0


def _output(options: Namespace) -> Output:
    if options.json:
        return JsonLines()
    from reconcile.cli.report import Report  # rich is slow to import

    return Report(summary_only=options.summary)


def _pack_files(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder with no packs stands for itself, and is refused in its turn."""
    for path in paths:
        try:
            files = [file for file in path.iterdir() if _is_pack_file(file)]
        except OSError:
            files = []
        yield from sorted(files) or [path]


def _is_pack_file(file: Path) -> bool:
    # macOS leaves a "._" twin beside each file that it copies to a shared drive.
    return file.suffix.lower() == ".txt" and not file.name.startswith("._") and not file.is_dir()


def _reconcile(path: Path, reader: NoteReader, options: Namespace) -> tuple[Pack, Answer]:
    try:
        data = read_file(path)
    except BadInputError as error:
        if isinstance(error.__context__, IsADirectoryError):
            raise BadInputError([Problem(str(path), "is a folder with no *.txt pack")]) from None
        raise
    pack = read_pack(data, str(path), replaced=listing_options.replaced_blocks(options))
    del data
    pack, warnings, cross_references = listing_options.apply(pack, options)
    run_input = prepare(
        pack,
        reader,
        warnings=warnings,
        cross_references=cross_references,
        questions=listing_options.questions(options),
    )
    return pack, answer(run_input)
