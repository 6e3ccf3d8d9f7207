"""A quarter's exchanges with two partners, their exports, and a count of what is broken.

Nothing here imports the product.
"""

import csv
import io
from dataclasses import dataclass, replace
from datetime import date, timedelta

MONTHS = [date(2025, month, 1) for month in (7, 8, 9)]  # past, so real workers need no false clock
SEND_DAYS, ANSWER_DAYS, DAYS_TO_AS_AT = 5, 3, 4
ANSWERED_BY = {"outbound": "acks", "inbound": "log"}
PREFIXES = {"outbound": "TX", "acks": "ACK", "inbound": "RX", "log": "LG"}
HEADINGS = {
    "outbound": ("Case Number", "Date Sent", "Product", "Seriousness", "Day 0"),
    "inbound": ("Case Number", "Date Received", "Product", "Seriousness", "Day 0"),
    "acks": ("Reference", "ACK Date", "Product", "Status"),
    "log": ("Partner Ref", "Bookin Date"),
}
FAULTS = ("late", "unanswered", "answered late", "slip", "sent again", "misspelt", "wrong year")


def days(number):
    return timedelta(days=number)


def end_of(month):
    return (month + days(31)).replace(day=1) - days(1)


@dataclass(frozen=True, order=True)
class Row:
    number: int
    month: date  # whose export lists it
    partner: str
    block: str
    case: str
    day: date
    day0: date | None = None
    accepted: bool = True
    misspelt: bool = False

    @property
    def key(self):
        return self.partner, self.block, self.case, self.day

    @property
    def named(self):
        return f"{self.partner} Holdings" if self.misspelt else self.partner

    def cells(self):
        more = ("PRD-1", "Serious", self.day0) if self.day0 else ("PRD-1", self.status)
        return (self.case, self.day, *more)[: len(HEADINGS[self.block])]

    @property
    def status(self):
        return "Accepted" if self.accepted else "Rejected"


@dataclass(frozen=True)
class Export:
    month: date
    block: str
    partner: str | None  # None: it is of all partners
    rows: tuple[Row, ...]
    ids: str  # none, lasting, or from 1

    @property
    def topic(self):
        return self.month, self.block, self.partner

    @property
    def name(self):
        return f"{self.block} {self.partner or 'all'} {self.month:%m}.csv"

    @property
    def data(self):
        text = io.StringIO()
        lines = [("ID", "Partner", "Version", *HEADINGS[self.block])]
        for place, row in enumerate(self.rows, 1):
            row_id = f"{PREFIXES[self.block]}-{place if self.ids == 'from 1' else row.number}"
            lines.append((row_id, row.named, "Initial", *row.cells()))
        csv.writer(text).writerows(line[self.ids == "none" :] for line in lines)
        return text.getvalue().encode()


class World:
    def __init__(self, random):
        self.random, self.rows, self._numbers = random, [], iter(range(100, 1000))
        self.partners = "ALPHA", random.choice(("BETA", "QUARTERLY"))
        self.directions = random.choice((*[["outbound"]] * 4, ["inbound"], list(ANSWERED_BY)))
        self.blocks = [*self.directions, *map(ANSWERED_BY.get, self.directions)]
        self.is_exported_together = random.random() < 0.5
        self.ids = random.choice(("none", "lasting", "from 1", "from 1"))
        for partner in self.partners:
            for month in MONTHS:
                for block in self.directions:
                    self._exchange(partner, month, block, "", random.randint(8, 20))
                for _ in range(random.randint(1, 2)):
                    self.add_case(partner, month, random.choice((*FAULTS, *[""] * 7)))

    def add_case(self, partner, month, fault):
        block = self.random.choice(self.directions)
        day = self.random.choice((1, 2, 3, 12, 24, 28, 29, 30))  # mostly where cycles meet
        self._exchange(partner, month, block, fault, day)

    def _exchange(self, partner, month, block, fault, day):
        number, day = next(self._numbers), month.replace(day=day)
        # Numbers are two digits apart, so that only a planted slip is one.
        case = f"{'MAH' if block == 'outbound' else 'PTR'}-25-{number}{number}"
        day0 = day - days(SEND_DAYS + 1 if fault == "late" else self.random.choice((0, SEND_DAYS)))
        row = Row(number, month, partner, block, case, day, day0, misspelt=fault == "misspelt")
        if fault == "wrong year":
            self.rows.append(replace(row, day=day.replace(year=2052)))
            return
        self.rows.append(row)
        if fault == "sent again" and block == "outbound":
            self._add(row, block="acks", day0=None, accepted=False)
            row = self._add(row, day=day + days(2))
        if fault != "unanswered":
            wait = 11 if fault == "answered late" else self.random.choice((0, 1, ANSWER_DAYS))
            case = case[:-1] + str((number + 1) % 10) if fault == "slip" else case
            self._add(row, block=ANSWERED_BY[block], case=case, day=row.day + days(wait), day0=None)

    def _add(self, like, **changes):
        row = replace(like, number=next(self._numbers), **changes)
        self.rows.append(replace(row, month=row.day.replace(day=1)))
        return row

    def correct(self, row):
        """The safety database comes to say something else of a row."""
        self.rows.remove(row)
        right = replace(row, day=row.day.replace(year=2025), misspelt=False)
        if row.day0:
            is_late = right.day - row.day0 > days(SEND_DAYS)
            ways = [replace(right, day0=right.day - days(1 if is_late else SEND_DAYS + 2))]
        else:
            ways = [replace(right, case=row.case[:-3] + row.case[-6:-3])] * _is_a_slip(row)
        moved = right.day + days(1)
        ways += [replace(right, day=moved, month=moved.replace(day=1)), None]
        self.rows += filter(None, [right if right != row else self.random.choice(ways)])

    def export(self, month, block, partner, *, shuffled=False):
        """It is made on the AS AT date, so it runs into the next month."""
        as_at = end_of(month) + days(DAYS_TO_AS_AT)
        rows = sorted(
            row
            for row in self.rows
            if row.block == block and partner in (None, row.partner)
            if row.month == month or month <= row.day <= as_at
        )
        if shuffled:
            self.random.shuffle(rows)
        return Export(month, block, partner, tuple(rows), self.ids)


def _is_a_slip(row):
    return row.case[-3:] != row.case[-6:-3]


def late(rows):
    """Reports sent or received after their window, and receipts logged after theirs."""
    for row in rows:
        if row.day0 and row.day - row.day0 > days(SEND_DAYS):
            yield row
        elif row.block == "log":
            received = [each.day for each in rows if each.day0 and each.case == row.case]
            logged = [each.day for each in rows if not each.day0 and each.case == row.case]
            if received and min(logged) == row.day > max(received) + days(ANSWER_DAYS):
                yield row


def unanswered(rows, as_at):
    """The last report of each case that nothing had answered in time by that day."""
    rows = sorted((row for row in rows if row.day <= as_at), key=lambda row: row.day)
    last = {row.case: row for row in rows if row.day0}
    first = {row.case: row.day for row in reversed(rows) if row.day0}
    answered = {
        row.case
        for row in rows
        if not row.day0 and row.accepted and row.day >= first.get(row.case, date.max)
    }
    return [
        row
        for row in last.values()
        if row.case not in answered and as_at - row.day > days(ANSWER_DAYS)
    ]
