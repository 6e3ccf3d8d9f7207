"""Notes that the reader is sure change nothing, in cycles that nothing else keeps from a PASS.

They are in review only for naming a row without which the cycle would not reconcile.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db.models import F

from cxr_site.errors import ConflictError
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.engine.effects import Certainty
from reconcile.engine.note_review import RELIED_ON
from reconcile.engine.results import RECONCILED
from reconcile.models import Cycle, Decision, ReviewEntry, RunNote
from reconcile.services.review.binding import NOTE
from reconcile.services.review.decisions import decide_together

NO_LONGER_ASKED = (
    "One of these notes has been decided, or its cycle has changed. Nothing was confirmed."
)


@dataclass(frozen=True, slots=True)
class Confirmation:
    cycle: Cycle
    entry: ReviewEntry
    note: RunNote

    @property
    def pk(self) -> int:
        """Runs share an entry only while their files are the same, so it names what was seen."""
        return self.entry.pk

    def __str__(self) -> str:
        return self.note.text


def to_confirm() -> list[Confirmation]:
    """Oldest cycle first. A running one stays listed, so that the list can be done in parts."""
    held = Cycle.objects.filter(
        frozen=False,
        verdict=RECONCILED,
        review_count__gt=0,
        status__in=(Cycle.Status.DONE, Cycle.Status.RUNNING),
    )
    cycles = list(held.select_related("partner", "current_run").order_by("end", "partner__code"))
    if not cycles:
        return []
    entries = _undecided_in(cycles)
    sure = RunNote.objects.filter(
        AnyOf("run_id", filter(None, (cycle.current_run_id for cycle in cycles))),
        AnyOf("key", {e.key for own in entries.values() for e in own if _is_relied_on(e)}),
        certainty=Certainty.SURE,
    )
    notes = {(note.run_id, note.key): note for note in sure if not note.effects}
    found = []
    for cycle in cycles:
        own = [
            Confirmation(cycle, entry, note)
            for entry in entries[cycle.pk]
            if _is_relied_on(entry) and (note := notes.get((cycle.current_run_id or 0, entry.key)))
        ]
        if len(own) == len(entries[cycle.pk]):
            found += own
    return found


@tenant_transaction()
def confirm(entry_ids: Iterable[int], *, by: Actor, reason: str) -> list[Decision]:
    """All or none. Each is a decision of its own, and each cycle runs once."""
    by.require(Role.ANALYST)
    if not (wanted := set(entry_ids)):
        raise ValidationError("Tick the notes that stand.")
    chosen = [each for each in to_confirm() if each.pk in wanted]
    if len(chosen) < len(wanted):
        raise ConflictError(NO_LONGER_ASKED)
    keys: dict[Cycle, list[str]] = defaultdict(list)
    for each in chosen:
        keys[each.cycle].append(each.entry.key)
    return [
        decision
        for cycle, own in keys.items()
        for decision in decide_together(cycle, own, by=by, reason=reason)
    ]


def _is_relied_on(entry: ReviewEntry) -> bool:
    return entry.kind == NOTE and entry.reason.endswith(RELIED_ON)


def _undecided_in(cycles: list[Cycle]) -> dict[int, list[ReviewEntry]]:
    """As `decisions.undecided`, for many cycles at once."""
    since = Decision.objects.standing().filter(
        AnyOf("cycle_id", [cycle.pk for cycle in cycles]),
        decided_at__gte=F("cycle__current_run__started_at"),
    )
    decided = set(since.values_list("cycle", "key"))
    runs = [cycle.current_run for cycle in cycles if cycle.current_run]
    by_id = {id_: run for run in runs for id_ in (run.pk, run.base_id)}
    entries: dict[int, list[ReviewEntry]] = defaultdict(list)
    for entry in ReviewEntry.objects.of(*runs).defer("choices"):
        run = by_id[entry.run_id]
        if (run.cycle_id, run.written_id(entry.key)) not in decided:
            entries[run.cycle_id].append(entry)
    return entries
