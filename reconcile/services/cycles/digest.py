"""The daily e-mail to a tenant's own members. It names partners and cycles, never a case."""

from datetime import date

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize

from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.models import Membership
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from reconcile.models import Cycle, Digest, Job

JOB_KIND = "reconcile.digest"
MOST_CYCLES_LISTED = 100
STUCK = (Cycle.Status.AWAITING_INPUT, Cycle.Status.OVERDUE, Cycle.Status.FAILED)


def queue(today: date) -> None:
    """Once a day at most, and only when something needs a person."""
    if not Digest.objects.filter(day=today).exists() and _needing_a_person().exists():
        with tenant_transaction():
            if Digest.objects.get_or_create(day=today)[1]:
                jobs.enqueue(JOB_KIND, {"day": today.isoformat()})


def send(job: Job) -> None:
    tenant, cycles = current_tenant(), _needing_a_person()
    if not (count := cycles.count()):
        return
    listed = cycles.select_related("partner").order_by("end", "partner__code")[:MOST_CYCLES_LISTED]
    lines = [f"{cycle}: {_needs(cycle)}" for cycle in listed]
    if count > len(lines):
        lines.append(f"and {count - len(lines)} more")
    if settings.CXR_URL:
        lines += ["", f"{settings.CXR_URL}/?tenant={tenant.slug}"]
    name = " ".join(tenant.name.split())
    subject = f"[cxr] {name}: {count} cycle{pluralize(count, ' needs,s need')} attention"
    body = "\n".join([f"As things stand on {job.payload['day']}:", "", *lines, ""])
    members = Membership.objects.filter(user__is_active=True).values_list("user__email", flat=True)
    send_mass_mail([(subject, body, None, [address]) for address in members])


def _needing_a_person() -> QuerySet[Cycle]:
    unsettled = Q(review_count__gt=0) | Q(open_findings__gt=0) | Q(vanished_findings__gt=0)
    return Cycle.objects.filter(Q(status__in=STUCK) | unsettled, partner__active=True)


def _needs(cycle: Cycle) -> str:
    if cycle.status == Cycle.Status.FAILED:
        return "its run failed"
    if cycle.status in STUCK:
        return f"{cycle.get_status_display().lower()} ({', '.join(cycle.missing_inputs)})"
    counts = {
        f"open finding{pluralize(cycle.open_findings)}": cycle.open_findings,
        f"vanished finding{pluralize(cycle.vanished_findings)}": cycle.vanished_findings,
        "to review": cycle.review_count,
    }
    return ", ".join([cycle.verdict, *(f"{n} {what}" for what, n in counts.items() if n)])
