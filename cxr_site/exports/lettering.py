"""Turns any text into ReportLab's markup, in fonts that the PDF embeds."""

import unicodedata
from functools import cache
from html import escape
from itertools import groupby
from pathlib import Path

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR = "Roboto-Regular"
MEDIUM = "Roboto-Medium"
FALLBACK = "wqy-microhei"  # Japanese, Chinese, Korean and symbols
_FILES = {REGULAR: "ttf", MEDIUM: "ttf", FALLBACK: "ttc"}


@cache
def characters_in(font: str) -> frozenset[int]:
    """Registers the font too, which takes long enough to leave until it is needed."""
    loaded = TTFont(font, str(Path(__file__).parent / "fonts" / f"{font}.{_FILES[font]}"))
    registerFont(loaded)
    return frozenset(code for code, glyph in loaded.face.charToGlyph.items() if glyph)


def markup(text: str, font: str = REGULAR) -> str:
    """A character that is invisible, or in no font, is shown by its number: [U+1F600]."""
    lines = unicodedata.normalize("NFC", text).expandtabs(1).splitlines()
    characters_in(font)
    return "<br/>".join(_line(line, font) for line in lines)


def _line(line: str, font: str) -> str:
    parts = []
    for found, group in groupby(line, lambda character: _font_for(character, font)):
        characters = "".join(group)
        if found is None:
            parts += [f"[U+{ord(character):04X}]" for character in characters]
        elif found == font:
            parts.append(escape(characters))
        else:
            parts.append(f'<font name="{found}">{escape(characters)}</font>')
    return "".join(parts)


def _font_for(character: str, preferred: str) -> str | None:
    if unicodedata.category(character).startswith("C"):
        return None
    return next((f for f in (preferred, FALLBACK) if ord(character) in characters_in(f)), None)
