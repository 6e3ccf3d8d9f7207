"""A row that another file repeats counts once. Like rows within one file all count."""

from collections import Counter, defaultdict
from dataclasses import replace

from agreements.contract.procedures import Block
from cxr_site.files.limits import MAX_PROBLEMS
from cxr_site.files.problems import Problem, quoted
from reconcile.engine.records import Note
from reconcile.engine.wording import counted
from reconcile.formats.listings.listing import Entry, Listing
from reconcile.formats.listings.row_ids import content_id_of


def without_overlaps(block: Block, listings: list[Listing], problems: list[Problem]) -> list[Entry]:
    if len(listings) == 1:
        return list(listings[0].entries)
    files = _entries_by_file(listings)
    named = _by_own_id(block, [entry for entries in files for entry in entries], problems)
    held = Counter(_content(block, entry) for entry in named.values())
    kept: list[Entry] = []
    repeats: list[Entry] = []
    for entries in files:
        seen = Counter(_content(block, entry) for entry in entries if entry.has_own_id)
        for entry in entries:
            row_id = entry.row.id
            if entry.has_own_id:
                is_new = named[row_id] is entry
            else:
                seen[row_id] += 1
                is_new = seen[row_id] > held[row_id]
                held[row_id] += is_new
            (kept if is_new else repeats).append(entry)
    if repeats:
        rows = counted(len(repeats), "such row")
        message = f"is in another file too, and counts once ({rows} in all)"
        problems.append(Problem(repeats[0].row.source, message, "warning"))
    return kept


def with_repeats_numbered(entries: list[Entry]) -> list[Entry]:
    """The second of two like rows gets "-2" after its id, wherever the file puts it."""
    if len({entry.row.id for entry in entries}) == len(entries):
        return entries
    places: dict[str, list[int]] = defaultdict(list)
    for place, entry in enumerate(entries):
        places[entry.row.id].append(place)
    numbered = list(entries)
    for alike in places.values():
        if len(alike) > 1:
            alike.sort(key=lambda place: repr(replace(entries[place].row, source="")))
            for number, place in enumerate(alike[1:], start=2):
                if not isinstance(row := entries[place].row, Note):
                    row = replace(row, id=f"{row.id}-{number}")
                    numbered[place] = replace(entries[place], row=row)
    return numbered


def _entries_by_file(listings: list[Listing]) -> list[list[Entry]]:
    """The same file given twice is one file."""
    files: dict[str, dict[tuple[str, int], Entry]] = defaultdict(dict)
    for listing in listings:
        # The reports of an E2B file may all be on one line.
        files[listing.digest or listing.file].update(
            ((listing.sheet, place if entry.envelope else entry.line), entry)
            for place, entry in enumerate(listing.entries)
        )
    return [list(entries.values()) for entries in files.values()]


def _by_own_id(block: Block, entries: list[Entry], problems: list[Problem]) -> dict[str, Entry]:
    firsts: dict[str, Entry] = {}
    for entry in entries:
        first = firsts.setdefault(entry.row.id, entry) if entry.has_own_id else entry
        is_at_odds = first is not entry and _content(block, first) != _content(block, entry)
        if is_at_odds and len(problems) < MAX_PROBLEMS:
            message = (
                f"{quoted(entry.row.id)} is also the id of a different row, at {first.row.source}: "
                "take out the file that is out of date, or map the row id to no column"
            )
            problems.append(Problem(entry.row.source, message))
    return firsts


def _content(block: Block, entry: Entry) -> str:
    return entry.row.id if isinstance(entry.row, Note) else content_id_of(block, entry.row)
