"""Puts the listings of several files together as the blocks of a pack."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from agreements.contract.procedures import BASE, EXTENDED, OPTIONAL_BLOCKS, Block
from cxr_site.files.limits import MAX_PROBLEMS
from cxr_site.files.problems import BadInputError, Problem
from reconcile.engine.records import FOLLOW_UP, ID_PREFIXES, CaseRow, Note, Pack, Row, Seriousness
from reconcile.formats.e2b.acknowledging import match_acknowledgements
from reconcile.formats.e2b.message import REPORT_BLOCKS
from reconcile.formats.e2b.versions import settle_versions
from reconcile.formats.listings.counterparts import without_those_listed_apart
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.listing import Entry, Listing, raise_errors
from reconcile.formats.listings.overlaps import with_repeats_numbered, without_overlaps


@dataclass(frozen=True, slots=True)
class Assembly:
    blocks: dict[Block, tuple[Row | Note, ...]]  # only those that were given, empty ones too
    warnings: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()  # those with no reply: while there is one, nothing may pass

    def into(self, pack: Pack) -> Pack:
        """The pack with these blocks in place of its own."""
        kept = (block for block in ID_PREFIXES if block not in self.blocks)
        taken = {row.id for block in kept for row in pack.rows_of(block)}
        blocks = _with_unique_ids(self.blocks, taken) if taken else self.blocks
        fields: dict[str, Any] = {block.attribute: rows for block, rows in blocks.items()}
        given = tuple(block for block in OPTIONAL_BLOCKS if block in blocks or block in pack.given)
        return replace(pack, given=given, **fields)


def assemble(listings: Iterable[Listing], procedure: str) -> Assembly:
    listings = list(listings)
    raise_errors(listings)
    questions = [question for listing in listings for question in listing.open_questions]
    if procedure == BASE:
        _refuse_optional_listings(listings)
        # What stands on another listing's rows counts only where there is nothing else.
        listed = {listing.block for listing in listings if not listing.part_of}
        listings = [each for each in listings if not (each.part_of and each.block in listed)]
        _refuse_rows_with_no_version(listings)
    entries, problems = settle(listings)
    if errors := [problem for problem in problems if problem.severity == "error"]:
        raise BadInputError(errors)
    blocks = {block: tuple(entry.row for entry in found) for block, found in entries.items()}
    if procedure == BASE:
        blocks = {block: tuple(map(_for_the_base_rulebook, rows)) for block, rows in blocks.items()}
    warnings = [problem.plain() for listing in listings for problem in listing.problems] + problems
    return Assembly(
        _with_unique_ids(blocks, set()),
        tuple(dict.fromkeys(map(str, warnings))),
        tuple(dict.fromkeys(map(str, questions))),
    )


def settle(listings: list[Listing]) -> tuple[dict[Block, list[Entry]], list[Problem]]:
    """Each block's rows, with overlaps counted once and E2B versions and references decided."""
    problems: list[Problem] = []
    blocks = {
        block: without_overlaps(block, without_those_listed_apart(given), problems)
        for block in Block
        if (given := [listing for listing in listings if listing.block is block])
    }
    for block in REPORT_BLOCKS:
        if block in blocks:
            blocks[block] = settle_versions(blocks[block], problems)
    if Block.ACKS in blocks:
        sent = blocks.get(Block.OUTBOUND, [])
        blocks[Block.ACKS] = match_acknowledgements(blocks[Block.ACKS], sent, problems)
    return {block: with_repeats_numbered(found) for block, found in blocks.items()}, problems


def _refuse_optional_listings(listings: list[Listing]) -> None:
    if problems := [
        Problem(listing.name, f"{listing.block} listings need the procedure {EXTENDED}, not {BASE}")
        for listing in listings
        if listing.block in OPTIONAL_BLOCKS
    ]:
        raise BadInputError(problems)


def _refuse_rows_with_no_version(listings: list[Listing]) -> None:
    problems = []
    for listing in listings:
        is_stated = any(column.field is Field.VERSION for column in listing.columns)
        refused = (FOLLOW_UP, "") if is_stated or listing.block is Block.LOG else (FOLLOW_UP,)
        problems += [
            Problem(
                entry.row.source, f"has no numbered version, which needs {EXTENDED}, not {BASE}"
            )
            for entry in listing.entries
            if not isinstance(entry.row, Note) and entry.row.version in refused
        ]
    if problems:
        raise BadInputError(problems[:MAX_PROBLEMS])


def _for_the_base_rulebook(row: Row | Note) -> Row | Note:
    if isinstance(row, CaseRow) and (row.country or row.seriousness is Seriousness.FATAL):
        is_serious = row.seriousness is not Seriousness.NON_SERIOUS
        return replace(
            row, country="", seriousness=Seriousness.SERIOUS if is_serious else row.seriousness
        )
    return row


def _with_unique_ids(
    blocks: dict[Block, tuple[Row | Note, ...]], taken: set[str]
) -> dict[Block, tuple[Row | Note, ...]]:
    """Two exports may both number their rows from 1. The later block's then gain its prefix."""

    unique = dict(blocks)
    for block, rows in blocks.items():
        own = set() if block is Block.NOTES else {row.id for row in rows}
        if clashes := own & taken:
            used = own | taken
            unique[block] = tuple(
                _renamed(row, block, used) if row.id in clashes else row for row in rows
            )
            own = {row.id for row in unique[block]}
        taken = taken | own
    return unique


def _renamed(row: Row | Note, block: Block, used: set[str]) -> Row | Note:
    names = (f"{ID_PREFIXES[block]}-" * times + row.id for times in count(1))
    name = next(name for name in names if name not in used)
    used.add(name)
    return row if isinstance(row, Note) else replace(row, id=name)
