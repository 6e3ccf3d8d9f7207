"""What the desk builds on: replay, lasting keys, changes and the hosted judge."""

import json
from dataclasses import replace

import pytest

from cxr_site.cli import main
from labels.engine.results import Decision, Ruling, Triage, Verdict
from labels.engine.vectors import ReplayError
from labels.model import encoder
from labels.pipeline import Check, changes_between, replay
from labels.report.wording import remarks
from tests.label_files import read
from tests.model_server import Stream, model_server


def test_a_stored_check_replays_with_no_model(labels, monkeypatch):
    checked = labels.pair("smpc-en").edit("smpc-en", "95 mmHg", "85 mmHg").check()
    monkeypatch.setattr(encoder, "encode", None)

    stored = Check.load(checked.dump())
    assert replay(stored.input) == stored.result == checked.result
    with pytest.raises(ReplayError):
        replay(replace(stored.input, vectors={}))


def test_a_decision_holds_until_either_passage_changes(labels):
    (flag,) = labels.pair("smpc-de").edit("smpc-de", "95 mmHg", "85 mmHg").flags()
    decisions = [Decision(flag.key, Ruling.DELIBERATE, "Agreed")]

    labels.edit("smpc-de", "Dosierung\n", "\n\nDosierung\n")
    assert labels.check(decisions=decisions).result.verdict == Verdict.CONSISTENT
    labels.edit("smpc-de", "85 mmHg", "80 mmHg")
    assert labels.check(decisions=decisions).result.verdict == Verdict.DRIFTED


def test_progress_is_reported_pair_by_pair(labels):
    steps = []
    labels.take("smpc-en", "smpc-de", "carton-en").check(progress=lambda *step: steps.append(step))

    assert [step[:2] for step in steps] == [(0, 2), (1, 2), (2, 2)]


def test_changes_tell_meaning_from_rewording(labels):
    old = labels.take("ccds").document("ccds")
    labels.edit("ccds", "95 mmHg", "90 mmHg").edit("ccds", "- Cardiogenic shock\n", "")
    labels.edit("ccds", "- Gout\n", "- Gout\n- Tinnitus\n").edit("ccds", "19 hours", "21 hours")
    labels.edit("ccds", "may decline during treatment", "can worsen during therapy")

    found = changes_between([old], [labels.document("ccds")])
    assert [(change.kind, change.safety) for change in found] == [
        ("removed", True),
        ("changed", True),
        ("reworded", True),
        ("added", True),
        ("changed", False),
    ]
    assert list(changes_between([old], [old])) == []


@pytest.mark.parametrize(
    ("differs", "quote", "triage"),
    [
        (True, "Kurz gesagt", Triage.LIKELY_ERROR),
        (False, "Kurz gesagt", Triage.UNCLEAR),
        (True, "words that are not there", Triage.UNCLEAR),
    ],
)
def test_the_hosted_judge_can_confirm_a_doubt_with_a_true_quote_and_cannot_clear_it(
    labels, monkeypatch, capsys, differs, quote, triage
):
    labels.pair("smpc-de").edit("smpc-de", "Sonnenexposition\n", "Kurz gesagt\nSonnenexposition\n")
    with model_server() as server:
        server.play(Stream({"quote": quote, "why": "It is new.", "differs": differs}))
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("sys.argv", ["cxr", "labels", "check", "--json", "--judge=hosted", "."])
        monkeypatch.chdir(labels.folder)
        with pytest.raises(SystemExit, match="0"):
            main()

    assert len(server.requests) == 1
    assert [flag["triage"] for flag in json.loads(capsys.readouterr().out)["flags"]] == [triage]


def core(text):
    return read(f"4.4 Warnings\n{text}\nCheck the potassium every week.\n", "ccds")


@pytest.mark.parametrize(
    "warning", ["Pancreatitis has been reported. ", "Pancreatitis may occur\n"]
)
def test_a_short_warning_is_not_taken_for_a_subheading(labels, warning):
    labels.pair("smpc-en").edit("ccds", "5.2 Hypotension\n", f"5.2 Hypotension\n{warning}")

    assert warning.strip() in [flag.source.quote for flag in labels.flags()]


def test_a_subheading_that_changes_over_the_same_text_is_a_safety_change():
    found = changes_between(core("Elderly"), core("Children"))

    assert [(each.old.quote, each.new.quote, each.safety) for each in found] == [
        ("Elderly", None, True),
        (None, "Children", True),
    ]


def test_a_file_in_another_language_than_its_name_says_is_pointed_out(labels):
    labels.take("smpc-en")
    (labels.folder / "smpc-de.txt").write_bytes((labels.folder / "smpc-en.txt").read_bytes())
    checked = labels.check()

    (remark,) = remarks(checked.input.label_set, checked.result)["How the files were read"]
    assert remark.startswith("smpc-de: ")
    assert "language that its name gives it" in remark
