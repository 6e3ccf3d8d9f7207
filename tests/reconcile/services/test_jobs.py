import threading
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from cxr_site.jobs import queue as jobs
from cxr_site.jobs import worker
from cxr_site.tenancy.scope import current_tenant, tenant_scope
from reconcile.models import Blob, Job, Run, RunRow
from reconcile.readers import ReaderError
from reconcile.services.review.notes import add_note
from reconcile.services.runs import execution
from tests.builders import ack, note, tx
from tests.reconcile.services.kit import BY, reconcile, upload, worked

pytestmark = pytest.mark.usefixtures("tenant")


@pytest.fixture
def register(monkeypatch):
    monkeypatch.setattr(jobs, "_kinds", dict(jobs._kinds))
    return jobs.register


@pytest.fixture
def during_the_run(monkeypatch):
    """Calls a function once, after a run has started and before it stores anything."""
    reader_for = execution.reader_for

    def arrange(interruption):
        def interrupted(run):
            monkeypatch.setattr(execution, "reader_for", reader_for)
            interruption()
            return reader_for(run)

        monkeypatch.setattr(execution, "reader_for", interrupted)

    return arrange


def let_time_pass():
    past = timezone.now() - timedelta(hours=1)
    Job.objects.update(lease_ends_at=past, not_before=past)
    jobs.sweep()


def test_a_job_that_is_delivered_twice_is_done_once(register):
    calls = []
    register("count", calls.append)
    job = jobs.enqueue("count", {})

    assert [jobs.work(job.pk), jobs.work(job.pk)] == [True, False]
    assert (len(calls), worked(job).status) == (1, "done")


def test_a_job_runs_in_its_own_tenants_scope(register, other_tenant):
    seen = []
    register("look", lambda job: seen.append(current_tenant()))
    with tenant_scope(other_tenant):
        jobs.enqueue("look", {})

    jobs.work_pending()

    assert seen == [other_tenant]


def test_a_run_whose_worker_died_is_done_by_another(during_the_run):
    def die():
        raise SystemExit

    run = upload(tx()).run
    during_the_run(die)
    with pytest.raises(SystemExit):
        jobs.work_pending()
    jobs.sweep()
    assert worked(run).status == "running"

    let_time_pass()

    assert (worked(run).verdict, Job.objects.get().attempts) == ("MISSING", 2)


def test_a_worker_that_was_given_up_for_dead_stores_nothing(during_the_run):
    def be_overtaken():
        let_time_pass()
        jobs.work_pending()

    during_the_run(be_overtaken)

    assert reconcile(tx()).verdict == "MISSING"
    assert (Run.objects.count(), RunRow.objects.count()) == (1, 1)


def test_a_change_during_a_run_gets_a_run_of_its_own(during_the_run):
    cycle = upload(tx(), ack()).pack.cycle
    during_the_run(lambda: add_note(cycle, "ACK-1 was recorded in error and is void.", by=BY))

    jobs.work_next()

    cycle.refresh_from_db()
    assert (cycle.status, cycle.gate) == ("running", "")
    assert worked(cycle).verdict == "MISSING"


def test_an_error_rolls_back_and_is_tried_a_limited_number_of_times(register):
    failures = []

    def handler(job):
        with jobs.finishing(job):
            Blob.of(b"half").stored()
            raise RuntimeError("case MAH-1")

    register("broken", handler, on_failure=lambda job: failures.append(job.error))
    job = jobs.enqueue("broken", {})
    assert jobs.work_pending() == 1
    for _ in range(jobs.MAX_ATTEMPTS):
        let_time_pass()
        jobs.work_pending()

    assert (worked(job).status, job.attempts) == ("failed", jobs.MAX_ATTEMPTS)
    assert failures == ["It met an internal error (RuntimeError). It was tried 5 times."]
    assert not Blob.objects.exists()


def test_a_failed_run_says_why_takes_away_the_pass_and_is_retried_by_the_same_upload(
    during_the_run,
):
    def no_model():
        raise ReaderError("The model is missing.")

    reconcile(tx(), ack())
    during_the_run(no_model)
    cycle = reconcile(tx(), note("hello"))
    assert (cycle.status, cycle.gate, cycle.runs.first().error) == (
        "failed",
        "",
        "The model is missing.",
    )

    assert reconcile(tx(), note("hello")).verdict == "MISSING"


def test_a_tenants_hosted_reader_is_never_the_command_lines(tenant, monkeypatch):
    monkeypatch.setattr("reconcile.services.runs.note_readers._factories", {})
    tenant.reader = "hosted"
    tenant.save()

    assert "No hosted model" in reconcile(tx(), note("hello")).runs.get().error


@pytest.mark.django_db(transaction=True)
def test_a_slow_job_keeps_its_lease(register, settings):
    settings.CXR_JOB_LEASE_SECONDS = 1

    def outlast_the_first_lease(job):
        deadline = time.monotonic() + 20
        while Job.objects.get().lease_ends_at == job.lease_ends_at and time.monotonic() < deadline:
            time.sleep(0.05)
        leases.extend([job.lease_ends_at, Job.objects.get().lease_ends_at])

    leases = []
    register("slow", outlast_the_first_lease)
    worked(jobs.enqueue("slow", {}))

    assert leases[0] < leases[1]


@pytest.mark.django_db(transaction=True)
def test_the_worker_thread_does_a_run_with_no_broker():
    stop = threading.Event()
    thread = threading.Thread(target=worker.work_until, args=[stop])
    thread.start()
    try:
        upload(tx())
        deadline = time.monotonic() + 30
        while Run.objects.get().status != "done" and time.monotonic() < deadline:
            time.sleep(0.02)
    finally:
        stop.set()
        jobs.queued.set()
        thread.join()

    assert Run.objects.get().verdict == "MISSING"
