"""What a note can record (R-5), what a reader made of a note, and what a person decided.

Effects name things as notes do. The engine works out which rows are meant, drops an effect on
an id that the pack does not hold, and asks for review when more than one row could be meant.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any


def _versioned(case: str, version: str) -> str:
    return f"{case} {version}".rstrip()


@dataclass(frozen=True, slots=True)
class Void:
    rows: tuple[str, ...]

    def __str__(self) -> str:
        return f"void {', '.join(self.rows)}"


@dataclass(frozen=True, slots=True)
class VoidCase:
    """Our case or the partner's: every version, or only the one named."""

    case: str
    version: str = ""

    def __str__(self) -> str:
        return f"void case {_versioned(self.case, self.version)}"


@dataclass(frozen=True, slots=True)
class VoidAcknowledgement:
    """An acknowledgement that is named only through its case or transmission."""

    through: str
    version: str = ""

    def __str__(self) -> str:
        return f"void the acknowledgement of {_versioned(self.through, self.version)}"


@dataclass(frozen=True, slots=True)
class Repoint:
    """`ack` may be named through a case or transmission, and `case` by a transmission."""

    ack: str
    case: str

    def __str__(self) -> str:
        return f"re-point {self.ack} to {self.case}"


@dataclass(frozen=True, slots=True)
class Merge:
    """`receipt` may be a partner case, with `version`; `log` may be a local case."""

    receipt: str
    log: str
    version: str = ""

    def __str__(self) -> str:
        return f"merge {_versioned(self.receipt, self.version)} into {self.log}"


@dataclass(frozen=True, slots=True)
class AmendmentOut:
    amendment: str

    def __str__(self) -> str:
        return f"take {self.amendment} out of force"


@dataclass(frozen=True, slots=True)
class Restore:
    """Puts back rows or amendments that a note took out. Only a person may choose it."""

    rows: tuple[str, ...]

    def __str__(self) -> str:
        return f"restore {', '.join(self.rows)}"


@dataclass(frozen=True, slots=True)
class Assign:
    """Says which of its case's reports a counterpart is for (E-11). Only a person may choose it."""

    counterpart: str
    report: str

    def __str__(self) -> str:
        return f"give {self.counterpart} to {self.report}"


Effect = Void | VoidCase | VoidAcknowledgement | Repoint | Merge | AmendmentOut | Restore | Assign

_NAMES: dict[type[Effect], str] = {
    Void: "void",
    VoidCase: "void",
    VoidAcknowledgement: "void",
    Repoint: "repoint",
    Merge: "merge",
    AmendmentOut: "amendment_out",
    Restore: "restore",
    Assign: "assign",
}


def effect_to_json(effect: Effect) -> dict[str, Any]:
    values = {field.name: getattr(effect, field.name) for field in fields(effect)}
    return {"effect": _NAMES[type(effect)]} | {
        name: list(value) if name == "rows" else value for name, value in values.items() if value
    }


def effect_from_json(data: object) -> Effect:
    """Raises ValueError for anything but an effect, so it is safe on users' input."""
    if isinstance(data, Mapping):
        values = {name: value for name, value in data.items() if name != "effect"}
        if all(_is_well_typed(name, value) for name, value in values.items()):
            if "rows" in values:
                values["rows"] = tuple(values["rows"])
            for kind, name in _NAMES.items():
                known = {field.name for field in fields(kind)}
                given = {key for key, value in values.items() if value}
                if name == data.get("effect") and known - {"version"} <= given <= known:
                    return kind(**{key: values[key] for key in given})
    raise ValueError(f"not an effect: {data!r:.200}")


def _is_well_typed(name: str, value: object) -> bool:
    if name == "rows":
        return isinstance(value, list | tuple) and all(isinstance(row, str) for row in value)
    return isinstance(value, str)


class Certainty(StrEnum):
    SURE = "sure"
    # These two go to review when another reading of the ids named would change the findings.
    UNSURE = "unsure"
    UNREAD = "unread"
    # It seems to record an effect, but on nothing that the reader can find: always reviewed.
    UNGROUNDED = "ungrounded"


@dataclass(frozen=True, slots=True)
class NoteReading:
    note: str  # Note.id
    effects: tuple[Effect, ...] = ()
    confidence: float = 1.0  # the probability that `effects` is wholly right
    certainty: Certainty = Certainty.SURE
    warning: str = ""  # shown in the answer: "not in English", "the call failed"


@dataclass(frozen=True, slots=True)
class Decision:
    """A person's answer to a review entry: the effects of the choice that they made.

    A note's key is its id, and any note may be decided; the effects replace the reader's.
    For other entries, no effects means that things are accepted as they stand.
    """

    key: str
    effects: tuple[Effect, ...] = ()
