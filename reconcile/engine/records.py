"""The rows of a pack. Each knows where it was read from, which takes no part in equality."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from unicodedata import normalize

from agreements.contract.number_rules import NumberRule
from agreements.contract.procedures import Block
from agreements.contract.terms import Terms
from cxr_site.text import DASHES

INITIAL = "INITIAL"
FOLLOW_UP = "FU"  # one with no number (E-11)
NULLIFICATION = "NULLIFICATION"
AMENDMENT = "AMENDMENT"
# E-7: these versions are reports of their own, outside the order INITIAL, FU1, FU2...
OWN_REPORTS = frozenset({NULLIFICATION, AMENDMENT})
_PLAIN_PUNCTUATION = str.maketrans(f"‘’“”{DASHES}", "''\"\"" + "-" * len(DASHES))


class Seriousness(StrEnum):
    FATAL = "FATAL"
    SERIOUS = "SERIOUS"
    NON_SERIOUS = "NON-SERIOUS"


class Unsent(StrEnum):
    """Why a row of our sent listing is not a transmission (E-8)."""

    FAILED = "FAILED"
    CANCELLED = "CANCELLED"
    SCHEDULED = "SCHEDULED"
    PENDING = "PENDING"
    NO_DATE = "NOT SENT"


OTHER_KIND = "other"  # a kind of report that is stated, and is no `ReportKind`

ID_PREFIXES = {
    Block.OUTBOUND: "TX",
    Block.ACKS: "ACK",
    Block.INBOUND: "RX",
    Block.LOG: "LG",
    Block.PARTNER_SENT: "PS",
    Block.PARTNER_RECEIVED: "PR",
    Block.ELIGIBLE: "EC",
}


@dataclass(frozen=True, slots=True)
class CaseRow:
    """A transmission, a receipt, or a row of blocks 7 to 9.

    `date` is SENT or RECEIVED. An eligible case has neither, and repeats its DAY 0 there.
    `carried` marks a row that an earlier cycle has already seen (E-2).
    An unsent row with no date repeats its DAY 0 too. A partner's row may have no version or
    products; `lacks` names "seriousness" and "day0" where those hold only a stand-in (E-11).
    """

    id: str
    case: str
    version: str
    products: tuple[str, ...]
    seriousness: Seriousness
    day0: date
    date: date
    format: str = ""
    country: str = ""
    worldwide_id: str = ""
    carried: bool = False
    source: str = field(default="", compare=False)
    message_id: str = ""
    unsent: Unsent | None = None
    report_kind: str = ""  # a `ReportKind` or OTHER_KIND; empty if the row does not say
    lacks: tuple[str, ...] = ()
    other_case: str = ""  # the other company's number for it, which is shown but pairs nothing
    fatal_unknown: bool = field(default=False, compare=False)  # its listing cannot say (E-10)


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    """An empty version or list of products was not recorded: that test, and R-2, are skipped."""

    id: str
    reference: str
    version: str
    products: tuple[str, ...]
    date: date
    accepted: bool
    worldwide_id: str = ""
    carried: bool = False
    source: str = field(default="", compare=False)
    message_id: str = ""


@dataclass(frozen=True, slots=True)
class LogRow:
    id: str
    reference: str
    version: str
    date: date
    local_case: str = ""
    worldwide_id: str = ""
    carried: bool = False
    source: str = field(default="", compare=False)
    message_id: str = ""


Row = CaseRow | Acknowledgement | LogRow


def version_of(row: Row) -> str:
    """E-11: unnumbered follow-ups with different DAY 0s are different versions."""
    if row.version == FOLLOW_UP and isinstance(row, CaseRow):
        return f"{FOLLOW_UP} {row.day0}"
    return row.version


def could_be_one_version(one: str, other: str) -> bool:
    if FOLLOW_UP in (one, other) and one[:2] == other[:2]:
        return True
    return one == other or not one or not other


def number_of(row: Row) -> str:
    """The case, or the reference as recorded."""
    return row.case if isinstance(row, CaseRow) else row.reference


@dataclass(frozen=True, slots=True)
class Note:
    date: date
    author: str
    text: str
    source: str = field(default="", compare=False)

    @property
    def id(self) -> str:
        """Made from the content, so that a decision finds its note again in a new upload."""
        written = normalize("NFKC", f"{self.date} {self.author}: {self.text}").casefold()
        content = " ".join(written.translate(_PLAIN_PUNCTUATION).split())
        return f"NOTE-{hashlib.sha256(content.encode(errors='replace')).hexdigest()[:12]}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Pack:
    """One partner's records for one cycle. Row ids are unique across all blocks."""

    id: str
    partner: str
    partner_description: str = ""
    procedure: str
    cycle_start: date
    cycle_end: date
    as_at: date
    compiled: date | None = None
    terms: Terms | None  # None: no agreement is on file
    transmissions: tuple[CaseRow, ...] = ()
    acknowledgements: tuple[Acknowledgement, ...] = ()
    receipts: tuple[CaseRow, ...] = ()
    log_rows: tuple[LogRow, ...] = ()
    notes: tuple[Note, ...] = ()
    partner_sent: tuple[CaseRow, ...] = ()
    partner_received: tuple[CaseRow, ...] = ()
    eligible: tuple[CaseRow, ...] = ()
    # The optional listings that were given, empty ones too, in block order.
    # One that was not given may still hold carried rows.
    given: tuple[Block, ...] = ()
    number_rules: tuple[NumberRule, ...] = ()

    def rows_of(self, block: Block) -> tuple[Row, ...]:
        """The rows of any block but the notes."""
        rows: tuple[Row, ...] = getattr(self, block.attribute)
        return rows

    def rows(self) -> Iterator[Row]:
        for block in ID_PREFIXES:
            yield from self.rows_of(block)
