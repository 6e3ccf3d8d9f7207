"""A year's exchange with three partners, with faults planted where the seed says.

What must be reported is worked out here from the dates, without the engine.
"""

import calendar
import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import count

from reconcile.engine.records import Seriousness, Unsent
from tests.builders import ack, ec, lg, pr, ps, rx, tx

YEAR = 2026
SEND, ACKNOWLEDGE, LOG = 5, 2, 3  # the windows of `builders.terms`
FATAL = 2
AS_AT_OFFSETS = {"PTR-1": 1, "PTR-2": 4, "PTR-3": 7}
CASES_A_MONTH = 6
FAULTS = (
    "lost on the way out",
    "lost after the gateway",
    "lost on the way in",
    "unsent",
    "late",
    "rejected",
    "re-sent",
    "duplicated",
    "downgraded",
    "failed to send",
    "fatal and late",
    "logged late",
    "lost before a follow-up",
    "late under a printed name",
)
INBOUND_FAULTS = ("lost on the way in", "logged late")


def days(number):
    return timedelta(days=number)


@dataclass(frozen=True)
class Month:
    start: date
    end: date
    as_at: date


@dataclass(frozen=True)
class Fault:
    partner: str
    name: str
    case: str
    on: date
    findings: tuple  # (kind, the first month that can know of it)


@dataclass
class Year:
    rows: dict = field(default_factory=lambda: defaultdict(list))  # by partner
    faults: list = field(default_factory=list)

    def rows_of(self, partner, month):
        """As the exports taken at AS AT have them: numbered afresh, and running past the month."""
        rows = [row for row in self.rows[partner] if month.start <= row.date <= month.as_at]
        numbers = defaultdict(lambda: count(1))
        prefixes = [row.id.partition("-")[0] for row in rows]
        return [
            replace(r, id=f"{p}-{next(numbers[p])}") for r, p in zip(rows, prefixes, strict=True)
        ]


def months(partner):
    for number in range(1, 13):
        end = date(YEAR, number, calendar.monthrange(YEAR, number)[1])
        yield Month(end.replace(day=1), end, end + days(AS_AT_OFFSETS[partner]))


def simulate(seed, *, with_faults):
    """Our case numbers run on from partner to partner, and each partner's own are consecutive."""
    dice, year = random.Random(seed), Year()
    ours = (f"MAH-26-{number}" for number in count(10001))
    names = iter(FAULTS * 12)
    for partner in AS_AT_OFFSETS:
        theirs = (f"{partner}-C-{number:05}" for number in count(1))
        for month in months(partner):
            dates = [month.start + days(dice.randrange(5, 28)) for _ in range(CASES_A_MONTH - 2)]
            for on in [month.start + days(1), *dates, month.end]:
                year.rows[partner] += _outbound(next(ours), on, dice)
                year.rows[partner] += _inbound(next(theirs), on, dice)
            for _ in range(dice.choice([0, 0, 2, 4]) if with_faults else 0):
                # December's must come to light within the year.
                on_the_last_day = month.end.month < 12 and dice.random() < 0.5
                on = month.end if on_the_last_day else month.start + days(dice.randrange(9, 18))
                name = next(names)
                case = next(theirs if name in INBOUND_FAULTS else ours)
                rows, findings = _planted(name, case, on, list(months(partner)))
                year.rows[partner] += rows
                year.faults.append(Fault(partner, name, case, on, findings))
    return year


def _outbound(case, on, dice):
    day0, heard = on - days(dice.randint(0, 1)), on + days(dice.randint(0, ACKNOWLEDGE))
    return [
        ec(0, case, day0=day0),
        tx(0, case, on=on, day0=day0),
        ack(0, case, on=heard),
        pr(0, case, on=heard, day0=day0),
    ]


def _inbound(case, on, dice):
    sent = on - days(dice.randint(0, 1))
    return [
        ps(0, case, on=sent, day0=sent),
        rx(0, case, on=on, day0=sent),
        lg(0, case, on=on + days(dice.randint(0, LOG))),
    ]


def _planted(name, case, on, year):
    def of(day):
        return next(month for month in year if month.end >= day)

    def past(deadline):
        return next(month for month in year if month.end >= on and month.as_at > deadline)

    eligible, sent = ec(0, case, day0=on), tx(0, case, on=on)
    accepted, listed = ack(0, case, on=on), pr(0, case, on=on)
    unanswered = ("MISSING", past(on + days(ACKNOWLEDGE)))
    match name:
        case "lost on the way out":
            return [eligible, sent], (unanswered,)
        case "lost after the gateway":
            return [eligible, sent, accepted], (("MISSING", of(on + days(ACKNOWLEDGE))),)
        case "lost on the way in":
            return [ps(0, case, on=on)], (("MISSING", past(on + days(LOG))),)
        case "unsent":
            return [eligible], (("MISSING", past(on + days(SEND))),)
        case "late":
            day0 = on - days(SEND + 1)
            rows = [ec(0, case, day0=day0), replace(sent, day0=day0), replace(listed, day0=day0)]
            return [*rows, accepted], (("LATE", of(on)),)
        case "rejected":
            return [eligible, sent, replace(accepted, accepted=False)], (unanswered,)
        case "re-sent":
            again = on + days(SEND + 3)
            rows = [replace(row, date=again) for row in (sent, accepted, listed)]
            in_between = (unanswered,) if unanswered[1].as_at < again else ()
            return [eligible, sent, *rows], (*in_between, ("LATE", of(again)))
        case "duplicated":
            again = replace(sent, date=on + days(1))
            return [eligible, sent, accepted, listed, again], (("DUPLICATE", of(again.date)),)
        case "downgraded":
            listed = replace(listed, seriousness=Seriousness.NON_SERIOUS)
            return [eligible, sent, accepted, listed], (("MISMATCH", of(on)),)
        case "failed to send":
            return [replace(sent, unsent=Unsent.FAILED)], (("MISSING", past(on + days(SEND))),)
        case "fatal and late":
            fatal = {"day0": on - days(FATAL + 1), "seriousness": Seriousness.FATAL}
            rows = [replace(sent, **fatal), replace(listed, **fatal)]
            return [*rows, accepted], (("LATE", of(on)),)
        case "logged late":
            logged = on + days(LOG + 2)
            seen = next(month for month in year if month.end >= on and month.as_at >= logged)
            unlogged = past(on + days(LOG))
            in_between = (("MISSING", unlogged),) if unlogged.as_at < logged else ()
            rows = [ps(0, case, on=on), rx(0, case, on=on), lg(0, case, on=logged)]
            return rows, (*in_between, ("LATE", seen))
        case "lost before a follow-up":
            first = on - days(8)
            rows = [replace(row, version="FU1") for row in (sent, listed)]
            rows += [tx(0, case, on=first), replace(accepted, version="")]
            return rows, (("MISSING", of(first)),)
        case "late under a printed name":
            printed = {"day0": on - days(SEND + 1), "products": ("PRD-1 50 MG TABLET",)}
            rows = [replace(sent, **printed), replace(listed, **printed)]
            return [*rows, accepted], (("LATE", of(on)),)
