"""Acknowledgements that stand on the sent row, and log entries on the received row."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agreements.contract.procedures import Block
from cxr_site.text import squash
from reconcile.engine.records import FOLLOW_UP, Acknowledgement, LogRow, Unsent
from reconcile.formats.listings.cells import Refusal
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.grid import Grid
from reconcile.formats.listings.listing import Account, Column, Entry, Listing
from reconcile.formats.listings.records import build_rows
from reconcile.formats.listings.setting_aside import not_imported
from reconcile.formats.listings.statuses import tells_of_acceptance

COUNTERPARTS = {Block.OUTBOUND: Block.ACKS, Block.INBOUND: Block.LOG}

_SHARED = (Field.CASE, Field.VERSION, Field.WORLDWIDE_ID, Field.MESSAGE_ID, Field.PARTNER)
_OWN = {
    Block.ACKS: {Field.ACK_DATE: Field.DATE, Field.ACK_STATUS: Field.STATUS},
    Block.LOG: {Field.LOG_DATE: Field.DATE, Field.LOG_STATUS: Field.STATUS},
}
_FURTHER = {Block.ACKS: Field.PRODUCT, Block.LOG: Field.LOCAL_CASE}
_SERIAL_LENGTH = 4


def refuse_acknowledgements_in_doubt(grid: Grid) -> None:
    statuses = grid.values.get(Field.ACK_STATUS, [])
    for place, day in enumerate(grid.values.get(Field.ACK_DATE, []) if statuses else ()):
        if day and statuses[place] == "unsaid":
            statuses[place] = Refusal("is blank, though the acknowledgement has a date")


def counterpart_of(grid: Grid, listing: Listing) -> Listing | None:
    block = COUNTERPARTS.get(grid.block)
    if block is None or listing.errors:
        return None
    found = dict(_acknowledged(grid) if block is Block.ACKS else _logged(grid))
    if not (found or grid.values.keys() & _OWN[block].keys()):
        return None
    shared = (*_SHARED, _FURTHER[block])
    columns = {n: [grid.values[n][place] for place in found] for n in shared if n in grid.values}
    columns[Field.DATE] = [day for day, _ in found.values()]
    columns[Field.STATUS] = [is_accepted for _, is_accepted in found.values()]
    lines = [grid.sheet.line(grid.body[place]) for place in found]
    rows = build_rows(block, columns, [f"{listing.name}, {grid.where(place)}" for place in found])
    partners = columns.get(Field.PARTNER) or [""] * len(rows)
    fields: dict[Field | None, Field] = {name: name for name in shared}
    fields.update(_OWN[block].items())
    return replace(
        listing,
        block=block,
        part_of=grid.block,
        columns=tuple(
            Column(column.position, column.heading, fields[column.field])
            for column in listing.columns
            if column.field in fields
        ),
        entries=tuple(map(Entry, rows, lines, partners)),
        stated_empty=not rows,
        problems=(),
        questions=(),
        set_aside=(),
        account=Account(),
    )


def _acknowledged(grid: Grid) -> Iterator[tuple[int, tuple[Any, bool]]]:
    """One with no date of its own takes the day of sending, since a late one is no finding."""
    size = len(grid.body)
    days = grid.values.get(Field.ACK_DATE) or [None] * size
    statuses = grid.values.get(Field.ACK_STATUS) or ["unsaid"] * size
    sends = grid.values.get(Field.SEND_STATUS) or ["sent"] * size
    if not grid.values.keys() & {Field.ACK_DATE, Field.ACK_STATUS, Field.SEND_STATUS}:
        return
    for place in grid.rows():
        day, status, sent = days[place], statuses[place], grid.values[Field.DATE][place]
        if sends[place] == "rejected":
            status = "rejected"
        elif status == "unsaid" and tells_of_acceptance(grid.written(Field.SEND_STATUS, place)):
            status = "accepted"
        elif not (day or grid.written(Field.ACK_STATUS, place)):
            continue
        # A rejection is often why a send is marked as failed, and then it answers nothing.
        is_moot = status == "rejected" and (isinstance(sends[place], Unsent) or not sent)
        if status != "none" and (day or (sent and status != "unsaid")) and not is_moot:
            yield place, (day or sent, status != "rejected")


def _logged(grid: Grid) -> Iterator[tuple[int, tuple[Any, bool]]]:
    days, statuses = grid.values.get(Field.LOG_DATE), grid.values.get(Field.LOG_STATUS)
    rejected = set(not_imported(grid, Field.LOG_DATE))
    for place in grid.rows() if days else ():
        if days and days[place] and place not in rejected and (not statuses or statuses[place]):
            yield place, (days[place], True)


def without_those_listed_apart(listings: list[Listing]) -> list[Listing]:
    """A counterpart on a row is left out where a listing of its own has it too."""
    if len({listing.part_of is None for listing in listings}) < 2:
        return listings
    listed: dict[str, list[Acknowledgement | LogRow]] = defaultdict(list)
    for listing in listings:
        for entry in () if listing.part_of else listing.entries:
            if isinstance(row := entry.row, Acknowledgement | LogRow):
                listed[_serial(row)].append(row)

    def is_new(entry: Entry) -> bool:
        row = entry.row
        return not isinstance(row, Acknowledgement | LogRow) or not any(
            _is_the_same(row, other) for other in listed.get(_serial(row), ())
        )

    return [listing.keeping(is_new) if listing.part_of else listing for listing in listings]


def _serial(row: Acknowledgement | LogRow) -> str:
    return squash(row.reference)[-_SERIAL_LENGTH:]


def _is_the_same(own: Acknowledgement | LogRow, listed: Acknowledgement | LogRow) -> bool:
    # A gateway wraps the number in a country and a company.
    if not squash(listed.reference).endswith(squash(own.reference)):
        return False
    if isinstance(own, Acknowledgement) and isinstance(listed, Acknowledgement):
        is_alike = own.accepted == listed.accepted and abs((own.date - listed.date).days) < 2
        return is_alike and listed.version in ("", own.version)
    if listed.version in ("", FOLLOW_UP) or own.version == FOLLOW_UP:
        return own.date == listed.date
    return own.version == listed.version
