"""Cycles in which nothing was exchanged, confirmed together and once."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet

from agreements.contract.procedures import Block
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.models import Cycle, CycleInput, ReviewEntry, Run
from reconcile.services.cycles.inputs import declare_empty
from reconcile.services.review.decisions import decide
from reconcile.services.runs.queueing import run_if_ready

NO_ROWS = "no-rows"  # the engine's kind of review entry (E-3)
_DUE = (Cycle.Status.AWAITING_INPUT, Cycle.Status.OVERDUE)


def found_empty() -> QuerySet[Cycle]:
    """Those that ran with no row, and wait for a person's word."""
    asked = ReviewEntry.objects.current().filter(kind=NO_ROWS).values("run__cycle")
    return Cycle.objects.filter(pk__in=asked, status=Cycle.Status.DONE, frozen=False)


def unconfirmed() -> QuerySet[Cycle]:
    """Those, and the ones that are due and have been given no row."""
    rows = CycleInput.objects.standing().filter(cycle=OuterRef("pk"), rows__gt=0)
    silent = Q(~Exists(rows), status__in=_DUE, pack=None, end__lt=current_tenant().today())
    cycles = Cycle.objects.filter(silent | Q(pk__in=found_empty()))
    return cycles.select_related("partner").order_by("-end", "partner__code")


@tenant_transaction()
def confirm(cycles: Iterable[Cycle], *, by: Actor, reason: str) -> None:
    """All or none. Each has its own declarations and decision."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    open_to_it = {cycle.pk: cycle for cycle in unconfirmed()}
    for chosen in cycles:
        if (cycle := open_to_it.get(chosen.pk)) is None:
            raise ValidationError(f"{chosen} has rows, or has been confirmed already.")
        if cycle.status == Cycle.Status.DONE and cycle.current_run:
            _decide(cycle.current_run, by, reason)
            continue
        blocks = [Block(block) for block in cycle.missing_inputs]
        declared = [declare_empty(cycle, block, by=by, reason=reason).pk for block in blocks]
        CycleInput.objects.filter(pk__in=declared).update(nil_month=True)
        run_if_ready([cycle], by=by, reason="It was confirmed to have had no cases")


def run_finished(run: Run, **_: Any) -> None:
    """The run asks what the person has just said."""
    said = run.cycle.inputs.standing().filter(nil_month=True).first()
    if said and run.cycle.current_run_id == run.pk and not run.cycle.decisions.filter(kind=NO_ROWS):
        _decide(run, Actor.system("intake"), f"{said.added_by} confirmed it: {said.reason}")


def _decide(run: Run, by: Actor, reason: str) -> None:
    for entry in run.review.filter(kind=NO_ROWS):
        decide(run.cycle, entry.key, by=by, reason=reason, choice=0)
