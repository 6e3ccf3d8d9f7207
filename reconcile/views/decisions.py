"""A cycle's decisions: listed, withdrawn, made together, and that two rows are one case."""

from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from cxr_site.desk.badges import Tone, badge
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, render_page, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import count, day, period
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from reconcile.engine.results import Kind
from reconcile.forms.review import TogetherForm
from reconcile.models import Cycle, Decision, Finding, ReviewEntry, Run, RunRow
from reconcile.services.review.decisions import decide_together, undecided, withdraw_decision
from reconcile.services.review.listing import Stated, as_stated_by, row_in_words
from reconcile.services.review.same_case import declare_same_case, near_misses
from reconcile.views import review_words, row_tables
from reconcile.views.cycle import get_cycle

_TOGETHER = {
    "note": ["Each does what it was read as doing"],
    "slip": ["None is a slip", "Each is for the case that it is one slip from"],
    "no-version": ["Each is for the report that it was given to"],
}


@role_required(Role.VIEWER)
@require_safe
def decisions(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    table = _table(cycle, may_withdraw=has_role(request, Role.ANALYST))
    return render_page(request, "reconcile/cycle_decisions.html", {"cycle": cycle, "table": table})


@role_required(Role.ANALYST)
def withdraw(request: TenantRequest, decision_id: int) -> HttpResponseBase:
    decision = get_object_or_404(Decision, pk=decision_id)
    (stated,) = as_stated_by(decision.cycle.current_run or decision.run, [decision])
    back = to("cycle_decisions", decision.cycle_id)

    def act(typed: dict[str, Any]) -> str:
        withdraw_decision(decision, by=request.actor, **typed)
        messages.success(request, "The decision was withdrawn.")
        return back

    effect = "The two numbers are forgotten." if decision.numbers else ""
    return form_page(
        request,
        ReasonForm(posted(request)),
        act,
        title=f"Withdraw the decision “{stated.label}”",
        lead=f"{stated.about.rstrip('.')}. It comes back to review if it still needs deciding. "
        + effect,
        button="Withdraw",
        back=back,
        back_label="Decisions",
    )


@role_required(Role.ANALYST)
def together(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle, kind = get_cycle(cycle_id), request.GET.get("kind", "").replace("\0", "")
    entries = undecided(cycle).filter(kind=kind)
    if cycle.current_run is None or (first := entries.first()) is None:
        return redirect("review", cycle.pk)

    def act(typed: dict[str, Any]) -> str:
        chosen = {name: typed[name] for name in ("keys", "reason", "choice")}
        made = decide_together(cycle, by=request.actor, **chosen)
        messages.success(request, f"Decided {count(len(made), 'item')}.")
        return to("review" if undecided(cycle).exists() else "cycle", cycle.pk)

    labels = _TOGETHER.get(kind, [first.choices[0]["label"]])
    return form_page(
        request,
        TogetherForm(dict(entries.values_list("pk", "key")), labels, posted(request)),
        act,
        "reconcile/review_together.html",
        cycle=cycle,
        question=review_words.question(kind),
        table=_entries(cycle.current_run, entries),
    )


@role_required(Role.ANALYST)
def same_case(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    identities = [request.GET.get(name, "").replace("\0", "") for name in ("one", "other")]
    found = RunRow.objects.of(cycle.current_run).filter(identity__in=identities)
    rows = sorted(found, key=lambda row: identities.index(row.identity))
    if len(rows) != len(identities):
        messages.error(request, "The cycle's current run does not have both of those rows.")
        return redirect("cycle", cycle.pk)

    def act(typed: dict[str, Any]) -> str:
        made = declare_same_case(cycle, *rows, by=request.actor, **typed)
        messages.success(request, f"Decided: {made.label}.")
        return to("cycle", cycle.pk)

    return form_page(
        request,
        ReasonForm(posted(request)),
        act,
        "reconcile/same_case.html",
        cycle=cycle,
        rows=row_tables.source_rows("The two rows", rows),
    )


def near_misses_of(finding: Finding, *, may_decide: bool) -> Table | None:
    """For a MISSING finding that still stands."""
    cycle, run = finding.cycle, finding.cycle.current_run
    if run is None or (finding.kind, finding.outcome) != (Kind.MISSING, Finding.Outcome.STANDS):
        return None
    row = run.rows.filter(identity=finding.identity).first()
    if row is None or not (misses := near_misses(run, row)):
        return None
    offered = {miss.row.pk for miss in misses if miss.may_be_same_case}

    def link(other: RunRow) -> str:
        url = to("same_case", cycle.pk, one=finding.identity, other=other.identity)
        is_offered = other.pk in offered
        return format_html('<a href="{}">These are the same case</a>', url) if is_offered else ""

    actions = [Column("Action", "pk", html=link)] if may_decide and not cycle.frozen else []
    return row_tables.near_misses(row, misses, *actions if offered else ())


def _entries(run: Run, entries: QuerySet[ReviewEntry]) -> Table:
    about: dict[str, str] = {}
    reasons: dict[int, str] = {}

    def fetch(page: list[ReviewEntry]) -> None:
        subjects = AnyOf("row_id", [entry.subject for entry in page])
        about.update({row.row_id: row_in_words(row) for row in run.rows.filter(subjects)})
        notes = run.notes.filter(AnyOf("key", [entry.subject for entry in page]))
        about.update({note.key: note.text for note in notes})
        reasons.update(zip((e.pk for e in page), review_words.reasons(run, page), strict=True))

    columns = [
        Column(
            "Item",
            lambda entry: about.get(entry.subject, entry.subject),
            kind="prose",
            link=lambda entry: to("review", run.cycle_id, item=entry.key),
        ),
        Column("Why it is here", lambda entry: reasons[entry.pk], kind="prose"),
        Column("As it stands", lambda entry: entry.choices[0]["label"], kind="prose", minor=True),
    ]
    return Table("To review", columns, entries, prepare=fetch, select="together", per_page=200)


def _table(cycle: Cycle, may_withdraw: bool) -> Table:
    run = cycle.current_run
    relied_on = map(int, run.decided["decisions"]) if run and run.decided else ()
    listed = Decision.objects.filter(Q(cycle=cycle) | Q(AnyOf("pk", relied_on)))
    stated: dict[int, Stated] = {}

    def fetch(page: list[Decision]) -> None:
        stated.update({s.decision.pk: s for s in as_stated_by(run or page[0].run, page)})

    def standing(decision: Decision) -> tuple[str, Tone, str]:
        if gone := getattr(decision, "withdrawal", None):
            by = f"By {gone.withdrawn_by} on {day(gone.withdrawn_at)}: {gone.reason}"
            return "Withdrawn", "plain", by
        if later := getattr(decision, "replaced_by", None):
            return "Replaced", "plain", f"By {later.decided_by} on {day(later.decided_at)}"
        if why := stated[decision.pk].lapsed:
            return "Lapsed", "warn", why.capitalize()
        if run and run.started_at and decision.decided_at >= run.started_at:
            return "Awaits the next run", "busy", ""
        own = decision.cycle
        return "Holds", "good", "" if own == cycle else f"Decided in {period(own.start, own.end)}"

    def standing_html(decision: Decision) -> SafeString:
        words, tone, detail = standing(decision)
        return format_html("{}<small>{}</small>", badge("", words, tone), detail)

    def withdrawing(decision: Decision) -> str:
        is_over = hasattr(decision, "withdrawal") or hasattr(decision, "replaced_by")
        if is_over or decision.cycle.frozen:
            return ""
        return format_html('<a href="{}">Withdraw</a>', to("decision_withdraw", decision.pk))

    def reason(decision: Decision) -> SafeString:
        by = decision.decided_by, day(decision.decided_at)
        return format_html("{}<small>{}, {}</small>", decision.reason, *by)

    shown = {"": ("All", Q()), "standing": ("Not withdrawn", Q(withdrawal=None, replaced_by=None))}
    return Table(
        "Decisions",
        [
            Column("About", lambda each: stated[each.pk].about, kind="prose"),
            Column("Decision", lambda each: stated[each.pk].label, kind="prose"),
            Column("Reason", "reason", kind="prose", html=reason, minor=True),
            Column("By", "decided_by", on_page=False),
            Column("When", "decided_at", kind="date", on_page=False),
            Column("Now", lambda d: ": ".join(filter(None, standing(d)[::2])), html=standing_html),
            *[Column("Action", "pk", html=withdrawing, in_export=False)] * may_withdraw,
        ],
        listed.select_related("cycle", "note", "withdrawal", "replaced_by"),
        empty="Nothing has been decided in this cycle.",
        filters=[Filter("show", "Show", shown)],
        search=("label", "reason", "decided_by"),
        search_hint="Decision, reason or person",
        prepare=fetch,
    )
