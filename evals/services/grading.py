"""Grading runs in the background, behind the runs that bind.

Unasked, a tenant has at most one grading job, queued only when none of its runs is waiting. Each
queues the next as it ends, so month end waits for one cycle's grading at the most.
"""

from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef

from cxr_site.audit import trail
from cxr_site.errors import ConflictError, ReaderError
from cxr_site.jobs import queue
from cxr_site.jobs.models import UNFINISHED
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from evals.arms.paid import PAID_ARMS
from evals.arms.protocol import RunStoppedError
from evals.models import Grade
from evals.services.attempts import PRODUCT, SHADOW, WHOLE_PACK, Trial, Tried
from evals.services.marks import Standard, mark
from evals.services.settings import shadow_reader
from reconcile.engine.serialisation import to_json
from reconcile.models import Blob, Cycle, Job, Run
from reconcile.readers.hosted import Estimate, dollars

JOB_KIND = "evals.grade"
MOST_ROWS_UNASKED = 5_000


def grade_next(**signal: Any) -> None:
    """Call it in a tenant transaction. It receives `run_finished`."""
    _queue_next(after=None)


@tenant_transaction()
def request_grading(run: Run, *, by: Actor) -> Grade:
    """The free arms, and then the shadow reader if there is one."""
    by.require(Role.ANALYST)
    _require_answer(run)
    return _queue(run, PRODUCT)


def estimate(run: Run, arm: str) -> Estimate:
    _require_answer(run)
    if arm not in PAID_ARMS:
        raise ValidationError({"arm": f"Choose {' or '.join(PAID_ARMS)}."})
    try:
        return Trial(run).estimate(arm)
    except ReaderError as error:
        raise ConflictError(str(error)) from None


def ask_hosted(run: Run, arm: str, *, by: Actor, at_most: Decimal) -> Grade:
    """`at_most` is the worst case of the estimate that the caller has seen."""
    by.require(Role.ANALYST)
    ceiling = estimate(run, arm).ceiling
    if ceiling is None:
        raise ConflictError("The price file does not cover so long a prompt.")
    if ceiling > at_most:
        raise ConflictError(f"This could cost {dollars(ceiling)}, which is more than you accepted.")
    with tenant_transaction():
        grade = _queue(run, arm)
        after = {"arm": arm, "run": run.pk, "at_most": f"{ceiling:f}"}
        trail.record("hosted_model.asked", grade, by=by, after=after, within=run.cycle)
    return grade


def execute(job: Job) -> None:
    grade = Grade.objects.select_related("run").get(pk=job.payload["grade"])
    try:
        results = _try(grade)
    except ReaderError as error:
        raise queue.JobFailedError(str(error)) from error
    except RunStoppedError as error:
        raise queue.JobFailedError(f"No more calls were made: {error}.") from error
    blobs = {arm: Blob.of_json(to_json(tried.attempt)) for arm, tried in results.items()}
    with queue.finishing(job):
        standard = Standard.of(grade.run)
        for arm, tried in results.items():
            _store(grade.run, arm, tried, blobs[arm].stored(), standard)
        if grade.arm == PRODUCT and grade.run.counts["notes"] and shadow_reader():
            _queue(grade.run, SHADOW)
        _queue_next(after=job)


def record_failure(job: Job) -> None:
    Grade.objects.filter(pk=job.payload["grade"]).update(
        status=Grade.Status.FAILED, error=job.error
    )
    _queue_next(after=job)


def _require_answer(run: Run) -> None:
    if run.status != Run.Status.DONE:
        raise ConflictError(f"Run {run.pk} is {run.status}, so there is nothing to grade.")


def _queue(run: Run, arm: str) -> Grade:
    grade, is_new = Grade.objects.get_or_create(run=run, arm=arm)
    if is_new or grade.status not in UNFINISHED:
        grade = Grade(pk=grade.pk, run=run, arm=arm)  # nothing of an earlier attempt stays
        grade.save()
        queue.enqueue(JOB_KIND, {"grade": grade.pk})
    return grade


def _queue_next(after: Job | None) -> None:
    if not settings.CXR_GRADE_RUNS or Run.objects.filter(status__in=UNFINISHED).exists():
        return
    others = Job.objects.filter(kind=JOB_KIND, status__in=UNFINISHED)
    if (others.exclude(pk=after.pk) if after else others).exists():
        return
    graded = Grade.objects.filter(run=OuterRef("current_run"), arm=PRODUCT)
    waiting = Cycle.objects.filter(
        ~Exists(graded), status=Cycle.Status.DONE, current_run__counts__rows__lte=MOST_ROWS_UNASKED
    )
    if (cycle := waiting.select_related("current_run").first()) and cycle.current_run:
        _queue(cycle.current_run, PRODUCT)


def _try(grade: Grade) -> dict[str, Tried]:
    trial = Trial(grade.run)
    if grade.arm == PRODUCT:
        return trial.free_arms()
    if grade.arm == WHOLE_PACK:
        return {grade.arm: trial.whole_pack()}
    reader = shadow_reader() if grade.arm == SHADOW else grade.arm
    if not reader:
        raise queue.JobFailedError("The shadow reader has been turned off.")
    return {grade.arm: trial.with_reader(reader)}


def _store(run: Run, arm: str, tried: Tried, blob: Blob, standard: Standard | None) -> None:
    attempt = tried.attempt
    grade = Grade.objects.filter(run=run, arm=arm).first() or Grade(run=run, arm=arm)
    grade.status, grade.error, grade.attempt_blob = Grade.Status.DONE, attempt.error, blob
    grade.reader, grade.disagreements = tried.reader, tried.disagreements
    grade.verdict, grade.gate = attempt.answer.verdict if attempt.answer else "", attempt.gate
    grade.dollars = attempt.usage.dollars if attempt.usage else 0
    mark(grade, attempt, standard)
    grade.save()
