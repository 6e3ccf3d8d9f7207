"""The one statement of a run: its page, the API, its exports and its signed record all read it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from typing import Any, Self

from agreements.contract.procedures import OPTIONAL_BLOCKS, Block
from cxr_site.audit.chain import timestamp
from cxr_site.desk.badges import Tone, in_words, tone_of
from cxr_site.desk.wording import count, day, period
from reconcile.engine.results import BLOCK, PASS, RECONCILED, UNSCOPED
from reconcile.engine.rulebook import rulebook_named
from reconcile.models import Cycle, Finding, Run, RunRow
from reconcile.services.findings import closures
from reconcile.services.findings.rates import DIRECTIONS, Rate, with_excused
from reconcile.services.runs.freshness import why_out_of_date

Fact = tuple[str, str | int | date]

DISCLAIMER = (
    "This describes the records as they stood at AS AT, and signs nothing off. "
    "Every window is a term of the agreement."
)
_OWN_RECORDS = (
    {Block.OUTBOUND: "transmission", Block.ACKS: "acknowledgement"},
    {Block.INBOUND: "receipt", Block.LOG: "log row"},
)
_LISTINGS = {
    Block.PARTNER_SENT: "That all the cases which the partner says it sent reached us",
    Block.PARTNER_RECEIVED: "That the partner lists all the cases which we sent",
    Block.ELIGIBLE: "That all the eligible cases in our database were sent",
}


def result_of(verdict: str, gate: str, vanished: int) -> tuple[str, Tone]:
    """Only a run with nothing left to settle earns "Reconciled"."""
    if verdict == RECONCILED and (gate != PASS or vanished):
        return "Needs review", "warn"
    return in_words(verdict), tone_of(verdict)


@dataclass(frozen=True, slots=True)
class Statement:
    run: Run
    cycle: Cycle
    out_of_date: str  # why, or empty for a run that is current

    @classmethod
    def of(cls, run: Run) -> Self:
        if run.status != Run.Status.DONE:
            raise ValueError(f"{run} is {run.status}, so there is nothing to export")
        cycle = Cycle.objects.select_related("partner", "tenant").get(pk=run.cycle_id)
        return cls(run, cycle, why_out_of_date(run, cycle))

    @property
    def partner(self) -> str:
        return f"{self.cycle.partner.code} {self.cycle.partner.name}".strip()

    @property
    def period(self) -> str:
        return period(self.cycle.start, self.cycle.end)

    @property
    def made_at(self) -> datetime:
        return (self.run.finished_at or self.run.requested_at).astimezone(UTC)

    @property
    def gate(self) -> str:
        return self.cycle.gate or self.run.gate if self._is_the_answer else ""

    @property
    def _is_the_answer(self) -> bool:
        """A pending change elsewhere withholds a PASS. A BLOCK stays, with a caution."""
        is_blocked = self.cycle.gate == BLOCK and self.cycle.current_run_id == self.run.pk
        return is_blocked or not self.out_of_date

    @property
    def headline(self) -> tuple[str, Tone]:
        if not self._is_the_answer:
            return "Out of date", "warn"
        return result_of(self.run.verdict, self.run.gate, self.cycle.vanished_findings)

    def cautions(self) -> Iterator[str]:
        if self.out_of_date:
            yield f"This run is not current: {self.out_of_date}."
        if waiting := self.run.counts["review"]:
            yield f"The verdict may change: {count(waiting, 'item')} to review."
        if vanished := self.cycle.vanished_findings:
            yield f"{count(vanished, 'finding')} vanished from a newer upload, unexplained."
        if not self.out_of_date:
            yield from closures.since_signing(self.cycle)

    def rows_in(self, state: str) -> int:
        return sum(states.get(state, 0) for states in self.run.counts["states"].values())

    def rates(self) -> dict[str, Rate]:
        """By direction and tier."""
        return {
            f"{DIRECTIONS[rate.direction]}, {in_words(rate.tier).lower()}": Rate.of([rate])
            for rate in with_excused(self.run.on_time.filter(total__gt=0))
        }

    def closed(self, signed_at: datetime | None = None) -> list[closures.Closure]:
        """Those that the run relied on, and those of its own findings when it was signed."""
        own = Finding.objects.filter(sightings__run=self.run)
        signed = closures.closures_at(signed_at, own) if signed_at else []
        return [*closures.passed_over(self.run), *signed]

    def as_json(self, signed_at: datetime | None = None) -> dict[str, Any]:
        run, checks = self.run, list(self.checks())
        return {
            "run": run.pk,
            "result": self.headline[0],
            "verdict": run.verdict,
            "gate": self.gate,
            "why": run.why,
            "cautions": list(self.cautions()),
            "findings": run.counts["kinds"],
            "pending": self.rows_in(RunRow.State.PENDING),
            "unpaired": self.rows_in(RunRow.State.UNPAIRED),
            "checked": [what for was, what in checks if was],
            "not_checked": [what for was, what in checks if not was],
            "on_time": {label: asdict(rate) for label, rate in self.rates().items()},
            "closures": [
                {"case": each.finding.case, "kind": each.finding.kind, "by": each.by}
                | {"at": timestamp(each.at), "reason": each.reason, "excused": each.excused}
                for each in self.closed(signed_at)
            ],
        }

    def identity(self) -> list[Fact]:
        return [
            ("Company", self.cycle.tenant.name),
            ("Partner", self.partner),
            ("Cycle", f"{day(self.cycle.start)} to {day(self.cycle.end)}"),
            ("AS AT", self.run.as_at or self.cycle.as_at),
            ("Agreement", self._agreement()),
        ]

    def outcome(self) -> list[Fact]:
        run, counts = self.run, self.run.counts
        kinds = ", ".join(f"{counts['kinds'][kind]:,} {kind}" for kind in run.exceptions)
        state = "not current" if self.out_of_date else "current"
        return [
            ("Verdict", run.verdict),
            ("Gate", self.gate or "None: the run is not current"),
            ("Findings", kinds or "None"),
            ("Pending rows", self.rows_in(RunRow.State.PENDING)),
            ("Unpaired rows", self.rows_in(RunRow.State.UNPAIRED)),
            ("Procedure", run.procedure),
            ("Run", f"{run.pk}, finished {self.made_at:%Y-%m-%d %H:%M} UTC: {state}"),
        ]

    def checks(self) -> Iterator[tuple[bool, str]]:
        """Whether each thing was checked, and what it is."""
        run, rows = self.run, dict(self.run.counts["blocks"])
        rows[Block.OUTBOUND] -= (unsent := run.counts.get("unsent", 0))
        has_terms = run.verdict != UNSCOPED
        absent = self._not_given()
        for nouns in _OWN_RECORDS:
            sides = " against ".join(count(rows[block], noun) for block, noun in nouns.items())
            if unsent and Block.OUTBOUND in nouns:
                sides += f", and {count(unsent, 'row')} not sent"
            lacking = " or ".join(f"{noun}s" for block, noun in nouns.items() if block in absent)
            yield not lacking, f"{sides}: no listing of {lacking} was given" if lacking else sides
        terms = "Windows, scope and duplicates"
        untested = f"{terms}: no agreement is on file, so nothing was tested"
        yield has_terms, terms if has_terms else untested
        is_extended = rulebook_named(run.procedure).has("E-2")
        beyond = f"{run.procedure} does not check this"
        carried = count(run.counts["carried"], "earlier row") + " brought in"
        yield is_extended, f"What earlier cycles left open: {carried if is_extended else beyond}"
        for block in OPTIONAL_BLOCKS:
            is_given = block in run.checked
            if is_given and has_terms:
                yield True, f"{_LISTINGS[block]}: {count(rows[block], 'row')} listed"
            else:
                cause = "no agreement is on file" if is_given else "that listing was not given"
                yield False, f"{_LISTINGS[block]}: {cause if is_extended else beyond}"
        yield from ((False, sentence) for sentence in run.not_checked)
        if notes := run.counts["notes"]:
            was_read = run.reader != "none"
            how = f"read by the {run.reader} reader" if was_read else "no reader was in use"
            yield was_read, f"{count(notes, 'note')}: {how}"

    def _not_given(self) -> set[Block]:
        """A partner need not require every listing, and one that never came is not an empty one."""
        if self.run.pack_id:
            return set()
        started = self.run.started_at
        inputs = self.cycle.inputs.filter(complete=True, added_at__lte=started)
        given = set(inputs.exclude(withdrawn_at__lte=started).values_list("block", flat=True))
        return {block for block in Block if block not in given}

    def _agreement(self) -> str:
        run = self.run
        if run.verdict == UNSCOPED:
            return "None on file"
        if run.pack and (run.differences or not run.agreement):
            return f"As printed in {run.pack}"
        return str(run.agreement)
