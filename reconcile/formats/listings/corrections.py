"""A person's correction of one cell or row. The file itself stays as it is."""

from collections.abc import Iterable
from dataclasses import dataclass

from reconcile.formats.listings.conventions import Matched
from reconcile.formats.listings.fields import Field


@dataclass(frozen=True, slots=True)
class Correction:
    sheet: str
    line: int
    field: Field | None  # None sets the row aside
    text: str = ""
    reason: str = ""
    file: str = ""  # as `Listing.file`; needed only for one of a ZIP's files


def apply_corrections(
    file: str, matched: Matched, corrections: Iterable[Correction]
) -> set[Correction]:
    """Changes the table. Returns those that were for it."""
    table, match, _ = matched
    own = [
        each for each in corrections if each.sheet == table.sheet.name and each.file in ("", file)
    ]
    places = {table.sheet.line(index): at for at, index in enumerate(table.body)} if own else {}
    applied = set()
    for correction in own:
        if (place := places.get(correction.line)) is None:
            continue
        if correction.field is None:
            table.taken_out[place] = correction.reason
        elif correction.field in match.positions:
            table.column(match.positions[correction.field])[place] = correction.text
        else:
            continue
        applied.add(correction)
    return applied
