"""A second person decides a sample of notes blind, which shows how far deciders agree."""

from collections.abc import Iterable
from dataclasses import dataclass

from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.text import digest
from evals.models import SecondOpinion
from evals.services.golden_set import Parts, note_decisions, parts
from evals.statistics import NOT_MEASURED, Rate, cohens_kappa
from reconcile.engine.effects import Effect, effect_from_json, effect_to_json
from reconcile.models import Decision


@dataclass(frozen=True, slots=True)
class Agreement:
    same: Rate
    kappa: float | None

    @property
    def kappa_text(self) -> str:
        return NOT_MEASURED if self.kappa is None else f"{self.kappa:.2f}"


def next_in_sample(by: Actor) -> Decision | None:
    """In an order that nobody chooses, so that the notes done so far are a random sample."""
    own = set(Decision.objects.filter(decided_by=by.label).values_list("cycle", "key"))
    waiting = note_decisions().filter(second_opinion=None).values_list("pk", "cycle", "key")
    ids = [pk for pk, cycle, key in waiting if (cycle, key) not in own]
    return Decision.objects.get(pk=min(ids, key=digest)) if ids else None


@tenant_transaction()
def give_second_opinion(decision: Decision, on_rows: Iterable[Effect], *, by: Actor) -> None:
    by.require(Role.ANALYST)
    if decision.cycle.decisions.filter(key=decision.key, decided_by=by.label).exists():
        raise ConflictError("You decided this note yourself, so the second opinion is another's.")
    if SecondOpinion.objects.filter(decision=decision).exists():
        raise ConflictError("This note already has a second opinion.")
    effects = list(map(effect_to_json, sorted(on_rows, key=str)))
    opinion = SecondOpinion.objects.create(decision=decision, effects=effects, decided_by=by.label)
    after = trail.snapshot(opinion, "decision", "effects")
    trail.record("second_opinion.given", opinion, by=by, after=after, within=decision.cycle)


def agreement() -> Agreement:
    """Kappa is over kinds of effect. The same kind on other rows counts as a disagreement."""
    stored = SecondOpinion.objects.values_list("decision__effects", "effects")
    pairs = [[parts(map(effect_from_json, side)) for side in pair] for pair in stored]
    labels = []
    for first, second in pairs:
        on_other_rows = first != second and _kinds(first) == _kinds(second)
        labels.append((_kinds(first), "other rows" if on_other_rows else _kinds(second)))
    return Agreement(Rate.of(first == second for first, second in pairs), cohens_kappa(labels))


def _kinds(effects: Parts) -> frozenset[str]:
    return frozenset(type(effect).__name__ for effect in effects)
