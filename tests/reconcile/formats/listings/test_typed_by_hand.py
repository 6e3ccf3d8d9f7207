"""Forms, e-mails and marks, as people fill them in and send them."""

import pytest

from tests.container_files import GRID, mail, ods_file, pdf_file, word_file, word_run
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
)

TABLE = [HEADER, *ROWS]
OLD = with_cell("Case Number", "MAH-25-000999")


def page(rows):
    lines = ("".join(f"<td>{cell}</td>" for cell in cells) for cells in rows)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def letter(text, subtype="html", attached=None):
    message = mail({})
    message.clear_content()
    message.set_content(text, subtype=subtype)
    if attached:
        message.add_attachment(csv_file(attached), "text", "csv", filename="june.csv")
    return message.as_bytes()


def asked(data):
    return " ".join(q.text for each in listings_of(data) for q in each.open_questions)


def labelled(row):
    return [f"{label}: {value}" for label, value in zip(HEADER, row, strict=True)]


@pytest.mark.parametrize(
    "cell", ["☐ Death ☒ Hospitalisation", "Ja ☒  Nein ☐", "(x) Sim ( ) Não", "Grave / Serious"]
)
def test_a_cell_says_what_is_ticked(cell):
    assert cells_of(with_cell("Seriousness", cell)) == ROWS


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("Seriousness", "☐ Serious", "is blank"),
        ("Seriousness", "Death ☐ Other ☒ None", "has boxes"),
        ("Seriousness", "nicht schwerwiegend (kein Krankenhaus)", "is not a seriousness"),
        ("Seriousness", "非重篤（入院なし）", "is not a seriousness"),
        ("Seriousness", "Serious / Non-serious", "is not a seriousness"),
        ("Version", "FU1¹", "has a footnote"),
        ("Product", '"', "stands for the cell above"),
        ("Product", "同上", "stands for the cell above"),
    ],
)
def test_a_mark_that_needs_a_person_is_refused(column, cell, cause):
    assert cause in errors_of(with_cell(column, cell))


def test_struck_words_beside_others_are_left_out():
    def rich(book, sheet):
        sheet.write_rich_string(1, 2, book.add_format({"font_strikeout": True}), "PRD-9", " PRD-1")

    style = (
        '<table:table-row><s:style xmlns:s="urn:oasis:names:tc:opendocument:xmlns:style:1.0" '
        's:name="T1"><s:text-properties s:text-line-through-style="solid"/></s:style>'
        "</table:table-row>"
    )
    span = '<text:span text:style-name="T1">PRD-9</text:span> PRD-1'
    cell = f"<table:table-cell><text:p>{span}</text:p></table:table-cell>"
    assert cells_of(xlsx_file(TABLE, rich)) == ROWS
    assert cells_of(ods_file([style, *with_cell("Product", cell)])) == ROWS
    assert cells_of(page(with_cell("Product", "<s><b>PRD-9</b></s> PRD-1")).encode()) == ROWS
    struck = with_cell("Product", '<span style="text-decoration:line-through">PRD-1</span>')
    assert "row 2: is struck through" in warnings_of(page(struck).encode())


def test_a_raised_digit_is_no_part_of_a_case_number():
    runs = word_run(ROWS[0][0]) + word_run("1", '<w:vertAlign w:val="superscript"/>')
    assert "has a footnote" in errors_of(word_file(with_cell("Case Number", runs)))
    assert "has a footnote" in errors_of(page(with_cell("Case Number", "A-1<sup>1</sup>")).encode())


def test_dates_with_a_short_year_first_are_not_taken_for_other_years():
    assert "begin with the year" in errors_of([HEADER, [*ROWS[0][:4], "26/06/03", "26/06/05"]])
    assert cells_of([HEADER, [*ROWS[0][:4], "26/12/25", "26/01/26"]])[0][5] == "2026-01-26"


@pytest.mark.parametrize("line", [["Zelvora"], ["Product: PRD-2", "forte"]])
def test_a_band_ends_at_words_that_may_be_another(line):
    header, first, second, _ = ([*row[:2], *row[3:]] for row in TABLE)
    table = [header, ["Product: PRD-1", "1"], first, line, second]
    assert "line 5, Product: is blank" in errors_of(table)


@pytest.mark.parametrize(
    "data",
    [
        word_file(*(line for row in ROWS for line in ["Case report", *labelled(row)])),
        word_file(
            *(
                [[HEADER[at], row[at], HEADER[at + 1], row[at + 1]] for at in (0, 2, 4)]
                for row in ROWS
            )
        ),
        xlsx_file({row[0]: list(zip(HEADER, row, strict=True)) for row in ROWS}),
        xlsx_file(list(zip(*TABLE, strict=True))),
        letter("\n".join(["Hello,", *(line for row in ROWS for line in labelled(row))]), "plain"),
    ],
    ids=["paragraphs", "pairs", "sheets", "columns", "e-mail"],
)
def test_a_form_for_each_case_is_read(data):
    assert cells_of(data) == ROWS


def test_a_forms_other_labels_are_columns_and_its_criteria_no_case():
    form = [[line] for line in [*labelled(ROWS[0]), "Case Outcome: Fatal", "Date: 2026-07-01"]]
    assert cells_of(form) == [[*ROWS[0][:3], "FATAL", *ROWS[0][4:]]]
    assert cells_of([*([line] for line in labelled(OLD[1])), *TABLE]) == ROWS


@pytest.mark.parametrize(
    "opening",
    [
        "Von: PV<br>Gesendet: 1. Juni 2026<br>Betreff: Abgleich",
        "<p>On 1 June 2026, PV wrote:</p>",
    ],
)
def test_a_quoted_listing_counts_only_for_want_of_another(opening):
    quoted = f"<p>Hello</p>{opening}{page(OLD)}"
    for data in (letter(page(TABLE) + quoted), letter(quoted, attached=TABLE)):
        assert cells_of(data) == ROWS
        assert "quotes an earlier message with rows" in asked(data)
    assert cells_of(letter(quoted)) == OLD[1:]
    assert "may be old or ours" in asked(letter(quoted))


def test_quote_marks_are_no_part_of_a_case_number():
    assert cells_of(letter("\n".join("> " + "\t".join(row) for row in TABLE), "plain")) == ROWS


def test_a_case_that_only_the_letter_names_is_asked_about():
    text = "Hello, {} came late. Call +49-30-123456, ref. SOP-2026-1."
    assert "names MAH-26-000126," in asked(letter(text.format("MAH-26-000126"), "plain", TABLE))
    assert not asked(letter(text.format(ROWS[0][0]), "plain", TABLE))


def test_a_pdf_joins_what_a_narrow_column_broke():
    data = pdf_file(TABLE, GRID, widths=[76, 60, 70, 100, 80, 80], wraps=True)
    assert cells_of(data) == ROWS


def test_a_cross_in_one_of_two_columns_says_which_holds():
    def crossed(row):
        crosses = ["X", ""] if row[3] == "SERIOUS" else ["", "X"]
        return [*row[:3], *crosses, *row[4:]]

    header = [*HEADER[:3], "Grave", "Non grave", *HEADER[4:]]
    assert cells_of([header, *map(crossed, ROWS)]) == ROWS
    assert "line 2, Grave: is blank" in errors_of(
        [header, [*ROWS[0][:3], "", "", *ROWS[0][4:]], crossed(ROWS[1])]
    )


def test_seriousness_is_known_by_its_words_under_any_heading():
    assert cells_of([[*HEADER[:3], "Clasificación", *HEADER[4:]], *ROWS]) == ROWS


def test_a_forms_hints_are_skipped_and_its_example_is_refused():
    hints = ["(ours)", "(initial or FU)", "(name)", "(yes or no)", "(dd.mm.yyyy)", "(dd.mm.yyyy)"]
    assert cells_of([HEADER, hints, *ROWS]) == ROWS
    assert "is a form's example" in errors_of(with_cell("Case Number", "z. B. XX-26-001"))
