"""What the `approved` cell of a deviation says, on the day of the check."""

import re
from contextlib import suppress
from datetime import date

from cxr_site.files.dates import parse_date, slashed_date

_UNAPPROVED = re.compile(
    r"$|no?$|false|0$|-|\?|no(?:t|ne| longer)\b|tb[acd]|n/?a\b|to be|under|in (?:rev|prog)"
    r"|unapp|unknown|.*\b(?:pending|draft|propos|reject|refus|denied|declin|withdr"
    r"|await|submit|request|expect|planned|expired|lapsed|supersed|revoked|cancel|obsolete)",
    re.I,
)
_YEAR = re.compile(r"(?<![\w/-])20\d\d(?!\w)")


def objection(approved: str, today: date) -> tuple[str, bool]:
    """Why the line does not count, if it does not, and whether that is certain."""
    if _UNAPPROVED.match(approved.strip()):
        return "is not approved", True
    ahead = [day > today for day in _first_date(approved)]
    if not any(ahead):
        return "", True
    verb = "is" if all(ahead) else "may be"
    return f"has an approval date that {verb} in the future ({approved.strip()})", all(ahead)


def _first_date(text: str) -> list[date]:
    """Each way to read it, among any other words. A month or a year counts from its first day."""
    words = re.findall(r"[^\s,;()]+", text[:100])
    for start in range(len(words)):
        for length in (3, 2, 1):
            written = " ".join(words[start : start + length])
            if readings := [day for day in slashed_date(written) or () if day]:
                return readings
            for form in (written, f"1 {written}", f"{written}-01"):
                with suppress(ValueError):
                    return [parse_date(form)]
    return [date(int(year), 1, 1) for year in _YEAR.findall(text)[:1]]
