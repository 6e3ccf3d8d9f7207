import errno
import os
import secrets
import sys
from contextlib import contextmanager
from io import BytesIO, StringIO

import pytest
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse

from cxr_site import cli, full_disk
from cxr_site.audit import trail
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.guards import tenant_models
from reconcile.models import Blob, Job, RunRow
from reconcile.services.runs import execution
from reconcile.signoff import services
from tests.builders import tx
from tests.conftest import PASSWORD
from tests.reconcile.services.kit import pack_bytes, upload, worked
from tests.reconcile.signoff.kit import as_, clean_cycle

pytestmark = pytest.mark.django_db(transaction=True)
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="a limit of SQLite's")


def no_space(*arguments, **options):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def pages_left(count):
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        (used,) = cursor.execute("PRAGMA page_count").fetchone()
        cursor.execute(f"PRAGMA max_page_count = {used + count}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA max_page_count = {2**30}")


def stored():
    return {model.__name__: model.objects.count() for model in tenant_models()}


def large_pack():
    return pack_bytes(*(tx(n, f"MAH-{secrets.token_hex(20)}-{n}") for n in range(1, 1000)))


@pytest.fixture
def api(api_for):
    client = api_for("analyst")
    client.raise_request_exception = False
    return client


@on_sqlite
def test_an_upload_to_a_full_database_stores_nothing_and_works_later(api):
    data, before = large_pack(), stored()
    with pages_left(1):
        response = api.post("/api/v1/packs/", {"file": BytesIO(data)})
    assert (response.status_code, response.json()["detail"]) == (507, full_disk.MESSAGE)
    assert stored() == before
    assert api.post("/api/v1/packs/", {"file": BytesIO(data)}).status_code == 202
    assert trail.verify().problems == []


def test_an_upload_with_no_room_to_land_stores_nothing(api, settings, monkeypatch):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    monkeypatch.setattr(TemporaryFileUploadHandler, "receive_data_chunk", no_space)
    before = stored()
    response = api.post("/api/v1/packs/", {"file": BytesIO(pack_bytes(tx()))})
    assert (response.status_code, response.json()["code"]) == (507, "disk_full")
    assert stored() == before


def test_another_fault_is_not_blamed_on_the_disk(api, monkeypatch):
    monkeypatch.setattr(Blob, "stored", lambda blob: 1 / 0)
    assert api.post("/api/v1/packs/", {"file": BytesIO(pack_bytes(tx()))}).status_code == 500


@on_sqlite
def test_a_run_that_meets_a_full_database_stores_nothing_and_is_tried_again(api):
    run = api.post("/api/v1/packs/", {"file": BytesIO(large_pack())}).json()["run"]
    with pages_left(40):
        jobs.work_pending()
    job = Job.objects.get(payload={"run": run})
    assert (job.status, job.error, RunRow.objects.count()) == ("queued", full_disk.CAUSE, 0)
    Job.objects.update(not_before=job.created_at)
    jobs.work_pending()
    assert RunRow.objects.count() == 999


def test_a_run_that_never_finds_room_says_why_it_failed(tenant, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_ATTEMPTS", 1)
    monkeypatch.setattr(execution, "track", no_space)
    run = worked(upload(tx()).run)
    assert (run.status, RunRow.objects.count()) == ("failed", 0)
    assert run.error.startswith(full_disk.CAUSE)


def test_a_signature_whose_record_has_no_room_is_not_made(
    client_for, analyst, approver, monkeypatch
):
    submission = services.submit(cycle := clean_cycle(), by=as_(analyst))
    client = client_for(approver)
    client.raise_request_exception, before = False, stored()
    monkeypatch.setattr(Blob, "stored", no_space)
    response = client.post(reverse("submission_sign", args=[submission.pk]), {"password": PASSWORD})
    assert (response.status_code, "The disk is full" in response.text) == (507, True)
    assert stored() == before
    assert not worked(cycle).frozen


def test_a_backup_with_no_room_leaves_no_file(tenant, tmp_path, monkeypatch):
    call_command("signing_key", stdout=StringIO())
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(CommandError, match=r"No space left on device\. No backup was written"):
        call_command("backup", str(tmp_path / "backup.zip"))
    assert list(tmp_path.iterdir()) == []


def test_a_command_says_so_with_no_traceback(tenant, monkeypatch):
    before = stored()
    monkeypatch.setattr(sys, "argv", ["cxr", "create_api_key", "acme", "--role", "viewer"])
    monkeypatch.setattr(trail, "record", no_space)
    with pytest.raises(SystemExit, match="disk is full"):
        cli.main()
    assert stored() == before
