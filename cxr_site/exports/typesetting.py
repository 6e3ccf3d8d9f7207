"""The look of a PDF page, and the parts that go on it. Every part takes plain text."""

import threading
from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial
from io import BytesIO
from typing import Any

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    CondPageBreak,
    Frame,
    PageTemplate,
    Paragraph,
    Table,
)

from cxr_site.desk.wording import day
from cxr_site.exports.colours import GROUND, INK, LINE, NAVY, QUIET, TONES
from cxr_site.exports.lettering import MEDIUM, REGULAR, characters_in, markup

MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN

BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=8.5, leading=11.5, textColor=INK)
STRONG = ParagraphStyle("strong", BODY, fontName=MEDIUM)
LABEL = ParagraphStyle("label", BODY, textColor=QUIET)
REMARK = ParagraphStyle("remark", LABEL, spaceBefore=4)
TITLE = ParagraphStyle("title", STRONG, fontSize=18, leading=23, textColor=NAVY, spaceBefore=2)
SUBTITLE = ParagraphStyle("subtitle", LABEL, fontSize=11, leading=15, spaceAfter=10)
HEADING = ParagraphStyle("heading", STRONG, fontSize=11, leading=14, spaceBefore=13, spaceAfter=4)
_FOOTER = ParagraphStyle("footer", LABEL, fontSize=7.5, leading=9)

_CELLS = (
    ("FONTNAME", (0, 0), (-1, -1), REGULAR),
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("LEFTPADDING", (0, 0), (-1, -1), 4),
    ("RIGHTPADDING", (0, 0), (-1, -1), 4),
)
_RULED = (("LINEBELOW", (0, 0), (-1, -1), 0.4, LINE),)
_LABEL_SHARE = 0.21
_LONG_CELL = 1500  # characters: more may not fit on one page

# ReportLab's fonts are shared by all threads, and keep a position in their files.
_one_at_a_time = threading.Lock()


def text(value: object, style: Any = BODY) -> Any:
    plain = day(value) if isinstance(value, date) else str(value)
    return Paragraph(markup(plain, style.fontName), style)


def heading(words: str) -> list[Any]:
    return [CondPageBreak(28 * mm), text(words, HEADING)]


def banner(title: str, lines: Iterable[str], tone: str) -> Any:
    ink, wash = TONES[tone]
    large = ParagraphStyle("banner", STRONG, fontSize=14, leading=19, textColor=ink)
    style = (
        *_CELLS,
        ("BACKGROUND", (0, 0), (-1, -1), wash),
        ("LINEBEFORE", (0, 0), (0, -1), 2.5, ink),
        ("LEFTPADDING", (0, 0), (-1, -1), 10),
        ("TOPPADDING", (0, 0), (-1, 0), 7),
        ("BOTTOMPADDING", (0, -1), (-1, -1), 9),
    )
    cells = [[text(title, large)], *([text(line)] for line in lines)]
    return Table(cells, [WIDTH], style=style, splitInRow=1, spaceAfter=8)


def facts(pairs: Iterable[tuple[str, object]]) -> Any:
    cells = [[text(label, LABEL), text(value)] for label, value in pairs]
    widths = [WIDTH * _LABEL_SHARE, WIDTH * (1 - _LABEL_SHARE)]
    padding = (("TOPPADDING", (0, 0), (-1, -1), 2), ("BOTTOMPADDING", (0, 0), (-1, -1), 2.5))
    return Table(cells, widths, style=(*_CELLS, *_RULED, *padding), splitInRow=1)


def table(shares: dict[str, int], rows: Sequence[Sequence[object]], height: float = 0) -> Any:
    """`shares` gives each heading its width, in hundredths. `height` leaves room to write."""
    cells = [[text(words, LABEL) for words in shares]]
    cells += [[text(first, STRONG), *map(text, others)] for first, *others in rows]
    is_long = any(
        len(str(cell)) + 80 * str(cell).count("\n") > _LONG_CELL for r in rows for cell in r
    )
    return Table(
        cells,
        [WIDTH * share / 100 for share in shares.values()],
        style=(*_CELLS, *_RULED, ("BACKGROUND", (0, 0), (-1, 0), GROUND)),
        minRowHeights=[0] + [height] * len(rows),
        repeatRows=1,
        splitInRow=1 if is_long else 0,
    )


def typeset(parts: list[Any], title: str, footer: str) -> bytes:
    """The same parts always give the same bytes."""
    with _one_at_a_time:
        characters_in(REGULAR)
        file = BytesIO()
        document = BaseDocTemplate(
            file,
            pagesize=A4,
            title=title,
            author="",
            subject="",
            creator="cxr",
            lang="en-GB",
            invariant=True,
            initialFontName=REGULAR,
        )
        frame = Frame(MARGIN, MARGIN + 4 * mm, WIDTH, A4[1] - 2 * MARGIN - 4 * mm, 0, 0, 0, 0)
        document.addPageTemplates(PageTemplate(frames=[frame]))
        document.build(parts, canvasmaker=partial(_NumberedCanvas, footer=footer))
        return file.getvalue()


class _NumberedCanvas(Canvas):  # type: ignore[misc]
    """Each page refers to a footer that is drawn last, when the number of pages is known."""

    def __init__(self, *args: Any, footer: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._footer = footer

    def showPage(self) -> None:  # noqa: N802
        self.doForm(f"footer{self.getPageNumber()}")
        super().showPage()

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"footer{page}")
            words = text(self._footer, _FOOTER)
            _, height = words.wrap(WIDTH - 25 * mm, MARGIN)
            words.drawOn(self, MARGIN, MARGIN - height)
            self.setFont(REGULAR, _FOOTER.fontSize)
            self.setFillColor(QUIET)
            self.drawRightString(MARGIN + WIDTH, MARGIN - 7.5, f"Page {page} of {pages}")
            self.endForm()
        super().save()
