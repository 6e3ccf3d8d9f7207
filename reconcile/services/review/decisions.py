"""People's answers to review entries, and how they reach later runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.typed_text import required_text
from reconcile.engine import effects as engine
from reconcile.engine.effects import Effect, effect_from_json, effect_to_json
from reconcile.engine.exchange import Exchange
from reconcile.engine.grounding import Grounder
from reconcile.engine.records import Pack, Row
from reconcile.engine.row_review import row_key
from reconcile.models import Cycle, Decision, ReviewEntry, Run, RunNote
from reconcile.services.carry_over.handover import rows_named_by
from reconcile.services.cycles.lifecycle import changing

NOTE = "note"
ABOUT_THE_CYCLE = ("agreement", "early-as-at", "no-rows", "cover", "unplaced", "question")


def decide(
    cycle: Cycle,
    key: str,
    *,
    by: Actor,
    reason: str,
    choice: int | None = None,
    effects: Sequence[Effect] | None = None,
    replaces: Decision | None = None,
) -> Decision:
    """Settle a review entry, or any note of the current run. The cycle then runs again.

    Give the place of one of the entry's choices or, for a note, effects of your own. To overrule
    a decision, name it as `replaces`: that shows that you have seen it.
    """
    by.require(Role.ANALYST)
    reason, key = required_text(reason), required_text(key, "key")
    run = Run.objects.filter(current_for=cycle).first()
    if run is None:
        raise ValidationError("This cycle has not run yet, so there is nothing to decide.")
    entry, note = run.review.filter(key=key).first(), run.notes.filter(key=key).first()
    _require_undecided(cycle, run, key, replaces)
    label, chosen = _chosen(run, entry, note, choice, effects)
    named = {row_id for effect in chosen for row_id in rows_named_by(effect)}
    named.add(entry.subject if entry else key)
    rows = run.rows.filter(AnyOf("row_id", named)).values_list("row_id", "identity")

    with changing(cycle, by=by, why="A review entry was decided"):
        earlier = _require_undecided(cycle, run, key, replaces)
        decision = Decision.objects.create(
            cycle=cycle,
            run=run,
            key=key,
            kind=entry.kind if entry else NOTE,
            subject=entry.subject if entry else key,
            label=label,
            effects=[effect_to_json(effect) for effect in chosen],
            rows=dict(rows),
            reason=reason,
            replaces=earlier,
            note=note,
            decided_by=by.label,
        )
        trail.record(
            "decision.made",
            decision,
            by=by,
            before=trail.snapshot(earlier, "label", "effects") if earlier else None,
            after=trail.snapshot(decision, "key", "label", "effects", "run"),
            reason=reason,
            within=cycle,
        )
    return decision


def undecided(cycle: Cycle) -> QuerySet[ReviewEntry]:
    """The current run's review, less what has been decided since that run started."""
    run = Run.objects.filter(current_for=cycle).first()
    if run is None:
        return ReviewEntry.objects.none()
    return run.review.exclude(key__in=_unseen_by(run).values("key"))


def decisions_for(
    cycle: Cycle, pack: Pack, identities: Mapping[str, str]
) -> tuple[engine.Decision, ...]:
    """The decisions that hold for a pack, in its own row ids.

    One that names a row which is gone does not hold: its entry comes back for review. Of earlier
    cycles, a row that was accepted as it stands is not asked about again.
    """
    earlier = Q(cycle__partner=cycle.partner_id, cycle__end__lt=cycle.end, effects=[])
    earlier &= ~Q(kind__in=(NOTE, *ABOUT_THE_CYCLE))
    decisions = Decision.objects.standing().filter(Q(cycle=cycle) | earlier).order_by("pk")
    if not (stored := list(decisions)):
        return ()
    rows = {identities[row.id]: row for row in pack.rows()}
    return tuple(each for decision in stored for each in _renumbered(decision, rows))


def _renumbered(decision: Decision, rows: Mapping[str, Row]) -> Iterator[engine.Decision]:
    if not all(identity in rows for identity in decision.rows.values()):
        return
    key = decision.key
    if decision.subject in decision.rows:
        row = rows[decision.rows[decision.subject]]
        if row_key(decision.kind, replace(row, id=decision.subject)) != key:
            return
        key = row_key(decision.kind, row)
    ids = {old: rows[identity].id for old, identity in decision.rows.items()}
    yield engine.Decision(key, tuple(_in_ids(effect, ids) for effect in decision.engine_effects))


def _in_ids(effect: Effect, ids: Mapping[str, str]) -> Effect:
    changes: dict[str, Any] = {}
    for field in fields(effect):
        value = getattr(effect, field.name)
        if field.name == "rows":
            changes["rows"] = tuple(ids.get(row_id, row_id) for row_id in value)
        elif field.name in ("ack", "receipt", "log"):
            changes[field.name] = ids.get(value, value)
    return replace(effect, **changes)


def _unseen_by(run: Run) -> QuerySet[Decision]:
    return Decision.objects.filter(cycle=run.cycle_id, decided_at__gte=run.started_at)


def _require_undecided(
    cycle: Cycle, run: Run, key: str, replaces: Decision | None
) -> Decision | None:
    """Gives the decision that a new one would replace."""
    earlier = cycle.decisions.standing().filter(key=key).first()
    if earlier is None or earlier == replaces:
        return earlier
    # If a run that knew of it still asks, it has lapsed with its rows, and is nobody's to lose.
    is_asked_again = run.review.filter(key=key).exists()
    if replaces is None and is_asked_again and not _unseen_by(run).filter(key=key).exists():
        return earlier
    raise ConflictError(f'{earlier.decided_by} has already decided this: "{earlier.label}".')


def _chosen(
    run: Run,
    entry: ReviewEntry | None,
    note: RunNote | None,
    choice: int | None,
    effects: Sequence[Effect] | None,
) -> tuple[str, tuple[Effect, ...]]:
    if entry is None and note is None:
        raise ValidationError({"key": "The cycle's current run has no such review entry or note."})
    if (choice is None) == (effects is None):
        raise ValidationError("Give either a choice or effects.")
    if entry and effects is not None:
        offered = [tuple(map(effect_from_json, each["effects"])) for each in entry.choices]
        if tuple(effects) in offered:
            choice = offered.index(tuple(effects))
        elif note is None:
            raise ValidationError({"effects": "Choose one of this entry's own choices."})
    if choice is not None:
        if entry is None or not 0 <= choice < len(entry.choices):
            raise ValidationError({"choice": "This entry has no such choice."})
        chosen = entry.choices[choice]
        return chosen["label"], tuple(map(effect_from_json, chosen["effects"]))
    grounded = _on_rows(run, effects) if effects else ()
    label = "; ".join(map(str, grounded)) or "no effect"
    return label[0].upper() + label[1:], grounded


def _on_rows(run: Run, effects: Sequence[Effect]) -> tuple[Effect, ...]:
    """A decision holds the very rows that the person saw, so it cannot spread to later ones."""
    grounded = Grounder(Exchange(run.read_input())).ground(effects)
    causes = list(grounded.dropped)
    if grounded.could_mean:
        causes.append(f"More than one row fits: {'; '.join(map(str, grounded.could_mean))}.")
    if causes:
        raise ValidationError({"effects": causes})
    return tuple(grounded.effects)
