"""Text as a page places it, and the tables that it forms with no lines drawn."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from cxr_site.files.documents.pdf_pages import Piece
from labels.formats.blocks import BULLET, Block

_MARKER = re.compile(r"\d{1,2}(?:\.\d\d?)*\.|\(?\w{1,3}\)|[A-Za-z]\.|\W{1,3}|o|[^:]{1,30}:")
_NUMBER = re.compile(r"\d{1,2}(?:\.\d\d?)*")
_OPEN = re.compile(r",$|\w-$")
_LINKS = {"and", "of", "und", "der", "des", "am", "et", "du", "de"}
_TALLEST_CELL = 14  # lines; text that starts again from higher up is a new column


@dataclass(slots=True)
class Table:
    rows: list[list[list[Piece]]]


Item = Piece | Table | Block


def is_level(one: Piece, other: Piece) -> bool:
    return one.place == other.place and abs(one.base - other.base) < 0.5 * max(one.size, other.size)


def lines_of(items: Sequence[Item]) -> Iterator[list[Piece] | Table | Block]:
    line: list[Piece] = []
    for item in items:
        is_beside = isinstance(item, Piece) and line and is_level(line[-1], item)
        if line and not (is_beside and isinstance(item, Piece) and item.left > line[-1].left):
            yield line
            line = []
        if isinstance(item, Piece):
            line.append(item)
        else:
            yield item
    if line:
        yield line


def whole(line: list[Piece]) -> Piece:
    longest = max(line, key=lambda piece: len(piece.text))
    text = " ".join(piece.text for piece in line)
    return replace(longest, text=text, left=line[0].left, right=line[-1].right)


def _with_markers(items: Sequence[Item]) -> list[Item]:
    """A gap after a bullet or a number, or in a justified line, parts no cells."""
    found: list[Item] = []
    for line in lines_of(items):
        if not isinstance(line, list):
            found.append(line)
            continue
        gaps = [after.left - before.right for before, after in pairwise(line)]
        is_even = len(gaps) > 1 and max(gaps) - min(gaps) < 0.2 * line[0].size
        words = sum(" " not in piece.text and piece.text[0].isalpha() for piece in line)
        is_justified = is_even and words > max(2, 0.6 * len(line))
        first = line[0].text
        is_titled = len(line) == 2 and _NUMBER.fullmatch(first) and line[1].text[0].isupper()
        is_marked = _MARKER.fullmatch(first) if len(line) == 2 else BULLET.fullmatch(first)
        if is_justified or is_titled or is_marked:
            end = len(line) if is_justified else 2
            line[:end] = [whole(line[:end])]
        found += line
    return found


def with_open_tables(items: Sequence[Item]) -> list[Item]:
    """A row begins where text goes on to the right, level with one of the last few lines."""
    found: list[Item] = []
    row: list[list[Piece]] = []
    for item in _with_markers(items):
        if not isinstance(item, Piece):
            found.append(item)
            row = []
        elif row and _is_next_cell(row[-1], item):
            row.append([item])
        elif row and (under := _cell_above(row, item)) is not None:
            under.append(item)
        elif first := _first_cell(found, item):
            del found[-len(first) :]
            row = [first, [item]]
            if found and isinstance(found[-1], Table):
                found[-1].rows.append(row)
            else:
                found.append(Table([row]))
        else:
            found.append(item)
            row = []
    return found


def _is_next_cell(cell: list[Piece], piece: Piece) -> bool:
    is_right = all(each.right < piece.left for each in cell)
    return (
        is_right
        and -4 * piece.size < piece.base - cell[0].base
        and piece.base < cell[-1].base + piece.size / 2
    )


def _cell_above(row: list[list[Piece]], piece: Piece) -> list[Piece] | None:
    """The cell whose text a piece goes on with. In the first cell, a capital begins a new row."""
    under = [
        cell
        for cell in row
        if piece.left < max(each.right for each in cell) and cell[0].left < piece.right
    ]
    if len(under) != 1 or not 0 < piece.base - under[0][-1].base < 1.45 * piece.size:
        return None
    runs_on = piece.text[0].islower() or piece.text[0] == "("
    return under[0] if runs_on or under[0] is row[-1] else None


def _first_cell(found: list[Item], piece: Piece) -> list[Piece]:
    cell: list[Piece] = []
    for item in reversed(found[-_TALLEST_CELL:]):
        if not isinstance(item, Piece) or item.right >= piece.left:
            break
        if cell and item.base >= cell[0].base:
            break
        if item.base < piece.base - 0.7 * piece.size and not (cell and _wraps(item, cell[0])):
            break
        cell.insert(0, item)
    return cell if cell and cell[0].base < piece.base + 2.5 * piece.size else []


def _wraps(above: Piece, piece: Piece) -> bool:
    """In a cell whose last line, and not its first, is level with the other cells."""
    is_close = piece.base - above.base < 1.3 * piece.size and above.is_bold == piece.is_bold
    is_open = piece.text[0].islower() or above.text.rpartition(" ")[2] in _LINKS
    return is_close and (is_open or bool(_OPEN.search(above.text)))


def continue_table(table: Table, rest: Table) -> None:
    """On a new page a table may repeat its heading row, and finish a row that the page cut."""
    rows = rest.rows
    for heading in table.rows[:3]:
        if len(rows) > 1 and texts_of(rows[0]) == texts_of(heading):
            del rows[0]
    last = table.rows[-1]
    filled = [at for at, cell in enumerate(rows[0]) if cell]
    if len(last) == len(rows[0]) and all(last[at] for at in filled):
        is_open = any(_OPEN.search(last[at][-1].text) for at in filled)
        if is_open or all(rows[0][at][0].text[0].islower() for at in filled):
            for cell, more in zip(last, rows.pop(0), strict=True):
                cell += more
    table.rows += rows


def texts_of(row: list[list[Piece]]) -> list[str]:
    return [piece.text for cell in row for piece in cell]
