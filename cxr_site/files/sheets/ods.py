"""OpenDocument spreadsheets, row by row.

Calamine gives no number formats, errors or hidden rows, and lays out every repeat of a cell.
"""

import io
import re
from collections.abc import Iterator, Set
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import iterparse

from cxr_site.files.archives import Archive
from cxr_site.files.limits import MAX_COLUMNS, MAX_DOCUMENT_TAGS, MAX_ROWS
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.cell_text import cell_text
from cxr_site.files.sheets.sheet import EPOCH_1900, EPOCH_1904, UNCALCULATED, Sheet, check_extent

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}"
    for space in ("office", "table", "text", "style")
)
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_MONTH_ALONE = re.compile(r"[^\W\d]+\W*(?:\d\d){1,2}|\d\d?\W+\d{4}|\d{4}\W+\w+|\d\d?/\d\d")
_AN_AMOUNT = re.compile(r"[\d\s.,']*(?:E[+-]?\d+)?|#+", re.I)


def read_ods(archive: Archive) -> list[Sheet]:
    def read(path: str) -> bytes:
        return archive.read(archive.members[path]) if path in archive.members else b""

    if b"encryption-data" in read("meta-inf/manifest.xml"):
        cause = "is protected by a password: save a copy without one"
        raise BadInputError([Problem(archive.name, cause)])
    xml = read("content.xml")
    if xml.count(b"<") > 4 * MAX_DOCUMENT_TAGS:
        cause = f"has more than the limit of {4 * MAX_DOCUMENT_TAGS:,} tags: save it as XLSX or CSV"
        raise BadInputError([Problem(archive.name, cause)])
    try:
        return list(_Spreadsheet(archive.name).sheets(xml))
    except (ParseError, ValueError, RecursionError) as error:
        cause = "is a damaged workbook: open it in a spreadsheet program and save it again"
        raise BadInputError([Problem(archive.name, cause)]) from error


class _Spreadsheet:
    def __init__(self, name: str) -> None:
        self._name = name
        self._hidden_styles: set[str | None] = set()
        self._struck_styles: set[str | None] = set()
        self._cells = self._rows = 0
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._sheet = Sheet(rows=[])
        self._spans: list[tuple[int, int, int]] = []
        self._blank_rows = 0  # a sheet may end with a million, so they wait for a filled one

    def sheets(self, xml: bytes) -> Iterator[Sheet]:
        epoch = EPOCH_1900
        for _, element in iterparse(io.BytesIO(xml)):
            if element.tag == f"{_TABLE}table-row":
                self._add_row(element)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                sheet = self._sheet
                sheet.name, sheet.epoch = element.get(f"{_TABLE}name", ""), epoch
                sheet.hidden = element.get(f"{_TABLE}style-name") in self._hidden_styles
                sheet.merge_down(self._spans, self._name)
                yield sheet
                self._start_sheet()
            elif element.tag == f"{_STYLE}style":
                self._note_style(element)
            elif element.tag == f"{_TABLE}null-date":
                is_1904 = element.get(f"{_TABLE}date-value", "").startswith("1904")
                epoch = EPOCH_1904 if is_1904 else EPOCH_1900

    def _note_style(self, style: Element) -> None:
        for properties in style:
            if properties.get(f"{_TABLE}display") == "false":
                self._hidden_styles.add(style.get(f"{_STYLE}name"))
            if properties.get(f"{_STYLE}text-line-through-style", "none") != "none":
                self._struck_styles.add(style.get(f"{_STYLE}name"))

    def _add_row(self, row: Element) -> None:
        sheet, times = self._sheet, _count(row, "number-rows-repeated")
        index = len(sheet.rows) + self._blank_rows
        cells: list[str] = []
        column = 0
        for cell in row:
            across = _count(cell, "number-columns-repeated")
            if text := _text(cell, self._struck_styles):
                if column + across > MAX_COLUMNS:
                    cause = f"has more than the limit of {MAX_COLUMNS:,} columns"
                    raise BadInputError([Problem(self._name, cause)])
                cells += [""] * (column - len(cells)) + [text] * across
                if (down := _count(cell, "number-rows-spanned")) > 1:
                    self._spans.append((index, index + down - 1, column))
                if cell.get(f"{_TABLE}style-name") in self._struck_styles:
                    sheet.struck_rows.add(index)
            column += across
        if not cells:
            self._blank_rows += times
            return
        self._cells += len(cells) * times
        self._rows += self._blank_rows + times
        check_extent(self._rows - 1, self._cells, self._name)
        sheet.rows += [[] for _ in range(self._blank_rows)]
        sheet.rows += [cells.copy() for _ in range(times)]
        self._blank_rows = 0
        if row.get(f"{_TABLE}visibility", "visible") != "visible":
            sheet.hidden_rows.update(range(index, index + times))


def _count(element: Element, attribute: str) -> int:
    return max(1, min(int(element.get(_TABLE + attribute, 1)), 2 * MAX_ROWS))


def _text(cell: Element, struck_styles: Set[str | None]) -> str:
    def without(styles: Set[str | None]) -> str:
        return "\n".join("".join(_pieces(line, styles)) for line in cell.findall(f"{_TEXT}p"))

    shown = without(frozenset())
    if struck_styles:
        shown = without(struck_styles).strip() or shown
    if day := cell.get(f"{_OFFICE}date-value"):
        # Typing JUN-2026 stores the 1st, which nobody meant.
        return day[:7] if day[8:10] == "01" and _MONTH_ALONE.fullmatch(shown) else day[:10]
    if truth := cell.get(f"{_OFFICE}boolean-value"):
        return truth.upper()
    number = cell.get(f"{_OFFICE}value")
    # What a number format adds is kept only where it makes an id, such as MAH-000123.
    if number and _AN_AMOUNT.fullmatch(shown) and not re.fullmatch(r"0\d+", shown):
        return cell_text(float(number))
    if cell.get(f"{_TABLE}formula") and not len(cell) and not cell.get(f"{_OFFICE}value-type"):
        return UNCALCULATED
    return shown or cell.get(f"{_OFFICE}string-value", "")


def _pieces(element: Element, left_out: Set[str | None]) -> Iterator[str]:
    if element.get(f"{_TEXT}style-name", "") in left_out:
        return
    yield element.text or ""
    for child in element:
        if child.tag in _SPACES:
            yield _SPACES[child.tag]
        elif child.tag.startswith(_TEXT) and child.tag != f"{_TEXT}ruby-text":
            yield from _pieces(child, left_out)
        yield child.tail or ""
