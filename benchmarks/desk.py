"""Times the desk's pages with 500 partners, and with a cycle of 100,000 rows.

Run with `python benchmarks/desk.py`. It uses a temporary SQLite database, or the empty PostgreSQL
database in DATABASE_URL. The exit status is 1 if the median of any page misses the target.

The large cycle is reconciled for real. Each partner has a year of cycles and a share of open
findings, written directly. Pages go through the whole middleware stack in this process.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from datetime import date, timedelta
from typing import Any

import django

TARGET_MILLISECONDS = 300
LATE_EVERY, UNANSWERED_EVERY, STRAY_EVERY = 50, 100, 2000
FINDINGS_PER_PARTNER = 10
PAGES = [
    *("/", "/?page=10", "/partners/", "/cycles/", "/findings/", "/partners/{partner}/"),
    *("{cycle}", "{cycle}findings/", "{cycle}sent/", "{cycle}sent/?sort=-case"),
    *("{cycle}sent/?page=900", "{cycle}sent/?state=late", "{cycle}sent/?q=mah+26+100123"),
    *("{cycle}rows/", "{cycle}rows/?q=TX-123", "{cycle}notes/", "{cycle}review/"),
    "/cases/?q=mah+26+100123",
]


def large_pack(rows: int) -> bytes:
    from agreements.contract.terms import Terms, Window
    from reconcile.engine.records import Acknowledgement, CaseRow, Note, Pack, Seriousness
    from reconcile.formats.pack_writer import write_pack

    first, products = date(2026, 6, 1), ("PRD-1",)
    sent, acknowledged = [], []
    for number in range(rows // 2):
        case, day = f"MAH-26-{100_000 + number}", first + timedelta(number % 28)
        day0 = day - timedelta(9 if number % LATE_EVERY == 0 else 2)
        sent.append(
            CaseRow(f"TX-{number}", case, "INITIAL", products, Seriousness.SERIOUS, day0, day)
        )
        reference = f"OTHER-{number}" if number % STRAY_EVERY == 1 else case
        accepted = number % UNANSWERED_EVERY != 3
        acknowledged.append(
            Acknowledgement(f"ACK-{number}", reference, "INITIAL", products, day, accepted)
        )
    windows: dict[str, Any] = {"serious": Window(5), "non_serious": Window(30)}
    pack = Pack(
        id="CXR-1",
        partner="PTR-0",
        procedure="PXR-2026E",
        cycle_start=first,
        cycle_end=date(2026, 6, 30),
        as_at=date(2026, 7, 5),
        terms=Terms(
            agreement="XA-1",
            products=products,
            acknowledgement=Window(2),
            logging=Window(3),
            **windows,
        ),
        transmissions=tuple(sent),
        acknowledgements=tuple(acknowledged),
        notes=(Note(date(2026, 6, 29), "desk", "TX-0 was sent in error and is nullified."),),
    )
    return write_pack(pack).encode()


def add_partners(partners: int, year: int) -> None:
    from agreements.models import Partner
    from reconcile.models import Cycle, Finding
    from reconcile.services.cycles.periods import period_of

    made = Partner.objects.bulk_create(Partner(code=f"PTR-{n + 1}") for n in range(partners))
    cycles = []
    for number, partner in enumerate(made):
        for month in range(1, 13):
            start, end = period_of(partner, date(year, month, 1))
            has_findings = (number + month) % 4 == 0
            cycle = Cycle(partner=partner, start=start, end=end, as_at=end, status="done")
            cycle.verdict, cycle.gate = (
                ("LATE", "BLOCK") if has_findings else ("RECONCILED", "PASS")
            )
            cycle.open_findings = cycle.review_count = int(has_findings)
            cycles.append(cycle)
    Cycle.objects.bulk_create(cycles)
    Finding.objects.bulk_create(
        Finding(
            partner=cycle.partner,
            cycle=cycle,
            first_cycle=cycle,
            identity=str(n),
            row_id=f"TX-{n}",
            case=f"C-{n}",
            case_key=f"C{n}",
            kind="LATE",
            block="outbound",
            first_seen=cycle.as_at,
        )
        for cycle in cycles[11::12]
        for n in range(FINDINGS_PER_PARTNER)
    )


def measure(client: Any, address: str, times: int) -> bool:
    wall, cpu = [], []
    for _ in range(times + 1):
        started, cpu_started = time.perf_counter(), time.process_time()
        response = client.get(address)
        wall.append(1000 * (time.perf_counter() - started))
        cpu.append(1000 * (time.process_time() - cpu_started))
        if response.status_code != 200:
            raise SystemExit(f"{address} gave {response.status_code}")
    # The first call compiles the templates.
    median, slowest = statistics.median(wall[1:]), max(wall[1:])
    print(f"{address:44}{median:9.0f}{slowest:9.0f}{statistics.median(cpu[1:]):9.0f}", flush=True)
    return median < TARGET_MILLISECONDS


def run_benchmark(partners: int, rows: int, times: int) -> int:
    from django.db import connection
    from django.test import Client

    from cxr_site.accounts.models import User
    from cxr_site.database import prepare_database
    from cxr_site.jobs import queue
    from cxr_site.tenancy.actors import Actor
    from cxr_site.tenancy.scope import tenant_scope
    from cxr_site.tenancy.tenants import create_tenant
    from reconcile.services.intake import packs

    prepare_database()
    by, owner = Actor.system("benchmark"), User.objects.create_user("owner@example.org")
    tenant = create_tenant("benchmark", owner=owner, by=by, reader="vocabulary")
    with tenant_scope(tenant):
        run = packs.upload_pack(large_pack(rows), "june.txt", by=by).run
        queue.work_pending()
        run.refresh_from_db()
        add_partners(partners - 1, tenant.today().year)
        names = {"cycle": f"/cycles/{run.cycle_id}/", "partner": run.cycle.partner_id}
    if connection.vendor == "postgresql":  # as autovacuum would have done by now
        connection.cursor().execute("ANALYZE")
    counts = ", ".join(f"{run.counts[name]:,} {name}" for name in ("rows", "findings", "review"))
    print(f"{connection.vendor}: {partners} partners; the large cycle has {counts}")

    client = Client()
    client.force_login(owner)
    print(f"{'milliseconds':44}{'median':>9}{'slowest':>9}{'CPU':>9}")
    missed = [page for page in PAGES if not measure(client, page.format(**names), times)]
    print(f"Over {TARGET_MILLISECONDS} ms: {', '.join(missed) or 'none'}")
    return 1 if missed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--partners", type=int, default=500)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--times", type=int, default=9, help="that each page is asked for")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("REDIS_URL", None)
        os.environ.update(
            DJANGO_SETTINGS_MODULE="cxr_site.settings",
            CXR_DATA_DIR=folder,
            CXR_URL="http://testserver",
            CXR_LOG_LEVEL="WARNING",
            CXR_GRADE_RUNS="off",
        )
        django.setup()
        return run_benchmark(options.partners, options.rows, options.times)


if __name__ == "__main__":
    sys.exit(main())
