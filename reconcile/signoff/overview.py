"""Every submission in one table: an approver's queue, and an inspector's index."""

from django.db.models import F, Q
from django.http import HttpResponseBase
from django.urls import reverse
from django.views.decorators.http import require_safe

from agreements.models import Partner
from cxr_site.desk.badges import Tone, badge
from cxr_site.desk.pages import render_page
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import period
from cxr_site.signoff.pages import awaiting
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.models import Cycle
from reconcile.signoff.models import Signature, Submission

Status = Submission.Status

_UNANSWERED = Q(signature=None, withdrawal=None)
_CURRENT = Q(cycle__status=Cycle.Status.DONE, cycle__current_run=F("run"))
_CONDITIONS = {
    Status.WAITING: _UNANSWERED & _CURRENT,
    Status.SIGNED: Q(signature__isnull=False, signature__reopening=None),
    Status.REOPENED: Q(signature__reopening__isnull=False),
    Status.WITHDRAWN: Q(withdrawal__isnull=False),
    Status.LAPSED: _UNANSWERED & (~_CURRENT),
}
_TONES: dict[str, Tone] = {Status.WAITING: "busy", Status.SIGNED: "good"}


@role_required(Role.VIEWER)
@require_safe
def sign_offs(request: TenantRequest) -> HttpResponseBase:
    statuses = {status.value: (status.label, when) for status, when in _CONDITIONS.items()}
    partners = list(Partner.objects.order_by("code").values_list("pk", "code"))
    table = Table(
        "Sign-offs",
        _COLUMNS,
        Submission.objects.whole().select_related("run", "signature__record"),
        empty="Nothing has been submitted yet. An analyst submits a cycle from its page.",
        filters=[
            Filter("status", "Status", {"": ("All", Q()), **statuses}),
            Filter.on("partner", "Partner", "cycle__partner", partners),
        ],
    )
    context = {"table": table, "awaiting": awaiting(request)}
    return render_page(request, "reconcile/sign_offs.html", context)


def _signature(submission: Submission) -> Signature | None:
    return getattr(submission, "signature", None)


def _record_link(submission: Submission) -> str | None:
    signature = _signature(submission)
    return reverse("signed_record", args=[signature.record.pk]) if signature else None


_COLUMNS = [
    Column("Partner", "cycle.partner.code", sort="cycle__partner__code", kind="id"),
    Column(
        "Cycle",
        lambda each: period(each.cycle.start, each.cycle.end),
        sort="cycle__end",
        link=lambda each: reverse("cycle", args=[each.cycle_id]) + "#sign-off",
    ),
    Column(
        "Status",
        "status.label",
        html=lambda each: badge(each.status, each.status.label, _TONES.get(each.status, "plain")),
    ),
    Column("Verdict of that run", "run.verdict", html=lambda each: badge(each.run.verdict)),
    Column("Submitted by", "name", minor=True),
    Column("Submitted", "at", sort="at", kind="date", minor=True),
    Column("Signed by", lambda each: (signed := _signature(each)) and signed.name),
    Column("Signed", lambda each: (signed := _signature(each)) and signed.at, kind="date"),
    Column("Record", lambda each: _signature(each) and "ZIP", link=_record_link, in_export=False),
]
