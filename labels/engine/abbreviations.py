"""Reads an abbreviation as the words that a document defines it by."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from labels.engine.documents import Document
from labels.engine.language import Term
from labels.engine.statements import Statement, statements
from labels.engine.wording import Wording

Abbreviations = Mapping[str, Sequence[Term]]

_DEFINED = re.compile(r" \(([A-Z]{2,6})s?\)")
_USED = re.compile(r"\b([A-Z]{2,6})s?\b")


def abbreviations(*documents: Document) -> Abbreviations:
    """From each "deep vein thrombosis (DVT)"."""
    found = {}
    for read in (each.wording for document in documents for each in statements(document)):
        for match in _DEFINED.finditer(read.text):
            start = _start_of(match[1], read.text[: match.start()])
            if terms := [term for term in read.terms if start <= term.start < match.start()]:
                found[match[1]] = terms
    return found


def _start_of(letters: str, before: str) -> int:
    """Where the fewest words begin that have these letters in order. The end, if none do."""
    starts = [word.start() for word in re.finditer(r"\w+", before)][-len(letters) - 2 :]
    for start in reversed(starts):
        rest = iter(before[start:].upper())
        if before[start].upper() == letters[0] and all(letter in rest for letter in letters):
            return start
    return len(before)


def spelt_out(side: Sequence[Statement], known: Abbreviations) -> list[Statement]:
    return [
        replace(each, wording=_spelt(each.wording, known), context=_spelt(each.context, known))
        for each in side
    ]


def _spelt(read: Wording, known: Abbreviations) -> Wording:
    used = {match.start(): match for match in _USED.finditer(read.text) if match[1] in known}
    if not used:
        return read
    terms = [term for term in read.terms if term.start not in used or term.kind != "word"]
    for start, match in used.items():
        said = {term.key for term in terms if term.start == start}
        if not all(term.key in read.keys for term in known[match[1]]):
            new = (term for term in known[match[1]] if term.key not in said)
            terms += (replace(term, start=start, end=match.end()) for term in new)
    keys = frozenset(term.key for term in (*terms, *read.figures))
    return replace(read, terms=tuple(sorted(terms, key=lambda term: term.start)), keys=keys)
