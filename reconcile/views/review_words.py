"""A review entry and its choices, in the desk's words."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from cxr_site.desk.badges import in_words
from cxr_site.desk.wording import dated
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.effects import effect_from_json, effect_to_json
from reconcile.engine.mentions import Mention
from reconcile.engine.other_readings import possible_effects
from reconcile.engine.results import Kind
from reconcile.engine.serialisation import from_json
from reconcile.engine.wording import some_of
from reconcile.forms.review import Option
from reconcile.models import ReviewEntry, Run, RunNote
from reconcile.services.review.same_case import NearMiss
from reconcile.views.notes import effects_in_words
from reconcile.views.wording import version_name

MOST_OPTIONS = 8
MOST_FINDINGS_NAMED = 4

_FINDING_ID = re.compile(rf"\b([A-Z]{{2,3}}-[^\s,:]+):({'|'.join(Kind)})")
_QUESTIONS = {
    "note": "What does this note do?",
    "slip": "Is this a slip in the case number?",
    "stray": "This row answers nothing",
    "no-version": "Which report is this row for?",
    "message-id": "This row's case and message id disagree",
    "unsent": "This case was not sent",
    "product": "Whose product is this?",
    "before-day-0": "This row is dated before its day 0",
    "unlisted-receipt": "The partner does not list this case as sent",
    "never-sent": "The partner lists a case that we never sent",
    "same-case": "Are these the same case?",
    "numbers": "Are these still the same case?",
    "set-aside": "Were this partner's rows set aside?",
    "whose": "Are these this partner's files?",
    "lapsed": "A decision no longer holds",
    "cover": "Do the files cover the whole cycle?",
    "unplaced": "Some uploaded rows are in no cycle",
    "question": "A file was added with an open question",
    "early-as-at": "The cycle had not ended at AS AT",
    "no-rows": "Were there no cases at all?",
    "agreement": "The pack differs from the agreement on file",
}


def question(kind: str) -> str:
    return _QUESTIONS.get(kind, "Decide this item")


def options(
    run: Run, entry: ReviewEntry | None, note: RunNote | None, *, is_fresh: bool
) -> list[Option]:
    """Unless the run has seen every change, its outcomes may be wrong, and none is shown."""
    if entry and is_fresh:
        return [
            Option(each["label"], each["effects"], each["verdict"], _outcome(run, each, at == 0))
            for at, each in enumerate(entry.choices)
        ]
    if entry:
        return [Option(each["label"], each["effects"], None, "") for each in entry.choices]
    if note is None:
        return []
    mentions = [from_json(Mention, each) for each in note.mentions]
    others = ([effect_to_json(e)] for e in islice(possible_effects(mentions), MOST_OPTIONS))
    outcome = "As it stands." if is_fresh else ""
    distinct = {tuple(map(effect_from_json, each)): each for each in (note.applied, [], *others)}
    return [
        Option(effects_in_words(effects, note), effects, None, outcome if at == 0 else "")
        for at, effects in enumerate(distinct.values())
    ]


def same_case_options(misses: Iterable[NearMiss]) -> list[Option]:
    cases = {miss.row.case: miss.row.identity for miss in misses if miss.may_be_same_case}
    outcome = "The two numbers are remembered for this partner."
    return [
        Option(f"It is the same case as {case}", [], None, outcome, identity)
        for case, identity in cases.items()
    ]


def reasons(run: Run, entries: Iterable[ReviewEntry]) -> list[str]:
    """A row's id may be made from its content, and the row itself is shown beside its reason."""

    def without_its_id(entry: ReviewEntry) -> str:
        if entry.kind == "lapsed":
            return entry.reason.replace(f" on {entry.subject} ", " on this row ", 1)
        if entry.kind != "product" and entry.reason.startswith(entry.subject):
            return entry.reason.replace(entry.subject, "This row", 1)
        return entry.reason

    return _by_case(run, [dated(without_its_id(entry)) for entry in entries])


def _outcome(run: Run, choice: dict[str, Any], as_it_stands: bool) -> str:
    if choice["verdict"] is None:
        return "The next run will show what this changes."
    changes = [
        f"{verb} {some_of(choice[name], MOST_FINDINGS_NAMED)}."
        for verb, name in (("Adds", "adds"), ("Clears", "clears"))
        if choice[name]
    ]
    unchanged = "As it stands." if as_it_stands else "Changes no finding."
    return " ".join(_by_case(run, changes)) or unchanged


def _by_case(run: Run, texts: list[str]) -> list[str]:
    """The engine names a finding by its row, as in TX-1:LATE. People know it by its case."""
    ids = {row_id for text in texts for row_id, _ in _FINDING_ID.findall(text)}
    rows = run.rows.filter(AnyOf("row_id", ids)) if ids else ()
    cases = {row.row_id: f"{row.case} {version_name(row.version)}".strip() for row in rows}

    def in_full(found: re.Match[str]) -> str:
        return f"the finding “{in_words(found[2])}” on {cases.get(found[1], found[1])}"

    return [_FINDING_ID.sub(in_full, text) for text in texts]
