"""Short ways to put packs and files through the service. Days count from 1 June 2026, as in
`tests.builders`: 31 is 1 July, and 62 is 1 August.
"""

import csv
import io
from datetime import date
from itertools import groupby

from agreements.contract.procedures import EXTENDED, Block
from agreements.services.partners import create_partner
from agreements.services.versions import record_terms
from cxr_site.jobs import queue as jobs
from cxr_site.tenancy.actors import Actor
from reconcile.engine.records import Acknowledgement, CaseRow, Note
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Finding
from reconcile.services.cycles.inputs import declare_empty
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.intake.files import add_file
from reconcile.services.intake.packs import upload_pack
from reconcile.services.review.decisions import decide
from tests.builders import june, pack, terms

BY = Actor.system("tests")
JUNE = {"cycle_start": june(1), "cycle_end": june(30), "as_at": 34}
JULY = {"cycle_start": june(31), "cycle_end": june(61), "as_at": 65}
AUGUST = {"cycle_start": june(62), "cycle_end": june(92), "as_at": 96}
OUR_RECORDS = (Block.OUTBOUND, Block.ACKS, Block.INBOUND, Block.LOG)
DATE_HEADINGS = {
    Block.OUTBOUND: "Date Sent",
    Block.INBOUND: "Date Received",
    Block.PARTNER_SENT: "Date Sent",
    Block.PARTNER_RECEIVED: "Date Received",
}


def pack_bytes(*rows, month=JUNE, **changes):
    return write_pack(pack(*rows, **{"procedure": EXTENDED} | month | changes)).encode()


def upload(*rows, name="pack.txt", **changes):
    return upload_pack(pack_bytes(*rows, **changes), name, by=BY)


def worked(row):
    """A cycle, run or finding as it is once every job has been done."""
    jobs.work_pending()
    row.refresh_from_db()
    return row


def reconcile(*rows, **changes):
    """Uploads a pack, and gives its cycle once that has run."""
    return worked(upload(*rows, **changes).pack.cycle)


def answer_of(cycle):
    return worked(cycle).current_run.answer


def settle(cycle, choice=0):
    """Decides the cycle's one review entry."""
    entry = worked(cycle).current_run.review.get()
    return decide(cycle, entry.key, by=BY, reason="checked", choice=choice)


def the_finding(**filters):
    jobs.work_pending()
    return Finding.objects.get(**filters)


def partner_on_file(code="PTR-7", agreed=None, **fields):
    partner = create_partner(by=BY, code=code, **{"as_at_offset": 4} | fields)
    record_terms(partner, agreed or terms(), by=BY)
    return partner


def cycle_of(partner, month=JUNE):
    return open_cycle(partner, month["cycle_start"], month["cycle_end"], by=BY)


def cells(block, row):
    if isinstance(row, Note):
        return {"Date": row.date, "Author": row.author, "Note": row.text}
    if isinstance(row, CaseRow):
        dated = {DATE_HEADINGS[block]: row.date} if block in DATE_HEADINGS else {}
        return {
            "Case Number": row.case,
            "Version": row.version,
            "Product": "; ".join(row.products),
            "Seriousness": row.seriousness,
            "Day 0": row.day0,
        } | dated
    if isinstance(row, Acknowledgement):
        return {
            "Reference": row.reference,
            "Version": row.version,
            "Product": "; ".join(row.products),
            "ACK Date": row.date,
            "Status": "Accepted" if row.accepted else "Rejected",
        }
    return {"Partner Ref": row.reference, "Version": row.version, "Bookin Date": row.date}


def listing(block, rows, *, ids=True, more=None):
    """A CSV export. `more` gives further columns, each with a value for every row."""
    lines = [
        ({"ID": row.id} if ids and not isinstance(row, Note) else {})
        | cells(block, row)
        | {heading: values[place] for heading, values in (more or {}).items()}
        for place, row in enumerate(rows)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, lines[0])
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue().encode()


def add(cycle, block, *rows, **options):
    return add_file(
        listing(block, rows, **options), f"{block}.csv", by=BY, cycle=cycle, block=block
    )


def declare_the_rest_empty(cycle):
    cycle.refresh_from_db()
    for block in list(cycle.missing_inputs):
        declare_empty(cycle, Block(block), by=BY)


def day(month, number):
    return date(2026, month, number)


def queries_besides_batches(captured):
    """SQLite takes a table's rows a hundred at a time. Such a run of inserts counts once."""
    statements = [each["sql"] for each in captured]
    assert sum(sql.startswith("INSERT") for sql in statements) < 200
    tables = [sql.split()[2] if sql.startswith("INSERT") else n for n, sql in enumerate(statements)]
    return len(list(groupby(tables)))
