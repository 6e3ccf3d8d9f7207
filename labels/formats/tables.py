"""Tells a table of data, which is read row by row, from one that only lays out a page."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from labels.formats.blocks import BULLET, Block
from labels.formats.headings import looks_like_a_heading

Cell = list[Block]

_MARKER = re.compile(r"\d{1,2}(?:\.\d\d?)?\.|\(?[\da-z]\)|[A-Z]\.")
_NUMBER = re.compile(r"\d{1,2}(?:\.\d\d?)?\.?")
FREQUENCY = re.compile(
    r"(?:very |sehr |très |peu )?(?:(?:un)?common|rare|häufig|gelegentlich|selten|fréquen)"
    r"|not known|nicht bekannt|indéterminé",
    re.I,
)
_LONGEST_CELL = 600


def table_blocks(rows: Iterable[list[Cell]]) -> Iterator[Block]:
    table = list(rows)
    has_data = any(sum(map(_has_own_text, cells)) > 1 for cells in table)
    is_first = True
    for cells in table:
        blocks = [block for cell in cells for block in cell if not block.is_merged]
        filled = [cell for cell in cells if any(block.text for block in cell)]
        spans = len(filled) == 1 and filled[0] is cells[0]
        if marked := _marked(filled):
            yield from marked
        elif not has_data or spans or any(map(_is_a_page, filled)):
            yield from blocks
        else:
            if any(block.text for block in blocks):
                yield from _unstacked(_row(cells, blocks[0].place, is_first), cells)
                is_first = False
            yield from (replace(block, text="", joined="") for block in blocks if block.unread)


def merged_down(cell: Cell) -> Cell:
    """What a cell gives each further row that it reaches. A long one stays with its first."""
    is_short = len(cell) < 10 and sum(len(block.text) for block in cell) < 200
    return [replace(block, is_merged=True) for block in cell] if is_short else []


def typed_row(block: Block) -> Block:
    """A paragraph with bars between its parts is a row, in any format."""
    text = (block.joined or block.text).strip()
    cells = (text[1:-1] if text[:1] == text[-1:] == "|" else text).split("|")
    return replace(block, cells=tuple(cells)) if len(cells) > 1 and not block.cells else block


def _has_own_text(cell: Cell) -> bool:
    return any(block.text and not block.is_merged for block in cell)


def _marked(filled: list[Cell]) -> list[Block]:
    """A heading or list item whose number or bullet has a cell of its own."""
    if len(filled) != 2 or len(filled[0]) != 1:
        return []
    marker, (first, *rest) = filled[0][0].words, filled[1]
    is_a_heading = _NUMBER.fullmatch(marker) and looks_like_a_heading(f"{marker} {first.words}")
    if is_a_heading or _MARKER.fullmatch(marker) or BULLET.fullmatch(marker):
        return [replace(first, marker=marker), *rest]
    return []


def _is_a_page(cell: Cell) -> bool:
    if any(block.cells for block in cell):
        return True
    is_long = sum(len(block.text) for block in cell) > _LONGEST_CELL
    sentences = sum(block.words.endswith(".") for block in cell)
    is_headed = len(cell) > 1 and any(looks_like_a_heading(block.words) for block in cell)
    return is_headed or (is_long and sentences > 2)


def _row(cells: list[Cell], place: str, starts_table: bool) -> Block:
    own = ("\n".join(b.text.strip() for b in cell if b.text and not b.is_merged) for cell in cells)
    # A cell merged down the left-hand side heads its rows. Elsewhere it is part of each.
    first = next(index for index, cell in enumerate(cells) if _has_own_text(cell))
    read = ("" if index < first else _read(cell) for index, cell in enumerate(cells))
    return Block("\t".join(own).strip(), place, cells=tuple(read), starts_table=starts_table)


def _unstacked(row: Block, cells: list[Cell]) -> Iterator[Block]:
    """Reactions stacked in one cell, beside their frequencies in another, are a row each."""
    depth = max(map(len, cells))
    stacks = [cell for cell in cells if len(cell) > 1]
    is_stacked = len(stacks) > 1 and all(len(cell) == depth for cell in stacks)
    if not is_stacked or not any(all(FREQUENCY.match(b.words) for b in cell) for cell in stacks):
        yield row
        return
    for line in range(depth):
        read = (
            cell[line].words if len(cell) > 1 else whole
            for cell, whole in zip(cells, row.cells, strict=True)
        )
        yield replace(row, cells=tuple(read), starts_table=row.starts_table and not line)


def _read(cell: Cell) -> str:
    """Paragraphs that list things are kept apart by semicolons."""
    text = ""
    for block in cell:
        if words := block.words.removeprefix("• "):
            is_another = text and text[-1] not in ".,;:/-(" and (words[0].isupper() or block.marker)
            text += f"; {words}" if is_another else f" {words}"
    return text.strip()
