"""Writes a run's rows and review entries: only those that differ from its base's, and in batches.

Nothing shows them until the run is done. What an attempt leaves behind, the next one uses or drops.
"""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from django.db import connection
from django.db.models import JSONField

from cxr_site.jobs import queue
from cxr_site.storage.bulk import insertion
from cxr_site.tenancy.models import TenantModel
from reconcile.models import Dropped, Job, ReviewEntry, Run, RunRow
from reconcile.services.runs.tables import Values

ROWS_IN_A_TRANSACTION = 5_000
# SQLite has no queue of writers: one that waits tries again every tenth of a second.
SQLITE_PAUSE_SECONDS = 0.11

Shared = type[RunRow] | type[ReviewEntry]
Write = Callable[[], object]


@dataclass(frozen=True, slots=True)
class Unwritten:
    new: dict[type[TenantModel], list[Values]]

    def writes(self, run: Run) -> Iterator[Write]:
        for model, rows in self.new.items():
            for start in range(0, len(rows), ROWS_IN_A_TRANSACTION):
                batch = rows[start : start + ROWS_IN_A_TRANSACTION]
                yield insertion(model, batch, run_id=run.pk)

    @property
    def is_large(self) -> bool:
        return sum(map(len, self.new.values())) > ROWS_IN_A_TRANSACTION


def unwritten(run: Run, tables: Mapping[Shared, list[Values]], *, is_retry: bool) -> Unwritten:
    """Also chooses `run.base`. A retry keeps that of the attempt before it."""
    if is_retry:
        return _difference(run, tables)
    if base := _likely_base(run):
        run.base = base
        difference = _difference(run, tables)
        if 2 * len(difference.new[RunRow]) <= len(tables[RunRow]):
            return difference
        run.base, run.has_dropped = None, False
    return Unwritten({RunRow: tables[RunRow], ReviewEntry: tables[ReviewEntry]})


def write_ahead(job: Job, run: Run, writes: Iterable[Write]) -> None:
    """Each in a transaction of its own, so that other writers get their turn."""
    first: Write = partial(run.save, update_fields=["base", "has_dropped"])
    others_turn_ends = 0.0
    for write in chain([first], writes):
        time.sleep(max(0, others_turn_ends - time.monotonic()))
        with queue.holding(job):
            write()
        if connection.vendor == "sqlite":
            others_turn_ends = time.monotonic() + SQLITE_PAUSE_SECONDS
    time.sleep(max(0, others_turn_ends - time.monotonic()))


def _likely_base(run: Run) -> Run | None:
    previous = run.cycle.current_run
    if previous is None or _inputs(previous) != _inputs(run):
        return None
    return previous.base or (None if previous.has_dropped else previous)


def _inputs(run: Run) -> tuple[object, ...]:
    return run.pack_id, run.as_at, run.file_ids


def _difference(run: Run, tables: Mapping[Shared, list[Values]]) -> Unwritten:
    new: dict[type[TenantModel], list[Values]] = {Dropped: []}
    for model, rows in tables.items():
        fields = [f for f in model._meta.concrete_fields if not (f.primary_key or f.is_relation)]
        plan = [(field.name, field.get_default(), isinstance(field, JSONField)) for field in fields]
        stored = model.objects.of(run).values("pk", *(field.name for field in fields))
        held = {_content(row, plan): row["pk"] for row in stored}
        new[model] = [row for row in rows if held.pop(_content(row, plan), None) is None]
        new[Dropped] += ({"table": model._meta.model_name, "part_id": pk} for pk in held.values())
    run.has_dropped |= bool(new[Dropped])
    return Unwritten(new)


def _content(row: Values, plan: Sequence[tuple[str, Any, bool]]) -> tuple[object, ...]:
    return tuple(
        json.dumps(row.get(name), sort_keys=True) if is_json else row.get(name, default)
        for name, default, is_json in plan
    )
