"""How often a tenant's people decided a note otherwise than the reader had read it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from django.utils import timezone

from cxr_site.tenancy.scope import current_tenant
from evals.services.golden_set import Parts, RunNotes, note_decisions, parts
from evals.statistics import Rate
from reconcile.engine.effects import AmendmentOut, Certainty, Merge, Repoint, Void, effect_from_json
from reconcile.models import Run

NO_EFFECT, SEVERAL = "No effect", "Several effects"
_KINDS = {
    Void: "Voids a row",
    Repoint: "Re-points an acknowledgement",
    Merge: "Merges a follow-up",
    AmendmentOut: "Takes an amendment out",
}
KINDS = (NO_EFFECT, *_KINDS.values(), SEVERAL)


@dataclass(frozen=True, slots=True)
class Judged:
    kind: str  # of note, as the person read it
    month: date  # of the decision
    was_sure: bool
    overruled: bool


@dataclass(frozen=True, slots=True)
class Tally:
    overruled: Rate
    when_sure: Rate

    @classmethod
    def of(cls, judged: Iterable[Judged]) -> "Tally":
        judged = list(judged)
        sure = Rate.of(each.overruled for each in judged if each.was_sure)
        return cls(Rate.of(each.overruled for each in judged), sure)


def judged_notes() -> Iterator[Judged]:
    """A note that was not read has no reading to overrule."""

    @lru_cache(maxsize=1)
    def notes_of(run_id: int) -> RunNotes:
        return RunNotes(Run.objects.get(pk=run_id))

    zone = current_tenant().zone
    decisions = note_decisions().exclude(note__certainty=Certainty.UNREAD)
    for decision in decisions.select_related("note").order_by("run", "pk"):
        if note := decision.note:
            read = parts(map(effect_from_json, note.applied))
            if note.decided:  # the run applied an earlier decision, and not the reading
                read = notes_of(decision.run_id).on_rows(map(effect_from_json, note.reading))
            decided = parts(decision.engine_effects)
            month = timezone.localdate(decision.decided_at, zone).replace(day=1)
            yield Judged(_kind(decided), month, note.certainty == Certainty.SURE, decided != read)


def tallied(judged: Iterable[Judged], by: Callable[[Judged], Hashable]) -> dict[Hashable, Tally]:
    groups: dict[Hashable, list[Judged]] = defaultdict(list)
    for each in judged:
        groups[by(each)].append(each)
    return {key: Tally.of(group) for key, group in groups.items()}


def _kind(effects: Parts) -> str:
    kinds = {_KINDS.get(type(effect), _KINDS[Void]) for effect in effects}
    return SEVERAL if len(kinds) > 1 else next(iter(kinds), NO_EFFECT)
