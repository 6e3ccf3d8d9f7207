"""Reads the banks. Wording in the frozen one is for final figures, never for training."""

import json
from pathlib import Path

from evals.banks.templates import Template
from reconcile.readers.language import ENGLISH

_FOLDER = Path(__file__).parent


def development_banks(language: str = ENGLISH) -> dict[str, tuple[Template, ...]]:
    paths = sorted(_FOLDER.glob(f"development/{language}/*.jsonl"))
    return {path.stem: _read(path, language) for path in paths}


def frozen_bank(language: str = ENGLISH) -> tuple[Template, ...]:
    return _read(_FOLDER / "frozen" / f"{language}.jsonl", language)


def unlabelled_notes(*, frozen: bool = False) -> dict[str, list[str]]:
    """Templates by language, for telling languages apart. The frozen are all in untested ones."""
    path = _FOLDER / ("frozen" if frozen else "development") / "unlabelled.json"
    by_language: dict[str, list[str]] = json.loads(path.read_bytes())
    return by_language


def _read(path: Path, language: str) -> tuple[Template, ...]:
    templates = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        try:
            entry = json.loads(line)
            kind, text, labels = entry["kind"], entry["text"], entry.get("effects")
            templates.append(Template.labelled(path.stem, kind, text, labels, language))
        except (KeyError, ValueError) as error:
            raise ValueError(f"{path.name}, line {number}: {error}") from error
    return tuple(templates)
