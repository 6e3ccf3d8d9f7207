"""Finds the same words said of something else: of another medicine, or under another heading."""

from collections.abc import Iterator, Sequence

from labels.engine.coverage import View
from labels.engine.documents import Document, Role
from labels.engine.findings import Finding, error_if, quoted
from labels.engine.results import FlagType, Triage
from labels.engine.statements import Statement, own_names, statements
from labels.engine.wording import NAMED, are_cognates, sound, wording

_SUBJECTS = NAMED | {"age", "severity", "route"}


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
        is_bare = not any(term.kind in NAMED for term in view.terms(source))
        if not (is_bare and source.wording.figures and view.are_mutual(source, target)):
            continue
        headings = [each.context.text.split(" | ") for each in (source, target)]
        if len(headings[0]) != len(headings[1]):
            headings = [[source.context.text], [target.context.text]]
        for at, (was, now) in enumerate(zip(*headings, strict=True)):
            lost, gained = _lacked(source, was, target, now), _lacked(target, now, source, was)
            is_swapped = bool(lost & gained & _SUBJECTS)
            is_a_column = at > 0 and lost & _SUBJECTS and gained
            if (is_swapped or is_a_column) and (was, now) not in seen:
                seen.add((was, now))
                why = f"This stands under “{was}” there, and under “{now}” here"
                yield Finding(FlagType.MEANING, error_if(is_swapped), why, source, target)


def _lacked(own: Statement, heading: str, other: Statement, theirs: str) -> set[str]:
    """The kinds of the heading's terms that neither the other statement nor its heading has."""
    keys = other.wording.keys | wording(theirs, other.wording.language).keys
    return {t.kind for t in wording(heading, own.wording.language).terms if t.key not in keys}
