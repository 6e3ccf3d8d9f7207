"""Rows that were given to the wrong partner, or to none, cannot give a PASS unseen."""

import pytest

from agreements.contract.procedures import Block
from cxr_site.files.problems import BadInputError
from reconcile.models import Cycle
from reconcile.services.cycles import schedule
from reconcile.services.intake import unplaced
from reconcile.services.intake.account import account_of_file
from reconcile.services.intake.files import add_file, withdraw_file
from reconcile.services.intake.latecomers import latecomers
from reconcile.services.intake.partner_names import partners_like
from tests.builders import rx, terms, tx
from tests.reconcile.services import kit
from tests.reconcile.services.kit import BY, JULY, listing, settle, worked
from tests.reconcile.services.test_account import alpha, export, june, partner_called  # noqa: F401

pytestmark = pytest.mark.usefixtures("tenant", "alpha")


def given(partner, name="sent.csv", title=b"", rows=None, block=Block.OUTBOUND):
    file = add_file(
        title + listing(block, rows or [tx()]), name, by=BY, partner=partner, block=block
    )
    schedule.tick()
    return file


def reasons(cycle):
    return [entry.reason for entry in worked(cycle).current_run.review]


@pytest.mark.parametrize(
    ("name", "is_alike"),
    [
        *((name, True) for name in ("Alpha Pharma Ltd", "Alhpa Pharma", "A.P.", "Alhpa")),
        ("ALPHA PHARMACEUTICALS INTERNATIONAL GmbH", True),
        *((name, False) for name in ("MHRA", "Omega Pharma", "Health Canada", "")),
    ],
)
def test_which_names_could_be_a_partners(name, is_alike):
    assert bool(partners_like(name)) == is_alike


def test_rows_set_aside_under_a_name_like_a_partners_hold_its_cycle_every_month(alpha):  # noqa: F811
    export("Alpha Pharma Ltd")
    unplaced.name_partner("Alpha Pharma Ltd", None, by=BY)
    assert (june().gate, len(reasons(june()))) == ("BLOCK", 1)
    settle(june())

    rows = [tx(3, "C-3", on=40), tx(4, "D-4", on=55, day0=32)]
    data = listing(Block.OUTBOUND, rows, more={"Partner": ["ALPHA", "Alpha Pharma Ltd"]})
    add_file(data, "july.csv", by=BY)
    schedule.tick()

    assert (june().gate, worked(kit.cycle_of(alpha, JULY)).gate) == ("PASS", "BLOCK")


@pytest.mark.parametrize(
    "sign", [{"name": "Alpha_sent_June.csv"}, {"title": b"Cases sent to Alpha Pharma\n\n"}]
)
def test_a_file_that_names_another_partner_holds_the_cycle_that_it_was_added_for(sign):
    given(partner_called("BETA"), **sign)

    (reason,) = reasons(june("BETA"))
    assert "ALPHA" in reason


def test_one_export_added_for_two_partners_holds_both_until_one_is_withdrawn(alpha):  # noqa: F811
    mistake = given(partner_called("BETA"))
    assert june("BETA").gate == "PASS"

    given(alpha)
    assert (june("BETA").gate, june().gate) == ("BLOCK", "BLOCK")

    withdraw_file(mistake, by=BY, reason="It is Alpha's")
    assert june().gate == "PASS"


def test_receipts_numbered_as_only_another_partner_numbers_them_hold_the_cycle():
    needs = {"agreed": terms(acknowledgement=None), "required_inputs": ["inbound"]}
    beta, gamma = (kit.partner_on_file(code, **needs) for code in ("BETA", "GAMMA"))
    for partner, number in (beta, "BB-26-001"), (gamma, "GG-26-001"):
        given(partner, "in.csv", rows=[rx(1, number, on=29)], block=Block.INBOUND)

    given(beta, "in.csv", rows=[rx(2, "GG-26-002", on=50)], block=Block.INBOUND)
    given(gamma, "in.csv", rows=[rx(2, "NEW-26-002", on=50)], block=Block.INBOUND)

    (reason,) = reasons(kit.cycle_of(beta, JULY))
    assert ("GAMMA" in reason, reasons(kit.cycle_of(gamma, JULY))) == (True, [])


def test_a_correction_of_rows_that_wait_for_their_partner_is_not_added_unasked():
    export("DELTA")

    with pytest.raises(BadInputError, match="replace that file"):
        export("DELTA", tx(2, "LATE-2", on=4, day0=1))


def test_rows_that_find_their_partner_are_held_against_the_files_that_came_since(alpha):  # noqa: F811
    old = export("A. P.", tx(2, "B-2", on=9))
    export("ALPHA", tx(3, "C-3", on=21))

    unplaced.name_partner("A. P.", alpha, by=BY)
    assert june().gate == "BLOCK"

    withdraw_file(old, by=BY, reason="It was corrected")
    assert june().gate == "PASS"


def test_rows_that_find_their_partner_after_their_cycle_is_signed_go_to_the_next(alpha):  # noqa: F811
    export("A. P.")
    settle(june())
    assert june().gate == "PASS"
    Cycle.objects.update(frozen=True)

    unplaced.name_partner("A. P.", alpha, by=BY)
    assert (latecomers(june().current_run).own, len(unplaced.waiting())) == (1, 1)

    given(alpha, "july.csv", rows=[tx(3, "C-3", on=40, day0=39)])
    assert worked(kit.cycle_of(alpha, JULY)).verdict == "LATE"
    assert latecomers(june().current_run) == (0, 0)


def test_rows_placed_after_signing_are_told_from_their_files_others_that_day(alpha):  # noqa: F811
    export("A. P.", tx(2, "B-2", on=tx().date))
    settle(june())
    assert june().gate == "PASS"
    Cycle.objects.update(frozen=True)
    file = export("A. P.", tx(3, "C-3", on=tx().date), alongside=True)

    unplaced.name_partner("A. P.", alpha, by=BY)

    assert {went.cycle for went in account_of_file(file)} == {june(), None}


def test_a_row_placed_after_signing_is_not_held_by_last_months_overrun(alpha):  # noqa: F811
    row, names = tx(3, "C-3", on=32), {"Partner": ["ALPHA", "A. P."]}
    for month, first in (6, tx()), (7, tx(2, "B-2", on=45)):
        data = kit.listing(Block.OUTBOUND, [first, row], more=names)
        file = add_file(data, "sent.csv", by=BY, month=kit.day(month, 1))
    schedule.tick()
    Cycle.objects.filter(pk=worked(kit.cycle_of(alpha, JULY)).pk).update(frozen=True)

    unplaced.name_partner("A. P.", alpha, by=BY)

    assert june().current_run.rows.filter(case="C-3").exists()
    assert [went.rows for went in account_of_file(file) if went.why] == [1]
