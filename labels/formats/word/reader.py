"""Reads a Word document as it would print with every tracked change accepted."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from xml.etree.ElementTree import Element

from cxr_site.files.archives import Archive
from cxr_site.files.decoding import check_size
from cxr_site.files.xml_tree import decode_markup, parse_xml
from labels.formats.blocks import UNREAD_PICTURE, Block, Content, may_hold_text, raised
from labels.formats.limits import check_tags, refusal
from labels.formats.lines import mended, split_at_breaks
from labels.formats.symbols import in_font, symbol
from labels.formats.tables import merged_down, table_blocks, typed_row
from labels.formats.word.styles import Numbering, Styles, integer, properties, value

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_DELETED = ("del", "moveFrom")
_TRACKED = {*_DELETED, "ins", "moveTo"}
# Typists underline these to stand for the signs that their keyboard lacks.
_UNDERLINED = str.maketrans("<>+", "≤≥±")
_EMU_PER_POINT = 12_700
_VML_SIZE = re.compile(r"\b(?:width|height):([0-9]{1,5}(?:\.[0-9]+)?)(pt|in)")


class _AllButLayout:
    """Most of a document's elements only say how it looks, and are not worth their memory."""

    _LAYOUT = frozenset(
        {"lang", "sz", "szCs", "color", "spacing", "tabs", "ind", "b", "bCs", "i", "widowControl"}
        | {"keepNext", "noProof", "shd", "pBdr", "tcBorders", "tcW", "latentStyles", "sdtPr"}
        | {"rPrChange", "pPrChange", "trPrChange", "tcPrChange", "sectPr"}
    )

    def __contains__(self, tag: object) -> bool:
        return tag not in self._LAYOUT


@dataclass(slots=True)
class _Paragraph:
    own: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    after: list[Block] = field(default_factory=list)  # its text boxes, footnotes and pictures
    was_underlined: bool = False


def read_word(archive: Archive) -> Content:
    return _Reader(archive).content()


class _Reader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        main = self._related("", "officeDocument")
        self._body = self._part(main).find("body")
        self._styles = Styles(self._part(self._related(main, "styles")))
        self._numbering = Numbering(self._part(self._related(main, "numbering")))
        self._footnotes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in self._part(self._related(main, f"{kind}s")).iter(kind)
        }
        self._notes: dict[str, None] = {}
        self._numbers = count(1)
        self._place = "paragraph 1"

    def content(self) -> Content:
        if self._body is None:
            raise refusal(self._archive.name, "is not a Word document: save it as .docx or PDF")
        if any(element.tag in _TRACKED for element in self._body.iter()):
            self._notes["Its tracked changes were read as accepted."] = None
        return Content(mended(self._blocks(self._body)), list(self._notes))

    def _related(self, source: str, kind: str) -> str:
        folder, file = posixpath.split(source)
        for link in self._part(posixpath.join(folder, "_rels", f"{file}.rels")):
            if link.get("Type", "").endswith(f"/{kind}"):
                path = posixpath.join(folder, link.get("Target", ""))
                return posixpath.normpath(path).lstrip("/")
        return ""

    def _part(self, path: str) -> Element:
        if not (member := self._archive.members.get(path.lower())):
            return Element("")
        name = self._archive.name
        check_size(member.file_size, f"{name}, {path}")
        data = self._archive.read(member)
        check_tags(data.count(b"<"), name)
        return parse_xml(decode_markup(data, name), f"{name}, {path}", _AllButLayout())

    def _blocks(self, parent: Element) -> Iterator[Block]:
        paragraph = _Paragraph()
        for element in _children(parent, ("p", "tbl", "altChunk")):
            if element.tag == "p":
                self._place = f"paragraph {next(self._numbers)}"
                place, own = self._place, element.find("pPr")
                style = self._styles.of(value(own, "pStyle"))
                self._inline(element, style, paragraph)
                # With its mark deleted, a paragraph runs on into the next.
                if any(value(own, f"rPr/{change}") for change in _DELETED):
                    continue
                yield from self._finished(paragraph, style | properties(own), place)
            else:
                yield from self._finished(paragraph, {}, self._place)
                if element.tag == "tbl":
                    yield from table_blocks(self._rows(element))
                else:
                    yield Block("", self._place, unread="an embedded document was not read")
            paragraph = _Paragraph()
        yield from self._finished(paragraph, {}, self._place)

    def _finished(self, paragraph: _Paragraph, style: dict[str, str], place: str) -> list[Block]:
        marker = self._numbering.next(style)
        text = "".join(paragraph.own)
        if not text.strip():
            return paragraph.after
        level = integer(style.get("outlineLvl", ""), 9) + 1
        read = "".join(paragraph.read)
        block = Block(text, place, marker, level=level if level < 10 else 0, joined=read)
        return [*map(typed_row, split_at_breaks(block)), *paragraph.after]

    def _rows(self, table: Element) -> Iterator[list[list[Block]]]:
        above: dict[int, list[Block]] = {}
        for row in _children(table, ("tr",)):
            if value(row, "trPr/del"):
                continue
            cells: list[list[Block]] = []
            column = integer(value(row, "trPr/gridBefore"))
            for cell in _children(row, ("tc",)):
                blocks = list(self._blocks(cell))
                if value(cell, "tcPr/vMerge", "restart") == "restart":
                    above[column] = blocks
                elif not blocks:
                    blocks = merged_down(above.get(column, []))
                cells.append(blocks)
                column += integer(value(cell, "tcPr/gridSpan"), 1)
            yield cells

    def _inline(self, parent: Element, style: dict[str, str], paragraph: _Paragraph) -> None:
        for element in parent:
            tag = element.tag
            if tag == "r":
                own = properties(element.find("rPr"))
                self._run(element, style | self._styles.of(own.get("rStyle", "")) | own, paragraph)
            elif tag == "AlternateContent":
                self._inline(_chosen(element), style, paragraph)
            elif tag == "sup":  # this and the next are of an equation
                self._inline(element, style | {"vertAlign": "superscript"}, paragraph)
            elif tag == "den":
                paragraph.own.append("/")
                paragraph.read.append("/")
                self._inline(element, style, paragraph)
            elif tag != "pPr" and tag not in _DELETED:
                self._inline(element, style, paragraph)

    def _run(self, run: Element, style: dict[str, str], paragraph: _Paragraph) -> None:
        found: list[Block] = []
        text = "".join(self._characters(run, style.get("font", ""), found))
        if style.get("vanish"):
            if text.strip():
                self._notes["Its hidden text, which does not print, was left out."] = None
            return
        paragraph.after += found
        if text.strip() and (style.get("strike") or style.get("dstrike")):
            why = f"struck-through text was left out: {text.strip()[:60]}"
            paragraph.after.append(Block("", self._place, unread=why))
            return
        is_lifted = integer(style.get("position", "")) >= 5 and text.isdigit()
        if style.get("vertAlign") == "superscript" or is_lifted:
            text = raised(text)
        is_a_sign = (
            style.get("u") and not paragraph.was_underlined and text.strip() in ("<", ">", "+")
        )
        paragraph.was_underlined = bool(style.get("u"))
        read = text.translate(_UNDERLINED) if is_a_sign else text
        if style.get("caps"):
            read = "".join(c if c in "ßµ" or len(c.upper()) > 1 else c.upper() for c in read)
        paragraph.own.append(text)
        paragraph.read.append(read)

    def _characters(self, run: Element, font: str, found: list[Block]) -> Iterator[str]:
        for element in run:
            tag = element.tag
            if tag == "t":
                yield in_font(element.text or "", font)
            elif tag in _CHARACTERS:
                yield _CHARACTERS[tag]
            elif tag == "sym":
                code = re.fullmatch(r"[0-9a-fA-F]{1,4}", element.get("char", ""))
                yield symbol(int(code[0], 16) if code else 0, element.get("font", ""))
            elif tag == "AlternateContent":
                yield from self._characters(_chosen(element), font, found)
            elif tag == "ruby":
                yield from (each.text or "" for each in element.iterfind("rubyBase/r/t"))
            elif tag in ("drawing", "pict", "object"):
                found += self._drawing(element)
            elif tag == "commentReference":
                self._notes["Its comments were left out."] = None
            elif (note := self._footnotes.pop((tag, element.get("id")), None)) is not None:
                found += self._blocks(note)

    def _drawing(self, drawing: Element) -> Iterator[Block]:
        tags = {element.tag for element in drawing.iter()}
        if tags & {"OLEObject", "chart", "relIds"}:
            yield Block("", self._place, unread="an embedded object or chart was not read")
        elif tags & {"blip", "imagedata"} and may_hold_text(*_size(drawing)):
            yield Block("", self._place, unread=UNREAD_PICTURE)
        for box in _children(drawing, ("txbxContent",)):
            yield from self._blocks(box)


def _children(parent: Element, tags: Iterable[str]) -> Iterator[Element]:
    """Those with these tags, through any content control or tracked insertion around them."""
    for element in parent:
        if element.tag in tags:
            yield element
        elif element.tag == "AlternateContent":
            yield from _children(_chosen(element), tags)
        elif element.tag not in _DELETED:
            yield from _children(element, tags)


def _chosen(alternatives: Element) -> Element:
    """A shape is stored twice, for new and old versions of Word."""
    return next(iter(alternatives), alternatives)


def _size(drawing: Element) -> tuple[float, float]:
    """In points. A picture that states no size may be large."""
    if (extent := drawing.find(".//extent")) is not None:
        width, height = (integer(extent.get(side, "")) / _EMU_PER_POINT for side in ("cx", "cy"))
        return width, height
    styles = " ".join(element.get("style", "") for element in drawing.iter())
    sides = [float(n) * (72 if unit == "in" else 1) for n, unit in _VML_SIZE.findall(styles)]
    return (sides[0], sides[1]) if len(sides) > 1 else (500, 500)
