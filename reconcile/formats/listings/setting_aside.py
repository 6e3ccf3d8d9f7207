"""Rows that do not count: a gateway's other messages, and reports that were not logged."""

from agreements.contract.procedures import Block
from cxr_site.files.problems import quoted
from reconcile.engine.wording import counted
from reconcile.formats.listings.cells import Refusal
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.grid import Grid
from reconcile.formats.listings.layout import is_label
from reconcile.formats.listings.listing import SetAside
from reconcile.formats.listings.statuses import is_delivery_receipt
from reconcile.formats.listings.table_problems import heading_at
from reconcile.formats.vocabulary import has_sign, meanings

_RECEIPT = "it is a delivery receipt (MDN), which is not an acknowledgement"
_TYPES = {
    "receipt": _RECEIPT,
    "report": "it is a report, and not its acknowledgement",
    "skipped": "its type is mapped to SKIP",
}


def set_rows_aside(grid: Grid) -> None:
    """Before any line is refused, since such a row need not name a case or have a date."""
    if grid.block is Block.ACKS:
        _set_other_messages_aside(grid)
    statuses = grid.values.get(Field.STATUS, [])
    types = grid.values.get(Field.MESSAGE_TYPE)
    for place in grid.rows() if statuses else ():
        status = statuses[place]
        if status is None or isinstance(status, Refusal):
            text = grid.written(Field.STATUS, place)
            is_receipt = is_delivery_receipt(text)
            if status is None and is_receipt and types and types[place] == "ack":
                cause = f"{quoted(text)} says that an acknowledgement came, but not what it said"
                statuses[place] = Refusal(f"{cause}: map it to ACCEPTED or REJECTED")
            elif status is None and not is_label(grid.filled(place)[0]):
                grid.set_aside(place, _RECEIPT if is_receipt else f"its status is {quoted(text)}")
            elif "unanswered" in meanings(text) and not grid.written(Field.DATE, place):
                grid.set_aside(place, "no acknowledgement has come")
    if grid.block is Block.LOG:
        for place in filter(grid.is_row.__getitem__, not_imported(grid, Field.DATE)):
            if grid.written(Field.DATE, place) and grid.written(Field.CASE, place):
                grid.set_aside(place, "it has no local case, so it was rejected")


def not_imported(grid: Grid, dated: Field) -> list[int]:
    """Under "Date Imported/Rejected", with no status, only a local case shows which it was."""
    local = grid.values.get(Field.LOCAL_CASE, [])
    if dated not in grid.cells or grid.values.keys() & {Field.STATUS, Field.LOG_STATUS}:
        return []
    is_either = has_sign("reply", heading_at(grid.table, grid.match.positions[dated]))
    return [place for place, case in enumerate(local) if not case] if is_either else []


def _set_other_messages_aside(grid: Grid) -> None:
    types = grid.values.get(Field.MESSAGE_TYPE, [])
    for place in grid.rows() if types else ():
        if types[place] in _TYPES:
            grid.set_aside(place, _TYPES[types[place]])
    # Beside those that came in, the ones that went out are our answers to the partner's cases.
    outgoing = grid.values.get(Field.DIRECTION, [])
    dated = [place for place in grid.rows() if grid.written(Field.DIRECTION, place)]
    if not all(outgoing[place] is True for place in dated) or "ack" in types:
        for place in dated:
            if outgoing[place] is True:
                grid.set_aside(place, "it went out from us")


def report_rows_set_aside(grid: Grid) -> tuple[SetAside, ...]:
    """With one warning for each reason."""
    for reason, places in grid.aside.items():
        case = grid.written(Field.CASE, min(places))
        row = f"the row for {case}" if case else "this row"
        more = f" ({counted(len(places), 'such row')} in all)" if len(places) > 1 else ""
        grid.warn(min(places), f"{row} does not count, because {reason}{more}")
    return tuple(
        SetAside(reason, tuple(grid.sheet.line(grid.body[place]) for place in sorted(places)))
        for reason, places in grid.aside.items()
    )
