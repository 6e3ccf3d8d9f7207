"""Reads a Word document as it would print with every tracked change accepted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from xml.etree.ElementTree import Element

from cxr_site.files.archives import Archive
from cxr_site.files.documents.pictures import may_hold_text
from cxr_site.files.documents.symbols import UNDERLINED, in_font, raised, symbol
from cxr_site.files.documents.word_colours import PAPER, Backdrop, in_shape, is_unseen, shaded
from cxr_site.files.documents.word_parts import (
    CHARACTERS,
    DELETED,
    children,
    chosen,
    part,
    related,
    size_of,
)
from cxr_site.files.documents.word_styles import Numbering, Styles, integer, properties, value
from labels.formats.blocks import UNREAD_PICTURE, UNSEEN, Block, Content
from labels.formats.limits import refusal
from labels.formats.lines import mended, split_at_breaks
from labels.formats.tables import merged_down, table_blocks, typed_row

_TRACKED = {*DELETED, "ins", "moveTo"}


@dataclass(slots=True)
class _Paragraph:
    backdrop: Backdrop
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
        self._body = part(archive, main).find("body")
        self._styles = Styles(part(archive, self._related(main, "styles")))
        self._numbering = Numbering(part(archive, self._related(main, "numbering")))
        self._footnotes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in part(archive, self._related(main, f"{kind}s")).iter(kind)
        }
        self._notes: dict[str, None] = {}
        self._numbers = count(1)
        self._place = "paragraph 1"

    def content(self) -> Content:
        if self._body is None:
            raise refusal(self._archive.name, "is not a Word document: save it as .docx or PDF")
        if any(element.tag in _TRACKED for element in self._body.iter()):
            self._notes["Its tracked changes were read as accepted."] = None
        return Content(mended(self._blocks(self._body, PAPER)), list(self._notes))

    def _related(self, source: str, kind: str) -> str:
        return next(iter(related(self._archive, source, kind)), "")

    def _blocks(self, parent: Element, backdrop: Backdrop) -> Iterator[Block]:
        paragraph = _Paragraph(backdrop)
        for element in children(parent, ("p", "tbl", "altChunk")):
            if element.tag == "p":
                self._place = f"paragraph {next(self._numbers)}"
                place, own = self._place, element.find("pPr")
                style = self._styles.of(value(own, "pStyle"))
                paragraph.backdrop = shaded(own, backdrop)
                self._inline(element, style, paragraph)
                # With its mark deleted, a paragraph runs on into the next.
                if any(value(own, f"rPr/{change}") for change in DELETED):
                    continue
                yield from self._finished(paragraph, style | properties(own), place)
            else:
                yield from self._finished(paragraph, {}, self._place)
                if element.tag == "tbl":
                    yield from table_blocks(self._rows(element, backdrop))
                else:
                    yield Block("", self._place, unread="an embedded document was not read")
            paragraph = _Paragraph(backdrop)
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

    def _rows(self, table: Element, backdrop: Backdrop) -> Iterator[list[list[Block]]]:
        above: dict[int, list[Block]] = {}
        backdrop, style = shaded(table.find("tblPr"), backdrop), value(table, "tblPr/tblStyle")
        for index, row in enumerate(children(table, ("tr",))):
            if value(row, "trPr/del"):
                continue
            cells: list[list[Block]] = []
            column = integer(value(row, "trPr/gridBefore"))
            behind = backdrop + self._styles.table_fills(style, is_first_row=not index)
            for cell in children(row, ("tc",)):
                blocks = list(self._blocks(cell, shaded(cell.find("tcPr"), behind)))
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
                self._inline(chosen(element), style, paragraph)
            elif tag == "sup":  # this and the next are of an equation
                self._inline(element, style | {"vertAlign": "superscript"}, paragraph)
            elif tag == "den":
                paragraph.own.append("/")
                paragraph.read.append("/")
                self._inline(element, style, paragraph)
            elif tag != "pPr" and tag not in DELETED:
                self._inline(element, style, paragraph)

    def _run(self, run: Element, style: dict[str, str], paragraph: _Paragraph) -> None:
        found: list[Block] = []
        text = "".join(self._characters(run, style.get("font", ""), found))
        if style.get("vanish"):
            if text.strip():
                self._notes["Its hidden text, which does not print, was left out."] = None
            return
        paragraph.after += found
        is_struck = style.get("strike") or style.get("dstrike")
        if text.strip() and (is_struck or is_unseen(style, paragraph.backdrop)):
            what = "struck-through text was left out" if is_struck else UNSEEN
            why = f"{what}: {text.strip()[:60]}"
            paragraph.after.append(Block("", self._place, unread=why))
            return
        is_lifted = integer(style.get("position", "")) >= 5 and text.isdigit()
        if style.get("vertAlign") == "superscript" or is_lifted:
            text = raised(text)
        is_a_sign = (
            style.get("u") and not paragraph.was_underlined and text.strip() in ("<", ">", "+")
        )
        paragraph.was_underlined = bool(style.get("u"))
        read = text.translate(UNDERLINED) if is_a_sign else text
        if style.get("caps"):
            read = "".join(c if c in "ßµ" or len(c.upper()) > 1 else c.upper() for c in read)
        paragraph.own.append(text)
        paragraph.read.append(read)

    def _characters(self, run: Element, font: str, found: list[Block]) -> Iterator[str]:
        for element in run:
            tag = element.tag
            if tag == "t":
                yield in_font(element.text or "", font)
            elif tag in CHARACTERS:
                yield CHARACTERS[tag]
            elif tag == "sym":
                code = re.fullmatch(r"[0-9a-fA-F]{1,4}", element.get("char", ""))
                yield symbol(int(code[0], 16) if code else 0, element.get("font", ""))
            elif tag == "AlternateContent":
                yield from self._characters(chosen(element), font, found)
            elif tag == "ruby":
                yield from (each.text or "" for each in element.iterfind("rubyBase/r/t"))
            elif tag in ("drawing", "pict", "object"):
                found += self._drawing(element)
            elif tag == "commentReference":
                self._notes["Its comments were left out."] = None
            elif (note := self._footnotes.pop((tag, element.get("id")), None)) is not None:
                found += (replace(each, is_footnote=True) for each in self._blocks(note, PAPER))

    def _drawing(self, drawing: Element) -> Iterator[Block]:
        tags = {element.tag for element in drawing.iter()}
        if tags & {"OLEObject", "chart", "relIds"}:
            yield Block("", self._place, unread="an embedded object or chart was not read")
        elif tags & {"blip", "imagedata"} and may_hold_text(*size_of(drawing)):
            yield Block("", self._place, unread=UNREAD_PICTURE)
        for box in children(drawing, ("txbxContent",)):
            yield from self._blocks(box, in_shape(drawing))
