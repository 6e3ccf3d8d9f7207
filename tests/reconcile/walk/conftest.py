import pytest

pytest.register_assert_rewrite("tests.reconcile.walk.invariants", "tests.reconcile.walk.walk")
