"""Reads one file, whatever its format, as the documents that it holds."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from cxr_site.files.archives import Archive, is_zip
from cxr_site.files.decoding import check_size
from labels.engine.documents import Document, Role, Section
from labels.formats.blocks import Block, Content
from labels.formats.headings import declared_headings, find_headings
from labels.formats.limits import check_length, refusal
from labels.formats.parts import LEAFLET_TITLE, split
from labels.formats.proposals import language_of
from labels.formats.sections import Divider
from labels.formats.text import read_text

_STEM = re.compile(r"(ccds|us-pi)|(local)-.+|(smpc|leaflet|carton|pi)-([a-z]{2})")
_MAY_HOLD_SEVERAL = (Role.PRODUCT_INFORMATION, Role.SMPC, Role.LEAFLET, Role.CARTON)
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|BM....\0\0\0\0|RIFF....WEBP|....ftypavif", re.S
)
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "is an old Office file, or has a password: save it as .docx without one",
    rb"\{\\rtf": "is RTF: save it as .docx",
    rb"(?:<\?xml[^>]*>\s*)?<(?:!doctype )?html|MIME-Version": "is a web page: print it to PDF",
    rb".{0,4}ftyp(?:hei|mif)": "is a HEIC photo: export it as JPEG",
}


def role_of(stem: str) -> tuple[Role, str] | None:
    """The role and language that a file's stem gives it. A local label's stem names no language."""
    if not (match := _STEM.fullmatch(stem.lower())):
        return None
    return Role(match[1] or match[2] or match[3]), "en" if match[1] else match[4] or ""


def read_label(
    data: bytes, name: str, stem: str, role: Role, language: str = ""
) -> tuple[Document, ...]:
    """One document, or the several that an EU file holds. `name` is for messages."""
    return documents_of(read_content(data, name), name, stem, role, language)


def read_content(data: bytes, name: str) -> Content:
    """The slow half of reading, for which no role is needed. The format is told from the bytes."""
    check_size(len(data), name)
    content = _read(data, name)
    check_length(sum(len(block.text) for block in content.blocks), name)
    content.blocks = [b for b in content.blocks if b.text or b.unread or b.level]
    if not any(block.text for block in content.blocks):
        raise refusal(name, "has no text that can be read")
    return content


def documents_of(
    content: Content, name: str, stem: str, role: Role, language: str = ""
) -> tuple[Document, ...]:
    language = language or language_of(content.blocks)
    parts = _parts(content, role, name)
    divider = Divider()
    numbers: Counter[Role] = Counter()
    documents: list[Document] = []
    for part_role, blocks in parts:
        numbers[part_role] += 1
        headings = (
            declared_headings(blocks) if content.has_outline else find_headings(blocks, part_role)
        )
        sections, unread = divider.divide(blocks, headings)
        documents.append(
            Document(
                stem,
                part_role,
                language,
                sections,
                unread,
                notes=() if documents else tuple(content.notes),
                part=numbers[part_role] if len(parts) > 1 or part_role != role else 0,
                title=_title(sections, part_role),
            )
        )
    return tuple(documents)


def _read(data: bytes, name: str) -> Content:
    """Each reader is imported only when it is needed, since some are slow to load."""
    if is_zip(data):
        from labels.formats.word.reader import read_word

        return read_word(Archive(data, name))
    if b"%PDF-" in data[:1024]:
        from labels.formats.pdf.reader import read_pdf

        return read_pdf(data, name)
    if _PICTURE.match(data):
        from labels.formats.pictures import read_picture

        return read_picture(data, name)
    start = data[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for pattern, cause in _NOT_READ.items():
        if re.match(pattern, start, re.I | re.S):
            raise refusal(name, cause)
    if start.startswith((b"<?xml", b"<document", b"<!--")):
        from labels.formats.spl import read_spl

        return read_spl(data, name)
    return read_text(data, name)


def _parts(content: Content, role: Role, name: str) -> list[tuple[Role, Sequence[Block]]]:
    parts = split(content.blocks) if role in _MAY_HOLD_SEVERAL else []
    if role == Role.PRODUCT_INFORMATION:
        if not parts:
            cause = "holds no SmPC, carton or leaflet under the EU template's headings"
            raise refusal(name, f"{cause}: give it the role of the one document that it is")
        return parts
    roles = [each for each, _ in parts]
    return (
        parts
        if role in roles and len(roles) - roles.count(Role.ANNEX) > 1
        else [(role, content.blocks)]
    )


def _title(sections: Sequence[Section], role: Role) -> str:
    """The lines that name the product: under heading 1, or under a leaflet's title."""
    if role == Role.LEAFLET:
        lines = [passage.text for passage in sections[0].passages[:12]]
        start = next((i + 1 for i, line in enumerate(lines) if LEAFLET_TITLE.match(line)), 0)
        lines = lines[start:]
    elif role in (Role.SMPC, Role.CARTON):
        first = next((section for section in sections if section.number == "1"), sections[0])
        lines = [passage.text for passage in first.passages[:12]]
    else:
        return ""
    brand = lines[0].split()[:1] if lines else []
    return "; ".join(takewhile(lambda line: line.split()[:1] == brand, lines))
