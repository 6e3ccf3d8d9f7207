"""A workbook for a partner or a desk with no export to fill in by hand."""

import io
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from agreements.contract.procedures import Block
from cxr_site.files.sheets.sheet import Sheet
from reconcile.engine.records import Seriousness
from reconcile.formats.listings.fields import USUAL_FIELDS, Field
from reconcile.formats.listings.headings import usual_heading

_SHEETS = {
    Block.OUTBOUND: ("Outbound", "Cases that we sent to the partner."),
    Block.ACKS: ("Acknowledgements", "The partner's answers to the cases that we sent."),
    Block.INBOUND: ("Inbound", "Cases that we received from the partner."),
    Block.LOG: ("Intake log", "Our entries for the cases that we received."),
    Block.NOTES: ("Notes", "Dated remarks that bear on the exchange."),
    Block.PARTNER_SENT: ("Partner sent", "For the partner: the cases that it sent to us."),
    Block.PARTNER_RECEIVED: ("Partner received", "For the partner: the cases that we sent it."),
    Block.ELIGIBLE: ("Eligible cases", "Cases in our database that were due to the partner."),
}
_FURTHER_FIELDS = {
    Block.ACKS: (Field.VERSION, Field.PRODUCT, Field.STATUS, Field.WORLDWIDE_ID),
    Block.LOG: (Field.LOCAL_CASE, Field.WORLDWIDE_ID),
    Block.NOTES: (Field.AUTHOR,),
}
_CHOICES = {
    Field.VERSION: ["INITIAL", *(f"FU{n}" for n in range(1, 21)), "NULLIFICATION", "AMENDMENT"],
    Field.SERIOUSNESS: [seriousness.value for seriousness in Seriousness],
    Field.STATUS: ["ACCEPTED", "REJECTED"],
}
_GUIDE = (
    "How to fill in this workbook",
    "Use one row for each report: a follow-up has a row of its own.",
    "Write dates as year-month-day, with four digits for the year.",
    "Put a semicolon between products.",
    'If a sheet has nothing to list, write "No cases" under its headings.',
    "Country, Worldwide UID, Local Case and Author may be left blank.",
    "Enter nothing about patients or reporters.",
    "",
)
_CHECKED_ROWS = 10_000


def blank_workbook(blocks: Iterable[Block] = Block) -> bytes:
    import xlsxwriter  # slow to import

    file = io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True})
    # A fixed date, so that the same workbook is always the same bytes.
    book.set_properties({"created": datetime(2026, 1, 1, tzinfo=UTC)})
    blocks = list(blocks)
    guide = book.add_worksheet("Guide")
    guide.set_column(0, 0, 90)
    guide.write_column(0, 0, [*_GUIDE, *(": ".join(_SHEETS[block]) for block in blocks)])
    guide.write_string(0, 0, _GUIDE[0], book.add_format({"bold": True, "font_size": 14}))
    for block in blocks:
        _add_sheet(book, block)
    book.close()
    return file.getvalue()


def is_the_guide(sheet: Sheet) -> bool:
    return any(cells[:1] == [_GUIDE[0]] for cells in sheet.rows[:1])


def _add_sheet(book: Any, block: Block) -> None:
    sheet = book.add_worksheet(_SHEETS[block][0])
    sheet.freeze_panes(1, 0)
    heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF1F4"})
    further = _FURTHER_FIELDS.get(block, (Field.COUNTRY, Field.WORLDWIDE_ID))
    for column, field in enumerate(USUAL_FIELDS[block] + further):
        # As text, a case number keeps its zeros and cannot turn into a date.
        number_format = "yyyy-mm-dd" if field in (Field.DAY0, Field.DATE) else "@"
        width = 80 if field is Field.TEXT else 22
        sheet.set_column(column, column, width, book.add_format({"num_format": number_format}))
        sheet.write_string(0, column, usual_heading(field, block), heading)
        if field in _CHOICES:
            choices = {"validate": "list", "source": _CHOICES[field], "error_type": "warning"}
            sheet.data_validation(1, column, _CHECKED_ROWS, column, choices)
