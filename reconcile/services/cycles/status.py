"""Where a cycle stands: the summary that the grid, the schedule and the digest read."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import F, Func, OuterRef, QuerySet, Subquery

from agreements.contract.procedures import EXTENDED, OPTIONAL_BLOCKS, Block
from agreements.contract.terms import WindowName
from agreements.models import AgreementVersion, Partner, our_own_records
from agreements.on_file import terms_on_file
from cxr_site.errors import FrozenError
from cxr_site.jobs.models import UNFINISHED
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.results import PASS
from reconcile.models import Cycle, Finding, Job, Run, RunFinding
from reconcile.services.runs import gate

CHECK_JOB_KIND = gate.CHECK_JOB_KIND


def require_unfrozen(cycle: Cycle) -> None:
    """Read the cycle afresh, inside the transaction that will change it."""
    cycle.refresh_from_db(from_queryset=Cycle.objects.select_related("partner"))
    if cycle.frozen:
        raise FrozenError(f"{cycle.title} is signed. Reopen it before you change it.")


def required_inputs(cycle: Cycle) -> list[str]:
    """The partner's, less acknowledgements if its agreement asks for none in this cycle."""
    required = [block.value for block in cycle.partner.required_blocks]
    if Block.ACKS in required and cycle.pack_id is None:
        terms = terms_on_file(cycle.partner, cycle.start, cycle.end).terms
        changed = (each.window_name for each in terms.amendments) if terms else ()
        if terms and not terms.acknowledgement and WindowName.ACKNOWLEDGEMENT not in changed:
            required.remove(Block.ACKS)
    return required


def missing_inputs(cycle: Cycle) -> list[str]:
    required = [block.value for block in cycle.partner.required_blocks]
    if cycle.pack_id and not (required := _lacking_in_the_pack(cycle, required)):
        return []
    supplied = {
        given.block for given in cycle.inputs.all() if given.complete and not given.withdrawn_at
    }
    if Block.ACKS in required and Block.ACKS not in supplied:
        required = required_inputs(cycle)
    if not required and not supplied:
        return our_own_records()  # nothing at all must never reconcile
    return [block for block in required if block not in supplied]


def _lacking_in_the_pack(cycle: Cycle, required: list[str]) -> list[str]:
    """A pack may leave out only the optional listings, and its run says which of those it had."""
    optional = [block for block in required if block in OPTIONAL_BLOCKS]
    run = cycle.current_run if optional else None
    if run is None or run.pack_id != cycle.pack_id or run.procedure != EXTENDED:
        return []
    return [block for block in optional if block not in run.checked]


def waiting_status(cycle: Cycle, missing: list[str], today: date) -> Cycle.Status:
    """The status of a cycle that has no up-to-date run, and none on the way."""
    if not missing or today < cycle.as_at:
        return Cycle.Status.OPEN
    late = today - cycle.as_at > timedelta(days=settings.CXR_OVERDUE_AFTER_DAYS)
    return Cycle.Status.OVERDUE if late else Cycle.Status.AWAITING_INPUT


def refresh(cycle: Cycle, today: date | None = None) -> None:
    cycle.missing_inputs = missing_inputs(cycle)
    last = cycle.runs.only("cycle", "status", "revision", "gate").first()
    # A pack runs as soon as it comes, but is not the whole answer while a listing is awaited.
    is_whole = cycle.frozen or not (cycle.pack_id and cycle.missing_inputs)
    if last and last.status in UNFINISHED:
        cycle.status = Cycle.Status.RUNNING
    elif is_whole and last and (last.revision, last.pk) == (cycle.revision, cycle.current_run_id):
        cycle.status = Cycle.Status.DONE
    elif last and last.revision == cycle.revision and last.status == Run.Status.FAILED:
        cycle.status = Cycle.Status.FAILED
    else:
        today = today or current_tenant().today()
        cycle.status = waiting_status(cycle, cycle.missing_inputs, today)
    # A PASS must never outlive a change that the run has not seen.
    cycle.gate = last.gate if last and cycle.status == Cycle.Status.DONE else ""
    cycle.save(update_fields=["status", "missing_inputs", "gate"])
    gate.settle([cycle.partner_id], since=cycle.end)
    if cycle.gate == PASS:
        cycle.refresh_from_db(fields=["gate"])


def refresh_waiting(instance: AgreementVersion | Partner, raw: bool = False, **_: Any) -> None:
    """What a partner's cycles await follows its settings and its agreement."""
    partner_id = instance.pk if isinstance(instance, Partner) else instance.partner_id
    waiting = Cycle.objects.filter(partner=partner_id, frozen=False).exclude(missing_inputs=[])
    for cycle in () if raw else waiting.select_related("partner"):
        refresh(cycle)


def waiting_checks() -> QuerySet[Job]:
    """Each will look at what a change on file means for one partner's cycles."""
    return gate.checks(Job.Status.QUEUED)


def recount_findings(partner_ids: Iterable[int], cycle_ids: Iterable[int] = ()) -> None:
    """These cycles, or else all of a partner's, because one finding can stand in several."""
    partner_ids = list(partner_ids)
    _recount(AnyOf("pk", cycle_ids) if cycle_ids else AnyOf("partner_id", partner_ids))
    gate.settle(partner_ids)


def refresh_after_run(cycle: Cycle, recounted: set[int]) -> None:
    _recount(AnyOf("pk", recounted))
    refresh(cycle)
    if recounted != {cycle.pk}:
        gate.settle([cycle.partner_id])


def _recount(cycles: AnyOf) -> None:
    Cycle.objects.filter(cycles).update(**_counts())


@cache
def _counts() -> dict[str, Subquery]:
    stated = RunFinding.objects.filter(run=OuterRef("current_run"))
    vanished = Finding.objects.filter(cycle=OuterRef("pk"), outcome=Finding.Outcome.VANISHED)
    return {
        "open_findings": _count(stated.exclude(finding__status=Finding.Status.CLOSED)),
        "vanished_findings": _count(vanished.unclosed()),
    }


def _count(rows: QuerySet[Any]) -> Subquery:
    return Subquery(rows.order_by().annotate(total=Func(F("pk"), function="COUNT")).values("total"))
