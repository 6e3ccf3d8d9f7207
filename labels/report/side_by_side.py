"""How two documents, and two quotes, are laid beside each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from labels.engine.documents import Document
from labels.engine.pairs import Pair
from labels.engine.results import Compared, Link, Side
from labels.engine.statements import Topic, section_topics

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


def layout(pair: Compared, source: Document, target: Document) -> dict[str, Any]:
    """As JSON. A cell lists [index, text, whether it was compared]. A heading has no index."""
    is_translation = Pair(source, target).is_translation
    left, right = _Column(source, is_translation), _Column(target, is_translation)
    rows = aligned(pair.links, left.passages, right.passages)
    return {
        "languages": [source.language, target.language],
        "rows": [[left.cell(ours), right.cell(theirs)] for ours, theirs in rows],
    }


class _Column:
    def __init__(self, document: Document, is_translation: bool) -> None:
        self.passages = {
            passage.index: (section, passage, is_translation or topic != Topic.BACKGROUND)
            for section, topic in zip(document.sections, section_topics(document), strict=True)
            for passage in section.passages
        }
        self._section: object = None

    def cell(self, indexes: Iterable[int]) -> list[list[Any]]:
        entries: list[list[Any]] = []
        for index in indexes:
            section, passage, is_compared = self.passages[index]
            if section is not self._section:
                self._section = section
                entries.append([None, f"{section.number} {section.heading}".strip(), is_compared])
            entries.append([index, passage.text, is_compared])
        return entries
