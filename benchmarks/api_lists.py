"""Times the API's list calls on a tenant with 1,000,000 stored rows.

Run with `python benchmarks/api_lists.py`. It uses a temporary SQLite database, or the empty
PostgreSQL database in DATABASE_URL. The exit status is 1 if a call misses the target.

One cycle is reconciled for real, and its records are copied for every other partner and month.
Calls go through the whole middleware stack in this process, so no network time is counted.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from importlib import import_module
from typing import Any

import django

TARGET_MILLISECONDS = 100
MONTHS = 10
CASES_PER_CYCLE = 100  # with an acknowledgement for each, 200 rows
LATE_EVERY = 10
EVENTS_PER_CYCLE = 10
CALLS = [
    *("partners/", "agreements/", "cycles/", "packs/", "runs/", "findings/", "decisions/"),
    *("audit/", "rows/", "notes/", "review/", "on-time-rates/"),
    *("cycles/?partner={partner}", "cycles/?gate=BLOCK&end__gte=2026-06-01"),
    *("packs/?partner={partner}", "runs/?cycle={cycle}", "runs/?status=failed"),
    *("findings/?partner={partner}", "findings/?cycle={cycle}", "findings/?run={run}"),
    *("findings/?status=open&kind=LATE", "findings/?kind=MISMATCH", "findings/?case={case}"),
    *("rows/?cycle={cycle}", "rows/?partner={partner}", "rows/?run={run}&block=acks"),
    *("rows/?case={case}", "rows/?partner={partner}&state=missing"),
    *("on-time-rates/?partner={partner}", "review/?partner={partner}"),
    *("audit/?about=reconcile.cycle:{cycle}", "audit/?action=run.finished"),
]


def first_pack() -> bytes:
    sent, acknowledged = [], []
    for number in range(CASES_PER_CYCLE):
        day0 = "2026-01-02" if number % LATE_EVERY == 0 else "2026-01-14"
        case = f"MAH-0-{number + 100}  INITIAL  PRD-1"
        sent.append(f"TX-{number}  {case}  SERIOUS  {day0}  2026-01-15  XF-2")
        acknowledged.append(f"ACK-{number}  {case}  2026-01-16  ACCEPTED")
    lines = [
        *("PARTNER CASE EXCHANGE RECONCILIATION PACK  CXR-1", "cycle  2026-01-01 to 2026-01-31"),
        *("AS AT  2026-02-01", "partner  PTR-0", "procedure  PXR-2026E", "== 1. AGREEMENT =="),
        *("agreement  XA-1", "schedule A  PRD-1", "serious  5 calendar days"),
        *("non-serious  30 calendar days", "acknowledgement  2 calendar days"),
        *("intake logging  3 calendar days", "== 2. OUTBOUND =="),
        *("TX ID  CASE  VERSION  PRODUCT  SERIOUSNESS  DAY 0  SENT  FORMAT", *sent),
        "== 3. PARTNER ACKNOWLEDGEMENTS ==",
        *("ACK ID  REFERENCE AS RECORDED  VERSION  PRODUCT  DATE  STATUS", *acknowledged),
        *("== 4. INBOUND ==", "(none)", "== 5. INTAKE LOG ==", "(none)", "== 6. NOTES =="),
        "2026-01-20  desk: TX-0 was sent in error and has been nullified.",
    ]
    return "\n".join(lines).encode() + b"\n"


def fill(partners: int) -> list[dict[str, Any]]:
    """Gives, for each copied cycle, the values that `CALLS` filter by."""
    from django.db import connection, transaction

    from agreements.models import AgreementVersion, Partner
    from cxr_site.audit.models import Event
    from cxr_site.jobs import queue
    from cxr_site.storage.bulk import insert_many
    from cxr_site.tenancy.actors import Actor
    from reconcile import models
    from reconcile.engine.references import search_key
    from reconcile.services.intake import packs
    from reconcile.services.review import decisions

    by = Actor.system("benchmark")
    pack = packs.upload_pack(first_pack(), "january.txt", by=by).pack
    queue.work_pending()
    run = models.Run.objects.get()
    packs.adopt_agreement(pack, by=by)
    decisions.decide(run.cycle, run.notes.get().key, by=by, reason="Checked", choice=0)
    parts = (models.RunNote, models.ReviewEntry, models.OnTimeRate)
    copied = [
        *(Partner, AgreementVersion, Event, models.Cycle, models.Pack, models.Run, *parts),
        *(models.RunRow, models.Decision, models.Finding, models.RunFinding),
    ]
    first = {model: list(model.objects.order_by("id").values()) for model in copied}
    sequence = len(first[Event])

    def copy(model: Any, **changes: Any) -> int:
        return model.objects.create(**first[model][0] | changes | {"id": None}).pk

    def renumbered(row: dict[str, Any], cycle: int) -> dict[str, Any]:
        case = row["case"].replace("MAH-0", f"MAH-{cycle}")
        identity = f"{cycle}-{row['row_id']}"
        return row | {"case": case, "case_key": search_key(case), "identity": identity}

    ids = [copy(Partner, code=f"PTR-{number + 1}") for number in range(partners)]
    for partner in ids:
        copy(AgreementVersion, partner_id=partner)
    copies = []
    for month in range(1, MONTHS + 1):
        start, end = date(2026, month, 1), date(2026, month + 1, 1) - timedelta(1)
        with transaction.atomic():
            for partner in ids:
                period = {"start": start, "end": end, "current_run_id": None}
                cycle = copy(models.Cycle, partner_id=partner, **period)
                pack_id = copy(models.Pack, cycle_id=cycle, sha256=f"{cycle:064}")
                run_id = copy(models.Run, cycle_id=cycle, pack_id=pack_id)
                models.Cycle.objects.filter(pk=cycle).update(current_run=run_id, gate=run.gate)
                copy(models.Decision, cycle_id=cycle, run_id=run_id)
                own = {"run_id": run_id, "cycle_id": cycle, "partner_id": partner}
                for model in parts:
                    insert_many(model, [row | own for row in first[model]])
                for model in (models.RunRow, models.Finding):
                    insert_many(model, [renumbered(row, cycle) | own for row in first[model]])
                found = models.Finding.objects.filter(cycle=cycle).values_list("pk", flat=True)
                stated = zip(first[models.RunFinding], found, strict=True)
                insert_many(models.RunFinding, [r | own | {"finding_id": f} for r, f in stated])
                events = [
                    first[Event][-1 - number % 5]
                    | {"sequence": (sequence := sequence + 1), "within": f"reconcile.cycle:{cycle}"}
                    for number in range(EVENTS_PER_CYCLE)
                ]
                insert_many(Event, events)
                case = f"mah {cycle} 110"
                copies.append({"partner": partner, "cycle": cycle, "run": run_id, "case": case})
    if connection.vendor == "postgresql":  # as autovacuum would have done by now
        connection.cursor().execute("ANALYZE")
    print(
        f"{connection.vendor}: {models.RunRow.objects.count():,} rows, {len(copies):,} cycles, "
        f"{models.Finding.objects.count():,} findings, {sequence:,} audit events"
    )
    return copies


def measure(get: Callable[[str], Any], call: str, copies: list[dict[str, Any]], times: int) -> bool:
    """Each call asks for the first page or, if there is one, the page after the last call's."""
    wall, cpu, rows, following = [], [], 0, None
    for _ in range(times):
        url = following or f"/api/v1/{call.format(**random.choice(copies))}"
        started, cpu_started = time.perf_counter(), time.process_time()
        response = get(url)
        wall.append(1000 * (time.perf_counter() - started))
        cpu.append(1000 * (time.process_time() - cpu_started))
        if response.status_code != 200:
            raise SystemExit(f"{url} gave {response.status_code}")
        page = response.json()
        rows, following = max(rows, len(page["results"])), None if "{" in call else page["next"]
    slow, slow_cpu = (
        statistics.quantiles(each, n=20, method="inclusive")[-1] for each in (wall, cpu)
    )
    print(f"{call:48}{rows:6}{statistics.median(wall):9.1f}{slow:9.1f}{slow_cpu:9.1f}")
    return slow < TARGET_MILLISECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--partners", type=int, default=500, help="each adds 2,000 rows")
    parser.add_argument("--calls", type=int, default=100, help="of each kind")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("REDIS_URL", None)
        os.environ.update(
            DJANGO_SETTINGS_MODULE="cxr_site.settings",
            CXR_DATA_DIR=folder,
            CXR_URL="http://testserver",
            CXR_API_REQUESTS_PER_MINUTE="1000000",
            CXR_LOG_LEVEL="WARNING",
        )
        django.setup()
        return run_benchmark(options.partners, options.calls)


def run_benchmark(partners: int, times: int) -> int:
    from django.test import Client

    from cxr_site.accounts.models import User
    from cxr_site.database import prepare_database
    from cxr_site.tenancy.actors import Actor
    from cxr_site.tenancy.api_keys import create_api_key
    from cxr_site.tenancy.scope import tenant_scope
    from cxr_site.tenancy.tenants import create_tenant

    prepare_database()
    by, owner = Actor.system("benchmark"), User.objects.create_user("owner@example.org")
    with tenant_scope(create_tenant("benchmark", owner=owner, by=by, reader="vocabulary")):
        _, key = create_api_key("benchmark", "viewer", by=by)
        copies = fill(partners)
    client = Client(headers={"Authorization": f"Bearer {key}"})
    import_module("cxr_site.wsgi")  # starts up as a server does
    client.get("/api/v1/")
    random.seed(0)
    print(f"{'milliseconds':48}{'rows':>6}{'median':>9}{'p95':>9}{'CPU p95':>9}")
    missed = [call for call in CALLS if not measure(client.get, call, copies, times)]
    print(f"Over {TARGET_MILLISECONDS} ms at the 95th percentile: {', '.join(missed) or 'none'}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
