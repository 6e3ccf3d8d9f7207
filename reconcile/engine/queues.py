"""Finds the row that a counterpart qualifies for, without scanning a whole case each time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from reconcile.engine.products import Products
from reconcile.engine.records import (
    Acknowledgement,
    CaseRow,
    LogRow,
    Row,
    could_be_one_version,
    version_of,
)


def qualifies(counterpart: Row, row: CaseRow, products: Products) -> bool:
    """The tests of R-1 and R-4, for two rows of one case."""
    if counterpart.date < row.date:
        return False
    if counterpart.version != row.version and not could_be_one_version(
        counterpart.version, row.version
    ):
        return False
    return isinstance(counterpart, LogRow) or products.agree(row.products, counterpart.products)


def keys_of(row: CaseRow, products: Products) -> list[tuple[str, str]]:
    """Every (version, product) under which a row can be asked for. Empty means any."""
    names = ("", *products.named(row.products))
    return [(version, name) for version in (version_of(row), "") for name in names]


def keys_sought_by(counterpart: Row, products: Products) -> list[tuple[str, str]]:
    names = () if isinstance(counterpart, LogRow) else products.named(counterpart.products)
    return [(counterpart.version, name) for name in names or ("",)]


class Queues:
    """One case's transmissions or receipts, in date order, waiting for their counterparts."""

    def __init__(self, rows: Sequence[CaseRow], products: Products) -> None:
        self._rows = rows
        self._products = products
        self._taken: set[int] = set()
        self._heads: dict[tuple[str, str], int] = defaultdict(int)
        self._places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            for key in keys_of(row, products):
                self._places[key].append(place)

    def take_earliest_free(self, counterpart: Acknowledgement | LogRow) -> CaseRow | None:
        heads = []
        for key in keys_sought_by(counterpart, self._products):
            places, head = self._places[key], self._heads[key]
            while head < len(places) and places[head] in self._taken:
                head += 1
            self._heads[key] = head
            heads += places[head : head + 1]
        if not heads or self._rows[min(heads)].date > counterpart.date:
            return None
        self._taken.add(min(heads))
        return self._rows[min(heads)]

    def earliest(self, counterpart: Acknowledgement | LogRow) -> CaseRow | None:
        ends = self._first_and_last_qualifying(counterpart)
        return self._rows[min(ends)] if ends else None

    def latest(self, counterpart: Acknowledgement | LogRow) -> CaseRow | None:
        ends = self._first_and_last_qualifying(counterpart)
        return self._rows[max(ends)] if ends else None

    def _first_and_last_qualifying(self, counterpart: Row) -> list[int]:
        ends = []
        for key in keys_sought_by(counterpart, self._products):
            places = self._places[key]
            if count := bisect_right(places, counterpart.date, key=lambda p: self._rows[p].date):
                ends += [places[0], places[count - 1]]
        return ends
