"""E-15: where each row of a file went."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from django.db.models import F

from agreements.contract.procedures import BLOCK_NAMES, Block
from agreements.models import Partner
from cxr_site.desk.wording import count, day, period
from cxr_site.files.problems import quoted
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.records import Note, Row
from reconcile.formats.listings.listing import Listing
from reconcile.models import Cycle, FileShare, Run, RunRow, SourceFile
from reconcile.services.carry_over.identity import identities_in
from reconcile.services.cycles.periods import ONE_DAY, period_of
from reconcile.services.intake.file_rows import listings_of


class Why(Enum):
    UNKNOWN_PARTNER = "unknown-partner"
    FUTURE = "future"
    NO_CYCLE = "no-cycle"
    CLOSED = "closed"  # its own cycle is signed or runs on a pack, and no later one takes it


@dataclass(frozen=True, slots=True)
class Went:
    """Some rows of a share, and the cycle that takes them or the reason why none does."""

    share: FileShare
    rows: int
    first: date
    last: date
    cycle: Cycle | None = None
    why: Why | None = None
    instead_of: Cycle | None = None  # their own cycle, which cannot take them

    @property
    def listing(self) -> str:
        return BLOCK_NAMES[Block(self.share.block)].lower()

    @property
    def cause(self) -> str:
        partner = self.share.partner
        if partner is None:
            name = self.share.named
            return f"no partner is called {quoted(name)}" if name else "no partner is named"
        start, end = period_of(partner, self.first)
        unopened = f"no cycle is open for {period(start, end)}"
        if self.why is Why.FUTURE:
            return f"{day(self.first)} has not come" + (
                "" if self.instead_of else f", and {unopened}"
            )
        if own := self.instead_of:
            state = "is signed" if own.frozen else "runs on an uploaded pack"
            state = state if own.frozen or own.pack_id else f"is as at {day(own.as_at)}"
            return f"the cycle to {day(own.end)} {state}"
        return unopened

    def __str__(self) -> str:
        rows = count(self.rows, "row")
        if self.share.partner is None:
            return f"{self.listing.capitalize()}: {self.cause} ({rows})"
        text = f"{self.share.partner}, {self.listing}, {rows}: {self.cause}"
        taker = self.cycle
        return f"{text}, so {period(taker.start, taker.end)} takes them" if taker else text

    @property
    def is_at_home(self) -> bool:
        return bool(self.cycle and self.cycle.start <= self.first)

    @property
    def is_in_a_run(self) -> bool:
        """If not, they are unplaced, or the cycle that takes them has yet to run on them."""
        cycle = self.cycle
        return bool(cycle and (cycle.status == Cycle.Status.DONE or _has_read(cycle, self.share)))


def cycles_of(partners: Iterable[Partner]) -> dict[int, list[Cycle]]:
    """By partner id, oldest first, each with the `file_ids` of its current run."""
    by_id = {partner.pk: partner for partner in partners}
    cycles: dict[int, list[Cycle]] = {pk: [] for pk in by_id}
    found = Cycle.objects.filter(AnyOf("partner_id", by_id)).order_by("end", "start")
    for cycle in found.annotate(file_ids=F("current_run__file_ids")):
        cycle.partner = by_id[cycle.partner_id]
        cycles[cycle.partner_id].append(cycle)
    return cycles


def account_of(shares: Iterable[FileShare]) -> list[Went]:
    """As things stand, for shares that are stored."""
    shares = list(shares)
    cycles = cycles_of({share.partner for share in shares if share.partner})
    return [
        went
        for share in shares
        for went in Whereabouts(share, cycles.get(share.partner_id or 0, ())).account()
    ]


def account_of_file(file: SourceFile) -> list[Went]:
    return account_of(file.shares.select_related("partner", "file"))


def _has_read(cycle: Cycle, share: FileShare) -> bool:
    """Whether its current run used the file. `cycles_of` gives a cycle its `file_ids`."""
    return share.file_id in (getattr(cycle, "file_ids", None) or ())


def unplaced_in(account: Iterable[Went]) -> int:
    return sum(went.rows for went in account if went.why)


def not_held_by(
    cycle: Cycle, block: Block, listings: Iterable[Listing], since: date | None = None
) -> list[Row | Note]:
    """The rows of a cycle's days that its current run lacks.

    With `since`, those from that day on, and a copy that it carries counts.
    """
    rows = Counter(
        _without_id(entry.row)
        for listing in listings
        if listing.block is block
        for entry in listing.entries
        if (since or cycle.start) <= entry.row.date <= max(cycle.as_at, cycle.end)
    )
    if rows and block is Block.NOTES:
        run = cycle.current_run
        keys = set(map(run.written_id, run.notes.values_list("key", flat=True))) if run else set()
        return [note for note in rows.elements() if note.id not in keys]
    if rows:
        held = RunRow.objects.of(cycle.current_run).filter(block=block)
        held = held if since else held.filter(carried=False)
        held = held.filter(date__gte=min(row.date for row in rows))
        rows -= Counter(_without_id(row.as_engine()) for row in held)
    return list(rows.elements())


def _without_id(row: Row | Note) -> Row | Note:
    return row if isinstance(row, Note) else replace(row, id="")


class _LookedUp(NamedTuple):
    row: Row | Note
    is_known: bool


def _looked_up(block: Block, rows: list[Row | Note], runs: list[Run | None]) -> list[_LookedUp]:
    wanted = ["" if isinstance(r, Note) else identities_in(block, (r,))[r.id] for r in rows]
    found = RunRow.objects.of(*runs).filter(AnyOf("identity", wanted))
    known = set(found.values_list("identity", flat=True)) if wanted else set()
    return [_LookedUp(row, each in known) for row, each in zip(rows, wanted, strict=True)]


class Whereabouts:
    """Follows `file_rows.with_files`: a run takes its own days, and earlier rows that none has."""

    def __init__(
        self,
        share: FileShare,
        cycles: Sequence[Cycle],
        listings: Sequence[Listing] | None = None,
        is_target: Callable[[Cycle], bool] = lambda _: False,
    ) -> None:
        self._share, self._cycles = share, cycles
        self._given, self._is_target = listings, is_target
        self._tomorrow = current_tenant().today() + ONE_DAY  # it is, somewhere
        self._lacking: dict[int, dict[date, list[_LookedUp]]] = {}
        self._lacking_up_to: dict[int, Counter[date]] = {}

    def account(self) -> list[Went]:
        groups: dict[object, Went] = {}
        for when, rows in self._share.rows_by_day.items():
            for went in self._of(Went(self._share, rows, when, when)):
                where = went.cycle or (went.why is not Why.UNKNOWN_PARTNER and when.replace(day=1))
                key = id(where) if went.cycle else where, went.why, went.is_at_home
                if earlier := groups.get(key):
                    went = replace(earlier, rows=earlier.rows + went.rows, last=when)
                groups[key] = went
        return list(groups.values())

    def _of(self, went: Went) -> Iterator[Went]:
        when = went.first
        if self._share.partner is None:
            yield replace(went, why=Why.UNKNOWN_PARTNER)
            return
        own = next((each for each in self._cycles if each.start <= when <= each.end), None)
        if when > self._tomorrow:
            yield replace(went, why=Why.FUTURE, instead_of=own)
            return
        if own and when <= own.as_at and self._takes(own):
            yield replace(went, cycle=own)
            return
        # A cycle that only runs over into the day leaves its findings to the day's own cycle.
        reaching = (
            each
            for each in self._cycles
            if each is not own and when <= each.as_at and not (own and each.end < when)
        )
        waiting: set[Row | Note] | None = None  # those that no closed cycle so far has
        for cycle in chain([own] if own and not self._takes(own) else (), reaching):
            if self._takes(cycle):
                yield replace(went, cycle=cycle, instead_of=own)
                return
            if cycle.current_run_id and (cycle is own or cycle.frozen):
                lacked = self._lacked_by(cycle).get(when, [])
                lacked = [e for e in lacked if waiting is None or e.row in waiting][: went.rows]
                if cycle.end < when:  # the next cycle will judge them as it finds them
                    lacked = [each for each in lacked if not each.is_known]
                if held := went.rows - len(lacked):
                    instead_of = None if cycle is own else own
                    yield replace(went, rows=held, cycle=cycle, instead_of=instead_of)
                # A later cycle would pass over these, as rows that have been judged.
                if corrected := sum(each.is_known for each in lacked):
                    yield replace(went, rows=corrected, why=Why.CLOSED, instead_of=own or cycle)
                if not (waiting := {each.row for each in lacked if not each.is_known}):
                    return
                went = replace(went, rows=len(lacked) - corrected)
        yield replace(went, why=Why.CLOSED if own else Why.NO_CYCLE, instead_of=own)

    def _takes(self, cycle: Cycle) -> bool:
        if not cycle.frozen and (cycle.pack_id is None or self._is_target(cycle)):
            return True
        if not _has_read(cycle, self._share):
            return False
        # A run that read the file may have done so before these rows were placed.
        return not (cycle.frozen and self._place)

    @cached_property
    def _place(self) -> int:
        """Among its file's shares of that partner and block: one more each time rows are placed."""
        share = self._share
        alike = share.file.shares.filter(partner=share.partner_id, block=share.block)
        return alike.filter(pk__lt=share.pk).count()

    def lacked_up_to(self, cycle: Cycle) -> Counter[date]:
        """By day, the file's rows that no run has of the cycles up to this one."""
        if cycle.pk not in self._lacking_up_to:
            block = Block(self._share.block)
            if block is Block.NOTES:
                rows = not_held_by(cycle, block, self._listings)
            else:
                rows = [e.row for one in self._listings if one.block is block for e in one.entries]
            runs = [each.current_run for each in self._cycles if each.end <= cycle.end]
            lacked = (row.date for row, is_known in _looked_up(block, rows, runs) if not is_known)
            self._lacking_up_to[cycle.pk] = Counter(lacked)
        return self._lacking_up_to[cycle.pk]

    def _lacked_by(self, cycle: Cycle) -> dict[date, list[_LookedUp]]:
        """Those that its run knows all the same, it has with other details."""
        if cycle.pk not in self._lacking:
            block = Block(self._share.block)
            rows = not_held_by(cycle, block, self._listings, date.min)
            by_day = self._lacking[cycle.pk] = defaultdict[date, list[_LookedUp]](list)
            for each in _looked_up(block, rows, [cycle.current_run]):
                by_day[each.row.date].append(each)
        return self._lacking[cycle.pk]

    @cached_property
    def _listings(self) -> Sequence[Listing]:
        if self._given is not None:
            return self._given
        share = self._share
        parts = map(listings_of, share.file.parts.filter(partner=share.partner).order_by("pk"))
        with_block = (part for part in parts if any(each.block == share.block for each in part))
        return next(islice(with_block, self._place, None), ())
