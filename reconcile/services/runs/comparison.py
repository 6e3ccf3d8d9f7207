"""What changed since a cycle's last run."""

from dataclasses import dataclass

from django.db.models import QuerySet

from reconcile.models import Run, RunFinding


@dataclass(frozen=True, slots=True)
class Changes:
    previous: Run | None
    new: QuerySet[RunFinding]
    gone: QuerySet[RunFinding]  # the previous run's: `finding.outcome` says what became of each


def since_last_run(run: Run) -> Changes:
    """Findings are compared by identity, so rows that were only renumbered are no change."""
    previous = run.supersedes
    if previous is None:
        return Changes(None, RunFinding.objects.none(), RunFinding.objects.none())
    return Changes(previous, _only_in(run, previous), _only_in(previous, run))


def _only_in(run: Run, other: Run) -> QuerySet[RunFinding]:
    shared = other.findings.values("finding")
    return run.findings.exclude(finding__in=shared).select_related("finding")
