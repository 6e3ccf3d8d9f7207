"""Reads one file, whatever its format, as the documents that it holds."""

import re
from collections.abc import Sequence

from labels.engine.documents import Document, Role
from labels.formats.blocks import Block, Content
from labels.formats.headings import declared_headings, find_headings
from labels.formats.limits import refusal
from labels.formats.sections import Divider
from labels.formats.text import read_text

_STEM = re.compile(r"(ccds|us-pi)|(local)-.+|(smpc|leaflet|carton|pi)-([a-z]{2})")


def role_of(stem: str) -> tuple[Role, str] | None:
    """The role and language that a file's stem gives it. A local label's stem names no language."""
    if not (match := _STEM.fullmatch(stem.lower())):
        return None
    return Role(match[1] or match[2] or match[3]), "en" if match[1] else match[4] or ""


def read_label(
    data: bytes, name: str, stem: str, role: Role, language: str = ""
) -> tuple[Document, ...]:
    """One document, or the parts of EU product information. `name` is for messages."""
    content = read_content(data, name)
    blocks = content.blocks
    headings = declared_headings(blocks) if content.has_outline else find_headings(blocks, role)
    sections, unread = Divider().divide(blocks, headings)
    language = language or language_of(blocks)
    return (Document(stem, role, language, sections, unread, tuple(content.notes)),)


def read_content(data: bytes, name: str) -> Content:
    content = read_text(data, name)
    if not any(block.text or block.unread for block in content.blocks):
        raise refusal(name, "has no text")
    return content


def language_of(blocks: Sequence[Block]) -> str:
    import py3langid  # slow to load, and only a label whose stem names no language needs it

    language: str = py3langid.classify(" ".join(block.text for block in blocks)[:20_000].lower())[0]
    return language
