"""What a check finds."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class FlagType(StrEnum):
    NUMBER = "number"
    MISSING = "missing"
    ADDED = "added"
    STORAGE = "storage"
    MEANING = "meaning"
    HEADING = "heading"


class Triage(StrEnum):
    LIKELY_ERROR = "likely_error"
    UNCLEAR = "unclear"
    LIKELY_DELIBERATE = "likely_deliberate"


class Verdict(StrEnum):
    CONSISTENT = "CONSISTENT"
    REVIEW = "REVIEW"
    DRIFTED = "DRIFTED"


class Ruling(StrEnum):
    ERROR = "error"
    DELIBERATE = "deliberate"
    NOT_A_DIFFERENCE = "not_a_difference"


def standing_of(triage: Triage, ruling: Ruling | None) -> Triage:
    """The triage that counts: a person's decision replaces the check's."""
    if ruling is None:
        return triage
    return Triage.LIKELY_ERROR if ruling is Ruling.ERROR else Triage.LIKELY_DELIBERATE


def verdict_of(standings: Iterable[Triage], *, any_compared: bool) -> Verdict:
    standing = set(standings)
    if Triage.LIKELY_ERROR in standing:
        return Verdict.DRIFTED
    if Triage.UNCLEAR in standing or not any_compared:
        return Verdict.REVIEW
    return Verdict.CONSISTENT


@dataclass(frozen=True, slots=True)
class Decision:
    """What a person decided about the flag, or the text not compared, that has this key."""

    key: str
    ruling: Ruling
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Side:
    document: str  # `Document.stem`
    name: str  # `Document.name`, which tells the parts of one file apart
    section: str
    quote: str | None = None  # None on the side that lacks the passage
    passage: int | None = None  # `Passage.index`; None for a heading, or with no quote
    place: str = ""
    marks: tuple[tuple[int, int], ...] = ()  # the words that differ, as slices of `quote`

    def as_json(self) -> dict[str, Any]:
        return {"document": self.document, "section": self.section, "quote": self.quote}


@dataclass(frozen=True, slots=True)
class Flag:
    key: str  # unique in its result, and the same for as long as both passages are
    type: FlagType
    triage: Triage  # the check's own, whatever a person decided
    why: str
    source: Side  # the side that is followed
    target: Side
    deviation: str | None = None  # the id of the log's line that explains it
    convention: str | None = None  # the name of the convention that explains it
    decision: Decision | None = None

    @property
    def standing(self) -> Triage:
        return standing_of(self.triage, self.decision.ruling if self.decision else None)

    def as_json(self) -> dict[str, Any]:
        return {
            "type": self.type.value,
            "triage": self.standing.value,
            "why": self.why,
            "deviation": self.deviation,
            "convention": self.convention,
            "source": self.source.as_json(),
            "target": self.target.as_json(),
        }


@dataclass(frozen=True, slots=True)
class Link:
    """Passages that say the same thing, by `Passage.index`."""

    source: tuple[int, ...]
    target: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Compared:
    """Two documents that were compared. `source` and `target` are stems."""

    source: str
    target: str
    source_name: str
    target_name: str
    words: int = 0  # of the target, in the sections that were compared
    links: tuple[Link, ...] = ()  # in the source's order


@dataclass(frozen=True, slots=True)
class NotCompared:
    key: str
    document: str
    name: str
    why: str
    section: str = ""  # empty for the whole document
    place: str = ""
    safety: bool = True  # whether it may hold safety text, and so needs review
    decision: Decision | None = None

    @property
    def triage(self) -> Triage:
        return Triage.UNCLEAR if self.safety else Triage.LIKELY_DELIBERATE

    @property
    def standing(self) -> Triage:
        return standing_of(self.triage, self.decision.ruling if self.decision else None)

    def as_json(self) -> dict[str, Any]:
        return {
            "document": self.document,
            "section": self.section or None,
            "place": self.place or None,
            "why": self.why,
            "safety": self.safety,
        }


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    flags: tuple[Flag, ...] = ()
    compared: tuple[Compared, ...] = ()
    not_compared: tuple[NotCompared, ...] = ()

    @property
    def verdict(self) -> Verdict:
        standings = [flag.standing for flag in self.flags]
        standings += [gap.standing for gap in self.not_compared]
        return verdict_of(standings, any_compared=bool(self.compared))

    def as_json(self) -> dict[str, Any]:
        """The line that `cxr labels check --json` prints."""
        pairs = dict.fromkeys((pair.source, pair.target) for pair in self.compared)
        return {
            "set": self.name,
            "verdict": self.verdict.value,
            "flags": [flag.as_json() for flag in self.flags],
            "compared": [list(pair) for pair in pairs],
            "not_compared": [gap.as_json() for gap in self.not_compared],
        }
