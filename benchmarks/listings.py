"""Times the reading of large listings, and the refusal of files beyond the limits.

Run with `python benchmarks/listings.py`. The exit status is 1 if a target is missed.
"""

import base64
import csv
import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path

import xlsxwriter
from reportlab.pdfgen.canvas import Canvas

from agreements.contract.procedures import EXTENDED, Block
from cxr_site.files import limits
from reconcile.formats.listings.assembly import assemble
from reconcile.formats.listings.files import read_listings
from reconcile.formats.pack_writer import write_pack
from tests.builders import pack, tx
from tests.container_files import mail, ods_file, word_file, xlsb_file
from tests.listing_files import zip_file

ROWS = 100_000
TARGET_SECONDS = {"csv": 2.0, "xlsx": 4.0}
WORST_GROWTH = 1.5  # the cost of a row in the whole file, over its cost in a quarter of it
REFUSAL_SECONDS = 2.0
MEMORY_CAP_MB = 512
HEADER = ["Case Number", "Version", "Product", "Seriousness", "Day 0", "Date Sent"]


def rows(count: int) -> Iterator[list[str | date]]:
    for number in range(count):
        day0 = date(2026, 1, 1) + timedelta(number % 300)
        version = ("Initial", "F/U 1", "F/U 2")[number % 3]
        case, product = f"MAH-26-{number:06}", f"PRD-{number % 40}"
        yield [case, version, product, "No" if number % 4 else "Yes", day0, day0 + timedelta(3)]


def as_csv(count: int) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([HEADER, *rows(count)])
    return text.getvalue().encode()


def as_xlsx(count: int, stray_cell: bool = False) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd-mmm-yyyy"}) as book:
        sheet = book.add_worksheet()
        for index, cells in enumerate([HEADER, *rows(count)]):
            sheet.write_row(index, 0, cells)
        if stray_cell:
            sheet.write("XFD1000000", "x")
    return file.getvalue()


def seconds_to_read(data: bytes, count: int) -> float:
    """The best of three, in CPU time, from bytes to the rows of a pack."""
    times = []
    for _ in range(3):
        start = time.process_time()
        blocks = assemble(read_listings(data, "sent", Block.OUTBOUND), EXTENDED).blocks
        times.append(time.process_time() - start)
        if len(blocks.pop(Block.OUTBOUND)) != count:
            raise SystemExit("rows were lost")
    return min(times)


def reading_is_fast(kind: str, write: Callable[[int], bytes]) -> bool:
    quarter, whole = (seconds_to_read(write(count), count) for count in (ROWS // 4, ROWS))
    growth = whole / (4 * quarter)
    print(f"{kind:5} {ROWS:,} rows in {whole:.2f} s, {growth:.2f} times a quarter's cost per row")
    return whole <= TARGET_SECONDS[kind] and growth <= WORST_GROWTH


def write_oversized_files(folder: Path) -> None:
    with (folder / "size.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    (folder / "rows.csv").write_bytes(as_csv(0) + b"A,I,P,S,1,2\n" * (limits.MAX_ROWS + 1))
    (folder / "cells.csv").write_bytes(as_csv(0) + b"," * limits.MAX_CELLS)
    (folder / "cells.xlsx").write_bytes(as_xlsx(3, stray_cell=True))
    (folder / "depth.xml").write_bytes(b"<?xml version='1.0'?><ichicsr>" + b"<a>" * 1_000_000)
    with (
        zipfile.ZipFile(folder / "unpacked.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("sent.csv", "w") as member,
    ):
        for _ in range(limits.MAX_UNPACKED_BYTES // 2**20 + 1):
            member.write(b"0" * 2**20)


def write_oversized_containers(folder: Path) -> None:
    half = as_csv(0) + b"A,I,P,S,1,2\n" * (limits.MAX_ROWS // 2 + 1)
    small = zip_file({"sent.csv": b"0" * 9_700_000})
    (folder / "spread.zip").write_bytes(
        zip_file({"a.csv": half, "b.csv": half}, zipfile.ZIP_STORED)
    )
    (folder / "zips").mkdir()
    for number in range(20):
        (folder / "zips" / f"{number}.zip").write_bytes(small)
    noise = base64.b64encode(os.urandom(600_000)).decode()  # or the ratio would refuse them first
    (folder / "tags.docx").write_bytes(word_file(noise, "<w:p/>" * limits.MAX_DOCUMENT_TAGS))
    (folder / "tags.ods").write_bytes(ods_file([[noise], "<a/>" * 4 * limits.MAX_DOCUMENT_TAGS]))
    (folder / "size.xlsb").write_bytes(xlsb_file([[noise, "x" * (limits.MAX_XLSB_BYTES // 2)]]))
    (folder / "size.eml").write_bytes(mail({}).as_bytes() + b"x" * limits.MAX_MAIL_BYTES)
    canvas = Canvas(str(folder / "text.pdf"))
    for line in range(limits.MAX_LISTING_CHARACTERS // 80 + 1):
        canvas.drawString(10, 10 + line % 50 * 15, f"{line:080}")
        if line % 50 == 49:
            canvas.showPage()
    canvas.save()
    row = write_pack(pack(tx())).encode().partition(b"\nTX-1")
    more = b"".join(
        b"\nTX-%d  C  INITIAL  P  SERIOUS  2026-06-01  2026-06-02" % n
        for n in range(2, limits.MAX_ROWS + 2)
    )
    (folder / "pack.txt").write_bytes(row[0] + more + row[1] + row[2])


def is_refused_quickly(path: Path) -> bool:
    """Runs the whole command, start-up included, with its address space capped."""
    cxr = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]
    command = (
        ["reconcile", "--reader=vocabulary"]
        if path.suffix == ".txt"
        else ["preview", "--as=outbound"]
    )
    capped = ["sh", "-c", f'ulimit -v {MEMORY_CAP_MB * 1024}; exec "$@"', "sh"]
    before = os.times()
    done = subprocess.run([*capped, *cxr, *command, path], capture_output=True, text=True)
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    message = done.stderr.split(": ", 2)[-1].strip() if done.returncode == 2 else ""
    print(f"{path.name:13} {seconds:.2f} s  {message or 'NOT REFUSED'}")
    return "limit" in message and seconds <= REFUSAL_SECONDS


def main() -> int:
    met = [reading_is_fast("csv", as_csv), reading_is_fast("xlsx", as_xlsx)]
    with tempfile.TemporaryDirectory() as folder:
        write_oversized_files(Path(folder))
        write_oversized_containers(Path(folder))
        met += map(is_refused_quickly, sorted(Path(folder).iterdir()))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
