"""A medicine's own state, and the one way to ask for its check."""

from typing import Any

from agreements.models import Product
from cxr_site.audit import trail
from cxr_site.errors import FrozenError
from cxr_site.jobs import queue
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from labels.models import LabelDocument, Medicine
from labels.services import standing

JOB_KIND = "labels.check"


def fresh(medicine_id: int) -> Medicine:
    medicine: Medicine = Medicine.objects.whole().get(pk=medicine_id)
    return medicine


def unfrozen(medicine_id: int) -> Medicine:
    if (medicine := fresh(medicine_id)).frozen:
        raise FrozenError(
            f"The check of {medicine} is signed. An approver can reopen it, "
            "and a new version of any label starts a new one."
        )
    return medicine


def medicine_of(product: Product, *, by: Actor) -> Medicine:
    medicine, is_new = Medicine.objects.get_or_create(product=product)
    if is_new:
        trail.record("medicine.created", medicine, by=by, after={"product": product.code})
    return medicine


def queue_check(medicine: Medicine) -> None:
    """Call it in the transaction that changes a check's input. The verdict lapses at once."""
    medicine.refresh_from_db(fields=["revision", "edition"])
    medicine.revision += 1
    medicine.edition += 1
    medicine.failure, medicine.progress, medicine.frozen = "", [], False
    medicine.save(update_fields=["revision", "edition", "failure", "progress", "frozen"])
    lane = f"medicine:{medicine.pk}"
    queue.enqueue(JOB_KIND, {"medicine": medicine.pk}, lane=lane, rank=medicine.revision)


@tenant_transaction()
def check_again(medicine: Medicine, *, by: Actor) -> None:
    by.require(Role.ANALYST)
    medicine = unfrozen(medicine.pk)
    if medicine.status not in (Medicine.Status.CHECKING, Medicine.Status.EMPTY):
        queue_check(medicine)
        trail.record("label_check.requested", medicine, by=by)


def check_out_of_date() -> None:
    """After an upgrade, each unsigned check is made again under the new rules."""
    for medicine in Medicine.objects.whole().filter(frozen=False):
        if medicine.status == Medicine.Status.OUT_OF_DATE:
            check_again(medicine, by=Actor.system("schedule"))


@tenant_transaction()
def change_medicine(medicine: Medicine, *, by: Actor, reason: str = "", **changes: Any) -> Medicine:
    by.require(Role.ANALYST)
    medicine = fresh(medicine.pk)
    _change(medicine, medicine, "medicine", changes, by, reason)
    return medicine


@tenant_transaction()
def change_document(
    document: LabelDocument, *, by: Actor, reason: str = "", **changes: Any
) -> LabelDocument:
    """Its country, partner or days to follow. None of them is part of a check's input."""
    by.require(Role.ANALYST)
    document = LabelDocument.objects.get(pk=document.pk)
    _change(document, fresh(document.medicine_id), "label", changes, by, reason)
    return document


def _change(
    row: Medicine | LabelDocument,
    medicine: Medicine,
    noun: str,
    changes: dict[str, Any],
    by: Actor,
    reason: str,
) -> None:
    if changed := [name for name, value in changes.items() if getattr(row, name) != value]:
        before = trail.snapshot(row, *changed)
        for name in changed:
            setattr(row, name, changes[name])
        row.clean_fields({field.name for field in row._meta.fields} - set(changed))
        row.save(update_fields=changed)
        after = trail.snapshot(row, *changed)
        details: dict[str, Any] = {"before": before, "after": after, "reason": reason}
        trail.record(f"{noun}.changed", row, by=by, within=medicine, **details)
        standing.restate(medicine)
