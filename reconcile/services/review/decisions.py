"""People's answers to review entries. `binding` decides which of them a later run takes."""

from collections.abc import Iterable, Mapping, Sequence

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.engine import effects as engine
from reconcile.engine.effects import Effect, effect_from_json, effect_to_json
from reconcile.engine.exchange import Exchange
from reconcile.engine.grounding import Grounder
from reconcile.engine.records import Pack
from reconcile.models import Cycle, Decision, ReviewEntry, Run, RunNote, Withdrawal
from reconcile.services.carry_over.handover import rows_named_by
from reconcile.services.cycles.lifecycle import changing
from reconcile.services.review import named_rows
from reconcile.services.review.binding import LAPSED, NOTE, SAME_CASE, Binding
from reconcile.services.review.cross_references import remove_cross_reference
from reconcile.services.runs.new_terms import check_again

ABOUT_THE_CYCLE = ("agreement", "early-as-at", "no-rows", "cover", "unplaced", "question")
RUN_AGAIN = "The cycle has run again since you saw it, and its rows have changed. Look again."


def decide(
    cycle: Cycle,
    key: str,
    *,
    by: Actor,
    reason: str,
    choice: int | None = None,
    effects: Sequence[Effect] | None = None,
    replaces: Decision | None = None,
    seen: Run | None = None,
) -> Decision:
    """Settle a review entry, or any note of the current run. The cycle then runs again.

    Give the place of one of the entry's choices or, for a note, effects of your own. To overrule
    a decision, name it as `replaces`: that shows that you have seen it. `seen` is the run whose
    row ids the effects use, if that may not be the current one.
    """
    by.require(Role.ANALYST)
    reason, key, run = required_text(reason), required_text(key, "key"), current_run(cycle)
    entry, note = run.review.filter(key=key).first(), run.notes.filter(key=key).first()
    if not (entry or note) and (earlier := cycle.decisions.standing().filter(key=key).first()):
        if effects is not None and _repeats(earlier, by, reason, effects):
            return earlier
        raise _already_decided(earlier)
    draft = _draft(run, entry, note, *_chosen(run, entry, note, choice, effects))
    _bind(run, [draft])
    if seen and seen != run and named_rows.identities_in(seen, draft.rows) != draft.rows:
        raise ConflictError(RUN_AGAIN)
    return record([draft], run, by=by, reason=reason, replaces=replaces)[0]


def decide_together(
    cycle: Cycle, keys: Iterable[str], *, by: Actor, reason: str, choice: int = 0
) -> list[Decision]:
    """Settle like entries with one choice and one reason, all or none. The cycle runs once."""
    by.require(Role.ANALYST)
    reason, keys, run = required_text(reason), set(keys), current_run(cycle)
    entries = list(run.review.filter(AnyOf("key", keys)))
    if not keys:
        raise ValidationError({"keys": "Choose at least one entry."})
    if len(entries) < len(keys):
        raise ConflictError("The cycle has run again, and no longer asks all of these.")
    if len({entry.kind for entry in entries}) > 1:
        raise ValidationError({"keys": "Only entries of one kind can be decided together."})
    if choice and entries[0].kind == NOTE:
        raise ValidationError({"choice": "Together, notes can only be confirmed as they stand."})
    notes = {note.key: note for note in run.notes.filter(AnyOf("key", keys))}
    drafts = [
        _draft(run, entry, notes.get(entry.key), *_chosen(run, entry, None, choice, None))
        for entry in entries
    ]
    _bind(run, drafts)
    return record(drafts, run, by=by, reason=reason)


def withdraw_decision(decision: Decision, *, by: Actor, reason: str) -> Withdrawal:
    """What it settled is asked again, if the records still raise it."""
    cycle = decision.cycle
    with changing(cycle, by=by, why="A decision was withdrawn"):
        reason = required_text(reason)
        if not Decision.objects.standing().filter(pk=decision.pk).exists():
            raise ConflictError("This decision has been withdrawn or overruled already.")
        made = Withdrawal.objects.create(decision=decision, reason=reason, withdrawn_by=by.label)
        before = trail.snapshot(decision, "key", "label", "effects")
        trail.record(
            "decision.withdrawn", decision, by=by, before=before, reason=reason, within=cycle
        )
        numbers = decision.numbers
        for pair in cycle.partner.cross_references.filter(one__in=numbers, other__in=numbers):
            remove_cross_reference(pair, by=by, reason=reason)
        check_again([cycle.partner_id], only=Q(end__gt=cycle.end))
    return made


def undecided(cycle: Cycle) -> QuerySet[ReviewEntry]:
    """The current run's review, less what has been decided since that run started."""
    run = Run.objects.filter(current_for=cycle).first()
    if run is None:
        return ReviewEntry.objects.none()
    unseen = cycle.decisions.standing().filter(decided_at__gte=run.started_at)
    keys = set(unseen.values_list("key", flat=True))
    keys.update(key for key, written in run.written_as.items() if written in keys)
    return run.review.exclude(AnyOf("key", keys))


def decisions_for(
    cycle: Cycle, pack: Pack, identities: Mapping[str, str]
) -> tuple[engine.Decision, ...]:
    """The decisions whose rows a pack holds, in its own row ids."""
    return Binding(cycle, pack, identities, {}).candidates


def current_run(cycle: Cycle) -> Run:
    run = Run.objects.filter(current_for=cycle).select_related("cycle__partner").first()
    if run is None:
        raise ValidationError("This cycle has not run yet, so there is nothing to decide.")
    return run


def record(
    drafts: list[Decision], run: Run, *, by: Actor, reason: str, replaces: Decision | None = None
) -> list[Decision]:
    """Sent twice, as by a double click, a decision is made once."""
    cycle = run.cycle
    with tenant_transaction():
        standing = {_topic(each): each for each in cycle.decisions.standing().order_by("pk")}
        by_id = {f"{LAPSED}:{each.pk}": each for each in standing.values()}
        earlier = [standing.get(_topic(draft)) or by_id.get(draft.key) for draft in drafts]
        made = [
            old
            for old, draft in zip(earlier, drafts, strict=True)
            if old and old.label == draft.label and not has_lapsed(old, run)
            if _repeats(old, by, reason, draft.engine_effects)
        ]
        if len(made) == len(drafts):
            return made
        with changing(cycle, by=by, why="A review entry was decided"):
            for old, draft in zip(earlier, drafts, strict=True):
                if old and old != replaces and not has_lapsed(old, run):
                    raise _already_decided(old)
                draft.replaces, draft.reason, draft.decided_by = old, reason, by.label
                draft.decided_at = timezone.now()
                draft.save()
                trail.record(
                    "decision.made",
                    draft,
                    by=by,
                    before=trail.snapshot(old, "label", "effects") if old else None,
                    after=trail.snapshot(draft, "key", "label", "effects", "run"),
                    reason=reason,
                    within=cycle,
                )
            # What is accepted here is not asked about again in later cycles.
            check_again([cycle.partner_id], only=Q(end__gt=cycle.end, review_count__gt=0))
    return drafts


def _topic(decision: Decision) -> tuple[str, ...]:
    """Of the decisions on one topic, only one stands."""
    if decision.kind in (SAME_CASE, LAPSED) or decision.subject not in decision.rows:
        return decision.kind, decision.key, *decision.numbers
    return decision.kind, decision.rows[decision.subject]


def has_lapsed(decision: Decision, run: Run) -> bool:
    """If so, it is nobody's to lose."""
    if run.decided:
        return bool(run.why_lapsed(decision.pk))
    was_known = run.started_at and decision.decided_at < run.started_at
    return bool(was_known) and run.review.filter(subject=decision.subject).exists()


def _repeats(earlier: Decision, by: Actor, reason: str, effects: Sequence[Effect]) -> bool:
    said = earlier.decided_by, earlier.reason, earlier.engine_effects
    return said == (by.label, reason, tuple(effects))


def _already_decided(earlier: Decision) -> ConflictError:
    return ConflictError(f'{earlier.decided_by} has already decided this: "{earlier.label}".')


def _draft(
    run: Run,
    entry: ReviewEntry | None,
    note: RunNote | None,
    label: str,
    effects: tuple[Effect, ...],
) -> Decision:
    if note:
        key = subject = run.written_as.get(note.key, note.key)
    else:
        assert entry is not None
        key, subject = entry.key, entry.subject
    return Decision(
        cycle=run.cycle,
        run=run,
        key=key,
        kind=entry.kind if entry else NOTE,
        subject=subject,
        label=label,
        effects=[effect_to_json(effect) for effect in effects],
        note=note,
    )


def _bind(run: Run, drafts: list[Decision]) -> None:
    """Ties each to the very rows that the person saw, so that it cannot pass to others."""

    def named_by(draft: Decision) -> set[str]:
        ids = {row_id for effect in draft.engine_effects for row_id in rows_named_by(effect)}
        return {draft.subject, *ids, *named_rows.rows_mentioned(_mentions(draft))}

    identities = named_rows.identities_in(run, {id_ for each in drafts for id_ in named_by(each)})
    for draft in drafts:
        draft.rows = {id_: identities[id_] for id_ in sorted(named_by(draft)) if id_ in identities}
        if draft.note:
            draft.grounds = named_rows.grounds_of(draft.note.mentions, identities)


def _mentions(decision: Decision) -> named_rows.Mentions:
    return decision.note.mentions if decision.note else ()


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
