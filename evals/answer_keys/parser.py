"""A second, deliberately plain reading of PXR-2026 pack text."""

import re
from dataclasses import dataclass
from datetime import date

_DATE = r"\d{4}-\d\d-\d\d"
_WINDOWS = ("serious", "non-serious", "acknowledgement", "intake logging")
_CASE_HEADINGS = ("CASE", "PARTNER CASE", "REFERENCE AS RECORDED", "PARTNER REFERENCE")
_DATE_HEADINGS = ("SENT", "RECEIVED", "DATE", "LOGGED")


@dataclass(frozen=True, slots=True)
class Line:
    """A row of any of the four tables."""

    id: str
    case: str
    version: str
    on: date
    products: frozenset[str]
    day0: date
    seriousness: str
    status: str


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    adds: bool
    product: str
    on: date


@dataclass(frozen=True, slots=True)
class Agreement:
    products: frozenset[str]
    windows: dict[str, int]
    changes: list[Change]


@dataclass(frozen=True, slots=True)
class Sheet:
    id: str
    start: date
    end: date
    as_at: date
    agreement: Agreement | None
    sent: list[Line]
    acks: list[Line]
    received: list[Line]
    log: list[Line]


def parse(text: str) -> Sheet:
    """Raises ValueError for anything that it does not follow. The notes are not read."""
    header, *blocks = re.split(r"^== \d\..*\n?", text.replace("\r", ""), flags=re.M)
    if len(blocks) < 6:
        raise ValueError("a pack has six numbered blocks")
    if _find(r"^procedure\s+(\S+)", header).upper() != "PXR-2026":
        raise ValueError("labels can be checked only under PXR-2026")
    return Sheet(
        _find(r"PACK\s+(\S+)", header),
        date.fromisoformat(_find(rf"^cycle\s+({_DATE})", header)),
        date.fromisoformat(_find(rf"^cycle.* to ({_DATE})", header)),
        date.fromisoformat(_find(rf"^AS AT\s+({_DATE})", header)),
        None if "NOT ON FILE" in blocks[0].upper() else _agreement(blocks[0]),
        *map(_table, blocks[1:5]),
    )


def _find(pattern: str, text: str) -> str:
    if match := re.search(pattern, text, flags=re.M | re.I):
        return match[1]
    raise ValueError(f"no line matches {pattern}")


def _agreement(block: str) -> Agreement:
    changes = [
        Change(
            _find(r"(AMD-\d+)", line),
            _find(r"\b(ADD|REMOVE)\b", line).upper() == "ADD",
            _find(r"(PRD-\d+)", line),
            date.fromisoformat(_find(f"({_DATE})", line)),
        )
        for line in block.splitlines()
        if re.search(r"AMD-\d", line)
    ]
    return Agreement(
        frozenset(re.split(r",\s*", _find(r"^schedule A\s+(.*\S)", block))),
        {name: int(_find(rf"^{name}\s.*within (\d+) calendar", block)) for name in _WINDOWS},
        changes,
    )


def _table(block: str) -> list[Line]:
    lines = [line.strip() for line in block.splitlines() if line.strip() not in ("", "(none)")]
    cells = [re.split(r"\s{2,}|\t", line) for line in lines]
    return [_line(dict(zip(map(str.upper, cells[0]), row, strict=True))) for row in cells[1:]]


def _line(cells: dict[str, str]) -> Line:
    def cell(*headings: str) -> str:
        for heading in headings:
            if heading in cells:
                return cells[heading]
        raise ValueError(f"a table has no column {' or '.join(headings)}")

    return Line(
        id=cell("TX ID", "ACK ID", "RX ID", "LOG ID"),
        case=cell(*_CASE_HEADINGS),
        version=cell("VERSION").upper(),
        on=date.fromisoformat(cell(*_DATE_HEADINGS)),
        products=frozenset(product.strip() for product in cells.get("PRODUCT", "").split(";")),
        day0=date.fromisoformat(cell("DAY 0", *_DATE_HEADINGS)),
        seriousness=cells.get("SERIOUSNESS", "").lower(),
        status=cells.get("STATUS", "").upper(),
    )
