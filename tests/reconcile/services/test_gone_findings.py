"""A finding that goes says why, and a closure reaches the cycles that it bears on."""

import pytest

from agreements.contract.procedures import Block
from agreements.contract.terms import Window
from agreements.services.closed_days import create_closed_day
from agreements.services.versions import revise_version
from reconcile.engine.effects import Void
from reconcile.exports.report import report_pdf
from reconcile.exports.statement import Statement
from reconcile.models import Finding
from reconcile.services.cycles.lifecycle import change_as_at
from reconcile.services.findings.changes import change_findings
from reconcile.services.review.decisions import decide
from reconcile.services.runs.queueing import request_run
from reconcile.signoff import readiness
from reconcile.signoff.records import signatures_of
from tests.builders import CASE, ack, june, note, terms, tx
from tests.reconcile.exports.conftest import words_in  # noqa: F401
from tests.reconcile.services import kit
from tests.reconcile.services.kit import BY, JULY, reconcile, the_finding, worked
from tests.reconcile.signoff.kit import member, sign_off
from tests.reconcile.views.kit import words

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]


def from_files(*rows, agreed=None):
    cycle = kit.cycle_of(kit.partner_on_file(agreed=agreed))
    for block, prefix in (Block.OUTBOUND, "TX"), (Block.ACKS, "ACK"):
        if own := [row for row in rows if row.id.startswith(prefix)]:
            kit.add(cycle, block, *own)
    kit.declare_the_rest_empty(cycle)
    request_run(cycle, by=BY)
    assert worked(cycle).open_findings == 1
    return cycle


def gone(cycle):
    finding = the_finding()
    assert (finding.status, worked(cycle).vanished_findings) == ("closed", 0)
    return finding.outcome, finding.closing_reason


def test_a_corrected_agreement_clears_a_finding_and_a_further_run_keeps_the_reason():
    cycle = from_files(tx(on=10, day0=1), ack(on=11))
    revise_version(cycle.current_run.agreement, by=BY, products=["PRD-2"], reason="Misread")
    assert (
        the_finding(kind="LATE").closing_reason == "Cleared when the agreement on file was changed"
    )

    worked(request_run(worked(cycle), by=BY))

    assert (the_finding(kind="LATE").outcome, worked(cycle).vanished_findings) == ("new_terms", 0)


def test_a_closed_day_clears_a_finding_and_does_not_block_sign_off():
    cycle = from_files(tx(on=9, day0=1), ack(on=10), agreed=terms(serious=Window(5, True)))
    create_closed_day(by=BY, day=june(3))
    assert gone(cycle) == ("new_terms", "Cleared when a closed day or holiday was changed")
    assert readiness.obstacles(cycle) == []


def test_a_finding_cleared_by_moving_as_at_opens_again_when_it_moves_back():
    cycle = from_files(tx(on=30))
    change_as_at(cycle, june(31), by=BY, reason="Early")
    assert gone(cycle) == ("new_terms", "Cleared when AS AT was moved")
    change_as_at(cycle, june(34), by=BY, reason="As agreed")
    assert (the_finding().outcome, the_finding().status) == ("stands", "open")


def test_overruling_a_note_clears_a_finding_though_nothing_arrived():
    cycle = reconcile(tx(), ack(), note("Chased the partner."))
    key = cycle.current_run.notes.get().key
    first = decide(cycle, key, by=BY, reason="Spurious", effects=[Void(("ACK-1",))])
    assert the_finding().outcome == "stands"
    decide(worked(cycle), key, by=BY, reason="It stands after all", effects=[], replaces=first)
    assert gone(cycle) == ("decided", "Cleared by a person's decision")


def test_the_runs_tab_does_not_call_a_run_reconciled_while_a_vanished_finding_is_open(
    client_for, viewer
):
    reconcile(tx(on=10, day0=1), ack(on=11))
    cycle = reconcile(tx(on=10, day0=9), ack(on=11))
    assert the_finding().outcome == "vanished"
    assert "Reconciled" not in words(client_for(viewer).get(f"/cycles/{cycle.pk}/runs/"))


@pytest.fixture
def july():
    reconcile(tx())
    return reconcile(tx(2, "B-2", on=32), ack(2, "B-2", on=33), month=JULY)


def set_status(status):
    change_findings(Finding.objects.get(), by=BY, status=status, reason="Confirmed by letter")


def test_closing_and_reopening_a_carried_finding_reach_the_later_cycle(july):
    assert july.verdict == "MISSING"
    set_status("closed")
    assert (worked(july).gate, july.vanished_findings) == ("PASS", 0)
    assert the_finding().outcome == "stands"

    set_status("open")

    july.refresh_from_db()
    assert july.gate != "PASS"
    assert worked(july).verdict == "MISSING"


def test_a_signed_cycle_names_the_closure_and_is_marked_while_it_is_undone(
    july,
    analyst,
    approver,
    client_for,
    words_in,  # noqa: F811
):
    set_status("closed")
    signature = sign_off(worked(july), analyst, approver)
    pdf = words_in(report_pdf(july.current_run, signatures_of(july.current_run)))
    assert f"MISSING {CASE} INITIAL Confirmed by letter tests" in pdf
    assert member(signature, "statement.json")["closures"][0]["reason"] == "Confirmed by letter"
    desk, notice = client_for(analyst), f"on {CASE} has been reopened since this cycle was signed"
    assert notice not in words(desk.get(f"/cycles/{july.pk}/"))

    set_status("open")

    assert notice in words(desk.get(f"/cycles/{july.pk}/"))
    assert notice in "".join(Statement.of(july.current_run).cautions())
    assert "1 finding reopened since it was signed" in words(desk.get("/"))
    set_status("closed")
    assert "reopened since" not in words(desk.get("/"))


def test_a_signed_cycle_tells_of_a_carried_finding_that_was_closed_since(july, analyst, approver):
    change_findings(Finding.objects.get(), by=BY, owner=analyst)
    sign_off(worked(july), analyst, approver)
    set_status("closed")
    assert "has been closed since" in "".join(readiness.changes_since(worked(july).current_run))


def test_an_upload_that_drops_a_late_case_passes_only_once_a_person_says_why():
    sound = tx(2, "B-200"), ack(2, "B-200")
    reconcile(tx(on=20, day0=1), ack(on=21), *sound)

    cycle = reconcile(*sound)

    assert (cycle.current_run.gate, cycle.gate) == ("PASS", "BLOCK")
    assert Statement.of(cycle.current_run).as_json()["gate"] == "BLOCK"
    change_findings(the_finding(), by=BY, status="closed", reason="It was another partner's")
    assert worked(cycle).gate == "PASS"


def test_a_sum_across_a_mistyped_year_gives_its_years():
    cycle = from_files(tx(on=2, day0=1 - 365), ack(on=3))

    arithmetic = cycle.current_run.findings.get().arithmetic
    assert "June 2025; sent 2 June 2026" in arithmetic


def test_a_finding_answered_in_a_middle_month_stays_closed_when_a_later_one_runs_again():
    kit.reconcile(tx())
    august = kit.reconcile(month=kit.AUGUST)
    kit.reconcile(ack(on=40), month=kit.JULY)
    assert kit.the_finding().outcome == Finding.Outcome.ARRIVED

    request_run(august, by=kit.BY)

    assert kit.the_finding().outcome == Finding.Outcome.ARRIVED
