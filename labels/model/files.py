"""Fetches the model once, checks it against its digests, and keeps it converted."""

import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs
from filelock import FileLock

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_DIGESTS = {
    "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
}
# Names the converted model and its cached vectors. Change it with the weights or the conversion.
NAME = "multilingual-minilm-1"
ENCODER, VOCABULARY, TOKENIZER = "encoder.onnx", "vocabulary.npy", "tokenizer.json"


class ModelError(Exception):
    """The model cannot be had. The message says why, and what to do."""


def cache_folder() -> Path:
    folder = os.environ.get("CXR_CACHE_DIR") or platformdirs.user_cache_dir("cxr")
    return Path(folder).expanduser()


def converted_model() -> Path:
    """The folder of the converted model, which the first call on a machine makes."""
    folder = cache_folder() / NAME
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                _convert(folder)
    except OSError as error:
        raise ModelError(
            f"The label model cannot be kept in {folder.parent}: {error.strerror}. "
            "Set CXR_CACHE_DIR to a folder with 300 MB free."
        ) from error
    return folder


def _convert(folder: Path) -> None:
    from labels.model.conversion import convert

    tokenizer, weights = _published(TOKENIZER), _published("model.safetensors")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch) / NAME
        made.mkdir()
        convert(weights, made / ENCODER, made / VOCABULARY)
        (made / TOKENIZER).write_bytes(tokenizer.read_bytes())
        made.rename(folder)


def _published(name: str) -> Path:
    if chosen := os.environ.get("CXR_LABEL_MODEL_DIR"):
        path = Path(chosen).expanduser() / name
        if not path.is_file():
            raise ModelError(f"{path} is missing. Copy it there from {REPOSITORY}.")
    else:
        path = _download(name)
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != _DIGESTS[name]:
            raise ModelError(
                f"{path} is not the file of {REPOSITORY} at {_REVISION[:12]}: its digest differs."
            )
    return path


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=_REVISION))
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        raise ModelError(
            f"The label model ({REPOSITORY}, 480 MB) could not be downloaded: "
            f"{type(error).__name__}. With no network, put its {' and '.join(_DIGESTS)} in a "
            "folder, and name that in CXR_LABEL_MODEL_DIR."
        ) from error
