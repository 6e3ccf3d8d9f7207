"""Writes a label's text as the files that people send, and reads such a file back."""

import io
import zipfile
from itertools import groupby
from xml.sax.saxutils import escape

from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from labels.formats.files import read_label, role_of

_NAMESPACES = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in ("w", "m", "mc", "wp", "a"))

SMPC = """\
1. NAME OF THE MEDICINAL PRODUCT
Velorin 10 mg tablets
4. CLINICAL PARTICULARS
4.1 Therapeutic indications
Velorin is indicated in adults for the treatment of long-standing tremor that has not responded \
to at least 2 other medicines (e.g. propranolol). It must not be started in hospital.
4.2 Posology and method of administration
Elderly
The dose is 10 mg once daily for the first 7 days, and may then be raised by 5 mg each week to \
no more than 40 mg once daily. Keep taking it.
4.3 Contraindications
- Hypersensitivity to the active substance or to any of the excipients that are listed in \
section 6.1 of this summary
- Pregnancy
4.8 Undesirable effects
System organ class | Frequency | Adverse reaction
Nervous system disorders | Common | Headache, dizziness
Skin and subcutaneous tissue disorders | Rare | Rash
Report any suspected reaction.
6.4 Special precautions for storage
Do not store above 25°C.
"""


def read(data, stem="smpc-en"):
    return read_label(data.encode() if isinstance(data, str) else data, "f", stem, *role_of(stem))


def texts(data, stem="smpc-en"):
    return [passage.text for document in read(data, stem) for passage in document.passages()]


def outline(data, stem="smpc-en"):
    return [
        (section.number, section.heading, [(p.kind, p.text) for p in section.passages])
        for document in read(data, stem)
        for section in document.sections
    ]


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(*runs, properties=""):
    within = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{within}</w:p>"


def table(*rows):
    def cell(within):
        return f"<w:tc>{within if within.startswith('<') else paragraph(within)}</w:tc>"

    return (
        f"<w:tbl>{''.join('<w:tr>' + ''.join(map(cell, row)) + '</w:tr>' for row in rows)}</w:tbl>"
    )


def docx(*body, **parts):
    """`parts` are the insides of styles, numbering and footnotes."""

    def links(targets):
        each = (f'<Relationship Type="urn/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f"<Relationships>{''.join(each)}</Relationships>"

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", links({"officeDocument": "word/document.xml"}))
        archive.writestr("word/_rels/document.xml.rels", links({p: f"{p}.xml" for p in parts}))
        for name, within in {"document": f"<w:body>{''.join(body)}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {_NAMESPACES}>{within}</w:{name}>")
    return file.getvalue()


def _lines_and_tables(text):
    for is_a_table, lines in groupby(text.splitlines(), lambda line: " | " in line):
        found = list(lines)
        yield from [[line.split(" | ") for line in found]] if is_a_table else found


def as_word(text):
    parts = _lines_and_tables(text)
    return docx(*(table(*each) if isinstance(each, list) else paragraph(each) for each in parts))


def as_pdf(text, *, ruled=True, page=(595, 842), **style):
    """With a running head and page numbers, if it has several pages."""
    setting = ParagraphStyle("text", **{"fontSize": 10, "leading": 12, "spaceAfter": 4, **style})
    rules = [("GRID", (0, 0), (-1, -1), 0.5, "black")] if ruled else None
    story = [
        Table([[Paragraph(c, setting) for c in row] for row in each], style=rules, repeatRows=1)
        if isinstance(each, list)
        else Paragraph(each, setting)
        for each in _lines_and_tables(text)
    ]

    def decorate(canvas, document):
        canvas.drawCentredString(page[0] / 2, 14, str(document.page))
        if page[1] < 400:
            canvas.drawString(72, page[1] - 18, "Company confidential")

    file = io.BytesIO()
    SimpleDocTemplate(file, pagesize=page).build(story, onFirstPage=decorate, onLaterPages=decorate)
    return file.getvalue()
