"""From the local model's scores to the likeliest set of effects that makes sense."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

from reconcile.engine.effects import Effect
from reconcile.readers.roles import ROLES_BY_KIND, Gist, Role, effects_of, has_a_guessed_link
from reconcile.readers.slots import Slot

_BEAM = 24
# Notes with several effects are rare, so each further one needs this much more evidence.
_COST_OF_A_FURTHER_EFFECT = 2.5


@dataclass(frozen=True, slots=True)
class Scores:
    roles: Sequence[Sequence[float]]  # for each slot, by Role
    gist: Sequence[float]  # by Gist


@dataclass(frozen=True, slots=True)
class Decoded:
    effects: tuple[Effect, ...]
    probability: float
    unnamed: float  # the probability of an effect on something that the note gives no id for
    lost_ack: float  # the probability that it takes away an acknowledgement that `effects` leaves
    guessed_link: bool


def mean(one: Scores, other: Scores) -> Scores:
    def halfway(these: Sequence[float], those: Sequence[float]) -> list[float]:
        return [(this + that) / 2 for this, that in zip(these, those, strict=True)]

    return Scores(list(map(halfway, one.roles, other.roles)), halfway(one.gist, other.gist))


def decode(slots: Sequence[Slot], scores: Scores, temperature: float) -> Decoded:
    """Incomplete readings cannot win, but what they score still counts as doubt."""
    gist = scores.gist
    chosen, effects = (Role.NONE,) * len(slots), tuple[Effect, ...]()
    totals = {chosen: gist[Gist.NOTHING]}
    for score, roles in _likeliest_roles(slots, scores):
        if roles not in totals:
            found = effects_of(slots, roles)
            further = len(found) - 1 if found else 0
            totals[roles] = score + gist[Gist.NAMED] - _COST_OF_A_FURTHER_EFFECT * further
            if found and totals[roles] > totals[chosen]:
                chosen, effects = roles, found
    highest = max(gist[Gist.UNNAMED], *totals.values())
    weights = {roles: math.exp((total - highest) / temperature) for roles, total in totals.items()}
    unnamed = math.exp((gist[Gist.UNNAMED] - highest) / temperature)
    mass = sum(weights.values()) + unnamed
    lost_ack = sum(weight for roles, weight in weights.items() if _loses_an_ack(roles, chosen))
    return Decoded(
        effects, weights[chosen] / mass, unnamed / mass, lost_ack / mass, has_a_guessed_link(chosen)
    )


def _loses_an_ack(roles: Sequence[Role], chosen: Sequence[Role]) -> bool:
    return any(
        role in (Role.ACK_OUT, Role.MOVED) and role is not other
        for role, other in zip(roles, chosen, strict=True)
    )


def _likeliest_roles(slots: Sequence[Slot], scores: Scores) -> list[tuple[float, tuple[Role, ...]]]:
    """Each with its score over that of giving no slot a role."""
    beam: list[tuple[float, tuple[Role, ...]]] = [(0.0, ())]
    for slot, by_role in zip(slots, scores.roles, strict=True):
        longer = (
            (score + by_role[role] - by_role[Role.NONE], (*roles, role))
            for score, roles in beam
            for role in ROLES_BY_KIND[slot.kind]
        )
        beam = heapq.nlargest(_BEAM, longer)
    return beam
