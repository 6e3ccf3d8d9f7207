"""Writes XLSX a row at a time, in the desk's colours. Text is only ever written as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from operator import attrgetter
from tempfile import TemporaryDirectory
from typing import IO, Any, Protocol

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range

from cxr_site.exports.colours import INK, NAVY, QUIET, TONES

A4 = 9  # Excel's number for it
MOST_ROWS = 1_048_576
MOST_CHARACTERS = 32_767
CUT = " [cut: a cell holds no more]"
FIRST_DATE = date(1900, 3, 1)  # Excel has none before 1900, and miscounts its February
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


@dataclass(frozen=True, slots=True)
class Look:
    """One appearance, as a format for each kind of value."""

    text: Any
    number: Any
    day: Any
    moment: Any


class Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self.look = cache(self._look)

    def sheet(self, name: str, footer: str) -> "Sheet":
        sheet = self._workbook.add_worksheet(name)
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
        self._sheet.set_row(self._row, size * 1.5)
        self._write(0, text, self._look(bold=True, font_size=size, font_color=NAVY))
        self.skip()

    def remark(self, text: str) -> None:
        self._write(0, text, self._look(font_color=QUIET))
        self.skip()

    def fact(self, label: str, value: object, tone: str = "") -> None:
        self._make_room([_lines(value, FACT_WIDTHS[1])])
        self._write(0, label, self._look(font_color=QUIET))
        self._write(1, value, self._look(tone, align="left", text_wrap=True))
        self.skip()

    def table(self, columns: Sequence[Column], records: Iterable[Any], empty: str) -> None:
        sheet, top = self._sheet, self._row
        sheet.set_row(top, 22)
        look = self._look(bold=True, font_color="#ffffff", bg_color=NAVY, valign="vcenter")
        for index, column in enumerate(columns):
            # The filter's button takes room from the heading.
            sheet.set_column(index, index, max(column.width, len(column.heading) + 4))
            self._write(index, column.heading, look)
        self.skip()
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
        for record in records:
            if self._row == MOST_ROWS:  # XlsxWriter would pass over the rest in silence
                raise OverflowError(f"A sheet holds {MOST_ROWS:,} rows.")
            values = [getter(record) for getter in getters]
            self._make_room(_lines(values[index], columns[index].width) for index in prose)
            for index, column in enumerate(columns):
                tone = column.tone and column.tone(record)
                look = self._look(tone) if tone else looks[index]
                self._write(index, values[index], look)
            self.skip()

    def _make_room(self, lines: Iterable[int]) -> None:
        """Not every spreadsheet program fits a row to its wrapped text."""
        if (most := max(lines, default=1)) > 1:
            self._sheet.set_row(self._row, min(most * LINE_HEIGHT, MOST_HEIGHT))

    def _write(self, column: int, value: object, look: Look) -> None:
        if isinstance(value, str):
            self._write_text(column, value, look)
        elif isinstance(value, bool):
            self._write_text(column, "Yes" if value else "No", look)
        elif isinstance(value, int):
            self._sheet.write_number(self._row, column, value, look.number)
        elif isinstance(value, datetime):
            self._sheet.write_datetime(self._row, column, value.astimezone(UTC), look.moment)
        elif isinstance(value, date) and value >= FIRST_DATE:
            self._sheet.write_datetime(self._row, column, value, look.day)
        elif value is not None:
            self._write_text(column, str(value), look)

    def _write_text(self, column: int, text: str, look: Look) -> None:
        if len(text) > MOST_CHARACTERS:
            text = text[: MOST_CHARACTERS - len(CUT)] + CUT
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and write it unescaped.
            self._sheet.write_rich_string(self._row, column, *text[:2], text[2:], look.text)
        elif text:
            self._sheet.write_string(self._row, column, text, look.text)


class Dated(Protocol):
    @property
    def made_at(self) -> datetime: ...


@contextmanager
def writing(file: IO[bytes], title: str, statement: Dated) -> Iterator[Book]:
    # Finished rows wait on disk, in a private folder that goes even if the export fails.
    with TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "remove_timezone": True}
        with Workbook(file, options) as workbook:
            workbook.set_properties({"title": title, "created": statement.made_at})
            yield Book(workbook)


def _lines(value: object, width: int) -> int:
    """About how many it wraps to. Bytes stand in for width, since wide characters take more."""
    lines = str(value or "").encode(errors="replace").splitlines()
    return sum(len(line) // (width - 2) + 1 for line in lines)
