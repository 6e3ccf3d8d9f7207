"""A workbook's typed cells as text, with the number formats that change what a cell means."""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

Restyle = Callable[[str], str]

# A workbook keeps 15 digits. Longer numbers stay in exponent form, which no id may have.
_EXACT_BELOW = 1e15
_LITERAL = r'"[^"]*"|\\.'
_NOT_A_CODE = re.compile(rf"{_LITERAL}|\[[^\]]*\]|[_*].")
_PIECE = re.compile(rf"{_LITERAL}|[-/ 0#]")
_FIRST_OF_A_MONTH = re.compile(r"(\d{4}-\d{2})-01")


@lru_cache(maxsize=4096, typed=True)
def cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if abs(value) >= _EXACT_BELOW:
            return f"{value:.14E}"
        return f"{value:.15g}"
    if isinstance(value, date):
        return value.isoformat()[:10]
    return str(value)


@lru_cache(maxsize=1024)
def shows_a_date(number_format: str) -> bool:
    return bool(re.search("[dy]", _NOT_A_CODE.sub("", number_format.split(";")[0]), re.I))


@lru_cache(maxsize=1024)
def restyle_for(number_format: str) -> Restyle | None:
    """How to get from `cell_text` to what the cell shows, if the difference matters."""
    section = number_format.split(";")[0]
    codes = _NOT_A_CODE.sub("", section).lower()
    if "y" in codes and "d" not in codes:
        return _without_day
    pieces = _PIECE.findall(section)
    if "".join(pieces) == section and "0" in pieces and section != "0":
        return lambda text: _padded(text, pieces) if text.isascii() and text.isdigit() else text
    return None


def _without_day(text: str) -> str:
    """Typing JUN-2026 stores the 1st, which nobody meant."""
    month = _FIRST_OF_A_MONTH.fullmatch(text)
    return month[1] if month else text


def _padded(digits: str, pieces: list[str]) -> str:
    """123 under the format "MAH-"000000 is MAH-000123."""
    places = [place for place, piece in enumerate(pieces) if piece in ("0", "#")]
    shown = [piece[1:].removesuffix('"') if len(piece) > 1 else piece for piece in pieces]
    for place in reversed(places):
        taken = digits if place == places[0] else digits[-1:]
        digits = digits[:-1]
        shown[place] = taken or pieces[place].strip("#")
    return "".join(shown)
