from dataclasses import replace

import pytest

from agreements.contract.procedures import BASE, Block
from agreements.contract.terms import Action, Amendment
from cxr_site.jobs import queue as jobs
from reconcile.engine.effects import AmendmentOut, Merge, Repoint
from reconcile.engine.records import Seriousness
from reconcile.formats.pack_reader import read_pack
from reconcile.models import Cycle, Finding, Job, Run
from reconcile.services.findings.changes import change_findings
from reconcile.services.review.cross_references import add_cross_references
from reconcile.services.review.decisions import decide
from reconcile.services.runs.assembly import pack_text
from reconcile.services.runs.queueing import request_run
from tests.builders import CASE, ack, ec, june, lg, note, pr, ps, rx, terms, tx
from tests.reconcile.services.kit import (
    AUGUST,
    BY,
    JULY,
    answer_of,
    reconcile,
    settle,
    the_finding,
    upload,
    worked,
)

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]

OTHER = "XYZ-77-900"
QUIET_JULY = rx(50, "Q-50", on=40), lg(50, "Q-50", on=41)
QUIET_AUGUST = rx(60, "Q-60", on=70), lg(60, "Q-60", on=71)
TX_IS_VOID = note("TX-1 was sent in error and is void.")


def july(*rows, **changes):
    return reconcile(*rows, *QUIET_JULY, month=JULY, **changes)


def august(*rows, **changes):
    return reconcile(*rows, *QUIET_AUGUST, month=AUGUST, **changes)


def findings(cycle):
    return answer_of(cycle)["findings"]


def decide_note(cycle, a_note, *effects):
    decide(worked(cycle), a_note.id, by=BY, reason="checked", effects=effects)


def test_a_row_that_was_pending_in_june_is_missing_in_july():
    assert reconcile(tx(on=30), as_at=31).gate == "PASS"

    assert findings(july()) == ["TX-1:MISSING"]


@pytest.mark.parametrize("row", [rx(on=30), ps(on=30), ec(day0=30)], ids=lambda row: row.id)
def test_every_kind_of_open_row_is_carried_without_making_its_listing_given(row):
    reconcile(row, as_at=31)

    answer = answer_of(july())

    assert (answer["findings"], answer["checked"]) == ([f"{row.id}:MISSING"], [])


def test_the_base_procedure_carries_nothing():
    reconcile(tx(), procedure=BASE)

    assert july(procedure=BASE).gate == "PASS"


def test_rows_of_an_unscoped_cycle_reach_the_first_that_has_terms():
    reconcile(tx(), terms=None)

    assert findings(july()) == ["TX-1:MISSING"]


def test_a_finding_keeps_its_identity_and_first_date_until_its_counterpart_arrives():
    first = reconcile(tx(on=20))
    second = july()
    finding = the_finding()
    assert (finding.first_cycle, finding.cycle, finding.first_seen) == (first, second, june(34))
    assert (finding.status, finding.days, finding.sightings.count()) == ("open", 43, 2)

    assert august(ack(on=70)).gate == "PASS"

    finding = the_finding()
    assert (finding.status, finding.outcome, finding.counterpart) == ("closed", "arrived", "ACK-1")
    assert (finding.arrived_on, finding.closed_on, finding.age) == (june(70), june(96), 62)
    assert (worked(first).verdict, first.open_findings) == ("MISSING", 0)


def test_a_finding_opens_again_if_a_newer_upload_lacks_its_counterpart():
    reconcile(tx(on=20))
    july(ack(on=40))
    july()

    assert (the_finding().status, the_finding().counterpart) == ("open", "")


def test_a_finding_that_vanishes_from_a_newer_upload_is_not_closed():
    reconcile(tx(), rx(), lg())
    cycle = reconcile(rx(), lg())

    assert (the_finding().status, the_finding().outcome) == ("open", "vanished")
    assert (cycle.open_findings, cycle.vanished_findings) == (0, 1)


def test_running_june_again_does_not_reopen_what_july_has_closed():
    first = reconcile(tx(on=20))
    second = july(ack(on=40))

    request_run(first, by=BY)

    assert the_finding().outcome == "arrived"
    assert second.runs.count() == 1


def test_a_rejected_case_is_closed_only_once_its_re_send_is_acknowledged():
    reconcile(tx(on=20), ack(on=21, accepted=False))
    july(tx(2, on=61, day0=20), as_at=62)
    assert the_finding(kind="MISSING").status == "open"

    august(ack(2, on=63))

    assert the_finding(kind="MISSING").outcome == "resent"


def test_a_closed_row_is_missing_no_more_until_it_is_reopened():
    reconcile(tx())
    change_findings(the_finding(), by=BY, status="closed", reason="confirmed by telephone")
    assert july().gate == "PASS"

    change_findings(the_finding(), by=BY, status="open", reason="they had the wrong case")

    assert findings(august()) == ["TX-1:MISSING"]


def test_an_earlier_case_comes_with_its_pair_so_a_second_send_is_a_duplicate():
    reconcile(tx(), ack())

    assert findings(july(tx(2, "mah 26 014123", on=40, day0=2))) == ["TX-2:DUPLICATE"]


def test_cases_that_this_cycle_does_not_name_stay_behind():
    reconcile(tx(1, "MAH-26-1010"), ack(1, "MAH-26-1010"))

    cycle = july(tx(2, "MAH-26-1001", on=40), ack(2, "MAH-26-1001", on=41))

    assert cycle.current_run.counts["carried"] == 0


def test_last_months_acknowledgement_does_not_clear_this_months_neighbour():
    reconcile(tx(1, "MAH-26-111", on=30), as_at=31)

    cycle = july(ack(1, "MAH-26-111", on=32), tx(2, "MAH-26-112", on=31))

    assert findings(cycle) == ["TX-2:MISSING"]


def test_a_reused_row_id_hides_neither_row():
    reconcile(tx(1))

    cycle = july(tx(1, OTHER, on=40), ack(1, OTHER, on=41))

    assert findings(cycle) == ["TX-1-202606:MISSING"]
    assert findings(august()) == ["TX-1:MISSING"]
    assert Finding.objects.count() == 1


def test_the_downloaded_pack_holds_the_carried_rows():
    reconcile(tx(1), ps(1))

    text = pack_text(july(tx(1, OTHER, on=40)))

    assert {row.id for row in read_pack(text.encode(), "pack").rows()} == {
        *("TX-1", "TX-1-202606", "PS-1", "RX-50", "LG-50")
    }


def test_a_row_that_is_printed_again_under_another_id_counts_once():
    reconcile(tx(1, on=30), ack(1, on=32))

    answer = answer_of(july(tx(8, on=30), ack(9, on=32)))

    assert (answer["ack_pairs"], answer["unpaired"], answer["gate"]) == (["TX-8=ACK-9"], [], "PASS")


def test_a_july_row_that_only_junes_pack_prints_is_judged_in_july():
    reconcile(rx(), lg(), tx(on=32, day0=10), ack(on=33))

    assert findings(july()) == ["TX-1:LATE"]


def test_a_row_dated_after_as_at_is_not_lost_even_over_a_skipped_month():
    reconcile(rx(), lg(), tx(on=45))

    answer = answer_of(august())

    assert answer["findings"] == ["TX-1:MISSING"]
    assert any("2026-07-01 to 2026-07-31" in warning for warning in answer["warnings"])


def test_a_first_cycle_may_span_many_months():
    reconcile(tx(on=-300), cycle_start=june(-365))

    assert findings(july()) == ["TX-1:MISSING"]


def test_a_new_upload_for_june_runs_the_later_cycles_again():
    reconcile(rx(), lg())
    second, third = july(), august()

    reconcile(rx(), lg(), tx())
    assert findings(second) == findings(third) == ["TX-1:MISSING"]

    reconcile(rx(), lg(), tx(), ack())
    assert findings(second) == findings(third) == []
    assert (the_finding().status, the_finding().outcome) == ("closed", "arrived")


def test_a_row_that_june_gains_passes_over_a_frozen_july():
    reconcile(rx(), lg())
    second, third = july(), august()
    Cycle.objects.filter(pk=second.pk).update(frozen=True)

    reconcile(rx(), lg(), tx())

    assert (findings(second), findings(third)) == ([], ["TX-1:MISSING"])


def test_cycles_run_in_order_whatever_the_order_of_upload():
    later, _ = upload(*QUIET_JULY, month=JULY), upload(tx())

    assert not jobs.work(Job.objects.first().pk)
    assert worked(later.run).answer["findings"] == ["TX-1:MISSING"]
    assert Run.objects.count() == 2


def test_a_row_that_an_unreviewed_note_cleared_stays_open():
    first = reconcile(tx(), TX_IS_VOID)
    second = july()
    assert findings(second) == ["TX-1:MISSING"]

    settle(first)

    assert findings(second) == []
    assert the_finding().outcome == "cleared"


def test_a_voided_row_is_not_revived_by_being_printed_again():
    settle(reconcile(tx(), TX_IS_VOID))

    answer = answer_of(july(tx(5)))

    assert (answer["void"], answer["gate"]) == (["TX-5"], "PASS")


def test_a_voided_acknowledgement_is_not_revived():
    reconcile(tx(), ack(), note("ACK-1 was recorded in error and is void."))

    assert findings(july()) == findings(august()) == ["TX-1:MISSING"]


@pytest.mark.parametrize("named", ["ACK-1", f"The acknowledgement for {CASE}"])
def test_a_july_note_can_void_a_june_acknowledgement(named):
    reconcile(tx(), ack())

    cycle = july(note(f"{named} was recorded in error and is void.", on=40))

    assert findings(cycle) == ["TX-1:MISSING"]


def test_a_note_that_clears_only_a_july_row_is_reviewed_in_july():
    assert reconcile(rx(), lg(), tx(on=32), replace(TX_IS_VOID, date=june(33))).review_count == 0

    cycle = july(tx(on=32))

    assert (cycle.gate, cycle.current_run.review.get().kind) == ("BLOCK", "note")


def test_a_note_handed_on_keeps_its_row_where_july_gives_the_id_to_another():
    reconcile(rx(), lg(), tx(on=32), replace(TX_IS_VOID, date=june(33)))

    second = july(tx(1, OTHER, on=35), tx(2, on=32))

    assert (answer_of(second)["void"], findings(second)) == (["TX-2"], ["TX-1:MISSING"])
    settle(second)
    assert not august().current_run.notes.exists()


def test_a_note_dated_after_as_at_counts_in_the_next_cycle():
    reconcile(tx(), ack(), note("ACK-1 was recorded in error and is void.", on=36))

    assert findings(july()) == ["TX-1:MISSING"]


def test_a_re_point_that_a_person_chose_holds_in_later_cycles():
    said = note("See ACK-1.")
    first = reconcile(tx(1), tx(2, OTHER), ack(1), said)
    decide_note(first, said, Repoint("ACK-1", OTHER))

    answer = answer_of(july())

    assert (answer["findings"], answer["review"]) == (["TX-1:MISSING"], [])


def test_an_unreviewed_re_point_clears_neither_case_later():
    reconcile(tx(1), tx(2, OTHER), ack(1), note(f"ACK-1 belongs to {OTHER}; it was misquoted."))

    assert findings(july()) == ["TX-1:MISSING", "TX-2:MISSING"]


def test_an_accepted_slip_holds_in_later_cycles():
    settle(reconcile(tx(), ack(1, "MAH-26-14132")), choice=1)

    answer = answer_of(july(tx(2, on=40, version="FU1"), ack(2, on=41, version="FU1")))

    assert (answer["ack_pairs"], answer["gate"]) == (["TX-1=ACK-1", "TX-2=ACK-2"], "PASS")


def test_a_merge_holds_in_later_cycles():
    said = note("See RX-2.")
    first = reconcile(rx(1), lg(1), rx(2, on=9, version="FU1"), said)
    decide_note(first, said, Merge("RX-2", "LG-1"))

    assert july(rx(3, on=40, version="FU2"), lg(3, on=41, version="FU2")).gate == "PASS"


def test_an_amendment_stays_out_unreviewed_only_if_a_person_took_it_out():
    agreed = terms(amendments=(Amendment("AMD-01", Action.REMOVE, june(1), "PRD-2"),))
    said = note("AMD-01 was never signed by the partner and is not in force.")
    first = reconcile(tx(), ack(), said, terms=agreed)
    rows = tx(2, OTHER, on=40, products=("PRD-2",)), ack(2, OTHER, on=41, products=("PRD-2",))
    second = july(*rows, terms=agreed)
    assert (second.verdict, second.gate) == ("RECONCILED", "BLOCK")

    decide_note(first, said, AmendmentOut("AMD-01"))

    assert worked(second).gate == "PASS"


def test_a_case_that_the_partners_listing_lacked_stays_missing_until_it_is_listed():
    reconcile(tx(on=20), ack(on=21), given=(Block.PARTNER_RECEIVED,))

    assert findings(july()) == ["TX-1:MISSING"]
    assert findings(august(pr(on=21, day0=20))) == []


def test_an_earlier_row_gains_a_mismatch_from_this_cycles_listing():
    reconcile(tx(on=30), ack(on=31))

    cycle = july(pr(on=31, day0=30, seriousness=Seriousness.NON_SERIOUS))

    assert findings(cycle) == ["TX-1:MISMATCH"]


def test_an_earlier_case_is_found_through_its_worldwide_id_or_a_cross_reference():
    first = reconcile(tx(1, worldwide_id="GB-MAH-1"), ack(1), tx(2, OTHER), ack(2, OTHER))
    add_cross_references(first.partner, [(OTHER, "THEIRS-2")], by=BY)

    cycle = july(
        ack(3, "THEIRS-1", on=40, accepted=False, worldwide_id="GB-MAH-1"),
        ack(4, "THEIRS-2", on=40, accepted=False),
    )

    assert findings(cycle) == ["TX-1:MISSING", "TX-2:MISSING"]


def test_a_stray_that_was_accepted_in_june_is_not_asked_about_in_july():
    settle(reconcile(rx(), lg(), ack(on=32)))

    assert july(ack(7, on=32)).gate == "PASS"


def test_an_open_row_does_not_lapse_unseen_when_a_later_pack_prints_other_terms():
    reconcile(tx(on=30, products=("PRD-2",)), as_at=31)

    run = july(terms=terms(products=("PRD-1",))).current_run

    assert (run.gate, run.review.get().kind) == ("BLOCK", "agreement")
    assert run.warnings == ["TX-1: left open by an earlier cycle, but not by these terms (E-2)"]


def test_a_counterpart_stays_with_the_report_that_a_person_gave_it_to():
    cycle = reconcile(tx(), tx(2, on=18, version="FU1"), ack(on=25, version=""))
    settle(cycle, choice=2)
    assert findings(cycle) == findings(july()) == ["TX-2:MISSING"]
