"""Which cycles a file's rows go to.

A cycle takes the rows dated from its start to its AS AT. But June's export runs a few days into
July, and must not pass for July's: a file is a cycle's *complete* input only if it covers it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from agreements.contract.procedures import BLOCK_NAMES, Block
from agreements.models import Partner
from cxr_site.files.problems import Problem
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import current_tenant
from reconcile.formats.listings.listing import Listing
from reconcile.models import Cycle, FileShare
from reconcile.services.cycles.periods import Period, as_at_for, gaps, period_of, unopened
from reconcile.services.intake.account import Went, Whereabouts, cycles_of, not_held_by, unplaced_in
from reconcile.services.intake.cover import (
    ANSWERS,
    RUN_OVER,
    Basis,
    Cover,
    Days,
    Proposal,
    days_by_block,
    rows_between,
)
from reconcile.services.intake.routing import agreed_partners, is_of_all_our_cases, owed_to, route


@dataclass(frozen=True, slots=True)
class Placement:
    cycle: Cycle  # not saved yet, if the file opens it
    block: Block
    rows: int
    complete: bool
    first_date: date | None  # of the partner's rows in the whole file

    @property
    def partner(self) -> Partner:
        return self.cycle.partner

    @property
    def start(self) -> date:
        return self.cycle.start

    @property
    def end(self) -> date:
        return self.cycle.end


@dataclass(slots=True)
class Plan:
    parts: dict[Partner, list[Listing]] = field(default_factory=dict)
    placements: list[Placement] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    strangers: dict[str, list[Listing]] = field(default_factory=dict)
    shares: list[FileShare] = field(default_factory=list)  # not saved yet
    account: list[Went] = field(default_factory=list)


def place(
    listings: Sequence[Listing], cycle: Cycle | None, partner: Partner | None, covers: Period | None
) -> Plan:
    """With neither `cycle` nor `covers`, the file's own dates say what it covers."""
    proposal = Proposal(listings, current_tenant().today(), covers)
    return Placing(listings, proposal, {}, cycle=cycle, partner=partner).plan()


def share_of(partner: Partner | None, block: Block, days: Days, cover: Cover | None) -> FileShare:
    share = FileShare(partner=partner, block=block.value)
    share.days = {day.isoformat(): rows for day, rows in sorted(days.items())}
    if cover:
        share.covers_from, share.covers_to, share.basis = cover.first, cover.last, cover.basis
    return share


class Placing:
    """One file. Files that come together share `cycles`, to which each adds those that it opens."""

    def __init__(
        self,
        listings: Sequence[Listing],
        proposal: Proposal,
        cycles: dict[int, list[Cycle]],
        *,
        cycle: Cycle | None = None,
        partner: Partner | None = None,
        month: date | None = None,
        all_partners: bool = False,
    ) -> None:
        self._cycles, self._cycle, self._given, self._month = cycles, cycle, partner, month
        self._proposal, self._cover = proposal, cache(proposal.of)
        self._today = current_tenant().today()
        tables = [listing for listing in listings if listing.block]
        is_routed = partner is None and any(map(is_of_all_our_cases, tables))
        self._is_everyones = all_partners or is_routed
        ends = [cover.last for block in proposal.days if (cover := self._cover(block))]
        others = agreed_partners(max(ends, default=self._today)) if self._is_everyones else ()
        self._routed = route(tables, partner, others)
        self._own = {
            each: owed_to(each, part) if is_routed else part
            for each, part in self._routed.parts.items()
        }
        cycles |= cycles_of(each for each in self._own if each.pk not in cycles)
        self._spreads = [
            spread for each, part in self._own.items() for spread in self._spread(each, part)
        ]
        for spread in self._spreads:
            self._open(spread)

    def plan(self) -> Plan:
        routed = self._routed
        plan = Plan(routed.parts, problems=routed.problems, strangers=routed.strangers)
        for name, listings in routed.strangers.items():
            for block, days in days_by_block(listings).items():
                meant = (self._cycle.start, self._cycle.end) if self._cycle else None
                share = share_of(None, block, days, self._cover(block, meant))
                share.named = name
                self._account_for(share, Whereabouts(share, ()), plan)
        covered = self._covered_already()
        awaited = []
        for spread in self._spreads:
            partner, block, part = spread.partner, spread.block, self._own[spread.partner]
            cycles = self._cycles[partner.pk]
            for placement in spread.over(cycles, covered[partner.pk, block]):
                if spread.is_target(placement.cycle) or _is_news(placement, part):
                    plan.placements.append(placement)
            if spread.target and not spread.supplies(spread.target):
                awaited += [
                    f"No row is dated in {spread.target.title}. {BLOCK_NAMES[block]}: still awaited"
                ]
            share = share_of(partner, block, spread.days, spread.cover)
            self._account_for(share, Whereabouts(share, cycles, part, spread.is_target), plan)
        remarkable = (went for went in plan.account if went.why or went.instead_of)
        plan.unplaced = [*map(str, remarkable), *awaited]
        return plan

    def _account_for(self, share: FileShare, whereabouts: Whereabouts, plan: Plan) -> None:
        account = whereabouts.account()
        share.unplaced = unplaced_in(account)
        plan.shares.append(share)
        plan.account += account

    def _spread(self, partner: Partner, part: list[Listing]) -> Iterator["_Spread"]:
        target = self._target(partner)
        for block, days in days_by_block(part).items():
            cover = self._cover(block, (target.start, target.end) if target else None)
            everyones = self._proposal.days[block]
            yield _Spread(partner, block, days, everyones, target, cover, self._is_everyones)

    def _target(self, partner: Partner) -> Cycle | None:
        """The cycle that a person chose, which need not be open yet."""
        if self._cycle:
            return self._cycle if self._cycle.partner_id == partner.pk else None
        if (day := self._month) is None or self._given not in (None, partner):
            return None
        cycles = self._cycles[partner.pk]
        candidates = [*cycles, *_unopened(partner, cycles, *period_of(partner, day))]
        return next(each for each in candidates if each.start <= day <= each.end)

    def _open(self, spread: "_Spread") -> None:
        cycles, cover, target = self._cycles[spread.partner.pk], spread.cover, spread.target
        if target and not any(map(spread.is_target, cycles)) and spread.supplies(target):
            cycles.append(target)
        # A cycle that was chosen stands alone, unless the file says that it is of other days.
        is_astray = cover and target and not cover.supplies(target.start, target.end)
        is_alone = self._cycle and not (target and is_astray and spread.supplies(target))
        if cover and not (is_alone and cover.basis is Basis.ROWS):
            for cycle in _unopened(spread.partner, cycles, *cover.period):
                if spread.supplies(cycle) and (
                    cycle.end < self._today or cover.basis != Basis.ROWS
                ):
                    cycles.append(cycle)
        cycles.sort(key=lambda cycle: cycle.end)

    def _covered_already(self) -> Mapping[tuple[int, str], list[Period]]:
        covered: dict[tuple[int, str], list[Period]] = defaultdict(list)
        if firsts := [spread.cover.first for spread in self._spreads if spread.cover]:
            shares = FileShare.objects.standing().filter(
                AnyOf("partner_id", [partner.pk for partner in self._own]),
                covers_to__gte=min(firsts) - 15 * RUN_OVER,  # the start of any quarter
            )
            for share in shares.defer("days"):
                covered[share.partner_id or 0, share.block] += filter(None, [share.covers])
        return covered


@dataclass(frozen=True, slots=True)
class _Spread:
    """One partner's rows of one block."""

    partner: Partner
    block: Block
    days: Days
    everyones: Days
    target: Cycle | None
    cover: Cover | None
    is_everyones: bool  # no row for a partner means that it had none

    def over(self, cycles: list[Cycle], covered: list[Period]) -> Iterator[Placement]:
        cover = self.cover
        for cycle in cycles:
            rows = rows_between(self.days, cycle.start, cycle.as_at)
            overlaps = bool(cover and cover.first <= cycle.end and cycle.start <= cover.last)
            complete = self.supplies(cycle)
            if cover and overlaps and cover.basis is not Basis.ROWS:  # the last of weekly exports
                complete |= not any(gaps([*covered, cover.period], cycle.start, cycle.end))
            takes_files = not cycle.frozen and cycle.pack_id is None
            mends_cover = overlaps and cycle.review_count > 0
            if self.is_target(cycle) or (takes_files and (rows or complete or mends_cover)):
                yield Placement(cycle, self.block, rows, complete, min(self.days, default=None))

    def is_target(self, cycle: Cycle) -> bool:
        target = self.target
        return target is not None and (cycle.start, cycle.end) == (target.start, target.end)

    def supplies(self, cycle: Cycle) -> bool:
        """If its cover then falls short of the cycle, `doubts` holds the cycle for review."""
        cover = self.cover
        is_covered = bool(cover and cover.supplies(cycle.start, cycle.end))
        last = cycle.end + RUN_OVER if self.block in ANSWERS else cycle.end
        if self.is_target(cycle):
            has_rows = rows_between(self.everyones, cycle.start, max(last, cycle.as_at))
            return is_covered or bool(has_rows) or not self.everyones
        if cover is None or not is_covered:
            return False
        if self.is_everyones or cover.basis is not Basis.ROWS:
            return True
        return (
            bool(rows_between(self.days, max(cycle.start, cover.first), last)) or not self.everyones
        )


def _unopened(partner: Partner, cycles: list[Cycle], first: date, last: date) -> list[Cycle]:
    opened = [(cycle.start, cycle.end) for cycle in cycles]
    return [
        Cycle(partner=partner, start=start, end=end, as_at=as_at_for(partner, end))
        for start, end in unopened(partner, opened, period_of(partner, first)[0], last)
    ]


def _is_news(placement: Placement, part: Sequence[Listing]) -> bool:
    """Each month's export repeats a few of last month's rows, which is no cause to run it again."""
    cycle = placement.cycle
    if placement.complete or cycle.status != Cycle.Status.DONE or not placement.rows:
        return True
    return bool(not_held_by(cycle, placement.block, part))
