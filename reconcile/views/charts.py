"""The geometry of the desk's SVG charts. Templates draw them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from django.utils.html import format_html
from django.utils.safestring import SafeString

from agreements.contract.procedures import Block
from cxr_site.desk.wording import day
from reconcile.engine.records import Seriousness
from reconcile.models import Cycle, OnTimeRate, RunRow

_EVENTS = {
    Block.OUTBOUND: ("Sent", "Acknowledged"),
    Block.INBOUND: ("Received", "Logged"),
    Block.PARTNER_SENT: ("Partner sent", "Received"),
    Block.PARTNER_RECEIVED: ("Partner received", "Sent"),
    Block.ACKS: ("Acknowledged", "Sent"),
    Block.LOG: ("Logged", "Received"),
}
_MARGIN = 3  # per cent, so that a dot at either end is whole


@dataclass(frozen=True, slots=True)
class Moment:
    label: str
    date: date
    day: int  # counted from the first moment
    x: int  # per cent


@dataclass(frozen=True, slots=True)
class Timeline:
    moments: list[Moment]
    deadline: int | None  # where the days over start and end, in per cent
    over_to: int | None


def timeline(row: RunRow, kind: str, deadline: date | None, as_at: date) -> Timeline:
    own, answer = _EVENTS.get(Block(row.block), ("", ""))
    events = [("Day 0", row.day0), (own, row.date), ("Deadline", deadline)]
    events += [(answer, row.counterpart_date), ("AS AT", as_at)]
    dated = sorted(((label, on) for label, on in events if label and on), key=lambda e: e[1])
    first, span = dated[0][1], max(1, (dated[-1][1] - dated[0][1]).days)

    def x(on: date) -> int:
        return round(_MARGIN + (100 - 2 * _MARGIN) * (on - first).days / span)

    moments = [Moment(label, on, (on - first).days, x(on)) for label, on in dated]
    if deadline is None:
        return Timeline(moments, None, None)
    return Timeline(moments, x(deadline), x(row.date if kind == "LATE" else as_at))


def small_timeline(line: Timeline) -> SafeString:
    over = ""
    if line.deadline is not None:
        over = format_html(
            '<line class="over" x1="{0}%" x2="{1}%" y1="8" y2="8"/>'
            '<line class="deadline" x1="{0}%" x2="{0}%" y1="1" y2="15"/>',
            line.deadline,
            line.over_to,
        )
    dots = SafeString("")
    for moment in line.moments:
        if moment.label != "Deadline":
            style = "as-at" if moment.label == "AS AT" else "dot"
            dots += format_html('<circle class="{}" cx="{}%" cy="8" r="3"/>', style, moment.x)
    return format_html(
        '<svg class="timeline small" role="img"><title>{}</title>'
        '<line x1="{}%" x2="{}%" y1="8" y2="8"/>{}{}</svg>',
        "; ".join(f"{moment.label} {day(moment.date)}" for moment in line.moments),
        _MARGIN,
        100 - _MARGIN,
        over,
        dots,
    )


@dataclass(frozen=True, slots=True)
class Point:
    cycle: Cycle
    on_time: int
    total: int
    x: int
    y: int


@dataclass(frozen=True, slots=True)
class Trend:
    title: str
    series: dict[str, list[Point]]
    levels: list[tuple[int, int]]  # per cent, and its y
    ticks: list[tuple[Cycle, int]]


# Within a viewBox of 480 by 190.
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 462, 12, 162


def on_time_trend(title: str, cycles: list[Cycle], rates: Iterable[OnTimeRate]) -> Trend | None:
    """One point for each of `cycles` that had such cases. Fatal cases count as serious."""
    on_time: Counter[tuple[str, int]] = Counter()
    total: Counter[tuple[str, int]] = Counter()
    for rate in rates:
        tier = "Non-serious" if rate.tier == Seriousness.NON_SERIOUS else "Serious"
        on_time[tier, rate.run_id] += rate.on_time
        total[tier, rate.run_id] += rate.total
    percents = {key: 100 * on_time[key] / cases for key, cases in total.items() if cases}
    if not percents:
        return None
    floor = next(level for level in (80, 60, 0) if level <= min(percents.values()))

    def y(percent: float) -> int:
        return round(_TOP + (_BOTTOM - _TOP) * (100 - percent) / (100 - floor))

    step = (_RIGHT - _LEFT) / len(cycles)
    ticks = [(cycle, round(_LEFT + step * (at + 0.5))) for at, cycle in enumerate(cycles)]
    series = {
        tier: [
            Point(cycle, on_time[key], total[key], x, y(percents[key]))
            for cycle, x in ticks
            if (key := (tier, cycle.current_run_id or 0)) in percents
        ]
        for tier in ("Non-serious", "Serious")
    }
    levels = [(level, y(level)) for level in range(floor, 101, (100 - floor) // 4)]
    return Trend(title, series, levels, ticks)
