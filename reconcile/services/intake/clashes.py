"""How a new file sits with those that a partner has already."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.db.models import Q

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.records import CaseRow
from reconcile.formats.listings.listing import Listing
from reconcile.models import Cycle, CycleInput, FilePart, SourceFile
from reconcile.services.intake.file_rows import assemble_with, listings_of, standing_parts
from reconcile.services.intake.placement import Plan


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
        """A file of the same cycle with a report that this one gives otherwise."""
        beside = self._beside(plan)
        for partner, listings in plan.parts.items():
            new = _reports(listings) if beside[partner.pk] else {}
            for part in self._near(partner, listings) if new else ():
                if part.file_id in beside[partner.pk]:
                    old = _reports(self._listings(part))
                    if any(not old[key] <= new[key] for key in old.keys() & new.keys()):
                        return part.file
        return None

    def clashes(
        self, plan: Plan, cycle: Cycle | None, without: SourceFile | None
    ) -> Iterator[Problem]:
        """What would stop a partner's files from being assembled, found before any run."""
        beside = self._beside(plan)
        for partner, listings in plan.parts.items():
            own = list(listings)
            others: list[Listing] = []
            for part in self._near(partner, listings):
                if without is None or part.file_id != without.pk:
                    (own if part.file_id in beside[partner.pk] else others).extend(
                        self._listings(part)
                    )
            supplied: set[object] = {
                each.end for each in plan.placements if each.complete and each.partner == partner
            }
            for its_cycles, sibling in self._new[partner]:
                (own if supplied & its_cycles else others).extend(sibling)
            self._new[partner].append((supplied, listings))
            pack = cycle.pack if cycle and cycle.partner_id == partner.pk else None
            try:
                assemble_with(own, others, (pack or partner).procedure)
            except BadInputError as error:
                yield from error.problems

    def _beside(self, plan: Plan) -> dict[int, set[int | None]]:
        """By partner, the files that supply the cycles that this one would."""
        supplied = {each.cycle.pk for each in plan.placements if each.complete and each.cycle.pk}
        inputs = CycleInput.objects.standing().filter(AnyOf("cycle_id", supplied), complete=True)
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


def _reports(listings: Iterable[Listing]) -> dict[tuple[Block | None, str, str], set[object]]:
    """By case and version. E2B messages are left out: each is an event, not an account of one."""
    reports: dict[tuple[Block | None, str, str], set[object]] = defaultdict(set)
    for listing in listings:
        for entry in listing.entries:
            if isinstance(row := entry.row, CaseRow) and not entry.envelope:
                said = row.date, row.day0, row.seriousness, row.products
                reports[listing.block, row.case, row.version].add(said)
    return reports
