import json
from random import Random

import pytest

from cxr_site.files.problems import BadInputError
from evals.banks import Template, development_banks
from evals.training.decisions import read_decisions
from evals.training.examples import example_of, varied
from reconcile.readers.language import LANGUAGES
from reconcile.readers.roles import Gist, Role, effects_of

DECISION = {
    "text": "ack 7 is no good",
    "ids": {"acknowledgement": ["ACK-7"]},
    "effects": [{"effect": "void", "rows": ["ACK-7"]}],
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_roles_of_a_varied_template_decode_to_its_effects(language):
    templates, random = development_banks(language)["a"][:450], Random(1)
    for template in templates:
        note = varied(template, templates, random)
        example = example_of(note)
        if example.gist is not Gist.UNNAMED:
            assert set(effects_of(example.note.slots, example.roles)) == set(note.effects)


def test_an_effect_on_something_only_described_teaches_that_it_is_unnamed():
    note = Template.labelled("a", "void_ack", "{ACK} is void.").specimen(ACK="That ack")
    assert example_of(note).gist is Gist.UNNAMED


def test_an_exported_decision_becomes_an_example(tmp_path):
    path = tmp_path / "decisions.jsonl"
    path.write_text(json.dumps(DECISION) + "\r\n\r\n", encoding="utf-8-sig")
    (example,) = map(example_of, read_decisions(path))
    assert (example.note.text, example.roles) == ("acknowledgement A is no good", (Role.OUT,))


def test_every_bad_decision_is_reported_with_its_line(tmp_path):
    path = tmp_path / "decisions.jsonl"
    lines = [DECISION, {"text": "no ids"}, DECISION | {"effects": ["resend"]}]
    path.write_text("\n".join([*map(json.dumps, lines), "{"]))
    with pytest.raises(BadInputError) as refusal:
        read_decisions(path)
    assert [problem.where[-6:] for problem in refusal.value.problems] == [
        "line 2",
        "line 3",
        "line 4",
    ]
