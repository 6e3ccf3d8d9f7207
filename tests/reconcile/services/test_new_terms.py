"""A PASS does not outlive a change to what is on file."""

import pytest

from agreements.contract.procedures import BASE, Block
from agreements.contract.terms import Window
from agreements.services.closed_days import create_closed_day, delete_closed_day
from agreements.services.partners import change_partner
from agreements.services.products import change_product, create_product
from agreements.services.versions import record_amendment, record_terms, revise_version
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.scope import tenant_scope
from cxr_site.tenancy.tenants import change_settings
from reconcile.models import Cycle, Job
from reconcile.services.cycles import status
from reconcile.services.cycles.inputs import withdraw_declaration
from reconcile.services.findings.changes import change_findings
from reconcile.services.intake.files import add_file
from reconcile.services.review.cross_references import add_cross_references, remove_cross_reference
from reconcile.services.runs import freshness, new_terms
from reconcile.services.runs.queueing import request_run
from tests.builders import PARTNER_CASE, ack, june, lg, note, rx, terms, tx
from tests.reconcile.services.kit import (
    BY,
    JULY,
    add,
    cycle_of,
    declare_the_rest_empty,
    listing,
    partner_on_file,
    reconcile,
    the_finding,
    upload,
    worked,
)

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]


def passing(*rows, **changes):
    cycle = reconcile(*rows, **changes)
    assert cycle.gate == "PASS"
    return cycle


def passing_on_files(partner, sent, answered, **month):
    cycle = cycle_of(partner, **month)
    add(cycle, Block.OUTBOUND, sent)
    add(cycle, Block.ACKS, answered)
    declare_the_rest_empty(cycle)
    request_run(cycle, by=BY)
    assert worked(cycle).gate == "PASS"
    return cycle


def gates(cycle):
    """At once, and when every job has been done."""
    cycle.refresh_from_db()
    return cycle.gate, worked(cycle).gate


def test_taking_a_synonym_away_ends_the_pass_that_rested_on_it():
    product = create_product(by=BY, code="PRD-1", synonyms=["Examplex"])
    cycle = passing(tx(products=("Examplex",)), ack())

    change_product(product, by=BY, synonyms=[])

    assert gates(cycle) == ("", "BLOCK")


def test_taking_a_closed_day_away_ends_the_pass_that_rested_on_it():
    closed = create_closed_day(by=BY, day=june(2))
    cycle = passing(tx(day0=1, on=3), ack(), terms=terms(serious=Window(1, business=True)))

    delete_closed_day(closed, by=BY)

    assert gates(cycle) == ("", "BLOCK")


def test_a_cross_reference_counts_as_soon_as_it_is_added_or_removed():
    cycle = reconcile(rx(), lg(1, "OURS-900"))

    add_cross_references(cycle.partner, [(PARTNER_CASE, "OURS-900")], by=BY)
    assert gates(cycle) == ("BLOCK", "PASS")

    remove_cross_reference(cycle.partner.cross_references.get(), by=BY, reason="Two cases")
    assert gates(cycle) == ("", "BLOCK")


def test_choosing_to_review_every_note_reaches_cycles_that_are_done():
    cycle = passing(tx(), ack(), note("Called them."))

    change_settings(by=BY, review_every_note=True)

    assert gates(cycle) == ("", "BLOCK")


def test_another_procedure_on_file_sends_a_pack_to_review():
    cycle = passing(tx(), ack())

    change_partner(cycle.partner, by=BY, procedure=BASE)

    assert gates(cycle) == ("", "BLOCK")


def test_correcting_a_version_that_ended_inside_the_cycle_runs_it_again():
    partner = partner_on_file()
    record_terms(partner, terms(version="2", effective=june(15)), by=BY)
    cycle = passing_on_files(partner, tx(), ack())

    revise_version(partner.agreements.get(version="1"), by=BY, products=["PRD-2"])

    assert (gates(cycle), cycle.verdict) == (("", "BLOCK"), "OUT-OF-SCOPE")


def test_reopening_a_finding_ends_the_pass_of_a_later_cycle():
    reconcile(tx())
    change_findings(the_finding(), by=BY, status="closed", reason="Confirmed by telephone")
    july = passing(tx(2, "B-200", on=40), ack(2, "B-200", on=41), month=JULY)

    change_findings(the_finding(), by=BY, status="open", reason="They had the wrong case")

    assert (gates(july), july.verdict) == (("", "BLOCK"), "MISSING")


def test_a_late_row_of_a_signed_month_ends_the_pass_of_the_next():
    partner = partner_on_file()
    Cycle.objects.filter(pk=passing_on_files(partner, tx(), ack()).pk).update(frozen=True)
    july = passing_on_files(partner, tx(2, "B-200", on=40), ack(2, "B-200", on=41), month=JULY)

    add_file(listing(Block.OUTBOUND, [tx(3, "C-9")]), "outbound.csv", by=BY, partner=partner)

    assert (gates(july), july.verdict) == (("", "BLOCK"), "MISSING")


def test_changes_that_leave_an_answer_as_it_was_give_its_pass_back_without_a_run():
    cycle = passing(tx(), ack(), note("Called them."))

    create_product(by=BY, code="PRD-1")
    create_closed_day(by=BY, day=june(20))

    assert Job.objects.filter(kind=new_terms.JOB_KIND).count() == 1
    assert (gates(cycle), cycle.runs.count()) == (("", "PASS"), 1)


def test_a_product_day_or_number_that_a_cycle_does_not_name_sets_off_no_check():
    cycle = passing(tx(), ack())

    create_product(by=BY, code="PRD-9")
    create_closed_day(by=BY, day=june(90))
    add_cross_references(cycle.partner, [("A-1", "B-1")], by=BY)
    change_settings(by=BY, review_every_note=True)

    assert not Job.objects.filter(kind=new_terms.JOB_KIND).exists()
    assert gates(cycle) == ("PASS", "PASS")


def test_a_synonym_bears_on_a_cycle_that_prints_it_with_a_strength():
    product = create_product(by=BY, code="PRD-9")
    cycle = passing(tx(), ack(), rx(products=("PRD-1", "Examplex 5 mg")), lg(), procedure=BASE)

    change_product(product, by=BY, synonyms=["Examplex"])

    assert gates(cycle) == ("", "PASS")


def test_an_amendment_works_out_no_answer_for_the_cycles_before_it(monkeypatch):
    partner = partner_on_file()
    june_ = passing_on_files(partner, tx(), ack())
    july = passing_on_files(partner, tx(2, "B-200", on=40), ack(2, "B-200", on=41), month=JULY)
    monkeypatch.setattr(freshness, "answer_now", None)
    removal = {"reference": "AMD-01", "action": "REMOVE", "product": "PRD-1"}

    record_amendment(partner.agreements.get(), by=BY, effective=june(38), **removal)

    assert (gates(july), july.verdict) == (("", "BLOCK"), "OUT-OF-SCOPE")
    assert (worked(june_).gate, june_.runs.count()) == ("PASS", 1)


def test_an_earlier_cycles_pending_change_withholds_the_pass_of_a_later_one():
    passing(tx(), ack())
    july = passing(tx(2, "B-200", on=40), ack(2, "B-200", on=41), month=JULY)

    upload(tx())
    july.refresh_from_db()

    assert "June 2026 has changed" in freshness.why_out_of_date(july.current_run, july)
    assert (gates(july), july.verdict) == (("", "BLOCK"), "MISSING")


def test_the_pass_comes_back_with_no_run_if_the_earlier_cycle_leaves_what_it_did():
    june_ = passing(tx(), ack())
    july = passing(tx(2, "B-200", on=40), ack(2, "B-200", on=41), month=JULY)

    request_run(june_, by=BY)

    assert (gates(july), july.runs.count()) == (("", "PASS"), 1)


def test_an_earlier_cycle_that_has_lost_an_input_withholds_the_pass_until_it_has_one():
    partner = partner_on_file()
    june_ = passing_on_files(partner, tx(), ack())
    july = passing_on_files(partner, tx(2, "B-200", on=40), ack(2, "B-200", on=41), month=JULY)

    withdraw_declaration(june_.inputs.get(block=Block.LOG), by=BY, reason="There were some")
    assert gates(july) == ("", "")

    declare_the_rest_empty(june_)
    assert gates(july) == ("", "PASS")


def test_a_pack_need_not_print_an_amendment_that_takes_effect_after_its_as_at():
    partner = partner_on_file()
    cycle = passing(tx(), ack())
    removal = {"reference": "AMD-01", "action": "REMOVE", "product": "PRD-1"}

    record_amendment(partner.agreements.get(), by=BY, effective=june(60), **removal)

    assert (worked(cycle).gate, cycle.runs.count()) == ("PASS", 1)


def test_nothing_else_gives_a_pass_back_while_the_check_waits():
    cycle = passing(tx(), ack())
    create_product(by=BY, code="PRD-1")

    status.refresh(cycle)

    assert cycle.gate == ""


def test_a_cycle_that_is_signed_while_the_check_waits_gets_its_gate_back():
    cycle = passing(tx(), ack())
    create_product(by=BY, code="PRD-1")

    Cycle.objects.update(frozen=True)

    assert gates(cycle) == ("", "PASS")


def test_a_check_that_fails_runs_the_cycle_again(monkeypatch):
    def fail(run, cycle):
        raise jobs.JobFailedError

    cycle = passing(tx(), ack())
    monkeypatch.setattr(freshness, "answer_now", fail)

    create_product(by=BY, code="PRD-1")

    assert (worked(cycle).gate, cycle.runs.count()) == ("PASS", 2)


def test_a_signed_cycle_and_another_tenants_keep_their_pass(other_tenant):
    signed = passing(tx(), ack())
    Cycle.objects.update(frozen=True)
    with tenant_scope(other_tenant):
        theirs = passing(tx(), ack())

    create_product(by=BY, code="PRD-1")

    assert gates(signed) == ("PASS", "PASS")
    with tenant_scope(other_tenant):
        assert gates(theirs) == ("PASS", "PASS")
