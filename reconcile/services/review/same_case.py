"""Rows that nearly pair, and a person's word that two of them are one case."""

from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db.models import Q

from agreements.contract.procedures import Block
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.engine import suggestions
from reconcile.engine.references import same_case, search_keys
from reconcile.models import Cycle, Decision, Run, RunRow
from reconcile.services.review.binding import SAME_CASE, same_case_grounds
from reconcile.services.review.cross_references import add_cross_references
from reconcile.services.review.decisions import current_run, has_lapsed, record

# Of more rows than this, only those of the same number or nearest in date are compared.
MOST_COMPARED = 2000
_NEAR = timedelta(days=7)

_UNANSWERED = Q(state__in=(RunRow.State.MISSING, RunRow.State.PENDING), unsent="")
_ANSWERS_NOTHING = Q(pairs__isnull=True)
_OTHER_SIDE = {
    Block.OUTBOUND: Q(block__in=(Block.ACKS, Block.PARTNER_RECEIVED)) & _ANSWERS_NOTHING,
    Block.INBOUND: Q(block__in=(Block.LOG, Block.PARTNER_SENT)) & _ANSWERS_NOTHING,
    Block.ACKS: Q(block=Block.OUTBOUND) & _UNANSWERED,
    Block.LOG: Q(block=Block.INBOUND) & _UNANSWERED,
    Block.PARTNER_SENT: Q(block=Block.INBOUND),
    Block.PARTNER_RECEIVED: Q(block=Block.OUTBOUND, unsent=""),
    Block.ELIGIBLE: Q(block=Block.OUTBOUND, unsent=""),
}
_LISTINGS = (Block.PARTNER_SENT, Block.PARTNER_RECEIVED, Block.ELIGIBLE)
_ANSWERED_BY = {
    Block.OUTBOUND: (Block.ACKS, Block.PARTNER_RECEIVED, Block.ELIGIBLE),
    Block.INBOUND: (Block.LOG, Block.PARTNER_SENT),
}


@dataclass(frozen=True, slots=True)
class NearMiss:
    row: RunRow
    reason: str
    may_be_same_case: bool


def near_misses(run: Run, row: RunRow) -> list[NearMiss]:
    """The unpaired rows of the other side that are likeliest to be about `row`, best first."""
    if row.unsent:
        return []
    others = _unpaired(run, row)
    found = suggestions.near_misses(
        row.as_engine(), [other.as_engine() for other in others.values()]
    )
    pairs = [(others[miss.row.id], miss.reason) for miss in found]
    return [NearMiss(other, why, not _obstacle(run, row, other)) for other, why in pairs]


def declare_same_case(
    cycle: Cycle, one: RunRow, other: RunRow, *, by: Actor, reason: str
) -> Decision:
    """The partner keeps the two numbers as a cross-reference, until the decision is withdrawn."""
    by.require(Role.ANALYST)
    reason, run = required_text(reason), current_run(cycle)
    if {one.run.cycle_id, other.run.cycle_id} != {cycle.pk}:
        raise ValidationError("Choose two rows of this cycle.")
    numbers = sorted((one.case, other.case))
    said = {"numbers": numbers, "decided_by": by.label, "reason": reason}
    repeated = cycle.decisions.standing().filter(**said).first()
    if repeated and not has_lapsed(repeated, run):
        return repeated
    if obstacle := _obstacle(run, one, other):
        raise ValidationError(obstacle)
    entry = run.review.filter(subject__in=run.rows.filter(identity=one.identity).values("row_id"))
    draft = Decision(
        cycle=cycle,
        run=one.run,
        key=entry.values_list("key", flat=True).first() or f"{SAME_CASE}:{one.identity}",
        kind=SAME_CASE,
        subject=one.row_id,
        label=f"{one.case} and {other.case} are the same case",
        rows={one.row_id: one.identity, other.row_id: other.identity},
        grounds=same_case_grounds(numbers, run.read_input().pack, {one.block, other.block}),
        numbers=numbers,
    )
    with tenant_transaction():
        (decision,) = record([draft], run, by=by, reason=reason)
        add_cross_references(cycle.partner, [(one.case, other.case)], by=by)
    return decision


def _unpaired(run: Run, row: RunRow) -> dict[str, RunRow]:
    """By row id."""
    taking_no_part = (RunRow.State.VOID, RunRow.State.AFTER_AS_AT, RunRow.State.REPLACED)
    rows = run.rows.filter(_OTHER_SIDE[Block(row.block)]).exclude(state__in=taking_no_part)
    found = list(rows[: MOST_COMPARED + 1])
    if len(found) > MOST_COMPARED:
        found = [*rows.filter(date__range=(row.date - _NEAR, row.date + _NEAR))[:MOST_COMPARED]]
        found += rows.filter(case_key=row.case_key)[:MOST_COMPARED]
    if row.block in _LISTINGS:
        ids = {row_id for other in found for row_id, _ in other.pairs or ()}
        listed = run.rows.filter(AnyOf("row_id", ids), block=row.block)
        taken = set(listed.values_list("row_id", flat=True))
        found = [each for each in found if taken.isdisjoint(id_ for id_, _ in each.pairs or ())]
    return {other.row_id: other for other in found}


def _obstacle(run: Run, one: RunRow, other: RunRow) -> str:
    ours, theirs = (one, other) if one.block in _ANSWERED_BY else (other, one)
    if theirs.block not in _ANSWERED_BY.get(Block(ours.block), ()):
        return "Choose a transmission or receipt, and a row that could answer it."
    if same_case(ours.case, theirs.case):
        return "These rows have the same number already."
    numbers = (one.case, other.case)
    if run.cycle.partner.cross_references.filter(one__in=numbers, other__in=numbers).exists():
        return "These numbers are on file as one case already."
    alike = run.rows.filter(block=ours.block, case_key__in=search_keys(theirs.case))
    if any(same_case(case, theirs.case) for case in alike.values_list("case", flat=True)):
        return f"{theirs.case} is the number of another case in this cycle."
    return ""
