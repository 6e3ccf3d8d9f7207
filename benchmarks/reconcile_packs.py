"""Times `cxr reconcile --json` on large packs, against pandas on the same rows in the same run.

Each figure is the least of several runs of a whole process, start-up included, in CPU seconds.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import astuple, replace
from datetime import date, timedelta
from pathlib import Path

from agreements.contract.procedures import BASE, EXTENDED
from agreements.contract.terms import Terms, Window
from reconcile.engine.records import Acknowledgement, CaseRow, LogRow, Note, Pack, Row, Seriousness
from reconcile.formats.pack_writer import write_pack

ROOT = Path(__file__).parent.parent
JUNE = date(2026, 6, 1)
PRODUCTS = tuple(f"PRD-{number}" for number in range(5))
PANDAS = """
import sys, time, pandas
start = time.process_time()
sent, acks, received, logged = (pandas.read_csv(name, header=None) for name in sys.argv[1:])
sent.merge(acks, on=[1, 2, 3], how="left"), received.merge(logged, on=[1, 2], how="left")
print(time.process_time() - start)
"""


def ordinary(rows: int) -> Pack:
    """A quarter of the rows in each block; 1% of the counterparts are missing, 10% respelt."""
    chance = random.Random(1)
    sent, acks, received, logged = [], [], [], []
    for number, serial in enumerate(chance.sample(range(10**7, 10**8), rows // 4)):
        day = JUNE + timedelta(chance.randrange(28))
        products = (chance.choice(PRODUCTS),)
        ours, theirs = f"MAH-26-{serial}", f"PTR7-C-{serial}"
        details = ("INITIAL", products, Seriousness.SERIOUS, day - timedelta(2), day, "XF-2")
        sent.append(CaseRow(f"TX-{number}", ours, *details))
        received.append(CaseRow(f"RX-{number}", theirs, *details))
        if chance.random() < 0.1:
            ours, theirs = f"mah 26 0{serial}", f"PTR7C{serial}"
        version = "FU9" if chance.random() < 0.01 else "INITIAL"
        acks.append(Acknowledgement(f"ACK-{number}", ours, version, products, day, True))
        logged.append(LogRow(f"LG-{number}", theirs, version, day, f"LOC-{number}"))
    return Pack(
        id="LARGE",
        partner="PTR-7",
        procedure=BASE,
        cycle_start=JUNE,
        cycle_end=date(2026, 6, 30),
        as_at=date(2026, 7, 4),
        terms=Terms(
            agreement="XA-1",
            products=PRODUCTS,
            serious=Window(5),
            non_serious=Window(30),
            acknowledgement=Window(2),
            logging=Window(2),
        ),
        transmissions=tuple(sent),
        acknowledgements=tuple(acks),
        receipts=tuple(received),
        log_rows=tuple(logged),
    )


def every_reference_slips(pack: Pack) -> Pack:
    def slipped(ack: Acknowledgement) -> Acknowledgement:
        return replace(ack, reference=f"{ack.reference[:-1]}{(int(ack.reference[-1]) + 1) % 10}")

    return replace(pack, acknowledgements=tuple(map(slipped, pack.acknowledgements)))


def one_case(pack: Pack) -> Pack:
    return replace(
        pack,
        transmissions=tuple(replace(row, case="C-1") for row in pack.transmissions),
        acknowledgements=tuple(replace(row, reference="C-1") for row in pack.acknowledgements),
        receipts=tuple(replace(row, case="P-1") for row in pack.receipts),
        log_rows=tuple(replace(row, reference="P-1") for row in pack.log_rows),
    )


def unread_notes(pack: Pack) -> Pack:
    """One note to every 100 rows, each of which goes to review."""
    notes = [Note(JUNE, "desk", f"{ack.id} is in doubt.") for ack in pack.acknowledgements[::25]]
    return replace(pack, notes=tuple(notes))


def extended(pack: Pack) -> Pack:
    return replace(pack, procedure=EXTENDED)


SHAPES: dict[str, Callable[[Pack], Pack]] = {
    "ordinary": lambda pack: pack,
    "ordinary, PXR-2026E": extended,
    "every reference slips": every_reference_slips,
    "the same, PXR-2026E": lambda pack: extended(every_reference_slips(pack)),
    "one case": one_case,
    "one case, PXR-2026E, notes": lambda pack: extended(unread_notes(one_case(pack))),
    "a note per 100 rows": unread_notes,
}


def measure(command: list[str], output: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes. A small parent, because a child inherits its peak."""
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], 'w'), check=True);"
        "use = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)"
    )
    printed = subprocess.check_output([sys.executable, "-c", parent, str(output), *command])
    seconds, megabytes = map(float, printed.split())
    return seconds, megabytes


def reconcile(path: Path, repeats: int) -> tuple[float, float]:
    command = [sys.executable, str(ROOT / "manage.py"), "reconcile", str(path)]
    command += ["--json", "--reader=none"]
    return min(measure(command, Path(os.devnull)) for _ in range(repeats))


def pandas_baseline(pack: Pack, folder: Path, repeats: int) -> tuple[float, float]:
    """CPU seconds for the whole process, and for only its reading and merging."""
    names = []
    for rows in (pack.transmissions, pack.acknowledgements, pack.receipts, pack.log_rows):
        names.append(folder / f"{rows[0].id}.csv")
        names[-1].write_text("".join(",".join(map(cell, printed(row))) + "\n" for row in rows))
    runs = []
    for _ in range(repeats):
        seconds, _ = measure([sys.executable, "-c", PANDAS, *map(str, names)], folder / "seconds")
        runs.append((seconds, float((folder / "seconds").read_text())))
    return min(runs)


def printed(row: Row) -> list[object]:
    """Only the values that the pack prints: empty columns would slow the baseline."""
    return [value for value in astuple(row) if value]


def cell(value: object) -> str:
    return ";".join(value) if isinstance(value, tuple) else str(value or "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    quarter, whole = ordinary(options.rows // 4), ordinary(options.rows)
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "pack.txt"
        baseline, merging = pandas_baseline(whole, Path(name), options.repeats)
        print(f"pandas, {options.rows:,} rows: {baseline:.2f} s ({merging:.2f} s after its import)")
        print(f"{'':28}seconds  x pandas  x a quarter of the rows   MB")
        for label, shape in SHAPES.items():
            path.write_text(write_pack(shape(quarter)))
            small, _ = reconcile(path, options.repeats)
            path.write_text(write_pack(shape(whole)))
            seconds, megabytes = reconcile(path, options.repeats)
            ratios = f"{seconds / baseline:10.1f}{seconds / small:25.1f}"
            print(f"{label:28}{seconds:7.2f}{ratios}{megabytes:5.0f}", flush=True)
    cold, _ = reconcile(ROOT / "tests/data/packs/CXR-0001.txt", options.repeats)
    print(f"one small pack from a cold start: {cold:.2f} s")


if __name__ == "__main__":
    main()
