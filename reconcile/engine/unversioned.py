"""E-11: pairs by message id, or by date, where versions cannot say which row is meant."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Generic, NamedTuple

from reconcile.engine.cases import R
from reconcile.engine.products import Products
from reconcile.engine.queues import keys_sought_by
from reconcile.engine.records import (
    FOLLOW_UP,
    CaseRow,
    Row,
    could_be_one_version,
    version_of,
)

RULE = "E-11"
LastDay = Callable[[date], date]  # of the window that opens on a day
_ANY_FOLLOW_UP = "FU*"
_Key = tuple[str, str]


class Guess(NamedTuple):
    """A counterpart that was given to one row, and could be for another."""

    counterpart: Row
    row: CaseRow


@dataclass(frozen=True, slots=True)
class Match(Generic[R]):
    counterpart: R
    row: CaseRow | None
    is_guess: bool = False


def needs_dates_or_ids(rows: Iterable[CaseRow], counterparts: Iterable[Row]) -> bool:
    return any(each.version in ("", FOLLOW_UP) or each.message_id for each in counterparts) or any(
        row.version == FOLLOW_UP for row in rows
    )


def match(
    rows: Sequence[CaseRow],
    counterparts: Sequence[R],
    last_day: LastDay,
    products: Products,
    replaced: Container[str] = (),
    assigned: Mapping[str, str] | None = None,
) -> list[Match[R]]:
    """One case's counterparts, in their order. Only an id or a person names a replaced row."""
    waiting = _Waiting([row for row in rows if row.id not in replaced], last_day, products)
    by_message = ByMessage(rows, assigned)
    named = {each.id: row for each in counterparts if (row := by_message.take(each))}
    for row in named.values():
        waiting.answer(row)
    return [
        Match(each, named[each.id]) if each.id in named else waiting.take(each)
        for each in counterparts
    ]


class ByMessage:
    """The row that a counterpart names by its message id, unless a person gave it to another."""

    def __init__(self, rows: Sequence[CaseRow], assigned: Mapping[str, str] | None = None) -> None:
        self._assigned = assigned or {}
        self._by_id = {row.id: row for row in rows} if assigned else {}
        self._taken: set[str] = set()
        self._rows: dict[str, list[CaseRow]] = defaultdict(list)
        for row in rows:
            if row.message_id:
                self._rows[row.message_id].append(row)

    def take(self, counterpart: Row) -> CaseRow | None:
        """One message may hold several versions, and a re-send may keep its id."""
        if given := self._by_id.get(self._assigned.get(counterpart.id, "")):
            return given
        if not (rows := self._rows.get(counterpart.message_id)):
            return None
        rows = [r for r in rows if could_be_one_version(r.version, counterpart.version)] or rows
        rows = [row for row in rows if row.date <= counterpart.date] or rows[:1]
        # Of one version's copies the latest is meant, since the others have had their time.
        latest = {version_of(row): row for row in rows}.values()
        row = next((row for row in latest if row.id not in self._taken), rows[-1])
        self._taken.add(row.id)
        return row


class _Waiting:
    """One case's rows in date order, by each version and product that can ask for them."""

    def __init__(self, rows: Sequence[CaseRow], last_day: LastDay, products: Products) -> None:
        self._rows, self._last_day, self._products = rows, last_day, products
        self._places = {row.id: place for place, row in enumerate(rows)}
        self._longest = max((last_day(r.date) - r.date for r in rows), default=timedelta())
        self._numbered = {row.version: row.version for row in rows if row.version != FOLLOW_UP}
        self._all: dict[_Key, list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            for key in self._keys_of(row):
                self._all[key].append(place)
        self._free = defaultdict(list, {key: list(places) for key, places in self._all.items()})

    def answer(self, row: CaseRow) -> None:
        if (place := self._places.pop(row.id, None)) is not None:
            for key in self._keys_of(row):
                del self._free[key][bisect_left(self._free[key], place)]

    def take(self, counterpart: R) -> Match[R]:
        known = self._numbered.get(counterpart.version)
        sought = known or self._sought(counterpart.version)
        keys = [(sought, name) for _, name in keys_sought_by(counterpart, self._products)]
        on = counterpart.date
        if not (free := self._latest_two(self._free, keys, on)):
            if not (answered := self._latest_two(self._all, keys, on)):
                return Match(counterpart, None)
            is_guess = version_of(answered[0]) != version_of(answered[-1])
            return Match(counterpart, answered[-1], is_guess)
        if known:
            row, is_guess = self._rows[min(at for key in keys for at in self._free[key][:1])], False
        else:
            timely = self._earliest_in_its_window(keys, on)
            row, is_guess = timely or free[-1], not timely and len(free) > 1
        if sought == FOLLOW_UP:
            self._numbered[counterpart.version] = version_of(row)
        self.answer(row)
        return Match(counterpart, row, is_guess)

    def _sought(self, version: str) -> str:
        if version == FOLLOW_UP:
            return _ANY_FOLLOW_UP
        return FOLLOW_UP if version.startswith(FOLLOW_UP) else version

    def _keys_of(self, row: CaseRow) -> list[_Key]:
        versions = {"", row.version, version_of(row)}
        if row.version.startswith(FOLLOW_UP):
            versions.add(_ANY_FOLLOW_UP)
        return [(v, name) for v in versions for name in ("", *self._products.named(row.products))]

    def _latest_two(
        self, index: dict[_Key, list[int]], keys: list[_Key], on: date
    ) -> list[CaseRow]:
        found: set[int] = set()
        for key in keys:
            count = bisect_right(index[key], on, key=self._date_at)
            found.update(index[key][max(count - 2, 0) : count])
        return [self._rows[place] for place in sorted(found)[-2:]]

    def _earliest_in_its_window(self, keys: list[_Key], on: date) -> CaseRow | None:
        found = []
        for places in map(self._free.__getitem__, keys):
            start = bisect_left(places, on - self._longest, key=self._date_at)
            for at in range(start, bisect_right(places, on, key=self._date_at)):
                if on <= self._last_day(self._date_at(places[at])):
                    found.append(places[at])
                    break
        return self._rows[min(found)] if found else None

    def _date_at(self, place: int) -> date:
        return self._rows[place].date
