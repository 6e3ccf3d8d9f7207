"""A signed cycle takes no change, and holds up no other."""

import pytest

from agreements.contract.procedures import Block
from cxr_site.errors import FrozenError
from reconcile.models import Finding, Run
from reconcile.services.cycles import inputs, schedule
from reconcile.services.cycles import lifecycle as cycles
from reconcile.services.findings.changes import change_findings
from reconcile.services.intake import drafts, files, packs
from reconcile.services.review import decisions, notes
from reconcile.services.runs.queueing import request_run
from reconcile.signoff import readiness, services
from tests.builders import ack, june, note, tx
from tests.reconcile.services.kit import (
    BY,
    JULY,
    add,
    answer_of,
    cycle_of,
    declare_the_rest_empty,
    listing,
    partner_on_file,
    reconcile,
    upload,
    worked,
)
from tests.reconcile.signoff.kit import as_, clean_cycle, sign_off

OTHER = "MAH-26-90000"
REMARK = note("Monthly call held.")
CHANGES = {
    "pack": lambda cycle: upload(tx()),
    "earlier pack": lambda cycle: packs.use_pack(cycle, None, by=BY, reason="Why not"),
    "run": lambda cycle: request_run(cycle, by=BY),
    "note": lambda cycle: notes.add_note(cycle, "TX-1 is withdrawn.", by=BY),
    "decision": lambda cycle: decisions.decide(cycle, REMARK.id, by=BY, reason="No", effects=[]),
    "as at": lambda cycle: cycles.change_as_at(cycle, june(40), by=BY, reason="Later"),
    "file": lambda cycle: add(cycle, Block.OUTBOUND, tx(2, OTHER)),
    "draft": lambda cycle: drafts.save_draft(b"a,b\n", "sent.csv", by=BY, cycle=cycle),
    "declaration": lambda cycle: inputs.declare_empty(cycle, Block.ELIGIBLE, by=BY),
}


@pytest.fixture
def june_from_files(analyst, approver):
    """Signed, with an acknowledgement that July's export brought."""
    partner = partner_on_file()
    cycle = cycle_of(partner)
    add(cycle, Block.OUTBOUND, tx(on=30))
    declare_the_rest_empty(cycle)
    add(cycle_of(partner, JULY), Block.ACKS, ack(on=31), ack(2, OTHER, on=45))
    worked(request_run(cycle, by=BY))
    sign_off(cycle, analyst, approver)
    return cycle


def test_a_signed_cycle_refuses_every_change(analyst, approver):
    cycle = reconcile(tx(), ack(), REMARK)
    sign_off(cycle, analyst, approver)
    for change in CHANGES.values():
        with pytest.raises(FrozenError, match="Reopen it"):
            change(cycle)
    assert (worked(cycle).status, Run.objects.count()) == ("done", 1)


def test_the_schedule_and_an_adopted_agreement_leave_it_alone(cycle, signature):
    packs.adopt_agreement(cycle.pack, by=BY)
    schedule.tick_tenant()
    assert (worked(cycle).gate, Run.objects.count()) == ("PASS", 1)


def test_its_own_file_cannot_be_withdrawn(june_from_files):
    sent = june_from_files.inputs.get(block=Block.OUTBOUND).file
    with pytest.raises(FrozenError):
        files.withdraw_file(sent, by=BY, reason="Wrong export")
    assert worked(sent).withdrawn_at is None


def test_a_file_of_several_months_passes_it_by_and_loses_no_row(june_from_files):
    run, partner = june_from_files.current_run, june_from_files.partner
    july = cycle_of(partner, JULY)
    both = listing(Block.OUTBOUND, [tx(3, "MAH-26-555", on=10), tx(2, OTHER, on=44)])
    covers = june(1), june(61)
    files.add_file(both, "sent.csv", by=BY, partner=partner, block=Block.OUTBOUND, covers=covers)
    declare_the_rest_empty(july)
    request_run(july, by=BY)
    assert answer_of(july)["findings"] == ["TX-3:MISSING"]
    assert worked(june_from_files).current_run == run


def test_the_next_month_s_file_can_still_be_replaced(june_from_files):
    run = june_from_files.current_run
    acks = june_from_files.inputs.get(block=Block.ACKS, complete=False).file
    corrected = listing(Block.ACKS, [ack(on=31), ack(2, OTHER, on=46)])
    files.replace_file(acks, corrected, "corrected.csv", by=BY, reason="A wrong date")
    assert worked(june_from_files).current_run == run
    assert list(readiness.changes_since(run)) == [
        "acks.csv, which this run used, has been withdrawn."
    ]


def test_its_open_rows_are_carried_and_worked_as_before(analyst, approver):
    cycle = reconcile(tx())
    change_findings(Finding.objects.all(), by=BY, owner=analyst)
    sign_off(cycle, analyst, approver)
    july = reconcile(ack(on=40), month=JULY)
    assert answer_of(july)["ack_pairs"] == ["TX-1=ACK-1"]
    assert Finding.objects.get().outcome == "arrived"
    assert (worked(cycle).verdict, cycle.frozen) == ("MISSING", True)


def test_a_change_to_an_earlier_cycle_is_shown_and_taken_in_on_reopening(analyst, approver):
    clean_cycle()
    july = reconcile(tx(2, OTHER, on=33), ack(2, OTHER, on=34), month=JULY)
    signature = sign_off(july, analyst, approver)
    assert list(readiness.changes_since(july.current_run)) == []

    reconcile(tx())
    assert worked(july).current_run == signature.submission.run
    assert list(readiness.changes_since(july.current_run)) == [
        "The cycle to 30 Jun 2026 has changed since this one ran."
    ]
    services.reopen(signature, by=as_(approver), reason="June was corrected")
    assert answer_of(july)["findings"] == ["TX-1:MISSING"]
