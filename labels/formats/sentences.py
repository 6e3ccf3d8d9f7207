"""Where the sentences of a paragraph start and end."""

import re
from collections.abc import Iterator

_STOP = re.compile(r"""[.!?][)\]"”“’»*†¹²³⁰⁴-⁹]*(?:\s\([\d., ]{1,30}\))?(?=\s+["„“«(\[]?\s?(\w))""")
_ABBREVIATION = re.compile(
    r"""(?<![\w/°])(?:
        e\.\s?g | i\.\s?e | z\.\s?[BT] | d\.\s?h | u\.\s?[aU] | i\.\s?[vm] | s\.\s?c | U\.S
        | c\.-à-d | Ph\.\s?Eur | [Aa]pprox | [Cc]a | [Vv]s | [Cc]f | St | Dr | Prof | Nr | Fig | Abb
        | Tab | bzw | ggf | evtl | [ei]n[kc]l | einschl | sog | vgl | bspw | max | mind | resp | env
        | ex | Ph | engl | entspr | bzgl | al
    )$""",
    re.X,
)
_FIRST_OF_TWO_INITIALS = re.compile(r"(?<![\w/°])[^\W\d]\.\s[^\W\d]\.")
# "I.E." is German for international units, and a noun follows it more often than a sentence does.
_BEFORE_A_NOUN = re.compile(r"(?:I\.\s?E|U\.I|Inc|Ltd|Co|B\.V|S\.A|spp?|etc|usw)$")
_OPENS_A_SENTENCE = re.compile(
    r"(?:The|This|These|It|If|In|A|Do|For|Der|Die|Das|Dies\w*|Eine?|Bei|Nach|Es|Wenn|Sie|L[ae']s?)\b"
)
_GERMAN_ORDINAL = re.compile(
    r"\b(?:[Aa]m|[Ii]m|vom|zu[mr]|beim|[Dd]e[mnrs]|[Dd]as|[Dd]ie|[Aa]b|jede[mnrs]?|\d\.\s(?:und|oder|bis))"
    r"\s\d{1,3}$"
)
_GERMAN_DATE = re.compile(
    r"\d\.\s(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|September|Oktober|November|Dezember"
    r"|Tag|Woche|Monat|Trime\w+|Lebens\w+|Grades|Schwangerschafts\w+)\b"
)
_SHORT_BRACKET = re.compile(r"\([^()]{0,200}\)|\[[^\[\]]{0,200}\]")
_WINDOW = 24


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for stop in _STOP.finditer(text):
        if _ends_a_sentence(text, stop, start):
            yield start, stop.end()
            start = stop.end()
    yield start, len(text)


def _ends_a_sentence(text: str, stop: re.Match[str], start: int) -> bool:
    at, letter = stop.start(), stop[1]
    if letter.islower() or text[stop.start(1) - 1] in "([":
        return letter.isupper() and not _is_bracketed(text, stop)
    before = text[max(start, at - _WINDOW) : at]
    if at - start < _WINDOW and not any(map(str.isalpha, before)):
        return False
    if _BEFORE_A_NOUN.search(before):
        return bool(_OPENS_A_SENTENCE.match(text, stop.start(1)))
    return not (
        _ABBREVIATION.search(before)
        or _GERMAN_ORDINAL.search(before)
        or (letter.isdigit() and before.endswith(("No", " min")))
        or _GERMAN_DATE.match(text, at - 1)
        or _FIRST_OF_TWO_INITIALS.match(text, at - 1)
        or _is_bracketed(text, stop)
    )


def _is_bracketed(text: str, stop: re.Match[str]) -> bool:
    nearby = _SHORT_BRACKET.finditer(text, max(0, stop.start() - 200), stop.end() + 200)
    return any(bracket.start() < stop.end() < bracket.end() for bracket in nearby)
