"""What each release wrote must open whole in this one. If it does not, mend the code."""

import gzip
import hashlib
import json
import os
import subprocess
import sys
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from django.conf import global_settings
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from cxr_site.accounts.models import User
from cxr_site.audit.models import Event
from cxr_site.public_keys import fingerprint, from_pem
from cxr_site.signoff.verification import verify
from cxr_site.storage.originals import unsealed
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.scope import tenant_scope
from reconcile import __version__
from reconcile.engine.records import Pack as EnginePack
from reconcile.engine.serialisation import from_json
from reconcile.formats.pack_reader import read_pack
from reconcile.models import Cycle, Finding, Pack, Run, RunRow, SourceFile
from reconcile.signed_record.replay import RESULTS, differing_fields
from reconcile.signoff import services
from reconcile.signoff.models import Record
from tests.conftest import PASSWORD
from tests.reconcile.services.kit import worked
from tests.reconcile.signoff.kit import as_, members_of
from tests.releases.store import KEY, RELEASES

MANAGE = Path(__file__).parents[2] / "manage.py"
COUNTED = {
    "audit_event": Event,
    "reconcile_cycle": Cycle,
    "reconcile_finding": Finding,
    "reconcile_pack": Pack,
    "reconcile_run": Run,
    "reconcile_runrow": RunRow,
    "reconcile_sourcefile": SourceFile,
    "signoff_record": Record,
}


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request, settings):
    settings.CXR_ENCRYPTION_KEYS = settings.CXR_SIGNING_KEYS = [KEY]
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    return request.param


def test_this_release_has_been_stored():
    assert (RELEASES / __version__).is_dir(), "run: python -m tests.releases.store"


def test_its_signed_record_verifies(release):
    (key,) = from_pem((release / "public-key.pem").read_bytes())
    with (release / "record.zip").open("rb") as file:
        assert verify(file).key_fingerprint == fingerprint(key)


def test_its_pack_reads_as_it_did(release):
    then = from_json(EnginePack, json.loads((release / "pack.json").read_text()))
    assert read_pack((release / "pack.txt").read_bytes(), "pack.txt") == then


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_its_backup_restores_whole(release):
    call_command("restore", release / "backup.zip", stdout=StringIO())
    assert_whole(release)


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_its_sqlite_database_migrates_and_moves_whole(release, tmp_path):
    """Under scripts/with-services, this is the move from SQLite to PostgreSQL."""
    stored = gzip.decompress((release / "database.sqlite3.gz").read_bytes())
    (tmp_path / "cxr.sqlite3").write_bytes(stored)
    keys = {"CXR_ENCRYPTION_KEYS": KEY, "CXR_SIGNING_KEYS": KEY}
    environment = {"PATH": os.environ["PATH"], "CXR_DATA_DIR": str(tmp_path), **keys}
    for command in ["migrate", "--skip-checks"], ["backup", tmp_path / "moved.zip"]:
        subprocess.run([sys.executable, MANAGE, *command], env=environment, check=True)
    call_command("restore", tmp_path / "moved.zip", stdout=StringIO())
    assert_whole(release)


def assert_whole(release):
    call_command("audit", "verify", "--signed", str(release / "backup.zip"), stdout=StringIO())
    tables = json.loads(members_of((release / "backup.zip").read_bytes())["manifest.json"])[
        "tables"
    ]
    with tenant_scope(Tenant.objects.get()):
        for table, model in COUNTED.items():
            assert (table, model.objects.count()) == (table, tables[table]["rows"])
        for run in Run.objects.all():
            assert set(RESULTS).isdisjoint(differing_fields(run.answer, run.read_input()))
        for file in SourceFile.objects.all():
            assert hashlib.sha256(unsealed(file.original)).hexdigest() == file.sha256
        for record in Record.objects.all():
            assert verify(BytesIO(record.content.read())).key_fingerprint == record.key_fingerprint
        for finding in Finding.objects.exclude(block="log"):
            stated = finding.sightings.last()
            row = stated.run.rows.get(row_id=stated.row_id)
            assert (finding.products, finding.deadline) == (row.products, stated.deadline)
        assert_the_desk_goes_on(User.objects.get(email="owner@example.com"))


def assert_the_desk_goes_on(owner):
    assert owner.check_password(PASSWORD)
    (client := Client()).force_login(owner)
    for cycle in Cycle.objects.all():
        assert client.get(reverse("cycle", args=[cycle.pk])).status_code == 200
    # Running again reads the stored listings, decisions and earlier cycles.
    signature = Record.objects.first().signature
    run, cycle = signature.submission.run, signature.submission.cycle
    services.reopen(signature, by=as_(owner), reason="In a later release")
    assert worked(cycle).current_run.supersedes == run
    assert set(RESULTS).isdisjoint(differing_fields(run.answer, cycle.current_run.read_input()))
