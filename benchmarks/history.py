"""Times a run as history grows, and what storing one costs others.

One partner sends files every month, and 20 of its rows are never answered, so every later cycle
carries them. The cost per row of the newest run at 120 months should be within twice that at 12.
"""

import argparse
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from statistics import median
from typing import TYPE_CHECKING

import installation
from reconcile_packs import ordinary

from agreements.contract.procedures import EXTENDED, Block
from reconcile.formats.pack_writer import write_pack

if TYPE_CHECKING:
    from agreements.models import Partner
    from cxr_site.tenancy.models import Tenant
    from reconcile.models import Cycle

FIRST_YEAR = 2015
ANSWERED, LEFT_OPEN = 100, 20
SAMPLES = 3  # months, of which the median is taken


def add_month(partner: "Partner", month: int) -> "Cycle":
    from cxr_site.tenancy.actors import COMMAND_LINE as BY
    from reconcile.services.cycles.inputs import declare_empty
    from reconcile.services.cycles.lifecycle import open_cycle
    from reconcile.services.intake.files import add_file
    from reconcile.services.runs.queueing import request_run

    start, following = (date(FIRST_YEAR + m // 12, m % 12 + 1, 1) for m in (month, month + 1))
    cycle = open_cycle(partner, start, following - timedelta(days=1), by=BY)
    serials = range(month * (ANSWERED + LEFT_OPEN), (month + 1) * (ANSWERED + LEFT_OPEN))
    cases = [(f"MAH-{start:%y}-{n:06}", start + timedelta(10 + n % 10)) for n in serials]
    sent = ["Case Number,Version,Product,Seriousness,Day 0,Date Sent"]
    sent += [f"{case},Initial,PRD-1,Serious,{day},{day}" for case, day in cases]
    acks = ["Reference,Version,Product,ACK Date,Status"]
    acks += [f"{case},Initial,PRD-1,{day},Accepted" for case, day in cases[:ANSWERED]]
    for block, lines in (Block.OUTBOUND, sent), (Block.ACKS, acks):
        add_file("\n".join(lines).encode(), f"{block}.csv", by=BY, cycle=cycle, block=block)
    for block in Block.INBOUND, Block.LOG:
        declare_empty(cycle, block, by=BY)
    request_run(cycle, by=BY)
    return cycle


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def years_of_history(months: int) -> None:
    from agreements.services.partners import create_partner
    from agreements.services.products import create_product
    from agreements.services.versions import record_terms
    from cxr_site.jobs import queue
    from cxr_site.tenancy.actors import COMMAND_LINE as BY

    partner, terms = create_partner(by=BY, code="PTR-1"), ordinary(4).terms
    assert terms is not None
    terms = replace(terms, products=("PRD-1",), effective=date(FIRST_YEAR, 1, 1))
    record_terms(partner, terms, by=BY)
    per_row = []
    for month in range(months):
        cycle = add_month(partner, month)
        seconds = cpu_seconds(queue.work_pending)
        cycle.refresh_from_db()
        assert cycle.current_run is not None
        rows = cycle.current_run.counts["rows"]
        assert cycle.open_findings == LEFT_OPEN * (month + 1), cycle.current_run.why
        per_row.append(seconds / rows)
        if month + 1 in (12, months):
            cost = 1e6 * median(per_row[-SAMPLES:])
            print(f"{month + 1} months: {rows:,} rows, {seconds:.2f} s, {cost:.0f} µs a row")
    ratio = median(per_row[-SAMPLES:]) / median(per_row[12 - SAMPLES : 12])
    print(f"cost per row at {months} months against 12: {ratio:.2f} (target: 2 at most)")
    seconds = cpu_seconds(lambda: (create_product(by=BY, code="PRD-NEW"), queue.work_pending()))
    print(f"saving a product that no cycle names: {seconds:.2f} s")


def a_decision(entries: int) -> None:
    from django.db import connection

    from cxr_site.jobs import queue
    from cxr_site.tenancy.actors import COMMAND_LINE as BY
    from reconcile.services.intake.packs import upload_pack
    from reconcile.services.review.decisions import decide, undecided

    def size() -> int:
        with connection.cursor() as cursor:
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            return int(cursor.fetchone()[0])

    pack = replace(ordinary(4 * entries), partner="PTR-2", procedure=EXTENDED, transmissions=())
    cycle = upload_pack(write_pack(pack).encode(), "strays.txt", by=BY).pack.cycle
    empty = size()
    queue.work_pending()
    first, asked = size(), undecided(cycle)
    count = asked.count()
    decide(cycle, asked[0].key, by=BY, reason="Another company's", choice=0)
    queue.work_pending()
    stored, again = (first - empty) // 1000, (size() - first) // 1000
    print(f"{count:,} entries: the first run stores {stored:,} kB, one decision {again:,} kB more")


def a_large_run(rows: int, other: "Tenant") -> None:
    from django.db import connection

    from cxr_site.audit import trail
    from cxr_site.jobs import queue
    from cxr_site.tenancy.actors import COMMAND_LINE as BY
    from cxr_site.tenancy.scope import tenant_scope
    from reconcile.services.intake.packs import upload_pack

    waits, finished = [0.0], threading.Event()

    def keep_writing() -> None:
        with tenant_scope(other):
            while not finished.wait(0.1):
                start = time.monotonic()
                trail.record("benchmark.wrote", by=BY)
                waits.append(time.monotonic() - start)
        connection.close()

    pack = replace(ordinary(rows), partner="PTR-3", procedure=EXTENDED)
    upload_pack(write_pack(pack).encode(), "large.txt", by=BY)
    (writer := threading.Thread(target=keep_writing)).start()
    start = time.monotonic()
    queue.work_next()
    seconds = time.monotonic() - start
    finished.set()
    writer.join()
    print(f"a run of {rows:,} rows: {seconds:.1f} s; longest wait to write: {max(waits):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=120, help="At least 12; 0 skips it.")
    parser.add_argument("--entries", type=int, default=2000, help="0 skips it.")
    parser.add_argument("--rows", type=int, default=200_000, help="0 skips it.")
    options = parser.parse_args()
    installation.set_up()

    from django.db import connection

    from cxr_site.tenancy.scope import tenant_scope
    from reconcile.signals import run_finished

    run_finished.receivers.clear()  # grading is a job of its own, and no part of a run
    tenant, other = (installation.new_tenant(slug, "none") for slug in ("history", "other"))
    with tenant_scope(tenant):
        if options.months:
            years_of_history(options.months)
        if options.entries and connection.vendor == "sqlite":
            a_decision(options.entries)
        if options.rows:
            a_large_run(options.rows, other)
    print(f"{connection.vendor}; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
