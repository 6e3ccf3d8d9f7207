"""A partner's calendar of cycles."""

import calendar
from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from agreements.models import Partner

Period = tuple[date, date]
ONE_DAY = timedelta(days=1)


def period_of(partner: Partner, day: date) -> Period:
    """The calendar month or quarter that holds a day."""
    months = 3 if partner.cadence == Partner.Cadence.QUARTERLY else 1
    first = (day.month - 1) // months * months + 1
    last = first + months - 1
    return date(day.year, first, 1), date(day.year, last, calendar.monthrange(day.year, last)[1])


def as_at_for(partner: Partner, end: date) -> date:
    return end + timedelta(days=partner.as_at_offset)


def gaps(covered: Iterable[Period], first: date, last: date) -> Iterator[Period]:
    """The stretches from `first` to `last` that no period covers."""
    for start, end in sorted(covered):
        if first < start and first <= last:
            yield first, min(start - ONE_DAY, last)
        if end >= last:
            return
        first = max(first, end + ONE_DAY)
    if first <= last:
        yield first, last


def unopened(partner: Partner, opened: Iterable[Period], first: date, last: date) -> list[Period]:
    """The cycles that would cover `first` to `last`, cut to fit around those already open."""
    periods = []
    for start, end in gaps(opened, first, period_of(partner, last)[1]):
        while start <= min(end, last):
            periods.append((start, min(end, period_of(partner, start)[1])))
            start = periods[-1][1] + ONE_DAY
    return periods
