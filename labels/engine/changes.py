"""What changed in meaning between two versions of a document."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import zip_longest

from labels.engine.claims import without_subheadings
from labels.engine.coverage import views
from labels.engine.documents import Document, Kind, Role
from labels.engine.findings import Finding
from labels.engine.flags import flags_of
from labels.engine.following import findings_between
from labels.engine.pairs import Pair
from labels.engine.results import Flag, FlagType, Side, Triage
from labels.engine.statements import Statement, Topic, own_names, statements
from labels.engine.vectors import Vectors

_REWORDED = "Reworded, with no change of meaning found"
_SAME = 0.6
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|\w+|[<>≤≥=%/±+]|-(?=\d)")
_TENSES = (
    ("is not in the document that this follows", "is new"),
    ("is not among the reactions there", "is a new reaction"),
    ("is not among the reactions here", "is dropped from the reactions"),
    ("is not here", "is gone"),
    (" there", " before"),
    (" here", " now"),
)


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    REWORDED = "reworded"


@dataclass(frozen=True, slots=True)
class Change:
    key: str  # the same for as long as both passages are
    kind: ChangeKind
    why: str
    old: Side  # its quote is None if the passage is new
    new: Side
    safety: bool  # whether followers must carry it over


def changes(old: Document, new: Document, vectors: Vectors) -> tuple[Change, ...]:
    """Every passage that is not the same in both is in one change or more."""
    before, after = without_subheadings(old), without_subheadings(new)
    gone, come = _only_in(before, after), _only_in(after, before)
    found: list[Finding] = []
    partners: dict[Statement, Statement] = {}
    if before and after and (gone or come):
        view, back = views(before, after, own_names(old, new), vectors)
        # Both are held to every word, as an SmPC is, whatever their role.
        found = [
            each
            for each in findings_between(view, Role.SMPC)
            if (each.source in gone or each.target in come) and (each.source or each.target in come)
        ]
        for side, own, other in ((view, gone, come), (back, come, gone)):
            partners |= {
                each: side.best(each)
                for each in own
                if side.best(each) in other and side.cover(each).support > _SAME
            }
    found = [replace(each, triage=Triage.LIKELY_ERROR, convention=None) for each in found]
    seen = {side for each in found for side in (each.source, each.target)}
    for statement in (each for each in (*gone, *come) if each not in seen):
        partner = partners.get(statement)
        source, target = (statement, partner) if statement in gone else (partner, statement)
        if partner not in seen or partner is None:
            found.append(_unexplained(source, target))
    found += [_unexplained(each, None) for each in _subheadings_only_in(old, new, before, gone)]
    found += [_unexplained(None, each) for each in _subheadings_only_in(new, old, after, come)]
    flags = {flag.key: flag for flag in flags_of(found, Pair(old, new))}
    return tuple(_change(flag, statements(old), statements(new)) for flag in flags.values())


def _subheadings_only_in(
    document: Document, other: Document, body: Sequence[Statement], changed: Sequence[Statement]
) -> list[Statement]:
    """A line that heads changed text goes with that text. Any other is a change of its own."""
    every = statements(document)
    own = set(_only_in(every, statements(other))) - set(body)
    return [
        each
        for each, following in zip_longest(every, every[1:])
        if each in own and not (each.passage.kind == Kind.LINE and following in changed)
    ]


def _only_in(side: Sequence[Statement], other: Sequence[Statement]) -> list[Statement]:
    def place(each: Statement) -> tuple[str, ...]:
        lead_in = each.passage.lead_in if each.topic == Topic.REACTIONS else ""
        return each.text, each.topic, lead_in, *each.passage.cells

    theirs = Counter(map(place, other))
    found = []
    for each in side:
        theirs[place(each)] -= 1
        if theirs[place(each)] < 0:
            found.append(each)
    return found


def _unexplained(source: Statement | None, target: Statement | None) -> Finding:
    if not source or not target:
        kind = FlagType.MISSING if source else FlagType.ADDED
        return Finding(kind, Triage.LIKELY_ERROR, "Removed" if source else "Added", source, target)
    ours, theirs = (
        (
            {t.key for t in each.wording.terms if t.kind != "plain"},
            [t.key for t in each.wording.figures],
            len(each.wording.negations),
        )
        for each in (source, target)
    )
    is_the_same = (
        ours[1:] == theirs[1:]
        and source.topic == target.topic
        and not (ours[0] < theirs[0] or theirs[0] < ours[0])
    )
    return Finding(
        FlagType.MEANING,
        Triage.LIKELY_ERROR,
        _REWORDED if is_the_same else "Changed",
        source,
        target,
    )


def _change(flag: Flag, before: Sequence[Statement], after: Sequence[Statement]) -> Change:
    if flag.source.quote is None or flag.target.quote is None:
        kind = ChangeKind.ADDED if flag.source.quote is None else ChangeKind.REMOVED
        why = kind.capitalize() if flag.why.startswith("This") else flag.why
    else:
        kind, why = ChangeKind.REWORDED if flag.why == _REWORDED else ChangeKind.CHANGED, flag.why
    for words, instead in _TENSES:
        why = why.replace(words, instead)
    topics = {
        each.topic
        for side, own in ((flag.source, before), (flag.target, after))
        for each in own
        if each.passage.index == side.passage
    }
    old, new = marked_apart(flag.source, flag.target)
    # Other words may mean something that the check cannot name. Other punctuation does not.
    is_trivial = kind == ChangeKind.REWORDED and not (old.marks or new.marks)
    return Change(
        flag.key, kind, why, old, new, bool(topics - {Topic.BACKGROUND}) and not is_trivial
    )


def marked_apart(old: Side, new: Side) -> tuple[Side, Side]:
    """Two versions are in one language, so every word that differs can be marked."""
    if old.quote is None or new.quote is None:
        return old, new
    ours, theirs = list(_TOKEN.finditer(old.quote)), list(_TOKEN.finditer(new.quote))
    words = [[each[0].casefold() for each in side] for side in (ours, theirs)]
    edits = SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes()
    edits = [each for each in edits if each[0] != "equal"]
    was = tuple((ours[a].start(), ours[b - 1].end()) for _, a, b, _, _ in edits if b > a)
    now = tuple((theirs[a].start(), theirs[b - 1].end()) for _, _, _, a, b in edits if b > a)
    return replace(old, marks=was), replace(new, marks=now)
