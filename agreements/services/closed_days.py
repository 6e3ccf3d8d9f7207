"""A closed day moves deadlines, so it takes the same role as an agreement."""

from typing import Any

from django.core.exceptions import ValidationError

from agreements.models import ClosedDay
from cxr_site.audit import audited
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction


@tenant_transaction()
def create_closed_day(*, by: Actor, **fields: Any) -> ClosedDay:
    by.require(Role.OWNER)
    return audited.create(ClosedDay(**fields), "closed_day", _check, by=by)


@tenant_transaction()
def change_closed_day(
    closed_day: ClosedDay, *, by: Actor, reason: str = "", **changes: Any
) -> ClosedDay:
    by.require(Role.OWNER)
    return audited.change(closed_day, "closed_day", _check, changes, by=by, reason=reason)


@tenant_transaction()
def delete_closed_day(closed_day: ClosedDay, *, by: Actor, reason: str = "") -> None:
    by.require(Role.OWNER)
    audited.delete(closed_day, "closed_day", by=by, reason=reason)


def _check(closed_day: ClosedDay) -> None:
    if ClosedDay.objects.filter(day=closed_day.day).exclude(pk=closed_day.pk).exists():
        raise ValidationError({"day": f"{closed_day} is already a closed day."})
