"""Which paragraphs are headings. Decided from the words, so that every format agrees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from labels.engine.documents import Role
from labels.formats.blocks import BULLET, Block, plain

HIGHLIGHTS = "HIGHLIGHTS OF PRESCRIBING INFORMATION"

_LONGEST = 200
_NUMBERED = re.compile(
    r"(?:Section )?(?P<number>[12]?\d(?:\.\d\d?){0,3})(?P<dot> ?[.):])?(?: - | |(?<=\.))"
    r"(?P<title>[\"'„“«<\[]?[^\W\d_].*)"
)
_LETTERED = re.compile(r"(?:(?:Part |Section )?(?P<number>[A-Z]\d?|[IVX]+)[.):] )?(?P<title>.*)")
_TOPIC = (
    r"(?:therapeutic |approved )?indications?|uses?|usage|dos(?:age|ing|e)s?|posology"
    r"|(?:method of )?administration|contra-?indications?|(?:special )?warnings?"
    r"|(?:special )?precautions?(?: for (?:use|storage))?"
    r"|(?:drug |medicine )?interactions?(?: with .*)?"
    r"|(?:use (?:in|during) )?(?:pregnancy|lactation|breast-?feeding|fertility)"
    r"|adverse (?:drug )?(?:reactions|effects|events)|(?:undesirable|side) effects|overdos(?:e|age)"
    r"|storage(?: conditions)?|handling|shelf[ -]life|how supplied|(?:qualitative|quantitative)"
    r"|(?:quantitative )?composition|description|presentations?|strengths?|dosage forms?"
    r"|pharmaceutical (?:form|particulars)|(?:clinical )?pharmacology|clinical (?:studies|trials)"
    r"|pharmaco\w+(?: properties)?|(?:pre|non-?)clinical .*|use in spec\w+ populations"
    r"|effects on (?:the )?ability to drive.*|name of the .*|(?:list of )?excipients"
)
USUAL_TITLE = re.compile(rf"(?:{_TOPIC})(?:(?:, and |, | and | & | ?/ ?)(?:{_TOPIC}))*:?", re.I)
# A word for each topic that a label must have, however its heading is put.
_TOPIC_WORDS = [
    re.compile(words, re.I)
    for words in (
        r"(?<![\w-])indications?\b|\buses\b|(?:is|used) for$",
        r"\bdos(?:age|ing)\b|^doses?\b|posology|how to (?:take|use|give)",
        r"contra-?indicat|when not to|who (?:must|should) not",
        r"warning|precaution",
        r"interaction",
        r"pregnan|lactation",
        r"adverse|undesirable|unwanted|side.effect",
        r"overdos",
        r"storage|how to store",
    )
]
LEAFLET_HEADING = re.compile(
    r"What .* is|What you need to know|How .*(?:take|use|given|store)|Possible side|Contents of the"
    r"|Was ist|Was sollten Sie|Wie ist|Welche Nebenwirkungen|Inhalt der Packung"
    r"|Qu'est-ce que|Quel(?:le)?s sont les|Comment (?:prendre|utiliser|conserver)|Contenu de l"
)
_FOR_PATIENTS = re.compile(r"MEDICATION GUIDE|PATIENT INFORMATION|INSTRUCTIONS FOR USE")


@dataclass(frozen=True, slots=True)
class Heading:
    number: str
    title: str
    level: int


def is_capitals(text: str) -> bool:
    letters = [letter for letter in text if letter.isalpha()]
    return len(letters) > 3 and sum(map(str.isupper, letters)) > 0.8 * len(letters)


def looks_like_a_heading(line: str) -> bool:
    """Whether a line is a numbered heading, as far as one line can tell."""
    if not line[:1].isdigit() or not (match := _numbered(plain(line))):
        return False
    title = match["title"]
    is_usual = USUAL_TITLE.fullmatch(title) or LEAFLET_HEADING.match(title)
    return bool(is_usual or is_capitals(title) or "." in match["number"])


def declared_headings(blocks: Sequence[Block]) -> dict[int, Heading]:
    headings = {}
    for index, block in enumerate(blocks):
        if block.level:
            match = _NUMBERED.fullmatch(block.words)
            number, title = match.group("number", "title") if match else ("", block.words)
            headings[index] = Heading(number, title, block.level)
    return headings


def find_headings(blocks: Sequence[Block], role: Role) -> dict[int, Heading]:
    """By position among the blocks."""
    if role == Role.ANNEX:
        return {}
    short = {
        index: block.words
        for index, block in enumerate(blocks)
        if 0 < len(block.text) <= 2 * _LONGEST and not block.cells
    }
    numbered = _numbered_headings(short, role)
    if role == Role.CARTON:
        return numbered
    if len(numbered) < 3 and role != Role.LEAFLET:
        unnumbered = _unnumbered_headings(short, blocks)
        if len(unnumbered) > len(numbered):
            return unnumbered | numbered
    if numbered and (role == Role.US_PI or HIGHLIGHTS in short.values()):
        return _us_headings(short, min(numbered), max(numbered)) | numbered
    return numbered


def _numbered(words: str) -> re.Match[str] | None:
    match = _NUMBERED.fullmatch(words) if len(words) <= _LONGEST else None
    if not match or match["number"].startswith("0"):
        return None
    title = match["title"].lstrip("\"'„“«<[")
    is_a_name = title[1:2].isupper() and not re.match(r"m[A-Z]", title)  # eGFR, pH
    is_a_sentence = title.endswith((".", ",", ";")) and title.count(" ") > 5
    if (title[0].islower() and not is_a_name) or re.match(r"(?:IU|I\.E|UI|U|L|[MG]Bq)\b", title):
        return None
    return None if is_a_sentence and not is_capitals(title) else match


def _numbered_headings(short: dict[int, str], role: Role) -> dict[int, Heading]:
    found = {index: match for index, words in short.items() if (match := _numbered(words))}
    for index in _contents(found):
        del found[index]
    sure = {
        index
        for index, match in found.items()
        if (is_capitals(match["title"]) and (match["dot"] or role != Role.CARTON))
        or ("." in match["number"] and role != Role.CARTON)
    }
    weights = {index: 4 if index in sure else _weight(index, found, role) for index in found}
    rising = _best_rising({index: _key(match) for index, match in found.items()}, weights)
    if len(rising) < 3:
        rising = {index for index in rising if weights[index] > 1}
    # A heading that is out of order is still a heading, and the check will say so.
    taken = {found[index]["number"] for index in rising}
    strays = {i for i in found if weights[i] > 1 and found[i]["number"] not in taken}
    return {
        index: Heading(match["number"], match["title"], match["number"].count(".") + 1)
        for index, match in found.items()
        if index in rising or index in sure or index in strays
    }


def _key(match: re.Match[str]) -> tuple[int, ...]:
    return tuple(map(int, match["number"].split(".")))


def _contents(found: dict[int, re.Match[str]]) -> list[int]:
    """A table of contents: a rising run of numbered lines whose numbers come again later."""
    last = {match["number"]: index for index, match in found.items()}
    runs: list[list[int]] = []
    for index, match in found.items():
        if index - 1 in found and _key(found[index - 1]) < _key(match):
            runs[-1].append(index)
        else:
            runs.append([index])
    listed = []
    for run in runs:
        again = sum(last[found[index]["number"]] > run[-1] for index in run)
        if again >= max(3, len(run) / 2):
            listed += run
    return listed


def _weight(index: int, found: dict[int, re.Match[str]], role: Role) -> float:
    """How much a numbered line that is not in capitals looks like a heading, and not a step."""
    match = found[index]
    title = match["title"]
    if USUAL_TITLE.fullmatch(title) or (role == Role.LEAFLET and LEAFLET_HEADING.match(title)):
        return 3
    if role == Role.CARTON:
        return 1 if match["dot"] == "." and not title.endswith(".") and len(found) > 4 else 0
    if role == Role.LEAFLET and _key(match)[0] > 7:
        return 0
    following = found.get(index + 1)
    if following and following["number"].startswith(f"{match['number']}."):
        return 3
    if title.endswith((".", ",", ";")) or (following and "." not in following["number"]):
        return 0
    return 1 if match["dot"] else 0.5


def _best_rising(keys: dict[int, tuple[int, ...]], weights: dict[int, float]) -> set[int]:
    """The heaviest choice of lines whose numbers rise."""
    best: dict[tuple[int, ...], tuple[float, tuple[int, ...]]] = {}
    for index, key in keys.items():
        if weights[index] and len(best) < 1000:
            weight, chain = max((each for k, each in best.items() if k < key), default=(0, ()))
            best[key] = max(best.get(key, (0, ())), (weight + weights[index], (*chain, index)))
    return set(max(best.values(), default=(0, ()))[1])


def _unnumbered_headings(short: dict[int, str], blocks: Sequence[Block]) -> dict[int, Heading]:
    lines = {
        index: match
        for index, words in short.items()
        if len(words) < 90 and not words.endswith((".", ",", ";")) and not BULLET.match(words)
        if (match := _LETTERED.fullmatch(words)) and match["title"][:1].isupper()
    }
    capitals = [index for index, match in lines.items() if is_capitals(match["title"])]
    usual = [index for index, match in lines.items() if USUAL_TITLE.fullmatch(match["title"])]
    lettered = [index for index, match in lines.items() if match["number"]]
    declared = declared_headings(blocks)
    if len(declared) >= 3:
        return declared
    chosen = next((each for each in (capitals, lettered) if len(each) >= 4), None)
    if chosen is None and len(usual) < 3:
        # Free headings: any short line that has text under it.
        runs = groupby(range(len(blocks)), lambda i: i in lines and lines[i][0][-1] != ":")
        chosen = [max(run) for is_short, run in runs if is_short]
        chosen = [index for index in chosen if index + 1 < len(blocks)]
    return {
        index: Heading(lines[index]["number"] or "", lines[index]["title"].rstrip(": "), 1)
        for index in (_with_the_other_topics(usual, lines) if chosen is None else chosen)
    }


def _with_the_other_topics(usual: list[int], lines: dict[int, re.Match[str]]) -> list[int]:
    """A topic that no usual title names is headed by the first short line that does."""
    chosen = set(usual)
    for topic in _TOPIC_WORDS:
        naming = [index for index, match in lines.items() if topic.search(match["title"])]
        if chosen.isdisjoint(naming):
            chosen.update([i for i in naming if re.fullmatch(r"[^\d:]{1,50}", lines[i][0])][:1])
    return sorted(chosen)


def _us_headings(short: dict[int, str], first: int, last: int) -> dict[int, Heading]:
    """The Highlights and a boxed warning come before section 1, and text for patients after 17."""
    headings = {}
    level = 1
    for index, words in short.items():
        if index < first and is_capitals(words) and not BULLET.match(words):
            title = words.strip("-_ ")
            if title.startswith((HIGHLIGHTS, "FULL PRESCRIBING")):
                headings[index] = Heading("", title, 1)
                level = 1 if title == "FULL PRESCRIBING INFORMATION" else 2
            elif not (title[0].isdigit() or title.startswith("See ") or title.endswith(".")):
                headings[index] = Heading("", title, level)
        elif index > last and _FOR_PATIENTS.fullmatch(words.upper()):
            headings[index] = Heading("", words, 1)
    return headings
