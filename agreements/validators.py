"""What the fields of an agreement may hold: only what section 1 of a pack can print."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from typing import TypeVar

from django.core.exceptions import ValidationError

from agreements.contract.calendars import parse_calendar
from agreements.contract.number_rules import parse_number_rule
from agreements.contract.pack_windows import parse_limited_window, parse_window
from agreements.contract.procedures import Block
from agreements.contract.terms import MAX_WINDOW_DAYS, Window
from cxr_site.files.limits import MAX_ID_CHARACTERS
from cxr_site.files.problems import quoted

T = TypeVar("T")

YEARS = range(1900, 2200)
MAX_LIST_LENGTH = 2000

_SEPARATORS = re.compile(r"[,;]|\s\s|^\s|\s$")


def validate_day(day: date) -> None:
    if day.year not in YEARS:
        raise ValidationError(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")


def validate_code(code: str) -> None:
    if _SEPARATORS.search(code) or not code.isprintable():
        raise ValidationError(
            f"{quoted(code)} cannot be printed in a pack: "
            "leave out commas, semicolons, line breaks and double spaces."
        )


def validate_names(names: object) -> None:
    _checked_names(names)


def validate_codes(codes: object) -> None:
    for code in _checked_names(codes):
        validate_code(code.replace(",", ""))  # a list may be printed with semicolons instead


def validate_blocks(names: object) -> None:
    known = [block.value for block in Block]
    for name in _checked_names(names):
        if name not in known:
            raise ValidationError(f"{quoted(name)} is not an input. Use {', '.join(known)}.")


def validate_countries(codes: object) -> None:
    for code in _checked_names(codes):
        if not re.fullmatch("[A-Z]{2}", code):
            raise ValidationError(f"{quoted(code)} is not a two-letter country code, such as JP.")


def validate_calendar(name: str) -> None:
    _parsed(parse_calendar, name)


def validate_number_rules(rules: object) -> None:
    for rule in _checked_names(rules):
        _parsed(parse_number_rule, rule)


def validate_limited_windows(lines: object) -> None:
    labels = [_parsed(parse_limited_window, line).label for line in _checked_names(lines)]
    if repeat := first_repeat(labels):
        raise ValidationError(f"{quoted(repeat)} is listed twice.")


def _parsed(parser: Callable[[str], T], text: str) -> T:
    try:
        return parser(text)
    except ValueError as error:
        raise ValidationError(f"{error}.") from None


def validate_window(window: object) -> None:
    """The stored form of a window is {"days": 3, "business": true, "cap": 4}.

    With "following": "month" or "quarter", `days` is a day of that period.
    """
    if not isinstance(window, dict) or window.keys() - {"following"} != {"days", "business", "cap"}:
        raise ValidationError("A window has days, business and cap, and nothing else.")
    counts = [window["days"], *([] if window["cap"] is None else [window["cap"]])]
    if not all(type(count) is int and 0 <= count <= MAX_WINDOW_DAYS for count in counts):
        raise ValidationError(f"Days are a whole number from 0 to {MAX_WINDOW_DAYS}.")
    if not isinstance(window["business"], bool):
        raise ValidationError("Business is true or false.")
    if window["cap"] is not None and not window["business"]:
        raise ValidationError("Only business days can have a cap in calendar days.")
    if window.get("following"):
        if window["business"]:
            raise ValidationError("A day of the following month or quarter is a calendar day.")
        _parsed(parse_window, str(Window(**window)))


def first_repeat(names: Iterable[str]) -> str | None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            return name
        seen.add(name.casefold())
    return None


def _checked_names(names: object) -> list[str]:
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValidationError("This must be a list of names.")
    if len(names) > MAX_LIST_LENGTH:
        raise ValidationError(f"A list holds at most {MAX_LIST_LENGTH} names.")
    for name in names:
        if not name.strip() or not name.isprintable() or len(name) > MAX_ID_CHARACTERS:
            raise ValidationError(
                f"{quoted(name)} is not one line of 1 to {MAX_ID_CHARACTERS} characters."
            )
    if repeat := first_repeat(names):
        raise ValidationError(f"{quoted(repeat)} is listed twice.")
    return names
