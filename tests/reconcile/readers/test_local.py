import json
import subprocess
import sys

import pytest

from evals.banks import development_banks
from evals.training.scoring import marked
from reconcile.engine.effects import Certainty, Void, VoidCase
from reconcile.readers import ReaderError
from reconcile.readers.language import LANGUAGES
from reconcile.readers.local import LocalReader
from reconcile.readers.model_folder import (
    MANIFEST,
    MULTILINGUAL,
    NETWORK,
    SHIPPED,
    SPELLING,
    TOKENIZER,
    Calibration,
    read_folder,
    write_manifest,
)
from reconcile.readers.network import network_in
from reconcile.readers.slots import mask
from tests.builders import note
from tests.note_reading import ACK_1_WITHDRAWN, IDS, read


@pytest.fixture
def folder(tmp_path):
    """Links to the English network's files alone, as the first release's folders have."""
    for name in (MANIFEST, NETWORK, TOKENIZER):
        (tmp_path / name).symlink_to(SHIPPED / name)
    return tmp_path


def replace(path, content):
    path.unlink()
    path.write_bytes(content)


def test_a_note_scores_exactly_the_same_whatever_is_in_its_batch():
    notes = [template.specimen() for template in development_banks()["b"][::8]]
    masked = [mask(one.text, one.ids) for one in notes]
    network = network_in(SHIPPED)
    assert network.scores(masked) == [network.scores([one])[0] for one in masked]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_shipped_model_reads_nine_in_ten_notes_of_a_bank_it_was_not_trained_on(language):
    held_out = json.loads((SHIPPED / MANIFEST).read_text())["training"]["hold_out"]
    bank = development_banks(language)[held_out]
    marks = marked(LocalReader(), (one.specimen() for one in bank[:: len(bank) // 30]))
    assert sum(mark.right for mark in marks) >= 0.9 * len(marks)


def test_notes_in_several_languages_are_read_together_and_in_order():
    texts = ["TX-1 was withdrawn.", *ACK_1_WITHDRAWN, "TX-2 was withdrawn."]
    readings = LocalReader().read([note(text) for text in texts], IDS)
    rows = ["TX-1", *["ACK-1"] * len(ACK_1_WITHDRAWN), "TX-2"]
    assert [(one.effects, one.warning) for one in readings] == [
        ((Void((row,)),), "") for row in rows
    ]


def test_a_version_named_in_another_language_limits_the_effect():
    reading = read(LocalReader(), "Folgemeldung 2 zu PTR7-C-0001 wurde zurückgezogen.")
    assert reading.effects == (VoidCase("PTR7-C-0001", "FU2"),)


@pytest.mark.parametrize(
    "text",
    [
        "Die Empfangsbestätigung zu MAH-26-14123 wurde angesehen.",
        "L'AR de MAH-26-14123 a été relu ce matin.",
        "El acuse de MAH-26-14123 se revisó ayer.",
        "MAH-26-14123の受領確認を見ました。",
    ],
)
def test_in_no_language_is_it_sure_that_an_acknowledgement_named_by_its_case_stands(text):
    assert read(LocalReader(), text).certainty is Certainty.UNSURE


@pytest.mark.parametrize("text", ["TX-1 dlvrd, qc ok", "chsd ptnr re TX-1 tdy", "TX-1 n/a"])
def test_shorthand_is_not_taken_for_a_language_that_it_does_not_read(text):
    assert read(LocalReader(), text).warning == ""


@pytest.mark.parametrize(
    "text",
    [
        "RX-1 verificato. La ricevuta del 9 giugno è annullata.",
        "Bestätigung zu Fall 4123 ungültig, bitte streichen.",
        "Merci de ne pas tenir compte de l'AR du 9 juin.",
        "先日の受領通知は誤送信のため取り消します。",
        "PRD-1100 was never added after all.",
        "La inclusión de PRD-1100 nunca llegó a firmarse.",
    ],
)
def test_a_note_that_may_take_out_something_with_no_id_always_goes_to_a_person(text):
    assert read(LocalReader(), text).certainty is Certainty.UNGROUNDED


@pytest.mark.parametrize("text", ["Bitte ACK-1 nicht berücksichtigen.", "ACK-1を取り消します。"])
def test_it_is_never_sure_that_an_acknowledgement_to_be_disregarded_stands(text):
    reading = read(LocalReader(), text)
    assert reading.effects or reading.certainty is Certainty.UNSURE


def test_only_a_doubtful_english_note_gets_a_second_opinion(monkeypatch):
    asked, second = [], network_in(SHIPPED / MULTILINGUAL)
    scores = second.scores
    monkeypatch.setattr(second, "scores", lambda notes: asked.extend(notes) or scores(notes))
    read(LocalReader(), "The monthly call has moved to Thursday.")
    assert asked == []
    monkeypatch.setattr("reconcile.readers.local._SECOND_OPINION_BELOW", 1.0)
    assert read(LocalReader(), "TX-1 was withdrawn.").effects == (Void(("TX-1",)),)
    assert [one.text for one in asked] == ["transmission A was withdrawn."]


def test_a_folder_with_no_multilingual_network_reads_english_and_leaves_the_rest(folder):
    reader = LocalReader(folder)
    assert reader.digest == read_folder(folder).digest
    assert read(reader, "TX-1 was withdrawn.").effects == (Void(("TX-1",)),)
    for text in (*ACK_1_WITHDRAWN, "ACK-1 visszavonva, tévesen küldték"):
        reading = read(reader, text)
        assert reading.certainty is not Certainty.SURE
        assert "ordinary English" in reading.warning


def test_a_damaged_model_of_spelling_is_an_error(folder):
    (folder / MULTILINGUAL).mkdir()
    (folder / MULTILINGUAL / MANIFEST).symlink_to(SHIPPED / MULTILINGUAL / MANIFEST)
    (folder / MULTILINGUAL / SPELLING).write_bytes(b"")
    with pytest.raises(ReaderError, match=f"{SPELLING} is damaged"):
        read(LocalReader(folder), "TX-1 is void.")


def test_an_effect_at_the_end_of_a_long_note_is_found_and_left_unsure():
    chatter = "The meeting went through the rota for the summer and agreed on cover. " * 140
    reading = read(LocalReader(), f"{chatter}ACK-2 was withdrawn by the partner.")
    assert (reading.effects, reading.certainty) == ((Void(("ACK-2",)),), Certainty.UNSURE)


def test_a_long_note_with_no_spaces_is_read():
    assert read(LocalReader(), "?!" * 400).effects == ()


def test_the_setting_names_another_model_folder(folder, monkeypatch):
    (folder / MANIFEST).unlink()
    write_manifest(folder, Calibration(temperature=50.0, sure_above=0.95), {})
    shipped = LocalReader()
    monkeypatch.setenv("CXR_MODEL_DIR", str(folder))
    assert read(shipped, "TX-1 was withdrawn.").certainty is Certainty.SURE
    assert read(LocalReader(), "TX-1 was withdrawn.").certainty is Certainty.UNSURE
    assert LocalReader().digest != shipped.digest


@pytest.mark.parametrize("name", [MANIFEST, NETWORK, TOKENIZER])
def test_a_missing_file_is_an_error_that_names_the_way_out(folder, name):
    (folder / name).unlink()
    with pytest.raises(ReaderError, match=f"{name} is missing.*--reader vocabulary"):
        read(LocalReader(folder), "TX-1 is void.")


@pytest.mark.parametrize("name", [MANIFEST, NETWORK, TOKENIZER])
def test_a_damaged_file_is_an_error(folder, name):
    replace(folder / name, (SHIPPED / name).read_bytes()[:100])
    with pytest.raises(ReaderError, match=f"{name} is damaged"):
        read_folder(folder)


def test_a_network_that_does_not_load_is_an_error(folder):
    replace(folder / NETWORK, b"not a network")
    (folder / MANIFEST).unlink()
    write_manifest(folder, Calibration(1.0, 0.95), {})
    with pytest.raises(ReaderError, match="does not load"):
        LocalReader(folder).read([note("TX-1 is void.")], IDS)


def test_nothing_is_loaded_until_a_note_needs_it():
    script = (
        "import sys; from reconcile.readers import reader_named;"
        "reader_named('local').read([], None);"
        "sys.exit(bool({'onnxruntime', 'numpy', 'tokenizers'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
