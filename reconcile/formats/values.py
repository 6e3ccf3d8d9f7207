"""The values in cells. Each parser raises ValueError with a cause that a user can act on."""

import re
import unicodedata

from cxr_site.files.problems import quoted
from reconcile.engine.records import AMENDMENT, INITIAL, NULLIFICATION, Seriousness

_SERIOUSNESS = {
    **dict.fromkeys(("serious", "s", "sae", "y", "yes", "true", "1"), Seriousness.SERIOUS),
    **dict.fromkeys(
        ("nonserious", "notserious", "ns", "n", "no", "false", "0", "2"), Seriousness.NON_SERIOUS
    ),
    **dict.fromkeys(("fatal", "death", "lifethreatening", "lt"), Seriousness.FATAL),
    **dict.fromkeys(("seriousfatal", "seriousdeath", "seriouslifethreatening"), Seriousness.FATAL),
    **dict.fromkeys(("fatallifethreatening", "deathlifethreatening"), Seriousness.FATAL),
}
_VERSIONS = {
    **dict.fromkeys(("initial", "i", "init", "initialreport"), INITIAL),
    **dict.fromkeys(("nullification", "nullificationreport"), NULLIFICATION),
    **dict.fromkeys(("amendment", "amendmentreport"), AMENDMENT),
}
_FOLLOW_UP = re.compile(r"(?:fu|fup|followup)(?:no)?0*([1-9][0-9]{0,5})")
_STATUSES = {
    **dict.fromkeys(("accepted", "reportloaded", "loaded", "ca", "01"), True),
    **dict.fromkeys(("rejected", "reportnotloaded", "notloaded", "cr", "02"), False),
}
_PUNCTUATION = re.compile(r"[-\s/#_(),:.]")
# Without its punctuation FU1/2 would be FU12, and -2 would be 2.
_NUMBER_IN_DOUBT = re.compile(r"\d[\W_]+\d|^[-.(]\d")


def numbered_version(follow_ups: int) -> str:
    return f"FU{follow_ups}" if follow_ups else INITIAL


def parse_seriousness(text: str) -> Seriousness:
    if (seriousness := _SERIOUSNESS.get(_word(text))) is None:
        raise ValueError(f"{quoted(text)} is not a seriousness, such as SERIOUS or NON-SERIOUS")
    return seriousness


def parse_version(text: str) -> str:
    word = _word(text)
    if follow_up := _FOLLOW_UP.fullmatch(word):
        return f"FU{follow_up[1]}"
    if word not in _VERSIONS:
        raise ValueError(f"{quoted(text)} is not a version, such as INITIAL or FU1")
    return _VERSIONS[word]


def parse_status(text: str) -> bool:
    """Whether an acknowledgement is an acceptance."""
    if (accepted := _STATUSES.get(_word(text))) is None:
        raise ValueError(f"{quoted(text)} is not a status: use ACCEPTED or REJECTED")
    return accepted


def parse_products(text: str) -> tuple[str, ...]:
    names = (" ".join(name.split()) for name in re.split(r"[;\r\n]", text))
    return tuple(dict.fromkeys(name for name in names if name))


def _word(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    return text if _NUMBER_IN_DOUBT.search(text) else _PUNCTUATION.sub("", text).lower()
