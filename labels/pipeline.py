"""Joins the model and the engine: the one way to check a set, store the check and replay it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING

from labels.engine.changes import Change, changes
from labels.engine.check import check
from labels.engine.documents import Document, LabelSet
from labels.engine.inputs import CheckInput, Convention, Progress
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
    today: date | None = None,
) -> Check:
    """Raises `ModelError` if the model is needed and cannot be had."""
    today = today or datetime.now().astimezone().date()
    given = CheckInput(label_set, tuple(decisions), tuple(conventions), today=today)
    vectors = Vectors({}, encode or encoder.encode)
    result = check(given, vectors, progress)
    return Check(replace(given, vectors=vectors.used()), result)


def replay(given: CheckInput) -> Result:
    """Needs no model. Decisions, conventions and the deviation log may have been replaced."""
    return check(given, Vectors(given.vectors))


def changes_between(
    old: Sequence[Document], new: Sequence[Document], *, encode: Encode | None = None
) -> Iterator[Change]:
    """Of two versions of one file. Its parts are matched by role, in order."""
    vectors = Vectors({}, encode or encoder.encode)
    for role in dict.fromkeys(each.role for each in (*new, *old)):
        parts = ([each for each in side if each.role == role] for side in (old, new))
        for before, after in zip_longest(*parts):
            before = before or replace(after, sections=())
            yield from changes(before, after or replace(before, sections=()), vectors)


@cache
def _adapter() -> "TypeAdapter[tuple[Check]]":
    from pydantic import ConfigDict, TypeAdapter

    # Only a type that is not itself a dataclass takes settings.
    settings = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    return TypeAdapter(tuple[Check], config=settings)
