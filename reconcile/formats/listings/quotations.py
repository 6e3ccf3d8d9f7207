"""Parts an e-mail's own text from the earlier messages that it quotes or forwards."""

import re
from dataclasses import replace

from cxr_site.files.sheets.sheet import Sheet
from reconcile.formats.listings.layout import filled
from reconcile.formats.vocabulary import has_sign

QUOTED = "quoted text"  # the name of the sheet that it becomes

_MAIL_HEADER = re.compile(r"([^\W\d][\w -]{0,20})[:\uff1a]")
_QUOTE_MARKS = re.compile(r"^(?:> ?)+")
_LONGEST_LINE = 300


def own_and_quoted(sheet: Sheet) -> list[Sheet]:
    lines = {
        at: " ".join(texts)[:_LONGEST_LINE]
        for at, cells in enumerate(sheet.rows)
        if (texts := filled(cells))
    }
    if (found := _start_of_quotation(lines)) is None:
        return [sheet]
    start, skipped = found
    rows = [
        [_QUOTE_MARKS.sub("", cells[0]), *cells[1:]] if cells and at >= start else []
        for at, cells in enumerate(sheet.rows)
    ]
    for at in skipped:
        rows[at] = []
    inherited = {at: cells for at, cells in sheet.inherited.items() if at >= start}
    quoted = replace(sheet, name=QUOTED, rows=rows, inherited=inherited)
    return [replace(sheet, rows=sheet.rows[:start]), quoted]


def _start_of_quotation(lines: dict[int, str]) -> tuple[int, list[int]] | None:
    """Its first line, and those such as "Sent: 1 April", which would pass for a form's."""
    headers: list[int] = []
    for at, line in lines.items():
        if line.startswith(">") or (line.endswith(":") and _says_who_wrote(line)):
            return at, []
        header = _MAIL_HEADER.match(line)
        if header and (headers or has_sign("mail_from", header[1])):
            headers.append(at)
            if len(headers) > 2 and has_sign("mail_subject", header[1]):
                return headers[0], headers[1:-1]
        else:
            headers = []
    return None


def _says_who_wrote(line: str) -> bool:
    return has_sign("mail_wrote", line) and any(map(str.isdigit, line))
