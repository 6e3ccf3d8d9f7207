"""Follows each finding from run to run: when it surfaced, and what became of it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from django.db.models import Q

from cxr_site.audit import trail
from cxr_site.storage.bulk import insert_many, update_many
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from reconcile.engine.results import Answer, Kind
from reconcile.models import Cycle, Finding, Run, RunFinding, RunRow
from reconcile.services.runs.tables import Values

Outcome = Finding.Outcome
Key = tuple[str, str]  # the row's identity, and the kind

RESOLVED = (Outcome.ARRIVED, Outcome.RESENT, Outcome.CLEARED)
TRACKED_FIELDS = (
    *("row_id", "days", "first_cycle", "first_seen", "cycle"),
    *("outcome", "counterpart", "arrived_on", "status", "closed_on", "closing_reason"),
)


@dataclass(frozen=True)
class Evidence:
    """What one run says."""

    as_at: date
    rows: list[Values]
    answer: Answer
    settled: Answer  # without the notes that are still in doubt
    without_notes: Answer

    @cached_property
    def by_id(self) -> dict[str, Values]:
        return {row["row_id"]: row for row in self.rows}

    @cached_property
    def by_identity(self) -> dict[str, Values]:
        return {row["identity"]: row for row in self.rows}

    @cached_property
    def stated(self) -> dict[Key, int | None]:
        return self._days(self.answer)

    @cached_property
    def _unreviewed(self) -> dict[Key, int | None]:
        return self._days(self.settled)

    @cached_property
    def _before_notes(self) -> dict[Key, int | None]:
        return self._days(self.without_notes)

    @cached_property
    def _open_cases(self) -> set[tuple[str, str]]:
        return {(row["block"], row["case_key"]) for row in self.rows if row["open"]}

    def outcome_of(self, key: Key) -> Outcome | None:
        """None where this run has nothing to say of a finding."""
        if key in self.stated or key in self._unreviewed:
            return Outcome.STANDS
        row = self.by_identity.get(key[0])
        if row and key[1] == Kind.MISSING:
            if row["open"]:
                return None
            if row["state"] == RunRow.State.PAIRED:
                return Outcome.ARRIVED
            if row["state"] == RunRow.State.REPLACED:
                still_waits = (row["block"], row["case_key"]) in self._open_cases
                return Outcome.STANDS if still_waits else Outcome.RESENT
            if row["state"] == RunRow.State.VOID:
                return Outcome.CLEARED
        return Outcome.CLEARED if key in self._before_notes else None

    def _days(self, answer: Answer) -> dict[Key, int | None]:
        return {(self.by_id[f.row.id]["identity"], f.kind.value): f.days for f in answer.findings}


def track(run: Run, evidence: Evidence, *, is_current: bool, by: Actor) -> None:
    """Store a run's findings. Only a current run changes what is known of them."""
    cycle = run.cycle
    known = {(each.identity, each.kind): each for each in _concerned(cycle, evidence)}
    insert_many(
        Finding,
        [_new(key, evidence) for key in evidence.stated if key not in known],
        partner_id=cycle.partner_id,
        first_cycle_id=cycle.pk,
        cycle_id=cycle.pk,
        first_seen=evidence.as_at,
        outcome=(Outcome.STANDS if is_current else Outcome.VANISHED).value,
    )
    if evidence.stated:
        insert_many(RunFinding, list(_sightings(cycle, evidence)), run_id=run.pk)
    if not is_current or not known:
        return

    elsewhere = _stated_by_other_cycles(cycle, list(known.values()))
    changed, moved = [], defaultdict(list)
    for finding in known.values():
        before = dict(vars(finding))
        _follow(finding, cycle, evidence, elsewhere.get(finding.pk))
        if vars(finding) != before:
            changed.append(finding)
        if finding.outcome != before["outcome"]:
            moved[str(finding.outcome)].append({"id": finding.pk, "finding": str(finding)})
    update_many(Finding, changed, *TRACKED_FIELDS)
    if moved:
        trail.record("findings.followed", run, by=by, after=moved, within=cycle)


def _concerned(cycle: Cycle, evidence: Evidence) -> list[Finding]:
    stated = Q(AnyOf("identity", {identity for identity, _ in evidence.stated}))
    waiting = Q(kind=Kind.MISSING) & ~Q(outcome__in=RESOLVED)
    findings = Finding.objects.filter(stated | waiting | Q(cycle=cycle), partner=cycle.partner_id)
    return list(findings.select_related("cycle"))


def _new(key: Key, evidence: Evidence) -> Values:
    row = evidence.by_identity[key[0]]
    copied = ("identity", "block", "row_id", "case", "case_key", "version")
    return {name: row[name] for name in copied} | {"kind": key[1], "days": evidence.stated[key]}


def _sightings(cycle: Cycle, evidence: Evidence) -> Iterator[Values]:
    identities = {identity for identity, _ in evidence.stated}
    tracked = Finding.objects.filter(AnyOf("identity", identities), partner=cycle.partner_id)
    ids = {key[1:]: key[0] for key in tracked.values_list("pk", "identity", "kind")}
    for finding in evidence.answer.findings:
        yield {
            "finding_id": ids[evidence.by_id[finding.row.id]["identity"], finding.kind],
            "row_id": finding.row.id,
            "kind": finding.kind.value,
            "rule": finding.rule,
            "arithmetic": finding.arithmetic,
            "days": finding.days,
            "deadline": finding.deadline,
            "other_rows": [row.id for row in finding.other_rows],
        }


def _stated_by_other_cycles(cycle: Cycle, findings: list[Finding]) -> dict[int, int]:
    """For each finding, the latest other cycle whose current run has it."""
    sightings = RunFinding.objects.filter(
        AnyOf("finding_id", [finding.pk for finding in findings]), run__current_for__isnull=False
    )
    others = sightings.exclude(run__cycle=cycle).order_by("run__cycle__end")
    return dict(others.values_list("finding_id", "run__cycle_id"))


def _follow(finding: Finding, cycle: Cycle, evidence: Evidence, elsewhere: int | None) -> None:
    key = finding.identity, finding.kind
    if key in evidence.stated and evidence.as_at < finding.first_seen:
        finding.first_seen, finding.first_cycle_id = evidence.as_at, cycle.pk
    if finding.cycle.end > cycle.end and finding.outcome != Outcome.VANISHED:
        return  # a later cycle has had its say, and runs again if this one has changed for it

    outcome, row = evidence.outcome_of(key), evidence.by_identity.get(finding.identity)
    if outcome:
        finding.cycle_id = cycle.pk
    elif finding.cycle_id != cycle.pk:
        return
    elif elsewhere:
        outcome, finding.cycle_id = Outcome.STANDS, elsewhere
    elif finding.outcome in RESOLVED and row is None:
        return
    else:
        outcome = Outcome.VANISHED

    if row and key in evidence.stated:
        finding.row_id, finding.days = row["row_id"], evidence.stated[key]
    finding.counterpart, finding.arrived_on = "", None
    if row and outcome == Outcome.ARRIVED:
        finding.counterpart, finding.arrived_on = row["counterpart"], row["counterpart_date"]
    if outcome != finding.outcome:
        _move(finding, outcome, evidence.as_at)


def _move(finding: Finding, outcome: Outcome, as_at: date) -> None:
    was_resolved, finding.outcome = finding.outcome in RESOLVED, outcome.value
    if finding.closed_by:
        return  # what a person has closed, only a person opens
    if outcome in RESOLVED:
        finding.status = Finding.Status.CLOSED.value
        finding.closed_on, finding.closing_reason = as_at, outcome.label
    elif was_resolved:
        finding.status = Finding.Status.OPEN.value
        finding.closed_on, finding.closing_reason = None, ""
