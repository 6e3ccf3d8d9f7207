"""Reads a PDF: its text where it has any, and by OCR where a page is a scan."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from cxr_site.files.documents.pdf_pages import Page, Piece, each_page, opened_pdf, read_page
from labels.formats.blocks import UNREAD_PICTURE, UNSEEN, Block, Content
from labels.formats.layout import blocks_of
from labels.formats.limits import MAX_PAGES, check_length, check_scanned_pages, refusal
from labels.formats.lines import mended
from labels.formats.pdf.grids import with_tables
from labels.formats.pieces import Item, whole

_PAGE_NUMBER = re.compile(r"^[-– ]*1(?: ?/ ?1)?[-– ]*$|\b(?:Page|Seite) 1(?: \w+ 1)?$| 1/1$")
_EDGE = 0.13  # of a page's height
_SCAN_PIXELS = 2_400  # along a page


def read_pdf(data: bytes, name: str) -> Content:
    with opened_pdf(data, name) as document:
        pages = _pages(document, name)
        scanned = [index for index, page in enumerate(pages) if page.is_a_scan]
        check_scanned_pages(len(scanned), name)
        scans = {index: _picture(document[index]) for index in scanned}
    notes = []
    if heads := _drop_running_heads(pages):
        notes.append(f"Its running heads were left out: {'; '.join(heads[:5])}")
    items = [list(_items(page)) for page in pages]
    if scans:
        from labels.formats.pictures import OCR_NOTE, read_scan

        notes.append(OCR_NOTE)
        for index, picture in scans.items():
            items[index] = read_scan(picture, pages[index].place, pages[index].width)
    return Content(mended(blocks_of(items, pages[0].width if pages else 0)), notes)


def _pages(document: Any, name: str) -> list[Page]:
    if len(document) > MAX_PAGES:
        raise refusal(name, f"has more than the limit of {MAX_PAGES:,} pages")
    # Counted first, since that is many times quicker than reading.
    for characters in accumulate(each.get_textpage().count_chars() for each in each_page(document)):
        check_length(characters, name)
    return [
        read_page(each, f"page {number}", only_seen=True)
        for number, each in enumerate(each_page(document), 1)
    ]


def _picture(source: Any) -> Any:
    return source.render(scale=_SCAN_PIXELS / max(*source.get_size(), 1)).to_pil().copy()


def _items(page: Page) -> Iterator[Item]:
    items: list[Item] = [*with_tables(page)]
    for top in page.pictures:
        below = (i for i, item in enumerate(items) if isinstance(item, Piece) and item.base > top)
        items.insert(next(below, len(items)), Block("", page.place, unread=UNREAD_PICTURE))
    yield from items
    for pieces in page.turned:
        yield Block("", page.place)
        yield from pieces
    if page.slanted:
        yield Block("", page.place, unread=f"slanted text was left out: {page.slanted[:60]}")
    if page.unseen:
        yield Block("", page.place, unread=f"{UNSEEN}: {page.unseen[:60]}")
    if page.is_marked_up:
        yield Block("", page.place, unread="a form field or a mark added to the page was not read")


def _drop_running_heads(pages: list[Page]) -> list[str]:
    """Lines that stand at the same height at the edge of many pages, whatever number they bear."""
    seen: dict[tuple[str, int], list[tuple[Page, list[Piece]]]] = defaultdict(list)
    for page in pages:
        for from_edge, line in _at_the_edges(page):
            seen[re.sub(r"\d+", "0", whole(line).text), from_edge // 4].append((page, line))
    dropped = []
    for found in seen.values():
        first = whole(found[0][1]).text
        is_running = len({page.place for page, _ in found}) >= max(2, 0.4 * len(pages))
        is_a_number = len(pages) == 1 and _PAGE_NUMBER.search(first)
        if is_a_number or (is_running and any(map(str.isalnum, first))):
            dropped += [first] if any(map(str.isalpha, first)) else []
            for page, line in found:
                page.pieces = [piece for piece in page.pieces if piece not in line]
    watermarks = {page.slanted for page in pages}
    if len(watermarks) == 1 and 0 < len(watermark := watermarks.pop()) < 30:
        dropped.append(watermark)
        for page in pages:
            page.slanted = ""
    return dropped


def _at_the_edges(page: Page) -> Iterator[tuple[int, list[Piece]]]:
    lines: dict[int, list[Piece]] = defaultdict(list)
    for piece in page.pieces:
        lines[round(piece.base)].append(piece)
    bases = sorted(lines)
    for base in sorted({*bases[:3], *bases[-3:]}):
        if (from_edge := min(base, round(page.height) - base)) < _EDGE * page.height:
            yield from_edge, lines[base]
