"""The station: from a record and its pairs to findings, by arithmetic alone."""

from collections.abc import Iterator

from agreements.contract.procedures import Block
from reconcile.engine import findings
from reconcile.engine.cases import ByCase, by_case, rows_in
from reconcile.engine.listed_versions import ListedVersions, listed_versions
from reconcile.engine.listing_pairs import (
    pair_eligible_cases,
    pair_partner_received,
    pair_partner_sent,
)
from reconcile.engine.outcome import Doubt, Outcome
from reconcile.engine.pairing import MERGED, Pairing
from reconcile.engine.record import Record
from reconcile.engine.records import CaseRow, Row, Unsent, version_of
from reconcile.engine.results import Finding, Kind
from reconcile.engine.terms_in_force import Deadline, TermsInForce

_STOPPED = (Unsent.FAILED, Unsent.CANCELLED)
_UNSENT = {
    None: "never sent",
    Unsent.NO_DATE: "no date sent",
    Unsent.FAILED: "the send failed",
    Unsent.CANCELLED: "the send was cancelled",
    Unsent.SCHEDULED: "only scheduled",
    Unsent.PENDING: "still waiting to be sent",
}


def assess(record: Record, pairing: Pairing) -> Outcome:
    return _Station(record, pairing).assess()


class _Station:
    def __init__(self, record: Record, pairing: Pairing) -> None:
        self.record, self.pairing = record, pairing
        self.exchange, self.pack = record.exchange, record.exchange.pack
        cases, replaced = record.cases, pairing.replaced
        is_revised = self.exchange.is_revised
        self.versions = listed_versions(record, replaced) if is_revised else ListedVersions()
        read_as, last_day = self.versions.read_as, record.last_day_to_log if is_revised else None
        self.theirs_sent = pair_partner_sent(
            cases.receipts, cases.partner_sent, self._is_awaited, read_as, last_day
        )
        self.theirs_received = pair_partner_received(
            cases.transmissions, cases.partner_received, replaced, read_as
        )
        self.eligible = pair_eligible_cases(cases.transmissions, cases.eligible, replaced, read_as)
        self.to_log: set[str] = set()  # receipts that are in scope, and no duplicates
        self.paired = {pair.row.id for pair in pairing.ack_pairs + pairing.log_pairs}
        self.outcome = Outcome(
            listing_pairs=self.theirs_sent.pairs + self.theirs_received.pairs + self.eligible.pairs,
            sent_again=self.theirs_sent.sent_again if is_revised else [],
        )

    def assess(self) -> Outcome:
        cases = self.record.cases
        if terms := self.record.terms:
            self._check_rows(cases.transmissions, terms, inbound=False)
            self._check_rows(cases.receipts, terms, inbound=True)
            self._check_log_rows(terms)
            self._check_listed_rows(terms)
        else:
            # No findings without terms, but what is unanswered must reach the cycle that has them.
            settled = self.paired | self.pairing.replaced
            rows = [*rows_in(cases.transmissions), *rows_in(cases.receipts)]
            rows += self.theirs_sent.unmatched + self.eligible.unmatched
            self.outcome.open_rows += [row.id for row in rows if row.id not in settled]
        if self.exchange.asks_when_in_doubt:
            self.outcome.doubts += [doubt for doubt in self._doubts() if self._is_new(doubt.row)]
        else:
            # The base procedure has no rule for a send that failed, and must not pass over it.
            unsent = (row for row in rows_in(cases.transmissions) if row.unsent)
            self.outcome.doubts += [Doubt("unsent", row) for row in unsent]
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
                first_copy = first_copies.setdefault(version_of(row), row)
                in_cycle = start <= row.date <= end or row.id in self.exchange.first_seen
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
                if has_listings and (in_cycle or row.date <= end):
                    self._check_against_listings(row, terms, inbound)
                if inbound:
                    self.to_log.add(row.id)
                if in_cycle or self.exchange.carries_over:
                    check_counterpart(row, terms)

    def _is_new(self, row: Row) -> bool:
        return not row.carried or row.date >= self.pack.cycle_start

    def _is_of_this_cycle(self, row: Row) -> bool:
        pack = self.pack
        return pack.cycle_start <= row.date <= pack.cycle_end or row.id in self.exchange.first_seen

    def _can_be_a_duplicate(self, row: CaseRow) -> bool:
        return row.id not in self.pairing.resends and row.version not in self.exchange.own_reports

    def _check_timely(self, row: CaseRow, terms: TermsInForce, inbound: bool, verb: str) -> None:
        day0 = self.pairing.resends.get(row.id, row.day0)
        deadline = terms.deadline_to_send(row, day0, inbound=inbound)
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
        if row.date <= self.pack.cycle_end or row.id in self.exchange.first_seen:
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

    def _check_log_rows(self, terms: TermsInForce) -> None:
        pairs = [pair for pair in self.pairing.log_pairs if pair.rule != MERGED]
        if self.exchange.is_revised:
            # A receipt's log rows are in date order, and all but the first are duplicates.
            for made in {pair.row.id: pair for pair in reversed(pairs)}.values():
                self._check_logged_in_time(made.row, made.counterpart, terms)
        receipts = {pair.row.id: pair.row for pair in pairs}
        if len(receipts) == len(pairs):
            return
        for receipt, (first, *further) in by_case((p.row.id, p.counterpart) for p in pairs).items():
            self.outcome.findings += [
                findings.logged_again(log_row, first, receipts[receipt])
                for log_row in further
                if log_row.date >= self.pack.cycle_start or log_row.id in self.exchange.first_seen
            ]

    def _check_logged_in_time(self, receipt: CaseRow, log_row: Row, terms: TermsInForce) -> None:
        """E-9. A later receipt's log row waits for that receipt's own cycle."""
        start = self.pack.cycle_start
        is_first_seen = log_row.id in self.exchange.first_seen or (
            not log_row.carried and log_row.date >= start
        )
        is_due = self._is_of_this_cycle(receipt) or (receipt.date < start and is_first_seen)
        if is_due and receipt.id in self.to_log:
            deadline = terms.logging_deadline(receipt.date)
            in_time = log_row.date <= deadline.date
            self.outcome.logged[receipt.seriousness, in_time] += 1
            if not in_time:
                self.outcome.findings.append(findings.logged_late(log_row, receipt, deadline))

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
                deadline = terms.deadline_to_send(row, row.day0, inbound=False)
                self._await(row, deadline, f"{_UNSENT[row.unsent]}; day 0", "E-6")

    def _doubts(self) -> Iterator[Doubt]:
        cases, pack = self.record.cases, self.pack
        for stray in self.pairing.strays:
            yield Doubt("stray", stray)
        for block in (cases.transmissions, cases.receipts, cases.partner_sent):
            yield from (Doubt("before-day-0", row) for row in rows_in(block) if row.date < row.day0)
        for counterpart, given_to in (*self.pairing.guesses, *self.versions.guesses):
            yield Doubt("no-version", counterpart, given_to)
        if crossed := self.exchange.crossed:
            rows: Iterator[Row] = (row for block in cases.blocks() for row in rows_in(block))
            yield from (Doubt("message-id", row) for row in rows if row.id in crossed)
        # A send that went wrong, and was not made again, is never passed over in silence.
        if stopped := [r for r in self.eligible.unmatched if r.unsent in _STOPPED]:
            told = {*(finding.row.id for finding in self.outcome.findings), *self.outcome.closed}
            yield from (Doubt("unsent", row) for row in stopped if row.id not in told)
        for row in self.theirs_received.unmatched:
            yield Doubt("never-sent", row)
        if Block.PARTNER_SENT in pack.given:
            for row in rows_in(cases.receipts):
                in_cycle = pack.cycle_start <= row.date <= pack.cycle_end
                if in_cycle and row.id not in self.theirs_sent.listed:
                    yield Doubt("unlisted-receipt", row)
