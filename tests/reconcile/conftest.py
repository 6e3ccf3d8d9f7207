import os

import pytest

from cxr_site.celery import app
from cxr_site.jobs import queue as jobs
from tests.reconcile.stack import Stack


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
