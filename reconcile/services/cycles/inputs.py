"""Declaring that an input has no rows, which is not the same as its not having come."""

from django.core.exceptions import ValidationError
from django.utils import timezone

from agreements.contract.procedures import EXTENDED, OPTIONAL_BLOCKS, Block
from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.typed_text import optional_text, required_text
from reconcile.models import Cycle, CycleInput
from reconcile.services.cycles.lifecycle import changing


def declare_empty(cycle: Cycle, block: Block, *, by: Actor, reason: str = "") -> CycleInput:
    with changing(cycle, by=by, why=f"{block} was declared empty"):
        if block not in tuple(Block):
            raise ValidationError({"block": f"Choose one of {', '.join(Block)}."})
        if block in OPTIONAL_BLOCKS and (cycle.pack or cycle.partner).procedure != EXTENDED:
            raise ValidationError({"block": f"Only {EXTENDED} reads {block}."})
        for given in cycle.inputs.standing().filter(block=block, complete=True):
            cause = f"{given.file} supplies it" if given.file else "it is declared empty already"
            raise ValidationError({"block": f"{block} cannot be declared empty: {cause}."})
        declared = CycleInput.objects.create(
            cycle=cycle, block=str(block), reason=optional_text(reason), added_by=by.label
        )
        trail.record("input.declared_empty", declared, by=by, reason=declared.reason, within=cycle)
    return declared


def withdraw_declaration(declared: CycleInput, *, by: Actor, reason: str) -> None:
    with changing(declared.cycle, by=by, why=f"{declared.block} is no longer declared empty"):
        declared.refresh_from_db(fields=["withdrawn_at"])
        if declared.file_id or declared.withdrawn_at:
            raise ValidationError("Only a standing declaration can be withdrawn in this way.")
        declared.withdrawn_at = timezone.now()
        declared.save(update_fields=["withdrawn_at"])
        reason = required_text(reason)
        trail.record("input.withdrawn", declared, by=by, reason=reason, within=declared.cycle)
