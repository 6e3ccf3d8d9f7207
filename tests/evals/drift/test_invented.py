"""The invented sets, and how a checker's flags on them are marked."""

import json
from hashlib import sha256

import pytest
from django.core.management import CommandError

from cxr_site.files.problems import BadInputError
from evals.commands import labels as command
from evals.drift.invented import Edit, InventedSet, LogLine, followed, shipped_sets
from evals.drift.scoring import score
from evals.drift.tables import set_figures
from evals.drift.word_diff import word_diff
from evals.statistics import Rate
from labels.engine.results import Compared, Flag, FlagType, Result, Side, Triage

ERROR, UNCLEAR, DELIBERATE = Triage
DOSE, FOOD = "Take it for 7 days.", "Take it with food."
LONG = "Rest " * 60 + "for 2 hours."
TEXT = f"{DOSE}\n{FOOD}\n{LONG}\n"
CHANGED = DOSE.replace("7", "14")
LINE = LogLine(id="D1", document="smpc-en", section="4.2", description="Longer", approved="2026")
SHIPPED = [*shipped_sets(), *shipped_sets(frozen=True)]


def edit(**changes):
    fields = {"id": "n1", "type": "number", "document": "smpc-en", "old": "7", "new": "14"}
    return Edit(**fields | {"reference": DOSE, "expect": "likely_error"} | changes)


def flag(source, target, triage=ERROR, pair=("ccds", "smpc-en"), deviation=None):
    sides = (
        Side(stem, stem, "", quote) for stem, quote in zip(pair, (source, target), strict=True)
    )
    return Flag("key", FlagType.NUMBER, triage, "why", *sides, deviation)


def figures(one, *flags, base=()):
    texts = dict.fromkeys(("ccds", "smpc-en", "smpc-de", "us-pi"), TEXT)
    answers = iter([base, (*base, *flags)])
    pairs = (Compared("ccds", "smpc-en", "ccds", "smpc-en"),)
    scored = score(InventedSet("s", texts, (), (one,)), lambda _: Result("s", next(answers), pairs))
    counted = set_figures([scored]).items()
    return {name: value.count if isinstance(value, Rate) else value for name, value in counted}


@pytest.mark.parametrize(
    ("found", "caught", "raised", "as_error", "false"),
    [
        (flag(None, CHANGED), 1, 1, 1, 0),
        (flag(DOSE, None), 1, 1, 1, 0),
        (flag(DOSE, CHANGED, UNCLEAR), 1, 1, 0, 0),
        (flag(DOSE, CHANGED, DELIBERATE), 1, 0, 0, 0),
        (flag(FOOD, FOOD), 0, 0, 0, 1),
        (flag(FOOD, FOOD, UNCLEAR), 0, 0, 0, 0),
        (flag(None, "Take it for fourteen days."), 0, 0, 0, 1),
        (flag(DOSE, DOSE, pair=("ccds", "us-pi")), 0, 0, 0, 0),
    ],
)
def test_a_flag_is_marked_by_what_it_quotes(found, caught, raised, as_error, false):
    marked = figures(edit(), found)
    names = ("Caught", "As error or unclear", "As error", "False flags")
    assert [marked[name] for name in names] == [caught, raised, as_error, false]


def test_a_flag_that_the_base_has_catches_nothing_and_is_false_once():
    marked = figures(edit(), base=(flag(DOSE, None),))
    assert (marked["Caught"], marked["Base: errors"], marked["False flags"]) == (0, 1, 1)


def test_a_drift_with_no_open_flag_passes_as_consistent():
    assert figures(edit())["Passed as consistent"] == 1
    assert figures(edit(), flag(DOSE, CHANGED, UNCLEAR))["Passed as consistent"] == 0


def test_a_long_quote_is_not_tight():
    marked = figures(edit(old="2", new="3", reference=LONG), flag(LONG, None))
    assert (marked["Caught"], marked["Tight"]) == (1, 0)
    assert figures(edit(), flag(DOSE, None))["Tight"] == 1


def test_the_neighbour_of_a_removed_line_is_not_the_removal():
    assert figures(edit(old=f"{DOSE}\n", new=""), flag(None, FOOD))["Caught"] == 0


def test_a_translation_that_keeps_a_removed_line_is_counted_as_knock_on():
    kept = flag(None, "Sieben Tage.", pair=("smpc-en", "smpc-de"))
    marked = figures(edit(old=f"{DOSE}\n", new=""), kept)
    assert (marked["False flags"], marked["Of those, knock-on"]) == (1, 1)


@pytest.mark.parametrize(("cited", "explained"), [("D1", 1), ("D2", 0), (None, 0)])
def test_a_twin_must_cite_its_own_line(cited, explained):
    twin = edit(expect="likely_deliberate", log=LINE)
    marked = figures(twin, flag(DOSE, CHANGED, DELIBERATE, deviation=cited))
    assert marked["Twins explained"] == explained


def test_any_new_error_on_a_harmless_edit_is_false():
    marked = figures(edit(expect="none"), flag(DOSE, CHANGED))
    assert (marked["Harmless left alone"], marked["False flags"]) == (0, 1)


@pytest.fixture
def folder(tmp_path):
    InventedSet("s", {"ccds": TEXT, "smpc-en": TEXT}, (LINE,), ()).write(tmp_path)
    (tmp_path / "drifts.jsonl").write_text(edit(log=LINE).model_dump_json())
    return tmp_path


def test_a_checker_is_given_the_edit_and_its_log_line_but_no_answers(folder):
    seen = []

    def check(given):
        seen.append({path.name: path.read_text() for path in given.iterdir()})
        return Result("s")

    score(InventedSet.load(folder), check)
    base, variant = seen
    assert base.keys() == variant.keys() == {"ccds.txt", "smpc-en.txt", "deviations.csv"}
    assert (base["smpc-en.txt"], variant["ccds.txt"]) == (TEXT, TEXT)
    assert variant["smpc-en.txt"].startswith(CHANGED)
    assert [files["deviations.csv"].count("D1,") for files in seen] == [1, 2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (edit(old="Take").model_dump_json(), "occurs 2 times"),
        (edit(document="us-pi").model_dump_json(), "no text file for 'us-pi'"),
        (edit(reference="Absent").model_dump_json(), "'Absent' is not in ccds"),
        (edit(expect="likely_deliberate").model_dump_json(), "needs its line"),
        (edit(new="7").model_dump_json(), "changes nothing"),
        ('{"id": "n1"}', "old: Field required"),
        ("{", "Invalid JSON"),
    ],
)
def test_a_bad_edit_is_refused_with_its_line(folder, line, cause):
    (folder / "drifts.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(BadInputError, match=f"drifts.jsonl, line 2: .*{cause}"):
        InventedSet.load(folder)


def test_the_command_sets_the_check_beside_a_word_diff(evals, folder, monkeypatch):
    monkeypatch.setattr(command, "_checker", lambda: lambda _: Result("s"))
    totals = json.loads(evals("labels", folder, "--json")[1])["totals"]
    assert totals["cxr"]["Caught"] == Rate(0, 1).as_json()
    assert totals["Word diff"]["Caught"] == Rate(1, 1).as_json()
    printed = evals("labels", folder, "--full")[1]
    assert "n1 MISSED number in smpc-en: '7' to '14'" in printed
    assert "0/1 (0.0% to 79.3%)" in printed


def test_a_folder_with_no_edits_is_refused(evals, tmp_path):
    with pytest.raises(CommandError, match=r"drifts\.jsonl"):
        evals("labels", tmp_path)


@pytest.mark.parametrize("frozen", [False, True])
def test_the_frozen_sets_are_scored_only_when_asked_for(evals, monkeypatch, frozen):
    monkeypatch.setattr(command, "_checker", lambda: word_diff)
    monkeypatch.setattr(InventedSet, "load", lambda path: InventedSet(path.name, {}, (), ()))
    names = json.loads(evals("labels", "--json", *["--frozen"] * frozen)[1])["sets"].keys()
    held = {"aerolune", "tavishield"}
    assert names == held if frozen else names and not names & held


def test_the_frozen_sets_are_as_they_were_frozen():
    frozen = shipped_sets(frozen=True)[0].parent
    digests = {
        f"{sha256(path.read_text('utf-8').encode()).hexdigest()}  {path.parent.name}/{path.name}"
        for path in frozen.glob("*/*")
    }
    assert digests == set(frozen.with_suffix(".sha256").read_text().splitlines())


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_a_shipped_set_is_whole(path):
    invented = InventedSet.load(path)
    lines = (path / "differences.jsonl").read_text("utf-8").splitlines()
    differences = [json.loads(line) for line in lines]
    assert all(one["quote"] in invented.texts[one["document"]] for one in differences)
    assert {one["deviation"] for one in differences} - {None} == {one.id for one in invented.log}
    assert len({one.id for one in invented.edits}) == len(invented.edits) > 50
    for stem, text in invented.texts.items():
        if stem.endswith(("-de", "-fr")):
            assert text.count("\n") == invented.texts[followed(stem)].count("\n")
