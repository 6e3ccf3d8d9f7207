import io
import zipfile
from datetime import date, datetime

import pytest
import xlwt

from cxr_site.files import limits
from tests.listing_files import (
    HEADER,
    ROWS,
    cells_of,
    csv_file,
    errors_of,
    rows_of,
    warnings_of,
    with_cell,
    xlsx_file,
    zip_file,
)

TABLE = [HEADER, *ROWS]
DATED = [HEADER, *([*row[:4], *map(date.fromisoformat, row[4:])] for row in ROWS)]
CLEAN = csv_file(TABLE)


def html(rows):
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<html><head><style>td {{}}</style></head><body><table>{body}</table></body></html>"


def with_sheet_xml(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old in parts[sheet]
    return zip_file(parts | {sheet: parts[sheet].replace(old, new)})


def formatted(cell, value, number_format):
    def change(book, sheet):
        sheet.write(cell, value, book.add_format({"num_format": number_format}))

    return xlsx_file(DATED, change)


def xls_file(change=None, is_1904=False):
    book = xlwt.Workbook()
    book.dates_1904 = is_1904
    sheet = book.add_sheet("June", cell_overwrite_ok=True)
    day = xlwt.easyxf(num_format_str="DD-MMM-YYYY")
    for index, row in enumerate(DATED):
        for column, value in enumerate(row):
            sheet.write(index, column, value, *([day] if isinstance(value, date) else []))
    if change:
        change(sheet)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        csv_file(TABLE, ";"),
        csv_file(TABLE, "|"),
        csv_file(TABLE, "\t", "utf-16"),
        csv_file(TABLE, "\t", "utf-16-be"),
        csv_file(TABLE, encoding="utf-32"),
        b"sep=;\r\n" + csv_file(TABLE, ";"),
        b"\xef\xbb\xbfsep=^\n" + csv_file(TABLE, "^"),
        b"Sent, in June, by us, to them, in full, as agreed, again\n" + csv_file(TABLE, ";"),
        b"\xef\xbb\xbf" * 2 + b'"Case Number"' + CLEAN.removeprefix(b"Case Number"),
        CLEAN.replace(b"\r\n", b"\r"),
        CLEAN.replace(b"\r\n", b"\r\r\n"),
        CLEAN.replace(b"\r\n", b",\n"),
        CLEAN.replace(b",", b" , "),
        CLEAN.rstrip(),
        CLEAN.replace(b"PRD-1", b"PRD-1\0\0"),
        CLEAN + b"\x1a",
        csv_file(TABLE[:2], encoding="utf-8-sig") + csv_file([HEADER, *ROWS[1:]], ",", "utf-8-sig"),
        csv_file([[*HEADER, "Narrative"], *([*r, 'A 5" scar,\n\nand' * 20_000] for r in ROWS)]),
    ],
    ids=range(18),
)
def test_delimited_text_is_read_however_it_was_saved(data):
    assert cells_of(data) == ROWS


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Crème Doré"),
        ("cp1252", "Ibuprofène"),
        ("cp1250", "Łagodex"),
        ("cp1254", "Ağrıkes"),
        ("cp1251", "Парацетамол таблетки"),
        ("cp932", "アセトアミノフェン錠"),
        ("cp949", "아세트아미노펜 정제"),
        ("gbk", "复方氨酚烷胺胶囊和对乙酰氨基酚片的说明"),
    ],
)
def test_text_in_a_legacy_encoding_is_recognised(encoding, name):
    data = csv_file(with_cell("Product", name), encoding=encoding)
    assert rows_of(data)[0].products == (name,)
    assert "is not Unicode, and was read as" in warnings_of(data)


def test_a_web_page_that_names_no_encoding_says_which_was_assumed():
    rows = ("<tr><td>" + "<td>".join(row) for row in with_cell("Product", "Łagodex"))
    data = f"<table>{''.join(rows)}</table>".encode("cp1250")
    assert rows_of(data)[0].products == ("Łagodex",)
    assert "Windows-1250" in warnings_of(data)


def test_a_mapping_can_name_the_encoding():
    assert rows_of(with_cell("Product", "Łagodny"), encoding="cp1250")[0].products == ("Łagodny",)
    data = csv_file(with_cell("Product", "Łagodny"), encoding="cp1250")
    assert rows_of(data, encoding="cp1250")[0].products == ("Łagodny",)


@pytest.mark.parametrize("comments", [('"chased', "ok", 'done"'), ('"chased', '"ok"', "ok")])
def test_a_stray_quote_that_swallows_rows_is_refused(comments):
    rows = zip(TABLE, ("Comment", *comments), strict=True)
    text = "\n".join(",".join([*row, comment]) for row, comment in rows)
    assert "line 2: a quote" in errors_of(text.encode())


def test_a_row_with_more_cells_than_headings_is_refused():
    assert "line 2: has 7 cells under 6" in errors_of(CLEAN.replace(b"PRD-1", b"PRD-1,PRD-3", 1))


def test_a_value_that_spills_into_a_blank_last_column_is_refused():
    lines = ["Case;Version;Serious;Day 0;Sent;Product;Comment"]
    lines += [f"A-1;I;Y;2026-06-03;2026-06-04;{products};" for products in ("P", "P", "P;Q")]
    assert "line 4: has 8 cells" in errors_of("\n".join(lines).encode())


def test_a_file_cut_off_in_its_last_date_is_refused():
    assert "cut off" in errors_of(CLEAN.rstrip()[:-1])


def test_lines_are_numbered_as_an_editor_does_when_a_cell_spans_several():
    table = with_cell("Product", "A\nB\nC")
    table[2][1] = ""
    assert "line 5, Version" in errors_of(table)


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_a_workbook_gives_its_dates_in_either_epoch(options):
    assert cells_of(xlsx_file(DATED, **options | {"in_memory": False})) == ROWS


def test_a_time_just_before_midnight_stays_on_its_day():
    assert (
        cells_of(formatted("E2", datetime.fromisoformat("2026-06-03 23:59:59"), "d/m/yy")) == ROWS
    )


@pytest.mark.parametrize(
    ("value", "number_format", "case"),
    [
        (123, "General", "123"),
        (123, "000000", "000123"),
        (1234567, "000000", "1234567"),
        (123, '"MAH-26-"000000', "MAH-26-000123"),
        (26000123, r"00\-000000", "26-000123"),
        (202600000000123, "General", "202600000000123"),
        (123, "#,##0.00", "123"),
    ],
)
def test_a_number_as_a_case_id_is_read_as_the_cell_shows_it(value, number_format, case):
    assert rows_of(formatted("A2", value, number_format))[0].case == case


@pytest.mark.parametrize(
    ("cell", "value", "number_format", "words"),
    [
        ("A2", 20260000000001234, "0", "rounded"),
        ("A2", date(2026, 3, 1), "d-mmm", "is a date"),
        ("E2", date(2026, 6, 1), "mmm-yy", "'2026-06' is not a date"),
        ("E2", 0.5, "hh:mm", "is not a date"),
        ("E2", 4_000_000, "yyyy-mm-dd", "is not a date"),
    ],
)
def test_a_value_that_the_spreadsheet_spoilt_is_refused(cell, value, number_format, words):
    assert words in errors_of(formatted(cell, value, number_format))


def test_days_and_months_that_the_spreadsheet_swapped_are_refused():
    rows = [[*ROWS[0][:4], date(2026, 3, 6), "13/06/2026"]]
    assert "swapped day and month in 2026-03-06" in errors_of(xlsx_file([HEADER, *rows]))


def test_a_formula_gives_its_stored_result():
    data = xlsx_file(DATED, lambda _, sheet: sheet.write_formula("D2", "=D4", None, "SERIOUS"))
    assert cells_of(data) == ROWS


@pytest.mark.parametrize(
    ("stored", "words"), [(0, "no stored"), ("", "no stored"), ("#N/A", "#N/A")]
)
def test_a_row_of_formulas_with_no_result_does_not_vanish(stored, words):
    def change(_, sheet):
        for column in range(6):
            sheet.write_formula(4, column, "=Other!A1", None, stored)

    errors = errors_of(xlsx_file(DATED, change)).splitlines()
    assert len(errors) == 6
    assert all("row 5" in error and words in error for error in errors)


def test_an_error_in_a_column_that_is_not_needed_does_no_harm():
    data = xlsx_file(DATED, lambda _, sheet: sheet.write_formula("H2", "=1/0", None, "#DIV/0!"))
    assert cells_of(data) == ROWS


def test_hidden_rows_and_sheets_are_read_with_a_warning():
    def hide(_, sheet):
        sheet.set_row(2, options={"hidden": True})
        sheet.hide()

    data = xlsx_file({"Cover": [["Confidential"]], "June": DATED}, hide)
    assert cells_of(data) == ROWS
    assert "row 3: 1 hidden row" in warnings_of(data)
    assert "sheet is hidden" in warnings_of(data)


def test_lines_merged_in_all_but_product_or_event_are_one_row():
    def merge(_, sheet):
        for column in (0, 1, 3, 4, 5):
            sheet.merge_range(1, column, 3, column, ROWS[0][column])
        sheet.write_column("C2", ["PRD-1", "PRD-2"])
        sheet.write_column("G2", ["Nausea", "Rash", "Fever"])

    (row,) = rows_of(xlsx_file([[*HEADER, "Event"]], merge))
    assert row.products == ("PRD-1", "PRD-2")


def test_a_stray_cell_far_to_the_right_does_no_harm():
    assert cells_of(xlsx_file(DATED, lambda _, sheet: sheet.write("XFD2", "x"))) == ROWS


def test_formatting_in_the_last_cell_of_a_sheet_does_no_harm():
    def change(book, sheet):
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))

    assert cells_of(xlsx_file(DATED, change)) == ROWS


def test_a_value_in_the_far_corner_is_refused_before_the_sheet_is_laid_out():
    errors = errors_of(xlsx_file(DATED, lambda _, sheet: sheet.write("XFD900000", "x")))
    assert "at XFD900000: has more than the limit" in errors


def test_a_workbook_with_a_chart_sheet_is_read():
    def add_chart(book, _):
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!$E$2:$E$4"})
        book.add_chartsheet().set_chart(chart)

    assert cells_of(xlsx_file(DATED, add_chart)) == ROWS


def test_a_sheet_that_is_cut_off_inside_its_workbook_is_refused():
    data = xlsx_file(DATED)
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        xml = book.read("xl/worksheets/sheet1.xml")
    assert "damaged" in errors_of(with_sheet_xml(data, xml[xml.index(b'<row r="4"') :], b""))


def test_two_rows_with_one_number_are_refused():
    assert "one number" in errors_of(with_sheet_xml(xlsx_file(DATED), b'<row r="4"', b'<row r="3"'))


@pytest.mark.parametrize("is_1904", [False, True])
def test_an_xls_workbook_is_read(is_1904):
    assert cells_of(xls_file(is_1904=is_1904)) == ROWS


def test_an_xls_workbook_gives_leading_zeros_and_merged_cells():
    def change(sheet):
        sheet.write_merge(1, 2, 0, 0, 123, xlwt.easyxf(num_format_str="000000"))

    assert [row.case for row in rows_of(xls_file(change))] == ["000123", "000123", ROWS[2][0]]


def test_an_error_cell_in_an_xls_workbook_is_refused():
    assert "'#N/A'" in errors_of(xls_file(lambda sheet: sheet.row(1).set_cell_error(2, 0x2A)))


@pytest.mark.parametrize(
    "page",
    [
        html(TABLE),
        html(TABLE).upper().replace("</TD>", "").replace("</TR>", ""),
        html([["Title"], [html(TABLE)], ["Page 1"]]),
        html([[f"<b>&nbsp;{cell}\n</b>" for cell in row] for row in TABLE]),
        html(TABLE[:2]) + "<p>Page 2</p>" + html([HEADER, *ROWS[1:]]),
        f"MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n{html(TABLE)}",
        "Sent in June<br>\n" + html(TABLE).removeprefix("<html>"),
    ],
    ids=range(7),
)
def test_a_web_page_saved_as_xls_is_read(page):
    assert cells_of(page.encode(), name="june.xls") == ROWS


def test_a_web_page_gives_line_breaks_and_spanned_rows():
    page = html([HEADER, ["@A-1", "I", "P<br>Q", *ROWS[0][3:]], ROWS[1][1:]])
    rows = rows_of(page.replace("<td>@", "<td rowspan=2>").encode("utf-16"))
    assert [(row.case, row.products) for row in rows] == [("A-1", ("P", "Q")), ("A-1", ("PRD-2",))]


def test_excel_2003_xml_is_read_with_its_skipped_and_merged_cells():
    def cell(value, more=""):
        kind, text = ("DateTime", f"{value}T00:00:00.000") if value[0] == "2" else ("String", value)
        return f'<Cell {more}><Data ss:Type="{kind}">{text}</Data></Cell>'

    rows = [
        map(cell, HEADER),
        [cell(ROWS[0][0], 'ss:MergeDown="1"'), *map(cell, ROWS[0][1:])],
        [cell(ROWS[1][1], 'ss:Index="2"'), *map(cell, ROWS[1][2:])],
    ]
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    table = "".join(f"<Row>{''.join(cells)}</Row>" for cells in rows)
    data = (
        f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}">'
        f'<Worksheet ss:Name="June"><Table>{table}</Table></Worksheet></Workbook>'
    )
    assert cells_of(data.encode()) == [ROWS[0], [ROWS[0][0], *ROWS[1][1:]]]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (xlsx_file(DATED)[:-200], "damaged or cut off"),
        (xls_file()[:1500], "damaged"),
        (html(TABLE).encode()[:-60], "cut off"),
        (b"%PDF-1.7", "damaged or cut off"),
        (zip_file({"mimetype": b"ods"}), "another kind"),
        (bytes(range(256)), "binary data"),
        (b"<?xml version='1.0'?><cases/>", "not E2B"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_opened_says_why(data, words):
    assert words in errors_of(data)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (b"\n" * limits.MAX_ROWS, "1,000,000 rows"),
        (b"," * limits.MAX_COLUMNS, "16,384 columns"),
        (csv_file([HEADER[::-1], HEADER]) * limits.MAX_TABLES, "1,000 tables"),
    ],
    ids=["rows", "columns", "tables"],
)
def test_a_file_beyond_a_limit_is_refused(more, words):
    assert f"limit of {words}" in errors_of(CLEAN + more)


def test_the_assumed_encoding_is_said_even_where_no_heading_is_known():
    data = csv_file([["Случай", "Версия", "Препарат"], ROWS[0][:3]], encoding="cp1251")
    assert "was read as Windows-1251" in warnings_of(data)
