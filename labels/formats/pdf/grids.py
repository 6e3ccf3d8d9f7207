"""Finds the tables that ruled lines draw on a page."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from cxr_site.files.documents.pdf_pages import Page, Piece, Rule
from labels.formats.pieces import Table

_NEAR = 3  # points
_MOST_RULES = 400  # more make a drawing


def with_tables(page: Page) -> list[Piece | Table]:
    """The page's pieces in order, each table standing where its first piece does."""
    across, down = _merged(page.across), _merged(page.down)
    if len(across) + len(down) > _MOST_RULES:
        return list(page.pieces)
    items: list[Piece | Table | None] = list(page.pieces)
    for grid in _grids(across, down):
        within = {
            index: item
            for index, item in enumerate(items)
            if isinstance(item, Piece) and grid.holds(item)
        }
        rows = grid.rows(list(within.values()))
        if any(sum(map(bool, cells)) > 1 for cells in rows):
            for index in within:
                items[index] = None
            items[min(within)] = Table(rows)
    return [item for item in items if item]


class _Grid:
    def __init__(self, across: list[Rule], down: list[Rule]) -> None:
        self._across, self._down = across, down
        # A table may have no outer border, or none where a page cuts it.
        ends = min(rule.start for rule in down), max(rule.end for rule in down)
        sides = min(rule.start for rule in across), max(rule.end for rule in across)
        self._ys = _distinct([*ends, *(rule.at for rule in across)])
        self._xs = _distinct([*sides, *(rule.at for rule in down)])

    def holds(self, piece: Piece) -> bool:
        x, y = _middle(piece)
        return self._xs[0] < x < self._xs[-1] and self._ys[0] < y < self._ys[-1]

    def rows(self, pieces: list[Piece]) -> list[list[list[Piece]]]:
        cells: dict[tuple[int, int], list[Piece]] = defaultdict(list)
        columns = [self._columns(row) for row in range(len(self._ys) - 1)]
        for piece in pieces:
            x, y = _middle(piece)
            row, column = bisect(self._ys, y) - 1, bisect(self._xs, x) - 1
            while row and not _crosses(self._across, self._ys[row], x):
                row -= 1
            edges = [*columns[row], len(self._xs) - 1]
            first, last = edges[bisect(edges, column) - 1], edges[bisect(edges, column)]
            cells[row, first].append(replace(piece, room=self._xs[last] - self._xs[first]))
        rows = sorted({row for row, _ in cells})
        return [[cells[row, column] for column in columns[row]] for row in rows]

    def _columns(self, row: int) -> list[int]:
        y = (self._ys[row] + self._ys[row + 1]) / 2
        return [c for c, x in enumerate(self._xs[:-1]) if not c or _crosses(self._down, x, y)]


def _middle(piece: Piece) -> tuple[float, float]:
    return min(piece.left + piece.size, (piece.left + piece.right) / 2), piece.base - piece.size / 3


def _crosses(rules: list[Rule], at: float, along: float) -> bool:
    return any(abs(r.at - at) <= _NEAR and r.start - 1 <= along <= r.end + 1 for r in rules)


def _distinct(positions: list[float]) -> list[float]:
    ordered = sorted(positions)
    return ordered[:1] + [after for before, after in pairwise(ordered) if after - before > _NEAR]


def _merged(rules: list[Rule]) -> list[Rule]:
    """A line is often drawn cell by cell."""
    lines = _distinct([rule.at for rule in rules])
    merged: list[Rule] = []
    for rule in sorted(rule._replace(at=lines[bisect(lines, rule.at) - 1]) for rule in rules):
        if merged and merged[-1].at == rule.at and rule.start <= merged[-1].end + _NEAR:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, rule.end))
        else:
            merged.append(rule)
    return merged


def _grids(across: list[Rule], down: list[Rule]) -> Iterator[_Grid]:
    """Each group of lines that touch."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        touched = {other for other in across if _touch(rule, other) and _touch(other, rule)}
        uprights = [rule]
        for group in [group for group in groups if group[0] & touched]:
            groups.remove(group)
            touched, uprights = touched | group[0], uprights + group[1]
        groups.append((touched, uprights))
    return (_Grid(sorted(touched), uprights) for touched, uprights in groups if touched)


def _touch(rule: Rule, other: Rule) -> bool:
    return rule.start - _NEAR <= other.at <= rule.end + _NEAR
