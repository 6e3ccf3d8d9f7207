"""Reads one of a pack's tables. It goes column by column, so each distinct cell is parsed once."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from itertools import islice, repeat
from typing import Any

from agreements.contract.pack_lines import (
    EMPTY_CELL,
    NEEDS_EXTENDED,
    NONE,
    Line,
    Problems,
    cells_of,
    says_none,
    with_single_tabs,
)
from agreements.contract.procedures import Block
from cxr_site.files.problems import quoted
from reconcile.engine.records import FOLLOW_UP, NULLIFICATION, Row, Seriousness, Unsent
from reconcile.formats.pack_columns import COLUMNS, REQUIRED, Column, row_type

_RULE = re.compile(r"[-= \t]*[-=]{3}[-= \t]*")
_LONGEST_RULE = 500
_REFUSED = object()


def parse_table(
    block: Block, title: Line, lines: Sequence[Line], extended: bool, problems: Problems
) -> tuple[tuple[Row, ...], list[int]]:
    """The rows, and the line of each. A row with a bad cell holds a placeholder there."""
    # A rule may stand above the headings and below them.
    lines = [*(line for line in lines[:3] if not _is_rule(line.text)), *lines[3:]]
    if len(lines) == 1 and says_none(lines[0].text):
        return (), []
    if not lines:
        problems.add(title.number, f"the block is cut off: an empty one reads {NONE}")
        return (), []
    heading, *body = lines
    columns = _columns(block, heading, extended, problems)
    if columns is None or (len(body) == 1 and says_none(body[0].text)):
        return (), []
    if all(_is_rule(text) or cells_of(text) == cells_of(heading.text) for _, text in body):
        problems.add(heading.number, f"no row follows the headings: an empty block reads {NONE}")
        return (), []

    numbers, table = _split(heading, body, problems)
    if not numbers:
        return (), []
    parsed: dict[str, Iterable[Any]] = {c.field: repeat(c.empty) for c in COLUMNS[block]}
    for column, cells in zip(_allowing_no_product(columns, table), table, strict=True):
        parsed[column.field] = _parse_column(block, column, cells, numbers, extended, problems)
    if block is Block.ELIGIBLE:
        parsed["date"] = parsed["day0"]
    elif block is Block.OUTBOUND:
        _fill_in_unsent(parsed, len(numbers))
    elif block in (Block.PARTNER_SENT, Block.PARTNER_RECEIVED):
        _fill_in_what_is_lacking(parsed)
    parsed["source"] = [f"line {number}" for number in numbers]
    return _rows(row_type(block), parsed, len(numbers)), numbers


def _rows(kind: type[Row], columns: dict[str, Iterable[Any]], count: int) -> tuple[Row, ...]:
    """Fills the slots column by column: a frozen row's `__init__` takes three times as long."""
    rows = tuple(map(object.__new__, repeat(kind, count)))
    for field in fields(kind):
        values = columns.get(field.name, repeat(field.default))
        deque(map(getattr(kind, field.name).__set__, rows, values), maxlen=0)
    return rows


def _allowing_no_product(columns: Sequence[Column], table: Sequence[Sequence[str]]) -> list[Column]:
    """A nullification need name none."""
    cells = {column.field: each for column, each in zip(columns, table, strict=True)}
    if EMPTY_CELL in cells.get("products", ()) and "version" in cells:
        rows = zip(cells["products"], cells["version"], strict=True)
        if all(version.upper() == NULLIFICATION for name, version in rows if name == EMPTY_CELL):
            return [replace(c, empty=()) if c.field == "products" else c for c in columns]
    return list(columns)


def _fill_in_unsent(parsed: dict[str, Iterable[Any]], count: int) -> None:
    """E-8: a row with no date sent is unsent, and repeats its DAY 0."""
    if None in (dates := parsed["date"]):
        statuses = zip(dates, islice(parsed["unsent"], count), strict=True)
        parsed["unsent"] = [said or (None if sent else Unsent.NO_DATE) for sent, said in statuses]
        parsed["date"] = [sent or day0 for sent, day0 in zip(dates, parsed["day0"], strict=True)]


def _fill_in_what_is_lacking(parsed: dict[str, Iterable[Any]]) -> None:
    """E-11: a partner's row has stand-ins for a seriousness or DAY 0 that it does not give."""
    rows = list(zip(parsed["date"], parsed["seriousness"], parsed["day0"], strict=False))
    parsed["seriousness"] = [tier or Seriousness.SERIOUS for _, tier, _ in rows]
    parsed["day0"] = [day0 or dated for dated, _, day0 in rows]
    parsed["lacks"] = [
        ("seriousness",) * (tier is None) + ("day0",) * (day0 is None) for _, tier, day0 in rows
    ]


def _needs_extended(block: Block, column: Column, value: object) -> bool:
    if column.field == "version":
        return value == FOLLOW_UP or (not value and block is Block.LOG)
    return value is Seriousness.FATAL or (column.field == "date" and value is None)


def _columns(
    block: Block, heading: Line, extended: bool, problems: Problems
) -> list[Column] | None:
    known = {
        _simplified(name): column
        for column in COLUMNS[block]
        for name in (column.heading, *column.also_called)
    }
    cells = cells_of(heading.text)
    columns = [known[name] for name in map(_simplified, cells) if name in known]
    required = [column.heading for column in COLUMNS[block] if not column.optional]
    present = [column.heading for column in columns]
    if len(columns) < 2:
        causes = [f"expected the headings {', '.join(required)}, two or more spaces apart"]
    else:
        causes = [
            *(f"{quoted(c)} is not a column here" for c in cells if _simplified(c) not in known),
            *(f"there is no {name} column" for name in required if name not in present),
            *(f"there are two {n} columns" for n in dict.fromkeys(present) if present.count(n) > 1),
            *(f"{c.heading} {NEEDS_EXTENDED}" for c in columns if c.extended and not extended),
        ]
    for cause in causes:
        problems.add(heading.number, cause)
    return None if causes else columns


def _simplified(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading.upper())


def _split(
    heading: Line, body: Sequence[Line], problems: Problems
) -> tuple[list[int], list[list[str]]]:
    """The line of each row, and the cells of each column."""
    headings, *rows = with_single_tabs(
        "\n".join([line.text.lstrip() for line in (heading, *body)])
    ).split("\n")
    tabs = headings.count("\t")
    numbers, kept = [], []
    for (number, text), row in zip(body, rows, strict=True):
        if row == headings or (row[-1] in "-=" and _is_rule(row)):
            continue
        if row.count("\t") != tabs == text.count("\t"):
            # A spreadsheet leaves an empty cell between two tabs.
            row = "\t".join(cell.strip() or EMPTY_CELL for cell in text.split("\t"))
        if row.count("\t") == tabs:
            numbers.append(number)
            kept.append(row)
        else:
            problems.add(
                number,
                f"{quoted(text.strip())} has {len(cells_of(text))} cells, not {tabs + 1}: "
                f"put two spaces between cells, and {EMPTY_CELL} in an empty one",
            )
    cells = "\t".join(kept).split("\t")
    return numbers, [cells[place :: tabs + 1] for place in range(tabs + 1)]


def _is_rule(text: str) -> bool:
    return len(text) < _LONGEST_RULE and bool(_RULE.fullmatch(text))


def _parse_column(
    block: Block,
    column: Column,
    cells: Sequence[str],
    numbers: Sequence[int],
    extended: bool,
    problems: Problems,
) -> Sequence[Any]:
    if column.needs_no_parsing and column.needs_no_parsing(cells):
        return cells
    known: dict[str, Any] = dict.fromkeys(cells, _REFUSED)
    causes = {}
    for cell in known:
        try:
            if cell != EMPTY_CELL:
                known[cell] = column.parse(cell)
            elif column.empty is REQUIRED:
                raise ValueError("is empty")
            else:
                known[cell] = column.empty
            if not extended and _needs_extended(block, column, known[cell]):
                said = "is empty, which" if cell == EMPTY_CELL else known[cell]
                raise ValueError(f"{said} {NEEDS_EXTENDED}")
        except ValueError as error:
            causes[cell] = str(error)
    if causes:
        for number, cell in zip(numbers, cells, strict=True):
            if cell in causes:
                problems.add(number, causes[cell], column.heading)
    return list(map(known.__getitem__, cells))
