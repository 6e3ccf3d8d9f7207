"""A cycle's share of the sign-off pages."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from django import forms
from django.db.models import Max
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404

from cxr_site.desk.pages import posted, to
from cxr_site.desk.wording import count, period
from cxr_site.signoff.forms import CommentForm
from cxr_site.signoff.pages import Awaiting, SignOffPages
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.models import Cycle
from reconcile.services.findings.closures import reopened_since_signing
from reconcile.signoff import readiness, services
from reconcile.signoff.models import Record, Submission


class SubmitForm(CommentForm):
    run_id = forms.IntegerField(widget=forms.HiddenInput)


class CyclePages(SignOffPages[Submission]):
    sign_off = services.cycles
    step_template = "reconcile/sign_off_step.html"

    def title(self, subject: Cycle) -> str:
        return f"{subject.partner.code}, {period(subject.start, subject.end)}"

    def url(self, subject: Cycle) -> str:
        return to("cycle", subject.pk)

    def latest_unsigned(self) -> Iterable[Submission]:
        latest = Submission.objects.order_by().values("cycle").annotate(last=Max("pk"))
        unsigned = Submission.objects.whole().filter(pk__in=latest.values("last"), signature=None)
        return unsigned.order_by("cycle__end", "cycle__partner__code")

    def awaiting(self, request: TenantRequest) -> Iterator[Awaiting]:
        undone = reopened_since_signing(Cycle.objects.all())
        for cycle in Cycle.objects.filter(pk__in=undone).select_related("partner"):
            why = f"{count(len(undone[cycle.pk]), 'finding')} reopened since it was signed"
            yield Awaiting(self.title(cycle), self.url(cycle), "Changed since", why)
        yield from super().awaiting(request)


pages = CyclePages()
sign, withdraw, reopen, record = pages.sign, pages.withdraw, pages.reopen, pages.record


def panel(request: TenantRequest, cycle: Cycle) -> dict[str, Any]:
    context = pages.panel(request, cycle.submissions.whole(), partial(readiness.obstacles, cycle))
    signed = context.get("signed")
    return context | {
        "changes": list(readiness.changes_since(signed.run)) if signed else [],
        "ready": "Its review is empty, and each finding has an owner or a resolution.",
        "submit_url": to("cycle_submit", cycle.pk),
        "audit_url": to("audit", cycle=cycle.pk),
    }


def record_link(request: TenantRequest, cycle: Cycle) -> dict[str, Any] | None:
    standing = Record.objects.filter(signature__submission__cycle=cycle, signature__reopening=None)
    return {"record": standing.first()} if cycle.frozen else None


@role_required(Role.ANALYST)
def submit(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_object_or_404(Cycle, pk=cycle_id)
    return pages.step_page(
        request,
        Submission(cycle=cycle, run_id=cycle.current_run_id),
        SubmitForm(posted(request), initial={"run_id": cycle.current_run_id}),
        lambda data: services.submit(cycle, by=request.actor, **data),
        "Submitted. An approver can now sign it.",
        title="Submit for signature",
        button="Submit",
        meaning=services.SUBMISSION_MEANING,
    )
