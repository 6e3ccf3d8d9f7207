"""Workbooks and E2B messages give, through the service, what their rows give as a pack."""

import io

import pytest
from openpyxl import Workbook

from agreements.contract.procedures import Block
from cxr_site.files.problems import BadInputError
from reconcile.models import Blob, CycleInput, DraftFile, SourceFile
from reconcile.services.intake.drafts import save_draft
from reconcile.services.intake.files import add_file, add_files
from reconcile.services.intake.uploads import add_and_run
from reconcile.services.runs.queueing import request_run
from tests import e2b_files
from tests.builders import ack, june, lg, rx, tx
from tests.reconcile.services.kit import (
    BY,
    JULY,
    answer_of,
    cells,
    cycle_of,
    declare_the_rest_empty,
    listing,
    partner_on_file,
    the_finding,
)

ANSWERED, LOST = "GB-ACME-2026-100", "GB-ACME-2026-777"
RELEASES = {
    "R2": (e2b_files.r2_reports, e2b_files.r2_acknowledgement, (1, "01")),
    "R3": (e2b_files.r3_reports, e2b_files.r3_acknowledgement, ("CA",)),
}


@pytest.fixture
def cycle(tenant):
    return cycle_of(partner_on_file())


def run(cycle):
    declare_the_rest_empty(cycle)
    request_run(cycle, by=BY)
    return answer_of(cycle)


def test_a_workbook_with_a_sheet_for_each_block_supplies_them_all(cycle):
    sheets = {
        Block.OUTBOUND: [tx(1, ANSWERED), tx(2, LOST)],
        Block.ACKS: [ack(1, ANSWERED)],
        Block.INBOUND: [rx(day0=1, on=9)],
        Block.LOG: [lg(on=10)],
    }
    book, file = Workbook(write_only=True), io.BytesIO()
    for block, rows in sheets.items():
        sheet = book.create_sheet(block.value)
        sheet.append(["ID", *cells(block, rows[0])])
        for row in rows:
            sheet.append([row.id, *cells(block, row).values()])
    book.save(file)

    added = add_file(file.getvalue(), "june.xlsx", by=BY, cycle=cycle)

    cycle.refresh_from_db()
    assert (added.rows, cycle.missing_inputs) == (5, [])
    answer = run(cycle)
    assert (answer["ack_pairs"], answer["log_pairs"]) == (["TX-1=ACK-1"], ["RX-1=LG-1"])
    assert answer["days"] == {"TX-2:MISSING": 30, "RX-1:LATE": 3}


@pytest.mark.parametrize("release", RELEASES)
def test_an_e2b_report_is_missing_until_a_later_months_acknowledgement_comes(cycle, release):
    reports, acknowledgement, accepted = RELEASES[release]
    sent = reports([tx(1, ANSWERED), tx(2, LOST)])
    add_file(sent, "sent.xml", by=BY, cycle=cycle, block=Block.OUTBOUND)
    first = acknowledgement(june(3), answers=[(ANSWERED, *accepted)])
    add_file(first, "ack.xml", by=BY, cycle=cycle)

    answer = run(cycle)
    assert (len(answer["ack_pairs"]), answer["verdict"]) == (1, "MISSING")
    assert the_finding().case == LOST
    assert not any(e2b_files.PATIENT.encode() in blob.read() for blob in Blob.objects.all())

    july = cycle_of(cycle.partner, JULY)
    add_file(acknowledgement(june(40), answers=[(LOST, *accepted)]), "ack.xml", by=BY, cycle=july)

    assert run(july)["findings"] == []
    assert (the_finding().outcome, the_finding().arrived_on) == ("arrived", june(40))


def clashing():
    """Each is sound, but they give one row id to two cases."""
    return [(f"{case}.csv", listing(Block.OUTBOUND, [tx(1, case)])) for case in (ANSWERED, LOST)]


def test_files_that_clash_with_one_another_are_all_refused(cycle):
    with pytest.raises(BadInputError, match="TX-1"):
        add_files(clashing(), by=BY, cycle=cycle)

    assert not any(model.objects.exists() for model in (SourceFile, CycleInput, Blob))


def test_drafts_that_clash_with_one_another_all_stay_drafts(cycle):
    drafts = [save_draft(data, name, by=BY, cycle=cycle) for name, data in clashing()]

    with pytest.raises(BadInputError, match="TX-1"):
        add_and_run(drafts, by=BY)

    assert (SourceFile.objects.count(), DraftFile.objects.count()) == (0, 2)
