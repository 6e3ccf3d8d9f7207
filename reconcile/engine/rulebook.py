"""The two procedures as data: rule ids, their text and the order of verdicts."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agreements.contract.procedures import LATEST_REVISION, procedure_named


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Rulebook:
    name: str
    verdict_order: tuple[str, ...]
    rules: tuple[Rule, ...]
    revision: int = 1

    def has(self, rule_id: str) -> bool:
        return any(rule.id == rule_id for rule in self.rules)

    def rule(self, rule_id: str) -> Rule:
        return {rule.id: rule for rule in self.rules}[rule_id]

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "verdict_order": list(self.verdict_order),
            "rules": [{"id": r.id, "title": r.title, "text": r.text} for r in self.rules],
        }

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.as_json(), sort_keys=True).encode()).hexdigest()


@cache
def rulebook_named(name: str, revision: int = LATEST_REVISION) -> Rulebook:
    """A revision only adds rules, so an earlier one keeps its digest."""
    if revision not in range(1, LATEST_REVISION + 1):
        raise ValueError(f"revision {revision!r} of {name} needs another release of cxr")
    data = json.loads(
        (Path(__file__).parent / "rulebooks" / f"{procedure_named(name)}.json").read_bytes()
    )
    inherited = rulebook_named(data["extends"]).rules if "extends" in data else ()
    rules = [rule for rule in data["rules"] if rule.get("revision", 1) <= revision]
    own = tuple(Rule(rule["id"], rule["title"], rule["text"]) for rule in rules)
    reached = max(rule.get("revision", 1) for rule in rules)
    return Rulebook(name, tuple(data["verdict_order"]), inherited + own, reached)
