"""Compares two lists of adverse reactions, entry by entry and with their frequencies."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from labels.engine.coverage import View
from labels.engine.documents import Kind
from labels.engine.findings import Finding, error_if, quoted
from labels.engine.language import Term
from labels.engine.listings import Entry, entries, has_rates, is_listing, pieces, stated_band
from labels.engine.results import FlagType, Triage
from labels.engine.rewording import Clause, span
from labels.engine.statements import Topic
from labels.engine.vectors import Matrix
from labels.engine.wording import NAMED

_SAME, _SURE, _LIKELY, _PARTLY, _REMOTE = 0.85, 0.75, 0.45, 0.35, 0.15
_SUMMARY = re.compile(r"\b(?:most|main|serious|important|discontinu)", re.I)
_DESCRIPTION = 10  # words, past which a list item describes one reaction
# Lay words for many a disorder.
_SYMPTOMS = {"pain", "edema", "infection", "redness", "bleeding", "dryness", "blister", "rash"}


def reaction_findings(view: View, *, is_lay: bool) -> Iterator[Finding]:
    yield from _Lists(view, is_lay).findings()
    for statement in filter(is_listing, view.other.statements):
        named = [term for term in statement.wording.terms if term.kind == "frequency"]
        stated = stated_band(statement.wording)
        if len(named) == 1 and stated and stated[1] != named[0].key and not has_rates(statement):
            why = f"This is not the rate that {quoted(statement, named[0])} stands for"
            source = view.other.best(statement)
            yield Finding(
                FlagType.NUMBER, Triage.LIKELY_ERROR, why, source, statement, (), (*named,)
            )


def _fits(view: View, ours: Sequence[Entry], theirs: Sequence[Entry], is_lay: bool) -> Matrix:
    shares = []
    for side, own, other in ((view, ours, theirs), (view.other, theirs, ours)):
        keys = list(dict.fromkeys(term.key for entry in own for term in entry.terms))
        alike = side.alike[[side.index[key] for key in keys]]
        held = np.zeros((len(keys), len(other)))
        for at, entry in enumerate(other):
            held[:, at] = alike[:, [side.other.index[term.key] for term in entry.terms]].max(axis=1)
        weights = np.zeros((len(own), len(keys)))
        for at, entry in enumerate(own):
            for term in entry.terms:
                weights[at, keys.index(term.key)] = side.worth[term.key]
        shares.append(weights @ held / (weights.sum(axis=1, keepdims=True) + 1e-9))
    recall = 0.75 if is_lay else 0.5
    fits: Matrix = np.round(recall * shares[0] + (1 - recall) * shares[1].T, 4)
    ways = [[{t.key for t in e.terms if t.kind == "direction"} for e in s] for s in (ours, theirs)]
    for a, b in zip(*(fits >= _LIKELY).nonzero(), strict=True):
        if ways[0][a] and ways[1][b] and not ways[0][a] & ways[1][b]:
            fits[a, b] = _LIKELY - 0.01
    return fits


class _Lists:
    def __init__(self, view: View, is_lay: bool) -> None:
        self._view, self._is_lay = view, is_lay
        self._ours, self._theirs = entries(view), entries(view.other)
        self._fits = _fits(view, self._ours, self._theirs, is_lay)

    def _fit(self, one: Entry, other: Entry) -> float:
        return float(self._fits[self._ours.index(one), self._theirs.index(other)])

    def findings(self) -> Iterator[Finding]:
        view, matches = self._view, self._matches()
        for one, same in matches.items():
            yield from self._frequency(one, same)
        taken = {other for same in matches.values() for other in same}
        spare = [other for other in self._theirs if other not in taken]
        gained = [other for other in spare if not self._is_said(view.other, other)]
        if self._is_lay:
            # Lay words for one reaction may run over several pieces of a list item.
            used = {e.statement for e in taken if e.statement.passage.kind == Kind.LIST_ITEM}
            unsaid = gained
            gained = [e for e in gained if e.statement not in used or _is_news(view.other, e)]
        for one in self._ours:
            if one in matches or self._is_said(view, one):
                continue
            rivals = [
                other
                for other in gained
                if (one.bands & other.bands or self._fit(one, other) > _REMOTE)
                and (_agree(one, other) or not self._is_lay or self._fit(one, other) > _LIKELY)
            ]
            if self._is_lay:
                rivals += [
                    other
                    for other in spare
                    if _agree(one, other)
                    and (
                        self._fit(one, other) > _REMOTE or (other in unsaid and not _is_known(one))
                    )
                ]
            else:
                rivals += [e for e in spare if _agree(one, e) and self._fit(one, e) > _PARTLY]
            if not rivals:
                near = next((each.statement for each in self._theirs if _agree(one, each)), None)
                why = f"{one.name} is not among the reactions here"
                triage = error_if(
                    one.is_named or one.statement.passage.kind != Kind.SENTENCE or bool(one.bands)
                )
                yield Finding(
                    FlagType.MISSING,
                    triage,
                    why,
                    one.statement,
                    None,
                    (span(one.piece),),
                    near=near,
                )
                continue
            other = max(rivals, key=lambda each: 0.1 * (each in gained) + self._fit(one, each))
            gained, spare = ([e for e in side if e is not other] for side in (gained, spare))
            yield self._replaced(one, other)
        yield from self._added(gained)

    def _matches(self) -> dict[Entry, list[Entry]]:
        matches: dict[Entry, list[Entry]] = {}
        best = self._fits.max(axis=0, initial=0)
        for one, fits in zip(self._ours, self._fits, strict=True):
            least = max(_SURE, fits.max(initial=0) - 0.05)
            # The model takes one Latin word for another, so a spoken-for entry must have the words.
            is_free = (fits >= best - 0.05) | (fits >= _SAME) | self._is_lay
            if same := [self._theirs[at] for at in ((fits >= least) & is_free).nonzero()[0]]:
                matches[one] = same
        taken = {other for same in matches.values() for other in same}
        likely = sorted(
            zip(*(self._fits >= _LIKELY).nonzero(), strict=True), key=lambda at: -self._fits[at]
        )
        for must_agree in (True, False):
            for a, b in likely:
                one, other = self._ours[a], self._theirs[b]
                is_near = _agree(one, other) if must_agree else self._fits[a, b] >= _LIKELY + 0.1
                if (
                    one not in matches
                    and other not in taken
                    and is_near
                    and not self._conflict(one, other)
                ):
                    matches[one] = [other]
                    taken.add(other)
        return matches

    def _conflict(self, one: Entry, other: Entry) -> bool:
        """Whether each names something that the other does not."""
        ours, theirs = (
            {
                term.kind if term.key[0] != "~" else "word"
                for term in entry.terms
                if term.kind != "plain"
                and side.alike[
                    side.index[term.key], [side.other.index[t.key] for t in facing.terms]
                ].max()
                < _LIKELY
            }
            for side, entry, facing in ((self._view, one, other), (self._view.other, other, one))
        )
        return bool(ours & theirs & NAMED or (ours and theirs and not self._is_lay))

    def _is_said(self, view: View, entry: Entry) -> bool:
        """Whether a statement on reactions has it, though not as an entry of its own."""
        others = [each for each in view.other.statements if each.topic == Topic.REACTIONS]
        if entry.bands and not self._is_lay and any(map(is_listing, others)):
            others = [each for each in others if is_listing(each) or not _SUMMARY.search(each.text)]
        for other in others:
            if view.share(entry.terms, [other]) < _SURE:
                continue
            if not self._is_lay and not any(
                view.holding(t.key, [other]) > _SAME for t in entry.terms
            ):
                continue
            own = pieces(other)
            # Its terms must be in two neighbouring pieces, and not strewn over a list.
            runs = (
                Clause(other, a.start, b.end) for a, b in zip(own, [*own[1:], own[-1]], strict=True)
            )
            theirs = [Entry(run, tuple(run.terms), frozenset()) for run in runs if run.terms]
            if _fits(view, [entry], theirs, True).max(initial=0) >= 0.6:
                return True
        return False

    def _replaced(self, one: Entry, other: Entry) -> Finding:
        # "Sore mouth" is too near to "stomatitis" to be surely something else.
        organs = [{t.key for t in each.terms if t.kind == "organ"} for each in (one, other)]
        is_near = bool(organs[0] & organs[1]) and _is_a_symptom(other)
        is_near = self._is_lay and (is_near or len(other.name.split()) > 4)
        is_sure = _is_known(one) and _is_known(other) and not is_near
        is_sure = is_sure or _are_opposite(one, other)
        is_sure = is_sure or (not self._is_lay and self._fit(one, other) < _PARTLY)
        why = f"{one.name} there, {other.name} here"
        why += "" if is_sure else ", which may be other words for it"
        parts = (span(one.piece),), (span(other.piece),)
        return Finding(
            FlagType.MEANING, error_if(is_sure), why, one.statement, other.statement, *parts
        )

    def _added(self, gained: Sequence[Entry]) -> Iterator[Finding]:
        accounted = {each.statement for each in self._theirs if each not in gained}
        for other in gained:
            if self._is_lay:
                statement, is_sure = other.statement, _is_news(self._view.other, other)
                if not is_sure and statement in accounted:
                    continue
                is_described = statement in accounted and statement.passage.kind == Kind.LIST_ITEM
                is_described = is_described and len(statement.text.split()) > _DESCRIPTION
                is_sure = is_sure and bool(other.bands) and not (_is_prose(other) or is_described)
                if not is_sure:
                    accounted.add(statement)
            else:
                is_sure = (
                    other.is_named
                    or bool(other.bands)
                    or other.statement.passage.kind != Kind.SENTENCE
                )
            why = f"{other.name} is not among the reactions there"
            near = self._ours[0].statement if self._ours else None
            yield Finding(
                FlagType.ADDED,
                error_if(is_sure),
                why,
                None,
                other.statement,
                (),
                (span(other.piece),),
                near,
            )

    def _frequency(self, one: Entry, same: Sequence[Entry]) -> Iterator[Finding]:
        rated = [other for other in same if other.bands]
        if not one.bands or not rated or any(_agree(one, other) for other in rated):
            return
        other = rated[0]
        is_of_another = any(
            each is not one
            and each.bands & other.bands
            and self._fit(each, other) >= self._fit(one, other)
            for each in self._ours
        )
        is_sure = (
            not is_of_another
            and not (self._is_lay and _is_prose(other))
            and not ("not_known" in one.bands and has_rates(other.statement))
        )
        was, now = (" or ".join(sorted(each.bands)).replace("_", " ") for each in (one, other))
        why = f"{one.name} is {was} there, and {now} here"
        before, after = (
            (span(each.piece), *(Term("frequency", band, 0, 0) for band in sorted(each.bands)))
            for each in (one, other)
        )
        yield Finding(
            FlagType.MEANING, error_if(is_sure), why, one.statement, other.statement, before, after
        )


def _is_prose(entry: Entry) -> bool:
    return (
        entry.statement.passage.kind == Kind.SENTENCE
        and ":" not in entry.statement.text
        and (not entry.statement.context.text or " is a " in entry.statement.text)
    )


def _agree(one: Entry, other: Entry) -> bool:
    return not one.bands or not other.bands or bool(one.bands & other.bands)


def _are_opposite(one: Entry, other: Entry) -> bool:
    ours, theirs = ({t.key for t in each.terms if t.kind == "direction"} for each in (one, other))
    names = [{t.key for t in e.terms if t.kind in NAMED or t.key == "weight"} for e in (one, other)]
    is_brief = len(other.terms) <= len(one.terms) + 1
    return is_brief and len(ours) == len(theirs) == 1 and ours != theirs and names[0] == names[1]


def _is_a_symptom(entry: Entry) -> bool:
    return all(term.key in _SYMPTOMS for term in entry.terms if term.kind == "condition")


def _is_known(entry: Entry) -> bool:
    """Whether the language's entries hold all of it, and so would hold lay words for it."""
    return entry.is_named and not any(term.key[0] == "~" for term in entry.terms)


def _is_news(view: View, entry: Entry) -> bool:
    """Whether it names a disorder that the other document has nowhere among its reactions."""
    others = [each for each in view.other.statements if each.topic == Topic.REACTIONS]
    is_an_explanation = entry.statement.text[entry.piece.end :].count("(") > 0 and not entry.bands
    return (
        not is_an_explanation
        and any(
            term.kind == "condition"
            and term.key not in _SYMPTOMS
            and view.holding(term.key, others) < _LIKELY
            for term in entry.terms
        )
        and not any(
            term.kind in NAMED and view.holding(term.key, others) > _SURE and term.kind != "organ"
            for term in entry.terms
        )
    )
