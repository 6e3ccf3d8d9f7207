"""Compares the quantities of aligned statements."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from labels.engine.findings import Finding, changed, error_if, quoted
from labels.engine.quantities import Quantity, Weight
from labels.engine.results import FlagType, Triage
from labels.engine.statements import Statement, Topic
from labels.engine.units import Amount, are_comparable, are_equal
from labels.engine.wording import NEGATIVE

Placed = tuple[Statement, Quantity]

_HALF = {Amount(0.5), Amount(50, "percent")}


def quantities_of(side: Sequence[Statement]) -> list[Placed]:
    return [(each, quantity) for each in side for quantity in each.wording.quantities]


def same_amount(one: Placed, other: Placed) -> bool:
    keys = [key for each, _ in (one, other) for key in each.wording.keys | each.context.keys]
    ours, theirs = one[1].amounts, other[1].amounts
    if (
        Weight.HINT in (one[1].weight, other[1].weight)
        and ours[0].value == 1
        and {one[1].dimension, other[1].dimension} == {"", "[time]"}
    ):
        return False  # "a" does not stand for "weekly"
    if {ours[0], theirs[0]} == _HALF:
        return True
    if ours[0].unit.endswith("/ml") or theirs[0].unit.endswith("/ml"):
        # 20 mg/5 mL is not 20 mg/mL, though both have 20 mg.
        ratios = [tuple(e for e in side if e.unit.endswith("/ml")) for side in (ours, theirs)]
        ours, theirs = ratios if all(ratios) else (ours, theirs)
    return any(are_equal(a, b, keys) for a in ours for b in theirs)


def could_replace(one: Quantity, other: Quantity) -> bool:
    if not one.weight or not other.weight:
        return False
    if one.amount.value == other.amount.value and one.amount.unit and other.amount.unit:
        return Weight.SOFT not in (one.weight, other.weight) or one.dimension == other.dimension
    return any(are_comparable(a.unit, b.unit) for a in one.amounts for b in other.amounts)


def comparator_finding(one: Placed, other: Placed) -> Finding | None:
    """ "Not above 25°C" is "below 25°C"."""
    (source, was), (target, now) = one, other
    if not was.comparator or not now.comparator or was.comparator == now.comparator:
        return None
    if was.direction == now.direction:
        is_stored = Topic.STORAGE in (source.topic, target.topic) and was.amount.unit == "degC"
        if is_stored or {was.comparator, now.comparator} & {"↓", "↑"}:
            return None
    elif _is_negated(*one) != _is_negated(*other) or {was.comparator, now.comparator} == {*"↓↑"}:
        return None
    why = (
        f"{was.comparator} {quoted(source, was)} there, {now.comparator} {quoted(target, now)} here"
    )
    why = why.replace("↓", "Up to").replace("↑", "From")
    signs = all(each.comparator in statement.text for statement, each in (one, other))
    triage = error_if((was.direction != now.direction or signs) and source.is_weighty)
    return Finding(FlagType.NUMBER, triage, why, source, target, (was,), (now,))


def exchanged(pairs: Sequence[tuple[Placed, Placed]]) -> Iterator[Finding]:
    """Two values that are both there, each before the word that the other belongs to."""
    firm = [pair for pair in pairs if pair[0][1].weight == Weight.FIRM and pair[0][1].amount.unit]
    for (one, same), (another, other) in combinations(firm, 2):
        if one[1].dimension != another[1].dimension or same_amount(one, another):
            continue
        ours, theirs = (_next_keys(one), _next_keys(another)), (_next_keys(same), _next_keys(other))
        is_kept = ours[0] & theirs[0] or ours[1] & theirs[1]
        if not is_kept and ours[0] & theirs[1] and ours[1] & theirs[0]:
            yield changed(FlagType.NUMBER, *one, *other)
            return


def _next_keys(placed: Placed) -> set[str]:
    """Of the word that follows it, before any comma or conjunction."""
    read, end = placed[0].wording, placed[1].end
    following = [term for term in read.terms if term.start >= end and term.kind != "plain"]
    gap = read.text[end : following[0].start] if following else ","
    if re.search(r"[,;:(]|\d", gap) or set(gap.split()) & set(read.language.conjunctions):
        return set()
    return {term.key for term in following if term.start == following[0].start}


def _is_negated(statement: Statement, quantity: Quantity) -> bool:
    start, end = statement.wording.clause_at(quantity.start)
    own = statement.wording.text[max(quantity.start - 12, 0) : quantity.start]
    is_in_the_comparator = quantity.comparator in "≤≥" and not set(own) & set("≤≥")
    return any(
        start <= term.start < end
        and term.key in NEGATIVE
        and not (is_in_the_comparator and 0 < quantity.start - term.start < 20)
        for term in statement.wording.negations
    )


def paired(
    ours: Sequence[Placed], theirs: Sequence[Placed]
) -> tuple[list[tuple[Placed, Placed]], list[Placed], list[Placed]]:
    """The equal ones, one to one, and what is left of each side."""
    pairs, left, right = [], list(ours), list(theirs)
    for strictness in (3, 2, 1, 0):
        for one in sorted(left, key=lambda each: -each[1].weight):
            for other in sorted(right, key=lambda each: -each[1].weight):
                if _likeness(one[1], other[1]) >= strictness and same_amount(one, other):
                    pairs.append((one, other))
                    left.remove(one)
                    right.remove(other)
                    break
    return pairs, left, right


def _likeness(one: Quantity, other: Quantity) -> int:
    if not one.weight or not other.weight:
        return 0
    if one.amount.unit != other.amount.unit:
        return 1
    return 3 if one.comparator == other.comparator else 2


def translated_numbers(
    source: Sequence[Statement],
    target: Sequence[Statement],
    source_around: Sequence[Statement],
    target_around: Sequence[Statement],
) -> Iterator[Finding]:
    ours, theirs = quantities_of(source), quantities_of(target)
    pairs, lost, gained = paired(ours, theirs)
    if lost or gained:
        # A clause may have moved to the sentence before or after.
        _, *spare = paired(quantities_of(source_around), quantities_of(target_around))
        lost = paired(lost, [each for each in spare[1] if each[1].weight])[1]
        gained = paired(gained, [each for each in spare[0] if each[1].weight])[1]
    yield from filter(None, (comparator_finding(*pair) for pair in pairs))
    yield from exchanged(pairs)
    if _digits(lost) == _digits(gained) and len(lost) != len(gained):
        return  # "1 100" is one number or two
    for is_strict in (True, False):
        for one in list(lost):
            for other in gained:
                are_firm = one[1].weight + other[1].weight > Weight.FIRM and all(
                    e[1].weight == Weight.FIRM or e[1].amount.value > 1 for e in (one, other)
                )
                if could_replace(one[1], other[1]) or (are_firm and not is_strict):
                    yield changed(FlagType.NUMBER, *one, *other)
                    lost.remove(one)
                    gained.remove(other)
                    break
    for statement, was in _unrepeated(lost, target):
        why = f"{quoted(statement, was)} is not in the translation"
        yield Finding(FlagType.NUMBER, _alone(statement, was), why, statement, target[0], (was,))
    # In an account of trials, a translator counts the groups or spells out a label.
    gained = [each for each in gained if each[0].is_weighty or each[1].amount.unit]
    for statement, now in _unrepeated(gained, source):
        why = f"{quoted(statement, now)} is not in the original"
        yield Finding(
            FlagType.NUMBER, _alone(statement, now), why, source[0], statement, (), (now,)
        )


def _digits(side: Sequence[Placed]) -> str:
    said = "".join(statement.wording.said(quantity) for statement, quantity in side)
    return "".join(filter(str.isdigit, said)) or said


def _unrepeated(left: Sequence[Placed], others: Sequence[Statement]) -> list[Placed]:
    """The first that the other side does not have at all, not even as part of a name."""
    theirs = quantities_of(others)
    digits = {n for each in others for n in re.findall(r"(?:(?<=[^\W\d])|(?<=\bE ))\d+", each.text)}
    for one in left:
        quantity = one[1]
        is_a_label = (
            quantity.start == 0 and not quantity.amount.unit
        ) or f"{quantity.amount.value:g}" in digits
        if (
            quantity.weight == Weight.FIRM
            and not is_a_label
            and not _is_in_the_name(*one)
            and not any(same_amount(one, other) for other in theirs)
        ):
            return [one]
    return []


def _is_in_the_name(statement: Statement, quantity: Quantity) -> bool:
    """Whether it is the strength after the brand, as the document's title has it."""
    brand = statement.text[: quantity.start].split()[-1:]
    named = " ".join([*brand, statement.wording.said(quantity)]).lower()
    return bool(brand) and statement.document.title.lower().startswith(named)


def _alone(statement: Statement, quantity: Quantity) -> Triage:
    is_in_figures = statement.text[quantity.start].isdigit()
    return error_if(is_in_figures and bool(quantity.amount.unit) and statement.is_weighty)
