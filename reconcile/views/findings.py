"""Findings as work: the list, one finding, and changes to one or many."""

from contextlib import nullcontext
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from agreements.models import Partner
from cxr_site.desk.pages import posted, refusals_on, render_page
from cxr_site.desk.wording import count
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.engine.rulebook import rulebook_named
from reconcile.forms.findings import BulkForm, CommentForm, WorkForm
from reconcile.models import Cycle, Finding, RunFinding
from reconcile.services.findings.changes import add_comment, change_findings
from reconcile.views import charts, finding_tables, row_tables
from reconcile.views.cycle import get_cycle

BULK_FORM = "bulk"


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def findings(request: TenantRequest) -> HttpResponseBase:
    rows = Finding.objects.all()
    context: dict[str, Any] = {}
    for name, model in ("partner", Partner), ("cycle", Cycle):
        if wanted := request.GET.get(name):
            if not wanted.isdecimal() or len(wanted) > 18:
                raise Http404
            context[name] = get_object_or_404(model, pk=int(wanted))
    if cycle := context.get("cycle"):
        rows = rows.of_cycles(Cycle.objects.filter(pk=cycle.pk))
    today = request.tenant.today()
    context["table"] = finding_tables.worklist(rows, request.user, today, _bulk_form_id(request))
    return _with_bulk_actions(request, "reconcile/findings.html", context, rows)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def cycle_findings(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    run = cycle.current_run
    table = run and finding_tables.stated_by(run, _bulk_form_id(request))
    context = {"cycle": cycle, "table": table}
    rows = Finding.objects.filter(partner=cycle.partner)
    return _with_bulk_actions(request, "reconcile/cycle_findings.html", context, rows)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def finding(request: TenantRequest, finding_id: int) -> HttpResponseBase:
    comment = CommentForm(posted(request))
    with tenant_transaction() if request.method == "POST" else nullcontext():
        item = get_object_or_404(Finding.objects.select_related("partner", "cycle"), pk=finding_id)
        work = WorkForm(item, posted(request) if "status" in request.POST else None)
        if comment.is_valid() and (work.is_valid() or not work.is_bound):
            with refusals_on(work if work.is_bound else comment):
                saved = _save(request, item, work, comment.cleaned_data["text"])
                messages.success(request, "Saved." if saved else "Nothing was changed.")
                return redirect("finding", item.pk)
    context = {"finding": item, "work": work, "comment": comment, **_evidence(item)}
    return render_page(request, "reconcile/finding.html", context)


@tenant_transaction()
def _save(request: TenantRequest, item: Finding, work: WorkForm, comment: str) -> bool:
    """The page is one form, so that neither button drops what was typed beside the other."""
    reason, changes = (work.cleaned_data["reason"], work.changes()) if work.is_bound else ("", {})
    changed = change_findings(item, by=request.actor, reason=reason, **changes)
    if comment:
        add_comment(item, comment, by=request.actor)
    return bool(changed or reason or comment)


def _bulk_form_id(request: TenantRequest) -> str:
    return BULK_FORM if has_role(request, Role.ANALYST) else ""


def _with_bulk_actions(
    request: TenantRequest, template: str, context: dict[str, Any], allowed: QuerySet[Finding]
) -> HttpResponseBase:
    form = BulkForm(allowed, posted(request))
    if form.is_valid():
        selected, reason = form.cleaned_data["selected"], form.cleaned_data["reason"]
        with refusals_on(form):
            changed = change_findings(selected, by=request.actor, reason=reason, **form.changes())
            if changed:
                messages.success(request, f"Updated {count(changed, 'finding')}.")
            if others := len(selected) - changed:
                what = "Commented on" if form.is_a_comment else "Nothing to change in"
                kept = " Your text is a comment." if reason and not form.is_a_comment else ""
                messages.success(request, f"{what} {count(others, 'finding')}.{kept}")
            return redirect(request.get_full_path())
    return render_page(request, template, context | {"form": form})


def _evidence(item: Finding) -> dict[str, Any]:
    """As the latest run to state it has it: a current run, if one still does."""
    sightings = RunFinding.objects.filter(finding=item).select_related("run__cycle")
    current = list(sightings.filter(run__current_for__isnull=False).order_by("run__cycle__end"))
    sighting = current[-1] if current else sightings.latest("pk")
    run = sighting.run
    row = run.rows.get(row_id=sighting.row_id)
    others = {*sighting.other_rows, *(other for other, _ in row.pairs or ())}
    rows = [row, *run.rows.filter(row_id__in=others).order_by("date", "pk")]
    rules = rulebook_named(run.procedure).rules
    return {
        "sighting": sighting,
        "current": current,
        "rule": next((rule for rule in rules if rule.id == sighting.rule), None),
        "timeline": charts.timeline(row, item.kind, sighting.deadline, run.as_at or row.date),
        "rows": row_tables.source_rows("Source rows", rows),
    }
