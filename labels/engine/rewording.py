"""Compares a statement with the other document's rewording of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labels.engine.coverage import View
from labels.engine.findings import Finding, Part, changed, error_if
from labels.engine.language import Term
from labels.engine.results import FlagType
from labels.engine.statements import Statement
from labels.engine.wording import NAMED, PLAIN

_HELD = 0.45
_REACH = 3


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
    cuts = list(re.finditer(rf"[,;:] |[|()]| (?:{joints}) ", statement.text))
    starts = [0, *(cut.end() for cut in cuts)]
    ends = [*(cut.start() for cut in cuts), len(statement.text)]
    return [Clause(statement, start, end) for start, end in zip(starts, ends, strict=True)]


def span(clause: Clause) -> Term:
    return Term("word", "", clause.start, clause.end)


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
    lost = [term for term in view.terms(source) if _is_unsaid(view, source, term, target)]
    back = view.other
    gained = [term for term in back.terms(target) if _is_unsaid(back, target, term, source)]
    for was in lost:
        for now in gained:
            if was.kind != now.kind and (is_lay or not {was.kind, now.kind} <= NAMED - {"organ"}):
                continue
            if was.kind == "precaution" and not view.are_mutual(source, target):
                continue
            if was.key == now.key or (_is_partly_held(view, source, was) and _is_partly_held(back, target, now)):
                continue
            is_brief = max(len(source.wording.terms), len(target.wording.terms)) <= 4
            if is_brief or _neighbours(source, was) & _neighbours(target, now):
                is_lay_wording = is_lay and was.kind == "condition" and "~" in was.key + now.key
                sure = was.kind == now.kind and not is_lay_wording
                yield changed(FlagType.MEANING, source, was, target, now, sure=sure)
                return


def _is_unsaid(view: View, statement: Statement, term: Term, partner: Statement) -> bool:
    if term.kind in PLAIN:
        return False
    others = [partner, *view.cover(statement).statements]
    if term.kind in NAMED:
        return view.holding(term.key, others) < _HELD
    near = _neighbours(statement, term)
    count = sum(each.key == term.key for each in statement.wording.terms)
    same = [(each, t) for each in dict.fromkeys(others) for t in each.wording.terms if t.key == term.key]
    if sum(each is partner for each, _ in same) >= count:
        return False
    closest = _neighbours(statement, term, 1)
    return not any(_neighbours(*each, 1 if count > 1 else _REACH) & (closest if count > 1 else near) for each in same)


def _neighbours(statement: Statement, term: Term, reach: int = _REACH) -> set[str]:
    terms = statement.wording.terms
    places = list(dict.fromkeys(each.start for each in terms))
    at = places.index(term.start)
    near = places[max(at - reach, 0) : at + reach + 1]
    return {each.key for each in terms if each.start in near} - {term.key}


def _is_partly_held(view: View, statement: Statement, term: Term) -> bool:
    """One word may be several named things, of which another word for it is fewer."""
    others = view.cover(statement).statements
    return term.kind in NAMED and any(
        each.start < term.end and term.start < each.end and view.holding(each.key, others) > 0.7
        for each in statement.wording.terms
        if each.kind in NAMED
    )


def unsaid_names(view: View, statement: Statement, others: Sequence[Statement]) -> list[Term]:
    return [
        term
        for term in view.terms(statement)
        if term.kind in NAMED
        and view.holding(term.key, others) < _HELD
        and not _is_partly_held(view, statement, term)
    ]


def unsaid_pieces(view: View, pieces: Sequence[Clause], others: Sequence[Statement]) -> list[Clause]:
    return [
        piece
        for piece in pieces
        if (terms := [t for t in piece.within(view.terms(piece.statement)) if t.kind != "plain"])
        and view.share(terms, others) < 0.3
        and view.share(piece.terms, others) < 0.4
    ]
