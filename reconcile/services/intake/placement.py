"""Which partners and cycles a file's rows go to.

A cycle takes the rows dated from its start to its AS AT. But June's export runs a few days into
July, and must not pass for July's: a file is a cycle's *complete* input only if it covers it.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.files.problems import Problem, quoted
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.records import Note, Row
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.listing import Entry, Listing, ListingProblem
from reconcile.formats.listings.partners import partner_key
from reconcile.models import Cycle, RunNote, RunRow
from reconcile.services.cycles.periods import Period, as_at_for, period_of, unopened


@dataclass(frozen=True, slots=True)
class Placement:
    cycle: Cycle  # not saved yet, if the file opens it
    block: Block
    rows: int
    complete: bool
    first_date: date | None  # of the partner's rows in the whole file

    @property
    def partner(self) -> Partner:
        return self.cycle.partner

    @property
    def start(self) -> date:
        return self.cycle.start

    @property
    def end(self) -> date:
        return self.cycle.end


@dataclass(slots=True)
class Plan:
    parts: dict[Partner, list[Listing]] = field(default_factory=dict)
    placements: list[Placement] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def place(
    listings: Sequence[Listing], cycle: Cycle | None, partner: Partner | None, covers: Period | None
) -> Plan:
    """With neither `cycle` nor `covers`, the file's own dates say what it covers."""
    tables = [listing for listing in listings if listing.block]
    plan = _by_partner(tables, partner)
    covers = covers or ((cycle.start, cycle.end) if cycle else None)
    everyones = _dates(tables)
    cycles: dict[int, list[Cycle]] = defaultdict(list)
    for each in Cycle.objects.filter(AnyOf("partner_id", [known.pk for known in plan.parts])):
        cycles[each.partner_id].append(each)
    for known, part in plan.parts.items():
        target = cycle if cycle and cycle.partner_id == known.pk else None
        for block, dates in _dates(part).items():
            spread = _Spread(known, block, dates, everyones[block], target, covers)
            placements = list(spread.over(cycles[known.pk]))
            plan.placements += [
                each for each in placements if each.cycle == target or _is_news(each, part)
            ]
            plan.unplaced += spread.left_out(placements, cycles[known.pk])
    return plan


def _is_news(placement: Placement, part: Sequence[Listing]) -> bool:
    """Each month's export repeats a few of last month's rows, which is no cause to run it again."""
    cycle, block = placement.cycle, placement.block
    if placement.complete or cycle.status != Cycle.Status.DONE:
        return True
    rows = [
        entry.row
        for listing in part
        if listing.block is block
        for entry in listing.entries
        if cycle.start <= entry.row.date <= cycle.as_at
    ]
    held: list[Row | Note] = []
    if block is Block.NOTES:
        notes = RunNote.objects.filter(run=cycle.current_run_id)
        held += (Note(note.date, note.author, note.text) for note in notes)
    else:
        stored = RunRow.objects.of(cycle.current_run).uploaded().filter(block=block)
        held += (row.as_engine() for row in stored.filter(date__gte=min(r.date for r in rows)))
    return not Counter(map(_without_id, rows)) <= Counter(map(_without_id, held))


def _without_id(row: Row | Note) -> Row | Note:
    return row if isinstance(row, Note) else replace(row, id="")


def _by_partner(tables: Sequence[Listing], given: Partner | None) -> Plan:
    partners = _partners_by_name() if any(table.partners for table in tables) else {}
    owners = {name: partners.get(partner_key(name)) for t in tables for name in t.partners}
    everyone = {each for each in (given, *owners.values()) if each}
    plan = Plan(parts={each: [] for each in sorted(everyone, key=str)})
    for table in tables:
        is_split = any(column.field is Field.PARTNER for column in table.columns) or table.partners
        if not is_split and given is None:
            cause = "it has no partner column: choose its partner or cycle"
            plan.problems.append(Problem(table.name, cause))
            continue
        entries: dict[Partner | None, list[Entry]] = defaultdict(list)
        for entry in table.entries:
            entries[owners.get(entry.partner) if is_split else given].append(entry)
        strangers = Counter(entry.partner for entry in entries[None])
        causes = [f"no partner is called {quoted(n)} ({_rows(c)})" for n, c in strangers.items()]
        plan.unplaced += [f"{table.name}: {cause}" for cause in causes]
        problems = table.problems + tuple(ListingProblem(table.name, c, "warning") for c in causes)
        for each in everyone if is_split else filter(None, [given]):
            plan.parts[each].append(replace(table, entries=tuple(entries[each]), problems=problems))
        # Taking it for an empty listing would hide every row of a partner whose name is misspelt.
        if not (entries[given] if given else everyone):
            way_out = "map that value to a partner's code, or give the partner that name"
            plan.problems += [Problem(table.name, f"{cause}: {way_out}") for cause in causes]
    return plan


def _partners_by_name() -> dict[str, Partner]:
    partners = list(Partner.objects.all())
    names = Counter(partner_key(partner.name) for partner in partners)
    by_name = {key: each for each in partners if names[key := partner_key(each.name)] == 1 and key}
    return by_name | {partner_key(partner.code): partner for partner in partners}


def _dates(tables: Sequence[Listing]) -> dict[Block, list[date]]:
    dates: dict[Block, list[date]] = {}
    for table in tables:
        if table.block:
            dates.setdefault(table.block, []).extend(entry.row.date for entry in table.entries)
    return {block: sorted(days) for block, days in dates.items()}


@dataclass(frozen=True, slots=True)
class _Spread:
    """One partner's rows of one block."""

    partner: Partner
    block: Block
    dates: list[date]
    everyones: list[date]
    target: Cycle | None
    covers: Period | None

    def over(self, cycles: list[Cycle]) -> Iterator[Placement]:
        """Adds the cycles that the file opens to `cycles`."""
        cycles += [cycle for cycle in self._unopened(cycles) if self._is_covered(cycle)]
        for cycle in sorted(cycles, key=lambda cycle: cycle.end):
            rows, complete = _between(self.dates, cycle.start, cycle.as_at), self._is_covered(cycle)
            takes_files = not cycle.frozen and cycle.pack_id is None
            if self._is_target(cycle) or (takes_files and (rows or complete)):
                cycle.partner = self.partner
                yield Placement(cycle, self.block, rows, complete, next(iter(self.dates), None))

    def left_out(self, placements: list[Placement], cycles: list[Cycle]) -> Iterator[str]:
        causes: Counter[str] = Counter()
        for day, rows in Counter(self.dates).items():
            if not any(each.start <= day <= each.cycle.as_at for each in placements):
                causes[self._why_left_out(day, cycles)] += rows
        for cause, rows in causes.items():
            yield f"{self.partner} {self.block}, {_rows(rows)}: {cause}"
        if any(self._is_target(each.cycle) and not each.complete for each in placements):
            yield f"No row is dated in {self.target}, so its {self.block} input is still awaited"

    def _why_left_out(self, day: date, cycles: list[Cycle]) -> str:
        for cycle in cycles:
            if cycle.start <= day <= cycle.end:
                state = "is signed" if cycle.frozen else "runs on an uploaded pack"
                state = state if cycle.frozen or cycle.pack_id else f"is as at {cycle.as_at}"
                return f"the cycle to {cycle.end} {state}; the next one takes any that it lacks"
        start, end = period_of(self.partner, day)
        return f"no cycle is open for {start} to {end}; the first to reach those days takes them"

    def _unopened(self, cycles: list[Cycle]) -> Iterator[Cycle]:
        spans = {period_of(self.partner, day) for day in set(self.dates)}
        opened = [(cycle.start, cycle.end) for cycle in cycles]
        for first, last in [self.covers] if self.covers else sorted(spans):
            for start, end in unopened(
                self.partner, opened, period_of(self.partner, first)[0], last
            ):
                as_at = as_at_for(self.partner, end)
                yield Cycle(partner=self.partner, start=start, end=end, as_at=as_at)

    def _is_target(self, cycle: Cycle) -> bool:
        return self.target is not None and cycle.pk == self.target.pk

    def _is_covered(self, cycle: Cycle) -> bool:
        if self.covers:
            first, last = self.covers
            is_of_other_days = self.everyones and not _between(
                self.everyones, min(first, cycle.start), max(last, cycle.as_at)
            )
            is_meant = self._is_target(cycle) or (first <= cycle.start and cycle.end <= last)
            return is_meant and not is_of_other_days
        if cycle.end >= current_tenant().today() or not _between(
            self.dates, cycle.start, cycle.end
        ):
            return False
        spanned = min(cycle.end, self.everyones[-1]) - max(cycle.start, self.everyones[0])
        holds_most = 2 * _between(self.everyones, cycle.start, cycle.end) > len(self.everyones)
        return holds_most or 2 * spanned >= cycle.end - cycle.start


def _between(dates: list[date], first: date, last: date) -> int:
    return bisect_right(dates, last) - bisect_left(dates, first)


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
