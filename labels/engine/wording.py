"""What code can read in one text: its terms, quantities, clauses, negations and obligations."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

from labels.engine.language import CONTRAST, Language, Term, unaccented
from labels.engine.quantities import Quantity, Weight, quantities_in
from labels.engine.units import conventions, in_root_units

# To leave one of these out, or to put one for another, changes the meaning.
NAMED = frozenset({"organ", "substance", "condition", "code"})
# Kinds that only help to align. In every other, one key put for another changes the meaning.
PLAIN = frozenset({"plain", "word"})
# The negations that surely are. The others are "possible" ("stop") and "prefix" ("unrelated").
NEGATIVE = frozenset({"plain", "implied"})

_WORD = re.compile(r"[^\W\d_¹²³⁰-⁹½][^\W_¹²³⁰-⁹½]*(?:(?<=n)['’]t\b)?")
_CODE = re.compile(r"[a-z]{2,}\d[a-z\d]*")
_SOUNDS = [("ph", "f"), ("th", "t"), ("ae", "e"), ("oe", "e"), ("y", "i"), ("k", "c"), ("z", "c")]
_SOUNDS += [("qu", "c"), ("ch", "c")]
_SHORTEST_NAME = 6
# Phrases whose "not" is a negation all the same.
_UNNEGATED = frozenset({"not_known", "lactation"})
_RESTRICTIONS = ("forbidden", "barred", "discouraged", "caution")


@dataclass(frozen=True, slots=True, eq=False)
class Wording:
    text: str
    language: Language
    terms: tuple[Term, ...]
    negations: tuple[Term, ...]
    obligations: tuple[Term, ...]
    contrasts: tuple[Term, ...]
    quantities: tuple[Quantity, ...]
    figures: tuple[Term, ...]  # its firm quantities as terms, to align by
    references: tuple[tuple[int, int], ...]  # to other sections, whose numbers are no quantities
    clauses: tuple[tuple[int, int], ...]
    keys: frozenset[str]
    sounds: tuple[str, ...]  # its words, spelt so that those of other languages resemble them

    def said(self, part: Term | Quantity) -> str:
        return self.text[part.start : part.end]

    @property
    def is_imperative(self) -> bool:
        """ "Take with food" is, and the heading "Use in children" is not."""
        verb, _, rest = self.text.lower().partition(" ")
        is_a_heading = not rest or rest.startswith(("in ", "of ", "during ", "by "))
        return verb in self.language.orders and not is_a_heading

    @property
    def restricts(self) -> bool:
        return any(term.key in _RESTRICTIONS for term in self.obligations)

    def clause_at(self, position: int) -> tuple[int, int]:
        return next((each for each in self.clauses if position < each[1]), (0, len(self.text)))

    def negations_beside(self, keys: frozenset[str]) -> list[Term]:
        """One within a phrase for any of these keys is only possible: "without food", "fasting"."""
        phrases = tuple(
            (each.start, each.end)
            for each in self.terms
            if each.key in keys - _UNNEGATED and not self.said(each).isalpha()
        )
        return [
            replace(each, key="possible") if _is_within(each.start, phrases) else each
            for each in self.negations
        ]

    def measures(self) -> tuple[Quantity, ...]:
        """Its quantities, less references, "the two", and the articles that may mean "one"."""
        return _measures(self)


@lru_cache(20_000)
def _measures(read: Wording) -> tuple[Quantity, ...]:
    return tuple(
        each
        for each in read.quantities
        if not _is_within(each.start, read.references) and (each.weight or each.amount.value != 1)
        if each.amount.unit or read.text[max(each.start - 4, 0) : each.end] != "the two"
    )


def _is_within(position: int, spans: tuple[tuple[int, int], ...]) -> bool:
    return any(start <= position < end for start, end in spans)


@lru_cache(100_000)
def sound(word: str) -> str:
    word = unaccented(word)
    for letters, usual in _SOUNDS:
        word = word.replace(letters, usual)
    return re.sub(r"(.)\1", r"\1", word).rstrip("es")


@lru_cache(100_000)
def are_cognates(one: str, other: str) -> bool:
    """Of two sounds."""
    if len(one) > 4 and len(other) > 4 and (_root(one) in other or _root(other) in one):
        return True
    least = 0.75 if one[:2] == other[:2] else 0.88
    matcher = SequenceMatcher(None, one, other)
    return matcher.real_quick_ratio() > least and matcher.ratio() > least


def _root(word: str) -> str:
    return word[:-1] if len(word) > 6 else word


@cache
def _medicines() -> frozenset[str]:
    listed = (files("labels.engine") / "languages" / "medicines.txt").read_text("utf-8")
    return frozenset(map(sound, listed.split()))


@lru_cache(20_000)
def akin(key: str) -> frozenset[str]:
    """The keys that a translator or a lay writer may put for this one, itself included."""
    groups = (group for group in map(str.split, conventions()["akin"]) if key in group)
    return frozenset({key}.union(*groups))


@lru_cache(20_000)
def wording(text: str, language: Language) -> Wording:
    references = tuple(match.span() for match in language.references.finditer(text))
    spans = [m.span() for m in _WORD.finditer(text) if not _is_within(m.start(), references)]
    words = [language.fold(text[start:end]) for start, end in spans]
    quantities = quantities_in(text, language)
    found: dict[str, list[Term]] = {"negation": [], "obligation": [], "": []}
    names: dict[int, str] = {}
    read: set[int] = set()
    contrasts = []
    for kind, key, first, last in language.entries_in(words):
        if kind == "name":
            names[first] = key
            continue
        if kind.startswith(CONTRAST):
            name = kind.removeprefix(CONTRAST)
            contrasts.append(Term(name, key, spans[first][0], spans[last][1]))
            continue
        found.get(kind, found[""]).append(Term(kind, key, spans[first][0], spans[last][1]))
        if kind not in found:
            read.update(range(first, last + 1))
    terms = found[""]
    named = {term.start for term in terms if term.kind in NAMED}
    modal = {term.start for term in found["obligation"]}
    for at, (word, (start, end)) in enumerate(zip(words, spans, strict=True)):
        if any(each.weight and each.start <= start < each.end for each in quantities):
            continue
        if _CODE.fullmatch(word):
            terms.append(Term("code", word, start, end))
        elif start not in named and sound(word) in _medicines():
            terms.append(Term("substance", f"~{sound(word)}", start, end))
        elif at in names and start not in named and len(word) >= _SHORTEST_NAME:
            terms.append(Term(names[at], f"~{sound(word)}", start, end))
        elif at not in read and word not in language.stop and len(word) > 1:
            stem = language.stem(word)
            is_light = stem in language.light or start in modal
            terms.append(Term("plain" if is_light else "word", f"~{stem}", start, end))
    figures = tuple(
        Term("figure", f"#{each.dimension} {in_root_units(each.amount):.3g}", each.start, each.end)
        for each in quantities
        if each.weight == Weight.FIRM and not _is_within(each.start, references)
    )
    cuts = [0, *(match.end() for match in language.clauses.finditer(text)), len(text)]
    return Wording(
        text,
        language,
        tuple(sorted(terms, key=lambda term: term.start)),
        _strongest(found["negation"]),
        tuple(found["obligation"]),
        tuple(contrasts),
        quantities,
        figures,
        references,
        tuple(pairwise(cuts)),
        frozenset(term.key for term in (*terms, *figures)),
        tuple(sound(word) for word in words if len(word) > 2 and word not in language.stop),
    )


def _strongest(negations: list[Term]) -> tuple[Term, ...]:
    """One for each word, where several entries match it."""
    order = ("prefix", "possible", "implied", "plain")
    by_place = {t.start: t for t in sorted(negations, key=lambda term: order.index(term.key))}
    return tuple(by_place[start] for start in sorted(by_place))
