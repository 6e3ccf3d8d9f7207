"""Real Celery workers and beats: `scripts/with-services pytest -m stack`."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

from django.db import connection

from cxr_site.audit import trail
from cxr_site.audit.models import Event
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.scope import tenant_scope
from evals.models import Grade
from reconcile.models import Cycle, Digest, Job, Pack, Run, RunRow
from reconcile.services.cycles.lifecycle import open_cycle
from tests.builders import note, tx
from tests.reconcile.services.kit import (
    BY,
    declare_the_rest_empty,
    partner_on_file,
    upload,
)
from tests.reconcile.stack import REAL_SERVICES, wait_until

pytestmark = REAL_SERVICES


def assert_each_done_once(runs):
    wait_until(lambda: Run.objects.filter(status="done").count() >= runs)
    assert Run.objects.count() == Event.objects.filter(action="run.finished").count() == runs
    assert trail.verify().problems == []


def test_a_run_whose_worker_is_killed_is_done_once_by_the_next(stack):
    (stack.folder / "hold").touch()
    doomed = stack.worker()
    stack.beat()
    upload(tx(), note("Chased."))
    wait_until((stack.folder / "reading").exists)

    stack.kill(doomed)
    (stack.folder / "hold").unlink()
    stack.worker()

    assert_each_done_once(1)
    assert (Job.objects.get(kind="reconcile.run").attempts, RunRow.objects.count()) == (2, 1)


def test_workers_grade_every_cycle_once_the_runs_are_done(stack):
    stack.environment["CXR_GRADE_RUNS"] = "on"
    for partner in ("PTR-1", "PTR-2", "PTR-3"):
        upload(tx(), partner=partner)
    stack.worker()

    wait_until(lambda: Grade.objects.filter(arm="columns", all_right=True).count() == 3)
    first_grading = Job.objects.filter(kind="evals.grade").earliest("created_at")
    assert first_grading.created_at >= Run.objects.latest("finished_at").finished_at


def test_no_run_is_lost_when_redis_is_flushed_or_restarted(stack):
    upload(tx(), partner="FLUSHED")
    assert stack.redis.llen("celery") == 1
    stack.redis.flushall()
    stack.worker()
    stack.beat()
    assert_each_done_once(1)

    stack.control("redis", "kill")
    try:
        upload(tx(), partner="WHILE-DOWN")
    finally:
        stack.control("redis", "start")

    assert_each_done_once(2)


def test_two_beats_open_run_and_report_each_cycle_once(stack, tenant, today):
    today(date.today())  # noqa: DTZ011
    first = date(tenant.today().year - 1, 1, 1)
    partner = partner_on_file(first_cycle_start=first)
    declare_the_rest_empty(open_cycle(partner, first, first.replace(day=31), by=BY))

    stack.beat(), stack.beat(), stack.worker()
    wait_until(Job.objects.filter(kind="reconcile.digest", status="done").exists)

    assert_each_done_once(1)
    starts = list(Cycle.objects.values_list("start", flat=True))
    assert len(set(starts)) == len(starts) == Event.objects.filter(action="cycle.opened").count()
    assert len(starts) > 12
    assert len(list((stack.folder / "outbox").iterdir())) == Digest.objects.count()


def test_the_same_upload_at_once_and_delivered_over_and_over_is_done_once(stack, tenant):
    def send(_):
        with tenant_scope(tenant):
            try:
                return upload(tx()).run.pk
            finally:
                connection.close()

    stack.worker()
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(send, range(6)))) == 1
    jobs._broker.deliver([Job.objects.get().pk] * 10)
    wait_until(lambda: stack.redis.llen("celery") == 0)

    assert_each_done_once(1)
    assert (Pack.objects.count(), Job.objects.get().attempts) == (1, 1)
