"""A Word document as one sheet: its tables, and the text between them, as it would print."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from cxr_site.files.archives import Archive
from cxr_site.files.documents.symbols import in_font, raised, symbol
from cxr_site.files.documents.word_parts import (
    CHARACTERS,
    DELETED,
    children,
    chosen,
    part,
    related,
    size_of,
)
from cxr_site.files.documents.word_styles import Styles, integer, properties, value
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.marked_text import as_corrected, ticked
from cxr_site.files.sheets.sheet import Sheet, check_extent

_LONE_BOXES = dict.fromkeys("☒☑⊠■", "Yes") | dict.fromkeys("☐□", "No")
_MOST_COLUMNS = 63  # as in Word
_FEWEST_LABELS = 4


@dataclass(slots=True)
class _Text:
    kept: list[str] = field(default_factory=list)
    struck: list[str] = field(default_factory=list)
    boxes: list[Element] = field(default_factory=list)


def read_word_tables(archive: Archive, count_headings: Callable[[list[str]], int]) -> Sheet:
    main = next(iter(related(archive, "", "officeDocument")), "")
    if (body := part(archive, main).find("body")) is None:
        cause = "is a document of another kind: save the listing as XLSX or CSV"
        raise BadInputError([Problem(archive.name, cause)])
    styles = Styles(part(archive, next(iter(related(archive, main, "styles")), "")))
    document = _Document(archive.name, styles, count_headings)
    # A form's title and period often stand in the head of its pages.
    for header in sorted(set(related(archive, main, "header")))[:3]:
        document.add(part(archive, header))
    document.sheet.doubt = ""  # a letterhead is no listing
    document.add(body)
    document.sheet.merge_down(document.spans, archive.name)
    return document.sheet


class _Document:
    def __init__(
        self, name: str, styles: Styles, count_headings: Callable[[list[str]], int]
    ) -> None:
        self.sheet = Sheet(rows=[])
        self.spans: list[tuple[int, int, int]] = []
        self._name, self._styles, self._count_headings = name, styles, count_headings
        self._cells = 0

    def add(self, parent: Element) -> None:
        for element in children(parent, ("p", "tbl", "altChunk")):
            if element.tag == "tbl":
                self._add_table(element)
            elif element.tag == "altChunk":
                cause = "has another document embedded in it: open it in Word and save it again"
                raise BadInputError([Problem(self._name, cause)])
            else:
                text = self._text([element])
                for line in filter(str.strip, "".join(text.kept).split("\n")):
                    self._add_row(line.split("\t"), is_struck=False)
                for box in text.boxes:
                    self.add(box)

    def _add_table(self, table: Element) -> None:
        start, first_span = len(self.sheet.rows), len(self.spans)
        above: dict[int, int] = {}  # by column, the row that its merged cell starts in
        within: list[Element] = []
        for row in children(table, ("tr",)):
            if not value(row, "trPr/del"):
                self._add_table_row(row, above, within)
        if len(self.spans) == first_span:
            self._turn_if_a_form(start)
        for holder in within:
            self.add(holder)

    def _add_table_row(self, row: Element, above: dict[int, int], within: list[Element]) -> None:
        index, is_struck = len(self.sheet.rows), False
        cells = [""] * _span(row, "trPr/gridBefore", 0)
        for cell in children(row, ("tc",)):
            blocks = list(children(cell, ("p", "tbl")))
            if any(block.tag == "tbl" for block in blocks):
                within.append(cell)
                blocks = []
            text = self._text(blocks)
            within += text.boxes
            shown, is_all_struck = as_corrected(text.kept, text.struck)
            is_struck |= is_all_struck
            if value(cell, "tcPr/vMerge", "restart") == "restart":
                above[len(cells)] = index
            elif len(cells) in above:
                self.spans.append((above[len(cells)], index, len(cells)))
            cells += [_LONE_BOXES.get(shown) or ticked(shown)]
            cells += [""] * (_span(cell, "tcPr/gridSpan", 1) - 1)
        self._add_row(cells, is_struck=is_struck)

    def _turn_if_a_form(self, start: int) -> None:
        """A form may have its headings down the side, and a case in each column."""
        rows = self.sheet.rows[start:]
        labelled = [row for row in rows if len(row) > 1]
        down = self._count_headings([row[0] for row in labelled[:200]])
        if down < _FEWEST_LABELS or any(self._count_headings(row) >= down for row in rows[:200]):
            return
        if len(set(map(len, labelled))) > 1:
            return
        if any(self._count_headings(list(cells)) >= down - 1 for cells in _turned(labelled)[1:]):
            return
        titles = [row for row in rows if len(row) < 2]
        self.sheet.rows[start:] = titles + _turned(labelled)
        if self.sheet.struck_rows & (places := set(range(start, start + len(rows)))):
            self.sheet.struck_rows -= places
            self.sheet.doubt = "has struck-through text in a form"

    def _add_row(self, cells: list[str], *, is_struck: bool) -> None:
        self._cells += len(cells)
        check_extent(len(self.sheet.rows), self._cells, self._name)
        if is_struck:
            self.sheet.struck_rows.add(len(self.sheet.rows))
        self.sheet.rows.append(cells)

    def _text(self, paragraphs: list[Element]) -> _Text:
        text = _Text()
        for paragraph in paragraphs:
            style = self._styles.of(value(paragraph, "pPr/pStyle"))
            for run in _runs(paragraph):
                own = properties(run.find("rPr"))
                look = style | self._styles.of(own.get("rStyle", "")) | own
                if not look.get("vanish"):
                    is_struck = look.get("strike") or look.get("dstrike")
                    into = text.struck if is_struck else text.kept
                    shown = "".join(self._characters(run, look.get("font", ""), text.boxes))
                    into.append(raised(shown) if look.get("vertAlign") == "superscript" else shown)
            # With its mark deleted, a paragraph runs on into the next.
            if not any(value(paragraph, f"pPr/rPr/{change}") for change in DELETED):
                text.kept.append("\n")
        return text

    def _characters(self, run: Element, font: str, boxes: list[Element]) -> Iterator[str]:
        for element in run:
            tag = element.tag
            if tag == "t":
                yield in_font(element.text or "", font)
            elif tag in CHARACTERS:
                yield CHARACTERS[tag]
            elif tag == "sym" and re.fullmatch(r"[0-9a-fA-F]{1,4}", element.get("char", "")):
                sign = symbol(int(element.attrib["char"], 16), element.get("font", ""))
                yield "☐" if sign == "•" else sign
            elif tag == "fldChar":
                yield _form_field(element)
            elif tag == "AlternateContent":
                yield from self._characters(chosen(element), font, boxes)
            elif tag == "ruby":
                yield from (each.text or "" for each in element.iterfind("rubyBase/r/t"))
            elif tag in ("drawing", "pict", "object"):
                boxes += children(element, ("txbxContent",))
                self._doubt_a_picture(element)

    def _doubt_a_picture(self, drawing: Element) -> None:
        tags = {element.tag for element in drawing.iter()}
        width, height = size_of(drawing)
        if "OLEObject" in tags or (tags & {"blip", "imagedata"} and width > 300 and height > 25):
            self.sheet.doubt = "has a picture or an embedded object, which was not read"


def _runs(parent: Element) -> Iterator[Element]:
    for element in parent:
        if element.tag == "r":
            yield element
        elif element.tag == "AlternateContent":
            yield from _runs(chosen(element))
        # "Click here to enter text" is no value.
        elif element.tag not in DELETED and not value(element, "sdtPr/showingPlcHdr"):
            yield from _runs(element)


def _form_field(field_start: Element) -> str:
    """The tick boxes and lists of older forms keep their values outside the text."""
    if (box := field_start.find("ffData/checkBox")) is not None:
        return (
            "☐" if (value(box, "checked") or value(box, "default")) in ("", "0", "false") else "☒"
        )
    if (choice := field_start.find("ffData/ddList")) is not None:
        entries = [entry.get("val", "") for entry in choice.iterfind("listEntry")]
        at = integer(value(choice, "result") or value(choice, "default"))
        return "".join(entries[at : at + 1])
    return ""


def _turned(rows: list[list[str]]) -> list[list[str]]:
    return [list(cells) for cells in zip(*rows, strict=True)]


def _span(element: Element, path: str, least: int) -> int:
    return max(least, min(integer(value(element, path)), _MOST_COLUMNS))
