"""Follows each finding from run to run: when it surfaced, and what became of it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from django.db.models import Q

from agreements.contract.procedures import EXTENDED
from cxr_site.audit import trail
from cxr_site.storage.bulk import insert_many, update_many
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.text import squash
from reconcile.engine.results import Answer, Kind
from reconcile.engine.run_input import RunInput
from reconcile.models import Cycle, Finding, Run, RunFinding, RunRow
from reconcile.services.findings.causes import Cause, Key, causes_of
from reconcile.services.runs.tables import Values

Outcome = Finding.Outcome

RESOLVED = (Outcome.ARRIVED, Outcome.RESENT, Outcome.CLEARED, Outcome.DECIDED, Outcome.NEW_TERMS)
_DETAILS = ("row_id", "days", "deadline", "products", "seriousness", "other_case")
TRACKED_FIELDS = (
    *_DETAILS,
    *("first_cycle", "first_seen", "cycle"),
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
    cross_references: tuple[tuple[str, str], ...] = ()
    causes: dict[Key, Cause] = field(default_factory=dict)  # `explain` fills it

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

    @cached_property
    def _deadlines(self) -> dict[tuple[str, str], date | None]:
        return {(each.row.id, each.kind): each.deadline for each in self.answer.findings}

    @cached_property
    def _other_numbers(self) -> dict[str, str]:
        both_ways = (*self.cross_references, *(pair[::-1] for pair in self.cross_references))
        return {squash(one): other for one, other in both_ways}

    def index(self) -> None:
        """Builds what `track` looks rows up in, which its transaction should not wait for."""
        _ = self.by_identity, self.stated, self._unreviewed, self._before_notes, self._open_cases

    def details(self, key: Key) -> Values:
        """What a stated finding is filtered by. A log row takes what it lacks from its receipt."""
        row = self.by_identity[key[0]]
        rows = [row, *(self.by_id[other] for other, _ in row["pairs"] or ())]

        def first(*names: str) -> str:
            return next((each[name] for each in rows for name in names if each.get(name)), "")

        tied = self._other_numbers.get(squash(row["case"]), "")
        return {
            "row_id": row["row_id"],
            "days": self.stated[key],
            "deadline": self._deadlines[row["row_id"], key[1]],
            "products": first("products"),
            "seriousness": first("seriousness"),
            "other_case": first("local_case", "other_case") or tied,
        }

    def outcome_of(self, key: Key) -> Outcome | None:
        """None where this run has nothing to say of a finding."""
        if key in self.stated or key in self._unreviewed:
            return Outcome.STANDS
        if key in self.causes:
            return self.causes[key].outcome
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


def explain(run: Run, run_input: RunInput, evidence: Evidence) -> None:
    """Finds out why findings have gone. It may run the engine, so call it in no transaction."""
    outcomes = (Outcome.STANDS, Outcome.VANISHED)
    last_here = Finding.objects.filter(cycle=run.cycle_id, outcome__in=outcomes)
    gone = {
        key
        for key in last_here.values_list("identity", "kind")
        if evidence.outcome_of(key) in (None, Outcome.ARRIVED) and key[0] in evidence.by_identity
    }
    evidence.index()
    evidence.causes.update(causes_of(gone, run, run_input, lambda a: set(evidence._days(a))))


def track(run: Run, evidence: Evidence, *, is_current: bool, by: Actor) -> set[int]:
    """Store a run's findings. Only a current run changes what is known of them.

    Gives the cycles whose counts of findings this may have changed.
    """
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
        return {cycle.pk}

    unheard_of = [
        finding.pk
        for key, finding in known.items()
        if finding.cycle_id == cycle.pk and not evidence.outcome_of(key)
    ]
    elsewhere = dict(_stated_by_other_cycles(cycle, unheard_of))
    changed, cycle_ids = [], {cycle.pk}
    moved: dict[str, list[Values]] = defaultdict(list)
    for finding in known.values():
        before = dict(vars(finding))
        _follow(finding, cycle, evidence, elsewhere.get(finding.pk))
        if vars(finding) != before:
            changed.append(finding)
        if finding.outcome != before["outcome"]:
            moved[str(finding.outcome)].append({"id": finding.pk, "finding": str(finding)})
            cycle_ids |= {before["cycle_id"], finding.cycle_id}
    update_many(Finding, changed, *TRACKED_FIELDS)
    if moved:
        trail.record("findings.followed", run, by=by, after=moved, within=cycle)
    moved_ids = [each["id"] for group in moved.values() for each in group]
    return cycle_ids | {cycle_id for _, cycle_id in _stated_by_other_cycles(cycle, moved_ids)}


def _concerned(cycle: Cycle, evidence: Evidence) -> list[Finding]:
    stated = Q(AnyOf("identity", {identity for identity, _ in evidence.stated}))
    waiting = Q(kind=Kind.MISSING) & ~Q(outcome__in=RESOLVED)
    findings = Finding.objects.filter(stated | waiting | Q(cycle=cycle), partner=cycle.partner_id)
    return list(findings.select_related("cycle"))


def _new(key: Key, evidence: Evidence) -> Values:
    row = evidence.by_identity[key[0]]
    copied = ("identity", "block", "case", "case_key", "version")
    return {name: row[name] for name in copied} | {"kind": key[1]} | evidence.details(key)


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


def _stated_by_other_cycles(cycle: Cycle, finding_ids: list[int]) -> list[tuple[int, int]]:
    """Each finding with each other cycle whose current run has it, the latest cycle last."""
    if not finding_ids:
        return []
    sightings = RunFinding.objects.filter(
        AnyOf("finding_id", finding_ids), run__current_for__isnull=False
    )
    others = sightings.exclude(run__cycle=cycle).order_by("run__cycle__end")
    return list(others.values_list("finding_id", "run__cycle_id"))


def _follow(finding: Finding, cycle: Cycle, evidence: Evidence, elsewhere: int | None) -> None:
    key = finding.identity, finding.kind
    if key in evidence.stated and evidence.as_at < finding.first_seen:
        finding.first_seen, finding.first_cycle_id = evidence.as_at, cycle.pk
    if finding.cycle.end > cycle.end and finding.outcome != Outcome.VANISHED:
        return  # a later cycle has had its say, and runs again if this one has changed for it

    outcome, row = evidence.outcome_of(key), evidence.by_identity.get(finding.identity)
    if outcome == Outcome.ARRIVED and finding.outcome in (Outcome.DECIDED, Outcome.NEW_TERMS):
        return  # its counterpart was there all along
    if outcome:
        finding.cycle_id = cycle.pk
    elif finding.cycle_id != cycle.pk:
        return
    elif elsewhere and not (row is None and _was_settled_between(finding, cycle)):
        outcome, finding.cycle_id = Outcome.STANDS, elsewhere
    elif finding.outcome in RESOLVED and row is None:
        return
    elif finding.outcome in (Outcome.DECIDED, Outcome.NEW_TERMS):
        return  # it went in an earlier run, which said why
    elif finding.closed_by and row and row["date"] < cycle.start:
        return  # this run passed over it because it is closed
    else:
        outcome = Outcome.VANISHED

    if key in evidence.stated:
        vars(finding).update(evidence.details(key))
    finding.counterpart, finding.arrived_on = "", None
    if row and outcome == Outcome.ARRIVED:
        finding.counterpart, finding.arrived_on = row["counterpart"], row["counterpart_date"]
    if outcome != finding.outcome:
        cause = evidence.causes.get(key)
        _move(finding, outcome, evidence.as_at, cause.words if cause else outcome.label)


def _was_settled_between(finding: Finding, cycle: Cycle) -> bool:
    """E-2 brings in every open row, so a resolved one that is absent was answered on the way."""
    is_carried = (cycle.pack or cycle.partner).procedure == EXTENDED
    is_resolved = finding.outcome in RESOLVED and not finding.closed_by
    return is_carried and is_resolved and finding.kind == Kind.MISSING


def _move(finding: Finding, outcome: Outcome, as_at: date, why: str) -> None:
    was_resolved, finding.outcome = finding.outcome in RESOLVED, outcome.value
    if finding.closed_by:
        return  # what a person has closed, only a person opens
    if outcome in RESOLVED:
        finding.status = Finding.Status.CLOSED.value
        finding.closed_on, finding.closing_reason = as_at, why
    elif was_resolved:
        finding.status = Finding.Status.OPEN.value
        finding.closed_on, finding.closing_reason = None, ""
