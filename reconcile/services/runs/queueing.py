"""Asking for a run. `execution` does it."""

from collections.abc import Collection, Iterable

from django.core.exceptions import ValidationError

from cxr_site.audit import trail
from cxr_site.jobs import queue
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import optional_text
from reconcile.models import Cycle, Run
from reconcile.services.cycles import status

JOB_KIND = "reconcile.run"


@tenant_transaction()
def request_run(cycle: Cycle, *, by: Actor, reason: str = "") -> Run:
    by.require(Role.ANALYST)
    status.require_unfrozen(cycle)
    if missing := status.missing_inputs(cycle):
        cause = f"Still awaited: {', '.join(missing)}. Add a file for each, or declare it empty."
        raise ValidationError(cause, code="missing_inputs")
    if cycle.pack_id is None and cycle.start > current_tenant().today():
        raise ValidationError(f"This cycle starts on {cycle.start}.", code="not_started")
    run = queue_run(cycle, by=by, reason=optional_text(reason))
    status.refresh(cycle)
    return run


def run_if_ready(
    cycles: Iterable[Cycle], *, by: Actor, reason: str, even_early: Collection[int | None] = ()
) -> None:
    """Those that have all their inputs and are due, or have begun and are in `even_early`."""
    today = current_tenant().today()
    for cycle in sorted(cycles, key=lambda each: each.end):
        cycle.refresh_from_db()
        is_due = cycle.as_at <= today or (cycle.pk in even_early and cycle.start <= today)
        has_a_run = cycle.status in (Cycle.Status.RUNNING, Cycle.Status.DONE)
        if is_due and not (has_a_run or cycle.missing_inputs or cycle.frozen):
            request_run(cycle, by=by, reason=reason)


def lane_of(partner_id: int) -> str:
    return f"partner {partner_id}"


def queue_run(cycle: Cycle, *, by: Actor, reason: str) -> Run:
    """A run reads its input when it starts, so one that still waits serves for this too."""
    last = cycle.runs.first()
    if last and last.status == Run.Status.QUEUED and last.pack_id == cycle.pack_id:
        return last
    run = Run.objects.create(
        cycle=cycle, pack=cycle.pack, revision=cycle.revision, reason=reason, requested_by=by.label
    )
    # A partner's cycles run in order, because each starts from what the earlier ones left open.
    lane = lane_of(cycle.partner_id)
    queue.enqueue(JOB_KIND, {"run": run.pk}, lane=lane, rank=cycle.end.toordinal())
    trail.record("run.requested", run, by=by, reason=reason, within=cycle)
    return run
