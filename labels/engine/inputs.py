"""Everything that a check depends on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date

from labels.engine.documents import LabelSet, Role
from labels.engine.results import Decision

# Steps done, steps in all, and the step that is under way.
Progress = Callable[[int, int, str], None]


@dataclass(frozen=True, slots=True)
class Convention:
    """Wording that may differ on purpose.

    With `source` alone, the follower may leave that statement out. With `target` alone, it may
    add that one. With both, it may say `target` where the followed document says `source`.
    """

    name: str
    source: str = ""
    target: str = ""
    roles: tuple[Role, ...] = ()  # of the followers that it holds for; empty for all


@dataclass(frozen=True, slots=True)
class Opinion:
    """What a hosted model said of the unclear flag that has this key."""

    key: str
    differs: bool
    why: str


@dataclass(frozen=True, slots=True)
class CheckInput:
    label_set: LabelSet
    decisions: tuple[Decision, ...] = ()
    conventions: tuple[Convention, ...] = ()  # a tenant's own, beside those that ship
    opinions: tuple[Opinion, ...] = ()
    vectors: Mapping[str, bytes] = field(default_factory=dict)  # by the digest of their text
    today: date = date.max  # the day of the check: a deviation approved later does not count
