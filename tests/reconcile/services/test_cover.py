"""A PASS needs listings that cover the whole cycle."""

from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import ValidationError

from agreements.contract.procedures import Block
from agreements.services.versions import record_terms
from cxr_site.jobs import queue as jobs
from reconcile.models import Cycle, CycleInput, FileShare, Finding
from reconcile.services.cycles import nil_months, schedule
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.intake.files import add_file, add_files, withdraw_file
from reconcile.services.intake.stating import state_cover
from reconcile.services.runs.queueing import request_run
from tests.builders import ack, ec, rx, terms, tx
from tests.reconcile.services import kit
from tests.reconcile.services.kit import BY, JULY, add, cycle_of, day, listing, worked

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]

SENT_AND_ANSWERED = {"required_inputs": ["outbound", "acks"]}


def exchange(*days, partner="PTR-7", first=1):
    """Two all-partner exports: a case sent on each of these days, acknowledged at once."""
    numbered = list(enumerate(days, first))
    named = {"Partner": [partner] * len(days)}
    sent = [tx(n, f"A-{n}", on=on) for n, on in numbered]
    answers = [ack(n, f"A-{n}", on=on) for n, on in numbered]
    return [
        ("sent.csv", listing(Block.OUTBOUND, sent, more=named)),
        ("acks.csv", listing(Block.ACKS, answers, more=named)),
    ]


def ran(cycle):
    request_run(cycle, by=BY)
    return worked(cycle)


def held_for(cycle):
    return [entry.kind for entry in worked(cycle).current_run.review.all()]


@pytest.mark.parametrize("days", [(2, 10, 20, 31), (10, 31, 32, 33)])
def test_last_months_exports_do_not_pass_the_month_that_they_run_into(days):
    partner = kit.partner_on_file(**SENT_AND_ANSWERED)
    july = cycle_of(partner, JULY)

    add_files(exchange(*days), by=BY, cycle=july)

    assert (ran(july).gate, held_for(july)) == ("BLOCK", ["cover"])
    assert ran(partner.cycles.get(end=day(6, 30))).gate == "PASS"


def test_one_month_passes_a_quarter_only_with_the_other_two():
    kit.partner_on_file(cadence="quarterly", **SENT_AND_ANSWERED)
    add_files(exchange(day(9, 3), day(9, 25)), by=BY)
    quarter = ran(Cycle.objects.get())
    assert (quarter.gate, held_for(quarter)) == ("BLOCK", ["cover"])

    july, _ = add_files(exchange(day(7, 9), first=10), by=BY)
    add_files(exchange(day(8, 9), first=20), by=BY)
    assert worked(quarter).gate == "PASS"

    withdraw_file(july, by=BY, reason="From the test database")
    assert "cover" in held_for(quarter)


def test_a_person_states_what_a_sparse_file_covers():
    kit.partner_on_file(cadence="quarterly", **SENT_AND_ANSWERED)
    files = add_files(exchange(day(9, 3)), by=BY)
    quarter = ran(Cycle.objects.get())

    with pytest.raises(ValidationError, match="No row"):
        state_cover(files[0], (day(1, 1), day(3, 31)), by=BY)
    for file in files:
        state_cover(file, (day(7, 1), day(9, 30)), by=BY)

    assert worked(quarter).gate == "PASS"


def test_a_busy_export_that_stops_in_mid_month_does_not_cover_it():
    cycle = cycle_of(kit.partner_on_file(**SENT_AND_ANSWERED))

    add_files(exchange(*range(1, 13)), by=BY, cycle=cycle)

    assert held_for(ran(cycle)) == ["cover"]


def test_a_file_cannot_cover_the_days_after_it_was_uploaded(today):
    cycle = cycle_of(kit.partner_on_file(**SENT_AND_ANSWERED))
    today(day(6, 20))
    add_files(exchange(2, 18), by=BY, cycle=cycle)

    today(day(7, 10))
    schedule.tick()

    assert "21 Jun 2026 to 30 Jun 2026" in worked(cycle).current_run.review.get().reason


def test_there_were_none_says_nothing_of_the_days_to_come():
    cycle = cycle_of(kit.partner_on_file())
    add_files(exchange(2, 28), by=BY, cycle=cycle)
    kit.declare_the_rest_empty(cycle)
    CycleInput.objects.filter(file=None).update(added_at=datetime(2026, 6, 5, 12, tzinfo=UTC))

    assert held_for(ran(cycle)) == ["cover"]


@pytest.mark.parametrize("together", [True, False])
def test_an_acknowledgement_of_the_next_day_supplies_its_cases_month(together):
    kit.partner_on_file(**SENT_AND_ANSWERED)
    named = {"Partner": ["PTR-7"]}
    files = [
        ("sent.csv", listing(Block.OUTBOUND, [tx(on=30)], more=named)),
        ("acks.csv", listing(Block.ACKS, [ack(on=31)], more=named)),
    ]

    for upload in [files] if together else [files[:1], files[1:]]:
        add_files(upload, by=BY)

    assert ran(Cycle.objects.get()).gate == "PASS"


def test_a_nil_return_covers_the_month_of_the_files_that_come_with_it():
    partner = kit.partner_on_file(required_inputs=["outbound", "inbound"])
    headings = listing(Block.INBOUND, [rx()]).splitlines()[0]

    add_files([("received.csv", headings), exchange(9)[0]], by=BY, partner=partner)

    assert Cycle.objects.get().missing_inputs == []


def test_a_file_from_the_first_release_gets_its_cover_from_its_rows():
    kit.partner_on_file(cadence="quarterly", **SENT_AND_ANSWERED)
    add_files(exchange(day(9, 3), day(9, 25)), by=BY)
    FileShare.objects.all().delete()

    assert held_for(ran(Cycle.objects.get())) == ["cover"]
    schedule.tick()
    assert {share.covers for share in FileShare.objects.all()} == {(day(9, 1), day(9, 30))}


@pytest.mark.parametrize("said_later", [False, True])
def test_an_export_for_all_partners_supplies_those_with_no_rows(said_later):
    for code in "PTR-7", "QUIET":
        kit.partner_on_file(code, **SENT_AND_ANSWERED)

    files = add_files(exchange(2, 28), by=BY, all_partners=not said_later)
    for file in files if said_later else ():
        state_cover(file, (day(6, 1), day(6, 30)), by=BY, all_partners=True)

    schedule.tick()
    quiet = Cycle.objects.get(partner__code="QUIET")
    assert held_for(quiet) == ["no-rows"]
    assert Cycle.objects.get(partner__code="PTR-7").gate == "PASS"


def test_acknowledgements_that_the_agreement_waives_are_not_awaited():
    partner = kit.partner_on_file()
    cycle = cycle_of(partner)
    assert "acks" in cycle.missing_inputs

    record_terms(partner, terms(acknowledgement=None, version="9", effective=day(5, 1)), by=BY)

    assert worked(cycle).missing_inputs == ["outbound", "inbound", "log"]


def test_nil_months_are_confirmed_together_and_once():
    silent, empty, busy = (cycle_of(kit.partner_on_file(code)) for code in ("A", "B", "C"))
    kit.declare_the_rest_empty(empty)
    ran(empty)
    add(busy, Block.OUTBOUND, tx())
    assert set(nil_months.unconfirmed()) == {silent, empty}

    with pytest.raises(ValidationError, match="has rows"):
        nil_months.confirm([silent, busy], by=BY, reason="No cases")
    assert not silent.inputs.exists()
    nil_months.confirm([silent, empty], by=BY, reason="No cases")

    assert [worked(cycle).gate for cycle in (silent, empty)] == ["PASS", "PASS"]


def test_one_list_of_our_cases_goes_to_each_partner_by_its_products_and_countries():
    agreed = {
        "ONE": terms(products=("PRD-1",)),
        "TWO": terms(products=("PRD-2",)),
        "US": terms(products=("PRD-1", "PRD-2"), outbound_countries=("US",)),
    }
    for code, its_terms in agreed.items():
        kit.partner_on_file(code, its_terms, required_inputs=["eligible"])
    rows = [ec(1, "A-1"), ec(2, "B-2", products=("PRD-2",))]
    data = listing(Block.ELIGIBLE, rows, more={"Country": ["US", "DE"]})

    add_file(data, "cases.csv", by=BY)
    schedule.tick()
    jobs.work_pending()

    assert sorted(Finding.objects.values_list("partner__code", "case")) == [
        ("ONE", "A-1"),
        ("TWO", "B-2"),
        ("US", "A-1"),
    ]
    assert [cycle.current_run.rows.count() for cycle in Cycle.objects.all()] == [1, 1, 1]


def test_a_cycle_may_not_overlap_another():
    partner = kit.partner_on_file()
    cycle_of(partner)

    with pytest.raises(ValidationError, match="overlap the cycle June 2026"):
        open_cycle(partner, date(2026, 6, 30), date(2026, 7, 31), by=BY)


@pytest.mark.parametrize(("last", "held"), [(17, {"cover"}), (28, set())])
def test_sparse_exports_that_all_stop_in_mid_month_do_not_cover_it(last, held):
    cycle = cycle_of(kit.partner_on_file(required_inputs=["outbound", "inbound"]))
    files = [
        (f"{block}.csv", listing(block, [row(n, f"A-{n}", on=n, day0=n) for n in (*days, last)]))
        for block, row, days in [
            (Block.OUTBOUND, tx, range(2, 16, 2)),
            (Block.INBOUND, rx, range(1, 15, 2)),
        ]
    ]

    add_files(files, by=BY, cycle=cycle)

    assert set(held_for(ran(cycle))) == held
