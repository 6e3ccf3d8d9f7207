"""The groups of a translation's statements and the original's, section by section."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from labels.engine.documents import Document, Kind
from labels.engine.language import Term
from labels.engine.sequence import Group, aligned
from labels.engine.statements import Statement, statements
from labels.engine.vectors import Vectors
from labels.engine.wording import NEGATIVE

Named = tuple[Statement, Term]


def groups_by_section(
    source: Document, target: Document, vectors: Vectors
) -> Iterator[list[Group]]:
    vectors.fetch(each.gist for document in (source, target) for each in statements(document))
    for ours, theirs in _sections(source, target):
        yield _absorbed(_paired_gaps(_parted(aligned(ours, theirs, vectors))))


def _sections(source: Document, target: Document) -> Iterator[tuple[list[Statement], ...]]:
    """By number. A section that only one of them has runs on from the one before."""
    numbered = [_numbers(each) for each in (source, target)]
    shared = {*numbered[0].values()} & {*numbered[1].values()}
    runs: defaultdict[object, tuple[list[Statement], ...]] = defaultdict(lambda: ([], []))
    for side, document in enumerate((source, target)):
        run, of_section = None, {}
        for section in document.sections:
            number = numbered[side].get(id(section))
            run = of_section[section.number, section.place] = number if number in shared else run
        for each in statements(document):
            runs[of_section[each.section.number, each.section.place]][side].append(each)
    yield from runs.values()


def _numbers(document: Document) -> dict[int, tuple[str, int]]:
    seen: Counter[str] = Counter()
    numbers = {}
    for section in document.sections:
        if section.number:
            seen[section.number] += 1
            numbers[id(section)] = section.number, seen[section.number]
    return numbers


def _parted(groups: Sequence[Group]) -> Iterator[Group]:
    """A short sentence that was left out hardly spoils the fit of its neighbour's group."""
    for group in groups:
        source, target = group.source, group.target
        own, other = (source, target) if len(source) > len(target) else (target, source)
        strays = [
            each for each in own if len(own) > len(other) > 0 and _is_a_stray(each, own, other)
        ]
        if len(strays) != 1:
            yield group
            continue
        rest = tuple(each for each in own if each not in strays)
        yield Group(rest, other, group.fit) if own is source else Group(other, rest, group.fit)
        yield Group((*strays,), ()) if own is source else Group((), (*strays,))


def _is_a_stray(one: Statement, own: Sequence[Statement], other: Sequence[Statement]) -> bool:
    rest = [each for each in own if each is not one]
    wanted = _counted(one) - Counter({"not": 9})
    spare = sum(map(_counted, other), Counter()) - sum(map(_counted, rest), Counter())
    is_known = other[0].wording.language.is_known and one.wording.language.is_known
    has_no_room = length(other) - length(rest) < 0.6 * length([one]) + 10
    return (
        is_known
        and bool(wanted)
        and not wanted & spare
        and has_no_room
        and one.passage.kind != Kind.LINE
    )


def _paired_gaps(groups: Iterable[Group]) -> list[Group]:
    """Two lone statements in the same place stand for each other, however unlike they are."""
    paired: list[Group] = []
    for group in groups:
        last = paired[-1] if paired else Group((), ())
        if len(last.source + group.source) == len(last.target + group.target) == 1 and (
            len(last.source + last.target) == 1
        ):
            paired[-1] = Group(last.source + group.source, last.target + group.target)
        else:
            paired.append(group)
    return paired


def _absorbed(groups: Sequence[Group]) -> list[Group]:
    """A lone statement joins its neighbour, if the other side of that has its words to spare."""
    joined = list(groups)
    for at in reversed(range(len(joined))):
        lone = joined[at]
        for beside in (at - 1, at + 1):
            if (lone.source and lone.target) or not 0 <= beside < len(joined):
                continue
            group = joined[beside]
            own, other = (group.source, group.target)[:: 1 if lone.source else -1]
            if own and other and _is_within((lone.source + lone.target)[0], own, other):
                first, second = (group, lone) if beside < at else (lone, group)
                both = Group(first.source + second.source, first.target + second.target, group.fit)
                joined[min(at, beside) : max(at, beside) + 1] = [both]
                break
    return joined


def _is_within(lone: Statement, own: Sequence[Statement], other: Sequence[Statement]) -> bool:
    spare = sum(map(_counted, other), Counter()) - sum(map(_counted, own), Counter())
    wanted = _counted(lone)
    room = (length(other) - length(own)) / length([lone])
    is_beside = any(each.passage.paragraph == lone.passage.paragraph for each in own)
    found = (wanted & spare).total() / wanted.total() if wanted else 0.5
    is_found = found > 0.6 and (room > 0.3 or wanted.total() > 2)
    return is_found or (is_beside and room > 0.5 and found > 0.3)


def _counted(statement: Statement) -> Counter[str]:
    read = statement.wording
    return Counter(
        [term.key for term in read.terms if term.key[0] != "~" and term.key != "take"]
        + [term.key for term in read.figures]
        + ["not" for each in read.negations if each.key in NEGATIVE]
    )


def facing_one(statement: Statement, other: Sequence[Statement]) -> Statement:
    keys = statement.wording.keys
    return max(other, key=lambda each: len(each.wording.keys & keys))


def facing_place(named: Named, own: Sequence[Statement], other: Sequence[Statement]) -> Statement:
    """The one that stands where this term does, if one sentence became several."""
    statement, term = named
    if len(own) >= len(other):
        return facing_one(statement, other)
    place = sum(len(each.text) for each in own[: own.index(statement)]) + term.end
    ends = list(accumulate(len(each.text) for each in other))
    return other[bisect_left(ends, ends[-1] * place / sum(len(each.text) for each in own))]


def distance(one: Named, other: Named, group: Group) -> float:
    """Between their places, each as a share of its side of the group."""
    ours, theirs = (
        (sum(len(each.text) for each in side[: side.index(statement)]) + term.start)
        / sum(len(each.text) for each in side)
        for (statement, term), side in ((one, group.source), (other, group.target))
    )
    return abs(ours - theirs)


def joint_count(side: Sequence[Statement]) -> int:
    joints = side[0].wording.language.conjunctions
    return sum(word in joints for each in side for word in each.text.split())


def item_count(side: Sequence[Statement]) -> int:
    return joint_count(side) + sum(len(re.findall(r"(?<!-)[,;|] ", each.text)) for each in side)


def length(side: Sequence[Statement]) -> float:
    return sum(len(each.text) for each in side) / side[0].wording.language.length
