"""Compares a statement with the other document's rewording of it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from labels.engine.coverage import View
from labels.engine.findings import Finding, Part, changed, error_if
from labels.engine.language import Term
from labels.engine.results import FlagType
from labels.engine.statements import Statement, Topic
from labels.engine.wording import NAMED, NEGATIVE, PLAIN, akin

_HELD = 0.45
_REACH = 3
# A statement seldom has two of one of these kinds, so their places need not agree.
_SINGLE = ("meals", "route", "daytime", "regimen", "vaccines")
_EXACT = (Topic.INDICATIONS, Topic.CONTRAINDICATIONS)
# Shorter words are mostly everyday ones, which a rewording changes freely.
_TECHNICAL, _SHORTEST_WORD = 7, 4


@dataclass(frozen=True, slots=True)
class Clause:
    statement: Statement
    start: int
    end: int

    def within(self, terms: Sequence[Term]) -> list[Term]:
        return [term for term in terms if self.start <= term.start < self.end]

    @property
    def terms(self) -> list[Term]:
        return self.within(self.statement.wording.terms)

    @property
    def figures(self) -> list[Term]:
        return self.within(self.statement.wording.figures)

    @property
    def negations(self) -> list[Term]:
        return self.within(self.statement.wording.negations)

    @property
    def obligations(self) -> dict[str, Term]:
        return {term.key: term for term in self.within(self.statement.wording.obligations)}


def clauses(statement: Statement) -> list[Clause]:
    return [Clause(statement, *span) for span in statement.wording.clauses]


def items(statement: Statement) -> list[Clause]:
    """The pieces between its commas, brackets and conjunctions."""
    joints = "|".join(map(re.escape, statement.wording.language.conjunctions)) or "(?!)"
    cuts = [
        cut
        for cut in re.finditer(
            rf"[,;:] |\. (?=[A-Z]\w+(?: \w+)?:)|[|()]| (?:{joints}) ", statement.text
        )
        if not any(start < cut.start() < end - 1 for start, end in statement.wording.references)
    ]
    starts = [0, *(cut.end() for cut in cuts)]
    ends = [*(cut.start() for cut in cuts), len(statement.text)]
    return [Clause(statement, start, end) for start, end in zip(starts, ends, strict=True)]


def span(clause: Clause) -> Term:
    return Term("word", "", clause.start, clause.end)


def is_a_gloss(statement: Statement, part: Part) -> bool:
    """Whether it is in brackets."""
    before = statement.text[: part.start]
    return before.count("(") > before.count(")")


def directed(
    is_forward: bool,
    kind: FlagType,
    sure: bool,
    why: str,
    own: tuple[Statement, Sequence[Part]],
    other: Statement,
) -> Finding:
    """A finding about some words of `own`, which is the source if `is_forward`."""
    statement, parts = own
    if is_forward:
        return Finding(kind, error_if(sure), why, statement, other, tuple(parts))
    return Finding(kind, error_if(sure), why, other, statement, (), tuple(parts))


def replacement(
    view: View, source: Statement, target: Statement, *, is_lay: bool
) -> Iterator[Finding]:
    """An opposite, or another organ, medicine or disorder, in the same place."""
    back, is_mutual = view.other, view.are_mutual(source, target)
    is_brief = max(len(source.wording.terms), len(target.wording.terms)) <= 4
    lost, gained = _surplus(view, source, target), _surplus(back, target, source)
    doubts: list[Finding] = []
    for was, now in product(lost, gained):
        is_of_another_kind = was.kind != now.kind
        if is_of_another_kind and (is_lay or not {was.kind, now.kind} <= NAMED - {"organ"}):
            continue
        if now.key in akin(was.key) or (was.kind == "precaution" and source.topic != Topic.STORAGE):
            continue
        if is_lay and was.kind in NAMED and was.key in target.wording.keys:
            continue
        # A higher risk of a low level is a low level.
        is_a_risk = _sides(source, was)[1] == ["risk"] and "risk" not in target.wording.keys
        if is_a_risk and now.key in source.wording.keys:
            continue
        # A leaflet says in brackets what another medicine is for.
        if (
            is_lay
            and now.kind == "condition"
            and is_a_gloss(target, now)
            and source.topic == Topic.INTERACTIONS
        ):
            continue
        if is_partly_held(view, source, was) and is_partly_held(back, target, now):
            continue
        ours, theirs = _neighbours(view, source, was, 1), _neighbours(view, target, now, 1)
        is_in_its_place = is_mutual and (ours == theirs or len(ours & theirs) > 1)
        is_unsaid = _is_unsaid(view, source, was, target) and _is_unsaid(back, target, now, source)
        is_near = (
            is_brief
            or was.kind in _SINGLE
            or _neighbours(view, source, was) & _neighbours(view, target, now)
        )
        if was.kind == "direction" and not is_unsaid and not is_in_its_place and is_near:
            is_alone = _is_unsaid(view, source, was, target) and view.best(source) is target
            doubts += [changed(FlagType.MEANING, source, was, target, now, sure=False)] * is_alone
        if is_in_its_place or (is_unsaid and is_near):
            is_lay_wording = is_lay and was.kind == "condition" and "~" in was.key + now.key
            # Less clearance is more exposure.
            is_inverse = was.kind == "direction" and _is_of_clearance(source) != _is_of_clearance(
                target
            )
            sure = not (is_of_another_kind or is_lay_wording or is_inverse)
            yield changed(FlagType.MEANING, source, was, target, now, sure=sure)
            return
    yield from doubts[:1]
    if is_mutual and is_lay:
        yield from _other_way(view, source, target, gained)
    elif not is_lay and (is_mutual or source in back.cover(target).statements):
        yield from _other_word(view, source, target)


def _is_of_clearance(statement: Statement) -> bool:
    return any(term.key == "clearance" for term in statement.wording.contrasts)


def _other_way(
    view: View, source: Statement, target: Statement, gained: Sequence[Term]
) -> Iterator[Finding]:
    """A leaflet says "too much potassium" for a limit, and must have its direction."""
    limits = [
        each for each in source.wording.measures() if each.direction and "/" in each.amount.unit
    ]
    substances = {term.key for term in source.wording.terms if term.kind == "substance"}
    for now in gained:
        is_opposite = len(limits) == 1 and now.key == ("up" if limits[0].direction < 0 else "down")
        if is_opposite and _neighbours(view, target, now, 1) & substances:
            yield changed(FlagType.MEANING, source, limits[0], target, now)


def _other_word(view: View, source: Statement, target: Statement) -> Iterator[Finding]:
    """A word that nothing shows to mean the same, between two words that are unchanged."""
    back = view.other
    lost = view.residue(source, back.beside(view.cover(source).statements))
    gained = back.residue(target, view.beside(back.cover(target).statements))
    is_exact = source.topic in _EXACT
    if is_exact:  # the model takes "medullary" for "papillary"
        lost, gained = _unmatched(view, source, target), _unmatched(back, target, source)
    stop = next((term for term in lost if term.key == "stop"), None)
    if stop and not any(term.key in NEGATIVE for term in target.wording.negations):
        for now in gained:
            if now.key in ("down", "adjust", "monitor", "continue"):
                yield changed(FlagType.MEANING, source, stop, target, now)
                return
    # The fewer other words differ, the less need show that one word stands for the other.
    is_isolated = max(len({t.start for t in e if t.kind != "plain"}) for e in (lost, gained)) == 1
    shortest = _SHORTEST_WORD if is_isolated else _TECHNICAL
    for was, now in product(lost, gained):
        is_vague = not all(
            term.kind in NAMED or (term.kind == "word" and term.end - term.start >= shortest)
            for term in (was, now)
        )
        most = 0.85 if is_exact else 0.25 * is_isolated
        is_denied = now.key in was.key.replace("un", "", 1) and bool(target.wording.negations)
        if is_vague or is_denied or view.alike[view.index[was.key], back.index[now.key]] > most:
            continue
        if _contrasts(source, was) & _contrasts(target, now):
            continue
        same = [a == b for a, b in zip(_sides(source, was), _sides(target, now), strict=True)]
        if all(same) or (is_isolated and any(same)) or (is_exact and same[1]):
            is_sure = is_isolated and all(same) and was.kind == now.kind != "word"
            yield changed(FlagType.MEANING, source, was, target, now, sure=is_sure)
            return


def _unmatched(view: View, statement: Statement, partner: Statement) -> list[Term]:
    others = [partner, *view.cover(statement).statements]
    return [term for term in view.terms(statement) if view.holding(term.key, others) < 0.85]


def _contrasts(statement: Statement, term: Term) -> set[str]:
    return {each.key for each in statement.wording.contrasts if each.start == term.start}


def _sides(statement: Statement, term: Term) -> tuple[list[str], list[str]]:
    terms = statement.wording.terms
    before = [each.key for each in terms if each.start < term.start]
    return before[-1:], [each.key for each in terms if each.start >= term.end][:1]


def _surplus(view: View, statement: Statement, partner: Statement) -> list[Term]:
    """The terms that matter, and that it has more often than its partner."""
    loose = [term for term in partner.wording.contrasts if term.kind == "timing"]
    theirs = Counter(term.key for term in (*partner.wording.terms, *loose))
    spare = Counter(term.key for term in statement.wording.terms) - theirs
    return [term for term in view.terms(statement) if term.kind not in PLAIN and term.key in spare]


def _is_unsaid(view: View, statement: Statement, term: Term, partner: Statement) -> bool:
    if term.kind in NAMED:
        return view.holding(term.key, [partner, *view.cover(statement).statements]) < _HELD
    others = [partner, *view.unclaimed(statement, term.key)]
    # "Increases" may stand twice in a sentence, each time for its own neighbours.
    is_repeated = sum(each.key == term.key for each in statement.wording.terms) > 1
    reach = 1 if is_repeated else _REACH
    return not any(
        _neighbours(view, other, each, reach) & _neighbours(view, statement, term, reach)
        for other in others
        for each in other.wording.terms
        if each.key == term.key
    )


def _neighbours(view: View, statement: Statement, term: Term, reach: int = _REACH) -> set[str]:
    terms = view.terms(statement)
    places = sorted({term.start, *(each.start for each in terms)})
    at = places.index(term.start)
    near = places[max(at - reach, 0) : at + reach + 1]
    return {each.key for each in terms if each.start in near} - {term.key}


def is_partly_held(view: View, statement: Statement, term: Term) -> bool:
    """One word may be several named things, of which another word for it is fewer."""
    others = view.cover(statement).statements
    return term.kind in NAMED and any(
        each.start < term.end and term.start < each.end and view.holding(each.key, others) > 0.7
        for each in statement.wording.terms
        if each.kind in NAMED and each.key != term.key
    )
