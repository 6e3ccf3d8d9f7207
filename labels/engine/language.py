"""A language's words, loaded from its file, and the search for its terms in a text."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import snowballstemmer

CONTRAST = "contrast "  # opens the kind of an entry under `contrasts`
_LONGEST_GAP = 4
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "’": "'"})


@dataclass(frozen=True, slots=True)
class Term:
    """Something that a text names. Its key is the same in every language that has an entry."""

    kind: str
    key: str
    start: int
    end: int

    def encloses(self, other: "Term") -> bool:
        is_same = (self.start, self.end) == (other.start, other.end)
        return self.start <= other.start and other.end <= self.end and not is_same


@dataclass(frozen=True, slots=True)
class _Entry:
    kind: str
    key: str
    rest: tuple[str, ...]  # the words of a phrase after its first
    is_exception: bool


def unaccented(text: str) -> str:
    text = text.casefold()
    if text.isascii():
        return text
    parts = unicodedata.normalize("NFKD", text.translate(_LIGATURES))
    return "".join(part for part in parts if not unicodedata.combining(part))


class Language:
    def __init__(self, code: str, data: dict[str, Any]) -> None:
        self.code = code
        self.is_known = bool(data)
        self.length: float = data.get("length", 1.1)
        self.numbers: dict[str, Any] = data.get("numbers", {})
        self.headings: dict[str, dict[str, str]] = data.get("headings", {})
        self.topics: dict[str, str] = data.get("topics", {})
        self.clauses = re.compile(data.get("clauses", r"[;:|]"), re.I)
        self.references = re.compile(data.get("references", "(?!)"), re.I)
        self.conjunctions: list[str] = data.get("conjunctions", "").split()
        self.orders: list[str] = data.get("orders", "").split()
        self.opposites = [each.split("/") for each in data.get("opposites", "").split()]
        self.standard: dict[str, str] = data.get("standard", {})
        self._spellings = data.get("spellings", [])
        self.fold = lru_cache(100_000)(self._fold)
        self.stop = frozenset(map(self.fold, data.get("stop", "").split()))
        stemmer = data.get("stemmer")
        self._stemmer = snowballstemmer.stemmer(stemmer) if stemmer else None
        self._entries: defaultdict[str, list[_Entry]] = defaultdict(list)
        self._starting = lru_cache(100_000)(self._entries_starting)
        self.stem = lru_cache(100_000)(self._stem)
        self.light = frozenset(self.stem(self.fold(e)) for e in data.get("light", "").split())
        kinds = {**data.get("terms", {}), "name": data.get("names", {})}
        kinds |= {CONTRAST + kind: keys for kind, keys in data.get("contrasts", {}).items()}
        for kind, keys in kinds.items():
            for key, patterns in keys.items():
                for pattern in patterns.split():
                    first, *rest = self._fold(pattern.lstrip("!")).split("_")
                    self._entries[first].append(_Entry(kind, key, tuple(rest), pattern[0] == "!"))

    def _fold(self, word: str) -> str:
        word = unaccented(word)
        for spelling, usual in self._spellings:
            word = word.replace(spelling, usual)
        return word

    def _stem(self, folded: str) -> str:
        return str(self._stemmer.stemWord(folded)) if self._stemmer else folded

    def entries_in(self, words: Sequence[str]) -> Iterator[tuple[str, str, int, int]]:
        """Kind, key, first word and last word. Of one kind, a phrase hides the entries in it."""
        found = [
            (entry, first, last)
            for first, word in enumerate(words)
            for entry in self._starting(word)
            if (last := _end_of(entry.rest, words, first)) is not None
        ]
        hiding = [each for each in found if each[0].is_exception or each[0].rest]
        seen = set()
        for entry, first, last in found:
            is_hidden = entry.is_exception or any(
                other.kind == entry.kind and _hides(other, entry, (start, end), (first, last))
                for other, start, end in hiding
            )
            if not is_hidden and (entry.kind, entry.key, first) not in seen:
                seen.add((entry.kind, entry.key, first))
                yield entry.kind, entry.key, first, last

    def _entries_starting(self, word: str) -> tuple[_Entry, ...]:
        size = min(len(word), 50)
        patterns = [word]
        patterns += [f"{word[:end]}*" for end in range(2, size + 1)]
        patterns += [f"*{word[-length:]}" for length in range(3, size + 1)]
        patterns += [f"*{word[a:b]}*" for a in range(size) for b in range(a + 3, size + 1)]
        return tuple(entry for each in patterns for entry in self._entries.get(each, ()))


def _hides(outer: _Entry, inner: _Entry, around: tuple[int, int], span: tuple[int, int]) -> bool:
    if outer.is_exception:
        return outer.key == inner.key and around[0] <= span[1] and span[0] <= around[1]
    if "~" in outer.rest and span[0] != around[0] and span[1] != around[1]:
        return False
    return around != span and around[0] <= span[0] and span[1] <= around[1]


def _end_of(rest: Sequence[str], words: Sequence[str], at: int) -> int | None:
    if not rest:
        return at
    if rest[0] == "~":
        ends = (_end_of(rest[1:], words, at + gap) for gap in range(_LONGEST_GAP + 1))
        return next((end for end in ends if end is not None), None)
    if at + 1 >= len(words):
        return None
    pattern, word = rest[0], words[at + 1]
    matches = word.startswith(pattern[:-1]) if pattern[-1] == "*" else word == pattern
    return _end_of(rest[1:], words, at + 1) if matches else None


@cache
def language(code: str) -> Language:
    """One with no file has no words, so only its figures are read."""
    file = files("labels.engine") / "languages" / f"{code}.toml"
    is_known = code.isalpha() and file.is_file()
    return Language(code, tomllib.loads(file.read_text("utf-8")) if is_known else {})
