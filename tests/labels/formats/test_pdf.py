import io
import textwrap

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from tests.label_files import SMPC, as_pdf, outline, read, texts


def drawn(*lines, draw=None):
    """Each line is its left edge, its height and its text."""
    file = io.BytesIO()
    canvas = Canvas(file)
    if draw:
        draw(canvas)
    for line in lines:
        canvas.drawString(*line)
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize(
    "setting",
    [{}, {"ruled": False}, {"spaceAfter": 0}, {"alignment": 4}, {"page": (595, 240)}],
    ids=["ruled", "unruled", "close", "justified", "many pages"],
)
def test_a_pdf_reads_as_the_same_text_does(setting):
    assert outline(as_pdf(SMPC, **setting)) == outline(SMPC)


def test_running_heads_are_left_out_and_that_is_said():
    (document,) = read(as_pdf(SMPC, page=(595, 240)))

    assert document.notes == ("Its running heads were left out: Company confidential",)
    assert document.sections[-1].place != document.sections[0].place == "page 1"


def test_a_table_runs_on_over_pages_with_one_heading_row():
    rows = ["Reaction | Common | Rare", *(f"Organ {n} | - | Rash {n}" for n in range(12))]

    assert texts(as_pdf("\n".join(rows), page=(595, 240))) == rows


def test_superscripts_and_symbols_keep_their_meaning():
    text = "Stop if platelets are ≤ 50 x 10<super>9</super>/l or the area is ≥ 2 m<super>2</super>."

    assert texts(as_pdf(text)) == ["Stop if platelets are ≤ 50 x 10⁹/l or the area is ≥ 2 m²."]


def test_a_hyphen_at_a_lines_end_is_dropped_only_where_it_splits_a_word():
    start = "Tell the patient at each visit, and again before any change in the dose, of "
    file = drawn(
        (50, 700, f"{start}hyper-"),
        (50, 686, f"tension. {start}long-"),
        (50, 672, "term hypertension in long-term use."),
    )
    first, second = read(file)[0].passages()

    assert (first.text, first.quote) == (f"{start}hypertension.", f"{start}hyper-tension.")
    assert second.text == f"{start}long-term hypertension in long-term use."


def test_a_page_in_two_columns_is_read_column_by_column_among_full_pages():
    sentence = "Take one tablet with a glass of water" + " and then rest for a while" * 40
    lines = textwrap.wrap(f"{sentence}.", 40)

    def draw(canvas):
        for number, line in enumerate(textwrap.wrap(f"{sentence}.", 85)):
            canvas.drawString(50, 700 - 14 * number, line)
        canvas.showPage()

    columns = ((50 + 260 * (n // 20), 700 - 14 * (n % 20), line) for n, line in enumerate(lines))

    assert texts(drawn(*columns, draw=draw)) == [f"{sentence}."] * 2


def test_a_title_that_fills_its_line_does_not_run_into_the_text_under_it():
    lines = ["WARNING: LIVER FAILURE, ADDICTION, OVERHEATING AND ACCIDENTAL EXPOSURE", "See below."]

    assert outline(drawn((50, 700, lines[0]), (50, 686, lines[1]))) == outline("\n".join(lines))


def test_a_page_on_its_side_is_read():
    file = drawn((50, -100, "Do not freeze."), (50, -130, "Oral use."), draw=lambda c: c.rotate(90))

    assert texts(file) == ["Do not freeze.", "Oral use."]


def test_a_picture_or_an_added_mark_is_reported():
    def draw(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 50, 400, 300, 200)
        canvas.freeTextAnnotation("Now 20 mg", "/Helv 10 Tf", Rect=(50, 50, 200, 80))

    file = drawn((50, 700, "4.2 Posology"), (50, 300, "4.3 Contraindications"), draw=draw)

    assert [(each.section, each.why[:12]) for each in read(file)[0].unread] == [
        (0, "a picture, w"),
        (1, "a form field"),
    ]


@pytest.mark.parametrize(("behind", "shows"), [("white", False), ("navy", True)])
def test_white_type_counts_only_where_it_shows(behind, shows):
    (document,) = read(as_pdf(f'Do <font color="white" backColor="{behind}">not</font> chew.'))

    assert ["not" in each.text for each in document.passages()] == [shows]
    assert [each.why[-5:] for each in document.unread] == ([] if shows else [": not"])
