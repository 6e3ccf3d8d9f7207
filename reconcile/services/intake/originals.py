"""The bytes of uploaded files, which may hold patient data."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.storage.originals import unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.models import DraftFile, Original, SourceFile

DRAFT_LIFETIME = timedelta(days=1)


def download_original(file: SourceFile, *, by: Actor) -> bytes:
    by.require(Role.ANALYST)
    file.refresh_from_db()
    if file.original is None:
        raise ValidationError(f"The original of {file} has been purged.", code="purged")
    data = unsealed(file.original)
    trail.record("file.downloaded", file, by=by, after={"sha256": file.sha256}, within=file.cycle)
    return data


@tenant_transaction()
def purge_original(file: SourceFile, *, by: Actor, reason: str) -> None:
    """Its digest and rows stay, so no answer changes, and a signed cycle allows it."""
    by.require(Role.OWNER)
    reason = required_text(reason)
    file.refresh_from_db()
    if file.original_id is None:
        raise ValidationError(f"The original of {file} has already been purged.", code="purged")
    _delete([file.original_id])
    file.original, file.purged_at = None, timezone.now()
    file.save(update_fields=["original", "purged_at"])
    before = {"sha256": file.sha256}
    trail.record("file.purged", file, by=by, before=before, reason=reason, within=file.cycle)


@tenant_transaction()
def discard_draft(draft: DraftFile, *, by: Actor) -> None:
    by.require(Role.ANALYST)
    trail.record("draft.discarded", draft, by=by, within=draft.cycle)
    _delete([draft.original_id])


def discard_old_drafts() -> None:
    for draft in DraftFile.objects.filter(uploaded_at__lt=timezone.now() - DRAFT_LIFETIME):
        discard_draft(draft, by=Actor.system("schedule"))


def _delete(ids: list[int]) -> None:
    Original.objects.filter(pk__in=ids).only("pk").delete()
