"""Uploads packs over HTTP while workers, Redis and PostgreSQL are killed, and checks every answer.

A backup is taken under that load and restored. All of it stays on loopback, and stops by itself.

scripts/with-services .venv/bin/python benchmarks/soak.py
"""

# ruff: noqa: E402 (models can be imported only once the installation is set up)

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import urlsplit

import installation
import requests
from soak_services import CXR, Services

if "CXR_SERVICES_DIR" not in os.environ:
    sys.exit("Run this under scripts/with-services.")
installation.set_up()

from django.conf import settings
from django.db import connection
from django.db.models import Count

from cxr_site import signing
from cxr_site.accounts.models import User
from cxr_site.audit import signed_heads, trail
from cxr_site.audit.models import Event
from cxr_site.public_keys import fingerprint
from cxr_site.signoff.verification import verify
from cxr_site.tenancy.actors import COMMAND_LINE, Actor
from cxr_site.tenancy.api_keys import create_api_key
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.scope import all_tenants, tenant_scope
from reconcile.models import Cycle, Job, Run
from reconcile.signoff import services as sign_off
from reconcile.signoff.models import Record

PACKS = Path(__file__).parents[1] / "tests/data/packs"
GRADED = ("ack_pairs", "log_pairs", "void", "amendments", "findings", "exceptions")
# At even steps through the work, or through the time if that runs out first.
PLAN = ("worker 1", "redis", "postgres", "worker 2", "backup", "postgres", "redis", "worker 1")
CLIENTS = 3
MOST_WAITING = 100  # so that uploads are still arriving at the last kill
SECONDS_TO_FINISH = 90  # of the limit, kept for the last runs, the checks and the restore
PASSWORD = "only for the soak"


@dataclass(frozen=True)
class Upload:
    tenant: Tenant
    secret: str
    text: str
    key: dict[str, Any]


class Clients:
    """They send an upload again until it is accepted, as a script with retries would."""

    def __init__(self, url: str, uploads: list[Upload]) -> None:
        self.url, self.done, self._is_stopping = url, 0, False
        self.accepted: list[tuple[Upload, int]] = []  # with the run to poll
        self.refusals: list[str] = []
        self._waiting: SimpleQueue[Upload] = SimpleQueue()
        for upload in uploads:
            self._waiting.put(upload)
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(CLIENTS)]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Each still sees through the upload that it has begun."""
        self._is_stopping = True

    def are_answered(self) -> bool:
        are_sending = any(thread.is_alive() for thread in self._threads)
        return not are_sending and self.done >= len(self.accepted)

    def _work(self) -> None:
        session = requests.Session()
        session.trust_env = False  # no proxy
        while not self._is_stopping:
            try:
                upload = self._waiting.get_nowait()
            except Empty:
                return
            while len(self.accepted) - self.done > MOST_WAITING or not self._send(session, upload):
                time.sleep(0.25)

    def _send(self, session: requests.Session, upload: Upload) -> bool:
        try:
            response = session.post(
                f"{self.url}/api/v1/packs/",
                files={"file": ("pack.txt", upload.text)},
                headers={"Authorization": f"Bearer {upload.secret}"},
                timeout=60,
            )
        except requests.RequestException:
            self.refusals.append("no reply")
            return False
        if response.status_code == 202:
            self.accepted.append((upload, response.json()["run"]))
        else:
            self.refusals.append(f"status {response.status_code}")
        return response.status_code == 202


def plan_uploads(count: int, tenants: list[Tenant], people: list[User]) -> list[Upload]:
    """Packs whose notes have no effect, so that their keys are right with no note reader."""
    keys = [json.loads(line) for line in (PACKS / "keys.jsonl").read_text().splitlines()]
    keys = [key for key in keys if not key["effects"]]
    secrets = {}
    for tenant in tenants:
        with tenant_scope(tenant):
            secrets[tenant] = create_api_key("soak", "analyst", by=COMMAND_LINE)[1]
            for person in people:
                add_member(person, "approver", by=COMMAND_LINE)
    uploads = []
    for number in range(count):
        tenant, key = tenants[number % len(tenants)], keys[number % len(keys)]
        text = (PACKS / f"{key['pack']}.txt").read_text()
        text = re.sub(r"(?m)^(partner +)[^,\n]+", rf"\g<1>SOAK-{number}", text, count=1)
        uploads.append(Upload(tenant, secrets[tenant], text, key))
    return uploads


def sign_some(tenants: list[Tenant], submitter: User, signer: User) -> None:
    for tenant in tenants:
        with tenant_scope(tenant):
            if cycle := Cycle.objects.filter(gate="PASS", frozen=False).first():
                submission = sign_off.submit(cycle, by=Actor.for_user(submitter))
                sign_off.sign(submission, by=Actor.for_user(signer), password=PASSWORD)


def wait_for(
    clients: Clients, services: Services, *, runs: float = inf, until: float = inf
) -> None:
    while not clients.are_answered() and clients.done < runs and time.monotonic() < until:
        if stopped := services.stopped():
            sys.exit(f"Stopped unasked: {', '.join(stopped)}\n{services.log.read_text()[-3000:]}")
        time.sleep(0.5)
        with all_tenants("soak"):
            clients.done = Run.objects.filter(status__in=("done", "failed")).count()


def wrong_answers(accepted: list[tuple[Upload, int]]) -> Iterator[str]:
    with all_tenants("soak"):
        runs = Run.objects.select_related("pack__content", "answer_blob", "cycle")
        by_id = {run.pk: run for run in runs.annotate(stated=Count("findings"))}
        finished = Event.objects.filter(action="run.finished").values_list("subject", flat=True)
        times_finished = Counter(finished)
    if not len(by_id) == len(accepted) == len({run_id for _, run_id in accepted}):
        yield f"{len(accepted)} uploads have {len(by_id)} runs"
    for upload, run_id in accepted:
        run, key = by_id.get(run_id), upload.key
        if not (run and run.pack and (answer := run.answer)):
            yield f"run {run_id} has no answer: {run.error if run else 'it is lost'}"
        elif (run.tenant_id, run.pack.content.read()) != (upload.tenant.pk, upload.text.encode()):
            yield f"run {run_id} is of another upload"
        elif (times_finished[f"reconcile.run:{run_id}"], run.stated) != (1, len(key["findings"])):
            yield f"run {run_id} did not finish once, with as many findings as its key"
        elif (
            any(set(answer[field]) != set(key[field]) for field in GRADED)
            or (answer["days"], run.cycle.verdict) != (key["days"], key["verdict"])
            or run.cycle.current_run_id != run_id
        ):
            yield f"run {run_id} has a wrong answer"


def broken_trails_and_records(tenants: list[Tenant]) -> Iterator[str]:
    ours = fingerprint(signing.signing_key().public_key())
    for tenant in tenants:
        with tenant_scope(tenant):
            yield from (*trail.verify().problems, *signed_heads.problems())
            for record in Record.objects.select_related("content"):
                if verify(BytesIO(record.content.read())).key_fingerprint != ours:
                    yield f"{record} has another key"


def ids_of(model: Any) -> set[int]:
    with all_tenants("soak"):
        return set(model.objects.values_list("pk", flat=True))


def restore(backup: Path) -> None:
    """Into a second database, which this process then reads."""
    with connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE restored")
    url = urlsplit(os.environ["DATABASE_URL"])._replace(path="/restored").geturl()
    environment = os.environ | {"DATABASE_URL": url}
    subprocess.run(
        [*CXR, "restore", backup], env=environment, check=True, stdout=subprocess.DEVNULL
    )
    connection.close()
    connection.settings_dict["NAME"] = "restored"


def soak(count: int, tenant_count: int, seconds: float) -> list[str]:
    started, backup = time.monotonic(), settings.CXR_DATA_DIR / "backup.zip"

    def say(text: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s  {text}", flush=True)

    people = [User.objects.create_user(f"{role}@soak.example", PASSWORD) for role in ("one", "two")]
    tenants = [installation.new_tenant(f"tenant-{n}", "none") for n in range(tenant_count)]
    uploads = plan_uploads(count, tenants, people)
    with Services(settings.CXR_DATA_DIR) as services:
        clients = Clients(services.url, uploads)
        for step, victim in enumerate(PLAN):
            share = (step + 1) / (len(PLAN) + 2)
            wait_for(clients, services, runs=share * count, until=started + share * seconds)
            say(f"{len(clients.accepted)} accepted, {clients.done} done: {victim}")
            if victim == "backup":
                runs_before, records_before = ids_of(Run), ids_of(Record)
                subprocess.run([*CXR, "backup", backup], check=True, stdout=subprocess.DEVNULL)
                say(f"{len(ids_of(Run) - runs_before)} uploads arrived during the backup")
            else:
                services.crash(victim)
                connection.close()
            sign_some(tenants[step % 4 :: 4], *people)
        wait_for(clients, services, until=started + seconds)
        clients.stop()
        wait_for(clients, services)
    sent = len(clients.accepted)
    with all_tenants("soak"):
        retried = Job.objects.filter(attempts__gt=1).count()
    say(f"{sent} done; {retried} jobs needed another attempt")
    say(f"sent again after: {dict(Counter(clients.refusals))}")
    problems = [*wrong_answers(clients.accepted), *broken_trails_and_records(tenants)]
    say(f"checked {sent} answers, {len(tenants)} trails and {len(ids_of(Record))} records")

    if sent < count:
        problems.append(f"there was time for only {sent} of the {count} uploads")

    restore(backup)
    if not (records_before and records_before <= ids_of(Record) and runs_before <= ids_of(Run)):
        problems.append("the backup lacks runs or records from before it was taken")
    problems += broken_trails_and_records(tenants)
    say(f"restored {len(ids_of(Run))} runs; checked the trails and {len(ids_of(Record))} records")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=2000)
    parser.add_argument("--tenants", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=450, help="when to give up")
    options = parser.parse_args()
    for stop in signal.SIGALRM, signal.SIGTERM:
        signal.signal(stop, lambda *_: sys.exit("Stopped before the end."))
    signal.alarm(options.seconds)
    problems = soak(options.uploads, options.tenants, options.seconds - SECONDS_TO_FINISH)
    print(*problems[:50], f"{len(problems)} problems; load {os.getloadavg()[0]:.1f}", sep="\n")
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    main()
