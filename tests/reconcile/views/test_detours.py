"""The desk says where rows will go, and which ones it means."""

import re

import pytest

from agreements.contract.procedures import Block
from cxr_site.desk.wording import dated
from reconcile.models import Cycle, SourceFile
from reconcile.services.intake.files import add_files
from reconcile.services.review.notes import add_note
from reconcile.services.runs.queueing import request_run
from tests.builders import CASE, rx, terms, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import submit, words
from tests.reconcile.views.test_questions import answered
from tests.reconcile.views.test_upload import drop

SENT_ONLY = {"agreed": terms(acknowledgement=None), "required_inputs": ["outbound"]}


@pytest.fixture
def partner(tenant):
    return kit.partner_on_file(name="Alpha Pharma", **SENT_ONLY)


def export(*sent):
    rows = [tx(n, f"A-{n}", on=on, day0=on) for n, (_, on) in enumerate(sent, 1)]
    return kit.listing(Block.OUTBOUND, rows, more={"Partner": [name for name, _ in sent]})


def test_a_name_like_a_partners_is_not_set_aside_unawares(desk, partner):
    page = drop(desk, {"sent.csv": export(("Alpha Pharma", 5), ("Alpha Pharma Ltd", 20))})
    assert "Not PTR-7, nor any partner: set these rows aside" in words(page)

    assert "1 row will be set aside" in words(answered(desk, page, name="#nobody"))


def test_one_partners_correction_says_whose_rows_it_takes_away(desk, partner):
    kit.partner_on_file("PTR-8", **SENT_ONLY)
    shared = export(("PTR-7", 5), ("PTR-7", 20), ("PTR-8", 9))
    add_files([("sent.csv", shared)], by=kit.BY)
    loss = "Replacing sent.csv takes rows from PTR-8 (June 2026),"

    page = drop(desk, {"sent.csv": export(("PTR-7", 5), ("PTR-7", 21))})

    assert loss in words(page)
    assert loss in words(answered(desk, page, replaces="replace", all="no"))


def test_a_row_of_the_wrong_year_says_which_cycle_takes_it(desk, partner):
    page = drop(desk, {"sent.csv": export(("PTR-7", 5), ("PTR-7", 20), ("PTR-7", 9 - 365))})

    assert "1 row from 9 Jun 2025 will go to PTR-7, June 2026" in words(page)


def test_a_late_comer_to_a_signed_month_says_which_cycle_takes_it(desk, partner):
    add_files([("june.csv", export(("PTR-7", 5)))], by=kit.BY)
    kit.worked(request_run(Cycle.objects.get(), by=kit.BY))
    Cycle.objects.update(frozen=True)
    kit.cycle_of(partner, kit.JULY)

    page = drop(desk, {"june.csv": export(("PTR-7", 5), ("PTR-7", 20))})

    assert "1 row will go to PTR-7, July 2026: the cycle to 30 Jun 2026 is signed" in words(page)
    assert "0 cycles" not in words(submit(desk, page, "Add 1 file"))


def test_a_note_names_a_row_without_an_id_by_its_case(desk, partner):
    cycle = kit.cycle_of(partner)
    kit.add(cycle, Block.OUTBOUND, tx(), ids=False)
    add_note(cycle, by=kit.BY, text=f"{CASE} was nullified; it was entered in error.")
    kit.worked(request_run(kit.worked(cycle), by=kit.BY))

    assert f"Void {CASE} INITIAL" in words(desk.get(f"/cycles/{cycle.pk}/notes/"))


def test_a_file_given_to_a_second_partner_is_asked_about_and_can_be_moved(desk, partner):
    other, received = kit.partner_on_file("PTR-8"), kit.listing(Block.INBOUND, [rx()])
    add_files([("in.csv", received)], by=kit.BY, partner=other)

    page = drop(desk, {"in.csv": received}, partner=partner.pk)
    assert "in.csv was added for PTR-8. Whose is it?" in words(page)
    submit(desk, answered(desk, page, again="move"), "Add 1 file")

    assert SourceFile.objects.get(withdrawn_at=None).partner == partner


def test_pages_show_no_made_up_id_and_no_iso_date(desk, partner):
    cycle = kit.cycle_of(partner)
    kit.add(cycle, Block.OUTBOUND, tx(on=2, day0=5), ids=False)
    kit.worked(request_run(kit.worked(cycle), by=kit.BY))

    for tab in "", "sent/", "rows/", "review/", "runs/":
        page = words(desk.get(f"/cycles/{cycle.pk}/{tab}", follow=True))
        assert not re.findall(r"TX-|\d{4}-\d\d", page), tab


@pytest.mark.parametrize("kept", ['"2026-06-01"', "AB-2026-06-01", "sent 2026-06-01 final.csv"])
def test_a_date_in_a_users_own_text_is_left_as_it_is(kept):
    assert dated(f"{kept}, as at 2026-07-04.") == f"{kept}, as at 4 Jul 2026."
