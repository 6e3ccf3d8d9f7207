"""Write a folder of invented packs, with their keys."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cxr_site.files.problems import BadInputError, Problem
from evals.corpus.generator import MIXTURE, SEED, generate
from evals.corpus.samples import KEYS_FILE
from evals.corpus.wording import DEVELOPMENT, WORDINGS
from evals.selection import positive
from reconcile.readers.language import ENGLISH, LANGUAGES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--count", type=positive, default=MIXTURE, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=SEED, help="default: %(default)s")
    parser.add_argument(
        "--wording",
        choices=WORDINGS,
        default=DEVELOPMENT,
        help="the local reader was trained on the first; never train or tune on the second",
    )
    parser.add_argument(
        "--language", choices=LANGUAGES, default=ENGLISH, help="of the notes (default: %(default)s)"
    )
    parser.add_argument(
        "--indirect-acks",
        action="store_true",
        help="notes name an acknowledgement only through its case or transmission",
    )


def run(options: Namespace) -> int:
    folder: Path = options.folder
    if folder.exists() and any(folder.iterdir()):
        raise BadInputError([Problem(str(folder), "is not empty: choose a new folder")])
    corpus = generate(
        options.count,
        options.seed,
        options.wording,
        indirect_acks=options.indirect_acks,
        language=options.language,
    )
    corpus.write_folder(folder)
    print(f"Wrote {options.count} packs and {KEYS_FILE} to {folder} (digest {corpus.digest[:12]})")
    return 0
