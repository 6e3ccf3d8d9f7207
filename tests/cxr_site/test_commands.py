import io
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import requests
from django.core.management import CommandError, call_command
from django.db import connection

from cxr_site.accounts.models import User
from cxr_site.tenancy.api_keys import authenticate_api_key
from cxr_site.tenancy.models import Tenant
from tests.conftest import PASSWORD

MANAGE = Path(__file__).parents[2] / "manage.py"


@pytest.fixture
def cxr(tmp_path):
    """Starts the real command, with the product's settings and a data folder not yet made."""
    started = []

    def start(*arguments):
        environment = {"PATH": os.environ["PATH"], "CXR_DATA_DIR": str(tmp_path / "data")}
        command = [sys.executable, MANAGE, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def submit(browser, url, **form):
    page = browser.get(url)
    return browser.post(page.url, {"csrfmiddlewaretoken": browser.cookies["csrftoken"], **form})


@pytest.mark.slow
def test_two_first_starts_at_once_end_with_an_owner_signed_in_over_plain_http(cxr):
    server, creation = cxr("serve", "--port", "0"), cxr("create_tenant", "a", "--owner", "o@a.org")
    output, errors = creation.communicate(timeout=120)
    assert creation.returncode == 0, errors
    site = re.search(r"http://127.0.0.1:\d+", server.stdout.readline())[0]

    with requests.Session() as browser:
        browser.trust_env = False
        link = site + re.search(r"/accounts/\S+", output)[0]
        submit(browser, link, password1=PASSWORD, password2=PASSWORD)
        page = submit(browser, f"{site}/admin/", login="o@a.org", password=PASSWORD, next="/admin/")
        assert (page.status_code, page.url) == (200, f"{site}/admin/")
        assert browser.get(f"{site}/static/admin/css/base.css").status_code == 200

    server.terminate()
    assert server.wait(timeout=30) == 0


@pytest.mark.slow
def test_the_default_settings_pass_the_deployment_check(cxr):
    check = cxr("check", "--deploy", "--fail-level", "WARNING")
    assert check.communicate(timeout=120)[1] == ""
    assert check.returncode == 0


@pytest.mark.parametrize(
    ("variable", "named"),
    [
        ("CXR_MAX_UPLOAD_MB", "CXR_MAX_UPLOAD_MB"),
        ("CXR_SESSION_HOURS", "CXR_SESSION_HOURS"),
        ("CXR_OIDC_URL", "CXR_OIDC_CLIENT_ID"),
    ],
)
def test_a_bad_variable_is_named_without_a_traceback(variable, named):
    command = [sys.executable, MANAGE, "doctor"]
    ended = subprocess.run(command, env={variable: "many"}, capture_output=True, text=True)
    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, named in line) == (1, True)


def test_importing_the_settings_writes_nothing(tmp_path):
    environment = {"CXR_DATA_DIR": str(tmp_path / "data")}
    command = [sys.executable, "-c", "import cxr_site.settings"]
    subprocess.run(command, env=environment, cwd=MANAGE.parent, check=True)
    assert list(tmp_path.iterdir()) == []


def test_a_new_database_is_as_the_migrations_would_make_it(db, cxr, tmp_path):
    def shape(database):
        listed = database.execute("SELECT type, name FROM sqlite_master").fetchall()
        columns = "SELECT name, type, `notnull`, dflt_value, pk FROM pragma_table_info(?)"
        return {
            (kind, name): set(database.execute(columns, [name]))
            for kind, name in listed
            if not name.startswith("sqlite_")
        }

    if connection.vendor != "sqlite":
        pytest.skip("only SQLite takes the short cut")
    assert cxr("create_tenant", "a", "--owner", "o@a.org").wait(timeout=120) == 0
    with closing(sqlite3.connect(tmp_path / "data" / "cxr.sqlite3")) as new:
        assert shape(new) == shape(connection.connection)


def test_the_models_have_no_change_without_a_migration(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_the_owner_s_password_can_come_from_standard_input(db, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{PASSWORD}\n"))
    call_command("create_tenant", "acme", "--owner", "o@example.com", "--password-stdin")
    assert User.objects.get().check_password(PASSWORD)


def test_the_key_is_all_that_create_api_key_prints_to_standard_output(tenant, capsys):
    call_command("create_api_key", "acme", "--role", "analyst", "--days", "30")
    key = authenticate_api_key(capsys.readouterr().out.strip())
    assert (key.tenant, key.role) == (tenant, "analyst")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("create_tenant acme --owner new@example.com", "already exists"),
        ("create_tenant a/b --owner new@example.com", "slug"),
        ("create_tenant new --owner nobody", "valid email"),
        ("create_api_key missing --role viewer", "no tenant missing. There are: acme"),
        ("create_api_key acme --role viewer --days 0", "--days"),
        ("reset_sign_in new@example.com", "no user"),
        ("serve --port 70000", "Choose another"),
    ],
)
def test_bad_input_gives_its_cause_and_stores_nothing(tenant, command, cause):
    with pytest.raises(CommandError, match=cause) as refusal:
        call_command(*command.split())
    assert refusal.value.returncode == 2
    assert (Tenant.objects.count(), User.objects.count()) == (1, 1)
