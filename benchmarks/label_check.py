"""Times `cxr labels check`, each time in a new process with no vectors cached.

The baseline is the model alone, encoding each distinct passage of the same files.
"""

import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from evals.drift.invented import InventedSet, shipped_sets
from labels.model.files import NAME, converted_model

CHECK = """
import sys
from cxr_site.cli import main
sys.argv[1:1] = ["labels", "check", "--json"]
main()
"""
ENCODE = """
import sys
from pathlib import Path
from labels.formats.folders import FolderReader
from labels.model.encoder import encode
reader = FolderReader()
sets = [reader.read(Path(each)) for each in sys.argv[1:]]
encode([p.text for each in sets for document in each.documents for p in document.passages()])
"""
VARIANTS = 60


def measured(program: str, folders: list[Path]) -> tuple[float, float, float]:
    """Seconds, seconds of CPU, and the most megabytes."""
    with TemporaryDirectory() as cache:
        Path(cache, NAME).symlink_to(converted_model())
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-c", program, *folders],
            env={**os.environ, "CXR_CACHE_DIR": cache},
            stdout=subprocess.DEVNULL,
        )
        _, status, used = os.wait4(process.pid, 0)
        if status:
            sys.exit("The check failed.")
        return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def report(name: str, folders: list[Path]) -> None:
    (seconds, cpu, memory), baseline = measured(CHECK, folders), measured(ENCODE, folders)
    print(
        f"{name}: {seconds:.1f} s, {cpu:.1f} s of CPU, {memory:.0f} MB; "
        f"{cpu / baseline[1]:.1f} times the CPU of reading and encoding alone"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="more sets, such as real labels")
    options = parser.parse_args()
    invented = InventedSet.load(next(e for e in shipped_sets(frozen=False) if e.name == "ostrivel"))
    with TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(at)) for at in range(VARIANTS + 1)]
        edited = map(invented.edited, islice(cycle(invented.edits), VARIANTS))
        for folder, each in zip(folders, (invented, *edited), strict=True):
            folder.mkdir()
            each.write(folder)
        report("One invented set", folders[:1])
        report(f"{VARIANTS} variants of it", folders[1:])
    for folder in options.folders:
        report(folder.name, [folder])


if __name__ == "__main__":
    main()
