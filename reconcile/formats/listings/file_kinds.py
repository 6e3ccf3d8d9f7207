"""Opens a file by what its bytes are, whatever its name says."""

import codecs
import re
from collections.abc import Callable
from dataclasses import replace

from cxr_site.files.archives import Archive, is_zip
from cxr_site.files.decoding import check_size, decode_assuming
from cxr_site.files.mail import COMPOUND_FILE
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.files.sheets.delimited import read_delimited
from cxr_site.files.sheets.sheet import Sheet

_EARLY_XLS = (b"\x09\x00\x04\x00", b"\x09\x02\x06\x00", b"\x09\x04\x06\x00", b"\x09\x08")
_OTHER_KINDS = {
    b"\x89PNG": "an image or a scan",
    b"\xff\xd8\xff": "an image or a scan",
    b"II*\0": "an image or a scan",
    b"{\\rtf": "an RTF document",
    b"\x1f\x8b": "a gzip file",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!": "a RAR archive",
}
_MARK_BYTES = codecs.BOM_UTF8 + codecs.BOM_UTF16_LE + b"\0 \t\r\n"
_MARKUP = re.compile(rb"<(?:[?!]|[A-Za-z][\w:.-]*(?:\s[^<>]*)?(?:>|$))")
_WEB_ARCHIVE = re.compile(rb"(?:[\w-]+:.*\r?\n)*?MIME-Version:", re.I)
# Some report servers print a title before the page.
_TABLE_ON_ITS_OWN_LINE = re.compile(rb'\A[^"]*\n\s*<(?:html|head|body|table)\b', re.I)
_HTML = re.compile(r"<(?:html|table|body)\b", re.I)


def open_file(
    data: bytes, name: str, count_headings: Callable[[list[str]], int], encoding: str | None = None
) -> list[Sheet] | str:
    """The file's sheets, or its text if it is XML of some other kind.

    Each reader is imported when it is needed, since together they would slow every start.
    """
    check_size(len(data), name)
    opening = data[:4000].lstrip(_MARK_BYTES).replace(b"\0", b"")
    if not opening and not data.strip(_MARK_BYTES):
        cause = 'is empty: a listing with no rows needs its headings, or the words "No cases"'
        raise BadInputError([Problem(name, cause)])
    for mark, kind in _OTHER_KINDS.items():
        if data.startswith(mark):
            cause = f"is {kind}, which cannot be read: give a spreadsheet, a Word file or E2B XML"
            raise BadInputError([Problem(name, cause)])
    if is_zip(data):
        return _open_package(Archive(data, name), data, count_headings)
    if opening.startswith(b"%PDF-") or data.startswith(b"%PDF"):
        from cxr_site.files.sheets.pdf_tables import read_pdf_tables

        return [read_pdf_tables(data, name, count_headings)]
    if data.startswith((COMPOUND_FILE, *_EARLY_XLS)):
        from cxr_site.files.sheets.xls import read_xls

        return read_xls(data, name)
    if _WEB_ARCHIVE.match(opening):
        from cxr_site.files.sheets.html_tables import read_web_archive

        return read_web_archive(data, name)
    if _MARKUP.match(opening) or _TABLE_ON_ITS_OWN_LINE.search(opening):
        return _open_markup(data, name, encoding)
    return [read_delimited(data, name, count_headings, encoding)]


def _open_package(
    archive: Archive, data: bytes, count_headings: Callable[[list[str]], int]
) -> list[Sheet]:
    if "xl/workbook.bin" in archive.members:
        from cxr_site.files.sheets.xlsb import read_xlsb

        return read_xlsb(archive)
    kind = archive.members.get("mimetype")
    if kind and b"opendocument.spreadsheet" in archive.read(kind):
        from cxr_site.files.sheets.ods import read_ods

        return read_ods(archive)
    if any(path.startswith("word/") for path in archive.members):
        from cxr_site.files.sheets.word_tables import read_word_tables

        return [read_word_tables(archive, count_headings)]
    from cxr_site.files.sheets.xlsx import read_xlsx

    return read_xlsx(archive, data)


def _open_markup(data: bytes, name: str, encoding: str | None) -> list[Sheet] | str:
    from cxr_site.files.sheets.html_tables import read_html
    from cxr_site.files.sheets.spreadsheet_xml import read_spreadsheet_xml
    from cxr_site.files.xml_tree import declares_its_encoding, decode_markup, root_name

    text = decode_markup(data, name)
    root = root_name(text).lower()
    if root == "workbook":
        return read_spreadsheet_xml(text, name)
    if not root.startswith(("ichicsr", "mcci_", "porr_")) and _HTML.search(text):
        assumed = ""
        if not declares_its_encoding(data):
            text, assumed = decode_assuming(data, name, encoding)
        return [replace(read_html(text, name), guessed_encoding=assumed)]
    return text
