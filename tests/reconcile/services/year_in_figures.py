"""What oversight must say of the simulated year, counted from its rows without the engine."""

from collections import Counter
from typing import NamedTuple

from tests.reconcile.services.simulated_year import ACKNOWLEDGE, FATAL, LOG, SEND, Month, months

WAYS = ("Sent", "Received", "Logged")
AGES = {"Over 90 days": 91, "31 to 90 days": 31, "8 to 30 days": 8, "Up to 7 days": 0}


class Timed(NamedTuple):
    partner: str
    month: Month
    way: str
    tier: str
    case: str
    is_in_time: bool


class Found(NamedTuple):
    partner: str
    month: Month
    kind: str
    case: str


def findings_of(year):
    return [
        Found(fault.partner, month, kind, fault.case)
        for fault in year.faults
        for kind, month in fault.findings
    ]


def rates_by_tier(year, excused):
    """`excused` are the cases whose lateness was."""
    lines = {}
    for label, own in _grouped(year, lambda row: f"{row.way}, {row.tier}").items():
        met = sum(row.is_in_time for row in own)
        let_off = sum(row.case in excused and not row.is_in_time for row in own)
        adjusted = _percentage(met, len(own) - let_off)
        lines[label] = [_rate(own), met, len(own), len(own) - met, let_off, adjusted]
    return lines


def rates_by_way(year, label_of):
    return {
        label: [_rate([row for row in own if row.way == way]) for way in WAYS]
        for label, own in _grouped(year, label_of).items()
    }


def ages(findings, today):
    bands = Counter(
        next(band for band, least in AGES.items() if (today - each.month.as_at).days >= least)
        for each in findings
    )
    return {band: [bands[band]] for band in AGES}


def _grouped(year, label_of):
    groups = {}
    for partner, rows in year.rows.items():
        for row in _timed(partner, rows):
            groups.setdefault(label_of(row), []).append(row)
    return groups


def _timed(partner, rows):
    logged = {row.reference: row.date for row in rows if row.id.startswith("LG")}
    for row in rows:
        way = {"TX": "Sent", "RX": "Received"}.get(row.id[:2])
        if not way or row.unsent:
            continue
        tier = row.seriousness.lower()
        since = [month for month in months(partner) if month.end >= row.date]
        if _is_a_duplicate_or_replaced(row, rows, since[0].as_at):
            continue
        is_in_time = (row.date - row.day0).days <= (FATAL if tier == "fatal" else SEND)
        yield Timed(partner, since[0], way, tier, row.case, is_in_time)
        if on := logged.get(row.case):
            # It counts in the first cycle that can see its log row, if the year has one.
            for month in [month for month in since if month.as_at >= on][:1]:
                yield Timed(partner, month, "Logged", tier, row.case, (on - row.date).days <= LOG)


def _is_a_duplicate_or_replaced(row, rows, as_at):
    """Neither is tested. What is sent again after the window to acknowledge it is replaced."""
    gaps = [
        (other.date - row.date).days
        for other in rows
        if other.id[:2] == "TX" and (other.case, other.version) == (row.case, row.version)
        if other.date <= as_at
    ]
    return any(-ACKNOWLEDGE <= gap < 0 or gap > ACKNOWLEDGE for gap in gaps)


def _rate(rows):
    return _percentage(sum(row.is_in_time for row in rows), len(rows))


def _percentage(part, whole):
    return f"{100 * part // whole}%" if whole else ""
