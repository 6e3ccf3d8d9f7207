"""E-8 to E-16. 1 June 2026 is a Monday; AS AT is 4 July unless a test says otherwise."""

from dataclasses import replace
from datetime import date

import pytest

from agreements.contract.number_rules import NumberRule
from agreements.contract.procedures import EXTENDED
from agreements.contract.terms import Action, Amendment, LimitedWindow, Window, WindowName
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.effects import AmendmentOut, Decision
from reconcile.engine.records import Seriousness, Unsent
from reconcile.engine.run import answer
from reconcile.engine.run_input import Question, RunInput
from reconcile.engine.serialisation import run_input_from_json, run_input_to_json
from reconcile.pipeline import prepare
from reconcile.readers import reader_named
from tests.builders import (
    CASE,
    PARTNER_CASE,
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
WRAPPED = (NumberRule("GB-ACME-"),)
BARE = {"version": "", "products": (), "lacks": ("seriousness", "day0")}


def extended(*rows, **changes):
    return pack(*rows, procedure=EXTENDED, **changes)


def result_of(*rows, inputs=None, **changes):
    return reconciled(extended(*rows, **changes), **inputs or {})


def asked(result):
    return [(entry.kind, entry.subject) for entry in result.review]


def test_a_stored_input_that_names_no_revision_replays_under_the_first():
    new = RunInput(pack=extended(rx(), lg(on=20)))
    stored = run_input_to_json(replace(new, revision=1))
    old = run_input_from_json(stored)
    assert "revision" not in stored
    assert (answer(old).gate, answer(new).gate) == ("PASS", "BLOCK")
    assert answer_to_json(answer(old))["rulebook_digest"] == stored["rulebook"]
    assert stored["rulebook"] != new.rulebook.digest
    assert run_input_from_json(run_input_to_json(new)) == new


def test_a_revision_from_a_later_release_is_refused():
    with pytest.raises(ValueError, match="needs another release"):
        answer(RunInput(pack=extended(), revision=99))


@pytest.mark.parametrize("status", Unsent)
def test_an_unsent_row_is_missing_from_its_send_deadline(status):
    result = result_of(tx(day0=1, unsent=status), terms=NO_ACKS)
    assert days_over(result) == {"TX-1:MISSING": 28}
    assert (result.open_rows, result.on_time, result.checked) == (("TX-1",), (), ())


def test_the_send_after_a_failed_one_is_no_duplicate_and_may_be_late():
    failed = tx(unsent=Unsent.FAILED)
    assert result_of(failed, tx(2, on=3, day0=2), ack()).gate == "PASS"
    assert days_over(result_of(failed, tx(2, on=9, day0=2), ack(on=9))) == {"TX-2:LATE": 2}


def test_a_send_that_is_scheduled_for_after_as_at_is_still_owed():
    assert ids(result_of(tx(day0=1, on=60, unsent=Unsent.SCHEDULED)).findings) == ["TX-1:MISSING"]


def test_within_its_window_a_failed_send_is_asked_about_and_a_scheduled_one_waits():
    failed, scheduled = (result_of(tx(on=30, unsent=s)) for s in (Unsent.FAILED, Unsent.SCHEDULED))
    assert (failed.pending, asked(failed)) == (("TX-1",), [("unsent", "TX-1")])
    assert (scheduled.pending, scheduled.gate) == (("TX-1",), "PASS")


def test_the_base_procedure_asks_about_an_unsent_row():
    result = reconciled(pack(tx(unsent=Unsent.FAILED), ack()))
    assert (result.verdict, asked(result)) == ("RECONCILED", [("unsent", "TX-1")])


def test_late_logging_is_a_finding_on_the_log_row_with_a_rate_of_its_own():
    result = result_of(rx(), lg(on=22), rx(2, "P-2"), lg(2, "P-2", on=5))
    assert days_over(result) == {"LG-1:LATE": 17}
    assert [(r.direction, r.on_time, r.total) for r in result.on_time + result.logged_on_time] == [
        ("inbound", 2, 2),
        ("logging", 1, 2),
    ]
    assert reconciled(pack(rx(), lg(on=22))).gate == "PASS"


@pytest.mark.parametrize(
    ("receipt", "log_row", "is_late"),
    [
        (rx(on=28), lg(on=33), True),
        (rx(on=-9, carried=True), lg(on=2), True),
        (rx(on=-9, carried=True), lg(on=2, carried=True), False),
        (rx(on=-9), lg(on=-1), False),
    ],
)
def test_late_logging_is_reported_by_the_cycle_that_first_sees_it(receipt, log_row, is_late):
    assert ids(result_of(receipt, log_row).findings) == ["LG-1:LATE"] * is_late


def test_the_answer_says_when_a_fatal_window_could_not_be_checked():
    rows = tx(fatal_unknown=True), ack()
    result = result_of(*rows, terms=terms(fatal=Window(2)))
    (sentence,) = result.not_checked
    assert "Cases we sent: the fatal window was not checked" in sentence
    assert (sentence in result.warnings, result.gate) == (True, "PASS")
    assert result_of(*rows).not_checked == ()


def test_an_acknowledgement_with_no_version_goes_to_the_row_in_whose_window_it_falls():
    result = result_of(tx(), tx(2, on=18, version="FU1"), ack(on=19, version=""))
    assert (ids(result.ack_pairs), ids(result.findings)) == (["TX-2=ACK-1"], ["TX-1:MISSING"])
    assert not result.review
    assert "R-2" not in " ".join(result.warnings)


def test_outside_every_window_it_goes_to_the_latest_row_and_is_reviewed_if_there_were_more():
    late = ack(on=25, version="")
    assert result_of(tx(), late).gate == "PASS"
    result = result_of(tx(), tx(2, on=18, version="FU1"), late)
    assert (ids(result.ack_pairs), asked(result)) == (["TX-2=ACK-1"], [("no-version", "ACK-1")])
    assert result.review[0].choices[1].adds == ("TX-2:MISSING",)


def test_an_acceptance_with_no_version_does_not_overrule_a_rejection_unseen():
    rows = tx(), ack(), tx(2, on=9, version="FU1"), ack(2, on=9, version="FU1", accepted=False)
    assert asked(result_of(*rows, ack(3, on=20, version=""))) == [("no-version", "ACK-3")]


def test_a_follow_ups_acknowledgement_does_not_stop_a_lost_initial_being_replaced():
    rows = tx(), tx(2, on=10, version="FU1"), tx(3, on=15, day0=2)
    result = result_of(*rows, ack(on=10, version=""), ack(2, on=15, version=""))
    assert (result.replaced, days_over(result)) == (("TX-1",), {"TX-3:LATE": 8})


def test_a_message_id_pairs_before_dates_and_numbers():
    rows = tx(message_id="M1"), tx(2, version="FU1", message_id="M2")
    result = result_of(*rows, ack(1, "THEIRS-9", version="", message_id="M2"))
    assert (ids(result.ack_pairs), result.review) == (["TX-2=ACK-1"], ())


def test_a_message_id_that_overrules_another_case_number_is_reviewed():
    rows = tx(message_id="M1"), tx(2, "MAH-26-2"), ack(2, "MAH-26-2")
    assert asked(result_of(*rows, ack(1, "MAH-26-2", message_id="M1"))) == [("message-id", "ACK-1")]


def test_a_batchs_message_id_does_not_answer_for_every_case_in_it():
    rows = tx(message_id="B"), tx(2, "MAH-26-2", message_id="B")
    result = result_of(*rows, ack(1, "MAH-26-2", message_id="B"))
    assert ids(result.findings) == ["TX-1:MISSING"]


def test_unnumbered_follow_ups_differ_by_day_0():
    first, again = tx(version="FU"), tx(3, on=3, day0=2, version="FU")
    result = result_of(first, tx(2, on=9, version="FU"), again, terms=NO_ACKS)
    assert ids(result.findings) == ["TX-3:DUPLICATE"]


def test_a_repeated_numbered_acknowledgement_answers_only_one_unnumbered_follow_up():
    rows = tx(version="FU"), tx(2, on=9, version="FU")
    result = result_of(*rows, ack(version="FU1"), ack(2, on=10, version="FU1"))
    assert ids(result.findings) == ["TX-2:MISSING"]


def test_an_unnumbered_follow_up_never_answers_an_initial_report():
    assert ids(result_of(tx(), ack(version="FU")).findings) == ["TX-1:MISSING"]


def test_log_rows_with_no_version_pair_by_date():
    result = result_of(rx(), rx(2, on=18, version="FU1"), lg(on=19, version=""))
    assert (ids(result.log_pairs), ids(result.findings)) == (["RX-2=LG-1"], ["RX-1:MISSING"])


def test_a_partners_listing_needs_only_a_number_and_a_date():
    rows = tx(day0=1, seriousness=NON_SERIOUS), tx(2, on=18, version="FU1"), pr(on=3, **BARE)
    result = result_of(*rows, terms=NO_ACKS)
    assert (ids(result.listing_pairs), ids(result.findings)) == (["TX-1=PR-1"], ["TX-2:MISSING"])
    assert result.not_checked[0].endswith("version, product, seriousness, day 0")


def test_a_second_sending_with_no_version_may_be_a_follow_up_that_never_arrived():
    result = result_of(rx(), lg(), ps(**BARE), ps(2, on=18, **BARE))
    assert ids(result.findings) == ["PS-2:MISSING"]


@pytest.mark.parametrize("version", ["INITIAL", "FU", "NULLIFICATION"])
def test_a_case_that_never_arrived_is_replaced_once_it_has_been_sent_again(version):
    same = {"version": version, "day0": -9, "seriousness": NON_SERIOUS}
    rows = ps(on=-8, carried=True, **same), ps(2, on=5, **same), rx(on=5, **same)
    result = result_of(*rows, lg(on=5, version=version))
    assert (result.replaced, result.open_rows, result.gate) == (("PS-1",), (), "PASS")


def test_an_unnumbered_eligible_case_is_the_follow_up_of_its_day_0():
    rows = tx(version="FU1"), ack(version="FU1"), ec(day0=2, version="FU")
    assert ids(result_of(*rows, ec(2, day0=9, version="FU")).findings) == ["EC-2:MISSING"]


@pytest.mark.parametrize("written", ["ML 26 042", "ml.26.42", "ML_26_042", "ML26042"])
def test_slashes_dots_and_underscores_count_as_hyphens(written):
    rows = rx(1, "ML/26/042"), lg(1, written)
    assert result_of(*rows, ps(1, written)).gate == "PASS"
    assert reconciled(pack(*rows)).verdict == "MISSING"


def test_a_number_rule_is_proposed_and_pairs_once_it_is_confirmed():
    rows = tx(), ack(1, f"GB-ACME-{CASE}")
    unconfirmed = result_of(*rows)
    assert unconfirmed.verdict == "MISSING"
    assert "'ignore the prefix GB-ACME-', 1 would" in " ".join(unconfirmed.warnings)
    assert result_of(*rows, number_rules=WRAPPED).gate == "PASS"


@pytest.mark.parametrize(
    ("rows", "missing"),
    [
        ((tx(1, "A/1"), tx(2, "A.1"), ack(1, "A-1")), ["TX-1", "TX-2"]),
        ((tx(1, "A/1"), tx(2, "A.1"), ack(1, "A.1")), ["TX-1"]),
        ((tx(), tx(2, version="FU1"), ack(), ack(2, f"GB-ACME-{CASE}", version="FU1")), ["TX-2"]),
        ((rx(), lg(), ps(), ps(2, f"GB-ACME-{PARTNER_CASE}")), ["PS-2"]),
    ],
)
def test_two_numbers_within_one_listing_are_never_made_the_same(rows, missing):
    result = result_of(*rows, number_rules=WRAPPED)
    assert ids(result.findings) == [f"{row_id}:MISSING" for row_id in missing]


def test_a_product_with_its_strength_is_in_scope_so_its_lateness_shows():
    rows = tx(on=9, day0=1, products=("ZELVORA 50 MG TABLET",)), ack(on=9, products=("Zelvora",))
    inputs = {"synonyms": (("Zelvora", "PRD-1"),), "known_products": ("Zelvora 50 mg",)}
    result = result_of(*rows, inputs=inputs)
    assert ids(result.findings) == ["TX-1:LATE"]
    assert "ZELVORA 50 MG TABLET is read as the product PRD-1 (E-13)" in result.warnings


def test_an_unknown_product_is_asked_about_once_until_it_is_known():
    plus = {"products": ("Zelvora Plus",)}
    rows = (
        tx(),
        ack(),
        ec(1, "MAH-26-2", **plus),
        ps(1, "P-2", **plus),
        ec(2, "MAH-26-3", products=("PRD-9",)),
    )
    assert asked(result_of(*rows)) == [("product", "Zelvora Plus")]
    assert result_of(*rows, inputs={"known_products": ("zelvora plus",)}).gate == "PASS"


LIMITED = terms(
    acknowledgement=None,
    fatal=Window(4),
    limited_windows=(
        LimitedWindow(WindowName.SERIOUS, Window(2), "study"),
        LimitedWindow(WindowName.SERIOUS, Window(10), "literature"),
        LimitedWindow(WindowName.SERIOUS, Window(8), product="PRD-2"),
        LimitedWindow(WindowName.SERIOUS, Window(12), "study", "PRD-2"),
    ),
)


@pytest.mark.parametrize(
    ("kind", "products", "seriousness", "window"),
    [
        ("study", ("PRD-1",), Seriousness.SERIOUS, 2),
        ("literature", ("PRD-1",), Seriousness.SERIOUS, 10),
        ("spontaneous", ("PRD-1",), Seriousness.SERIOUS, 5),
        ("other", ("PRD-2",), Seriousness.SERIOUS, 8),
        ("study", ("PRD-2", "PRD-9"), Seriousness.SERIOUS, 12),
        ("literature", ("PRD-2",), Seriousness.SERIOUS, 8),
        ("study", ("PRD-1", "PRD-2"), Seriousness.SERIOUS, 2),
        ("", ("PRD-1",), Seriousness.SERIOUS, 2),
        ("", ("PRD-2",), Seriousness.SERIOUS, 8),
        ("literature", ("PRD-1",), FATAL, 4),
        ("study", ("PRD-1",), FATAL, 2),
    ],
)
def test_the_most_specific_window_applies_or_the_shortest_that_could(
    kind, products, seriousness, window
):
    row = tx(day0=1, on=21, report_kind=kind, products=products, seriousness=seriousness)
    assert days_over(result_of(row, terms=LIMITED)) == {"TX-1:LATE": 20 - window}


@pytest.mark.parametrize(
    ("window", "day0", "deadline"),
    [
        (Window(15, following="month"), date(2025, 12, 31), date(2026, 1, 15)),
        (Window(31, following="month"), date(2026, 1, 1), date(2026, 2, 28)),
        (Window(45, following="quarter"), date(2026, 1, 5), date(2026, 5, 15)),
        (Window(10, following="quarter"), date(2025, 12, 5), date(2026, 1, 10)),
    ],
)
def test_a_window_may_end_on_a_day_of_the_following_period(window, day0, deadline):
    (finding,) = result_of(tx(day0=day0), ack(), terms=terms(serious=window)).findings
    assert finding.deadline == deadline


def test_one_amendment_makes_several_changes_and_a_note_takes_out_all():
    changes = (
        Amendment("AMD-1", Action.ADD, june(1), "PRD-3"),
        Amendment("AMD-1", Action.WINDOW, june(1), "", WindowName.SERIOUS, Window(9)),
    )
    unsigned = note("AMD-1 was never signed")
    rows = tx(products=("PRD-3",)), tx(2, "MAH-26-2", day0=2, on=10), unsigned
    amended = extended(*rows, terms=replace(NO_ACKS, amendments=changes))
    assert (reconciled(amended).findings, reconciled(amended).amendments) == ((), ("AMD-1",))
    without = reconciled(amended, {unsigned: [AmendmentOut("AMD-1")]})
    assert ids(without.findings) == ["TX-1:OUT-OF-SCOPE", "TX-2:LATE"]


def test_a_row_of_another_period_has_its_findings_where_it_is_first_seen():
    rows = tx(day0=-30, on=-9), ack(on=-9), tx(2, "MAH-26-2", on=-9, products=("PRD-9",))
    assert not result_of(*rows).findings
    result = result_of(*rows, inputs={"first_seen": ("TX-1", "TX-2")})
    assert ids(result.findings) == ["TX-1:LATE", "TX-2:OUT-OF-SCOPE"]


def test_a_question_from_outside_the_pack_holds_the_gate_until_it_is_decided():
    questions = (Question("cover:acks", "cover", "cycle", "E-16", "It covers one day."),)
    rows = pack(tx(), ack())
    assert reconciled(rows, questions=questions).gate == "BLOCK"
    assert reconciled(rows, questions=questions, decisions=(Decision("cover:acks"),)).gate == "PASS"


def test_chinas_make_up_days_are_business_days():
    # Saturday 11 October 2025 was worked.
    agreed = terms(calendar="CN", serious=Window(1, business=True))
    run_input = prepare(
        extended(tx(day0=date(2025, 10, 10)), ack(), terms=agreed), reader_named("none")
    )
    assert answer(run_input).findings[0].deadline == date(2025, 10, 11)
    assert answer(replace(run_input, working_days=())).findings[0].deadline == date(2025, 10, 13)


def test_sentences_say_what_a_row_is_where_its_id_was_made_from_its_content():
    rows = tx("0123456789AB"), tx("0123456789AB-2", on=3, day0=2), ack("FEDCBA987654", "X-1")
    result = result_of(*rows)
    assert result.why.startswith(f"{CASE} INITIAL is MISSING")
    assert f"{CASE} INITIAL was sent on 2 June, and again on 3 June" in [
        finding.arithmetic for finding in result.findings
    ]
    assert result.review[0].reason.startswith("The acknowledgement, for X-1 INITIAL on 3 June,")


@pytest.mark.parametrize(
    ("rows", "cleared"),
    [
        ((tx(), tx(2, on=18, version="FU1"), ack(on=25, version="")), "TX-1:MISSING"),
        ((tx(), tx(2, on=18, version="FU1"), pr(on=25, **BARE)), "TX-1:MISSING"),
        ((rx(), rx(2, on=18, version="FU1"), lg(on=25, version="")), "RX-1:MISSING"),
        ((tx(version="NULLIFICATION"), ack(version="FU1")), "TX-1:MISSING"),
    ],
)
def test_a_person_can_give_a_counterpart_to_another_report_of_its_case(rows, cleared):
    (entry,) = result_of(*rows).review
    move = entry.choices[-1]
    moved = result_of(*rows, inputs={"decisions": (Decision(entry.key, move.effects),)})
    assert cleared in move.clears
    assert (cleared in ids(moved.findings), moved.review) == (False, ())
