"""What stands between a cycle and its signature, and what has happened around it since."""

from collections.abc import Callable, Iterable, Iterator

from django.db.models import Q, QuerySet

from agreements.contract.procedures import EXTENDED
from cxr_site.desk.wording import count, day
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.results import RECONCILED
from reconcile.models import Cycle, Finding, Run, SourceFile
from reconcile.models.findings import FindingQuerySet
from reconcile.services.findings import closures
from reconcile.services.intake.latecomers import latecomers
from reconcile.services.runs import gate
from reconcile.services.runs.freshness import why_out_of_date

_further: list[Callable[[Cycle], Iterable[str]]] = []


def add_obstacles(source: Callable[[Cycle], Iterable[str]]) -> None:
    """`source(cycle)` says what else a person must do before it is signed."""
    _further.append(source)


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
    if earlier := gate.earlier_change(cycle):
        yield f"An earlier cycle is running, or waits to: {earlier}."
    for source in _further:
        yield from source(cycle)


def is_out_of_date(run: Run) -> bool:
    return bool(why_out_of_date(run, Cycle.objects.get(pk=run.cycle_id), thorough=True))


def changes_since(run: Run) -> Iterator[str]:
    """A signed cycle does not follow these, so its page has to tell of them."""
    for cycle in _earlier(run).filter(current_run__finished_at__gt=run.started_at):
        if _left_something_else(cycle, run):
            yield f"The cycle to {day(cycle.end)} has changed since this one ran."
    later = Run.objects.filter(
        current_for__partner=run.cycle.partner_id, current_for__end__gt=run.cycle.end
    )
    for end, by_day in later.values_list("cycle__end", "counts__first_seen").order_by("cycle__end"):
        days = (run.cycle.start.isoformat(), run.cycle.end.isoformat())
        if rows := sum(n for dated, n in (by_day or {}).items() if days[0] <= dated <= days[1]):
            yield (
                f"{count(rows, 'row')} of these dates came later: "
                f"the cycle to {day(end)} has the findings."
            )
    if run.cycle.frozen:
        yield from _since_signing(run)
    yield from closures.since_signing(run.cycle)
    used = SourceFile.objects.filter(AnyOf("pk", run.file_ids))
    for file in used.exclude(withdrawn_at=None):
        yield f"{file}, which this run used, has been withdrawn."


def _since_signing(run: Run) -> Iterator[str]:
    if pending := gate.pending_before(run.cycle):
        yield f"{pending}."
    own, others = latecomers(run)
    if own:
        them = "it" if own == 1 else "them"
        yield f"{count(own, 'row')} of these dates came later, and no run has {them}."
    if others:
        yield f"{count(others, 'other row')} came later, and may bear on this cycle."


def _left_something_else(earlier: Cycle, run: Run) -> bool:
    current = Run.objects.filter(current_for=earlier).values("handover_digest").first()
    seen = earlier.runs.filter(status=Run.Status.DONE, finished_at__lte=run.started_at)
    return current != seen.values("handover_digest").first()


def _earlier(run: Run) -> QuerySet[Cycle]:
    """The cycles from which the run takes open rows."""
    if run.procedure != EXTENDED:
        return Cycle.objects.none()
    return Cycle.objects.filter(partner=run.cycle.partner_id, end__lt=run.cycle.end)
