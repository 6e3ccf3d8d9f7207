import json

import pytest
from django.core.management import CommandError
from django.urls import reverse

from cxr_site.audit.models import Event
from evals.commands import compare_models
from evals.training.decisions import is_held_out, wording_of
from reconcile.readers import reader_named
from reconcile.services.review.decisions import decide
from tests.evals.services.kit import OBSCURE, PLAIN
from tests.evals.services.test_golden_set import VOID, decided
from tests.reconcile.services.kit import BY, worked
from tests.reconcile.views.kit import words


def test_a_tenant_sees_what_was_overruled_and_exports_it(tenant, client_for, analyst):
    decided(OBSCURE, partner="PTR-1")
    decided("Filed ACK-1.", (), partner="PTR-2")
    first = decided(PLAIN, (), partner="PTR-3")
    decide(worked(first.cycle), first.key, by=BY, reason="It does", effects=VOID, replaces=first)
    desk = client_for(analyst)

    page = words(desk.get(reverse("evals_overruled")))
    lines = desk.get(reverse("evals_decisions")).getvalue().splitlines()

    assert "No effect 0 of 1 – Voids a row 1 of 2 0 of 1" in page
    assert [json.loads(line)["held_out"] for line in lines] == [
        is_held_out(text) for text in (OBSCURE, "Filed ACK-1.", PLAIN)
    ]
    assert Event.objects.get(action="decisions.exported").after == {"decisions": 3}


@pytest.fixture
def compare(evals, tmp_path, monkeypatch):
    """Readers stand in for models: `none` reads no effect, and `vocabulary` reads these rightly."""
    texts = [f"ACK-1 was withdrawn by the partner {'very ' * n}early." for n in range(7)]
    line = {
        "ids": {"acknowledgement": ["ACK-1"]},
        "effects": [{"effect": "void", "rows": ["ACK-1"]}],
    }
    lines = [line | {"text": text, "held_out": text != texts[0]} for text in texts * 2]
    (path := tmp_path / "decisions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    monkeypatch.setattr(compare_models, "LocalReader", lambda folder: reader_named(folder.name))

    def run(old, new, trained):
        seen = set(map(wording_of, texts[:trained]))
        monkeypatch.setattr(compare_models, "trained_on", lambda _: seen)
        return evals("compare-models", path, new, "--old", old, "--json")

    return run


@pytest.mark.parametrize(
    ("old", "new", "trained", "expected"),
    [
        ("none", "vocabulary", 0, (0, 6)),
        ("vocabulary", "none", 0, (1, 6)),
        ("none", "vocabulary", 3, (1, 4)),
    ],
    ids=["better", "worse", "too few to tell"],
)
def test_models_are_compared_once_on_each_wording_that_neither_saw(
    compare, old, new, trained, expected
):
    status, printed = compare(old, new, trained)
    assert (status, json.loads(printed)["new"]["right"]["total"]) == expected


def test_models_that_saw_every_decision_are_not_compared(compare):
    with pytest.raises(CommandError, match="no held-out decision"):
        compare("none", "vocabulary", 7)
