"""A file that pairs our case numbers with a partner's."""

import re
from collections.abc import Iterator

from cxr_site.files.limits import MAX_PROBLEMS
from cxr_site.files.problems import BadInputError, Problem, quoted
from cxr_site.files.sheets.sheet import Sheet
from cxr_site.text import squash
from reconcile.formats.listings.cleaning import cleaned, parse_id
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.file_kinds import open_file
from reconcile.formats.listings.headings import field_named
from reconcile.formats.listings.layout import filled, is_label, looks_like_id

_NUMBER_HEADING = re.compile(r"case|ref|\bid\b|number|\bno\b|ours?\b|theirs?\b|mcn|aer", re.I)
_SIDE_HEADING = re.compile(r"partner|local|mah|company", re.I)
_OTHER_HEADING = re.compile(r"date|status|version|serious|narrative|product|comment", re.I)
_TWO_COLUMNS = "needs two columns of case numbers, headed for example Our Case and Partner Case"


def read_cross_references(data: bytes, name: str) -> tuple[tuple[str, str], ...]:
    """Pairs of numbers for one case. Raises BadInputError."""
    sheets = open_file(data, name, lambda cells: len(_number_columns(cells)))
    problems: list[Problem] = []
    places: dict[tuple[str, str], str] = {}
    tables = [] if isinstance(sheets, str) else [(sheet, _start(sheet)) for sheet in sheets]
    for sheet, start in tables:
        where = f"{name}, sheet {sheet.name}" if sheet.name else name
        if start:
            for pair, place in _pairs(sheet, *start, where, problems):
                places.setdefault(pair, place)
        elif any(sum(map(looks_like_id, filled(cells))) > 1 for cells in sheet.rows):
            problems.append(Problem(where, _TWO_COLUMNS))
    if not problems and not any(start for _, start in tables):
        problems.append(Problem(name, _TWO_COLUMNS))
    problems += _conflicts(places)
    if problems:
        raise BadInputError(problems[:MAX_PROBLEMS])
    return tuple(places)


def _number_columns(cells: list[str]) -> list[int]:
    headings = {
        position: cell.replace("_", " ")
        for position, cell in enumerate(cells)
        if cell.strip() and not (looks_like_id(cell.strip()) or _OTHER_HEADING.search(cell))
    }
    known = [at for at, heading in headings.items() if field_named(heading) is Field.CASE]
    numbers = [
        at
        for at, heading in headings.items()
        if _NUMBER_HEADING.search(heading) or field_named(heading) is Field.WORLDWIDE_ID
    ]
    sides = [at for at, heading in headings.items() if _SIDE_HEADING.search(heading)]
    choices = (known, sorted({*known, *numbers}), sorted({*known, *numbers, *sides}))
    return next((columns for columns in choices if len(columns) > 1), [])


def _start(sheet: Sheet) -> tuple[int, list[int]] | None:
    """The first row of pairs, and their two columns. A bare list of pairs needs no headings."""
    for index, cells in enumerate(sheet.rows):
        if columns := _number_columns(cells):
            return (index + 1, columns) if len(columns) == 2 else None
        texts = filled(cells)
        if len(texts) > 1 and any(map(looks_like_id, texts)) and not is_label(texts[0]):
            columns = [position for position, cell in enumerate(cells) if cell.strip()]
            return (index, columns) if len(columns) == 2 else None
    return None


def _pairs(
    sheet: Sheet, first: int, columns: list[int], name: str, problems: list[Problem]
) -> Iterator[tuple[tuple[str, str], str]]:
    for index in range(first, len(sheet.rows)):
        cells, where = sheet.shown(index), f"{name}, {sheet.place(index)}"
        texts = filled(cells)
        if not texts or is_label(texts[0]) or (first and cells == sheet.rows[first - 1]):
            continue
        try:
            one, other = (parse_id(cleaned("".join(cells[at : at + 1]))) for at in columns)
        except ValueError as error:
            problems.append(Problem(where, str(error)))
            continue
        if one and other:
            yield (one, other), where
        else:
            problems.append(Problem(where, "needs both case numbers: fill it in, or remove it"))


def _conflicts(places: dict[tuple[str, str], str]) -> Iterator[Problem]:
    """One number for two cases would let the acknowledgement of one clear the other."""
    for side in (0, 1):
        firsts: dict[str, tuple[str, str]] = {}
        for pair, where in places.items():
            first = firsts.setdefault(squash(pair[side]), pair)
            if squash(first[1 - side]) != squash(pair[1 - side]):
                message = f"{quoted(pair[side])} is already paired with {quoted(first[1 - side])}"
                yield Problem(where, f"{message}, at {places[first]}: keep one of the two")
