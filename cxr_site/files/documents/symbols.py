"""Characters that files store by position, not meaning: Symbol, Wingdings and superscripts."""

import re
from functools import cache

UNKNOWN = "\ufffd"

# Typists underline these to stand for the signs that their keyboard lacks.
UNDERLINED = str.maketrans("<>+", "≤≥±")
RAISED_LETTERS = "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
_RAISED = str.maketrans(
    "0123456789+-−–()abcdefghijklmnoprstuvwxyz", f"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾{RAISED_LETTERS}"
)
_ORDINAL_ENDING = re.compile(r"\s*(?:st|nd|rd|th|er|re|ère|[èe]mes?|nde?)\s*")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_WINGDINGS = {
    **dict.fromkeys(
        b"\x6c\x6e\x6f\x70\x71\x72\x73\x74\x75\x76\x77\x9f\xa0\xa1\xa7\xa8\xd8\xfc", "•"
    ),
    **dict(zip(b"\x20\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xf3", " ←→↑↓←→↑↓↔", strict=True)),
    **dict(zip(b"\x22\x28\x29\x2a\xfb\xfd\xfe", "✂☎✆✉✗☒☑", strict=True)),
}


def is_symbolic(font: str) -> bool:
    return font.lower().startswith(("wingdings", "webdings")) or font.lower() in (
        "symbol",
        "symbolmt",
    )


def symbol(code: int, font: str) -> str:
    font = font.lower()
    if font.startswith(("wingdings", "webdings")):
        return _WINGDINGS.get(code & 0xFF, UNKNOWN) if font[-1] not in "23" else UNKNOWN
    if is_symbolic(font) or 0xF020 <= code <= 0xF0FF:
        return _symbol_font()[code & 0xFF]
    return chr(code) if 0x20 <= code < 0xD800 else UNKNOWN


def in_font(text: str, font: str = "") -> str:
    """What the text shows, letter for letter. With no font, as pasted from Word, it was Symbol."""
    if is_symbolic(font):
        codes = map(ord, text)
        return "".join(symbol(c, font) if c < 0x100 or c >> 8 == 0xF0 else chr(c) for c in codes)
    return text if text.isascii() else _PRIVATE.sub(_pasted, text)


def raised(text: str) -> str:
    """Superscript in its own characters, since 10⁹ read flat is 109."""
    return text if _ORDINAL_ENDING.fullmatch(text) else text.translate(_RAISED)


def _pasted(match: re.Match[str]) -> str:
    is_a_bullet = (
        match[0] in "\uf0a7\uf0d8\uf0fc\uf076" and not match.string[: match.start()].strip()
    )
    return "•" if is_a_bullet else symbol(ord(match[0]), "")


@cache
def _symbol_font() -> str:
    from reportlab.pdfbase.rl_codecs import RL_Codecs

    RL_Codecs.register()
    shown = bytes(range(256)).decode("symbol", errors="replace")
    # The font's private forms of these signs, and a no-break space that Word lets stand in it.
    shown = shown.translate(str.maketrans("\uf6da\uf6d9\uf6db\uf8e8\uf8e9\uf8ea", "®©™®©™"))
    return f"{shown[:0xA0]} {shown[0xA1:]}"
