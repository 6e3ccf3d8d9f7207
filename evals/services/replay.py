"""Replay drift: a stored run's input goes through today's code, and the answers are compared."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from evals.services.attempts import HOSTED
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.run import answer
from reconcile.models import Run
from reconcile.pipeline import prepare
from reconcile.services.runs.note_readers import free_reader


@dataclass(frozen=True, slots=True)
class Change:
    """None stands for what is absent, as a finding is that only one of the answers has."""

    field: str
    stored: Any
    today: Any


def replay(run: Run, *, reread: bool = False) -> list[Change]:
    """With `reread`, today's reader of the same name reads the notes, unless it would be paid."""
    given = run.read_input()
    if reread and given.reader != HOSTED:
        read = prepare(given.pack, free_reader(given.reader))
        given = replace(given, readings=read.readings, reader_digest=read.reader_digest)
    today = json.loads(json.dumps(answer_to_json(answer(given))))
    return list(changes("", run.answer, today))


def changes(field: str, stored: Any, today: Any) -> Iterator[Change]:
    """The smallest parts that differ, or the whole if none does, as when only the order has."""
    if stored != today:
        yield from list(_changed_parts(field, stored, today)) or [Change(field, stored, today)]


def _changed_parts(field: str, stored: Any, today: Any) -> Iterator[Change]:
    if isinstance(stored, list) and isinstance(today, list):
        old, new = _by_name(stored), _by_name(today)
        if old is not None and new is not None:
            for name in old | new:
                yield from changes(f"{field}[{name}]", old.get(name), new.get(name))
    elif isinstance(stored, dict) and isinstance(today, dict):
        for name in stored | today:
            yield from changes(f"{field}.{name}".lstrip("."), stored.get(name), today.get(name))


def _by_name(items: list[Any]) -> dict[str, Any] | None:
    """So that one added item is one change. None if the items have no names of their own."""
    names = [
        item.get("id") or item.get("key") if isinstance(item, dict) else item for item in items
    ]
    if all(isinstance(name, str) for name in names) and len(set(names)) == len(names):
        return dict(zip(map(str, names), items, strict=True))
    return None
