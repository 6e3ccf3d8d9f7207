"""Where the two sides number a case differently."""

from collections.abc import Iterable

from django.db.models import Q

from agreements.models import Partner
from cxr_site.audit import trail
from cxr_site.files.limits import MAX_ID_CHARACTERS
from cxr_site.storage.bulk import insert_many
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.engine.references import search_keys
from reconcile.models import CrossReference, RunRow
from reconcile.services.carry_over.identity import ways_to_write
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
        _check_cycles_with(partner, [number for pair in new for number in pair.values()])
    return len(new)


@tenant_transaction()
def remove_cross_reference(row: CrossReference, *, by: Actor, reason: str) -> None:
    by.require(Role.ANALYST)
    before, reason = trail.snapshot(row, "one", "other"), required_text(reason)
    trail.record(
        "cross_reference.removed", row, by=by, before=before, reason=reason, within=row.partner
    )
    row.delete()
    _check_cycles_with(row.partner, [row.one, row.other])


def _check_cycles_with(partner: Partner, numbers: Iterable[str]) -> None:
    ways = (way for number in numbers for way in ways_to_write(number, partner.rules_for_numbers))
    keys = {key for way in ways for key in search_keys(way)}
    named = Q(AnyOf("case_key", keys)) | Q(AnyOf("worldwide_key", keys))
    rows = RunRow.objects.current().filter(named, run__cycle__partner=partner)
    cycles = rows.values_list("run__cycle", flat=True).distinct()
    check_again([partner.pk], only=Q(AnyOf("pk", cycles)))
