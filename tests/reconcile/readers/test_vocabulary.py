import pytest

from evals.banks import development_banks
from evals.training.scoring import marked
from reconcile.engine.effects import Certainty
from reconcile.readers.vocabulary import VocabularyReader
from tests.note_reading import ACK_1_WITHDRAWN, read


def test_it_is_sure_of_a_note_that_says_only_that_a_row_is_void():
    assert read(VocabularyReader(), "ACK-1 has been withdrawn.").certainty is Certainty.SURE


def test_it_is_unsure_of_wording_that_it_does_not_know():
    reading = read(VocabularyReader(), "ACK-1 is toast.")
    assert (reading.effects, reading.certainty) == ((), Certainty.UNSURE)


@pytest.mark.parametrize("text", ACK_1_WITHDRAWN)
def test_a_note_in_another_language_is_never_silently_nothing(text):
    reading = read(VocabularyReader(), text)
    assert reading.certainty is not Certainty.SURE
    assert "English" in reading.warning


def test_it_is_right_whenever_it_is_sure():
    banks = development_banks()
    marks = marked(VocabularyReader(), (one.specimen() for one in banks["b"] + banks["e"]))
    sure = [mark for mark in marks if mark.sure]
    assert sure
    assert [mark.note.text for mark in sure if not mark.right] == []
