"""Compares the strengths that two documents state."""

from collections.abc import Iterator, Sequence

from labels.engine.coverage import View
from labels.engine.documents import Role
from labels.engine.findings import Finding, changed, error_if, quoted
from labels.engine.measures import measures
from labels.engine.numbers import Placed, same_amount
from labels.engine.quantities import Weight
from labels.engine.results import FlagType
from labels.engine.rewording import is_a_gloss
from labels.engine.statements import Statement, Topic
from labels.engine.units import dimension

_UNITS = ("mg", "mg/ml", "IU", "IU/ml", "mg/g", "mg/hour")


def strength_findings(view: View, role: Role) -> Iterator[Finding]:
    back = view.other
    ours = _strengths([each for each in view.statements if each.topic == Topic.COMPOSITION])
    theirs = _strengths(
        [each for each in back.statements if each.topic == Topic.COMPOSITION or role == Role.CARTON]
    )
    if not ours:
        return
    stated = [
        each for each in view.measures if each[0].topic in (Topic.COMPOSITION, Topic.BACKGROUND)
    ]
    wrong = [other for other in theirs if not _is_among(other, stated)]
    if role == Role.CARTON:
        wrong = [other for other in wrong if back.best(other[0]).topic != Topic.DOSING]
        yield from _against_its_name(back, [each for each in theirs if each not in wrong])
    if role == Role.LEAFLET and view.statements[0].is_of_a_part and len(wrong) < len(theirs):
        wrong = []  # one leaflet may serve the SmPCs of several strengths
    lost = [one for one in ours if not is_a_gloss(*one) and not _is_among(one, back.measures)]
    for other in wrong:
        best = back.best(other[0])
        one = max(
            ours, key=lambda e: (e[1].dimension == other[1].dimension, e[0] is best, e in lost)
        )
        yield changed(FlagType.NUMBER, *one, *other)
    # A carton, and an SmPC among several, is of one strength.
    is_of_one = role == Role.CARTON or back.statements[0].is_of_a_part
    if not wrong and not (is_of_one and theirs):
        for statement, quantity in lost[: 1 if is_of_one else None]:
            why = f"The strength {quoted(statement, quantity)} is not here"
            triage = error_if(role != Role.LEAFLET or not theirs)
            near = view.best(statement)
            yield Finding(FlagType.MISSING, triage, why, statement, None, (quantity,), near=near)


def _strengths(side: Sequence[Statement]) -> list[Placed]:
    kinds = set(map(dimension, _UNITS))
    return [
        (statement, quantity)
        for statement, quantity in measures(side)
        if quantity.weight == Weight.FIRM and quantity.dimension in kinds
        and not (statement.wording.keys | statement.context.keys) & {"excipient", "lactose"}
    ]  # fmt: skip


def _is_among(one: Placed, others: Sequence[Placed]) -> bool:
    return any(same_amount(one, each) for each in others if each[1].amount.unit)


def _against_its_name(back: View, strengths: Sequence[Placed]) -> Iterator[Finding]:
    """The SmPC may have both strengths, but one carton has not."""
    contents = [each for each in strengths if "~contain" in each[0].wording.keys]
    if not contents or strengths[0] in contents:
        return
    name, content = strengths[0], contents[0]
    if name[1].dimension == content[1].dimension and not _is_among(name, contents):
        why = f"The carton is named {quoted(*name)}, and contains {quoted(*content)}"
        for statement, quantity in (name, content):
            source = back.best(statement)
            yield Finding(FlagType.NUMBER, error_if(True), why, source, statement, (), (quantity,))
