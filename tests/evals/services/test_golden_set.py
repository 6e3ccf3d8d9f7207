import csv
import json

import pytest
from django.urls import reverse

from cxr_site.errors import ConflictError
from cxr_site.tenancy.actors import Actor
from evals.models import SecondOpinion
from evals.services.second_opinions import agreement, give_second_opinion, next_in_sample
from evals.training.decisions import read_decisions
from reconcile.engine.effects import Void, VoidAcknowledgement
from reconcile.services.review.decisions import decide
from tests.builders import CASE
from tests.evals.services.kit import OBSCURE, PLAIN, noted
from tests.reconcile.services.kit import BY

pytestmark = pytest.mark.usefixtures("tenant")
VOID = (Void(("ACK-1",)),)


def decided(text, effects=VOID, by=BY, **changes):
    cycle = noted(text, **changes)
    return decide(cycle, cycle.current_run.notes.get().key, by=by, reason="Why", effects=effects)


@pytest.fixture
def exported(evals, tmp_path):
    def export(name="decisions.jsonl"):
        assert evals("export-decisions", "--out", tmp_path / name)[0] == 0
        return tmp_path / name

    return export


def test_a_decision_on_rows_is_exported_in_the_ids_that_its_note_names(exported):
    decided(f"Their reply for {CASE} was gremlins.")
    (example,) = read_decisions(exported())
    assert example.effects == (VoidAcknowledgement(CASE),)


def test_a_decision_that_the_note_cannot_express_is_exported_but_not_trained_on(exported):
    decided("Gremlins again.")
    line = json.loads(exported().read_text())
    assert (line["effects"], line["effects_on_rows"]) == (
        None,
        [{"effect": "void", "rows": ["ACK-1"]}],
    )
    assert read_decisions(exported()) == []


def test_an_overruled_decision_is_not_exported(exported):
    first = decided(PLAIN)
    decide(first.cycle, first.key, by=BY, reason="Wrong", effects=[], replaces=first)
    assert [example.effects for example in read_decisions(exported())] == [()]


def test_a_note_stays_text_in_the_csv(exported):
    decided("=1+1, ACK-1")
    (row,) = csv.DictReader(exported("decisions.csv").read_text("utf-8-sig").splitlines())
    assert (row["text"], json.loads(row["ids"])) == ("'=1+1, ACK-1", {"acknowledgement": ["ACK-1"]})


def test_a_reader_is_scored_on_exported_decisions(evals, exported):
    decided(PLAIN, partner="PTR-1")
    decided(OBSCURE, partner="PTR-2")
    _, printed = evals("score-decisions", exported(), "--reader", "vocabulary", "--json")
    right = json.loads(printed)["right"]
    assert (right["count"], right["total"]) == (1, 2)


def test_nobody_gives_a_second_opinion_on_their_own_decision(analyst):
    by = Actor.for_user(analyst)
    decision = decided(PLAIN, by=by)
    assert next_in_sample(by) is None
    with pytest.raises(ConflictError):
        give_second_opinion(decision, VOID, by=by)


def test_the_second_person_decides_blind_and_changes_no_cycle(client_for, analyst):
    decision = decided(OBSCURE)
    client, url = client_for(analyst), reverse("evals_second_opinions")
    page = client.get(url)
    assert OBSCURE in page.text
    assert [word for word in (decision.reason, " checked", "PTR-") if word in page.text] == []
    _, (void, _) = page.context["form"].fields["effects"].choices
    runs = decision.cycle.runs.count()
    for _ in range(2):
        client.post(url, {"decision": decision.pk, "effects": void})
    assert SecondOpinion.objects.get().effects == decision.effects
    assert (str(agreement().same), decision.cycle.runs.count()) == ("1/1", runs)


def test_kappa_discounts_what_chance_would_agree_on(analyst):
    for number, (first, second) in enumerate([(VOID, VOID), (VOID, ()), ((), ()), ((), ())]):
        decision = decided(OBSCURE, first, partner=f"PTR-{number}")
        give_second_opinion(decision, second, by=Actor.for_user(analyst))
    assert (str(agreement().same), agreement().kappa) == ("3/4", 0.5)
