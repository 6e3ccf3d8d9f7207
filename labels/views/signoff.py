"""A medicine's share of the sign-off pages."""

from collections.abc import Iterable
from functools import partial

from django import forms
from django.db.models import Max
from django.http import HttpResponseBase
from django.template.loader import render_to_string

from cxr_site.desk.pages import posted, to
from cxr_site.signoff.forms import CommentForm
from cxr_site.signoff.pages import SignOffPages
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from labels.models import LabelSubmission, Medicine
from labels.services import signoff
from labels.views.frame import get_medicine


class SubmitForm(CommentForm):
    edition = forms.IntegerField(widget=forms.HiddenInput)


class LabelPages(SignOffPages[LabelSubmission]):
    sign_off = signoff.checks
    url_prefix = "label_"
    step_template = "labels/sign_off_step.html"

    def title(self, subject: Medicine) -> str:
        return f"{subject}, labels"

    def url(self, subject: Medicine) -> str:
        return subject.get_absolute_url()

    def latest_unsigned(self) -> Iterable[LabelSubmission]:
        latest = LabelSubmission.objects.order_by().values("medicine").annotate(last=Max("pk"))
        return self.sign_off.submissions().filter(pk__in=latest.values("last"), signature=None)


pages = LabelPages()


def panel(request: TenantRequest, medicine: Medicine) -> str:
    """A signature is of one check. Once a new version starts another, it is an earlier one."""
    submissions = signoff.checks.submissions().filter(medicine=medicine)
    own = submissions.filter(comparison__revision=medicine.revision)
    context = pages.panel(request, own, partial(signoff.obstacles, medicine))
    context["earlier"] += submissions.exclude(comparison__revision=medicine.revision)
    context |= {
        "ready": "Each flag is decided, and each error has an owner.",
        "submit_url": to("label_submit", medicine.pk),
        "audit_url": to("audit", medicine=medicine.pk),
    }
    return render_to_string("signoff/panel.html", context, request)


@role_required(Role.ANALYST)
def submit(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    return pages.step_page(
        request,
        signoff.unsaved_submission(medicine),
        SubmitForm(posted(request), initial={"edition": medicine.edition}),
        lambda data: signoff.submit(medicine, by=request.actor, **data),
        "Submitted. An approver can now sign it.",
        title="Submit for signature",
        button="Submit",
        meaning=signoff.checks.submission_meaning,
    )
