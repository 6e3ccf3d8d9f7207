"""Show what a listing is read as, and what is wrong with it."""

import argparse
import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agreements.contract.procedures import Block
from cxr_site.files.problems import BadInputError, Problem
from reconcile.cli.given_listings import how_to_reply, read_mappings, read_path
from reconcile.cli.listing_options import add_reading_arguments
from reconcile.engine.records import Acknowledgement, CaseRow, Note
from reconcile.formats.listings.assembly import settle
from reconcile.formats.listings.fields import label
from reconcile.formats.listings.listing import Entry, Listing

_ROWS_SHOWN = 50
_WIDEST_CELL = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a listing or E2B file, or a folder, ZIP or e-mail")
    parser.add_argument(
        "--as",
        dest="block",
        required=True,
        choices=[block.value for block in Block],
        help="what the listing holds",
    )
    parser.add_argument("--json", action="store_true", help="print every row and problem as JSON")
    add_reading_arguments(parser)


def run(options: argparse.Namespace) -> int:
    # Rows hold no cycles, and looking for them takes a third of the time.
    gc.set_threshold(1_000_000)
    block = Block(options.block)
    try:
        mappings = read_mappings(options)
    except BadInputError as error:
        listings, problems = [], list(error.problems)
    else:
        listings = read_path(options.file, block, mappings)
        problems = [problem.plain() for listing in listings for problem in listing.problems]
    blocks, across_files = settle(listings)
    problems += across_files
    errors = [problem for problem in problems if problem.severity == "error"]
    # An import is all or nothing, so a refused file has no rows.
    rows = [] if errors else [_row(entry, block) for entry in blocks.get(block, ())]
    questions = [question for listing in listings for question in listing.open_questions]
    problems += [
        Problem(question.where, how_to_reply(question), "warning") for question in questions
    ]
    if options.json:
        shown = {"rows": rows, "problems": list(map(_problem, problems))}
        print(json.dumps(shown | _further(listings, block, {} if errors else blocks)))
    else:
        is_checked_here = any(listing.needs_checking for listing in listings)
        _print(_summary(listings) + _table(rows, len(rows) if is_checked_here else _ROWS_SHOWN))
    for problem in errors if options.json else problems:
        _print([f"{problem.severity}: {problem}"], file=sys.stderr)
    return 2 if errors else 0


def _further(
    listings: Sequence[Listing], asked: Block, blocks: dict[Block, list[Entry]]
) -> dict[str, Any]:
    """What else the reading holds. A key with nothing to say is left out."""
    periods = {listing.period for listing in listings if listing.period}
    found = {
        "unread_columns": [c.heading for listing in listings for c in listing.unread_columns],
        "questions": [
            {"heading": each.heading, "text": each.text, "replies": dict(each.choices)}
            for listing in listings
            for each in listing.open_questions
        ],
        "period": list(map(str, periods.pop())) if len(periods) == 1 else None,
        "on_the_rows": {
            block.value: [_row(entry, block) for entry in entries]
            for block, entries in blocks.items()
            if block is not asked
        },
    }
    return {key: value for key, value in found.items() if value}


def _row(entry: Entry, block: Block) -> dict[str, Any]:
    row = entry.row
    day = row.date.isoformat()
    shown: dict[str, Any]
    if isinstance(row, Note):
        shown = {"id": row.id, "date": day, "author": row.author or None, "text": row.text}
        further = {}
    elif isinstance(row, CaseRow):
        shown = {
            "id": row.id,
            "case": row.case,
            "version": row.version or None,
            "products": list(row.products) or None,
            "seriousness": None if "seriousness" in row.lacks else row.seriousness.value,
            "day0": None if "day0" in row.lacks else row.day0.isoformat(),
            "date": None if block is Block.ELIGIBLE or row.unsent else day,
        }
        further = {"format": row.format, "country": row.country, "worldwide_id": row.worldwide_id}
        further |= {
            "unsent": row.unsent or "",
            "kind": row.report_kind,
            "other_case": row.other_case,
        }
    else:
        shown = {"id": row.id, "reference": row.reference, "version": row.version or None}
        further = {"worldwide_id": row.worldwide_id}
        if isinstance(row, Acknowledgement):
            status = "ACCEPTED" if row.accepted else "REJECTED"
            if entry.envelope and not entry.envelope.message:
                shown["reference"], further["batch"] = None, entry.envelope.batch
            shown |= {"products": list(row.products) or None, "date": day, "status": status}
        else:
            shown["date"] = day
            further["local_case"] = row.local_case
    further |= {"partner": entry.partner, "message_id": getattr(row, "message_id", "")}
    return shown | {name: value for name, value in further.items() if value}


def _problem(problem: Problem) -> dict[str, str]:
    return {"severity": problem.severity, "where": problem.where, "message": problem.message}


def _summary(listings: Sequence[Listing]) -> list[str]:
    lines = []
    for listing in listings:
        account = listing.account
        if listing.part_of:
            lines.append(
                f"{listing.name}: {len(listing.entries):,} of {listing.block}, on the rows"
            )
            continue
        more = {"set aside": account.set_aside, "joined to a row above": account.joined}
        lines.append(
            f"{listing.name}: {account.read:,} read, {account.layout:,} skipped as layout, "
            + "".join(f"{count:,} {words}, " for words, count in more.items() if count)
            + f"{account.refused:,} refused{', no cases' if listing.stated_empty else ''}"
        )
        if listing.period:
            lines.append("  covers {} to {}".format(*listing.period))
        width = max((len(column.heading) for column in listing.columns), default=0)
        for column in listing.columns:
            use = label(column.field, listing.block) if column.field and listing.block else None
            lines.append(f"  {column.heading:{width}}  {f'-> {use}' if use else 'not used'}")
    return lines


def _table(rows: list[dict[str, Any]], most: int) -> list[str]:
    if not rows:
        return []
    shown = rows[:most]
    names = list(dict.fromkeys(name for row in shown for name in row))
    grid = [[name.upper() for name in names]]
    grid += [[_cell(row.get(name)) for name in names] for row in shown]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in grid]
    more = len(rows) - len(shown)
    return ["", *lines, *([f"and {more:,} more: --json prints them all"] if more else [])]


def _cell(value: str | list[str] | None) -> str:
    text = "; ".join(value) if isinstance(value, list) else value or "-"
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 3]}..."


def _print(lines: list[str], file: Any = None) -> None:
    """A file's text must not steer the terminal, nor fail on one that is not Unicode."""
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    for line in lines:
        text = "".join(char if char.isprintable() else " " for char in line)
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=file)
