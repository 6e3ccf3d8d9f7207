"""Finds the same figures or words, attached to another column, period or passage."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from labels.engine.findings import Finding, error_if
from labels.engine.pairs import Pair
from labels.engine.quantities import Weight, quantities_in
from labels.engine.results import FlagType, Link, Triage
from labels.engine.statements import Statement, Topic, statements

_MARK = re.compile("[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏ†‡]")

_Counterparts = dict[Statement, list[Statement]]


def misplaced(pair: Pair, links: Sequence[Link]) -> Iterator[Finding]:
    if pair.target.role.is_lay and not pair.is_translation:
        return
    ours, theirs = statements(pair.source), statements(pair.target)
    sources, targets = ({each.passage.index: each for each in side} for side in (ours, theirs))
    counterparts: _Counterparts = defaultdict(list)
    for link in links:
        linked = [targets[index] for index in link.target if index in targets]
        for source in (sources[index] for index in link.source if index in sources):
            counterparts[source] = _likest(source, linked)
    for source, rows in counterparts.items():
        if source.passage.columns:
            crossed = [_crossed(source, row, is_translation=pair.is_translation) for row in rows]
            yield from filter(None, crossed[:1] if all(crossed) else ())
        if rows and source.topic != Topic.BACKGROUND:
            yield from _other_periods(source, rows)
    yield from _moved_notes(_notes(ours), _notes(theirs), counterparts)


def _likest(source: Statement, linked: Sequence[Statement]) -> list[Statement]:
    def words(each: Statement) -> Counter[str]:
        return Counter(re.findall(r"\w+", each.text.lower()))

    shared = [(words(source) & words(each)).total() for each in linked]
    return [each for each, count in zip(linked, shared, strict=True) if count == max(shared)]


def _crossed(source: Statement, target: Statement, *, is_translation: bool) -> Finding | None:
    one, other = source.passage, target.passage
    if len({*map(len, (one.cells, one.columns, other.cells, other.columns))}) > 1:
        return None
    heads, their_heads = ([head.lower() for head in each.columns] for each in (one, other))
    # Columns may change places, if their heads go with them.
    places = [
        at if is_translation else _column(head, at, their_heads) for at, head in enumerate(heads)
    ]
    if len(set(places)) < len(places):
        places = list(range(len(heads)))
    was = [_content(cell, source) for cell in one.cells]
    now = [_content(other.cells[at], target) for at in places]
    changed = [at for at in range(len(was)) if was[at] != now[at]]
    moves = [(at, to) for at in changed for to in changed if was[at] and was[at] == now[to]]
    if not moves or (len(moves) == 1 and now[moves[0][0]]):
        return None
    at, to = moves[0]
    why = (
        f"“{one.cells[at]}” is under “{one.columns[at]}” there, "
        f"and under “{other.columns[places[to]]}” here"
    )
    is_sure = (is_translation or heads[at] in their_heads) and source.topic != Topic.BACKGROUND
    kind = FlagType.MEANING if isinstance(was[at], str) else FlagType.NUMBER
    return Finding(kind, error_if(is_sure), why, source, target)


def _column(head: str, at: int, heads: Sequence[str]) -> int:
    """The one whose head is most alike, and of those the nearest."""

    def likeness(place: int) -> tuple[float, int]:
        ours, theirs = ({word[:6] for word in re.findall(r"\w+", e)} for e in (head, heads[place]))
        return len(ours & theirs) / (len(ours | theirs) or 1), -abs(place - at)

    return max(range(len(heads)), key=likeness)


def _content(cell: str, row: Statement) -> str | tuple[float, ...]:
    """Its figures, which a translation keeps, or else its words."""
    found = quantities_in(cell, row.wording.language)
    return tuple(each.amount.value for each in found if each.weight == Weight.FIRM) or cell.lower()


def _other_periods(source: Statement, targets: Sequence[Statement]) -> Iterator[Finding]:
    """ "Day 2" and "Week 2" have the same figure, and no unit after it."""
    ours, theirs = _periods(source), _periods(targets[0])
    for period, was in ours.items():
        if all(period not in _periods(each) for each in targets):
            for other, now in theirs.items():
                if other[1] == period[1] and other not in ours:
                    why = f"“{was}” there, “{now}” here"
                    yield Finding(FlagType.NUMBER, Triage.LIKELY_ERROR, why, source, targets[0])


def _periods(statement: Statement) -> dict[tuple[str, str], str]:
    units = statement.wording.language.numbers.get("units", {})
    return {
        (unit, match["number"]): match[0]
        for unit in ("hour", "day", "week", "month")
        if unit in units
        for match in re.finditer(rf"\b(?:{units[unit]}) (?P<number>\d+)\b", statement.text, re.I)
        if not any(
            q.amount.unit for q in statement.wording.quantities if q.start == match.start("number")
        )
    }


def _notes(side: Sequence[Statement]) -> _Counterparts:
    """Each footnote, with the statements that refer to it."""
    notes: _Counterparts = {}
    marked: _Counterparts = {}
    by_mark: dict[str, list[Statement]] = defaultdict(list)
    paragraph: list[Statement] = []
    for each in side:
        quote = each.passage.quote
        if each.passage.is_footnote:
            notes[each] = paragraph
        elif mark := _MARK.match(quote):
            marked[each] = [e for e in by_mark.pop(mark[0], []) if e.section is each.section]
        else:
            is_same = paragraph and paragraph[0].passage.paragraph == each.passage.paragraph
            paragraph = [*paragraph, each] if is_same else [each]
            for found in set(_MARK.findall(quote)):
                by_mark[found].append(each)
    return notes | marked


def _moved_notes(
    ours: _Counterparts, theirs: _Counterparts, counterparts: _Counterparts
) -> Iterator[Finding]:
    for note, anchors in ours.items():
        same = [each for each in counterparts[note] if theirs.get(each)]
        expected = {each for anchor in anchors for each in counterparts[anchor]}
        if same and expected and not any(expected.intersection(theirs[each]) for each in same):
            there, here = anchors[-1].text[:80], theirs[same[0]][-1].text[:80]
            why = f"This note belongs to “{there}” there, and to “{here}” here"
            yield Finding(FlagType.MEANING, Triage.UNCLEAR, why, note, same[0])
