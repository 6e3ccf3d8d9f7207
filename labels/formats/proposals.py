"""What a file seems to be, from what it says. A person confirms it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from labels.engine.documents import Document, Role
from labels.engine.language import language
from labels.formats.blocks import Block, Content
from labels.formats.headings import HIGHLIGHTS, LEAFLET_HEADING, USUAL_TITLE, find_headings
from labels.formats.parts import split

_CORE = re.compile(r"core (?:data ?sheet|safety information)|\bCC(?:DS|SI)\b", re.I)
_US_HEADINGS = {"1 INDICATIONS AND USAGE", "16 HOW SUPPLIED/STORAGE AND HANDLING", HIGHLIGHTS}
_OTHER_COUNTRY = re.compile(r"Australian|New Zealand|Product Monograph|Swissmedic", re.I)
_LONGEST_CARTON = 400  # words
_TELLING = 60  # characters, in a passage whose language can be told
_SAMPLE = 100  # passages


@dataclass(frozen=True, slots=True)
class Proposal:
    role: Role
    language: str
    why: str  # ends "… because it"

    @property
    def stem(self) -> str:
        """The name that such a file has in a folder."""
        if self.role in (Role.CCDS, Role.US_PI):
            return self.role.value
        return f"{self.role}-{self.language}"


def propose(content: Content) -> Proposal:
    role, why = _role(content)
    return Proposal(role, language_of(content.blocks), why)


def language_of(blocks: Sequence[Block]) -> str:
    return _language(" ".join(block.words for block in blocks[:1_000])[:20_000])


def other_language(documents: Sequence[Document], given: str) -> str | None:
    """The language of a file that has next to nothing in the one given. A bilingual one has more.

    Between two languages that the check has no words for, a mistake changes nothing.
    """
    texts = [p.text for each in documents for p in each.passages() if len(p.text) >= _TELLING]
    found = Counter(map(_language, texts[:: len(texts) // _SAMPLE + 1]))
    if found.total() < 5 or found[given] >= found.total() / 10:
        return None
    likeliest = max(found, key=found.__getitem__)
    return likeliest if language(given).is_known or language(likeliest).is_known else None


def _language(text: str) -> str:
    import py3langid  # slow to load, and seldom needed

    ranked: list[tuple[str, float]] = py3langid.rank(text.lower())
    return next(code for code, _ in ranked if len(code) == 2)


def _role(content: Content) -> tuple[Role, str]:
    lines = [block.words for block in content.blocks]
    titles = [line for line in lines[:12] if len(line) < 100]
    if content.has_outline:
        return Role.US_PI, "is in FDA's SPL format"
    if any(map(_CORE.search, titles)):
        return Role.CCDS, "calls itself a core data sheet"
    if any(line.upper().strip("- ").replace(". ", " ") in _US_HEADINGS for line in lines):
        return Role.US_PI, "has the headings of US prescribing information"
    if any(map(_OTHER_COUNTRY.search, titles)):
        return Role.LOCAL, "names another country's kind of label"
    parts = Counter(role for role, _ in split(content.blocks) if role != Role.ANNEX)
    if len(parts) > 1:
        return Role.PRODUCT_INFORMATION, "holds several kinds of EU document"
    if parts:
        return next(iter(parts)), "has the headings of the EU template"
    headings = find_headings(content.blocks, Role.LEAFLET).values()
    if sum(bool(LEAFLET_HEADING.match(heading.title)) for heading in headings) > 1:
        return Role.LEAFLET, "has a leaflet's headings"
    has_sections = len(headings) > 2 or sum(bool(USUAL_TITLE.fullmatch(e)) for e in lines) > 4
    if not has_sections and sum(line.count(" ") + 1 for line in lines) < _LONGEST_CARTON:
        return Role.CARTON, "is short and has no sections"
    return Role.LOCAL, "follows none of the usual templates"
