"""Times a month end: one pack for each partner, uploaded, reconciled and stored.

Each partner has had an earlier month, so every run carries rows over. Run alone, one thread does
the work on SQLite; under scripts/with-services, two Celery workers do it on PostgreSQL.
"""

import argparse
import os
import resource
import time
from contextlib import nullcontext
from dataclasses import replace
from datetime import date, timedelta

import installation
from reconcile_packs import ordinary

from agreements.contract.procedures import EXTENDED
from reconcile.engine.records import ID_PREFIXES, CaseRow, Note, Row
from reconcile.formats.pack_writer import write_pack

TARGET_SECONDS = 40


def packs(partners: int, rows: int, month: int) -> list[tuple[str, bytes]]:
    june = ordinary(rows)
    shift = date(2026, month, 1) - june.cycle_start

    def moved(row: Row) -> Row:
        if isinstance(row, CaseRow):
            return replace(
                row, case=f"M{month}{row.case}", day0=row.day0 + shift, date=row.date + shift
            )
        return replace(row, reference=f"M{month}{row.reference}", date=row.date + shift)

    blocks = {block.attribute: tuple(map(moved, june.rows_of(block))) for block in ID_PREFIXES}
    blocks["acknowledgements"] = blocks["acknowledgements"][1:]  # so that one row stays open
    end = date(2026, month + 1, 1) - timedelta(days=1)
    pack = replace(
        june,
        procedure=EXTENDED,
        cycle_start=end.replace(day=1),
        cycle_end=end,
        as_at=end + timedelta(days=4),
        **blocks,
    )
    return [
        (
            f"{number}.txt",
            write_pack(
                replace(
                    pack,
                    partner=f"PTR-{number}",
                    notes=(Note(end, "safety desk", f"Chased TX-0 with PTR-{number} by phone."),),
                )
            ).encode(),
        )
        for number in range(partners)
    ]


def cpu_seconds() -> float:
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--partners", type=int, default=500)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--reader", default="local")
    options = parser.parse_args()
    installation.set_up()

    from django.db import connection

    from cxr_site.jobs import queue
    from cxr_site.tenancy.actors import COMMAND_LINE
    from cxr_site.tenancy.scope import tenant_scope
    from reconcile.models import Run, RunRow
    from reconcile.services.intake.packs import upload_pack

    has_broker = "REDIS_URL" in os.environ
    with tenant_scope(installation.new_tenant("month-end", options.reader)):
        for name, month in ("first month", 5), ("month end", 6):
            files, cpu = packs(options.partners, options.rows, month), cpu_seconds()
            with installation.celery_workers(2) if has_broker else nullcontext():
                start = time.monotonic()
                for file, data in files:
                    upload_pack(data, file, by=COMMAND_LINE)
                while not has_broker and Run.objects.filter(status="queued").exists():
                    queue.work_next()  # until the last run: grading comes after it
                installation.wait_for_runs()
                seconds = time.monotonic() - start
            print(f"{name}: {seconds:.1f} s, {cpu_seconds() - cpu:.1f} s of CPU in Python")
        runs, carried = Run.objects.count(), RunRow.objects.filter(carried=True).count()
        print(
            f"{connection.vendor}: {runs} runs, {RunRow.objects.count():,} rows, {carried} carried"
        )
    print(f"target: {TARGET_SECONDS} s for 500 partners of 200 rows; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
