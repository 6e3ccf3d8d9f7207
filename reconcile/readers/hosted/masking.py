"""A note as it leaves the building: each id replaced by its kind and a number, "[case 2]"."""

import re
from dataclasses import dataclass

from cxr_site.text import DASHES
from reconcile.engine.mentions import HeldIds, IdKind, Mention

# So that a note cannot forge a label.
_BRACKETS = str.maketrans("[]", "()")
_TOKEN = re.compile(rf"[\w@+]+(?:[{DASHES}/.][\w@+]+)*")
_YEAR = r"(19|20)\d\d"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"{_YEAR}(-\d\d-\d\d)?|\d\d?[-/.]\d\d?[-/.]({_YEAR}|\d\d)|\d\d?-?{_MONTH}-?{_YEAR}", re.I
)
_FEWEST_DIGITS_IN_AN_ID = 4


@dataclass(frozen=True, slots=True)
class MaskedNote:
    text: str
    labelled: dict[int, Mention]
    versions: frozenset[str]  # those that the note names: they identify nothing, and stay in it


def mask(text: str, ids: HeldIds) -> MaskedNote:
    numbers: dict[tuple[IdKind, str], int] = {}
    labelled: dict[int, Mention] = {}
    versions, parts, resume_at = set(), [], 0
    for mention in ids.mentions(text):
        if mention.kind is IdKind.VERSION:
            versions.add(mention.id)
            continue
        number = numbers.setdefault((mention.kind, mention.id), len(numbers) + 1)
        labelled[number] = mention
        parts += [_prose(text[resume_at : mention.start]), f"[{mention.kind} {number}]"]
        resume_at = mention.end
    masked = " ".join("".join([*parts, _prose(text[resume_at:])]).split())
    return MaskedNote(masked, labelled, frozenset(versions))


def _prose(text: str) -> str:
    encodable = text.encode(errors="replace").decode()
    return _TOKEN.sub(_unless_identifying, encodable.translate(_BRACKETS))


def _unless_identifying(match: re.Match[str]) -> str:
    """A note may quote numbers that the pack knows nothing of, such as another partner's case."""
    token = match[0]
    if "@" in token:
        return "[address]"
    is_an_id = sum(map(str.isdigit, token)) >= _FEWEST_DIGITS_IN_AN_ID
    return "[number]" if is_an_id and not _DATE.fullmatch(token) else token
