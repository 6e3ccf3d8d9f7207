"""The words of listings, with one TOML file for each language. en.toml explains the form."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

_MARKS = re.compile("[\u0300-\u036f]")
_NOT_A_WORD = re.compile(r"_x000[ad]_|[^\w\n]+|_", re.I)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_IN_TWO_LANGUAGES = re.compile(r"([^/(\n]{2,50})[/(\n]([^/()\n]{2,50})\)?")
_SEPARATOR = re.compile(r",\s*")
_LONGEST_VALUE = 100


def words(text: str) -> str:
    """Text as signs are written: lower case, no accents, and spaces for punctuation."""
    text = _CAMEL_HUMP.sub(" ", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", text)))
    return _NOT_A_WORD.sub(" ", text).casefold().strip()


@lru_cache(maxsize=8192)
def word_key(text: str) -> str:
    return "".join(words(text).split())


def meanings(text: str) -> frozenset[str]:
    """The entries of [values] that list this text."""
    key = word_key(text) if len(text) <= _LONGEST_VALUE else ""
    found = index("values").get(key or text.strip(), frozenset())
    if key and not found and (halves := _IN_TWO_LANGUAGES.fullmatch(text)):
        return meanings(halves[1]) & meanings(halves[2])
    return found


def in_each_language(text: str) -> tuple[str, ...]:
    """The halves of "Suivi 1 / Follow-up 1". None for other text."""
    halves = _IN_TWO_LANGUAGES.fullmatch(text)
    return halves.groups() if halves else ()


def has_sign(name: str, text: str) -> bool:
    return bool(sign(name).search(words(text)))


@cache
def sign(name: str) -> re.Pattern[str]:
    """Finds, in `words`, an entry of [signs] in any language."""
    return re.compile(pattern(name), re.M)


def pattern(name: str) -> str:
    found = [
        # Japanese has no spaces between its words.
        rf"\b(?:{own})\b" if own.isascii() else own
        for language in _languages()
        if (own := "|".join(entries(language["signs"].get(name, ""))))
    ]
    return f"(?:{'|'.join(found)})"


@cache
def index(part: str) -> dict[str, frozenset[str]]:
    """For each heading or value, the names of the entries that list it."""
    found: dict[str, frozenset[str]] = {}
    for language in _languages():
        for name, listed in language[part].items():
            for entry in entries(listed):
                key = word_key(entry) or entry
                found[key] = found.get(key, frozenset()) | {name}
    return found


def ideas_in(text: str) -> frozenset[str]:
    """The entries of [words] that make up the whole text, in one language. Else none."""
    text = " ".join(words(text).split())
    for scanner in _scanners():
        found, at = set(), 0
        while at < len(text) and (word := scanner.match(text, at)):
            found.add(word.lastgroup or "")
            at = word.end()
        if at == len(text):
            return frozenset(found - {"filler"})
    return frozenset()


@cache
def _scanners() -> list[re.Pattern[str]]:
    def scanner(listed: dict[str, str]) -> re.Pattern[str]:
        end = "" if listed.get("compounds") else r"\b"
        groups = (
            f"(?P<{name}>{'|'.join(entries(own))}){end} ?"
            for name, own in listed.items()
            if name != "compounds"
        )
        return re.compile("|".join(groups))

    return [scanner(language["words"]) for language in _languages() if "words" in language]


def entries(listed: str) -> list[str]:
    return [entry for entry in _SEPARATOR.split(listed.strip()) if entry]


@cache
def _languages() -> list[dict[str, dict[str, str]]]:
    paths = sorted(Path(__file__).parent.glob("*.toml"))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
