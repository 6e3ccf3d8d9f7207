"""Measures each export of one large cycle: CPU time, and how far it raises peak memory.

Each is downloaded through the whole middleware stack by a new process. Needs Linux.
"""

import argparse
import multiprocessing
import re
import time
from io import BytesIO
from pathlib import Path

import django
import installation
from reconcile_packs import ordinary
from xlsxwriter import Workbook

from reconcile.formats.pack_writer import write_pack


def peak_megabytes() -> float:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1024


def download(url: str) -> tuple[float, float, float]:
    django.setup()
    from django.test import Client

    from cxr_site.accounts.models import User

    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.get())
    client.get("/settings/", secure=True)
    memory, start = peak_megabytes(), time.process_time()
    response = client.get(url, secure=True)
    assert response.status_code == 200, response
    size = sum(map(len, response.streaming_content))
    return time.process_time() - start, peak_megabytes() - memory, size / 2**20


def baseline(rows: int) -> float:
    """XlsxWriter alone, on as many rows of eleven cells, with no database."""
    start = time.process_time()
    with Workbook(BytesIO(), {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for row in range(rows):
            sheet.write_row(row, 0, [f"TX-{row}", f"MAH-26-{row}", *["SERIOUS"] * 7, row, row])
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    installation.set_up()
    from django.urls import reverse

    from cxr_site.jobs import queue
    from cxr_site.tenancy.actors import COMMAND_LINE
    from cxr_site.tenancy.scope import tenant_scope
    from reconcile.services.intake import packs

    with tenant_scope(installation.new_tenant("large", "vocabulary")):
        run = packs.upload_pack(write_pack(ordinary(rows)).encode(), "a.txt", by=COMMAND_LINE).run
        queue.work_pending()
    urls = {
        name: reverse(f"run_{name}", args=[run.pk])
        for name in ("report", "workbook", "discrepancies")
    }
    urls["CSV of rows sent"] = reverse("cycle_sent", args=[run.cycle_id]) + "?csv=table"
    plain = baseline(rows)
    print(f"{'XlsxWriter alone':18}{plain:6.1f} s CPU")
    for name, url in urls.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, memory, size = pool.apply(download, [url])
        timing = f"{seconds:6.1f} s CPU ({seconds / plain:.2f} of that)"
        print(f"{name:18}{timing} {memory:5.0f} MB more memory {size:6.2f} MB file")


if __name__ == "__main__":
    main()
