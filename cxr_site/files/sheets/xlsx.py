"""XLSX workbooks. Calamine reads the values; the sheet's XML is searched for what it leaves out.

Calamine gives an error cell or an uncalculated formula as a blank, knows no number formats, and
lays a sheet out in full, so that one stray cell far from the table can abort the process.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element

from python_calamine import CalamineWorkbook

from cxr_site.files.archives import Archive
from cxr_site.files.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_ROWS
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.cell_text import Restyle, cell_text, restyle_for
from cxr_site.files.sheets.rich_text import apply_marks, marked_strings
from cxr_site.files.sheets.sheet import EPOCH_1900, EPOCH_1904, UNCALCULATED, Sheet, check_extent
from cxr_site.files.xml_tree import decode_markup, parse_xml

_WORKBOOK = "xl/workbook.xml"
_BUILT_IN_FORMATS = {"17": "mmm-yy"}
_TRUE = ("1", "true")
_TAG = rb"<(?:\w{1,20}:)?"
_CELL = _TAG + rb"c(?=\s)(?=[^<>]*\sr=[\"']([A-Z]{1,3})(\d{1,10})[\"'])"
_NOT_EMPTY = rb"[\"'][^<>]*(?<!/)>(?!</)"
_FILLED = rb"r=[\"'](%b)(%b)" + _NOT_EMPTY
_UNADDRESSED_CELL = re.compile(_TAG + rb"c(?:>|\s(?![^<>]*\br=))")
_UNADDRESSED = re.compile(rb"[<:]c(?:>| (?!r=)(?![^<>]*\sr=))")
_ROW_OR_CELL = re.compile(rb"(" + _TAG + rb"(row|c))(?=[\s/>])([^<>]*)")
_ADDRESS = re.compile(rb"\sr=[\"']([A-Z]{0,3})(\d{1,10})")
_ERROR = re.compile(_CELL + rb"[^<>]*\st=[\"']e[\"'][^<>]*>(?:(?:<[^<>]*>[^<#]*){1,3}(#[^<]*))?")
_FORMULA = re.compile(
    _CELL + rb"([^<>]*)>\s*" + _TAG + rb"f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*"
    rb"(" + _TAG + rb"(?:v|is)\b[^<>]*>([^<]*))?"
)
_ROW_NUMBER = re.compile(rb"row(?:\s[^<>]*?)?\sr=[\"'](\d+)[^<>]*(?<!/)>")
_HIDDEN_ROW = re.compile(
    _TAG + rb"row(?=[^<>]*\shidden=[\"'](?:1|true))[^<>]*\sr=[\"'](\d{1,10})[\"']"
)
_STRING = re.compile(_TAG + rb"si[\s/>]")
_STRING_USE = re.compile(rb"t=[\"']s[\"'][^<>]*>(?:[^<]*<[^<>]*>){1,3}?[\s+0]*(\d{1,10})\s*<")
_SHORT_STRING_BYTES = 100


def read_xlsx(archive: Archive, data: bytes) -> list[Sheet]:
    if _WORKBOOK not in archive.members:
        cause = "is a document of another kind: save the listing as XLSX or CSV"
        raise BadInputError([Problem(archive.name, cause)])
    try:
        return list(_Workbook(archive, data).sheets())
    except BadInputError:
        raise
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = "is a damaged workbook: open it in a spreadsheet program and save it again"
        raise BadInputError([Problem(archive.name, cause)]) from error


class _Workbook:
    def __init__(self, archive: Archive, data: bytes) -> None:
        self._archive = archive
        self._index = self._part(_WORKBOOK)
        self._targets = {
            link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.get("Target", "")))[1:]
            for link in self._part("xl/_rels/workbook.xml.rels")
        }
        has_styles = "xl/styles.xml" in archive.members
        styles = self._part("xl/styles.xml") if has_styles else Element("styleSheet")
        self._restyles, self._struck = _restyles(styles), _struck_styles(styles)
        # Calamine unpacks this without regard to its stated size. Reading it proves that size.
        strings = archive.members.get("xl/sharedstrings.xml")
        shared = archive.read(strings) if strings else b""
        self._long_strings, self._marked = _long_strings(shared), marked_strings(shared)
        self._repeated_bytes = -sum(self._long_strings.values())
        self._values = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def sheets(self) -> Iterator[Sheet]:
        cells = 0
        for entry in self._index.iterfind("sheets/sheet"):
            target = self._targets[entry.get("id")].lower()
            if "chartsheets/" not in target and "dialogsheets/" not in target:
                sheet = self._sheet(entry, self._archive.read(self._archive.members[target]))
                cells += sum(map(len, sheet.rows))
                check_extent(0, cells, self._archive.name)
                yield sheet

    def _sheet(self, entry: Element, xml: bytes) -> Sheet:
        name = entry.attrib["name"]
        where = f"{self._archive.name}, sheet {name}"
        _check_extent(xml, where)
        self._check_repeated_text(xml, where)
        # Of two rows with one number calamine keeps only the later.
        if len(numbers := _ROW_NUMBER.findall(xml)) > len(set(numbers)):
            cause = "is damaged: two of its rows have one number. Export it again"
            raise BadInputError([Problem(where, cause)])
        if _UNADDRESSED.search(xml):
            xml = _with_addresses(xml, where)
        values = self._values.get_sheet_by_name(name)
        sheet = Sheet(
            name=name,
            rows=[
                [cell if type(cell) is str else cell_text(cell) for cell in row]
                for row in values.to_python(skip_empty_area=False)
            ],
            epoch=EPOCH_1904 if self._is_set("workbookPr", "date1904") else EPOCH_1900,
            hidden=entry.get("state", "visible") != "visible",
        )
        if b"hidden=" in xml:
            sheet.hidden_rows = {int(row) - 1 for row in _HIDDEN_ROW.findall(xml)}
        if self._struck:
            struck = _CELL + rb"[^<>]*\ss=[\"'](?:%b)" % self._struck + _NOT_EMPTY
            sheet.struck_rows = {int(row) - 1 for _, row in re.findall(struck, xml)}
        apply_marks(sheet.rows, self._marked | marked_strings(xml))
        self._restyle(sheet, xml)
        for letters, row, text in self._cells_without_a_value(xml):
            _put(sheet, int(row) - 1, _column(letters), text, where)
        merges = values.merged_cell_ranges or ()
        sheet.merge_down(((top, bottom, left) for (top, left), (bottom, _) in merges), where)
        return sheet

    def _check_repeated_text(self, xml: bytes, where: str) -> None:
        """A workbook stores a text once, but calamine copies it into every cell that has it."""
        for use in _STRING_USE.finditer(xml) if self._long_strings else ():
            self._repeated_bytes += self._long_strings.get(int(use[1]), 0)
            if self._repeated_bytes > MAX_FILE_BYTES:
                cause = (
                    f"repeats more text than the limit of {MAX_FILE_BYTES // 2**20} MB: "
                    "leave out columns of long text, such as narratives"
                )
                raise BadInputError([Problem(where, cause)])

    def _restyle(self, sheet: Sheet, xml: bytes) -> None:
        if not self._restyles:
            return
        styles = b"|".join(self._restyles)
        numbers = _CELL + rb"(?![^<>]*\st=[\"'][sie])[^<>]*\ss=[\"'](%b)" % styles + _NOT_EMPTY
        for letters, row, style in re.findall(numbers, xml):
            index, column = int(row) - 1, _column(letters)
            if index < len(sheet.rows) and column < len(cells := sheet.rows[index]):
                cells[column] = self._restyles[style](cells[column])

    def _cells_without_a_value(self, xml: bytes) -> Iterator[tuple[bytes, bytes, str]]:
        if b't="e"' in xml or b"t='e'" in xml:
            for letters, row, error in _ERROR.findall(xml):
                yield letters, row, error.decode(errors="replace") or "#VALUE!"
        if b"</f>" in xml or b":f>" in xml:
            # A library that calculates nothing stores 0, and asks for a calculation on opening.
            zero_is_unknown = self._is_set("calcPr", "fullCalcOnLoad")
            for letters, row, attributes, stored, value in _FORMULA.findall(xml):
                is_text = bool(stored) and b"str" in attributes.lower()
                if not (value or is_text) or (value == b"0" and zero_is_unknown):
                    yield letters, row, UNCALCULATED

    def _is_set(self, tag: str, attribute: str) -> bool:
        return any(element.get(attribute) in _TRUE for element in self._index.iterfind(tag))

    def _part(self, path: str) -> Element:
        name = self._archive.name
        return parse_xml(decode_markup(self._archive.read(self._archive.members[path]), name), name)


def _restyles(styles: Element) -> dict[bytes, Restyle]:
    formats = _BUILT_IN_FORMATS | {
        entry.get("numFmtId", ""): entry.get("formatCode", "")
        for entry in styles.iterfind("numFmts/numFmt")
    }
    return {
        b"%d" % number: restyle
        for number, style in enumerate(styles.iterfind("cellXfs/xf"))
        if (restyle := restyle_for(formats.get(style.get("numFmtId", ""), "")))
    }


def _struck_styles(styles: Element) -> bytes:
    """The numbers of the styles whose font is struck through, as alternatives in a pattern."""
    fonts = {
        str(number)
        for number, font in enumerate(styles.iterfind("fonts/font"))
        if any(strike.get("val", "1") in _TRUE for strike in font.iterfind("strike"))
    }
    listed = enumerate(styles.iterfind("cellXfs/xf"))
    return b"|".join(b"%d" % number for number, style in listed if style.get("fontId") in fonts)


def _long_strings(xml: bytes) -> dict[int, int]:
    """The size of each long shared string, by its number."""
    starts = [match.start() for match in _STRING.finditer(xml)]
    sizes = (end - start for start, end in pairwise([*starts, len(xml)]))
    return {number: size for number, size in enumerate(sizes) if size > _SHORT_STRING_BYTES}


def _check_extent(xml: bytes, where: str) -> None:
    """Most sheets pass on two quick searches. The rest are measured cell by cell."""
    wide = set(re.findall(_FILLED % (rb"[A-Z]{2,7}", rb"?:\d+"), xml))
    columns = max((_column(letters) + 1 for letters in wide), default=26)
    room = min(MAX_ROWS, MAX_CELLS // columns)
    far_down = re.finditer(_FILLED % (rb"[A-Z]*", rb"\d{%d,10}" % len(str(room))), xml)
    if not any(int(match[2]) > room for match in far_down):
        return
    # A row's own number counts only if its cells have no addresses.
    letters = rb"[A-Z]{%d,7}" % (0 if _UNADDRESSED_CELL.search(xml) else 1)
    last = re.search(_FILLED % (letters, rb"\d{1,10}"), xml[-500:])
    check_extent(int(last[2]) - 1 if last else 0, 0, where)
    rows = columns = 1
    for match in re.finditer(_FILLED % (letters, rb"\d{1,10}"), xml):
        rows, columns = max(rows, int(match[2])), max(columns, _column(match[1]) + 1)
        if rows > MAX_ROWS + 1 or rows * columns > MAX_CELLS:
            check_extent(rows - 1, rows * columns, f"{where}, at {(match[1] + match[2]).decode()}")


def _with_addresses(xml: bytes, where: str) -> bytes:
    """A row or cell that gives no address follows the last one."""
    row = column = widest = 0

    def addressed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column, widest
        own = _ADDRESS.search(tag[3])
        if tag[2] == b"row":
            row, column = int(own[2]) if own else row + 1, 0
            return tag[0] if own else b'%b r="%d"%b' % (tag[1], row, tag[3])
        column = _column(own[1]) + 1 if own else column + 1
        if not tag[3].endswith(b"/"):
            widest = max(widest, column)
            check_extent(row - 1, row * widest, where)
        return tag[0] if own else b'%b r="%b%d"%b' % (tag[1], _letters(column), row, tag[3])

    return _ROW_OR_CELL.sub(addressed, xml)


def _letters(number: int) -> bytes:
    before, last = divmod(number - 1, 26)
    return (_letters(before) if before else b"") + bytes([ord("A") + last])


def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number - 1


def _put(sheet: Sheet, index: int, column: int, text: str, where: str) -> None:
    check_extent(index, 0, where)
    sheet.rows.extend([] for _ in range(index + 1 - len(sheet.rows)))
    cells = sheet.rows[index]
    cells.extend([""] * (column + 1 - len(cells)))
    cells[column] = text
