"""Findings as work: the list, one finding, and changes to one or many."""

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
            rows = rows.filter(**{name: context[name]})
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
    item = get_object_or_404(Finding.objects.select_related("partner", "cycle"), pk=finding_id)
    is_comment = "text" in request.POST
    work = WorkForm(item, None if is_comment else posted(request))
    comment = CommentForm(request.POST if is_comment else None)
    if work.is_valid():
        with refusals_on(work):
            reason = work.cleaned_data["reason"]
            change_findings(item, by=request.actor, reason=reason, **work.changes())
            messages.success(request, "Saved.")
            return redirect("finding", item.pk)
    if comment.is_valid():
        with refusals_on(comment):
            add_comment(item, comment.cleaned_data["text"], by=request.actor)
            return redirect("finding", item.pk)
    context = {"finding": item, "work": work, "comment": comment, **_evidence(item)}
    return render_page(request, "reconcile/finding.html", context)


def _bulk_form_id(request: TenantRequest) -> str:
    return BULK_FORM if has_role(request, Role.ANALYST) else ""


def _with_bulk_actions(
    request: TenantRequest, template: str, context: dict[str, Any], allowed: QuerySet[Finding]
) -> HttpResponseBase:
    form = BulkForm(allowed, posted(request))
    if form.is_valid():
        selected, reason = form.cleaned_data["selected"], form.cleaned_data["reason"]
        with refusals_on(form), tenant_transaction():
            change_findings(selected, by=request.actor, reason=reason, **form.changes())
            if form.is_a_comment:
                add_comment(selected, reason, by=request.actor)
            messages.success(request, f"Updated {count(len(selected), 'finding')}.")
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
