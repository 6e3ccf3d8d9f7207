"""Finds the warnings that a leaflet leaves out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from labels.engine import claims
from labels.engine.claims import LISTED
from labels.engine.coverage import View
from labels.engine.findings import Finding, error_if
from labels.engine.listings import is_listing
from labels.engine.results import FlagType
from labels.engine.statements import Statement, Topic
from labels.engine.strays import lone, may_be_reworded
from labels.engine.wording import NAMED, PLAIN

# A leaflet that lacks more warnings than this chooses among them.
_FEW = 2


def missing_warnings(view: View, ours: Sequence[Statement]) -> Iterator[Finding]:
    """A leaflet may leave out a warning's details, but not the warning."""
    blocks: defaultdict[int, list[Statement]] = defaultdict(list)
    for each in ours:
        if each.topic in (Topic.DOSING, Topic.WARNINGS, Topic.INTERACTIONS, Topic.PREGNANCY):
            blocks[each.block].append(each)
    advice = [e for e in view.other.statements if e.topic not in (Topic.REACTIONS, *LISTED)]
    absent = [
        block
        for block in blocks.values()
        if not all(map(claims.is_for_prescribers, block))
        and not _is_in_the_leaflet(view, block, advice)
        and not _is_mentioned(view, block, ours, advice)
    ]
    is_selective = sum(block[0].topic != Topic.DOSING for block in absent) > _FEW
    for block in absent:
        needed = [each for each in block if not claims.is_for_prescribers(each)]
        is_a_warning = (
            (any(map(claims.is_an_order, block)) and not all(map(_is_a_test, block)))
            or any(term.kind in NAMED for term in block[0].context.terms)
            or any(
                term.kind == "direction" or term.key == "death"
                for each in needed
                for term in each.wording.terms
            )
        )
        if block[0].topic == Topic.INTERACTIONS:
            is_a_warning &= any(t.kind == "substance" for e in block for t in view.terms(e))
        # Its opening says what it is about, and the rest is detail.
        for each in needed[: 1 if is_selective else 2]:
            terms = (term for term in view.terms(each) if term.kind != "plain")
            is_unsaid = any(view.holding(term.key, advice) < 0.45 for term in terms)
            is_unsaid = is_unsaid and not may_be_reworded(view, each)
            triage = error_if(
                each.topic != Topic.DOSING and is_unsaid and is_a_warning and not is_selective
            )
            yield lone(view, each, FlagType.MISSING, triage, "The leaflet says nothing of this")


def _is_a_test(statement: Statement) -> bool:
    """Of a level that a prescriber measures, and of no disorder."""
    read = statement.wording
    return "level" in read.keys and not any(term.kind in NAMED for term in read.terms)


def _is_mentioned(
    view: View, block: Sequence[Statement], ours: Sequence[Statement], advice: Sequence[Statement]
) -> bool:
    """Whether the leaflet's advice has a telling word that no other part of the SmPC has."""
    elsewhere = {key for each in ours if each not in block for key in each.wording.keys}
    said = {key for each in advice for key in each.wording.keys}
    return any(
        term.kind in (*NAMED, "word") and term.key in said and term.key not in elsewhere
        for each in block
        if not each.wording.keys & claims.FOR_PATIENTS
        for term in view.terms(each)
    )


def _is_in_the_leaflet(view: View, block: Sequence[Statement], advice: Sequence[Statement]) -> bool:
    topic, heading = block[0].topic, block[0].context.terms
    terms = [term for each in block for term in view.terms(each) if term.kind in NAMED]
    acts = [t for t in block[0].wording.terms if t.key in claims.FOR_PATIENTS and t.kind in NAMED]
    if acts and claims.is_an_order(block[0]) and view.share(acts, view.other.statements) < 0.45:
        return False
    subject = [term for term in heading if term.kind in NAMED]
    named = [term for term in heading if term.kind not in PLAIN]
    same = [each for each in advice if topic in (each.topic, Topic.DOSING)]
    if subject and any(view.share(named, [each]) > 0.8 for each in same):
        return True
    drugs = [term for term in terms if term.kind == "substance" and term.key[0] == "~"]
    if topic == Topic.INTERACTIONS and view.share(drugs, view.other.statements) > 0.6:
        return True
    subject = subject or terms
    for each in block:
        cover, best = view.cover(each), view.best(each)
        # A bare entry among the side effects is no warning.
        if is_listing(best) and not claims.is_an_order(best) and not _is_urged(best):
            continue
        is_on_the_subject = not subject or view.share(subject, cover.statements) > 0.2
        if view.are_mutual(each, best) and cover.support > (0.3 if is_on_the_subject else 0.5):
            return True
        is_near = best.topic == topic or view.other.best(best).block == each.block
        least = 0.35 if cover.is_claimed else 0.55 if is_near else 0.7
        if is_on_the_subject and cover.support > least:
            return True
    return False


def _is_urged(statement: Statement) -> bool:
    """Whether it is under "tell your doctor" or "stop"."""
    return bool(statement.lead_in.keys & {"doctor", "stop", "at_once"})
