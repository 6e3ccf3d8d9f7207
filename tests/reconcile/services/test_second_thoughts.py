"""Decisions and desk notes keep to their rows, lapse with their grounds, and can be taken back."""

import pytest
from django.core.exceptions import ValidationError

from agreements.contract.procedures import Block
from cxr_site.audit.models import Event
from cxr_site.errors import ConflictError, FrozenError
from reconcile.engine.effects import Repoint, Void
from reconcile.models import CrossReference, Cycle, Decision
from reconcile.services.carry_over.history import History
from reconcile.services.intake.account import not_held_by
from reconcile.services.intake.file_rows import listings_of
from reconcile.services.intake.files import add_file, replace_file
from reconcile.services.review.decisions import (
    decide,
    decide_together,
    undecided,
    withdraw_decision,
)
from reconcile.services.review.listing import decisions_of
from reconcile.services.review.notes import add_note, withdraw_note
from reconcile.services.review.same_case import declare_same_case, near_misses
from reconcile.services.runs.queueing import request_run
from reconcile.signed_record.replay import differing_fields
from tests.builders import CASE, ack, note, tx
from tests.reconcile.services import kit
from tests.reconcile.services.kit import BY, JULY, answer_of, reconcile, settle, the_finding, worked

pytestmark = [pytest.mark.usefixtures("tenant"), pytest.mark.slow]

SLIPPED = "MAH-26-14132"
OTHER = (tx(2, "B-200"), ack(2, "B-200"))
SWAPPED = (tx(1), ack(2), tx(2, "B-200"), ack(1, "B-200"))


def asked(cycle):
    return [(entry.kind, entry.subject) for entry in undecided(worked(cycle))]


def test_an_accepted_slip_comes_back_to_review_when_the_quoted_case_turns_up():
    settle(reconcile(tx(1), ack(1, SLIPPED)), choice=1)

    cycle = reconcile(tx(1), tx(2, SLIPPED), ack(1, SLIPPED))

    run = cycle.current_run
    assert (run.answer["ack_pairs"], run.answer["findings"]) == (["TX-2=ACK-1"], ["TX-1:MISSING"])
    assert asked(cycle) == [("lapsed", "ACK-1")]
    assert not differing_fields(run.answer, run.read_input())
    settle(cycle)
    assert (asked(cycle), Decision.objects.standing().get().kind) == ([], "lapsed")


def test_a_persons_re_point_prevails_over_the_slip_that_they_accepted():
    said = note("See the call record.")
    cycle = reconcile(tx(1), tx(2, "B-200"), ack(1, SLIPPED), said)
    settle(cycle, choice=1)

    decide(worked(cycle), said.id, by=BY, reason="x", effects=[Repoint("ACK-1", "B-200")])

    assert (answer_of(cycle)["ack_pairs"], asked(cycle)) == (["TX-2=ACK-1"], [])


def test_saying_that_it_is_no_slip_from_one_case_says_nothing_of_another():
    settle(reconcile(tx(1), ack(1, SLIPPED)))

    assert asked(reconcile(tx(1, "MAH-26-14133"), ack(1, SLIPPED))) == [("slip", "ACK-1")]


def test_a_withdrawn_decision_is_asked_again_and_ends_the_pass():
    cycle = reconcile(tx(), ack(1, SLIPPED))
    decision = settle(cycle, choice=1)
    assert worked(cycle).gate == "PASS"

    withdraw_decision(decision, by=BY, reason="Another case after all")

    assert (asked(cycle), cycle.verdict) == ([("slip", "ACK-1")], "MISSING")
    assert Event.objects.get(action="decision.withdrawn").reason == "Another case after all"
    with pytest.raises(ConflictError):
        withdraw_decision(decision, by=BY, reason="Again")


def test_a_withdrawal_needs_a_reason_and_an_unsigned_cycle():
    decision = settle(reconcile(tx(), ack(1, SLIPPED)))
    with pytest.raises(ValidationError):
        withdraw_decision(decision, by=BY, reason=" ")
    Cycle.objects.update(frozen=True)
    with pytest.raises(FrozenError):
        withdraw_decision(decision, by=BY, reason="Too late")


def test_a_withdrawal_reaches_the_later_cycle_that_relied_on_the_decision():
    stray = ack(9, "ZZ-9", on=32)
    decision = settle(reconcile(tx(), ack(), stray))
    july = reconcile(tx(2, "B-200", on=40), ack(2, "B-200", on=41), stray, month=JULY)
    assert (july.gate, len(decisions_of(july.current_run))) == ("PASS", 1)

    withdraw_decision(decision, by=BY, reason="It is ours")

    assert asked(july) == [("stray", "ACK-9")]


def test_a_lapsed_decision_on_a_note_cannot_give_a_pass():
    said = note("See the call record.")
    cycle = reconcile(tx(), ack(), said)
    decide(cycle, said.id, by=BY, reason="It never came", effects=[Void(("ACK-1",))])

    cycle = reconcile(tx(), ack(on=4), said)

    assert (cycle.gate, asked(cycle)) == ("BLOCK", [("note", said.id)])


def test_a_decision_on_a_note_lapses_when_the_row_that_it_names_arrives():
    said = note("ACK-7 was recorded in error and is void.")
    decide(reconcile(tx(), said), said.id, by=BY, reason="We have no such row", effects=[])

    cycle = reconcile(tx(), ack(7), said)

    assert (cycle.gate, asked(cycle)) == ("BLOCK", [("note", said.id)])


def test_a_desk_note_keeps_to_its_row_when_an_upload_renumbers():
    cycle = reconcile(tx(1), ack(1), *OTHER)
    add_note(cycle, "ACK-1 was recorded in error and is void.", by=BY)
    assert answer_of(cycle)["findings"] == ["TX-1:MISSING"]

    answer = answer_of(reconcile(*SWAPPED))

    assert (answer["void"], answer["findings"]) == (["ACK-2"], ["TX-1:MISSING"])
    assert the_finding().status == "open"


def test_a_desk_note_keeps_to_the_row_that_its_writer_saw_though_no_run_came_between():
    cycle = reconcile(tx(1), ack(1), *OTHER)
    add_note(cycle, "ACK-1 was recorded in error and is void.", by=BY)

    assert answer_of(reconcile(*SWAPPED))["void"] == ["ACK-2"]


def test_a_desk_note_written_before_its_row_came_keeps_to_the_first_row_of_that_id():
    add_note(reconcile(tx(1)), "ACK-1 was recorded in error and is void.", by=BY)
    reconcile(tx(1), ack(1), *OTHER)

    assert answer_of(reconcile(*SWAPPED))["void"] == ["ACK-2"]


def test_the_decision_on_a_desk_note_follows_it_and_is_stated_in_the_new_ids():
    cycle = reconcile(tx(1), ack(1), *OTHER)
    key = add_note(cycle, "Call about ACK-1.", by=BY).as_engine().id
    decide(worked(cycle), key, by=BY, reason="It never came", effects=[Void(("ACK-1",))])

    run = reconcile(*SWAPPED).current_run

    (stated,) = decisions_of(run)
    assert (stated.label, stated.lapsed, run.answer["void"]) == ("Void ACK-2", "", ["ACK-2"])
    assert (stated.key, run.answer["review"]) == (run.notes.get().key, [])


def test_a_desk_note_whose_row_has_gone_goes_to_review_and_touches_no_other():
    cycle = reconcile(tx(1), ack(1), *OTHER)
    add_note(cycle, "ACK-1 was recorded in error and is void.", by=BY)

    cycle = reconcile(tx(1), ack(5, on=4), tx(2, "B-200"), ack(1, "B-200"))

    assert (cycle.current_run.answer["void"], cycle.gate) == ([], "BLOCK")
    assert "called ACK-1 has changed or gone" in undecided(cycle).get().reason


def test_a_withdrawn_note_has_no_effect_though_it_was_added_twice():
    cycle = reconcile(tx(), ack())
    added = [add_note(cycle, "ACK-1 was recorded in error and is void.", by=BY) for _ in "12"]
    assert worked(cycle).verdict == "MISSING"

    withdraw_note(added[0], by=BY, reason="Wrong cycle")

    assert (worked(cycle).gate, cycle.current_run.notes.count()) == ("PASS", 0)


def test_a_run_states_a_decision_by_its_own_ids_and_a_lost_row_by_its_case():
    settle(reconcile(tx(1), ack(1), ack(2, "ZZ-9")))

    (moved,) = decisions_of(reconcile(tx(1), ack(2), ack(1, "ZZ-9")).current_run)
    (lost,) = decisions_of(reconcile(tx(1), ack(2)).current_run)

    assert (moved.subject, moved.lapsed) == ("ACK-1", "")
    assert lost.subject == "[acknowledgement of ZZ-9 Initial, 3 Jun 2026]"
    assert lost.lapsed


def test_effects_in_the_ids_of_a_run_that_has_been_renumbered_are_refused():
    said = note("See the call record.")
    seen = reconcile(tx(1), ack(1), *OTHER, said).current_run
    cycle = reconcile(*SWAPPED, said)

    with pytest.raises(ConflictError, match="rows have changed"):
        decide(cycle, said.id, by=BY, reason="x", effects=[Void(("ACK-1",))], seen=seen)


def test_like_entries_are_decided_together_in_one_run():
    cycle = reconcile(tx(), ack(), *(ack(n, f"ZZ-{n}00") for n in (2, 3, 4)))
    keys = [entry.key for entry in undecided(cycle)]

    for _ in "a click", "and its double":
        made = decide_together(cycle, keys, by=BY, reason="Another company's")

    assert (len(made), worked(cycle).gate, cycle.runs.count()) == (3, "PASS", 2)
    assert Event.objects.filter(action="decision.made").count() == 3


def test_unlike_or_contested_entries_are_not_decided_together():
    cycle = reconcile(tx(), ack(1, SLIPPED), ack(2, "ZZ-200"), ack(3, "ZZ-300"))
    slip, *strays = (entry.key for entry in undecided(cycle))
    with pytest.raises(ValidationError, match="one kind"):
        decide_together(cycle, [slip, *strays], by=BY, reason="x")

    decide(cycle, strays[1], by=BY, reason="Somebody else's", choice=0)
    with pytest.raises(ConflictError):
        decide_together(cycle, strays, by=BY, reason="x")

    assert Decision.objects.count() == 1


def test_two_rows_declared_one_case_pair_until_that_is_withdrawn():
    cycle = reconcile(tx(), ack(1, "THEIRS-77"))
    stray = cycle.current_run.rows.get(row_id="ACK-1")
    (miss,) = near_misses(cycle.current_run, stray)

    decision = declare_same_case(cycle, stray, miss.row, by=BY, reason="Same patient")

    assert not undecided(cycle).exists()
    assert (worked(cycle).gate, CrossReference.objects.get().other) == ("PASS", CASE)
    withdraw_decision(decision, by=BY, reason="Two patients")
    assert (asked(cycle), CrossReference.objects.count()) == ([("stray", "ACK-1")], 0)


def test_one_case_in_two_versions_is_still_asked_about():
    cycle = reconcile(tx(), ack(1, "THEIRS-77", version="FU1"))

    declare_same_case(cycle, *cycle.current_run.rows.order_by("row_id"), by=BY, reason="x")

    assert (asked(cycle), cycle.verdict) == ([("stray", "ACK-1")], "MISSING")


def test_two_of_our_own_cases_cannot_be_declared_one():
    cycle = reconcile(tx(), tx(2, "B-200"), ack(1, "B-200", version="FU1"))
    rows = cycle.current_run.rows.filter(row_id__in=["TX-1", "ACK-1"])

    with pytest.raises(ValidationError, match="another case in this cycle"):
        declare_same_case(cycle, *rows, by=BY, reason="x")


def test_that_a_product_is_another_companys_is_not_asked_again():
    settle(reconcile(tx(products=("Otherex",)), ack(products=())))

    july = reconcile(tx(2, "B-200", on=40, products=("OTHEREX",)), month=JULY)

    assert asked(july) == []


def test_a_slip_is_offered_as_one_where_acknowledgements_name_no_product():
    cycle = kit.cycle_of(kit.partner_on_file(required_inputs=["outbound", "acks"]))
    kit.add(cycle, Block.OUTBOUND, tx(1))
    answers = f"ID,Reference,Version,ACK Date\nACK-1,{SLIPPED},Initial,2026-06-03\n"
    add_file(answers.encode(), "acks.csv", by=BY, cycle=cycle, block=Block.ACKS)
    request_run(cycle, by=BY)

    assert asked(cycle) == [("slip", "ACK-1")]


@pytest.mark.parametrize(
    ("rows", "is_asked"),
    [
        ((tx(2), ack(2, "THEIRS-77"), tx(1, "B-200"), ack(1, "B-200")), False),
        ((tx(), ack()), False),
        ((tx(), ack(1, "THEIRS-77", on=4)), True),
        ((tx(day0=0), ack(1, "THEIRS-77")), True),
        ((tx(), ack(1, "THEIRS-77"), ack(2)), True),
    ],
    ids=["renumbered", "no longer needed", "another answer", "another day 0", "its own answer"],
)
def test_that_two_rows_are_one_case_is_asked_again_when_their_rows_change(rows, is_asked):
    cycle = reconcile(tx(), ack(1, "THEIRS-77"))
    declare_same_case(cycle, *cycle.current_run.rows.order_by("row_id"), by=BY, reason="x")

    assert asked(reconcile(*rows)) == [("numbers", "cycle")] * is_asked
    if is_asked:
        settle(cycle)
    assert worked(cycle).gate == "PASS"


def test_a_note_in_a_file_keeps_to_its_row_and_stays_in_its_own_cycle():
    partner = kit.partner_on_file(required_inputs=["outbound", "acks"])
    cycle, july = kit.cycle_of(partner), kit.cycle_of(partner, JULY)
    kit.add(cycle, Block.OUTBOUND, tx(1), OTHER[0])
    answers = kit.add(cycle, Block.ACKS, ack(1), OTHER[1])
    notes = kit.add(cycle, Block.NOTES, note("ACK-1 was recorded in error and is void."))
    worked(request_run(cycle, by=BY))

    replace_file(answers, kit.listing(Block.ACKS, SWAPPED[1::2]), "a.csv", by=BY, reason="New")
    answer = answer_of(cycle)

    assert (answer["void"], answer["findings"]) == (["ACK-2"], ["TX-1:MISSING"])
    assert not not_held_by(cycle, Block.NOTES, listings_of(notes.parts.get()))
    assert cycle.current_run.written_as.popitem()[1] in History(july).notes()


def test_a_packs_note_is_read_as_printed_and_goes_to_review_when_its_rows_are_renumbered():
    said = note("ACK-3 was recorded in error and is void.")
    reconcile(tx(1), ack(3), *OTHER, ack(4, "B-200", on=4), said)

    cycle = reconcile(tx(1), ack(4), *OTHER, ack(3, "B-200", on=4), said)

    assert (cycle.current_run.answer["void"], cycle.gate) == (["ACK-3"], "BLOCK")
    assert f"ACK-3 was the acknowledgement of {CASE}" in undecided(cycle).get().reason
