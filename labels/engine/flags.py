"""Turns findings into flags: one for each difference, with a key that lasts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from labels.engine.documents import Document
from labels.engine.findings import Finding, Part
from labels.engine.pairs import Pair
from labels.engine.results import Flag, Side, Triage
from labels.engine.statements import Statement
from labels.engine.vectors import digest

_GRAVITY = list(Triage)


def flags_of(findings: Sequence[Finding], pair: Pair) -> Iterator[Flag]:
    """Findings of one type between two passages are one flag, unless they are explained apart."""
    together: dict[tuple[object, ...], Finding] = {}
    for each in sorted(findings, key=lambda each: _GRAVITY.index(each.triage)):
        is_open = each.triage != Triage.LIKELY_DELIBERATE
        entry = (
            each.why if each.statement.passage.cells or not (each.source and each.target) else ""
        )
        group = each.source, each.target, entry, is_open or each.deviation or each.convention
        if not (first := together.get(group)):
            together[group] = each
        elif each.why not in first.why:
            why = f"{first.why}; {each.why}"
            together[group] = replace(
                first, why=why, was=first.was + each.was, now=first.now + each.now
            )
    for finding in sorted(together.values(), key=_order):
        source = _side(pair.source, finding.source, finding.was, finding.near)
        target = _side(pair.target, finding.target, finding.now, finding.near)
        said = (
            (side.text, *sorted({side.wording.said(part) for part in parts}))
            for side, parts in ((finding.source, finding.was), (finding.target, finding.now))
            if side
        )
        # A list item means what its lead-in makes of it, such as its frequency, and a
        # warning that moves to the contraindications is another statement.
        sides = filter(None, (finding.source, finding.target))
        leads = ((each.passage.lead_in, each.topic.value) for each in sides)
        key = digest(repr((source.name, target.name, finding.type.value, *said, *leads)))
        yield Flag(
            key, finding.type, finding.triage, finding.why, source, target,
            finding.deviation, finding.convention,
        )  # fmt: skip


def once(flags: Sequence[Flag]) -> Iterator[Flag]:
    """An EU file repeats its text for each strength. The same difference in it is one flag."""
    alike: defaultdict[tuple[object, ...], list[Flag]] = defaultdict(list)
    seen: Counter[tuple[object, ...]] = Counter()
    for flag in flags:
        sides = ((each.document, each.section, each.quote) for each in (flag.source, flag.target))
        said = flag.type, flag.triage, flag.why, flag.deviation, flag.convention, *sides
        seen[said, flag.target.name] += 1
        alike[said, seen[said, flag.target.name]].append(flag)
    for first, *repeats in alike.values():
        names = ", ".join(each.target.name for each in repeats)
        yield replace(first, why=f"{first.why}. The same is in {names}") if repeats else first


def _order(finding: Finding) -> tuple[int, int]:
    place = finding.target or finding.near
    return place.passage.index if place else -1, finding.statement.passage.index


def _side(
    document: Document, statement: Statement | None, parts: Sequence[Part], near: Statement | None
) -> Side:
    if statement is None:
        return Side(document.stem, document.name, near.section.name if near else "")
    passage = statement.passage
    return Side(
        document.stem,
        document.name,
        statement.section.name,
        passage.quote,
        None if statement.is_heading else passage.index,
        passage.place,
        _marks(passage.text, passage.quote, parts),
    )


def _marks(text: str, quote: str, parts: Sequence[Part]) -> tuple[tuple[int, int], ...]:
    """Spans of the compared text, carried over to the document's own characters."""
    spans = sorted({(part.start, part.end) for part in parts if part.end})
    if spans and text != quote:
        blocks = SequenceMatcher(None, text, quote).get_matching_blocks()
        moved = {a + at: b + at for a, b, size in blocks for at in range(size)}
        kept = ([moved[at] for at in range(*span) if at in moved] for span in spans)
        spans = [(each[0], each[-1] + 1) for each in kept if each]
    apart: list[tuple[int, int]] = []
    for start, end in spans:
        if apart and start <= apart[-1][1]:
            start, last = apart.pop()
            end = max(end, last)
        apart.append((start, end))
    return tuple(apart)
