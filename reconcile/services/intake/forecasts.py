"""Told before files are added: how their rows would pair, and which would go astray."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from agreements.contract.number_rules import NumberRule
from agreements.contract.procedures import EXTENDED, Block
from agreements.models import Partner
from cxr_site.desk.wording import count, day, listed, period
from reconcile.engine.records import CaseRow, Note, Row
from reconcile.engine.suggestions import ANSWERS, Forecast, forecast
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.partners import partner_key
from reconcile.models import SourceFile
from reconcile.services.intake.account import Went
from reconcile.services.intake.file_rows import listings_of, standing_parts
from reconcile.services.intake.previews import THEIRS, Preview
from reconcile.services.intake.replies import not_partners

_LOOK_BACK = timedelta(days=62)
_CYCLES_NAMED = 5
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
        known = {each.rule for each in self.by_partner.values() if each.rule}
        known.update(rule for partner in self.by_partner for rule in partner.rules_for_numbers)
        countries = Counter(rule.in_any_country for rule in known)
        for partner, each in self.by_partner.items():
            if (rule := each.rule) and partner.procedure == EXTENDED:
                is_one_of_many = countries[rule.in_any_country] > 1
                helped[rule.in_any_country if is_one_of_many else rule].append(partner)
        return helped

    def matched_with(self, rule: NumberRule) -> int:
        helped = self.rules.get(rule, ())
        found = self.by_partner.items()
        return sum(e.matched_with_rule if partner in helped else e.matched for partner, e in found)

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


def is_answered_elsewhere(cases: Listing, preview: Preview, pairings: Sequence[Pairing]) -> bool:
    """Cases that another file acknowledges or logs are on our side of the exchange."""
    return cases.block not in THEIRS and any(
        found.matched or found.matched_with_rule
        for pairing in pairings
        if ANSWERS[pairing.block] is cases.block and pairing.files - {cases.digest}
        for partner, found in pairing.by_partner.items()
        if partner in preview.parts
    )


def taken_on_trust(previews: Sequence[Preview]) -> list[list[Listing]]:
    """For each file, the lists of unknown side that could pass a cycle if they were mistaken."""
    risky = [[e for e in each.of_unknown_side if _needs_no_answers(e, each)] for each in previews]
    pairings = foretell(previews) if any(risky) else []
    return [
        [cases for cases in found if not is_answered_elsewhere(cases, preview, pairings)]
        for preview, found in zip(previews, risky, strict=True)
    ]


def _needs_no_answers(cases: Listing, preview: Preview) -> bool:
    """Not a plain list of ours: released programs send those without saying whose they are."""
    return cases.block in THEIRS or any(each.part_of is cases.block for each in preview.listings)


def detours(previews: Sequence[Preview]) -> list[str]:
    """Rows that would not go to the cycle of their dates, and cycles that would lose theirs."""
    dismissed = set(not_partners())
    rows: Counter[str] = Counter()
    for went in (went for preview in previews for went in preview.plan.account):
        if fate := _fate(went, dismissed):
            rows[fate] += went.rows
    losses = (loss_by_replacing(each.upload.replaces, each) for each in previews)
    return [*(f"{count(n, 'row')} {fate}." for fate, n in rows.items()), *filter(None, losses)]


def loss_by_replacing(old: SourceFile | None, new: Preview) -> str:
    """As when one partner's corrected export takes the place of everyone's."""
    if old is None:
        return ""
    kept = {(each.cycle.pk, each.block) for each in new.placements if each.rows}
    fed = old.inputs.standing().filter(complete=True, rows__gt=0).select_related("cycle__partner")
    cycles = {each.cycle: None for each in fed if (each.cycle_id, each.block) not in kept}
    names = [f"{each.partner} ({period(each.start, each.end)})" for each in cycles]
    if len(names) > _CYCLES_NAMED:
        names[_CYCLES_NAMED:] = [f"{len(names) - _CYCLES_NAMED:,} more"]
    if not names:
        return ""
    return f"Replacing {old} takes rows from {listed(names)}, and the new file has none for them."


def _fate(went: Went, dismissed: set[str]) -> str:
    if went.share.partner is None and partner_key(went.share.named) in dismissed:
        return f"will be set aside, and checked in no cycle: {went.cause}"
    if went.cycle is None:
        return f"will wait in no cycle: {went.cause}"
    if went.is_at_home:
        return ""
    taker = f"{went.cycle.partner}, {period(went.cycle.start, went.cycle.end)}"
    if went.instead_of:
        return f"will go to {taker}: {went.cause}"
    return f"from {day(went.first)} will go to {taker}: no cycle has that date"


def _is_a_table(listing: Listing) -> bool:
    """E2B pairs by message, and columns on a case's own row pair with that row."""
    return bool(listing.columns) and not listing.part_of


def _rows(listings: Sequence[Listing], block: Block) -> Iterator[Row]:
    for listing in listings:
        if listing.block is block:
            yield from (e.row for e in listing.entries if not isinstance(e.row, Note))
