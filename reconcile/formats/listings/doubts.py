"""Checks on rows whose every cell could be read, but which may not be what they seem."""

import re
from datetime import date

from cxr_site.files.problems import quoted
from reconcile.engine.wording import counted
from reconcile.formats.listings.conventions import DATE_FIELDS, swapped_date
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.grid import Grid
from reconcile.formats.listings.layout import stated_total
from reconcile.formats.listings.table_problems import heading_at
from reconcile.formats.vocabulary import has_sign

_LETTER_OR_DIGIT = re.compile(r"\w")
_SHORT_DATE = re.compile(r"([2-9]\d)([-/.]) ?(\d\d?)\2 ?(\d\d)(?!\d)")
_FULL_DATE_LENGTH = 10


def check_rows(grid: Grid) -> None:
    _refuse_repeated_ids(grid)
    _refuse_a_cut_off_date(grid)
    _refuse_swapped_dates(grid)
    _refuse_dates_with_the_year_first(grid)
    rows = grid.rows()
    _warn_of_assumptions(grid, rows)
    _warn_of_hidden_rows(grid, rows)
    _warn_of_a_higher_total(grid, rows)
    _warn_of_like_rows(grid, rows)


def _refuse_repeated_ids(grid: Grid) -> None:
    ids = grid.values.get(Field.ID, [])
    firsts: dict[str, int] = {}
    for place in grid.rows() if len(set(ids)) < len(ids) else ():
        if (first := firsts.setdefault(ids[place], place)) != place:
            message = f"{quoted(ids[place])} is also the id on {grid.where(first)}"
            grid.refuse(place, message, Field.ID)


def _refuse_a_cut_off_date(grid: Grid) -> None:
    """2026-06-1 is a date, but not as the last word of a file whose other dates are longer."""
    if not (grid.sheet.ends_abruptly and any(grid.is_row[-1:])):
        return
    *others, last = grid.rows()
    for name in DATE_FIELDS:
        if grid.match.positions.get(name) == len(grid.sheet.rows[grid.body[last]]) - 1:
            cells, own = grid.cells[name], grid.written(name, last)
            shapes = {_shape(cell) for cell in {cells[place].strip() for place in others}}
            is_short = len(own) < _FULL_DATE_LENGTH and len(shapes) == 1
            if is_short and shapes.pop().startswith(_shape(own) + "0"):
                grid.refuse(last, f"the file seems to be cut off in the middle of {own}", name)


def _shape(text: str) -> str:
    return _LETTER_OR_DIGIT.sub("0", text)


def _refuse_swapped_dates(grid: Grid) -> None:
    names = [name for name in DATE_FIELDS if name in grid.cells and grid.sheet.epoch]
    swapped = swapped_date(
        {cell: day for name in names for cell, day in grid.readers[name].items()}
    )
    message = (
        f"the spreadsheet seems to have swapped day and month in {swapped}, since it left days "
        "after the 12th as text: use the export as it first was, or enter every date as YYYY-MM-DD"
    )
    for name in names if swapped else ():
        for place in grid.rows():
            if grid.cells[name][place] == swapped:
                grid.refuse(place, message, name)


def _refuse_dates_with_the_year_first(grid: Grid) -> None:
    """26/03/05 and 26/03/17 are hardly the 26th of March in two different years."""
    names = [name for name in DATE_FIELDS if name in grid.cells]
    cells = {
        cell for name in names for cell, day in grid.readers[name].items() if isinstance(day, date)
    }
    found = [_SHORT_DATE.match(cell.strip()) for cell in cells]
    firsts, months, lasts = ({int(each[at]) for each in found if each} for at in (1, 3, 4))
    if not (all(found) and len(lasts) > 1 and max(firsts) - min(firsts) < 2):
        return
    if len(months) == 1 or max(lasts) - min(lasts) > 1:
        message = "the dates seem to begin with the year: write it with four digits"
        for place in grid.rows():
            grid.refuse(place, message, names[0])


def _warn_of_assumptions(grid: Grid, rows: list[int]) -> None:
    for name, reader in grid.readers.items():
        firsts = {grid.cells[name][at]: at for at in reversed(rows)} if reader.warnings else {}
        for message, cells in reader.warnings.items():
            if places := [firsts[cell] for cell in cells if cell in firsts]:
                grid.warn(min(places), message, name)
    if (initial := grid.match.initial_receipt) is not None:
        own = grid.table.column(grid.match.positions[Field.DAY0])
        if places := [place for place in rows if own[place] != grid.cells[Field.DAY0][place]]:
            message = f'is blank, so day 0 is the "{heading_at(grid.table, initial)}"'
            grid.warn(
                places[0], f"{message} ({counted(len(places), 'such row')} in all)", Field.DAY0
            )


def _warn_of_hidden_rows(grid: Grid, rows: list[int]) -> None:
    if grid.sheet.hidden:
        message = "the sheet is hidden, and was read like any other"
        grid.problems.warn(message, grid.table.header_index)
    if hidden := [place for place in rows if grid.body[place] in grid.sheet.hidden_rows]:
        grid.warn(hidden[0], f"{counted(len(hidden), 'hidden row')} read like any other")
    if struck := [place for place in rows if grid.body[place] in grid.sheet.struck_rows]:
        message = f"is struck through, but still counts ({counted(len(struck), 'such row')} in all)"
        grid.warn(struck[0], f"{message}: set it aside or delete it if it should not")


def _warn_of_a_higher_total(grid: Grid, rows: list[int]) -> None:
    listed = len(rows) + len(grid.joined) + sum(map(len, grid.aside.values()))
    for place, is_row in enumerate([] if grid.refused else grid.is_row):
        if not is_row and (total := stated_total(grid.filled(place)) or 0) > listed:
            grid.warn(place, f"the total is {total}, but the table has {listed}")


def _warn_of_like_rows(grid: Grid, rows: list[int]) -> None:
    by_event = any(has_sign("reaction", heading) for heading in grid.table.header)
    if Field.CASE not in grid.values or (Field.ID in grid.values and not by_event):
        return
    if len(set(grid.values[Field.CASE])) == len(grid.body):
        return
    names = (Field.CASE, Field.VERSION, Field.DATE, Field.STATUS, Field.SEND_STATUS, Field.PARTNER)
    keys = list(zip(*(grid.values[name] for name in names if name in grid.values), strict=True))
    firsts = {keys[place]: place for place in reversed(rows)}
    if len(firsts) < len(rows):
        repeats = [place for place in rows if firsts[keys[place]] != place]
        grid.warn(
            repeats[0],
            f"repeats the case, version and date of {grid.where(firsts[keys[repeats[0]]])} "
            f"({counted(len(repeats), 'such row')} in all), and each counts as a row of its own: "
            "if the export has one row per event or product, make it one row per report",
        )
