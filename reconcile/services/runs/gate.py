"""A cycle shows its run's PASS only while no change that could end it is pending (E-16), and no
finding has vanished from it unexplained.
"""

from collections.abc import Iterable

from django.db.models import F, Q, QuerySet

from agreements.contract.procedures import EXTENDED
from cxr_site.desk.wording import period
from cxr_site.jobs.models import UNFINISHED
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.results import BLOCK, PASS
from reconcile.models import Cycle, Job

CHECK_JOB_KIND = "reconcile.new_terms"
BEING_CHECKED = "something on file has changed since, and its effect is still being worked out"

_HAS_CHANGED = Q(status__in=(Cycle.Status.RUNNING, Cycle.Status.FAILED)) | Q(
    current_run__revision__lt=F("revision")
)


def settle(partner_ids: Iterable[int]) -> None:
    """Bring `Cycle.gate` into line, after any cycle's status or counts, or any check, changed."""
    for partner_id in partner_ids:
        cycles = Cycle.objects.filter(partner=partner_id, frozen=False)
        passing = cycles.filter(status=Cycle.Status.DONE, current_run__gate=PASS)
        if not (gates := dict(passing.values_list("pk", "gate"))):
            continue
        checked = _being_checked(partner_id)
        causes = cycles.filter(_HAS_CHANGED | checked).order_by("end")
        withheld = checked
        if first := causes.values_list("end", flat=True).first():
            withheld |= Q(end__gt=first, current_run__procedure=EXTENDED)
        closed = set(passing.filter(withheld).values_list("pk", flat=True)) if first else set()
        blocked = set(passing.filter(vanished_findings__gt=0).values_list("pk", flat=True)) - closed
        for gate, ids in ("", closed), (BLOCK, blocked), (PASS, gates.keys() - closed - blocked):
            if changing := [pk for pk in ids if gates[pk] != gate]:
                cycles.filter(AnyOf("pk", changing)).update(gate=gate)


def earlier_change(cycle: Cycle) -> str:
    """Names an earlier cycle whose next run may leave this one something else, if there is one."""
    return "" if cycle.frozen else pending_before(cycle)


def pending_before(cycle: Cycle) -> str:
    """As `earlier_change`, and also for a signed cycle, which can only tell of it."""
    if not cycle.current_run or cycle.current_run.procedure != EXTENDED:
        return ""
    earlier = Cycle.objects.filter(partner=cycle.partner_id, end__lt=cycle.end, frozen=False)
    if changed := earlier.filter(_HAS_CHANGED).order_by("end").first():
        return f"{period(changed.start, changed.end)} has changed, and has no newer answer yet"
    return ""


def checks(*statuses: str) -> QuerySet[Job]:
    """Each looks at what a change on file means for some of one partner's cycles."""
    return Job.objects.filter(kind=CHECK_JOB_KIND, status__in=statuses)


def _being_checked(partner_id: int) -> Q:
    ids: set[int] = set()
    for payload in checks(*UNFINISHED).values_list("payload", flat=True):
        if payload["partner"] == partner_id:
            if payload.get("terms") or "cycles" not in payload:
                return Q(pk__isnull=False)
            ids.update(payload["cycles"])
    return Q(AnyOf("pk", ids))
