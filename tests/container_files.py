"""Listings for tests, as the bytes of ODS, XLSB, Word, PDF and e-mail files."""

import io
import struct
from email.message import EmailMessage
from xml.sax.saxutils import escape

from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.listing_files import zip_file

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_FREE, _END, _OF_THE_TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def _is_markup(item):
    return isinstance(item, str) and item.startswith("<")


def ods_file(rows):
    """A row or a cell may be given as its XML."""

    def cell(text):
        return f"<table:table-cell><text:p>{escape(text)}</text:p></table:table-cell>"

    def row(cells):
        within = "".join(each if _is_markup(each) else cell(each) for each in cells)
        return f"<table:table-row>{within}</table:table-row>"

    spaces = " ".join(
        f'xmlns:{space}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
        for space in ("office", "table", "text")
    )
    body = "".join(each if _is_markup(each) else row(each) for each in rows)
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet1">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zip_file({"mimetype": kind, "content.xml": content})


def xlsb_file(rows, first_row=0):
    """A cell is text, an error's code as bytes, or a number with its number format."""
    cells = [cell for cells in rows for cell in cells]
    strings = list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))
    formats = list(dict.fromkeys(["0", *(cell[1] for cell in cells if isinstance(cell, tuple))]))

    def record(kind, body=b""):
        def seven_bit(n):
            return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + seven_bit(n >> 7)

        return seven_bit(kind) + seven_bit(len(body)) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def cell(column, value):
        if isinstance(value, str):
            return record(7, struct.pack("<III", column, 0, strings.index(value)))
        if isinstance(value, bytes):
            return record(3, struct.pack("<II", column, 0) + value)
        return record(5, struct.pack("<IId", column, formats.index(value[1]), value[0]))

    sheet = record(129) + record(148, bytes(16)) + record(145)
    for index, values in enumerate(rows, first_row):
        sheet += record(0, struct.pack("<I", index) + bytes(21))
        sheet += b"".join(cell(*each) for each in enumerate(values))
    count = struct.pack("<I", len(formats))
    styles = record(615, count)
    for number, code in enumerate(formats, 164):
        styles += record(44, struct.pack("<H", number) + wide(code))
    styles += record(617, count)
    for number, _ in enumerate(formats, 164):
        styles += record(47, struct.pack("<HH", 0, number) + bytes(12))
    shared = record(159, struct.pack("<II", len(strings), len(strings)))
    shared += b"".join(record(19, b"\0" + wide(text)) for text in strings)
    book = record(156, bytes(8) + wide("rId1") + wide("Sheet1")) + record(144) + record(132)
    return zip_file(
        {
            "[Content_Types].xml": "<Types/>",
            "xl/workbook.bin": book,
            "xl/_rels/workbook.bin.rels": _link("worksheet", "worksheets/sheet1.bin"),
            "xl/worksheets/sheet1.bin": sheet + record(146),
            "xl/styles.bin": styles,
            "xl/sharedStrings.bin": shared,
        }
    )


def _link(kind, target):
    link = f'<Relationship Id="rId1" Type="{_RELATIONSHIPS}/{kind}" Target="{target}"/>'
    return f"<Relationships>{link}</Relationships>"


def word_run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{escape(text)}</w:t></w:r>"


def word_table(rows):
    """A cell may be given as the XML of its runs or as its own, and so may a row."""

    def cell(text):
        if text.startswith("<w:tc>"):
            return text
        return f"<w:tc><w:p>{text if _is_markup(text) else word_run(text)}</w:p></w:tc>"

    lines = (row if _is_markup(row) else f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows)
    return f"<w:tbl>{''.join(lines)}</w:tbl>"


def word_file(*items):
    """Each item is a paragraph's text, a table's rows or XML."""

    def xml(item):
        if not isinstance(item, str):
            return word_table(item)
        return item if _is_markup(item) else f"<w:p>{word_run(item)}</w:p>"

    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    document = f"<w:document {space}><w:body>{''.join(map(xml, items))}</w:body></w:document>"
    return zip_file(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": _link("officeDocument", "word/document.xml"),
            "word/document.xml": document,
        }
    )


def pdf_file(rows, style=GRID, *, below="", repeats=True, widths=None, wraps=False):
    """Under a title, and with a running foot."""
    file, look = io.BytesIO(), getSampleStyleSheet()["Normal"]
    if wraps:
        rows = [[Paragraph(cell, look) for cell in cells] for cells in rows]

    def foot(canvas, document):
        canvas.drawString(72, 30, "Printed 2026-07-01")
        canvas.drawString(700, 30, f"Page {document.page}")

    table = Table(rows, widths, style=style, repeatRows=int(repeats))
    story = [Paragraph("Monthly listing", look), table, Paragraph(below, look)]
    SimpleDocTemplate(file, pagesize=landscape(A4)).build(story, foot, foot)
    return file.getvalue()


def mail(files, text="Please find our listing attached.", html=None):
    message = EmailMessage()
    message["From"], message["To"] = "safety@partner.example", "pv@example.org"
    message["Subject"] = "Listing"
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
    for name, data in files.items():
        if isinstance(data, EmailMessage):
            message.add_attachment(data)
        else:
            message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


def outlook_file(files, text="Please find our listing attached."):
    """A file may be the attachments of a forwarded message, as a dict."""

    def message(attached):
        streams = {"__substg1.0_1000001F": text.encode("utf-16-le")}
        for number, (name, data) in enumerate(attached.items()):
            own = {"__substg1.0_3707001F": name.encode("utf-16-le")}
            if isinstance(data, dict):
                own["__substg1.0_3701000D"] = message(data)
            else:
                own["__substg1.0_37010102"] = data
            streams[f"__attach_version1.0_#{number:08X}"] = own
        return streams

    return _compound_file(message(files))


def _compound_file(tree):
    """Of [MS-CFB], with every stream in the mini stream, so for files under 4 kB."""
    entries, small, small_table = [], bytearray(), []

    def chain(table, sectors):
        start = len(table)
        table += [*range(start + 1, start + sectors), _END]
        return start

    def add(name, content, kind):
        entry = {"name": name, "kind": kind, "next": _FREE, "child": _FREE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, dict):
            for each, within in content.items():
                place = len(entries)
                add(each, within, 1 if isinstance(within, dict) else 2)
                entries[place]["next"], entry["child"] = entry["child"], place
        else:
            entry.update(start=chain(small_table, -(-len(content) // 64)), size=len(content))
            small.extend(content + bytes(-len(content) % 64))

    def store(data):
        sectors.extend(data + bytes(-len(data) % 512))
        return chain(table, -(-len(data) // 512))

    def numbers(values, count):
        return struct.pack(f"<{count}I", *values, *[_FREE] * (count - len(values)))

    add("Root Entry", tree, 5)
    table, sectors = [_OF_THE_TABLE], bytearray()
    entries[0].update(start=store(bytes(small)), size=len(small))
    small_sectors = -(-len(small_table) // 128)
    small_start = store(numbers(small_table, 128 * small_sectors))
    directory = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            *(each["name"].encode("utf-16-le"), 2 * len(each["name"]) + 2, each["kind"], 1, _FREE),
            *(each["next"], each["child"], each["start"], each["size"]),
        )
        for each in entries
    )
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x9I",
        *(62, 3, 0xFFFE, 9, 6, 0, 1, store(directory), 0, 4096),
        *(small_start, small_sectors, _END, 0),
    )
    return header + numbers([0], 109) + numbers(table, 128) + sectors
