"""Ties each E2B acknowledgement to the report that it answers, through message id and batch."""

from collections import defaultdict
from dataclasses import replace

from agreements.contract.procedures import Block
from cxr_site.files.problems import Problem
from cxr_site.text import squash
from reconcile.engine.records import Acknowledgement, CaseRow
from reconcile.engine.wording import counted
from reconcile.formats.e2b.versions import first_version, version_numbered
from reconcile.formats.listings.listing import Entry, Envelope
from reconcile.formats.listings.row_ids import content_id

Sent = tuple[CaseRow, Envelope]


def match_acknowledgements(
    answers: list[Entry], sent: list[Entry], problems: list[Problem]
) -> list[Entry]:
    if not any(entry.envelope for entry in answers):
        return answers
    reports = _Reports(sent, first_version([*sent, *answers]), problems)
    matched: list[Entry] = []
    for entry in answers:
        if entry.envelope and isinstance(entry.row, Acknowledgement):
            rows = reports.answered_by(entry.row, entry.envelope)
            matched += [replace(entry, row=row) for row in rows]
        else:
            matched.append(entry)
    if loose := reports.matched_by_case_alone:
        skipped = "product is" if all(row.version for row in loose) else "version and product are"
        message = (
            f"answers a report that was not given as E2B, so its {skipped} not compared "
            f"({counted(len(loose), 'such acknowledgement')} in all)"
        )
        problems.append(Problem(loose[0].source, message, "warning"))
    return matched


class _Reports:
    def __init__(self, sent: list[Entry], first: int, problems: list[Problem]) -> None:
        self.matched_by_case_alone: list[Acknowledgement] = []
        self._first_version = first
        self._problems = problems
        self._by_batch: dict[str, list[Sent]] = defaultdict(list)
        self._by_message: dict[str, list[Sent]] = defaultdict(list)
        self._by_case: dict[str, list[Sent]] = defaultdict(list)
        self._in_batch: dict[tuple[str, str], list[Sent]] = defaultdict(list)
        for entry in sent:
            if (envelope := entry.envelope) and isinstance(entry.row, CaseRow):
                report = entry.row, envelope
                self._by_batch[envelope.batch.casefold()].append(report)
                self._by_message[squash(envelope.message)].append(report)
                self._by_case[squash(entry.row.case)].append(report)
                self._in_batch[envelope.batch.casefold(), squash(envelope.message)].append(report)

    def answered_by(self, row: Acknowledgement, envelope: Envelope) -> list[Acknowledgement]:
        if envelope.message:
            return [self._of_one_report(row, envelope)]
        batch = self._by_batch[envelope.batch.casefold()] if envelope.batch else []
        if envelope.whole_batch and batch:
            return [
                replace(_answering(row, report), id=content_id(Block.ACKS, [row.id, report.id]))
                for report, _ in batch
            ]
        kind = "an acceptance" if row.accepted else "a rejection"
        named = f", only {row.reference}" if envelope.batch else ""
        self._warn(row, f"is {kind} that names no report{named}: find out what it answers")
        return [row]

    def _of_one_report(self, row: Acknowledgement, envelope: Envelope) -> Acknowledgement:
        named, batch = squash(envelope.message), envelope.batch.casefold()
        known = self._in_batch[batch, named] or self._by_message[named] + self._by_case[named]
        if envelope.number is not None:
            version = version_numbered(envelope.number, envelope, self._first_version)
            row = replace(row, version=version)
            known = [report for report in known if report[1].number in (envelope.number, None)]
        if not known:
            self.matched_by_case_alone.append(row)
            return row
        found = [report for report, sent in known if sent.batch.casefold() == batch]
        if not found and envelope.number is not None:
            found = [report for report, sent in known if sent.number == envelope.number]
            if not found:
                return row
        elif not found:
            found = [report for report, sent in known if not (batch and sent.batch)]
        if not found:
            # A late answer to an earlier version must not clear the one that we hold.
            self._warn(row, f"answers batch {envelope.batch}, which is not among the reports given")
            return replace(row, reference=f"{row.reference} (batch {envelope.batch})")
        return self._of_one_among(row, [r for r in found if r.date <= row.date] or found)

    def _of_one_among(self, row: Acknowledgement, found: list[CaseRow]) -> Acknowledgement:
        if len({squash(report.case) for report in found}) > 1:
            self._warn(row, f"answers the message {row.reference}, which several cases share")
            return replace(row, reference=f"{row.reference} (several cases)")
        if len({report.version for report in found}) > 1:
            self._warn(row, f"could answer several versions of {found[0].case}")
            return replace(row, reference=found[0].case, version="")
        return _answering(row, found[0])

    def _warn(self, row: Acknowledgement, message: str) -> None:
        self._problems.append(Problem(row.source, message, "warning"))


def _answering(row: Acknowledgement, report: CaseRow) -> Acknowledgement:
    return replace(row, reference=report.case, version=report.version, products=report.products)
