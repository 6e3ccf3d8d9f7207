"""What every reader gives: paragraphs and table rows in reading order, not yet in sections."""

import re
import unicodedata
from dataclasses import dataclass, field

from cxr_site.files.documents.symbols import RAISED_LETTERS

# Marks the characters of `Block.joined` that are not there to be read.
SKIP = "\u00ad"
UNREAD_PICTURE = "a picture, whose text if any was not read"
UNSEEN = "text that does not show on the page was left out"

_BULLETS = "•●○◦▪▫■□◼◆◇♦►▶▸➢➤✓✔·∙⋅‣⁃\uf0a7\uf0b7\uf0d8\uf02d"
BULLET = re.compile(rf"\s*(?:[{_BULLETS}]\s*|[-‒–—−‐‑*+](?:\s+|$)|o(?:\t|\s\s)\s*){{1,2}}")
NUMBERED = re.compile(
    r"\s*(?:\d{1,2}\.|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})\)|[a-h]\.(?!\s*\w\.)"
    r"|[A-H]\.(?=\s+[A-ZÉ]\w))\s+"
)

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("‐‑‒–—―−", "-"),
        **dict.fromkeys(f"{SKIP}\u200b\u200c\u200d\u200e\u200f\u2060\ufeff{RAISED_LETTERS}", ""),
        **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"},
        **dict(zip("₀₁₂₃₄₅₆₇₈₉’‘μ", "0123456789''µ", strict=True)),
    }
)


@dataclass(frozen=True, slots=True)
class Block:
    text: str  # the document's own characters
    place: str
    marker: str = ""  # a bullet or number that the format draws, and that is not in the text
    cells: tuple[str, ...] = ()  # of a table row
    starts_table: bool = False
    is_merged: bool = False  # it stands in the cell above, which reaches down to this row
    is_footnote: bool = False  # of the paragraph before it
    level: int = 0  # of a heading that the format declares; 1 is outermost
    code: str = ""  # of a section in SPL
    joined: str = ""  # `text`, letter for letter, with SKIP where a word was split over two lines
    unread: str = ""  # why something here could not be read

    @property
    def words(self) -> str:
        """The text as a person sees it, number included."""
        return plain(f"{self.marker} {self.joined or self.text}")


@dataclass(slots=True)
class Content:
    blocks: list[Block] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_outline: bool = False  # the format itself says what is a heading, and nothing else is


def plain(text: str) -> str:
    """Text as it is compared: single spaces, plain hyphens, no footnote letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("ᵒC", "°C").translate(_PLAIN)
    return " ".join(text.split())
