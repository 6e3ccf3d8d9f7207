"""Small packs for tests. A date is a day of June 2026: 0 is 31 May, and 31 is 1 July."""

import json
from datetime import date, timedelta
from pathlib import Path

from agreements.contract.procedures import BASE, OPTIONAL_BLOCKS, Block
from agreements.contract.terms import Terms, Window
from reconcile.engine.effects import NoteReading
from reconcile.engine.records import (
    ID_PREFIXES,
    Acknowledgement,
    CaseRow,
    LogRow,
    Note,
    Pack,
    Seriousness,
)
from reconcile.engine.run import answer
from reconcile.engine.run_input import RunInput

DATA = Path(__file__).parent / "data"
CASE = "MAH-26-14123"
PARTNER_CASE = "PTR7-C-000111"


def keys(folder):
    return [json.loads(line) for line in (DATA / folder / "keys.jsonl").read_text().splitlines()]


def june(day):
    return day if isinstance(day, date) else date(2026, 5, 31) + timedelta(day)


def _case_row(prefix, default_case):
    def build(
        number=1,
        case=default_case,
        *,
        on=2,
        day0=None,
        version="INITIAL",
        products=("PRD-1",),
        seriousness=Seriousness.SERIOUS,
        **more,
    ):
        day0 = june(on if day0 is None else day0)
        on = day0 if prefix == "EC" else june(on)
        return CaseRow(f"{prefix}-{number}", case, version, products, seriousness, day0, on, **more)

    return build


tx = _case_row("TX", CASE)
rx = _case_row("RX", PARTNER_CASE)
ps = _case_row("PS", PARTNER_CASE)
pr = _case_row("PR", CASE)
ec = _case_row("EC", CASE)


def ack(
    number=1, reference=CASE, *, on=3, version="INITIAL", products=("PRD-1",), accepted=True, **more
):
    return Acknowledgement(
        f"ACK-{number}", reference, version, products, june(on), accepted, **more
    )


def lg(number=1, reference=PARTNER_CASE, *, on=3, version="INITIAL", **more):
    return LogRow(f"LG-{number}", reference, version, june(on), **more)


def note(text, *, on=28, author="safety desk"):
    return Note(june(on), author, text)


def terms(**changes):
    usual = {
        "agreement": "XA-1",
        "version": "1",
        "effective": date(2026, 1, 1),
        "products": ("PRD-1", "PRD-2"),
        "serious": Window(5),
        "non_serious": Window(30),
        "acknowledgement": Window(2),
        "logging": Window(3),
    }
    return Terms(**usual | changes)


def pack(*rows, procedure=BASE, as_at=34, **changes):
    """Sorts rows and notes into their blocks. An optional block with rows counts as given."""
    blocks = {
        block.attribute: tuple(
            row for row in rows if not isinstance(row, Note) and row.id.startswith(f"{prefix}-")
        )
        for block, prefix in ID_PREFIXES.items()
    }
    usual = {
        "id": "CXR-1",
        "partner": "PTR-7",
        "cycle_start": june(1),
        "cycle_end": june(30),
        "terms": terms(),
        Block.NOTES.attribute: tuple(row for row in rows if isinstance(row, Note)),
        "given": tuple(block for block in OPTIONAL_BLOCKS if blocks[block.attribute]),
    }
    return Pack(procedure=procedure, as_at=june(as_at), **blocks | usual | changes)


def reconciled(a_pack, effects=None, **inputs):
    """The answer, given a reader that is sure: of `effects` by note, and otherwise of none."""
    readings = tuple(NoteReading(n.id, tuple((effects or {}).get(n, ()))) for n in a_pack.notes)
    return answer(RunInput(pack=a_pack, **{"readings": readings} | inputs))


def ids(items):
    return [item.id for item in items]


def days_over(result):
    return {finding.id: finding.days for finding in result.findings}
