"""Check sets of labels, and print each result as a report or as one line of JSON."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cxr_site.errors import ReaderError
from cxr_site.files.problems import BadInputError
from labels.engine.results import Verdict
from labels.formats.folders import FolderReader
from labels.model.files import ModelError

if TYPE_CHECKING:
    from cxr_site.hosted.client import HostedClient
    from labels.pipeline import Check

DRIFTED = 1
BAD_INPUT = 2


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="each is one set")
    parser.add_argument("--json", action="store_true", help="print one line of JSON per set")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="also write a side-by-side HTML page"
    )
    parser.add_argument(
        "--judge",
        choices=("local", "hosted"),
        default="local",
        help="with hosted, a hosted model is asked about what stays unclear",
    )
    parser.add_argument(
        "--fail-on-drift", action="store_true", help="exit with status 1 unless all are CONSISTENT"
    )


def run(options: Namespace) -> int:
    try:
        if options.judge == "local":
            return _check_all(options, lambda checked: checked)
        from cxr_site.hosted.environment import client_from_environment

        with client_from_environment() as client:
            return _check_all(options, partial(_judged, client))
    except (ModelError, ReaderError) as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT


def refuse(error: BadInputError) -> int:
    for problem in error.problems:
        print(f"{problem.severity}: {problem}", file=sys.stderr)
    return BAD_INPUT


def _judged(client: "HostedClient", checked: "Check") -> "Check":
    from labels.judge import judged

    checked, calls = judged(checked, client)
    for problem in dict.fromkeys(call.problem for call in calls if call.problem):
        print(f"warning: a flag stays unclear, since {problem}", file=sys.stderr)
    return checked


def _check_all(options: Namespace, judge: Callable[["Check"], "Check"]) -> int:
    from labels.pipeline import check_set  # slow to import, and `preview` shares this module

    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        # Else `--report set/ccds.docx`, or a forgotten name, would overwrite a label.
        print(f"error: {options.report}: a report's name must end in .html", file=sys.stderr)
        return BAD_INPUT
    terminal = None
    if not options.json:
        from labels.cli.terminal import Terminal  # rich is slow to import

        terminal = Terminal()
    reader = FolderReader()
    status, checked = 0, []
    refused: list[str] = []
    for folder in options.folders:
        try:
            label_set = reader.read(folder)
        except BadInputError as error:
            status = refuse(error)
            refused += map(str, error.problems)
            continue
        if terminal:
            with terminal.progress() as progress:
                result = judge(check_set(label_set, progress=progress)).result
            terminal.add(label_set, result)
        else:
            result = judge(check_set(label_set)).result
            notes = {each.stem: each.notes for each in label_set.documents if each.notes}
            print(json.dumps({**result.as_json(), "ignored": label_set.ignored, "notes": notes}))
        if options.fail_on_drift and result.verdict != Verdict.CONSISTENT:
            status = max(status, DRIFTED)
        if options.report:
            checked.append((label_set, result))
    if terminal:
        terminal.finish(len(options.folders))
    if options.report:
        from labels.report.page import page

        try:
            options.report.write_text(page(checked, refused), "utf-8", errors="replace")
        except OSError as error:
            print(f"error: {options.report}: cannot be written: {error.strerror}", file=sys.stderr)
            return BAD_INPUT
    return status
