"""Compares four Celery workers with one, when the note reader waits on a slow server.

scripts/with-services .venv/bin/python benchmarks/workers.py
"""

import argparse
import os
import sys
import threading
import time
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import ProxyHandler, build_opener

import installation
from celery.signals import worker_process_init
from month_end import packs

from reconcile.engine.effects import NoteReading
from reconcile.engine.mentions import HeldIds
from reconcile.engine.records import Note
from reconcile.readers.none import NoReader

TARGET_RATIO = 3
REPLY_SECONDS = 1.0
WARM_UP_RUNS = 4


class SlowServer(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(REPLY_SECONDS)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


class WaitingReader(NoReader):
    def read(self, notes: Sequence[Note], ids: HeldIds) -> list[NoteReading]:
        for note in notes:
            build_opener(ProxyHandler({})).open(os.environ["SLOW_URL"], note.text.encode()).close()
        return super().read(notes, ids)


@worker_process_init.connect
def use_the_waiting_reader(**_: object) -> None:
    from reconcile.services.runs import note_readers

    note_readers.register("none", lambda run: WaitingReader())


def runs_a_second(workers: int, runs: int) -> float:
    from cxr_site.tenancy.actors import COMMAND_LINE
    from cxr_site.tenancy.scope import tenant_scope
    from reconcile.services.intake.packs import upload_packs

    files = packs(WARM_UP_RUNS + runs, rows=40, month=6)
    tenant = installation.new_tenant(f"workers-{workers}", "none")
    with tenant_scope(tenant), installation.celery_workers(workers, "--include=workers"):
        for batch in files[:WARM_UP_RUNS], files[WARM_UP_RUNS:]:
            upload_packs(batch, by=COMMAND_LINE)
            start = time.monotonic()
            installation.wait_for_runs()
        return runs / (time.monotonic() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=24)
    options = parser.parse_args()
    if "CXR_SERVICES_DIR" not in os.environ:
        sys.exit("Run this under scripts/with-services.")
    installation.set_up()
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ["SLOW_URL"] = f"http://127.0.0.1:{server.server_port}/"
        one, four = (runs_a_second(workers, options.runs) for workers in (1, 4))
        server.shutdown()
    print(f"one worker: {one:.2f} runs a second; four: {four:.2f}")
    print(f"ratio {four / one:.2f}; target {TARGET_RATIO}; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
