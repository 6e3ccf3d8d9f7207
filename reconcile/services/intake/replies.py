"""What people have said of their files, so that next month's ask nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from agreements.models import Partner
from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.text import digest
from reconcile.formats.listings.layout import is_date
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.partners import partner_key
from reconcile.models import Reply

Kind = Reply.Kind
Layout = dict[str, Any]  # what `files` remembers of a file


@tenant_transaction()
def remember(kind: Kind, key: str, words: str, *, by: Actor, **value: Any) -> Reply:
    by.require(Role.ANALYST)
    reply = Reply.objects.filter(kind=kind, key=key).first() or Reply(kind=kind, key=key)
    if reply.pk is None or reply.value != value:
        reply.value, reply.words, reply.said_by = value, words, by.label
        reply.save()
        trail.record("reply.saved", reply, by=by, after={"kind": kind, "words": words})
    return reply


@tenant_transaction()
def forget(reply: Reply, *, by: Actor) -> None:
    """The question is asked again. No earlier file is read again."""
    by.require(Role.ANALYST)
    trail.record("reply.forgotten", reply, by=by, before={"words": reply.words})
    reply.delete()


def partners_by_name() -> dict[str, Partner]:
    """By `partner_key`: codes, names that only one partner has, and spellings that were taught."""
    partners = {partner.pk: partner for partner in Partner.objects.all()}
    names = Counter(partner_key(partner.name) for partner in partners.values())
    taught = Reply.objects.filter(kind=Kind.PARTNER).values_list("key", "value")
    return (
        {key: partners[value["partner"]] for key, value in taught if value["partner"] in partners}
        | {key: p for p in partners.values() if names[key := partner_key(p.name)] == 1 and key}
        | {partner_key(partner.code): partner for partner in partners.values()}
    )


def not_partners() -> dict[str, Reply]:
    """By `partner_key`: names, such as an authority's, whose rows are set aside."""
    said = Reply.objects.filter(kind=Kind.PARTNER)
    return {reply.key: reply for reply in said if reply.value["partner"] is None}


def shape_of(listings: Sequence[Listing]) -> str:
    """The same for next month's file. Empty if it has no table."""
    shapes = {each.shape for each in listings if each.columns and not each.part_of}
    return digest(sorted(shapes))[:16] if shapes else ""


def stem_of(name: str) -> str:
    """A file's name without what changes from month to month."""
    words = re.findall(r"[^\W\d_]+", name.rpartition(".")[0].casefold() or name)
    return " ".join(word for word in words if not is_date(f"1 {word} 2000"))


def layouts_of(shape: str) -> list[Layout]:
    """Latest first."""
    known = Reply.objects.filter(kind=Kind.LAYOUT, key__startswith=f"{shape} ")
    return list(known.order_by("-said_at").values_list("value", flat=True)) if shape else []
