"""Every row that was added is in a cycle, or waits where a person sees it."""

import pytest
from django.db import connection

from agreements.contract.procedures import Block
from agreements.services.partners import change_partner
from cxr_site.files.problems import BadInputError
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.models import Cycle, FileShare, Finding, SourceFile
from reconcile.services.cycles import schedule
from reconcile.services.cycles.lifecycle import remove_empty_cycle
from reconcile.services.intake import drafts, previews, unplaced, uploads
from reconcile.services.intake.account import Why, account_of_file
from reconcile.services.intake.files import add_file, add_files, replace_file, withdraw_file
from tests.builders import ack, rx, terms, tx
from tests.reconcile.services import kit
from tests.reconcile.services.kit import BY, JULY, add, cycle_of, day, listing, worked

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]

LATE = tx(2, "LATE-2", on=20, day0=1)


def partner_called(code, name=""):
    agreed = terms(acknowledgement=None)
    return kit.partner_on_file(code, agreed, name=name, required_inputs=["outbound"])


@pytest.fixture
def alpha():
    return partner_called("ALPHA", "Alpha Pharma")


def export(second, row=LATE, **choices):
    data = listing(Block.OUTBOUND, [tx(), row], more={"Partner": ["Alpha Pharma", second]})
    file = add_file(data, "sent.csv", by=BY, **choices)
    schedule.tick()
    return file


def june(code="ALPHA"):
    return worked(Cycle.objects.get(partner__code=code, end=day(6, 30)))


def waiting():
    return [(went.why, went.rows) for went in unplaced.waiting()]


def test_rows_wait_for_their_partner_and_need_no_second_upload(alpha):
    file = export("DELTA")
    assert (waiting(), june().gate) == ([(Why.UNKNOWN_PARTNER, 1)], "BLOCK")

    partner_called("DELTA")
    schedule.tick()

    assert (waiting(), june().gate, june("DELTA").verdict) == ([], "PASS", "LATE")
    assert export("DELTA") == file
    assert sum(went.rows for went in account_of_file(file)) == file.rows


def test_a_partner_that_appears_is_covered_by_the_other_exports_for_all_partners(alpha):
    received = listing(Block.INBOUND, [rx()], more={"Partner": ["ALPHA"]})
    add_file(received, "received.csv", by=BY, all_partners=True)
    export("DELTA", all_partners=True)

    kit.partner_on_file("DELTA")

    assert june("DELTA").missing_inputs == ["acks", "log"]


def test_the_same_nil_return_serves_every_month(alpha):
    headings = listing(Block.OUTBOUND, [tx()]).splitlines()[0]

    for month in day(6, 30), day(7, 31):
        add_file(headings, "sent.csv", by=BY, partner=alpha, month=month)

    assert [cycle.missing_inputs for cycle in alpha.cycles.all()] == [[], []]


def test_a_name_spelt_another_way_blocks_until_it_is_explained_and_is_then_remembered(alpha):
    export("Alpha Pharma Ltd")
    assert june().current_run.review.get().kind == "unplaced"

    unplaced.name_partner("Alpha Pharma Ltd", alpha, by=BY)

    assert (june().verdict, june().review_count, june().inputs.get().rows) == ("LATE", 0, 2)
    export("ALPHA PHARMA LTD.", tx(3, "C-3", on=21))
    assert waiting() == []


def test_the_same_file_with_a_name_mapped_takes_the_place_of_its_first_reading(alpha):
    first = export("A. P.")
    named = ListingMapping(values={Field.PARTNER: {"A. P.": "ALPHA"}})

    second = export("A. P.", mappings={Block.OUTBOUND: named})

    assert (second.replaces, waiting(), june().verdict) == (first, [], "LATE")


def test_an_authoritys_rows_are_set_aside_and_can_be_taken_up_again(alpha):
    export("MHRA")

    unplaced.name_partner("MHRA", None, by=BY)
    assert (waiting(), june().gate) == ([], "PASS")

    unplaced.take_up(FileShare.objects.get(partner=None), by=BY)
    assert (len(waiting()), june().gate) == (1, "BLOCK")


def test_withdrawing_a_file_frees_the_cycles_that_its_rows_held_up(alpha):
    other = cycle_of(partner_called("OTHER"))
    add(other, Block.OUTBOUND, tx())
    schedule.tick()
    assert worked(other).gate == "PASS"

    file = export("Nobody")
    other.refresh_from_db()
    assert other.gate == ""
    assert worked(other).gate == "BLOCK"

    withdraw_file(file, by=BY, reason="Wrong export")
    assert worked(other).gate == "PASS"


def test_a_row_dated_next_year_holds_its_files_cycle(alpha):
    file = export("ALPHA", tx(2, "B-2", on=385, day0=18))
    assert (waiting(), june().gate) == ([(Why.FUTURE, 1)], "BLOCK")

    corrected = listing(
        Block.OUTBOUND, [tx(), tx(2, "B-2", on=20)], more={"Partner": ["ALPHA"] * 2}
    )
    replace_file(file, corrected, "sent.csv", by=BY, reason="The year was mistyped")

    assert (waiting(), june().gate) == ([], "PASS")


def test_rows_of_next_month_wait_for_its_cycle_and_hold_nothing_up(alpha):
    export("ALPHA", tx(2, "B-2", on=36))
    assert (waiting(), june().gate) == ([(Why.NO_CYCLE, 1)], "PASS")

    july = cycle_of(alpha, JULY)
    assert waiting() == []

    remove_empty_cycle(july, by=BY, reason="Opened too soon")
    assert waiting() == [(Why.NO_CYCLE, 1)]


def test_only_the_rows_that_a_signed_cycle_lacks_are_unplaced(alpha):
    export("ALPHA", tx(2, "B-2", on=9))
    assert june().gate == "PASS"
    Cycle.objects.update(frozen=True)

    file = export("ALPHA", alongside=True)

    assert [(went.why, went.rows) for went in account_of_file(file)] == [(None, 1), (Why.CLOSED, 1)]
    cycle_of(alpha, JULY)
    assert waiting() == []


def test_a_corrected_file_is_not_added_beside_the_old_one_unasked(alpha):
    cycle = cycle_of(alpha)
    add(cycle, Block.OUTBOUND, LATE, ids=False)
    schedule.tick()

    with pytest.raises(BadInputError, match="replace that file"):
        add(cycle, Block.OUTBOUND, tx(2, "LATE-2", on=4, day0=1), ids=False)

    assert (worked(cycle).verdict, Finding.objects.count()) == ("LATE", 1)


def test_an_export_that_leaves_an_acknowledgement_out_must_replace_the_one_that_had_it(alpha):
    cycle = cycle_of(alpha)
    add(cycle, Block.ACKS, ack(1), ack(2, "B-2", on=9), ids=False)

    with pytest.raises(BadInputError, match="leaves out rows"):
        add(cycle, Block.ACKS, ack(1), ids=False)


def test_next_weeks_export_may_send_a_case_again(alpha):
    cycle = cycle_of(alpha)

    for on in 2, 9:
        add(cycle, Block.OUTBOUND, tx(on=on, day0=1), ids=False)

    assert cycle.inputs.standing().count() == 2


def test_a_slip_in_the_schedules_year_is_taken_back_in_one_step(alpha):
    change_partner(alpha, by=BY, first_cycle_start=day(6, 1).replace(year=2025))
    schedule.tick()

    remove_empty_cycle(june(), by=BY, reason="Wrong year", and_earlier=True)
    schedule.tick()

    assert alpha.cycles.last().start == day(7, 1)


@pytest.mark.parametrize("at_the_desk", [True, False])
def test_each_file_is_parsed_once_and_outside_any_transaction(alpha, monkeypatch, at_the_desk):
    files = [("a.csv", listing(Block.OUTBOUND, [tx()])), ("b.csv", listing(Block.ACKS, [ack()]))]
    depths, read, outside = [], previews.read_listings, len(connection.atomic_blocks)

    def watched(*arguments):
        depths.append(len(connection.atomic_blocks))
        return read(*arguments)

    monkeypatch.setattr(previews, "read_listings", watched)
    if at_the_desk:
        saved = [drafts.save_draft(data, name, by=BY, partner=alpha) for name, data in files]
        uploads.add_and_run(saved, by=BY)
    else:
        add_files(files, by=BY, partner=alpha)

    assert (depths, SourceFile.objects.count()) == ([outside] * 2, 2)
