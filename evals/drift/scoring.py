"""Runs a checker on an invented set and on each edit of it, and marks what it flags."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from evals.drift.invented import Edit, InventedSet
from labels.engine.results import Flag, Result, Side, Triage, Verdict

Checker = Callable[[Path], Result]
_TIGHT = 250


@dataclass(frozen=True, slots=True)
class Mark:
    edit: Edit
    hits: tuple[Flag, ...]  # new flags that quote the edit or its reference
    tight: bool
    false: tuple[Flag, ...]
    verdict: Verdict

    @property
    def raised(self) -> bool:
        """Whether a person would be shown it."""
        return any(flag.triage is not Triage.LIKELY_DELIBERATE for flag in self.hits)

    @property
    def as_expected(self) -> bool:
        if self.edit.expect == "none":
            return not self.false
        hits = [flag for flag in self.hits if flag.triage == self.edit.expect]
        if self.edit.expect == "likely_deliberate" and self.edit.log:
            return any(flag.deviation == self.edit.log.id for flag in hits)
        return bool(hits)

    @property
    def knock_on(self) -> int:
        """False flags that say a follower still has what the edit removed. They are true."""
        sides = [flag.source for flag in self.false if self.edit.expect != "none"]
        return sum(side.document == self.edit.document and side.quote is None for side in sides)


@dataclass(frozen=True, slots=True)
class SetScore:
    name: str
    base: tuple[Flag, ...]
    marks: tuple[Mark, ...]


def score(invented: InventedSet, check: Checker) -> SetScore:
    base = _checked(invented, check).flags
    marks = (_mark(invented, edit, base, check) for edit in invented.edits)
    return SetScore(invented.name, base, tuple(marks))


def triaged(flags: Iterable[Flag], triage: Triage) -> list[Flag]:
    return [flag for flag in flags if flag.triage is triage]


def new_flags(flags: Iterable[Flag], base: Iterable[Flag]) -> Iterator[Flag]:
    """A flag that only moved, or was triaged anew, is not new."""
    left = Counter(map(_identity, base))
    for flag in flags:
        left[_identity(flag)] -= 1
        if left[_identity(flag)] < 0:
            yield flag


def _identity(flag: Flag) -> Hashable:
    return flag.type, *((side.name, side.quote) for side in (flag.source, flag.target))


def _checked(invented: InventedSet, check: Checker) -> Result:
    with TemporaryDirectory() as folder:
        invented.write(Path(folder))
        return check(Path(folder))


def _mark(invented: InventedSet, edit: Edit, base: Sequence[Flag], check: Checker) -> Mark:
    variant = invented.edited(edit)
    result = _checked(variant, check)
    start = invented.texts[edit.document].index(edit.old)

    def touches(side: Side) -> bool:
        text = variant.texts.get(side.document, "")
        wanted = _spans(edit.reference, text)
        if side.document == edit.document:
            wanted = [(start, start + len(edit.new))]
        return any(a < d and c < b for a, b in _spans(side.quote, text) for c, d in wanted)

    def quotes(flag: Flag) -> list[str]:
        return [side.quote or "" for side in (flag.source, flag.target) if touches(side)]

    hits = tuple(
        flag
        for flag in new_flags(result.flags, base)
        if edit.document in (flag.source.document, flag.target.document) and quotes(flag)
    )
    errors = new_flags(*(triaged(flags, Triage.LIKELY_ERROR) for flags in (result.flags, base)))
    false = tuple(flag for flag in errors if edit.expect == "none" or not quotes(flag))
    tight = any(len(quote) <= _TIGHT for flag in hits for quote in quotes(flag))
    return Mark(edit, hits, tight, false, result.verdict)


def _spans(quote: str | None, text: str) -> list[tuple[int, int]]:
    return [match.span() for match in re.finditer(re.escape(quote), text)] if quote else []
