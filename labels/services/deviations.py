"""What may differ on purpose: a medicine's deviation log, and the tenant's conventions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from cxr_site.audit import audited, trail
from cxr_site.errors import ConflictError
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import optional_text, required_text
from labels.engine.documents import Deviation
from labels.formats.limits import refusal
from labels.models import FlagDecision, LabelConvention, LoggedDeviation, Medicine
from labels.services import medicines

_FIELDS = ("reference", "document", "section", "description", "approved", "file")


def _written_by_a_decision() -> Q:
    return Q(pk__in=FlagDecision.objects.exclude(deviation=None).values("deviation"))


def in_force(medicine: Medicine) -> Q:
    """A line that a decision wrote lasts as long as that decision holds."""
    holding = medicine.flags.raised().exclude(decision__deviation=None)
    is_held = Q(pk__in=holding.values("decision__deviation"))
    return Q(withdrawn_at=None) & (is_held | ~_written_by_a_decision())


def for_the_check(medicine: Medicine) -> QuerySet[LoggedDeviation]:
    """Not a decision's lines: they would go on explaining a passage that has changed since."""
    return medicine.deviations.filter(~_written_by_a_decision(), withdrawn_at=None)


def replace_log(medicine: Medicine, log: Sequence[Deviation], name: str, *, by: Actor) -> bool:
    """A file takes the place of the last. Lines written in the desk stay. Says if any changed."""
    standing = {line.reference: line for line in medicine.deviations.filter(withdrawn_at=None)}
    wanted = {line.id: replace(line, place="") for line in log}
    has_changed = False
    for reference, line in standing.items():
        if wanted.get(reference) == line.as_engine():
            del wanted[reference]
        elif line.file:
            strike_line(line, by, f"The log was replaced by {name}.")
            has_changed = True
        elif reference in wanted:
            cause = f"has other words for {reference} than the line written in the desk"
            raise refusal(name, f"{cause}: withdraw that line first, or use another id")
    for new in wanted.values():
        _add(LoggedDeviation.of(new, medicine=medicine, file=name), by)
    return has_changed or bool(wanted)


@tenant_transaction()
def log_deviation(medicine: Medicine, *, by: Actor, **fields: str) -> LoggedDeviation:
    by.require(Role.ANALYST)
    medicine = medicines.unfrozen(medicine.pk)
    line = write_line(medicine, by=by, **fields)
    medicines.queue_check(medicine)
    return line


def write_line(
    medicine: Medicine,
    *,
    by: Actor,
    document: str,
    description: str,
    section: str = "",
    reference: str = "",
    approved: str = "",
) -> LoggedDeviation:
    """Unless told otherwise, it takes the next free id and is approved today."""
    if not medicine.documents.filter(name=document).exists():
        raise ValidationError({"document": f"{medicine} has no document of this name."})
    if medicine.deviations.filter(reference=reference.strip(), withdrawn_at=None).exists():
        raise ValidationError({"reference": "The log already has a line with this id."})
    used = set(medicine.deviations.values_list("reference", flat=True))
    free = next(each for number in count(1) if (each := f"CXR-{number}") not in used)
    line = LoggedDeviation(
        medicine=medicine,
        reference=optional_text(reference, "reference", 100) or free,
        document=document,
        section=optional_text(section, "section"),
        description=required_text(description, "description", 30_000),
        approved=optional_text(approved, "approved", 100) or current_tenant().today().isoformat(),
    )
    _add(line, by)
    return line


@tenant_transaction()
def withdraw_deviation(line: LoggedDeviation, *, by: Actor, reason: str) -> None:
    by.require(Role.ANALYST)
    medicine, line = medicines.unfrozen(line.medicine_id), LoggedDeviation.objects.get(pk=line.pk)
    if line.withdrawn_at:
        raise ConflictError(f"{line} has already been withdrawn.")
    if flag := medicine.flags.raised().filter(decision__deviation=line).first():
        raise ConflictError(f"A decision wrote {line}. Withdraw that decision, on {flag}.")
    strike_line(line, by, required_text(reason))
    medicines.queue_check(medicine)


def _add(line: LoggedDeviation, by: Actor) -> None:
    line.save()
    after = trail.snapshot(line, *_FIELDS)
    trail.record("deviation.logged", line, by=by, after=after, within=line.medicine)


def strike_line(line: LoggedDeviation, by: Actor, reason: str) -> None:
    line.withdrawn_at = timezone.now()
    line.save(update_fields=["withdrawn_at"])
    trail.record("deviation.withdrawn", line, by=by, reason=reason, within=line.medicine)


# A convention clears flags in every medicine with nobody looking, so it takes an approver.


@tenant_transaction()
def create_convention(*, by: Actor, **fields: Any) -> LabelConvention:
    by.require(Role.APPROVER)
    convention = audited.create(LabelConvention(**fields), "convention", _check, by=by)
    _check_all_again()
    return convention


@tenant_transaction()
def change_convention(
    convention: LabelConvention, *, by: Actor, reason: str = "", **changes: Any
) -> LabelConvention:
    by.require(Role.APPROVER)
    convention = audited.change(convention, "convention", _check, changes, by=by, reason=reason)
    _check_all_again()
    return convention


@tenant_transaction()
def delete_convention(convention: LabelConvention, *, by: Actor, reason: str = "") -> None:
    by.require(Role.APPROVER)
    audited.delete(convention, "convention", by=by, reason=reason)
    _check_all_again()


def _check(convention: LabelConvention) -> None:
    if not (convention.source or convention.target):
        raise ValidationError("Give the words of one side, or of both.")
    for side in ("source", "target"):
        if (words := getattr(convention, side)) and not any(map(str.isalnum, words)):
            raise ValidationError({side: "Give at least one word."})


def _check_all_again() -> None:
    """A signed check stays as it was signed."""
    for medicine in Medicine.objects.filter(frozen=False, revision__gt=0):
        medicines.queue_check(medicine)
