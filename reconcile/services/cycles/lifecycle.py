"""Opening a cycle, and the one guard that every change to it passes through."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import takewhile

from django.core.exceptions import ValidationError
from django.db.models import ProtectedError

from agreements.models import Partner
from agreements.services.partners import change_partner
from agreements.validators import validate_day
from cxr_site.audit import trail
from cxr_site.desk.wording import period
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.models import Cycle
from reconcile.services.cycles import status
from reconcile.services.cycles.periods import ONE_DAY, as_at_for
from reconcile.services.runs.queueing import queue_run
from reconcile.signals import cycle_opened, cycle_reshaped


@contextmanager
def changing(cycle: Cycle, *, by: Actor, why: str) -> Iterator[None]:
    """Refuses a frozen cycle. Afterwards the cycle's answer is out of date until it has run again,
    which a cycle that has run before does as soon as it has its inputs.
    """
    by.require(Role.ANALYST)
    with tenant_transaction():
        status.require_unfrozen(cycle)
        yield
        cycle.revision += 1
        cycle.save(update_fields=["revision"])
        if (cycle.pack_id or cycle.runs.exists()) and not status.missing_inputs(cycle):
            queue_run(cycle, by=by, reason=why)
        status.refresh(cycle)


@tenant_transaction()
def open_cycle(
    partner: Partner,
    start: date,
    end: date,
    *,
    by: Actor,
    as_at: date | None = None,
    is_printed: bool = False,
) -> Cycle:
    """The partner's cycle for these dates, whether or not it was open already.

    Only a pack, which prints its own dates and rows, may open one that overlaps another.
    """
    by.require(Role.ANALYST)
    if cycle := Cycle.objects.filter(partner=partner, start=start, end=end).first():
        return cycle
    validate_day(start)
    validate_day(end)
    if end < start:
        raise ValidationError({"end": "A cycle cannot end before it starts."})
    if not is_printed and (other := partner.cycles.filter(start__lte=end, end__gte=start).last()):
        cause = f"Those days overlap the cycle {period(other.start, other.end)}"
        raise ValidationError(f"{cause}, and a case must belong to one cycle.", code="overlap")
    cycle = Cycle(partner=partner, start=start, end=end, as_at=as_at or as_at_for(partner, end))
    _check_as_at(cycle, cycle.as_at)
    cycle.save()
    if not is_printed:  # or it would be overdue until its pack is stored, and webhooks be told
        status.refresh(cycle)
    trail.record("cycle.opened", cycle, by=by, after=trail.snapshot(cycle), within=partner)
    if not is_printed:
        cycle_opened.send(Cycle, cycle=cycle)
        cycle.refresh_from_db()
    return cycle


def empty_cycles_before(cycle: Cycle) -> list[Cycle]:
    """The unbroken run of cycles just before it that were given nothing, latest first."""
    earlier = cycle.partner.cycles.filter(end__lt=cycle.start).order_by("-end")
    return list(takewhile(lambda each: not each.revision and not each.current_run_id, earlier))


def comes_back(cycle: Cycle, leaving: Collection[Cycle] = ()) -> bool:
    """Whether the schedule would open it again: only its first cycles can be taken off it."""
    partner, first = cycle.partner, cycle.partner.first_cycle_start
    if not partner.active or first is None or cycle.end < first:
        return False
    earlier = partner.cycles.filter(end__gte=first, end__lt=cycle.start)
    return earlier.exclude(pk__in=[each.pk for each in leaving]).exists()


@tenant_transaction()
def remove_empty_cycle(cycle: Cycle, *, by: Actor, reason: str, and_earlier: bool = False) -> None:
    """For cycles opened by mistake. If they began the partner's schedule, it starts after them."""
    by.require(Role.ANALYST)
    reason, partner = required_text(reason), cycle.partner
    leaving = [cycle, *(empty_cycles_before(cycle) if and_earlier else ())]
    first = partner.first_cycle_start
    if first and first <= cycle.end and not comes_back(cycle, leaving):
        change_partner(partner, by=by, reason=reason, first_cycle_start=cycle.end + ONE_DAY)
    for each in leaving:
        before = trail.snapshot(each)
        trail.record("cycle.removed", each, by=by, before=before, reason=reason, within=partner)
        try:
            each.delete()
        except ProtectedError:
            raise ValidationError(f"{each} has been given something, so it stays.") from None
    cycle_reshaped.send(Cycle, cycle=cycle)


def change_as_at(cycle: Cycle, as_at: date, *, by: Actor, reason: str) -> Cycle:
    with changing(cycle, by=by, why="AS AT changed"):
        if cycle.pack:
            raise ValidationError({"as_at": f"The pack {cycle.pack} prints this cycle's AS AT."})
        _check_as_at(cycle, as_at)
        before, cycle.as_at = {"as_at": cycle.as_at}, as_at
        cycle.save(update_fields=["as_at"])
        reason = required_text(reason)
        trail.record(
            "cycle.changed", cycle, by=by, before=before, after={"as_at": as_at}, reason=reason
        )
        cycle_reshaped.send(Cycle, cycle=cycle)
    return cycle


def follow_as_at_offset(instance: Partner, raw: bool = False, **_: object) -> None:
    """Before a partner is saved: its unsigned cycles take a new offset, unless set by hand."""
    before = None if raw else Partner.objects.filter(pk=instance.pk or 0).first()
    if before and before.as_at_offset != instance.as_at_offset:
        by, reason = Actor.system("agreements"), "The partner's days to AS AT changed"
        for cycle in before.cycles.filter(frozen=False, pack=None).order_by("end"):
            if cycle.as_at == as_at_for(before, cycle.end):
                change_as_at(cycle, as_at_for(instance, cycle.end), by=by, reason=reason)


def _check_as_at(cycle: Cycle, as_at: date) -> None:
    validate_day(as_at)
    if as_at < cycle.start:
        raise ValidationError({"as_at": "AS AT cannot be before the cycle starts."})
