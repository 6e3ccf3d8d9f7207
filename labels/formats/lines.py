"""Joins the lines of a text file, a PDF or a picture into paragraphs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from labels.formats.blocks import BULLET, NUMBERED, SKIP, Block
from labels.formats.headings import is_capitals, looks_like_a_heading

_CLOSED = re.compile(r"""[.!?:][)\]"”»]*(?: \([\d., ]+\))?\s*$""")
# The last words of the EU template's long headings, which a subheading often follows.
_HEADING_END = re.compile(
    r"(?:\?|for use|interactions?|machines|handling|lactation|administration|emploi|allaitement"
    r"|manipulation|Anwendung|sonstige Wechselwirkungen|Maschinen|Handhabung|Stillzeit)$"
)
_SPLIT_WORD = re.compile(r"(\w{1,40})[-‐\u00ad]$")
_BROKEN = re.compile(r"[a-zà-ÿ][-‐]\n[a-zà-ÿ]|\d[-‐–]\n\d")  # a word or a range
_OPENS_A_SENTENCE = re.compile(
    r"(?:The|This|These|If|Do|You|Your|There|Tell|Contact|Der|Die|Das|Wenn|Bei|Les?|La|Si|Vous"
    r"|(?:Such|Nehm|Informier|Sprech|Wend|Frag)en Sie|[A-Z]\w+ez)\s"
)
# As in "Rare (up to 1 in 1,000 people): liver failure".
_LABELLED = re.compile(r"[A-ZÀ-Ý][^.,:()]{1,30}(?:\([^()]{1,80}\))?\s?:")
_REFERENCE = re.compile(r"\([\d., ]+\)")
_LONE_NUMBER = re.compile(r"\d\d?\.\d?")
_MID_SENTENCE = re.compile(r"(?:\d+\s)?[a-zà-ÿ]{2}")
_WORD = re.compile(r"\w+(?:-\w+)*")
# As in "Leber- und Gallenerkrankungen": the hyphen stands for a word that comes later.
_AFTER_A_HANGING_HYPHEN = {"and", "or", "to", "und", "oder", "bzw", "bis", "sowie", "et", "ou"}


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    place: str
    is_full: bool = False  # the next line's first word would not have fitted on it
    is_apart: bool = False  # a gap or a change of type sets it off from the line above
    hangs: bool = False  # it is indented under the text of the list item above
    is_in_a_cell: bool = False
    end: str = " "  # what stands between it and the next line in the document


class Joiner:
    """Learns from a whole document whether a hyphen at the end of a line belongs to its word."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._words = Counter(word for text in texts for word in _WORD.findall(text.lower()))
        known = Counter(
            self._is_one_word(split[1], after[0])
            for text, following in pairwise(texts)
            if (split := _split_word(text)) and (after := _WORD.match(following.lstrip()))
        )
        self._is_hyphenated = known[True] > known[False]

    def paragraphs(self, lines: Sequence[Line]) -> Iterator[Block]:
        start = bars = bars_above = 0
        for index, (above, line) in enumerate(pairwise(lines), 1):
            bars += above.text.count("|")
            if bars or "|" in line.text:
                goes_on = _row_continues(above, line, bars, bars_above)
            else:
                goes_on = _continues(lines[start], above, line)
            if not goes_on:
                yield self.joined(lines[start:index])
                start, bars, bars_above = index, 0, bars
        if lines:
            yield self.joined(lines[start:])

    def joined(self, lines: Sequence[Line]) -> Block:
        own, read = [], []
        for line, following in pairwise(lines):
            text, end = line.text, line.end
            split, after = _split_word(text), _WORD.match(following.text)
            if not split or not after or after[0] in _AFTER_A_HANGING_HYPHEN:
                end = "" if line.is_in_a_cell and after and self._is_cut(text, after[0]) else end
                own.append(text + end)
                read.append(text + end)
                continue
            end = "" if end == " " else end
            own.append(text + end)
            hyphen = SKIP if self._drops_hyphen(split[1], after[0]) else text[-1]
            read.append(text[:-1] + hyphen + SKIP * len(end))
        last = lines[-1].text
        return Block("".join([*own, last]), lines[0].place, joined="".join([*read, last]))

    def _is_cut(self, text: str, after: str) -> bool:
        """A word that is too long for its cell breaks with no hyphen."""
        before = text.rpartition(" ")[2].lower()
        if not (before.isalpha() and after.isalpha() and after.islower()):
            return False
        if len(after) < 3 and len(before) > 5 and self._words[before] == self._words[after] == 1:
            return True
        return before + after in self._words and min(self._words[before], self._words[after]) < 2

    def _drops_hyphen(self, before: str, after: str) -> bool:
        if not (before[-1].isalpha() and after[0].islower()):
            return False
        known = self._is_one_word(before, after)
        return self._is_hyphenated if known is None else known

    def _is_one_word(self, before: str, after: str) -> bool | None:
        if f"{before}-{after}".lower() in self._words:
            return False
        return True if f"{before}{after}".lower() in self._words else None


def split_at_breaks(block: Block) -> Iterator[Block]:
    """A line break within a paragraph ends a heading or a list item, but not half a sentence."""
    if "\n" not in block.text:
        yield block
        return
    read = block.joined or block.text
    lines = [line for line in re.finditer(r"[^\n]+", read) if line[0].strip()]
    start = 0
    for above, line in pairwise(lines):
        if _starts_afresh(above[0].strip(), line[0].strip()):
            within = slice(start, above.end())
            yield replace(block, text=block.text[within], joined=read[within])
            start, block = line.start(), replace(block, marker="", level=0)
    yield replace(block, text=block.text[start:], joined=read[start:])


def mended(blocks: Iterable[Block]) -> list[Block]:
    """Rejoins what a typist or a converter broke: a sentence, or a heading and its number."""
    whole: list[Block] = []
    for block in blocks:
        above = whole[-1] if whole else None
        if not above or above.cells or block.cells or block.marker or block.unread:
            whole.append(block)
        elif _LONE_NUMBER.fullmatch(above.words) and is_capitals(block.words):
            whole[-1] = replace(block, marker=above.words)
        elif _LONE_NUMBER.fullmatch(block.words) and _is_a_bare_title(above):
            whole[-1] = replace(above, marker=block.words)
        elif _is_broken(above, block):
            read = f"{above.joined or above.text}\n{block.joined or block.text}"
            whole[-1] = replace(above, text=f"{above.text}\n{block.text}", joined=read)
        else:
            whole.append(block)
    return whole


def _is_a_bare_title(block: Block) -> bool:
    return is_capitals(block.words) and block.words[0].isalpha()


def _is_broken(above: Block, block: Block) -> bool:
    first, rest = above.text.strip(), block.text.strip()
    if not (50 < len(first) < 5_000 and first[-1].islower() and rest.endswith(".")):
        return False
    is_an_item = above.marker or above.level or BULLET.match(first) or NUMBERED.match(first)
    return not is_an_item and bool(_MID_SENTENCE.match(rest)) and not BULLET.match(rest)


def _starts_afresh(above: str, line: str) -> bool:
    if BULLET.match(line) or NUMBERED.match(line) or _CLOSED.search(above[-20:]):
        return True
    if above.endswith((",", "-")) or line[0].islower() or line[0] == "(":
        return False
    if is_capitals(above) and is_capitals(line) and above[0].isdigit():
        return looks_like_a_heading(line)
    return len(above) < 70 or looks_like_a_heading(above) or looks_like_a_heading(line)


def _split_word(text: str) -> re.Match[str] | None:
    return _SPLIT_WORD.search(text[-41:]) if text.endswith(("-", "‐", SKIP)) else None


def _row_continues(above: Line, line: Line, bars: int, bars_above: int) -> bool:
    """A row typed with bars has as many as the row above it."""
    if line.is_apart or not above.is_full or (line.text[0] == above.text[-1] == "|"):
        return False
    if more := line.text.count("|"):
        if not bars:
            return bool(bars_above) and not _CLOSED.search(above.text[-20:])
        return bars + more <= bars_above or (not bars_above and line.text[0].islower())
    return (
        bars < bars_above
        or above.text[-1] in ",|-"
        or (not line.text[0].isupper() and not looks_like_a_heading(line.text))
    )


def _continues(first: Line, above: Line, line: Line) -> bool:
    if line.is_apart:
        return False
    is_item = bool(BULLET.match(first.text) or NUMBERED.match(first.text))
    is_closed = bool(_CLOSED.search(above.text[-20:]))
    if BULLET.match(line.text):
        # A range or an aside may break just before its dash.
        is_a_range = above.text[-1].isdigit() and line.text[1:].lstrip()[:1].isdigit()
        return above.is_full and is_a_range and line.text[0] in "-–" and not is_item
    if line.hangs or (is_closed and _REFERENCE.fullmatch(line.text)):
        return True
    if _BROKEN.search(f"{above.text[-2:]}\n{line.text[:1]}"):
        return True
    if not above.is_full or looks_like_a_heading(line.text):
        return False
    if looks_like_a_heading(first.text):
        if is_capitals(first.text):
            return is_capitals(line.text)
        return line.text[0].islower() or (_runs_on(line) and not _HEADING_END.search(above.text))
    if line.text[0].isupper() and is_capitals(above.text) and not is_capitals(line.text):
        return False
    if line.text.startswith("EU/"):  # an authorisation's number stands alone
        return False
    if NUMBERED.match(line.text):
        return not (is_closed or is_item)
    if is_closed:
        # Sentences are split later, so only a subheading has anything to lose here.
        is_a_subheading = not line.is_full and not _CLOSED.search(line.text[-20:])
        runs_on = line.text[0].islower() or line.text[0] in "(["
        return runs_on or not (is_a_subheading or is_item)
    is_the_next_entry = _LABELLED.match(first.text) and _LABELLED.match(line.text)
    return above.text[-1] in ",;(" or not (is_the_next_entry or _OPENS_A_SENTENCE.match(line.text))


def _runs_on(line: Line) -> bool:
    """Whether a line is the rest of a long heading, and not the text under it."""
    return not (line.is_full or _CLOSED.search(line.text[-20:]))
