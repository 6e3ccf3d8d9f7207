"""Gives E2B reports their versions, which takes every report of a case, from any file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from cxr_site.files.problems import Problem
from cxr_site.text import squash
from reconcile.engine.records import OWN_REPORTS, CaseRow
from reconcile.formats.listings.listing import Entry, Envelope
from reconcile.formats.values import numbered_version

_STAMP = re.compile(r"(\d{4})(\d\d)(\d\d)(\d\d)?(\d\d)?(\d\d(?:\.\d+)?)?(?:([+-]\d\d):?(\d\d)?)?")


class _Moment(NamedTuple):
    seconds: float  # as written
    offset: int | None


def first_version(entries: Iterable[Entry]) -> int:
    """R2's numbers count from 1, unless one of them is 0."""
    return 0 if any(entry.envelope and entry.envelope.number == 0 for entry in entries) else 1


def version_numbered(number: int, envelope: Envelope, first: int) -> str:
    first = first if envelope.first_version is None else envelope.first_version
    return numbered_version(max(0, number - first))


def settle_versions(entries: list[Entry], problems: list[Problem]) -> list[Entry]:
    cases: dict[str, dict[int, tuple[CaseRow, Envelope]]] = defaultdict(dict)
    for place, entry in enumerate(entries):
        row = entry.row
        if entry.envelope and isinstance(row, CaseRow) and row.version not in OWN_REPORTS:
            cases[squash(row.case)][place] = row, entry.envelope
    if not cases:
        return entries
    entries = [_with_its_cases_products(entry, cases) for entry in entries]
    first = first_version(entries)
    settled = list(entries)
    for reports in cases.values():
        for (place, (row, envelope)), rank in zip(
            reports.items(), _ranks(list(reports.values())), strict=True
        ):
            if envelope.number is None:
                version = numbered_version(rank)
            else:
                version = version_numbered(envelope.number, envelope, first)
            settled[place] = replace(entries[place], row=replace(row, version=version))
    for entry in entries:
        if entry.envelope and entry.envelope.number == 0 and entry.envelope.first_version is None:
            message = "has the version 0, so versions are taken to count from 0 (1 is FU1)"
            problems.append(Problem(entry.row.source, message, "warning"))
            break
    return settled


def _with_its_cases_products(
    entry: Entry, cases: dict[str, dict[int, tuple[CaseRow, Envelope]]]
) -> Entry:
    """A nullification need name no product, but is in scope only if its case is."""
    row = entry.row
    if not (entry.envelope and isinstance(row, CaseRow)) or row.products:
        return entry
    reports = cases.get(squash(row.case), {}).values()
    products = dict.fromkeys(name for report, _ in reports for name in report.products)
    return replace(entry, row=replace(row, products=tuple(products)))


def _ranks(reports: list[tuple[CaseRow, Envelope]]) -> list[int]:
    """Reports made at one moment from the same information are one version, sent again."""
    moments = [_moment(envelope.created) for _, envelope in reports]
    # Offsets can be compared only if every report has one.
    has_offsets = all(moment.offset is not None for moment in moments)
    keys = [
        (moment.seconds - (moment.offset or 0) * has_offsets, row.day0)
        for moment, (row, _) in zip(moments, reports, strict=True)
    ]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return [ranks[key] for key in keys]


def _moment(stamp: str) -> _Moment:
    if not (match := _STAMP.match(stamp)):
        return _Moment(0, None)
    year, month, day, hour, minute, second, zone, zone_minutes = match.groups("0")
    days = date(int(year), int(month), int(day)).toordinal()
    seconds = ((days * 24 + int(hour)) * 60 + int(minute)) * 60 + float(second)
    offset = (abs(int(zone)) * 60 + int(zone_minutes)) * (-60 if zone[0] == "-" else 60)
    return _Moment(seconds, offset if match[7] else None)
