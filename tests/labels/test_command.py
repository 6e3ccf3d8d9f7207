"""What `cxr labels` prints and writes. The engine's answer is fixed here, so no model is needed."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from cxr_site.cli import main
from labels import pipeline
from labels.engine.results import Compared, Flag, FlagType, Link, NotCompared, Result, Side, Triage
from labels.model.files import ModelError
from tests.label_files import SMPC, as_word

HOSTILE = "Take 14 mg <script>[red]\x1b[2J."


def compare(label_set, **options):
    source, target = (next(each.passages()) for each in label_set.documents)
    sides = (
        Side("ccds", "ccds", "4.2", source.quote, 0),
        Side("us-pi", "us-pi", "2.1", target.quote, 0, marks=((5, 7),)),
    )
    flag = Flag("key", FlagType.NUMBER, Triage.LIKELY_ERROR, "The dose differs", *sides)
    gaps = [NotCompared("gap", "us-pi", "us-pi", u.why) for u in label_set.documents[1].unread]
    gaps += [NotCompared(each, each, each, "Ignored", safety=False) for each in label_set.ignored]
    pair = Compared("ccds", "us-pi", "ccds", "us-pi", links=(Link((0,), (0,)),))
    flags = () if source.text == target.text else (flag,)
    return SimpleNamespace(result=Result(label_set.name, flags, (pair,), tuple(gaps)))


@pytest.fixture
def cxr(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(pipeline, "check_set", compare)
    monkeypatch.chdir(tmp_path)
    targets = {
        "same": "Take 7 mg.",
        "drifted": f"{HOSTILE}\nAdded.",
        "unread": "Take 7 mg.\n\ufffd5",
    }
    for name, target in targets.items():
        (tmp_path / name).mkdir()
        for file, text in {
            "ccds.txt": "Take 7 mg.\nDropped.",
            "us-pi.txt": target,
            "x.txt": "",
        }.items():
            (tmp_path / name / file).write_text(text, "utf-8")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cxr", "labels", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_json_is_one_line_a_set_and_a_refused_set_does_not_stop_the_others(cxr):
    status, out, err = cxr("check", "drifted", "--json", "absent", "same")
    lines = list(map(json.loads, out.splitlines()))

    assert [(line["set"], line["verdict"], line["ignored"]) for line in lines] == [
        ("drifted", "DRIFTED", ["x.txt"]),
        ("same", "CONSISTENT", ["x.txt"]),
    ]
    assert status == 2
    assert err.startswith("error: absent: cannot be read")


@pytest.mark.parametrize(("name", "status"), [("same", 0), ("drifted", 1), ("unread", 1)])
def test_fail_on_drift_passes_only_a_consistent_set(cxr, name, status):
    assert cxr("check", name)[0] == 0
    assert cxr("check", name, "--fail-on-drift")[0] == status


def test_the_terminal_quotes_both_sides_as_text_and_says_what_was_not_read(cxr):
    _, out, _ = cxr("check", "drifted", "unread")

    for expected in ("Take 7 mg.", "Take 14 mg <script>[red]", "x.txt: Ignored", "may hold safety"):
        assert expected in out
    assert "drifted: DRIFTED (1 likely error, 0 unclear, 0 likely deliberate)" in out
    assert "\x1b" not in out


def test_the_report_marks_the_difference_shows_every_passage_and_names_a_refused_set(cxr, tmp_path):
    cxr("check", "drifted", "absent", "--report", "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")

    assert "Take <mark>14</mark> mg &lt;script&gt;" in page
    assert "<script" not in page
    for expected in ("<p>Dropped.</p>", "<p>Added.</p>", "absent: cannot be read"):
        assert expected in page


@pytest.mark.parametrize("name", ["same/ccds.txt", "absent/report.html"])
def test_a_report_is_not_written_over_a_label_or_lost_in_silence(cxr, tmp_path, name):
    status, _, err = cxr("check", "same", "--report", name)

    assert (status, err.startswith("error: ")) == (2, True)
    assert (tmp_path / "same" / "ccds.txt").read_text().startswith("Take 7 mg.")


def test_a_missing_model_is_an_error_and_not_a_verdict(cxr, monkeypatch):
    def fail(*arguments, **options):
        raise ModelError("No model.")

    monkeypatch.setattr(pipeline, "check_set", fail)

    assert cxr("check", "same", "--json") == (2, "", "error: No model.\n")


def test_preview_shows_what_was_read_and_proposes_a_name(cxr, tmp_path):
    (tmp_path / "final v3.docx").write_bytes(as_word(SMPC))
    _, out, _ = cxr("preview", "final v3.docx")
    (document,) = json.loads(cxr("preview", "final v3.docx", "--json")[1])["documents"]

    assert "smpc-en.docx" in out
    assert "4.3 Contraindications" in out
    assert document["sections"][-1]["passages"][0]["quote"] == "Do not store above 25°C."


def test_the_commands_start_without_django():
    code = "import sys, labels.cli.check, labels.cli.preview, labels.pipeline; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "labels.pipeline" in loaded
    assert not {"django", "reconcile", "pypdfium2", "rapidocr"} & set(loaded)
