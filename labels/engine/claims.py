"""What kind of thing a statement says, and so whether another document must say it too."""

import re
from dataclasses import replace

from labels.engine.documents import Document, Kind, Role
from labels.engine.findings import Finding
from labels.engine.listings import is_listing
from labels.engine.quantities import Weight
from labels.engine.results import Triage
from labels.engine.statements import Statement, Topic, statements
from labels.engine.units import dimension
from labels.engine.wording import NAMED, NEGATIVE

LISTED = (Topic.CONTRAINDICATIONS, Topic.INDICATIONS)
REPEATS = (Topic.HIGHLIGHTS, Topic.ADVICE)
PROHIBITIONS = frozenset({"forbidden", "barred", "discouraged"})
# What a patient does or avoids, and a leaflet must therefore say.
FOR_PATIENTS = frozenset(
    {"pregnancy", "lactation", "contraception", "driving", "alcohol", "grapefruit", "missed"}
    | {"crush", "chew", "split", "shake", "photosensitivity", "vaccine", "food", "fasting"}
)
# The line that says which piece of packaging a text is for.
_PACKAGING = re.compile(r"(?:[A-Z]+ ){0,2}(?:CARTON|LABEL|BLISTERS?)\b")
_LONG = 13  # words
_VERB = re.compile(
    r"\w (?:is|are|was|were|has|have|may|can|will|occur(?:s|red)?|causes|contains|reported)\b"
)
_TRIAL_FIGURES = "Trial figures that only one region prints"


def without_subheadings(document: Document) -> list[Statement]:
    """A subheading counts as the context of what it heads."""
    every = list(statements(document))
    if document.role == Role.CARTON:
        return every
    return [each for each in every if not _is_a_subheading(each)] or every


def _is_a_subheading(statement: Statement) -> bool:
    read, passage = statement.wording, statement.passage
    if has_units(statement) or (read.obligations and passage.kind != Kind.TABLE_ROW):
        return False
    if statement.topic in (*LISTED, Topic.REACTIONS, Topic.STORAGE, Topic.BACKGROUND):
        return False
    if passage.kind == Kind.TABLE_ROW:
        is_an_order = any(term.key != "advised" for term in read.obligations)
        return not (passage.columns or is_an_order) and len(statement.text.split()) <= 4 * len(
            passage.cells
        )
    # However short, "Angioedema has been reported" is a warning. Only a leaflet heads with verbs.
    is_a_leaflet_s = passage.kind == Kind.LINE and statement.document.role == Role.LEAFLET
    if _VERB.search(statement.text) and not (is_a_leaflet_s or statement.text.endswith(":")):
        return False
    if read.is_imperative and not is_a_leaflet_s and not statement.text.endswith(":"):
        return False
    if passage.kind == Kind.LINE:
        return len(statement.text.split()) <= 8
    is_an_act = any(term.kind in ("precaution", "action", "route") for term in read.terms)
    return statement.context.text == statement.text and not read.negations and not is_an_act


def is_a_claim(statement: Statement, *, or_a_repeat: bool = False) -> bool:
    read, topic = statement.wording, statement.topic
    if is_listing(statement) or (topic in REPEATS and not or_a_repeat):
        return False
    if statement.document.role == Role.CARTON and _PACKAGING.match(statement.text):
        return False
    if topic in (Topic.BACKGROUND, Topic.COMPOSITION):
        # An order is safety text wherever a core data sheet puts it, and above any first heading.
        is_above = statement.section is statement.document.sections[0]
        return (
            (statement.is_of_the_core or (is_above and not statement.document.role.is_lay))
            and is_an_order(statement)
            and len(read.terms) > 1
            and any(term.kind in (*NAMED, "precaution") for term in read.terms)
        )
    if is_a_lead_in(statement):
        return False
    is_slight = len(read.terms) < 2 and all(term.key[0] == "~" for term in read.terms)
    is_slight = is_slight and not any(term.kind in NAMED for term in read.terms)
    is_a_title = statement.passage.kind == Kind.LINE and all(t.kind == "plain" for t in read.terms)
    if topic in LISTED:
        is_slight = is_a_title
    return has_units(statement) or bool(read.negations) or not is_slight


def is_a_lead_in(statement: Statement) -> bool:
    """One that names nothing itself."""
    read, topic = statement.wording, statement.topic
    introduces = statement.text.endswith(":") or (
        statement.passage.kind == Kind.LINE and topic in LISTED and bool(read.obligations)
    )
    names = (
        t.kind in NAMED or (t.kind == "age" and topic == Topic.INDICATIONS) for t in read.terms
    )
    return introduces and not read.figures and not any(names)


def has_units(statement: Statement) -> bool:
    return any(each.amount.unit for each in statement.wording.measures() if each.weight)


def is_an_order(statement: Statement) -> bool:
    return any(term.key != "optional" for term in statement.wording.obligations)


def is_long(*statements: Statement) -> bool:
    return all(len(each.text.split()) >= _LONG for each in statements)


def is_a_shelf_life(statement: Statement) -> bool:
    """Of the unopened pack, which only an SmPC states."""
    read = statement.wording
    is_long = any(each.amount.unit in ("year", "month") for each in read.measures())
    is_in_use = "opening" in read.keys or re.search("reconstit|dilut|once|after", read.text, re.I)
    has_a_limit = any(each.dimension == dimension("degC") for each in read.measures())
    is_named = re.search("shelf|expir|stable", read.text + statement.section.heading, re.I)
    return (
        statement.topic == Topic.STORAGE
        and is_long
        and not is_in_use
        and bool(is_named or not has_a_limit)
    )


def is_of_a_preparation(statement: Statement) -> bool:
    """Of the medicine once it is made up, for which a carton refers to the leaflet."""
    return bool(re.search("reconstituted|dilut|crushed|mixed|prepared", statement.text, re.I))


def is_a_storage_rule(statement: Statement) -> bool:
    read = statement.wording
    kinds = {dimension("degC"), dimension("day")}
    return any(term.kind == "precaution" for term in read.terms) or any(
        each.dimension in kinds and each.weight == Weight.FIRM for each in read.measures()
    )


def is_for_prescribers(statement: Statement) -> bool:
    """A finding in animals or of no effect, or a dose that only a prescriber sets."""
    read = statement.wording
    if any(term.kind == "species" for term in read.terms) or "~animal" in read.keys:
        return True
    if any(term.key in PROHIBITIONS for term in read.obligations):
        return False
    if any(term.key in NEGATIVE for term in read.negations):
        return True
    if statement.topic == Topic.DOSING:
        is_adjusted = read.keys & {"kidney", "liver", "adjust", "elderly"}
        return bool(is_adjusted) or not read.keys & {*FOR_PATIENTS, "dose"}
    return not read.obligations and bool(read.keys & {"data", "study"})


def unless_of_a_trial(finding: Finding, statement: Statement) -> Finding:
    """`statement` is the side that has what the other lacks."""
    read = statement.wording
    is_reported = any(
        each.amount.unit in ("", "percent") and each.weight for each in read.measures()
    )
    if statement.topic == Topic.REACTIONS:
        is_reported = is_reported or not any(term.kind == "condition" for term in read.terms)
    else:
        is_reported = is_reported and "study" in read.keys and bool(finding.was or finding.now)
    if is_reported and not is_an_order(statement):
        return replace(finding, triage=Triage.LIKELY_DELIBERATE, convention=_TRIAL_FIGURES)
    return finding
