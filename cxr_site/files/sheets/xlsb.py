"""Binary workbooks (XLSB), from the records of [MS-XLSB].

Calamine gives no number formats, errors or hidden rows, and lays a sheet out in full, so that one
stray cell can abort the process. The search for those would already be this reader.
"""

import posixpath
import re
import struct
from collections.abc import Iterator
from datetime import timedelta

from cxr_site.files.archives import Archive
from cxr_site.files.limits import MAX_COLUMNS, MAX_XLSB_BYTES
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.cell_text import cell_text, restyle_for, shows_a_date
from cxr_site.files.sheets.sheet import EPOCH_1900, EPOCH_1904, Sheet, check_extent
from cxr_site.files.xml_tree import decode_markup, parse_xml

_ROW, _BLANK, _RK, _ERROR, _BOOLEAN, _REAL, _STRING, _SHARED = range(8)
_STRING_ITEM, _FONT, _FORMAT, _STYLE, _RICH_STRING = 19, 43, 44, 47, 62
_END_OF_ROWS, _PROPERTIES, _SHEET, _MERGE, _CELL_STYLES = 146, 153, 156, 176, 617
_FORMULAS = {8: _STRING, 9: _REAL, 10: _BOOLEAN, 11: _ERROR}
_SHORT = range(12, 19)  # as _BLANK to _SHARED, in the column after the last cell's
_BUILT_IN_FORMATS = {17: "mmm-yy"} | dict.fromkeys(
    (14, 15, 16, 22, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"
)
_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_HEAD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")


def read_xlsb(archive: Archive) -> list[Sheet]:
    if archive.size > MAX_XLSB_BYTES:
        cause = f"unpacks to more than the limit of {MAX_XLSB_BYTES // 2**20} MB for XLSB"
        raise BadInputError([Problem(archive.name, f"{cause}: save it as XLSX or CSV")])
    try:
        return list(_Workbook(archive).sheets())
    except (struct.error, LookupError, ValueError) as error:
        cause = "is a damaged workbook: open it in a spreadsheet program and save it again"
        raise BadInputError([Problem(archive.name, cause)]) from error


class _Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._epoch = EPOCH_1900
        self._cells = self._rows = 0
        items = self._records("xl/sharedstrings.bin")
        self._strings = [_string(body, 1)[0] for kind, body in items if kind == _STRING_ITEM]
        self._styles = list(self._read_styles()) or [("", False)]

    def sheets(self) -> Iterator[Sheet]:
        name = self._archive.name
        links = self._archive.read(self._archive.members["xl/_rels/workbook.bin.rels"])
        targets = {
            link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.get("Target", "")))[1:]
            for link in parse_xml(decode_markup(links, name), name)
        }
        for kind, body in self._records("xl/workbook.bin"):
            if kind == _PROPERTIES and body[0] & 1:
                self._epoch = EPOCH_1904
            elif kind == _SHEET:
                link, end = _string(body, 8)
                sheet = Sheet(rows=[], name=_string(body, end)[0], epoch=self._epoch)
                sheet.hidden = bool(body[0])
                if "worksheets/" in (target := targets[link].lower()):
                    self._fill(sheet, target, f"{name}, sheet {sheet.name}")
                    yield sheet

    def _fill(self, sheet: Sheet, path: str, where: str) -> None:
        index, column, is_whole, spans = 0, -1, False, []
        for kind, body in self._records(path):
            if kind == _ROW:
                index, column = struct.unpack_from("<I", body)[0], -1
                if body[11] & 0x10:
                    sheet.hidden_rows.add(index)
            elif kind in _SHORT:
                column += 1
                self._put(sheet, index, column, kind - _SHORT.start + _BLANK, body, where)
            elif kind < _SHORT.start or kind == _RICH_STRING:
                (column,) = struct.unpack_from("<I", body)
                self._put(sheet, index, column, _FORMULAS.get(kind, kind), body[4:], where)
            elif kind == _MERGE:
                spans.append(struct.unpack_from("<III", body))
            is_whole |= kind == _END_OF_ROWS
        if not is_whole:
            raise ValueError("the sheet is cut off")
        sheet.merge_down(spans, where)

    def _put(
        self, sheet: Sheet, index: int, column: int, kind: int, body: bytes, where: str
    ) -> None:
        if kind == _BLANK:
            return
        if column >= MAX_COLUMNS:
            raise ValueError("no such column")
        if (more := index + 1 - len(sheet.rows)) > 0:
            self._rows += more
            check_extent(self._rows - 1, self._cells, where)
            sheet.rows.extend([] for _ in range(more))
        cells = sheet.rows[index]
        self._cells += max(1, column + 1 - len(cells))
        cells.extend([""] * (column + 1 - len(cells)))
        number_format, is_struck = self._styles[int.from_bytes(body[:3], "little")]
        cells[column] = self._text(kind, body[4:], number_format)
        if is_struck:
            sheet.struck_rows.add(index)

    def _text(self, kind: int, value: bytes, number_format: str) -> str:
        if kind == _SHARED:
            return self._strings[int.from_bytes(value[:4], "little")]
        if kind in (_STRING, _RICH_STRING):
            return _string(value, int(kind == _RICH_STRING))[0]
        if kind == _ERROR:
            return _ERRORS.get(value[0], "#VALUE!")
        if kind == _BOOLEAN:
            return cell_text(bool(value[0]))
        number = _rk(value) if kind == _RK else struct.unpack_from("<d", value)[0]
        # Under 1 is a time of day, and the upper bound is the year 9999.
        is_a_date = 1 <= number < 2_950_000 and shows_a_date(number_format)
        text = cell_text(self._epoch + timedelta(int(number)) if is_a_date else number)
        return restyle(text) if (restyle := restyle_for(number_format)) else text

    def _read_styles(self) -> Iterator[tuple[str, bool]]:
        """Each one's number format, and whether its font is struck through."""
        formats, struck, is_of_cells = dict(_BUILT_IN_FORMATS), [], False
        for kind, body in self._records("xl/styles.bin"):
            if kind == _FORMAT:
                formats[int.from_bytes(body[:2], "little")] = _string(body, 2)[0]
            elif kind == _FONT:
                struck.append(bool(body[2] & 8))
            elif kind == _STYLE and is_of_cells:
                number, font = struct.unpack_from("<HH", body, 2)
                yield formats.get(number, ""), any(struck[font : font + 1])
            is_of_cells |= kind == _CELL_STYLES

    def _records(self, path: str) -> Iterator[tuple[int, bytes]]:
        member = self._archive.members.get(path)
        data, end = self._archive.read(member) if member else b"", 0
        while head := _HEAD.match(data, end):
            end = head.end() + _seven_bit(head[2])
            yield _seven_bit(head[1]), data[head.end() : end]


def _seven_bit(digits: bytes) -> int:
    if len(digits) == 1:
        return digits[0]
    return sum((digit & 0x7F) << 7 * place for place, digit in enumerate(digits))


def _string(body: bytes, start: int) -> tuple[str, int]:
    """The text, and where it ends."""
    end = start + 4 + 2 * struct.unpack_from("<I", body, start)[0]
    return body[start + 4 : end].decode("utf-16-le"), end


def _rk(value: bytes) -> float:
    (bits,) = struct.unpack_from("<i", value)
    number: float = bits >> 2
    if not bits & 2:
        (number,) = struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))
    return number / 100 if bits & 1 else number
