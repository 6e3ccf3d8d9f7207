"""What stands between a cycle and its signature, and what has happened around it since."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import Q, QuerySet

from agreements.contract.procedures import EXTENDED
from cxr_site.desk.wording import count, day
from cxr_site.files.problems import BadInputError
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.results import RECONCILED
from reconcile.engine.run_input import RunInput
from reconcile.exports.statement import Statement
from reconcile.formats.calendars import holidays_for
from reconcile.models import Cycle, Finding, Run, SourceFile
from reconcile.models.findings import FindingQuerySet
from reconcile.services.runs.assembly import gather
from reconcile.signed_record.replay import RESULTS, differing_fields


def findings_of(run: Run) -> FindingQuerySet:
    """Those that it states, and those that a newer upload made vanish, which are no less work."""
    vanished = Q(cycle=run.cycle_id, outcome=Finding.Outcome.VANISHED)
    return Finding.objects.filter(Q(pk__in=run.findings.values("finding")) | vanished)


def obstacles(cycle: Cycle) -> list[str]:
    """Quick enough for a page. `is_out_of_date` is the slow part."""
    run = cycle.current_run
    if run is None or cycle.status != Cycle.Status.DONE:
        return ["The cycle needs a finished run that has seen every change."]
    return list(_obstacles(cycle, run))


def _obstacles(cycle: Cycle, run: Run) -> Iterator[str]:
    if run.as_at != cycle.as_at:
        yield f"The run was early. The cycle runs again on its AS AT date, {day(cycle.as_at)}."
    if cycle.review_count:
        yield f"Settle the {count(cycle.review_count, 'review entry', 'review entries')}."
    if unowned := findings_of(run).unclosed().filter(owner=None).count():
        yield f"Give {count(unowned, 'finding')} an owner or a resolution."
    elif run.verdict == RECONCILED and cycle.vanished_findings:
        vanished = count(cycle.vanished_findings, "finding")
        yield f"Close {vanished} that vanished from a newer upload: nothing else says why."
    if _earlier(run).filter(status=Cycle.Status.RUNNING).exists():
        yield "An earlier cycle is running, and what it leaves open may change this one."


def is_out_of_date(run: Run) -> bool:
    """Whether terms, holidays, synonyms or the like have changed so as to change its answer.

    A job runs cycles again after such a change, but a signature must not depend on its timing.
    """
    if Statement.of(run).out_of_date:
        return True
    stored = run.read_input()
    try:
        fresh = _with_what_is_on_file(run, stored)
    except BadInputError:
        return True
    if fresh.pack.terms != stored.pack.terms or fresh.pack.procedure != stored.pack.procedure:
        return True
    return not set(RESULTS).isdisjoint(differing_fields(run.answer or {}, fresh))


def changes_since(run: Run) -> Iterator[str]:
    """A signed cycle does not follow these, so its page has to tell of them."""
    for cycle in _earlier(run).filter(current_run__finished_at__gt=run.started_at):
        if _left_something_else(cycle, run):
            yield f"The cycle to {day(cycle.end)} has changed since this one ran."
    used = SourceFile.objects.filter(AnyOf("pk", run.file_ids))
    for file in used.exclude(withdrawn_at=None):
        yield f"{file}, which this run used, has been withdrawn."


def _left_something_else(earlier: Cycle, run: Run) -> bool:
    current = Run.objects.filter(current_for=earlier).values("handover_digest").first()
    seen = earlier.runs.filter(status=Run.Status.DONE, finished_at__lte=run.started_at)
    return current != seen.values("handover_digest").first()


def _earlier(run: Run) -> QuerySet[Cycle]:
    """The cycles from which the run takes open rows."""
    if run.procedure != EXTENDED:
        return Cycle.objects.none()
    return Cycle.objects.filter(partner=run.cycle.partner_id, end__lt=run.cycle.end)


def _with_what_is_on_file(run: Run, stored: RunInput) -> RunInput:
    gathered = gather(run.cycle, run.pack)
    now, inputs = gathered.carried.pack, gathered.other_inputs()
    pack = replace(stored.pack, terms=now.terms, procedure=now.procedure)
    return replace(
        stored,
        pack=pack,
        on_file=inputs["on_file"],
        holidays=tuple(sorted({*holidays_for(pack), *inputs["closed_days"]})),
        synonyms=inputs["synonyms"],
        cross_references=inputs["cross_references"],
        review_every_note=current_tenant().review_every_note,
    )
