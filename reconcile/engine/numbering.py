"""Which of one direction's cases a counterpart is about, when companies number cases apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from agreements.contract.number_rules import NumberRule, plain_number
from reconcile.engine.records import CaseRow, LogRow, Row, number_of
from reconcile.engine.references import CaseIndex, search_key, split_case


class _Aliases:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        pairs = list(pairs)
        self._index = CaseIndex(alias for alias, _ in pairs)
        self._cases: dict[str, set[str]] = defaultdict(set)
        for alias, case in pairs:
            self._cases[self._index.spellings[alias]].add(case)

    def __bool__(self) -> bool:
        return bool(self._cases)

    def named_by(self, reference: str) -> set[str]:
        return {case for alias in self._index.named_by(reference) for case in self._cases[alias]}


class Numbering:
    """With `rules`, even none, numbers are also compared in their plain form (E-12)."""

    def __init__(
        self,
        rows: Sequence[CaseRow],
        cross_references: Iterable[tuple[str, str]] = (),
        rules: Sequence[NumberRule] | None = None,
    ) -> None:
        self._rows, self._rules = rows, rules
        self.index = index = CaseIndex(row.case for row in rows)
        worldwide = [(r.worldwide_id, index.spellings[r.case]) for r in rows if r.worldwide_id]
        self._with_worldwide_id = {case for _, case in worldwide}
        self._worldwide = _Aliases(worldwide)
        self._cross_references = _Aliases(
            (alias, case)
            for pair in cross_references
            for alias, number in (pair, pair[::-1])
            for case in index.named_by(number)
            or self._worldwide.named_by(number)
            or self._plainly_named_by(number)
        )
        self._has_aliases = bool(self._worldwide or self._cross_references)

    def named_by(self, reference: str, worldwide_id: str = "") -> tuple[str, ...]:
        """The cases that a counterpart names. More than one means that it is ambiguous."""
        if named := self.named_as_written(reference, worldwide_id):
            return named
        cases = self._plainly_named_by(reference)
        return tuple(sorted(cases - self._with_worldwide_id if worldwide_id else cases))

    def named_in(self, listing: Sequence[Row]) -> list[tuple[str, ...]]:
        """For each row of a listing. E-12 is withheld where it would make two numbers one."""
        named = [self.named_as_written(number_of(row), row.worldwide_id) for row in listing]
        if self._rules is None or all(named):
            return named
        plainly = [
            cases or self.named_by(number_of(row), row.worldwide_id) or self._logged_as(row)
            for row, cases in zip(listing, named, strict=True)
        ]
        # Carried rows come from other listings than this cycle's rows do.
        numbers: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for row, cases in zip(listing, plainly, strict=True):
            numbers[cases, row.carried].add(number_of(row))
        merged = {
            key
            for key, alike in numbers.items()
            if key[0] and len(alike) > 1 and len(set(CaseIndex(alike).spellings.values())) > 1
        }
        return [
            written if (cases, row.carried) in merged else cases
            for row, written, cases in zip(listing, named, plainly, strict=True)
        ]

    def by_message(self, listing: Sequence[Row]) -> dict[str, str]:
        """E-11: by row id, the case of a message that both sides have for just one case."""
        numbers: dict[str, set[object]] = defaultdict(set)
        for row in listing:
            if row.message_id:
                number = number_of(row)
                numbers[row.message_id].add(self.named_by(number) or search_key(number))
        cases: dict[str, set[str]] = defaultdict(set)
        for own in self._rows if numbers else ():
            if len(numbers.get(own.message_id, ())) == 1:
                cases[own.message_id].add(self.index.spellings[own.case])
        single = {message: min(found) for message, found in cases.items() if len(found) == 1}
        return {row.id: single[row.message_id] for row in listing if row.message_id in single}

    def _logged_as(self, row: Row) -> tuple[str, ...]:
        """Our own log may know a receipt only by the number that we gave it."""
        if not isinstance(row, LogRow) or row.worldwide_id or row.local_case:
            return ()
        return tuple(sorted(self._own_numbers.named_by(row.reference)))

    @cached_property
    def _own_numbers(self) -> _Aliases:
        spellings = self.index.spellings
        return _Aliases((r.other_case, spellings[r.case]) for r in self._rows if r.other_case)

    def _plainly_named_by(self, reference: str) -> set[str]:
        if self._rules is None:
            return set()
        return self._plain.named_by(plain_number(reference, self._rules))

    @cached_property
    def _plain(self) -> _Aliases:
        spellings = self.index.spellings.items()
        return _Aliases((plain_number(each, self._rules or ()), case) for each, case in spellings)

    def named_as_written(self, reference: str, worldwide_id: str) -> tuple[str, ...]:
        direct = self.index.named_by(reference)
        if not (worldwide_id or self._has_aliases):
            return direct
        named = {*direct, *self._cross_references.named_by(reference)}
        if not worldwide_id:
            return tuple(sorted(named or self._worldwide.named_by(reference)))
        # Two companies' own numbers can coincide. Worldwide ids cannot, so they decide.
        if same := self._worldwide.named_by(worldwide_id):
            return tuple(sorted(same & named or same))
        named = named or {
            *self.index.named_by(worldwide_id),
            *self._cross_references.named_by(worldwide_id),
        }
        return tuple(sorted(named - self._with_worldwide_id))


class ListedCases:
    """One direction's cases, with those that only blocks 7 to 9 print."""

    def __init__(self, ours: Numbering, rows: Sequence[CaseRow]) -> None:
        self._ours = ours
        self._apart = _printed_apart(ours.index, {row.case for row in rows})
        unknown = (
            row.case for row in rows if not ours.named_as_written(row.case, row.worldwide_id)
        )
        self._only_listed = CaseIndex([*unknown, *self._apart])

    def named_by(self, reference: str) -> tuple[str, ...]:
        ours = () if reference in self._apart else self._ours.named_by(reference)
        return ours or self._only_listed.named_by(reference)

    def named_by_row(self, row: CaseRow) -> tuple[str, ...]:
        if not row.worldwide_id:
            return self.named_by(row.case)
        named = self._ours.named_by(row.case, row.worldwide_id)
        if named or self._ours.index.named_by(row.case):
            return named
        return self._only_listed.named_by(row.case)

    def named_in(self, listing: Sequence[Row]) -> list[tuple[str, ...]]:
        """A number from which E-12 is withheld is a case of its own."""
        return [
            self.named_by_row(row)
            if isinstance(row, CaseRow)
            and (named or not self._ours.named_by(row.case, row.worldwide_id))
            else self._only_listed.named_by(number_of(row))
            for row, named in zip(listing, self._ours.named_in(listing), strict=True)
        ]

    def by_message(self, listing: Sequence[Row]) -> dict[str, str]:
        return self._ours.by_message(listing)


def _printed_apart(ours: CaseIndex, listed: set[str]) -> set[str]:
    """A listing that prints AB-1-23 and AB-12-3 has two cases, though we may hold only one."""
    alike: set[str] = set()
    split_otherwise: dict[str, str] = {}
    for case in listed:
        if len(named := ours.named_by(case)) == 1:
            if case in ours.spellings or split_case(case)[0] == split_case(named[0])[0]:
                alike.add(named[0])
            else:
                split_otherwise[case] = named[0]
    return {
        case
        for case, held in split_otherwise.items()
        if held in alike and len(set(CaseIndex([case, held]).spellings.values())) > 1
    }
