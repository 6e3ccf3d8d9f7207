"""Loaded by the stack test's workers: it stops with a file stored but not yet committed."""

import os
import time
from pathlib import Path

from reconcile.feeds import arrivals

run_if_ready = arrivals.run_if_ready


def held(*arguments, **options):
    folder = Path(os.environ["CXR_DATA_DIR"])
    while (folder / "hold").exists():
        (folder / "adding").touch()
        time.sleep(0.05)
    run_if_ready(*arguments, **options)


arrivals.run_if_ready = held
