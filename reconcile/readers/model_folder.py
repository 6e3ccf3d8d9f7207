"""The files of a local model, and the manifest that vouches for them."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cxr_site.errors import ReaderError

SHIPPED = Path(__file__).parent / "model"
NETWORK, TOKENIZER, MANIFEST = "network.onnx", "tokenizer.json", "manifest.json"
# A folder within, laid out as its parent is, for notes that are not in English.
MULTILINGUAL, SPELLING = "multilingual", "spelling.npy"
FORMAT = 1
_WAY_OUT = (
    "Reinstall cxr, set CXR_MODEL_DIR to a folder made by `cxr evals train`, "
    "or choose the vocabulary reader (--reader vocabulary)."
)


@dataclass(frozen=True, slots=True)
class Calibration:
    temperature: float
    sure_above: float


@dataclass(frozen=True, slots=True)
class ModelFiles:
    network: bytes
    tokenizer: bytes
    calibration: Calibration
    digest: str


def configured_folder() -> Path:
    return Path(os.environ.get("CXR_MODEL_DIR") or SHIPPED).expanduser()


def unusable(folder: Path, cause: str) -> ReaderError:
    return ReaderError(f"The note reader's model in {folder} cannot be used: {cause}. {_WAY_OUT}")


def read_folder(folder: Path) -> ModelFiles:
    (network, tokenizer), calibration, digest = read_checked(folder, NETWORK, TOKENIZER)
    return ModelFiles(network, tokenizer, calibration, digest)


def read_checked(folder: Path, *names: str) -> tuple[list[bytes], Calibration, str]:
    """Those files, with the calibration and the digest of the whole folder."""
    written, contents = _read(folder, MANIFEST), [_read(folder, name) for name in names]
    try:
        manifest = json.loads(written)
        if manifest["format"] != FORMAT:
            raise unusable(folder, "it was made for another version of cxr")
        for name, content in zip(names, contents, strict=True):
            if _sha256(content) != manifest["sha256"][name]:
                raise unusable(folder, f"{name} is damaged (its checksum is wrong)")
        calibration = Calibration(**manifest["calibration"])
        if not (calibration.temperature > 0 and 0 <= calibration.sure_above <= 1):
            raise ValueError(calibration)
    except (KeyError, TypeError, ValueError) as error:
        raise unusable(folder, f"{MANIFEST} is damaged") from error
    digest = _sha256(json.dumps([manifest["sha256"], asdict(calibration)], sort_keys=True).encode())
    return contents, calibration, digest


def write_manifest(folder: Path, calibration: Calibration, training: dict[str, Any]) -> None:
    names = [NETWORK, TOKENIZER, *[SPELLING] * (folder / SPELLING).exists()]
    manifest = {
        "format": FORMAT,
        "sha256": {name: _sha256(_read(folder, name)) for name in names},
        "calibration": asdict(calibration),
        "training": training,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except FileNotFoundError as error:
        raise unusable(folder, f"{name} is missing") from error
    except OSError as error:
        raise unusable(folder, f"{name} cannot be read ({error.strerror})") from error


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
