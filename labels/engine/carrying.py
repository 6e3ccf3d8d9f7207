"""Whether each follower has carried over a change to the document that it follows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from labels.engine.changes import Change, ChangeKind
from labels.engine.results import Compared, Flag, Result, Ruling, Side, Triage


class Standing(StrEnum):
    NOT_YET = "not_yet"
    UNCLEAR = "unclear"
    DEVIATION = "deviation"  # the log, a convention or a person says that it differs on purpose
    CARRIED = "carried"


@dataclass(frozen=True, slots=True)
class Carried:
    change: str  # its key
    document: str  # the follower's `Document.name`
    standing: Standing
    flag: Flag | None = None  # that says why it is not carried over
    passages: tuple[int, ...] = ()  # the follower's that stand for it, by `Passage.index`


def carried_over(change: Change, before: Result, after: Result) -> Iterator[Carried]:
    """`before` and `after` are checks of the same followers, against the old and the new text."""
    for pair in after.compared:
        if pair.source_name == change.new.name:
            direct = _direct(change, pair, before, after)
            yield direct
            yield from _below(direct, after)


def _direct(change: Change, pair: Compared, before: Result, after: Result) -> Carried:
    earlier = next(
        e
        for e in before.compared
        if (e.source_name, e.target_name) == (change.old.name, pair.target_name)
    )
    was, now = _linked(earlier, [change.old.passage]), _linked(pair, [change.new.passage])
    old_flags = [each for each in _flags(before, earlier) if _is_on(each.source, change.old)]
    known = {each.key for each in before.flags}
    flags = [
        each
        for each in _flags(after, pair)
        if _is_on(each.source, change.new)
        or (each.key not in known and each.target.passage in was)
        or (
            each.key not in known
            and each.source.quote is None
            and change.new.quote is None
            and _shares_marks(each.target, change.old)
        )
    ]
    carried = _by_flags(Carried(change.key, pair.target_name, Standing.CARRIED, None, now), flags)
    # With no flag against either version, the check cannot tell which of them it follows.
    is_told_apart = bool(old_flags) or (change.old.quote is None and bool(now))
    if change.kind == ChangeKind.REMOVED:
        is_told_apart = is_told_apart or not was
    elif any(
        each.target.passage in now
        for each in _flags(before, earlier)
        if each.key not in {f.key for f in after.flags}
    ):
        is_told_apart = True
    if carried.standing == Standing.CARRIED and not is_told_apart:
        return replace(carried, standing=Standing.UNCLEAR)
    return carried


def _below(above: Carried, after: Result) -> Iterator[Carried]:
    """A translation, a leaflet or a carton is as far on as the label that it follows, at most."""
    for pair in after.compared:
        if pair.source_name != above.document:
            continue
        own = replace(above, document=pair.target_name, passages=_linked(pair, above.passages))
        if above.standing == Standing.CARRIED:
            is_removed = not above.passages
            flags = [
                each
                for each in _flags(after, pair)
                if each.source.passage in above.passages
                or (is_removed and each.source.quote is None)
            ]
            own = _by_flags(own, flags)
            if is_removed and own.standing == Standing.NOT_YET:
                own = replace(own, standing=Standing.UNCLEAR)
        yield own
        yield from _below(own, after)


def _by_flags(carried: Carried, flags: Sequence[Flag]) -> Carried:
    standings = dict(zip(Triage, Standing, strict=False))
    differing = [each for each in flags if not each.convention and not _is_dismissed(each)]
    if not differing:
        return carried
    flag = min(differing, key=lambda each: list(Triage).index(each.standing))
    return replace(carried, standing=standings[flag.standing], flag=flag)


def _is_dismissed(flag: Flag) -> bool:
    return flag.decision is not None and flag.decision.ruling is Ruling.NOT_A_DIFFERENCE


def _flags(result: Result, pair: Compared) -> list[Flag]:
    names = pair.source_name, pair.target_name
    return [each for each in result.flags if (each.source.name, each.target.name) == names]


def _linked(pair: Compared, passages: Sequence[int | None]) -> tuple[int, ...]:
    links = (link for link in pair.links if set(link.source) & set(passages))
    return tuple(sorted({index for link in links for index in link.target}))


def _is_on(side: Side, changed: Side) -> bool:
    """The same passage and, where both mark words of a list, the same words."""
    if changed.passage is None or side.passage != changed.passage:
        return False
    is_a_list = (changed.quote or "").count(",") > 1 and side.marks and changed.marks
    return not is_a_list or any(a < d and c < b for a, b in side.marks for c, d in changed.marks)


def _shares_marks(side: Side, changed: Side) -> bool:
    ours, theirs = (
        {(each.quote or "")[a:b].strip(" .").lower() for a, b in each.marks}
        for each in (side, changed)
    )
    return bool(ours & theirs)
