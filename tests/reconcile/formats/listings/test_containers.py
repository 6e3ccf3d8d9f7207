"""ODS, XLSB, Word and e-mail, and workbooks as libraries write them."""

import io
import re
import struct
import zipfile
from datetime import date

import pytest
import xlrd
import xlwt
from python_calamine import CalamineWorkbook

from tests.container_files import (
    mail,
    ods_file,
    outlook_file,
    word_file,
    word_run,
    word_table,
    xlsb_file,
)
from tests.listing_files import (
    HEADER,
    ROWS,
    cells_of,
    csv_file,
    errors_of,
    listings_of,
    warnings_of,
    with_cell,
    xlsx_file,
    zip_file,
)

TABLE = [HEADER, *ROWS]
CSV = csv_file(TABLE)
THIRD_OF_JUNE = 46176


def questions_of(data, **more):
    return [q.text for listing in listings_of(data, **more) for q in listing.open_questions]


def ods_cell(attributes, shown):
    return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Day 0", ods_cell('office:date-value="2026-06-03T23:10:00"', "06/03/26")),
        ("Case Number", ods_cell('office:value="123"', "MAH-26-000123")),
        ("Product", ods_cell("", "<text:span>PRD</text:span>-1")),
        (
            "Product",
            "<table:table-cell><office:annotation><text:p>Or PRD-2?</text:p></office:annotation>"
            "<text:p>PRD-1</text:p></table:table-cell>",
        ),
    ],
)
def test_an_ods_cell_is_read_as_it_was_meant(column, cell):
    rest = '<table:table-row table:number-rows-repeated="1048000"><table:table-cell '
    rest += 'table:number-columns-repeated="16384"/></table:table-row>'
    assert cells_of(ods_file([*with_cell(column, cell), rest])) == ROWS


def test_ods_keeps_repeated_cells_and_refuses_a_month_with_no_day():
    twice = ods_cell('table:number-columns-repeated="2"', "2026-06-03")
    assert cells_of(ods_file([HEADER, [*ROWS[0][:4], twice]]))[0][4:] == ["2026-06-03"] * 2
    month = ods_cell('office:date-value="2026-06-01"', "Jun-26")
    assert "row 2, Day 0" in errors_of(ods_file(with_cell("Day 0", month)))


def test_xlsb_is_read_with_its_number_formats_and_errors():
    rows = with_cell("Day 0", (THIRD_OF_JUNE, "dd/mm/yyyy"))
    rows[1][0] = (123, '"MAH-26-"000000')
    data = xlsb_file(rows)
    assert cells_of(data) == ROWS
    other = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()
    assert other[1] == [123, *ROWS[0][1:4], date(2026, 6, 3), ROWS[0][5]]
    assert "#N/A" in errors_of(xlsb_file(with_cell("Date Sent", b"\x2a")))


def test_xlsx_cells_with_no_address_keep_their_number_format():
    def change(book, sheet):
        sheet.write(1, 0, 123, book.add_format({"num_format": '"MAH-26-"000000'}))

    with zipfile.ZipFile(io.BytesIO(xlsx_file(TABLE, change))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert cells_of(zip_file(parts | {sheet: re.sub(rb' r="\w+"', b"", parts[sheet])})) == ROWS


def test_xls_whose_container_is_written_as_phpexcel_does_is_read():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sent")
    for index, cells in enumerate(TABLE):
        for column, text in enumerate(cells):
            sheet.write(index, column, text)
    book.save(file)
    data = bytearray(file.getvalue())
    # The root entry claims the workbook's first sector for itself.
    struct.pack_into("<II", data, data.index("Root Entry".encode("utf-16-le")) + 116, 0, 4096)
    with pytest.raises(xlrd.compdoc.CompDocError):
        xlrd.open_workbook(file_contents=bytes(data), logfile=io.StringIO())
    assert cells_of(bytes(data)) == ROWS


def form_field(kind):
    return f"<w:r><w:fldChar><w:ffData>{kind}</w:ffData></w:fldChar></w:r>"


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Case Number", word_run("MAH-26-") + f"<w:ins>{word_run('000123')}</w:ins>"),
        ("Product", f"<w:del>{word_run('PRD-9')}</w:del>" + word_run("PRD-1")),
        ("Product", word_run("PRD-9", "<w:strike/>") + word_run("PRD-1")),
        ("Product", word_run("PRD-1") + word_run("0", "<w:vanish/>")),
        ("Product", f"<w:sdt><w:sdtContent>{word_run('PRD-1')}</w:sdtContent></w:sdt>"),
        ("Seriousness", "☒ Serious ☐ Non-serious"),
        ("Seriousness", form_field("<w:checkBox><w:checked/></w:checkBox>")),
        (
            "Seriousness",
            form_field(
                '<w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/>'
                '<w:listEntry w:val="Yes"/></w:ddList>'
            ),
        ),
    ],
)
def test_a_word_cell_is_read_as_it_prints(column, cell):
    assert cells_of(word_file("Monthly listing", with_cell(column, cell))) == ROWS


def test_the_unfilled_rows_of_a_word_form_and_its_deleted_ones_are_no_cases():
    prompt = "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>"
    prompt += f"{word_run('Click here to enter text')}</w:sdtContent></w:sdt>"
    deleted = word_table([ROWS[0]])[7:-8].replace("<w:tr>", "<w:tr><w:trPr><w:del/></w:trPr>")
    assert cells_of(word_file([*TABLE, [prompt] * 6, deleted])) == ROWS


@pytest.mark.parametrize(
    "items",
    [
        [TABLE[:2], "", [HEADER, *ROWS[1:]]],
        [[[f"<w:tc>{word_table(TABLE)}<w:p/></w:tc>"]]],
        [list(zip(HEADER, row, strict=True)) for row in ROWS],
    ],
    ids=["one to a page", "nested", "a form for each case"],
)
def test_word_tables_are_read_however_they_are_arranged(items):
    assert cells_of(word_file(*items)) == ROWS


def test_a_cell_merged_down_in_word_belongs_to_each_row():
    merged = "<w:tc><w:tcPr><w:vMerge {}/></w:tcPr><w:p>{}</w:p></w:tc>"
    first, third = list(ROWS[0]), list(ROWS[2])
    first[2], third[2] = merged.format('w:val="restart"', word_run("PRD-1")), merged.format("", "")
    assert cells_of(word_file([HEADER, first, third])) == [ROWS[0], ROWS[2]]


def test_a_large_picture_in_word_is_asked_about():
    picture = "<w:p><w:r><w:drawing><w:blip/></w:drawing></w:r></w:p>"
    assert "has a picture" in questions_of(word_file(TABLE, picture))[0]


def page(rows):
    lines = "".join(f"<tr><td>{'<td>'.join(cells)}</tr>" for cells in rows)
    return f"<p>Dear all,</p><table>{lines}</table><p>Kind regards</p>"


@pytest.mark.parametrize(
    "data",
    [
        mail({"a.csv": CSV, "image001.png": b"\x89PNG", "smime.p7s": b"\0"}).as_bytes(),
        mail({"a.csv": CSV}).as_bytes().replace(b"\n", b"\r\n"),
        mail({"a.zip": zip_file({"a.csv": CSV})}, "No cases were late.").as_bytes(),
        mail({"forwarded": mail({"Übersicht.docx": word_file(TABLE)})}).as_bytes(),
        mail({"a.csv": CSV, "letter.docx": word_file("Dear all")}).as_bytes(),
        mail({"a.csv": csv_file(TABLE[:2])}, html=page([HEADER, *ROWS[1:]])).as_bytes(),
        outlook_file({"a.csv": CSV}),
        outlook_file({"forwarded": {"a.docx": word_file(TABLE)}}),
        zip_file({"a.msg": outlook_file({"a.csv": CSV})}),
    ],
    ids=range(9),
)
def test_an_e_mail_gives_the_rows_of_its_attachments_and_of_its_text(data):
    assert sorted(cells_of(data, name="june.eml")) == ROWS
    assert not questions_of(data, name="june.eml")


def test_two_attachments_of_one_name_are_both_read():
    message = mail({"a.csv": csv_file(TABLE[:2]), "on": mail({"a.csv": csv_file(TABLE[::2])})})
    assert cells_of(message.as_bytes()) == ROWS[:2]


@pytest.mark.parametrize("name", ["more.pdf", "more.doc", "photo.jpg"])
def test_an_attachment_that_cannot_be_read_is_asked_about(name):
    data = mail({"a.csv": CSV, name: b"\xff\xd8\xff"}).as_bytes()
    assert "Does it list any cases?" in questions_of(data, name="june.eml")[0]
    assert f"june.eml/{name}" in warnings_of(data, name="june.eml")


def test_an_e_mail_is_a_nil_return_only_if_it_says_so_and_a_person_agrees():
    assert "holds no listing" in errors_of(mail({}).as_bytes())
    nil = mail({}, "Dear all,\n\nNo cases this month.").as_bytes()
    assert cells_of(nil) == []
    assert "no cases" in questions_of(nil)[0]


def test_a_listing_whose_title_reads_from_and_to_is_no_e_mail():
    assert cells_of(b"From: 2026-06-01\nTo: 2026-06-30\n\n" + CSV) == ROWS


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (mail({"a.csv": CSV}).as_bytes()[:-150], "incomplete e-mail"),
        (outlook_file({"a.csv": CSV})[:-200], "incomplete e-mail"),
        (mail({"a.csv": csv_file(with_cell("Day 0", "?"))}).as_bytes(), "j/a.csv, line 2, Day 0"),
        (zip_file({"b.zip": zip_file({"a.ods": ods_file(["<"])})}), "j/b.zip/a.ods: is a damaged"),
        (outlook_file({"a": {"b": {"c": {"d": {"a.csv": CSV}}}}}), "limit of 3 messages"),
        (mail({}, "--\n" * 2001).as_bytes(), "limit of 2,000 parts"),
        (xlsb_file(TABLE, first_row=1_000_001), "limit of 1,000,000 rows"),
        (
            ods_file(
                [
                    '<table:table-row table:number-rows-repeated="999999">'
                    + ods_cell('table:number-columns-repeated="11"', "x")
                    + "</table:table-row>"
                ]
            ),
            "limit of 10,000,000 cells",
        ),
        (word_file("<w:p/>" * 1_000_000), "limit of 1,000,000 tags"),
    ],
    ids=range(9),
)
def test_a_refusal_names_the_file_within_and_the_cause(data, words):
    assert words in errors_of(data, name="j")
