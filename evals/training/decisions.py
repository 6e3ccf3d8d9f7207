"""Reads people's decisions on notes, exported as JSON lines, to train on."""

import json
import re
from pathlib import Path

from cxr_site.files.decoding import decode, read_file
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.text import digest
from evals.banks import LabelledNote
from reconcile.engine.effects import Restore, effect_from_json
from reconcile.engine.mentions import HeldIds, IdKind
from reconcile.readers.model_folder import MANIFEST, MULTILINGUAL, read_folder

_ONE_IN = 5
_NUMBERED = re.compile(r"\S*\d\S*")


def wording_of(text: str) -> str:
    """A digest that notes share if they differ only in ids, dates, letter case or punctuation."""
    return digest(re.findall(r"\w+", _NUMBERED.sub(" ", text).casefold()))[:16]


def is_held_out(text: str) -> bool:
    """By wording, so that no export, however much later, puts a note and its copy on two sides."""
    return int(wording_of(text), 16) % _ONE_IN == 0


def trained_on(folder: Path) -> set[str]:
    """The wordings of the decisions that a model was shown."""
    wordings: set[str] = set()
    for network in (folder, *folder.glob(MULTILINGUAL)):
        read_folder(network)
        manifest = json.loads((network / MANIFEST).read_bytes())
        wordings.update(manifest.get("training", {}).get("wordings", ()))
    return wordings


def read_decisions(path: Path, *, held_out: bool | None = None) -> list[LabelledNote]:
    """All of them, or only those that are, or are not, marked as held out."""
    notes, problems = [], []
    for number, line in enumerate(decode(read_file(path), path.name).split("\n"), start=1):
        try:
            if not line.strip():
                continue
            note = _note(entry := json.loads(line))
            if note and held_out in (None, bool(entry.get("held_out"))):
                notes.append(note)
        except ValueError as error:
            problems.append(Problem(f"{path.name}, line {number}", str(error)))
    if problems:
        raise BadInputError(problems)
    return notes


def _note(entry: object) -> LabelledNote | None:
    match entry:
        case {"effects": None, "effects_on_rows": list()}:
            return None  # the person knew more than the note says, which no reader can learn
        case {"text": str(text), "ids": dict(ids), "effects": list(effects)} if all(
            isinstance(names, list) and all(isinstance(name, str) for name in names)
            for names in ids.values()
        ):
            held = HeldIds({IdKind(kind): names for kind, names in ids.items()})
            # Only a person may restore a row, so to a reader such a note records nothing.
            decided = (effect_from_json(effect) for effect in effects)
            kept = tuple(effect for effect in decided if not isinstance(effect, Restore))
            return LabelledNote("decision", text, held, kept)
    raise ValueError('a decision needs "text", "ids" (lists of ids by kind) and "effects"')
