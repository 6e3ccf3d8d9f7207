"""Writing and checking the trail of the tenant in scope."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from cxr_site.audit.chain import event_hash, first_link
from cxr_site.audit.models import Event, reference
from cxr_site.logs import request_id
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant, tenant_transaction

EVENTS_PER_QUERY = 2000
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Head:
    """The end of a chain. One kept elsewhere shows whether the chain was later cut short."""

    sequence: int
    hash: str

    def __str__(self) -> str:
        return f"{self.sequence}:{self.hash}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if match := re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text):
            return cls(int(match[1]), match[2])
        raise ValueError("expected a number, a colon and 64 hexadecimal digits")


@dataclass(frozen=True, slots=True)
class Verification:
    head: Head
    problems: list[str]


def record(
    action: str,
    subject: models.Model | None = None,
    *,
    by: Actor,
    before: Mapping[str, Any] | None = None,
    after: Mapping[str, Any] | None = None,
    reason: str = "",
    within: models.Model | None = None,
) -> Event:
    """Append an event. Call it in the transaction that makes the change: both stand, or neither.

    `action` is dotted and in the past tense, as in "partner.created". `within` is the larger
    thing whose history should show the event, such as the cycle that a run belongs to.
    """
    principal = by.user or by.api_key
    event = Event(
        actor_kind=by.kind,
        actor_id=str(principal.pk) if principal else "",
        actor=_storable(by.label),
        action=action,
        subject=reference(subject) if subject else "",
        subject_label=_storable(str(subject)) if subject else "",
        within=reference(within) if within else "",
        before=_storable(before),
        after=_storable(after),
        reason=_storable(reason),
        request_id=request_id.get(),
    )
    with tenant_transaction():
        last = head()
        event.sequence, event.previous_hash, event.at = last.sequence + 1, last.hash, timezone.now()
        event.hash = event_hash(event.as_dict())
        event.save()
    return event


def snapshot(row: models.Model, *fields: str) -> dict[str, Any]:
    """The named fields, or all that a person can edit, as `before` or `after` wants them."""
    chosen = [
        field
        for field in row._meta.concrete_fields
        if (field.name in fields if fields else field.editable and not field.primary_key)
    ]
    if unknown := set(fields) - {field.name for field in chosen}:
        raise ValueError(f"{row._meta.label} has no field {', '.join(sorted(unknown))}")
    return {field.name: _storable(field.value_from_object(row)) for field in chosen}


def head() -> Head:
    last = Event.objects.order_by("-sequence").values_list("sequence", "hash").first()
    return Head(*last) if last else Head(0, first_link(current_tenant().slug))


def verify(known: Head | None = None, *, after: Head | None = None) -> Verification:
    """Walk the chain. With a head that was noted earlier, also check that it is still there.

    With `after`, only the events that follow that head are walked.
    """
    last = after or Head(0, first_link(current_tenant().slug))
    problems = []
    found = known in (None, last)
    for event in in_order(last.sequence):
        if event.sequence != last.sequence + 1:
            problems.append(f"Events {last.sequence + 1} to {event.sequence - 1} are missing.")
        elif event.previous_hash != last.hash:
            problems.append(f"Event {event.sequence} does not follow from the one before it.")
        if event.hash != event_hash(event.as_dict()):
            problems.append(f"Event {event.sequence} has changed since it was recorded.")
        last = Head(event.sequence, event.hash)
        found = found or last == known
    if not found:
        problems.append(f"The trail no longer holds {known}: it was cut short or rewritten.")
    return Verification(last, problems)


def in_order(after: int = 0) -> Iterator[Event]:
    events = (Event.objects.filter(sequence__gt=after) if after else Event.objects).order_by(
        "sequence"
    )
    batch = list(events[:EVENTS_PER_QUERY])
    while batch:
        yield from batch
        batch = list(events.filter(sequence__gt=batch[-1].sequence)[:EVENTS_PER_QUERY])


def _storable(value: Any) -> Any:
    """The value as both databases will give it back, so that its hash holds on either."""
    match value:
        case None | bool():
            return value
        case str():
            return UNSTORABLE.sub("\ufffd", str.__str__(value))
        case int():
            return int(value)
        case float() if not math.isfinite(value):
            return str(value)
        case float():
            return int(value) if value.is_integer() else value
        case Mapping():
            return {_storable(str(key)): _storable(item) for key, item in value.items()}
        case list() | tuple():
            return [_storable(item) for item in value]
        case set() | frozenset():
            return sorted((_storable(item) for item in value), key=str)
        case models.Model():
            return reference(value)
    return DjangoJSONEncoder().default(value)
