"""Seeded walks of a hurried desk. `scripts/walk` takes longer ones."""

import logging
import os
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from cxr_site.jobs.models import UNFINISHED
from reconcile.models import Job
from tests.reconcile.stack import REAL_SERVICES, wait_until
from tests.reconcile.walk.walk import InProcess, Walk

FIRST, _, LAST = os.environ.get("CXR_WALK_SEEDS", "1").partition("-")
STEPS = int(os.environ.get("CXR_WALK_STEPS", "20"))

pytestmark = pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))


@pytest.fixture(autouse=True)
def _show_only_the_steps(caplog):
    caplog.set_level(logging.WARNING, "cxr_site.access")


class RealWorkers:
    @staticmethod
    @contextmanager
    def snapshot():
        """Workers write meanwhile, and the invariants are about one moment."""
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield

    @staticmethod
    def some():
        return True

    @staticmethod
    def all():
        wait_until(lambda: not Job.objects.filter(status__in=UNFINISHED).exists())
        return True


def _walk(tenant, seed, workers):
    walk = Walk(tenant, seed, workers)
    walk.take(STEPS)
    walk.finish()
    print(dict(walk.tally))


@pytest.mark.slow
def test_no_mistake_loses_a_row_or_passes_a_broken_cycle(tenant, seed):
    _walk(tenant, seed, InProcess)


class TestWithRealWorkers:
    pytestmark = REAL_SERVICES

    def test_no_mistake_loses_a_row_or_passes_a_broken_cycle(self, tenant, seed, stack):
        stack.environment["CXR_JOB_LEASE_SECONDS"] = "30"
        stack.worker()
        _walk(tenant, seed, RealWorkers)
