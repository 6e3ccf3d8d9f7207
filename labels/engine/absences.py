"""Finds the statements that have no counterpart in the other document."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from labels.engine import claims
from labels.engine.claims import LISTED, REPEATS
from labels.engine.coverage import View
from labels.engine.documents import Kind, Role
from labels.engine.findings import Finding, error_if
from labels.engine.leaflets import missing_warnings
from labels.engine.listings import is_listing
from labels.engine.measures import is_room_temperature, measures
from labels.engine.numbers import same_amount
from labels.engine.quantities import Weight
from labels.engine.results import FlagType, Triage
from labels.engine.rewording import is_a_gloss
from labels.engine.statements import Statement, Topic
from labels.engine.strays import lone, may_be_reworded
from labels.engine.wording import NAMED

_LAY_ALLOWANCE = 0.1


def absences(
    view: View, ours: Sequence[Statement], theirs: Sequence[Statement], role: Role
) -> dict[Statement, Finding]:
    found = {each: finding for each in ours if (finding := _missing(view, each, role))}
    found |= {each: finding for each in theirs if (finding := _added(view.other, each, role))}
    if role == Role.LEAFLET:
        found |= {finding.statement: finding for finding in missing_warnings(view, ours)}
    if role == Role.LEAFLET:
        found |= _maybe_each_other(found)
    for source in ours:
        target = view.best(source)
        are_lone = source in found and target in found and source.topic == target.topic
        if (
            are_lone
            and view.other.best(target) is source
            and all(found[e].triage == Triage.UNCLEAR for e in (source, target))
        ):
            del found[target]
            why = "These may not say the same"
            found[source] = Finding(FlagType.MEANING, Triage.UNCLEAR, why, source, target)
    return found


def _maybe_each_other(found: Mapping[Statement, Finding]) -> dict[Statement, Finding]:
    """Lay words may share none with their source, so an absence on both sides is never sure."""
    kinds = {(each.topic, finding.type) for each, finding in found.items()}
    return {
        each: replace(finding, triage=Triage.UNCLEAR)
        for each, finding in found.items()
        if each.topic in (Topic.WARNINGS, Topic.INTERACTIONS)
        and finding.type == FlagType.ADDED
        and (each.topic, FlagType.MISSING) in kinds
    }


def _absence(view: View, statement: Statement, role: Role) -> Triage | None:
    cover = view.cover(statement)
    if not view.terms(statement) and not statement.wording.figures:
        return None
    if any(
        is_room_temperature(*two[::way])
        for e in cover.statements
        for two in [(statement, e)]
        for way in (1, -1)
    ):
        return None
    allowance = _LAY_ALLOWANCE if role.is_lay else 0
    support, share = cover.support + allowance, cover.share + allowance
    # "Do not take X" heads a list, and stands for none of its items.
    claimants = [each for each in view.claims[statement] if not claims.is_a_lead_in(each)]
    if not role.is_lay and _is_only_a_reaction(view, statement):
        return error_if(not may_be_reworded(view, statement))
    if claimants:
        is_whole = any(view.other.best(each) is statement for each in claimants)
        is_whole &= role.is_lay or cover.likeness > 0.45 or share > 0.5
        return Triage.UNCLEAR if support < (0.36 if is_whole else 0.5) else None
    telling = [t for t in view.terms(statement) if t.kind != "plain" or t.key == "monitor"]
    is_a_part = view.share([*telling, *statement.wording.figures], cover.statements[:1]) > 0.9
    if is_a_part and statement.topic == view.best(statement).topic:
        return None
    if _continues(view, statement):
        return None
    if support < 0.5 or share < 0.5:
        is_safety = statement.topic != Topic.UNKNOWN or claims.is_an_order(statement)
        # Of a few everyday words, a rewording may keep none.
        is_safety &= _is_telling(view, statement) or not _has_a_stray(view, statement)
        return error_if(is_safety and not may_be_reworded(view, statement))
    names = [term for term in view.terms(statement) if term.kind in (*NAMED, "precaution")]
    if support < 0.7 and names and view.share(names, cover.statements) < 0.5:
        return Triage.LIKELY_ERROR
    if not role.is_lay and _is_strewn(view, statement):
        return error_if(not may_be_reworded(view, statement))
    return Triage.UNCLEAR if support < 0.6 or share < 0.66 else None


def _continues(view: View, statement: Statement) -> bool:
    """ "They must not be combined" names nothing, and goes with the sentence before it."""
    before = view.statements[max(view.at[statement] - 1, 0)]
    return (
        before is not statement
        and before.passage.paragraph == statement.passage.paragraph
        and statement.wording.restricts
        and not (before.wording.restricts or _is_telling(view, statement))
        and any(each.wording.restricts for each in view.cover(before).statements)
    )


def _is_telling(view: View, statement: Statement) -> bool:
    terms = view.terms(statement)
    return bool(statement.wording.figures) or any(term.kind != "plain" for term in terms)


def _has_a_stray(view: View, statement: Statement) -> bool:
    """Whether one of its nearest is nothing else's counterpart."""
    back = view.other
    return any(not back.are_mutual(each, back.best(each)) for each in view.nearest(statement)[:2])


def _is_only_a_reaction(view: View, statement: Statement) -> bool:
    """An entry in the list of reactions is no warning."""
    return (
        statement.topic == Topic.WARNINGS
        and is_listing(view.best(statement))
        and view.best(statement).passage.kind != Kind.LINE
        and not any(
            view.share(view.terms(statement), [each]) > 0.5
            for each in view.nearest(statement)
            if not is_listing(each)
        )
    )


def _is_strewn(view: View, statement: Statement) -> bool:
    """Whether an order's words are there only apart, in statements that say other things."""
    terms = [t for t in view.terms(statement) if t.kind in (*NAMED, "action") or t.key == "monitor"]
    acts = statement.wording.keys & {"stop", "monitor"}
    if not claims.is_an_order(statement) or len(terms) < 2 or statement.topic in REPEATS:
        return False
    return not any(
        (view.share(terms, [each]) > 0.7 and all(view.holding(key, [each]) > 0.5 for key in acts))
        or view.other.best(each) is statement
        for each in view.other.statements
        if view.fit(statement, each) > 0.4
    )


def _is_moved(view: View, statement: Statement) -> bool:
    """Whether a contraindicated medicine is named only under other headings."""
    listed = [each for each in view.other.statements if each.topic == Topic.CONTRAINDICATIONS]
    drugs = [term for term in view.terms(statement) if term.kind == "substance"]
    return (
        statement.topic == Topic.CONTRAINDICATIONS
        and view.share(drugs, view.other.statements) > 0.9
        and view.share(drugs, listed) < 0.45
    )


def _missing(view: View, statement: Statement, role: Role) -> Finding | None:
    topic, triage = statement.topic, _absence(view, statement, role)
    if topic == Topic.STORAGE:
        is_prepared = role == Role.CARTON and claims.is_of_a_preparation(statement)
        if triage and (is_prepared or not claims.is_a_storage_rule(statement)):
            is_sure = triage == Triage.LIKELY_ERROR and claims.is_an_order(statement)
            triage = None if role.is_lay else error_if(is_sure)
    elif role == Role.CARTON:
        return None
    elif role.is_lay and topic not in LISTED:
        is_advice = statement.wording.keys & claims.FOR_PATIENTS and claims.is_an_order(statement)
        is_barred = any(term.key == "forbidden" for term in statement.wording.obligations)
        is_barred = is_barred and topic == Topic.DOSING
        if is_advice and _is_only_a_heading(view, statement):
            triage = Triage.LIKELY_ERROR
        elif not (is_advice or is_barred) or view.cover(statement).is_claimed:
            return None
        triage = triage if is_advice else triage and Triage.UNCLEAR
    elif topic in (Topic.BACKGROUND, Topic.COMPOSITION) and triage:
        triage = Triage.UNCLEAR
    unlisted = _unlisted(view, statement, FlagType.MISSING, role)
    if triage and (role.is_lay or not unlisted or triage == Triage.LIKELY_ERROR):
        triage = Triage.LIKELY_ERROR if _is_moved(view, statement) else triage
        return lone(view, statement, FlagType.MISSING, triage, "This has no counterpart here")
    return unlisted


def _is_only_a_heading(view: View, statement: Statement) -> bool:
    """Whether what it tells a patient about is in none of the leaflet's own statements."""
    acts = statement.wording.keys & claims.FOR_PATIENTS - {"food", "fasting"}
    said = {key for each in view.other.statements for key in each.wording.keys}
    return statement.topic != Topic.DOSING and bool(acts) and not said & acts


def _unlisted(view: View, statement: Statement, kind: FlagType, role: Role) -> Finding | None:
    """An indication or a contraindication is not carried over under another heading."""
    is_an_item = statement.topic == Topic.INDICATIONS and statement.passage.kind == Kind.LIST_ITEM
    if not (statement.topic == Topic.CONTRAINDICATIONS or is_an_item) or not view.terms(statement):
        return None
    other = view.best(statement)
    listed = [each for each in view.other.statements if each.topic == statement.topic]
    if other in listed or view.share(view.terms(statement), listed) > 0.8:
        return None
    is_barred = {term.key for term in other.wording.obligations} & {"forbidden", "barred"}
    is_lost = kind == FlagType.MISSING
    triage = error_if(not is_barred or (is_lost and bool(listed)))
    why = f"This is not among the {statement.topic} {'here' if is_lost else 'there'}"
    return lone(view, statement, kind, triage, why)


def _added(back: View, statement: Statement, role: Role) -> Finding | None:
    topic, triage = statement.topic, _absence(back, statement, role)
    if not triage:
        return _unlisted(back, statement, FlagType.ADDED, role)
    is_news, is_an_order = _is_news(back, statement), claims.is_an_order(statement)
    is_stored = topic == Topic.STORAGE or (role == Role.CARTON and "CARTON" not in statement.text)
    if topic == Topic.CONTRAINDICATIONS or (is_stored and claims.is_a_storage_rule(statement)):
        pass
    elif role.is_lay or topic in (*REPEATS, Topic.STORAGE):
        if not is_news:
            return None
        is_listed = statement.passage.kind == Kind.LIST_ITEM and topic not in REPEATS
        # A leaflet gives the signs of a disorder that the SmPC only names.
        names = [term for term in back.terms(statement) if term.kind in NAMED]
        is_listed = is_listed and not any(
            term.kind != "organ" and back.holding(term.key, back.other.statements) > 0.5
            for term in names
        )
        triage = error_if(
            is_listed or (is_an_order and topic in (Topic.WARNINGS, Topic.INTERACTIONS))
        )
    elif topic == Topic.REACTIONS and not is_news and not is_an_order:
        return None  # a summary of reactions that the source lists
    elif topic != Topic.INDICATIONS and not is_news and not is_an_order:
        triage = Triage.UNCLEAR
    why = "This has no counterpart in the document that it follows"
    return lone(back, statement, FlagType.ADDED, triage, why)


def _is_news(back: View, statement: Statement) -> bool:
    """Whether it has a name or a quantity that the source has nowhere."""
    theirs = back.other.statements
    names = [
        term
        for term in back.terms(statement)
        if term.kind in NAMED
        and (term.kind != "organ" or not statement.document.role.is_lay)
        and not is_a_gloss(statement, term)
    ]
    return any(back.holding(term.key, theirs) < 0.45 for term in names) or any(
        one[1].weight == Weight.FIRM
        and one[1].amount.unit not in ("", "piece", "percent")
        and not any(same_amount(one, each) for each in back.other.measures)
        for one in measures([statement])
    )
