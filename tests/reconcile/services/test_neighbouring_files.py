"""One month's export runs into the next, and may be given late, or for the wrong month."""

import pytest

from agreements.contract.procedures import Block
from cxr_site.files.problems import BadInputError
from reconcile.models import Cycle
from reconcile.services.cycles import schedule
from reconcile.services.intake import unplaced
from reconcile.services.intake.account import Why, account_of_file
from reconcile.services.intake.files import add_file, withdraw_file
from reconcile.services.runs.queueing import request_run
from reconcile.signoff.readiness import changes_since
from reconcile.signoff.services import reopen
from tests.builders import ack, terms, tx
from tests.reconcile.services.kit import BY, day, listing, partner_on_file, settle, worked
from tests.reconcile.signoff.kit import as_, sign_off

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]

JUNES, JULYS = tx(1, "A-1", on=10), tx(2, "B-22", on=45)


@pytest.fixture
def partner():
    return partner_on_file(agreed=terms(acknowledgement=None), required_inputs=["outbound"])


def give(partner, month, *rows, block=Block.OUTBOUND, ids=False):
    data = listing(block, rows, ids=ids)
    file = add_file(data, f"{block} {month}.csv", by=BY, partner=partner, month=day(month, 1))
    schedule.tick()
    return file


def cycle(month):
    return worked(Cycle.objects.get(start=day(month, 1)))


@pytest.mark.parametrize("ids", [False, True])
def test_an_export_given_for_the_wrong_month_does_not_keep_the_right_one_out(partner, ids):
    give(partner, 6, tx(1, "C-333", on=32), JULYS, tx(3, "D-4444", on=50), ids=ids)
    assert cycle(6).gate == "BLOCK"

    give(partner, 6, JUNES, tx(2, "C-333", on=32), ids=ids)

    assert (cycle(6).gate, cycle(7).gate) == ("PASS", "PASS")


@pytest.mark.parametrize("ids", [False, True])
def test_a_row_corrected_since_last_months_export_is_no_duplicate(partner, ids):
    give(partner, 6, JUNES, tx(3, "C-333", on=32), ids=ids)
    give(partner, 7, tx(3, "C-333", on=32, day0=20), JULYS, ids=ids)

    assert (cycle(6).gate, cycle(7).current_run.exceptions) == ("PASS", ["LATE"])


def test_a_lateness_that_only_last_months_export_shows_is_asked_about(partner):
    give(partner, 6, JUNES, tx(3, "C-333", on=32, day0=20))
    give(partner, 7, tx(3, "C-333", on=32), JULYS)

    assert "outbound 6.csv has PRD-1, serious, day 0 2026-06-20" in (
        cycle(7).current_run.review.get().reason
    )
    settle(cycle(7))
    assert cycle(7).gate == "PASS"


def test_signing_leaves_a_row_that_was_passed_over_in_its_cycle(partner, analyst, approver):
    junes = give(partner, 6, JUNES, tx(3, "C-333", on=32, day0=20))
    give(partner, 7, tx(3, "C-333", on=32), JULYS)
    settle(cycle(7))

    for month in (6, 7):
        sign_off(cycle(month), analyst, approver)

    assert [went.cycle for went in account_of_file(junes)] == [cycle(6), cycle(7)]


def test_a_name_that_is_no_partners_is_one_question_in_however_many_files():
    partner_on_file(required_inputs=["outbound", "acks"])
    for block, rows in (
        (Block.OUTBOUND, [tx(), tx(2, "B-22")]),
        (Block.ACKS, [ack(), ack(2, "B-22")]),
    ):
        add_file(listing(block, rows, more={"Partner": ["PTR-7", "DELTA"]}), f"{block}.csv", by=BY)
    schedule.tick()

    reason = cycle(6).current_run.review.get().reason
    assert ("outbound.csv" in reason, "acks.csv" in reason) == (True, True)


def test_unanswered_cases_of_a_month_that_has_not_run_end_the_next_months_pass():
    partner = partner_on_file(required_inputs=["outbound", "acks"])
    give(partner, 7, JULYS)
    give(partner, 7, ack(2, "B-22", on=45), block=Block.ACKS)
    assert cycle(7).gate == "PASS"

    give(partner, 6, JUNES)
    assert (cycle(6).missing_inputs, cycle(7).verdict) == (["acks"], "MISSING")

    give(partner, 6, ack(1, "A-1", on=10), block=Block.ACKS)
    assert (cycle(6).gate, cycle(7).gate) == ("PASS", "PASS")


def test_a_quarters_monthly_exports_may_each_number_their_rows_from_one():
    fields = {"required_inputs": ["outbound"], "cadence": "quarterly"}
    partner = partner_on_file(agreed=terms(acknowledgement=None), **fields)
    for month, case in (7, "A-1"), (8, "B-22"), (9, "C-333"):
        give(partner, month, tx(1, case, on=day(month, 10)), ids=True)

    assert (cycle(7).gate, cycle(7).current_run.rows.count()) == ("PASS", 3)


@pytest.mark.parametrize(("ids", "verdict"), [((1, 2), "RECONCILED"), ((7, 6), "DUPLICATE")])
def test_a_row_numbered_by_its_line_in_two_shared_exports_counts_once(partner, ids, verdict):
    """Ids that do not follow the lines are lasting ones, and so tell of two transmissions."""
    partner_on_file("OTHER", terms(acknowledgement=None), required_inputs=["outbound"])
    first = [tx(1, "A-1", on=10), tx(2, "B-22", on=10)], ["PTR-7", "OTHER"]
    second = [tx(ids[0], "B-22", on=10), tx(ids[1], "A-1", on=10)], ["OTHER", "PTR-7"]
    for rows, names in first, second:
        add_file(listing(Block.OUTBOUND, rows, more={"Partner": names}), "sent.csv", by=BY)
    schedule.tick()

    assert worked(partner.cycles.get()).verdict == verdict


def test_a_corrected_export_of_one_month_of_a_quarter_must_replace_the_first():
    partner = partner_on_file(cadence="quarterly")
    acks = [ack(1, "A-1", on=35), ack(2, "B-22", on=45), ack(3, "C-333", on=55)]
    give(partner, 7, tx(1, "A-1", on=35))
    add_file(listing(Block.ACKS, acks), "acks.csv", by=BY, partner=partner)

    with pytest.raises(BadInputError, match="leaves out rows"):
        add_file(listing(Block.ACKS, acks[:2]), "acks.csv", by=BY, partner=partner)


def test_a_row_corrected_between_two_exports_of_one_quarter_is_no_duplicate():
    fields = {"required_inputs": ["outbound"], "cadence": "quarterly"}
    partner = partner_on_file(agreed=terms(acknowledgement=None), **fields)
    give(partner, 7, tx(1, "A-1", on=40), JULYS, tx(3, "C-333", on=63, day0=40))

    data = listing(Block.OUTBOUND, [tx(3, "C-333", on=63), tx(4, "D-4444", on=80)], ids=False)
    add_file(data, "august.csv", by=BY, partner=partner, month=day(8, 1), alongside=True)

    run = cycle(7).current_run
    assert run.exceptions == []
    assert "taken from august.csv" in run.review.get(kind="question").reason


@pytest.fixture
def signed(partner, analyst, approver):
    give(partner, 6, JUNES)
    sign_off(cycle(6), analyst, approver)
    return cycle(6).current_run


def test_a_correction_of_a_signed_row_waits_for_a_person(partner, signed):
    give(partner, 7, tx(1, "A-1", on=10, day0=1), JULYS, tx(3, "C-333", on=50))

    assert cycle(7).status == "done"
    assert [(went.rows, went.instead_of) for went in unplaced.waiting()] == [(1, signed.cycle)]
    assert any(changes_since(signed))


def test_a_blocked_cycle_runs_again_at_once_for_rows_of_a_signed_one(partner, signed):
    give(partner, 7, tx(2, "B-22", on=45, day0=20))
    assert cycle(7).gate == "BLOCK"

    data = listing(Block.OUTBOUND, [JUNES, tx(3, "C-333", on=20)], ids=False)
    add_file(data, "june again.csv", by=BY, partner=partner, block=Block.OUTBOUND)

    assert Cycle.objects.get(start=day(7, 1)).status == "running"


def test_a_correction_of_a_signed_row_is_no_duplicate_in_the_next_month(partner, analyst, approver):
    overrun = tx(3, "C-333", on=32)
    give(partner, 6, JUNES, tx(4, "D-4444", on=20), overrun)
    sign_off(cycle(6), analyst, approver)
    give(partner, 7, overrun, JULYS, tx(5, "E-55555", on=50))

    rows = [tx(1, "A-1", on=10, day0=9), tx(4, "D-4444", on=20), overrun]
    data = listing(Block.OUTBOUND, rows, ids=False)
    with pytest.raises(BadInputError, match="replace that file"):
        add_file(data, "again.csv", by=BY, partner=partner)
    add_file(data, "again.csv", by=BY, partner=partner, alongside=True)

    assert cycle(7).current_run.rows.filter(case="A-1").count() == 0
    assert [went.rows for went in unplaced.waiting()] == [1]


def test_a_reopened_cycle_reads_the_correction_that_came_meanwhile(partner, analyst, approver):
    give(partner, 6, JUNES)
    signature = sign_off(cycle(6), analyst, approver)
    data = listing(Block.OUTBOUND, [tx(1, "A-1", on=10, day0=1)], ids=False)
    add_file(data, "again.csv", by=BY, partner=partner, alongside=True)

    reopen(signature, by=as_(approver), reason="A corrected export")

    assert (cycle(6).current_run.exceptions, cycle(6).review_count) == (["LATE"], 1)


def test_a_row_that_came_late_stays_with_the_cycle_that_took_it(partner, signed, analyst, approver):
    def again(*rows):
        data = listing(Block.OUTBOUND, [JUNES, *rows], ids=False)
        return add_file(data, "again.csv", by=BY, partner=partner, alongside=True)

    give(partner, 7, JULYS)
    again(tx(3, "C-333", on=20), tx(4, "D-4444", on=21))
    sign_off(cycle(7), analyst, approver)
    give(partner, 8, tx(5, "E-55555", on=75))

    file = again(tx(3, "C-333", on=20), tx(4, "D-4444", on=21, day0=1))

    places = [(went.cycle, went.why) for went in account_of_file(file)]
    assert places == [(cycle(6), None), (cycle(7), None), (None, Why.CLOSED)]


def test_a_signed_cycle_tells_of_later_rows_before_any_cycle_has_them(partner, signed):
    data = listing(Block.OUTBOUND, [JUNES, tx(2, "B-22", on=20, day0=1)], ids=False)
    add_file(data, "june again.csv", by=BY, partner=partner, block=Block.OUTBOUND)

    assert list(changes_since(signed)) == ["1 row of these dates came later, and no run has it."]


def test_last_months_overrun_is_no_place_for_a_late_row_of_a_signed_one(partner, analyst, approver):
    give(partner, 6, JUNES)
    give(partner, 7, JULYS)
    sign_off(cycle(7), analyst, approver)

    data = listing(Block.OUTBOUND, [tx(3, "C-333", on=32, day0=1), JULYS], ids=False)
    add_file(data, "july again.csv", by=BY, partner=partner)

    assert cycle(6).gate == "PASS"
    assert [(went.rows, went.instead_of) for went in unplaced.waiting()] == [(1, cycle(7))]


def test_a_late_row_of_a_signed_month_in_the_export_before_it_is_judged(partner, analyst, approver):
    give(partner, 6, JUNES)
    give(partner, 7, JULYS)
    give(partner, 8, tx(5, "E-55555", on=75))
    sign_off(cycle(7), analyst, approver)

    give(partner, 6, JUNES, tx(4, "D-4444", on=20), tx(3, "C-333", on=32, day0=1))

    assert (cycle(6).verdict, cycle(8).verdict) == ("RECONCILED", "LATE")


def test_files_that_contradict_each_other_keep_no_other_file_out(partner):
    for case in "A-1", "B-22":
        data = listing(Block.OUTBOUND, [tx(1, case, on=10)], more={"Partner": ["DELTA"]})
        add_file(data, f"{case}.csv", by=BY, month=day(6, 1), alongside=True)
    delta = partner_on_file("DELTA", terms(acknowledgement=None), required_inputs=["outbound"])

    file = give(delta, 6, ack(1, "A-1", on=10), block=Block.ACKS)

    assert (file.rows, worked(delta.cycles.get()).status) == (1, "failed")


def test_a_signed_cycle_tells_of_an_earlier_one_that_has_lost_a_file(partner, analyst, approver):
    junes = give(partner, 6, JUNES)
    give(partner, 7, JULYS)
    sign_off(cycle(7), analyst, approver)

    withdraw_file(junes, by=BY, reason="The wrong file")

    assert list(changes_since(cycle(7).current_run)) == [
        "June 2026 has changed, and has no newer answer yet."
    ]


@pytest.mark.parametrize(("on", "named"), [(10, "PTR-7"), (40, "PTR-7 Ltd")])
def test_a_signed_cycle_tells_of_rows_that_it_would_have_carried_or_asked_about(
    analyst, approver, on, named
):
    partner = partner_on_file(required_inputs=["outbound", "acks"])
    give(partner, 7, JULYS)
    give(partner, 7, ack(2, "B-22", on=45), block=Block.ACKS)
    sign_off(cycle(7), analyst, approver)

    rows, names = [tx(1, "A-1", on=on), JULYS], {"Partner": [named, "PTR-7"]}
    data = listing(Block.OUTBOUND, rows, more=names)
    add_file(data, "late.csv", by=BY, covers=(day(6, 1), day(7, 31)))

    told = ["1 other row came later, and may bear on this cycle."]
    assert list(changes_since(cycle(7).current_run)) == told


def test_a_mistyped_year_that_comes_after_signing_is_told_of_and_then_asked_about(
    partner, analyst, approver
):
    give(partner, 6, JUNES)
    signature = sign_off(cycle(6), analyst, approver)
    data = listing(Block.OUTBOUND, [JUNES, tx(2, "B-22", on=375, day0=374)], ids=False)
    add_file(data, "again.csv", by=BY, partner=partner, covers=(day(6, 1), day(6, 30)))

    assert "may bear on this cycle" in " ".join(changes_since(cycle(6).current_run))
    reopen(signature, by=as_(approver), reason="A corrected export")
    request_run(cycle(6), by=BY)
    assert cycle(6).current_run.review.get().kind == "unplaced"
