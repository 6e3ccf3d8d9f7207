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
from reconcile.formats.listings.fields import (
    COMBINED_FIELDS,
    REQUIRED_FIELDS,
    USUAL_FIELDS,
    Field,
    fields_of,
)
from reconcile.formats.listings.heading_tiers import ANY_BLOCK, BY_BLOCK, STAND_IN_DATES
from reconcile.formats.listings.mapping import IGNORE, ListingMapping
from reconcile.formats.listings.phrases import kind_of_phrase
from reconcile.formats.vocabulary import has_sign, index, pattern, word_key, words

Tiers = tuple[str, ...]  # kept for programs that import it

# The day on which a case first came, which is day 0 for its initial report alone.
FIRST_RECEIPTS = ("initial_receipt", "first_receipt")

_STAND_IN = 99
_USUAL = {
    Field.CASE: "Case Number",
    Field.WORLDWIDE_ID: "Worldwide UID",
    Field.LOCAL_CASE: "Local Case",
    Field.DAY0: "Day 0",
    Field.COUNTRY: "Country Of Occurrence",
    Field.TEXT: "Note",
}
_USUAL_DATES = {
    **dict.fromkeys((Block.OUTBOUND, Block.PARTNER_SENT), "Date Sent"),
    **dict.fromkeys((Block.INBOUND, Block.PARTNER_RECEIVED), "Date Received"),
    Block.ACKS: "ACK Date",
    Block.LOG: "Date Logged",
}
# A tie here is no error: the columns are left unread, and asked about if they matter.
_NO_TIES = {Field.KIND, Field.MESSAGE_ID, Field.DIRECTION, Field.ACK_DATE, Field.LOG_DATE}
_THEIR_NUMBERS = ("senders_case", "their_case")
_NUMBERS = ("case", "other_case", *_THEIR_NUMBERS)
_ALL_CRITERIA = 5  # death, life-threatening, hospital, disability and birth defect
_OWN_IDS = {f"{prefix}id".lower(): f"{prefix}_id" for prefix in ID_PREFIXES.values()} | {
    "logid": "LG_id"
}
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
    version_words: int | None = None  # says Initial or Nullification, beside a column of numbers
    kinds: Sequence[str] = ()  # of every column
    further: dict[int, Field] = field(default_factory=dict)  # more columns of combined fields

    @property
    def found(self) -> set[Field]:
        return {*self.positions, *self.ties}

    @property
    def missing(self) -> list[Field]:
        """Of the fields that such a listing usually has."""
        found = self.found | ({Field.SERIOUSNESS} if self.has_every_criterion else set())
        return [name for name in USUAL_FIELDS[self.block] if name not in found]

    @property
    def lacking(self) -> list[Field]:
        """Of the fields without which it cannot be read."""
        return [name for name in self.missing if name in REQUIRED_FIELDS[self.block]]

    @property
    def has_every_criterion(self) -> bool:
        """Then the criteria say how serious a case is, with no column for that."""
        kinds = [self.kinds[at] for at in self.used] if self.kinds else []
        flags = kinds.count("fatal_flag") + kinds.count("criterion_flag")
        return "criteria" in kinds or flags >= _ALL_CRITERIA

    @property
    def used(self) -> dict[int, Field]:
        """The field of each column that is read."""
        used = {at: name for name, at in self.positions.items()} | self.further
        # One column may give both the case and its worldwide id.
        if Field.CASE in self.positions:
            used[self.positions[Field.CASE]] = Field.CASE
        helpers = {self.initial_receipt: Field.DAY0, self.version_words: Field.VERSION}
        return {at: name for at, name in helpers.items() if at is not None} | used

    @property
    def has_stand_in_date(self) -> bool:
        return self.ranks.get(Field.DATE, 0) >= _STAND_IN

    @property
    def is_plainly_acks(self) -> bool:
        """A case and a date alone would fit a list of anything, such as of chasers."""
        says_so = self.found & {Field.STATUS, Field.MESSAGE_TYPE}
        return self.is_exact(Field.DATE) or self.is_exact(Field.ID) or bool(says_so)

    def is_exact(self, name: Field) -> bool:
        """Whether a field has one of its best headings."""
        return self.ranks.get(name) == 0


@lru_cache(maxsize=4096)
def kind_of(heading: str) -> str:
    """What a column holds, by its heading alone. Empty if the heading is not known."""
    if not heading or len(heading) > _LONGEST_HEADING:
        return ""
    for key in _keys(heading):
        if kind := _OWN_IDS.get(key) or min(index("headings").get(key, ()), default=""):
            return kind
    # "Fallnummer / Case number"
    halves = re.split(r"\s/\s|\n|\s\|\s", heading)
    if len(halves) == 2 and all(kinds := list(map(kind_of, halves))):
        is_one = len({_fields_by_kind().get(kind) for kind in kinds}) == 1
        return kinds[1] if is_one else ""
    # An id or a date in a row is no phrase, and there are many of those.
    is_a_phrase = sum(map(str.isdigit, heading)) < 3 and not _NO_ASIDE.search(heading)
    if is_a_phrase and (kind := kind_of_phrase(_without_asides(heading))):
        return kind
    return "named_case" if owner_of_number(heading) else ""


def _without_asides(heading: str) -> str:
    return _ASIDE.sub("", unicodedata.normalize("NFKC", heading))


def owner_of_number(heading: str) -> str:
    """The name in a heading such as "Medilat ref"."""
    named = _named_number().fullmatch(" ".join(words(_ASIDE.sub("", heading)).split()))
    owner = (named[1] or named[2]) if named else ""
    return "" if has_sign("clinical", owner) or has_sign("clerical", owner) else owner


@cache
def _named_number() -> re.Pattern[str]:
    name, number = r"([^\W\d]+(?: \w+)??)", pattern("number")
    return re.compile(f"{name} {number}(?: no| number)?|{number} {name}")


def field_named(heading: str) -> Field | None:
    """The field that a heading feeds in some block."""
    return _fields_by_kind().get(kind_of(heading)) if len(heading) <= _LONGEST_HEADING else None


def usual_heading(name: Field, block: Block) -> str:
    if name is Field.DATE:
        return _USUAL_DATES.get(block, "Date")
    if name is Field.CASE and block in (Block.INBOUND, Block.LOG, Block.PARTNER_SENT):
        return "Partner Case"
    return _USUAL.get(name, name.replace("_", " ").capitalize())


def field_of_kind(kind: str, block: Block) -> Field | None:
    return _ranks(block)[kind][0] if kind in _ranks(block) else None


def match_columns(
    header: Sequence[str], block: Block, mapping: ListingMapping, kinds: Sequence[str] = ()
) -> Match:
    """`kinds` says what each column holds, where more is known than its heading."""
    match = Match(block, kinds=kinds or list(map(kind_of, header)))
    candidates = _chosen(header, mapping, match)
    taken = {position for found in candidates.values() for _, position in found}
    taken.update(at for at, heading in enumerate(header) if mapping.reply_to(heading) == IGNORE)
    settled = {*mapping.columns, *(candidates.keys() - COMBINED_FIELDS)}
    settled -= {name for name in (Field.FATAL, Field.CRITERION) if mapping.columns.get(name)}
    for position, kind in enumerate(match.kinds):
        if position not in taken and kind in _ranks(block):
            name, rank = _ranks(block)[kind]
            if name not in settled:
                candidates[name].append((rank, position))
    if not candidates[Field.CASE] and Field.CASE not in mapping.columns:
        candidates[Field.CASE] = candidates[Field.WORLDWIDE_ID]
    for name, found in candidates.items():
        if found:
            _settle(match, name, found, taken)
    if block in (Block.INBOUND, Block.LOG) and not settled & {Field.CASE, Field.LOCAL_CASE}:
        _tell_our_number_from_theirs(match, header)
    initial = [at for at, kind in enumerate(match.kinds) if kind in FIRST_RECEIPTS]
    initial = [at for at in initial if match.kinds[at] == FIRST_RECEIPTS[0]] or initial
    if len(initial) == 1 and match.positions.get(Field.DAY0) not in (None, *initial):
        match.initial_receipt = initial[0]
    if "version_words" in match.kinds and Field.VERSION in match.positions.keys() - settled:
        match.version_words = match.kinds.index("version_words")
    if block is Block.ACKS and _is_a_case_listing(match, header):
        match.positions.pop(Field.DATE, None)
    if block is Block.INBOUND and Field.LOG_DATE not in match.positions:
        match.positions.pop(Field.LOG_STATUS, None)
        match.further = {at: n for at, n in match.further.items() if n is not Field.LOG_STATUS}
    return match


def _chosen(
    header: Sequence[str], mapping: ListingMapping, match: Match
) -> dict[Field, list[tuple[int, int]]]:
    """The columns that a person chose, each with its rank."""
    chosen: dict[Field, list[tuple[int, int]]] = defaultdict(list)
    for name in fields_of(match.block):
        if heading := mapping.columns.get(name):
            chosen[name] = [(0, position) for position in _positions_of(heading, header)]
            # One mapping may serve all listings, and the local case is the log's.
            is_needed = name is not Field.LOCAL_CASE or match.block is Block.LOG
            if not chosen[name] and is_needed:
                match.absent[name] = heading
        if replied := [(0, at) for at, text in enumerate(header) if mapping.reply_to(text) == name]:
            chosen[name] = chosen[name] + replied if name in COMBINED_FIELDS else replied
    return chosen


def _settle(match: Match, name: Field, found: list[tuple[int, int]], chosen: set[int]) -> None:
    match.ranks[name] = min(found)[0]
    best = list(dict.fromkeys(at for rank, at in found if rank == match.ranks[name]))
    are_added = len(set(best) - chosen) < 2 or name is not Field.STATUS
    if len(best) == 1 or (name in COMBINED_FIELDS and are_added):
        match.positions[name] = best[0]
        match.further |= dict.fromkeys(best[1:], name)
    elif name is Field.PARTNER and match.kinds[best[0]] == "partners":
        match.positions[name] = best[0]  # such as a code and a name
    elif name is Field.ID:
        match.ties |= {name: best} if match.is_exact(name) else {}
    elif name not in _NO_TIES and (name is not Field.LOCAL_CASE or match.block is Block.LOG):
        match.ties[name] = best


def _tell_our_number_from_theirs(match: Match, header: Sequence[str]) -> None:
    """Beside "Sender's Case Number" or "Safety Report ID", a plain "AER No" is our own."""
    numbers = [at for at, kind in enumerate(match.kinds) if kind in _NUMBERS]
    theirs = [
        at
        for at in numbers
        if match.kinds[at] in _THEIR_NUMBERS or has_sign("report_id", header[at])
    ]
    best = match.ties.get(Field.CASE) or [match.positions.get(Field.CASE, -1)]
    is_open = Field.LOCAL_CASE not in match.found and set(best) <= set(numbers)
    if is_open and len(numbers) == 2 and len(theirs) == 1:
        match.ties.pop(Field.CASE, None)
        match.positions |= {Field.CASE: theirs[0], Field.LOCAL_CASE: sum(numbers) - theirs[0]}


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
        return (word_key(heading),)
    bare = word_key(_without_asides(heading))
    unnumbered = bare[:-1] if bare[-1:].isdigit() and len(bare) > 4 else bare
    return word_key(heading) or heading.strip(), bare, unnumbered


@cache
def _ranks(block: Block) -> dict[str, tuple[Field, int]]:
    """By kind of column, its field and its tier."""
    tiers = ANY_BLOCK | BY_BLOCK[block] | {Field.ID: f"{ID_PREFIXES.get(block)}_id > loose_id"}
    ranks = {
        kind: (name, rank)
        for name in fields_of(block)
        for rank, tier in enumerate(tiers[name].split(">"))
        for kind in tier.split()
    }
    for rank, kind in enumerate(STAND_IN_DATES.get(block, "").split(" > "), _STAND_IN):
        ranks |= {kind: (Field.DATE, rank)} if kind else {}
    return ranks


@cache
def _fields_by_kind() -> dict[str, Field]:
    blocks = sorted(Block, key=lambda block: block in (Block.ACKS, Block.LOG))
    fields = {kind: name for block in blocks for kind, (name, _) in _ranks(block).items()}
    return fields | dict.fromkeys(("our_case", "own_case", "your_case"), Field.CASE)
