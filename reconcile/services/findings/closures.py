"""People's closures as runs and signatures took them, and what has been undone since."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, Q, QuerySet

from agreements.contract.procedures import EXTENDED
from cxr_site.audit.models import Event, reference
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.results import Kind
from reconcile.models import Cycle, Finding, Run, RunFinding, RunRow

_ACTIONS = ("finding.closed", "finding.reopened")


@dataclass(frozen=True, slots=True)
class Closure:
    finding: Finding
    by: str
    at: datetime
    reason: str
    excused: bool


def passed_over(run: Run) -> list[Closure]:
    """Missing rows of earlier cycles that the run left out, because a person had closed them."""
    if run.procedure != EXTENDED or run.started_at is None:
        return []
    unanswered = Q(state=RunRow.State.NO_PAIR) | Q(handover__has_key="unlisted")
    rows = run.rows.filter(unanswered, date__lt=run.cycle.start, open=False)
    missing = Finding.objects.filter(
        partner=run.cycle.partner_id, kind=Kind.MISSING, identity__in=rows.values("identity")
    )
    return closures_at(run.started_at, missing)


def closures_at(moment: datetime, findings: QuerySet[Finding]) -> list[Closure]:
    """From the audit trail, so that nothing done later changes what an export says."""
    touched = findings.filter(~Q(closed_by="") | Q(reopened_at__isnull=False))
    named = {reference(finding): finding for finding in touched}
    if not named:
        return []
    events = Event.objects.filter(AnyOf("subject", named), action__in=_ACTIONS, at__lte=moment)
    last = {event.subject: event for event in events.order_by("sequence")}
    return [
        Closure(named[subject], e.actor, e.at, e.reason, bool((e.after or {}).get("excused")))
        for subject, e in last.items()
        if e.action == "finding.closed"
    ]


def reopened_since_signing(cycles: QuerySet[Cycle]) -> dict[int, list[Finding]]:
    """By signed cycle: findings that it took as closed, and that are open again."""
    reopened = Finding.objects.unclosed().filter(reopened_at__isnull=False)
    found: dict[int, list[Finding]] = defaultdict(list)
    signed = cycles.filter(frozen=True)
    for finding in reopened.filter(partner__in=cycles.values("partner")):
        stating = RunFinding.objects.filter(finding=finding).values("run")
        relied = Q(current_run__in=stating) | Q(pk=finding.cycle_id)
        if finding.kind == Kind.MISSING and finding.outcome == Finding.Outcome.STANDS:
            relied |= Q(end__gt=finding.first_cycle.end, current_run__procedure=EXTENDED)
        before = signed.filter(
            relied,
            partner=finding.partner_id,
            submissions__run=F("current_run"),
            submissions__signature__at__lt=finding.reopened_at,
        )
        for cycle_id in set(before.values_list("pk", flat=True)):
            found[cycle_id].append(finding)
    return dict(found)


def since_signing(cycle: Cycle) -> Iterator[str]:
    """A signed cycle does not run again, so whatever shows it has to tell of these."""
    if not cycle.frozen:
        return
    for finding in reopened_since_signing(Cycle.objects.filter(pk=cycle.pk)).get(cycle.pk, ()):
        yield f"{_named(finding)} has been reopened since this cycle was signed."
    carried = Finding.objects.filter(
        sightings__run=cycle.current_run_id, kind=Kind.MISSING, first_cycle__end__lt=cycle.start
    )
    for finding in carried.exclude(closed_by=""):
        yield f"{_named(finding)}, which this cycle carries, has been closed since it ran."


def _named(finding: Finding) -> str:
    return f"The {finding.kind.lower()} finding on {finding.case}"
