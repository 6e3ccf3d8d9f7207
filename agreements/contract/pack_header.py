"""The lines of a pack that come before its first block."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from agreements.contract.number_rules import parse_number_rule
from agreements.contract.pack_lines import NEEDS_EXTENDED, Line, Problems, parse_name
from agreements.contract.procedures import BASE, procedure_named
from cxr_site.files.dates import parse_date
from cxr_site.files.problems import quoted

TITLE = "PARTNER CASE EXCHANGE RECONCILIATION PACK"
BLOCK_TITLE = re.compile(r"==\s*([0-9]{1,4})\.")
_CODE = re.compile(r"[a-z]+-[0-9]+", re.I)


def _code_or_name(text: str) -> str:
    """A code is the same in any letter case. Any other name is kept as it is written."""
    return parse_name(text.upper() if _CODE.fullmatch(text) else text)


def _cycle(text: str) -> dict[str, Any]:
    ends = re.split(" to | - ", text, flags=re.I)
    if len(ends) != 2:
        raise ValueError(f"{quoted(text)} is not a period, such as '2026-06-01 to 2026-06-30'")
    start, end = map(parse_date, ends)
    if end < start:
        raise ValueError(f"it ends on {end}, before it starts")
    return {"cycle_start": start, "cycle_end": end}


def _partner(text: str) -> dict[str, Any]:
    code, _, description = text.partition(",")
    return {"partner": _code_or_name(code.strip()), "partner_description": description.strip()}


def _procedure(text: str) -> dict[str, Any]:
    return {"procedure": procedure_named(parse_name(text).upper())}


_LINES: dict[str, Callable[[str], dict[str, Any]]] = {
    TITLE: lambda text: {"id": _code_or_name(text)},
    "cycle": _cycle,
    "AS AT": lambda text: {"as_at": parse_date(text)},
    "compiled": lambda text: {"compiled": parse_date(text)},
    "partner": _partner,
    "procedure": _procedure,
    "number rules": lambda text: {"number_rules": tuple(map(parse_number_rule, text.split(";")))},
}
_LABELS = {label.upper(): label for label in _LINES}
_LINE = re.compile(rf"({'|'.join(_LINES)})(?: ?:| |$) ?(.*)", re.I | re.A)


def is_title(text: str) -> bool:
    return " ".join(text[:200].upper().split()).startswith(TITLE)


def parse_header(lines: Sequence[Line], problems: Problems) -> dict[str, Any]:
    """The fields of `Pack` that could be read."""
    values: dict[str, Any] = {}
    seen: dict[str, int] = {}
    for number, text in lines:
        if not (match := _LINE.fullmatch(" ".join(text.split()))):
            problems.add(number, f"{quoted(text)} is not a line of a pack's header")
            continue
        label = _LABELS[match[1].upper()]
        place = "the pack's id" if label == TITLE else label
        if (first := seen.setdefault(label, number)) != number:
            problems.add(number, f"repeats line {first}", place)
        values |= problems.parse(_LINES[label], match[2], number, place) or {}
    for label in _LINES:
        if label not in seen and label not in ("compiled", "number rules"):
            problems.add(lines[0].number if lines else 1, f"the header has no '{label}' line")
    # No row would take part, and this procedure would call that reconciled.
    is_early = values.get("as_at", date.max) < values.get("cycle_start", date.min)
    if is_early and values.get("procedure") == BASE:
        problems.add(seen["AS AT"], "is before the cycle starts", "AS AT")
    if "number rules" in seen and values.get("procedure") == BASE:
        problems.add(seen["number rules"], NEEDS_EXTENDED, "number rules")
    return values
