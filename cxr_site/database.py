"""Bringing the database up to date, safely when several processes start at once."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import CommandError, call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from cxr_site.keys import make_data_dir
from cxr_site.tenancy.guards import install_guards, unguarded_tables
from cxr_site.tenancy.scope import all_tenants

MIGRATION_LOCK = 0x637872  # "cxr"

_held: ContextVar[frozenset[str]] = ContextVar("locks held", default=frozenset())


def prepare_database() -> None:
    """Create or migrate the database, if it needs it."""
    try:
        with migration_lock():
            if connection.vendor == "sqlite" and not connection.introspection.table_names():
                _create_tables()
            ready = is_migrated() and not unguarded_tables(connection)
    except (DatabaseError, OSError) as error:
        name = connection.settings_dict["NAME"]
        raise CommandError(f"Cannot open the database {name}: {error}") from error
    if not ready:
        call_command("migrate", interactive=False, verbosity=0)


def _create_tables() -> None:
    """Straight from the models: SQLite would rebuild a table for each step of each migration."""
    executor = MigrationExecutor(connection)
    with connection.constraint_checks_disabled(), transaction.atomic(), all_tenants("migrate"):
        with connection.schema_editor() as editor:
            for model in apps.get_models():
                if not model._meta.proxy:
                    editor.create_model(model)
        executor.recorder.ensure_schema()
        applied = executor.recorder.Migration
        applied.objects.bulk_create(
            applied(app=app, name=name) for app, name in executor.loader.disk_migrations
        )
        emit_post_migrate_signal(0, False, connection.alias)
        call_command("createcachetable", verbosity=0)
        install_guards(connection)


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


@contextmanager
def migration_lock() -> Iterator[None]:
    with exclusive("migrate", MIGRATION_LOCK):
        file = Path(connection.settings_dict["NAME"])
        if connection.vendor == "sqlite" and not file.exists():
            file.touch(mode=0o600)  # SQLite would let every account on the machine read it
        yield


@contextmanager
def exclusive(name: str, number: int) -> Iterator[None]:
    """A lock over every process, known by both its name and its number. Its holder may nest it."""
    if name in _held.get():
        yield
        return
    token = _held.set(_held.get() | {name})
    try:
        with _file_lock(name) if connection.vendor == "sqlite" else _advisory_lock(number):
            yield
    finally:
        _held.reset(token)


def _file_lock(name: str) -> FileLock:
    make_data_dir()
    return FileLock(settings.CXR_DATA_DIR / f"{name}.lock")


@contextmanager
def _advisory_lock(number: int) -> Iterator[None]:
    """In a transaction on a connection of its own: behind PgBouncer, nothing else stays put."""
    with closing(connection.copy()) as holder, holder.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [number])
        yield
        holder.rollback()
