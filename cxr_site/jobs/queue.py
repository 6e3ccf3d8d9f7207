"""Background work, done exactly once.

A job is a row. A worker claims it with a conditional UPDATE and holds a lease on it. Results are
stored in the transaction that marks it done, and only by the attempt that holds it. So a message
may be lost, repeated or late, and a worker may die at any point.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from cxr_site import full_disk
from cxr_site.jobs.models import UNFINISHED, Job
from cxr_site.large_work import no_full_collections
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.scope import all_tenants, tenant_scope, tenant_transaction

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
RETRY_DELAY = timedelta(seconds=5)  # doubles with each attempt
DELIVERIES_PER_SWEEP = 5000
BROKER_REST_SECONDS = 5

queued = threading.Event()  # wakes the worker thread, where there is no broker


class JobFailedError(Exception):
    """Trying again would not help. The message is shown to users."""


class LeaseLostError(Exception):
    """Another attempt has taken the job over, so this one must store nothing."""


@dataclass(frozen=True, slots=True)
class _Kind:
    handler: Callable[[Job], None]
    on_failure: Callable[[Job], None] | None


_kinds: dict[str, _Kind] = {}


def register(
    kind: str, handler: Callable[[Job], None], *, on_failure: Callable[[Job], None] | None = None
) -> None:
    """Both run in the job's tenant scope; `on_failure` in the transaction that gives it up."""
    _kinds[kind] = _Kind(handler, on_failure)


def enqueue(
    kind: str,
    payload: dict[str, Any],
    *,
    lane: str = "",
    rank: int = 0,
    delay: timedelta = timedelta(0),
) -> Job:
    """Call it in the transaction that makes the work necessary."""
    job = Job.objects.create(
        kind=kind, payload=payload, lane=lane, rank=rank, not_before=timezone.now() + delay
    )
    transaction.on_commit(partial(_broker.deliver, [job.pk]))
    return job


@contextmanager
def holding(job: Job) -> Iterator[None]:
    """A transaction that only the attempt which holds the job can enter."""
    with tenant_transaction():
        if not _held(job).update(lease_ends_at=_lease_end()):
            raise LeaseLostError
        yield


@contextmanager
def finishing(job: Job) -> Iterator[None]:
    """The transaction in which a handler stores its results."""
    with holding(job):
        yield
        _end(job, Job.Status.DONE)


def work(job_id: int) -> bool:
    """Do a job, unless it is done, taken or must wait. Says whether this call took it."""
    with all_tenants("claiming a job"), transaction.atomic():
        claimed = (
            _ready()
            .filter(pk=job_id)
            .update(
                status=Job.Status.RUNNING, attempts=F("attempts") + 1, lease_ends_at=_lease_end()
            )
        )
        if not claimed:
            return False
        job = Job.objects.select_related("tenant").get(pk=job_id)
    with tenant_scope(job.tenant), _lease_renewed(job), no_full_collections():
        try:
            _attempt(job)
        except LeaseLostError:
            logger.warning("Attempt %s at job %s was taken over", job.attempts, job.pk)
    return True


def work_next() -> bool:
    with all_tenants("finding the next job"):
        job_id = _ready().values_list("pk", flat=True).first()
    return job_id is not None and work(job_id)


def work_pending() -> int:
    """Do every job that is ready, and those that they queue, in this thread. Counts them."""
    done = 0
    while work_next():
        done += 1
    return done


def longest_wait() -> timedelta:
    """How long the oldest job that could start has been waiting for a worker."""
    with all_tenants("measuring the queue"):
        since = _ready().order_by("not_before").values_list("not_before", flat=True).first()
    return timezone.now() - since if since else timedelta(0)


def sweep() -> None:
    """Take jobs back from workers that have gone, and deliver again those that nobody took."""
    now = timezone.now()
    abandoned = Job.objects.filter(status=Job.Status.RUNNING, lease_ends_at__lt=now)
    with all_tenants("finding jobs whose worker has gone"):
        jobs = list(abandoned.select_related("tenant"))
    for job in jobs:
        with tenant_scope(job.tenant), tenant_transaction():
            if abandoned.filter(pk=job.pk, attempts=job.attempts).exists():
                _retry(job, "Its worker stopped.", timedelta(0))

    with all_tenants("finding jobs that were not delivered"):
        waiting = _ready().filter(dispatched_at__lt=now - _lease()).order_by("dispatched_at")
        if ids := list(waiting.values_list("pk", flat=True)[:DELIVERIES_PER_SWEEP]):
            Job.objects.filter(AnyOf("pk", ids)).update(dispatched_at=now)
    _broker.deliver(ids)


def _attempt(job: Job) -> None:
    try:
        if job.kind not in _kinds:
            raise JobFailedError(f"This installation has no job of the kind {job.kind}.")
        _kinds[job.kind].handler(job)
        if job.status == Job.Status.RUNNING:
            with holding(job):
                _end(job, Job.Status.DONE)
    except LeaseLostError:
        raise
    except JobFailedError as error:
        with holding(job):
            _give_up(job, str(error))
    except Exception as error:
        logger.exception("Attempt %s at job %s failed", job.attempts, job.pk)
        # Only its type: the text of an unforeseen error could hold anything.
        cause = f"It met an internal error ({type(error).__name__})."
        cause = full_disk.CAUSE if full_disk.caused(error) else cause
        with holding(job):
            _retry(job, cause, RETRY_DELAY * 2 ** (job.attempts - 1))


def _retry(job: Job, cause: str, delay: timedelta) -> None:
    if job.attempts >= MAX_ATTEMPTS:
        _give_up(job, f"{cause} It was tried {job.attempts} times.")
        return
    now = timezone.now()
    # Dated back, so that the first sweep after the delay delivers it.
    _held(job).update(
        status=Job.Status.QUEUED,
        error=cause,
        not_before=now + delay,
        dispatched_at=now - 2 * _lease(),
    )


def _give_up(job: Job, cause: str) -> None:
    _end(job, Job.Status.FAILED, cause)
    if (kind := _kinds.get(job.kind)) and kind.on_failure:
        kind.on_failure(job)


def _end(job: Job, status: Job.Status, error: str = "") -> None:
    _held(job).update(status=status, error=error, finished_at=timezone.now())
    job.status, job.error = status, error
    if job.lane:
        behind = Job.objects.filter(status=Job.Status.QUEUED, lane=job.lane, rank__gt=job.rank)
        waiting = list(behind.order_by("rank").values_list("rank", "pk"))
        released = [pk for rank, pk in waiting if rank == waiting[0][0]]
        transaction.on_commit(partial(_broker.deliver, released))


def _ready() -> QuerySet[Job]:
    ahead = Job.objects.filter(
        status__in=UNFINISHED,
        tenant=OuterRef("tenant"),
        lane=OuterRef("lane"),
        rank__lt=OuterRef("rank"),
    )
    due = Job.objects.filter(status=Job.Status.QUEUED, not_before__lte=timezone.now())
    return due.filter(~Exists(ahead))


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, attempts=job.attempts)


def _lease() -> timedelta:
    return timedelta(seconds=settings.CXR_JOB_LEASE_SECONDS)


def _lease_end() -> datetime:
    return timezone.now() + _lease()


@contextmanager
def _lease_renewed(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(_lease().total_seconds() / 4):
            try:
                with tenant_scope(job.tenant):
                    _held(job).update(lease_ends_at=_lease_end())
            except DatabaseError:
                logger.warning("Could not renew the lease on job %s", job.pk)
            finally:
                connection.close()

    threading.Thread(target=renew, name=f"lease-{job.pk}", daemon=True).start()
    try:
        yield
    finally:
        finished.set()


class _Broker:
    """Tells workers of jobs. A failure costs only time, because the sweep tells them again."""

    resting_until = 0.0

    def deliver(self, job_ids: list[int]) -> None:
        if not settings.REDIS_URL:
            if job_ids:
                queued.set()
            return
        if time.monotonic() < self.resting_until:
            return
        from cxr_site.celery import app  # slow to import, and of no use without a broker

        try:
            for job_id in job_ids:
                app.send_task("reconcile.tasks.work", [job_id], retry=False)
        except Exception as error:
            self.resting_until = time.monotonic() + BROKER_REST_SECONDS
            logger.warning("The broker is out of reach (%s): jobs will wait", type(error).__name__)


_broker = _Broker()
