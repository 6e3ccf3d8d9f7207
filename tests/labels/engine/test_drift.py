"""Edits that are not among the set's own, which `cxr evals labels` scores."""

from dataclasses import replace

import pytest

from labels.engine.flags import once
from labels.engine.inputs import Convention
from labels.engine.results import Triage, Verdict

DRIFTS = [
    ("us-pi", "180 mg/dL", "200 mg/dL", "number"),
    ("us-pi", "110 lb (50 kg)", "130 lb (50 kg)", "number"),
    ("us-pi", "Start at 30 mg", "Start at 60 mg", "number"),
    ("leaflet-en", "starting dose is 15 mg", "starting dose is 30 mg", "number"),
    ("smpc-de", "wöchentlich", "monatlich", "number"),
    ("us-pi", "does not remove", "removes", "meaning"),
    ("us-pi", "Discontinue OSTRIVEL if cr", "Consider stopping OSTRIVEL if cr", "meaning"),
    ("us-pi", "Headache | 4.3%", "Headache | 14.3%", "meaning"),
    ("us-pi", "- in cardiogenic shock", "- in cardiogenic shock\n- with asthma", "added"),
    ("smpc-en", "(rifampicin, ", "(phenytoin, ", "meaning"),
    ("smpc-en", "face, tongue or throat", "face or throat", "missing"),
    ("smpc-en", "Severe hepatic", "Hepatic", "missing"),
    ("smpc-en", "4.9 Overdose", "4.9 Misuse", "heading"),
    ("leaflet-en", "- fainting\n", "", "missing"),
    ("leaflet-en", "up to 1 in 100 people", "up to 1 in 1,000 people", "number"),
    ("leaflet-en", "Do not drive or use machines if you feel dizzy.\n", "", "missing"),
    ("carton-en", "contains 15 mg", "contains 30 mg", "number"),
    ("carton-en", "60 days", "6 weeks", "storage"),
    ("smpc-de", "Hyperglykämie, Gicht", "Hypoglykämie, Gicht", "meaning"),
    ("smpc-de", "Schwindelgefühl, Kopfschmerzen", "Schwindelgefühl", "missing"),
    ("smpc-de", "jeden zweiten Tag", "jeden Tag", "number"),
    ("smpc-fr", " Ne pas congeler.", "", "storage"),
    ("smpc-fr", "4.7 Effets sur l'aptitude", "Effets sur l'aptitude", "heading"),
]
HARMLESS = [
    ("us-pi", "at least 24 hours", "at least one day"),
    ("smpc-en", "the daily dose must not exceed 30 mg", "the maximum daily dose is 30 mg"),
    ("smpc-en", "Do not store above 25°C.", "Store below 25°C."),
    ("leaflet-en", "- tiredness", "- feeling tired"),
    ("smpc-de", "48 Stunden", "zwei Tage"),
    (
        "smpc-fr",
        "- Maladie d'Addison\n- Choc cardiogénique",
        "- Choc cardiogénique\n- Maladie d'Addison",
    ),
]


def test_a_consistent_set_has_no_errors_and_its_differences_are_explained(labels):
    stems = "ccds", "us-pi", "smpc-en", "smpc-de", "smpc-fr", "leaflet-en", "carton-en"
    flags = labels.take(*stems).check().result.flags

    assert [flag for flag in flags if flag.triage == Triage.LIKELY_ERROR] == []
    assert {flag.deviation for flag in flags} == {None, "DEV-001", "DEV-002", "DEV-003"}
    assert {"US units", "US controlled room temperature"} <= {flag.convention for flag in flags}
    for side in (side for flag in flags for side in (flag.source, flag.target) if side.quote):
        assert side.quote in (labels.folder / f"{side.document}.txt").read_text("utf-8")


@pytest.mark.parametrize(("stem", "old", "new", "kind"), DRIFTS)
def test_drift_is_an_error_of_its_type(labels, stem, old, new, kind):
    assert kind in {flag.type for flag in labels.pair(stem).edit(stem, old, new).flags()}


@pytest.mark.parametrize(("stem", "old", "new"), HARMLESS)
def test_other_words_for_the_same_thing_are_no_error(labels, stem, old, new):
    assert labels.pair(stem).edit(stem, old, new).flags() == []


def test_the_words_that_differ_are_marked_in_the_quotes(labels):
    (flag,) = labels.pair("smpc-de").edit("smpc-de", "95 mmHg", "85\xa0mmHg").flags()

    marked = [side.quote[a:b] for side in (flag.source, flag.target) for a, b in side.marks]
    assert marked == ["95 mmHg", "85\xa0mmHg"]


@pytest.mark.parametrize(
    ("line", "explains"),
    [
        (("smpc-en", "4.6", "No breast-feeding for 10 days after stopping in the EU."), True),
        (("smpc-en", "4.6", "No breast-feeding for 7 days after stopping in the EU."), False),
        (("us-pi", "8.2", "No breast-feeding for 10 days after stopping in the US."), False),
        (("smpc-en", "4.6", "Contraception runs on for 10 days in the EU."), False),
        (("smpc-en", "4.6", "The advice on breast-feeding is deleted in the EU."), False),
        (("smpc-en", "4.6", "No breast-feeding for 10 days after stopping.", "pending"), False),
    ],
)
def test_a_log_line_explains_only_this_very_difference(labels, line, explains):
    labels.pair("smpc-en").edit("smpc-en", "5 days", "10 days").log(*line)

    (flag,) = (each for each in labels.check().result.flags if "10 days" in each.why)
    assert flag.deviation == ("DEV-9" if explains else None)
    assert flag.triage == (Triage.LIKELY_DELIBERATE if explains else Triage.LIKELY_ERROR)


def test_a_tenants_convention_explains_its_own_wording_and_no_other(labels):
    labels.pair("carton-en").edit("carton-en", "Do not store above 25°C", "Do not store above 30°C")
    tropics = Convention("Zone IV", "above 25°C", "above 30°C")

    assert labels.flags(conventions=[tropics]) == []
    assert labels.flags(Triage.LIKELY_DELIBERATE, conventions=[tropics])[0].convention == "Zone IV"
    assert labels.edit("carton-en", "30°C", "40°C").flags(conventions=[tropics])


def test_a_follower_is_not_blamed_for_what_its_smpc_lost(labels):
    labels.take("ccds", "smpc-en", "smpc-de").edit("smpc-en", "- Cardiogenic shock\n", "")

    assert [flag.target.document for flag in labels.flags()] == ["smpc-en"]
    assert "Kardiogener Schock" in [flag.target.quote for flag in labels.flags(Triage.UNCLEAR)]


def test_a_language_with_no_file_has_its_figures_compared_and_needs_review(labels):
    write = (
        (labels.folder / "leaflet-en.txt").write_text,
        (labels.folder / "leaflet-es.txt").write_text,
    )
    write[0]("Take 20 mg with a glass of water every morning.\nDo not drive.\n", "utf-8")
    write[1]("Tome 20 mg con un vaso de agua cada mañana.\nNo conduzca.\n", "utf-8")

    result = labels.check().result
    assert result.verdict == Verdict.REVIEW
    assert any("did not compare negation" in gap.why for gap in result.not_compared)
    assert [flag.type for flag in labels.edit("leaflet-es", "20 mg", "40 mg").flags()] == ["number"]


def test_a_document_that_pairs_with_none_needs_review(labels):
    result = labels.take("smpc-en", "smpc-de", "us-pi").check().result

    assert result.verdict == Verdict.REVIEW
    assert [gap.document for gap in result.not_compared if gap.safety] == ["us-pi"]


def test_a_log_line_may_use_a_word_that_only_a_wrong_heading_has(labels):
    labels.pair("smpc-en").edit("smpc-en", "4.9 Overdose", "4.9 Poisoning")

    assert labels.log("smpc-en", "4.9", "The heading is Poisoning in the EU.").flags() == []


def test_a_label_of_another_medicine_is_an_error(labels):
    path = labels.pair("us-pi").folder / "us-pi.txt"
    text = path.read_text("utf-8").replace("OSTRIVEL", "KORVANE").replace("almerenone", "ixoprost")
    path.write_text(text, "utf-8")

    assert any("may be of another medicine" in flag.why for flag in labels.flags())


def test_the_same_difference_in_two_parts_of_a_file_is_one_flag_that_names_both(labels):
    (flag,) = labels.pair("smpc-de").edit("smpc-de", "95 mmHg", "85 mmHg").flags()
    repeat = replace(flag, target=replace(flag.target, name="pi-de smpc 2"))

    whys = [each.why for each in once([flag, flag, repeat])]
    assert whys == [f"{flag.why}. The same is in pi-de smpc 2", flag.why]
