"""What the station finds in a record."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from reconcile.engine.records import CaseRow, Row, Seriousness
from reconcile.engine.results import Finding, Pair


class Doubt(NamedTuple):
    """A row that is no finding, but that a person must look at (E-3, E-5)."""

    kind: str
    row: Row
    given_to: CaseRow | None = None  # E-11


@dataclass(slots=True)
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    listing_pairs: list[Pair] = field(default_factory=list)
    open_rows: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    # Each `PS` or `EC` row that has no counterpart and is out of scope, with the reason.
    not_awaited: list[tuple[str, str]] = field(default_factory=list)
    # By (inbound, seriousness, in time).
    timed: Counter[tuple[bool, Seriousness, bool]] = field(default_factory=Counter)
    logged: Counter[tuple[Seriousness, bool]] = field(default_factory=Counter)  # E-9
    sent_again: list[str] = field(default_factory=list)  # E-11: `PS` rows that were replaced
