"""A sheet that a person can send to the partner.

It holds what the two sides exchanged and nothing of the desk's own: no notes, decisions, owners,
comments, file names or intake log.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import IO

from django.db.models import Exists, OuterRef

from agreements.contract.procedures import Block
from cxr_site.desk.wording import day, listed
from cxr_site.exports.spreadsheet import Column, writing
from cxr_site.text import digest
from reconcile.engine.results import UNSCOPED, Kind
from reconcile.exports.run_records import each_of, findings_of, products_of
from reconcile.exports.statement import Statement
from reconcile.models import Run, RunFinding, RunRow

TITLE = "Case exchange discrepancies"

# Whatever is absent from here is the desk's own affair, and stays out of the sheet.
_FINDINGS = {
    (Block.OUTBOUND, Kind.MISSING): "We sent it, and have no record that you accepted it",
    (Block.OUTBOUND, Kind.LATE): "We sent it after the agreed window",
    (Block.OUTBOUND, Kind.MISMATCH): "The records of this case differ",
    (Block.OUTBOUND, Kind.OUT_OF_SCOPE): "We sent it, but it is outside the agreement's scope",
    (Block.OUTBOUND, Kind.DUPLICATE): "We sent it more than once",
    (Block.INBOUND, Kind.LATE): "It reached us after the agreed window",
    (Block.INBOUND, Kind.MISMATCH): "Your record of this case differs from ours",
    (Block.INBOUND, Kind.OUT_OF_SCOPE): "It reached us, but is outside the agreement's scope",
    (Block.INBOUND, Kind.DUPLICATE): "It reached us more than once",
    (Block.PARTNER_SENT, Kind.MISSING): "You list it as sent, but it has not reached us",
    (Block.ELIGIBLE, Kind.MISSING): "It is due to you, and we have not sent it",
}
_STRAY = "Your acknowledgement matches nothing that we sent"
_NEVER_SENT = "You list it as received, but we have no record of sending it"
_COMPARED = {
    Block.PARTNER_SENT: "your listing of cases sent",
    Block.PARTNER_RECEIVED: "your listing of cases received",
    Block.ELIGIBLE: "our listing of cases due to you",
}


@dataclass(frozen=True, slots=True)
class Discrepancy:
    partner_id: int
    row: RunRow
    what: str
    detail: str = ""
    days: int | None = None
    finding: RunFinding | None = None

    def __str__(self) -> str:
        return f"{self.row.case} {self.row.version}".strip() + f": {self.what}"

    @property
    def reference(self) -> str:
        """The same in every run and cycle, so that a response finds its way back."""
        kind = self.finding.kind if self.finding else ""
        return f"Q-{digest([self.partner_id, self.row.identity, kind])[:12].upper()}"

    @property
    def dated(self) -> date | None:
        return None if self.row.unsent or self.row.block == Block.ELIGIBLE else self.row.date

    @property
    def direction(self) -> str:
        return "You to us" if self.row.block in (Block.INBOUND, Block.PARTNER_SENT) else "Us to you"


COLUMNS = (
    Column("Reference", "reference", 17),
    Column("Case", "row.case", 22),
    Column("Version", "row.version"),
    Column("Product", lambda each: products_of(each.row), 14),
    Column("Seriousness", "row.seriousness"),
    Column("Direction", "direction"),
    Column("Day 0", "row.day0", 13),
    Column("Dated", "dated", 13),
    Column("Discrepancy", "what", 40),
    Column("Detail", "detail", 50),
    Column("Days over", "days"),
    Column("Your response", lambda _: None, 40),
)


def write_discrepancies(run: Run, file: IO[bytes]) -> None:
    statement = Statement.of(run)
    cycle = statement.cycle
    with writing(file, TITLE, statement) as book:
        sheet = book.sheet("Discrepancies", str(run))
        sheet.title(f"{TITLE}: {cycle.tenant.name} and {cycle.partner.name or cycle.partner.code}")
        as_at = day(run.as_at or cycle.as_at)
        sheet.remark(f"{statement.period}, as at {as_at} ({run}). {_compared(run)}")
        if caution := caution_of(statement):
            sheet.title(caution, 11)
        sheet.skip()
        sheet.table(COLUMNS, discrepancies_of(run), "There is nothing to raise with you.")


def _compared(run: Run) -> str:
    absent = [words for block, words in _COMPARED.items() if block not in run.checked]
    given = [words for block, words in _COMPARED.items() if block in run.checked]
    compared = f"Compared: {listed(['our gateway records', 'your acknowledgements', *given])}."
    return f"{compared} Not compared: {listed(absent)}." if absent else compared


def caution_of(statement: Statement) -> str:
    if statement.out_of_date:
        return "Out of date: the records have changed since this list was worked out."
    if statement.run.verdict == UNSCOPED:
        return "Incomplete: no agreement is on file, so no case was checked against its terms."
    if any(statement.cautions()):
        return "Provisional: we are still reviewing this cycle, and this list may change."
    return ""


def discrepancies_of(run: Run) -> Iterator[Discrepancy]:
    partner = run.cycle.partner_id
    for stated in findings_of(run):
        finding, row = stated.finding, stated.row
        block = Block.ELIGIBLE if row.unsent else Block(row.block)  # E-8
        if what := _FINDINGS.get((block, Kind(finding.kind))):
            yield Discrepancy(partner, row, what, finding.arithmetic, finding.days, finding)
    own = run.rows.filter(carried=False, date__gte=run.cycle.start)
    for row in each_of(own.filter(block=Block.ACKS, state=RunRow.State.UNPAIRED)):
        yield Discrepancy(partner, row, _STRAY, row.row_id)
    # A repeat within their listing has no pair either, but is no discrepancy.
    sent = run.rows.filter(
        block=Block.OUTBOUND, case_key=OuterRef("case_key"), version=OuterRef("version")
    )
    unmatched = own.filter(~Exists(sent), block=Block.PARTNER_RECEIVED, state=RunRow.State.NO_PAIR)
    for row in each_of(unmatched):
        yield Discrepancy(partner, row, _NEVER_SENT)
