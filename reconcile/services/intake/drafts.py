"""Files that wait while a person says what they are. A draft takes no part in any run."""

from agreements.contract.procedures import Block
from cxr_site.audit import trail
from cxr_site.files.decoding import check_size
from cxr_site.storage.originals import sealed, unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import file_name
from reconcile.models import Cycle, DraftFile, SourceFile
from reconcile.services.cycles import status
from reconcile.services.intake.files import Preview, add_file, preview_file
from reconcile.services.intake.mappings import Mappings, from_stored, to_stored
from reconcile.services.intake.originals import discard_draft

__all__ = ["add_draft", "change_draft", "discard_draft", "preview_draft", "save_draft"]


def save_draft(data: bytes, name: str, *, by: Actor, cycle: Cycle | None = None) -> DraftFile:
    by.require(Role.ANALYST)
    name = file_name(name)
    check_size(len(data), name)
    original = sealed(data)
    with tenant_transaction():
        if cycle:
            status.require_unfrozen(cycle)
        original.save()
        draft = DraftFile.objects.create(
            cycle=cycle, name=name, size=len(data), original=original, uploaded_by=by.label
        )
        trail.record("draft.saved", draft, by=by, after={"size": draft.size}, within=cycle)
    return draft


@tenant_transaction()
def change_draft(
    draft: DraftFile, *, by: Actor, block: Block | None = None, mappings: Mappings | None = None
) -> DraftFile:
    """Replaces both choices. With no `block`, the file's headings say what it is."""
    by.require(Role.ANALYST)
    before = trail.snapshot(draft, "block", "mappings")
    draft.block, draft.mappings = str(block or ""), to_stored(mappings or {})
    draft.save(update_fields=["block", "mappings"])
    after = trail.snapshot(draft, "block", "mappings")
    trail.record("draft.changed", draft, by=by, before=before, after=after, within=draft.cycle)
    return draft


def preview_draft(draft: DraftFile, *, by: Actor) -> Preview:
    by.require(Role.ANALYST)
    block, mappings = _choices(draft)
    data = unsealed(draft.original)
    return preview_file(data, draft.name, by=by, cycle=draft.cycle, block=block, mappings=mappings)


def add_draft(draft: DraftFile, *, by: Actor) -> SourceFile:
    by.require(Role.ANALYST)
    block, mappings = _choices(draft)
    data = unsealed(draft.original)
    file = add_file(data, draft.name, by=by, cycle=draft.cycle, block=block, mappings=mappings)
    discard_draft(draft, by=by)
    return file


def _choices(draft: DraftFile) -> tuple[Block | None, Mappings]:
    return Block(draft.block) if draft.block else None, from_stored(draft.mappings)
