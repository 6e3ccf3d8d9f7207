"""PXR-2026, less its notes. The usual terms: 5 and 30 days to send, 2 to acknowledge, 3 to log."""

import pytest

from agreements.contract.procedures import PROCEDURES
from agreements.contract.terms import Action, Amendment, OnFile, Window
from reconcile.engine.records import Seriousness
from reconcile.engine.results import Readings
from reconcile.engine.rulebook import rulebook_named
from reconcile.engine.run import answer_from_readings
from reconcile.engine.run_input import RunInput
from tests.builders import ack, days_over, ids, june, lg, pack, reconciled, rx, terms, tx


def test_r1_acknowledged_transmission_reconciles():
    result = reconciled(pack(tx(), ack(reference="mah 26 014123")))
    assert (ids(result.ack_pairs), result.verdict, result.gate) == (
        ["TX-1=ACK-1"],
        "RECONCILED",
        "PASS",
    )


@pytest.mark.parametrize(
    "fault", [{"on": 1}, {"version": "FU1"}, {"products": ("PRD-2",)}, {"accepted": False}]
)
def test_r1_ack_that_fails_a_test_pairs_with_nothing(fault):
    assert ids(reconciled(pack(tx(), ack(**fault))).findings) == ["TX-1:MISSING"]


def test_r1_products_are_equal_when_they_share_one_through_case_and_synonyms():
    rows = pack(tx(products=("PRD-9", "PRD-1")), ack(products=("examplumab",)))
    assert reconciled(rows, synonyms=(("Examplumab", "prd-1"),)).verdict == "RECONCILED"


def test_r1_ambiguous_reference_pairs_with_neither_and_warns():
    result = reconciled(pack(tx(1, "AB-1-23"), tx(2, "AB-12-3"), ack(1, "AB123")))
    assert (result.ack_pairs, result.unpaired) == ((), ("ACK-1",))
    assert "AB-1-23, AB-12-3" in result.warnings[0]


def test_r2_one_slip_pairs_with_a_warning():
    result = reconciled(pack(tx(), ack(reference="MAH-26-14132")))
    assert [(pair.id, pair.rule) for pair in result.ack_pairs] == [("TX-1=ACK-1", "R-2")]
    assert "MAH-26-14132" in result.warnings[0]


def test_r2_candidates_are_counted_before_the_tests():
    rows = pack(tx(1, "C-111"), tx(2, "C-113", version="FU1"), ack(1, "C-112"))
    assert reconciled(rows).ack_pairs == ()


def test_r2_gives_no_help_to_log_rows_or_to_acks_with_no_version():
    result = reconciled(
        pack(rx(1, "P-111"), lg(1, "P-112"), tx(1, "C-1"), ack(1, "C-2", version=""))
    )
    assert ids(result.findings) == ["RX-1:MISSING", "TX-1:MISSING"]


def test_r3_acks_take_the_earliest_free_transmission_with_ties_to_the_lower_number():
    result = reconciled(pack(tx(10), tx(9), ack(10), ack(9), ack(11)))
    assert ids(result.ack_pairs) == ["TX-10=ACK-10", "TX-9=ACK-9"]
    assert (ids(result.findings), result.unpaired) == (["TX-10:DUPLICATE"], ("ACK-11",))


def test_r4_further_log_row_is_a_duplicate_of_the_earliest_receipt():
    result = reconciled(pack(rx(1), rx(2, on=3), lg(1), lg(2, on=4), lg(3, on=5)))
    assert ids(result.log_pairs) == ["RX-1=LG-1", "RX-1=LG-3", "RX-2=LG-2"]
    assert ids(result.findings) == ["LG-3:DUPLICATE", "RX-2:DUPLICATE"]


def test_r4_further_row_logged_before_the_cycle_is_no_finding():
    assert reconciled(pack(rx(on=-5), lg(1, on=-4), lg(2, on=-3))).findings == ()


def test_r6_row_after_as_at_takes_no_part():
    result = reconciled(pack(tx(), ack(on=35)))
    assert (ids(result.findings), result.unpaired) == (["TX-1:MISSING"], ())
    assert result.warnings == ("ACK-1 is dated after AS AT and takes no part (R-6)",)


def test_r6_row_outside_the_cycle_is_an_earlier_copy_with_no_finding():
    result = reconciled(pack(tx(1, on=-3, day0=-40), tx(2), tx(3, "C-9", on=31, day0=1)))
    assert (ids(result.findings), result.pending) == (["TX-2:DUPLICATE"], ())


@pytest.mark.parametrize(
    ("day0", "in_scope"), [(9, False), (10, True), (19, True), (20, False)], ids=str
)
def test_r8_scope_follows_amendments_by_effective_date(day0, in_scope):
    amendments = (
        Amendment("AMD-01", Action.REMOVE, june(20), "PRD-3"),
        Amendment("AMD-02", Action.ADD, june(10), "PRD-3"),
        Amendment("AMD-03", Action.ADD, june(99), "PRD-3"),
    )
    product = {"products": ("PRD-3",)}
    rows = (tx(on=day0, **product), ack(on=day0, **product))
    result = reconciled(pack(*rows, terms=terms(amendments=amendments)))
    assert result.verdict == ("RECONCILED" if in_scope else "OUT-OF-SCOPE")
    assert result.amendments == ("AMD-01", "AMD-02", "AMD-03")


def test_xr2_exactly_on_the_window_is_in_time():
    slow = tx(3, "C-300", day0=-20, on=9, seriousness=Seriousness.NON_SERIOUS)
    result = reconciled(
        pack(tx(1, "C-1", day0=1, on=6), tx(2, "C-22", day0=1, on=7), slow, as_at=9)
    )
    assert days_over(result) == {"TX-1:MISSING": 1, "TX-2:LATE": 1}
    assert result.pending == ("TX-2", "TX-3")


def test_finding_carries_its_rule_source_and_arithmetic():
    (finding,) = reconciled(pack(tx(on=21, source="line 20"))).findings
    assert (finding.rule, finding.sources) == ("XR-1", ("line 20",))
    assert finding.arithmetic == "sent 21 June + 2 days = 23 June; AS AT 4 July; 11 days over"


def test_verdict_is_the_first_kind_present():
    outside = tx(3, "C-333", products=("PRD-9",))
    result = reconciled(pack(tx(1, day0=-9), tx(2), outside))
    assert result.exceptions == ("MISSING", "LATE", "OUT-OF-SCOPE", "DUPLICATE")
    assert result.verdict == "MISSING"


def test_xr0_with_no_agreement_pairs_are_still_made():
    result = reconciled(pack(tx(), ack(), rx(), terms=None))
    assert (result.verdict, result.gate, result.findings) == ("UNSCOPED", "BLOCK", ())
    assert ids(result.ack_pairs) == ["TX-1=ACK-1"]


def test_unlisted_format_and_sending_before_day_0_are_warnings():
    result = reconciled(pack(tx(day0=3, format="NF-9"), ack(), terms=terms(formats=("XF-2",))))
    assert (result.gate, len(result.warnings)) == ("PASS", 2)


def test_agreement_that_differs_from_the_one_on_file_goes_to_review():
    rows = pack(tx(), ack())
    same = OnFile(rows.procedure, terms(products=("prd-2", "PRD-1")))
    (entry,) = reconciled(rows, on_file=OnFile(rows.procedure, terms(serious=Window(3)))).review
    assert reconciled(rows, on_file=same).gate == "PASS"
    assert "serious window: the pack has 5 calendar days, on file is 3" in entry.reason


def test_cases_that_two_companies_number_apart_match_through_a_cross_reference():
    rows = pack(tx(), ack(reference="THEIRS-77"))
    assert reconciled(rows).verdict == "MISSING"
    assert reconciled(rows, cross_references=(("theirs 077", "MAH2614123"),)).gate == "PASS"


def test_worldwide_id_outranks_a_number_that_coincides():
    sent = (tx(1, "1001", worldwide_id="GB-A-1"), tx(2, "5555", worldwide_id="GB-A-2"))
    acks = (ack(1, "1001", worldwide_id="GB-A-2"), ack(2, "1001", worldwide_id="GB-A-9"))
    assert ids(reconciled(pack(*sent, *acks)).ack_pairs) == ["TX-2=ACK-1"]


def test_station_drops_what_the_pack_does_not_hold():
    readings = Readings(
        ack_pairs=("TX-1=ACK-1", "TX-1=ACK-9", "TX-1=LG-1", "nonsense"),
        void=("ACK-1", "TX-9", "LG-1"),
        amendments=("AMD-09",),
    )
    result = answer_from_readings(RunInput(pack=pack(tx(), ack(), lg())), readings)
    assert (result.ack_pairs, result.void, result.amendments) == ((), ("ACK-1",), ())
    assert result.verdict == "MISSING"


def test_each_rulebook_has_its_own_digest():
    assert len({rulebook_named(name).digest for name in PROCEDURES}) == len(PROCEDURES)


@pytest.mark.parametrize(("product", "warnings"), [("PDR-2", 1), ("prd-2", 0)])
def test_r8_removing_what_was_never_in_scope_gets_a_warning(product, warnings):
    agreed = terms(amendments=(Amendment("AMD-01", Action.REMOVE, june(1), product),))
    assert len(reconciled(pack(tx(), ack(), terms=agreed)).warnings) == warnings
