"""What an operator relies on: the doctor, metrics, housekeeping, and limits on a request."""

import json
import os
import signal
import sqlite3
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import OperationalError
from django.urls import reverse
from django.utils import timezone

from cxr_site import cli, doctor
from cxr_site.audit import trail, views
from cxr_site.backup import taking
from cxr_site.jobs import periodic
from cxr_site.jobs.models import Job
from cxr_site.keys import temporary_folder
from cxr_site.large_work import dump_json
from cxr_site.storage.originals import sealed


def ago(**span):
    return timezone.now() - timedelta(**span)


def examined():
    out, status = StringIO(), 0
    try:
        call_command("doctor", stdout=out)
    except SystemExit as stop:
        status = stop.code
    return status, {line[7:23].strip(): line for line in out.getvalue().splitlines()}


def test_the_doctor_finds_each_fault_and_says_what_to_do(tenant, settings, tmp_path, monkeypatch):
    periodic.tick()
    status, lines = examined()
    assert (status, lines["Schedule"][:2], lines["Note reader"][:2]) == (0, "ok", "ok")

    sealed(b"an upload").save()
    settings.CXR_KEYS_DIR = tmp_path
    Job.objects.create(kind="any", not_before=ago(hours=2))
    monkeypatch.setattr(doctor, "LEAST_FREE_BYTES", 2**70)
    status, lines = examined()
    assert status == 1
    assert {name for name, line in lines.items() if "FAULT" in line} == {"Keys", "Workers", "Disk"}
    assert "Start `cxr serve`" in lines["Workers"]


def test_metrics_need_their_token_and_show_waiting_and_failed_work(client, tenant, settings):
    assert client.get("/metrics").status_code == 404
    settings.CXR_METRICS_TOKEN = "sesame"
    assert client.get("/metrics").status_code == 401
    Job.objects.create(kind="reconcile.run", not_before=ago(seconds=600))
    for days in 0, 2:
        Job.objects.create(kind="reconcile.run", status="failed", finished_at=ago(days=days))
    text = client.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
    values = dict(line.split() for line in text.splitlines() if not line.startswith("#"))
    assert float(values["cxr_queue_age_seconds"]) >= 600
    assert values['cxr_jobs{kind="reconcile.run",status="failed"}'] == "1.0"


def test_the_tick_removes_old_jobs_sessions_and_scratch_files(tenant):
    Job.objects.create(kind="old", status="done", finished_at=ago(days=31))
    Job.objects.create(kind="recent", status="done", finished_at=ago(days=29))
    session = SessionStore()
    session.set_expiry(ago(days=1))
    session.save()
    temporary_folder().mkdir(exist_ok=True)
    for name, hours in ("left", 3), ("in use", 0):
        (temporary_folder() / name).touch()
        os.utime(temporary_folder() / name, (0, ago(hours=hours).timestamp()))
    periodic.tick()
    assert [job.kind for job in Job.objects.all()] == ["recent"]
    assert not Session.objects.exists()
    assert [path.name for path in temporary_folder().glob("[li][en]*")] == ["in use"]


@pytest.mark.django_db(transaction=True)
def test_a_backup_that_is_told_to_stop_leaves_no_file(tenant, tmp_path, monkeypatch):
    monkeypatch.setattr(taking.rows, "read_rows", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        call_command("backup", tmp_path / "backup.zip")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "status"), [("SQLITE_BUSY", 503), ("SQLITE_ERROR", 500)])
def test_a_busy_database_asks_the_client_to_come_back(api_for, monkeypatch, name, status):
    def fail(**options):
        cause = sqlite3.OperationalError()
        cause.sqlite_errorname = name
        raise OperationalError from cause

    api = api_for("viewer")
    api.raise_request_exception = False
    monkeypatch.setattr(trail, "verify", fail)
    response = api.get("/api/v1/audit/verify/")
    assert response.status_code == status
    if status == 503:
        assert (response.json()["code"], response["Retry-After"]) == ("busy", "5")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("CXR_MAX_UPLOAD_BYTES", "with the files before it"), ("DATA_UPLOAD_MAX_NUMBER_FILES", "ZIP")],
)
def test_limits_hold_for_a_whole_upload(client_for, analyst, settings, setting, cause):
    setattr(settings, setting, 2)
    files = [SimpleUploadedFile(f"{n}.xml", b"x") for n in range(3)]
    response = client_for(analyst).post(reverse("upload"), {"files": files})
    assert (response.status_code, cause in response.text) == (413, True)


def test_the_audit_page_says_how_much_of_a_long_trail_it_checked(client_for, owner, monkeypatch):
    desk = client_for(owner)
    monkeypatch.setattr(views, "EVENTS_CHECKED", 2)
    page = desk.get(reverse("audit_check")).text
    assert "The newest part of the chain is whole" in page
    assert f"Events 1 to {trail.head().sequence - 2} were not checked" in page


@pytest.mark.parametrize(
    ("words", "long"), [([], False), (["--help"], False), (["help", "--all"], True)]
)
def test_help_is_short_unless_all_is_asked_for(words, long, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["cxr", *words])
    cli.main()
    said = capsys.readouterr().out
    assert ("create_tenant" in said, "makemigrations" in said) == (True, long)


@pytest.mark.parametrize(
    "data", [[], {}, {1: [(), {"é": [[1]]}], "rows": [{"a": n} for n in range(4001)]}, [[0] * 65]]
)
def test_json_written_in_pieces_has_the_same_bytes_and_so_the_same_digest(data):
    assert dump_json(data) == json.dumps(data, separators=(",", ":")).encode()
