"""A worksheet's rows, written as XML. XlsxWriter does the rest of the file.

Its own way with a cell is too slow for a large cycle. Only this module uses its private names.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from typing import Any
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

MOST_ROWS = 1_048_576
MOST_CHARACTERS = 32_767
CUT = " [cut: a cell holds no more]"
FIRST_DATE = date(1900, 3, 1)  # Excel has none before 1900, and miscounts its February
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
# What XML cannot hold is written as _xHHHH_, and so is the start of text that looks like that.
_CODED = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_PLAIN = re.compile("(?! )[-A-Za-z0-9 .,()/]{1,200}(?<! )")

_letters = cache(xl_col_to_name)


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    """One appearance, as a format for each kind of value."""

    text: Any
    number: Any
    day: Any
    moment: Any


class RowSheet(Worksheet):  # type: ignore[misc]
    """For a workbook in constant-memory mode. Rows must come from the top down."""

    def __init__(self) -> None:
        super().__init__()
        self._content = lru_cache(4096, typed=True)(_content)  # most values repeat

    def add_row(self, row: int, cells: Iterable[tuple[object, Look]], height: float = 0) -> None:
        if row >= MOST_ROWS:
            raise OverflowError(f"A sheet holds {MOST_ROWS:,} rows.")
        number, column = str(row + 1), 0
        parts = [f'<row r="{number}"' + (f' ht="{height}" customHeight="1">' if height else ">")]
        for column, (value, look) in enumerate(cells):
            if value is not None and value != "":
                parts.append(f'<c r="{_letters(column)}{number}" {self._content(value, look)}</c>')
        self.row_data_fh.write("".join(parts) + "</row>")
        self._check_dimensions(row, 0)
        self._check_dimensions(row, column)


def _content(value: object, look: Look) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return f's="{look.text._get_xf_index()}" t="inlineStr"><is><t>{value}</t></is>'
    if isinstance(value, bool):
        value = "Yes" if value else "No"
    elif isinstance(value, int):
        return _number(value, look.number)
    elif isinstance(value, datetime):
        return _number((value - _DAY_ZERO) / timedelta(days=1), look.moment)
    elif isinstance(value, date) and value >= FIRST_DATE:
        return _number((value - _DAY_ZERO.date()).days, look.day)
    text = str(value)
    if len(text) > MOST_CHARACTERS:
        text = text[: MOST_CHARACTERS - len(CUT)] + CUT
    text = escape(_CODED.sub(lambda match: f"_x{ord(match[0]):04X}_", text))
    space = ' xml:space="preserve"' if text != text.strip() else ""
    return f's="{look.text._get_xf_index()}" t="inlineStr"><is><t{space}>{text}</t></is>'


def _number(value: float, style: Any) -> str:
    return f's="{style._get_xf_index()}"><v>{value}</v>'
