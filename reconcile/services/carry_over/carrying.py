"""E-2: what a cycle's pack takes from earlier cycles. `handover` decides what they leave."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.db.models import Q

from agreements.contract.procedures import Block
from agreements.contract.terms import Terms
from cxr_site.text import squash
from reconcile.engine.effects import AmendmentOut, Effect, Merge, Repoint, Void
from reconcile.engine.records import ID_PREFIXES, Pack, Row
from reconcile.engine.references import search_key
from reconcile.engine.results import Kind
from reconcile.engine.rulebook import rulebook_named
from reconcile.models import Cycle, Finding
from reconcile.services.carry_over.history import EarlierRow, History
from reconcile.services.carry_over.identity import case_of, identities, under_a_free_id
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

    def settled_effects(self, terms: Terms | None) -> tuple[Effect, ...]:
        # Matched by their whole text, because another version may use the id for something else.
        amendments = terms.amendments if terms else ()
        out = [AmendmentOut(each.id) for each in amendments if str(each) in self.amendments_out]
        return (*self.effects, *out)


def carry_over(
    cycle: Cycle, pack: Pack, history: History, cross_references: Iterable[tuple[str, str]]
) -> Carried:
    own = identities(pack)
    if not history.runs or not rulebook_named(pack.procedure).has("E-2"):
        return Carried(pack, own)

    printed_notes = {note.id for note in pack.notes}
    notes = pack.notes + tuple(
        note
        for note in history.notes_handed_on()
        if note.id not in printed_notes and note.date <= pack.as_at
    )
    missing = Finding.objects.filter(partner=cycle.partner_id, kind=Kind.MISSING)
    named = {name for row in pack.rows() for name in (case_of(row), row.worldwide_id)}
    named |= history.cases_in(notes, set(own))
    named |= _open_cases(history, pack)
    named.update(
        missing.unclosed().filter(outcome=Finding.Outcome.STANDS).values_list("case", flat=True)
    )
    earlier = _with_their_pairs(history, named, cross_references)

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
    return Carried(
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
    )


def _open_cases(history: History, pack: Pack) -> set[str]:
    """Cases with a row that is still open, or that an earlier pack printed but is of this cycle."""
    ever = history.cases_where(Q(open=True) | Q(date__gte=pack.cycle_start))
    return {
        row.printed.case
        for row in history.rows_of(ever).values()
        if row.latest.open or row.printed.date >= pack.cycle_start
    }


def _with_their_pairs(
    history: History, cases: set[str], cross_references: Iterable[tuple[str, str]]
) -> dict[str, EarlierRow]:
    """All rows of these cases, and of every case that they are tied to."""
    other_numbers: dict[str, list[str]] = defaultdict(list)
    for numbers in cross_references:
        for number in numbers:
            other_numbers[search_key(number)] += numbers
    rows: dict[str, EarlierRow] = {}
    asked: set[str] = set()
    while cases := cases - asked:
        asked |= cases
        found = history.rows_of(cases)
        rows |= found
        tied = {name for row in found.values() for name in row.names}
        if other_numbers:
            tied.update(name for case in cases for name in other_numbers.get(search_key(case), ()))
        cases = tied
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
    if earlier and earlier.took_part and row.date < pack.cycle_start:
        return replace(row, carried=replace(earlier.printed.as_engine(), id=row.id) == row)
    return row


def _effects(held: Mapping[str, EarlierRow], row_ids: Mapping[str, str]) -> Iterator[Effect]:
    for row_id, row in sorted(held.items()):
        if row.handover.get("void"):
            yield Void((row_id,))
        if case := row.handover.get("repointed_to"):
            yield Repoint(row_id, case)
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
