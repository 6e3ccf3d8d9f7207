"""Planting drift in Word files, and marking what is found of it."""

import json
import re
from random import Random

import pytest
from django.core.management import CommandError

from evals.commands import labels as command
from evals.drift.invented import shipped_sets
from evals.drift.planting import planted
from labels.engine.documents import Role
from labels.engine.results import Compared, Flag, FlagType, Link, Result, Side, Triage
from labels.formats.files import read_label
from labels.formats.folders import read_folder
from tests.label_files import docx, paragraph

GERMAN = [
    "Die empfohlene Dosis beträgt täglich 20 mg",
    "Die Tabletten dürfen nicht zerkaut oder geteilt werden",
    "Der Blutdruck ist vor jeder Behandlung zu messen.",
]
ENGLISH = ["Take 20 mg a day", "Do not chew or split", "Measure blood pressure first."]


def word(*paragraphs):
    """Each letter is a run of its own, since Word splits text anywhere."""
    return docx(*(paragraph(*text) for text in paragraphs))


def read(data):
    (document,) = read_label(data, "file", "smpc-de", Role.SMPC, "de")
    return [passage.text for passage in document.passages()]


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        ("de", "Es darf nicht mit Milch gegeben werden.", "Es darf mit Milch gegeben werden."),
        ("de", "Es ist keine Anpassung der Dosis nötig.", "Es ist eine Anpassung der Dosis nötig."),
        ("fr", "Ne prenez pas ce médicament le soir.", "Prenez ce médicament le soir."),
        ("fr", "La dose ne doit pas être doublée.", "La dose doit être doublée."),
        ("fr", "Cette association n’est pas du tout sûre.", "Cette association est du tout sûre."),
    ],
)
def test_a_negation_is_dropped_across_runs(language, before, after):
    data, (plant,) = planted(word(before), language, 1, Random(0))
    assert (plant.kind, plant.before, plant.after) == ("Dropped negations", before, after)
    assert read(data) == [after]


def test_a_quantity_is_changed_and_a_cross_reference_is_not():
    before = "Siehe Abschnitt 4.4 zur Dosis von 20 mg."
    changed = {read(planted(word(before), "de", 1, Random(seed))[0])[0] for seed in range(20)}
    assert changed == {before.replace("20", number) for number in ("21", "30", "42")}


def test_headings_are_left_alone_and_a_removed_paragraph_is_gone():
    data, (plant,) = planted(word("Nicht einfrieren.", GERMAN[2]), "de", 5, Random(0))
    assert (plant.before, plant.after) == (GERMAN[2], "")
    assert read(data) == ["Nicht einfrieren."]


@pytest.fixture
def medicine(tmp_path):
    def headings(language):
        text = (shipped_sets()[0] / f"smpc-{language}.txt").read_text("utf-8")
        return re.findall(r"(?m)^(?:[1-4]\.|4\.[1-3]) .*", text)

    def spaced(title, texts):
        filler = [f"{letter} " * 6 + "und so weiter;" for letter in "ABC"]
        return word(*title, *(one for pair in zip(texts, filler, strict=True) for one in pair))

    (tmp_path / "pi-en.docx").write_bytes(spaced(headings("en"), ENGLISH))
    (tmp_path / "pi-de.docx").write_bytes(spaced(headings("de"), GERMAN))
    return tmp_path


def checker(triage, *, blind=False):
    """Knows the approved text. A blind one flags something else whenever the file has changed."""

    def check(folder):
        german, english = sorted(read_folder(folder).documents, key=lambda one: one.stem)
        sources = {passage.text: passage for passage in english.passages()}
        targets = {passage.text: passage for passage in german.passages()}
        links, flags = [], []
        for source, text in zip(ENGLISH, GERMAN, strict=True):
            index = sources[source].index
            if text in targets:
                links.append(Link((index,), (targets[text].index,)))
                continue
            quote = next((one for one in targets if one[:10] == text[:10]), None)
            sides = (
                Side("pi-en", english.name, "", source, 99 if blind else index),
                Side("pi-de", german.name, "", "Etwas anderes" if blind else quote),
            )
            flags.append(Flag(source, FlagType.MEANING, triage, "why", *sides))
        sides = Side("pi-en", english.name, "", "Old"), Side("pi-de", german.name, "", "Alt")
        flags.append(Flag("base", FlagType.MEANING, Triage.LIKELY_ERROR, "why", *sides))
        pair = Compared("pi-en", "pi-de", english.name, german.name, 4000, tuple(links))
        return Result("s", tuple(flags), (pair,))

    return check


@pytest.mark.parametrize(
    ("check", "found"),
    [
        (checker(Triage.LIKELY_ERROR), 3),
        (checker(Triage.UNCLEAR), 3),
        (checker(Triage.LIKELY_DELIBERATE), 0),
        (checker(Triage.LIKELY_ERROR, blind=True), 0),
    ],
)
def test_drift_is_found_by_an_open_flag_at_its_place(evals, medicine, monkeypatch, check, found):
    monkeypatch.setattr(command, "_checker", lambda: check)
    before = (medicine / "pi-de.docx").read_bytes()
    figures = json.loads(evals("labels", "--approved", medicine, "--json")[1])["totals"]["cxr"]
    assert (figures["All found"]["count"], figures["All found"]["total"]) == (found, 3)
    assert (figures["Errors per 10,000"], figures["Unclear per 10,000"]) == (2.5, 0)
    assert (medicine / "pi-de.docx").read_bytes() == before


def test_a_folder_with_no_translations_is_refused(evals, medicine):
    (medicine / "pi-de.docx").unlink()
    with pytest.raises(CommandError, match=r"no set of pi-en\.docx with pi-de\.docx"):
        evals("labels", "--approved", medicine)
