"""The values in cells. Each parser raises ValueError with a cause that a user can act on."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TypeVar

from cxr_site.files.problems import quoted
from reconcile.engine.records import AMENDMENT, INITIAL, NULLIFICATION, Seriousness
from reconcile.formats.vocabulary import ideas_in, in_each_language, meanings, word_key, words

_SERIOUSNESS = {
    "fatal": Seriousness.FATAL,
    "serious": Seriousness.SERIOUS,
    "yes": Seriousness.SERIOUS,
    "non_serious": Seriousness.NON_SERIOUS,
    "no": Seriousness.NON_SERIOUS,
}
_VERSIONS = {"initial": INITIAL, "nullification": NULLIFICATION, "amendment": AMENDMENT}
_ORDINALS = {"1st": "1", "2nd": "2", "3rd": "3"}
_LONGEST_VERSION = 100
_STATUSES = {"accepted": True, "rejected": False}
# "FU no. 2", "2nd follow-up", "追加報告第2報"
_NUMBERED = re.compile(
    r"(\D*?)(?:no|nr|n|第)?0*([1-9][0-9]{0,5})(?:st|nd|rd|th|ere?|eme|e|[dr]?o|報)?(\D*)"
)
_NTH_REPORT = re.compile(r"(?=第|.*目)第?([1-9][0-9]?)報目?")  # the first is the initial report
_JAPANESE_DIGITS = str.maketrans("一二三四五六七八九", "123456789")
# Without its punctuation FU1/2 would be FU12, and -2 would be 2.
_NUMBER_IN_DOUBT = re.compile(r"\d[\W_]+\d|^[-.(]\d|[?<>≠]")

T = TypeVar("T")


def numbered_version(follow_ups: int) -> str:
    return f"FU{follow_ups}" if follow_ups else INITIAL


def meant(text: str, choices: Mapping[str, T]) -> T | None:
    """The choice under the first entry of the vocabulary's [values] that lists the text."""
    found = frozenset() if _NUMBER_IN_DOUBT.search(text) else meanings(text)
    return next((choice for name, choice in choices.items() if name in found), None)


def parse_seriousness(text: str) -> Seriousness:
    if (seriousness := meant(text, _SERIOUSNESS)) is None:
        raise ValueError(f"{quoted(text)} is not a seriousness, such as SERIOUS or NON-SERIOUS")
    return seriousness


def parse_version(text: str) -> str:
    if version := meant(text, _VERSIONS):
        return version
    if len(text) <= _LONGEST_VERSION and not _NUMBER_IN_DOUBT.search(text):
        if number := _follow_up_number(text):
            return f"FU{number}"
        if ideas_in(text) in ({"first", "case"}, {"first", "report"}):
            return INITIAL
    if nth := _NTH_REPORT.fullmatch(word_key(text).translate(_JAPANESE_DIGITS)):
        return numbered_version(int(nth[1]) - 1)
    with suppress(ValueError):
        if len(versions := set(map(parse_version, in_each_language(text)))) == 1:
            return versions.pop()
    raise ValueError(f"{quoted(text)} is not a version, such as INITIAL or FU1")


def _follow_up_number(text: str) -> str:
    """As in "FU no. 2", "Segundo seguimiento" and "Rapport de suivi 2"."""
    first, _, rest = text.partition(" ")
    if (ordinal := meant(first, _ORDINALS)) and "follow_up" in meanings(rest):
        return ordinal
    if not (numbered := _NUMBERED.fullmatch(word_key(text))):
        return ""
    is_listed = meanings(numbered[1] + numbered[3]) & {"follow_up", "before_follow_up_number"}
    ideas = ideas_in(re.sub(r"\d+", " ", words(text)))
    return numbered[2] if is_listed or ideas - {"number", "report"} == {"follow_up"} else ""


def parse_status(text: str) -> bool:
    """Whether an acknowledgement is an acceptance."""
    if (accepted := meant(text, _STATUSES)) is None:
        raise ValueError(f"{quoted(text)} is not a status: use ACCEPTED or REJECTED")
    return accepted


def parse_products(text: str) -> tuple[str, ...]:
    names = (" ".join(name.split()) for name in re.split(r"[;\r\n]", text))
    return tuple(dict.fromkeys(name for name in names if name))
