"""Loaded by the workers of the stack tests: a reader that waits while the test holds it."""

import os
import time
from pathlib import Path

from reconcile.readers.none import NoReader
from reconcile.services.runs import note_readers


class HeldReader(NoReader):
    def read(self, notes, ids):
        folder = Path(os.environ["CXR_DATA_DIR"])
        (folder / "reading").touch()
        while (folder / "hold").exists():
            time.sleep(0.05)
        return super().read(notes, ids)


note_readers.register("vocabulary", lambda run: HeldReader())
