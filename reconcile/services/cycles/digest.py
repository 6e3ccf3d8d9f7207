"""What the daily e-mail says of cycles."""

from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize

from cxr_site.jobs.digest import Section
from reconcile.models import Cycle

MOST_CYCLES_LISTED = 100
STUCK = (Cycle.Status.AWAITING_INPUT, Cycle.Status.OVERDUE, Cycle.Status.FAILED)


def section() -> Section | None:
    cycles = _needing_a_person()
    if not (count := cycles.count()):
        return None
    listed = cycles.select_related("partner").order_by("end", "partner__code")[:MOST_CYCLES_LISTED]
    lines = [f"{cycle}: {_needs(cycle)}" for cycle in listed]
    if count > len(lines):
        lines.append(f"and {count - len(lines)} more")
    return Section(f"{count} cycle{pluralize(count, ' needs,s need')} attention", lines)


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
