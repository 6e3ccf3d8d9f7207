"""How the desk writes dates, periods and counts."""

import re
from calendar import monthrange
from datetime import date, datetime

from django.utils import timezone
from django.utils.dateformat import format as format_date

from cxr_site.tenancy.scope import current_tenant

# Not one that is quoted, or is part of an id or a file's name.
_ISO_DATE = re.compile(
    r'“[^”]*”|"[^"]*"|'
    r"(?<![\w./-])(?P<day>\d{4}-\d\d-\d\d)(?![\w-]|[^,:;]{0,60}\.[A-Za-z]{3,4}\b)"
)


def day(value: date) -> str:
    if isinstance(value, datetime):
        return format_date(timezone.localtime(value), "j M Y, H:i")
    return format_date(value, "j M Y")


def dated(sentence: str) -> str:
    """For the engine's sentences, which are stored with ISO dates."""

    def rewritten(found: re.Match[str]) -> str:
        try:
            return day(date.fromisoformat(found["day"])) if found["day"] else found[0]
        except ValueError:
            return found[0]

    return _ISO_DATE.sub(rewritten, sentence)


def period(start: date, end: date) -> str:
    whole_months = start.day == 1 and end.day == monthrange(end.year, end.month)[1]
    if whole_months and (start.year, start.month) == (end.year, end.month):
        return format_date(start, "F Y")
    if whole_months and start.year == end.year:
        return f"{format_date(start, 'M')} to {format_date(end, 'M Y')}"
    return f"{day(start)} to {day(end)}"


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(words: list[str], conjunction: str = "and") -> str:
    *first, last = words or [""]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def moment(at: datetime) -> str:
    """To the second and with its zone, so that it reads the same anywhere."""
    local = at.astimezone(current_tenant().zone)
    return f"{local.day} {local:%b %Y, %H:%M:%S} UTC{local.isoformat()[-6:]}"


def structure(value: object, apart: str = ", ") -> str:
    """Stored JSON, for a person to read."""
    if isinstance(value, dict):
        value = [f"{name.replace('_', ' ')}: {structure(item)}" for name, item in value.items()]
    if isinstance(value, list):
        return apart.join(map(structure, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "") else str(value)
