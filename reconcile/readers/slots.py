"""A note as the readers see it: each id replaced by a noun and a letter ("case B").

What an id looks like then has no bearing on how a note is read.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from string import ascii_uppercase

from reconcile.engine.mentions import HeldIds, IdKind, Mention

PRODUCT = "the product"
_NOUNS = {
    IdKind.TRANSMISSION: "transmission",
    IdKind.ACKNOWLEDGEMENT: "acknowledgement",
    IdKind.RECEIPT: "receipt",
    IdKind.LOG_ROW: "entry",
    IdKind.LISTING_ROW: "receipt",
    IdKind.AMENDMENT: "amendment",
    IdKind.CASE: "case",
    IdKind.PARTNER_CASE: "case",
    IdKind.LOCAL_CASE: "entry",
    IdKind.VERSION: "version",
}
_DATE = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})\b")
_PLAIN_MARKS = str.maketrans("‘’“”‐‑", "''\"\"--")
_SPACES = re.compile(r"\s+")


@dataclass(slots=True)
class Slot:
    """One id or version, and everywhere that it stands in the masked text."""

    kind: IdKind
    id: str
    held: bool
    spans: list[tuple[int, int]] = field(default_factory=list)

    def distance_to(self, other: "Slot") -> int:
        return min(
            max(start - other_end, other_start - end)
            for start, end in self.spans
            for other_start, other_end in other.spans
        )


@dataclass(frozen=True, slots=True)
class MaskedNote:
    text: str
    slots: tuple[Slot, ...]

    @property
    def wording(self) -> str:
        """The text with blanks where its ids are."""
        letters = list(self.text)
        for slot in self.slots:
            for start, end in slot.spans:
                letters[start:end] = " " * (end - start)
        return "".join(letters)

    def tokens_of_slots(self, offsets: Sequence[tuple[int, int]]) -> list[list[int]]:
        """For each slot, the places of the tokens that stand for it."""
        return [
            [
                place
                for start, end in slot.spans
                for place, (_, token_end) in enumerate(offsets)
                if start < token_end <= end
            ]
            for slot in self.slots
        ]


def mask(text: str, ids: HeldIds) -> MaskedNote:
    masked, resume_at, span = "", 0, (0, 0)
    slots: dict[tuple[IdKind, str], Slot] = {}
    letters: dict[tuple[IdKind, str], str] = {}
    mentions = ids.mentions(text)
    for place, mention in enumerate(mentions):
        before, resume_at = _plain(text[resume_at : mention.start]), mention.end
        key = mention.kind, mention.id
        if mention.kind is IdKind.PRODUCT:
            masked += before + PRODUCT
            continue
        # A long list is read as its first two ids and its last. The rest go with the second.
        if not (place > 1 and _are_listed(text, mentions[place - 2 : place + 2])):
            letter = letters.setdefault(key, ascii_uppercase[len(letters) % len(ascii_uppercase)])
            masked += before.removesuffix(f"{_NOUNS[mention.kind]} ")
            masked += " " if masked[-1:].isalnum() else ""
            name = _name(mention, text, letter)
            span = len(masked), len(masked) + len(name)
            masked += name
        slots.setdefault(key, Slot(mention.kind, mention.id, mention.held)).spans.append(span)
    return MaskedNote(masked + _plain(text[resume_at:]).rstrip(), tuple(slots.values()))


def _are_listed(text: str, four: Sequence[Mention]) -> bool:
    gaps = [text[one.end : other.start].strip() for one, other in pairwise(four)]
    return (
        len({mention.kind for mention in four}) == 1
        and len(gaps) == 3
        and gaps[0] == gaps[1] in (",", ";", "/", "")
        and gaps[2].removeprefix(gaps[0]).strip() in ("", "and", "or", "&")
    )


def _name(mention: Mention, text: str, letter: str) -> str:
    # Outside capitals this may be the everyday word, which only its context can tell.
    if text[mention.start : mention.end] in ("initial", "Initial"):
        return "initial"
    return f"{_NOUNS[mention.kind]} {letter}"


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).lower()
    text = _SPACES.sub(" ", text)
    return _DATE.sub("that day", "".join(filter(str.isprintable, text)))
