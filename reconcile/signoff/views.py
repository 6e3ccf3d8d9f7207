"""The sign-off panel on a cycle's page, and the page of each step."""

from typing import Any

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe

from cxr_site import signing
from cxr_site.desk.pages import posted, refusals_on, render_page
from cxr_site.desk.wording import period
from cxr_site.exports.downloads import download
from cxr_site.public_keys import to_pem
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.models import Cycle, Run
from reconcile.signoff import readiness, services, wording
from reconcile.signoff.forms import ReasonForm, SignForm, SubmitForm
from reconcile.signoff.models import Record, Signature, Submission

Status = Submission.Status


def panel(request: TenantRequest, cycle: Cycle) -> dict[str, Any]:
    submissions = list(cycle.submissions.whole().select_related("signature__record"))
    latest, earlier = next(iter(submissions), None), submissions[1:]
    if latest and latest.status == Status.SIGNED:
        changes = list(readiness.changes_since(latest.run))
        return {"signed": latest, "changes": changes, "earlier": earlier}
    obstacles = readiness.obstacles(cycle)
    if latest and latest.status == Status.WAITING:
        is_own = services.has_submitted(request.user, latest)
        return {"waiting": latest, "is_own": is_own, "obstacles": obstacles, "earlier": earlier}
    return {"obstacles": obstacles, "earlier": submissions}


def record_link(request: TenantRequest, cycle: Cycle) -> dict[str, Any] | None:
    standing = Record.objects.filter(signature__submission__cycle=cycle, signature__reopening=None)
    return {"record": standing.first()} if cycle.frozen else None


@role_required(Role.ANALYST)
def submit(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_object_or_404(Cycle, pk=cycle_id)
    form = SubmitForm(posted(request), initial={"run_id": cycle.current_run_id})
    if form.is_valid():
        with refusals_on(form):
            services.submit(cycle, by=request.actor, **form.cleaned_data)
            return _done(request, cycle, "Submitted. An approver can now sign it.")
    page = {"title": "Submit for signature", "button": "Submit"}
    context = page | {"meaning": wording.SUBMISSION_MEANING}
    return _page(request, cycle, cycle.current_run, form, context)


@sensitive_post_parameters("password", "code")
@role_required(Role.APPROVER)
def sign(request: TenantRequest, submission_id: int) -> HttpResponseBase:
    submission = get_object_or_404(Submission.objects.whole(), pk=submission_id)
    form = SignForm(request.user, posted(request))
    if form.is_valid():
        with refusals_on(form):
            services.sign(submission, by=request.actor, **form.cleaned_data)
            return _done(request, submission.cycle, "Signed. The cycle is now frozen.")
    page = {"title": "Sign", "button": "Sign", "lead": "Signing freezes the cycle."}
    context = page | {"meaning": wording.SIGNATURE_MEANING, "submission": submission}
    return _page(request, submission.cycle, submission.run, form, context)


@role_required(Role.ANALYST)
def withdraw(request: TenantRequest, submission_id: int) -> HttpResponseBase:
    submission = get_object_or_404(Submission.objects.whole(), pk=submission_id)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            services.withdraw(submission, by=request.actor, **form.cleaned_data)
            return _done(request, submission.cycle, "The submission has been withdrawn.")
    verb = "Withdraw" if submission.user == request.user else "Send back"
    context = {"title": f"{verb} the submission", "button": verb, "submission": submission}
    return _page(request, submission.cycle, submission.run, form, context)


@role_required(Role.APPROVER)
def reopen(request: TenantRequest, signature_id: int) -> HttpResponseBase:
    signature = get_object_or_404(Signature, pk=signature_id)
    submission, form = signature.submission, ReasonForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            services.reopen(signature, by=request.actor, **form.cleaned_data)
            return _done(request, submission.cycle, "Reopened. The earlier signature is kept.")
    lead = "The signature and its record are kept. The cycle runs again, and must be signed again."
    context = {"title": "Reopen", "button": "Reopen", "lead": lead, "submission": submission}
    return _page(request, submission.cycle, submission.run, form, context)


@role_required(Role.VIEWER)
@require_safe
def record(request: TenantRequest, record_id: int) -> HttpResponseBase:
    found = get_object_or_404(Record, pk=record_id)
    return download(services.download_record(found, by=request.actor), found.name)


@role_required(Role.VIEWER)
@require_safe
def public_keys(request: TenantRequest) -> HttpResponseBase:
    signing.signing_key()  # the first is made on first use
    return download(b"".join(map(to_pem, signing.public_keys())), "cxr-public-keys.pem")


def _done(request: TenantRequest, cycle: Cycle, message: str) -> HttpResponseBase:
    messages.success(request, message)
    return redirect("cycle", cycle.pk)


def _page(
    request: TenantRequest, cycle: Cycle, run: Run | None, form: Form, context: dict[str, Any]
) -> HttpResponseBase:
    back = {
        "back": reverse("cycle", args=[cycle.pk]),
        "back_label": f"{cycle.partner.code}, {period(cycle.start, cycle.end)}",
    }
    subject = {"cycle": cycle, "run": run, "form": form}
    return render_page(request, "signoff/step.html", context | back | subject)
