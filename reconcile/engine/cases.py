"""A pack's rows, gathered by case. No rule looks beyond one case, except through a note."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import date
from itertools import chain
from typing import Any, TypeVar

from cxr_site.text import id_order
from reconcile.engine.records import Acknowledgement, CaseRow, LogRow, Row, version_of

R = TypeVar("R", bound=Row)
ByCase = dict[str, list[R]]


def in_order(row: Row) -> tuple[date, Any, str]:
    """By date; a tie goes to the lower id."""
    return row.date, id_order(row.id), row.id


def by_case(rows: Iterable[tuple[str, R]]) -> ByCase[R]:
    groups: ByCase[R] = {}
    for case, row in rows:
        if case in groups:
            groups[case].append(row)
        else:
            groups[case] = [row]
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=in_order)
    return groups


def rows_in(block: ByCase[R]) -> Iterator[R]:
    return chain.from_iterable(block.values())


def by_version(rows: Iterable[R], read_as: Mapping[str, str] | None = None) -> dict[str, list[R]]:
    """`read_as` has, by row id, the versions that E-11 has given."""
    versions: dict[str, list[R]] = {}
    for row in rows:
        version = read_as[row.id] if read_as and row.id in read_as else version_of(row)
        versions.setdefault(version, []).append(row)
    return versions


@dataclass(frozen=True, slots=True)
class Cases:
    """Each block's rows by case, in date order. The lists are shared: never change one."""

    transmissions: ByCase[CaseRow]
    acknowledgements: ByCase[Acknowledgement]
    receipts: ByCase[CaseRow]
    log_rows: ByCase[LogRow]
    partner_sent: ByCase[CaseRow]
    partner_received: ByCase[CaseRow]
    eligible: ByCase[CaseRow]

    def blocks(self) -> list[ByCase[Any]]:
        return [getattr(self, name) for name in _BLOCKS]

    def case_blocks(self) -> list[ByCase[CaseRow]]:
        theirs = [self.partner_sent, self.partner_received]
        return [self.transmissions, self.receipts, *theirs, self.eligible]

    def only(self, cases: Collection[str]) -> "Cases":
        return Cases(*({c: block[c] for c in cases if c in block} for block in self.blocks()))

    def without(self, row_ids: Collection[str], cases: Collection[str]) -> "Cases":
        """A copy less some rows, which all belong to `cases`."""
        blocks = [dict(block) for block in self.blocks()]
        for block in blocks:
            for case in cases:
                if case in block:
                    block[case] = [row for row in block[case] if row.id not in row_ids]
        return Cases(*blocks)

    def size_of(self, case: str) -> int:
        return sum(len(block.get(case, ())) for block in self.blocks())


_BLOCKS = tuple(field.name for field in fields(Cases))
