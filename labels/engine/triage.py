"""Explains findings by conventions, which are data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache

from labels.engine.documents import Role
from labels.engine.findings import Finding, Part
from labels.engine.inputs import Convention
from labels.engine.quantities import Weight
from labels.engine.results import Triage
from labels.engine.statements import Statement
from labels.engine.units import conventions
from labels.engine.wording import NAMED


@cache
def shipped_conventions() -> tuple[Convention, ...]:
    return tuple(
        Convention(group["name"], roles=tuple(map(Role, group.get("roles", ()))), **{side: words})
        for group in conventions()["statements"]
        for side in ("source", "target")
        for words in group.get(side, ())
    )


def by_convention(finding: Finding, role: Role, known: Sequence[Convention]) -> Finding:
    if finding.triage != Triage.LIKELY_DELIBERATE:
        for each in known:
            if (not each.roles or role in each.roles) and _explains(each, finding):
                return replace(finding, triage=Triage.LIKELY_DELIBERATE, convention=each.name)
    return finding


def _explains(convention: Convention, finding: Finding) -> bool:
    ours = _holds(convention.source, finding.source, finding.was)
    theirs = _holds(convention.target, finding.target, finding.now)
    if convention.source and convention.target:
        # The two wordings may be too unlike to have been aligned.
        is_alone = not (finding.source and finding.target)
        return ((ours or theirs) and is_alone and _is_worded(convention, finding)) or (
            ours and theirs
        )
    is_left_out = not finding.target or (bool(finding.was) and not finding.now)
    is_added = not finding.source or (bool(finding.now) and not finding.was)
    return (ours and is_left_out) or (theirs and is_added)


def _is_worded(convention: Convention, finding: Finding) -> bool:
    words = convention.target if finding.source else convention.source
    passages = finding.near.section.passages if finding.near else ()
    return any(_span(words, passage.text) for passage in passages)


def _holds(words: str, statement: Statement | None, parts: Sequence[Part]) -> bool:
    """Whether the words are in the statement, and take in all that differs."""
    if not words or not statement or not (span := _span(words, statement.text)):
        return False
    read = statement.wording
    parts = parts or [
        *(term for term in read.terms if term.kind in (*NAMED, "precaution")),
        *(each for each in read.measures() if each.weight == Weight.FIRM),
        *(term for term in read.negations if term.key == "plain"),
    ]
    return all(span[0] <= each.start and each.end <= span[1] for each in parts if each.end)


def _span(words: str, text: str) -> tuple[int, int] | None:
    """From the first of its pieces to the last. They are looked for in turn, so time is linear."""
    start, end = None, 0
    for piece in _pieces(words):
        if not (match := piece.search(text, end)):
            return None
        start, end = match.start() if start is None else start, match.end()
    if start is None:
        return None
    return (0 if words.startswith("…") else start), (len(text) if words.endswith("…") else end)


@lru_cache(2_000)
def _pieces(words: str) -> list[re.Pattern[str]]:
    tokens = (re.findall(r"\d+(?:[.,]\d+)*|[^\W\d]+|[<>≤≥%]", each) for each in words.split("…"))
    return [
        re.compile(r"(?<![\w.])" + r"[^\w<>≤≥]*".join(map(re.escape, each)) + r"(?![.,]?\d)", re.I)
        for each in tokens
        if each
    ]
