import pytest

from reconcile.services.review.cross_references import add_cross_references
from reconcile.services.review.decisions import decide
from tests.builders import CASE, ack, lg, note, rx, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import words

pytestmark = pytest.mark.usefixtures("tenant")


def history(desk, number):
    return words(desk.get("/cases/", {"q": number}))


def test_a_received_case_is_found_by_our_own_number_in_any_spelling(desk):
    kit.reconcile(rx(on=12, day0=1), lg(on=13, local_case="OUR-26-0042"))
    page = history(desk, "our/26/42")
    assert ("We received it" in page, "Findings" in page) == (True, True)
    assert "No cycle that has run" in history(desk, "OUR-26-0420")


def test_a_number_under_case_numbers_finds_the_case_of_that_partner_only(desk):
    partner = kit.reconcile(tx()).partner
    kit.reconcile(tx(), partner="PTR-8")
    add_cross_references(partner, [(CASE, "THEIRS-77")], by=kit.BY)
    page = history(desk, "theirs 77")
    assert ("PTR-7" in page, "PTR-8" in page) == (True, False)


def test_each_event_is_told_once_as_it_stands_at_last(desk):
    kit.reconcile(tx())
    kit.reconcile(tx(2, "B-2", on=32), month=kit.JULY)
    kit.reconcile(ack(on=63), month=kit.AUGUST)
    page = history(desk, CASE)
    assert page.count("We sent it") == 1
    assert "June 2026 2 Jun 2026 We sent it Initial Paired" in page


def test_the_history_has_the_notes_and_decisions_on_the_case_and_no_others(desk):
    cycle = kit.reconcile(tx(), tx(2, "B-2"), note("TX-1 was withdrawn."), note("Chased TX-2."))
    decide(
        cycle,
        cycle.current_run.notes.get(text__startswith="TX-1").key,
        by=kit.BY,
        reason="checked",
        effects=[],
    )
    kit.worked(cycle)
    page = history(desk, CASE)
    assert "TX-1 was withdrawn." in page
    assert "checked" in page.partition("Decisions")[2]
    assert "Chased" not in page
    assert "Decisions" not in history(desk, "B-2")
