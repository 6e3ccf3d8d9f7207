"""Writes XLSX a row at a time, in the desk's colours. Text is only ever written as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from operator import attrgetter
from tempfile import TemporaryDirectory
from typing import IO, Any, Protocol

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range

from cxr_site.exports.colours import INK, NAVY, QUIET, TONES
from cxr_site.exports.sheet_rows import Look, RowSheet

A4 = 9  # Excel's number for it
FACT_WIDTHS = (26, 100)
LINE_HEIGHT = 15  # points
MOST_HEIGHT = 409
PROSE_WIDTH = 36  # a column this wide wraps


@dataclass(frozen=True, slots=True)
class Column:
    """`value` is an attribute's path or a function of the record."""

    heading: str
    value: str | Callable[[Any], object]
    width: int = 12
    tone: Callable[[Any], str] | None = None


class Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self.look = cache(self._look)

    def sheet(self, name: str, footer: str) -> "Sheet":
        sheet = self._workbook.add_worksheet(name, RowSheet)
        sheet.set_landscape()
        sheet.set_paper(A4)
        sheet.set_margins(left=0.4, right=0.4)
        sheet.fit_to_pages(1, 0)
        sheet.set_footer(f"&L{footer}&C&A&RPage &P of &N")
        return Sheet(self, sheet)

    def _look(self, tone: str = "", **properties: object) -> Look:
        usual = {"valign": "top", "font_color": INK} | properties
        if tone:
            ink, wash = TONES[tone]
            usual |= {"font_color": ink, "bg_color": wash, "bold": True}
        add = self._workbook.add_format
        return Look(
            text=add(usual | {"quote_prefix": True}),  # so that editing a cell makes no formula
            number=add(usual | {"num_format": "#,##0_W"}),  # with a letter's room after it
            day=add(usual | {"num_format": "dd mmm yyyy", "align": "left"}),
            moment=add(usual | {"num_format": "dd mmm yyyy hh:mm", "align": "left"}),
        )


class Sheet:
    """Rows must be written from the top down."""

    def __init__(self, book: Book, sheet: Any) -> None:
        self._look, self._sheet, self._row = book.look, sheet, 0

    def lay_out_for_facts(self) -> None:
        self._sheet.hide_gridlines(2)
        for index, width in enumerate(FACT_WIDTHS):
            self._sheet.set_column(index, index, width)

    def skip(self) -> None:
        self._row += 1

    def title(self, text: str, size: int = 16) -> None:
        self._add([(text, self._look(bold=True, font_size=size, font_color=NAVY))], size * 1.5)

    def remark(self, text: str) -> None:
        self._add([(text, self._look(font_color=QUIET))])

    def fact(self, label: str, value: object, tone: str = "") -> None:
        looks = self._look(font_color=QUIET), self._look(tone, align="left", text_wrap=True)
        self._add(zip((label, value), looks, strict=True), _height([_lines(value, FACT_WIDTHS[1])]))

    def table(self, columns: Sequence[Column], records: Iterable[Any], empty: str) -> None:
        sheet, top = self._sheet, self._row
        look = self._look(bold=True, font_color="#ffffff", bg_color=NAVY, valign="vcenter")
        for index, column in enumerate(columns):
            # The filter's button takes room from the heading.
            sheet.set_column(index, index, max(column.width, len(column.heading) + 4))
        self._add([(column.heading, look) for column in columns], 22)
        sheet.freeze_panes(self._row, 0 if top else 1)
        sheet.repeat_rows(top)
        self._fill(columns, records)
        if self._row == top + 1:
            self.remark(empty)
        else:
            corners = top, 0, self._row - 1, len(columns) - 1
            sheet.autofilter(*corners)
            sheet.ignore_errors({"number_stored_as_text": xl_range(*corners)})

    def _fill(self, columns: Sequence[Column], records: Iterable[Any]) -> None:
        getters = [attrgetter(c.value) if isinstance(c.value, str) else c.value for c in columns]
        prose = [index for index, column in enumerate(columns) if column.width >= PROSE_WIDTH]
        looks = [self._look(text_wrap=index in prose) for index in range(len(columns))]
        toned = [(index, column.tone) for index, column in enumerate(columns) if column.tone]
        for record in records:
            values, own = [getter(record) for getter in getters], looks.copy()
            for index, tone_of in toned:
                if tone := tone_of(record):
                    own[index] = self._look(tone)
            height = _height([_lines(values[index], columns[index].width) for index in prose])
            self._add(zip(values, own, strict=True), height)

    def _add(self, cells: Iterable[tuple[object, Look]], height: float = 0) -> None:
        self._sheet.add_row(self._row, cells, height)
        self._row += 1


class Dated(Protocol):
    @property
    def made_at(self) -> datetime: ...


@contextmanager
def writing(file: IO[bytes], title: str, statement: Dated) -> Iterator[Book]:
    # Finished rows wait on disk, in a private folder that goes even if the export fails.
    with TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder}
        with Workbook(file, options) as workbook:
            workbook.set_properties({"title": title, "created": statement.made_at})
            yield Book(workbook)


def _height(lines: list[int]) -> int:
    """Not every spreadsheet program fits a row to its wrapped text."""
    most = max(lines, default=1)
    return min(most * LINE_HEIGHT, MOST_HEIGHT) if most > 1 else 0


def _lines(value: object, width: int) -> int:
    """About how many it wraps to. Bytes stand in for width, since wide characters take more."""
    lines = str(value or "").encode(errors="replace").splitlines()
    return sum(len(line) // (width - 2) + 1 for line in lines)
