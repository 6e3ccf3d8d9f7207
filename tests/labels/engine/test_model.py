import pytest

from labels.engine.vectors import Vectors
from labels.model import encoder, files


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CXR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CXR_LABEL_MODEL_DIR", str(tmp_path))


def test_a_model_folder_that_lacks_a_file_is_refused(empty_cache):
    with pytest.raises(files.ModelError, match=r"tokenizer\.json is missing"):
        files.converted_model()


def test_a_model_file_with_another_digest_is_refused_and_nothing_is_kept(empty_cache, tmp_path):
    (tmp_path / "tokenizer.json").write_text("{}")

    with pytest.raises(files.ModelError, match="digest differs"):
        files.converted_model()
    assert not (tmp_path / "cache" / files.NAME).exists()


def test_a_translation_is_nearer_than_another_sentence(model):
    others = ["Nicht einfrieren.", "Die Dosis darf nicht verdoppelt werden."]
    near = Vectors({}, encoder.encode).similarity(["The dose must not be doubled."], others)

    assert near[0, 1] > 0.8 > near[0, 0]


def test_a_vector_does_not_depend_on_its_batch_and_is_made_once(model, monkeypatch):
    texts = ["Take one tablet.", "Take two tablets.", "Do not freeze."]

    assert encoder._model().encode(texts[:1]) == encoder._model().encode(texts)[:1]
    first = encoder.encode(texts)
    monkeypatch.setattr(encoder, "_model", None)
    assert encoder.encode(texts) == first
