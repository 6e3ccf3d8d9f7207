"""What we sent to a partner and received from it, for the partner to reconcile on its side.

Like the discrepancy sheet, it holds nothing of the desk's own.
"""

from typing import IO

from agreements.contract.procedures import Block
from cxr_site.desk.wording import day
from cxr_site.exports.spreadsheet import Column, writing
from reconcile.exports.discrepancies import caution_of
from reconcile.exports.run_records import each_of, products_of
from reconcile.exports.statement import Statement
from reconcile.models import Run, RunRow

TITLE = "Cases exchanged"

_SIDES = (
    (Block.OUTBOUND, "Sent", "sent to", "Date sent"),
    (Block.INBOUND, "Received", "received from", "Date received"),
)
_COLUMNS = (
    Column("Case number", "case", 22),
    Column("Version", "version"),
    Column("Product", products_of, 14),
    Column("Seriousness", "seriousness"),
    Column("Day 0", "day0", 13),
)


def write_own_listing(run: Run, file: IO[bytes]) -> None:
    statement = Statement.of(run)
    cycle, as_at = statement.cycle, day(run.as_at or statement.cycle.as_at)
    partner = cycle.partner.name or cycle.partner.code
    # A void row may be a case that was meant for another company.
    rows = run.rows.filter(date__range=(cycle.start, cycle.end), unsent="").exclude(
        state__in=(RunRow.State.VOID, RunRow.State.AFTER_AS_AT)
    )
    with writing(file, TITLE, statement) as book:
        for block, name, verb, dated in _SIDES:
            sheet = book.sheet(name, str(run))
            sheet.title(f"Cases {cycle.tenant.name} {verb} {partner}")
            sheet.remark(f"{statement.period}, as at {as_at}")
            if caution := caution_of(statement):
                sheet.title(caution, 11)
            sheet.skip()
            columns = (*_COLUMNS, Column(dated, "date", 13))
            sheet.table(columns, each_of(rows.filter(block=block)), "No cases")
