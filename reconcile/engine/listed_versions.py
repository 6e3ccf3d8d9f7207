"""E-11 for blocks 7 to 9: which of our versions a row with no clear version is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import le

from reconcile.engine.record import Record
from reconcile.engine.records import FOLLOW_UP, INITIAL, CaseRow, could_be_one_version, version_of
from reconcile.engine.unversioned import ByMessage, Guess, LastDay, needs_dates_or_ids


@dataclass(slots=True)
class ListedVersions:
    """The version of ours that each row of a partner's or an eligible listing is taken for."""

    read_as: dict[str, str] = field(default_factory=dict)
    guesses: list[Guess] = field(default_factory=list)

    def read_eligible(self, rows: Sequence[CaseRow], listed: Iterable[CaseRow]) -> None:
        """Our own database agrees with our own sending on DAY 0, or it is another version."""
        for each in listed:
            if not _is_exact(each, rows) and (same := _of_its_day0(each, rows)):
                self.read_as[each.id] = version_of(same[0])

    def read_partners(
        self,
        rows: Sequence[CaseRow],
        listed: Sequence[CaseRow],
        last_day: LastDay,
        *,
        inbound: bool,
        assigned: Mapping[str, str] | None = None,
    ) -> None:
        """`rows` are one case's transmissions that were not replaced, or its receipts."""
        free = {version_of(row): row for row in reversed(rows)}
        by_message = ByMessage(rows, assigned)

        def ends(row: CaseRow, each: CaseRow) -> tuple[date, date]:
            return (each.date, row.date) if inbound else (row.date, each.date)

        def candidates(each: CaseRow) -> list[CaseRow]:
            fitting = (r for r in free.values() if could_be_one_version(r.version, each.version))
            return sorted(fitting, key=lambda row: row.date)

        def give(each: CaseRow, row: CaseRow) -> None:
            self.read_as[each.id] = version_of(row)
            free.pop(version_of(row), None)

        loose = []
        for each in listed:
            same = _of_its_day0(each, rows) if each.version == FOLLOW_UP else []
            if row := by_message.take(each):
                give(each, row)
            elif _is_exact(each, rows):
                free.pop(each.version, None)
            elif len(set(map(version_of, same))) == 1:
                give(each, same[0])
            else:
                loose.append(each)
        for each in loose:
            for row in candidates(each):
                sent, arrived = ends(row, each)
                if sent <= arrived <= last_day(sent):
                    give(each, row)
                    break
        for each in [each for each in loose if each.id not in self.read_as]:
            in_order = [row for row in candidates(each) if le(*ends(row, each))]
            # Dates in the wrong order may be a slip, but not across cycles.
            if possible := in_order or [row for row in candidates(each) if not row.carried]:
                give(each, row := min(possible, key=lambda row: abs(row.date - each.date)))
                if len(in_order or rows) > 1:
                    self.guesses.append(Guess(each, row))
        for each in [each for each in loose if each.id not in self.read_as]:
            self.read_as[each.id] = _left_over(each, rows, inbound)


def listed_versions(record: Record, replaced: set[str]) -> ListedVersions:
    cases, versions = record.cases, ListedVersions()
    for ours, theirs, last_day, inbound in (
        (cases.receipts, cases.partner_sent, record.last_day_to_log, True),
        (cases.transmissions, cases.partner_received, record.last_day_to_answer, False),
    ):
        for case, listed in theirs.items():
            rows = [row for row in ours.get(case, ()) if row.id not in replaced]
            if needs_dates_or_ids(rows, listed):
                versions.read_partners(
                    rows, listed, last_day, inbound=inbound, assigned=record.assigned
                )
    for case, listed in cases.eligible.items():
        versions.read_eligible(cases.transmissions.get(case, ()), listed)
    return versions


def _left_over(each: CaseRow, rows: Sequence[CaseRow], inbound: bool) -> str:
    """A further row of the partner's receipts is a repeat. One of its sendings may be a
    follow-up that never arrived, unless it comes before the initial report."""
    fitting = [row for row in rows if could_be_one_version(row.version, each.version)]
    if each.version not in ("", FOLLOW_UP):
        return each.version
    if not inbound and fitting:
        return version_of(([r for r in fitting if r.date <= each.date] or fitting[:1])[-1])
    if any(row.version == INITIAL and each.date <= row.date for row in fitting):
        return INITIAL
    if each.version and "day0" not in each.lacks:
        return version_of(each)
    return f"{each.version} of {each.date}"


def _is_exact(listed: CaseRow, rows: Sequence[CaseRow]) -> bool:
    if listed.version in ("", FOLLOW_UP):
        return False
    versions = {row.version for row in rows}
    is_follow_up = listed.version.startswith(FOLLOW_UP)
    return listed.version in versions or not (is_follow_up and FOLLOW_UP in versions)


def _of_its_day0(listed: CaseRow, rows: Sequence[CaseRow]) -> list[CaseRow]:
    return [
        row
        for row in rows
        if row.day0 == listed.day0
        and "day0" not in listed.lacks
        and could_be_one_version(row.version, listed.version)
    ]
