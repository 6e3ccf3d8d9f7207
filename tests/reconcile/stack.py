"""Real Celery workers and beats, for the tests that `scripts/with-services` runs."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import redis
from django.db import connection

from reconcile.models import Job

REAL_SERVICES = [
    pytest.mark.stack,
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(
        "CXR_SERVICES_DIR" not in os.environ, reason="needs scripts/with-services to start them"
    ),
]

ROOT = Path(__file__).parents[2]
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


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, list(Job.objects.values("status", "attempts", "error"))
        time.sleep(0.1)
