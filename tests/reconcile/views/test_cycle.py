import pytest

from agreements.contract.procedures import Block
from agreements.contract.terms import Window
from agreements.services.versions import record_terms
from cxr_site.jobs import queue as jobs
from reconcile.models import Cycle
from reconcile.services.intake.files import withdraw_file
from reconcile.services.review.notes import add_note
from reconcile.services.runs import execution
from tests.builders import ack, lg, note, ps, rx, terms, tx
from tests.reconcile.services import kit
from tests.reconcile.signoff.kit import sign_off
from tests.reconcile.views.kit import submit, words


def at(cycle, tab=""):
    return f"/cycles/{cycle.pk}/{tab}"


def calls_it_reconciled(desk, cycle):
    pages = at(cycle), at(cycle, "sent/"), "/", "/cycles/", f"/partners/{cycle.partner_id}/"
    return [page for page in pages if "Reconciled" in words(desk.get(page))]


@pytest.fixture
def from_files(tenant):
    cycle = kit.cycle_of(kit.partner_on_file())
    kit.add(cycle, Block.OUTBOUND, tx(day0=1))
    kit.add(cycle, Block.ACKS, ack())
    kit.declare_the_rest_empty(cycle)
    return cycle


@pytest.fixture
def reconciled(desk, from_files):
    desk.post(at(from_files, "run/"))
    assert len(calls_it_reconciled(desk, kit.worked(from_files))) == 5
    return from_files


def test_a_cycle_that_has_not_run_is_not_called_reconciled(desk, from_files):
    assert calls_it_reconciled(desk, from_files) == []


def test_nor_is_one_whose_new_run_has_not_ended(desk, reconciled):
    add_note(reconciled, "Call on Monday.", by=kit.BY)
    assert calls_it_reconciled(desk, reconciled) == []
    assert "those of an earlier run" in words(desk.get(at(reconciled, "sent/")))


def test_nor_is_one_whose_new_run_failed(desk, reconciled, monkeypatch):
    def fail(*arguments):
        raise jobs.JobFailedError("The reader is <b>gone</b>.")

    monkeypatch.setattr(execution, "gather", fail)
    add_note(reconciled, "Call on Monday.", by=kit.BY)
    assert calls_it_reconciled(desk, kit.worked(reconciled)) == []
    assert "The reader is <b>gone</b>." in words(desk.get(at(reconciled)))


def test_nor_is_one_that_has_lost_an_input(desk, reconciled):
    withdraw_file(reconciled.inputs.get(block="acks").file, by=kit.BY, reason="wrong month")
    assert calls_it_reconciled(desk, kit.worked(reconciled)) == []
    assert "Still awaited: acknowledgements." in words(desk.get(at(reconciled)))


def test_one_whose_agreement_has_changed_is_judged_again(desk, reconciled):
    record_terms(reconciled.partner, terms(serious=Window(0)), by=kit.BY)
    page = words(desk.get(at(kit.worked(reconciled))))
    assert "PTR-7, June 2026 Late" in page
    assert "The result before was “Reconciled”." in page


def test_nor_is_one_with_an_item_to_review(desk):
    cycle = kit.reconcile(tx(), ack(), ack(2, "OTHER-9"))
    assert cycle.verdict == "RECONCILED"
    assert calls_it_reconciled(desk, cycle) == []


def test_nor_is_one_whose_finding_vanished_from_a_newer_upload(desk):
    kit.reconcile(tx(), ack(), tx(2, "MAH-26-2"))
    cycle = kit.reconcile(tx(), ack())
    assert calls_it_reconciled(desk, cycle) == []
    assert "1 finding of an earlier run vanished" in words(desk.get(at(cycle)))


def test_the_summary_says_what_was_not_checked(desk):
    page = words(desk.get(at(kit.reconcile(rx(), lg(), ps()))))
    checked, _, unchecked = page.partition("Not checked")
    assert "the cases which the partner says it sent reached us" in checked
    assert "the eligible cases in our database were sent" in unchecked


def test_with_no_agreement_it_claims_no_check(desk):
    page = words(desk.get(at(kit.reconcile(tx(), terms=None))))
    assert "nothing was tested" in page
    assert "Windows, scope and duplicates" not in page.partition("Not checked")[0]


def test_sent_stands_beside_acknowledged_with_findings_first_and_strays_below(desk):
    cycle = kit.reconcile(tx(), ack(), tx(2, "MAH-26-2"), ack(9, "OTHER-9"))
    sent, _, strays = words(desk.get(at(cycle, "sent/"))).partition("that pair with nothing")
    assert sent.index("MAH-26-2 Initial Missing") < sent.index("3 Jun 2026 TX-1 ACK-1")
    assert "OTHER-9 Initial Unpaired" in strays


def test_rows_are_filtered_searched_sorted_and_paged(desk):
    rows = [tx(n, f"MAH-26-{n}", on=33 if n == 7 else 2) for n in range(1, 61)]
    address = at(kit.reconcile(*rows, cycle_end=kit.day(7, 4)), "sent/")

    def ids(**query):
        return [row.row_id for row, _ in desk.get(address, query).context["rows"]]

    assert ids(state="pending") == ids(q="mah 26 007") == ids(q="tx-7") == ["TX-7"]
    assert ids(sort="-date")[0] == "TX-7"
    assert len(ids(page=2)) == 10
    assert len(ids(sort="tenant__name", state="\0", page="x", q="\0")) == 50


def test_a_note_shows_its_ids_and_what_it_did(desk):
    cycle = kit.reconcile(tx(), ack(), note("ACK-1 was withdrawn by the partner."))
    page = desk.get(at(cycle, "notes/"))
    assert '?q=ACK-1"><mark>ACK-1</mark></a> was withdrawn' in page.text
    assert "Void ACK-1" in words(page)


def test_an_added_note_runs_the_cycle_again_and_the_summary_says_what_changed(desk):
    cycle = kit.reconcile(tx(), ack())
    text = "ACK-1 was withdrawn by the partner."
    page = submit(desk, desk.get(at(cycle, "notes/")), "Add the note", text=text)
    assert text in words(page)
    assert "Waiting to run" in desk.get(at(cycle, "progress/")).text
    run = kit.worked(cycle).current_run
    assert desk.get(at(cycle, "progress/"))["HX-Refresh"] == "true"
    assert "1 new finding, 0 gone" in words(desk.get(at(cycle)))
    assert "Missing MAH-26-14123" in words(desk.get(f"/runs/{run.pk}/")).partition("New since")[2]


def test_a_signed_cycle_offers_no_change_and_refuses_one_in_words(desk, analyst, approver):
    cycle = kit.reconcile(tx(), ack())
    sign_off(cycle, analyst, approver)
    assert "Add the note" not in words(desk.get(at(cycle, "notes/")))
    assert "is signed" in words(desk.post(at(cycle, "notes/"), {"text": "Late word."}))


def test_only_an_empty_cycle_can_be_removed(desk, from_files):
    empty = kit.cycle_of(from_files.partner, kit.AUGUST)
    assert "so it stays" in words(desk.post(at(from_files, "remove/"), {"reason": "mistake"}))
    desk.post(at(empty, "remove/"), {"reason": "mistake"})
    assert list(Cycle.objects.all()) == [from_files]
