"""Review: one item at a time, with the outcome of each choice."""

import re
from itertools import islice
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect

from cxr_site.desk.badges import in_words
from cxr_site.desk.pages import posted, refusals_on, render_page, to
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.engine.effects import effect_to_json
from reconcile.engine.mentions import Mention
from reconcile.engine.other_readings import possible_effects
from reconcile.engine.references import same_case, search_key
from reconcile.engine.results import Kind
from reconcile.engine.serialisation import from_json
from reconcile.engine.wording import some_of
from reconcile.forms.review import DecisionForm, Option
from reconcile.models import Cycle, ReviewEntry, Run, RunNote, RunRow
from reconcile.services.review.decisions import decide, undecided
from reconcile.views import row_tables
from reconcile.views.cycle import get_cycle
from reconcile.views.notes import effects_in_words, marked
from reconcile.views.wording import version_name

MOST_OPTIONS = 8
MOST_ROWS = 20
MOST_FINDINGS_NAMED = 4

_FINDING_ID = re.compile(rf"\b([A-Z]{{2,3}}-[^\s,:]+):({'|'.join(Kind)})")
_QUESTIONS = {
    "note": "What does this note do?",
    "slip": "Is this a slip in the case number?",
    "stray": "This row answers nothing",
    "before-day-0": "This row is dated before its day 0",
    "unlisted-receipt": "The partner does not list this case as sent",
    "never-sent": "The partner lists a case that we never sent",
    "cover": "Do the files cover the whole cycle?",
    "unplaced": "Some uploaded rows are in no cycle",
    "question": "A file was added with an open question",
    "early-as-at": "The cycle had not ended at AS AT",
    "no-rows": "Were there no cases at all?",
    "agreement": "The pack differs from the agreement on file",
}


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def review(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    queue = list(undecided(cycle).values_list("key", flat=True))
    key = request.GET.get("item", "").replace("\0", "") or next(iter(queue), "")
    run = cycle.current_run
    entry = run.review.filter(key=key).first() if run else None
    note = run.notes.filter(key=key).first() if run else None
    decision = cycle.decisions.standing().filter(key=key).first()
    if run is None or not (entry or note):
        return _move_on(request, cycle, key, queue)

    form = DecisionForm(_options(entry, note), note is not None, posted(request))
    if form.is_valid():
        with refusals_on(form):
            made = decide(
                cycle,
                key,
                by=request.actor,
                reason=form.cleaned_data["reason"],
                effects=form.effects,
                replaces=cycle.decisions.filter(pk=form.cleaned_data["replaces"]).first(),
            )
            messages.success(request, f"Decided: {made.label}.")
            return redirect(_after(cycle, key, queue))
    at = queue.index(key) if key in queue else None
    context = {
        "cycle": cycle,
        "key": key,
        "form": form,
        "entry": entry,
        "reason": entry and _reason(entry),
        "note": note,
        "text": note and marked(note, cycle.pk),
        "decision": None if key in queue else decision,
        "question": _QUESTIONS.get(entry.kind if entry else "note", "Decide this item"),
        "rows": row_tables.source_rows("The rows in question", _rows_about(run, entry, note)),
        "place": None if at is None else at + 1,
        "left": len(queue),
        "previous": at and queue[at - 1],
        "next": at is not None and next(iter(queue[at + 1 :]), None),
    }
    return render_page(request, "reconcile/review.html", context)


def _move_on(request: TenantRequest, cycle: Cycle, key: str, queue: list[str]) -> HttpResponseBase:
    if request.method == "POST":
        decision = cycle.decisions.standing().filter(key=key).first()
        cause = "The cycle has run again and no longer asks this."
        if decision:
            cause = f'{decision.decided_by} has already decided this: "{decision.label}".'
        messages.error(request, f"Your decision was not saved. {cause}")
    elif not queue:
        messages.info(request, "There is nothing to review.")
    return redirect("review" if queue else "cycle", cycle.pk)


def _after(cycle: Cycle, key: str, queue: list[str]) -> str:
    if key not in queue:
        return to("cycle_notes", cycle.pk)
    at = queue.index(key)
    rest = queue[at + 1 :] + queue[:at]
    return to("review", cycle.pk, item=rest[0]) if rest else to("cycle", cycle.pk)


def _options(entry: ReviewEntry | None, note: RunNote | None) -> list[Option]:
    if entry:
        return [
            Option(
                choice["label"],
                choice["effects"],
                choice["verdict"],
                _outcome(entry.run, choice, at == 0),
            )
            for at, choice in enumerate(entry.choices)
        ]
    assert note is not None
    mentions = [from_json(Mention, each) for each in note.mentions]
    others = ([effect_to_json(e)] for e in islice(possible_effects(mentions), MOST_OPTIONS))
    readings = {effects_in_words(effects): effects for effects in (note.applied, [], *others)}
    return [
        Option(label, effects, None, "As it stands." if at == 0 else "")
        for at, (label, effects) in enumerate(readings.items())
    ]


def _outcome(run: Run, choice: dict[str, Any], as_it_stands: bool) -> str:
    if choice["verdict"] is None:
        return "The next run will show what this changes."
    changes = [
        _by_case(run, f"{verb} {some_of(choice[name], MOST_FINDINGS_NAMED)}.")
        for verb, name in (("Adds", "adds"), ("Clears", "clears"))
        if choice[name]
    ]
    return " ".join(changes) or ("As it stands." if as_it_stands else "Changes no finding.")


def _reason(entry: ReviewEntry) -> str:
    """A row's id may be made from its content, and the row itself is shown below."""
    is_about_a_row = entry.reason.startswith(entry.subject)
    text = entry.reason.replace(entry.subject, "This row", 1) if is_about_a_row else entry.reason
    return _by_case(entry.run, text)


def _by_case(run: Run, text: str) -> str:
    """The engine names a finding by its row, as in TX-1:LATE. People know it by its case."""
    ids = [row_id for row_id, _ in _FINDING_ID.findall(text)]
    rows = run.rows.filter(row_id__in=ids)
    cases = {row.row_id: f"{row.case} {version_name(row.version)}" for row in rows}
    return _FINDING_ID.sub(
        lambda found: f"the finding “{in_words(found[2])}” on {cases.get(found[1], found[1])}", text
    )


def _rows_about(run: Run, entry: ReviewEntry | None, note: RunNote | None) -> list[RunRow]:
    """Every row of the cases that the item names, or that a choice would point it to."""
    named = {mention["id"] for mention in note.mentions if mention["held"]} if note else set()
    if entry:
        named.add(entry.subject)
        named.update(e["case"] for c in entry.choices for e in c["effects"] if "case" in e)
    rows = list(run.rows.filter(row_id__in=named)[:MOST_ROWS])
    cases = named | {row.case for row in rows}
    rows += run.rows.filter(row_id__in={row.counterpart for row in rows})
    alike = run.rows.filter(case_key__in=set(map(search_key, cases)) - {""})[: 5 * MOST_ROWS]
    rows += [row for row in alike if any(same_case(row.case, case) for case in cases)]
    return sorted(set(rows), key=lambda row: row.pk)
