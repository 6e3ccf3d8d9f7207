"""What the lines above a table say: who sent its cases to whom, and the dates that it covers."""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cache
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from cxr_site.files.dates import parse_date, slashed_date
from reconcile.formats.listings.mapping import DateOrder
from reconcile.formats.vocabulary import has_sign, pattern, words

_LONGEST_TITLE = 200
_LONGEST_DATE_WORDS = 5
_BETWEEN_WORDS = re.compile(r"\s+|[~〜～()]|(?<=\D):|(?<=\d{4})-(?=\d\d?[./])|(?<=日)(?:から|まで)")
_QUARTER = re.compile(r"\b(?:q([1-4]) ?(\d{4})|(\d{4}) ?q([1-4]))\b")
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_DAYS = re.compile(r"\d\d?(?:\W\d\d?)?(?:st|nd|rd|th|er|\.)?")
_FILLERS = re.compile(r"\b(?:in|during|for|between|the|cases?|reports?|icsrs?)\b.*|\bthe\b")


class Route(NamedTuple):
    """Each as the words of a title, which may run on after the name."""

    sender: str = ""
    receiver: str = ""


def route_of(title: str) -> Route:
    text = words(title[:_LONGEST_TITLE].replace("->", " to ").replace("→", " to "))
    text = re.sub(rf"{pattern('made')} (?:\w+ ){{0,8}}?(?:by|from)\b.*", "", text)
    english = re.split(r"\b(by|from|to)\b(?! ?\d)", text)
    named = {word: _name(name) for word, name in zip(english[1::2], english[2::2], strict=True)}
    if "by" in named:
        by = "to" if has_sign("received", text) else "from"
        named = {by: named["by"]} | named
    elif "to" in named and "from" not in named and not has_sign("sent", text):
        named["from"] = _name(english[0])
    if not named and (both := _from_and_to().search(text)):
        return Route(both[1], both[2])
    if not named and (one := _one_end().search(text)):
        return Route(one["sender"] or "", one["receiver"] or one["first"] or "")
    return Route(named.get("from", ""), named.get("to", ""))


def _name(text: str) -> str:
    return _FILLERS.sub("", text.strip().removeprefix("the ")).strip()


@cache
def _from_and_to() -> re.Pattern[str]:
    name = r"[^\W\d]\w*"
    return re.compile(rf"{pattern('from')} ({name}(?: \w+)??) {pattern('to')} ({name}.*)")


@cache
def _one_end() -> re.Pattern[str]:
    """As in "Casos enviados a Acme", "An Acme gesendete Fälle" and "Cas reçus de Acme"."""
    sent, to, name = pattern("sent_title"), pattern("to"), r"[^\W\d]\w*"
    return re.compile(
        rf"{sent} (?:\w+ )?{to} (?P<receiver>{name}.*)|{to} (?P<first>{name}(?: \w+){{0,3}}) {sent}"
        rf"|{pattern('received_from')} (?P<sender>{name}.*)"
    )


def period_of(lines: Iterable[str], order: DateOrder | None) -> tuple[date, date] | None:
    """None unless the lines state exactly one. They may give "From" and "To" a line each."""
    lines = [normalize("NFKC", line[:_LONGEST_TITLE]) for line in lines]
    ends = [
        line
        for line in lines
        if re.match(r"(?:date |period )?(?:from|to|start|end)\b", words(line))
    ]
    periods = {
        period
        for line in [*(line for line in lines if line not in ends), " ".join(ends)]
        if (period := _period(line, order))
    }
    return periods.pop() if len(periods) == 1 else None


def _period(line: str, order: DateOrder | None) -> tuple[date, date] | None:
    pieces = [piece.strip(",;") for piece in _BETWEEN_WORDS.split(line) if piece]
    readings = list(_dates(pieces, 1))
    readings = readings if len(readings) > 1 else list(_dates(pieces, _LONGEST_DATE_WORDS))
    if len(readings) > 1 and (has_sign("period", line) or not has_sign("clerical", line)):
        spans = {
            (first, last)
            for way in ((0, 1) if order is None else (order == "mdy",))
            if (first := readings[0][way]) and (last := readings[1][way]) and first <= last
        }
        return spans.pop() if len(spans) == 1 else None
    return None if readings or has_sign("clerical", line) else _whole_months(line, pieces)


def _whole_months(line: str, pieces: list[str]) -> tuple[date, date] | None:
    if quarter := _QUARTER.search(words(line)):
        year, month = quarter[2] or quarter[3], 3 * int(quarter[1] or quarter[4])
        first = _date(f"{year}-{month - 2}-1")
        return (first, _month_end(first.replace(month=month))) if first else None
    has_days = any(_DAYS.fullmatch(piece) for piece in pieces)
    if has_days or not _YEAR.search(line) or not (len(pieces) < 3 or has_sign("period", line)):
        return None
    named = [p for piece in pieces for p in ([piece] if piece[:1].isdigit() else piece.split("-"))]
    spellings = [f"1 {name} {year}" for name, year in pairwise(named) if _YEAR.fullmatch(year)]
    spellings += [
        f"{piece}{end}" for piece in named if piece[:1].isdigit() for end in ("-01", "1日")
    ]
    months = list(filter(None, map(_date, spellings)))
    # In "July to September 2026" the first month has no year.
    bare = sum(bool(_date(f"1 {piece} 2000")) for piece in named if months and piece.isalpha())
    if not months or bare > len(months) or months[0] > months[-1]:
        return None
    return months[0], _month_end(months[-1])


def _dates(pieces: list[str], longest: int) -> Iterator[tuple[date | None, date | None]]:
    """Each date in a line, read day first and month first."""
    start = 0
    while start < len(pieces):
        for end in range(min(len(pieces), start + longest), start, -1):
            text = " ".join(pieces[start:end])
            day = _date(text)
            if found := ((day, day) if day else slashed_date(text)):
                yield found
                start = end - 1
                break
        start += 1


def _date(text: str) -> date | None:
    try:
        return parse_date(text)
    except ValueError:
        return None


def _month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])
