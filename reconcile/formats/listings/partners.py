"""Splits an export that covers many partners."""

from collections.abc import Iterable

from cxr_site.text import heading_key
from reconcile.formats.listings.listing import Listing


def partner_key(name: str) -> str:
    """A partner's name or code without letter case, spaces and punctuation."""
    return heading_key(name)


def for_partner(listings: Iterable[Listing], names: Iterable[str]) -> tuple[Listing, ...]:
    """Each listing less the rows whose partner column names someone else."""
    keys = set(map(partner_key, names))

    def own_rows(listing: Listing) -> Listing:
        others = {name for name in listing.partners if partner_key(name) not in keys}
        return listing.keeping(lambda entry: entry.partner not in others) if others else listing

    return tuple(map(own_rows, listings))
