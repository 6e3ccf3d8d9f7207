"""A grid of text, and the facts about it that its cells do not show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from cxr_site.files.limits import MAX_CELLS, MAX_ROWS
from cxr_site.files.problems import BadInputError, Problem

EPOCH_1900 = date(1899, 12, 30)
EPOCH_1904 = date(1904, 1, 1)
# Stands for a formula with no stored result, in the style of a spreadsheet's own error values.
UNCALCULATED = "#UNCALCULATED!"


@dataclass(slots=True, kw_only=True)
class Sheet:
    rows: list[list[str]]
    name: str = ""
    lines: Sequence[int] | None = None  # where each row starts, in a delimited text file
    separator: str = ""  # of such a file
    epoch: date | None = None  # day 0 of a workbook's serial dates
    hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    struck_rows: set[int] = field(default_factory=set)
    # By row and column: what a cell shows because it is merged with one above it.
    inherited: dict[int, dict[int, str]] = field(default_factory=dict)
    is_turned: bool = False  # its rows are the file's columns
    ends_abruptly: bool = False  # no line end follows the last row
    guessed_encoding: str = ""
    pages: Sequence[int] = ()  # the page of each row, in a PDF
    doubt: str = ""  # why a person must compare its rows with the file

    @property
    def is_delimited(self) -> bool:
        return self.lines is not None

    @property
    def unit(self) -> str:
        return "line" if self.is_delimited else "column" if self.is_turned else "row"

    def line(self, index: int) -> int:
        return index + 1 if self.lines is None else self.lines[index]

    def place(self, index: int) -> str:
        page = f"page {self.pages[index]}, " if self.pages else ""
        return f"{page}{self.unit} {self.line(index)}"

    def shown(self, index: int) -> list[str]:
        """A row as a person sees it, merged cells included."""
        cells = self.rows[index]
        if inherited := self.inherited.get(index):
            cells = cells + [""] * (max(inherited) + 1 - len(cells))
            for column, text in inherited.items():
                cells[column] = text
        return cells

    def merge_down(self, spans: Iterable[tuple[int, int, int]], where: str) -> None:
        """Each span is a first row, a last row and a column."""
        cells = 0
        for first, last, column in spans:
            if first < len(self.rows) and column < len(self.rows[first]):
                below = range(first + 1, min(last + 1, len(self.rows)))
                cells += len(below)
                check_extent(0, cells, where)
                for index in below:
                    # Some tools leave a value under a merge. It is the row's own, and is kept.
                    if not any(self.rows[index][column : column + 1]):
                        self.inherited.setdefault(index, {})[column] = self.rows[first][column]


def check_extent(rows: int, cells: int, where: str) -> None:
    if rows > MAX_ROWS:
        cause = f"has more than the limit of {MAX_ROWS:,} rows"
    elif cells > MAX_CELLS:
        cause = f"has more than the limit of {MAX_CELLS:,} cells"
    else:
        return
    raise BadInputError([Problem(where, f"{cause}: split it, or clear stray cells")])
