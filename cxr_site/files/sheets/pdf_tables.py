"""A text PDF as one sheet. A PDF holds only letters and lines, so a person checks the result."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import pypdfium2.raw as raw

from cxr_site.files.documents.pdf_pages import Page, each_page, opened_pdf, read_page
from cxr_site.files.limits import MAX_LISTING_CHARACTERS, MAX_LISTING_PAGES
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.pdf_layout import Columns, Line, headers_in, lines_on, rows_of
from cxr_site.files.sheets.sheet import Sheet

_ASK_AGAIN = "ask for the listing as a spreadsheet, a Word file or a PDF with text"
_MOST_PIECES = 15_000  # of text and of ruled lines, on one page
_PAGE_NUMBER = re.compile(
    r"(?:(?:page|seite|p[aá]gina) )?\d{1,3} ?(?:/|of|von|sur|de|di) ?\d{1,3}"
    r"|(?:page|seite|p[aá]gina) \d{1,3}",
    re.I,
)


def read_pdf_tables(data: bytes, name: str, count_headings: Callable[[list[str]], int]) -> Sheet:
    pages = _pages(data, name)
    lines = _without_running_lines([lines_on(page) for page in pages])
    headers = [headers_in(each, count_headings) for each in lines]
    if not any(headers):
        headers = [headers_in(each, len) for each in lines]
    report = _Report()
    for number, page in enumerate(pages):
        if (
            not headers[number]
            and report.columns
            and _has_further_columns(lines[number], count_headings)
        ):
            cause = "seems to hold columns that did not fit: print each row on one page"
            raise BadInputError([Problem(f"{name}, {page.place}", cause)])
        report.add_page(number + 1, lines[number], headers[number])
    doubt = "is a PDF, whose rows were worked out from the layout of its pages"
    if with_pictures := [page.place for page in pages if page.picture_share > 0.1]:
        doubt += f", and a picture on {with_pictures[0]} was not read"
    return Sheet(rows=report.rows, pages=report.pages, struck_rows=report.struck, doubt=doubt)


def _pages(data: bytes, name: str) -> list[Page]:
    def refusal(cause: str, place: str = "") -> BadInputError:
        return BadInputError([Problem(f"{name}, {place}" if place else name, cause)])

    with opened_pdf(data, name) as document:
        if len(document) > MAX_LISTING_PAGES:
            raise refusal(f"has more than the limit of {MAX_LISTING_PAGES} pages: ask for CSV")
        sizes = (each.get_textpage().count_chars() for each in each_page(document))
        if any(size > MAX_LISTING_CHARACTERS for size in accumulate(sizes)):
            limit = f"{MAX_LISTING_CHARACTERS:,} characters"
            raise refusal(f"has more than the limit of {limit}: ask for CSV")
        pages = []
        for number, source in enumerate(each_page(document), 1):
            page = read_page(source, f"page {number}", is_a_table=True)
            if page.is_a_scan or (page.picture_share > 0.7 and _has_unseen_text(source)):
                raise refusal(f"is a scan, which cannot be read: {_ASK_AGAIN}", page.place)
            if page.is_marked_up:
                cause = "has form fields or added marks: print it to a new PDF, so that they show"
                raise refusal(cause, page.place)
            if len(page.pieces) + len(page.across) + len(page.down) > _MOST_PIECES:
                raise refusal(f"has too much on it to be a table: {_ASK_AGAIN}", page.place)
            pages.append(page)
    return pages


def _has_unseen_text(source: Any) -> bool:
    """A scanner's guess at the words lies unseen over its picture."""
    return any(
        raw.FPDFTextObj_GetTextRenderMode(text) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        for text in source.get_objects((raw.FPDF_PAGEOBJ_TEXT,))
    )


def _without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """A page's first and last line, if it numbers the page or stands alike on other pages."""

    def key(line: Line) -> tuple[int, str]:
        return round(line.base), " ".join(line.texts)

    def is_running(line: Line) -> bool:
        is_numbered = any(map(_PAGE_NUMBER.fullmatch, line.texts))
        is_repeated = seen[key(line)] > 1 and line.is_dated
        return len(line.pieces) < 4 and len(line.edges) < 3 and (is_numbered or is_repeated)

    seen = Counter(key(line) for lines in pages for line in {*lines[:1], *lines[-1:]})
    kept = []
    for number, lines in enumerate(pages):
        # The head of the first page may name the partner or the period.
        start = int(number > 0 and any(map(is_running, lines[:1])))
        kept.append(lines[start : len(lines) - any(map(is_running, lines[-1:]))])
    return kept


def _has_further_columns(lines: list[Line], count_headings: Callable[[list[str]], int]) -> bool:
    """A spreadsheet that is too wide prints its last columns on pages of their own."""
    return any(
        not line.is_dated
        and 0 < count_headings(line.texts) >= len(line.texts) / 2
        and not line.texts[0].endswith(":")
        and sum(len(below.pieces) == len(line.pieces) for below in lines[at + 1 : at + 4]) > 1
        for at, line in enumerate(lines[:3])
    ) and not any(line.is_dated and len(line.pieces) > 3 for line in lines)


class _Report:
    def __init__(self) -> None:
        self.rows: list[list[str]] = []
        self.pages: list[int] = []
        self.struck: set[int] = set()
        self.columns: Columns | None = None
        self._header: list[str] = []
        self._titles: set[str] = set()
        self._last_record = -1

    def add_page(self, number: int, lines: list[Line], headers: list[range]) -> None:
        starts = [*(header.start for header in headers), len(lines)]
        opening = lines[: starts[0]]
        if self.columns:
            self._add_body(number, [x for x in opening if _masked(x) not in self._titles])
        else:
            self._titles.update(_masked(line) for line in opening if not line.is_a_record)
            for line in opening:
                self._add(number, line.texts)
        for header, end in zip(headers, starts[1:], strict=True):
            heading, body = lines[header.start : header.stop], lines[header.stop : end]
            self.columns = Columns(heading, body)
            cells = [cell.replace("\n", " ") for cell in self.columns.cells(heading)]
            if cells != self._header:
                self._header, self._last_record = cells, -1
            self._add(number, cells)
            self._add_body(number, body)

    def _add_body(self, number: int, lines: list[Line]) -> None:
        assert self.columns
        groups = list(rows_of(lines, self.columns))
        for group, below in pairwise([*groups, []]):
            cells = self.columns.cells(group)
            is_a_record = any(line.is_a_record for line in group)
            is_cut = self._last_record >= 0 and self.pages[self._last_record] == number - 1
            is_on_top = group[0].is_ruled_above or self.pages[-1] < number
            is_a_rest = self.columns.is_boxed(group) or (
                is_on_top and self.columns.is_ruled_off(group, below)
            )
            if is_cut and is_a_rest and not is_a_record:
                # The foot of the last page cut this row in two.
                self.columns.go_on(self.rows[self._last_record], cells)
                self._last_record = -1
                continue
            if is_a_record:
                self._last_record = len(self.rows)
            elif len(group) == 1 and not self.columns.fits(group[0]):
                cells = group[0].texts
            if any(line.is_struck for line in group):
                self.struck.add(len(self.rows))
            self._add(number, cells)

    def _add(self, number: int, cells: list[str]) -> None:
        self.rows.append(cells)
        self.pages.append(number)


def _masked(line: Line) -> str:
    """A running head, whatever its page number."""
    return re.sub(r"\b\d{1,3}\b", "0", " ".join(line.texts))
