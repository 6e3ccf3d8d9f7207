"""Whose file a listing is: ours, or the partner's."""

from dataclasses import dataclass

from reconcile.formats.listings.listing import Side


@dataclass(frozen=True, slots=True, kw_only=True)
class Parties:
    """What the desk knows beforehand. The names are looked for in titles and headings."""

    ours: tuple[str, ...] = ()
    partners: tuple[str, ...] = ()
    whose: Side | None = None  # a person's word, which outranks every sign
