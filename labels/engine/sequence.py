"""Aligns a translation with its original, as two sequences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from labels.engine.statements import Statement
from labels.engine.vectors import Matrix, Vectors

_MOVES = ((1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3), (4, 1), (1, 4))
_LEAST_FIT = 0.2
_COST_OF_JOINING = 0.025
_COST_ACROSS_PARAGRAPHS = 0.12
_SURE_FIT = 0.55
_COGNATE = 5
# Longer runs are cut at their best anchor, which keeps time and memory in line with length.
_MOST_CELLS = 250_000


@dataclass(frozen=True, slots=True)
class Group:
    source: tuple[Statement, ...]
    target: tuple[Statement, ...]
    fit: float = 0


def aligned(
    source: Sequence[Statement], target: Sequence[Statement], vectors: Vectors
) -> list[Group]:
    """Every statement is in one group. Those with no counterpart are alone in theirs."""
    if not source or not target:
        return [Group((each,), ()) for each in source] + [Group((), (each,)) for each in target]
    if len(source) * len(target) > _MOST_CELLS and min(len(source), len(target)) > 1:
        x, y = _anchor(source, target, vectors)
        return aligned(source[:x], target[:y], vectors) + aligned(source[x:], target[y:], vectors)
    fits = _Fits(source, target, vectors)
    steps = list(_best_path(fits, len(source), len(target)))[::-1]
    single = fits.of(1, 1)
    # What was moved has no counterpart in order, or a poor one.
    loose = [(a, b) for a, b, fit in steps if fit < _SURE_FIT and len(a) <= 1 and len(b) <= 1]
    rows, columns = ([at for step in loose for at in step[side]] for side in (0, 1))
    own = {("s", a[0]): fit for a, _, fit in steps if a} | {
        ("t", b[0]): f for _, b, f in steps if b
    }
    moved: dict[int, int] = {}
    for fit, row, column in sorted((single[r, c], r, c) for r in rows for c in columns)[::-1]:
        if fit < max(_SURE_FIT - 0.15, own["s", row] + 0.15, own["t", column] + 0.15):
            continue
        if row not in moved and column not in moved.values():
            moved[row] = column
    groups = []
    for a, b, fit in steps:
        if a and a[0] in moved:
            groups.append(Group((source[a[0]],), (target[moved[a[0]]],), single[a[0], moved[a[0]]]))
        ours = tuple(source[at] for at in a if at not in moved)
        theirs = tuple(target[at] for at in b if at not in moved.values())
        if ours or theirs:
            groups.append(Group(ours, theirs, fit if ours and theirs else 0))
    return groups


def _anchor(
    source: Sequence[Statement], target: Sequence[Statement], vectors: Vectors
) -> tuple[int, int]:
    """The best run of three matches near the middle."""
    a, b = max(1, len(source) // 2 - 20), max(1, len(target) // 2 - 150)
    near = vectors.similarity(
        [each.gist for each in source[a : a + 40]], [each.gist for each in target[b : b + 300]]
    )
    if min(near.shape) > 2:
        near = near[:-2, :-2] + near[1:-1, 1:-1] + near[2:, 2:]
    row, column = np.unravel_index(near.argmax(), near.shape)
    return a + int(row), b + int(column)


class _Fits:
    """How well each run of source statements fits each run of target statements."""

    def __init__(
        self, source: Sequence[Statement], target: Sequence[Statement], vectors: Vectors
    ) -> None:
        self._sides = source, target
        texts = [[each.gist for each in side] for side in self._sides]
        self._lengths = [
            np.array([len(each.text) / each.wording.language.length for each in side])
            for side in self._sides
        ]
        self._vectors = [
            vectors.directions(each) * np.sqrt(length)[:, None]
            for each, length in zip(texts, self._lengths, strict=True)
        ]
        features = [[_features(each) for each in side] for side in self._sides]
        counts = [Counter(feature for each in side for feature in each) for side in features]
        shared = {feature: at for at, feature in enumerate(sorted(counts[0].keys() & counts[1]))}
        weights = np.array([(counts[0][each] + counts[1][each]) ** -0.35 for each in shared])
        self._features = [np.zeros((len(side), len(shared))) for side in features]
        for side, matrix in zip(features, self._features, strict=True):
            for row, each in enumerate(side):
                columns = [shared[feature] for feature in each if feature in shared]
                matrix[row, columns] = weights[columns]

    def of(self, rows: int, columns: int) -> Matrix:
        sizes = rows, columns
        left, right = (_sums(each, size) for each, size in zip(self._vectors, sizes, strict=True))
        meaning = _cosines(left, right)
        left, right = (_sums(e, size) for e, size in zip(self._features, sizes, strict=True))
        totals = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1)
        # With few shared words to go by, the model's opinion stands in for them.
        words = (2 * left @ right.T + 0.5 * meaning) / (totals + 0.5)
        ours, theirs = (_sums(e, size) + 12 for e, size in zip(self._lengths, sizes, strict=True))
        spread = np.abs(np.log(ours[:, None] / theirs))
        fit = 0.5 * meaning + 0.5 * words - np.minimum(0.45 * spread**2 + 0.12 * spread, 0.45)
        breaks = [
            _sums(np.diff([each.passage.paragraph for each in side]) != 0, size - 1)
            if size > 1
            else np.zeros(len(side))
            for side, size in zip(self._sides, sizes, strict=True)
        ]
        fit -= _COST_ACROSS_PARAGRAPHS * (breaks[0][:, None] + breaks[1])
        rounded: Matrix = np.round(fit, 4)
        return rounded


def _features(statement: Statement) -> set[str]:
    read = statement.wording
    return (
        {key for key in read.keys if key[0] != "~"}
        | {f"~{sound[:_COGNATE]}" for sound in read.sounds}
        | {f"#{each.amount.value:g}" for each in read.quantities if each.weight}
    )


def _sums(values: Matrix, size: int) -> Matrix:
    count = max(len(values) - size + 1, 0)
    total: Matrix = np.sum([values[at : at + count] for at in range(size)], axis=0)
    return total


def _cosines(left: Matrix, right: Matrix) -> Matrix:
    lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=1))
    cosines: Matrix = left @ right.T / lengths
    return cosines


def _best_path(fits: _Fits, rows: int, columns: int) -> Iterator[tuple[range, range, float]]:
    """From the end to the start."""
    moves = [move for move in _MOVES if move[0] <= rows and move[1] <= columns]
    each_fit = [fits.of(*move) for move in moves]
    best = np.zeros((rows + 1, columns + 1))
    taken = np.full(best.shape, -2)  # -1 leaves a source statement out, and -2 a target's
    for row in range(1, rows + 1):
        line, choice = best[row - 1].copy(), np.full(columns + 1, -1)
        for at, ((a, b), fit) in enumerate(zip(moves, each_fit, strict=True)):
            if a <= row:
                gain = fit[row - a] - _LEAST_FIT - _COST_OF_JOINING * (a + b - 2) ** 0.7
                total = best[row - a, : columns + 1 - b] + gain
                is_better = total > line[b:]
                line[b:][is_better], choice[b:][is_better] = total[is_better], at
        best[row] = np.maximum.accumulate(line)
        taken[row] = np.where(best[row] > line, -2, choice)
    row, column = rows, columns
    while row or column:
        at = taken[row, column]
        a, b = moves[at] if at >= 0 else (1, 0) if at == -1 else (0, 1)
        row, column = row - a, column - b
        fit_here = float(each_fit[at][row, column]) if at >= 0 else 0
        yield range(row, row + a), range(column, column + b), fit_here
