import textwrap

import pytest

from labels.engine.documents import Kind
from tests.label_files import SMPC, outline, read, texts


def wrapped(text, width):
    return "\n".join(textwrap.fill(line, width) for line in text.splitlines())


def test_a_label_is_read_as_sections_of_passages_that_keep_their_place():
    (document,) = read(SMPC)
    sections = {section.number: section for section in document.sections}

    assert list(sections) == ["1", "4", "4.1", "4.2", "4.3", "4.8", "6.4"]
    assert document.title == "Velorin 10 mg tablets"
    assert sections["4.2"].parents == ("CLINICAL PARTICULARS",)
    last = sections["4.2"].passages[-1]
    assert (last.quote, last.place, last.subheading) == ("Keep taking it.", "line 8", "Elderly")
    assert [passage.kind for passage in sections["4.3"].passages] == [Kind.LIST_ITEM] * 2
    row = sections["4.8"].passages[1]
    assert row.cells == ("Nervous system disorders", "Common", "Headache, dizziness")
    assert row.columns == ("System organ class", "Frequency", "Adverse reaction")


@pytest.mark.parametrize(
    "saved",
    [
        SMPC.replace("\n", "\r\n").encode("cp1252"),
        SMPC.encode("utf-16"),
        SMPC.replace("\n", "\n\n"),
        SMPC.replace(" mg", "\u00a0mg").replace("\n- ", "\n•\t"),
        SMPC.replace(" | ", "\t"),
        SMPC.replace("\n4.", "\n## 4."),
        SMPC.replace("\n4.3 ", "\n\n   12\n\f4.3\t\t"),
        wrapped(SMPC, 60),
        wrapped(SMPC, 72),
    ],
    ids=[
        "windows",
        "utf-16",
        "spaced",
        "typeset",
        "tabs",
        "markdown",
        "paged",
        "60",
        "72",
    ],
)
def test_text_reads_the_same_however_it_is_saved(saved):
    assert outline(saved) == outline(SMPC)


def test_a_quote_keeps_the_documents_own_characters():
    text = wrapped(SMPC.replace(" mg", "\u00a0mg"), 60).replace("\n", "\r\n")
    passages = list(read(text)[0].passages())

    assert all(passage.quote in text for passage in passages)
    assert any("\r\n" in passage.quote and "\u00a0" in passage.quote for passage in passages)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Avoid St. John's wort.", "Store at 25°C.", "Give approx. 5 mg."],
        ["Ab dem 3. Tag z. B. 250 I.E. Faktor VIII geben.", "Die Dosis bleibt."],
        ["Monitor potassium. (5.1)", "Stop if it rises."],
    ],
)
def test_a_full_stop_ends_a_sentence_only_where_a_reader_would_take_it_to(sentences):
    assert texts(" ".join(sentences)) == sentences


def test_a_leaflets_contents_and_numbered_steps_are_not_its_headings():
    headings = ["1. What Velorin is", "2. What you need to know", "3. How to take Velorin"]
    steps = ["1. Open the bottle", "2. Swallow one tablet"]
    body = [headings[0], "A medicine.", headings[1], "Be careful.", headings[2], *steps]
    sections = outline("\n".join(["In this leaflet", *headings, *body]), "leaflet-en")

    assert [number for number, _, _ in sections] == ["", "1", "2", "3"]
    assert [text for _, text in sections[3][2]] == ["Open the bottle", "Swallow one tablet"]


def test_a_core_data_sheet_needs_no_numbers():
    text = "Indications\nTremor.\nDosage\nTake 1 mg.\nContraindications\nPregnancy.\n"

    assert [h for _, h, _ in outline(text, "ccds")] == [
        "Indications",
        "Dosage",
        "Contraindications",
    ]


def test_a_heading_in_a_company_s_own_words_is_found_among_the_usual_ones():
    headings = ["Therapeutic Uses", "Dosage and Method of Use", "Contraindications", "Warnings"]
    headings += ["Unwanted Effects Seen So Far", "Storage"]
    text = "".join(f"{each}\nSome text.\nDosing in the elderly\nMore.\n" for each in headings[1:])

    assert [h for _, h, _ in outline(f"{headings[0]}\nTremor.\n{text}", "ccds")] == headings


def test_an_entry_that_fills_its_line_does_not_take_in_the_next():
    entries = [
        "Very common (may affect more than 1 in 10 people): headache, swollen ankles and legs",
        "Common (may affect up to 1 in 10 people): anaemia, flushing, low blood pressure",
        "Rare (may affect up to 1 in 1,000 people): liver failure",
    ]
    filler = "Tell your doctor if " + "you feel faint or " * 20 + "worse."

    assert texts(wrapped("\n".join([filler, *entries]), 80), "leaflet-en")[1:] == entries


def test_a_character_that_was_lost_is_reported():
    (unread,) = read("Clearance \ufffd 30 ml/min.")[0].unread

    assert (unread.place, unread.section) == ("line 1", 0)
    assert "30 ml/min" in unread.why
