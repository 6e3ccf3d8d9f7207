"""Invents the rows and notes of a story. The same story and dates always give the same."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from random import Random
from typing import Any

from agreements.contract.procedures import Block
from reconcile.demo.stories import UNLICENSED_PRODUCT, Incident, Story
from reconcile.engine.effects import Effect, Void
from reconcile.engine.records import (
    ID_PREFIXES,
    INITIAL,
    Acknowledgement,
    CaseRow,
    LogRow,
    Note,
    Seriousness,
)

_DAYS_TO_SEND = {
    Seriousness.FATAL: (0, 1),
    Seriousness.SERIOUS: (1, 3),
    Seriousness.NON_SERIOUS: (4, 18),
}
_REMARKS = (
    "Monthly call held. No changes to contacts.",
    "Gateway certificate renewed; the test message went through.",
    "Line listing checked against the gateway report.",
    "The partner's office is shut on Friday. Cover is arranged.",
)


def _after(day: date, days: int) -> date:
    return day + timedelta(days)


class Exchange:
    """All that passes between the company and one partner."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.rows: dict[Block, list[Any]] = defaultdict(list)
        self.meanings: dict[str, tuple[Effect, ...]] = {}  # of notes, for whoever reviews them
        self._random = Random(story.code)
        self._serial = int(story.code[-2:]) * 10_000
        self._last_cycle: dict[Block, list[CaseRow]] = defaultdict(list)

    def between(self, block: Block, first: date, last: date) -> list[Any]:
        rows = (row for row in self.rows[block] if first <= row.date <= last)
        return sorted(rows, key=lambda row: row.date)

    def add_cycle(self, number: int, start: date, end: date, as_at: date) -> None:
        days = (_after(start, offset) for offset in range((end - start).days + 1))
        weekdays = [day for day in days if day.weekday() < 5]
        for block, exchange in (Block.OUTBOUND, self._send), (Block.INBOUND, self._receive):
            count = round(self.story.volume * self._random.uniform(0.7, 1.3))
            followed_up, self._last_cycle[block] = self._last_cycle[block][::5], []
            for day in sorted(self._random.choices(weekdays, k=count)):
                row = self._case(block, day)
                if followed_up:
                    first = followed_up.pop()
                    row = replace(row, case=first.case, products=first.products, version="FU1")
                else:
                    self._last_cycle[block].append(row)
                exchange(row)
        for incident in self.story.incidents.get(number, ()):
            self._happen(incident, self._random.choice(weekdays[2:9]), _after(as_at, 6))
        if self._random.random() < 0.4:
            self._note(self._random.choice(weekdays), self._random.choice(_REMARKS))

    def _happen(self, incident: Incident, day: date, next_cycle: date) -> None:
        ours = self._case(Block.OUTBOUND, day, Seriousness.SERIOUS)
        theirs = self._case(Block.INBOUND, day, Seriousness.SERIOUS)
        long_before = _after(day, -self._random.randint(9, 14))
        happenings: dict[Incident, Callable[[], object]] = {
            Incident.SENT_LATE: lambda: self._send(replace(ours, day0=long_before)),
            Incident.RECEIVED_LATE: lambda: self._receive(replace(theirs, day0=long_before)),
            Incident.ACKNOWLEDGED_NEXT_CYCLE: lambda: self._send(ours, date=next_cycle),
            Incident.NEVER_ACKNOWLEDGED: lambda: self._chase(self._add(Block.OUTBOUND, ours)),
            Incident.LOGGED_NEXT_CYCLE: lambda: self._receive(theirs, date=next_cycle),
            Incident.REJECTED_AND_RESENT: lambda: self._reject(replace(ours, day0=day)),
            Incident.SENT_TWICE: lambda: self._send_twice(ours),
            Incident.NOT_LICENSED: lambda: self._send(
                replace(ours, products=(UNLICENSED_PRODUCT,))
            ),
            Incident.OTHER_DAY_0: lambda: self._disagree(theirs),
            Incident.NEVER_ARRIVED: lambda: self._hold_up(theirs, next_cycle),
            Incident.NEVER_SENT: lambda: self._overlook(ours, next_cycle),
            Incident.SLIP: lambda: self._send(ours, reference=_slipped(ours.case)),
            Incident.STRAY_ACKNOWLEDGEMENT: lambda: self._acknowledge(
                ours, reference=f"NDV-TEST-{day:%m%d}"
            ),
            Incident.NULLIFIED: lambda: self._nullify(self._add(Block.OUTBOUND, ours)),
        }
        happenings[incident]()

    def _case(self, block: Block, day: date, seriousness: Seriousness | None = None) -> CaseRow:
        is_ours = block is Block.OUTBOUND
        seriousness = seriousness or self._random.choices(list(Seriousness), (1, 9, 10))[0]
        if seriousness is Seriousness.FATAL and "fatal" not in (self.story.terms or ()):
            seriousness = Seriousness.SERIOUS
        self._serial += self._random.randint(2, 9)
        return CaseRow(
            id="",
            case=f"{'MAH' if is_ours else self.story.case_prefix}-{day:%y}-{self._serial}",
            version=INITIAL,
            products=(self._random.choice(self.story.products),),
            seriousness=seriousness,
            day0=_after(day, -self._random.randint(*_DAYS_TO_SEND[seriousness])),
            date=day,
            format="E2B-R3",
            country=self.story.country if not is_ours and self.story.listings else "",
        )

    def _add(self, block: Block, row: Any) -> Any:
        number = int(self.story.code[-2:]) * 1000 + len(self.rows[block]) + 1
        self.rows[block].append(replace(row, id=f"{ID_PREFIXES[block]}-{number}"))
        return self.rows[block][-1]

    def _send(self, row: CaseRow, **acknowledged: Any) -> None:
        self._add(Block.ELIGIBLE, replace(row, date=row.day0))
        self._add(Block.OUTBOUND, row)
        self._add(Block.PARTNER_RECEIVED, row)
        self._acknowledge(row, **acknowledged)

    def _acknowledge(self, row: CaseRow, **changes: Any) -> None:
        day = _after(row.date, self._random.randint(0, 1))
        usual = Acknowledgement("", row.case, row.version, row.products, day, accepted=True)
        self._add(Block.ACKS, replace(usual, **changes))

    def _receive(self, row: CaseRow, listed: CaseRow | None = None, **logged: Any) -> None:
        self._add(Block.PARTNER_SENT, listed or row)
        self._add(Block.INBOUND, row)
        day = _after(row.date, self._random.randint(0, 2))
        local_case = f"MAH-{row.case.split('-', 2)[-1]}"
        self._add(Block.LOG, replace(LogRow("", row.case, row.version, day, local_case), **logged))

    def _reject(self, row: CaseRow) -> None:
        self._send(row, date=row.date, accepted=False)
        self._send(replace(row, date=_after(row.date, 1)))

    def _send_twice(self, row: CaseRow) -> None:
        self._send(row, date=row.date)
        self._add(Block.OUTBOUND, replace(row, date=_after(row.date, 1)))

    def _disagree(self, row: CaseRow) -> None:
        self._receive(row, replace(row, day0=_after(row.day0, -4)))
        self._note(_after(row.date, 7), "情報入手日について確認中です。", "partner safety desk")

    def _hold_up(self, row: CaseRow, until: date) -> None:
        self._receive(replace(row, date=until), listed=row)

    def _overlook(self, row: CaseRow, until: date) -> None:
        self._send(replace(row, date=until))

    def _chase(self, row: CaseRow) -> None:
        self._note(_after(row.date, 8), "Chased the partner's desk by telephone today.")

    def _nullify(self, row: CaseRow) -> None:
        text = f"{row.id} was sent in error and has been withdrawn."
        self.meanings[self._note(_after(row.date, 2), text).id] = (Void((row.id,)),)

    def _note(self, day: date, text: str, author: str = "safety desk") -> Note:
        self.rows[Block.NOTES].append(note := Note(day, author, text))
        return note


def _slipped(case: str) -> str:
    """A digit so far to the left that the reference is one slip from no other case."""
    return f"{case[:-5]}{(int(case[-5]) + 5) % 10}{case[-4:]}"
