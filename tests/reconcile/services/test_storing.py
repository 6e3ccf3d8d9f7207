"""A run stores only what differs from the last, and a large one holds no lock for long."""

import gc
from unittest.mock import patch

import pytest
from django.db.models import Sum
from django.db.models.functions import Length

from cxr_site.jobs import queue as jobs
from reconcile.engine.exchange import Exchange
from reconcile.models import Blob, ReviewEntry, RunRow
from reconcile.services.review.decisions import decide, undecided
from reconcile.services.runs import execution, storing
from reconcile.signed_record.replay import differing_fields
from tests.builders import ack, note, tx
from tests.reconcile.services.kit import BY, JULY, reconcile, settle, upload, worked
from tests.reconcile.services.test_jobs import let_time_pass

pytestmark = pytest.mark.usefixtures("tenant")

SLIP = (tx(1), ack(1, "MAH-26-14132"))


def pairs(number):
    return [row(n, f"B-{n * 7919}") for n in range(2, number + 2) for row in (tx, ack)]


def states(rows):
    return dict(rows.filter(row_id__in=["TX-1", "ACK-1"]).values_list("row_id", "state"))


def blob_bytes():
    return Blob.objects.aggregate(size=Sum(Length("compressed")))["size"]


def test_a_decision_stores_only_the_rows_that_it_changes_and_both_runs_stay_whole():
    cycle = reconcile(*SLIP, *pairs(200))
    first, before = cycle.current_run, blob_bytes()

    settle(cycle, choice=1)

    second = worked(cycle).current_run
    assert RunRow.objects.count() == 402 + 2
    assert blob_bytes() - before < before / 10
    assert [run.rows.count() for run in (first, second)] == [402, 402]
    assert states(first.rows) == {"TX-1": "missing", "ACK-1": "unpaired"}
    assert states(second.rows) == {"TX-1": "paired", "ACK-1": "paired"}
    assert set(RunRow.objects.current()) == set(second.rows)
    for run in second, second.pk:
        assert set(RunRow.objects.filter(run=run)) == set(second.rows)
    assert not differing_fields(second.answer, second.read_input())


def test_entries_that_are_still_asked_are_not_stored_again():
    cycle = reconcile(tx(), ack(), *(ack(n, f"ZZ-{n}00") for n in (2, 3, 4)))

    for left in 2, 1:
        decide(cycle, undecided(cycle).first().key, by=BY, reason="x", choice=0)
        assert worked(cycle).current_run.review.count() == left

    assert (ReviewEntry.objects.count(), ReviewEntry.objects.current().count()) == (3, 1)


def test_the_next_cycle_takes_shared_rows_as_the_current_run_has_them():
    settle(reconcile(*SLIP, tx(9, "C-9"), *pairs(3)), choice=1)

    july = reconcile(tx(20, "D-1", on=40), ack(20, "D-1", on=41), month=JULY)

    assert july.current_run.answer["findings"] == ["TX-9:MISSING"]


def test_a_large_run_is_written_ahead_and_a_second_attempt_mends_what_the_first_left(monkeypatch):
    monkeypatch.setattr(storing, "ROWS_IN_A_TRANSACTION", 3)
    monkeypatch.setattr(storing, "SQLITE_PAUSE_SECONDS", 0)
    run = upload(tx(1), ack(1, "THEIRS-77"), *pairs(3)).run
    with patch.object(execution, "_store", side_effect=SystemExit), pytest.raises(SystemExit):
        jobs.work_pending()
    assert (RunRow.objects.count(), RunRow.objects.current().count()) == (8, 0)
    run.cycle.partner.cross_references.create(one="THEIRS-77", other="MAH-26-14123")

    let_time_pass()

    assert (worked(run).gate, run.rows.count(), run.review.count()) == ("PASS", 8, 0)
    assert states(RunRow.objects.current()) == {"TX-1": "paired", "ACK-1": "paired"}


def test_a_run_leaves_no_pack_for_the_collector_to_walk():
    gc.collect()
    gc.disable()
    try:
        reconcile(*SLIP, note("TX-1 was sent in error and has been nullified."))
        assert not [each for each in gc.get_objects() if type(each) is Exchange]
    finally:
        gc.enable()
