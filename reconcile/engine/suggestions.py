"""What a person may want to confirm when rows do not pair: a number rule, or a near miss."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from heapq import nlargest

from agreements.contract.number_rules import NumberRule, plain_number
from agreements.contract.procedures import Block
from cxr_site.text import squash
from reconcile.engine.numbering import Numbering
from reconcile.engine.records import Acknowledgement, CaseRow, Pack, Row, number_of
from reconcile.engine.references import CaseIndex, same_case
from reconcile.engine.wording import day

# Each listing of counterparts, and the listing of ours whose cases it names.
ANSWERS = {
    Block.ACKS: Block.OUTBOUND,
    Block.LOG: Block.INBOUND,
    Block.PARTNER_SENT: Block.INBOUND,
    Block.PARTNER_RECEIVED: Block.OUTBOUND,
}
_SEPARATOR = re.compile(r"[\W_]+")
_RULES_TRIED = 3
_LEAST_LIKENESS = 0.75


@dataclass(frozen=True, slots=True)
class Forecast:
    """How many rows of a listing name one of our cases, and a rule under which more would."""

    block: Block
    matched: int
    total: int
    rule: NumberRule | None = None
    matched_with_rule: int = 0


def foretell(pack: Pack, cross_references: Iterable[tuple[str, str]] = ()) -> list[Forecast]:
    """One forecast for each listing of counterparts that has rows."""
    pairs = tuple(cross_references)
    return [
        forecast(block, getattr(pack, ours.attribute), rows, pack.number_rules, pairs)
        for block, ours in ANSWERS.items()
        if (rows := pack.rows_of(block))
    ]


def forecast(
    block: Block,
    ours: Sequence[CaseRow],
    theirs: Sequence[Row],
    rules: Sequence[NumberRule] = (),
    cross_references: Sequence[tuple[str, str]] = (),
) -> Forecast:
    messages = {row.message_id for row in ours} - {""}

    def unmatched(*more: NumberRule) -> list[Row]:
        named = Numbering(ours, cross_references, (*rules, *more)).named_in(theirs)
        rows = zip(theirs, named, strict=True)
        return [row for row, cases in rows if len(cases) != 1 and row.message_id not in messages]

    total, left = len(theirs), unmatched()
    best = Forecast(block, total - len(left), total)
    if left:
        loose, printed = set(map(number_of, left)), {row.case for row in ours}
        tried = Counter([*_wrappings(loose, printed), *_wrappings(printed, loose)])
        likeliest = [rule for rule, _ in tried.most_common(_RULES_TRIED)]
        for rule in dict.fromkeys([*likeliest, *(each.in_any_country for each in likeliest[:1])]):
            matched = total - len(unmatched(rule))
            if matched > max(best.matched, best.matched_with_rule):
                best = Forecast(block, best.matched, total, rule, matched)
    return best


def _wrappings(numbers: set[str], others: set[str]) -> Iterator[NumberRule]:
    """What stands before or after one of `others` in a number. Digits alone may be a version."""
    index = CaseIndex(map(plain_number, others))
    for number in sorted(numbers):
        for cut in _SEPARATOR.finditer(number):
            head, tail = number[: cut.start()], number[cut.end() :]
            for rule, rest in (
                (NumberRule(f"{head}{cut[0]}".upper().strip()), tail),
                (NumberRule(f"{cut[0]}{tail}".upper().strip(), at_end=True), head),
            ):
                if any(map(str.isalpha, rule.text)) and index.named_by(plain_number(rest)):
                    yield rule


@dataclass(frozen=True, slots=True)
class NearMiss:
    row: Row
    reason: str  # what keeps it from pairing: "its number is one character away"


def near_misses(row: Row, candidates: Iterable[Row], most: int = 3) -> list[NearMiss]:
    """Of the other side's unpaired rows, those likeliest to be about `row`, best first."""
    scored = (found for other in candidates if (found := _likeness(row, other)))
    return [miss for _, miss in nlargest(most, scored, key=lambda found: found[0])]


def _likeness(row: Row, other: Row) -> tuple[tuple[float, ...], NearMiss] | None:
    one, two = plain_number(number_of(row)), plain_number(number_of(other))
    apart = abs((other.date - row.date).days)
    same_version = not (row.version and other.version) or row.version == other.version
    if same_case(one, two):
        return (3, same_version, -apart), NearMiss(other, _difference(row, other))
    short, long = sorted((squash(one), squash(two)), key=len)
    matcher = SequenceMatcher(None, short, long)
    if number_of(other) == _other_case(row) or number_of(row) == _other_case(other):
        score, reason = 2.5, "one row gives the other's number"
    elif len(short) > 3 and (long.startswith(short) or long.endswith(short)):
        score, reason = 2.0, "one number is part of the other"
    elif matcher.quick_ratio() >= _LEAST_LIKENESS and matcher.ratio() >= _LEAST_LIKENESS:
        score, reason = round(matcher.ratio(), 2), "the numbers are alike"
    elif same_version and apart <= 3:
        score, reason = 0.0, "the numbers differ, but the dates are close"
    else:
        return None
    return (score, same_version, -apart), NearMiss(other, reason)


def _other_case(row: Row) -> str:
    return row.other_case if isinstance(row, CaseRow) else getattr(row, "local_case", "")


def _difference(row: Row, other: Row) -> str:
    if isinstance(other, Acknowledgement) and not other.accepted:
        return "it is a rejection"
    if row.version and other.version and row.version != other.version:
        return f"it is for {other.version}, not {row.version}"
    ours, theirs = (row, other) if isinstance(row, CaseRow) else (other, row)
    if theirs.date < ours.date:
        return f"{day(theirs.date)} is before {day(ours.date)}"
    products = [getattr(each, "products", ()) for each in (other, row)]
    if all(products) and set(products[0]).isdisjoint(products[1]):
        return f"it is for {'; '.join(products[0])}, not {'; '.join(products[1])}"
    return "it has the same number"
