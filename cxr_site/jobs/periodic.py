"""The tick: what is done for every tenant, again and again. Apps register their share of it."""

import logging
from collections.abc import Callable
from datetime import datetime

from django.core.cache import cache
from django.utils import timezone

from cxr_site.jobs import housekeeping, queue
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.scope import tenant_scope

logger = logging.getLogger(__name__)

_LAST_TICK = "last-tick"
_chores: list[Callable[[], None]] = []


def register(chore: Callable[[], None]) -> None:
    """It runs in each tenant's scope, and must be safe to miss, repeat or overlap."""
    if chore not in _chores:
        _chores.append(chore)


def tick(*chores: Callable[[], None]) -> None:
    """Sweep the queue, then do these chores, or else all that are registered."""
    queue.sweep()
    cache.set(_LAST_TICK, timezone.now(), None)
    for tenant in Tenant.objects.all():
        for chore in chores or _chores:
            with tenant_scope(tenant):
                try:
                    chore()
                except Exception:  # one tenant's trouble must not stop the others' schedules
                    logger.exception("The schedule of tenant %s failed", tenant.pk)
    housekeeping.sweep()


def last_tick() -> datetime | None:
    at: datetime | None = cache.get(_LAST_TICK)
    return at
