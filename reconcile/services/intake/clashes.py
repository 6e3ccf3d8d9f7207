"""How a new file sits with those that a partner has already."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import combinations
from typing import NamedTuple

from django.db.models import Q

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.records import Note, number_of
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.partners import partner_key
from reconcile.formats.listings.storage import listings_from_json
from reconcile.models import Cycle, CycleInput, FilePart, FileShare, SourceFile
from reconcile.services.intake.disagreements import less_restated
from reconcile.services.intake.file_rows import assemble_with, listings_of, standing_parts
from reconcile.services.intake.placement import Placement, Plan

_DETAILS = ("day0", "seriousness", "products", "accepted")


class Neighbours:
    """For the files of one upload, in turn: each joins the neighbours of the next."""

    def __init__(self, leaving: Iterable[SourceFile | None]) -> None:
        self._leaving = {file.pk for file in leaving if file}
        self._read: dict[int, tuple[Listing, ...]] = {}
        self._new: dict[Partner, list[tuple[set[object], list[Listing]]]] = defaultdict(list)

    def twin_of(
        self, data: bytes, cycle: Cycle | None, partner: Partner | None
    ) -> SourceFile | None:
        sha256 = hashlib.sha256(data).hexdigest()
        same = SourceFile.objects.filter(withdrawn_at=None, sha256=sha256, partner=partner)
        twin = same.filter(Q(cycle=cycle) | Q(cycle=None)).first()
        if twin is None or twin.pk in self._leaving:
            return None
        self._leaving.add(twin.pk)
        return twin

    def corrected(self, plan: Plan) -> SourceFile | None:
        """A file of the same cycle, or of the same days, that this one seems to correct."""
        beside = self._beside(plan)
        for partner_id, file_id in _of_the_same_days(plan):
            beside[partner_id].add(file_id)
        for partner, listings in plan.parts.items():
            new = _said(listings) if beside[partner.pk] else {}
            for part in self._near(partner, listings) if new else ():
                old = _said(self._listings(part)) if part.file_id in beside[partner.pk] else {}
                if _corrects_any(new, old):
                    return part.file
        return self._held_and_corrected(plan)

    def _held_and_corrected(self, plan: Plan) -> SourceFile | None:
        """The same for rows that wait for their partner, and so have no cycle to compare in."""
        held = FileShare.objects.waiting().filter(partner=None).exclude(file__in=self._leaving)
        for share in (each for each in plan.shares if each.partner is None and each.covers):
            near = held.filter(
                block=share.block,
                covers_from__lte=share.covers_to,
                covers_to__gte=share.covers_from,
            )
            for old in near.select_related("file", "held"):
                if old.held and partner_key(old.named) == partner_key(share.named):
                    before = _said(listings_from_json(old.held.read_json()))
                    if _corrects_any(_said(plan.strangers[share.named]), before):
                        return old.file
        return None

    def clashes(
        self, plan: Plan, cycle: Cycle | None, without: SourceFile | None
    ) -> Iterator[Problem]:
        """What would stop a partner's files from being assembled, found before any run."""
        beside = self._beside(plan)
        for partner, listings in plan.parts.items():
            own: list[Listing] = []
            others: list[Listing] = []
            for part in self._near(partner, listings):
                if without is None or part.file_id != without.pk:
                    (own if part.file_id in beside[partner.pk] else others).extend(
                        self._listings(part)
                    )
            supplied: set[object] = {each.end for each in _own(plan) if each.partner == partner}
            for its_cycles, sibling in self._new[partner]:
                (own if supplied & its_cycles else others).extend(sibling)
            self._new[partner].append((supplied, listings))
            pack = cycle.pack if cycle and cycle.partner_id == partner.pk else None
            procedure = (pack or partner).procedure
            own, others = less_restated(own, listings), less_restated(others, listings)
            if problems := _problems([*listings, *own], others, procedure):
                # Files that contradict each other already fail their run, not every new upload.
                already = _problems(own, others, procedure)
                yield from (each for each in problems if each not in already)

    def _beside(self, plan: Plan) -> dict[int, set[int | None]]:
        """By partner, the files that supply the cycles that this one would."""
        supplied = {each.cycle.pk for each in _own(plan) if each.cycle.pk}
        inputs = CycleInput.objects.own().filter(AnyOf("cycle_id", supplied))
        files: dict[int, set[int | None]] = defaultdict(set)
        for partner_id, file_id in inputs.values_list("cycle__partner", "file"):
            files[partner_id].add(file_id)
        return files

    def _near(self, partner: Partner, listings: list[Listing]) -> list[FilePart]:
        dates = [entry.row.date for listing in listings for entry in listing.entries]
        if not dates:
            return []
        near = Q(has_e2b=True) | Q(last_date__gte=min(dates).replace(day=1))
        return list(standing_parts(partner).filter(near).exclude(file__in=self._leaving))

    def _listings(self, part: FilePart) -> tuple[Listing, ...]:
        if part.pk not in self._read:
            self._read[part.pk] = listings_of(part)
        return self._read[part.pk]


def corrections_among(
    partner: Partner, files: Sequence[SourceFile]
) -> Iterator[tuple[SourceFile, SourceFile]]:
    """Each file with a later one that seems to correct it, of those with rows placed afterwards.

    No upload could compare such rows with their partner's others.
    """
    shares = FileShare.objects.filter(partner=partner, file__in=files).exclude(named="")
    if not (placed := set(shares.values_list("file", flat=True))):
        return
    listings: dict[int, list[Listing]] = defaultdict(list)
    for part in standing_parts(partner).filter(file__in=files):
        listings[part.file_id] += listings_of(part)
    said = {file.pk: _said(listings[file.pk]) for file in files}
    for old, new in combinations(sorted(files, key=lambda file: file.pk), 2):
        if placed & {old.pk, new.pk} and _corrects_any(said[new.pk], said[old.pk]):
            yield old, new


def _problems(own: list[Listing], others: list[Listing], procedure: str) -> Sequence[Problem]:
    try:
        assemble_with(own, others, procedure)
    except BadInputError as error:
        return error.problems
    return ()


def _of_the_same_days(plan: Plan) -> Iterator[tuple[int, int]]:
    """Partners and files. One month's export supplies neither a quarter nor a signed cycle."""
    by_middle: dict[tuple[str, date], list[int]] = defaultdict(list)
    for share in plan.shares:
        if share.partner_id and share.covers:
            first, last = share.covers
            by_middle[share.block, first + (last - first) / 2].append(share.partner_id)
    for (block, middle), partner_ids in by_middle.items():
        shares = FileShare.objects.standing().filter(AnyOf("partner_id", partner_ids), block=block)
        shares = shares.filter(covers_from__lte=middle, covers_to__gte=middle)
        yield from shares.values_list("partner", "file")


def _own(plan: Plan) -> Iterator[Placement]:
    """As `CycleInputQuerySet.own` will have them."""
    covers = {(share.partner, share.block): share.covers for share in plan.shares}
    for each in plan.placements:
        first, last = covers.get((each.partner, each.block)) or (each.start, each.end)
        if each.complete and first <= each.end and each.start <= last:
            yield each


class _Said(NamedTuple):
    case: str
    version: str
    day: date
    details: object


def _said(listings: Iterable[Listing]) -> dict[Block, set[_Said]]:
    """E2B messages are left out: each is an event, not an account of one."""
    said: dict[Block, set[_Said]] = defaultdict(set)
    for listing in listings:
        for entry in () if listing.part_of else listing.entries:
            if listing.block and not entry.envelope and not isinstance(row := entry.row, Note):
                details = [getattr(row, name, None) for name in _DETAILS]
                said[listing.block].add(_Said(number_of(row), row.version, row.date, (*details,)))
    return said


def _corrects_any(new: dict[Block, set[_Said]], old: dict[Block, set[_Said]]) -> bool:
    return any(_corrects(new[block], old[block]) for block in new.keys() & old.keys())


def _corrects(new: set[_Said], old: set[_Said]) -> bool:
    """It gives a report otherwise, or repeats most rows and leaves one of its days out."""
    first, last = min(each.day for each in new), max(each.day for each in new)
    if first > max(each.day for each in old):
        return False  # next week's export, in which a case may well be sent again
    lacking, reports = old - new, {each[:2] for each in new - old}
    is_rerun = 2 * len(lacking) <= len(old)
    has_nothing_new = new <= old
    return any(
        each[:2] in reports or (is_rerun and (has_nothing_new or first <= each.day <= last))
        for each in lacking
    )
