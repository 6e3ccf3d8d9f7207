"""Files that give one report differently, as when last month's export runs into this one and was
made before a correction. That is no second report: one file is read, and a person is asked.
"""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from agreements.contract.procedures import Block
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.records import CaseRow
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.row_ids import content_id_of
from reconcile.models import Cycle, CycleInput, FileShare

Files = dict[int, list[Listing]]  # by file id


class _Report(NamedTuple):
    file_id: int
    file: str
    block: Block
    row: CaseRow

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
    """Files of equal standing both count: a person has said that one goes alongside the other."""
    standing, found = _Standing(files, cycle, own), []
    for reports in _in_several(files):
        contents = [content_id_of(each.block, each.row) for each in reports]
        if len(set(contents)) > 1:
            ranks = list(map(standing.of, reports))
            read = {each for each, rank in zip(contents, ranks, strict=True) if rank == max(ranks)}
            found += [
                Disagreement(reports[ranks.index(max(ranks))], report)
                for report, content in zip(reports, contents, strict=True)
                if content not in read
            ]
    if not (left_out := {id(each.passed_over.row) for each in found}):
        return files, found
    return {
        file_id: [each.keeping(lambda entry: id(entry.row) not in left_out) for each in listings]
        for file_id, listings in files.items()
    }, found


def _in_several(files: Files) -> Iterator[list[_Report]]:
    alike: dict[object, list[_Report]] = defaultdict(list)
    for file_id, listings in files.items() if len(files) > 1 else ():
        for listing in (each for each in listings if not each.part_of):
            for entry in listing.entries:
                if listing.block and isinstance(row := entry.row, CaseRow) and not entry.envelope:
                    key = listing.block, row.case, row.version, row.date, row.unsent
                    alike[key].append(_Report(file_id, listing.file, listing.block, row))
    return (each for each in alike.values() if each[0].file_id != each[-1].file_id)


@dataclass
class _Standing:
    """Which file speaks for a day: one that covers it, and then one that supplies its cycle."""

    files: Files
    cycle: Cycle
    own: Set[int]

    def of(self, report: _Report) -> tuple[bool, ...]:
        file_id, day = report.file_id, report.row.date
        supplies = any(first <= day <= last for first, last in self._supplied[file_id])
        spans = self._covered[file_id, report.block]
        covers = any(first <= day <= last for first, last in spans) if spans else supplies
        # Or each new export would send the cycle before it to run again.
        is_overrun = file_id in self.own and not self.cycle.start <= day <= self.cycle.end
        return is_overrun, covers, supplies

    @cached_property
    def _supplied(self) -> dict[int | None, list[tuple[date, date]]]:
        inputs = CycleInput.objects.own().filter(
            AnyOf("file_id", self.files), cycle__partner=self.cycle.partner_id
        )
        periods = defaultdict(list)
        for file_id, first, last in inputs.values_list("file", "cycle__start", "cycle__end"):
            periods[file_id].append((first, last))
        return periods

    @cached_property
    def _covered(self) -> dict[tuple[int, str], list[tuple[date, date]]]:
        shares = FileShare.objects.filter(AnyOf("file_id", self.files), partner=self.cycle.partner)
        periods = defaultdict(list)
        for share in shares.defer("days"):
            if share.covers:
                periods[share.file_id, share.block].append(share.covers)
        return periods
