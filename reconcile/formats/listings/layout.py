"""Tells titles, totals and footers from rows. In doubt a line is a row, and is refused."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from cxr_site.files.dates import parse_date, slashed_date
from cxr_site.files.decoding import plain
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import field_named
from reconcile.formats.values import parse_seriousness, parse_status, parse_version
from reconcile.formats.vocabulary import sign, words

_THINGS = r"(?:cases?|records?|rows?|reports?|data|entries|results?|icsrs?|items?|lines?|notes?)"
_LABEL = re.compile(
    r"[\W_]{0,80}(?:(?:(?:grand|overall|sub)[- ]?)?totals?|sum|count|summary|number of|no\.? of"
    r"|(?:row|record|case) count|page|end(?: of)?|continued|confidential|source|period|criteria"
    r"|filters?|legend|signature|sep=.|(?:report )?(?:generated|printed|exported|extracted"
    r"|created|prepared|run|reviewed|approved|checked|signed))(?:[\s:(=]|\W{0,80}$)"
    rf"|\W{{0,80}}\d+ {_THINGS}\b|[\W_]+$",
    re.I,
)
_NO_CASES = re.compile(
    rf"\W{{0,80}}(?:(?:there (?:are|were) )?(?:no|zero|0) (?:\w+ ){{0,2}}?(?:{_THINGS}"
    r"|acknowledge?ments?|acks?|transmissions?|receipts?|submissions?)\b"
    r"|(?:none|nil(?: report| return)?|nothing to report)\W{0,80}$)",
    re.I,
)
_TOTAL = re.compile(
    rf"\W*(?:grand )?total(?: number of)?(?: {_THINGS})?[\s:=]*(\d{{1,7}})(?: {_THINGS})?\W*", re.I
)
_ID_LIKE = re.compile(r"(?=(?:\D*\d){3})[^\s:]+(?: [^\s:]+){0,3}")
_MONTH_AND_YEAR = re.compile(r"[^\W\d]{3,9}[- ]\d{4}")
_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.I)
_SMALL_WORD = re.compile(rf"of|on|by|at|to|from|{_THINGS}", re.I)
_SEPARATORS = re.compile(r"[,;|\t]|  +")
_WHOLE_BAND = re.compile(r"[^:\uff1a]+[:\uff1a].")
_LONGEST_VALUE = 100
# Reports count each group's rows: "Destination: Medilat (8)".
_BAND_COUNT = re.compile(r" \(\d+(?: (?:record|row|case|report|item)s?)?\)$", re.I)
_LONGEST_BAND = 200
# Its number and its words. Any other mark, such as a box to tick, makes it no plain heading.
_SECTION = re.compile(r"(?:(?:\d\d?|[A-C]|I+)[.)] ?)?([\w -]+):?")
SERIOUSNESS_BAND = "Serious/Non-serious"
_BANDED = {
    *(Field.PRODUCT, Field.SERIOUSNESS, Field.VERSION, Field.KIND),
    *(Field.PARTNER, Field.COUNTRY, Field.STATUS, Field.SEND_STATUS),
}


def filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if cell and (text := plain(cell).strip())]


def is_label(text: str) -> bool:
    """Whether a cell opens a line of totals or a footer. TOTAL-26-001 does not."""
    if not (_LABEL.match(text) or sign("total").match(words(text[:_LONGEST_VALUE]))):
        return False
    if not looks_like_id(text) or _TOTAL.fullmatch(text):
        return True
    return any(is_date(word) or _SMALL_WORD.fullmatch(word) for word in text.split()[1:])


def says_no_cases(cells: Sequence[str]) -> bool:
    return any(_NO_CASES.match(text) or _is_a_nil_return(text) for text in filled(cells)[:2])


def _is_a_nil_return(text: str) -> bool:
    """The words may stand within a sentence, if it has no "if" and no "other"."""
    said = words(text[:_LONGEST_BAND])
    found = sign("no_cases").search(said)
    return bool(found and (found.start() == 0 or not sign("proviso").search(said)))


def stated_total(cells: Sequence[str]) -> int | None:
    total = _TOTAL.fullmatch(" ".join(filled(cells))[:_LONGEST_VALUE])
    return int(total[1]) if total else None


def band_of(texts: list[str]) -> tuple[str, str] | None:
    """The label and value of a line such as "Product: PRD-1" or "Serious cases"."""
    if not 0 < len(texts) < 3 or sum(map(len, texts)) > _LONGEST_BAND:
        return None
    if len(texts) == 1 and (section := _SECTION.fullmatch(_BAND_COUNT.sub("", texts[0]))):
        for name, value in (("serious_band", "Serious"), ("non_serious_band", "Non-serious")):
            if sign(name).fullmatch(words(section[1])):
                return SERIOUSNESS_BAND, value
    if len(texts) == 2 and _WHOLE_BAND.match(texts[0]):
        # Beside it may stand a count or another label. Other words may be part of its value.
        is_apart = texts[1].isdigit() or is_label(texts[1]) or _WHOLE_BAND.match(texts[1])
        return band_of(texts[:1]) if is_apart else None
    label, _, value = " ".join(texts).replace("\uff1a", ":").partition(":")
    label, value = (label.strip(), value.strip()) if value or len(texts) < 2 else texts
    value = _BAND_COUNT.sub("", value)
    return (label, value) if value and field_named(label) in _BANDED else None


def looks_like_id(text: str) -> bool:
    if len(text) > _LONGEST_VALUE or not _ID_LIKE.fullmatch(text) or is_date(text):
        return False
    return not (_MONTH_AND_YEAR.fullmatch(text) and _MONTH.match(text))


def looks_like_record(cells: Sequence[str]) -> bool:
    """Whether a line holds what a row of some listing holds, whatever the columns."""
    texts = filled(cells)
    if len(texts) == 1:
        texts = filled(_SEPARATORS.split(texts[0][:1000].replace('"', "")))
    if len(texts) < 3 or is_label(texts[0]) or texts[0].endswith(":") or field_named(texts[0]):
        return False
    has_a_heading = any(field_named(text) and not _is_keyword(text) for text in texts)
    if has_a_heading and not any(map(looks_like_id, texts)):
        return False
    return any(map(is_date, texts)) and any(map(_is_keyword, texts))


def is_dated_case(cells: Sequence[str]) -> bool:
    """Whether a line opens with an id and a date, as the barest acknowledgement does."""
    texts = filled(cells)
    if not texts or not (looks_like_id(texts[0]) or is_date(texts[0]) or texts[0].isdigit()):
        return False
    return any(map(is_date, texts)) and any(looks_like_id(t) and " " not in t for t in texts)


def is_dated_text(cells: Sequence[str]) -> bool:
    """Whether a line opens with a date and goes on in words, as a note does."""
    texts = filled(cells)
    return len(texts) > 1 and is_date(texts[0]) and not any(map(is_date, texts[1:]))


def is_date(text: str) -> bool:
    return len(text) <= _LONGEST_VALUE and _is_date(text)


@lru_cache(maxsize=4096)
def _is_date(text: str) -> bool:
    return bool(slashed_date(text)) or parses(parse_date, text)


def _is_keyword(text: str) -> bool:
    parsers = (parse_version, parse_seriousness, parse_status)
    return 1 < len(text) < 30 and not text.isdigit() and any(parses(p, text) for p in parsers)


def parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True
