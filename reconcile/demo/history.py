"""Plays a story through the services: the partner, its agreement, and a year of cycles."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.db.models.signals import pre_save
from django.utils import timezone

from agreements.contract.procedures import Block
from agreements.contract.terms import Amendment, Terms, Window
from agreements.models import Partner
from agreements.services.partners import create_partner
from agreements.services.versions import record_terms
from cxr_site import demo
from cxr_site.tenancy.actors import Actor
from reconcile.demo import uploads
from reconcile.demo.invention import Exchange
from reconcile.demo.stories import Ending, Story
from reconcile.models import Cycle, CycleInput, Decision, Pack, ReviewEntry, Run, SourceFile
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.cycles.periods import ONE_DAY, Period, as_at_for, period_of, unopened
from reconcile.services.intake import files, packs
from reconcile.services.review import decisions
from reconcile.services.runs import new_terms, queueing

USUAL_TERMS: dict[str, Any] = {
    "serious": Window(5),
    "non_serious": Window(30),
    "acknowledgement": Window(3),
    "logging": Window(3),
    "formats": ("E2B-R3",),
}


@dataclass(frozen=True, slots=True)
class Staff:
    owner: Actor
    approver: Actor
    analyst: Actor


def play(story: Story, staff: Staff, today: date) -> None:
    partner = Partner(cadence=story.cadence, as_at_offset=story.as_at_offset)
    if story.ending is Ending.AWAITED:  # whatever the day, its AS AT has only just come
        partner.as_at_offset = today.day
    periods = _periods(story, partner, today)
    first, _ = periods[story.cycles - 1]
    partner = create_partner(
        by=staff.analyst,
        code=story.code,
        name=story.name,
        procedure=story.procedure,
        cadence=story.cadence,
        as_at_offset=partner.as_at_offset,
        required_inputs=[block.value for block in story.blocks],
        first_cycle_start=first,
    )
    if terms := _terms(story, periods, first):
        record_terms(partner, terms, by=staff.owner, reason="As signed")

    exchange = Exchange(story)
    for number, (start, end) in sorted(periods.items(), reverse=True):
        exchange.add_cycle(number, start, end, as_at_for(partner, end))
    for number in reversed(range(story.cycles)):
        cycle = open_cycle(partner, *periods[number], by=staff.analyst)
        with _dated(max(today - cycle.as_at, timedelta(0))):
            if number < story.cycles_from_files:
                _upload(cycle, exchange, (*story.blocks, Block.NOTES), staff.analyst)
                queueing.request_run(cycle, by=staff.analyst)
            else:
                pack = uploads.pack(exchange, cycle, terms)
                packs.upload_pack(pack, _file_name(cycle, "txt"), by=staff.analyst)
            do_runs()
            if number:
                _review(cycle, exchange, staff.analyst)

    later = [
        open_cycle(partner, *period, by=staff.analyst)
        for period in unopened(partner, [], periods[-1][0], today)
    ]
    if story.ending is Ending.AWAITED:
        _upload(later[0], exchange, (Block.OUTBOUND, Block.INBOUND, Block.LOG), staff.analyst)


def _periods(story: Story, partner: Partner, today: date) -> dict[int, Period]:
    """By their numbers in the story, with -1 for the one after the last that has run."""
    grace = settings.CXR_OVERDUE_AFTER_DAYS + 1 if story.ending is Ending.OVERDUE else 0
    due_by = today - timedelta(partner.as_at_offset + grace)
    period = period_of(partner, due_by + ONE_DAY)  # the first that is not due
    if story.ending is not Ending.RUN:
        period = period_of(partner, period[0] - ONE_DAY)
    periods = {}
    for number in range(-1, story.cycles):
        periods[number] = period
        period = period_of(partner, period[0] - ONE_DAY)
    return periods


def _terms(story: Story, periods: dict[int, Period], first: date) -> Terms | None:
    if story.terms is None:
        return None
    amendments = tuple(
        Amendment(id=f"AMD-{count:02}", effective=periods[number][0], **change)
        for count, (number, change) in enumerate(story.amendments.items(), start=1)
    )
    return Terms(
        agreement=f"XA-20{story.code[-2:]}",
        version="2",
        effective=date(first.year - 1, 4, 1),
        amendments=amendments,
        **{**USUAL_TERMS, "products": story.products, **story.terms},
    )


def _upload(cycle: Cycle, exchange: Exchange, blocks: tuple[Block, ...], by: Actor) -> None:
    """Each export starts where the one before it stopped."""
    exported = cycle.partner.cycles.filter(pack=None, end__lt=cycle.start).first()
    first = exported.as_at + ONE_DAY if exported else cycle.start
    workbook = uploads.workbook(exchange, blocks, first, cycle.as_at)
    files.add_file(workbook, _file_name(cycle, "xlsx"), by=by, cycle=cycle)


def _file_name(cycle: Cycle, suffix: str) -> str:
    return f"{cycle.partner.code} {cycle.end:%Y-%m}.{suffix}"


def _review(cycle: Cycle, exchange: Exchange, by: Actor) -> None:
    """Says what each note means, so that the outcome is the same with any reader."""
    cycle.refresh_from_db()
    entries = list(decisions.undecided(cycle))
    noted = {note.id for note in exchange.between(Block.NOTES, cycle.start, cycle.end)}
    notes = (noted & exchange.meanings.keys()) | {e.key for e in entries if e.kind == "note"}
    for key in sorted(notes):
        effects = exchange.meanings.get(key, ())
        reason = "Confirmed in the safety database." if effects else "The note changes no row."
        decisions.decide(cycle, key, by=by, reason=reason, effects=effects)
    for entry in entries:
        if entry.key not in notes:
            _accept(cycle, entry, by)
    do_runs()


def _accept(cycle: Cycle, entry: ReviewEntry, by: Actor) -> None:
    reason = "Checked against the gateway's own record."
    decisions.decide(cycle, entry.key, by=by, reason=reason, choice=len(entry.choices) - 1)


def do_runs() -> None:
    demo.work(queueing.JOB_KIND, new_terms.JOB_KIND)


@contextmanager
def _dated(days_ago: timedelta) -> Iterator[None]:
    """Uploads, runs and decisions bear the day on which the story has them. Audit events do not."""
    began = timezone.now()

    def date_back(instance: Model, **_: object) -> None:
        for name, value in list(vars(instance).items()):
            if isinstance(value, datetime) and value >= began:
                setattr(instance, name, value - days_ago)

    with ExitStack() as connected:
        for model in Pack, SourceFile, CycleInput, Run, Decision:
            pre_save.connect(date_back, model)
            connected.callback(pre_save.disconnect, date_back, model)
        yield
