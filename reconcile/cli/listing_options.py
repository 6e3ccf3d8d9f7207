"""The options that put listings in place of a pack's blocks."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from agreements.contract.procedures import Block
from reconcile.engine.records import Pack
from reconcile.engine.run_input import Question

if TYPE_CHECKING:
    from reconcile.cli.given_listings import GivenListings

CrossReferences = tuple[tuple[str, str], ...]

_CONTENTS = {
    Block.OUTBOUND: "cases that we sent",
    Block.ACKS: "the partner's acknowledgements",
    Block.INBOUND: "cases that we received",
    Block.LOG: "our intake log",
    Block.NOTES: "dated notes",
    Block.PARTNER_SENT: "what the partner says it sent (PXR-2026E)",
    Block.PARTNER_RECEIVED: "what the partner says it received (PXR-2026E)",
    Block.ELIGIBLE: "our database's cases that were due (PXR-2026E)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "listings",
        "Each replaces that block of the pack, and may be repeated. F is a spreadsheet, CSV, Word, "
        "PDF or E2B file, or a folder, ZIP or e-mail of them.",
    )
    for block, contents in _CONTENTS.items():
        group.add_argument(f"--{block}", action="append", type=Path, metavar="F", help=contents)
    group.add_argument(
        "--cross-reference",
        action="append",
        type=Path,
        metavar="F",
        help="a listing that pairs our case numbers with the partner's",
    )
    add_reading_arguments(group)


def add_reading_arguments(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--dates", choices=("dmy", "mdy"), help="the order of dates such as 03/06/2026"
    )
    parser.add_argument(
        "--mapping", type=Path, metavar="JSON", help="a file that chooses columns and values"
    )
    parser.add_argument(
        "--checked",
        action="append",
        metavar="CODE",
        help="you have compared a PDF with the rows that `cxr preview` shows beside this code",
    )


def paths_given(options: argparse.Namespace) -> dict[Block, list[Path]]:
    return {block: paths for block in Block if (paths := getattr(options, block.name.lower()))}


def replaced_blocks(options: argparse.Namespace) -> set[Block]:
    """Raises BadInputError."""
    return _given_listings(options).blocks if paths_given(options) else set()


def questions(options: argparse.Namespace) -> tuple[Question, ...]:
    return _given_listings(options).questions if paths_given(options) else ()


def apply(pack: Pack, options: argparse.Namespace) -> tuple[Pack, tuple[str, ...], CrossReferences]:
    """The pack with its listings, their warnings and the cross-references. Raises BadInputError."""
    if not (replaced_blocks(options) or options.cross_reference):
        return pack, (), ()
    given = _given_listings(options)
    return *given.into(pack), given.cross_references


def _given_listings(options: argparse.Namespace) -> "GivenListings":
    """Read once, however many packs they go into."""
    from reconcile.cli.given_listings import GivenListings  # a plain pack starts faster without

    if not hasattr(options, "given_listings"):
        options.given_listings = GivenListings(paths_given(options), options)
    given: GivenListings = options.given_listings
    return given
