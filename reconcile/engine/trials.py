"""What the answer would be under other effects, worked out on the cases that they touch alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reconcile.engine.effects import AmendmentOut, Assign, Effect, Merge, Repoint, Restore, Void
from reconcile.engine.exchange import Exchange
from reconcile.engine.memo import memo
from reconcile.engine.pairing import pair
from reconcile.engine.record import record_of
from reconcile.engine.station import assess

# Trials of an ordinary case are always made. Larger ones share an allowance, counted in rows,
# so that one huge case cannot make review quadratic. A trial that is refused counts as a doubt.
_ORDINARY_ROWS = 100
_ALLOWANCE = 100_000
_ALLOWANCE_PER_ROW = 2


class Applied(NamedTuple):
    """One grounded effect, and the note or review entry that it comes from."""

    origin: str
    effect: Effect
    settled: bool  # by a person, in this cycle or an earlier one


class _State(NamedTuple):
    findings: frozenset[str]
    pending: frozenset[str]
    doubts: frozenset[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Difference:
    before: _State
    after: _State

    @property
    def adds(self) -> tuple[str, ...]:
        return tuple(sorted(self.after.findings - self.before.findings))

    @property
    def clears(self) -> tuple[str, ...]:
        return tuple(sorted(self.before.findings - self.after.findings))

    @property
    def changes_findings(self) -> bool:
        return self.before.findings != self.after.findings

    @property
    def adds_pending(self) -> bool:
        return not self.after.pending <= self.before.pending

    @property
    def cleared(self) -> list[str]:
        """Each finding, pending row and doubt that goes away, in words."""
        waiting = self.before.pending - self.after.pending
        doubts = self.before.doubts - self.after.doubts
        return [
            *self.clears,
            *sorted(f"pending {row_id}" for row_id in waiting),
            *sorted({f"the doubt about {row_id}" for _, row_id in doubts}),
        ]


class Trials:
    """A trial that is too large to make gives None in place of a difference."""

    def __init__(self, exchange: Exchange, applied: Sequence[Applied]) -> None:
        self._exchange = exchange
        self._applied = applied
        self._allowance = _ALLOWANCE + _ALLOWANCE_PER_ROW * len(exchange.rows)
        self._by_origin: dict[str, list[Effect]] = defaultdict(list)
        self._by_case: dict[str, list[int]] = defaultdict(list)
        self._on_amendments: list[int] = []
        for place, (origin, effect, _) in enumerate(applied):
            self._by_origin[origin].append(effect)
            for case in self._cases_of_rows(effect):
                self._by_case[case].append(place)
            if self._amendments_in(effect):
                self._on_amendments.append(place)
        self._unsettled = {each.origin for each in applied if not each.settled}
        self._state = memo(self._assess, 64)
        self._instead = memo(self._replacing)

    def instead(self, origin: str, effects: Sequence[Effect]) -> Difference | None:
        """From the answer as it stands, to that with other effects in place of an origin's."""
        return self._instead(origin if origin in self._by_origin else "", tuple(effects))

    def alone(self, origin: str) -> Difference | None:
        """From the pack with only what people have settled, to that with one note as well."""
        own = self._by_origin[origin]
        if (reach := self._reach(own)) is None:
            return None
        cases, applied = reach
        settled = [each.effect for each in applied if each.settled]
        return self._compare(cases, settled, [*settled, *own])

    def is_hidden(self, origin: str, effects: Sequence[Effect]) -> bool:
        """Whether these in place of a note's effects would add a finding, but for other notes."""
        if self._unsettled <= {origin}:
            return False
        own = self._by_origin.get(origin, [])
        if (reach := self._reach([*own, *effects])) is None:
            return True
        cases, applied = reach
        settled = [each.effect for each in applied if each.settled]
        return bool(self._compare(cases, [*settled, *own], [*settled, *effects]).adds)

    def with_its_fellows(self, origin: str) -> tuple[Difference, Difference] | None:
        """To the answer as it stands: from the cases that a note touches, with only what people
        have settled; and from the same with every effect but those that the note gives."""
        own = self._by_origin[origin]
        if (reach := self._reach(own)) is None:
            return None
        cases, applied = reach
        standing = [each.effect for each in applied]
        settled = [each.effect for each in applied if each.settled]
        others = [each.effect for each in applied if each.settled or each.effect not in own]
        return self._compare(cases, settled, standing), self._compare(cases, others, standing)

    def _replacing(self, origin: str, effects: tuple[Effect, ...]) -> Difference | None:
        if (reach := self._reach([*self._by_origin.get(origin, ()), *effects])) is None:
            return None
        cases, applied = reach
        others = [each.effect for each in applied if not origin or each.origin != origin]
        return self._compare(cases, [each.effect for each in applied], [*others, *effects])

    def _compare(
        self, cases: frozenset[str], before: Iterable[Effect], after: Iterable[Effect]
    ) -> Difference:
        return Difference(self._state(cases, tuple(before)), self._state(cases, tuple(after)))

    def _assess(self, cases: frozenset[str], effects: tuple[Effect, ...]) -> _State:
        record = record_of(self._exchange, self._exchange.cases.only(cases), effects)
        outcome = assess(record, pair(record))
        return _State(
            frozenset(finding.id for finding in outcome.findings),
            frozenset(outcome.pending),
            frozenset((doubt.kind, doubt.row.id) for doubt in outcome.doubts),
        )

    def _reach(self, effects: Sequence[Effect]) -> tuple[frozenset[str], list[Applied]] | None:
        """The cases that effects touch, through other effects too, and all effects on those."""
        most = max(self._allowance, _ORDINARY_ROWS)
        cases: set[str] = set()
        places = set(self._on_amendments)
        size = len(places)
        waiting = [self._cases_of(effects)]
        while waiting and size <= most:
            if (case := next(waiting[-1], None)) is None:
                waiting.pop()
            elif case not in cases:
                cases.add(case)
                size += self._exchange.cases.size_of(case) + len(self._by_case.get(case, ()))
                if size <= most and (new := set(self._by_case.get(case, ())) - places):
                    places |= new
                    linked = (self._applied[place].effect for place in new)
                    waiting.append(c for effect in linked for c in self._cases_of_rows(effect))
        if size > _ORDINARY_ROWS:
            self._allowance -= min(size, most)
        if size > most:
            return None
        return frozenset(cases), [self._applied[place] for place in sorted(places)]

    def _cases_of(self, effects: Iterable[Effect]) -> Iterator[str]:
        for effect in effects:
            yield from self._cases_of_rows(effect)
            for amendment in self._amendments_in(effect):
                yield from self._exchange.cases_touched_by(amendment)

    def _cases_of_rows(self, effect: Effect) -> set[str]:
        case_of = self._exchange.case_of
        match effect:
            case Void(ids) | Restore(ids):
                return {case_of[id_] for id_ in ids if id_ in case_of}
            case Repoint(ack, case):
                return {case_of[ack], case}
            case Merge(one, other) | Assign(one, other):
                return {case_of[one], case_of[other]}
        return set()

    def _amendments_in(self, effect: Effect) -> list[str]:
        match effect:
            case AmendmentOut(amendment):
                return [amendment]
            case Restore(ids):
                return [id_ for id_ in ids if id_ in self._exchange.amendments]
        return []
