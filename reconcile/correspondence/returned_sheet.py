"""Reads a discrepancy sheet that has come back, however it was sorted, trimmed or saved.

No response is guessed onto a row, and none is dropped: one in doubt is left for a person to place.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from cxr_site.files.budget import check_budget
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.sheet import Sheet
from cxr_site.text import heading_key, squash
from reconcile.exports.discrepancies import COLUMNS, Discrepancy
from reconcile.formats.listings.cleaning import cleaned
from reconcile.formats.listings.file_kinds import open_file

_OURS = {heading_key(column.heading) for column in COLUMNS}
_RESPONSE = heading_key(COLUMNS[-1].heading)
_NOT_THE_SHEET = "has no column headed Reference or Case, so it is not the discrepancy sheet"


@dataclass(frozen=True, slots=True)
class Returned:
    text: str
    row: Discrepancy | None
    doubt: str = ""  # its place in the file, and why it has no row


class _Rows:
    def __init__(self, rows: Iterable[Discrepancy]) -> None:
        self.by_reference = {squash(row.reference): row for row in rows}
        self.by_case: dict[str, list[Discrepancy]] = defaultdict(list)
        for row in self.by_reference.values():
            self.by_case[_number(row.row.case)].append(row)

    def named_by(self, cells: Mapping[str, str]) -> Discrepancy | str:
        """The row, or why there is none."""
        if reference := cells.get("reference"):
            if not (row := self.by_reference.get(squash(reference))):
                return "this cycle has no such reference"
            is_whole = _agrees(row, cells)
            return row if is_whole else "its reference is another row's, as after a bad sort"
        alike = self.by_case.get(_number(cells.get("case", "")), [])
        found = [row for row in alike if _agrees(row, cells)]
        if len(found) == 1:
            return found[0]
        return f"it could mean {len(found)} rows" if found else "it names no row of this cycle"


def read_returned_sheet(data: bytes, name: str, rows: Iterable[Discrepancy]) -> list[Returned]:
    """Raises BadInputError."""
    check_budget([(name, data)])
    sheets = open_file(data, name, lambda cells: len(_OURS & set(map(heading_key, cells))))
    if isinstance(sheets, str) or not any(any(map(_is_header, each.rows)) for each in sheets):
        raise BadInputError([Problem(name, _NOT_THE_SHEET)])
    known = _Rows(rows)
    read = [each for sheet in sheets for each in _read(sheet, known)]
    if not any(each.row for each in read):
        cause = "has no row of this cycle: is it another partner's sheet, or another month's?"
        if not any("could mean" in each.doubt for each in read):
            raise BadInputError([Problem(name, cause)])
    if not (answered := [each for each in read if each.text]):
        raise BadInputError([Problem(name, "has no response in any row")])
    return answered


def _is_header(cells: list[str]) -> bool:
    keys = [key for cell in cells if (key := heading_key(cell))]
    return len(keys) > 1 and bool({"reference", "case"} & set(keys))


def _read(sheet: Sheet, known: _Rows) -> Iterator[Returned]:
    header: list[str] = []
    prefix = f"Sheet {sheet.name}, " if sheet.name else ""
    for index in range(len(sheet.rows)):
        cells = [cleaned(cell) for cell in sheet.shown(index)]
        if _is_header(cells) and (not header or len(_OURS & set(map(heading_key, cells))) > 1):
            header = cells
        elif header and any(cells):
            ours, text = _parted(header, cells)
            if isinstance(row := known.named_by(ours), Discrepancy):
                yield Returned(text, row)
                continue
            said = [ours[key] for key in ("reference", "case", "version") if key in ours]
            if not text and len(ours) == 1:  # a remark under the table
                text, said, row = next(iter(ours.values())), [], "it names no row"
            place = f"{prefix}{sheet.place(index)}"
            yield Returned(text, None, f"{', '.join([place[0].upper() + place[1:], *said])}: {row}")
    if not header and any(map(any, sheet.rows)):
        text = "This sheet was not read. Open the file to see it."
        yield Returned(text, None, f"{prefix}with no column headed Reference or Case")


def _parted(header: list[str], cells: list[str]) -> tuple[dict[str, str], str]:
    """The cells that we wrote, and the response: theirs, with every column that they added."""
    ours: dict[str, str] = {}
    theirs, seen = [], set[str]()
    for at, cell in enumerate(cells):
        heading = header[at] if at < len(header) else ""
        key = heading_key(heading)
        is_ours = key in _OURS - seen and key != _RESPONSE
        seen.add(key)
        if cell and is_ours:
            ours[key] = cell
        elif cell:
            theirs.append(f"{heading}: {cell}" if heading and key != _RESPONSE else cell)
    return ours, "\n".join(theirs)


def _number(case: str) -> str:
    """A spreadsheet drops the leading zeros of a number."""
    return squash(case).lstrip("0") or squash(case)


def _agrees(row: Discrepancy, cells: Mapping[str, str]) -> bool:
    printed = {
        "case": row.row.case,
        "version": row.row.version,
        "direction": row.direction,
        "discrepancy": row.what,
    }
    return all(
        _number(cells[key]) == _number(text) for key, text in printed.items() if key in cells
    )
