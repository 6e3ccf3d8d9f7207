"""A difference as the comparison finds it, before the log, conventions and decisions apply."""

from dataclasses import dataclass

from labels.engine.language import Term
from labels.engine.quantities import Quantity
from labels.engine.results import FlagType, Link, Triage
from labels.engine.statements import Statement

Part = Term | Quantity


@dataclass(frozen=True, slots=True)
class Finding:
    type: FlagType
    triage: Triage
    why: str
    source: Statement | None
    target: Statement | None
    was: tuple[Part, ...] = ()  # what differs in the source; empty if all of it does
    now: tuple[Part, ...] = ()
    near: Statement | None = None  # on the side that lacks it, where it would stand
    convention: str | None = None
    deviation: str | None = None

    @property
    def statement(self) -> Statement:
        statement = self.source or self.target
        assert statement is not None
        return statement


@dataclass(frozen=True, slots=True)
class Comparison:
    findings: tuple[Finding, ...]
    links: tuple[Link, ...]
    words: int


def error_if(is_sure: bool) -> Triage:
    return Triage.LIKELY_ERROR if is_sure else Triage.UNCLEAR


def quoted(statement: Statement, *parts: Part) -> str:
    return ", ".join(dict.fromkeys(f"“{statement.wording.said(part)}”" for part in parts))


def changed(
    kind: FlagType, source: Statement, was: Part, target: Statement, now: Part, *, sure: bool = True
) -> Finding:
    why = f"{quoted(source, was)} there, {quoted(target, now)} here"
    return Finding(kind, error_if(sure), why, source, target, (was,), (now,))
