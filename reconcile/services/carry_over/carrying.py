"""E-2: what a cycle's pack takes from earlier cycles. `handover` decides what they leave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from django.db.models import Q

from agreements.contract.number_rules import plain_number
from agreements.contract.procedures import Block
from agreements.contract.terms import Terms
from cxr_site.storage.lookups import AnyOf
from cxr_site.text import squash
from reconcile.engine.effects import AmendmentOut, Assign, Effect, Merge, Repoint, Void
from reconcile.engine.records import ID_PREFIXES, LogRow, Pack, Row
from reconcile.engine.references import search_key
from reconcile.engine.results import Kind
from reconcile.engine.rulebook import rulebook_named
from reconcile.models import Cycle, Finding
from reconcile.services.carry_over.history import EarlierRow, HandedNote, History
from reconcile.services.carry_over.identity import (
    case_of,
    identities,
    under_a_free_id,
    ways_to_write,
)
from reconcile.services.cycles.periods import gaps


@dataclass(frozen=True, slots=True)
class Carried:
    pack: Pack  # with the earlier rows and notes in it
    identities: dict[str, str]  # of all its rows, by id
    brought_in: frozenset[str] = frozenset()  # the ids that no upload for this cycle prints
    effects: tuple[Effect, ...] = ()
    amendments_out: frozenset[str] = frozenset()
    left_open: dict[str, int] = field(default_factory=dict)  # by row id, the run that did
    closed: tuple[str, ...] = ()
    unlisted: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    first_seen: tuple[str, ...] = ()  # earlier rows that get their findings here (E-15)
    handed_notes: tuple[HandedNote, ...] = ()

    def settled_effects(self, terms: Terms | None) -> tuple[Effect, ...]:
        # Matched by their whole text, because another version may use the id for something else.
        amendments = terms.amendments if terms else ()
        out = [AmendmentOut(each.id) for each in amendments if str(each) in self.amendments_out]
        return (*self.effects, *out)


def carry_over(
    cycle: Cycle,
    pack: Pack,
    history: History,
    cross_references: Iterable[tuple[str, str]],
    *,
    is_printed: bool = False,
) -> Carried:
    if not rulebook_named(pack.procedure).has("E-2"):
        return Carried(pack, identities(pack))
    carried, judged = _with_earlier_rows(cycle, pack, history, cross_references)
    # Whoever printed a pack has judged the rows from before the desk's first cycle.
    first_days = [pack.cycle_start, *(run.cycle.start for run in history.runs)]
    since = min(first_days) if is_printed else date.min
    rows = [r for r in carried.pack.rows() if since <= r.date < cycle.start and r.id not in judged]
    return replace(carried, first_seen=_with_no_cycle_to_come(cycle, rows))


def _with_no_cycle_to_come(cycle: Cycle, rows: list[Row]) -> tuple[str, ...]:
    """E-15: a row's findings wait for its own cycle only while that has yet to run."""
    unrun = Cycle.objects.filter(partner=cycle.partner_id, end__lt=cycle.end, current_run=None)
    periods = list(unrun.values_list("start", "end")) if rows else []
    return tuple(sorted(r.id for r in rows if not any(a <= r.date <= b for a, b in periods)))


def _with_earlier_rows(
    cycle: Cycle, pack: Pack, history: History, cross_references: Iterable[tuple[str, str]]
) -> tuple[Carried, set[str]]:
    """Also gives the ids of the rows that an earlier cycle has judged."""
    own = identities(pack)
    if not history.runs:
        return Carried(pack, own), set()

    printed_notes = {note.id for note in pack.notes}
    handed = tuple(
        each
        for each in history.notes_handed_on()
        if printed_notes.isdisjoint((each.note.id, each.written_id))
        and each.note.date <= pack.as_at
    )
    notes = pack.notes + tuple(each.note for each in handed)
    missing = Finding.objects.filter(partner=cycle.partner_id, kind=Kind.MISSING)
    named = {name for row in pack.rows() for name in (case_of(row), row.worldwide_id)}
    named |= history.cases_in(notes, set(own))
    if in_handed := [identity for each in handed for *_, identity in each.spans]:
        named |= history.cases_where(Q(AnyOf("identity", in_handed)))
    named.update(
        missing.unclosed().filter(outcome=Finding.Outcome.STANDS).values_list("case", flat=True)
    )
    earlier = _with_their_pairs(history, named, pack, cross_references)

    row_ids = {identity: row_id for row_id, identity in own.items()}
    absent = {
        identity: row
        for identity, row in earlier.items()
        if identity not in row_ids and row.printed.date <= pack.as_at
    }
    brought = _with_free_ids(absent, own)
    row_ids |= {identity: row.id for identity, row in brought.items()}
    held = {row_ids[identity]: row for identity, row in earlier.items() if identity in row_ids}
    closed = missing.filter(status=Finding.Status.CLOSED).exclude(closed_by="")

    blocks = {
        block: [_marked(row, held, pack) for row in pack.rows_of(block)] for block in ID_PREFIXES
    }
    for identity, row in brought.items():
        blocks[Block(absent[identity].printed.block)].append(row)
    rows = {block.attribute: tuple(rows) for block, rows in blocks.items()}
    carried = Carried(
        pack=replace(pack, notes=notes, **rows),  # type: ignore[arg-type]
        identities={row_id: identity for identity, row_id in row_ids.items()},
        brought_in=frozenset(row.id for row in brought.values()),
        effects=tuple(_effects(held, row_ids)),
        amendments_out=_amendments_out(history),
        left_open={
            row_id: row.latest.run_id
            for row_id, row in held.items()
            if row.latest.open and row.printed.date < pack.cycle_start and row.took_part
        },
        closed=tuple(
            sorted(
                row_ids[identity]
                for identity in closed.values_list("identity", flat=True)
                if row_ids.get(identity) in held
            )
        ),
        unlisted=tuple(sorted(id_ for id_, row in held.items() if row.handover.get("unlisted"))),
        warnings=tuple(_skipped_periods(history, pack)),
        handed_notes=handed,
    )
    return carried, {row_id for row_id, row in held.items() if row.judged}


def _with_their_pairs(
    history: History, cases: set[str], pack: Pack, cross_references: Iterable[tuple[str, str]]
) -> dict[str, EarlierRow]:
    """All rows of these cases, of unfinished ones, and of every case that they are tied to."""
    other_numbers: dict[str, list[str]] = defaultdict(list)
    for numbers in cross_references:
        for number in numbers:
            other_numbers[search_key(plain_number(number, pack.number_rules))] += numbers

    def tied_to(names: Iterable[str]) -> set[str]:
        names = set(names)
        if other_numbers:
            keys = [search_key(plain_number(name, pack.number_rules)) for name in names]
            names.update(number for key in keys for number in other_numbers.get(key, ()))
        return {way for name in names for way in ways_to_write(name, pack.number_rules)}

    candidates = history.rows_of(history.unfinished_cases(pack.cycle_start)).values()
    cases = cases | {
        row.printed.case
        for row in candidates
        if row.latest.open or not row.judged or row.printed.date >= pack.cycle_start
    }
    rows: dict[str, EarlierRow] = {}
    asked: set[str] = set()
    while cases := tied_to(cases) - asked:
        asked |= cases
        found = history.rows_of(cases)
        rows |= found
        cases.update(name for row in found.values() for name in row.names)
    return rows


def _with_free_ids(rows: Mapping[str, EarlierRow], own_ids: Iterable[str]) -> dict[str, Row]:
    """Where an id is taken, the later row keeps it and the earlier gets its month added."""
    taken = set(map(squash, own_ids))
    renamed = {}
    for identity in sorted(rows, key=lambda each: (rows[each].printed.date, each), reverse=True):
        row = under_a_free_id(rows[identity].printed.as_engine(), taken)
        renamed[identity] = replace(row, carried=rows[identity].took_part)
    return dict(reversed(renamed.items()))


def _marked(row: Row, held: Mapping[str, EarlierRow], pack: Pack) -> Row:
    """An earlier row that is printed again counts as seen, unless it has been corrected since."""
    earlier = held.get(row.id)
    if earlier is None or not earlier.took_part:
        return row
    # E-9: a late log row is found where it is first seen, which can be before its own cycle.
    if isinstance(row, LogRow) and earlier.revision > 1 and row.date >= pack.cycle_start:
        return replace(row, carried=True)
    if row.date < pack.cycle_start:
        return replace(row, carried=replace(earlier.printed.as_engine(), id=row.id) == row)
    return row


def _effects(held: Mapping[str, EarlierRow], row_ids: Mapping[str, str]) -> Iterator[Effect]:
    for row_id, row in sorted(held.items()):
        if row.handover.get("void"):
            yield Void((row_id,))
        if case := row.handover.get("repointed_to"):
            yield Repoint(row_id, case)
        if (report := row.handover.get("given_to", "")) in row_ids:
            yield Assign(row_id, row_ids[report])
        for log_row in row.handover.get("merged_into", ()):
            if log_row in row_ids:
                yield Merge(row_id, row_ids[log_row])


def _amendments_out(history: History) -> frozenset[str]:
    latest: dict[str, bool] = {}
    for run in history.runs:
        latest |= run.amendments_out
    return frozenset(amendment for amendment, is_out in latest.items() if is_out)


def _skipped_periods(history: History, pack: Pack) -> Iterator[str]:
    periods = [(run.cycle.start, run.cycle.end) for run in history.runs]
    for start, end in gaps(periods, min(periods)[0], pack.cycle_start - timedelta(days=1)):
        yield f"No cycle has reconciled {start} to {end}, so nothing of those days is carried (E-2)"
