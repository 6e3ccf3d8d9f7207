"""A run's pack, made ready: the rows that take part (R-6), and the case that each is about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cache, cached_property

from agreements.contract.terms import Amendment
from cxr_site.text import squash
from reconcile.engine.cases import ByCase, Cases, R, by_case
from reconcile.engine.memo import memo
from reconcile.engine.numbering import ListedCases, Numbering
from reconcile.engine.products import Products
from reconcile.engine.records import OWN_REPORTS, Acknowledgement, CaseRow, LogRow, Row
from reconcile.engine.references import CaseIndex
from reconcile.engine.run_input import RunInput
from reconcile.engine.terms_in_force import TermsInForce
from reconcile.engine.wording import some_of


class Exchange:
    def __init__(self, run_input: RunInput) -> None:
        self.input = run_input
        self.pack = pack = run_input.pack
        self.rulebook = run_input.rulebook
        self.carries_over = self.rulebook.has("E-2")
        self.asks_when_in_doubt = self.rulebook.has("E-3")
        self.knows_resends = self.rulebook.has("E-4")
        self.own_reports = OWN_REPORTS if self.rulebook.has("E-7") else frozenset()
        self.is_revised = self.rulebook.revision > 1  # E-8 to E-15
        self._changes = pack.terms.amendments if pack.terms else ()
        self.amendments = {change.id: change for change in self._changes}
        agreed = pack.terms.named_products if pack.terms else ()
        self.products = Products(
            run_input.synonyms, agreed if self.is_revised else None, run_input.known_products
        )
        self.first_seen = frozenset(run_input.first_seen if self.is_revised else ())
        self.closed = frozenset(run_input.closed)
        self.unlisted = frozenset(run_input.unlisted)
        self.terms_without = memo(self._terms_without)

        self.warnings: list[str] = []
        self.rows: dict[str, Row] = {}
        self.case_of: dict[str, str] = {}  # a row that names no case is a case of its own
        self.slips: dict[str, str] = {}  # acknowledgement id to the case it may mean
        self.crossed: dict[str, str] = {}  # by row id, the case that its message id overruled
        rules = pack.number_rules if self.is_revised else None
        self.outbound = Numbering(pack.transmissions, run_input.cross_references, rules)
        self.inbound = Numbering(pack.receipts, run_input.cross_references, rules)
        sent, unsent = pack.transmissions, []
        if self.is_revised and (unsent := [row for row in sent if row.unsent]):
            sent = tuple(row for row in sent if not row.unsent)
        self._listed_out = ListedCases(self.outbound, pack.partner_received + pack.eligible)
        self._listed_in = ListedCases(self.inbound, pack.partner_sent)
        self.cases = Cases(
            self._gather(self._own(sent, self.outbound)),
            self._gather(self._acknowledgements()),
            self._gather(self._own(pack.receipts, self.inbound)),
            self._gather(self._log_rows()),
            self._gather(self._listed(pack.partner_sent, self._listed_in)),
            self._gather(self._listed(pack.partner_received, self._listed_out)),
            self._gather([*self._listed(pack.eligible, self._listed_out), *self._owed(unsent)]),
        )

    def outbound_case(self, reference: str) -> str | None:
        return _only(self._listed_out.named_by(reference))

    def inbound_case(self, reference: str) -> str | None:
        return _only(self._listed_in.named_by(reference))

    def held_id(self, written: str) -> str | None:
        """The row or amendment that an id names, however it is spelt."""
        if written in self.rows or written in self.amendments:
            return written
        return _only(self._ids.named_by(written))

    def log_rows_of(self, local_case: str) -> list[LogRow]:
        index, rows = self._local_cases
        return rows.get(_only(index.named_by(local_case)) or "", [])

    def slips_quoting(self, reference: str) -> Sequence[str]:
        """The acknowledgements that give this reference, where it is one slip from a case."""
        return self._slips_by_reference.get(squash(reference), ())

    def amendments_of(self, product: str) -> Sequence[str]:
        return self._amendments_by_product.get(self.products.named((product,)), ())

    def is_transmission(self, row: Row) -> bool:
        return row.id in self._transmission_ids

    def is_receipt(self, row: Row) -> bool:
        return row.id in self._receipt_ids

    def cases_touched_by(self, amendment_id: str) -> Sequence[str]:
        changes = self._changes_by_id[amendment_id]
        if any(change.window_name for change in changes):
            return self._all_cases
        products = self.products.named(tuple(change.product for change in changes))
        if len(products) == 1:
            return self._cases_by_product.get(min(products), ())
        return [case for each in sorted(products) for case in self._cases_by_product.get(each, ())]

    def _terms_without(self, taken_out: frozenset[str]) -> TermsInForce | None:
        if self.pack.terms is None:
            return None
        working_days = frozenset(self.input.working_days)
        return TermsInForce(
            self.pack.terms,
            taken_out,
            self._holidays,
            self.products,
            working_days,
            knows_the_eu=self.is_revised,
        )

    def _gather(self, rows: Iterable[tuple[str, R]]) -> ByCase[R]:
        groups = by_case(rows)
        for case, group in groups.items():
            for row in group:
                self.rows[row.id] = row
                self.case_of[row.id] = case
        return groups

    def _taking_part(self, rows: Iterable[R]) -> Iterator[R]:
        as_at = self.pack.as_at
        for row in rows:
            if row.date <= as_at:
                yield row
            else:
                self.warnings.append(f"{row.id} is dated after AS AT and takes no part (R-6)")

    def _own(self, rows: Iterable[CaseRow], numbering: Numbering) -> Iterator[tuple[str, CaseRow]]:
        spellings = numbering.index.spellings
        return ((spellings[row.case], row) for row in self._taking_part(rows))

    def _owed(self, unsent: Iterable[CaseRow]) -> Iterator[tuple[str, CaseRow]]:
        """E-8: an unsent row is an eligible case from its DAY 0, whenever it was to go."""
        spellings = self.outbound.index.spellings
        for row in unsent:
            if row.day0 <= self.pack.as_at:
                yield spellings[row.case], row
            else:
                self.warnings.append(f"{row.id} is dated after AS AT and takes no part (R-6)")

    def _acknowledgements(self) -> Iterator[tuple[str, Acknowledgement]]:
        one_slip_from = cache(self.outbound.index.one_slip_from)
        for ack, named in self._named(self.pack.acknowledgements, self.outbound):
            # Where a slip is only a suggestion, it needs no product to bear it out.
            is_comparable = ack.version and (ack.products or self.is_revised)
            may_slip = not named and is_comparable and not ack.worldwide_id
            if may_slip and (near := one_slip_from(ack.reference)):
                self.slips[ack.id] = near
                if not self.asks_when_in_doubt:
                    yield near, ack
                    continue
            yield self._one_case(ack, ack.reference, named), ack

    def _log_rows(self) -> Iterator[tuple[str, LogRow]]:
        for row, named in self._named(self.pack.log_rows, self.inbound):
            yield self._one_case(row, row.reference, named), row

    def _listed(self, rows: Iterable[CaseRow], cases: ListedCases) -> Iterator[tuple[str, CaseRow]]:
        for row, named in self._named(rows, cases):
            yield self._one_case(row, row.case, named), row

    def _named(
        self, listing: Iterable[R], cases: Numbering | ListedCases
    ) -> Iterator[tuple[R, tuple[str, ...]]]:
        """The rows that take part, and the cases that each names. A message id comes first."""
        rows = list(self._taking_part(listing))
        by_message = cases.by_message(rows) if self.is_revised else {}
        for row, named in zip(rows, cases.named_in(rows), strict=True):
            if by_message and (case := by_message.get(row.id)):
                if named and case not in named:
                    self.crossed[row.id] = named[0]
                yield row, (case,)
            else:
                yield row, named

    def _one_case(self, row: Row, reference: str, named: tuple[str, ...]) -> str:
        if len(named) == 1:
            return named[0]
        if named:
            self.warnings.append(
                f"{row.id}: {reference} could name any of {some_of(sorted(named))}, "
                "so it pairs with none (R-1)"
            )
        return f"\0{row.id}"

    @cached_property
    def _holidays(self) -> frozenset[date]:
        return frozenset(self.input.holidays)

    @cached_property
    def _ids(self) -> CaseIndex:
        return CaseIndex([*self.rows, *self.amendments])

    @cached_property
    def _transmission_ids(self) -> set[str]:
        return {row.id for row in self.pack.transmissions}

    @cached_property
    def _receipt_ids(self) -> set[str]:
        return {row.id for row in self.pack.receipts}

    @cached_property
    def _local_cases(self) -> tuple[CaseIndex, ByCase[LogRow]]:
        rows = [row for row in self.pack.log_rows if row.local_case and row.id in self.rows]
        index = CaseIndex(row.local_case for row in rows)
        return index, by_case((index.spellings[row.local_case], row) for row in rows)

    @cached_property
    def _slips_by_reference(self) -> dict[str, list[str]]:
        acks = defaultdict(list)
        for ack_id in sorted(self.slips):
            if isinstance(ack := self.rows[ack_id], Acknowledgement):
                acks[squash(ack.reference)].append(ack_id)
        return acks

    @cached_property
    def _amendments_by_product(self) -> dict[frozenset[str], list[str]]:
        amendments = defaultdict(list)
        for amendment_id, changes in sorted(self._changes_by_id.items()):
            for product in {self.products.named((change.product,)) for change in changes}:
                amendments[product].append(amendment_id)
        return amendments

    @cached_property
    def _changes_by_id(self) -> dict[str, list[Amendment]]:
        changes = defaultdict(list)
        for change in self._changes:
            changes[change.id].append(change)
        return changes

    @cached_property
    def _all_cases(self) -> list[str]:
        return list(set(self.case_of.values()))

    @cached_property
    def _cases_by_product(self) -> dict[str, list[str]]:
        cases = defaultdict(list)
        for row in self.rows.values():
            if isinstance(row, CaseRow):
                for product in self.products.named(row.products):
                    cases[product].append(self.case_of[row.id])
        return cases


def _only(named: tuple[str, ...]) -> str | None:
    return named[0] if len(named) == 1 else None
