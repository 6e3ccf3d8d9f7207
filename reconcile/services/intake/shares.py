"""Handing a file's rows out to partners and cycles, when it is added or when they appear."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from django.db.models import Q

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.tenancy.actors import Actor
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.partners import partner_key
from reconcile.formats.listings.storage import listings_to_json
from reconcile.models import Blob, Cycle, CycleInput, FilePart, FileShare, SourceFile
from reconcile.services.cycles.inputs import withdraw_declaration
from reconcile.services.cycles.lifecycle import changing, open_cycle
from reconcile.services.cycles.periods import Period
from reconcile.services.intake import doubts, replies
from reconcile.services.intake.cover import rows_between
from reconcile.services.intake.placement import Placement, Plan
from reconcile.services.runs.new_terms import check_again

INTAKE = Actor.system("intake")


@dataclass(frozen=True, slots=True)
class Packed:
    """A plan's rows, compressed for storing."""

    plan: Plan
    parts: list[FilePart]
    held: dict[tuple[str, str], Blob]  # by the name that is no partner's, and block

    @classmethod
    def of(cls, plan: Plan) -> "Packed":
        held = {
            (name, block.value): _blob([each for each in listings if each.block is block])
            for name, listings in plan.strangers.items()
            for block in {listing.block for listing in listings}
            if block
        }
        return cls(plan, [_part(*each) for each in plan.parts.items()], held)


def hand_out(file: SourceFile, packed: Packed, uploaded: date, *, by: Actor) -> list[Cycle]:
    """Call it in a transaction. Gives the cycles fed."""
    for part in packed.parts:
        part.file, part.listings = file, part.listings.stored()
    FilePart.objects.bulk_create(packed.parts)
    dismissed = replies.not_partners() if packed.held else {}
    shares, placements = packed.plan.shares, packed.plan.placements
    for share in shares:
        share.file = file
        limit_cover(share, uploaded)
        if share.partner is None:
            share.held = packed.held[share.named, share.block].stored()
            if reply := dismissed.get(partner_key(share.named)):
                share.set_aside_by, share.set_aside_reason = reply.said_by, reply.words
    # Opened before the shares are stored, or each cycle would take them twice.
    for partner, start, end in dict.fromkeys(
        (each.partner, each.start, each.end) for each in placements if not each.cycle.pk
    ):
        open_cycle(partner, start, end, by=by)
    FileShare.objects.bulk_create(shares)
    fed = feed(file, placements, by=by, why=f"{file} was added")
    takers = {went.cycle.pk for went in packed.plan.account if went.cycle and not went.is_at_home}
    later = set(Cycle.objects.filter(pk__in=takers - {None}, frozen=False)) - set(fed)
    _run_again(later, by, f"{file} has earlier rows that no cycle has")
    held = set(doubts.cycles_held_by(shares)) - set(fed) - later
    _run_again(held, by, f"{file} has unplaced rows")
    return fed


def limit_cover(share: FileShare, uploaded: date) -> None:
    """No export knows of the days after it was uploaded."""
    if share.covers_from and share.covers_to:
        share.covers_to = max(share.covers_from, min(share.covers_to, uploaded))


def feed(file: SourceFile, placements: Iterable[Placement], *, by: Actor, why: str) -> list[Cycle]:
    by_cycle: dict[tuple[Partner, Period], list[Placement]] = defaultdict(list)
    for placement in placements:
        by_cycle[placement.partner, (placement.start, placement.end)].append(placement)
    fed = []
    for (partner, period), its_own in by_cycle.items():
        fed.append(cycle := open_cycle(partner, *period, by=by))
        with changing(cycle, by=by, why=why):
            for each in its_own:
                _give_input(cycle, file, each, by)
        supplied: list[Block] = [each.block for each in its_own if each.complete]
        for declared in cycle.inputs.standing().filter(file=None, block__in=supplied):
            withdraw_declaration(declared, by=by, reason=f"{file} supplies it")
        if cycle.current_run_id is None:  # until it runs, later cycles read its rows themselves
            check_again([partner.pk], only=Q(end__gt=cycle.end))
    return fed


def _give_input(cycle: Cycle, file: SourceFile, placement: Placement, by: Actor) -> None:
    """The cycle may have one from this file already, for another spelling of its partner."""
    block = placement.block.value
    given = cycle.inputs.standing().filter(file=file, block=block).first()
    given = given or CycleInput(cycle=cycle, file=file, block=block, complete=False)
    shares = file.shares.filter(partner=cycle.partner_id, block=block)
    given.rows = sum(rows_between(each.rows_by_day, cycle.start, cycle.as_at) for each in shares)
    given.first_date = min(filter(None, [given.first_date, placement.first_date]), default=None)
    given.complete |= placement.complete
    given.added_by = given.added_by if given.pk and given.added_by != INTAKE.label else by.label
    given.save()


@contextmanager
def revising(shares: Iterable[FileShare], *, by: Actor, why: str) -> Iterator[None]:
    """Afterwards, the cycles that these shares held up or covered have to run again."""
    shares = list(shares)
    cycles = {*doubts.cycles_held_by(shares), *doubts.cycles_covered_by(shares)}
    yield
    _run_again(cycles | set(doubts.cycles_held_by(shares)), by, why)


def _run_again(cycles: Iterable[Cycle], by: Actor, why: str) -> None:
    for cycle in sorted(cycles, key=lambda cycle: (cycle.end, cycle.pk)):
        if cycle.runs.exists():
            with changing(cycle, by=by, why=why):
                pass


def _blob(listings: Sequence[Listing]) -> Blob:
    return Blob.of_json(listings_to_json(listings))


def _part(partner: Partner, listings: list[Listing]) -> FilePart:
    entries = [entry for listing in listings for entry in listing.entries]
    return FilePart(
        partner=partner,
        listings=_blob(listings),
        last_date=max((entry.row.date for entry in entries), default=None),
        has_e2b=any(entry.envelope for entry in entries),
    )
