"""The files of letters, replies and evidence."""

import hashlib
from typing import Any

from django.core.exceptions import ValidationError

from cxr_site.audit import trail
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.storage.models import Original
from cxr_site.storage.originals import sealed, unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.typed_text import file_name
from reconcile.correspondence.models import Evidence, Filed, Letter, PartnerReply

MOST_MEGABYTES = 25

File = tuple[bytes, str]  # its content and its name


def checked(file: File) -> File:
    data, name = file[0], file_name(file[1])
    if not data:
        raise BadInputError([Problem(name, "is empty")])
    if len(data) > MOST_MEGABYTES * 2**20:
        raise BadInputError([Problem(name, f"is larger than the limit of {MOST_MEGABYTES} MB")])
    return data, name


def stored(file: File | None) -> dict[str, Any]:
    """The fields of a `Filed` row. Call it in the transaction that saves the row."""
    if file is None:
        return {}
    data, name = file
    (original := sealed(data)).save()
    sha256 = hashlib.sha256(data).hexdigest()
    return {"file_name": name, "sha256": sha256, "size": len(data), "original": original}


def content_of(row: Filed) -> bytes:
    if row.original is None:
        raise ValidationError("No file is held for this.", code="purged")
    return unsealed(row.original)


def download_file(row: Letter | PartnerReply | Evidence, *, by: Actor) -> File:
    """Not for a viewer: a file may hold patient data, and a letter holds a link that works."""
    by.require(Role.ANALYST)
    data, after = content_of(row), {"sha256": row.sha256}
    trail.record("correspondence.downloaded", row, by=by, after=after, within=row.cycle)
    return data, row.file_name


def delete_file(row: Filed) -> None:
    Original.objects.filter(pk=row.original_id or 0).only("pk").delete()
    row.original = None
