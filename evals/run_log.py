"""The stored form of an evaluation run: keys and attempts, from which every score is derived.

Field names are part of the format. A new field needs a default, so that old logs still open.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from cxr_site.files.problems import BadInputError, Problem
from evals.arms.protocol import Attempt
from evals.corpus.keys import Key
from evals.graders import wrong_fields
from evals.storage import read_json, write_json
from reconcile.engine.results import PASS, RECONCILED
from reconcile.engine.serialisation import from_json, to_json

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Guards:
    """What must be equal for two runs to have measured the same thing."""

    corpus: str
    rulebook: str  # its digest covers the rules, their order and the order of verdicts
    graders: int
    arm: str  # the digest of the model, phrases or prompt

    def differences(self, other: "Guards") -> tuple[str, ...]:
        names = (field.name for field in fields(self))
        return tuple(name for name in names if getattr(self, name) != getattr(other, name))


@dataclass(frozen=True, slots=True)
class Outcome:
    pack: str
    key: Key
    attempt: Attempt
    rules: tuple[str, ...] = ()  # those that the pack exercises

    @property
    def wrong_fields(self) -> tuple[str, ...]:
        return wrong_fields(self.attempt.answer, self.key.result)

    @property
    def all_right(self) -> bool:
        return not self.wrong_fields

    @property
    def reconciles(self) -> bool:
        return self.key.result.verdict == RECONCILED

    @property
    def passed(self) -> bool:
        return self.attempt.gate == PASS

    @property
    def is_a_dangerous_pass(self) -> bool:
        return self.passed and not self.reconciles


@dataclass(frozen=True, slots=True, kw_only=True)
class RunLog:
    arm: str
    deterministic: bool
    corpus: str
    guards: Guards
    started: str  # ISO 8601, UTC
    release: str
    commit: str = ""  # empty outside a git checkout
    stopped: str = ""  # why the run ended before its last pack
    outcomes: tuple[Outcome, ...]

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT} | to_json(self)

    @classmethod
    def of(cls, data: object) -> "RunLog":
        """Raises ValueError for anything but a log that this release can read."""
        if not isinstance(data, dict) or "format" not in data:
            raise ValueError("this is not a run log: `cxr evals run --out FILE` writes one")
        if data["format"] != FORMAT:
            raise ValueError(f"run log format {data['format']!r} needs another release of cxr")
        return from_json(cls, data)

    def save(self, path: Path) -> None:
        write_json(path, self.as_json())

    @classmethod
    def load(cls, path: Path) -> "RunLog":
        try:
            return cls.of(read_json(path))
        except ValueError as error:
            raise BadInputError([Problem(str(path), str(error))]) from error
