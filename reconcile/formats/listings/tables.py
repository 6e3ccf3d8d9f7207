"""Finds the tables in a sheet. Every row ends up in one table, or in the sheet's preamble."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice, zip_longest

from cxr_site.files.limits import MAX_TABLES
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.sheet import Sheet
from cxr_site.text import heading_key
from reconcile.formats.listings.block_names import blocks_named
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import field_named
from reconcile.formats.listings.layout import (
    band_of,
    filled,
    is_date,
    is_dated_case,
    is_label,
    looks_like_id,
    looks_like_record,
    says_no_cases,
)
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.titles import route_of
from reconcile.formats.vocabulary import meanings

# Far enough down for any title page. Below it, a line with a date is not tried as a header.
_OPENING_ROWS = 200
_DATED_CELL = re.compile(r"\0(?:\d{4}|\d\d?[-/. ]?\w|\w{3,9} \d\d?, )")


@dataclass(slots=True)
class Table:
    sheet: Sheet
    header: list[str]  # empty for the rows above a sheet's first header
    header_index: int = 0
    title: str = ""
    body: list[int] = field(default_factory=list)  # indexes into the sheet's rows
    header_rows: int = 0  # repeats included
    blank_rows: int = 0  # they are left out of the body
    band_columns: int = 0  # the last columns, whose values stand in bands above the rows
    # By place in the body, a person's reason for setting the line aside.
    taken_out: dict[int, str] = field(default_factory=dict, init=False)
    _columns: dict[int, list[str]] = field(default_factory=dict, init=False)

    @property
    def lines(self) -> int:
        return len(self.body) + self.header_rows + self.blank_rows

    def column(self, position: int) -> list[str]:
        """The cell of each line of the body."""
        if position not in self._columns:
            sheet = self.sheet
            rows = map(sheet.shown if sheet.inherited else sheet.rows.__getitem__, self.body)
            self._columns[position] = [row[position] if position < len(row) else "" for row in rows]
        return self._columns[position]

    def add_band_column(self, heading: str, cells: list[str]) -> None:
        self._columns[len(self.header)] = cells
        self.header = [*self.header, heading]
        self.band_columns += 1

    def first_record(self) -> int | None:
        """The first line that looks like a row of a listing, if any does."""
        return next((i for i in self.body if looks_like_record(self.sheet.rows[i])), None)

    def dated_cases(self) -> list[int]:
        """The first two lines with an id and a date. One alone may be the report's own."""
        if not self.header and self.lines < len(self.sheet.rows):
            return []  # these are the titles above a table
        return list(islice((i for i in self.body if is_dated_case(self.sheet.rows[i])), 2))


class HeaderFinder:
    """Knows a header by its headings: the usual ones, and those that mappings name."""

    def __init__(self, mappings: Iterable[ListingMapping] = ()) -> None:
        self._mapped = {
            heading_key(heading): name
            for mapping in mappings
            for name, heading in mapping.columns.items()
            if heading and not heading.startswith("#")
        }

    def count(self, cells: Sequence[str]) -> int:
        return len(self._fields(cells))

    def tables(self, sheet: Sheet, file: str) -> list[Table]:
        tables = [Table(sheet, [])]
        resume_at = 0
        for index, cells in enumerate(sheet.rows):
            if index < resume_at:
                continue
            if not any(cells) and index not in sheet.inherited:
                tables[-1].blank_rows += 1
            elif index > _OPENING_ROWS and _DATED_CELL.search("\0" + "\0".join(cells)):
                tables[-1].body.append(index)
            elif found := self._header_at(sheet, index):
                header, height = found
                resume_at = index + height
                _open_table(tables, header, index).header_rows += height
                if len(tables) > MAX_TABLES:
                    cause = f"has more than the limit of {MAX_TABLES:,} tables in one sheet"
                    raise BadInputError([Problem(file, cause)])
            else:
                tables[-1].body.append(index)
        return tables

    def _header_at(self, sheet: Sheet, index: int) -> tuple[list[str], int] | None:
        """The headings and the number of rows that they take."""
        if not any(sheet.rows[index]):
            return None
        upper = sheet.shown(index)
        fields = self._fields(upper)
        if fields and index + 1 < len(sheet.rows):
            lower = sheet.shown(index + 1)
            if not any(map(is_date, filled(lower))):
                # A heading that is merged across stands over each of its columns.
                pairs = list(zip_longest(upper, lower, fillvalue=""))
                tops = [top for top, _ in pairs]
                over: Iterable[str] = accumulate(tops, lambda left, own: own or left)
                both = [self._stacked(*pair, top) for pair, top in zip(pairs, over, strict=True)]
                is_merged = index + 1 in sheet.inherited and self.count(both) >= len(fields)
                gains = is_merged or self.count(both) > max(len(fields), self.count(lower))
                if gains and self._is_header(both):
                    return both, 2
        return (upper, 1) if self._is_header(upper) else None

    def _stacked(self, upper: str, lower: str, over: str) -> str:
        """One heading from a header of two rows: "Date" over "Sent", or "Dates" over "Day 0"."""
        if self._field(f"{upper} {lower}"):
            return f"{upper} {lower}".strip()
        if lower and not self._field(lower) and self._field(f"{over} {lower}"):
            return f"{over} {lower}"
        return upper if self._field(upper) and "yes" in meanings(lower) else lower or upper

    def _is_header(self, cells: Sequence[str]) -> bool:
        fields = self._fields(cells)
        names_a_case = fields & {Field.CASE, Field.WORLDWIDE_ID}
        if len(fields) < 2 or not (names_a_case or {Field.DATE, Field.TEXT} <= fields):
            return len(fields) > 3
        # "Reference: Q2, Date: 2026-07-01" is a line of criteria.
        return len(fields) > 3 or not any(map(is_date, filled(cells)))

    def _fields(self, cells: Sequence[str]) -> set[Field]:
        known = [(cell, name) for cell in cells if cell and (name := self._field(cell))]
        # In a row, "Serious", "Follow-up" and "Sent" are values.
        if len(known) > 1 and any(is_date(text) or looks_like_id(text) for text in filled(cells)):
            return {name for cell, name in known if not meanings(cell)}
        return {name for _, name in known}

    def _field(self, heading: str) -> Field | None:
        return (self._mapped and self._mapped.get(heading_key(heading))) or field_named(heading)


def table_by_shape(sheet: Sheet) -> list[Table] | None:
    """For a sheet with no known headings: its first widest line without a date is the header."""
    opening = [filled(cells) for cells in sheet.rows[:_OPENING_ROWS]]
    first_dated = next((i for i, row in enumerate(opening) if looks_like_record(row)), len(opening))
    widths = [0 if any(map(is_date, row)) else len(row) for row in opening[:first_dated]]
    if max(widths, default=0) < 2:
        return None
    index = widths.index(max(widths))
    body = list(range(index + 1, len(sheet.rows)))
    table = Table(sheet, sheet.rows[index], index, body=body, header_rows=1)
    return [Table(sheet, [], body=list(range(index))), table]


def _open_table(tables: list[Table], header: list[str], index: int) -> Table:
    """A header that is repeated, as at the top of each page, continues its table."""
    last = tables[-1]
    above = [cells for row in reversed(last.body[-3:]) if (cells := filled(last.sheet.rows[row]))]
    nearest = above[0] if above else []
    title = nearest[0] if len(nearest) == 1 else ""
    if not (last.header or blocks_named(title)):
        # The period, or who ran the report, may stand between a title and its table.
        lines = (cells[0] for cells in above if len(cells) == 1 and not is_label(cells[0]))
        title = next((line for line in lines if blocks_named(line) and any(route_of(line))), title)
    named = blocks_named(title)
    is_new = named and (named, route_of(title)) != (blocks_named(last.title), route_of(last.title))
    if _keys(header) != _keys(last.header) or is_new:
        if named and last.header and not says_no_cases(nearest):
            # The title is no stray line of the table above.
            last.body.remove(next(i for i in reversed(last.body) if filled(last.sheet.rows[i])))
            last.header_rows += 1
        tables.append(Table(last.sheet, header, index, title))
    else:
        _take_out_repeated_titles(last, tables[0].body[:_OPENING_ROWS])
    return tables[-1]


def _take_out_repeated_titles(table: Table, titles: list[int]) -> None:
    """The lines above the first header come again at the top of each page."""
    rows, start = table.sheet.rows, max(0, len(table.body) - len(titles))
    texts = {tuple(filled(rows[index])) for index in titles}
    # "Product: A" may be a band, which is in force until another.
    own = set(map(field_named, table.header))
    texts -= {
        text for text in texts if (band := band_of(list(text))) and field_named(band[0]) not in own
    }
    kept = [index for index in table.body[start:] if tuple(filled(rows[index])) not in texts]
    table.header_rows += len(table.body) - start - len(kept)
    table.body[start:] = kept


def _keys(header: Sequence[str]) -> str:
    return ",".join(map(heading_key, header)).rstrip(",")
