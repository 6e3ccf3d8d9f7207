"""Reading and adding large files as jobs, so that no request has to last that long."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError

from agreements.contract.procedures import Block
from agreements.models import Partner
from cxr_site.accounts.models import User
from cxr_site.audit.trail import UNSTORABLE
from cxr_site.errors import ConflictError
from cxr_site.files.decoding import check_size
from cxr_site.files.problems import BadInputError
from cxr_site.jobs import queue
from cxr_site.jobs.models import UNFINISHED, Job
from cxr_site.storage.originals import sealed, unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.models import ApiKey
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import file_name
from reconcile.models import Cycle, DraftFile, Original
from reconcile.services.intake import files
from reconcile.services.intake.drafts import preview_drafts
from reconcile.services.intake.forecasts import foretell
from reconcile.services.intake.mappings import from_stored, to_stored
from reconcile.services.intake.previews import Preview, Upload, preview_uploads
from reconcile.services.intake.questions import questions_about, still_open
from reconcile.services.intake.uploads import add_and_run

JOB_KIND = "reconcile.add_files"
READING_KIND = "reconcile.read_files"  # for the check page
UPLOAD_KIND = "reconcile.add_upload"  # a program's, which nobody checks
LARGE_BYTES = 2_000_000

_PLAIN_CHOICES = ("whose", "all_partners", "alongside", "checked")


def is_large(drafts: Sequence[DraftFile]) -> bool:
    return sum(draft.size for draft in drafts) > LARGE_BYTES


def job_for(drafts: Sequence[DraftFile]) -> Job | None:
    """The last that was asked to read or add the first of them."""
    return Job.objects.filter(status__in=Job.Status, lane=_lane(drafts)).last()


def add_later(drafts: Sequence[DraftFile], *, by: Actor) -> Job:
    return _queue(JOB_KIND, drafts, by, {})


def read_later(drafts: Sequence[DraftFile], *, by: Actor, **more: Any) -> Job:
    return _queue(READING_KIND, drafts, by, more)


def add(job: Job) -> None:
    if not (drafts := drafts_of(job)):
        return  # an earlier attempt added them, or they were left out
    with refusals_end_it():
        if len(drafts) < len(job.payload["drafts"]):
            raise ValidationError("One of the files was left out meanwhile.")
        by = actor_of(job)
        report(job, "Reading the files")
        previews = preview_drafts(drafts, by=by)
        if still_open(questions_about(previews, foretell(previews)), drafts):
            raise ValidationError("A question is still open.")
        _report_storing(job, previews)
        add_and_run(drafts, by=by, previews=previews)


def upload_later(upload: Upload, *, by: Actor) -> Job:
    """What `files.add_file` does. The job's payload gains the `file`, or the `causes`."""
    by.require(Role.ANALYST)
    name = file_name(upload.name)
    check_size(len(upload.data), name)
    original = sealed(upload.data)
    payload = {each: getattr(upload, each) for each in _PLAIN_CHOICES} | {
        "name": name,
        "cycle": upload.cycle and upload.cycle.pk,
        "partner": upload.partner and upload.partner.pk,
        "block": upload.block,
        "mappings": to_stored(upload.mappings or {}),
        "covers": [day.isoformat() for day in upload.covers or ()],
    }
    with tenant_transaction():
        original.save()
        payload |= _asked_by(by) | {"original": original.pk}
        # One after another, so that each is compared with those before it.
        return queue.enqueue(UPLOAD_KIND, payload, lane="uploads", rank=original.pk)


def add_upload(job: Job) -> None:
    with refusals_end_it():
        by = actor_of(job)
        report(job, "Reading the file")
        try:
            previews = preview_uploads([_upload(job.payload)], by=by)
            _report_storing(job, previews)
            prepared = files.prepare(previews)
        except BadInputError as refusal:
            causes = [(_storable(each.where), _storable(each.message)) for each in refusal.problems]
            report(job, "Refused", causes=causes)
            raise
        with queue.finishing(job):
            (file,) = files.store(prepared, by=by)
            report(job, "Added", file=file.pk)
            drop_upload(job)


def drop_upload(job: Job) -> None:
    Original.objects.filter(pk=job.payload["original"]).only("pk").delete()


def drafts_of(job: Job) -> list[DraftFile]:
    return list(DraftFile.objects.filter(pk__in=job.payload["drafts"]))


def actor_of(job: Job) -> Actor:
    if key := job.payload.get("key"):
        return Actor.for_key(ApiKey.objects.get(pk=key))
    return Actor.for_user(User.objects.get(pk=job.payload["user"]))


def report(job: Job, stage: str, **more: Any) -> None:
    with queue.holding(job):
        Job.objects.filter(pk=job.pk).update(payload=job.payload | {"stage": stage} | more)


@contextmanager
def refusals_end_it() -> Iterator[None]:
    try:
        yield
    except ValidationError as refusal:
        raise queue.JobFailedError(_storable(" ".join(refusal.messages))) from refusal
    except (BadInputError, ConflictError, PermissionDenied) as refusal:
        raise queue.JobFailedError(_storable(str(refusal))) from refusal


@tenant_transaction()
def _queue(kind: str, drafts: Sequence[DraftFile], by: Actor, more: dict[str, Any]) -> Job:
    by.require(Role.ANALYST)
    last = job_for(drafts)
    if last and last.kind == JOB_KIND and last.status in UNFINISHED:
        return last
    payload = _asked_by(by) | {"drafts": [each.pk for each in drafts]} | more
    return queue.enqueue(kind, payload, lane=_lane(drafts), rank=last.rank + 1 if last else 0)


def _storable(cause: str) -> str:
    """A cause may quote its file, and PostgreSQL stores no NUL."""
    return UNSTORABLE.sub("\ufffd", cause)


def _lane(drafts: Sequence[DraftFile]) -> str:
    return f"draft {drafts[0].pk}"


def _asked_by(by: Actor) -> dict[str, Any]:
    user, key = by.user and by.user.pk, by.api_key and by.api_key.pk
    return {"user": user, "key": key, "stage": "Waiting to start"}


def _report_storing(job: Job, previews: Sequence[Preview]) -> None:
    rows = sum(len(each.entries) for preview in previews for each in preview.listings)
    report(job, f"Storing {rows:,} rows")


def _upload(said: dict[str, Any]) -> Upload:
    cycle = Cycle.objects.filter(pk=said["cycle"]).first()
    partner = Partner.objects.filter(pk=said["partner"]).first()
    if (said["cycle"] and not cycle) or (said["partner"] and not partner):
        raise ValidationError("Its cycle or partner was removed meanwhile.")
    days = [date.fromisoformat(day) for day in said["covers"]]
    return Upload(
        unsealed(Original.objects.get(pk=said["original"])),
        said["name"],
        cycle,
        partner,
        block=Block(said["block"]) if said["block"] else None,
        mappings=from_stored(said["mappings"]),
        covers=(days[0], days[1]) if days else None,
        **{each: said[each] for each in _PLAIN_CHOICES},
    )
