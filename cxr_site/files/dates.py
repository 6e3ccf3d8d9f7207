"""Dates as people write them. One that is refused raises ValueError with the cause."""

import re
from datetime import date

from cxr_site.files.problems import quoted
from cxr_site.text import MONTHS

_YEARS = range(1900, 2200)
# French, German, Spanish, Italian, Portuguese and Dutch, where they differ from English.
_OTHER_MONTHS = (
    "janv janvier januar ene enero gen",
    "févr février februar fev",
    "mars mär märz mrz marzo mrt",
    "avr avril abr abril",
    "mai mayo mag mei",
    "juin juni junio giu",
    "juil juillet juli julio lug",
    "août ago agosto",
    "sept septembre set",
    "okt oktober octobre ott out",
    "novembre",
    "déc décembre dez dezember dic",
)
_MONTHS = {
    spelling: number
    for number, (month, others) in enumerate(zip(MONTHS, _OTHER_MONTHS, strict=True), start=1)
    for spelling in (month.lower(), month[:3].lower(), *others.split())
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_OFFSET = r"(?:Z|UTC|GMT|[A-Z]{1,3}T)? ?(?:[+-]\d{1,2}:?(?:\d{2})?)?"
_ZONE = rf" ?(?:{_OFFSET}|\({_OFFSET}\)|[A-Z]+/[A-Z_]+)"
_NOON = r" ?[AP]\.?M\.?"
_CLOCK = rf"\d{{1,2}}(?:[:.h]\d{{2}}(?:[:.]\d{{2}}(?:[.,]\d+)?)?(?:{_NOON})?|{_NOON})"
_TIME = f"(?:(?:T|:|,? +(?:at )?){_CLOCK})?"
_MONTH_NAME = "(?P<m>[a-zäéû]{3,9})"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?"
_DATES = [
    re.compile(f"{_WEEKDAY}{pattern}{_TIME}(?:(?<=[\\dM.]){_ZONE})?", re.I | re.A)
    for pattern in (
        r"(?P<y>\d{4})(?P<s>[-/.])(?P<m>\d{1,2})(?P=s)(?P<d>\d{1,2})(?![-\d])",
        r"(?P<y>\d{4})(?P<m>\d{2})(?P<d>\d{2})(?:[T ]?(?:\d{2}){1,3}(?:\.\d+)?)?",
        r"(?P<d>\d{1,2})\. ?(?P<m>\d{1,2})\. ?(?P<y>\d{4}|\d{2})(?![-\d])",
        rf"{_DAY}(?:\. |[-/ .])?{_MONTH_NAME}[.,]?[-/ ]?(?P<y>\d{{4}}|\d{{2}})(?![-\d])",
        rf"{_MONTH_NAME}\.?[-/ ]{_DAY}(?:, ?|[-/ ])(?P<y>\d{{4}})(?![-\d])",
        rf"(?P<y>\d{{4}})[-/ ]?{_MONTH_NAME}[-/ ]?(?P<d>\d{{1,2}})(?![-\d])",
        r"(?P<y>\d{4})[年년] ?(?P<m>\d{1,2})[月월] ?(?P<d>\d{1,2})[日일]",
    )
]
_SLASHED = re.compile(
    rf"{_WEEKDAY}(\d{{1,2}})([-/])(\d{{1,2}})\2(\d{{4}}|\d{{2}})(?![-\d]){_TIME}{_ZONE}",
    re.I | re.A,
)


def parse_date(text: str) -> date:
    """A date whose order is beyond doubt. The day is the one written, whatever the zone."""
    for pattern in _DATES:
        if match := pattern.fullmatch(text):
            month = int(match["m"]) if match["m"].isdigit() else _MONTHS.get(match["m"].lower(), 0)
            if day := _date(match["y"], month, int(match["d"])):
                return day
            raise ValueError(f"{quoted(text)} is not a date")
    raise ValueError(f"{quoted(text)} is not a date that can be read: write it as YYYY-MM-DD")


def slashed_date(text: str) -> tuple[date | None, date | None] | None:
    """A date such as 03/06/2026 read day first and month first. None for any other text."""
    if not (match := _SLASHED.fullmatch(text)):
        return None
    first, second = int(match[1]), int(match[3])
    return _date(match[4], second, first), _date(match[4], first, second)


def _date(written_year: str, month: int, day: int) -> date | None:
    year = int(written_year)
    if len(written_year) == 2:
        year += 2000 if year < 70 else 1900
    try:
        return date(year, month, day) if year in _YEARS else None
    except ValueError:
        return None
