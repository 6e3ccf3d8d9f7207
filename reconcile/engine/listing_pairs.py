"""Pairs our rows with the partner's listings (E-5) and with our eligible cases (E-6)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reconcile.engine.cases import ByCase, by_version
from reconcile.engine.records import OWN_REPORTS, CaseRow
from reconcile.engine.results import Pair
from reconcile.engine.unversioned import LastDay

ReadAs = Mapping[str, str] | None  # see `by_version`


@dataclass(slots=True)
class ListingPairs:
    pairs: list[Pair] = field(default_factory=list)
    listed: set[str] = field(default_factory=set)  # our rows that the listing has
    unmatched: list[CaseRow] = field(default_factory=list)  # its rows that we do not have
    _by_row: dict[str, list[CaseRow]] = field(default_factory=dict)
    sent_again: list[str] = field(default_factory=list)  # its rows that a later one replaced

    def add(self, row: CaseRow, listed: CaseRow, rule: str) -> None:
        self.pairs.append(Pair(row, listed, rule))
        self.listed.add(row.id)
        self._by_row.setdefault(row.id, []).append(listed)

    def counterparts(self, row: CaseRow) -> Sequence[CaseRow]:
        return self._by_row.get(row.id, ())


def pair_partner_sent(
    receipts: ByCase[CaseRow],
    listing: ByCase[CaseRow],
    is_awaited: Callable[[CaseRow], bool],
    read_as: ReadAs = None,
    last_day: LastDay | None = None,
) -> ListingPairs:
    """With `last_day`, of the logging window, a report that was sent again is replaced (E-11)."""
    result = ListingPairs()
    for version, _, rows, listed in _by_case_and_version(receipts, listing, set(), read_as):
        if version in OWN_REPORTS:
            lost = _lost_and_sent_again(rows, listed, last_day) if last_day else []
            result.sent_again += lost
            standing = [report for report in listed if report.id not in lost]
            result.unmatched += _pair_reports(rows, standing, result)[len(rows) :]
        elif rows:
            _pair_nearest(rows[0], listed, result)
            arrived = result.pairs[-1].counterpart
            result.sent_again += [each.id for each in listed if each.date < arrived.date]
            result.listed.update(row.id for row in rows)
        else:
            # A repeat that is out of scope, or closed, must not hide one that is awaited.
            result.unmatched.append(next(filter(is_awaited, listed), listed[0]))
    return result


def pair_partner_received(
    transmissions: ByCase[CaseRow],
    listing: ByCase[CaseRow],
    replaced: set[str],
    read_as: ReadAs = None,
) -> ListingPairs:
    result = ListingPairs()
    for version, copies, rows, listed in _by_case_and_version(
        transmissions, listing, replaced, read_as
    ):
        if version in OWN_REPORTS:
            result.unmatched += _pair_reports(rows, listed, result)[len(copies) :]
        elif rows:
            _pair_nearest(rows[0], listed, result)
            # What the partner received before a further copy was sent says nothing of that copy.
            result.listed.update(row.id for row in rows if row.date <= listed[-1].date)
        elif not copies:
            result.unmatched.append(listed[0])
    return result


def _pair_nearest(row: CaseRow, repeats: list[CaseRow], result: ListingPairs) -> None:
    result.add(row, min(repeats, key=lambda repeat: abs(repeat.date - row.date)), "E-5")


def _lost_and_sent_again(
    rows: list[CaseRow], listed: list[CaseRow], last_day: LastDay
) -> list[str]:
    """Reports of one DAY 0 are one report. It first arrived when only a later copy could have."""
    first_receipts = {row.day0: row for row in reversed(rows)}
    return [
        report.id
        for report in listed
        if (receipt := first_receipts.get(report.day0))
        and last_day(report.date) < receipt.date
        and any(o.day0 == report.day0 and report.date < o.date <= receipt.date for o in listed)
    ]


def _pair_reports(
    rows: list[CaseRow], listed: list[CaseRow], result: ListingPairs
) -> list[CaseRow]:
    """E-7: pairs in date order, and gives the listing's reports, of which each date has one."""
    reports = list({row.date: row for row in reversed(listed)}.values())[::-1]
    for row, report in zip(rows, reports, strict=False):
        result.add(row, report, "E-5")
    return reports


def pair_eligible_cases(
    ours: ByCase[CaseRow], listing: ByCase[CaseRow], replaced: set[str], read_as: ReadAs = None
) -> ListingPairs:
    result = ListingPairs()
    for version, copies, rows, listed in _by_case_and_version(ours, listing, replaced, read_as):
        if version in OWN_REPORTS and rows:
            # Each report needs a transmission of its own: that of its DAY 0, if there is one.
            same_day0 = {row.day0: row for row in reversed(rows)}
            wanted = {case.day0 for case in listed}
            spare = (row for row in rows if row.day0 not in wanted)
            for case in listed:
                if row := same_day0.get(case.day0) or next(spare, None):
                    result.add(row, case, "E-6")
                else:
                    result.unmatched.append(case)
        elif rows:
            for case in listed:
                result.add(rows[0], case, "E-6")
        elif not copies:
            result.unmatched += listed
    return result


def _by_case_and_version(
    ours: ByCase[CaseRow], listing: ByCase[CaseRow], replaced: set[str], read_as: ReadAs = None
) -> Iterator[tuple[str, list[CaseRow], list[CaseRow], list[CaseRow]]]:
    """A version, all our rows of it, those of them that were not replaced, and the listing's."""
    for case, listed_rows in listing.items():
        our_versions = by_version(ours.get(case, ()))
        for version, listed in by_version(listed_rows, read_as).items():
            copies = our_versions.get(version, [])
            yield version, copies, [row for row in copies if row.id not in replaced], listed
