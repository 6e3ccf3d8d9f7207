import stat
import threading
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import QuerySet

from cxr_site.audit import trail
from cxr_site.audit.models import Event
from cxr_site.backup import rows, schema
from cxr_site.keys import keys_dir
from cxr_site.sealed_zip import Sealer
from cxr_site.storage.originals import sealed, unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.guards import triggers_lifted, unguarded_tables
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.scope import all_tenants, tenant_scope
from reconcile.models import Original, Pack, SourceFile
from reconcile.signoff.models import Signature
from tests.builders import tx
from tests.cxr_site.samples import LISTING, populate
from tests.reconcile.services.kit import BY, upload
from tests.reconcile.signoff.kit import members_of, zipped

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backup.zip"


def cxr(*arguments):
    call_command(*map(str, arguments), stdout=(printed := StringIO()))
    return printed.getvalue()


def empty_the_database():
    call_command("flush", interactive=False)


def everything():
    with all_tenants("tests"):
        models = schema.models_after(schema.applied_migrations())
        return {table: list(QuerySet(m).order_by("pk").values()) for table, m in models.items()}


def test_every_row_and_file_comes_back_and_the_service_goes_on(owner, other_tenant, tenant, path):
    populate(Actor.for_user(owner))
    before = everything()
    cxr("backup", path)
    empty_the_database()
    assert "acme, other" in cxr("restore", path)
    assert everything() == before
    assert unsealed(SourceFile.objects.first().original) == LISTING
    assert unguarded_tables(connection) == []
    assert upload(tx()).created


def test_a_backup_holds_no_key_and_no_session_and_is_private(owner, client_for, path):
    session = client_for(owner).session.session_key
    sealed(b"makes the encryption key").save()
    cxr("backup", path)
    secrets = [session, *(key.read_text().strip() for key in keys_dir().glob("*.key"))]
    content = b"".join(members_of(path.read_bytes()).values())
    assert len(secrets) > 2
    assert [secret for secret in secrets if secret.encode() in content] == []
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_backup_is_one_snapshot_and_holds_up_no_writer(tenant, path, monkeypatch):
    upload(tx())
    head, read_rows, uploaded = trail.head(), rows.read_rows, []

    def write():
        with tenant_scope(tenant):
            uploaded.append(upload(tx(), partner="PTR-8"))
        connection.close()

    def read_while_somebody_writes(model):
        if model._meta.db_table == "reconcile_cycle":
            (writer := threading.Thread(target=write)).start()
            writer.join(20)
        return read_rows(model)

    monkeypatch.setattr(rows, "read_rows", read_while_somebody_writes)
    cxr("backup", path)
    assert len(uploaded) == 1
    empty_the_database()
    cxr("restore", path)
    assert (Pack.objects.count(), trail.head()) == (1, head)


@pytest.mark.slow
def test_a_backup_from_an_older_schema_is_migrated(tenant, path):
    upload(tx())
    cxr("migrate", "signoff", "zero")
    try:
        cxr("backup", path)
    finally:
        cxr("migrate")
    assert "signoff_signature.jsonl" not in members_of(path.read_bytes())
    empty_the_database()
    cxr("restore", path)
    assert (Pack.objects.count(), Signature.objects.count()) == (1, 0)
    assert unguarded_tables(connection) == []


def test_a_backup_from_a_later_release_is_refused(tenant, path, monkeypatch):
    seal, later = Sealer.seal, {"migrations": [["x", "9"]]}
    monkeypatch.setattr(Sealer, "seal", lambda self, facts, key: seal(self, facts | later, key))
    cxr("backup", path)
    with pytest.raises(CommandError, match=r"no migration x\.9"):
        cxr("restore", path)


def test_an_installation_with_data_is_never_overwritten(tenant, path):
    cxr("backup", path)
    upload(tx())
    with pytest.raises(CommandError, match="has data already"):
        cxr("restore", path)
    with pytest.raises(CommandError, match="exists already"):
        cxr("backup", path)
    assert Pack.objects.count() == 1


def test_a_failure_half_way_restores_nothing(tenant, path, monkeypatch):
    cxr("backup", path)
    empty_the_database()
    before, write_rows = everything(), rows.write_rows

    def fail_at_the_last_table(model, *arguments):
        write_rows(model, *arguments)
        if model._meta.db_table == "tenancy_tenant":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(rows, "write_rows", fail_at_the_last_table)
    with pytest.raises(CommandError, match=r"No space left on device\. Nothing was restored"):
        cxr("restore", path)
    assert everything() == before


def test_a_changed_or_cut_off_backup_is_refused(tenant, path):
    cxr("backup", path)
    empty_the_database()
    whole = path.read_bytes()
    changed = zipped(members_of(whole) | {"audit_event.jsonl": b""})
    for data, cause in (changed, "audit_event.jsonl has been changed"), (whole[:-9], "cut short"):
        path.write_bytes(data)
        with pytest.raises(CommandError, match=cause):
            cxr("restore", path)
    assert not Tenant.objects.exists()


def test_restoring_without_the_keys_must_be_asked_for(tenant, path, settings, tmp_path):
    sealed(b"patient data").save()
    cxr("backup", path)
    empty_the_database()
    settings.CXR_KEYS_DIR = tmp_path / "no keys"
    with pytest.raises(CommandError, match=r"lacks the encryption key .* the signing key"):
        cxr("restore", path)
    cxr("restore", path, "--without-keys")
    assert Original.objects.count() == 1


def test_the_id_of_a_deleted_row_is_not_given_out_again(tenant, path):
    (gone := sealed(b"purged")).save()
    Original.objects.all().delete()
    cxr("backup", path)
    empty_the_database()
    cxr("restore", path)
    (new := sealed(b"new")).save()
    assert new.pk > gone.pk


def test_a_backup_s_signed_head_catches_a_trail_that_was_cut_short(tenant, path):
    last = trail.record("something.happened", by=BY)
    cxr("backup", path)
    assert "intact" in cxr("audit", "verify", "--signed", path)
    with triggers_lifted(connection):
        last.delete()
    with pytest.raises(CommandError, match="broken for: acme"):
        cxr("audit", "verify", "--signed", path)


def test_a_broken_trail_is_restored_and_reported(tenant, path):
    with triggers_lifted(connection):
        Event.objects.filter(sequence=1).update(actor="somebody else")
    cxr("backup", path)
    empty_the_database()
    with pytest.raises(CommandError, match="acme: Event 1 has changed"):
        cxr("restore", path)
    assert Tenant.objects.count() == 1
