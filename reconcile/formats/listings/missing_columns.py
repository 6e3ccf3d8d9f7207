"""Finds, by their values, the columns that a list of cases lacks by its headings."""

import re
from datetime import date
from itertools import pairwise

from cxr_site.files.dates import parse_date, slashed_date
from reconcile.formats.listings.cleaning import cleaned, one_line
from reconcile.formats.listings.column_kinds import are_flags, values_of
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import field_named, kind_of
from reconcile.formats.listings.layout import is_date, looks_like_id, parses
from reconcile.formats.listings.statuses import flag, seriousness
from reconcile.formats.listings.tables import Table
from reconcile.formats.vocabulary import ideas_in, meanings

_GLOSS = re.compile(r"[(\[]([^()\[\]]{2,40})[)\]]")
_RECEIVED = ("received", "other_received")
_SENT = ("sent", "other_sent", "rarer_sent", "some_sent")


def with_missing_columns(table: Table, kinds: list[str]) -> list[str]:
    kinds = list(kinds)
    _join_tick_columns(table, kinds, "seriousness", ("serious", "non_serious"))
    _join_tick_columns(table, kinds, "version", ("initial", "follow_up"))
    fields = set(map(field_named, table.header))
    for kind, is_there, holds in (
        ("seriousness", any(kind.endswith("seriousness") for kind in kinds), _holds_seriousness),
        ("rarer_case", fields & {Field.CASE, Field.WORLDWIDE_ID}, _holds_case_numbers),
    ):
        found = [at for at, own in enumerate(kinds) if not (is_there or own) and holds(table, at)]
        if len(found) == 1:
            kinds[found[0]] = kind
    return _with_day0(table, _with_date_sent(table, kinds))


def _holds_case_numbers(table: Table, position: int) -> bool:
    """A bare "Folio" or "Identifiant" may number the lines instead, or name one study."""
    if ideas_in(one_line(table.header[position])) - {"received"} != {"number"}:
        return False
    ids = [text for text in values_of(table, position) if looks_like_id(text)]
    return len(ids) > 1 and not any(map(str.isdigit, ids))


def _holds_seriousness(table: Table, position: int) -> bool:
    """A column of severity may say "Grave" too, but never "No grave"."""
    texts = values_of(table, position)
    has_a_non_serious = any("non_serious" in meanings(text) for text in texts)
    return has_a_non_serious and all(flag(t) is None and parses(seriousness, t) for t in texts)


def _join_tick_columns(table: Table, kinds: list[str], kind: str, pair: tuple[str, str]) -> None:
    """A cross under "Serious", or under "Non-serious" beside it, becomes a word in the first."""
    for at, (left, right) in enumerate(pairwise(table.header)):
        is_yes_or_no = (
            kind == "seriousness" and kinds[at].endswith(kind) and "no" in meanings(right)
        )
        if not (is_yes_or_no or (pair[0] in meanings(left) and pair[1] in meanings(right))):
            continue
        if not are_flags(values_of(table, at) + values_of(table, at + 1)):
            continue
        ticks = (
            [bool(flag(cleaned(cell))) for cell in table.column(each)] for each in (at, at + 1)
        )
        rows = list(zip(*ticks, strict=True))
        is_crossed = any("tick" in meanings(text) for text in values_of(table, at))
        if (True, True) not in rows and (is_crossed or (False, True) in rows):
            table.column(at)[:] = [pair[0] if one else pair[1] * other for one, other in rows]
            kinds[at : at + 2] = kind, "other_ticks"


def _with_date_sent(table: Table, kinds: list[str]) -> list[str]:
    """A "Fecha de reporte" may be the reporter's own, but not if it follows the case's arrival."""
    arrivals = [
        at for at, kind in enumerate(kinds) if kind.endswith(("day0", "_receipt", "received"))
    ]
    if kinds.count("reported") == len(arrivals) == 1 and not set(kinds) & set(_SENT):
        at = kinds.index("reported")
        if _precedes(table, arrivals[0], at):
            kinds[at] = "rarer_sent"
    return ["" if kind == "reported" else kind for kind in kinds]


def _with_day0(table: Table, kinds: list[str]) -> list[str]:
    if any(kind.endswith(("day0", "_receipt")) for kind in kinds):
        return kinds
    received = [at for at, kind in enumerate(kinds) if kind in _RECEIVED]
    sent = [at for at, kind in enumerate(kinds) if kind in _SENT]
    glossed = [at for at, heading in enumerate(table.header) if _is_glossed_as_day0(heading)]
    is_of_cases = any(kind.endswith("seriousness") for kind in kinds)
    if len(glossed) == 1 and (sent or glossed != received):
        kinds[glossed[0]] = "day0"
    # What was received before it was sent is the sender's own receipt of the case.
    elif is_of_cases and len(received) == len(sent) == 1:
        # A nil return has only the order of its headings to go by.
        is_nil = not any(cell for at in received + sent for cell in table.column(at))
        if received < sent if is_nil else _precedes(table, *received, *sent):
            kinds[received[0]] = "first_receipt"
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
