"""Dates as people write them. One that is refused raises ValueError with the cause."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache

from cxr_site.files.calendar_words import Words, all_languages, english, plain_word
from cxr_site.files.problems import quoted

_YEARS = range(1900, 2200)
_LONGEST = 100
_BUDDHIST_YEARS = range(2500, 2700)
_ERAS = {"令和": 2018, "r": 2018, "平成": 1988, "民國": 1911}
_ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_OFFSET = r"(?:z|utc|gmt|msk|мск|wib|mes?z|sel?c|[a-z]{1,4}t)? ?(?:[+-]\d{1,2}:?(?:\d{2})?)?"
_ZONE_NAME = r"(?:[^\W\d]+[ -]){0,4}(?:time|\w*zeit)|(?:heure|hora|horario|ora) \D{3,40}"
_ZONE = (
    r"(?: gmt[+-]\d{4} \(\D{3,60}\)"  # as a browser prints it, in its own language
    rf"|(?: ?{_OFFSET})(?: ?[(\[]?(?:{_OFFSET}|{_ZONE_NAME}|[a-z]+/[a-z_/]+)[)\]]?)?)"
)
_NOON = r" ?[ap]\.? ?m\.?"
_CLOCK = (
    rf"(?:(?:午前|午後|上午|下午|오전|오후) ?)?\d{{1,2}}(?:(?:[:.時]| ?h ?)\d{{2}}分?"
    rf"(?:[:.]?\d{{2}}秒?(?:[.,]\d+)?)?(?:{_NOON}| uhr| ?h(?:r?s|oras)?\.?| ч\.?)?|{_NOON}|時)"
)
_AT = r"(?:(?:at|um|a|a las|as|alle|alle ore|ore|om|kl\.?|klo|o|v|-) )?"
_TIME = rf"(?:(?:t|:|,? +{_AT}){_CLOCK})?"
_TAIL = rf"{_TIME}(?:(?<=[\dm.rh分秒]){_ZONE})?"
_WORD = r"[^\W\d_][^\d\s,:()/]*?"  # marks of Indian and Thai scripts are no \w
_MONTH = rf"(?P<m>{_WORD}(?: [\u0600-\u06ff]+)?)\.?"  # some Arabic months are two words
_DAY = r"«?(?P<d>\d{1,2})(?:»|st|nd|rd|th|er|\.?[o°]|e|-?го|:e|:a)?"
_OF = r"(?:(?:of|de|del|di|ค\.ศ\.|พ\.ศ\.) |d['\u2019]|ב)?"
_YEAR_WORD = r"(?: ?(?:г|года|р|року|r|roku|год|g|gada)\b\.?|\.)?"
_END = rf"(?![-\d]){_YEAR_WORD}"
_DATES = [
    rf"(?P<y>\d{{4}})(?P<s>[-/]|\. ?)(?P<m>\d{{1,2}})(?P=s)(?P<d>\d{{1,2}}){_END}",
    r"(?P<y>\d{4})(?P<m>\d{2})(?P<d>\d{2})(?:[t ]?(?:\d{2}){1,3}(?:\.\d+)?)?",
    rf"(?P<d>\d{{1,2}})\. ?(?P<m>\d{{1,2}})\. ?(?P<y>\d{{4}}|\d{{2}}){_END}",
    r"(?P<era>令和|r|平成|民國)? ?(?P<y>\d{1,4}) ?[年년] ?"
    r"(?P<m>\d{1,2}) ?[月월] ?(?P<d>\d{1,2}) ?[日일]",
    r"(?P<era>r)(?P<y>\d\d?)(?P<s>[./])(?P<m>\d{1,2})(?P=s)(?P<d>\d{1,2})",
    rf"(?P<d>\d{{1,2}})(?P<s>[-/ ]|\. ?)(?P<m>{'|'.join(_ROMAN_MONTHS)})(?P=s)(?P<y>\d{{4}}){_END}",
    r"(?:ngay )?(?P<d>\d{1,2}) (?:thang|thg) (?P<m>\d{1,2}),? (?:nam )?(?P<y>\d{4})",
    rf"{_DAY}(?:\. |[-/ .])?{_OF}{_MONTH}[,،]?[-/ ]?{_OF}['\u2019]?(?P<y>\d{{4}}|\d{{2}}){_END}",
    rf"{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ])(?P<y>\d{{4}}){_END}",
    rf"(?P<y>\d{{4}})\. gada {_DAY}\. {_MONTH}",
    rf"{_MONTH} +{_DAY} {_CLOCK}{_ZONE} (?P<y>\d{{4}})",  # as Java and Unix print it
    rf"(?P<y>\d{{4}})(?: m\. |\. |[-/ ])?{_MONTH}[-/ ]?(?P<d>\d{{1,2}})(?: d)?{_END}",
]
_SLASHED = r"(?P<a>\d{1,2})(?P<s>[-/])(?P<b>\d{1,2})(?P=s)(?P<y>\d{4}|\d{2})(?![-\d])"
_BEFORE = rf"(?:(?P<before>{_WORD}(?: {_WORD})??)\.?[,،]? (?:(?:the|den|der|le|el|il|d\.) )?)??"
_AFTER = rf"(?:(?:,? \(?|\(|(?<=[日일]))(?P<after>{_WORD})\)?)??"
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?", re.A)
_HAS_A_SLASHED_DATE = re.compile(r"(?<!\d)\d\d?([-/])\d\d?\1\d\d")
# Quick to test, and true of few case numbers.
_MAY_BE_A_DATE = re.compile(
    r"\d{8}|(?<!\d)\d\d?(?!\d).*\d\d(?<!\d{5})(?!\d)|(?<!\d)\d{1,4}\D+\d\d?(?!\d)"
)
_ARTICLES = ("le", "el", "il", "den", "the", "am")


def parse_date(text: str) -> date:
    """A date whose order is beyond doubt. The day is the one written, whatever the zone."""
    if (iso := _ISO.fullmatch(text)) and (day := _date(iso[1], int(iso[2]), int(iso[3]))):
        return day
    matches = []
    for match in _matches(text, *_DATES) if _MAY_BE_A_DATE.search(text[:_LONGEST]) else ():
        for day in _readings(match, english()):
            return day
        matches.append(match)
    foreign = [match for match in matches if _has_other_words(match, english())]
    readings = {day for match in foreign for day in _readings(match, all_languages())}
    if len(readings) > 1:
        raise ValueError(f"{quoted(text)} has two readings: write it as YYYY-MM-DD")
    if readings:
        return readings.pop()
    if len(foreign) < len(matches):
        raise ValueError(f"{quoted(text)} is not a date")
    raise ValueError(f"{quoted(text)} is not a date that can be read: write it as YYYY-MM-DD")


def slashed_date(text: str) -> tuple[date | None, date | None] | None:
    """A date such as 03/06/2026 read day first and month first. None for any other text."""
    for match in _matches(text, _SLASHED) if _HAS_A_SLASHED_DATE.search(text) else ():
        first, second = int(match["a"]), int(match["b"])
        weekdays = _weekdays(
            match, all_languages() if _has_other_words(match, english()) else english()
        )
        if weekdays:
            days = _date(match["y"], second, first), _date(match["y"], first, second)
            day_first, month_first = (d if d and d.weekday() in weekdays else None for d in days)
            return day_first, month_first
    return None


def _matches(text: str, *patterns: str) -> Iterator[re.Match[str]]:
    if len(text) <= _LONGEST:
        text = text.lower() if text.isascii() else ".".join(map(plain_word, text.split(".")))
        yield from filter(None, (_compiled(pattern).fullmatch(text) for pattern in patterns))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"{_BEFORE}{pattern}{_AFTER}{_TAIL}")


def _readings(match: re.Match[str], words: Words) -> Iterator[date]:
    """A weekday must fit, and so may tell the Polish "listopada" from the Croatian."""
    month, year = match["m"], match["y"]
    if month in _ROMAN_MONTHS and "s" in match.groupdict():
        month = str(_ROMAN_MONTHS.index(month) + 1)
    elif era := match.groupdict().get("era"):
        year = str(_ERAS[era] + int(year))
    elif int(year) in _BUDDHIST_YEARS and "\u0e00" < month[0] < "\u0e7f":
        year = str(int(year) - 543)
    weekdays = _weekdays(match, words)
    for number in [int(month)] if month.isdecimal() else words.months.get(plain_word(month), ()):
        if (day := _date(year, number, int(match["d"]))) and day.weekday() in weekdays:
            yield day


def _weekdays(match: re.Match[str], words: Words) -> set[int]:
    """Those that the words around a date allow."""
    allowed = set(range(7))
    for word in filter(None, match.group("before", "after")):
        allowed &= allowed if word in _ARTICLES else words.weekdays.get(plain_word(word), set())
    return allowed


def _has_other_words(match: re.Match[str], words: Words) -> bool:
    month = match.groupdict().get("m") or "1"
    if month.isascii() and month.isalpha() and len(month) < 3:
        return False  # as in the case number 26GB0001: no language has such a month
    return not (_weekdays(match, words) and (month.isdecimal() or month in words.months))


def _date(written_year: str, month: int, day: int) -> date | None:
    year = int(written_year)
    if len(written_year) == 2:
        year += 2000 if year < 70 else 1900
    try:
        return date(year, month, day) if year in _YEARS else None
    except ValueError:
        return None
