"""The text of a cell, less what programs and typists put around it."""

import re
import unicodedata
from collections.abc import Callable

from cxr_site.files.decoding import plain
from cxr_site.files.limits import MAX_ID_CHARACTERS
from cxr_site.files.problems import quoted
from cxr_site.files.sheets.marked_text import has_an_empty_box, ticked
from cxr_site.files.sheets.sheet import UNCALCULATED
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.vocabulary import meanings

_ESCAPE = re.compile(r"_x000([9AD])_", re.I)
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# What exporters put around a value to stop a spreadsheet from changing it.
_TEXT_GUARD = re.compile(r"""="([^"]*)"|'([^']*)""")
_ERROR_VALUE = re.compile(r"#(?:N/A|[A-Z/0_]{3,15}[!?]|#+)")
NOTHING = frozenset({"", "-", "--", "?", "n/a", "na", "nan", "none", "null", "unk", "unknown"})
_FOOTNOTE = re.compile(r"(?<!m)[⁰¹²³⁴-⁹]\W{0,2}$")  # "10 cm²" has none
_LONGEST_DITTO = 14
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+|\d\.\d+E\d+", re.I)
WHOLE_NUMBER = re.compile(r"(\d+)\.0", re.A)


def cleaned(cell: str) -> str:
    """A cell without escapes, invisible characters and the spaces around it."""
    if "_x" in cell:
        cell = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), cell)
    if not cell.isprintable():
        cell = _CONTROL.sub("", cell)
    cell = (cell if cell.isascii() else unicodedata.normalize("NFC", plain(cell))).strip()
    if cell.startswith(("=", "'")) and (guarded := _TEXT_GUARD.fullmatch(cell)):
        return (guarded[1] or guarded[2] or "").strip()
    return cell


def as_marked(text: str) -> str:
    """The ticked choice, where a cell offers several. Marks that need a person are refused."""
    if text.isascii() and text[-1:].isdigit() and " " not in text:
        return text  # as most ids and dates are, and they seldom repeat
    text = ticked(text)
    if has_an_empty_box(text):
        raise ValueError(f"{quoted(text)} has boxes, and it is unclear which words are ticked")
    if not text.isascii() and _FOOTNOTE.search(text):
        raise ValueError(f"{quoted(text)} has a footnote: read it, and give the value alone")
    if len(text) <= _LONGEST_DITTO and "ditto" in meanings(text):
        raise ValueError(f"{quoted(text)} stands for the cell above: write the value out")
    return text


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def replacements(mapping: ListingMapping, field: Field) -> Callable[[str], str]:
    """A cell's text once it is cleaned and a value mapping has been applied."""
    mapped = {_key(cleaned(old)): new for old, new in mapping.values.get(field, {}).items()}
    if not mapped:
        return cleaned
    return lambda cell: cleaned(mapped.get(_key(cleaned(cell)), cell))


def _key(text: str) -> str:
    return one_line(text).casefold()


def parse_id(text: str) -> str:
    """A case number or other id. Empty if the cell only says that there is none."""
    if "\n" in text or "\r" in text:
        raise ValueError("holds several lines, where one id is expected")
    text = one_line(text)
    if len(text) > MAX_ID_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MAX_ID_CHARACTERS} characters")
    if _ROUNDED.fullmatch(text):
        raise ValueError(
            f"{quoted(text)} is an id that a spreadsheet rounded, and its digits are lost: "
            "export the column as text"
        )
    check_not_an_error(text)
    whole = WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else "" if text.lower() in NOTHING else text


def check_not_an_error(text: str) -> None:
    if text == UNCALCULATED:
        raise ValueError(
            "is a formula with no stored result: open the workbook in a spreadsheet program "
            "and save it again"
        )
    if _ERROR_VALUE.fullmatch(text):
        raise ValueError(f"{quoted(text)} is a spreadsheet error, not a value")
