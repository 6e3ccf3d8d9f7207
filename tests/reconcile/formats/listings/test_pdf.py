import io

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from tests.container_files import GRID, mail, pdf_file
from tests.listing_files import HEADER, ROWS, cells_of, errors_of, listings_of

MANY = [[f"MAH-26-{n:06}", *ROWS[n % 3][1:]] for n in range(50)]
UNDERLINED = [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")]
STYLES = pytest.mark.parametrize("style", [GRID, UNDERLINED, []], ids=["grid", "lines", "open"])


def question_of(data, **mapping):
    return next(q for each in listings_of(data, **mapping) for q in each.questions)


@STYLES
@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize("align", ["LEFT", "CENTER", "RIGHT"])
def test_a_table_is_read_over_several_pages(style, repeats, align):
    style = [*style, ("ALIGN", (0, 1), (-1, -1), align)]
    data = pdf_file([HEADER, *MANY], style, repeats=repeats, widths=[110] * 6)
    assert cells_of(data) == MANY


@STYLES
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_cell_of_several_lines_stays_in_its_row(style, align):
    rows = [list(cells) for cells in ROWS]
    rows[0][2], rows[1][2] = "Zelvora film coated tablets", "PRD-1<br/>PRD-2"
    header = ["Case<br/>Number", *HEADER[1:]]
    style = [*style, ("VALIGN", (0, 0), (-1, -1), align)]
    data = pdf_file([header, *rows], style, widths=[110, 60, 70, 100, 80, 80], wraps=True)
    rows[1][2] = "PRD-1;PRD-2"
    assert cells_of(data) == rows


@STYLES
def test_a_blank_cell_moves_no_other_and_its_error_names_the_page(style):
    rows = [list(cells) for cells in MANY]
    rows[40][3] = ""
    assert "page 2, row 44, Seriousness" in errors_of(pdf_file([HEADER, *rows], style))


@pytest.mark.parametrize(
    "total",
    [
        "Total: {}",
        "Total number of cases: {}",
        "{} cases",
        "Gesamt: {} Fälle",
        "Anzahl der gemeldeten Fälle: {}",
    ],
)
def test_the_rows_must_come_to_the_printed_total(total):
    assert "total agrees" in question_of(pdf_file([HEADER, *ROWS], below=total.format(3))).text
    for wrong in (2, 4):
        data = pdf_file([HEADER, *ROWS], below=total.format(wrong))
        assert f"the printed total is {wrong}, but 3 rows could be read" in errors_of(data)


def test_each_pdf_waits_for_a_person_and_a_reply_about_one_settles_no_other():
    first, second = pdf_file([HEADER, *ROWS]), pdf_file([HEADER, *ROWS[:2]])
    asked = question_of(first)
    assert asked.holds_the_file
    assert "No printed total" in asked.text
    replies = {asked.heading: "checked"}
    assert question_of(mail({"a.pdf": first}).as_bytes(), replies=replies).reply
    assert not question_of(second, replies=replies).reply


@pytest.mark.parametrize("recognised", ["", "MAH-26-000123 INITIAL " * 10])
def test_a_scan_is_refused_even_with_a_scanners_guess_at_its_text(recognised):
    file = io.BytesIO()
    canvas = Canvas(file, (600, 800))
    canvas.drawImage(ImageReader(Image.new("L", (6, 8))), 0, 0, 600, 800)
    canvas.drawString(10, 400, recognised, mode=3)
    canvas.save()
    assert "page 1: is a scan" in errors_of(file.getvalue())
    assert "a.pdf, page 1: is a scan" in errors_of(mail({"a.pdf": file.getvalue()}).as_bytes())


def test_a_pdf_of_too_many_pages_is_refused():
    file = io.BytesIO()
    canvas = Canvas(file)
    for _ in range(201):
        canvas.showPage()
    canvas.save()
    assert "limit of 200 pages" in errors_of(file.getvalue())
