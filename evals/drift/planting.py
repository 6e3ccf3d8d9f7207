"""Plants drift in a Word file, working on its XML so that the product's reader has no say."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice
from random import Random
from xml.dom.minidom import Element, Text
from zipfile import ZipFile

from defusedxml.minidom import parseString

_BODY = "word/document.xml"
_LEAST_WORDS = 6  # below this a paragraph is mostly a heading, a name or an address
# A number that counts something: not a heading's, a cross-reference or part of a name.
_NUMBER = re.compile(
    r"(?<=[\s(])(?<!\d\s)(?<!Abschnitt\s)(?<!rubrique\s)(\d{1,3})(?=(?:[.,]\d+)?\s?[^\W\d_]|\s?%)"
)
# What the groups match is cut out.
_NEGATIONS = {
    "de": re.compile(r"(\snicht)(?=[\s.,])(?!\snur)|\s(k)ein(?:e[mnrs]?)?\b"),
    "fr": re.compile(r"\b([Nn]e\s|n['’])(?:\w+\s){0,2}?\w+(\spas)\b"),
}
LANGUAGES = tuple(_NEGATIONS)

_Cuts = list[tuple[int, int, str]]


@dataclass(frozen=True, slots=True)
class Plant:
    kind: str
    before: str  # the paragraph's text
    after: str  # empty if it was removed


def _number(text: str, language: str, random: Random) -> _Cuts:
    if not (matches := list(_NUMBER.finditer(text))):
        return []
    match = random.choice(matches)
    value = int(match[1])
    return [(*match.span(1), str(random.choice([value + 1, value * 2 + 2, value + 10])))]


def _negation(text: str, language: str, random: Random) -> _Cuts:
    if not (matches := list(_NEGATIONS[language].finditer(text))):
        return []
    match = random.choice(matches)
    cuts = [(*match.span(group), "") for group in (1, 2) if match[group]]
    if match[0].startswith("N"):  # the sentence needs a new capital
        cuts[0] = match.start(), match.end(1) + 1, text[match.end(1)].upper()
    return cuts


def _removal(text: str, language: str, random: Random) -> _Cuts:
    return [(0, len(text), "")] if text.rstrip().endswith(".") else []


KINDS: dict[str, Callable[[str, str, Random], _Cuts]] = {
    "Changed numbers": _number,
    "Dropped negations": _negation,
    "Removed paragraphs": _removal,
}


def planted(data: bytes, language: str, count: int, random: Random) -> tuple[bytes, list[Plant]]:
    """The file with up to `count` drifts of each kind, no two in like or adjacent paragraphs."""
    saved = BytesIO()
    with ZipFile(BytesIO(data)) as source, ZipFile(saved, "w") as target:
        body = parseString(source.read(_BODY))
        paragraphs = [one for one in _within(body.documentElement, "p") if _is_prose(one)]
        taken: set[str] = set()
        plants = [
            plant
            for kind in KINDS
            for plant in islice(_plants(paragraphs, kind, language, taken, random), count)
        ]
        for name in source.namelist():
            target.writestr(name, body.toxml("utf-8") if name == _BODY else source.read(name))
    return saved.getvalue(), plants


def _plants(
    paragraphs: list[Element], kind: str, language: str, taken: set[str], random: Random
) -> Iterator[Plant]:
    for at in random.sample(range(len(paragraphs)), len(paragraphs)):
        paragraph, before = paragraphs[at], _text(paragraphs[at])
        if before in taken or not (cuts := KINDS[kind](before, language, random)):
            continue
        for cut in reversed(cuts):
            _replace(paragraph, *cut)
        if not (after := _text(paragraph)):
            # Symbols and hyphens are not text nodes, and must go too.
            for run in _within(paragraph, "r"):
                run.childNodes.clear()
        taken.update([before], map(_text, paragraphs[max(at - 1, 0) : at + 2]))
        yield Plant(kind, before, after)


def _is_prose(paragraph: Element) -> bool:
    """Text boxes are left alone: Word stores each twice, and shows one."""
    in_box = paragraph.parentNode is not None and paragraph.parentNode.localName == "txbxContent"
    has_box = _within(paragraph, "p")
    return not in_box and not has_box and len(_text(paragraph).split()) >= _LEAST_WORDS


def _within(element: Element, name: str) -> list[Element]:
    """Word's two dialects differ in their namespace alone."""
    return element.getElementsByTagNameNS(element.namespaceURI or "", name)


def _nodes(paragraph: Element) -> Iterator[tuple[Element, Text]]:
    for element in _within(paragraph, "t"):
        yield from ((element, node) for node in element.childNodes if isinstance(node, Text))


def _text(paragraph: Element) -> str:
    return "".join(node.data for _, node in _nodes(paragraph))


def _replace(paragraph: Element, start: int, end: int, new: str) -> None:
    """Word may split a word or a number over several runs."""
    for element, node in _nodes(paragraph):
        old = node.data
        if start < len(old) and end > 0:
            node.data, new = old[: max(start, 0)] + new + old[end:], ""
            element.setAttribute("xml:space", "preserve")
        start, end = start - len(old), end - len(old)
