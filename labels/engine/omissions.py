"""Finds what a statement has and its rewording lacks: a quantity, a name, an item or a clause."""

from collections.abc import Iterator, Sequence

from labels.engine import claims
from labels.engine.claims import LISTED, REPEATS
from labels.engine.coverage import View
from labels.engine.findings import Finding, quoted
from labels.engine.language import Term
from labels.engine.measures import lone_numbers
from labels.engine.results import FlagType
from labels.engine.rewording import (
    Clause,
    clauses,
    directed,
    is_a_gloss,
    is_partly_held,
    items,
    span,
)
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NAMED

# The words that differ, and whether that is surely an error.
_Omission = tuple[Sequence[Term], bool]
_NONE: _Omission = (), False
_LIMITS = ("severity", "potency", "age", "course", "regimen")


def omissions(
    view: View, statement: Statement, *, is_forward: bool, is_lay: bool
) -> Iterator[Finding]:
    topic = statement.topic
    is_a_period = any(each.dimension == "[time]" for each in statement.wording.measures())
    is_advice = is_a_period and statement.wording.keys & {"contraception", "lactation", "missed"}
    is_for_doctors = is_forward and is_lay and topic != Topic.STORAGE and not is_advice
    if not is_for_doctors:
        for finding in lone_numbers(view, statement, is_forward=is_forward):
            yield claims.unless_of_a_trial(finding, statement)
            return
    is_stored = topic == Topic.STORAGE or (is_lay and topic == Topic.UNKNOWN)
    if is_stored and claims.is_a_storage_rule(statement):
        parts, is_sure = _precautions(view, statement, is_forward)
        is_sure = is_sure and is_forward
    elif topic in REPEATS or (is_lay and topic != Topic.CONTRAINDICATIONS):
        parts, is_sure = _medicines(view, statement, is_forward)
    else:
        parts, is_sure = _words(view, statement, is_forward, is_lay)
    if parts:
        where = "here" if is_forward else "in the document that this follows"
        why = f"{quoted(statement, *parts)} is not {where}"
        kind = FlagType.MISSING if is_forward else FlagType.ADDED
        yield directed(is_forward, kind, is_sure, why, (statement, parts), view.best(statement))


def _spare(view: View, statement: Statement) -> list[Term]:
    """The rewording's words that could stand for what it lacks."""
    other = view.best(statement)
    ours = [statement, *view.other.cover(other).statements]
    return [term for term in view.other.residue(other, ours) if term.kind != "plain"]


def _is_bare(view: View, statement: Statement) -> bool:
    spare = _spare(view, statement)
    return not spare or (len(spare) == 1 and len(view.best(statement).wording.terms) > 7)


def _precautions(view: View, statement: Statement, is_forward: bool) -> _Omission:
    stored = [
        each for each in view.other.statements if each.topic in (Topic.STORAGE, Topic.UNKNOWN)
    ]
    stored += view.cover(statement).statements
    lost = [
        term
        for term in statement.wording.terms
        if term.kind == "precaution"
        and view.holding(term.key, stored) < 0.7
        # Its temperatures say as much.
        and not (term.key == "refrigerate" and statement.wording.figures)
    ]
    # The pack is only the means, where what it protects from is said.
    has_an_end = len(lost) < sum(term.kind == "precaution" for term in statement.wording.terms)
    if has_an_end and {term.key for term in lost} == {"original_pack"}:
        is_named = any("~container" in each.wording.keys for each in stored)
        return _NONE if is_named or not is_forward else (lost, False)
    return lost, _is_bare(view, statement) or not view.cover(statement).is_claimed


def _medicines(view: View, statement: Statement, is_forward: bool) -> _Omission:
    """A summary or a leaflet has its own words, but no medicines of its own."""
    every = view.other.statements
    names = [
        term
        for term in view.terms(statement)
        if term.kind in NAMED and view.holding(term.key, every) < (0.6 if is_forward else 0.45)
        and not is_partly_held(view, statement, term)
    ]  # fmt: skip
    if is_forward:
        acts = [
            t
            for t in statement.wording.terms
            if t.key in claims.FOR_PATIENTS and t.kind == "precaution"
        ]
        if lost := [term for term in acts if view.holding(term.key, every) < 0.7]:
            return lost, not any(view.holding(term.key, every) > 0.9 for term in acts)
        drugs = [term for term in names if term.kind == "substance"]
        alone = [
            t
            for t in drugs
            if any(e.within([t]) and len({x.start for x in e.terms}) < 4 for e in items(statement))
        ]
        return alone if statement.topic == Topic.INTERACTIONS else (), False
    is_a_repeat = statement.topic in REPEATS
    names = [term for term in names if not is_a_gloss(statement, term)]
    return [t for t in names if t.kind == "substance" or (is_a_repeat and t.kind != "organ")], False


def _words(view: View, statement: Statement, is_forward: bool, is_lay: bool) -> _Omission:
    topic = statement.topic
    nearby = view.other.beside(view.cover(statement).statements)
    same = [each for each in view.other.statements if each.topic == topic]
    if topic in LISTED:
        nearby = [each for each in nearby if each.topic == topic] or nearby
    else:
        blocks = {each.block for each in nearby}
        nearby += [each for each in view.other.statements if each.block in blocks]
    unsaid = view.residue(statement, nearby)
    if is_lay or not is_forward:
        unsaid = [term for term in unsaid if not is_a_gloss(statement, term)]
    if is_lay and not is_forward:
        # A leaflet gives examples, which the SmPC has under another heading.
        every = view.other.statements
        unsaid = [t for t in unsaid if t.kind != "substance" or view.holding(t.key, every) < 0.9]
    is_bare = _is_bare(view, statement)
    pieces = _unsaid(view, items(statement), unsaid)
    names = [
        term
        for term in unsaid
        if term.kind in NAMED and not is_partly_held(view, statement, term)
        and not (is_lay and term.kind == "code")
    ]  # fmt: skip
    if whole := [each for each in pieces if each.within(names) and len(each.terms) < 6]:
        is_known = any(term.key[0] != "~" or term.kind == "substance" for term in names)
        is_an_alternative = any(statement.text[: each.start].endswith(" or ") for each in whole)
        is_elsewhere = all(view.holding(term.key, view.other.statements) > 0.9 for term in names)
        if not is_forward and is_elsewhere and topic not in (*LISTED, Topic.INTERACTIONS):
            return [span(each) for each in whole], False
        if is_forward or not is_lay or is_an_alternative:
            return [span(each) for each in whole], is_bare or (
                is_known and (not is_lay or is_an_alternative)
            )
    is_exact = topic in LISTED
    names = [term for term in names if view.holding(term.key, same) < 0.45]
    if (
        names
        and (is_forward or not is_lay)
        and (is_forward or is_exact or names[0].kind != "organ")
    ):
        # With no item more, an added name is likelier a gloss than another thing.
        is_an_item = is_forward or len(items(statement)) > len(items(view.best(statement)))
        is_an_item |= not is_lay and not view.are_mutual(statement, view.best(statement))
        is_one_of_several = is_forward and not is_lay and _is_one_of_several(statement, names)
        return names, is_bare and ((is_exact and is_an_item) or is_one_of_several)
    limits = [
        term
        for term in unsaid
        if term.kind in _LIMITS and (term.kind != "age" or view.holding(term.key, same) < 0.7)
    ]
    if limits and is_exact and (is_forward or topic == Topic.CONTRAINDICATIONS):
        return limits, is_bare and not is_lay
    if (
        is_forward
        and is_bare
        and not is_lay
        and (urgent := [t for t in unsaid if t.kind == "urgency"])
    ):
        return urgent, False
    if topic == Topic.REACTIONS and not claims.is_an_order(statement):
        return _NONE  # how the reactions were gathered and listed
    if is_forward and not is_lay and (order := _lost_order(view, statement, unsaid)):
        return [span(order)], _is_cut(view, statement, order.within(unsaid), 0)
    if is_forward and not is_lay and not is_bare and (bulk := _bulk(view, statement, unsaid)):
        return bulk, False
    if pieces and is_bare and (is_forward or is_exact) and not (is_lay and not is_forward):
        is_an_item = len(items(statement)) > 2 and all(len(each.terms) < 4 for each in pieces)
        is_long = sum(len(each.terms) for each in pieces) > 2
        if is_exact or is_an_item or is_long or _unsaid(view, clauses(statement), unsaid):
            lost = [term for each in pieces for term in each.within(unsaid)]
            is_sure = _is_cut(view, statement, lost, 0 if is_an_item else 1)
            return [span(each) for each in pieces], is_forward and not is_lay and is_sure
    words = [t for t in unsaid if t.kind == "word" and _is_one_of_several(statement, [t])]
    if words and is_forward and not is_lay and is_bare:
        return words, False
    return _NONE


def _is_cut(view: View, statement: Statement, lost: Sequence[Term], margin: int) -> bool:
    """Whether the rewording has hardly a word, however slight, that could stand for these."""
    spare = {
        (each, term.start)
        for each in view.cover(statement).statements
        for term in view.other.residue(each, [statement, *view.other.cover(each).statements])
    }
    return len({term.start for term in lost}) > 2 * len(spare) + margin


def _is_one_of_several(statement: Statement, names: Sequence[Term]) -> bool:
    """Whether a name stands beside "and" or "or"."""
    joints = statement.wording.language.conjunctions
    words = (
        (*statement.text[: each.start].split()[-1:], *statement.text[each.end :].split()[:1])
        for each in names
    )
    return any(word in joints for each in words for word in each)


def _lost_order(view: View, statement: Statement, unsaid: Sequence[Term]) -> Clause | None:
    """A second clause that tells someone to act, of which the rewording has next to nothing."""
    for clause in clauses(statement)[1:]:
        terms = clause.within(view.terms(statement))
        is_an_order = clause.obligations.keys() & {"required", "expected", "advised"}
        is_lost = terms and sum(term in unsaid for term in terms) > 0.7 * len(terms)
        if is_an_order and is_lost and not clause.negations:
            return clause
    return None


def _bulk(view: View, statement: Statement, unsaid: Sequence[Term]) -> list[Term]:
    """Pieces with more words than the rewording has to spare."""
    pieces = _unsaid(view, items(statement), unsaid)
    words = {t.start for each in pieces for t in each.within(unsaid) if t.kind != "plain"}
    is_more = len(words) > len({term.start for term in _spare(view, statement)}) + 1
    return [span(each) for each in pieces] if is_more else []


def _unsaid(view: View, pieces: Sequence[Clause], unsaid: Sequence[Term]) -> list[Clause]:
    found = []
    for piece in pieces:
        terms = [*piece.within(view.terms(piece.statement)), *piece.figures]
        lost = [term for term in terms if term in unsaid]
        worth = (sum(view.worth[term.key] for term in each) for each in (lost, terms))
        if any(term.kind != "plain" for term in lost) and next(worth) > 0.66 * next(worth):
            found.append(piece)
    return found
