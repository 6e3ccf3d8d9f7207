"""What the vocabulary reader and the local reader must both do."""

import pytest

from reconcile.engine.effects import (
    AmendmentOut,
    Certainty,
    Merge,
    Repoint,
    Void,
    VoidAcknowledgement,
    VoidCase,
)
from reconcile.readers import reader_named
from tests.note_reading import IDS, read


@pytest.fixture(params=["vocabulary", "local"])
def reader(request):
    return reader_named(request.param)


@pytest.mark.parametrize(
    ("text", "effects"),
    [
        ("ACK-1 was withdrawn by the partner.", {Void(("ACK-1",))}),
        ("ACK-1 WAS WITHDRAWN BY THE PARTNER", {Void(("ACK-1",))}),
        ("TX-1 (MAH-26-14123) was sent in error and is void.", {Void(("TX-1",))}),
        ("mah 26 014123 has been nullified.", {VoidCase("MAH-26-14123")}),
        ("Follow-up 2 of PTR7-C-0001 was retracted.", {VoidCase("PTR7-C-0001", "FU2")}),
        ("Their ack for MAH-26-14123 was spurious.", {VoidAcknowledgement("MAH-26-14123")}),
        ("ACK-1 belongs to MAH-26-14124.", {Repoint("ACK-1", "MAH-26-14124")}),
        ("RX-1 was merged into LG-2.", {Merge("RX-1", "LG-2")}),
        ("PTR7-C-0001 FU1 was merged into LOC-501.", {Merge("PTR7-C-0001", "LOC-501", "FU1")}),
        ("AMD-01 was never signed by the partner.", {AmendmentOut("AMD-01")}),
        ("ACK-1 stands, but ACK-2 has been cancelled.", {Void(("ACK-2",))}),
        ("TX-1 is void. AMD-02 is not in force.", {Void(("TX-1",)), AmendmentOut("AMD-02")}),
    ],
)
def test_a_recorded_effect_is_read(reader, text, effects):
    assert set(read(reader, text).effects) == effects


@pytest.mark.parametrize(
    "text",
    [
        "ACK-1 was not withdrawn.",
        "ACK-1 may be withdrawn next week.",
        "Has ACK-1 been withdrawn?",
        "Please void TX-1.",
        "Re-send RX-1 and TX-2 to the partner now and confirm here that it has gone.",
        "The query about ACK-1 was withdrawn.",
        "ACK-1 was voided. It has since been reinstated.",
        "RX-1 will be merged into LG-1.",
    ],
)
def test_what_is_denied_asked_planned_or_undone_has_no_effect(reader, text):
    assert read(reader, text).effects == ()


def test_every_id_in_a_long_list_is_read(reader):
    rows = [f"TX-{number}" for number in range(1, 31)]
    reading = read(reader, f"{', '.join(rows[:-1])} and {rows[-1]} have all been nullified.")
    assert set(reading.effects) == {Void((row,)) for row in rows}


@pytest.mark.parametrize("text", ["The monthly call has moved to Thursday.", "", "\ud800 \x00"])
def test_chatter_is_surely_nothing(reader, text):
    reading = read(reader, text)
    assert (reading.effects, reading.certainty) == ((), Certainty.SURE)


def test_an_effect_on_something_unnamed_is_ungrounded(reader):
    reading = read(reader, "Yesterday's ack was withdrawn by the partner.")
    assert (reading.effects, reading.certainty) == ((), Certainty.UNGROUNDED)


def test_an_effect_on_a_row_that_is_not_held_is_dropped_with_a_warning(reader):
    reading = read(reader, "TX-999 was withdrawn.")
    assert reading.effects == ()
    assert "TX-999" in reading.warning


def test_withdrawing_an_acknowledgement_that_is_not_held_is_left_to_a_person(reader):
    assert read(reader, "ACK-11 was withdrawn.").certainty is Certainty.UNGROUNDED


@pytest.mark.parametrize(
    "text",
    [
        "La conferma ACK-1 è stata ritirata dal partner.",
        "De bevestiging ACK-1 is door de partner ingetrokken.",
        "A confirmação ACK-1 foi emitida por engano e não é válida.",
        "ACK-1已被合作方撤回。",
        "Подтверждение отозвано.",
        "Hello team, a line from the partner: la conferma di ACK-1 è stata annullata.",
    ],
)
def test_a_note_in_an_untested_language_is_never_silently_nothing(reader, text):
    reading = read(reader, text)
    assert reading.certainty is not Certainty.SURE
    assert "English" in reading.warning


def test_it_is_never_sure_that_an_acknowledgement_named_through_its_case_stands(reader):
    reading = read(reader, "The ack for MAH-26-14123 has been looked at.")
    assert reading.certainty is Certainty.UNSURE


def test_no_notes_give_no_readings(reader):
    assert reader.read([], IDS) == []
