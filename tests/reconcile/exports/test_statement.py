import re

import pytest

from agreements.contract.procedures import BASE, Block
from agreements.services.partners import create_partner
from agreements.services.products import create_product
from agreements.services.versions import record_amendment, record_terms, revise_version
from cxr_site.jobs import queue as jobs
from reconcile.exports.statement import Statement
from reconcile.services.cycles import inputs
from reconcile.services.cycles import lifecycle as cycles
from reconcile.services.intake import packs
from reconcile.services.review import notes
from reconcile.services.runs import queueing as runs
from tests.builders import ack, june, note, ps, rx, terms, tx
from tests.reconcile.views.kit import words


def not_checked(run):
    return " | ".join(what for was, what in Statement.of(run).checks() if not was)


def test_a_current_run_with_nothing_to_settle_is_reconciled(run_of):
    statement = Statement.of(run_of(tx(), ack()))
    assert statement.headline == ("Reconciled", "good")
    assert list(statement.cautions()) == []


def test_a_run_with_an_item_to_review_is_not_called_reconciled(run_of):
    run = run_of(tx(), note("TX-1 was withdrawn."))
    statement = Statement.of(run)
    assert (run.verdict, statement.headline[0]) == ("RECONCILED", "Needs review")
    assert list(statement.cautions()) == ["The verdict may change: 1 item to review."]


def test_a_run_is_out_of_date_as_soon_as_its_cycle_changes(run_of, system):
    run = run_of(tx(), ack())
    notes.add_note(run.cycle, "Called them.", by=system)
    statement = Statement.of(run)
    assert statement.headline[0] == "Out of date"
    assert "PASS" not in str(statement.outcome())


def test_a_run_is_not_called_reconciled_until_a_change_on_file_has_been_checked(run_of, system):
    run = run_of(tx(), ack())
    create_product(by=system, code="PRD-1")
    assert Statement.of(run).headline[0] == "Out of date"
    jobs.work_pending()
    assert Statement.of(run).headline[0] == "Reconciled"


def test_a_blocked_run_has_its_cycles_gate_and_a_caution_once_the_terms_change(run_of, system):
    run = run_of(tx())
    record_terms(run.cycle.partner, terms(), by=system)
    statement = Statement.of(run)
    assert (statement.gate, statement.cycle.gate) == ("BLOCK", "BLOCK")
    assert "the agreement on file has changed" in next(statement.cautions())


def test_a_superseded_run_names_the_current_one(run_of):
    first, second = run_of(tx(), ack()), run_of(tx())
    assert Statement.of(first).out_of_date == f"the cycle's current one is run {second.pk}"


@pytest.fixture
def adopted(run_of, system):
    first = run_of(tx(), ack())
    packs.adopt_agreement(first.pack, by=system)
    jobs.work_pending()
    return first.cycle.runs.first()


def test_a_run_is_out_of_date_once_its_agreement_is_corrected(adopted, system):
    assert not Statement.of(adopted).out_of_date
    revise_version(adopted.agreement, by=system, products=["PRD-2"], reason="Misread")
    assert Statement.of(adopted).out_of_date


def test_an_amendment_that_takes_effect_later_leaves_a_run_current(adopted, system):
    change = {"reference": "AMD-09", "action": "REMOVE", "product": "PRD-1", "effective": june(90)}
    record_amendment(adopted.agreement, by=system, **change)
    jobs.work_pending()
    assert not Statement.of(adopted.cycle.runs.first()).out_of_date


def test_only_the_listings_that_were_given_count_as_checked(run_of):
    unchecked = not_checked(run_of(rx(), ps()))
    assert "eligible cases" in unchecked
    assert "the partner says it sent" not in unchecked


def test_the_base_procedure_does_not_claim_to_check_earlier_cycles(run_of):
    assert "earlier cycles left open: PXR-2026 does not" in not_checked(run_of(procedure=BASE))


def test_with_no_agreement_no_window_is_claimed_as_checked(run_of):
    assert "Windows, scope and duplicates: no agreement" in not_checked(run_of(tx(), terms=None))


def test_a_listing_that_never_came_is_not_reported_as_an_empty_one(tenant, system):
    partner = create_partner(by=system, code="PTR-7", required_inputs=["outbound", "acks"])
    record_terms(partner, terms(), by=system)
    cycle = cycles.open_cycle(partner, june(1), june(30), by=system)
    for block in Block.OUTBOUND, Block.ACKS:
        inputs.declare_empty(cycle, block, by=system)
    runs.request_run(cycle, by=system)
    jobs.work_pending()
    unchecked = not_checked(cycle.runs.first())
    assert "no listing of receipts or log rows was given" in unchecked
    assert "transmissions" not in unchecked


def test_page_statement_report_and_workbook_count_the_same_pending_rows(
    run_of, client_for, viewer, download, sheets, words_in
):
    next_cycle = tx(2, "B-2", on=31), tx(3, "C-3", on=31)
    run = run_of(tx(on=30), *next_cycle, rx(on=30), ps(on=30), ps(2, "D-4", on=31), as_at=32)
    pending = len(run.answer["pending"])
    assert pending == 3
    client = client_for(viewer)
    page = words(client.get(f"/cycles/{run.cycle_id}/"))
    assert sum(map(int, re.findall(r"(\d+) pending", page))) == pending
    assert Statement.of(run).as_json()["pending"] == pending
    pdf = words_in(download("report", run).getvalue())
    assert f"Pending rows {pending} " in pdf
    assert len(re.findall(r"Pending [A-Z]+-\d", pdf)) == pending
    assert ("Pending rows", pending) in sheets("workbook", run)["Summary"].values
