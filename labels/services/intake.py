"""Files become versions: read, proposed, confirmed. Either all of them are stored, or none."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePath
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Max, Q
from django.utils import timezone

from agreements.models import Partner, Product
from agreements.services.products import name_product
from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.storage.models import Blob, Original
from cxr_site.storage.originals import sealed, unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import file_name, required_text
from labels.engine import documents as engine
from labels.formats.deviations import read_deviations
from labels.formats.files import read_content, read_label, role_of
from labels.formats.limits import refusal
from labels.formats.proposals import other_language, propose
from labels.models import (
    DEVIATION_LOG,
    LabelDocument,
    LabelDraft,
    LabelRole,
    LabelVersion,
    Medicine,
)
from labels.models.documents import stored_reading
from labels.services import deviations, medicines

MOST_FILES = 60
_SHEETS = (".csv", ".tsv", ".xls", ".xlsx", ".xlsm")
_OPENING = 240  # characters
_LOCAL_NAME = 40
_T = TypeVar("_T")
_U = TypeVar("_U")


@dataclass(frozen=True, slots=True)
class Upload:
    """A file, and what a person says that it is."""

    data: bytes
    name: str
    role: str  # a `LabelRole`, or `DEVIATION_LOG`
    language: str = "en"
    local_name: str = ""  # tells one local label from another: "ch" makes local-ch
    country: str = ""
    partner: Partner | None = None
    dated: date | None = None

    @property
    def stem(self) -> str:
        return stem_of(self.role, self.language, self.local_name or self.country)


@dataclass(frozen=True, slots=True)
class _Read:
    upload: Upload
    original: Original | None = None
    reading: Blob | None = None
    notes: tuple[str, ...] = ()
    log: tuple[engine.Deviation, ...] = ()


def stem_of(role: str, language: str, local_name: str = "") -> str:
    if role == LabelRole.LOCAL:
        return "-".join(["local", *re.findall(r"[^\W_]+", local_name.lower()[:_LOCAL_NAME])])
    is_alone = role in (LabelRole.CCDS, LabelRole.US_PI, DEVIATION_LOG)
    return role if is_alone else f"{role}-{language}"


def save_drafts(
    product: Product | str, files: Sequence[tuple[bytes, str]], *, by: Actor
) -> Medicine:
    """Read each file and propose what it is. A product that is only named is made if need be."""
    by.require(Role.ANALYST)
    if len(files) > MOST_FILES:
        raise ValidationError(f"Upload at most {MOST_FILES} files at once.")
    drafts = _all_or_none(lambda file: _draft(file[0], file_name(file[1])), files)
    with tenant_transaction():
        if isinstance(product, str):
            product = name_product(product, product, by=by)
        medicine = medicines.medicine_of(product, by=by)
        discard(medicine.drafts.filter(name__in=[draft.name for draft in drafts]), by=by)
        for draft in drafts:
            draft.original.save()
            draft.medicine = medicine
            draft.save()
    return medicine


@tenant_transaction()
def discard(drafts: Iterable[LabelDraft], *, by: Actor) -> None:
    by.require(Role.ANALYST)
    Original.objects.filter(pk__in=[draft.original_id for draft in drafts]).only("pk").delete()


def data_of(draft: LabelDraft) -> bytes:
    return unsealed(draft.original)


def add_files(
    product: Product, uploads: Sequence[Upload], *, by: Actor, drafts: Sequence[LabelDraft] = ()
) -> list[LabelVersion]:
    """Gives the new versions: a file that is already its document's current version makes none.

    `drafts` are those that the uploads came from, or that were left out.
    """
    by.require(Role.ANALYST)
    uploads = [replace(upload, name=file_name(upload.name)) for upload in uploads]
    _require_one_each(uploads)
    files = _all_or_none(_read, uploads)
    with tenant_transaction():
        if LabelDraft.objects.filter(pk__in=[each.pk for each in drafts]).count() < len(drafts):
            raise ConflictError("These files have been added or discarded since you saw them.")
        discard(drafts, by=by)
        medicine, now = medicines.medicine_of(product, by=by), timezone.now()
        versions, has_changed = [], False
        for file in files:
            if file.upload.role == DEVIATION_LOG:
                has_changed |= deviations.replace_log(medicine, file.log, file.upload.name, by=by)
            elif version := _version(medicine, file, by):
                version.uploaded_at = now  # one upload is one moment: none of its files came first
                versions.append(_stored(version, by))
        if versions or has_changed:
            medicines.queue_check(medicine)
    return versions


@tenant_transaction()
def withdraw_version(version: LabelVersion, *, by: Actor, reason: str) -> None:
    """The version before it is in force again. With none, the document leaves the set."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    version = LabelVersion.objects.select_related("document__medicine").get(pk=version.pk)
    document = version.document
    if document.current_id != version.pk:
        raise ConflictError(f"Only the current version of {document} can be withdrawn.")
    version.withdrawn_at, document.current = timezone.now(), version.previous
    version.save(update_fields=["withdrawn_at"])
    document.save(update_fields=["current"])
    trail.record("label_version.withdrawn", version, by=by, reason=reason, within=document.medicine)
    medicines.queue_check(document.medicine)


@tenant_transaction()
def redate_version(version: LabelVersion, *, by: Actor, dated: date, reason: str) -> None:
    """Corrects the day from which it is in force, and so the days that each change took."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    version = LabelVersion.objects.select_related("document").get(pk=version.pk)
    medicine = medicines.unfrozen(version.document.medicine_id)
    if version.withdrawn_at:
        raise ConflictError(f"Version {version.number} has been withdrawn.")
    if dated > current_tenant().today():
        raise ValidationError({"dated": "That day is still to come."})
    is_out_of_order = Q(number__lt=version.number, dated__gt=dated)
    is_out_of_order |= Q(number__gt=version.number, dated__lt=dated)
    if other := version.document.versions.filter(is_out_of_order, withdrawn_at=None).first():
        cause = f"Version {other.number} is in force from {other.dated}: keep them in order."
        raise ValidationError({"dated": cause})
    if dated != version.dated:
        details: dict[str, Any] = {"before": trail.snapshot(version, "dated"), "reason": reason}
        version.dated = dated
        version.save(update_fields=["dated"])
        details["after"] = trail.snapshot(version, "dated")
        trail.record("label_version.redated", version, by=by, within=medicine, **details)
        medicines.queue_check(medicine)


@tenant_transaction()
def retire_document(document: LabelDocument, *, by: Actor, reason: str) -> None:
    """For a label that is no longer in use. Its versions stay, and a new one brings it back."""
    by.require(Role.ANALYST)
    reason = required_text(reason)
    if not LabelDocument.objects.filter(pk=document.pk).exclude(current=None).update(current=None):
        raise ConflictError(f"{document} is already out of the set.")
    trail.record("label.retired", document, by=by, reason=reason, within=document.medicine)
    medicines.queue_check(document.medicine)


def download_original(version: LabelVersion, *, by: Actor) -> bytes:
    by.require(Role.VIEWER)
    trail.record("label_version.downloaded", version, by=by, within=version.document.medicine)
    return unsealed(version.original)


def _all_or_none(read: Callable[[_T], _U], files: Iterable[_T]) -> list[_U]:
    done, problems = [], list[Problem]()
    for file in files:
        try:
            done.append(read(file))
        except BadInputError as error:
            problems += error.problems
    if problems:
        raise BadInputError(problems)
    return done


def _draft(data: bytes, name: str) -> LabelDraft:
    draft, path = LabelDraft(name=name, original=sealed(data)), PurePath(name.lower())
    if path.suffix in _SHEETS:
        draft.opening = ", ".join(line.id for line in read_deviations(data, name))[:_OPENING]
        draft.role, draft.why = DEVIATION_LOG, "has a deviation log's columns"
        return draft
    content = read_content(data, name)
    proposal = propose(content)
    draft.role, draft.language, draft.why = proposal.role, proposal.language, proposal.why
    named = role_of(path.stem)
    if named and named[0] != proposal.role and engine.Role.LOCAL in (proposal.role, named[0]):
        draft.role, draft.why = named[0], "is named so"
    draft.opening = " / ".join(each.words for each in content.blocks[:8] if each.words)[:_OPENING]
    return draft


def _require_one_each(uploads: Sequence[Upload]) -> None:
    first: dict[str, Upload] = {}
    today = current_tenant().today()
    for upload in uploads:
        if not re.fullmatch("[a-z]{2}", upload.language) and upload.role != DEVIATION_LOG:
            raise refusal(upload.name, "needs its language, as two letters such as en")
        if upload.stem == LabelRole.LOCAL:
            raise refusal(upload.name, "is a local label, so it needs a country or a short name")
        if upload.dated and upload.dated > today:
            raise refusal(upload.name, "cannot be in force from a day that is still to come")
        if (other := first.setdefault(upload.stem, upload)) is not upload:
            raise refusal(upload.name, f"would be {upload.stem}, as {other.name} is: add one")


def _read(upload: Upload) -> _Read:
    if upload.role == DEVIATION_LOG:
        return _Read(upload, log=read_deviations(upload.data, upload.name))
    role = engine.Role(upload.role)
    documents = read_label(upload.data, upload.name, upload.stem, role, upload.language)
    if found := other_language(documents, upload.language):
        cause = f"reads as the language “{found}”, not “{upload.language}”"
        raise refusal(upload.name, f"{cause}: correct its language, or upload the right file")
    notes = tuple(note for document in documents for note in document.notes)
    return _Read(upload, sealed(upload.data), stored_reading(documents), notes)


def _version(medicine: Medicine, file: _Read, by: Actor) -> LabelVersion | None:
    upload = file.upload
    assert file.original
    assert file.reading
    document, _ = medicine.documents.get_or_create(
        name=upload.stem, defaults={"role": upload.role, "language": upload.language}
    )
    given: dict[str, Any] = {
        key: getattr(upload, key) for key in ("language", "country", "partner")
    }
    medicines.change_document(document, by=by, **{k: v for k, v in given.items() if v})
    sha256, previous = hashlib.sha256(upload.data).hexdigest(), document.current
    if previous and (previous.sha256, previous.reading.sha256) == (sha256, file.reading.sha256):
        return None
    dated = upload.dated or current_tenant().today()
    if previous and dated < previous.dated:
        cause = f"is dated before {previous}, in force from {previous.dated}"
        raise refusal(
            upload.name, f"{cause}: correct this date, or that one on the document's page"
        )
    file.original.save()
    return LabelVersion(
        document=document,
        number=(document.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        dated=dated,
        name=upload.name,
        sha256=sha256,
        size=len(upload.data),
        original=file.original,
        reading=file.reading.stored(),
        notes=list(file.notes),
        previous=previous or document.versions.filter(withdrawn_at=None).first(),
        uploaded_by=str(by),
    )


def _stored(version: LabelVersion, by: Actor) -> LabelVersion:
    version.save()
    document = version.document
    document.current = version
    document.save(update_fields=["current"])
    after = trail.snapshot(version, "name", "sha256", "dated") | {"document": document.name}
    trail.record("label_version.added", version, by=by, after=after, within=document.medicine)
    return version
