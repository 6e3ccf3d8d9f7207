"""Compares a translation with its original: every section, in order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from labels.engine.documents import Document, Kind
from labels.engine.findings import Comparison, Finding, changed, error_if, quoted
from labels.engine.language import Term
from labels.engine.numbers import translated_numbers
from labels.engine.results import FlagType, Link, Triage
from labels.engine.sequence import Group, aligned
from labels.engine.statements import Statement, Topic, own_names, statements
from labels.engine.vectors import Vectors
from labels.engine.wording import NAMED, PLAIN, akin, are_cognates, sound

_LONGEST_RATIO = 1.6
_DOUBTFUL_FIT = 0.08

_COUNTED = ("direction", "timing", "frequency", "severity")
_SIDES = attrgetter("source"), attrgetter("target")

Named = tuple[Statement, Term]


def compare_translation(source: Document, target: Document, vectors: Vectors) -> Comparison:
    ours, theirs = statements(source), statements(target)
    vectors.fetch(each.gist for each in (*ours, *theirs))
    names = own_names(source, target)
    findings: list[Finding] = []
    links = []
    for left, right in _sections(source, target):
        groups = _absorbed(_paired_gaps(_parted(aligned(left, right, vectors))))
        for at, group in enumerate(groups):
            around = groups[max(at - 1, 0) : at + 2]
            if group.source and group.target:
                findings += _differences(group, around, names)
                indexes = (tuple(e.passage.index for e in s) for s in (group.source, group.target))
                links.append(Link(*indexes))
            else:
                findings += _gap(group, groups[at::-1] + groups[at:])
    words = sum(len(each.text.split()) for each in theirs)
    return Comparison(tuple(findings), tuple(links), words)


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
    has_no_room = _length(other) - _length(rest) < 0.6 * _length([one]) + 10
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
    room = (_length(other) - _length(own)) / _length([lone])
    is_beside = any(each.passage.paragraph == lone.passage.paragraph for each in own)
    found = (wanted & spare).total() / wanted.total() if wanted else 0.5
    is_found = found > 0.6 and (room > 0.3 or wanted.total() > 2)
    return is_found or (is_beside and room > 0.5 and found > 0.3)


def _counted(statement: Statement) -> Counter[str]:
    read = statement.wording
    return Counter(
        [term.key for term in read.terms if term.key[0] != "~" and term.key != "take"]
        + [str(each.amount.value) for each in read.quantities if each.weight]
        + ["not" for each in read.negations if each.key != "possible"]
    )


def _gap(group: Group, nearest_first: Sequence[Group]) -> Iterator[Finding]:
    (lone,) = group.source + group.target
    others = (each.target if group.source else each.source for each in nearest_first)
    near = next((each[-1] for each in others if each), None)
    if not re.search(r"[^\W\d_]{3}|\d", lone.text):
        return
    is_sure = lone.passage.kind != Kind.LINE or _names_something(lone) or len(lone.text.split()) > 5
    is_sure = is_sure and lone.is_weighty and not re.match(r"\S+ ?= |.*https?://", lone.text)
    if group.source:
        why = "The translation has no counterpart of this"
        yield Finding(FlagType.MISSING, error_if(is_sure), why, lone, None, near=near)
    else:
        why = "The original has no counterpart of this"
        yield Finding(FlagType.ADDED, error_if(is_sure), why, None, lone, near=near)


def _names_something(statement: Statement) -> bool:
    return any(term.kind in NAMED for term in statement.wording.terms)


def _differences(group: Group, around: Sequence[Group], names: frozenset[str]) -> Iterator[Finding]:
    source, target = group.source, group.target
    beside = [each for each in around if each is not group]
    sources, targets = ([s for each in beside for s in side(each)] for side in _SIDES)
    found = list(translated_numbers(source, target, sources, targets))
    if target[0].wording.language.is_known:
        found += _columns(source[0], target[0])
        found += _negations(group) or _obligations(group)
        found += _terms(group, around, names)
    yield from found or _bulk(group)


def _columns(source: Statement, target: Statement) -> list[Finding]:
    """In a table of frequencies, the column that a reaction stands in is what it says."""
    ours, theirs = (
        [any(map(str.isalnum, cell)) for cell in e.passage.cells] for e in (source, target)
    )
    has_frequencies = source.topic == Topic.REACTIONS and len(ours) == len(theirs) > 3
    if has_frequencies and ours[1:] != theirs[1:]:
        why = "The entries of this row stand in other columns"
        return [Finding(FlagType.MEANING, Triage.LIKELY_ERROR, why, source, target)]
    return []


def _negations(group: Group) -> list[Finding]:
    ours, theirs = (
        [(each, term) for each in side for term in each.wording.negations]
        for side in (group.source, group.target)
    )
    for one, other in ((ours, theirs), (theirs, ours)):
        plain = _once_a_clause([each for each in one if each[1].key == "plain"])
        implied = [each for each in one if each[1].key == "implied"]
        answers = [each for each in other if each[1].key != "possible"]
        possible = [each for each in other if each[1].key == "possible"]
        unanswered = len(plain) - len(answers)
        possible = [each for each in possible if not _has_twin(each, one)]
        if answers and one is theirs:
            # One negation may cover two verbs in English, and be said twice in translation.
            unanswered -= _items(group.source)
        if unanswered > len(possible) or (implied and not plain and not other):
            statement, term = (plain or implied)[-1]
            is_sure = bool(plain) and statement.is_weighty
            if one is ours:
                why = f"{quoted(statement, term)} there, and no such negation here"
                target = _facing(statement, group.source, group.target)
                return [
                    Finding(FlagType.MEANING, error_if(is_sure), why, statement, target, (term,))
                ]
            why = f"{quoted(statement, term)} here, and no such negation there"
            source = _facing(statement, group.target, group.source)
            return [
                Finding(FlagType.MEANING, error_if(is_sure), why, source, statement, (), (term,))
            ]
    return []


def _has_twin(named: Named, negations: Sequence[Named]) -> bool:
    """Whether it only translates a word that is no plain negation either, such as "stop"."""

    def keys(statement: Statement, term: Term) -> set[str]:
        return {each.key for each in statement.wording.terms if each.start == term.start}

    return any(keys(*named) & keys(*each) for each in negations if each[1].key != "plain")


def _once_a_clause(negations: Sequence[Named]) -> list[Named]:
    """ "Neither … nor" is one negation."""
    paired = {"ni", "nor"}
    kept: list[Named] = []
    for statement, term in negations:
        if not (kept and kept[-1][0] is statement and statement.wording.said(term) in paired):
            kept.append((statement, term))
    return kept


def _facing(
    statement: Statement, own: Sequence[Statement], other: Sequence[Statement]
) -> Statement:
    keys = statement.wording.keys
    return max(other, key=lambda each: len(each.wording.keys & keys))


def _obligations(group: Group) -> list[Finding]:
    ours, theirs = (
        {term.key: (each, term) for each in side for term in each.wording.obligations}
        for side in (group.source, group.target)
    )
    for strong, kept, weak, is_sure in (
        ("forbidden", ("forbidden",), ("caution", "discouraged"), True),
        ("barred", ("forbidden", "barred", "discouraged"), ("caution",), True),
        ("required", ("required", "expected", "forbidden", "advised"), ("optional",), True),
        ("expected", ("required", "expected", "forbidden", "advised"), ("optional",), False),
        ("forbidden", ("forbidden",), ("barred",), False),
    ):
        if strong in ours and not theirs.keys() & kept:
            for key in weak:
                if key in theirs and key not in ours:
                    return [changed(FlagType.MEANING, *ours[strong], *theirs[key], sure=is_sure)]
    return []


def _terms(group: Group, around: Sequence[Group], names: frozenset[str]) -> Iterator[Finding]:
    lost = _surplus(group.source, group.target, names)
    gained = _surplus(group.target, group.source, names)
    if swaps := [(one, other) for one in lost for other in gained if _replaces(one, other, group)]:
        one, other = min(swaps, key=lambda swap: _distance(*swap, group))
        is_alike = one[1].kind == other[1].kind and not (
            one[1].kind == "condition" and one[0].document.role.is_lay
        )
        is_plain = (is_alike or len(one[0].text) < 70) and not (
            one[1].key[0] == other[1].key[0] == "~" and one[1].kind == "condition"
        )
        yield changed(FlagType.MEANING, *one, *other, sure=is_plain and one[0].is_weighty)
        return
    for one, own, other, kind in (
        (lost, group.source, [e for each in around for e in each.target], FlagType.MISSING),
        (gained, group.target, [e for each in around for e in each.source], FlagType.ADDED),
    ):
        facing = group.target if kind == FlagType.MISSING else group.source
        is_shorter = _items(own) > _items(facing)
        absent = [
            (statement, term)
            for statement, term in one
            if (
                term.kind in NAMED
                or (term.kind == "precaution" and statement.topic != Topic.DOSING)
                or is_shorter
            )
            and term.kind in (*NAMED, "precaution")
            and not _is_said(statement, term, facing if is_shorter else other)
            and not _is_partly_said(statement, term, facing)
            and (
                (is_shorter and _is_an_item(statement, term))
                or _length(own) > 1.25 * _length(facing) + 10
            )
        ]
        if absent:
            statement, term = absent[0]
            partner = _facing(statement, own, facing)
            triage = error_if(
                is_shorter
                and _length(own) > _length(facing) + 3
                and _is_an_item(statement, term)
                and statement.is_weighty
                and (term.key[0] != "~" or term.kind == "substance")
            )
            if kind == FlagType.MISSING:
                why = f"{quoted(statement, term)} is not in the translation"
                yield Finding(kind, triage, why, statement, partner, (term,))
            else:
                why = f"{quoted(statement, term)} is not in the original"
                yield Finding(kind, triage, why, partner, statement, (), (term,))


def _replaces(one: Named, other: Named, group: Group) -> bool:
    (source, was), (target, now) = one, other
    if was.kind != now.kind and not ({was.kind, now.kind} <= NAMED and _is_an_item(*one)):
        return False
    if (
        was.kind in NAMED
        and _is_partly_said(*one, group.target)
        and _is_partly_said(*other, group.source)
    ):
        return False
    is_long = min(len(source.text), len(target.text)) > 130
    is_turned = (
        len(source.wording.negations) != len(target.wording.negations) and was.kind == "action"
    )
    return not is_turned and _distance(one, other, group) < (0.3 if is_long else 1)


def _distance(one: Named, other: Named, group: Group) -> float:
    """Between their places, each as a share of its side of the group."""
    ours, theirs = (
        (sum(len(each.text) for each in side[: side.index(statement)]) + term.start)
        / sum(len(each.text) for each in side)
        for (statement, term), side in ((one, group.source), (other, group.target))
    )
    return abs(ours - theirs)


def _surplus(
    side: Sequence[Statement], other: Sequence[Statement], names: frozenset[str]
) -> list[Named]:
    """The terms that this side has, or has more often."""
    spare = Counter(term.key for each in side for term in each.wording.terms)
    spare -= Counter(term.key for each in other for term in each.wording.terms)
    return [
        (statement, term)
        for statement in side
        for term in statement.wording.terms
        if term.key in spare
        and term.kind not in PLAIN
        and term.key not in names
        and (term.kind in _COUNTED or not _is_said(statement, term, other))
    ]


def _is_said(statement: Statement, term: Term, others: Sequence[Statement]) -> bool:
    if any(akin(term.key) & each.wording.keys for each in others):
        return True
    word = sound(statement.wording.said(term))
    if term.kind == "code":
        return any(word in each.wording.sounds for each in others)
    return term.kind in NAMED and any(
        are_cognates(word, theirs) for each in others for theirs in each.wording.sounds
    )


def _is_partly_said(statement: Statement, term: Term, others: Sequence[Statement]) -> bool:
    """One word may be several terms, of which the other language's entries know fewer."""
    return any(
        each.start < term.end and term.start < each.end and each.kind in NAMED
        for each in statement.wording.terms
        if any(each.key in other.wording.keys for other in others)
    )


def _joints(side: Sequence[Statement]) -> int:
    joints = side[0].wording.language.conjunctions
    return sum(word in joints for each in side for word in each.text.split())


def _items(side: Sequence[Statement]) -> int:
    return _joints(side) + sum(len(re.findall(r"(?<!-)[,;|] ", each.text)) for each in side)


def _is_an_item(statement: Statement, term: Term) -> bool:
    """Whether it stands in a list, with at most a few words of its own."""
    joints = "|".join(map(re.escape, statement.wording.language.conjunctions))
    parts = rf"[,;:|().]| (?:{joints}) "
    before = re.split(parts, statement.text[: term.start])[-1]
    after = re.split(parts, statement.text[term.end :])[0]
    return len(before.split()) + len(after.split()) <= 2


def _length(side: Sequence[Statement]) -> float:
    return sum(len(each.text) for each in side) / side[0].wording.language.length


def _shares_no_name(group: Group) -> bool:
    names = [(e, term) for e in group.source for term in e.wording.terms if term.kind in NAMED]
    is_read = group.target[0].wording.language.is_known
    places = {term.start for _, term in names}
    return is_read and len(places) > 1 and not any(_is_said(*e, group.target) for e in names)


def _bulk(group: Group) -> Iterator[Finding]:
    """What no rule names may still show in the length, or in the model's opinion."""
    ours, theirs = _length(group.source) + 25, _length(group.target) + 25
    source, target = group.source[-1], group.target[-1]
    if ours > _LONGEST_RATIO * theirs:
        why = "The translation is much shorter, so part of this may be left out"
        yield Finding(FlagType.MISSING, Triage.UNCLEAR, why, source, target)
    elif theirs > _LONGEST_RATIO * ours:
        why = "The translation is much longer, so it may say more"
        yield Finding(FlagType.ADDED, Triage.UNCLEAR, why, source, target)
    elif ours > 50 and (group.fit < _DOUBTFUL_FIT or _shares_no_name(group)):
        why = "These stand in the same place, and may not say the same"
        yield Finding(FlagType.MEANING, Triage.UNCLEAR, why, source, target)
