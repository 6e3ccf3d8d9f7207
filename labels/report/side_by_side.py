"""How two documents, and two quotes, are laid beside each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from labels.engine.documents import Document, Kind
from labels.engine.pairs import Pair
from labels.engine.results import Compared, Link, Side
from labels.engine.statements import Topic, section_topics

Row = tuple[Sequence[int], Sequence[int]]
_Beside = dict[int | None, list[int]]  # by the index of a passage that has a counterpart


def aligned(links: Sequence[Link], source: Document, target: Document) -> list[Row]:
    """In the source's order. A passage with no counterpart stays with its neighbours."""
    heads, tails = _unlinked(source, {index for link in links for index in link.source})
    leading, trailing = _unlinked(target, {index for link in links for index in link.target})
    starting = defaultdict(list)
    for link in links:
        starting[min(link.source, default=None)].append(link)
    rows: list[Row] = [((), trailing.pop(None, []))]
    rows += [((each,), ()) for each in tails.pop(None, [])]
    for start in (*(passage.index for passage in source.passages()), None):
        for link in starting[start]:
            rows.append((_taken(heads, link.source), _taken(leading, link.target)))
            rows.append((link.source, link.target))
            rows += [((each,), ()) for each in _taken(tails, link.source)]
            rows.append(((), _taken(trailing, link.target)))
    return [(left, right) for left, right in rows if left or right]


def _unlinked(document: Document, linked: set[int]) -> tuple[_Beside, _Beside]:
    """The subheadings and column titles above each linked passage, and what else follows it."""
    leading: _Beside = {}
    trailing: _Beside = defaultdict(list)
    last = None
    for section in document.sections:
        titles: list[int] = []
        for passage in section.passages:
            if passage.index in linked:
                last, leading[passage.index], titles = passage.index, titles, []
            elif passage.kind == Kind.LINE or (passage.cells and not passage.columns):
                titles.append(passage.index)
            else:
                trailing[last] += [*titles, passage.index]
                titles = []
        trailing[last] += titles
    return leading, trailing


def _taken(beside: _Beside, indexes: Iterable[int]) -> list[int]:
    return [each for index in indexes for each in beside.pop(index, [])]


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
    rows = aligned(pair.links, source, target)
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
