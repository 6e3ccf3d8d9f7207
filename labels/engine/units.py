"""Whether two amounts are the same, after conversion and rounding."""

import math
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import as_file, files
from typing import Any

import pint

_MOST_ROUNDING = 0.05
_LEAST_ROUNDING = 0.012
_ROUNDING_OF_A_DEGREE = 0.6
# Four weeks and 30 days both pass for a month.
_ROUNDING_OF_A_MONTH = 0.085


@dataclass(frozen=True, slots=True)
class Amount:
    value: float
    unit: str = ""  # in the terms of units.txt; empty for a bare number
    step: float = 1  # of its last digit


@cache
def conventions() -> dict[str, Any]:
    return tomllib.loads((files("labels.engine") / "conventions.toml").read_text("utf-8"))


@cache
def _registry() -> Any:
    with as_file(files("labels.engine") / "units.txt") as path:
        return pint.UnitRegistry(path)


@cache
def _scale(unit: str) -> tuple[str, float, float]:
    """The dimension, and the factor and offset that lead to its root units."""
    zero, one = (_registry().Quantity(value, unit).to_root_units() for value in (0, 1))
    return str(one.dimensionality), one.magnitude - zero.magnitude, zero.magnitude


def dimension(unit: str) -> str:
    return _scale(unit)[0] if unit else ""


def in_root_units(amount: Amount) -> float:
    _, factor, offset = _scale(amount.unit) if amount.unit else ("", 1, 0)
    return amount.value * factor + offset


def are_comparable(one: str, other: str) -> bool:
    """Whether one unit could have been put for the other."""
    kinds = {dimension(one), dimension(other)}
    return len(kinds) == 1 or kinds <= set(map(dimension, ("g/l", "mol/l", "mEq/l")))


def are_equal(one: Amount, other: Amount, analytes: Iterable[str] = ()) -> bool:
    """`analytes` are the keys of the terms that the passages name."""
    if one.unit == other.unit or not one.unit or not other.unit:
        return math.isclose(one.value, other.value)
    ours, theirs = in_root_units(one), in_root_units(other)
    units = {one.unit, other.unit}
    if dimension(one.unit) != dimension(other.unit):
        return any(
            _are_near(one, other, factor) for factor in _factors(one.unit, other.unit, analytes)
        )
    if "degF" in units:
        return abs(ours - theirs) <= _ROUNDING_OF_A_DEGREE
    if "lb" in one.unit + other.unit or "inch" in units:
        return _are_near(one, other, 1)
    if units & {"month", "year"} and units != {"month", "year"}:
        return math.isclose(ours, theirs, rel_tol=_ROUNDING_OF_A_MONTH)
    return math.isclose(ours, theirs)


def _are_near(one: Amount, other: Amount, factor: float) -> bool:
    ours, theirs = in_root_units(one) * factor, in_root_units(other)
    rounding = max(each.step / 2 / each.value if each.value else 0 for each in (one, other))
    return math.isclose(ours, theirs, rel_tol=min(max(rounding, _LEAST_ROUNDING), _MOST_ROUNDING))


def _factors(unit: str, to: str, analytes: Iterable[str]) -> list[float]:
    """What turns an analyte's amount by mass, moles or charge into another of these."""
    factors = []
    for analyte in analytes:
        if known := conventions()["analytes"].get(analyte):
            for per in ("", "/l"):
                in_a_mole = {
                    dimension(f"mol{per}"): 1,
                    dimension(f"g{per}"): known["grams"],
                    dimension(f"mEq{per}"): 1000 * known.get("charge", math.nan),
                }
                if dimension(unit) in in_a_mole and dimension(to) in in_a_mole:
                    factors.append(in_a_mole[dimension(to)] / in_a_mole[dimension(unit)])
    return factors
