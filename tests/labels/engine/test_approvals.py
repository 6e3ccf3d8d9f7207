from datetime import date

import pytest

from labels.engine.approvals import objection
from labels.engine.results import Triage
from labels.pipeline import Check, replay


@pytest.mark.parametrize(
    ("approved", "counts", "is_certain"),
    [
        ("2026-06-15", True, True),
        ("yes", True, True),
        ("2026-01-05, to review on 2028-01-05", True, True),
        ("2026-06-16", False, True),
        ("QA, 1 July 2026", False, True),
        ("July 2026", False, True),
        ("Q1 2027", False, True),
        ("13/12/2026", False, True),
        ("01/12/2026", False, False),
    ],
)
def test_an_approval_counts_from_its_day(approved, counts, is_certain):
    against, certainty = objection(approved, date(2026, 6, 15))

    assert (not against, certainty) == (counts, is_certain)


def test_a_stored_check_replays_as_of_its_own_day(labels):
    check = labels.pair("us-pi").check(today=date(2001, 1, 1))
    waiting = [each for each in check.result.flags if "in the future" in each.why]

    assert waiting
    assert all(each.triage != Triage.LIKELY_DELIBERATE for each in waiting)
    assert replay(Check.load(check.dump()).input) == check.result
