"""Finding rows: a case's history, and what stands beside a page of rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F, Func, Q, QuerySet, TextField, Value
from django.db.models.functions import Replace, Upper
from django.db.models.lookups import Exact

from cxr_site.storage.lookups import AnyOf
from reconcile.engine.references import same_case, search_keys
from reconcile.engine.results import Kind
from reconcile.models import CrossReference, Cycle, Decision, Finding, Run, RunNote, RunRow

Number = tuple[str, int | None]  # with the partner for whom it holds, if only one

_OTHER_NUMBERS = ("local_case", "other_case")
_IGNORED = " -/._0"


def find_case(text: str) -> list[RunRow]:
    """A case's rows in the current runs, with those they pair with: each once, oldest first.

    Any spelling that R-1 allows finds it, under either company's number. A row that was carried
    over stands in the cycle that it came with, in the state that the latest cycle gives it.
    """
    rows = RunRow.objects.current().select_related("run__cycle__partner")
    numbers = numbers_of(text)
    candidates = rows.filter(_keyed(numbers)).exclude(case_key="")
    found = {row.pk: row for row in candidates if _is_among(row.case, row.run.cycle, numbers)}
    # A re-pointed acknowledgement, or a row under the partner's number, is spelt otherwise.
    wanted = {(row.run.cycle_id, other) for row in found.values() for other, _ in row.pairs or ()}
    if wanted:
        paired = rows.filter(
            AnyOf("run__cycle_id", {cycle for cycle, _ in wanted}),
            AnyOf("row_id", {row_id for _, row_id in wanted}),
        )
        found |= {row.pk: row for row in paired if (row.run.cycle_id, row.row_id) in wanted}
    return sorted(_once_each(found.values()), key=lambda row: (row.date, row.pk))


def numbers_of(text: str) -> set[Number]:
    """The number asked for, and those that an intake log, a listing or a person ties to it."""
    asked = "".join(filter(str.isprintable, " ".join(text.split())))
    numbers: set[Number] = {(asked, None)}
    for rows, partner, tied in (
        (CrossReference.objects.all(), "partner", {"one": "other", "other": "one"}),
        (RunRow.objects.current(), "run__cycle__partner", dict.fromkeys(_OTHER_NUMBERS, "case")),
    ):
        for field, other in tied.items():
            alike = _written_like(rows, field, asked).values_list(field, other, partner)
            numbers |= {(number, by) for written, number, by in alike if same_case(written, asked)}
    return numbers


def findings_of_case(text: str) -> list[Finding]:
    numbers = numbers_of(text)
    candidates = Finding.objects.filter(_keyed(numbers)).select_related("cycle", "partner")
    return [each for each in candidates if _is_among(each.case, each.cycle, numbers)]


def notes_on(rows: list[RunRow]) -> list[RunNote]:
    """The notes that name these rows or their cases, each once."""
    notes = {}
    for run, ids in _ids_by_run(rows).items():
        for note in run.notes.select_related("run__cycle__partner"):
            named = [mention["id"] for mention in note.mentions]
            if any(id_ in ids or any(same_case(id_, row.case) for row in rows) for id_ in named):
                notes[run.cycle.partner_id, note.key] = note
    return list(notes.values())


def decisions_on(rows: list[RunRow], notes: list[RunNote]) -> list[Decision]:
    """All that were made on these rows and notes, those since withdrawn or replaced too."""
    identities, keys = {row.identity for row in rows}, {note.key for note in notes}
    made = Decision.objects.filter(cycle__in=[run.cycle_id for run in _ids_by_run(rows)])
    return [
        each
        for each in made.select_related("cycle__partner", "withdrawal", "replaced_by").reverse()
        if each.key in keys or identities.intersection(each.rows.values())
    ]


def counterparts(rows: Iterable[RunRow]) -> dict[str, RunRow]:
    """For rows of one cycle's current run, all the rows that they pair with, by row id."""
    page = list(rows)
    ids = {other for row in page for other, _ in row.pairs or ()}
    if not ids:
        return {}
    paired = RunRow.objects.of(page[0].run.cycle.current_run).filter(AnyOf("row_id", ids))
    return {row.row_id: row for row in paired}


def _keyed(numbers: set[Number]) -> Q:
    return Q(AnyOf("case_key", {key for number, _ in numbers for key in search_keys(number)}))


def _is_among(case: str, cycle: Cycle, numbers: set[Number]) -> bool:
    return any(by in (None, cycle.partner_id) and same_case(case, n) for n, by in numbers)


def _written_like(rows: QuerySet[Any], field: str, number: str) -> QuerySet[Any]:
    """These fields have no search key, so the database works one out. `same_case` narrows it."""
    return rows.exclude(**{field: ""}).filter(Exact(_key(F(field)), _key(Value(number))))


def _key(text: F | Value) -> Func:
    key: Func = Upper(text)
    for ignored in _IGNORED:
        key = Replace(key, Value(ignored), output_field=TextField())
    return key


def _once_each(rows: Iterable[RunRow]) -> Iterator[RunRow]:
    copies: dict[tuple[int, str], list[RunRow]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.run.cycle.end):
        copies[row.run.cycle.partner_id, row.identity].append(row)
    for group in copies.values():
        row = next((each for each in group if each.date <= each.run.cycle.end), group[0])
        kinds = (kind for each in group for kind in each.kinds.split())
        latest = group[-1].kinds.split()
        row.kinds = " ".join(k for k in dict.fromkeys(kinds) if k != Kind.MISSING or k in latest)
        row.state, row.carried = group[-1].state, False
        yield row


def _ids_by_run(rows: list[RunRow]) -> dict[Run, set[str]]:
    """The ids of these rows in each current run that holds any of them."""
    copies = RunRow.objects.current().filter(
        AnyOf("case_key", {row.case_key for row in rows}),
        AnyOf("identity", {row.identity for row in rows}),
        run__cycle__partner__in={row.run.cycle.partner_id for row in rows},
    )
    ids: dict[int, set[str]] = defaultdict(set)
    for run_id, row_id in copies.values_list("run__cycle__current_run", "row_id"):
        ids[run_id].add(row_id)
    runs = Run.objects.filter(pk__in=ids).select_related("cycle").order_by("cycle__end")
    return {run: ids[run.pk] for run in runs}
