"""Fuzzes the table finder, the value readers and the E2B readers. Any traceback is a fault.

Needs `pip install atheris`. Run from the project's root, with any of libFuzzer's options:

    python -m scripts.fuzz_listings -max_total_time=60
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["reconcile"]):
    from agreements.contract.procedures import EXTENDED, Block
    from cxr_site.files.problems import BadInputError
    from reconcile.formats.listings.assembly import assemble
    from reconcile.formats.listings.cross_references import read_cross_references
    from reconcile.formats.listings.files import read_listings
    from reconcile.formats.pack_reader import read_pack
    from reconcile.formats.pack_writer import write_pack
    from tests import builders, e2b_files
    from tests.listing_files import HEADER, ROWS, csv_file, tables_of

    # These are imported when first needed, which would be too late to instrument them.
    for module in ("e2b.parsing", "sheets.html_tables", "sheets.spreadsheet_xml"):
        __import__(f"reconcile.formats.{module}")

BLOCKS = [None, *Block]
EMPTY_PACK = builders.pack(procedure=EXTENDED)


def read(data: bytes) -> None:
    """The first byte chooses the block. Whatever is accepted must survive as a pack's text."""
    block, file = BLOCKS[data[0] % len(BLOCKS)] if data else None, data[1:]
    with suppress(BadInputError):
        read_cross_references(file, "fuzzed")
    try:
        pack = assemble(read_listings(file, "fuzzed", block), EXTENDED).into(EMPTY_PACK)
    except BadInputError:
        return
    if read_pack(write_pack(pack).encode(), "written") != pack:
        raise AssertionError("the assembled pack changed when it was written and read again")


def seeds() -> list[tuple[Block, bytes]]:
    rows = (builders.tx(), builders.ack(), builders.lg(), builders.note("Chased."))
    day, cells = builders.june(3), ["</td><td>".join(row) for row in (HEADER, *ROWS)]
    page = "".join(f"<tr><td rowspan=1>{row}</td></tr>" for row in cells)
    return [
        *((block, csv_file(table)) for block, table in tables_of(builders.pack(*rows)).items()),
        *((Block.OUTBOUND, f.read_bytes()) for f in builders.DATA.glob("listings/*.csv")),
        (Block.OUTBOUND, csv_file([["June"], HEADER, *ROWS, [], HEADER, ["Total: 3"]], ";")),
        (Block.OUTBOUND, f"<table>{page}</table>".encode()),
        (Block.OUTBOUND, e2b_files.r2_reports([builders.tx()])),
        (Block.OUTBOUND, e2b_files.r3_reports([builders.tx()])),
        (Block.ACKS, e2b_files.r2_acknowledgement(day, answers=[("A-1", 1, "01")])),
        (Block.ACKS, e2b_files.r3_acknowledgement(day, answers=[("A-1", "CR")])),
    ]


def main() -> None:
    corpus = Path(tempfile.mkdtemp(prefix="cxr-fuzz-"))
    for number, (block, data) in enumerate(seeds()):
        (corpus / str(number)).write_bytes(bytes([BLOCKS.index(block)]) + data)
    atheris.Setup([*sys.argv, f"-artifact_prefix={corpus}/", "-timeout=10", str(corpus)], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
