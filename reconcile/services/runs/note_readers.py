"""Which reader reads a tenant's notes."""

from collections.abc import Callable
from functools import cache

from cxr_site.errors import ReaderError
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.scope import current_tenant
from reconcile.models import Run
from reconcile.readers import reader_named
from reconcile.readers.protocol import NoteReader

_factories: dict[str, Callable[[Run], NoteReader]] = {}
# Loaded by the first job that needs it, which is after a worker has forked.
_shared = cache(reader_named)


def register(name: str, factory: Callable[[Run], NoteReader]) -> None:
    """For a reader that depends on the tenant, as a hosted one does on its key."""
    _factories[name] = factory


def reader_for(run: Run) -> NoteReader:
    if factory := _factories.get(name := current_tenant().reader):
        return factory(run)
    return free_reader(name)


def free_reader(name: str) -> NoteReader:
    if name == Tenant.Reader.HOSTED:  # the command line's would skip the owner's switch
        raise ReaderError("No hosted model is set up here: choose another reader in the settings.")
    return _shared(name)
