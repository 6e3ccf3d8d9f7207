"""Creating, changing and deleting a plain row, each with its audit event."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import ProtectedError

from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.models import TenantModel

Row = TypeVar("Row", bound=TenantModel)


def create(row: Row, noun: str, check: Callable[[Row], None], *, by: Actor) -> Row:
    _save(row, check)
    trail.record(f"{noun}.created", row, by=by, after=trail.snapshot(row))
    return row


def change(
    row: Row,
    noun: str,
    check: Callable[[Row], None],
    changes: Mapping[str, Any],
    *,
    by: Actor,
    reason: str,
) -> Row:
    # Read afresh: a model form has already written its values onto the row that it was given.
    row = copy(row)
    row.refresh_from_db()
    if changed := [name for name, value in changes.items() if getattr(row, name) != value]:
        before = trail.snapshot(row, *changed)
        for name in changed:
            setattr(row, name, changes[name])
        _save(row, check)
        after = trail.snapshot(row, *changed)
        trail.record(f"{noun}.changed", row, by=by, before=before, after=after, reason=reason)
    return row


def delete(row: TenantModel, noun: str, *, by: Actor, reason: str) -> None:
    trail.record(f"{noun}.deleted", row, by=by, before=trail.snapshot(row), reason=reason)
    try:
        row.delete()
    except ProtectedError:
        raise ValidationError(f"{row} has records of its own, so it cannot be deleted.") from None


def _save(row: Row, check: Callable[[Row], None]) -> None:
    # `check` holds the constraints, and can say which field is at fault and why.
    row.full_clean(validate_constraints=False)
    check(row)
    row.save()
