"""Adding, withdrawing and replacing the files from which packs are assembled."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from agreements.contract.procedures import BLOCK_NAMES, Block
from agreements.models import Partner
from cxr_site.audit import trail
from cxr_site.desk.wording import listed
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.storage.lookups import AnyOf
from cxr_site.storage.originals import sealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.text import heading_key
from cxr_site.typed_text import required_text
from reconcile.formats.listings.listing import Listing
from reconcile.formats.listings.mapping import CHECKED, ListingMapping
from reconcile.models import Cycle, Original, SourceFile
from reconcile.services.cycles.lifecycle import changing
from reconcile.services.cycles.periods import Period
from reconcile.services.intake import corrections, doubts, misfiling, replies, shares
from reconcile.services.intake.forecasts import taken_on_trust
from reconcile.services.intake.mappings import Mappings, save_mapping, saved_mappings, to_stored
from reconcile.services.intake.previews import (
    MANY,
    THEIRS,
    Preview,
    Upload,
    named_partner,
    preview_uploads,
)
from reconcile.services.intake.routing import names_partners
from reconcile.services.runs.new_terms import check_again

WARNINGS_KEPT = 100
_WHOSE = {True: "the partner's own list", False: "our own list"}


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
    **choices: Any,
) -> SourceFile:
    """All of the file or none. It feeds every cycle that it touches. `Upload` has the choices."""
    given = {"block": block, "mappings": mappings, "covers": covers} | choices
    return add_files([(name, data)], by=by, cycle=cycle, partner=partner, **given)[0]


def add_files(files: Sequence[tuple[str, bytes]], *, by: Actor, **choices: Any) -> list[SourceFile]:
    """All of them or none."""
    previews = preview_uploads([Upload(data, name, **choices) for name, data in files], by=by)
    return store(prepare(previews), by=by)


def replace_file(
    file: SourceFile,
    data: bytes,
    name: str,
    *,
    by: Actor,
    reason: str,
    mappings: Mappings | None = None,
    checked: Sequence[str] = (),
) -> SourceFile:
    """If the new file is refused, the old one stays."""
    choices: dict[str, Any] = in_place_of(file) | {"checked": checked}
    return add_file(data, name, by=by, mappings=mappings, reason=reason, **choices)


def in_place_of(file: SourceFile) -> dict[str, Any]:
    """The choices of an `Upload` that replaces this file."""
    covers = file.covers_from, file.covers_to
    return {
        "replaces": file,
        "cycle": file.cycle,
        "partner": file.partner,
        "block": Block(file.blocks[0]) if len(file.blocks) == 1 else None,
        "whose": "partner" if set(file.blocks) == set(THEIRS) else None,
        "covers": covers if all(covers) else None,
        "all_partners": file.all_partners,
    }


@tenant_transaction()
def withdraw_file(file: SourceFile, *, by: Actor, reason: str) -> None:
    """Its rows leave every cycle. The file stays on the record."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    file.refresh_from_db()
    if file.withdrawn_at:
        raise ValidationError(f"{file} has already been withdrawn.", code="withdrawn")
    fed = cycles_fed_by(file)
    with shares.revising(file.shares.all(), by=by, why=f"{file} was withdrawn"):
        file.withdrawn_at, file.withdrawal_reason = timezone.now(), reason
        file.save(update_fields=["withdrawn_at", "withdrawal_reason"])
        file.inputs.update(withdrawn_at=file.withdrawn_at)
    for cycle in fed:
        with changing(cycle, by=by, why=f"{file} was withdrawn"):
            trail.record("file.withdrawn", file, by=by, reason=reason, within=cycle)
    if not fed:
        trail.record("file.withdrawn", file, by=by, reason=reason)
    _check_copies_of(file)


def _check_copies_of(file: SourceFile) -> None:
    if partner_ids := misfiling.partners_with_a_copy(file):
        check_again(partner_ids)


def cycles_fed_by(file: SourceFile) -> list[Cycle]:
    """Also those opened since it was added, which took its rows by their dates."""
    # A signed June must not hold July's export in place for the few days that they share.
    inputs = file.inputs.standing().exclude(cycle__frozen=True, complete=False)
    fed = set(inputs.values_list("cycle", flat=True))
    ran = Cycle.objects.filter(partner__in=file.parts.values("partner"), frozen=False)
    used = ran.exclude(current_run=None).values_list("pk", "current_run__file_ids")
    fed.update(cycle_id for cycle_id, file_ids in used if file.pk in file_ids)
    cycles = Cycle.objects.filter(AnyOf("pk", fed)).select_related("partner")
    return list(cycles.order_by("end", "partner__code"))


@dataclass(frozen=True, slots=True)
class Prepared:
    preview: Preview
    file: SourceFile
    original: Original
    rows: shares.Packed


def prepare(previews: Sequence[Preview]) -> list[Prepared]:
    """Refuses all if one has an error. Compresses and encrypts, so call it before a transaction."""
    errors = [error for preview in previews for error in preview.errors]
    for preview in previews:
        if old := preview.corrects:
            cause = (
                f"it changes or leaves out rows of {old}: "
                "replace that file, or say that this one goes alongside it"
            )
            errors.append(Problem(preview.name, cause))
        cause = (
            "is a PDF, whose rows a person must check first: give it to the desk's Upload page, "
            "or preview it through the API, and answer its question"
        )
        errors += [Problem(each.file, cause) for each in preview.listings if each.needs_checking]
    if errors:
        raise BadInputError(errors)
    return [
        Prepared(each, _file(each, doubted), sealed(each.upload.data), shares.Packed.of(each.plan))
        for each, doubted in zip(previews, taken_on_trust(previews), strict=True)
    ]


@tenant_transaction()
def store(prepared: Iterable[Prepared], *, by: Actor) -> list[SourceFile]:
    """The one way in for listings: the desk, the API and the admin all end here."""
    by.require(Role.ANALYST)
    return [_store(each, by) for each in prepared]


def _file(preview: Preview, doubted: Sequence[Listing]) -> SourceFile:
    listings, upload = preview.listings, preview.upload
    blocks = {listing.block for listing in listings}
    set_aside: Counter[str] = Counter()
    for lines in (lines for listing in listings for lines in listing.set_aside):
        set_aside[lines.reason] += len(lines.lines)
    questions = [str(question) for listing in listings for question in listing.open_questions]
    questions += [
        f"{each.name}: it was taken for {_WHOSE[each.block in THEIRS]}, and nothing in it says so."
        for each in doubted
    ]
    if not any(map(names_partners, listings)):
        questions += misfiling.title_doubts(preview.name, preview.partner, named_partner(listings))
    file = SourceFile(
        name=preview.name,
        sha256=hashlib.sha256(upload.data).hexdigest(),
        size=len(upload.data),
        cycle=preview.cycle,
        partner=preview.partner,
        all_partners=bool(upload.all_partners),
        blocks=[block.value for block in Block if block in blocks],
        mappings=to_stored({b: m for b, m in preview.mappings.items() if b in blocks}),
        rows=sum(len(listing.entries) for listing in listings),
        corrections=corrections.to_stored(upload.corrections),
        set_aside=[list(each) for each in set_aside.items()],
        warnings=[str(problem) for problem in preview.problems[:WARNINGS_KEPT]],
        questions=list(dict.fromkeys(questions)),
        unplaced=preview.unplaced,
    )
    file.covers_from, file.covers_to = preview.covers or (None, None)
    return file


def _store(prepared: Prepared, by: Actor) -> SourceFile:
    preview, file = prepared.preview, prepared.file
    upload = preview.upload
    for block, mapping in (upload.mappings or {}).items():
        save_mapping(file.partner, block, _with_other_replies(preview, block, mapping), by=by)
    _remember_layout(preview, file, by)
    # Looked for again, because a double click adds it twice at once.
    standing = SourceFile.objects.filter(
        withdrawn_at=None, sha256=file.sha256, partner=file.partner
    )
    if upload.replaces:
        file.replaces = upload.replaces
        withdraw_file(upload.replaces, by=by, reason=upload.reason)
    for twin in standing.filter(Q(cycle=file.cycle) | Q(cycle=None)):
        doubts.store_old_shares(twin)
        if _reads_the_same(twin, prepared):
            if _supplies_as_much(twin, prepared):
                return twin
        # One workbook may be added once for each of its sheets, and a nil return every month.
        elif twin.rows and (set(twin.blocks) & set(file.blocks) or len(preview.listings) == 1):
            file.replaces = file.replaces or twin
            withdraw_file(twin, by=by, reason="It was added again, and read anew")

    prepared.original.save()
    file.original, file.uploaded_by = prepared.original, by.label
    file.save()
    after = trail.snapshot(file, "sha256", "size", "blocks", "rows", "unplaced", "replaces")
    after |= {"corrections": file.corrections} if file.corrections else {}
    asked = (question for listing in preview.listings for question in listing.questions)
    if checked := [question.where for question in asked if question.reply == CHECKED]:
        after["checked"] = checked
    fed = shares.hand_out(file, prepared.rows, current_tenant().today(), by=by)
    for cycle in fed:
        trail.record("file.added", file, by=by, after=after, within=cycle)
    if not fed:
        trail.record("file.added", file, by=by, after=after)
    _check_copies_of(file)
    if any(not went.is_at_home for went in preview.plan.account):
        # Rows of a signed or skipped month fall to a later cycle, which may be done.
        check_again(partner.pk for partner in preview.parts)
    return file


def _with_other_replies(preview: Preview, block: Block, mapping: ListingMapping) -> ListingMapping:
    """Two exports may share a listing's mapping, and each has its own columns."""
    own = {heading_key(column.heading) for each in preview.listings for column in each.columns}
    saved = saved_mappings(preview.partner).get(block, mapping).replies
    others = {heading: reply for heading, reply in saved.items() if heading_key(heading) not in own}
    return replace(mapping, replies=others | mapping.replies)


def _reads_the_same(twin: SourceFile, prepared: Prepared) -> bool:
    same = ("blocks", "mappings", "rows", "questions", "all_partners", "corrections")
    rows: Counter[object] = Counter()
    for share in twin.shares.all():
        rows[share.partner_id, share.block] += sum(share.days.values())
    for share in prepared.preview.plan.shares:
        rows[share.partner_id, share.block] -= sum(share.days.values())
    is_alike = all(getattr(twin, name) == getattr(prepared.file, name) for name in same)
    return is_alike and not any(rows.values())


def _supplies_as_much(twin: SourceFile, prepared: Prepared) -> bool:
    file, placements = prepared.file, prepared.preview.placements
    supplied = set(twin.inputs.standing().filter(complete=True).values_list("cycle", "block"))
    wanted = {(each.cycle.pk, each.block) for each in placements if each.complete}
    covers = file.covers_from, file.covers_to
    return wanted <= supplied and covers in ((None, None), (twin.covers_from, twin.covers_to))


def _remember_layout(preview: Preview, file: SourceFile, by: Actor) -> None:
    upload, partner = preview.upload, file.partner
    is_theirs = set(file.blocks) <= set(THEIRS) and not preview.of_unknown_side
    is_said = upload.block or upload.whose or upload.all_partners is not None
    dates = next((each.date_order for each in preview.listings if each.date_order), upload.dates)
    tables = [each for each in preview.listings if each.block]
    from_0 = upload.counts_from_0 or all(each.counts_from_0 for each in tables)
    if not (preview.shape and (is_said or is_theirs or dates or from_0)):
        return
    stem = replies.stem_of(file.name)
    holds = listed([BLOCK_NAMES[Block(block)].lower() for block in file.blocks])
    whom = f"{partner}" if partner else "all partners" if file.all_partners else "those it names"
    replies.remember(
        replies.Kind.LAYOUT,
        f"{preview.shape} {partner.pk if partner else 0} {stem}",
        f"A file like {file} holds {holds}, for {whom}",
        by=by,
        stem=stem,
        dates=dates,
        counts_from_0=from_0,
        partner=partner and partner.pk,
        block=upload.block or "",
        whose=upload.whose or "",
        blocks=file.blocks,
        all_partners=None if partner else upload.all_partners,
        partners=min(MANY, len({name for each in preview.listings for name in each.partners})),
    )
