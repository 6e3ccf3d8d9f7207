"""What every export says first: which run it is, how far to trust it, and what it checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Self

from agreements.contract.procedures import OPTIONAL_BLOCKS, Block
from cxr_site.desk.badges import Tone, in_words
from cxr_site.desk.wording import count, day, period
from reconcile.engine.results import PASS, RECONCILED, UNSCOPED
from reconcile.engine.rulebook import rulebook_named
from reconcile.models import Cycle, Run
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
    def headline(self) -> tuple[str, Tone]:
        """Only a current run with nothing left to settle earns "Reconciled"."""
        if self.out_of_date:
            return "Out of date", "warn"
        if self.run.verdict != RECONCILED:
            return in_words(self.run.verdict), "warn" if self.run.verdict == UNSCOPED else "bad"
        if self.run.gate != PASS or self.cycle.vanished_findings:
            return "Needs review", "warn"
        return in_words(RECONCILED), "good"

    def cautions(self) -> Iterator[str]:
        if self.out_of_date:
            yield f"This run is not current: {self.out_of_date}."
        if waiting := self.run.counts["review"]:
            yield f"The verdict may change: {count(waiting, 'item')} to review."
        if vanished := self.cycle.vanished_findings:
            yield f"{count(vanished, 'finding')} vanished from a newer upload, unexplained."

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
            ("Gate", "None: the run is not current" if self.out_of_date else run.gate),
            ("Findings", kinds or "None"),
            ("Pending rows", counts["pending"]),
            ("Unpaired rows", counts["unpaired"]),
            ("Procedure", run.procedure),
            ("Run", f"{run.pk}, finished {self.made_at:%Y-%m-%d %H:%M} UTC: {state}"),
        ]

    def checks(self) -> Iterator[tuple[bool, str]]:
        """Whether each thing was checked, and what it is."""
        run, rows = self.run, self.run.counts["blocks"]
        has_terms = run.verdict != UNSCOPED
        absent = self._not_given()
        for nouns in _OWN_RECORDS:
            sides = " against ".join(count(rows[block], noun) for block, noun in nouns.items())
            lacking = " or ".join(f"{noun}s" for block, noun in nouns.items() if block in absent)
            yield not lacking, f"{sides}: no listing of {lacking} was given" if lacking else sides
        terms = "Windows, scope and duplicates"
        yield has_terms, terms if has_terms else f"{terms}: no agreement is on file"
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
