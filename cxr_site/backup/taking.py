"""Taking a backup: one snapshot of the database, while the service goes on."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import connection
from django.db.models import Model
from django.utils import timezone

from cxr_site import __version__, encryption, signing
from cxr_site.audit.chain import first_link, timestamp
from cxr_site.backup import FORMAT, KIND, BackupError, rows, schema
from cxr_site.sealed_zip import sealing
from cxr_site.tenancy.scope import all_tenants

LEFT_OUT = {"django_session"}  # each row would let its reader in as that user


def last_backup_mark() -> Path:
    """A file whose date is that of the last backup."""
    return Path(settings.CXR_DATA_DIR) / "last-backup"


def take_backup(path: Path) -> dict[str, Any]:
    """Gives the manifest. It migrates nothing, so it serves before an upgrade too."""
    if path.exists():
        raise BackupError(f"{path} exists already. Name a new file.")
    with _new_file(path) as file, all_tenants("backup"), _snapshot(), sealing(file) as sealer:
        migrations = schema.applied_migrations()
        if not migrations:
            raise BackupError("This installation has no data yet.")
        models, tables = schema.models_after(migrations), {}
        for table, model in sorted(models.items()):
            if table not in LEFT_OUT:
                sealer.add(rows.member_of(table), rows.read_rows(model))
                tables[table] = {
                    "columns": list(rows.columns_of(model)),
                    "rows": model._base_manager.count(),
                    "last_id": schema.last_id(model),
                }
        facts = {
            "kind": KIND,
            "format": FORMAT,
            "cxr": __version__,
            "taken_at": timestamp(timezone.now()),
            "audit_heads": dict(_heads(models["tenancy_tenant"], models["audit_event"])),
            "encryption_keys": encryption.fingerprints(),
            "migrations": sorted(migrations),
            "tables": tables,
        }
        sealer.seal(facts, signing.signing_key())
    return facts


@contextmanager
def _snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite would take the write lock and stop the service."""
    if connection.vendor == "postgresql":
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    else:
        begin = "BEGIN DEFERRED"
    with connection.cursor() as cursor:
        cursor.execute(begin)
    try:
        yield
    finally:
        connection.rollback()


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """It gets its name only once it is whole, and only its owner can read it."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:100]}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).rename(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _heads(tenants: type[Model], events: type[Model]) -> Iterator[tuple[str, str]]:
    for tenant_id, slug in tenants._base_manager.order_by("slug").values_list("pk", "slug"):
        chain = events._base_manager.filter(tenant=tenant_id).order_by("-sequence")
        sequence, hash_ = chain.values_list("sequence", "hash").first() or (0, first_link(slug))
        yield slug, f"{sequence}:{hash_}"
