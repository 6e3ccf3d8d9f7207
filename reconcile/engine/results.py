"""What the engine gives back."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from reconcile.engine.effects import Certainty, Effect
from reconcile.engine.mentions import Mention
from reconcile.engine.records import CaseRow, Note, Row, Seriousness
from reconcile.engine.wording import day, days

RECONCILED = "RECONCILED"
UNSCOPED = "UNSCOPED"
PASS = "PASS"
BLOCK = "BLOCK"
LATE_LOGGING = "E-9"  # the rule of a finding that is ours alone, and not for the partner's sheet


class Kind(StrEnum):
    MISSING = "MISSING"
    LATE = "LATE"
    MISMATCH = "MISMATCH"
    OUT_OF_SCOPE = "OUT-OF-SCOPE"
    DUPLICATE = "DUPLICATE"


class Pair(NamedTuple):
    """Our transmission or receipt, and the row that answers it."""

    row: CaseRow
    counterpart: Row
    rule: str

    @property
    def id(self) -> str:
        return f"{self.row.id}={self.counterpart.id}"

    @property
    def sources(self) -> tuple[str, str]:
        return self.row.source, self.counterpart.source

    @property
    def arithmetic(self) -> str:
        return _span(self.row.date, self.counterpart.date)


@lru_cache(maxsize=4096)
def _span(first: date, second: date) -> str:
    return f"{day(first)} to {day(second)} = {days((second - first).days)}"


@dataclass(frozen=True, slots=True)
class Finding:
    row: Row
    kind: Kind
    rule: str
    arithmetic: str
    days: int | None = None  # MISSING and LATE have days and a deadline
    deadline: date | None = None
    other_rows: tuple[Row, ...] = ()  # the earlier copy, the rejection, the row that differs

    @property
    def id(self) -> str:
        return f"{self.row.id}:{self.kind}"

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(row.source for row in (self.row, *self.other_rows))


@dataclass(frozen=True, slots=True)
class Readings:
    """The four readings as ids, from any source: what `run.answer_from_readings` takes."""

    ack_pairs: tuple[str, ...] = ()  # "TX-1=ACK-1"
    log_pairs: tuple[str, ...] = ()  # "RX-1=LG-1"
    void: tuple[str, ...] = ()
    amendments: tuple[str, ...] = ()  # those in force


@dataclass(frozen=True, slots=True)
class Choice:
    """One way to settle a review entry: `Decision(entry.key, choice.effects)`."""

    label: str
    effects: tuple[Effect, ...]
    verdict: str | None  # None: too costly to work out beforehand
    adds: tuple[str, ...] = ()  # finding ids, against the answer as it stands
    clears: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ReviewEntry:
    """`key` is the same in every upload in which the note or row is the same.

    `kind` is note, slip, stray, before-day-0, unlisted-receipt, never-sent, no-version,
    message-id, unsent, product, early-as-at, no-rows, agreement, or that of a `Question`.
    The first choice always leaves things as they stand.
    """

    key: str
    kind: str
    subject: str  # a note id, a row id, a product's name, "cycle" or "agreement"
    rule: str
    reason: str
    choices: tuple[Choice, ...]


@dataclass(frozen=True, slots=True)
class NoteOutcome:
    note: Note
    mentions: tuple[Mention, ...]
    effects: tuple[Effect, ...]  # as the reader or the person gave them
    applied: tuple[Effect, ...]  # the same, worked out to rows that the pack holds
    confidence: float
    certainty: Certainty
    decided: bool = False
    after_as_at: bool = False


@dataclass(frozen=True, slots=True)
class OnTime:
    """Of this cycle's rows that were tested for LATE, how many were in time."""

    direction: str  # "outbound", "inbound" or "logging"
    tier: Seriousness
    on_time: int
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """`answer_json.answer_to_json` gives the object that the command line and the API print."""

    pack: str
    partner: str
    procedure: str
    reader: str
    reader_digest: str
    ack_pairs: tuple[Pair, ...]
    log_pairs: tuple[Pair, ...]
    listing_pairs: tuple[Pair, ...]  # with rows of blocks 7 to 9
    void: tuple[str, ...]
    amendments: tuple[str, ...]
    findings: tuple[Finding, ...]
    exceptions: tuple[str, ...]
    verdict: str
    why: str
    confidence: float
    pending: tuple[str, ...]
    unpaired: tuple[str, ...]
    replaced: tuple[str, ...]  # E-4, E-11
    review: tuple[ReviewEntry, ...]
    notes: tuple[NoteOutcome, ...]
    warnings: tuple[str, ...]
    checked: tuple[str, ...]
    on_time: tuple[OnTime, ...]
    # E-2: rows that still need a counterpart, which the next cycle must carry. Among them,
    # `unlisted` are the transmissions that the partner's listing lacked, acknowledged or not.
    open_rows: tuple[str, ...]
    unlisted: tuple[str, ...]
    revision: int = 1
    logged_on_time: tuple[OnTime, ...] = ()  # E-9: our own lateness, apart from `on_time`
    not_checked: tuple[str, ...] = ()  # E-10, E-11: sentences, which `warnings` repeats

    @property
    def gate(self) -> str:
        return PASS if self.verdict == RECONCILED and not self.review else BLOCK
