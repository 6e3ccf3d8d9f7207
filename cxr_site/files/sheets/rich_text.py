"""An XLSX cell whose words are partly struck through or raised. Calamine runs them together."""

import html
import re

from cxr_site.files.documents.symbols import raised
from cxr_site.files.sheets.marked_text import as_corrected

_STRING_END = re.compile(rb"</(?:\w+:)?(?:si|is)>")
_RUN_START = re.compile(rb"<(?:\w+:)?r>")
_TEXT = re.compile(rb"<(?:\w+:)?t(?: [^<>]*)?>([^<]*)")
_STRIKE = re.compile(rb"""<(?:\w+:)?strike(?! val=["'](?:0|false))""")
_RAISED = re.compile(rb"""val=["']superscript""")


def marked_strings(xml: bytes) -> dict[str, str]:
    """By its plain text, what each such string says. `xml` is a sheet or the shared strings."""
    found = {}
    for string in _STRING_END.split(xml) if b"strike" in xml or b"superscript" in xml else ():
        plain: list[str] = []
        kept: list[str] = []
        for run in _RUN_START.split(string)[1:]:
            if text := _TEXT.search(run):
                plain.append(html.unescape(text[1].decode(errors="replace")))
                if not _STRIKE.search(run):
                    kept.append(raised(plain[-1]) if _RAISED.search(run) else plain[-1])
        if kept != plain:
            found["".join("".join(plain).split())] = as_corrected(kept, plain)[0]
    return found


def apply_marks(rows: list[list[str]], marked: dict[str, str]) -> None:
    for cells in rows if marked else ():
        cells[:] = [marked.get("".join(cell.split()), cell) for cell in cells]
