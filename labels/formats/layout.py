"""Finds the paragraphs and rows among pieces of text that are placed on pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from cxr_site.files.documents.pdf_pages import Piece
from labels.formats.blocks import BULLET, NUMBERED, Block
from labels.formats.headings import is_capitals
from labels.formats.lines import Joiner, Line
from labels.formats.pieces import (
    Item,
    Table,
    continue_table,
    is_level,
    lines_of,
    texts_of,
    whole,
    with_open_tables,
)
from labels.formats.tables import FREQUENCY, table_blocks, typed_row

_PADDING = 11  # points, at both sides of a cell together


def blocks_of(pages: Sequence[Sequence[Item]], width: float) -> list[Block]:
    """Each page's items are in reading order. Paragraphs and tables run on from page to page."""
    items: list[Item] = []
    for page in pages:
        found = with_open_tables(page)
        if items and found and isinstance(items[-1], Table) and isinstance(found[0], Table):
            continue_table(items[-1], found[0])
            del found[0]
        items += found
    setting = _Setting(items, width)
    blocks: list[Block] = []
    for _, group in groupby(items, type):
        run = list(group)
        blocks += setting.paragraphs([item for item in run if isinstance(item, Piece)])
        for item in run:
            if isinstance(item, Table):
                blocks += table_blocks(setting.cells(item))
            elif isinstance(item, Block):
                blocks.append(item)
    return blocks


class _Setting:
    """How a document is set: how far apart its lines are, and where they wrap."""

    def __init__(self, items: list[Item], width: float) -> None:
        pieces = [item for item in items if isinstance(item, Piece)]
        rows = (row for item in items if isinstance(item, Table) for row in item.rows)
        self._joiner = Joiner(
            [*(p.text for p in pieces), *(t for row in rows for t in texts_of(row))]
        )
        steps = Counter(
            round((piece.base - above.base) / piece.size, 2)
            for above, piece in pairwise(pieces)
            if piece.text[0].islower() and 0.8 < (piece.base - above.base) / piece.size < 2.6
        )
        self._leading = max(steps, key=steps.__getitem__, default=1.25)
        self._widest = width - min((piece.left for piece in pieces), default=0)
        self._rights: dict[int, list[float]] = {}
        for piece in pieces:
            if len(piece.text) > 30:
                self._rights.setdefault(int(piece.left // 30), []).append(piece.right)
        self._margins: dict[int, float] = {}
        self._wrapped: dict[str, list[Piece]] = defaultdict(list)
        for above, piece in pairwise(pieces):
            if len(above.text) > 30 and piece.text[0].islower():
                self._wrapped[above.place].append(above)

    def _margin(self, piece: Piece) -> float:
        """The document's, unless this page is in columns, as a US label's Highlights are."""
        margin = self._usual_margin(int(piece.left // 30))
        near = (each for each in self._wrapped[piece.place] if abs(each.left - piece.left) < 40)
        middle = piece.left + 0.6 * (margin - piece.left)
        narrow = [each.right for each in near if each.right < middle]
        return max(narrow) if len(narrow) > 4 and piece.right < 1.05 * max(narrow) else margin

    def _usual_margin(self, column: int) -> float:
        if column not in self._margins:
            near = (self._rights.get(each, []) for each in range(column - 3, column + 2))
            rights = sorted((right for each in near for right in each), reverse=True) or [0]
            edge = rights[len(rights) // 12]
            wraps = sum(0.9 * edge < right < 1.1 * edge for right in rights) > 3
            self._margins[column] = edge if wraps else max(rights[0], 0.9 * self._widest)
        return self._margins[column]

    def paragraphs(self, pieces: list[Piece], room: float = 0) -> Iterator[Block]:
        lines: list[Line] = []
        item: Piece | None = None
        for index, piece in enumerate(pieces):
            following = pieces[min(index + 1, len(pieces) - 1)]
            is_item = bool(BULLET.match(piece.text) or NUMBERED.match(piece.text))
            is_apart = bool(lines) and self._is_apart(pieces[index - 1], piece, lines[-1])
            indent = (piece.left - item.left) / piece.size if item else 0
            hangs = not (is_item or is_apart) and 0.4 < indent < 5 and not piece.text[0].isupper()
            item = piece if is_item else item if indent > 0.4 else None
            is_full = _is_full(
                piece, following, room or self._margin(piece) - piece.left, is_ragged=not room
            )
            lines.append(Line(piece.text, piece.place, is_full, is_apart, hangs, bool(room)))
        return map(typed_row, self._joiner.paragraphs(lines))

    def _is_apart(self, above: Piece, piece: Piece, line_above: Line) -> bool:
        if above.place != piece.place and is_capitals(above.text):
            return True
        step = (piece.base - above.base) / piece.size if above.place == piece.place else 0
        if line_above.is_full and piece.text[0].islower() and above.text[-1] not in ".:":
            return step > 1.7 * self._leading
        is_other_type = above.is_bold != piece.is_bold or abs(above.size / piece.size - 1) > 0.15
        is_a_title = piece.text[0].isupper() if above.is_bold else above.text[-1] in ".:"
        return step > 1.16 * self._leading or (
            is_other_type and (is_a_title or not line_above.is_full)
        )

    def cells(self, table: Table) -> Iterator[list[list[Block]]]:
        for row in table.rows:
            lines = [[whole(ln) for ln in lines_of(cell) if isinstance(ln, list)] for cell in row]
            cells = [
                [block for part in parts for block in self.paragraphs(part, _room(cell, row))]
                for cell, parts in zip(lines, _beside_frequencies(lines), strict=True)
            ]
            depths = {*map(len, lines), *map(len, cells)}
            if len(depths) == 1 and len(cells) > 1:
                # Rows with no line between them.
                yield from ([[block] for block in each] for each in zip(*cells, strict=True))
            else:
                yield cells


def _beside_frequencies(row: list[list[Piece]]) -> Iterator[list[list[Piece]]]:
    """Each cell's lines, cut level with each of the frequencies that another cell stacks."""
    stacks = (cell for cell in row if all(FREQUENCY.match(line.text) for line in cell))
    stack = max(stacks, key=len, default=[])
    for column, cell in enumerate(row):
        cuts = [i for i, line in enumerate(cell) if any(is_level(line, each) for each in stack)]
        is_an_organ_class = column == 0 and len(row) > 2
        if len(cuts) != len(stack) or is_an_organ_class:
            cuts = []
        yield [cell[start:end] for start, end in pairwise([0, *cuts[1:], len(cell)])]


def _room(cell: list[Piece], row: list[list[Piece]]) -> float:
    if not cell:
        return 0
    left, right = min(line.left for line in cell), max(line.right for line in cell)
    beside = min((p.left for other in row for p in other if p.left >= right), default=right)
    return max(right - left, (cell[0].room or beside - left) - _PADDING)


def _is_full(piece: Piece, following: Piece, room: float, *, is_ragged: bool) -> bool:
    word = following.text.split(" ", 1)[0]
    needed = (following.right - following.left) * (len(word) + 1) / len(following.text)
    width = piece.right - piece.left
    if width + 1.1 * needed + piece.size / 2 > room:
        return True
    # Text that was wrapped by its count of letters stops well short of the margin.
    enough = 0.7 if word[0].islower() else 0.8
    return is_ragged and width > enough * room and piece.text[-1] not in ".:!?"
