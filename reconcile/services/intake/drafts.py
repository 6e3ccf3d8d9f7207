"""Files that wait while a person says what they are. A draft takes no part in any run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from django.core.exceptions import ValidationError

from agreements.contract.procedures import Block
from cxr_site.audit import trail
from cxr_site.files.decoding import check_size
from cxr_site.storage.originals import sealed, unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import file_name, optional_text, required_text
from reconcile.formats.listings.corrections import Correction
from reconcile.formats.listings.listing import Side
from reconcile.models import Cycle, DraftFile, SourceFile
from reconcile.services.cycles import status
from reconcile.services.intake import corrections, files
from reconcile.services.intake.mappings import Mappings, from_stored, to_stored
from reconcile.services.intake.originals import discard_draft
from reconcile.services.intake.previews import Preview, Upload, check_covers, preview_uploads

__all__ = ["add_draft", "change_draft", "discard_draft", "preview_draft", "save_draft"]


def save_draft(
    data: bytes, name: str, *, by: Actor, cycle: Cycle | None = None, **said: Any
) -> DraftFile:
    by.require(Role.ANALYST)
    name = file_name(name)
    check_size(len(data), name)
    original = sealed(data)
    with tenant_transaction():
        if cycle:
            status.require_unfrozen(cycle)
        original.save()
        draft = DraftFile.objects.create(
            cycle=cycle, name=name, size=len(data), original=original, uploaded_by=by.label, **said
        )
        trail.record("draft.saved", draft, by=by, after={"size": draft.size}, within=cycle)
    return draft


def save_replacement(
    file: SourceFile, data: bytes, name: str, *, by: Actor, reason: str
) -> DraftFile:
    said = files.in_place_of(file)
    said["covers_from"], said["covers_to"] = said.pop("covers") or (None, None)
    said |= {"block": said["block"] or "", "whose": said["whose"] or ""}
    return save_draft(data, name, by=by, reason=reason, **said)


def change_draft(
    draft: DraftFile, *, by: Actor, block: Block | None = None, mappings: Mappings | None = None
) -> DraftFile:
    """Replaces both choices. With no `block`, the file's headings say what it is."""
    return say(draft, by=by, block=str(block or ""), mappings=to_stored(mappings or {}))


@tenant_transaction()
def say(draft: DraftFile, *, by: Actor, **fields: Any) -> DraftFile:
    by.require(Role.ANALYST)
    if fields.get("covers_from"):
        check_covers(fields["covers_from"], fields["covers_to"])
    if cycle := fields.get("cycle"):
        status.require_unfrozen(cycle)
    before = trail.snapshot(draft, *fields)
    for name, value in fields.items():
        setattr(draft, name, value)
    draft.save(update_fields=fields)
    after = trail.snapshot(draft, *fields)
    trail.record("draft.changed", draft, by=by, before=before, after=after, within=draft.cycle)
    return draft


def correct_cell(draft: DraftFile, correction: Correction, *, by: Actor) -> DraftFile:
    """It takes the place of an earlier one of the same cell. The original stays as it is."""
    text, reason = optional_text(correction.text, "text"), required_text(correction.reason)
    new = replace(correction, text=text, reason=reason)
    others = [
        each
        for each in corrections.from_stored(draft.corrections)
        if replace(each, text=text, reason=reason) != new
    ]
    return say(draft, by=by, corrections=corrections.to_stored([*others, new]))


def preview_draft(draft: DraftFile, *, by: Actor) -> Preview:
    return preview_drafts([draft], by=by)[0]


def preview_drafts(drafts: Sequence[DraftFile], *, by: Actor) -> list[Preview]:
    by.require(Role.ANALYST)
    return preview_uploads([_upload(draft) for draft in drafts], by=by)


def add_draft(draft: DraftFile, *, by: Actor) -> SourceFile:
    return add_drafts([draft], [preview_draft(draft, by=by)], by=by)[0]


def add_drafts(
    drafts: Sequence[DraftFile], previews: Sequence[Preview], *, by: Actor
) -> list[SourceFile]:
    """All of them or none."""
    prepared = files.prepare(previews)
    with tenant_transaction():
        if DraftFile.objects.filter(pk__in=[draft.pk for draft in drafts]).count() < len(drafts):
            raise ValidationError("These files have just been added, or left out.")
        added = files.store(prepared, by=by)
        for draft in drafts:
            discard_draft(draft, by=by)
    return added


def _upload(draft: DraftFile) -> Upload:
    first, last, old = draft.covers_from, draft.covers_to, draft.replaces
    return Upload(
        unsealed(draft.original),
        draft.name,
        cycle=draft.cycle,
        partner=draft.partner,
        month=draft.month,
        block=Block(draft.block) if draft.block else None,
        whose=cast(Side, draft.whose) or None,
        mappings=from_stored(draft.mappings),
        covers=(first, last) if first and last else None,
        all_partners=draft.all_partners,
        replaces=old if old and not old.withdrawn_at else None,
        reason=draft.reason,
        alongside=draft.alongside,
        corrections=corrections.from_stored(draft.corrections),
    )
