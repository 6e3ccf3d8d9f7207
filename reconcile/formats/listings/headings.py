"""Which column feeds which field."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from agreements.contract.procedures import Block
from cxr_site.text import heading_key
from reconcile.engine.records import ID_PREFIXES
from reconcile.formats.listings.fields import REQUIRED_FIELDS, Field, fields_of
from reconcile.formats.listings.mapping import ListingMapping

# Each field has tiers of headings, best first. Two columns in one tier are a tie.
Tiers = tuple[str, ...]

_CASE = (
    "Case, Case ID, Case Number, Case Num, Case No, Originated Case, AER No, AER Number, MCN, "
    "Manufacturer Control Number, Argus ID, Safety Report ID, UID, Partner Ref, Reference, "
    "Reference As Recorded"
)
_OTHER_CASE = (
    "Case Ref, Case Reference, Case Nr, Case Identifier, Ref, Reference Number, Reference No, "
    "Ref No, AER, AER ID, ICSR ID, ICSR Number, Argus Case Number, Argus Case ID, Report ID, "
    "Safety Report Number, Safety Report Identifier, Mfr Control No, Mfr Control Number"
)
_OUR_CASE = "Local Case Number, Local Case, Local Case ID, Local Case No, Our Case, Our Ref"
_THEIR_CASE = "Partner Case, Partner Case Number, Partner Case ID, Partner Reference, Their Ref"
_SENT = "Date Sent, Date Submitted, Transmission Date, Sent, Sent Date, Submission Date"
_OTHER_SENT = "Sent On, Submitted, Submitted On, Submitted Date, Date Transmitted, Transmitted"
_RECEIVED = "Date Received, Gateway Receipt Date, Received, Received Date"
_OTHER_RECEIVED = "Received On, Date Of Receipt, Receipt Date"
_ACKNOWLEDGED = (
    "ACK Date, Acknowledged, Acknowledgement Date, Acknowledgment Date, Date Acknowledged, "
    "Acknowledged On, ACK Received, ACK Received Date, Date Of Acknowledgement"
)
_LOGGED = "Bookin Date, Logged, Date Logged, Logged Date, Logged On, Log Date, Date Entered"
_IMPORTED = "Date Imported/Rejected, Date Imported, Import Date"
_INITIAL_RECEIPT = "Case Initial Receipt Date, Initial Receipt Date, Initial Received Date, IRD"
_PARTNER = "Partner, Partner ID, Partner Code"
_PARTNER_NAME = (
    "Partner Name, Licensing Partner, License Partner, Business Partner, Trading Partner"
)

_ANY_BLOCK: dict[Field, Tiers] = {
    Field.WORLDWIDE_ID: (
        "Worldwide UID, World Wide Unique, WWID, Worldwide Unique Case Identification, "
        "Worldwide ID, Worldwide Case ID, Worldwide Unique ID, Worldwide Unique Number, "
        "Worldwide Unique Case ID, Worldwide Unique Case Identification Number, WWUID",
    ),
    Field.LOCAL_CASE: (f"Case Imported As, {_OUR_CASE}",),
    Field.VERSION: (
        "Version, Initial/Follow-Up, Initial/FUP, Initial/F-U/Nullification, E2B Report Type, FU",
        "Initial/FU, Initial Or Follow-Up, Case Version, Report Version, Safety Report Version, "
        "Version Number, Version No, Ver, Follow-Up, Follow-Up Number, Follow-Up No, FU Number, "
        "FU No",
    ),
    Field.PRODUCT: (
        "Product, Product Name, Suspect Product, Suspect Drug, Products",
        "Suspect Products, Suspect Drugs, Suspect Product Name, Company Product, Product Code, "
        "Primary Suspect Product, Primary Suspect Drug, Medicinal Product, Drug, Drug Name",
    ),
    Field.SERIOUSNESS: (
        "Seriousness, Serious, Case Seriousness",
        "Case Serious, Is Serious, Serious Y/N, Serious/Non-Serious",
    ),
    Field.DAY0: (
        "Day 0, Day Zero, Aware Date, New Info Date, Latest Received Date, LRD, IRD/FRD, "
        "Case Followup Receipt Date",
        "Day 0 Date, D0, Awareness Date, Date Aware, Clock Start, Clock Start Date, "
        "Latest Receipt Date, FRD, Follow-Up Receipt Date, Date Of Most Recent Information",
        _INITIAL_RECEIPT,
    ),
    Field.STATUS: (
        "Status, Report Status, ACK Code, ACK Status",
        "Acknowledgement Status, Acknowledgment Status, Acknowledgement Code, "
        "Acknowledgment Code, Report Acknowledgment Code, Import Status, ACK Result",
    ),
    Field.FORMAT: ("Format", "Report Format", "Transmission Format"),
    Field.COUNTRY: (
        "Country Of Occurrence, Occurrence Country, Occur Country, Country Of Incidence",
        "Country",
        "Country Code",
    ),
    Field.PARTNER: (_PARTNER, _PARTNER_NAME),
    Field.AUTHOR: ("Author", "Written By, Entered By, From, By", "Desk, Source, Who, User"),
    Field.TEXT: ("Note, Notes, Text, Note Text", "Comment, Comments, Remark, Remarks, Message"),
}
_OURS = (f"{_CASE}, {_OUR_CASE}", _OTHER_CASE, _THEIR_CASE)
_THEIRS = (_THEIR_CASE, _CASE, _OTHER_CASE)
_SENT_DATE = (f"{_SENT}, Interchange Date", _OTHER_SENT, "Date")
_RECEIVED_DATE = (f"{_RECEIVED}, Interchange Date", _OTHER_RECEIVED, "Date")
_BY_BLOCK: dict[Block, dict[Field, Tiers]] = {
    Block.OUTBOUND: {
        Field.CASE: _OURS,
        Field.DATE: _SENT_DATE,
        Field.PARTNER: (_PARTNER, _PARTNER_NAME, "Destination, Reporting Destination"),
    },
    Block.ACKS: {
        Field.CASE: (_CASE, _OTHER_CASE, _THEIR_CASE, _OUR_CASE),
        Field.DATE: (f"{_ACKNOWLEDGED}, {_IMPORTED}", "Date", _LOGGED, _RECEIVED),
    },
    Block.INBOUND: {Field.CASE: _THEIRS, Field.DATE: _RECEIVED_DATE},
    Block.LOG: {Field.CASE: _THEIRS, Field.DATE: (f"{_LOGGED}, {_IMPORTED}", "Date")},
    Block.NOTES: {Field.DATE: ("Date, Note Date", "Dated, Written, Written On, Created")},
    Block.PARTNER_SENT: {
        Field.CASE: (*_THEIRS, _OUR_CASE),
        Field.DATE: _SENT_DATE,
    },
    Block.PARTNER_RECEIVED: {
        Field.CASE: (_CASE, _OTHER_CASE, _THEIR_CASE),
        Field.DATE: _RECEIVED_DATE,
    },
    Block.ELIGIBLE: {Field.CASE: _OURS},
}
# The other end's date for the same event. It is taken for want of a better one, with a warning.
_STAND_IN_DATES = {
    Block.OUTBOUND: _RECEIVED,
    Block.PARTNER_SENT: _RECEIVED,
    Block.INBOUND: _SENT,
    Block.PARTNER_RECEIVED: _SENT,
    Block.LOG: _ACKNOWLEDGED,
}
_STAND_IN = 99
_USUAL = {"Case": "Case Number", "Bookin Date": "Date Logged", "Case Imported As": "Local Case"}
# These may number batches or lines, so they give row ids only where their values look the part.
_LOOSE_IDS = "ID, Row ID, Record ID, Transmission ID, Acknowledgement ID, Receipt ID"
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\b(?:dd|mm|yyyy)[-/.][-/.dmony]+", re.I)
# These change what a column holds: "Product (Concomitant)" is no suspect product.
_NO_ASIDE = re.compile(r"[(\[](?:concomitant|event|reaction)s?\b", re.I)
_POSITION = re.compile(r"#([1-9][0-9]{0,4})")
_LONGEST_HEADING = 200


@dataclass(slots=True)
class Match:
    """The columns of one header as one block would use them. Positions count from 0."""

    block: Block
    positions: dict[Field, int] = field(default_factory=dict)
    ties: dict[Field, list[int]] = field(default_factory=dict)
    absent: dict[Field, str] = field(default_factory=dict)  # mapped to a heading that is not there
    ranks: dict[Field, int] = field(default_factory=dict)
    initial_receipt: int | None = None  # gives day 0 where a better column is blank

    @property
    def found(self) -> set[Field]:
        return {*self.positions, *self.ties}

    @property
    def missing(self) -> list[Field]:
        return [name for name in REQUIRED_FIELDS[self.block] if name not in self.found]

    @property
    def has_stand_in_date(self) -> bool:
        return self.ranks.get(Field.DATE) == _STAND_IN

    @property
    def is_plainly_acks(self) -> bool:
        """A case and a date alone would fit a list of anything, such as of chasers."""
        return self.is_exact(Field.DATE) or self.is_exact(Field.ID) or Field.STATUS in self.found

    def is_exact(self, name: Field) -> bool:
        """Whether a field has one of its best headings."""
        return self.ranks.get(name) == 0


def field_named(heading: str) -> Field | None:
    """The field that a heading feeds in some block."""
    if len(heading) > _LONGEST_HEADING:
        return None
    return next((_all_headings()[key] for key in _keys(heading) if key in _all_headings()), None)


def usual_heading(name: Field, block: Block) -> str:
    first = (_ANY_BLOCK | _BY_BLOCK[block])[name][0].split(", ")[0]
    return _USUAL.get(first, first)


def match_columns(header: Sequence[str], block: Block, mapping: ListingMapping) -> Match:
    match = Match(block)
    candidates: dict[Field, list[tuple[int, int]]] = defaultdict(list)
    for name in fields_of(block):
        if heading := mapping.columns.get(name):
            candidates[name] = [(0, position) for position in _positions_of(heading, header)]
            if not candidates[name]:
                match.absent[name] = heading
    taken = {position for found in candidates.values() for _, position in found}
    headings = _headings_of(block)
    for position, heading in enumerate(header):
        if heading and len(heading) <= _LONGEST_HEADING and position not in taken:
            for name, rank in [headings[key] for key in _keys(heading) if key in headings][:1]:
                if name not in mapping.columns:
                    candidates[name].append((rank, position))
    if not candidates[Field.CASE] and Field.CASE not in mapping.columns:
        candidates[Field.CASE] = candidates[Field.WORLDWIDE_ID]
    for name, found in candidates.items():
        if found:
            match.ranks[name] = min(found)[0]
            best = [position for rank, position in found if rank == match.ranks[name]]
            if len(best) == 1:
                match.positions[name] = best[0]
            elif name is not Field.ID or match.is_exact(name):
                match.ties[name] = best
    keys = set(map(heading_key, _INITIAL_RECEIPT.split(", ")))
    initial = [at for at, heading in enumerate(header) if keys.intersection(_keys(heading))]
    if len(initial) == 1 and match.positions.get(Field.DAY0) not in (None, *initial):
        match.initial_receipt = initial[0]
    if block is Block.ACKS and _is_a_case_listing(match, header):
        match.positions.pop(Field.DATE, None)
    return match


def _is_a_case_listing(acks: Match, header: Sequence[str]) -> bool:
    """Its rows, taken for acknowledgements, would acknowledge themselves."""
    return not acks.is_plainly_acks and Field.DAY0 in map(field_named, header)


def _positions_of(heading: str, header: Sequence[str]) -> list[int]:
    if numbered := _POSITION.fullmatch(heading):
        return [int(numbered[1]) - 1] if int(numbered[1]) <= len(header) else []
    exact = [position for position, text in enumerate(header) if text.strip() == heading.strip()]
    key = heading_key(heading)
    return exact or [place for place, text in enumerate(header) if key and heading_key(text) == key]


@lru_cache(maxsize=4096)
def _keys(heading: str) -> tuple[str, ...]:
    """As written, then without "(UTC)" and the like, then without the number of a repeat."""
    if _NO_ASIDE.search(heading):
        return (heading_key(heading),)
    bare = heading_key(_ASIDE.sub("", unicodedata.normalize("NFKC", heading)))
    unnumbered = bare[:-1] if bare[-1:].isdigit() and len(bare) > 4 else bare
    return heading_key(heading), bare, unnumbered


@cache
def _headings_of(block: Block) -> dict[str, tuple[Field, int]]:
    tiers = _ANY_BLOCK | _BY_BLOCK[block]
    if prefix := ID_PREFIXES.get(block):
        tiers[Field.ID] = (f"{prefix} ID" + (", Log ID" if block is Block.LOG else ""), _LOOSE_IDS)
    ranked = [
        (headings, name, rank)
        for name in fields_of(block)
        for rank, headings in enumerate(tiers[name])
    ]
    if block in _STAND_IN_DATES:
        ranked.append((_STAND_IN_DATES[block], Field.DATE, _STAND_IN))
    return {
        heading_key(heading): (name, rank)
        for headings, name, rank in ranked
        for heading in headings.split(", ")
    }


@cache
def _all_headings() -> dict[str, Field]:
    return {
        key: name for block in reversed(Block) for key, (name, _) in _headings_of(block).items()
    }
