"""Real Celery workers and beats: `scripts/with-services pytest -m stack`."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import redis
from django.db import connection

from cxr_site.audit import trail
from cxr_site.audit.models import Event
from cxr_site.celery import app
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

pytestmark = [
    pytest.mark.stack,
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(
        "CXR_SERVICES_DIR" not in os.environ, reason="needs scripts/with-services to start them"
    ),
]

ROOT = Path(__file__).parents[3]
PATIENCE_SECONDS = 90


class Stack:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.redis = redis.Redis.from_url(os.environ["REDIS_URL"])
        database = urlsplit(os.environ["DATABASE_URL"])
        self.environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "cxr_site.settings",
            "DATABASE_URL": database._replace(path=connection.settings_dict["NAME"]).geturl(),
            "CXR_DATA_DIR": str(folder),
            "CXR_TICK_SECONDS": "0.5",
            "CXR_JOB_LEASE_SECONDS": "3",
            "CXR_GRADE_RUNS": "off",
            "CELERY_SKIP_CHECKS": "1",
            "EMAIL_URL": "",
        }

    def worker(self, held="tests.reconcile.services.held_reader"):
        quiet = "--without-mingle", "--without-gossip", "--without-heartbeat"
        return self._start("worker", "--concurrency=2", f"--include={held}", *quiet)

    def beat(self):
        return self._start("beat", f"--schedule={self.folder}/beat-{len(self.processes)}")

    def control(self, *words):
        subprocess.run([f"{os.environ['CXR_SERVICES_DIR']}/control", *words], check=True)

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def _start(self, *arguments):
        command = [sys.executable, "-m", "celery", "-A", "cxr_site", *arguments]
        process = subprocess.Popen(command, cwd=ROOT, env=self.environment, start_new_session=True)
        self.processes.append(process)
        return process


@pytest.fixture
def stack(tenant, tmp_path, settings, monkeypatch):
    settings.REDIS_URL = os.environ["REDIS_URL"]
    monkeypatch.setenv("CELERY_BROKER_URL", settings.REDIS_URL)
    monkeypatch.setattr(app, "_pool", None)
    monkeypatch.setattr(app.amqp, "_producer_pool", None)
    monkeypatch.setattr(jobs._broker, "resting_until", 0.0)
    stack = Stack(tmp_path)
    stack.redis.flushall()
    yield stack
    for process in stack.processes:
        stack.kill(process)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, list(Job.objects.values("status", "attempts", "error"))
        time.sleep(0.1)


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
