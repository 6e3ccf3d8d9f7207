"""CSV and TSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from cxr_site.files.decoding import decode_assuming, without_nul_padding
from cxr_site.files.limits import MAX_COLUMNS, MAX_FILE_BYTES
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.sheet import Sheet, check_extent

_SEPARATORS = ",;\t|"
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.I)
_LINE_END = re.compile(r"\r\n|\r|\n")
_DATE_LIKE = re.compile(
    r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d{8}|[3-6]\d{4}\b"
    r"|\d\d?[-. ]{0,2}[^\W\d]{3,9}[-., ]{0,2}\d\d|[^\W\d]{3,9}\.? \d\d?,? \d{4}"
)
# A last line of our own: if the parser does not hand it back as a row, a quote swallowed it.
_END = "\0"

# The default is 128 kB, which a narrative can exceed.
csv.field_size_limit(MAX_FILE_BYTES)


def read_delimited(
    data: bytes, name: str, count_headings: Callable[[list[str]], int], encoding: str | None = None
) -> Sheet:
    """The separator is the one under which some line has the most headings."""
    check_extent(max(data.count(b"\n"), data.count(b"\r")) - 1, 0, name)
    data = without_nul_padding(data)
    text, assumed = decode_assuming(data, name, encoding)
    separator = _separator(text, count_headings)
    check_extent(0, text.count(separator), name)

    reader = csv.reader(chain(_lines(text), [_END]), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    lines: list[int] = []
    line = 1
    for cells in reader:
        if len(cells) > MAX_COLUMNS:
            cause = f"has more than the limit of {MAX_COLUMNS:,} columns"
            raise BadInputError([Problem(f"{name}, line {line}", cause)])
        if reader.line_num > line:
            _check_quotes(cells, line, separator, name)
        rows.append(cells)
        lines.append(line)
        line = reader.line_num + 1
    return Sheet(
        rows=rows[:-1],
        lines=lines,
        separator=separator,
        ends_abruptly=not text.endswith(("\n", "\r", '"')),
        guessed_encoding=assumed,
    )


def _lines(text: str) -> Iterator[str]:
    # Exports that were joined end to end each bring their own byte order mark.
    return io.StringIO(text.replace("\ufeff", ""), newline="")


def _separator(text: str, count_headings: Callable[[list[str]], int]) -> str:
    hint = _HINT.match(text)
    if hint and hint[1] not in '"\r ':
        return hint[1]
    opening = list(islice(_lines(text[:200_000]), 200))

    def merit(separator: str) -> tuple[int, int]:
        rows = csv.reader(opening, delimiter=separator, skipinitialspace=True)
        headings = max((count_headings(cells) for cells in rows if len(cells) > 1), default=0)
        return headings if headings > 1 else 0, sum(line.count(separator) for line in opening)

    return max(_SEPARATORS, key=merit)


def _check_quotes(cells: list[str], line: int, separator: str, name: str) -> None:
    """Refuses a quote that is never closed, or that a stray one closes some rows further down."""
    dated = _dated(cells)
    for column, cell in enumerate(cells):
        first, *further = (text.split(separator) for text in _LINE_END.split(cell))
        has_a_row = any(len(row) > 1 and dated & _dated(row) for row in further)
        if further and not has_a_row:
            # The dates may stand after the quote. Without it, would these be two like rows?
            first, last = cells[:column] + first, further[-1] + cells[column + 1 :]
            are_whole = min(len(first), len(last)) >= len(cells)
            has_a_row = are_whole and bool(_dated(first) & _dated(last))
        if has_a_row or cell.endswith(_END):
            cause = 'a quote (") opens here and is not closed on its row: close it or remove it'
            raise BadInputError([Problem(f"{name}, line {line}", cause)])
        line += len(further)


def _dated(cells: list[str]) -> set[int]:
    return {column for column, cell in enumerate(cells) if _DATE_LIKE.match(cell.strip(' "'))}
