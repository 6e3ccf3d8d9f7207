"""A US label in FDA's Structured Product Labeling, in the order in which it prints."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from cxr_site.files.documents.symbols import UNDERLINED, raised
from cxr_site.files.xml_tree import LINE, decode_markup, parse_xml
from labels.formats.blocks import UNREAD_PICTURE, Block, Content
from labels.formats.headings import HIGHLIGHTS
from labels.formats.limits import check_tags, refusal
from labels.formats.lines import split_at_breaks
from labels.formats.tables import Cell, merged_down, table_blocks

_UNCLASSIFIED = "42229-5"
_PRODUCT_DATA = "48780-1"
_BREAKS = {"paragraph", "list", "item", "table", "footnote", "renderMultiMedia"}
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_SPACES = re.compile(r" {2,}")


def read_spl(data: bytes, name: str) -> Content:
    check_tags(data.count(b"<"), name)
    root = parse_xml(decode_markup(data, name), name)
    sections = root.findall("component/structuredBody/component/section")
    if root.tag != "document" or not sections:
        raise refusal(name, "is XML, but not a label in SPL: save it as Word, PDF or text")
    blocks = list(_highlights(root, sections))
    for section in sections:
        blocks += _section(section, 1, "")
    return Content(blocks, has_outline=True)


def _highlights(root: Element, sections: list[Element]) -> Iterator[Block]:
    """SPL keeps each highlight inside the section that it sums up."""
    summed_up = [section for section in sections if section.find(".//excerpt") is not None]
    if summed_up:
        yield Block("", _place(root), marker=HIGHLIGHTS, level=1)
    for heading in root.iterfind("title"):
        yield from _flow(heading)
    for section in summed_up:
        title = _title(section).lstrip("0123456789. \u00a0\u2002\u2003")
        yield Block("", _place(section), marker=title or _kind(section), level=2)
        for text in section.iterfind(".//excerpt/highlight/text"):
            yield from _flow(text)


def _section(section: Element, level: int, inherited: str) -> Iterator[Block]:
    own = "" if (coded := section.find("code")) is None else coded.get("code", "")
    code = inherited if own in ("", _UNCLASSIFIED) else own
    text, within = section.find("text"), section.findall("component/section")
    title = _title(section)
    if own == _PRODUCT_DATA and text is None and not within:
        return
    if title and level > 1 and code == inherited and not title[0].isdigit():
        yield Block(title, _place(section))  # a subheading, as it would be in print
    elif title or (code != inherited and (text is not None or within)):
        marker = "" if title else _kind(section)
        yield Block(title, _place(section), marker=marker, level=level, code=code)
    if text is not None:
        yield from _flow(text)
    for each in within:
        yield from _section(each, level + 1, code)


def _title(section: Element) -> str:
    return " ".join(block.text for title in section.iterfind("title") for block in _flow(title))


def _kind(section: Element) -> str:
    """What to call a section that has no title."""
    code = section.find("code")
    return "" if code is None else code.get("displayName", "").removesuffix(" SECTION")


def _place(element: Element) -> str:
    return f"line {element.get(LINE)}"


def _flow(parent: Element) -> Iterator[Block]:
    pieces: list[str] = []
    notes: list[Block] = []

    def finished() -> Iterator[Block]:
        text = _SPACES.sub(" ", "".join(pieces)).strip()
        if text:
            yield from split_at_breaks(Block(text, _place(parent)))
        yield from notes
        pieces.clear()
        notes.clear()

    for piece in _pieces(parent):
        if isinstance(piece, str):
            pieces.append(piece)
        elif piece.tag == "footnote":
            notes += (replace(each, is_footnote=True) for each in _flow(piece))
        elif piece.tag == "renderMultiMedia":
            notes += [Block("", _place(piece), unread=UNREAD_PICTURE), *_flow(piece)]
        else:
            yield from finished()
            yield from _structure(piece)
    yield from finished()


def _pieces(parent: Element) -> Iterator[str | Element]:
    """Running text, and the elements that break it. XML's indentation is one space."""
    yield _WHITE_SPACE.sub(" ", parent.text or "")
    for child in parent:
        if child.tag in _BREAKS or (child.tag == "caption" and parent.tag != "item"):
            yield child
        elif child.tag == "br":
            yield "\n"
        elif child.tag == "sup":
            yield from (raised(p) if isinstance(p, str) else p for p in _pieces(child))
        elif child.tag == "caption":  # an item's own bullet or number, unless it is words
            words = "".join(child.itertext()).strip()
            yield f"{words} " if len(words) > 3 else ""
        elif child.get("revised") != "delete":
            is_a_sign = "underline" in child.get("styleCode", "") and (
                child.text or ""
            ).strip() in ("<", ">", "+")
            yield from (
                p.translate(UNDERLINED) if is_a_sign and isinstance(p, str) else p
                for p in _pieces(child)
            )
        yield _WHITE_SPACE.sub(" ", child.tail or "")


def _structure(element: Element) -> Iterator[Block]:
    if element.tag == "table":
        for caption in element.iterfind("caption"):
            yield from _flow(caption)
        groups = (element.iterfind(f"{group}tr") for group in ("thead/", "tbody/", "", "tfoot/"))
        yield from table_blocks(_rows([row for rows in groups for row in rows]))
    elif element.tag == "item":
        for index, block in enumerate(_flow(element)):
            yield block if index or block.cells else replace(block, marker="•")
    else:
        yield from _flow(element)


def _rows(rows: list[Element]) -> Iterator[list[Cell]]:
    reaching: dict[int, tuple[int, Cell]] = {}  # by column: the last row it reaches, and the cell
    for number, row in enumerate(rows):
        cells: list[Cell] = []
        column = 0
        for element in (*row, None):
            while reaching.get(column, (-1,))[0] >= number:
                cells.append(merged_down(reaching[column][1]))
                column += 1
            if element is not None:
                cells.append(list(_flow(element)))
                reaching[column] = (number + _span(element, "rowspan") - 1, cells[-1])
                column += _span(element, "colspan")
        yield cells


def _span(cell: Element, attribute: str) -> int:
    span = cell.get(attribute, "")
    return max(1, int(span)) if re.fullmatch(r"[0-9]{1,3}", span) else 1
