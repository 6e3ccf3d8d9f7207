"""The rows that a partner's files give one cycle."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from statistics import median_low
from typing import Any

from django.db.models import QuerySet

from agreements.contract.procedures import BLOCK_NAMES, OPTIONAL_BLOCKS, Block
from agreements.models import Partner
from cxr_site.desk.wording import count
from cxr_site.storage.lookups import AnyOf
from cxr_site.text import squash
from reconcile.engine.records import ID_PREFIXES, Note, Pack
from reconcile.engine.rulebook import rulebook_named
from reconcile.formats.listings.assembly import Assembly, assemble
from reconcile.formats.listings.listing import Entry, Listing
from reconcile.formats.listings.row_ids import content_id_of
from reconcile.formats.listings.storage import listings_from_json
from reconcile.models import Cycle, CycleInput, FilePart
from reconcile.services.carry_over.history import History
from reconcile.services.carry_over.identity import case_of, identities_in, under_a_free_id
from reconcile.services.intake.disagreements import with_each_report_once
from reconcile.services.intake.routing import owed_to

Blocks = dict[Block, tuple[Any, ...]]  # of rows, or of notes
_Id = tuple[Block | None, str]

_SERIAL = re.compile(r"[0-9]{1,9}$")


def standing_parts(partner: Partner) -> QuerySet[FilePart]:
    return FilePart.objects.filter(partner=partner, file__withdrawn_at=None).order_by("pk")


def listings_of(part: FilePart) -> tuple[Listing, ...]:
    return listings_from_json(part.listings.read_json())


def assemble_with(own: list[Listing], others: Iterable[Listing], procedure: str) -> Assembly:
    """A cycle's own files, and those of other cycles, which give way where row ids are reused."""
    by_month: dict[object, list[Listing]] = defaultdict(list)  # a quarter may have three months'
    for listing in own:
        dates = [entry.row.date for entry in listing.entries]
        by_month[listing.block, median_low(dates).replace(day=1) if dates else None].append(listing)
    by_id: dict[_Id, Entry] = {}
    listings: list[Listing] = []
    for group in (*by_month.values(), *([listing] for listing in others)):
        numbered = [(listing, _entries_by_id(listing)) for listing in group]
        if any(_reuses_ids(entries, by_id) for _, entries in numbered):
            listings += map(_without_own_ids, group)
            continue
        for listing, entries in numbered:
            # One month's files that give an id to two cases are left for `assemble` to refuse.
            if _numbers_its_lines(entries, by_id) and not _reuses_ids(entries, by_id):
                listings.append(_without_own_ids(listing))
            else:
                listings.append(listing)
                by_id |= entries
    return assemble(listings, procedure)


def with_files(
    pack: Pack, cycle: Cycle, history: History, *, is_printed: bool
) -> tuple[Pack, tuple[int, ...], tuple[str, ...], tuple[str, ...]]:
    """The pack with its files' rows added, their ids, their warnings, and where they disagree.

    Files of every month are assembled together, because an E2B acknowledgement is tied to its
    report through a message id. An uploaded pack takes only the files that were added to it.
    """
    inputs = list(cycle.inputs.standing().select_related("file"))
    own = set(cycle.inputs.own().values_list("file", flat=True))
    feeding = {given.file_id for given in inputs if given.complete or not is_printed}
    first = _first_day(pack, cycle, inputs)
    standing = list(standing_parts(cycle.partner))
    # A file gains a part when rows find their partner, which may be after a run has taken it.
    grown = {id_ for id_, n in Counter(part.file_id for part in standing).items() if n > 1}
    wanted = [
        part.pk
        for part in standing
        if part.file_id in feeding
        or (not is_printed and (part.file_id in grown or _may_bear_on(first, part, history)))
    ]
    parts = standing_parts(cycle.partner).filter(AnyOf("pk", wanted)).select_related("listings")
    files: dict[int, list[Listing]] = {}
    for part in parts.select_related("file"):
        is_shared = part.file.partner_id is None
        listings = owed_to(cycle.partner, listings_of(part)) if is_shared else listings_of(part)
        files.setdefault(part.file_id, []).extend(listings)
    files, at_odds = with_each_report_once(files, cycle, own)
    ours = [listing for file_id in files if file_id in own for listing in files[file_id]]
    others = [
        listing if file_id in feeding else replace(listing, problems=())
        for file_id in files
        if file_id not in own
        for listing in files[file_id]
    ]
    assembly = assemble_with(ours, others, pack.procedure)
    blocks: Blocks = {
        block: tuple(row for row in rows if first <= row.date <= pack.as_at)
        for block, rows in assembly.blocks.items()
    }
    warnings = list(assembly.warnings)
    for block, rows in _unseen(assembly.blocks, first, history):
        blocks[block] = rows + blocks[block]
        earlier = count(len(rows), "earlier row")
        warnings.append(f"{BLOCK_NAMES[block]}: this cycle takes {earlier} that no other has")

    complete = {given.block for given in inputs if given.complete}.union(pack.given)
    given = tuple(block for block in OPTIONAL_BLOCKS if block in complete)
    taken = {(row.source, row.date) for rows in blocks.values() for row in rows}
    at_odds = [
        each
        for each in at_odds
        if (row := each.read.row).date <= cycle.end
        and (cycle.start <= row.date or (row.source, row.date) in taken)
    ]
    # A file whose report was passed over has been read, or signing would leave that row unplaced.
    feeding |= {each.passed_over.file_id for each in at_odds}
    used = tuple(
        file_id
        for file_id, listings in files.items()
        if file_id in feeding
        or any((e.row.source, e.row.date) in taken for listing in listings for e in listing.entries)
    )
    disputed = tuple(map(str, at_odds))
    return replace(_joined(pack, blocks), given=given), used, tuple(warnings), disputed


def _may_bear_on(first: date, part: FilePart, history: History) -> bool:
    """Old files are left unread, so that a run takes no longer as the years go by."""
    if part.has_e2b or part.last_date is None:
        return part.has_e2b
    return part.last_date >= first or not history.has_taken(part.file_id, part.last_date)


def _entries_by_id(listing: Listing) -> dict[_Id, Entry]:
    own = (entry for entry in listing.entries if entry.has_own_id)
    return {(listing.block, entry.row.id.upper()): entry for entry in own}


def _reuses_ids(entries: Mapping[_Id, Entry], earlier: Mapping[_Id, Entry]) -> bool:
    shared = entries.keys() & earlier.keys()
    return any(_report(entries[id_]) != _report(earlier[id_]) for id_ in shared)


def _numbers_its_lines(entries: Mapping[_Id, Entry], earlier: Mapping[_Id, Entry]) -> bool:
    """Whether a row has another id than in an earlier file, only for being on another line.

    The ids that two such files share may all have gone to other partners, so that none is reused.
    """
    days = {entry.row.date for entry in entries.values()}

    def moved(these: Mapping[_Id, Entry], those: Mapping[_Id, Entry]) -> Iterator[object]:
        for (block, id_), entry in these.items():
            is_only_here = entry.row.date in days and (block, id_) not in those
            if is_only_here and (serial := _SERIAL.search(id_)):
                numbering = id_[: serial.start()], int(serial[0]) - entry.line
                yield block, numbering, _report(entry), entry.row.date

    before = set(moved(earlier, entries)) if days else set()
    return bool(before) and not before.isdisjoint(moved(entries, earlier))


def _report(entry: Entry) -> tuple[str, str] | None:
    return None if isinstance(row := entry.row, Note) else (case_of(row), row.version)


def _without_own_ids(listing: Listing) -> Listing:
    """For an export that numbers its rows from 1 every month."""

    def by_content(entry: Entry) -> Entry:
        if listing.block is None or isinstance(entry.row, Note):
            return entry
        row = replace(entry.row, id=content_id_of(listing.block, entry.row))
        return replace(entry, row=row, has_own_id=False)

    return replace(listing, entries=tuple(map(by_content, listing.entries)))


def _first_day(pack: Pack, cycle: Cycle, inputs: Iterable[CycleInput]) -> date:
    """With no carry-over to bring earlier copies, a cycle takes all of a file that it was given."""
    if rulebook_named(pack.procedure).has("E-2"):
        return cycle.start
    own = (each for each in inputs if each.file and each.file.cycle_id == cycle.pk)
    return min([cycle.start, *(each.first_date for each in own if each.first_date)])


def _unseen(
    blocks: Mapping[Block, tuple[Any, ...]], first: date, history: History
) -> Iterator[tuple[Block, tuple[Any, ...]]]:
    """Earlier rows that no earlier cycle has: its month was skipped, or signed before they came."""
    for block, rows in blocks.items():
        if not (earlier := tuple(row for row in rows if row.date < first)):
            continue
        if block is Block.NOTES:
            notes = history.notes()
            unseen = tuple(note for note in earlier if note.id not in notes)
        else:
            identities = identities_in(block, earlier)
            held = history.holds(identities.values())
            unseen = tuple(row for row in earlier if identities[row.id] not in held)
        if unseen:
            yield block, unseen


def _joined(pack: Pack, blocks: Blocks) -> Pack:
    """A row that the pack prints too counts once, as the pack has it."""
    notes: tuple[Note, ...] = blocks.get(Block.NOTES, ())
    changes: dict[str, Any] = {"notes": pack.notes + notes}
    taken = {squash(row.id) for row in pack.rows()}
    for block in ID_PREFIXES.keys() & blocks.keys():
        printed, rows = pack.rows_of(block), blocks[block]
        if printed:
            known, own = set(identities_in(block, printed).values()), identities_in(block, rows)
            rows = tuple(under_a_free_id(row, taken) for row in rows if own[row.id] not in known)
        changes[block.attribute] = printed + rows
    return replace(pack, **changes)
