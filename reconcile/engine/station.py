"""The station: from a record and its pairs to findings, by arithmetic alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from agreements.contract.procedures import Block
from reconcile.engine import findings
from reconcile.engine.cases import ByCase, by_case, rows_in
from reconcile.engine.listing_pairs import (
    pair_eligible_cases,
    pair_partner_received,
    pair_partner_sent,
)
from reconcile.engine.pairing import MERGED, Pairing
from reconcile.engine.record import Record
from reconcile.engine.records import CaseRow, Row, Seriousness
from reconcile.engine.results import Finding, Kind, Pair
from reconcile.engine.terms_in_force import Deadline, TermsInForce


class Doubt(NamedTuple):
    """A row that is no finding, but that a person must look at (E-3, E-5)."""

    kind: str
    row: Row


@dataclass(slots=True)
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    listing_pairs: list[Pair] = field(default_factory=list)
    open_rows: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    # Each `PS` or `EC` row that has no counterpart and is out of scope, with the reason.
    not_awaited: list[tuple[str, str]] = field(default_factory=list)
    # By (inbound, seriousness, in time).
    timed: Counter[tuple[bool, Seriousness, bool]] = field(default_factory=Counter)


def assess(record: Record, pairing: Pairing) -> Outcome:
    return _Station(record, pairing).assess()


class _Station:
    def __init__(self, record: Record, pairing: Pairing) -> None:
        self.record, self.pairing = record, pairing
        self.exchange, self.pack = record.exchange, record.exchange.pack
        cases, replaced = record.cases, pairing.replaced
        self.theirs_sent = pair_partner_sent(cases.receipts, cases.partner_sent, self._is_awaited)
        self.theirs_received = pair_partner_received(
            cases.transmissions, cases.partner_received, replaced
        )
        self.eligible = pair_eligible_cases(cases.transmissions, cases.eligible, replaced)
        self.paired = {pair.row.id for pair in pairing.ack_pairs + pairing.log_pairs}
        self.outcome = Outcome(
            listing_pairs=self.theirs_sent.pairs + self.theirs_received.pairs + self.eligible.pairs
        )

    def assess(self) -> Outcome:
        cases = self.record.cases
        if terms := self.record.terms:
            self._check_rows(cases.transmissions, terms, inbound=False)
            self._check_rows(cases.receipts, terms, inbound=True)
            self._check_log_rows()
            self._check_listed_rows(terms)
        else:
            # No findings without terms, but what is unanswered must reach the cycle that has them.
            settled = self.paired | self.pairing.replaced
            rows = [*rows_in(cases.transmissions), *rows_in(cases.receipts)]
            rows += self.theirs_sent.unmatched + self.eligible.unmatched
            self.outcome.open_rows += [row.id for row in rows if row.id not in settled]
        if self.exchange.asks_when_in_doubt:
            self.outcome.doubts += [doubt for doubt in self._doubts() if self._is_new(doubt.row)]
        return self.outcome

    def _check_rows(self, block: ByCase[CaseRow], terms: TermsInForce, *, inbound: bool) -> None:
        start, end = self.pack.cycle_start, self.pack.cycle_end
        verb = "received" if inbound else "sent"
        check_counterpart = self._check_logged if inbound else self._check_acknowledged
        has_listings = bool(self.outcome.listing_pairs)
        found = self.outcome.findings
        for rows in block.values():
            first_copies: dict[str, CaseRow] = {}
            for row in rows:
                first_copy = first_copies.setdefault(row.version, row)
                in_cycle = start <= row.date <= end
                if row.id in self.pairing.replaced:
                    continue
                if first_copy is not row and self._can_be_a_duplicate(row):
                    if in_cycle:
                        found.append(findings.duplicate(row, first_copy, verb))
                    continue
                if reason := terms.why_out_of_scope(row, inbound=inbound):
                    if in_cycle:
                        found.append(Finding(row, Kind.OUT_OF_SCOPE, *reason))
                    continue
                if in_cycle and row.version not in self.exchange.own_reports:
                    self._check_timely(row, terms, inbound, verb)
                if has_listings and row.date <= end:
                    self._check_against_listings(row, terms, inbound)
                if in_cycle or self.exchange.carries_over:
                    check_counterpart(row, terms)

    def _is_new(self, row: Row) -> bool:
        return not row.carried or row.date >= self.pack.cycle_start

    def _can_be_a_duplicate(self, row: CaseRow) -> bool:
        return row.id not in self.pairing.resends and row.version not in self.exchange.own_reports

    def _check_timely(self, row: CaseRow, terms: TermsInForce, inbound: bool, verb: str) -> None:
        day0 = self.pairing.resends.get(row.id, row.day0)
        deadline = terms.send_deadline(inbound, row.seriousness, day0)
        in_time = row.date <= deadline.date
        self.outcome.timed[inbound, row.seriousness, in_time] += 1
        if not in_time:
            rule = "E-4" if row.id in self.pairing.resends else "XR-2"
            self.outcome.findings.append(findings.late(row, deadline, verb, rule))

    def _check_against_listings(self, row: CaseRow, terms: TermsInForce, inbound: bool) -> None:
        theirs = self.theirs_sent if inbound else self.theirs_received
        window = (terms.logging_deadline if inbound else terms.listing_deadline)(row.date).window
        products = self.exchange.products
        compared = [
            ("E-5", listed, findings.differences_from_partner(row, listed, window, terms, products))
            for listed in theirs.counterparts(row)
        ] + [
            ("E-6", listed, findings.differences_from_eligible(row, listed))
            for listed in self.eligible.counterparts(row)
        ]
        # Two carried rows were compared in the cycle that they come from.
        differing = [
            (rule, listed, text)
            for rule, listed, differences in compared
            if (self._is_new(row) or not listed.carried) and (text := "; ".join(differences))
        ]
        if differing:
            rules, rows, texts = zip(*differing, strict=True)
            mismatch = Finding(row, Kind.MISMATCH, rules[0], "; ".join(texts), other_rows=rows)
            self.outcome.findings.append(mismatch)

    def _check_logged(self, row: CaseRow, terms: TermsInForce) -> None:
        if row.id not in self.paired and self._stays_open(row):
            self._await_own_row(row, terms.logging_deadline(row.date), "received")

    def _check_acknowledged(self, row: CaseRow, terms: TermsInForce) -> None:
        rejection = self.pairing.rejections.get(row.id)
        is_listed = row.id in self.theirs_received.listed
        is_answered = row.id in self.paired or (is_listed and not rejection)
        is_unlisted = not is_listed and self._should_be_listed(row)
        if is_answered and not is_unlisted:
            return
        deadline = terms.acknowledgement_deadline(row.date)
        if not (deadline or rejection or is_unlisted) or not self._stays_open(row):
            return
        if is_unlisted:
            self.outcome.unlisted.append(row.id)
        listing_deadline = terms.listing_deadline(row.date)
        is_overdue = is_unlisted and self._is_covered_by_a_listing(listing_deadline)
        # The listing's last day counts, where an acknowledgement's last day is still in time.
        is_pending = deadline is not None and self.pack.as_at <= deadline.date
        if not is_answered and deadline and not (is_pending and is_overdue):
            opening = f"rejected by {rejection.id}; sent" if rejection else "sent"
            self._await_own_row(row, deadline, opening, *filter(None, [rejection]))
        elif rejection and not is_answered and not deadline:
            if row.date <= self.pack.cycle_end:
                self.outcome.findings.append(findings.rejected(row, rejection, self.pack.as_at))
        elif is_overdue:
            opening = "not in the partner's listing; sent"
            self.outcome.findings.append(
                findings.missing(row, listing_deadline, self.pack.as_at, opening, "E-5")
            )

    def _should_be_listed(self, row: CaseRow) -> bool:
        in_cycle = self.pack.cycle_start <= row.date <= self.pack.cycle_end
        is_given = Block.PARTNER_RECEIVED in self.pack.given
        return (in_cycle and is_given) or row.id in self.exchange.unlisted

    def _is_covered_by_a_listing(self, deadline: Deadline) -> bool:
        """E-5: whether the partner's listings have covered the whole of a window."""
        pack = self.pack
        is_covered = Block.PARTNER_RECEIVED in pack.given and deadline.date <= pack.cycle_end
        return (is_covered or deadline.date < pack.cycle_start) and deadline.date <= pack.as_at

    def _await_own_row(self, row: CaseRow, deadline: Deadline, opening: str, *others: Row) -> None:
        if row.date <= self.pack.cycle_end:
            rule = "E-2" if row.date < self.pack.cycle_start else "XR-1"
            self._await(row, deadline, opening, rule, *others)

    def _await(
        self, row: CaseRow, deadline: Deadline, opening: str, rule: str, *others: Row
    ) -> None:
        as_at = self.pack.as_at
        if as_at > deadline.date:
            finding = findings.missing(row, deadline, as_at, opening, rule, *others)
            self.outcome.findings.append(finding)
        else:
            self.outcome.pending.append(row.id)

    def _stays_open(self, row: CaseRow) -> bool:
        """Notes a row that has no counterpart: open, unless it is an earlier one and closed."""
        is_closed = self._is_closed(row)
        (self.outcome.closed if is_closed else self.outcome.open_rows).append(row.id)
        return not is_closed

    def _is_closed(self, row: CaseRow) -> bool:
        is_earlier = row.carried or row.date < self.pack.cycle_start
        return is_earlier and row.id in self.exchange.closed

    def _is_awaited(self, row: CaseRow) -> bool:
        terms = self.record.terms
        return not (self._is_closed(row) or (terms and terms.why_out_of_scope(row, inbound=True)))

    def _check_log_rows(self) -> None:
        pairs = [pair for pair in self.pairing.log_pairs if pair.rule != MERGED]
        receipts = {pair.row.id: pair.row for pair in pairs}
        if len(receipts) == len(pairs):
            return
        for receipt, (first, *further) in by_case((p.row.id, p.counterpart) for p in pairs).items():
            self.outcome.findings += [
                findings.logged_again(log_row, first, receipts[receipt])
                for log_row in further
                if log_row.date >= self.pack.cycle_start
            ]

    def _check_listed_rows(self, terms: TermsInForce) -> None:
        for row in self.theirs_sent.unmatched:
            if reason := terms.why_out_of_scope(row, inbound=True):
                self.outcome.not_awaited.append((row.id, reason[1]))
            elif self._stays_open(row):
                deadline = terms.logging_deadline(row.date)
                self._await(row, deadline, "never arrived; the partner sent it", "E-5")
        for row in self.eligible.unmatched:
            if reason := terms.why_out_of_scope(row, inbound=False):
                self.outcome.not_awaited.append((row.id, reason[1]))
            elif self._stays_open(row):
                deadline = terms.send_deadline(False, row.seriousness, row.day0)
                self._await(row, deadline, "never sent; day 0", "E-6")

    def _doubts(self) -> Iterator[Doubt]:
        cases, pack = self.record.cases, self.pack
        for stray in self.pairing.strays:
            yield Doubt("stray", stray)
        for block in (cases.transmissions, cases.receipts, cases.partner_sent):
            yield from (Doubt("before-day-0", row) for row in rows_in(block) if row.date < row.day0)
        for row in self.theirs_received.unmatched:
            yield Doubt("never-sent", row)
        if Block.PARTNER_SENT in pack.given:
            for row in rows_in(cases.receipts):
                in_cycle = pack.cycle_start <= row.date <= pack.cycle_end
                if in_cycle and row.id not in self.theirs_sent.listed:
                    yield Doubt("unlisted-receipt", row)
