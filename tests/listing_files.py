"""Listings for tests, as the bytes of CSV, XLSX and XLS files."""

import csv
import io
import zipfile
from datetime import date

import xlsxwriter

from agreements.contract.procedures import EXTENDED, OPTIONAL_BLOCKS, Block
from reconcile.formats.listings.assembly import assemble
from reconcile.formats.listings.files import read_listings
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.pack_columns import COLUMNS

HEADER = ["Case Number", "Version", "Product", "Seriousness", "Day 0", "Date Sent"]
ROWS = [
    ["MAH-26-000123", "INITIAL", "PRD-1", "SERIOUS", "2026-06-03", "2026-06-05"],
    ["MAH-26-000124", "FU1", "PRD-2", "NON-SERIOUS", "2026-06-01", "2026-06-13"],
    ["MAH-26-000125", "INITIAL", "PRD-1", "SERIOUS", "2026-06-10", "2026-06-12"],
]
SHEET_NAMES = {block: block.replace("-", " ").capitalize() for block in Block}


def csv_file(rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def xlsx_file(sheets, change=None, **options):
    """`sheets` is rows, or rows by sheet name. `change(book, last sheet)` may add anything."""
    file = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "dd-mmm-yyyy"} | options
    with xlsxwriter.Workbook(file, options) as book:
        for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = book.add_worksheet(name)
            for index, cells in enumerate(rows):
                sheet.write_row(index, 0, cells)
        if change:
            change(book, sheet)
    return file.getvalue()


def zip_file(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def with_cell(column, value, row=0):
    """The usual table with one cell changed."""
    rows = [list(cells) for cells in ROWS]
    rows[row][HEADER.index(column)] = value
    return [HEADER, *rows]


def tables_of(pack):
    """Each block that a pack has, under the pack's own headings, with dates as dates."""
    tables = {
        block: [
            [column.heading for column in columns if column.field != "carried"],
            *(
                [_cell(row, column) for column in columns if column.field != "carried"]
                for row in pack.rows_of(block)
            ),
        ]
        for block, columns in COLUMNS.items()
        if block not in OPTIONAL_BLOCKS or block in pack.given
    }
    notes = [[note.date, note.author, note.text] for note in pack.notes]
    return tables | {Block.NOTES: [["Date", "Author", "Note"], *notes]}


def _cell(row, column):
    value = getattr(row, column.field)
    return value if isinstance(value, date) else column.write(value)


def listings_of(data, block=Block.OUTBOUND, name="june.csv", **mapping):
    data = data if isinstance(data, bytes) else csv_file(data)
    return read_listings(data, name, block, ListingMapping.from_json(mapping))


def rows_of(data, block=Block.OUTBOUND, **more):
    return list(assemble(listings_of(data, block, **more), EXTENDED).blocks[block])


def cells_of(data, block=Block.OUTBOUND, **more):
    """Case rows in the form of `ROWS`."""
    return [
        [row.case, row.version, ";".join(row.products), row.seriousness, *dates]
        for row in rows_of(data, block, **more)
        for dates in [(str(row.day0), str(row.date))]
    ]


def errors_of(data, block=Block.OUTBOUND, **more):
    return _problems(listings_of(data, block, **more), "error")


def warnings_of(data, block=Block.OUTBOUND, **more):
    return _problems(listings_of(data, block, **more), "warning")


def _problems(listings, severity):
    problems = (problem for listing in listings for problem in listing.problems)
    return "\n".join(str(p.plain()) for p in problems if p.severity == severity)
