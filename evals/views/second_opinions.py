"""Deciding a note blind: the page shows neither the reader's reading nor the first decision."""

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect

from cxr_site.desk.pages import posted, refusals_on, render_page
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from evals.forms import OpinionForm
from evals.services.golden_set import RunNotes, note_decisions
from evals.services.second_opinions import agreement, give_second_opinion, next_in_sample


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def second_opinions(request: TenantRequest) -> HttpResponseBase:
    decision = next_in_sample(request.actor) if has_role(request, Role.ANALYST) else None
    if request.method == "POST" and request.POST.get("decision") != str(decision and decision.pk):
        messages.error(request, "Your opinion was not saved: that note is no longer the next one.")
        return redirect(request.path)
    form = None
    if decision and decision.note:
        form = OpinionForm(RunNotes(decision.run).possible(decision.note), posted(request))
        if form.is_valid():
            with refusals_on(form):
                give_second_opinion(decision, form.cleaned_data["effects"], by=request.actor)
                return redirect(request.path)
    context = {
        "agreement": agreement(),
        "decided": note_decisions().count(),
        "decision_id": decision and str(decision.pk),
        "note": decision and decision.note,
        "form": form,
    }
    return render_page(request, "evals/second_opinions.html", context)
