"""Finds a negation that a translation drops or adds, and an obligation that it weakens."""

from collections.abc import Sequence
from itertools import product
from operator import itemgetter

from labels.engine.findings import Finding, changed, error_if, quoted
from labels.engine.groups import Named, distance, facing_place, item_count, length
from labels.engine.language import Term
from labels.engine.results import FlagType
from labels.engine.sequence import Group
from labels.engine.statements import Statement
from labels.engine.wording import NEGATIVE, are_cognates, sound

# What it costs to take one kind of negation for another, and how far apart they may stand.
_ANSWERS = {
    frozenset({"plain"}): (0.0, 1.0),
    frozenset({"implied"}): (-0.2, 1.0),
    frozenset({"possible"}): (-0.1, 0.3),
    frozenset({"plain", "implied"}): (0.15, 0.85),
    frozenset({"plain", "possible"}): (0.25, 0.3),
    frozenset({"implied", "possible"}): (0.1, 0.4),
    frozenset({"prefix"}): (-0.1, 0.7),
    frozenset({"plain", "prefix"}): (0.1, 0.7),
    frozenset({"implied", "prefix"}): (0.05, 0.85),
    frozenset({"possible", "prefix"}): (0.1, 0.3),
}
_FORBIDDING = {"stop", "skip", "only", "except", "maximum", "discard"}


def negation_findings(group: Group) -> list[Finding]:
    ours, theirs = _denials(group.source, group.target), _denials(group.target, group.source)
    costs = []
    for one, other in product(ours, theirs):
        if _is_an_order(*one) and not _may_forbid(*other):
            continue
        cost, reach = _ANSWERS[frozenset((one[1].key, other[1].key))]
        if (apart := distance(one, other, group)) <= reach or length(group.source) < 60:
            costs.append((cost + apart, one, other))
    is_answered = bool(costs)
    for _, one, other in sorted(costs, key=itemgetter(0)):
        if one in ours and other in theirs:
            ours.remove(one)
            theirs.remove(other)
    # One negation may cover several verbs in English, and be repeated in translation.
    repeats = item_count(group.source) if is_answered else 0
    lost, gained = (
        sorted((e for e in side if e[1].key in kinds), key=lambda e: e[1].key != "plain")
        for side, kinds in ((ours, {*NEGATIVE, "prefix"}), (theirs, NEGATIVE))
    )
    if lost and _is_recast(group, lost[0], is_answered):
        lost = lost[1:]
    if lost and (lost[0][1].key != "prefix" or lost[0][0].is_weighty or _is_non(*lost[0])):
        statement, term = lost[0]
        why = f"{quoted(statement, term)} there, and no such negation here"
        target = facing_place(lost[0], group.source, group.target)
        triage = error_if(
            term.key == "plain"
            and statement.is_weighty
            and not (theirs and (is_answered or any(e[1].key != "possible" for e in theirs)))
        )
        return [Finding(FlagType.MEANING, triage, why, statement, target, (term,))]
    if len(gained) > repeats and (
        gained[0][1].key == "plain" or (not ours and gained[0][0].is_weighty)
    ):
        statement, term = gained[0]
        why = f"{quoted(statement, term)} here, and no such negation there"
        source = facing_place(gained[0], group.target, group.source)
        triage = error_if(term.key == "plain" and statement.is_weighty and not ours)
        return [Finding(FlagType.MEANING, triage, why, source, statement, (), (term,))]
    return []


def _is_non(statement: Statement, term: Term) -> bool:
    return statement.wording.said(term).lower() == "non"


def _is_an_order(statement: Statement, term: Term) -> bool:
    """The "not" of "must not", "should not" or "do not"."""
    return term.key == "plain" and any(
        each.key in ("forbidden", "barred") and each.start <= term.start < each.end
        for each in statement.wording.obligations
    )


def _may_forbid(statement: Statement, term: Term) -> bool:
    """Of the words that only may be a negation, "stop", "only" and "at most" can."""
    read = statement.wording
    keys = {each.key for each in (*read.terms, *read.contrasts) if each.start == term.start}
    is_a_limit = any(each.direction and each.start > term.start for each in read.quantities)
    is_a_bar = any(each.start <= term.start < each.end for each in read.obligations)
    is_a_bar = is_a_bar or " " in read.said(term)
    return term.key in NEGATIVE or is_a_limit or is_a_bar or bool(keys & _FORBIDDING)


def _is_recast(group: Group, lost: Named, is_answered: bool) -> bool:
    """ "Not … unless" may be "only if", and two negations one "neither … nor"."""
    ours, theirs = (
        {term.key for each in side for term in each.wording.contrasts}
        for side in (group.source, group.target)
    )
    is_doubled = any(
        each.wording.said(term).lower() in ("weder", "ni")
        for each in group.target
        for term in each.wording.negations
    )
    is_an_only = "except" in ours - theirs and "only" in theirs - ours
    is_second = lost[1] is not lost[0].wording.negations[0]
    return is_an_only or (is_doubled and is_answered and is_second)


def _denials(side: Sequence[Statement], other: Sequence[Statement]) -> list[Named]:
    """Its negations, less the words that only may be one and that the other side has too."""
    found: list[Named] = []
    for statement in side:
        read = statement.wording
        for term in read.negations_beside(frozenset().union(*(e.wording.keys for e in other))):
            said = read.said(term).lower()
            keys = {each.key for each in read.terms if each.start == term.start}
            is_weak = term.key == "possible" and term in read.negations
            is_translated = is_weak and any(
                keys & each.wording.keys
                or (
                    len(said) > 5 and any(are_cognates(sound(said), e) for e in each.wording.sounds)
                )
                for each in other
            )
            is_translated = is_translated or (
                term.key == "prefix"
                and len(said) > 8
                and any(e[:7] == sound(said)[:7] for each in other for e in each.wording.sounds)
            )
            # "Neither … nor" is one negation.
            is_second = said in ("ni", "nor") and (
                any(each is statement and t.key == "plain" for each, t in found)
                or f" {said} " not in read.text[term.end :]
            )
            if not is_translated and not is_second and not _is_a_limit(statement, term, other):
                found.append((statement, term))
    return found


def _is_a_limit(statement: Statement, term: Term, other: Sequence[Statement]) -> bool:
    """Whether it is only part of a limit that the other side has too: "not above" is "below"."""
    theirs = [each for one in other for each in one.wording.quantities if each.direction]
    limits = [each for each in statement.wording.quantities if 0 < each.start - term.start < 20]
    if term.key == "possible":
        return any(each.direction == their.direction for each in limits for their in theirs)
    is_denied = any(each.key == "plain" for one in other for each in one.wording.negations)
    return not is_denied and any(
        each.amount == their.amount
        and each.direction == (their.direction if each.comparator in "≤≥" else -their.direction)
        for each in limits
        for their in theirs
    )


def obligation_findings(group: Group) -> list[Finding]:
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
                is_new = key not in ours
                is_spare = strong == "required" and _count(group.target, key) > _count(
                    group.source, key
                )
                if key in theirs and (is_new or is_spare):
                    sure = is_sure and is_new
                    return [changed(FlagType.MEANING, *ours[strong], *theirs[key], sure=sure)]
    return []


def _count(side: Sequence[Statement], obligation: str) -> int:
    return sum(term.key == obligation for each in side for term in each.wording.obligations)
