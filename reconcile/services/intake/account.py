"""E-15: where each row of a file went."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum
from functools import cached_property

from django.db.models import F, QuerySet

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


def rows_in_no_run(cycle: Cycle) -> int:
    """For a signed cycle: rows of its days that came later, and that no later run has yet."""
    account = account_of(share for share in _shares_of(cycle) if _has_days_of(cycle, share))
    return sum(
        went.rows
        for went in account
        if went.instead_of == cycle and not _has_read(went.cycle, went.share)
    )


def other_rows_in_no_run(run: Run) -> int:
    """For a signed cycle: rows of other days that came after its run, and that it would have
    asked about or carried. Those are in a file of its days, or of an earlier signed cycle."""
    cycle = run.cycle
    shares = _shares_of(cycle).filter(file__uploaded_at__gt=run.started_at)
    return sum(
        went.rows
        for went in account_of(shares)
        if went.instead_of != cycle
        and not _has_read(went.cycle, went.share)
        and (
            (went.why and _has_days_of(cycle, went.share))
            or (went.instead_of and went.instead_of.end < cycle.end)
        )
    )


def _shares_of(cycle: Cycle) -> QuerySet[FileShare]:
    shares = FileShare.objects.standing().filter(partner=cycle.partner_id, set_aside_by="")
    return shares.select_related("partner", "file")


def _has_days_of(cycle: Cycle, share: FileShare) -> bool:
    return any(cycle.start <= when <= cycle.end for when in share.rows_by_day)


def _has_read(cycle: Cycle | None, share: FileShare) -> bool:
    """Whether its current run used the file. `cycles_of` gives a cycle its `file_ids`."""
    return share.file_id in (getattr(cycle, "file_ids", None) or ())


def unplaced_in(account: Iterable[Went]) -> int:
    return sum(went.rows for went in account if went.why)


def not_held_by(cycle: Cycle, block: Block, listings: Iterable[Listing]) -> list[Row | Note]:
    """The rows of a cycle's days that its current run lacks."""
    rows = Counter(
        _without_id(entry.row)
        for listing in listings
        if listing.block is block
        for entry in listing.entries
        if cycle.start <= entry.row.date <= max(cycle.as_at, cycle.end)
    )
    if rows and block is Block.NOTES:
        run = cycle.current_run
        keys = set(map(run.written_id, run.notes.values_list("key", flat=True))) if run else set()
        return [note for note in rows.elements() if note.id not in keys]
    if rows:
        held = RunRow.objects.of(cycle.current_run).filter(block=block, carried=False)
        held = held.filter(date__gte=min(row.date for row in rows))
        rows -= Counter(_without_id(row.as_engine()) for row in held)
    return list(rows.elements())


def _without_id(row: Row | Note) -> Row | Note:
    return row if isinstance(row, Note) else replace(row, id="")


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
        self._lacking: dict[int, Counter[tuple[date, bool]]] = {}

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
        if own and when <= own.as_at and self._takes(own, when):
            yield replace(went, cycle=own)
            return
        if own and own.current_run_id and not self._takes(own, when):
            lacking, corrected = (self._lacked_by(own)[when, each] for each in (False, True))
            if lacking + corrected < went.rows:
                yield replace(went, rows=went.rows - lacking - corrected, cycle=own)
            if corrected:  # a later cycle would pass over them, as rows that have been judged
                yield replace(went, rows=corrected, why=Why.CLOSED, instead_of=own)
            if not lacking:
                return
            went = replace(went, rows=lacking)
        reaching = (each for each in self._cycles if when <= each.as_at and self._takes(each, when))
        taker = next(reaching, None)
        why = None if taker else Why.CLOSED if own else Why.NO_CYCLE
        yield replace(went, cycle=taker, why=why, instead_of=own)

    def _takes(self, cycle: Cycle, when: date) -> bool:
        if not cycle.frozen and (cycle.pack_id is None or self._is_target(cycle)):
            return True
        if not _has_read(cycle, self._share):
            return False
        return not (cycle.frozen and self._was_placed_later) or self._are_held(cycle, when)

    @cached_property
    def _was_placed_later(self) -> bool:
        """If so, a run that read the file may have done so without these rows."""
        share = self._share
        alike = share.file.shares.filter(partner=share.partner_id, block=share.block)
        return alike.filter(pk__lt=share.pk).exists()

    def _are_held(self, cycle: Cycle, when: date) -> bool:
        """Whether the cycles up to this one have all the file's rows of a day."""
        block = Block(self._share.block)
        if block is Block.NOTES:
            return all(note.date != when for note in not_held_by(cycle, block, self._listings))
        entries = (e for each in self._listings if each.block is block for e in each.entries)
        rows = tuple(e.row for e in entries if e.row.date == when and not isinstance(e.row, Note))
        wanted = set(identities_in(block, rows).values())
        runs = (each.current_run for each in self._cycles if each.end <= cycle.end)
        held = RunRow.objects.of(*runs).filter(AnyOf("identity", wanted))
        return wanted <= set(held.values_list("identity", flat=True))

    def _lacked_by(self, cycle: Cycle) -> Counter[tuple[date, bool]]:
        """By day, and by whether its run has the row with other details."""
        if cycle.pk not in self._lacking:
            block = Block(self._share.block)
            rows = [
                (row.date, "" if isinstance(row, Note) else identities_in(block, (row,))[row.id])
                for row in not_held_by(cycle, block, self._listings)
            ]
            same = AnyOf("identity", [identity for _, identity in rows])
            held = set(RunRow.objects.of(cycle.current_run).filter(same).values_list("identity"))
            self._lacking[cycle.pk] = Counter((when, (each,) in held) for when, each in rows)
        return self._lacking[cycle.pk]

    @cached_property
    def _listings(self) -> Sequence[Listing]:
        if self._given is not None:
            return self._given
        parts = self._share.file.parts.filter(partner=self._share.partner)
        return [listing for part in parts for listing in listings_of(part)]
