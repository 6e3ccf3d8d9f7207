"""Finds day 0 in a list of cases that has no column headed so."""

import re
from datetime import date

from cxr_site.files.dates import parse_date, slashed_date
from reconcile.formats.listings.cleaning import cleaned, one_line
from reconcile.formats.listings.headings import kind_of
from reconcile.formats.listings.layout import is_date
from reconcile.formats.listings.tables import Table

_GLOSS = re.compile(r"[(\[]([^()\[\]]{2,40})[)\]]")
_RECEIVED = ("received", "other_received")
_SENT = ("sent", "other_sent", "rarer_sent", "some_sent")
_FIRST_RECEIPT = "first_receipt"


def with_day0(table: Table, kinds: list[str]) -> list[str]:
    if any(kind.endswith(("day0", "_receipt")) for kind in kinds):
        return kinds
    kinds = list(kinds)
    received = [at for at, kind in enumerate(kinds) if kind in _RECEIVED]
    sent = [at for at, kind in enumerate(kinds) if kind in _SENT]
    glossed = [at for at, heading in enumerate(table.header) if _is_glossed_as_day0(heading)]
    is_of_cases = any(kind.endswith("seriousness") for kind in kinds)
    if len(glossed) == 1 and (sent or glossed != received):
        kinds[glossed[0]] = "day0"
    # What was received before it was sent is the sender's own receipt of the case.
    elif is_of_cases and len(received) == len(sent) == 1 and _precedes(table, *received, *sent):
        kinds[received[0]] = _FIRST_RECEIPT
    return kinds


def _is_glossed_as_day0(heading: str) -> bool:
    """As in "Date received (Day 0)"."""
    return any(kind_of(gloss).endswith("day0") for gloss in _GLOSS.findall(one_line(heading)))


def _precedes(table: Table, earlier: int, later: int) -> bool:
    """On some row, and never the other way, whether the day or the month is read first."""
    cells = set(zip(table.column(earlier), table.column(later), strict=True))
    texts = [[one_line(cleaned(cell)) for cell in pair] for pair in cells]
    readings = [(_readings(a), _readings(b)) for a, b in texts if is_date(a) and is_date(b)]
    verdicts = []
    for order in (0, 1):
        gaps = [(b - a).days for x, y in readings if (a := x[order]) and (b := y[order])]
        if gaps and len(gaps) == len(readings):
            verdicts.append(min(gaps) >= 0 < max(gaps))
    return bool(verdicts) and all(verdicts)


def _readings(text: str) -> tuple[date | None, date | None]:
    return slashed_date(text) or (parse_date(text), parse_date(text))
