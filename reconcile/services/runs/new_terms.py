"""When what is on file changes, by any route, the cycles whose answer it changes run again.

That takes an answer to find out, so a job does it. Until it has, those cycles show no PASS.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date
from typing import Any

from django.db.models import QuerySet

from agreements.contract.terms import Terms
from agreements.models import AgreementVersion, Partner
from agreements.on_file import terms_on_file
from cxr_site.files.problems import BadInputError
from cxr_site.jobs import queue
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.engine.results import PASS
from reconcile.models import Cycle, Job, Run
from reconcile.services.cycles import status
from reconcile.services.cycles.lifecycle import changing
from reconcile.services.runs.execution import answer_now
from reconcile.services.runs.queueing import lane_of

JOB_KIND = status.CHECK_JOB_KIND
AGREEMENTS = Actor.system("agreements")
# A later amendment changes the first, and another month's file the second, to no effect.
_INCIDENTAL = ("amendments", "warnings")


def ran_on_other_terms(run: Run, cycle: Cycle) -> bool:
    """Quick enough for a page. It looks only at the version in force at the cycle's end."""
    on_file = terms_on_file(cycle.partner, cycle.start, cycle.end).versions
    return _terms_until(next(reversed(on_file), None), run) != _terms_until(run.agreement, run)


@tenant_transaction()
def check_again(partner_ids: Iterable[int] | None = None) -> None:
    """Call it in the transaction that makes the change. With no ids, for every partner."""
    cycles = Cycle.objects.filter(frozen=False)
    if partner_ids is not None:
        cycles = cycles.filter(AnyOf("partner_id", partner_ids))
    have_run = cycles.filter(runs__started_at__isnull=False).order_by()
    if not (partners := set(have_run.values_list("partner", flat=True).distinct())):
        return
    cycles.filter(gate=PASS).update(gate="")
    waiting = set(status.waiting_checks().values_list("lane", flat=True))
    for partner_id in sorted(partners):
        if (lane := lane_of(partner_id)) not in waiting:
            # Ranked last in the partner's lane, so that it also sees runs that are under way.
            queue.enqueue(JOB_KIND, {"partner": partner_id}, lane=lane, rank=date.max.toordinal())


def agreement_changed(instance: AgreementVersion, raw: bool = False, **_: Any) -> None:
    if not raw:
        check_again([instance.partner_id])


def partner_changed(instance: Partner, created: bool, raw: bool = False, **_: Any) -> None:
    if not raw and not created:
        check_again([instance.pk])


def product_or_closed_day_changed(raw: bool = False, **_: Any) -> None:
    if not raw:
        check_again()


def settings_changed(update_fields: Collection[str] | None, **_: Any) -> None:
    if "review_every_note" in (update_fields or ()):
        check_again()


def run_again(job: Job) -> None:
    with queue.holding(job):  # waits for a change that found this job queued, and so queued none
        cycles = list(_done(job).filter(frozen=False))
    outdated = [cycle.current_run_id for cycle in cycles if _has_missed_a_change(cycle)]
    with queue.finishing(job):
        for cycle in _done(job):
            if cycle.current_run_id in outdated and not cycle.frozen:
                _outdate(cycle, "What is on file has changed")
            elif not cycle.gate:  # even if it has been signed meanwhile
                status.refresh(cycle)


def run_all_again(job: Job) -> None:
    """If the check itself fails, nothing says that an old PASS still holds."""
    for cycle in _done(job).filter(frozen=False):
        _outdate(cycle, "What is on file may have changed")


def _outdate(cycle: Cycle, why: str) -> None:
    with changing(cycle, by=AGREEMENTS, why=why):
        pass


def _done(job: Job) -> QuerySet[Cycle]:
    done = Cycle.objects.filter(partner=job.payload["partner"], status=Cycle.Status.DONE)
    return done.select_related("partner", "tenant", "current_run__agreement").order_by("end")


def _has_missed_a_change(cycle: Cycle) -> bool:
    run = cycle.current_run
    if run is None or ran_on_other_terms(run, cycle):
        return True
    try:
        now = answer_now(run, cycle)
    except BadInputError:
        return True
    then = run.answer or {}
    return any(now[name] != then.get(name) for name in now if name not in _INCIDENTAL)


def _terms_until(version: AgreementVersion | None, run: Run) -> Terms | None:
    """A further amendment makes a new revision, and says nothing of a cycle that it comes after."""
    if version is None:
        return None
    terms = version.as_terms()
    in_time = tuple(each for each in terms.amendments if each.effective <= (run.as_at or date.max))
    return replace(terms, amendments=in_time)
