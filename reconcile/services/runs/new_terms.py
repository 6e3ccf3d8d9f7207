"""When what is on file changes, by any route, the cycles whose answer it changes run again.

That takes an answer to find out, so a job does it. Until it has, those cycles show no PASS.
"""

from collections.abc import Callable, Collection, Iterable
from datetime import date
from typing import Any

from django.db.models import Q, QuerySet

from agreements.models import AgreementVersion, ClosedDay, Partner, Product
from cxr_site.jobs import queue
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.models import Cycle, Job, Run
from reconcile.services.cycles import status
from reconcile.services.cycles.lifecycle import changing
from reconcile.services.runs import gate
from reconcile.services.runs.dependencies import counts_days, names_product, ran_on_other_terms
from reconcile.services.runs.freshness import would_differ
from reconcile.services.runs.queueing import lane_of

JOB_KIND = gate.CHECK_JOB_KIND
AGREEMENTS = Actor.system("agreements")


@tenant_transaction()
def check_again(
    partner_ids: Iterable[int] | None = None, *, only: Q | None = None, terms: bool = False
) -> None:
    """Call it in the transaction that makes the change. With no ids, for every partner.

    `only` picks the cycles that the change can bear on; one that is running is always checked.
    With `terms`, so is any other whose agreement turns out to have changed.
    """
    cycles = Cycle.objects.filter(frozen=False, runs__started_at__isnull=False).order_by()
    if partner_ids is not None:
        cycles = cycles.filter(AnyOf("partner_id", partner_ids))
    by_partner: dict[int, set[int]] = {}
    if terms:
        by_partner = {each: set() for each in cycles.values_list("partner", flat=True).distinct()}
    if only is not None:
        cycles = cycles.filter(only | Q(status=Cycle.Status.RUNNING))
    for partner_id, cycle_id in cycles.values_list("partner", "pk").distinct():
        by_partner.setdefault(partner_id, set()).add(cycle_id)
    waiting = {job.lane: job for job in gate.checks(Job.Status.QUEUED)} if by_partner else {}
    for partner_id, ids in sorted(by_partner.items()):
        payload = {"partner": partner_id, "cycles": sorted(ids), "terms": terms}
        if (job := waiting.get(lane := lane_of(partner_id))) is None:
            # Ranked last in the partner's lane, so that it also sees runs that are under way.
            queue.enqueue(JOB_KIND, payload, lane=lane, rank=date.max.toordinal())
        elif "cycles" in job.payload:
            job.payload["cycles"] = sorted(ids.union(job.payload["cycles"]))
            job.payload["terms"] |= terms
            job.save(update_fields=["payload"])
    gate.settle(by_partner)


def agreement_changed(instance: AgreementVersion, raw: bool = False, **_: Any) -> None:
    if not raw:
        # An earlier release's run does not say which versions it used.
        check_again([instance.partner_id], only=Q(current_run__depends_on=None), terms=True)


def partner_changed(instance: Partner, created: bool, raw: bool = False, **_: Any) -> None:
    if not raw and not created:
        check_again([instance.pk])


def product_or_closed_day_changed(
    raw: bool = False, instance: Product | ClosedDay | None = None, **_: Any
) -> None:
    """Called before a save as well as after it, since what it was may bear on other cycles."""
    if raw:
        return
    if isinstance(instance, Product):
        products = [instance, *Product.objects.filter(pk=instance.pk or 0)]
        names = [name for product in products for name in product.names]
        check_again(only=_whose_run(lambda run: names_product(run, names)))
    elif isinstance(instance, ClosedDay):
        days = [each.day for each in (instance, *ClosedDay.objects.filter(pk=instance.pk or 0))]
        check_again(only=_whose_run(lambda run: counts_days(run, days)))
    else:
        check_again()


def settings_changed(update_fields: Collection[str] | None, **_: Any) -> None:
    if "review_every_note" in (update_fields or ()):
        check_again(only=Q(current_run__counts__notes__gt=0))


def cycle_removed(instance: Cycle, **_: Any) -> None:
    """Later cycles have left it the findings of its rows."""
    check_again([instance.partner_id], only=Q(end__gt=instance.end))


def run_again(job: Job) -> None:
    with queue.holding(job):  # waits for a change that found this job queued, and so queued none
        job.refresh_from_db(fields=["payload"])
        cycles = list(_done(job).filter(frozen=False))
    outdated = [cycle.current_run_id for cycle in cycles if _has_missed_a_change(cycle, job)]
    with tenant_transaction():
        with queue.finishing(job):
            for cycle in _done(job).filter(AnyOf("current_run_id", filter(None, outdated))):
                _outdate(cycle, "What is on file has changed")
        for cycle in _done(job).filter(frozen=True, gate=""):  # signed while it waited
            status.refresh(cycle)
        gate.settle([job.payload["partner"]])


def run_all_again(job: Job) -> None:
    """If the check itself fails, nothing says that an old PASS still holds."""
    for cycle in _done(job):
        _outdate(cycle, "What is on file may have changed")


def _whose_run(is_touched: Callable[[Run], bool]) -> Q:
    runs = Run.objects.filter(current_for__frozen=False).only("cycle", "as_at", "depends_on")
    return Q(AnyOf("pk", [run.cycle_id for run in runs if is_touched(run)]))


def _outdate(cycle: Cycle, why: str) -> None:
    if not cycle.frozen:
        with changing(cycle, by=AGREEMENTS, why=why):
            pass


def _done(job: Job) -> QuerySet[Cycle]:
    done = Cycle.objects.filter(partner=job.payload["partner"], status=Cycle.Status.DONE)
    return done.select_related("partner", "tenant", "current_run__agreement").order_by("end")


def _has_missed_a_change(cycle: Cycle, job: Job) -> bool:
    run = cycle.current_run
    is_named = cycle.pk in job.payload.get("cycles", [cycle.pk])
    if not (is_named or job.payload.get("terms")):
        return False
    return run is None or ran_on_other_terms(run, cycle) or (is_named and would_differ(run, cycle))
