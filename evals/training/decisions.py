"""Reads people's decisions on notes, exported as JSON lines, to train on."""

import json
from pathlib import Path

from cxr_site.files.decoding import decode, read_file
from cxr_site.files.problems import BadInputError, Problem
from evals.banks import LabelledNote
from reconcile.engine.effects import Restore, effect_from_json
from reconcile.engine.mentions import HeldIds, IdKind


def read_decisions(path: Path) -> list[LabelledNote]:
    notes, problems = [], []
    for number, line in enumerate(decode(read_file(path), path.name).split("\n"), start=1):
        try:
            if line.strip() and (note := _note(json.loads(line))):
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
