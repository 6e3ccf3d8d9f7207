"""Reads a pack's text. Every line is read or reported: none is skipped."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any, NamedTuple

from agreements.contract.pack_header import BLOCK_TITLE, TITLE, is_title, parse_header
from agreements.contract.pack_lines import NEEDS_EXTENDED, Line, Problems, lines_of, too_many_rows
from agreements.contract.pack_terms import parse_terms
from agreements.contract.procedures import BASE, OPTIONAL_BLOCKS, Block
from cxr_site.files.limits import MAX_ROWS
from cxr_site.files.problems import BadInputError, Problem
from reconcile.engine.records import Pack, Row
from reconcile.formats.pack_columns import BLOCK_NUMBERS, BLOCK_TITLES, NOT_GIVEN
from reconcile.formats.pack_notes import parse_notes
from reconcile.formats.pack_tables import parse_table

_AGREEMENT = 1
_OPENING_BYTES = 2000
_TITLE_LINE = re.compile(rb"\n==[ \t]*([0-9]{1,4})\.")
_NO_ROW = re.compile(rb"\n(?=[-= \t\r\f]*+(?:\(none\)|\(not given\))?[ \t\r]*+(?:\n|\Z))", re.I)


class _Section(NamedTuple):
    title: Line
    lines: list[Line]


def read_pack(data: bytes, name: str, *, replaced: Collection[Block] = ()) -> Pack:
    """Raises BadInputError with all the file's errors. It may leave out `replaced` blocks."""
    if data.count(b"\n") > MAX_ROWS and rows_in_pack(data) > MAX_ROWS:
        raise too_many_rows(name)
    lines = lines_of(data, name)
    problems = Problems(name)
    header, sections = _sections(lines, problems)
    if not sections and not any(is_title(line.text) for line in header[:10]):
        cause = f"is not a pack, which starts with '{TITLE}'" if lines else "is empty"
        raise BadInputError([Problem(f"{name}, line 1", cause)])

    values = parse_header(header, problems)
    extended = values.get("procedure") != BASE
    if agreement := sections.get(_AGREEMENT):
        values["terms"] = parse_terms(*agreement, extended, problems)
    else:
        problems.add(lines[-1].number, _absent(_AGREEMENT, "EXCHANGE AGREEMENT"))
    values["given"] = ()
    first_lines: dict[str, int] = {}
    for block, number in BLOCK_NUMBERS.items():
        if section := sections.get(number):
            _parse_block(block, section, extended, values, first_lines, problems)
        elif block not in OPTIONAL_BLOCKS and block not in replaced:
            problems.add(lines[-1].number, _absent(number, BLOCK_TITLES[block]))
    if len(first_lines) > MAX_ROWS:
        raise too_many_rows(name)
    problems.raise_any()
    return Pack(**values)


def is_a_pack(data: bytes) -> bool:
    """In UTF-16 too. `read_pack` then says what else is wrong with it."""
    opening = data[:_OPENING_BYTES].replace(b"\0", b"").decode("ascii", "replace")
    return TITLE in " ".join(opening.replace("\ufffd", " ").upper().split())


def rows_in_pack(data: bytes) -> int:
    """The rows of its tables, counted without the memory that reading them takes."""
    data = data.replace(b"\0", b"")
    titles = list(islice(_TITLE_LINE.finditer(data), 2 * len(Block)))
    ends = [*(title.start() for title in titles), len(data)][1:]
    rows = 0
    for title, end in zip(titles, ends, strict=True):
        if int(title[1]) not in (_AGREEMENT, BLOCK_NUMBERS[Block.NOTES]):
            others = sum(1 for _ in islice(_NO_ROW.finditer(data, title.end(), end), 3 * MAX_ROWS))
            rows += max(0, data.count(b"\n", title.end(), end) - others - 1)
    return rows


def _absent(number: int, title: str) -> str:
    return f"the file ends with no block '== {number}. {title} ==': it may have been cut off"


def _sections(lines: Sequence[Line], problems: Problems) -> tuple[list[Line], dict[int, _Section]]:
    header: list[Line] = []
    sections: dict[int, _Section] = {}
    current = header
    for line in lines:
        if line.text[0] != "=" or not (title := BLOCK_TITLE.match(line.text)):
            current.append(line)
            continue
        number, current = int(title[1]), []
        if number in sections:
            problems.add(
                line.number, f"block {number} began on line {sections[number].title.number}"
            )
        elif number != _AGREEMENT and number not in BLOCK_NUMBERS.values():
            problems.add(line.number, f"a pack has no block {number}")
        else:
            sections[number] = _Section(line, current)
            if (meant := _number_of(line.text[title.end() :])) not in (None, number):
                problems.add(line.number, f"this is the title of block {meant}, not of {number}")
    return header, sections


def _number_of(title: str) -> int | None:
    """Blocks go by their numbers, so a listing under the wrong one would pass for another."""
    words = " ".join(title[:200].upper().split())
    named = (block for block, name in BLOCK_TITLES.items() if words.startswith(name))
    return next((BLOCK_NUMBERS[block] for block in named if block in OPTIONAL_BLOCKS), None)


def _parse_block(
    block: Block,
    section: _Section,
    extended: bool,
    values: dict[str, Any],
    first_lines: dict[str, int],
    problems: Problems,
) -> None:
    title, lines = section
    if block is Block.NOTES:
        values["notes"] = parse_notes(title, lines, problems)
        return
    if block in OPTIONAL_BLOCKS:
        if not extended:
            problems.add(title.number, f"block {BLOCK_NUMBERS[block]} {NEEDS_EXTENDED}")
        if not lines or lines[0].text.strip().lower() != NOT_GIVEN:
            values["given"] += (block,)
        elif not (lines := lines[1:]):
            return
    rows, numbers = parse_table(block, title, lines, extended, problems)
    values[block.attribute] = rows
    _check_ids(rows, numbers, first_lines, problems)


def _check_ids(
    rows: Sequence[Row], numbers: Sequence[int], first_lines: dict[str, int], problems: Problems
) -> None:
    for row, number in zip(rows, numbers, strict=True):
        first = first_lines.setdefault(row.id, number)
        # An id that could not be read is not a string, and has been reported.
        if first != number and isinstance(row.id, str):
            problems.add(number, f"the row id {row.id} is repeated from line {first}")
