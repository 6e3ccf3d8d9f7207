"""Finds the same words said of something else: of another medicine, or under another heading."""

from collections.abc import Iterator, Sequence

from labels.engine.coverage import View
from labels.engine.documents import Document, Role
from labels.engine.findings import Finding, error_if, quoted
from labels.engine.results import FlagType, Triage
from labels.engine.statements import Statement, own_names, statements
from labels.engine.wording import NAMED, are_cognates, sound

_SUBJECTS = (*NAMED, "age", "severity", "route")


def other_medicine(source: Document, target: Document) -> Iterator[Finding]:
    """A brand may differ between countries, but then the substance does not."""
    keys, theirs = own_names(source), statements(target)
    names = {
        term.key: (each, term)
        for each in reversed(statements(source))
        for term in each.wording.terms
        if term.key in keys and term.kind != "plain"
    }
    others = own_names(target) - keys
    renamed = next((each for each in theirs if each.wording.keys & others), None)
    if not names or not renamed or target.role == Role.ANNEX:
        return
    sounds = {word for each in theirs for word in each.wording.sounds}
    ours = [sound(each.wording.said(term)) for each, term in names.values()]
    ours += map(sound, source.title.split()[:1])
    if not any(are_cognates(name, word) for name in ours for word in sounds):
        statement, term = min(names.values(), key=lambda each: each[0].passage.index)
        why = f"This never names {quoted(statement, term)}, so it may be of another medicine"
        yield Finding(FlagType.MEANING, Triage.LIKELY_ERROR, why, statement, renamed, (term,))


def other_headings(view: View, ours: Sequence[Statement]) -> Iterator[Finding]:
    """A dose that names nobody is for whom its subheading, or its table's first row, says."""
    seen = set()
    for source in ours:
        target = view.best(source)
        headings = source.context.text, target.context.text
        is_bare = not any(term.kind in NAMED for term in view.terms(source))
        if headings in seen or not (is_bare and source.wording.figures):
            continue
        if not view.are_mutual(source, target):
            continue
        lost = [
            term
            for term in source.context.terms
            if term.kind in _SUBJECTS and view.holding(term.key, [target]) < 0.4
        ]
        gained = {
            term.kind
            for term in target.context.terms
            if view.other.holding(term.key, [source]) < 0.4
        }
        is_swapped = any(term.kind in gained for term in lost)
        are_rows = source.passage.columns and target.passage.columns
        if is_swapped or (lost and gained and are_rows):
            seen.add(headings)
            was, now = (each.strip(" |") for each in headings)
            why = f"This stands under “{was}” there, and under “{now}” here"
            yield Finding(FlagType.MEANING, error_if(is_swapped), why, source, target)
