"""What people do with flags, and with changes that the check could not follow."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError

from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.members import member_users
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from labels.engine.results import Side
from labels.models import (
    ComparedPair,
    DifferenceType,
    FlagDecision,
    LabelFlag,
    LabelVersion,
    LoggedDeviation,
    Medicine,
    Ruling,
    Triage,
    Uptake,
)
from labels.services import deviations, medicines, standing
from labels.services.flags import Texts

ADDABLE = [each for each in DifferenceType if each != DifferenceType.NOT_COMPARED]
FINDINGS = [Uptake.State.CARRIED_OVER, Uptake.State.NOT_YET, Uptake.State.NOT_NEEDED]


@tenant_transaction()
def decide(
    seen: Mapping[int, int | None],
    ruling: str,
    *,
    by: Actor,
    reason: str,
    log: bool = False,
    owner: User | None = None,
) -> list[FlagDecision]:
    """`seen` gives, by each flag's id, the id of the decision that the person saw on it.

    An empty `ruling` withdraws that decision. With `log`, each writes a line of the deviation log.
    """
    by.require(Role.ANALYST)
    reason = required_text(reason)
    if log and ruling != Ruling.DELIBERATE:
        raise ValidationError({"log": "Only a deliberate difference goes into the log."})
    flags = list(LabelFlag.objects.filter(pk__in=seen).select_related("decision__deviation"))
    touched = {pk: medicines.unfrozen(pk) for pk in {flag.medicine_id for flag in flags}}
    decisions = []
    for flag in flags:
        _require_as_seen(flag, seen[flag.pk], ruling)
        decisions.append(_decide(flag, touched[flag.medicine_id], ruling, by, reason, log))
        if owner and ruling == Ruling.ERROR:
            follow_up(flag, by=by, owner=owner)
    for medicine in touched.values():
        standing.restate(medicine)
    return decisions


def alike(flag: LabelFlag) -> list[LabelFlag]:
    """The other flags to review that quote the very same words, as in each strength's SmPC."""
    if flag.is_gap or flag.decision_id:
        return []
    others = (
        flag.medicine.flags.to_review().filter(type=flag.type, why=flag.why).exclude(pk=flag.pk)
    )
    quotes = [side.quote for side in flag.sides]
    if None in quotes:  # another file may say it in other words, or not at all
        others = others.filter(document=flag.document)
    return [each for each in others if [side.quote for side in each.sides] == quotes]


def _require_as_seen(flag: LabelFlag, seen: int | None, ruling: str) -> None:
    if flag.closed_at:
        raise ConflictError(f"{flag} has closed since you saw it. {flag.closed_because}")
    if flag.decision_id != seen:
        who = flag.decision.decided_by if flag.decision else "Somebody"
        raise ConflictError(f"{who} has changed the decision on {flag}. Look at it again.")
    if not ruling and not flag.decision:
        raise ConflictError(f"{flag} has no decision to withdraw.")


def _decide(
    flag: LabelFlag, medicine: Medicine, ruling: str, by: Actor, reason: str, log: bool
) -> FlagDecision:
    before, earlier = flag.ruling, flag.decision.deviation if flag.decision else None
    line = _log(flag, medicine, by, reason) if log else None
    decision = flag.decisions.create(
        ruling=ruling, reason=reason, deviation=line, decided_by=str(by)
    )
    flag.take(decision if ruling else None)
    flag.save(update_fields=["decision", "ruling", "standing"])
    trail.record(
        "flag.decided" if ruling else "flag.decision_withdrawn",
        flag,
        by=by,
        before={"ruling": before},
        after={"ruling": ruling, "source": flag.source["quote"], "target": flag.target["quote"]},
        reason=reason,
        within=medicine,
    )
    if earlier and not earlier.withdrawn_at:
        deviations.strike_line(earlier, by, reason)
    return decision


def _log(flag: LabelFlag, medicine: Medicine, by: Actor, reason: str) -> LoggedDeviation:
    if flag.is_gap:
        raise ValidationError({"log": "Text that was not compared is no deviation."})
    source, target = flag.sides
    if source.quote and target.quote:
        what = f"Says “{target.quote}” where {source.document} says “{source.quote}”"
    else:
        what = f"Adds “{target.quote}”" if target.quote else f"Omits “{source.quote}”"
    return deviations.write_line(
        medicine,
        by=by,
        document=target.document,
        section=target.section,
        description=f"{what} Reason: {reason}",
    )


@tenant_transaction()
def follow_up(flag: LabelFlag, *, by: Actor, reason: str = "", **changes: Any) -> LabelFlag:
    """An error's owner, status and due date. Only a check closes one."""
    by.require(Role.ANALYST)
    flag = LabelFlag.objects.get(pk=flag.pk)
    if not flag.is_error:
        raise ConflictError(f"{flag} is not an open error.")
    if changes.get("status") == LabelFlag.Status.CLOSED:
        raise ValidationError({"status": "An error closes when a new version mends it."})
    if (owner := changes.get("owner")) and owner not in member_users():
        raise ValidationError({"owner": "Choose a member."})
    if changed := [name for name, value in changes.items() if getattr(flag, name) != value]:
        before = trail.snapshot(flag, *changed)
        for name in changed:
            setattr(flag, name, changes[name])
        flag.save(update_fields=changed)
        details: dict[str, Any] = {"before": before, "after": trail.snapshot(flag, *changed)}
        trail.record("flag.changed", flag, by=by, reason=reason, within=flag.medicine, **details)
    return flag


def add_flag(
    pair: ComparedPair,
    *,
    by: Actor,
    check: int,
    type: str,
    reason: str,
    source: int | None = None,
    target: int | None = None,
) -> LabelFlag:
    """An error that the check missed, in passages named by their indexes in that check."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    if type not in ADDABLE:
        raise ValidationError({"type": f"Choose one of {', '.join(ADDABLE)}."})
    if source is None and target is None:
        raise ValidationError("Choose a passage on one side, or on both.")
    medicine = _as_checked(pair.medicine_id, check)
    stems = medicine.documents.filter(current__isnull=False).values_list("name", "current")
    own = [pk for stem, pk in stems if stem in (pair.source.split()[0], pair.target.split()[0])]
    texts = Texts([each for v in LabelVersion.objects.filter(pk__in=own) for each in v.read()])
    ours, theirs = texts.side(pair.source, source), texts.side(pair.target, target)
    if not ours or not theirs:
        raise ValidationError("That document has no such passage.")
    with tenant_transaction():
        medicine = _as_checked(pair.medicine_id, check)
        flag = _own_flag(medicine, ours, theirs, type=type, why=reason)
        flag.basis = texts.basis(flag)
        flag.save()
        trail.record("flag.added", flag, by=by, after={"type": type}, within=medicine)
        decide({flag.pk: None}, Ruling.ERROR, by=by, reason=reason)
        flag.refresh_from_db()
    return flag


def _as_checked(medicine_id: int, check: int) -> Medicine:
    medicine = medicines.unfrozen(medicine_id)
    if not medicine.is_current or medicine.current_check_id != check:
        raise ConflictError("The labels have changed since you saw them. Choose the passage again.")
    return medicine


def _own_flag(medicine: Medicine, source: Side, target: Side, **fields: str) -> LabelFlag:
    return LabelFlag(
        medicine=medicine,
        key=secrets.token_hex(12),
        source=asdict(source),
        target=asdict(target),
        document=target.document,
        section=target.section or source.section,
        by_person=True,
        triage=Triage.UNCLEAR,
        standing=Triage.UNCLEAR,
        **fields,
    )


@tenant_transaction()
def settle_uptake(uptake: Uptake, finding: str, *, by: Actor, reason: str) -> Uptake:
    """It holds until the label's wording there changes. An empty `finding` takes it back."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    uptake = Uptake.objects.select_related("document", "flag").get(pk=uptake.pk)
    medicine = medicines.unfrozen(uptake.document.medicine_id)
    if finding and finding not in FINDINGS:
        raise ValidationError({"finding": f"Choose one of {', '.join(FINDINGS)}."})
    if not medicine.is_current:
        raise ConflictError("The labels have changed since the last check. Wait for the next.")
    if uptake.state == Uptake.State.NOT_YET and uptake.flag:
        raise ConflictError(f"An open flag stands on this passage. Decide it first: {uptake.flag}.")
    if uptake.settled_on and not uptake.steps:
        raise ConflictError("The core data sheet has changed this passage again since.")
    before = trail.snapshot(uptake, "state", "finding")
    uptake.finding, uptake.finding_reason, uptake.found_by = finding, reason, str(by)
    uptake.save(update_fields=["finding", "finding_reason", "found_by"])
    details: dict[str, Any] = {"before": before, "after": {"finding": finding}, "reason": reason}
    trail.record("uptake.decided", uptake, by=by, within=medicine, **details)
    standing.restate(medicine)
    return uptake
