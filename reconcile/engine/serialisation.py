"""The stored form of a run input: plain JSON, with a format number.

Field names are part of the format. A new field needs a default, so that old inputs still open.
"""

from collections.abc import Callable
from dataclasses import fields
from datetime import date
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from reconcile.engine.effects import Effect, effect_from_json, effect_to_json
from reconcile.engine.run_input import RunInput

FORMAT = 1

T = TypeVar("T")
Converter = Callable[[Any], Any]


def run_input_to_json(run_input: RunInput) -> dict[str, Any]:
    data = {"format": FORMAT, "rulebook": run_input.rulebook.digest} | to_json(run_input)
    # A stored input that names no revision is of the first, whatever the default is today.
    data.pop("revision", None)
    return data | {"revision": run_input.revision} if run_input.revision > 1 else data


def run_input_from_json(data: dict[str, Any]) -> RunInput:
    if data.get("format") != FORMAT:
        raise ValueError(f"run input format {data.get('format')!r} needs another release of cxr")
    return from_json(RunInput, {"revision": 1} | data)


def to_json(record: Any) -> dict[str, Any]:
    """Any record of the engine (a row, a note, terms), less the fields left at their default."""
    data: dict[str, Any] = _converter(type(record), decode=False)(record)
    return data


def from_json(kind: type[T], data: dict[str, Any]) -> T:
    try:
        record: T = _converter(kind, decode=True)(data)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not a stored {kind.__name__}: {error}") from error
    return record


def _converter(hint: Any, *, decode: bool) -> Converter:
    if hint == Effect:
        return effect_from_json if decode else effect_to_json
    if hint is date:
        return date.fromisoformat if decode else date.isoformat
    if get_origin(hint) is UnionType:
        (present,) = (kind for kind in get_args(hint) if kind is not NoneType)
        convert = _converter(present, decode=decode)
        return lambda value: None if value is None else convert(value)
    if get_origin(hint) is tuple:
        convert = _converter(get_args(hint)[0], decode=decode)
        collect = tuple if decode else list
        return lambda values: collect(map(convert, values))
    if hasattr(hint, "__dataclass_fields__"):
        return _record_converter(hint, decode)
    if decode and issubclass(hint, Enum):
        enum: Converter = hint
        return enum
    return str if issubclass(hint, Enum) else lambda value: value


@cache
def _record_converter(kind: Any, decode: bool) -> Converter:
    hints = get_type_hints(kind)
    plan = [(f.name, f.default, _converter(hints[f.name], decode=decode)) for f in fields(kind)]
    if decode:
        return lambda data: kind(
            **{name: convert(data[name]) for name, _, convert in plan if name in data}
        )
    return lambda record: {
        name: convert(value)
        for name, default, convert in plan
        if (value := getattr(record, name)) != default
    }
