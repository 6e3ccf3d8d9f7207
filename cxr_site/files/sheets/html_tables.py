"""A web page saved under the name .xls. Its tables, and the text between them, make one sheet."""

import email
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from cxr_site.files.decoding import decode_as
from cxr_site.files.documents.symbols import raised
from cxr_site.files.limits import MAX_XML_DEPTH
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.marked_text import as_corrected
from cxr_site.files.sheets.sheet import Sheet, check_extent
from cxr_site.files.xml_tree import decode_markup

_BREAKS = frozenset({"br", "p", "div", "li", "h1", "h2", "h3", "h4", "caption"})
_UNSEEN = frozenset({"script", "style", "title", "xml"})
_STRIKING = frozenset({"s", "strike", "del"})
_SPACE = re.compile(r"[ \t\r\n\f]+")
_WIDEST_SPAN = 1000


def read_html(text: str, name: str) -> Sheet:
    check_extent(text.count("<tr") + text.count("<TR") - 1, 0, name)
    page = _Page(name)
    try:
        # No close(): it takes quadratic time over tags that never end, and they are refused anyway.
        page.feed(f"{text}\n")
    except AssertionError:  # how html.parser refuses a malformed declaration
        raise BadInputError([Problem(name, "is a damaged web page: export it again")]) from None
    if page.tables or "<" in page.rawdata:
        raise BadInputError([Problem(name, "is cut off inside a table or tag: export it again")])
    page.end_text()
    sheet = Sheet(rows=page.rows, struck_rows=page.struck_rows)
    sheet.merge_down(page.spans, name)
    return sheet


def read_web_archive(data: bytes, name: str) -> list[Sheet]:
    """A single-file web page (MHTML), with a page for each sheet."""
    sheets = []
    for part in email.message_from_bytes(data).walk():
        page = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(page, bytes):
            charset = part.get_content_charset()
            text = decode_as(page, name, charset) if charset else decode_markup(page, name)
            sheets.append(read_html(text, name))
            sheets[-1].name = str(len(sheets))
    return sheets


@dataclass(slots=True)
class _Table:
    row: int | None = None
    cell: list[str] | None = None  # the pieces of the open cell's text
    struck: list[str] = field(default_factory=list)  # and those that are struck through
    column: int = 0
    spanned_until: dict[int, int] = field(default_factory=dict)  # by column, the last row


class _Page(HTMLParser):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self.spans: list[tuple[int, int, int]] = []
        self.tables: list[_Table] = []
        self.struck_rows: set[int] = set()
        self._name = name
        self._striking: list[str] = []  # the tag that began it, and any like tags within
        self._is_raised = False
        self._text: list[str] = []
        self._unseen = ""
        self._size = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen = tag
        elif tag in _BREAKS:
            self._add_text("\n")
        elif tag == "table":
            self.end_text()
            self.tables.append(_Table())
            if len(self.tables) > MAX_XML_DEPTH:
                cause = f"nests tables deeper than the limit of {MAX_XML_DEPTH}"
                raise BadInputError([Problem(self._name, cause)])
        elif tag == "tr" and self.tables:
            self._start_row(self.tables[-1])
        elif tag in ("td", "th") and self.tables:
            self._start_cell(self.tables[-1], dict(attrs))
        self._is_raised |= tag == "sup"
        if self._striking:
            self._striking += [tag] * (tag == self._striking[0])
        elif tag in _STRIKING or any("line-through" in (text or "") for _, text in attrs):
            self._striking = [tag]

    def handle_endtag(self, tag: str) -> None:
        self._is_raised &= tag != "sup"
        if tag in self._striking:
            self._striking.pop()
        if tag == self._unseen:
            self._unseen = ""
        elif tag in _BREAKS:
            self._add_text("\n")
        elif tag in ("td", "th", "tr", "table") and self.tables:
            self._end_cell(self.tables[-1])
            if tag == "tr":
                self.tables[-1].row = None
            elif tag == "table":
                self.tables.pop()

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        text = _SPACE.sub(" ", raised(data) if self._is_raised else data)
        if self._striking and self.tables and self.tables[-1].cell is not None:
            self.tables[-1].struck.append(text)
        else:
            self._add_text(text)

    def end_text(self) -> None:
        """Text outside any cell becomes rows of its own, so that a title or "No cases" is seen."""
        self.rows += [[line.strip()] for line in "".join(self._text).split("\n") if line.strip()]
        self._text.clear()

    def _add_text(self, text: str) -> None:
        cell = self.tables[-1].cell if self.tables else None
        (self._text if cell is None else cell).append(text)

    def _start_row(self, table: _Table) -> int:
        self._end_cell(table)
        self.end_text()
        table.row, self._striking = len(self.rows), []
        self.rows.append([])
        return table.row

    def _start_cell(self, table: _Table, attributes: dict[str, str | None]) -> None:
        self._end_cell(table)
        row = self._start_row(table) if table.row is None else table.row
        cells = self.rows[row]
        while table.spanned_until.get(len(cells), -1) >= row:
            cells.append("")
        table.column, table.cell = len(cells), []
        across = min(_span(attributes, "colspan"), _WIDEST_SPAN)
        cells.extend([""] * across)
        self._size += across
        check_extent(0, self._size, self._name)
        if (last := row + _span(attributes, "rowspan") - 1) > row:
            self.spans.append((row, last, table.column))
            table.spanned_until.update(dict.fromkeys(range(table.column, len(cells)), last))

    def _end_cell(self, table: _Table) -> None:
        if table.cell is not None and table.row is not None:
            self.rows[table.row][table.column], is_struck = as_corrected(table.cell, table.struck)
            if is_struck:
                self.struck_rows.add(table.row)
        table.cell, table.struck, self._is_raised = None, [], False


def _span(attributes: dict[str, str | None], name: str) -> int:
    text = (attributes.get(name) or "").strip()
    return max(1, int(text[:7])) if text.isdecimal() else 1
