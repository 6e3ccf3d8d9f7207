"""The tick. It compares rows with today's date and remembers nothing, so it catches up after any
downtime, and two at once do no more than one.
"""

from collections import defaultdict
from datetime import date
from functools import partial

from django.db.models import F, Q, QuerySet

from agreements.models import Partner
from cxr_site.audit import trail
from cxr_site.jobs import digest, periodic
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from reconcile.models import Cycle
from reconcile.services.cycles import status
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.cycles.periods import Period, unopened
from reconcile.services.intake import unplaced
from reconcile.services.intake.originals import discard_old_drafts
from reconcile.services.runs.queueing import queue_run

SCHEDULE = Actor.system("schedule")
WAITING = (Cycle.Status.OPEN, Cycle.Status.AWAITING_INPUT, Cycle.Status.OVERDUE)


def tick(today: date | None = None) -> None:
    periodic.tick(partial(tick_tenant, today))


def tick_tenant(today: date | None = None) -> None:
    today = today or current_tenant().today()
    _open_cycles(today)
    unplaced.catch_up()
    due = _due(today).select_related("partner").prefetch_related("inputs").order_by("end", "pk")
    started = [_advance(cycle.pk, today) for cycle in due if _has_moved_on(cycle, today)]
    if not any(started):  # otherwise the next tick's digest can give their verdicts
        digest.queue(today)
    discard_old_drafts()


def _open_cycles(today: date) -> None:
    opened: dict[int, list[Period]] = defaultdict(list)
    for partner_id, start, end in Cycle.objects.order_by().values_list("partner", "start", "end"):
        opened[partner_id].append((start, end))
    for partner in Partner.objects.filter(active=True, first_cycle_start__lte=today):
        first = partner.first_cycle_start or today
        for start, end in unopened(partner, opened[partner.pk], first, today):
            open_cycle(partner, start, end, by=SCHEDULE)


def _due(today: date) -> QuerySet[Cycle]:
    ran_early = Q(status=Cycle.Status.DONE, pack=None, current_run__as_at__lt=F("as_at"))
    return Cycle.objects.filter(
        Q(status__in=WAITING) | ran_early, as_at__lte=today, frozen=False, partner__active=True
    )


def _has_moved_on(cycle: Cycle, today: date) -> bool:
    missing = status.missing_inputs(cycle)
    now = (missing, status.waiting_status(cycle, missing, today))
    return not missing or now != (cycle.missing_inputs, cycle.status)


@tenant_transaction()
def _advance(cycle_id: int, today: date) -> bool:
    """Run a due cycle, or mark what it waits for. Says whether it runs."""
    cycle = _due(today).filter(pk=cycle_id).select_related("partner").first()
    if cycle is None:
        return False  # another tick got there first
    before = cycle.status
    if before == Cycle.Status.DONE:  # its run was as at an earlier day
        cycle.revision += 1
        cycle.save(update_fields=["revision"])
    if ready := not status.missing_inputs(cycle):
        queue_run(cycle, by=SCHEDULE, reason="Its AS AT date has come, and its inputs are in")
    status.refresh(cycle, today)
    if not ready and cycle.status != before:
        after = trail.snapshot(cycle, "status", "missing_inputs")
        trail.record("cycle.marked", cycle, by=SCHEDULE, before={"status": before}, after=after)
    return ready
