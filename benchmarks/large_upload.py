"""Times another tenant's writes while a large upload is read, stored and run on SQLite.

One `cxr serve` takes both, as on a desk with no PostgreSQL. The status is 1 if a write waits 1 s.
"""

# ruff: noqa: E402 (models can be imported only once the installation is set up)

import argparse
import csv
import io
import os
import re
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count
from statistics import median

import installation
import requests
from reconcile_packs import ordinary
from soak_services import CXR

os.environ.pop("CXR_SERVICES_DIR", None)
installation.set_up()

from django.conf import settings
from django.test import Client
from django.urls import reverse

from agreements.contract.procedures import EXTENDED
from agreements.services.partners import create_partner
from agreements.services.versions import record_terms
from cxr_site.accounts.models import User
from cxr_site.jobs.models import UNFINISHED, Job
from cxr_site.tenancy.actors import COMMAND_LINE
from cxr_site.tenancy.api_keys import create_api_key
from cxr_site.tenancy.scope import current_tenant, tenant_scope
from reconcile.engine.records import Pack
from reconcile.formats.pack_columns import COLUMNS
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Cycle, DraftFile
from reconcile.services.cycles.lifecycle import open_cycle
from tests.listing_files import zip_file

TARGET_SECONDS = 1.0
BETWEEN_WRITES = 0.1
BETWEEN_LOOKS = 0.01


def as_listings(pack: Pack) -> bytes:
    """A ZIP of four CSV files."""
    files = {}
    for block, known in COLUMNS.items():
        if rows := pack.rows_of(block):
            columns = [column for column in known if getattr(rows[0], column.field)]
            writer = csv.writer(text := io.StringIO())
            writer.writerow(column.heading for column in columns)
            writer.writerows([c.write(getattr(row, c.field)) for c in columns] for row in rows)
            files[f"{block}.csv"] = text.getvalue().encode()
    return zip_file(files)


def new_cycle(pack: Pack) -> Cycle:
    partner = create_partner(by=COMMAND_LINE, code=pack.partner, procedure=pack.procedure)
    record_terms(partner, pack.terms, by=COMMAND_LINE, reason="As signed")
    return open_cycle(partner, pack.cycle_start, pack.cycle_end, by=COMMAND_LINE)


def stop_if_refused(reply: requests.Response, **_: object) -> None:
    if not reply.ok:
        sys.exit(f"{reply.url}: {reply.status_code} {reply.text[:2000]}")


def api_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # no proxy
    secret = create_api_key("benchmark", "analyst", by=COMMAND_LINE)[1]
    session.headers["Authorization"] = f"Bearer {secret}"
    session.hooks["response"] = [stop_if_refused]
    return session


def wait_for_jobs() -> None:
    while Job.objects.filter(status__in=UNFINISHED).exists():
        time.sleep(0.2)
    if failed := Job.objects.filter(status=Job.Status.FAILED).first():
        sys.exit(f"A job failed: {failed.error}")


def by_the_desk(url: str, cycle: Cycle, data: bytes) -> None:
    browser, client = api_session(), Client()
    client.force_login(User.objects.get(email=f"owner@{current_tenant().slug}.example"))
    browser.cookies["sessionid"] = client.cookies["sessionid"].value
    upload, check = (
        url + reverse(name, args=[cycle.pk]) for name in ("cycle_upload", "cycle_check")
    )
    browser.get(upload)
    browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
    browser.post(upload, files={"files": ("june.zip", data)})
    wait_for_jobs()
    browser.get(f"{check}?read")
    browser.post(check, {"file": DraftFile.objects.get().pk})


def by_the_api(url: str, cycle: Cycle, data: bytes) -> None:
    api = api_session()
    api.post(f"{url}/api/v1/files/", {"cycle": cycle.pk}, files={"file": ("june.zip", data)})
    api.post(f"{url}/api/v1/cycles/{cycle.pk}/run/", json={})


def as_a_pack(url: str, cycle: Cycle, data: bytes) -> None:
    api_session().post(f"{url}/api/v1/packs/", files={"file": ("june.txt", data)})


WAYS = {"desk": by_the_desk, "api": by_the_api, "pack": as_a_pack}


@contextmanager
def serving() -> Iterator[str]:
    command, quiet = [*CXR, "serve", "--port=0"], os.environ | {"CXR_LOG_LEVEL": "WARNING"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as server:
        try:
            yield re.search(r"http://[^/]+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def timing(step: Callable[[], object], pause: float) -> Iterator[list[float]]:
    """Repeats a step in another thread, and gives the seconds that each took."""
    seconds: list[float] = []
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(pause):
            start = time.monotonic()
            step()
            seconds.append(time.monotonic() - start)

    (thread := threading.Thread(target=repeat, daemon=True)).start()
    yield seconds
    if not thread.is_alive():
        sys.exit("A write was refused.")
    stop.set()
    thread.join()


def wait_for_the_lock() -> None:
    """SQLite's own wait looks only every tenth of a second."""
    name = settings.DATABASES["default"]["NAME"]
    with closing(sqlite3.connect(name, timeout=0)) as database:
        while True:
            try:
                database.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError:
                time.sleep(BETWEEN_LOOKS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    options = parser.parse_args()
    pack = replace(ordinary(options.rows), procedure=EXTENDED)
    listings, text = as_listings(pack), write_pack(pack).encode()
    pack = replace(pack, transmissions=(), acknowledgements=(), receipts=(), log_rows=())
    with tenant_scope(installation.new_tenant("neighbour", "none")):
        neighbour, numbers, worst = api_session(), count(), 0.0

    def write() -> None:
        neighbour.post(f"{url}/api/v1/products/", json={"code": f"PRD-{next(numbers)}"})

    print("way      rows  seconds  writes  median ms  longest ms  write lock held, longest ms")
    for way in options.ways:
        with tenant_scope(installation.new_tenant(way, "none")), serving() as url:
            cycle = new_cycle(pack)
            wait_for_jobs()
            write()
            start = time.monotonic()
            with (
                timing(write, BETWEEN_WRITES) as waits,
                timing(wait_for_the_lock, BETWEEN_LOOKS) as holds,
            ):
                WAYS[way](url, cycle, text if way == "pack" else listings)
                wait_for_jobs()
            cycle.refresh_from_db()
            print(
                f"{way:5}{cycle.current_run.counts['rows']:8}{time.monotonic() - start:9.0f}"
                f"{len(waits):8}{1000 * median(waits):11.0f}{1000 * max(waits):12.0f}"
                f"{1000 * max(holds):29.0f}",
                flush=True,
            )
            worst = max(worst, *waits)
    print(f"target: no write over {TARGET_SECONDS:g} s; load {os.getloadavg()[0]:.1f}")
    sys.exit(worst >= TARGET_SECONDS)


if __name__ == "__main__":
    main()
