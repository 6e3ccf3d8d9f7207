"""Finds a qualifier that is turned round or dropped, in statements that are otherwise alike."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from labels.engine.findings import Finding, changed, quoted
from labels.engine.groups import Named, facing_one, joint_count, length
from labels.engine.language import Term
from labels.engine.results import FlagType, Triage
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NEGATIVE

Side = Sequence[Statement]

# Writers exchange these so freely that a difference is never sure.
_LOOSE = ("likelihood", "pattern", "history", "form", "purpose", "amount", "extent", "process")
# A statement without one of these says less.
_ESSENTIAL = ("irreversible", "death", "at_once", "advanced")
# So does one without a kind of these that stood beside another: "before and during".
_ALTERNATIVES = ("timing", "sex", "age", "severity", "history", "route", "limb", "eye")
# These have contrasts only so that "quickly" may stand for "at once", and "baseline" for "before".
_STAND_INS = ("urgency", "timing")
_SHORTEST_ROOT = 6
_BRIEF = 140  # characters, within which a translation has no room for two such words
_REACH = 28  # characters, between a qualifier and its conjunction


def qualifiers(side: Side) -> list[Named]:
    return [(e, term) for e in side for term in (*e.wording.terms, *e.wording.contrasts)]


def _only_in(side: Side, others: Side) -> list[Named]:
    theirs = {
        (term.kind, term.key)
        for each in others
        for read in (each.wording, each.context, each.lead_in)
        for term in (*read.terms, *read.contrasts)
    }
    return [each for each in qualifiers(side) if (each[1].kind, each[1].key) not in theirs]


def _is_denied(statement: Statement, term: Term) -> bool:
    start, end = statement.wording.clause_at(term.start)
    return any(
        each.key in NEGATIVE and start <= each.start < end and each.start != term.start
        for each in statement.wording.negations
    )


def _beside(statement: Statement, term: Term, reach: int) -> tuple[set[str], set[str]]:
    """The keys of the words before it, and of those after."""
    terms = statement.wording.terms
    places = sorted({each.start for each in terms})
    before = [at for at in places if at < term.start][-reach:]
    after = [at for at in places if at > term.start][:reach]
    return {e.key for e in terms if e.start in before}, {e.key for e in terms if e.start in after}


def _stand_alike(one: Named, other: Named, reach: int) -> bool:
    (a, b), (c, d) = _beside(*one, reach), _beside(*other, reach)
    return bool(a & c or b & d if reach == 1 else (a | b) & (c | d))


def turned(source: Side, target: Side, sources: Side, targets: Side) -> Iterator[Finding]:
    """`sources` and `targets` are wherever else each side may say what the other does."""
    is_translated = source[0].wording.language is not target[0].wording.language
    is_brief = is_translated and source[0].is_weighty and length(source) < _BRIEF
    lost, gained = _only_in(source, [*target, *targets]), _only_in(target, [*source, *sources])
    for one, other in product(lost, gained):
        are_contrasts = [term in each.wording.contrasts for each, term in (one, other)]
        kind = one[1].kind
        if kind != other[1].kind or kind in _STAND_INS or not any(are_contrasts):
            continue
        # "Not if it is cloudy" is "only if it is clear".
        if _is_denied(*one) != _is_denied(*other):
            continue
        is_in_place = _stand_alike(one, other, 1)
        is_near = is_brief or _stand_alike(one, other, 3) or len(one[0].wording.terms) < 5
        # "More sleepy" may be "reduces alertness".
        is_free = (
            kind == "direction"
            and not all(are_contrasts)
            and any(
                each.wording.said(term).lower() in ("more", "less") for each, term in (one, other)
            )
        )
        if is_in_place or (is_near and not is_free):
            is_plain = is_in_place or (is_brief and kind != "direction")
            is_sure = is_plain and kind not in _LOOSE and one[0].is_weighty
            yield changed(FlagType.MEANING, *one, *other, sure=is_sure)
            return
    if not is_translated:
        yield from _prefixed(source[0], target[0])


def _prefixed(source: Statement, target: Statement) -> Iterator[Finding]:
    """Opposites by their form, such as "direct" and "indirect", which need no entry."""
    ours, theirs = (
        {m[0].lower().replace("-", ""): m.span() for m in re.finditer(r"(?:non-)?\w+", e.text)}
        for e in (source, target)
    )
    own_words = [word for word in ours if len(word) >= _SHORTEST_ROOT and word not in theirs]
    for word, pair, way in product(own_words, source.wording.language.opposites, (1, -1)):
        own, opposite = pair[::way]
        root = word.removeprefix(own)
        if not word.startswith(own) or len(root) < _SHORTEST_ROOT:
            continue
        if opposite + root in theirs and opposite + root not in ours:
            one = source, Term("word", f"~{word}", *ours[word])
            other = target, Term("word", f"~{opposite}{root}", *theirs[opposite + root])
            if _is_denied(*one) == _is_denied(*other):
                yield changed(FlagType.MEANING, *one, *other, sure=_stand_alike(one, other, 1))
                return


def dropped(source: Side, target: Side, targets: Side) -> Iterator[Finding]:
    """For a target that has no words to spare, which could stand for the qualifier."""
    gained = {term.kind for _, term in _only_in(target, source)}
    has_fewer = joint_count(source) > joint_count(target)
    for statement, term in _only_in(source, [*target, *targets]):
        if term.kind in _STAND_INS and term not in statement.wording.terms:
            continue
        is_joined = any(
            f" {joint} " in statement.text[max(term.start - _REACH, 0) : term.end + _REACH]
            for joint in statement.wording.language.conjunctions
        )
        is_the_reader = statement.text[: term.start].lower().endswith("your ")
        is_an_alternative = (
            term.kind in _ALTERNATIVES and has_fewer and is_joined and not is_the_reader
        )
        if (term.key in _ESSENTIAL or is_an_alternative) and term.kind not in gained:
            why = f"{quoted(statement, term)} is not here"
            facing = facing_one(statement, target)
            yield Finding(FlagType.MISSING, Triage.UNCLEAR, why, statement, facing, (term,))
            return


def widened(source: Side, target: Side) -> Iterator[Finding]:
    """An indication for people of an age that the source's indications do not name."""
    ages = {term.key for _, term in qualifiers(source) if term.kind == "age"}
    has_a_limit = any(
        q.amount.unit in ("year", "month") for e in source for q in e.wording.measures()
    )
    for statement, term in qualifiers(target):
        is_new = term.kind == "age" and ages and term.key not in ages and not has_a_limit
        if is_new and statement.topic == Topic.INDICATIONS and not _is_denied(statement, term):
            why = f"{quoted(statement, term)} is not in the indications there"
            facing = facing_one(statement, source)
            yield Finding(FlagType.ADDED, Triage.LIKELY_ERROR, why, facing, statement, (), (term,))
            return
