"""A person's corrections of single cells and rows, as a draft and its file store them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

from cxr_site.files.problems import quoted
from reconcile.formats.listings.corrections import Correction
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.listing import Listing, ListingProblem


def to_stored(corrections: Iterable[Correction]) -> list[dict[str, Any]]:
    return [asdict(each) for each in corrections]


def from_stored(stored: Iterable[dict[str, Any]]) -> tuple[Correction, ...]:
    read = (Correction(**each) for each in stored)
    return tuple(replace(each, field=Field(each.field)) if each.field else each for each in read)


def in_words(correction: Correction) -> str:
    if correction.field is None:
        return f"the row was set aside ({correction.reason})"
    name = correction.field.replace("_", " ")
    return f"its {name} was corrected to {quoted(correction.text)} ({correction.reason})"


def shown_in(
    listings: tuple[Listing, ...], corrections: Sequence[Correction]
) -> tuple[Listing, ...]:
    """As warnings, so that every run of these rows, and its signed record, tells of them."""

    def shown(listing: Listing) -> Listing:
        warnings = (
            ListingProblem(f"{listing.name}, line {each.line}", in_words(each), "warning")
            for each in corrections
            if each.sheet == listing.sheet and each.file in ("", listing.file)
        )
        return replace(listing, problems=(*listing.problems, *warnings))

    return tuple(map(shown, listings)) if corrections else listings
