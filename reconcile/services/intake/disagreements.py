"""Files that give one report differently, as when last month's export runs into this one and was
made before a correction. That is no second report: one file is read, and a person is asked.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import NamedTuple

from agreements.contract.procedures import Block
from reconcile.engine.records import CaseRow
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.row_ids import content_id_of
from reconcile.models import Cycle, FileShare
from reconcile.services.cycles.periods import Period

Files = dict[int, list[Listing]]  # by file id
_Key = tuple[Block, str, str, date, object]


class _Report(NamedTuple):
    file_id: int
    file: str
    block: Block
    row: CaseRow

    @property
    def content(self) -> str:
        return content_id_of(self.block, self.row)

    def facts(self) -> str:
        row = self.row
        return f"{', '.join(row.products)}, {row.seriousness.lower()}, day 0 {row.day0}"


@dataclass(frozen=True, slots=True)
class Disagreement:
    read: _Report
    passed_over: _Report

    def __str__(self) -> str:
        read, other = self.read, self.passed_over
        return (
            f"{read.row.case} of {read.row.date} is taken from {read.file}, which has "
            f"{read.facts()}. {other.file} has {other.facts()}."
        )


def with_each_report_once(
    files: Files, cycle: Cycle, own: Set[int]
) -> tuple[Files, list[Disagreement]]:
    """A day is read from a file that covers it, and of two such from the one added last."""

    @cache
    def covers(file_id: int, block: Block) -> list[Period]:
        shares = FileShare.objects.filter(file=file_id, partner=cycle.partner_id, block=block)
        return [share.covers for share in shares.defer("days") if share.covers]

    def standing(report: _Report) -> tuple[bool, bool]:
        day = report.row.date
        # Or each new export would send the cycle before it to run again.
        is_overrun = report.file_id in own and not cycle.start <= day <= cycle.end
        return is_overrun, any(a <= day <= b for a, b in covers(report.file_id, report.block))

    found = []
    for reports in _in_several(files):
        if len({each.content for each in reports}) > 1:
            read = max(reports, key=lambda each: (standing(each), each.file_id))
            agreed = {each.content for each in reports if each.file_id == read.file_id}
            found += [
                Disagreement(read, each)
                for each in reports
                if each.content not in agreed
                # An export for each product may list a case once for each.
                and (standing(each) < standing(read) or each.row.products == read.row.products)
            ]
    left_out = {id(each.passed_over.row) for each in found}
    return {file_id: _without(left_out, listings) for file_id, listings in files.items()}, found


def less_restated(older: list[Listing], newer: Iterable[Listing]) -> list[Listing]:
    """Without the reports that newer listings give too, of which a run would read only one."""
    restated = {(key, row.products) for each in newer for key, row in _reports_in(each)}
    found = (pair for each in older for pair in _reports_in(each)) if restated else ()
    return _without({id(row) for key, row in found if (key, row.products) in restated}, older)


def _without(row_objects: Set[int], listings: list[Listing]) -> list[Listing]:
    if not row_objects:
        return listings
    return [each.keeping(lambda entry: id(entry.row) not in row_objects) for each in listings]


def _in_several(files: Files) -> Iterator[list[_Report]]:
    alike: dict[_Key, list[_Report]] = defaultdict(list)
    for file_id, listings in files.items() if len(files) > 1 else ():
        for listing in listings:
            for key, row in _reports_in(listing):
                alike[key].append(_Report(file_id, listing.file, key[0], row))
    return (each for each in alike.values() if each[0].file_id != each[-1].file_id)


def _reports_in(listing: Listing) -> Iterator[tuple[_Key, CaseRow]]:
    """An E2B message is an event, not an account of one."""
    for entry in () if listing.part_of else listing.entries:
        if listing.block and isinstance(row := entry.row, CaseRow) and not entry.envelope:
            yield (listing.block, row.case, row.version, row.date, row.unsent), row
