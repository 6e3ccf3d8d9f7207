"""One table while it is read: its cells and values by field, and which lines are still rows."""

from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import Any

from reconcile.engine.records import Seriousness, Unsent
from reconcile.formats.listings.cells import ColumnReader, Conventions, Refusal
from reconcile.formats.listings.cleaning import cleaned
from reconcile.formats.listings.conventions import Matched, cells_of
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.layout import filled
from reconcile.formats.listings.row_ids import block_of_id
from reconcile.formats.listings.statuses import says_fatal
from reconcile.formats.listings.table_problems import TableProblems
from reconcile.formats.vocabulary import has_sign

SERIOUSNESS_FIELDS = {Field.SERIOUSNESS, Field.FATAL, Field.CRITERION}

_LONGEST_KEPT_CELL = 200
_WORST_FIRST = (
    *Seriousness,
    *Unsent,
    *("receipt", "skipped", "report", "ack"),
    *("rejected", "none", "unsaid", "accepted", "sent", None),
)
_RANKS = {value: rank for rank, value in enumerate(_WORST_FIRST)}


def worse(one: Any, other: Any) -> Any:
    """Of two values of a combined field. A refusal is the worst."""
    return one if _RANKS.get(one, -1) <= _RANKS.get(other, -1) else other


def _graver(one: Any, other: Any) -> Any:
    """Nothing that another column means can add to a death."""
    return Seriousness.FATAL if Seriousness.FATAL in (one, other) else worse(one, other)


def _worse_status(one: Any, other: Any) -> Any:
    return other if one is True or (isinstance(other, Refusal) and one is not None) else one


_COMBINED_BY = {Field.STATUS: _worse_status, Field.LOG_STATUS: _worse_status, Field.FATAL: _graver}


class Grid:
    """A `place` is a line's position in the table's body, and in every list here."""

    def __init__(self, file: str, matched: Matched, conventions: Conventions) -> None:
        self.table, self.match, self.mapping = matched
        self.sheet, self.body, self.block = self.table.sheet, self.table.body, self.match.block
        self.problems = TableProblems(file, self.table, self.match)
        self.cells = {name: cells_of(self.table, self.match, name) for name in self.match.positions}
        if Field.ID in self.cells and not self._has_row_ids():
            del self.cells[Field.ID], self.match.positions[Field.ID]
        self._conventions = conventions
        self.readers = {name: self.reader(name, self.match.positions[name]) for name in self.cells}
        self.values = {name: self.readers[name].read(cells) for name, cells in self.cells.items()}
        for position, name in self.match.further.items():
            self._add_column(position, name)
        self.aside: dict[str, list[int]] = {}  # by reason
        self.joined: list[int] = []
        self.ragged = self._ragged_lines() if self.sheet.is_delimited else set()
        self.is_row = [True] * len(self.body)
        self.refused: list[int] = []

    def reader(self, field: Field, position: int) -> ColumnReader:
        kind = self.match.kinds[position] if self.match.kinds else ""
        if (
            not kind
            and field is Field.FATAL
            and any(map(says_fatal, set(self.table.column(position))))
        ):
            # Of reactions and remarks, all but "Death" say nothing. Other columns are outcomes.
            heading = self.table.header[position]
            is_prose = has_sign("clinical", heading) or has_sign("remark", heading)
            kind = "prose" if is_prose else "outcome"
        epoch = self.sheet.epoch
        return ColumnReader(field, self.block, self.mapping, self._conventions, epoch, kind)

    def set_aside(self, place: int, reason: str) -> None:
        self.is_row[place] = False
        self.aside.setdefault(reason, []).append(place)

    def join(self, place: int, first: int) -> None:
        """Makes a line part of an earlier one's row, which is as serious as either."""
        for name in SERIOUSNESS_FIELDS & self.values.keys():
            if self.written(name, place) or name is not Field.SERIOUSNESS:
                values = self.values[name]
                values[first] = worse(values[first], values[place])
        self.is_row[place] = False
        self.joined.append(place)

    def rows(self) -> list[int]:
        return list(compress(range(len(self.body)), self.is_row))

    def filled(self, place: int) -> list[str]:
        return filled(self.sheet.shown(self.body[place]))

    def written(self, field: Field, place: int, position: int | None = None) -> str:
        cells = self.cells.get(field) if position is None else self.table.column(position)
        return cleaned(cells[place][:_LONGEST_KEPT_CELL]) if cells else ""

    def where(self, place: int) -> str:
        return self.sheet.place(self.body[place])

    def refuse(self, place: int, message: str, field: Field | None = None) -> None:
        self.problems.error(message, self.body[place], field)
        self.is_row[place] = False
        self.refused.append(place)

    def warn(self, place: int, message: str, field: Field | None = None) -> None:
        self.problems.warn(message, self.body[place], field)

    def _add_column(self, position: int, name: Field) -> None:
        reader = self.reader(name, position)
        values = [
            replace(value, position=position) if isinstance(value, Refusal) else value
            for value in reader.read(self.table.column(position))
        ]
        combine = _COMBINED_BY.get(name, worse)
        self.values[name] = list(map(combine, self.values[name], values))

    def _has_row_ids(self) -> bool:
        """A column headed only "ID" may number lines or batches instead."""
        if self.match.is_exact(Field.ID):
            return True
        dates = self.cells.get(Field.DATE) or self.cells.get(Field.DAY0) or []
        ids = [cell.strip() for cell in compress(self.cells[Field.ID], dates)]
        blocks = set(map(block_of_id, ids))
        are_names = len(set(ids) - {""}) == len(ids) and not all(map(str.isdigit, ids))
        return self.block in blocks or (blocks == {None} and are_names)

    def _ragged_lines(self) -> set[int]:
        """Lines in which a separator inside a value has pushed the rest to the right."""
        rows, width = self.sheet.rows, len(self.table.header) - self.table.band_columns
        long = {at: rows[index] for at, index in enumerate(self.body) if len(rows[index]) > width}
        if not long:
            return set()
        ((usual, _),) = Counter(len(rows[index]) for index in self.body).most_common(1)
        # A value pushed into an unneeded last column leaves only a blank beyond the headings.
        last = width - (width - 1 not in self.match.used)
        return {
            place
            for place, cells in long.items()
            if filled(cells[width if len(cells) == usual else last :])
        }
