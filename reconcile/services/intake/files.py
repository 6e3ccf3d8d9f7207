"""Adding, withdrawing and replacing the files from which packs are assembled."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from agreements.contract.procedures import Block
from agreements.models import Partner
from agreements.validators import validate_day
from cxr_site.audit import trail
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.storage.lookups import AnyOf
from cxr_site.storage.originals import sealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import file_name, required_text
from reconcile.formats.listings.files import read_listings
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.storage import listings_to_json
from reconcile.models import Blob, Cycle, CycleInput, FilePart, Original, SourceFile
from reconcile.services.cycles.inputs import withdraw_declaration
from reconcile.services.cycles.lifecycle import changing, open_cycle
from reconcile.services.cycles.periods import Period
from reconcile.services.intake.file_rows import assemble_with, listings_of, standing_parts
from reconcile.services.intake.mappings import Mappings, save_mapping, saved_mappings, to_stored
from reconcile.services.intake.placement import Placement, Plan, place
from reconcile.services.runs.new_terms import check_again

WARNINGS_KEPT = 100
MOST_YEARS_COVERED = 30


@dataclass(frozen=True, slots=True)
class Preview:
    name: str
    cycle: Cycle | None
    partner: Partner | None
    covers: Period | None
    listings: tuple[Listing, ...]
    mappings: Mappings  # the saved ones, with those that were given laid over them
    parts: dict[Partner, list[Listing]] = field(default_factory=dict)
    placements: list[Placement] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # errors and warnings

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def preview_file(
    data: bytes,
    name: str,
    *,
    by: Actor,
    cycle: Cycle | None = None,
    partner: Partner | None = None,
    block: Block | None = None,
    mappings: Mappings | None = None,
    covers: Period | None = None,
    in_place_of: SourceFile | None = None,
) -> Preview:
    """What adding a file would do. Stores nothing, and lists the file's faults without raising."""
    by.require(Role.ANALYST)
    _check_choices(cycle, partner, covers)
    name, partner = file_name(name), cycle.partner if cycle else partner
    mappings = saved_mappings(partner) | (mappings or {})
    listings = read_listings(data, name, block, mappings)
    return _placed(Preview(name, cycle, partner, covers, listings, mappings), in_place_of)


def _placed(read: Preview, in_place_of: SourceFile | None = None) -> Preview:
    name, cycle, listings = read.name, read.cycle, read.listings
    plan = place(listings, cycle, read.partner, read.covers)
    problems = [problem.plain() for listing in listings for problem in listing.problems]
    if not any(listing.errors for listing in listings):
        problems += plan.problems or _clashes(plan, cycle, in_place_of)
        if not plan.parts and not plan.problems:
            problems.append(Problem(name, "it names no partner: choose its partner or cycle"))
    return replace(
        read,
        parts=plan.parts,
        placements=plan.placements,
        unplaced=plan.unplaced,
        problems=problems,
    )


def add_file(
    data: bytes,
    name: str,
    *,
    by: Actor,
    cycle: Cycle | None = None,
    partner: Partner | None = None,
    block: Block | None = None,
    mappings: Mappings | None = None,
    covers: Period | None = None,
) -> SourceFile:
    """All of the file or none. It feeds every cycle that it touches, and `mappings` are saved.

    It is the complete input of `cycle`, or of all cycles within `covers`.
    """
    preview = preview_file(
        data,
        name,
        by=by,
        cycle=cycle,
        partner=partner,
        block=block,
        mappings=mappings,
        covers=covers,
    )
    prepared = _prepare(data, preview)
    with tenant_transaction():
        return _store(prepared, mappings or {}, by)


def add_files(files: Sequence[tuple[str, bytes]], *, by: Actor, **choices: Any) -> list[SourceFile]:
    """All of them or none. `choices` are those of `add_file`."""
    previews = [preview_file(data, name, by=by, **choices) for name, data in files]
    if errors := [error for preview in previews for error in preview.errors]:
        raise BadInputError(errors)
    with tenant_transaction():
        # Placed again, because one file can clash with another, or open a cycle for it.
        return [
            _store(_prepare(data, _placed(preview)), choices.get("mappings") or {}, by)
            for (_, data), preview in zip(files, previews, strict=True)
        ]


@tenant_transaction()
def withdraw_file(file: SourceFile, *, by: Actor, reason: str) -> None:
    """Its rows leave every cycle. The file stays on the record."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    file.refresh_from_db()
    if file.withdrawn_at:
        raise ValidationError(f"{file} has already been withdrawn.", code="withdrawn")
    fed = _cycles_fed_by(file)
    file.withdrawn_at, file.withdrawal_reason = timezone.now(), reason
    file.save(update_fields=["withdrawn_at", "withdrawal_reason"])
    file.inputs.update(withdrawn_at=file.withdrawn_at)
    for cycle in fed:
        with changing(cycle, by=by, why=f"{file} was withdrawn"):
            trail.record("file.withdrawn", file, by=by, reason=reason, within=cycle)
    if not fed:
        trail.record("file.withdrawn", file, by=by, reason=reason)


def replace_file(
    file: SourceFile,
    data: bytes,
    name: str,
    *,
    by: Actor,
    reason: str,
    mappings: Mappings | None = None,
) -> SourceFile:
    """If the new file is refused, the old one stays."""
    preview = preview_file(
        data,
        name,
        by=by,
        cycle=file.cycle,
        partner=file.partner,
        block=Block(file.blocks[0]) if len(file.blocks) == 1 else None,
        mappings=mappings,
        covers=(file.covers_from, file.covers_to) if file.covers_from and file.covers_to else None,
        in_place_of=file,
    )
    prepared = _prepare(data, preview)
    prepared.file.replaces = file
    with tenant_transaction():
        withdraw_file(file, by=by, reason=reason)
        return _store(prepared, mappings or {}, by)


@dataclass(frozen=True, slots=True)
class _Prepared:
    file: SourceFile
    original: Original
    parts: list[FilePart]
    placements: list[Placement]


def _check_choices(cycle: Cycle | None, partner: Partner | None, covers: Period | None) -> None:
    if cycle and partner and cycle.partner_id != partner.pk:
        raise ValidationError({"partner": f"That cycle belongs to {cycle.partner}."})
    if covers:
        first, last = covers
        validate_day(first)
        validate_day(last)
        if last < first or last.year - first.year > MOST_YEARS_COVERED:
            cause = f"Give the earlier day first, and at most {MOST_YEARS_COVERED} years."
            raise ValidationError({"covers": cause})


def _clashes(plan: Plan, cycle: Cycle | None, in_place_of: SourceFile | None) -> Iterator[Problem]:
    """What would stop a partner's files from being assembled, found now and not by a later run."""
    supplied = [each.cycle.pk for each in plan.placements if each.complete and each.cycle.pk]
    inputs = CycleInput.objects.standing().filter(AnyOf("cycle_id", supplied), complete=True)
    beside = set(inputs.values_list("cycle__partner", "file"))
    for partner, listings in plan.parts.items():
        own = list(listings)
        others: list[Listing] = []
        for part in _neighbours(partner, listings).exclude(file=in_place_of):
            (own if (partner.pk, part.file_id) in beside else others).extend(listings_of(part))
        pack = cycle.pack if cycle and cycle.partner_id == partner.pk else None
        try:
            assemble_with(own, others, (pack or partner).procedure)
        except BadInputError as error:
            yield from error.problems


def _neighbours(partner: Partner, listings: list[Listing]) -> QuerySet[FilePart]:
    dates = [entry.row.date for listing in listings for entry in listing.entries]
    near = Q(has_e2b=True) | Q(last_date__gte=min(dates).replace(day=1)) if dates else Q(pk=None)
    return standing_parts(partner).filter(near).select_related("listings")


def _part(partner: Partner, listings: list[Listing]) -> FilePart:
    entries = [entry for listing in listings for entry in listing.entries]
    return FilePart(
        partner=partner,
        listings=Blob.of_json(listings_to_json(listings)),
        last_date=max((entry.row.date for entry in entries), default=None),
        has_e2b=any(entry.envelope for entry in entries),
    )


def _prepare(data: bytes, preview: Preview) -> _Prepared:
    if preview.errors:
        raise BadInputError(preview.errors)
    blocks = {listing.block for listing in preview.listings}
    file = SourceFile(
        name=preview.name,
        sha256=hashlib.sha256(data).hexdigest(),
        size=len(data),
        cycle=preview.cycle,
        partner=preview.partner,
        blocks=[block.value for block in Block if block in blocks],
        mappings=to_stored({b: m for b, m in preview.mappings.items() if b in blocks}),
        rows=sum(len(listing.entries) for listing in preview.listings),
        warnings=[str(problem) for problem in preview.problems[:WARNINGS_KEPT]],
        unplaced=preview.unplaced,
    )
    file.covers_from, file.covers_to = preview.covers or (None, None)
    parts = [_part(partner, listings) for partner, listings in preview.parts.items()]
    return _Prepared(file, sealed(data), parts, preview.placements)


def _store(prepared: _Prepared, mappings: Mappings, by: Actor) -> SourceFile:
    file = prepared.file
    for block, mapping in mappings.items():
        save_mapping(file.partner, block, mapping, by=by)
    same = ("sha256", "cycle", "partner", "blocks", "covers_from", "covers_to")
    twins = SourceFile.objects.filter(withdrawn_at=None, **{n: getattr(file, n) for n in same})
    if twin := twins.first():
        if (twin.mappings, twin.rows) != (file.mappings, file.rows):
            cause = "it has been added with another mapping: replace that file to read it anew"
            raise BadInputError([Problem(file.name, cause)])
        return twin

    prepared.original.save()
    file.original, file.uploaded_by = prepared.original, by.label
    file.save()
    for part in prepared.parts:
        part.file, part.listings = file, part.listings.stored()
    FilePart.objects.bulk_create(prepared.parts)
    after = trail.snapshot(file, "sha256", "size", "blocks", "rows", "unplaced", "replaces")
    by_cycle: dict[tuple[Partner, Period], list[Placement]] = defaultdict(list)
    for placement in prepared.placements:
        by_cycle[placement.partner, (placement.start, placement.end)].append(placement)
    for (partner, period), placements in by_cycle.items():
        cycle = open_cycle(partner, *period, by=by)
        _feed(cycle, file, placements, by)
        trail.record("file.added", file, by=by, after=after, within=cycle)
    if not by_cycle:
        trail.record("file.added", file, by=by, after=after)
    if file.unplaced:  # rows of a signed or skipped month fall to a later cycle, which may be done
        check_again(part.partner_id for part in prepared.parts)
    return file


def _feed(cycle: Cycle, file: SourceFile, placements: list[Placement], by: Actor) -> None:
    with changing(cycle, by=by, why=f"{file} was added"):
        CycleInput.objects.bulk_create(
            CycleInput(
                cycle=cycle,
                file=file,
                block=each.block.value,
                rows=each.rows,
                first_date=each.first_date,
                complete=each.complete,
                added_by=by.label,
            )
            for each in placements
        )
    supplied = [each.block for each in placements if each.complete]
    for declared in cycle.inputs.standing().filter(file=None, block__in=supplied):
        withdraw_declaration(declared, by=by, reason=f"{file} supplies it")


def _cycles_fed_by(file: SourceFile) -> list[Cycle]:
    """Also those opened since it was added, which took its rows by their dates."""
    # A signed June must not hold July's export in place for the few days that they share.
    inputs = file.inputs.exclude(cycle__frozen=True, complete=False)
    fed = set(inputs.values_list("cycle", flat=True))
    ran = Cycle.objects.filter(partner__in=file.parts.values("partner"), frozen=False)
    used = ran.exclude(current_run=None).values_list("pk", "current_run__file_ids")
    fed.update(cycle_id for cycle_id, file_ids in used if file.pk in file_ids)
    return list(Cycle.objects.filter(AnyOf("pk", fed)).order_by("end"))
