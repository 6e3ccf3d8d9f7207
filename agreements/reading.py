"""Reads agreement versions from a file: section 1 as text, a whole pack, or a table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from agreements.contract.calendars import parse_calendar
from agreements.contract.pack_amendments import parse_amendment
from agreements.contract.pack_header import BLOCK_TITLE, is_title, parse_header
from agreements.contract.pack_lines import EMPTY_CELL, Problems, lines_of, parse_name, says_none
from agreements.contract.pack_terms import parse_terms, read_terms
from agreements.contract.pack_windows import parse_limited_window, parse_optional_window
from agreements.contract.procedures import BASE, PROCEDURES
from agreements.contract.terms import Amendment, LimitedWindow, Terms, Window, WindowName
from cxr_site.files.dates import parse_date
from cxr_site.files.decoding import plain
from cxr_site.files.problems import BadInputError, Problem, quoted
from cxr_site.files.sheets.delimited import read_delimited

MAX_VERSIONS = 5000


@dataclass(frozen=True, slots=True)
class PrintedVersion:
    where: str
    terms: Terms
    partner: str = ""  # each of these is empty if the file does not say
    partner_name: str = ""
    procedure: str = ""


def read_versions(data: bytes, name: str) -> list[PrintedVersion]:
    """Raises BadInputError with every cause."""
    opening = [line.text for line in lines_of(data, name)[:10]]
    if any(_count_headings(re.split(r'"?[,;\t|]"?', line)) > 2 for line in opening):
        return _read_table(data, name)
    if any(map(is_title, opening)):
        terms, about = _read_top_of_pack(data, name)
    else:
        terms, about = read_terms(data, name), ("", "", "")
    if terms is None:
        raise BadInputError([Problem(name, "says that no agreement is on file")])
    return [PrintedVersion(name, terms, *about)]


def _read_top_of_pack(data: bytes, name: str) -> tuple[Terms | None, tuple[str, str, str]]:
    lines, problems = lines_of(data, name), Problems(name)
    titles = {at: int(m[1]) for at, line in enumerate(lines) if (m := BLOCK_TITLE.match(line.text))}
    starts = [at for at, number in titles.items() if number == 1]
    if len(starts) != 1:
        raise BadInputError([Problem(name, "must have one block '== 1. EXCHANGE AGREEMENT =='")])
    start = starts[0]
    end = min((at for at in titles if at > start), default=None)
    if end is None:
        problems.add(lines[-1].number, "the file ends within block 1: it may have been cut off")
    header = parse_header(lines[: min(titles)], problems)
    extended = header.get("procedure") != BASE
    terms = parse_terms(lines[start], lines[start + 1 : end], extended, problems)
    problems.raise_any()
    return terms, (header["partner"], header["partner_description"], header["procedure"])


def _parse_procedure(text: str) -> str:
    if text.upper() not in PROCEDURES:
        raise ValueError(f"{quoted(text)} is not a procedure: use {' or '.join(PROCEDURES)}")
    return text.upper()


def _parse_list(text: str) -> tuple[str, ...]:
    names = () if says_none(text) else re.split(r"[;\r\n]" if ";" in text else r"[,\r\n]", text)
    return tuple(parse_name(name.strip()) for name in names if name.strip())


def _parse_window(text: str, name: WindowName) -> Window | None:
    if text.isdigit():
        raise ValueError(f"say which days: '{text} calendar days' or '{text} business days'")
    return parse_optional_window(text, name)


def _parse_amendments(text: str) -> tuple[Amendment, ...]:
    lines = () if says_none(text) else re.split(r"[;\r\n]", text)
    return tuple(parse_amendment(line) for line in lines if line.strip())


def _parse_limited_windows(text: str) -> tuple[LimitedWindow, ...]:
    lines = () if says_none(text) else re.split(r"[;\r\n]", text)
    return tuple(parse_limited_window(line) for line in lines if line.strip())


# Each heading is a label of section 1, with the field that it fills and its parser.
_COLUMNS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "partner": ("partner", parse_name),
    "partner name": ("partner_name", parse_name),
    "procedure": ("procedure", _parse_procedure),
    "agreement": ("agreement", parse_name),
    "version": ("version", parse_name),
    "effective": ("effective", parse_date),
    "schedule a": ("products", _parse_list),
    **{n.replace("-", " "): (n.name.lower(), partial(_parse_window, name=n)) for n in WindowName},
    "limited windows": ("limited_windows", _parse_limited_windows),
    "formats": ("formats", _parse_list),
    "calendar": ("calendar", parse_calendar),
    "outbound countries": ("outbound_countries", lambda text: _parse_list(text.upper())),
    "inbound countries": ("inbound_countries", lambda text: _parse_list(text.upper())),
    "amendments": ("amendments", _parse_amendments),
}
_SPELLINGS = {
    "products": "schedule a",
    "logging": "intake logging",
    "reference": "agreement",
    "effective date": "effective",
    "acknowledgment": "acknowledgement",
    "partner code": "partner",
}
_REQUIRED = (
    "agreement",
    "schedule a",
    "serious",
    "non serious",
    "acknowledgement",
    "intake logging",
)


def _heading(cell: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", cell.lower()))
    return _SPELLINGS.get(words, words)


def _count_headings(cells: list[str]) -> int:
    return sum(_heading(cell) in _COLUMNS for cell in cells)


def _read_table(data: bytes, name: str) -> list[PrintedVersion]:
    sheet = read_delimited(data, name, _count_headings)
    rows = [
        (sheet.line(index), [plain(cell).strip() for cell in cells])
        for index, cells in enumerate(sheet.rows)
        if "".join(cells).strip() and not cells[0].lower().startswith("sep=")
    ]
    if not 1 < len(rows) <= MAX_VERSIONS + 1:
        raise BadInputError([Problem(name, f"must have 1 to {MAX_VERSIONS:,} rows of agreements")])
    problems = Problems(name)
    headings = _read_headings(*rows[0], problems)
    problems.raise_any()
    read = [(line, _read_row(line, cells, headings, problems)) for line, cells in rows[1:]]
    problems.raise_any()
    versions = []
    for line, values in read:
        about = [values.pop(field, "") for field in ("partner", "partner_name", "procedure")]
        versions.append(PrintedVersion(f"{name}, line {line}", Terms(**values), *about))
    return versions


def _read_headings(line: int, cells: list[str], problems: Problems) -> list[str]:
    headings = [_heading(cell) for cell in cells]
    for place, (cell, heading) in enumerate(zip(cells, headings, strict=True)):
        # A column that was passed over could hold a window.
        if cell and heading not in _COLUMNS:
            problems.add(line, f"{quoted(cell)} is not a heading. Use: {', '.join(_COLUMNS)}")
        elif cell and heading in headings[:place]:
            problems.add(line, f"{quoted(cell)} is the second column of its kind")
    for heading in _REQUIRED:
        if heading not in headings:
            problems.add(line, f"there is no '{heading}' column")
    return headings


def _read_row(
    line: int, cells: list[str], headings: list[str], problems: Problems
) -> dict[str, Any]:
    named = sum(map(bool, headings))
    given = {
        h: cell for h, cell in zip(headings, cells, strict=False) if cell not in ("", EMPTY_CELL)
    }
    if len(cells) < named or "" in given or any(cells[len(headings) :]):
        problems.add(line, f"has {len(cells)} cells for {named} headings: quote any with a comma")
        return {}
    for heading in _REQUIRED:
        if heading not in given:
            problems.add(line, "is empty", heading)
    return {
        _COLUMNS[heading][0]: problems.parse(_COLUMNS[heading][1], cell, line, heading)
        for heading, cell in given.items()
    }
