"""The deviation log, as CSV or a workbook."""

import re
from collections.abc import Iterator

from cxr_site.files.archives import Archive, is_zip
from cxr_site.files.problems import BadInputError, Problem, quoted
from cxr_site.files.sheets.delimited import read_delimited
from cxr_site.files.sheets.sheet import Sheet
from labels.engine.documents import Deviation
from labels.formats.blocks import plain
from labels.formats.limits import refusal

_COLUMNS = {
    "id": r"(?:deviation |dev )?(?:id|no|number|ref|reference)",
    "document": r"doc|document|label|file",
    "section": r"sections?",
    "description": r"(?:deviation )?description|deviation",
    "approved": r"approved(?: on)?|approval(?: date)?|date approved|approved date",
}
_STATUS = re.compile(r"(?:deviation |approval |current )?(?:status|state|outcome|decision)", re.I)
_IN_FORCE = re.compile(
    r"|(?:approved|accepted|agreed)(?: (?:by|on) [^,;(]+)?"
    r"|active|open|ongoing|valid|current|effective|in force|yes",
    re.I,
)
_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)[ T]00:00(?::00)?$")


def read_deviations(data: bytes, name: str) -> tuple[Deviation, ...]:
    sheets = _sheets(data, name)
    logs = [(sheet, top) for sheet in sheets if (top := _heading_row(sheet)) is not None]
    if not logs:
        rows = [cells for sheet in sheets for cells in sheet.rows[:50]]
        best = max(map(_columns, rows), key=len, default={})
        absent = ", ".join(column for column in _COLUMNS if column not in best)
        raise refusal(name, f"has no row of headings with these columns: {absent}")
    deviations: dict[str, Deviation] = {}
    problems = []
    for sheet, top in logs:
        for deviation, fault in _lines(sheet, top):
            first = deviations.setdefault(deviation.id, deviation)
            if not fault and first is not deviation:
                fault = f"has the id {quoted(deviation.id)}, as {first.place} does"
            if fault:
                problems.append(Problem(f"{name}, {deviation.place}", fault))
    if problems:
        raise BadInputError(problems[:20])
    return tuple(deviations.values())


def _sheets(data: bytes, name: str) -> list[Sheet]:
    if is_zip(data):
        from cxr_site.files.sheets.xlsx import read_xlsx

        return read_xlsx(Archive(data, name), data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        from cxr_site.files.sheets.xls import read_xls

        return read_xls(data, name)
    return [read_delimited(data, name, lambda cells: len(_columns(cells)))]


def _columns(cells: list[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for position, cell in enumerate(cells):
        heading = " ".join(re.findall(r"[a-z]+", cell[:60].lower()))
        for column, pattern in _COLUMNS.items():
            if heading == column or (column not in found and re.fullmatch(pattern, heading)):
                found[column] = position
    return found


def _heading_row(sheet: Sheet) -> int | None:
    rows = enumerate(sheet.rows[:50])
    return next((index for index, cells in rows if len(_columns(cells)) == len(_COLUMNS)), None)


def _lines(sheet: Sheet, top: int) -> Iterator[tuple[Deviation, str]]:
    """Each line, with what is wrong with it."""
    headings = sheet.rows[top]
    columns = _columns(headings)
    statuses = [at for at, heading in enumerate(headings) if _STATUS.fullmatch(plain(heading))]
    for index in range(top + 1, len(sheet.rows)):
        cells = [plain(cell) for cell in sheet.shown(index)]
        if not any(cells) or _columns(cells) == columns:
            continue
        values = {key: cells[at] if at < len(cells) else "" for key, at in columns.items()}
        values["approved"] = _MIDNIGHT.sub("", values["approved"])
        # A line that was approved once, and has ended since, must not go on explaining.
        ended = [
            cells[at] for at in statuses if at < len(cells) and not _IN_FORCE.fullmatch(cells[at])
        ]
        ended += ["struck through"] * (index in sheet.struck_rows)
        if ended:
            values["approved"] = f"not in force ({ended[0]})"
        place = ", ".join(filter(None, [sheet.name and f"sheet {sheet.name}", sheet.place(index)]))
        empty = [column for column in ("id", "document", "description") if not values[column]]
        fault = f"has no {' or '.join(empty)}" if empty else ""
        if sheet.is_delimited and any(cells[len(headings) :]):
            fault = "has more cells than there are headings: put the description in quotes"
        yield Deviation(**values, place=place), fault
