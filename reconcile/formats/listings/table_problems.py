"""Collects the problems of one table, each with its file, row and column."""

from dataclasses import replace
from typing import Literal

from cxr_site.files.limits import MAX_PROBLEMS
from reconcile.formats.listings.cleaning import one_line
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import Match
from reconcile.formats.listings.listing import ListingProblem
from reconcile.formats.listings.tables import Table

_LONGEST_HEADING = 100


def heading_at(table: Table, position: int) -> str:
    heading = one_line(table.header[position][:_LONGEST_HEADING])
    return "".join(filter(str.isprintable, heading)) or f"column {position + 1}"


class TableProblems:
    def __init__(self, file: str, table: Table, match: Match) -> None:
        self.name = f"{file}, sheet {table.sheet.name}" if table.sheet.name else file
        self._table = table
        self._match = match
        self._errors: list[ListingProblem] = []
        self._warnings: list[ListingProblem] = []
        self._has_asked = False

    @property
    def has_errors(self) -> bool:
        return bool(self._errors)

    @property
    def is_full(self) -> bool:
        return len(self._errors) >= MAX_PROBLEMS

    def error(
        self,
        message: str,
        index: int,
        field: Field | None = None,
        value: str | None = None,
        position: int | None = None,
    ) -> None:
        if not self.is_full:
            self._errors.append(self._problem(message, "error", index, field, value, position))

    def ask_once(self, message: str, index: int, field: Field) -> None:
        """For an error with one answer for the whole file, however many cells it stops."""
        if not self._has_asked:
            self.error(message, index, field)
        self._has_asked = True

    def warn(self, message: str, index: int, field: Field | None = None) -> None:
        if len(self._warnings) < MAX_PROBLEMS:
            self._warnings.append(self._problem(message, "warning", index, field, None))

    def warn_of_headings(self, message: str, field: Field | None = None) -> None:
        problem = self._problem(message, "warning", self._table.header_index, field, None)
        self._warnings.append(replace(problem, is_of_headings=True))

    def all(self) -> tuple[ListingProblem, ...]:
        more = ListingProblem(self.name, f"only the first {MAX_PROBLEMS:,} errors are listed")
        return (*self._errors, *([more] if self.is_full else []), *self._warnings)

    def _problem(
        self,
        message: str,
        severity: Literal["error", "warning"],
        index: int,
        field: Field | None,
        value: str | None,
        position: int | None = None,
    ) -> ListingProblem:
        sheet, positions = self._table.sheet, self._match.positions
        where = f"{self.name}, {sheet.place(index)}"
        if field is not None and field in positions:
            where += (
                f", {heading_at(self._table, positions[field] if position is None else position)}"
            )
        return ListingProblem(where, message, severity, sheet.line(index), field, value)
