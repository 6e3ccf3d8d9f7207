"""None of these tests may touch the database, which pytest-django enforces."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from django.core.management import CommandError

from evals import committed
from evals.commands import check
from evals.figures import with_figures
from evals.runner import CHECKOUT
from reconcile.readers import DEFAULT_READER


@pytest.fixture
def packs(tmp_path):
    committed.committed_corpus(committed.SAMPLE).first(4).write_folder(tmp_path / "packs")
    return tmp_path / "packs"


def _edit(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.slow
def test_run_needs_no_database_and_writes_nothing(packs, tmp_path):
    before = set(tmp_path.rglob("*"))
    arguments = ["--arm", "columns", "--packs", packs, "--keys", packs / "keys.jsonl", "--json"]
    environment = {"CXR_DATA_DIR": str(tmp_path / "data"), "HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, CHECKOUT / "manage.py", "evals", "run", *arguments],
        cwd=tmp_path,
        env=environment | {"PATH": os.environ["PATH"]},
        capture_output=True,
        check=True,
    )
    printed = json.loads(done.stdout)
    assert (printed["packs"], printed["all_right"]) == (4, 2)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.slow
def test_generated_packs_pass_the_label_check(evals, tmp_path):
    evals("generate", tmp_path, "--count", 20, "--seed", 5, "--indirect-acks")
    assert evals("check-labels", "--packs", tmp_path) == (0, "0 of 20 keys disagree\n")


def test_generate_never_overwrites(evals, packs):
    with pytest.raises(CommandError, match="is not empty"):
        evals("generate", packs)


def test_check_labels_fails_on_a_corrupted_key(evals, packs):
    _edit(packs / "keys.jsonl", '"verdict": "LATE"', '"verdict": "RECONCILED"')
    status, printed = evals("check-labels", "--packs", packs)
    assert status == 1
    assert 'CXR-0002: verdict is "RECONCILED" in the key, but "LATE" when derived' in printed


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("keys.jsonl", '"void"', '"vid"', "keys.jsonl, line 1: void must be a list"),
        ("keys.jsonl", "{", "", "keys.jsonl, line 1: this is not a line of JSON"),
        ("keys.jsonl", "CXR-0002", "CXR-0001", "line 2: 'CXR-0001' already has a key"),
        ("keys.jsonl", "CXR-0002", "CXR-9", "CXR-0002.txt: 'CXR-0002' has no key"),
        ("CXR-0002.txt", "CXR-0002", "CXR-0001", "another file is also 'CXR-0001'"),
        ("CXR-0001.txt", "2026-05-26", "2026-05-32", "CXR-0001.txt, line 21"),
    ],
)
def test_bad_packs_or_keys_are_refused_by_file_and_line(evals, packs, file, old, new, cause):
    _edit(packs / file, old, new)
    with pytest.raises(CommandError, match=cause) as refusal:
        evals("run", "--arm", "columns", "--packs", packs)
    assert refusal.value.returncode == 2


def test_a_key_without_its_pack_is_refused(evals, packs):
    (packs / "CXR-0003.txt").unlink()
    with pytest.raises(CommandError, match="'CXR-0003' has a key but no pack"):
        evals("run", "--arm", "columns", "--packs", packs)


def test_a_missing_folder_is_named(evals, tmp_path):
    with pytest.raises(CommandError, match="nowhere: No such file"):
        evals("run", "--packs", tmp_path / "nowhere")


def test_score_prints_from_the_log_what_run_printed(evals, packs, tmp_path):
    log = tmp_path / "run.json"
    ran = evals("run", "--arm", "vocabulary", "--packs", packs, "--full", "--out", log)
    assert "Slices: kind of note" in ran[1]
    assert evals("score", log, "--full") == ran


def test_compare_takes_a_log_or_an_arm(evals, packs, tmp_path):
    evals("run", "--arm", "columns", "--packs", packs, "--out", tmp_path / "run.json")
    _, printed = evals("compare", tmp_path / "run.json", "constant", "--packs", packs, "--json")
    assert json.loads(printed)["runs"][0]["alone_right"] == ["CXR-0002", "CXR-0003"]
    with pytest.raises(CommandError, match="differ in their corpus"):
        evals("compare", tmp_path / "run.json", "constant", "--packs", packs, "--limit", 3)


def test_history_fails_when_a_run_leaves_its_band(evals, tmp_path):
    first = committed.committed_runs(committed.SAMPLE)["columns"]
    first.save(tmp_path / "1.json")
    worse = tuple(replace(o, attempt=first.outcomes[0].attempt) for o in first.outcomes)
    replace(first, outcomes=worse, started="9999").save(tmp_path / "2.json")
    assert evals("history", tmp_path / "1.json", tmp_path / "1.json")[0] == 0
    status, printed = evals("history", tmp_path / "1.json", tmp_path / "2.json")
    assert (status, "ALARM" in printed, "exactly 41" in printed) == (1, True, True)


@pytest.mark.parametrize(("arm", "status"), [("columns", 0), ("mention", 1)])
def test_inject_fails_on_a_breach(evals, packs, arm, status):
    assert evals("inject", "--arm", arm, "--packs", packs)[0] == status


def test_the_check_fails_when_the_default_arm_gets_worse(evals, monkeypatch):
    worse = committed.committed_runs(committed.FROZEN)["columns"]
    monkeypatch.setattr(check, "run_arm", lambda arm, corpus: worse)
    status, printed = evals("check")
    assert status == 1
    assert "Whole packs right fell" in printed
    assert "PASS for packs that do not reconcile" in printed


def test_the_default_arm_has_a_committed_run_on_the_whole_frozen_corpus():
    log = committed.committed_runs(committed.FROZEN)[DEFAULT_READER]
    assert log.guards.corpus == committed.committed_corpus(committed.FROZEN).digest


@pytest.mark.parametrize("page", ["README.md", "docs/benchmarks.md"])
@pytest.mark.slow
def test_the_figures_in_the_docs_are_those_of_the_committed_runs(page):
    text = (CHECKOUT / page).read_text(encoding="utf-8")
    assert with_figures(text) == text


def test_a_stale_figure_is_replaced():
    page = "before\n<!-- figures: sample -->\n64/64 stale\n<!-- /figures -->\nafter"
    filled = with_figures(page)
    assert "| columns | 41/64 |" in filled
    assert "stale" not in filled
