"""A pack's right answer, in the form of one line of a `keys.jsonl`."""

import json
from dataclasses import dataclass
from typing import Any

from agreements.contract.procedures import EXTENDED
from cxr_site.files.problems import BadInputError, Problem, quoted
from evals.result import Result
from reconcile.engine.effects import Effect, effect_from_json, effect_to_json
from reconcile.engine.results import RECONCILED, UNSCOPED
from reconcile.engine.rulebook import rulebook_named


@dataclass(frozen=True, slots=True)
class Key:
    """Only `result` is graded. The rest is optional, and says which slices the pack is in."""

    result: Result
    days: tuple[tuple[str, int], ...] | None = None
    decided_by: str = ""  # note, columns, unscoped or clean
    effects: tuple[Effect, ...] = ()
    note_kinds: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Key":
        """Raises ValueError, naming the field."""
        kinds = _optional(data, "note_kinds", list)
        if not all(isinstance(kind, str) for kind in kinds):
            raise ValueError("note_kinds must be a list of text")
        return cls(
            Result.of(data),
            days=None if data.get("days") is None else tuple(_optional(data, "days", dict).items()),
            decided_by=_optional(data, "decided_by", str),
            effects=tuple(map(effect_from_json, _optional(data, "effects", list))),
            note_kinds=tuple(kinds),
        )

    def as_json(self) -> dict[str, Any]:
        return self.result.as_json() | {
            "days": None if self.days is None else dict(self.days),
            "decided_by": self.decided_by,
            "effects": list(map(effect_to_json, self.effects)),
            "note_kinds": list(self.note_kinds),
        }


def _optional(data: dict[str, Any], name: str, kind: type) -> Any:
    value = data.get(name)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f"{name} has the wrong type")
    return value or kind()


def read_keys(text: str, name: str) -> dict[str, Key]:
    """Keys by pack id. Raises BadInputError with every line that is wrong."""
    keys: dict[str, Key] = {}
    problems = []
    verdicts = (RECONCILED, UNSCOPED, *rulebook_named(EXTENDED).verdict_order)
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        where = f"{name}, line {number}"
        try:
            data = json.loads(line)
            if not isinstance(data, dict) or not isinstance(data.get("pack"), str):
                raise ValueError('a key is a JSON object that names its "pack"')
            if data["pack"] in keys:
                raise ValueError(f"{quoted(data['pack'])} already has a key")
            keys[data["pack"]] = Key.of(data)
            if data["verdict"] not in verdicts:
                raise ValueError(f"{quoted(data['verdict'])} is not one of {', '.join(verdicts)}")
        except (json.JSONDecodeError, RecursionError):
            problems.append(Problem(where, "this is not a line of JSON"))
        except ValueError as error:
            problems.append(Problem(where, str(error)))
    if problems:
        raise BadInputError(problems)
    return keys
