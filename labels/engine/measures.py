"""Compares the quantities of a statement with those of its rewording."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from labels.engine.coverage import View
from labels.engine.documents import Role
from labels.engine.findings import Finding, changed, quoted
from labels.engine.numbers import (
    Placed,
    comparator_finding,
    could_replace,
    exchanged,
    paired,
    same_amount,
)
from labels.engine.quantities import Quantity, Weight
from labels.engine.results import FlagType, Triage
from labels.engine.rewording import directed
from labels.engine.statements import Statement, Topic
from labels.engine.units import Amount, are_comparable, are_equal, conventions, dimension

_ROOM_TEMPERATURE = "US controlled room temperature"
_US_UNITS = "US units"
_REFRIGERATED = Amount(2, "degC"), Amount(8, "degC")
_ADULT = Amount(18, "year")


def measures(side: Sequence[Statement]) -> list[Placed]:
    return [(each, quantity) for each in side for quantity in each.wording.measures()]


def changed_numbers(view: View, source: Statement, target: Statement) -> Iterator[Finding]:
    """Between two statements, of which at least one is the other's best match."""
    pairs, lost, gained = paired(measures([source]), measures([target]))
    for one, other in pairs:
        if finding := comparator_finding(one, other):
            yield finding
        elif name := _conversion(one[1], other[1]):
            converted = changed(FlagType.NUMBER, *one, *other)
            yield replace(converted, triage=Triage.LIKELY_DELIBERATE, convention=name)
    yield from exchanged(pairs)
    if is_room_temperature(source, target):
        was, now = (_temperatures(each)[0][1] for each in (source, target))
        usual = changed(FlagType.STORAGE, source, was, target, now)
        yield replace(usual, triage=Triage.LIKELY_DELIBERATE, convention=_ROOM_TEMPERATURE)
    ours, theirs = unmatched(view, source, lost), unmatched(view.other, target, gained)
    swaps = list(_likeliest(lost, gained))
    for one, other in swaps:
        # Each may be said by another statement of the cover, but not just anywhere.
        is_open = [each in left for each, left in ((one, ours), (other, theirs))]
        if not view.are_mutual(source, target) and _are_of_neighbours(view, one, other):
            continue
        is_sound = view.are_mutual(source, target) or (
            is_open[1] and view.other.best(target) is source
        )
        shared = len(_around(*one) & _around(*other)) + (
            target.topic in (Topic.HIGHLIGHTS, Topic.ADVICE)
        )
        is_its_source = view.other.best(target) is source or target.topic == Topic.HIGHLIGHTS
        is_in_its_place = shared > 1 and is_its_source and one[1].weight == other[1].weight
        is_the_only = len(swaps) == len(gained) == 1 and len(pairs) > 1
        if (
            all(is_open)
            or (is_the_only and view.are_mutual(source, target))
            or is_in_its_place
            or (any(is_open) and is_sound and _stand_alike(one, other))
        ):
            are_bare = not (one[1].amount.unit or other[1].amount.unit)
            sure = not (are_bare and target.document.role.is_lay)
            yield changed(FlagType.NUMBER, *one, *other, sure=sure)
    for one, other in pairs:
        yield from (changed(FlagType.NUMBER, *one, *e) for e in theirs if _is_restated(other, e))


def _are_of_neighbours(view: View, one: Placed, other: Placed) -> bool:
    """Whether the source's own counterpart, in the same paragraph, has its value."""
    own = view.best(one[0])
    is_beside = own is not other[0] and own in view.other.beside([other[0]])
    return is_beside and any(same_amount(one, each) for each in measures([own]) if each[1].weight)


def _is_restated(first: Placed, second: Placed) -> bool:
    """A value in two units must be right in both."""
    one, other = first[1], second[1]
    is_beside = 0 < abs(one.start - other.start) < 24 and "(" in first[0].text
    is_alike = one.amount.unit != other.amount.unit and are_comparable(
        one.amount.unit, other.amount.unit
    )
    return is_beside and is_alike and one.dimension != "[time]" and other.weight == Weight.FIRM


def _likeliest(lost: Sequence[Placed], gained: Sequence[Placed]) -> Iterator[tuple[Placed, Placed]]:
    candidates = [(a, b) for a in lost for b in gained if could_replace(a[1], b[1])]
    taken: list[Placed] = []
    for one, other in sorted(candidates, key=lambda pair: -_nearness(*pair)):
        if one not in taken and other not in taken:
            taken += one, other
            yield one, other


def _nearness(one: Placed, other: Placed) -> int:
    is_same_unit = one[1].amount.unit == other[1].amount.unit
    return len(_around(*one) & _around(*other)) + is_same_unit + one[1].weight + other[1].weight


def _stand_alike(one: Placed, other: Placed) -> bool:
    return bool(_around(*one) & _around(*other)) or len(one[0].wording.measures()) == 1


def _around(statement: Statement, quantity: Quantity) -> set[str]:
    """The two words either side of it, and the figure either side."""
    keys = set()
    for terms, reach in ((statement.wording.terms, 2), (statement.wording.figures, 1)):
        keys.update([term.key for term in terms if term.start < quantity.start][-reach:])
        keys.update([term.key for term in terms if term.start >= quantity.end][:reach])
    return keys


def unmatched(view: View, statement: Statement, left: Sequence[Placed]) -> list[Placed]:
    """Those that its cover does not have, and that are no second unit for one that it has."""
    cover = view.cover(statement).statements
    theirs = measures(cover) + [(e, q) for e in cover for q in e.context.measures()]
    own = measures([statement])
    said = [one for one in own if any(same_amount(one, each) for each in theirs if each[1].weight)]
    said += [one for one in left if any(same_amount(one, each) for each in theirs)]
    is_usual = any(
        is_room_temperature(*two) for e in cover for two in ((statement, e), (e, statement))
    )
    return [
        one
        for one in left
        if not any(same_amount(one, each) for each in said)
        and not (is_usual and one in _temperatures(statement))
    ]


def lone_numbers(view: View, statement: Statement, *, is_forward: bool) -> Iterator[Finding]:
    """A quantity that the other document neither has nor replaces."""
    cover = view.cover(statement).statements
    nearby = measures(view.other.beside(cover))
    if statement.topic in (Topic.HIGHLIGHTS, Topic.ADVICE) or statement.document.role.is_lay:
        nearby = measures([e for e in view.other.statements if e.section is cover[0].section])
    for one in unmatched(view, statement, measures([statement])):
        quantity = one[1]
        if _is_another_interval(view, one):
            why = f"{quoted(statement, quantity)} is not how often it is taken there"
            yield directed(False, FlagType.NUMBER, True, why, (statement, [quantity]), cover[0])
            return
        if quantity.weight != Weight.FIRM or any(same_amount(one, each) for each in nearby):
            continue
        if quantity.amount.unit == "m2" or not (quantity.amount.unit or quantity.comparator):
            continue
        if _is_worded(view, one):
            continue
        everywhere = view.other.measures
        is_elsewhere = any(
            same_amount(one, e) for e in everywhere if e[1].amount.unit and e[1].weight
        )
        is_in_brief = statement.topic in (Topic.HIGHLIGHTS, Topic.UNKNOWN)
        if (
            is_in_brief
            and quantity.amount.unit in ("piece", "percent")
            and (is_elsewhere or quantity.comparator or statement.document.role == Role.CARTON)
        ):
            continue
        where = "here" if is_forward else "in the document that this follows"
        why = f"{quoted(statement, quantity)} is not {where}"
        is_sure = not is_elsewhere or (is_forward and view.cover(statement).share > 0.6)
        yield directed(is_forward, FlagType.NUMBER, is_sure, why, (statement, [quantity]), cover[0])
        return


def _is_another_interval(view: View, one: Placed) -> bool:
    """A carton's "once daily", on a line too short to be aligned."""
    statement, quantity = one
    if statement.document.role != Role.CARTON or quantity.weight != Weight.SOFT:
        return False
    doses = [e for e in view.other.measures if e[0].topic == Topic.DOSING and e[1].weight]
    times = [each for each in doses if each[1].dimension == quantity.dimension == "[time]"]
    return bool(times) and not any(same_amount(one, each) for each in times)


def _is_worded(view: View, one: Placed) -> bool:
    """Whether it follows from the other's words: "pediatric", "halved", the rest of a cycle."""
    statement, amount = one[0], one[1].amount
    other = view.best(statement)
    if amount in _REFRIGERATED:
        return other.document.role.is_lay and "refrigerate" in other.wording.keys
    if amount == _ADULT:
        return bool((other.wording.keys | other.context.keys) & {"children", "adults"})
    days = [each.amount.value for each in other.wording.measures() if each.amount.unit == "day"]
    if amount.unit == "day" and any(a - b == amount.value for a, b in permutations(days, 2)):
        return True
    double = replace(one[1], amounts=(replace(amount, value=2 * amount.value),))
    return "half" in other.wording.keys and any(
        same_amount((statement, double), each) for each in measures(view.beside([statement]))
    )


def _conversion(was: Quantity, now: Quantity) -> str | None:
    units = {was.amount.unit, now.amount.unit}
    is_converted = was.dimension != now.dimension and all("/" in unit for unit in units)
    return _US_UNITS if len(units) == 2 and (is_converted or units & {"lb", "degF"}) else None


def _temperatures(statement: Statement) -> list[Placed]:
    return [each for each in measures([statement]) if each[1].dimension == dimension("degC")]


def is_room_temperature(source: Statement, target: Statement) -> bool:
    """Whether the target gives the US wording for the source's upper limit."""
    if not _temperatures(source):
        return False
    usual = conventions()["room_temperature"]
    ours, theirs = ([each[1].amount for each in _temperatures(one)] for one in (source, target))

    def are_among(amounts: Sequence[Amount], degrees: Sequence[float]) -> bool:
        return all(any(are_equal(a, Amount(d, "degC")) for d in degrees) for a in amounts)

    celsius = [each.value for each in theirs if each.unit == "degC"]
    is_worded = len(celsius) < len(theirs) or re.search(usual["words"], target.text, re.I)
    return (
        bool(is_worded)
        and are_among(ours, usual["limits"])
        and celsius in usual["wordings"]
        and (celsius[0] != usual["excursion"] or "~excurs" in target.wording.keys)
        and are_among(theirs, celsius)
    )
