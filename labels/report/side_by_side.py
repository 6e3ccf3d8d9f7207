"""How two documents, and two quotes, are laid beside each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from labels.engine.results import Link, Side

Row = tuple[Sequence[int], Sequence[int]]


def aligned(links: Sequence[Link], source: Iterable[int], target: Iterable[int]) -> list[Row]:
    """In the source's order. A passage with no counterpart follows the one before it."""
    linked = {index for link in links for index in link.target}
    trailing: dict[int | None, list[int]] = defaultdict(list)
    last = None
    for index in target:
        if index in linked:
            last = index
        else:
            trailing[last].append(index)
    starting = defaultdict(list)
    for link in links:
        starting[min(link.source, default=None)].append(link)
    within = {index for link in links for index in link.source}
    rows: list[Row] = [((), trailing.pop(None, []))]
    for start in (*source, None):
        if start is not None and start not in within:
            rows.append(((start,), ()))
        for link in starting[start]:
            rows.append((link.source, link.target))
            rows.append(((), [each for i in link.target for each in trailing.pop(i, [])]))
    return [(left, right) for left, right in rows if left or right]


def pieces(side: Side) -> Iterator[tuple[str, bool]]:
    """The whole quote, cut where the words that differ begin and end."""
    quote, done = side.quote or "", 0
    for start, end in sorted(side.marks):
        if end > (start := max(start, done)):
            yield quote[done:start], False
            yield quote[start:end], True
            done = end
    yield quote[done:], False
