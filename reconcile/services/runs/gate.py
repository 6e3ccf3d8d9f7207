"""A cycle shows its run's PASS only while no change that could end it is pending (E-16), nothing
that could end it waits unread, and no finding has vanished from it unexplained.
"""

from collections.abc import Callable, Iterable
from datetime import date
from typing import NamedTuple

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


class Hold(NamedTuple):
    """Something has come for a partner, and no run has read it."""

    why: str
    since: date = date.min  # it bears on the cycles that end on this day or later


_sources: list[Callable[[int], Iterable[Hold]]] = []


def add_holds(source: Callable[[int], Iterable[Hold]]) -> None:
    """`source` takes a partner's id. Call `settle` whenever its answer may have changed."""
    _sources.append(source)


def settle(partner_ids: Iterable[int], since: date = date.min) -> None:
    """Bring `Cycle.gate` into line, after any cycle's status or counts, or any check, changed.

    A change to one cycle bears on none that ends before it, and `since` spares those.
    """
    for partner_id in partner_ids:
        cycles = Cycle.objects.filter(partner=partner_id, frozen=False)
        passing = cycles.filter(status=Cycle.Status.DONE, current_run__gate=PASS, end__gte=since)
        found = list(passing.values_list("pk", "gate", "vanished_findings"))
        if not (gates := {pk: gate for pk, gate, _ in found}):
            continue
        checked = _being_checked(partner_id)
        causes = cycles.filter(_HAS_CHANGED | checked).order_by("end")
        withheld = checked
        if first := causes.values_list("end", flat=True).first():
            withheld |= Q(end__gt=first, current_run__procedure=EXTENDED)
        if held := min((hold.since for hold in _holds(partner_id)), default=None):
            withheld |= Q(end__gte=held)
        closed = set(passing.filter(withheld).values_list("pk", flat=True) if first or held else ())
        blocked = {pk for pk, _, vanished in found if vanished} - closed
        for gate, ids in ("", closed), (BLOCK, blocked), (PASS, gates.keys() - closed - blocked):
            if changing := [pk for pk in ids if gates[pk] != gate]:
                cycles.filter(AnyOf("pk", changing)).update(gate=gate)


def why_withheld(cycle: Cycle) -> str:
    """For a cycle that is done, and has no gate."""
    held = (hold.why for hold in _holds(cycle.partner_id) if hold.since <= cycle.end)
    return earlier_change(cycle) or next(held, BEING_CHECKED)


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


def _holds(partner_id: int) -> list[Hold]:
    return [hold for source in _sources for hold in source(partner_id)]


def _being_checked(partner_id: int) -> Q:
    ids: set[int] = set()
    for payload in checks(*UNFINISHED).values_list("payload", flat=True):
        if payload["partner"] == partner_id:
            if payload.get("terms") or "cycles" not in payload:
                return Q(pk__isnull=False)
            ids.update(payload["cycles"])
    return Q(AnyOf("pk", ids))
