"""Joins the model and the engine: the one way to check a set, store the check and replay it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from labels.engine.carrying import Carried, carried_over
from labels.engine.changes import Change, changes
from labels.engine.check import check
from labels.engine.documents import Document, LabelSet
from labels.engine.inputs import CheckInput, Convention, Progress
from labels.engine.pairs import pairs
from labels.engine.results import Decision, Result
from labels.engine.vectors import Encode, Vectors
from labels.model import encoder

if TYPE_CHECKING:
    from pydantic import TypeAdapter


@dataclass(frozen=True, slots=True)
class Check:
    input: CheckInput
    result: Result

    def dump(self) -> bytes:
        """As JSON."""
        return _adapter().dump_json((self,))

    @staticmethod
    def load(stored: bytes) -> "Check":
        return _adapter().validate_json(stored)[0]


def check_set(
    label_set: LabelSet,
    *,
    decisions: Iterable[Decision] = (),
    conventions: Iterable[Convention] = (),
    progress: Progress | None = None,
    encode: Encode | None = None,
) -> Check:
    """Raises `ModelError` if the model is needed and cannot be had."""
    given = CheckInput(label_set, tuple(decisions), tuple(conventions))
    vectors = Vectors({}, encode or encoder.encode)
    result = check(given, vectors, progress)
    return Check(replace(given, vectors=vectors.used()), result)


def replay(given: CheckInput) -> Result:
    """Needs no model. Decisions, conventions and the deviation log may have been replaced."""
    return check(given, Vectors(given.vectors))


def changes_between(
    old: Document, new: Document, *, encode: Encode | None = None
) -> tuple[Change, ...]:
    """Of two versions of one document."""
    return changes(old, new, Vectors({}, encode or encoder.encode))


def follow_changes(
    old: Document, checked: Check, *, encode: Encode | None = None
) -> dict[Change, tuple[Carried, ...]]:
    """Each safety change since `old`, and how each document below it in the checked set stands.

    The set holds the new version of `old`, under the same name.
    """
    given = checked.input
    vectors = Vectors(given.vectors, encode or encoder.encode)
    documents = given.label_set.documents
    new = next(each for each in documents if each.name == old.name)
    followers = (pair.target for pair in pairs(documents) if pair.source is new)
    earlier = replace(given.label_set, documents=(old, *followers))
    before = check(replace(given, label_set=earlier), vectors)
    return {
        change: tuple(carried_over(change, before, checked.result))
        for change in changes(old, new, vectors)
        if change.safety
    }


@cache
def _adapter() -> "TypeAdapter[tuple[Check]]":
    from pydantic import ConfigDict, TypeAdapter

    # Only a type that is not itself a dataclass takes settings.
    settings = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    return TypeAdapter(tuple[Check], config=settings)
