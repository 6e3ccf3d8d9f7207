"""The tenant that the running code acts for.

A query reads the scope when it runs, not when it is built, and so does row-level security.
A new thread starts with no scope, and with no scope a query on a tenant's table is an error.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.apps import apps
from django.db import connection, transaction

if TYPE_CHECKING:
    from cxr_site.tenancy.models import Tenant


class ScopeError(RuntimeError):
    """Code reached for a tenant's rows from outside its scope. This is always a bug."""


@dataclass(frozen=True, slots=True)
class AllTenants:
    purpose: str


_scope: "ContextVar[Tenant | AllTenants | None]" = ContextVar("tenant_scope", default=None)
_locked = threading.local()  # as connections are: whose lock an enclosing block holds


@contextmanager
def tenant_scope(tenant: "Tenant") -> Iterator["Tenant"]:
    """Act for one tenant. Opens no transaction."""
    if not isinstance(tenant, apps.get_model("tenancy.Tenant")) or tenant.pk is None:
        raise ScopeError(f"A scope needs a saved tenant, not {tenant!r}.")
    with _entered(tenant):
        yield tenant


def all_tenants(purpose: str) -> AbstractContextManager[None]:
    """The one way across tenants: for finding a key, a membership or a due job, and backups."""
    return _entered(AllTenants(purpose))


def no_tenant() -> AbstractContextManager[None]:
    return _entered(None)


def narrow_to(tenant: "Tenant") -> None:
    """Act for a tenant until the enclosing block ends, for a request that learns it late."""
    _scope.set(tenant)


def current_scope() -> "Tenant | AllTenants | None":
    return _scope.get()


def current_tenant() -> "Tenant":
    scope = _scope.get()
    if scope is None or isinstance(scope, AllTenants):
        raise ScopeError("This needs one tenant: enter `tenant_scope(tenant)` first.")
    return scope


@contextmanager
def tenant_transaction() -> Iterator[None]:
    """A transaction that no other change to this tenant overlaps. Keep it short.

    SQLite has one writer anyway. On PostgreSQL the audit chain needs this lock, and taking it
    before any other rules out deadlocks and makes "check, then write" safe on both.
    """
    tenant = current_tenant()
    with transaction.atomic():
        outer = getattr(_locked, "tenant", None)
        if connection.features.has_select_for_update and outer != tenant.pk:
            lock = f"SELECT 1 FROM {tenant._meta.db_table} WHERE id = %s FOR NO KEY UPDATE"
            with connection.cursor() as cursor:
                cursor.execute(lock, [tenant.pk])
        _locked.tenant = tenant.pk
        try:
            yield
        finally:
            _locked.tenant = outer


@contextmanager
def _entered(scope: "Tenant | AllTenants | None") -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)
