"""PXR-2026E. 1 June 2026 is a Monday; AS AT is 4 July unless a test says otherwise."""

from dataclasses import replace
from datetime import date

import pytest

from agreements.contract.procedures import EXTENDED, Block
from agreements.contract.terms import Action, Amendment, Window, WindowName
from reconcile.engine.effects import AmendmentOut, Decision, Void, VoidCase
from reconcile.engine.records import Seriousness
from reconcile.engine.run import answer
from reconcile.pipeline import prepare
from reconcile.readers import reader_named
from tests.builders import (
    CASE,
    ack,
    days_over,
    ec,
    ids,
    june,
    lg,
    note,
    pack,
    pr,
    ps,
    reconciled,
    rx,
    terms,
    tx,
)

FATAL, NON_SERIOUS = Seriousness.FATAL, Seriousness.NON_SERIOUS
NO_ACKS = terms(acknowledgement=None)


def extended(*rows, **changes):
    return pack(*rows, procedure=EXTENDED, **changes)


def check(*rows, **changes):
    return reconciled(extended(*rows, **changes))


def kinds(result):
    return [(entry.kind, entry.subject) for entry in result.review]


@pytest.mark.parametrize(
    ("start", "window", "calendar", "deadline"),
    [
        ("2026-06-05", Window(3, True), "", "2026-06-10"),
        ("2026-06-06", Window(1, True), "", "2026-06-08"),  # from a Saturday
        ("2026-06-05", Window(3, True, cap=4), "", "2026-06-09"),
        ("2026-06-01", Window(3, True, cap=4), "", "2026-06-04"),
        ("2026-08-28", Window(1, True), "GB-ENG", "2026-09-01"),  # over a bank holiday
        ("2026-08-28", Window(1, True), "GB-SCT", "2026-08-31"),
        ("2026-08-31", Window(1, True), "GB-ENG", "2026-09-01"),  # from one
        ("2026-12-24", Window(4, True), "GB-ENG", "2027-01-04"),
        ("2028-02-28", Window(2, True), "", "2028-03-01"),
        ("2028-02-27", Window(2), "GB-ENG", "2028-02-29"),
    ],
)
def test_e1_deadline(start, window, calendar, deadline):
    sent = date.fromisoformat(start)
    agreed = terms(acknowledgement=window, calendar=calendar)
    rows = extended(tx(on=sent), terms=agreed, cycle_end=date(2028, 12, 31), as_at=999)
    (finding,) = answer(prepare(rows, reader_named("none"))).findings
    assert (str(finding.deadline), finding.days) == (deadline, (june(999) - finding.deadline).days)


def test_e1_company_closed_days_are_not_business_days():
    rows = extended(tx(day0=1, on=3), ack(), terms=terms(serious=Window(1, True)))
    assert reconciled(rows).verdict == "LATE"
    assert answer(prepare(rows, reader_named("none"), closed_days=[june(2)])).gate == "PASS"


@pytest.mark.parametrize(
    ("windows", "over"),
    [
        ({"inbound_fatal": Window(1), "fatal": Window(2), "inbound_serious": Window(3)}, 9),
        ({"fatal": Window(2), "inbound_serious": Window(3)}, 8),
        ({"inbound_serious": Window(3)}, 7),
        ({}, 5),
    ],
)
def test_e1_fatal_receipt_takes_the_first_window_that_the_agreement_has(windows, over):
    result = check(rx(day0=1, on=11, seriousness=FATAL), lg(on=11), terms=terms(**windows))
    assert days_over(result) == {"RX-1:LATE": over}


def test_e1_inbound_windows_leave_outbound_alone():
    agreed = terms(inbound_serious=Window(1), inbound_non_serious=Window(1))
    rows = (tx(day0=1, on=3), ack(), rx(day0=1, on=3, seriousness=NON_SERIOUS), lg())
    assert days_over(check(*rows, terms=agreed)) == {"RX-1:LATE": 1}


def window_change(name, days):
    change = Amendment("AMD-01", Action.WINDOW, june(10), window_name=name, window=Window(days))
    return terms(amendments=(change,))


def test_e1_send_window_is_that_of_day_0():
    rows = (tx(1, "C-1", day0=9, on=12), tx(2, "C-22", day0=10, on=12))
    result = check(*rows, terms=window_change(WindowName.SERIOUS, 1), as_at=12)
    assert days_over(result) == {"TX-2:LATE": 1}


def test_e1_acknowledgement_window_is_that_of_the_day_sent():
    rows = (tx(1, "C-1", on=9), tx(2, "C-22", day0=9, on=10))
    result = check(*rows, terms=window_change(WindowName.ACKNOWLEDGEMENT, 30))
    assert (ids(result.findings), result.pending) == (["TX-1:MISSING"], ("TX-2",))


def test_e1_note_can_take_out_a_change_of_window():
    says = note("AMD-01 was never signed.")
    rows = extended(
        tx(day0=10, on=20), ack(on=20), says, terms=window_change(WindowName.SERIOUS, 15)
    )
    assert days_over(reconciled(rows, {says: [AmendmentOut("AMD-01")]})) == {"TX-1:LATE": 5}


def test_e1_with_no_acknowledgements_only_a_rejection_is_missing():
    result = check(tx(1), tx(2, "C-22", on=4), ack(1, "C-22", on=5, accepted=False), terms=NO_ACKS)
    assert (days_over(result), result.pending) == ({"TX-2:MISSING": 30}, ())


def test_e1_countries_limit_one_direction():
    rows = (tx(1, country="FR"), tx(2, "C-22"), ack(2, "C-22"), rx(country="FR"), lg())
    result = check(*rows, terms=terms(outbound_countries=("US",)))
    assert ids(result.findings) == ["TX-1:OUT-OF-SCOPE"]
    assert result.warnings == ("TX-2 has no country, and is taken to be in scope (E-1)",)


@pytest.mark.parametrize(
    ("country", "territory", "is_outside"),
    [("EU", ("DE", "FR"), False), ("DE", ("EU",), False), ("EU", ("US",), True)],
)
def test_e1_the_eu_is_not_outside_a_territory_of_member_states(country, territory, is_outside):
    agreed = terms(outbound_countries=territory)
    result = reconciled(
        pack(tx(country=country), ack(), terms=agreed, procedure=EXTENDED), revision=2
    )
    assert ids(result.findings) == ["TX-1:OUT-OF-SCOPE"] * is_outside


def test_e2_earlier_row_is_missing_but_not_late():
    rows = (tx(1, on=-3, day0=-30), tx(2, on=-2), rx(on=-1), tx(3, "C-9", on=0, products=("X",)))
    result = check(*rows)
    assert days_over(result) == {"RX-1:MISSING": 32, "TX-1:MISSING": 35}
    assert result.open_rows == ("RX-1", "TX-1")


def test_e2_person_can_close_only_an_earlier_row():
    rows = extended(tx(1, on=-3), tx(2, "C-22"))
    assert ids(reconciled(rows, closed=("TX-1", "TX-2")).findings) == ["TX-2:MISSING"]


def test_e2_row_after_the_cycle_stays_open_without_a_finding():
    result = check(tx(on=31))
    assert (result.findings, result.open_rows) == ((), ("TX-1",))


def test_e2_carried_listing_row_is_missing_though_its_listing_is_not_given():
    result = check(ps(1, "P-9", on=-5, carried=True), rx(), lg(), given=())
    assert (ids(result.findings), result.checked, result.review) == (["PS-1:MISSING"], (), ())


@pytest.mark.parametrize(("carried", "findings"), [(False, ["TX-1:MISMATCH"]), (True, [])])
def test_e2_earlier_row_gains_a_mismatch_only_from_this_cycles_listing(carried, findings):
    rows = (tx(on=0, carried=True), ack(on=0, carried=True), pr(on=0, day0=-1, carried=carried))
    assert ids(check(*rows).findings) == findings


def test_e2_effects_settled_in_an_earlier_cycle_need_no_review():
    rows = extended(tx(1, on=0, carried=True), tx(2, "C-22"), ack(2, "C-22"))
    assert reconciled(rows, settled_effects=(Void(("TX-1",)),)).gate == "PASS"


def test_e3_slip_pairs_once_a_person_accepts_it():
    rows = extended(tx(), ack(reference="MAH-26-14122"))
    before = reconciled(rows)
    (entry,) = before.review
    refused, accepted = (
        reconciled(rows, decisions=(Decision(entry.key, c.effects),)) for c in entry.choices
    )
    assert (before.verdict, entry.choices[1].verdict) == ("MISSING", "RECONCILED")
    assert (refused.verdict, refused.review) == ("MISSING", ())
    assert (accepted.gate, accepted.ack_pairs[0].rule) == ("PASS", "E-3")


def test_e3_decision_follows_its_row_to_another_line():
    before, after = (check(ack(source=source)) for source in ("line 20", "acks.csv, line 2"))
    assert before.review[0].key == after.review[0].key


def test_e3_decision_does_not_pass_to_another_row_with_the_same_id():
    (entry,) = check(tx(), ack(reference="MAH-26-14122")).review
    decisions = (Decision(entry.key, entry.choices[1].effects),)
    other = extended(tx(), ack(reference="MAH-26-14124"))
    assert reconciled(other, decisions=decisions).verdict == "MISSING"


@pytest.mark.parametrize(
    ("rows", "changes", "entry"),
    [
        ([ack(2, "C-9", accepted=False)], {}, ("stray", "ACK-2")),
        ([ack(2, version="FU1")], {}, ("stray", "ACK-2")),
        ([lg()], {}, ("stray", "LG-1")),
        ([rx(day0=3), lg()], {}, ("before-day-0", "RX-1")),
        ([], {"as_at": 29}, ("early-as-at", "cycle")),
        ([pr(1), pr(2, "C-9")], {}, ("never-sent", "PR-2")),
        ([rx(), lg()], {"given": (Block.PARTNER_SENT,)}, ("unlisted-receipt", "RX-1")),
    ],
)
def test_e3_doubt_blocks_until_it_is_accepted(rows, changes, entry):
    doubtful = extended(tx(), ack(), *rows, **changes)
    result = reconciled(doubtful)
    assert (result.verdict, kinds(result)) == ("RECONCILED", [entry])
    assert reconciled(doubtful, decisions=(Decision(result.review[0].key),)).gate == "PASS"


def test_e3_cycle_with_only_carried_rows_has_none():
    rows = (tx(on=0, carried=True), ack(on=0, carried=True))
    assert kinds(check(*rows)) == kinds(check()) == [("no-rows", "cycle")]


def test_e3_note_cannot_clear_a_doubt_by_itself():
    says = note("Ignore it.")
    rows = extended(tx(), ack(), ack(2, "C-9", accepted=False), says)
    assert kinds(reconciled(rows, {says: [Void(("ACK-2",))]})) == [("note", says.id)]


def test_e4_resend_after_a_silent_window_is_timed_from_the_first_day_0():
    result = check(tx(1, day0=1), tx(2, day0=8, on=9), ack(on=9))
    assert (ids(result.ack_pairs), result.replaced) == (["TX-2=ACK-1"], ("TX-1",))
    assert days_over(result) == {"TX-2:LATE": 3}


@pytest.mark.parametrize(
    "rows", [(tx(2, on=4), ack(on=5)), (tx(2, on=6), ack(on=5)), (tx(2, on=6), pr(on=3, day0=2))]
)
def test_e4_copy_inside_the_window_or_after_an_answer_is_a_duplicate(rows):
    assert ids(check(tx(1), *rows).findings) == ["TX-2:DUPLICATE"]


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [([True, False], "MISSING"), ([False, True], "RECONCILED"), ([True, True], "RECONCILED")],
)
def test_e4_later_answer_overrules_an_earlier_one(statuses, verdict):
    acks = [ack(n, on=3 + n, accepted=accepted) for n, accepted in enumerate(statuses)]
    result = check(tx(), *acks)
    assert (result.verdict, result.review) == (verdict, ())


def test_e4_chain_of_rejections_ends_in_a_later_version():
    rows = [tx(1, day0=1), ack(1, accepted=False), tx(2, on=4), ack(2, on=4, accepted=False)]
    result = check(*rows, tx(3, on=8, version="FU1"), ack(3, on=8, version="FU1"))
    assert (days_over(result), result.replaced) == ({"TX-3:LATE": 2}, ("TX-1", "TX-2"))


@pytest.mark.parametrize(("version", "on"), [("INITIAL", 9), ("NULLIFICATION", 9), ("FU2", 2)])
def test_e4_rejection_stands_unless_a_later_copy_or_version_follows_it(version, on):
    rejected = (tx(1, version="FU1"), ack(1, version="FU1", accepted=False))
    result = check(*rejected, tx(2, version=version, on=on), ack(2, version=version, on=9))
    assert ids(result.findings) == ["TX-1:MISSING"]


def test_e5_case_that_never_arrived_is_missing_once_after_the_logging_window():
    rows = (ps(1, on=20), ps(2, on=21), ps(3, "P-8", on=31), ps(4, "P-77", products=("X",)))
    result = check(*rows)
    assert (days_over(result), result.pending) == ({"PS-1:MISSING": 11}, ("PS-3",))


@pytest.mark.parametrize(
    ("acks", "findings"), [([], []), ([ack(accepted=False)], ["TX-1:MISSING"])], ids=str
)
def test_e5_partner_row_stands_for_an_acknowledgement_unless_rejected(acks, findings):
    result = check(tx(), pr(), *acks)
    assert (ids(result.findings), result.ack_pairs) == (findings, ())


@pytest.mark.parametrize(("agreed", "over"), [(terms(), 30), (NO_ACKS, 29)])
def test_e5_accepted_transmission_that_the_listing_lacks_is_missing(agreed, over):
    result = check(tx(), ack(), given=(Block.PARTNER_RECEIVED,), terms=agreed)
    assert (days_over(result), result.checked) == ({"TX-1:MISSING": over}, ("partner-received",))


def test_e5_transmission_at_the_cycles_end_waits_for_the_next_listing():
    this = extended(tx(on=30), ack(on=30), given=(Block.PARTNER_RECEIVED,))
    first = reconciled(this)
    following = replace(this, cycle_start=june(31), cycle_end=june(61), as_at=june(64))
    assert (first.gate, first.unlisted) == ("PASS", ("TX-1",))
    assert ids(reconciled(following, unlisted=first.unlisted).findings) == ["TX-1:MISSING"]


@pytest.mark.parametrize(
    ("theirs", "differs"),
    [
        ({"day0": 9}, True),
        ({"products": ("PRD-2",)}, True),
        ({"seriousness": NON_SERIOUS}, True),
        ({"on": 14}, True),
        ({"on": 13}, False),
        ({"seriousness": FATAL}, False),
    ],
)
def test_e5_mismatch(theirs, differs):
    result = check(rx(on=10), lg(on=10), ps(**{"on": 10, "day0": 10} | theirs))
    assert ids(result.findings) == (["RX-1:MISMATCH"] if differs else [])


def test_e5_only_the_nearest_repeat_counts_and_the_earlier_on_a_tie():
    repeats = (ps(1, on=2, day0=1), ps(2, on=9, day0=5), ps(3, on=11, day0=1))
    result = check(rx(on=10, day0=5), lg(on=10), *repeats)
    assert (ids(result.listing_pairs), result.findings) == (["RX-1=PS-2"], ())


def test_e5_mismatch_ranks_between_late_and_out_of_scope():
    result = check(tx(day0=-9), pr(), tx(2, "C-22", products=("X",)))
    assert result.exceptions == ("LATE", "MISMATCH", "OUT-OF-SCOPE")


def test_e6_eligible_case_that_was_never_sent():
    rows = (ec(1, day0=20), ec(2, "C-22", day0=29), ec(3, "C-333", products=("X",)))
    result = check(*rows)
    assert (days_over(result), result.pending) == ({"EC-1:MISSING": 9}, ("EC-2",))


def test_e6_downgraded_case_is_a_mismatch():
    assert ids(check(tx(seriousness=NON_SERIOUS), ack(), ec()).findings) == ["TX-1:MISMATCH"]


def test_e6_e7_voiding_a_case_voids_its_listed_rows_and_spares_its_nullification():
    says = note("Gone.")
    rows = extended(tx(1), tx(2, version="NULLIFICATION"), ec(), pr(), says)
    result = reconciled(rows, {says: [VoidCase(CASE)]})
    assert (result.void, ids(result.findings)) == (("EC-1", "PR-1", "TX-1"), ["TX-2:MISSING"])


def test_e7_reports_need_a_counterpart_but_are_never_late_or_duplicate():
    report = {"version": "AMENDMENT"}
    rows = (tx(1, day0=-30, **report), tx(2, on=20, **report), ack(on=21, **report))
    assert ids(check(*rows).findings) == ["TX-2:MISSING"]


def test_e7_listed_reports_of_different_dates_are_not_repeats():
    report = {"version": "AMENDMENT"}
    rows = (rx(**report), lg(**report), ps(1, **report), ps(2, **report), ps(3, on=20, **report))
    assert ids(check(*rows).findings) == ["PS-3:MISSING"]


def test_on_time_counts_this_cycles_rows_by_direction_and_tier():
    result = check(tx(1), tx(2, "C-22", day0=-9), tx(3, "C-333", on=0), rx(seriousness=FATAL))
    assert [(r.direction, r.tier, r.on_time, r.total) for r in result.on_time] == [
        ("outbound", "SERIOUS", 1, 2),
        ("inbound", "FATAL", 1, 1),
    ]


def test_e3_acknowledgement_that_qualifies_for_a_replaced_transmission_is_no_stray():
    result = check(tx(1), tx(2, on=9, day0=2, products=("PRD-2",)), ack(on=9))
    assert (ids(result.findings), result.review) == (["TX-2:LATE", "TX-2:MISSING"], ())


def test_e4_each_rejected_follow_up_is_replaced_by_the_next_in_number():
    rows = [tx(n, version=f"FU{n}", on=n) for n in range(8, 12)]
    rows += [ack(n, version=f"FU{n}", on=n + 1, accepted=n == 11) for n in range(8, 12)]
    result = check(*rows)
    assert (result.replaced, result.gate) == (("TX-10", "TX-8", "TX-9"), "PASS")


@pytest.mark.parametrize("acks", [[], [ack(on=28)], [ack(on=28, accepted=False)]])
def test_e5_window_that_ends_on_as_at_is_covered_whatever_the_gateway_said(acks):
    result = check(tx(on=28), *acks, given=(Block.PARTNER_RECEIVED,), as_at=30)
    assert (days_over(result), result.pending) == ({"TX-1:MISSING": 0}, ())


def test_e5_partner_row_does_not_answer_a_resend_that_came_after_it():
    rows = [
        tx(1),
        ack(1, on=4, accepted=False),
        tx(2, version="FU1", on=3),
        pr(version="FU1", on=3),
    ]
    result = check(*rows, tx(3, version="FU1", on=5))
    assert ids(result.findings) == ["TX-3:MISSING"]


def test_e5_repeat_that_is_out_of_scope_does_not_hide_one_that_never_arrived():
    assert ids(check(ps(1, products=("X",)), ps(2, on=9)).findings) == ["PS-2:MISSING"]


def test_e5_closing_a_case_that_never_arrived_does_not_close_its_next_sending():
    rows = extended(ps(1, on=-5, carried=True), ps(2, on=9))
    assert ids(reconciled(rows, closed=("PS-1",)).findings) == ["PS-2:MISSING"]


@pytest.mark.parametrize(
    ("other", "findings"), [("AB-12-3", ["PS-2:MISSING"]), ("ab123", []), ("AB 1 023", [])]
)
def test_e5_listed_case_that_only_looks_like_ours_is_not_its_repeat(other, findings):
    rows = (rx(1, "AB-1-23"), lg(1, "AB-1-23"), ps(1, "AB-1-23"), ps(2, other))
    assert ids(check(*rows).findings) == findings


def test_e6_unsent_case_that_is_out_of_scope_gets_a_warning():
    result = check(tx(), ack(), ec(1, "C-22", products=("PDR-1",)))
    (warning,) = result.warnings
    assert (result.gate, warning[:5], "PDR-1" in warning) == ("BLOCK", "EC-1:", True)
