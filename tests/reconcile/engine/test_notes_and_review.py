import pytest

from agreements.contract.terms import Action, Amendment
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.effects import (
    AmendmentOut,
    Certainty,
    Decision,
    Merge,
    NoteReading,
    Repoint,
    Restore,
    Void,
    VoidAcknowledgement,
    VoidCase,
    effect_from_json,
    effect_to_json,
)
from tests.builders import (
    CASE,
    PARTNER_CASE,
    ack,
    ids,
    june,
    lg,
    note,
    pack,
    reconciled,
    rx,
    terms,
    tx,
)

NOTE = note("Says something.")
TWO_VERSIONS = (tx(1), tx(2, version="FU1", on=9), ack(1), ack(2, version="FU1", on=9))
ADDED = terms(products=("PRD-2",), amendments=(Amendment("AMD-01", Action.ADD, june(1), "PRD-1"),))


def with_effects(rows, *effects, **changes):
    return reconciled(pack(*rows, NOTE, **changes), {NOTE: effects})


@pytest.mark.parametrize(
    ("effects", "void"),
    [
        ([Void(("ack 002",))], ("ACK-2",)),
        ([VoidCase("mah2614123")], ("TX-1", "TX-2")),
        ([VoidCase(CASE, "FU1")], ("TX-2",)),
        ([VoidCase(CASE), Void(("TX-2",))], ("TX-2",)),
        ([VoidCase(PARTNER_CASE)], ("RX-1",)),
        ([VoidAcknowledgement("TX-2")], ("ACK-2",)),
        ([VoidAcknowledgement(CASE, "INITIAL")], ("ACK-1",)),
    ],
)
def test_r5_void_takes_out_only_what_is_named(effects, void):
    assert with_effects((*TWO_VERSIONS, rx(), lg()), *effects).void == void


@pytest.mark.parametrize(
    "effect",
    [
        Void(("ACK-9",)),
        Void(("LG-1",)),
        VoidCase(CASE, "FU7"),
        Repoint("ACK-1", "C-9"),
        Merge("RX-1", "LG-9"),
        Merge("TX-1", "LG-1"),
        AmendmentOut("AMD-09"),
    ],
)
def test_r5_effect_on_what_the_pack_does_not_hold_is_dropped_with_a_warning(effect):
    result = with_effects((tx(), ack(), rx(), lg()), effect)
    assert (result.notes[0].applied, result.verdict) == ((), "RECONCILED")
    assert "is dropped" in result.warnings[0]


def test_r5_ack_named_through_a_case_that_has_two_goes_to_review():
    result = with_effects(TWO_VERSIONS, VoidAcknowledgement(CASE))
    assert result.verdict == "MISSING"
    assert {"Void ACK-1", "Void ACK-2"} <= {choice.label for choice in result.review[0].choices}


@pytest.mark.parametrize("named", ["ACK-1", CASE])
def test_r5_repointed_ack_answers_the_other_case(named):
    result = with_effects((tx(1), tx(2, "C-77"), ack(1)), Repoint(named, "TX-2"))
    assert (ids(result.ack_pairs), ids(result.findings)) == (["TX-2=ACK-1"], ["TX-1:MISSING"])


@pytest.mark.parametrize("merge", [Merge("RX-2", "LG-1"), Merge(PARTNER_CASE, "LOC-1", "FU1")])
def test_r5_merged_receipt_shares_the_log_row(merge):
    result = with_effects((rx(1), rx(2, version="FU1", on=9), lg(local_case="LOC-1")), merge)
    assert (ids(result.log_pairs), result.findings) == (["RX-1=LG-1", "RX-2=LG-1"], ())


def test_r5_merge_never_makes_a_duplicate():
    rows = (rx(1), rx(2, version="FU1"), lg(1, on=5), lg(2, version="FU1"))
    assert with_effects(rows, Merge("RX-2", "LG-1")).findings == ()


def test_r5_amendment_out_takes_its_product_out_of_scope():
    result = with_effects((tx(), ack()), AmendmentOut("AMD-01"), terms=ADDED)
    assert (result.amendments, result.verdict) == ((), "OUT-OF-SCOPE")


def test_r2_does_not_slip_away_from_a_void_case():
    result = with_effects((tx(1, "C-11"), tx(2, "C-12"), ack(1, "C-11")), Void(("TX-1",)))
    assert ids(result.findings) == ["TX-2:MISSING"]


def test_r5_later_note_restores_a_row_only_through_a_person():
    later = note("ACK-1 is reinstated.", on=29)
    rows = pack(tx(), ack(), NOTE, later)
    effects = {NOTE: [Void(("ACK-1",))], later: [Restore(("ACK-1",))]}
    result = reconciled(rows, effects)
    (entry,) = result.review
    restore = next(choice for choice in entry.choices if choice.verdict == "RECONCILED")
    assert (result.verdict, entry.subject) == ("MISSING", later.id)
    assert reconciled(rows, effects, decisions=(Decision(entry.key, restore.effects),)).void == ()


@pytest.mark.parametrize("sent", [2, 33], ids=["finding", "pending"])
def test_note_that_clears_something_is_reviewed_however_sure(sent):
    result = with_effects([tx(on=sent)], Void(("TX-1",)), cycle_end=june(33))
    assert (result.verdict, result.gate, result.review[0].subject) == (
        "RECONCILED",
        "BLOCK",
        NOTE.id,
    )


def test_review_entry_gives_the_findings_and_verdict_under_each_choice():
    (entry,) = answer_to_json(with_effects([tx()], Void(("TX-1",))))["review"]
    assert [(choice["findings"], choice["verdict"]) for choice in entry["choices"]] == [
        ([], "RECONCILED"),
        (["TX-1:MISSING"], "MISSING"),
    ]


def test_notes_that_clear_a_finding_only_together_are_all_reviewed():
    rows = (tx(1), ack(1), tx(2, "C-77"), ack(2, "C-77"), ack(3, "C-9999"), tx(3, "C-555"))
    creates, hides, hides_too = note("One."), note("Two."), note("Three.")
    effects = {creates: [Void(("ACK-1",))], hides: [Void(("TX-1",))], hides_too: [Void(("TX-1",))]}
    result = reconciled(pack(*rows, *effects), effects)
    assert {entry.subject for entry in result.review} == {hides.id, hides_too.id}


def test_sure_note_that_only_raises_a_finding_is_not_reviewed():
    assert with_effects((tx(), ack()), Void(("ACK-1",))).review == ()


@pytest.mark.parametrize("certainty", [Certainty.UNSURE, Certainty.UNREAD])
def test_doubtful_note_is_reviewed_only_when_another_reading_matters(certainty):
    matters, idle = note(f"About {CASE}."), note("About RX-1.")
    readings = tuple(NoteReading(n.id, (), 0.6, certainty) for n in (matters, idle))
    result = reconciled(pack(tx(), ack(), rx(), lg(), matters, idle), readings=readings)
    assert ([entry.subject for entry in result.review], result.confidence) == ([matters.id], 0.6)


def test_ungrounded_note_is_always_reviewed():
    readings = (NoteReading(NOTE.id, (), 0.2, Certainty.UNGROUNDED),)
    assert reconciled(pack(tx(), ack(), NOTE), readings=readings).gate == "BLOCK"


@pytest.mark.parametrize("named", ["ACK-1", "AMD-01"])
def test_note_naming_what_a_pass_rests_on_is_reviewed(named):
    says = note(f"{named} stands.")
    assert reconciled(pack(tx(), ack(), says, terms=ADDED)).gate == "BLOCK"
    assert reconciled(pack(tx(), ack(), rx(), says, terms=ADDED)).review == ()


@pytest.mark.parametrize("named", ["ACK-1", "AMD-01"])
def test_false_note_cannot_hide_the_finding_that_a_misread_note_would_leave(named):
    misread, false = note(f"{named} is toast."), note("TX-1 is void.")
    rows, effects = (tx(), ack(), false), {false: [Void(("TX-1",))]}
    assert reconciled(pack(*rows, terms=ADDED), effects).gate == "PASS"
    (entry,) = reconciled(pack(*rows, misread, terms=ADDED), effects).review
    assert entry.key == misread.id


def test_decision_replaces_the_reading_and_settles_the_entry():
    rows, effects = pack(tx(), NOTE), {NOTE: [Void(("TX-1",))]}
    (entry,) = reconciled(rows, effects).review
    for choice in entry.choices:
        result = reconciled(rows, effects, decisions=(Decision(entry.key, choice.effects),))
        assert (result.verdict, result.review) == (choice.verdict, ())


def test_desk_may_review_every_note():
    assert len(reconciled(pack(tx(), ack(), NOTE), review_every_note=True).review) == 1


def test_note_keeps_its_id_when_it_is_wrapped_or_capitalised_differently():
    assert note("Says  SOMETHING.").id == NOTE.id != note("Says something.", on=27).id
    assert note("It’s a cafe\u0301 – yes").id == note("It's a caf\u00e9 - yes").id


def test_trial_that_is_too_large_counts_as_a_doubt(monkeypatch):
    monkeypatch.setattr("reconcile.engine.trials._ALLOWANCE", 0)
    monkeypatch.setattr("reconcile.engine.trials._ALLOWANCE_PER_ROW", 0)
    rows = [row(n, version=f"FU{n}") for n in range(1, 200) for row in (tx, ack)]
    result = with_effects(rows, Void(("TX-1",)))
    assert (result.gate, result.review[0].choices[1].verdict) == ("BLOCK", None)


@pytest.mark.parametrize(
    "effect", [Void(("A", "B")), VoidCase("C", "FU1"), VoidAcknowledgement("C"), Merge("R", "L")]
)
def test_effect_survives_json(effect):
    assert effect_from_json(effect_to_json(effect)) == effect


@pytest.mark.parametrize(
    "data",
    [None, {}, {"effect": "void"}, {"effect": "void", "rows": "A"}, {"effect": "merge", "x": "y"}],
)
def test_anything_else_is_not_an_effect(data):
    with pytest.raises(ValueError, match="not an effect"):
        effect_from_json(data)


@pytest.mark.parametrize(
    ("text", "adds"),
    [
        ("The addition of PRD-1 was never signed.", [("TX-1:OUT-OF-SCOPE",)]),
        ("Their answer quoting MAH 26 14132 was spurious.", [("TX-1:MISSING",)]),
        ("Volumes of PRD-2 are steady.", []),
    ],
)
def test_unread_note_may_name_an_amendment_or_acknowledgement_without_its_id(text, adds):
    rows = pack(tx(), ack(reference="MAH-26-14132"), note(text), terms=ADDED)
    assert [entry.choices[1].adds for entry in reconciled(rows, readings=()).review] == adds
