"""Deriving a stored answer again, in a release that may be years younger than the answer."""

from collections.abc import Mapping
from typing import Any

from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.run import answer
from reconcile.engine.run_input import RunInput

# What a run decides. The rest of an answer explains it, in words that a release may improve.
RESULTS = (
    *("pack", "partner", "procedure", "ack_pairs", "log_pairs", "void", "amendments", "findings"),
    *("days", "exceptions", "verdict", "pending", "unpaired", "replaced", "checked", "gate"),
    *("review", "on_time"),
)


def differing_fields(stored: Mapping[str, Any], run_input: RunInput) -> list[str]:
    """The fields of a stored answer that its input does not give, and results that it lacks."""
    return differing(stored, answer_to_json(answer(run_input)))


def differing(stored: Mapping[str, Any], derived: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name in dict.fromkeys([*RESULTS, *stored])
        if not (name in stored and name in derived and _agrees(name, derived[name], stored[name]))
    ]


def _agrees(name: str, derived: Any, stored: Any) -> bool:
    if name == "review":  # which entries there are, however they are worded
        return [entry["key"] for entry in derived] == [entry["key"] for entry in stored]
    return bool(derived == stored) if name == "days" else holds(derived, stored)


def holds(derived: Any, stored: Any) -> bool:
    """Equal, but for fields that have been added since, at any depth."""
    if derived == stored:
        return True
    if isinstance(derived, dict) and isinstance(stored, dict):
        return all(name in derived and holds(derived[name], stored[name]) for name in stored)
    if isinstance(derived, list) and isinstance(stored, list):
        return len(derived) == len(stored) and all(map(holds, derived, stored))
    return False
