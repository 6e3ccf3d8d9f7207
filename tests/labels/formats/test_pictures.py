import io

from PIL import Image, ImageDraw, ImageFont

from labels.formats import pictures
from tests.label_files import read

LINES = ["Velorin 10 mg tablets", "Do not store above 25°C."]


def carton(kind, turn=0):
    picture = Image.new("RGB", (520, 400), "white")
    ImageDraw.Draw(picture).text((30, 40), "\n".join(LINES), "black", ImageFont.load_default(34))
    file = io.BytesIO()
    picture.rotate(turn, expand=True).save(file, kind)
    return file.getvalue()


def test_a_photo_on_its_side_is_read_and_said_to_be_ocr():
    (document,) = read(carton("JPEG", 90), "carton-en")

    assert [passage.text for passage in document.passages()] == LINES
    assert (document.notes, document.unread) == ((pictures.OCR_NOTE,), ())


def test_a_scanned_pdf_is_read_and_each_doubtful_line_is_reported(monkeypatch):
    monkeypatch.setattr(pictures, "_SURE", 1.1)
    monkeypatch.setattr("labels.formats.pdf.reader._SCAN_PIXELS", 520)
    (document,) = read(carton("PDF"), "carton-en")

    assert [each.why for each in document.unread] == [f"OCR is unsure of “{x}”" for x in LINES]
