"""What the terminal and the page both say of a result."""

from collections import Counter

from labels.engine.documents import LabelSet
from labels.engine.results import Flag, FlagType, NotCompared, Result, Side, Triage

ABSENT = "(no such passage)"
HEADINGS = {
    Triage.LIKELY_ERROR: "Likely errors",
    Triage.UNCLEAR: "Unclear",
    Triage.LIKELY_DELIBERATE: "Likely deliberate",
}
_MANY_HEADINGS = 5


def tally(result: Result) -> str:
    flags = Counter(flag.standing for flag in result.flags)
    errors = flags[Triage.LIKELY_ERROR]
    parts = [
        f"{errors} likely error{'' if errors == 1 else 's'}",
        f"{flags[Triage.UNCLEAR]} unclear",
        f"{flags[Triage.LIKELY_DELIBERATE]} likely deliberate",
    ]
    if gaps := sum(map(_needs_review, result.not_compared)):
        parts.append(f"{gaps} not compared")
    return ", ".join(parts) if result.compared else "no two documents pair"


def where(side: Side) -> str:
    return f"{side.name}, {side.section}" if side.section else side.name


def reason(flag: Flag) -> str:
    grounds = flag.deviation or flag.convention
    return f"{flag.why} [{grounds}]" if grounds and grounds not in flag.why else flag.why


def remarks(label_set: LabelSet, result: Result) -> dict[str, list[str]]:
    """Lines by heading: all that a reader needs, beside the flags, to trust the verdict."""
    followers: dict[str, dict[str, None]] = {}
    for pair in result.compared:
        follower = "its own other parts" if pair.target == pair.source else pair.target
        followers.setdefault(pair.source, {})[follower] = None
    gaps = result.not_compared
    headings = Counter(f.target.name for f in result.flags if f.type == FlagType.HEADING)
    found = {
        "Not compared, and may hold safety text": [_gap(g) for g in gaps if _needs_review(g)],
        "Not compared": [_gap(gap) for gap in gaps if not _needs_review(gap)],
        "How the files were read": [
            *(f"{each.stem}: {note}" for each in label_set.documents for note in each.notes),
            *(
                f"{stem}: {count} flags are on headings. Check that the file has the role and the "
                "language that its name gives it."
                for stem, count in headings.items()
                if count >= _MANY_HEADINGS
            ),
        ],
        "Compared": [f"{source} with {', '.join(each)}" for source, each in followers.items()],
    }
    return {heading: lines for heading, lines in found.items() if lines}


def _needs_review(gap: NotCompared) -> bool:
    return gap.standing != Triage.LIKELY_DELIBERATE


def _gap(gap: NotCompared) -> str:
    return f"{', '.join(filter(None, [gap.name, gap.section, gap.place]))}: {gap.why}"
