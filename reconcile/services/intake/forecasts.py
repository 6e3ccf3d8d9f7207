"""How the rows of some files would pair, told before they are added."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from agreements.contract.number_rules import NumberRule
from agreements.contract.procedures import EXTENDED, Block
from agreements.models import Partner
from reconcile.engine.records import CaseRow, Note, Row
from reconcile.engine.suggestions import ANSWERS, Forecast, forecast
from reconcile.formats.listings.listing import Listing
from reconcile.services.intake.file_rows import listings_of, standing_parts
from reconcile.services.intake.previews import Preview

_LOOK_BACK = timedelta(days=62)
_ROWS = {
    Block.ACKS: "acknowledgements",
    Block.LOG: "rows of the intake log",
    Block.PARTNER_SENT: "cases that the partner says it sent",
    Block.PARTNER_RECEIVED: "cases that the partner says it received",
}


@dataclass(frozen=True, slots=True)
class Pairing:
    """One listing of counterparts, over all partners."""

    block: Block
    by_partner: dict[Partner, Forecast]
    files: frozenset[str]  # the digests of those that hold the counterparts

    @property
    def matched(self) -> int:
        return sum(each.matched for each in self.by_partner.values())

    @property
    def total(self) -> int:
        return sum(each.total for each in self.by_partner.values())

    @property
    def rules(self) -> dict[NumberRule, list[Partner]]:
        helped: dict[NumberRule, list[Partner]] = defaultdict(list)
        for partner, each in self.by_partner.items():
            if each.rule and partner.procedure == EXTENDED:
                helped[each.rule].append(partner)
        return helped

    def matched_with(self, rule: NumberRule) -> int:
        found = self.by_partner.values()
        return sum(e.matched_with_rule if e.rule == rule else e.matched for e in found)

    def __str__(self) -> str:
        return f"{self.matched:,} of {self.total:,} {_ROWS[self.block]} match a case"


def foretell(previews: Sequence[Preview]) -> list[Pairing]:
    new: dict[Partner, list[Listing]] = defaultdict(list)
    for preview in previews:
        for partner, listings in preview.parts.items():
            new[partner] += filter(_is_a_table, listings)
    leaving = [old for each in previews for old in (each.twin, each.upload.replaces) if old]
    found: dict[Block, dict[Partner, Forecast]] = defaultdict(dict)
    files: dict[Block, set[str]] = defaultdict(set)
    for partner, listings in new.items():
        if not (days := [entry.row.date for each in listings for entry in each.entries]):
            continue
        near = standing_parts(partner).filter(last_date__gte=min(days) - _LOOK_BACK)
        parts = near.exclude(file__in=leaving).select_related("listings")
        old = [listing for part in parts for listing in listings_of(part)]
        numbers = tuple(partner.cross_references.values_list("one", "other"))
        for block, cases in ANSWERS.items():
            answers = [each for each in listings if each.block is block]
            theirs = list(_rows(answers, block))
            if not answers and any(each.block is cases for each in listings):
                answers = [each for each in old if each.block is block and _is_a_table(each)]
                theirs = [row for row in _rows(answers, block) if row.date >= min(days)]
            ours = [row for row in _rows(listings + old, cases) if isinstance(row, CaseRow)]
            if theirs and any(each.block is cases for each in listings + old):
                rules = partner.rules_for_numbers
                found[block][partner] = forecast(block, ours, theirs, rules, numbers)
                files[block].update(each.digest for each in answers)
    return [Pairing(b, found[b], frozenset(files[b])) for b in ANSWERS if b in found]


def _is_a_table(listing: Listing) -> bool:
    """E2B pairs by message, and columns on a case's own row pair with that row."""
    return bool(listing.columns) and not listing.part_of


def _rows(listings: Sequence[Listing], block: Block) -> Iterator[Row]:
    for listing in listings:
        if listing.block is block:
            yield from (e.row for e in listing.entries if not isinstance(e.row, Note))
