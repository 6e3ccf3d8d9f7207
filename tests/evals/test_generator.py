import subprocess
import sys
from collections import Counter

import pytest

from evals.banks import loading, templates
from evals.committed import FROZEN, INDIRECT, committed_corpus
from evals.corpus.generator import generate
from evals.coverage import RULES, rules_exercised
from evals.graders import wrong_fields
from evals.result import Result
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.effects import NoteReading
from reconcile.engine.run import answer
from reconcile.engine.run_input import RunInput


@pytest.fixture(scope="module")
def corpus():
    return generate(128, seed=7)


def test_every_run_of_64_packs_has_the_mixture(corpus):
    for block in (corpus.samples[:64], corpus.samples[64:]):
        decided_by = Counter(sample.key.decided_by for sample in block)
        assert decided_by == {"note": 23, "columns": 27, "unscoped": 3, "clean": 11}
        kinds = Counter(kind for sample in block for kind in sample.key.note_kinds)
        others = kinds.pop("none_request"), kinds.pop("none_window")
        del kinds["none_routine"]
        assert (*others, kinds.total() - 23) == (16, 7, 34)


def test_a_clean_pack_reconciles(corpus):
    clean = [sample.key for sample in corpus.samples if sample.key.decided_by == "clean"]
    assert {key.result.verdict for key in clean} == {"RECONCILED"}


def test_the_mixture_exercises_every_rule(corpus):
    assert {rule for s in corpus.samples for rule in rules_exercised(s.pack, s.key)} == set(RULES)


def test_one_seed_gives_the_same_bytes_in_another_process(corpus):
    code = "from evals.corpus.generator import generate; print(generate(64, seed=7).digest)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert printed.stdout.strip() == corpus.first(64).digest


def test_another_seed_gives_other_packs(corpus):
    assert generate(1, seed=8).samples[0].text != corpus.samples[0].text


@pytest.mark.parametrize("name", [FROZEN, INDIRECT])
def test_the_committed_corpus_is_what_the_generator_makes(name):
    made = generate(64, wording="frozen", indirect_acks=name == INDIRECT)
    assert made.digest == committed_corpus(name).first(64).digest


def test_development_packs_are_made_without_opening_the_frozen_bank(monkeypatch):
    opened = []
    read = loading._read
    monkeypatch.setattr(
        loading, "_read", lambda path, *rest: opened.append(path) or read(path, *rest)
    )
    generate(1)
    assert {path.parents[1].name for path in opened} == {"development"}


@pytest.mark.parametrize("indirect", [False, True])
def test_the_option_decides_whether_a_withdrawn_acknowledgement_is_named(indirect):
    samples = generate(64, indirect_acks=indirect).samples
    named = [
        any(s.key.result.void[0] in note.text for note in s.pack.notes)
        for s in samples
        if "void_ack" in s.key.note_kinds
    ]
    assert named == [not indirect] * 3


@pytest.mark.parametrize("indirect", [False, True])
def test_a_perfect_reader_gets_every_key_from_the_notes_as_they_are_worded(monkeypatch, indirect):
    meant = {}
    fill = templates.Template.fill

    def remembering(template, values):
        text, effects = fill(template, values)
        meant[" ".join(text.split())] = effects
        return text, effects

    monkeypatch.setattr(templates.Template, "fill", remembering)
    for sample in generate(192, seed=3, indirect_acks=indirect).samples:
        readings = tuple(NoteReading(note.id, meant[note.text]) for note in sample.pack.notes)
        printed = answer_to_json(answer(RunInput(pack=sample.pack, readings=readings)))
        assert wrong_fields(Result.of(printed), sample.key.result) == (), sample.id
        assert printed["days"] == dict(sample.key.days), sample.id
