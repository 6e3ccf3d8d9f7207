"""Dates, counts and lists as they read in a sentence, whatever the locale."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from cxr_site.text import MONTHS


@lru_cache(maxsize=4096)
def day(value: date) -> str:
    return f"{value.day} {MONTHS[value.month - 1]}"


def days(number: int) -> str:
    return "1 day" if number == 1 else f"{number} days"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
