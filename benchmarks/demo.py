"""Times `cxr demo` in a new data folder, with no label model within reach."""

import os
import resource
import subprocess
import sys
import tempfile
import time

from soak_services import CXR

TARGET_SECONDS = 10


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        places = ("CXR_DATA_DIR", "CXR_LABEL_MODEL_DIR", "HOME")
        start = time.monotonic()
        subprocess.run(
            [*CXR, "demo"], env=dict.fromkeys(places, folder), check=True, stdout=subprocess.DEVNULL
        )
        seconds = time.monotonic() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{seconds:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU")
    print(f"target: {TARGET_SECONDS} s; load {os.getloadavg()[0]:.1f}")
    sys.exit(seconds > TARGET_SECONDS)


if __name__ == "__main__":
    main()
