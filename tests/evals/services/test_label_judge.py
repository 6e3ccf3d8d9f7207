import pytest

from cxr_site.audit.models import Event
from cxr_site.tenancy.actors import Actor
from evals.models import ModelCall
from labels.pipeline import replay
from labels.services import medicines
from tests.evals.services.kit import turn_on
from tests.labels.desk.kit import add, work
from tests.model_server import Stream

DOUBTFUL = "Lorem ipsum dolor."


@pytest.fixture
def by(analyst):
    return Actor.for_user(analyst)


def checked(by):
    core = "4.4 Warnings\nCheck the potassium every week.\n"
    return add(by, ccds=core.encode(), local_ch=f"{core}{DOUBTFUL}".encode())


@pytest.mark.parametrize("choices", [{}, {"judges_labels": True, "monthly_cap": 0}])
def test_no_label_is_sent_without_the_switch_or_past_the_cap(server, by, choices):
    turn_on(server, **choices)

    assert (checked(by).verdict, server.requests) == ("REVIEW", [])


def test_an_opinion_is_bought_once_replays_and_leaves_a_receipt(server, by):
    turn_on(server, judges_labels=True)
    server.play(Stream({"quote": DOUBTFUL, "why": "It is new.", "differs": True}))
    medicines.check_again(checked(by), by=by)
    medicine = work()

    assert (medicine.verdict, len(server.requests)) == ("DRIFTED", 1)
    stored = medicine.current_check.read()
    assert replay(stored.input) == stored.result
    receipts = [
        e.after["hosted_calls"] for e in Event.objects.filter(action="label_check.finished")
    ]
    assert [each["question"] for (each,) in receipts] == [ModelCall.objects.get().question] * 2
