"""Where the two sides number a case differently."""

from collections.abc import Iterable

from agreements.models import Partner
from cxr_site.audit import trail
from cxr_site.files.limits import MAX_ID_CHARACTERS
from cxr_site.storage.bulk import insert_many
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.models import CrossReference
from reconcile.services.runs.new_terms import check_again


@tenant_transaction()
def add_cross_references(partner: Partner, pairs: Iterable[tuple[str, str]], *, by: Actor) -> int:
    """Counts those that are new."""
    by.require(Role.ANALYST)
    partner = Partner.objects.get(pk=partner.pk)
    known = set(map(frozenset, partner.cross_references.values_list("one", "other")))
    new = []
    for pair in pairs:
        one, other = (required_text(number, "case number", MAX_ID_CHARACTERS) for number in pair)
        if (numbers := frozenset((one, other))) not in known:
            known.add(numbers)
            new.append({"one": one, "other": other})
    if new:
        insert_many(CrossReference, new, partner_id=partner.pk)
        trail.record("cross_references.added", partner, by=by, after={"pairs": new})
        check_again([partner.pk])
    return len(new)


@tenant_transaction()
def remove_cross_reference(row: CrossReference, *, by: Actor, reason: str) -> None:
    by.require(Role.ANALYST)
    before, reason = trail.snapshot(row, "one", "other"), required_text(reason)
    trail.record(
        "cross_reference.removed", row, by=by, before=before, reason=reason, within=row.partner
    )
    row.delete()
    check_again([row.partner_id])
