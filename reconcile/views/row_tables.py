"""A run's rows as tables: each side beside what answers it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.db.models import Case, Q, QuerySet, Value, When
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from agreements.contract.procedures import Block
from cxr_site.desk.badges import badge, in_words
from cxr_site.desk.tables import Column, Filter, Table
from reconcile.engine.plain_names import made_ids
from reconcile.engine.records import ID_PREFIXES
from reconcile.engine.references import search_keys
from reconcile.engine.results import Kind
from reconcile.models import Cycle, RunRow
from reconcile.services.review.same_case import NearMiss
from reconcile.views import links
from reconcile.views.wording import block_name, version_name

State = RunRow.State

_SAMPLED = 50
_SIDES = {
    Block.OUTBOUND: (Block.ACKS, "Sent", "Acknowledgement", "Acknowledged"),
    Block.INBOUND: (Block.LOG, "Received", "Log row", "Logged"),
}
_EVENTS = {
    Block.OUTBOUND: "We sent it",
    Block.ACKS: "The partner acknowledged it",
    Block.INBOUND: "We received it",
    Block.LOG: "We logged it",
    Block.PARTNER_SENT: "The partner lists it as sent",
    Block.PARTNER_RECEIVED: "The partner lists it as received",
    Block.ELIGIBLE: "It became due to the partner",
}


def event(row: RunRow) -> str:
    if row.unsent:
        return f"We did not send it: {row.unsent.lower()}".removesuffix(": not sent")
    return "The partner rejected it" if row.accepted is False else _EVENTS[Block(row.block)]


def statuses(row: RunRow) -> list[str]:
    """Its findings, then its state unless they say it already."""
    kinds = row.kinds.split()
    is_implied = bool(kinds) and row.state in (State.MISSING, State.NO_PAIR, State.PAIRED)
    marks = {row.state: not is_implied, "not_sent": row.unsent, "carried": row.carried}
    return [*kinds, *(mark for mark, applies in marks.items() if applies)]


def status_badges(row: RunRow) -> SafeString:
    return format_html_join(" ", "{}", ([badge(status)] for status in statuses(row)))


CASE = Column("Case", "case", "case", "id", lambda row: links.case(row.case))
VERSION = Column("Version", lambda row: version_name(row.version), "version", minor=True)
STATUS = Column("Status", lambda row: ", ".join(map(in_words, statuses(row))), html=status_badges)
PRODUCT = Column("Product", lambda row: "; ".join(row.product_list), "products", "id", minor=True)
SERIOUSNESS = Column(
    "Seriousness", lambda r: in_words(r.seriousness), "seriousness", "id", minor=True
)
DAY0 = Column("Day 0", "day0", "day0", "date", minor=True)
DATE = Column("Date", "date", "date", "date")
LISTING = Column("Listing", lambda row: block_name(row.block))
SOURCE = Column("Source", "source", minor=True)
ROW = Column("Row", "row_id", "row_id", "id", minor=True)
DETAILS = [LISTING, CASE, VERSION, STATUS, PRODUCT, SERIOUSNESS, DAY0, DATE]


def side(cycle: Cycle, block: Block) -> Table:
    answers, done, answer, answered = _SIDES[block]
    rows = _rows(cycle).filter(block=block)
    columns = [
        CASE,
        VERSION,
        STATUS,
        PRODUCT,
        SERIOUSNESS,
        DAY0,
        Column(done, lambda row: None if row.unsent else row.date, "date", "date"),
        Column(answered, "counterpart_date", "counterpart_date", "date", minor=True),
        _ids(rows, link=_to_row(cycle, "row_id")),
        _ids(
            _rows(cycle).filter(block=answers), answer, "counterpart", _to_row(cycle, "counterpart")
        ),
        Column("Other company's number", "other_case", on_page=False),
        Column("Source", "source", on_page=False),
    ]
    return Table(
        f"{done} and {answered.lower()}",
        columns,
        _urgent_first(rows),
        empty=f"No cases were {done.lower()} in this cycle.",
        total=_counts(cycle).get("blocks", {}).get(block),
        filters=[_status_filter()],
        search=_find,
        search_hint="Case or row",
    )


def strays(cycle: Cycle, block: Block) -> Table:
    """The acknowledgements or log rows that stand beside no row of `block`."""
    answers, _, answer, answered = _SIDES[block]
    stray = Q(state__in=[state for state in State if state != State.PAIRED])
    if answers is Block.LOG:  # a log row can be both paired and a duplicate
        stray |= ~Q(kinds="")
    rows = _rows(cycle).filter(block=answers)
    return Table(
        f"{answer}s that pair with nothing, or repeat another",
        [CASE, VERSION, STATUS, Column(answered, "date", "date", "date"), _ids(rows), SOURCE],
        _urgent_first(rows.filter(stray)),
        empty="There are none.",
        prefix="other_",
        per_page=20,
    )


def every_row(cycle: Cycle) -> Table:
    blocks = [(block.value, block_name(block)) for block in ID_PREFIXES]
    ids = _ids(_rows(cycle))
    pairs = _ids([], "Pairs with", "counterpart", _to_row(cycle, "counterpart"))
    return Table(
        "All rows",
        [*DETAILS, ids, replace(pairs, on_page=ids.on_page), SOURCE],
        _rows(cycle),
        empty="This cycle has no rows.",
        total=_counts(cycle).get("rows"),
        filters=[Filter.on("block", "Listing", "block", blocks), _status_filter()],
        search=_find,
        search_hint="Case or row",
    )


def source_rows(title: str, rows: list[RunRow]) -> Table:
    return Table(title, [*DETAILS, _ids(rows), SOURCE], rows, prefix="rows_", exportable=False)


def near_misses(row: RunRow, misses: list[NearMiss], *more: Column) -> Table:
    """The row itself, above those that it might have paired with."""
    reasons = {miss.row.pk: capfirst(miss.reason) for miss in misses}
    why = Column("How near", lambda each: reasons.get(each.pk, "This row"), kind="prose")
    columns = [LISTING, CASE, VERSION, PRODUCT, DATE, why, *more]
    rows = [row, *(miss.row for miss in misses)]
    return Table("Near misses", columns, rows, prefix="near_", exportable=False)


def _rows(cycle: Cycle) -> QuerySet[RunRow]:
    return RunRow.objects.of(cycle.current_run)


def _counts(cycle: Cycle) -> dict[str, Any]:
    return cycle.current_run.counts if cycle.current_run else {}


def _urgent_first(rows: QuerySet[RunRow]) -> QuerySet[RunRow]:
    rank = Case(
        When(~Q(kinds=""), Value(0)),
        When(state__in=(State.UNPAIRED, State.PENDING), then=Value(1)),
        default=Value(2),
    )
    return rows.order_by(rank, "pk")


def printed_id(row_id: str) -> str:
    """An id that was made for a row with none means nothing to a person."""
    return "" if made_ids(row_id) else row_id


def _ids(
    rows: QuerySet[RunRow] | list[RunRow],
    heading: str = ROW.heading,
    field: str = "row_id",
    link: Callable[[RunRow], str] | None = None,
) -> Column:
    """On the page only if the listing of `rows` prints ids. A download always has it."""

    def shown(row: RunRow) -> str:
        return printed_id(getattr(row, field))

    is_printed = any(printed_id(row.row_id) for row in rows[:_SAMPLED])
    return replace(
        ROW, heading=heading, value=field, sort=field, link=link, html=shown, on_page=is_printed
    )


def _to_row(cycle: Cycle, field: str) -> Callable[[RunRow], str]:
    return lambda row: links.row(cycle.pk, getattr(row, field))


def _status_filter() -> Filter:
    options = {"": ("All", Q()), "finding": ("With a finding", ~Q(kinds=""))}
    options |= {kind.lower(): (in_words(kind), Q(kinds__contains=kind.value)) for kind in Kind}
    options |= {state.value: (in_words(state), Q(state=state)) for state in State}
    options["not_sent"] = ("Not sent", ~Q(unsent=""))
    return Filter("state", "Status", options | {"carried": ("Carried over", Q(carried=True))})


def _find(words: str) -> Q:
    """A row by its id, with what it pairs with, or a case in any spelling or by a part of it."""
    row_id = words.upper()
    by_case = Q(case__icontains=words) | Q(case_key__in=search_keys(words))
    return Q(row_id=row_id) | Q(counterpart=row_id) | by_case
