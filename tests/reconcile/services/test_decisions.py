import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from cxr_site.audit.models import Event
from cxr_site.errors import ConflictError
from cxr_site.tenancy.actors import Actor
from reconcile.engine.effects import Void, VoidCase
from reconcile.models import Decision
from reconcile.services.review.decisions import decide, undecided
from tests.builders import CASE, ack, lg, note, rx, tx
from tests.reconcile.services.kit import BY, answer_of, reconcile, settle, worked

pytestmark = pytest.mark.usefixtures("tenant")

VOIDING = note(f"Case {CASE} was nullified and is void.")


def test_a_decision_runs_the_cycle_again_and_keeps_the_note_the_reading_and_the_person(analyst):
    cycle = reconcile(tx(), VOIDING)

    decide(cycle, VOIDING.id, by=Actor.for_user(analyst), reason="It was not.", effects=[])

    assert not undecided(cycle).exists()
    assert answer_of(cycle)["findings"] == ["TX-1:MISSING"]
    decision = Decision.objects.get()
    assert (decision.decided_by, decision.effects) == (analyst.email, [])
    assert (decision.note.text, decision.note.mentions[0]["id"]) == (VOIDING.text, CASE)
    assert decision.note.reading == cycle.current_run.notes.get().reading != []
    assert Event.objects.get(action="decision.made").reason == "It was not."


def test_the_second_of_two_people_gets_a_conflict(analyst, approver):
    cycle = reconcile(tx(), VOIDING)
    first = decide(cycle, VOIDING.id, by=Actor.for_user(analyst), reason="true", choice=0)

    for _ in "before the run", "after it":
        with pytest.raises(ConflictError, match=analyst.email):
            decide(cycle, VOIDING.id, by=Actor.for_user(approver), reason="false", effects=[])
        worked(cycle)

    assert Decision.objects.get() == first


def test_a_decision_can_be_overruled_knowingly():
    cycle = reconcile(tx(), VOIDING)
    first = settle(cycle)

    decide(worked(cycle), VOIDING.id, by=BY, reason="on reflection", effects=[], replaces=first)

    assert worked(cycle).verdict == "MISSING"
    assert (Decision.objects.count(), Decision.objects.standing().count()) == (2, 1)


def test_a_decision_follows_its_row_through_a_new_upload_that_renumbers():
    settle(reconcile(tx(1), VOIDING))

    answer = answer_of(reconcile(tx(1, "OTHER-9"), tx(2), VOIDING))

    assert (answer["void"], answer["findings"], answer["review"]) == (
        ["TX-2"],
        ["TX-1:MISSING"],
        [],
    )


def test_an_accepted_slip_survives_a_new_upload_that_renumbers():
    settle(reconcile(tx(1), ack(1, "MAH-26-14132")), choice=1)

    cycle = reconcile(rx(), lg(), tx(5), ack(6, "MAH-26-14132"), name="second.txt")

    assert (cycle.current_run.answer["ack_pairs"], cycle.gate) == (["TX-5=ACK-6"], "PASS")


def test_a_decision_lapses_when_its_row_changes_and_can_be_made_again():
    settle(reconcile(tx(on=2), VOIDING))

    cycle = reconcile(tx(on=3), VOIDING)
    assert (cycle.gate, undecided(cycle).count()) == ("BLOCK", 1)

    settle(cycle)
    assert worked(cycle).gate == "PASS"


def test_a_persons_own_effect_is_tied_to_the_rows_that_they_saw():
    said = note("See the call record.")
    cycle = reconcile(tx(1), said)

    decide(cycle, said.id, by=BY, reason="withdrawn", effects=[VoidCase(CASE)])

    assert answer_of(reconcile(tx(1), tx(2, version="FU1"), said))["findings"] == ["TX-2:MISSING"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"reason": " ", "choice": 0},
        {"reason": "x", "choice": 99},
        {"reason": "x", "choice": -1},
        {"reason": "x"},
        {"reason": "x", "effects": [Void(("TX-404",))]},
        {"reason": "x", "choice": 0, "key": "NOTE-unknown"},
    ],
)
def test_a_decision_that_makes_no_sense_is_refused(wrong):
    cycle = reconcile(tx(), VOIDING)

    with pytest.raises(ValidationError):
        decide(cycle, by=BY, **{"key": VOIDING.id} | wrong)
    assert not Decision.objects.exists()


def test_a_stray_row_cannot_be_used_to_void_a_transmission():
    cycle = reconcile(tx(), ack(1, "ZZ-9"))

    with pytest.raises(ValidationError, match="own choices"):
        decide(cycle, undecided(cycle).get().key, by=BY, reason="x", effects=[Void(("TX-1",))])


def test_a_viewer_cannot_decide(viewer):
    with pytest.raises(PermissionDenied):
        decide(
            reconcile(tx(), VOIDING), VOIDING.id, by=Actor.for_user(viewer), reason="x", choice=0
        )
