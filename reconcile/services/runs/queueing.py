"""Asking for a run. `execution` does it."""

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
