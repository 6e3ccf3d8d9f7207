"""People's decisions on notes, as examples to score or train a reader on."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from evals.models import SecondOpinion
from evals.training.decisions import is_held_out
from reconcile.engine.effects import Effect, Restore, Void, effect_from_json, effect_to_json
from reconcile.engine.exchange import Exchange
from reconcile.engine.grounding import Grounder
from reconcile.engine.mentions import IdKind, Mention
from reconcile.engine.other_readings import possible_effects
from reconcile.engine.serialisation import from_json
from reconcile.models import Decision, Run, RunNote

Parts = frozenset[Effect]


def note_decisions() -> QuerySet[Decision]:
    """Less those on a note dated after AS AT, which say nothing of what its words mean."""
    return Decision.objects.standing().filter(note__after_as_at=False)


def parts(effects: Iterable[Effect]) -> Parts:
    """Effects on rows, one row each, so that two ways to say the same compare equal."""
    split: set[Effect] = set()
    for effect in effects:
        if isinstance(effect, Void):
            split.update(Void((row,)) for row in effect.rows)
        elif not isinstance(effect, Restore):  # to a reader, such a note records nothing
            split.add(effect)
    return frozenset(split)


class RunNotes:
    """Works out what effects on the notes of one run come to."""

    def __init__(self, run: Run) -> None:
        self._grounder = Grounder(Exchange(run.read_input()))

    def on_rows(self, effects: Iterable[Effect]) -> Parts:
        return parts(self._grounder.ground(list(effects)).effects)

    def possible(self, note: RunNote) -> dict[Parts, Effect]:
        """Each distinct thing that the note could do, worded in the ids that it names."""
        mentions = [from_json(Mention, each) for each in note.mentions]
        found: dict[Parts, Effect] = {}
        for effect in possible_effects(mentions):
            if rows := self.on_rows([effect]):
                found.setdefault(rows, effect)
        return found

    def in_own_ids(self, note: RunNote, decided: Iterable[Effect]) -> list[Effect] | None:
        """A decision names rows; a reader can name only what the note does. None if that fails."""
        wanted = self.on_rows(decided)
        if self.on_rows(read := list(map(effect_from_json, note.reading))) == wanted and wanted:
            return read
        chosen, left = [], set(wanted)
        for rows, effect in sorted(self.possible(note).items(), key=lambda item: -len(item[0])):
            if rows <= wanted and rows & left:
                chosen.append(effect)
                left -= rows
        return chosen if self.on_rows(chosen) == wanted else None


def examples() -> Iterator[dict[str, Any]]:
    """`effects` is None for a decision that rests on more than the note says."""
    second = dict(SecondOpinion.objects.values_list("decision", "effects"))
    run_id, notes = None, None
    for decision in note_decisions().select_related("note", "cycle__partner").order_by("run", "pk"):
        if notes is None or decision.run_id != run_id:
            run_id, notes = decision.run_id, RunNotes(Run.objects.get(pk=decision.run_id))
        if note := decision.note:
            effects = notes.in_own_ids(note, decision.engine_effects)
            yield {
                "text": note.text,
                "ids": _held_ids(note),
                "effects": None if effects is None else list(map(effect_to_json, effects)),
                "effects_on_rows": decision.effects,
                "second_opinion": second.get(decision.pk),
                "reading": note.reading,
                "confidence": note.confidence,
                "decision": decision.pk,
                "cycle": str(decision.cycle),
                "decided_at": decision.decided_at.isoformat(timespec="seconds"),
                "held_out": is_held_out(note.text),
            }


def export(*, by: Actor) -> list[dict[str, Any]]:
    by.require(Role.ANALYST)
    lines = list(examples())
    trail.record("decisions.exported", by=by, after={"decisions": len(lines)})
    return lines


def as_json_lines(lines: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def _held_ids(note: RunNote) -> dict[str, list[str]]:
    ids = defaultdict(set)
    for mention in note.mentions:
        if mention["held"] and mention["kind"] != IdKind.VERSION:
            ids[mention["kind"]].add(mention["id"])
    return {kind: sorted(named) for kind, named in ids.items()}
