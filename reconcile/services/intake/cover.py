"""E-16: the days for which a listing is complete, proposed from its title and its rows."""

import calendar
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from agreements.contract.procedures import Block
from reconcile.formats.listings.listing import Listing
from reconcile.models import FileShare
from reconcile.services.cycles.periods import ONE_DAY, Period

Basis = FileShare.Basis
Days = Counter[date]  # how many rows bear each date

ANSWERS = {Block.ACKS: Block.OUTBOUND, Block.LOG: Block.INBOUND}
# An export is made some days after its month, and the month's last answers come in those days.
RUN_OVER = timedelta(days=7)
_LONG_SILENCE = 10  # days
_BY_CHANCE = 0.001
_FEWEST_TOGETHER = 12  # days with rows, before several sparse listings count as one busy one
_SHORTEST_MONTH = timedelta(days=27)
_HALF_A_MONTH = timedelta(days=16)


@dataclass(frozen=True, slots=True)
class Cover:
    first: date
    last: date
    basis: Basis

    @property
    def period(self) -> Period:
        return self.first, self.last

    def supplies(self, start: date, end: date) -> bool:
        """Whether the listing is meant for a cycle, and does not merely run into it."""
        shared = min(end, self.last) - max(start, self.first)
        return shared >= min(_SHORTEST_MONTH, (end - start) / 2) and end - self.last < _HALF_A_MONTH


def days_by_block(listings: Iterable[Listing]) -> dict[Block, Days]:
    days: dict[Block, Days] = {}
    for listing in listings:
        if listing.block:
            days.setdefault(listing.block, Counter()).update(e.row.date for e in listing.entries)
    return days


class Proposal:
    """What one file seems to cover.

    `beside` has the covers of cases that it may be answering, and `together` the days of each list
    of our cases in its upload.
    """

    def __init__(
        self,
        listings: Sequence[Listing],
        today: date,
        stated: Period | None = None,
        beside: Mapping[Block, Sequence[Cover]] | None = None,
        together: Mapping[Block, Days] | None = None,
    ) -> None:
        self._together = together or {}
        self.days = days_by_block(listings)
        self._today, self._stated, self._beside = today, stated, beside or {}
        titled = [listing for listing in listings if listing.period]
        self._titles = {listing.block: listing.period for listing in titled}
        self._any_title = titled[0].period if titled else None
        cases = (days for b, days in self.days.items() if b not in (*ANSWERS, Block.NOTES))
        self._cases: Days = sum(cases, Counter())
        self._settled: dict[Block, Cover] = {}

    def settle(self, block: Block, cover: Cover) -> None:
        """For some rows of a file, whose cover was worked out from all of them."""
        self._settled[block] = cover

    def of(self, block: Block, meant: Period | None = None) -> Cover | None:
        """`meant` is the cycle that a person chose, which the rows must bear out."""
        days = self.days[block]
        if block in self._settled:
            return self._settled[block]
        if self._stated and (not days or rows_between(days, self._stated[0], _after(self._stated))):
            return Cover(*self._stated, Basis.STATED)
        title = self._titles.get(block, self._any_title)
        if title and _bears_out(days, title, block):
            return Cover(*title, Basis.TITLE)
        candidates = [self._by_rows(self._cases, meant, Block.OUTBOUND)]
        if block in ANSWERS:
            candidates += self._beside.get(ANSWERS[block], ())
        if not days:  # a nil return is of the days of the files that come with it
            candidates += [cover for covers in self._beside.values() for cover in covers]
        for cover in filter(None, candidates):
            is_meant = not meant or cover.supplies(*meant)
            if is_meant and _bears_out(days, cover.period, block):
                return Cover(*cover.period, Basis.ROWS)
        if not days and meant:
            return Cover(*meant, Basis.ROWS)
        return self._by_rows(days, meant, block)

    def _by_rows(self, days: Days, meant: Period | None, block: Block) -> Cover | None:
        days = Counter({day: rows for day, rows in days.items() if day <= self._today})
        if not days:
            return None
        main = _less_run_over(days)
        if meant and _bears_out(main, meant, block):
            within = [min(day, meant[1]) for day in main if meant[0] <= day <= _after(meant)]
            first, last = _month(min(within))[0], _month(max(within))[1]
            is_short = meant[1] - meant[0] < 2 * _SHORTEST_MONTH
            period = meant if is_short else (max(first, meant[0]), min(last, meant[1]))
        else:
            period = _main_months(main)
        first, last = _less_silent_ends(list(days), period)
        # Exports that all stop in mid-month were made then, though each alone might be chance.
        pooled = [day for each in self._together.values() for day in each]
        if block in self._together and len(pooled) >= _FEWEST_TOGETHER:
            start, end = _less_silent_ends([*pooled, *(days.keys() - set(pooled))], period)
            first, last = max(first, start), min(last, end)
        return Cover(first, last, Basis.ROWS)


def _bears_out(days: Days, period: Period, block: Block) -> bool:
    """Most rows are of the period. Those just after it count for it only if they are answers."""
    inside = rows_between(days, *period)
    run_over = rows_between(days, period[1] + ONE_DAY, _after(period))
    outside = days.total() - inside - run_over
    if block in ANSWERS:
        inside += run_over
    return not days or (inside > 0 and inside >= outside)


def _less_run_over(days: Days) -> Days:
    """October's export may have more rows on the first days of November than in October."""
    last = max(days)
    start = last.replace(day=1)
    before = _month(start - ONE_DAY)
    if last - start < RUN_OVER and rows_between(days, before[0], before[1] - RUN_OVER):
        return Counter({day: rows for day, rows in days.items() if day < start})
    return days


def _main_months(days: Days) -> Period:
    """The busiest month with its neighbours, less those at each end that a few rows stray into."""
    months: Counter[Period] = Counter()
    for day, rows in sorted(days.items()):
        months[_month(day)] += rows
    ((busiest, most),) = months.most_common(1)
    runs: list[list[Period]] = []
    for month in months:
        if not runs or month[0] - runs[-1][-1][1] > timedelta(days=32):
            runs.append([])
        runs[-1].append(month)
    run = next(each for each in runs if busiest in each)

    def is_whole(month: Period) -> bool:
        own = [day for day in days if month[0] <= day <= month[1]]
        spanned = month[1] - min(own) if month < busiest else max(own) - month[0]
        return 4 * months[month] >= most and 4 * spanned >= 3 * (month[1] - month[0])

    whole = [month for month in run if month == busiest or is_whole(month)]
    return whole[0][0], whole[-1][1]


def _less_silent_ends(days: Sequence[date], period: Period) -> Period:
    """A busy listing that stops on the 12th was exported on the 12th. A sparse one may not be."""
    own = [day for day in days if period[0] <= day <= period[1]]
    length = (period[1] - period[0]).days + 1

    def is_cut(silent: timedelta) -> bool:
        return silent.days >= _LONG_SILENCE and (1 - silent.days / length) ** len(own) < _BY_CHANCE

    if not own:
        return period
    first = min(own) if min(days) >= period[0] and is_cut(min(own) - period[0]) else period[0]
    last = max(own) if max(days) <= period[1] and is_cut(period[1] - max(own)) else period[1]
    return first, last


def rows_between(days: Mapping[date, int], first: date, last: date) -> int:
    return sum(rows for day, rows in days.items() if first <= day <= last)


def _after(period: Period) -> date:
    return period[1] + RUN_OVER


def _month(day: date) -> Period:
    return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
