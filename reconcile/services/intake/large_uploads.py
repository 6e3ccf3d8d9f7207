"""Adding large files as a job, so that no request has to last that long."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied, ValidationError

from cxr_site.accounts.models import User
from cxr_site.errors import ConflictError
from cxr_site.files.problems import BadInputError
from cxr_site.jobs import queue
from cxr_site.jobs.models import UNFINISHED, Job
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.models import DraftFile
from reconcile.services.intake.drafts import preview_drafts
from reconcile.services.intake.forecasts import foretell
from reconcile.services.intake.questions import questions_about, still_open
from reconcile.services.intake.uploads import add_and_run

JOB_KIND = "reconcile.add_files"
LARGE_BYTES = 2_000_000


def is_large(drafts: Sequence[DraftFile]) -> bool:
    return sum(draft.size for draft in drafts) > LARGE_BYTES


def job_for(drafts: Sequence[DraftFile]) -> Job | None:
    """The last that was asked to add the first of them."""
    return Job.objects.filter(kind=JOB_KIND, payload__drafts__0=drafts[0].pk).last()


@tenant_transaction()
def add_later(drafts: Sequence[DraftFile], *, by: Actor) -> Job:
    by.require(Role.ANALYST)
    if (job := job_for(drafts)) and job.status in UNFINISHED:
        return job
    payload = {"drafts": [each.pk for each in drafts], "user": by.user and by.user.pk}
    return queue.enqueue(JOB_KIND, payload | {"stage": "Waiting to start"})


def add(job: Job) -> None:
    drafts = list(DraftFile.objects.filter(pk__in=job.payload["drafts"]))
    if not drafts:
        return  # an earlier attempt added them, or they were left out
    try:
        if len(drafts) < len(job.payload["drafts"]):
            raise ValidationError("One of the files was left out meanwhile.")
        by = Actor.for_user(User.objects.get(pk=job.payload["user"]))
        _report(job, "Reading the files")
        previews = preview_drafts(drafts, by=by)
        if still_open(questions_about(previews, foretell(previews)), drafts):
            raise ValidationError("A question is still open.")
        rows = sum(len(each.entries) for preview in previews for each in preview.listings)
        _report(job, f"Storing {rows:,} rows")
        add_and_run(drafts, by=by, previews=previews)
    except ValidationError as refusal:
        raise queue.JobFailedError(" ".join(refusal.messages)) from refusal
    except (BadInputError, ConflictError, PermissionDenied) as refusal:
        raise queue.JobFailedError(str(refusal)) from refusal


def _report(job: Job, stage: str) -> None:
    with queue.holding(job):
        Job.objects.filter(pk=job.pk).update(payload=job.payload | {"stage": stage})
