"""A cycle's Grades tab, and the pages that it leads to."""

from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html
from django.views.decorators.http import require_safe

from cxr_site.desk.badges import badge
from cxr_site.desk.pages import form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from evals.forms import AskForm, KeysForm
from evals.models import AnswerKey, Grade, HostedSetup
from evals.reports.cost import money
from evals.services import grading
from evals.services.attempts import ARMS, HOSTED, SHADOW, WHOLE_PACK
from evals.services.keys import upload_keys
from evals.services.ledger import spent_this_month
from evals.services.marks import Standard
from evals.statistics import NOT_MEASURED
from evals.views.cells import FIELD_NAMES, arm_name, beside
from reconcile.models import Cycle, Run, RunNote
from reconcile.readers.hosted import dollars
from reconcile.views.cycle import get_cycle
from reconcile.views.notes import effects_in_words, marked, what_it_did


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def grades(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    run = cycle.current_run
    if run and request.method == "POST":
        grading.request_grading(run, by=request.actor)
        return redirect(request.path)
    by_arm = {grade.arm: grade for grade in Grade.objects.filter(run=run)} if run else {}
    shown = [by_arm[arm] for arm in ARMS if arm in by_arm]
    second_readers = [by_arm[arm] for arm in (SHADOW, HOSTED) if arm in by_arm]
    context = {
        "cycle": cycle,
        "run": run,
        "key": AnswerKey.objects.filter(cycle=cycle, pack=run.pack_id).first() if run else None,
        "is_waiting": any(grade.status == Grade.Status.QUEUED for grade in shown),
        "table": _arms(shown),
        "disagreements": run and second_readers and _disagreements(run, second_readers),
        "setup": HostedSetup.objects.filter(enabled=True).first(),
    }
    return render_page(request, "evals/grades.html", context)


@role_required(Role.VIEWER)
@require_safe
def grade(request: TenantRequest, grade_id: int) -> HttpResponseBase:
    found = get_object_or_404(Grade.objects.select_related("run__cycle__partner"), pk=grade_id)
    attempt, standard = found.read_attempt(), Standard.of(found.run)
    context = {
        "cycle": found.run.cycle,
        "grade": found,
        "mark": mark(found),
        "attempt": attempt,
        "standard": standard,
        "fields": attempt and standard and list(beside(attempt.answer, standard.result)),
    }
    return render_page(request, "evals/grade.html", context)


@role_required(Role.ANALYST)
def key(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    back = to("cycle_grades", cycle.pk)

    def upload(typed: dict[str, Any]) -> str:
        upload_keys(typed["file"].read(), typed["file"].name, by=request.actor, cycle=cycle)
        messages.success(request, "The key is on file.")
        return back

    return form_page(
        request,
        KeysForm(posted(request), request.FILES or None),
        upload,
        title="Upload this cycle's key",
        lead="A key changes the grades, never the cycle.",
        button="Upload",
        back=back,
        back_label=cycle.title,
    )


@role_required(Role.ANALYST)
def ask(request: TenantRequest, run_id: int) -> HttpResponseBase:
    """Shows the cost. Only the button on this page spends anything."""
    run = get_object_or_404(Run.objects.select_related("cycle__partner"), pk=run_id)
    arm = request.GET.get("arm", HOSTED)
    if arm not in (HOSTED, WHOLE_PACK):
        raise Http404
    back = to("cycle_grades", run.cycle_id)
    form = AskForm(posted(request))
    with refusals_as_messages(request):
        if form.is_valid():
            grading.ask_hosted(run, arm, by=request.actor, **form.cleaned_data)
            return redirect(back)
    with refusals_as_messages(request):
        estimate, setup = grading.estimate(run, arm), HostedSetup.objects.get()
        left = max(setup.monthly_cap - spent_this_month(), Decimal(0))
        context = {
            "cycle": run.cycle,
            "is_whole_pack": arm == WHOLE_PACK,
            "setup": setup,
            "estimate": estimate,
            "at_most": f"{estimate.ceiling or 0:f}",
            "money": {"cost": dollars(estimate.cost), "ceiling": dollars(estimate.ceiling)},
            "left": dollars(left),
            "may_stop": (estimate.ceiling or 0) > left,
        }
        return render_page(request, "evals/ask.html", context)
    return redirect(back)


def shadow_panel(request: HttpRequest, cycle: Cycle) -> dict[str, Any] | None:
    shadow = Grade.objects.filter(run=cycle.current_run_id or 0, arm=SHADOW).first()
    return {"shadow": shadow} if shadow and shadow.disagreements else None


def mark(grade: Grade | None) -> str:
    if grade and grade.status != Grade.Status.DONE:
        return badge(grade.status)
    if grade is None or grade.all_right is None:
        return NOT_MEASURED
    if grade.dangerous_pass:
        return badge("", "Dangerous pass", "bad")
    return badge("", "Right", "good") if grade.all_right else badge("", "Wrong", "warn")


def _arms(shown: list[Grade]) -> Table:
    def wrong(grade: Grade) -> str:
        return ", ".join(FIELD_NAMES[field] for field in grade.wrong_fields or ())

    def name(grade: Grade) -> str:
        return arm_name(grade.arm, to("grade", grade.pk))

    columns = [
        Column("Arm", "arm", kind="id", html=name),
        Column("Reader", lambda grade: grade.reader or NOT_MEASURED, kind="id", minor=True),
        Column("All seven", "all_right", html=mark),
        Column("Graded against", Grade.get_against_display, on_page=False),
        Column(
            "Verdict", "verdict", html=lambda g: badge(g.verdict) if g.verdict else NOT_MEASURED
        ),
        Column("Gate", lambda grade: grade.gate.capitalize() or NOT_MEASURED),
        Column(
            "Wrong",
            wrong,
            kind="prose",
            html=lambda grade: format_html("{}<small>{}</small>", wrong(grade), grade.error),
        ),
        Column("Cost", lambda grade: money(grade.dollars), kind="number"),
    ]
    return Table("Grades", columns, shown, empty="This run has not been graded yet.")


def _disagreements(run: Run, readers: list[Grade]) -> Table:
    rows = [each | {"by": grade} for grade in readers for each in grade.disagreements]
    notes: dict[str, RunNote] = {}

    def fetch(page: list[dict[str, Any]]) -> None:
        notes.update({n.key: n for n in run.notes.filter(key__in=[row["note"] for row in page])})

    def reading(row: dict[str, Any], whose: str) -> str:
        return effects_in_words(row[whose], notes[row["note"]])

    def second(row: dict[str, Any]) -> str:
        who = f"{row['by'].arm}: {row['by'].reader}{'' if row['second_is_sure'] else ', not sure'}"
        return format_html("{}<small>{}</small>", reading(row, "second"), who)

    def binding(row: dict[str, Any]) -> str:
        note = notes[row["note"]]
        url = to("review", run.cycle_id, item=note.key)
        who = "Decided by a person" if note.decided else "Look at this note"
        words = what_it_did(note)
        return format_html('{}<small><a href="{}">{}</a></small>', words, url, who)

    columns = [
        Column(
            "Note",
            lambda row: notes[row["note"]].text,
            kind="prose",
            html=lambda row: marked(notes[row["note"]], run.cycle_id),
        ),
        Column("The cycle's reader", lambda row: reading(row, "first")),
        Column("The second reader", lambda row: reading(row, "second"), html=second),
        Column("What binds", lambda r: what_it_did(notes[r["note"]]), html=binding),
    ]
    return Table("Disagreements", columns, rows, "None.", prepare=fetch, prefix="notes_")
