"""Real gunicorn, PgBouncer and Redis: `scripts/with-services pytest -m stack`."""

import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.db import connection

from agreements.services.products import create_product
from cxr_site.tenancy.api_keys import create_api_key

pytestmark = [
    pytest.mark.stack,
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(
        "CXR_SERVICES_DIR" not in os.environ, reason="needs scripts/with-services to start them"
    ),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def listening():
    started = []

    def start(port, *command, **options):
        started.append(process := subprocess.Popen(list(map(str, command)), **options))
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return process
            time.sleep(0.05)
        raise AssertionError(f"{command[0]} did not start")

    yield start
    for process in started:
        process.send_signal(signal.SIGCONT)
        process.terminate()
        process.wait()


@pytest.fixture
def environment(tmp_path):
    database = urlsplit(os.environ["DATABASE_URL"])._replace(path=connection.settings_dict["NAME"])
    return os.environ | {
        "DJANGO_SETTINGS_MODULE": "cxr_site.settings",
        "DATABASE_URL": database.geturl(),
        "CXR_DATA_DIR": str(tmp_path),
        "CXR_URL": "http://127.0.0.1",
    }


@pytest.fixture
def pooled(listening, environment):
    """The same environment, through PgBouncer in transaction mode."""
    port, direct = free_port(), urlsplit(environment["DATABASE_URL"])
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        (folder := Path(name)).chmod(0o755)
        (folder / "users").write_text(f'"{direct.username}" "{direct.password}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={direct.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\npool_mode = transaction\n"
        )
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        as_user = ["--user=nobody"] if os.geteuid() == 0 else []
        listening(port, program, *as_user, folder / "pgbouncer.ini")
        url = environment["DATABASE_URL"].replace(f":{direct.port}/", f":{port}/")
        yield environment | {"DATABASE_URL": url}


def in_django(code, environment):
    command = [sys.executable, "-c", f"import django; django.setup()\n{code}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def test_a_chunked_body_is_read_behind_gunicorn_and_pgbouncer(tenant, system, listening, pooled):
    product = create_product(code="PRD-1", by=system)
    _, key = create_api_key("Program", "owner", by=system)
    port = free_port()
    gunicorn = sys.executable, "-m", "gunicorn", "cxr_site.wsgi", f"--bind=127.0.0.1:{port}"
    listening(port, *gunicorn, env=pooled)
    client = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    client.request("PATCH", f"/api/v1/products/{product.pk}/", iter([b'{"name": "New"}']), headers)
    assert json.load(client.getresponse())["name"] == "New"


def test_a_lock_excludes_and_is_given_up_behind_pgbouncer(pooled):
    code = """
import time
from concurrent.futures import ThreadPoolExecutor
from cxr_site.database import exclusive
inside = []
def take(_):
    with exclusive("test", 1), exclusive("test", 1):
        inside.append(1)
        time.sleep(0.05)
        return len(inside) * inside.pop()
print(max(ThreadPoolExecutor(4).map(take, range(8))))
"""
    assert in_django(code, pooled).stdout == "1\n"
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")
        assert cursor.fetchone() == (0,)


SEND = "from cxr_site.celery import app; app.send_task('reconcile.tasks.work', [1], retry=False)"


def test_a_paused_redis_does_not_hold_a_request(listening, environment, tmp_path):
    port = free_port()
    redis = listening(port, "redis-server", "--bind", "127.0.0.1", "--port", port, cwd=tmp_path)
    redis.send_signal(signal.SIGSTOP)
    sent = in_django(SEND, environment | {"REDIS_URL": f"redis://127.0.0.1:{port}/0"})
    assert "Timeout" in sent.stderr


def test_the_certificate_of_redis_is_verified(listening, environment, tmp_path):
    port, pem = free_port(), tmp_path / "own.pem"
    own = "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *own.split(), "-keyout", pem, "-out", pem], check=True)
    tls = "--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem
    plain = "--bind", "127.0.0.1", "--port", 0, "--tls-auth-clients", "no"
    listening(port, "redis-server", *plain, *tls, cwd=tmp_path)
    url = f"rediss://127.0.0.1:{port}/0"
    assert "CERTIFICATE_VERIFY_FAILED" in in_django(SEND, environment | {"REDIS_URL": url}).stderr
    assert in_django(SEND, environment | {"REDIS_URL": f"{url}?ssl_ca_certs={pem}"}).returncode == 0
