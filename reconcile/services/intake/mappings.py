"""Column and value mappings, kept for each partner and listing so that next month needs none."""

from dataclasses import replace
from typing import Any

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import optional_text
from reconcile.formats.listings.mapping import CHECKED, ListingMapping
from reconcile.models import SavedMapping

Mappings = dict[Block, ListingMapping]


@tenant_transaction()
def save_mapping(
    partner: Partner | None, block: Block, mapping: ListingMapping, *, by: Actor
) -> SavedMapping:
    """With no partner, it is for exports that cover many. No earlier file is read again."""
    by.require(Role.ANALYST)
    written = [
        *mapping.columns.values(),
        *(t for v in mapping.values.values() for t in (*v, *v.values())),
    ]
    for text in written:
        optional_text(text or "", "mapping")
    # That one file was checked says nothing of the next.
    mapping = replace(mapping, replies={k: v for k, v in mapping.replies.items() if v != CHECKED})
    saved, _ = SavedMapping.objects.get_or_create(partner=partner, block=str(block))
    if (after := mapping.to_json()) != saved.mapping:
        before, saved.mapping = saved.mapping or None, after
        saved.save()
        trail.record("mapping.saved", saved, by=by, before=before, after=after, within=partner)
    return saved


def saved_mappings(partner: Partner | None) -> Mappings:
    return from_stored(
        dict(SavedMapping.objects.filter(partner=partner).values_list("block", "mapping"))
    )


def to_stored(mappings: Mappings) -> dict[str, Any]:
    return {str(block): mapping.to_json() for block, mapping in mappings.items()}


def from_stored(stored: dict[str, Any]) -> Mappings:
    return {Block(block): ListingMapping.from_json(mapping) for block, mapping in stored.items()}
