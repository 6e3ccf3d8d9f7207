"""What revision 2 of PXR-2026E leaves to later cycles."""

import pytest

from agreements.contract.number_rules import NumberRule
from agreements.contract.procedures import Block
from agreements.services.partners import add_number_rule
from reconcile.engine.records import Unsent
from reconcile.models import Cycle, Finding
from reconcile.services.runs.queueing import request_run
from reconcile.signoff.readiness import changes_since
from tests.builders import CASE, ack, lg, ps, rx, terms, tx
from tests.reconcile.services.kit import (
    AUGUST,
    BY,
    JULY,
    add,
    cycle_of,
    declare_the_rest_empty,
    partner_on_file,
    reconcile,
    the_finding,
    worked,
)

pytestmark = pytest.mark.usefixtures("tenant")

IN_JULY = (tx(7, "J-700", on=40), ack(7, "J-700", on=41))


def findings(cycle):
    return worked(cycle).current_run.answer["findings"]


def on_files(cycle, sent, answered):
    add(cycle, Block.OUTBOUND, *sent)
    add(cycle, Block.ACKS, *answered)
    declare_the_rest_empty(cycle)
    request_run(cycle, by=BY)
    return worked(cycle)


def test_never_arrived_closes_when_the_partner_sends_the_case_again():
    reconcile(ps(1), tx(), ack())
    assert the_finding().status == "open"

    july = reconcile(ps(2, on=33, day0=2), rx(on=33, day0=2), lg(on=34), month=JULY)

    never_arrived = the_finding(kind="MISSING")
    assert (never_arrived.status, never_arrived.outcome) == ("closed", "resent")
    assert findings(july) == ["RX-1:LATE"]
    follow_up = (row(5, version="FU1", on=70) for row in (rx, lg))
    assert findings(reconcile(*follow_up, month=AUGUST)) == []


def test_a_failed_send_is_owed_in_every_cycle_until_the_case_is_sent():
    assert findings(reconcile(tx(unsent=Unsent.FAILED))) == ["TX-1:MISSING"]
    assert findings(reconcile(*IN_JULY, month=JULY)) == ["TX-1:MISSING"]

    august = reconcile(tx(2, on=70, day0=2), ack(2, on=71), month=AUGUST)

    assert (findings(august), the_finding(kind="MISSING").status) == (["TX-2:LATE"], "closed")


def test_a_carried_row_keeps_the_message_id_that_pairs_it():
    reconcile(tx(1, message_id="M-1"), tx(2, version="FU1", on=3, message_id="M-2"))

    july = reconcile(ack(1, version="", on=40, message_id="M-1"), month=JULY)

    assert july.current_run.answer["ack_pairs"] == ["TX-1=ACK-1"]


def test_a_late_log_row_is_found_once_in_the_cycle_that_first_sees_it():
    late = lg(on=33)
    assert findings(reconcile(rx(on=20), late)) == ["LG-1:LATE"]

    assert findings(reconcile(late, *IN_JULY, month=JULY)) == []


def test_a_wrapped_number_brings_in_the_earlier_rows_of_its_case():
    partner = reconcile(tx(), ack()).partner
    add_number_rule(partner, NumberRule("GB-ACME-"), by=BY)

    july = reconcile(ack(2, f"GB-ACME-{CASE}", on=40, accepted=False), *IN_JULY, month=JULY)

    assert findings(july) == ["TX-1:MISSING"]


@pytest.mark.parametrize(
    ("forgotten", "kind"),
    [(tx(3, "C-9", day0=2, on=20), "LATE"), (tx(3, "C-9", products=("PRD-2",)), "OUT-OF-SCOPE")],
)
def test_a_row_of_a_signed_month_gets_its_findings_in_the_cycle_that_first_sees_it(forgotten, kind):
    partner = partner_on_file(agreed=terms(products=("PRD-1",)))
    june = on_files(cycle_of(partner), [tx()], [ack()])
    Cycle.objects.update(frozen=True)

    answer = ack(3, "C-9", on=21, products=forgotten.products)
    july = on_files(cycle_of(partner, JULY), [IN_JULY[0], forgotten], [IN_JULY[1], answer])

    assert findings(july) == [f"TX-3:{kind}"]
    assert list(changes_since(june.current_run)) == [
        "2 rows of these dates came later: the cycle to 31 Jul 2026 has the findings."
    ]


def test_a_row_of_a_month_that_has_no_cycle_is_judged_by_the_next_and_only_once():
    reconcile(tx(1, on=33, day0=20), ack(1, on=34), tx(2, "B-200"), ack(2, "B-200"))
    assert not Finding.objects.exists()

    august = reconcile(tx(3, "C-9", on=70), ack(3, "C-9", on=70), month=AUGUST)

    assert findings(august) == ["TX-1:LATE"]
    assert findings(reconcile(*IN_JULY, month=JULY)) == ["TX-1:LATE"]
    assert findings(august) == []
