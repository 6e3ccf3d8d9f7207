"""Seeded walks of a hurried desk. `scripts/walk` takes longer ones."""

import os

import pytest

from tests.reconcile.walk.walk import Walk

FIRST, _, LAST = os.environ.get("CXR_WALK_SEEDS", "1-2").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
STEPS = int(os.environ.get("CXR_WALK_STEPS", "25"))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_mistake_loses_a_row_or_passes_a_broken_cycle(tenant, seed):
    walk = Walk(tenant, seed)
    walk.take(STEPS)
    walk.finish()
    print(dict(walk.tally))
