"""A cycle's Correspondence tab, with its links and its evidence."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, render_page, to
from cxr_site.exports.downloads import download
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.correspondence import evidence, letters, links
from reconcile.correspondence.files import download_file
from reconcile.correspondence.forms import DraftForm, EvidenceForm, LinkForm
from reconcile.correspondence.models import Evidence, LetterKind, PartnerLink
from reconcile.correspondence.views import tables
from reconcile.correspondence.views.parts import steps_of
from reconcile.models import Finding
from reconcile.views.cycle import get_cycle


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def correspondence(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle, form = get_cycle(cycle_id), DraftForm(posted(request))
    choices = [(kind, LetterKind(kind).label) for kind in letters.REQUESTS]
    cast(forms.ChoiceField, form.fields["kind"]).choices = choices
    return form_page(
        request,
        form,
        lambda data: to("letter", letters.draft_request(cycle, by=request.actor, **data).pk),
        "correspondence/cycle.html",
        cycle=cycle,
        steps=steps_of(cycle),
        letters=tables.letters_of(cycle.letters.all()),
        replies=tables.replies_of(cycle.partner_replies.all()),
        evidence=tables.evidence_table(request, evidence.evidence_of(cycle)),
    )


@role_required(Role.ANALYST)
def new_link(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle, form = get_cycle(cycle_id), LinkForm(posted(request))
    context: dict[str, Any] = {
        "title": "Make a link for the partner",
        "lead": "Whoever holds it sees this cycle's discrepancy rows, and can answer.",
        "button": "Make the link",
        "back": to("cycle_correspondence", cycle.pk),
        "back_label": cycle.title,
        "form": form,
    }
    if form.is_valid():
        _, context["address"] = links.make_link(cycle, by=request.actor, **form.cleaned_data)
    return render_page(request, "correspondence/new_link.html", context)


@role_required(Role.ANALYST)
@require_POST
def revoke(request: TenantRequest, partnerlink_id: int) -> HttpResponseBase:
    link = get_object_or_404(PartnerLink, pk=partnerlink_id)
    links.revoke_link(link, by=request.actor)
    messages.success(request, "The link no longer works.")
    return redirect("cycle_correspondence", link.cycle_id)


@role_required(Role.ANALYST)
def attach(request: TenantRequest, cycle_id: int = 0, finding_id: int = 0) -> HttpResponseBase:
    subject = get_object_or_404(Finding, pk=finding_id) if finding_id else get_cycle(cycle_id)
    back = to("finding", finding_id) if finding_id else to("cycle_correspondence", cycle_id)

    def act(data: dict[str, Any]) -> str:
        evidence.attach(subject, by=request.actor, **data)
        return back

    form = EvidenceForm(posted(request), request.FILES or None)
    lead = f"To {subject.case if isinstance(subject, Finding) else subject.title}."
    return form_page(
        request, form, act, title="Attach evidence", lead=lead, button="Attach", back=back
    )


@role_required(Role.ANALYST)
@require_safe
def evidence_file(request: TenantRequest, evidence_id: int) -> HttpResponseBase:
    row = get_object_or_404(Evidence, pk=evidence_id)
    if not row.original_id:
        raise Http404("It has been withdrawn.")
    return download(*download_file(row, by=request.actor))


@role_required(Role.ANALYST)
def withdraw(request: TenantRequest, evidence_id: int) -> HttpResponseBase:
    row = get_object_or_404(Evidence, pk=evidence_id)
    back = to("cycle_correspondence", row.cycle_id)

    def act(data: dict[str, Any]) -> str:
        evidence.withdraw_evidence(row, by=request.actor, **data)
        return back

    lead = "The file is deleted. A record that has been signed keeps its copy."
    form, title = ReasonForm(posted(request)), f"Withdraw {row}"
    return form_page(request, form, act, title=title, lead=lead, button="Withdraw", back=back)
