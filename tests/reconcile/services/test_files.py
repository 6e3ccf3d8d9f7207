from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agreements.contract.procedures import BASE, Block
from agreements.models import AgreementVersion
from agreements.services.partners import create_partner
from agreements.services.versions import record_amendment
from cxr_site.audit.models import Event
from cxr_site.errors import FrozenError
from cxr_site.files.problems import BadInputError
from cxr_site.tenancy.actors import Actor
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.pack_reader import read_pack
from reconcile.models import Blob, Cycle, CycleInput, DraftFile, Original, SourceFile
from reconcile.services.cycles import schedule
from reconcile.services.cycles.inputs import declare_empty
from reconcile.services.intake import drafts
from reconcile.services.intake.files import add_file, replace_file, withdraw_file
from reconcile.services.intake.originals import download_original, purge_original
from reconcile.services.intake.previews import preview_file
from reconcile.services.runs.assembly import pack_text
from reconcile.services.runs.queueing import request_run
from tests.builders import ack, lg, note, pack, pr, reconciled, rx, tx
from tests.reconcile.services.kit import (
    AUGUST,
    BY,
    JULY,
    add,
    answer_of,
    cycle_of,
    day,
    declare_the_rest_empty,
    listing,
    partner_on_file,
    queries_besides_batches,
    reconcile,
    worked,
)

PATIENT = "Patient Q. Example, born 1950"
SLASHED = b"Case,Version,Product,Serious,Day 0,Date Sent\nA-%d,I,PRD-1,Y,02/%b/2026,03/%b/2026\n"
DAY_FIRST = {Block.OUTBOUND: ListingMapping(dates="dmy")}


@pytest.fixture
def partner(tenant):
    return partner_on_file(name="Example KK")


@pytest.fixture
def cycle(partner):
    return cycle_of(partner)


def run(cycle):
    declare_the_rest_empty(cycle)
    request_run(cycle, by=BY)
    return answer_of(cycle)


def inputs():
    standing = CycleInput.objects.standing().exclude(file=None)
    return {(i.cycle.partner.code, i.cycle.start.month): (i.rows, i.complete) for i in standing}


def test_files_give_the_answer_of_the_equivalent_pack_and_download_as_that_pack(cycle):
    blocks = {
        Block.OUTBOUND: [tx(1), tx(2, "B-2", on=20, day0=1)],
        Block.ACKS: [ack()],
        Block.INBOUND: [rx()],
        Block.LOG: [lg()],
        Block.NOTES: [note("Chased TX-2.")],
    }
    rows = [row for block in blocks.values() for row in block]
    for block, its_rows in blocks.items():
        add(cycle, block, *its_rows)

    assert run(cycle)["findings"] == [finding.id for finding in reconciled(pack(*rows)).findings]
    downloaded = read_pack(pack_text(cycle).encode(), "pack")
    assert [*downloaded.rows(), *downloaded.notes] == rows
    assert AgreementVersion.objects.get().used_at


def test_with_no_agreement_on_file_the_cycle_is_unscoped(tenant):
    cycle = cycle_of(create_partner(by=BY, code="NEW"))
    add(cycle, Block.OUTBOUND, tx())

    assert run(cycle)["verdict"] == "UNSCOPED"


def test_an_amendment_runs_again_the_cycles_whose_terms_it_changes(cycle, partner):
    july = cycle_of(partner, JULY)
    for each, number, on in (cycle, 1, 9), (july, 2, 45):
        add(each, Block.OUTBOUND, tx(number, f"A-{number}", on=on))
        add(each, Block.ACKS, ack(number, f"A-{number}", on=on))
        assert run(each)["gate"] == "PASS"

    removal = {"reference": "AMD-01", "action": "REMOVE", "product": "PRD-1"}
    record_amendment(partner.agreements.get(), by=BY, effective=day(7, 10), **removal)

    assert (worked(july).verdict, cycle.runs.count()) == ("OUT-OF-SCOPE", 1)


def test_a_file_with_one_bad_row_stores_nothing(cycle):
    data = listing(Block.OUTBOUND, [tx(1), tx(2, "B-2", on=9)]).replace(b"06-09", b"06-31")

    assert preview_file(data, "sent.csv", by=BY, cycle=cycle).errors
    with pytest.raises(BadInputError, match=r"sent\.csv.*06-31"):
        add_file(data, "sent.csv", by=BY, cycle=cycle)
    assert not any(model.objects.exists() for model in (SourceFile, Original, Blob, CycleInput))


def test_the_same_file_twice_is_one_file(cycle):
    assert add(cycle, Block.OUTBOUND, tx()) == add(cycle, Block.OUTBOUND, tx())


def test_rows_that_overlapping_files_repeat_count_once(cycle):
    add(cycle, Block.OUTBOUND, tx(1), ids=False)
    add(cycle, Block.OUTBOUND, tx(1), tx(2, "B-2"), ids=False)

    assert len(run(cycle)["findings"]) == 2


def test_junes_export_that_runs_into_july_does_not_pass_for_julys(cycle, partner):
    july = cycle_of(partner, JULY)

    add(cycle, Block.OUTBOUND, tx(1), tx(2, "B-2", on=32))

    assert inputs() == {("PTR-7", 6): (2, True), ("PTR-7", 7): (1, False)}
    assert "outbound" in worked(july).missing_inputs


def test_julys_export_runs_june_again_only_if_it_has_a_row_that_june_lacks(cycle, partner):
    overlap, july = tx(2, "B-2", on=32), cycle_of(partner, JULY)
    add(cycle, Block.OUTBOUND, tx(1), overlap)
    run(cycle)

    add(july, Block.OUTBOUND, overlap, tx(3, "C-3", on=40))
    assert cycle.runs.count() == 1

    add(july, Block.ACKS, ack(1, on=32), ack(3, "C-3", on=41))
    assert worked(cycle).verdict == "RECONCILED"


def test_another_months_export_does_not_supply_the_cycle_that_it_was_added_to(partner):
    august = cycle_of(partner, AUGUST)

    file = add(august, Block.OUTBOUND, tx())

    assert "outbound" in worked(august).missing_inputs
    assert "still awaited" in file.unplaced[-1]


def test_one_export_feeds_each_partner_and_month_and_reports_the_rest(partner):
    partner_on_file("PTR-8")
    rows = [tx(n, f"A-{n}", on=on) for n, on in enumerate([2, 58, 10, 11, 200])]
    partners = {"Partner": ["example kk", "PTR-7", "ptr 8", "Nobody Ltd", "PTR-8"]}

    file = add_file(listing(Block.OUTBOUND, rows, more=partners), "sent.csv", by=BY)

    assert inputs() == {("PTR-7", 6): (1, True), ("PTR-7", 7): (1, True), ("PTR-8", 6): (1, True)}
    assert len(file.unplaced) == 2
    assert "'Nobody Ltd' (1 row)" in file.unplaced[0]
    assert "no cycle is open for December 2026" in file.unplaced[1]
    answer = run(Cycle.objects.get(partner__code="PTR-8"))
    assert answer["findings"] == ["TX-2:MISSING"]
    assert any("Nobody Ltd" in warning for warning in answer["warnings"])


def test_a_person_can_say_which_months_an_export_covers(partner):
    data = listing(Block.OUTBOUND, [tx(on=9)])

    add_file(data, "sent.csv", by=BY, partner=partner, covers=(day(5, 1), day(6, 30)))

    assert inputs() == {("PTR-7", 5): (0, True), ("PTR-7", 6): (1, True)}


def test_a_misspelt_partner_does_not_make_an_empty_listing(cycle):
    with pytest.raises(BadInputError, match="no partner is called 'Exmaple KK'"):
        add(cycle, Block.OUTBOUND, tx(), more={"Partner": ["Exmaple KK"]})


def test_a_file_with_no_partner_column_needs_a_partner(partner):
    with pytest.raises(BadInputError, match="no partner column"):
        add_file(listing(Block.OUTBOUND, [tx()]), "sent.csv", by=BY)


def test_the_base_procedure_refuses_the_partners_listings(tenant):
    cycle = cycle_of(partner_on_file(procedure=BASE))

    with pytest.raises(BadInputError, match="PXR-2026E"):
        add(cycle, Block.PARTNER_RECEIVED, pr())
    with pytest.raises(ValidationError, match="PXR-2026E"):
        declare_empty(cycle, Block.ELIGIBLE, by=BY)


def test_under_the_base_procedure_an_earlier_copy_in_the_file_makes_a_duplicate(tenant):
    partner = partner_on_file(procedure=BASE)
    june, july = cycle_of(partner), cycle_of(partner, JULY)
    add(june, Block.OUTBOUND, tx(1))
    run(june)

    add(july, Block.OUTBOUND, tx(1), tx(2, on=40))

    assert run(july)["findings"] == ["TX-2:DUPLICATE"]


def test_exports_that_number_their_rows_afresh_each_month_both_count(cycle, partner):
    july = cycle_of(partner, JULY)
    add(cycle, Block.OUTBOUND, tx(1, "A-1"), tx(2, "B-2", on=32))
    add(july, Block.OUTBOUND, tx(1, "B-2", on=32), tx(2, "C-3", on=40))

    assert run(cycle)["findings"] == ["TX-1:MISSING"]
    assert run(july)["findings"] == ["TX-1-202606:MISSING", "TX-1:MISSING", "TX-2:MISSING"]


def test_a_row_that_comes_after_its_month_was_signed_joins_the_next(cycle, partner):
    add(cycle, Block.OUTBOUND, tx(1))
    add(cycle, Block.ACKS, ack(1))
    assert run(cycle)["gate"] == "PASS"
    Cycle.objects.update(frozen=True)
    july = cycle_of(partner, JULY)

    file = add(july, Block.OUTBOUND, tx(1), tx(2, "B-2", on=20), tx(3, "C-3", on=61))

    assert "is signed" in file.unplaced[0]
    assert run(july)["findings"] == ["TX-2:MISSING", "TX-3:MISSING"]


def test_a_file_adds_to_an_uploaded_pack(tenant):
    cycle = reconcile(tx(1), tx(2, "B-2"), ack(1))

    add(cycle, Block.ACKS, ack(7), ack(1, "B-2"))

    assert answer_of(cycle)["ack_pairs"] == ["TX-1=ACK-1", "TX-2=ACK-1-202606"]


def test_a_pack_does_not_pass_its_cycle_without_a_listing_that_the_partner_requires(tenant):
    partner_on_file(required_inputs=["outbound", "partner-received"])

    cycle = reconcile(tx(), ack())
    schedule.tick_tenant()
    assert (worked(cycle).gate, cycle.missing_inputs) == ("", ["partner-received"])
    assert (cycle.status, cycle.runs.count()) == ("overdue", 1)

    file = add(cycle, Block.PARTNER_RECEIVED, pr(on=3, day0=2))
    assert worked(cycle).gate == "PASS"

    withdraw_file(file, by=BY, reason="Another partner's")
    assert (worked(cycle).gate, cycle.missing_inputs) == ("", ["partner-received"])

    assert reconcile(tx(), ack(), pr(on=3, day0=2)).gate == "PASS"


def test_withdrawing_a_file_needs_a_reason_and_takes_its_rows_out(cycle):
    add(cycle, Block.OUTBOUND, tx(1))
    add(cycle, Block.ACKS, ack(9, "OTHER-9", accepted=False))
    file = add(cycle, Block.ACKS, ack(1))
    assert run(cycle)["verdict"] == "RECONCILED"

    with pytest.raises(ValidationError, match="reason"):
        withdraw_file(file, by=BY, reason="")
    withdraw_file(file, by=BY, reason="from the test gateway")

    assert worked(cycle).verdict == "MISSING"


def test_withdrawing_a_file_reaches_a_cycle_that_was_opened_after_it(cycle, partner):
    file = add(cycle, Block.OUTBOUND, tx(1, on=50))
    july = cycle_of(partner, JULY)
    assert run(july)["findings"] == ["TX-1:MISSING"]

    withdraw_file(file, by=BY, reason="wrong partner")

    assert answer_of(july)["findings"] == []


def test_a_signed_cycles_file_cannot_be_withdrawn(cycle):
    file = add(cycle, Block.OUTBOUND, tx())
    Cycle.objects.update(frozen=True)

    with pytest.raises(FrozenError):
        withdraw_file(file, by=BY, reason="second thoughts")
    assert SourceFile.objects.get().withdrawn_at is None


def test_a_signed_june_does_not_hold_julys_file_in_place(cycle, partner):
    file = add(cycle_of(partner, JULY), Block.OUTBOUND, tx(on=32))
    Cycle.objects.filter(pk=cycle.pk).update(frozen=True)

    withdraw_file(file, by=BY, reason="wrong partner")

    assert inputs() == {}


def test_a_file_is_replaced_in_one_step_or_not_at_all(cycle):
    old = add(cycle, Block.OUTBOUND, tx(1, on=20, day0=1))
    run(cycle)
    with pytest.raises(BadInputError):
        replace_file(old, b"nonsense", "sent.csv", by=BY, reason="corrected")
    assert worked(old).withdrawn_at is None

    corrected = listing(Block.OUTBOUND, [tx(1, on=20, day0=19)])
    new = replace_file(old, corrected, "sent.csv", by=BY, reason="corrected")

    assert (new.replaces, answer_of(cycle)["findings"]) == (old, ["TX-1:MISSING"])


def test_a_file_ends_the_declaration_that_its_input_is_empty(cycle):
    declare_empty(cycle, Block.OUTBOUND, by=BY)

    withdraw_file(add(cycle, Block.OUTBOUND, tx()), by=BY, reason="wrong file")

    assert "outbound" in worked(cycle).missing_inputs


def test_a_mapping_is_used_again_next_month_for_that_partner_only(cycle, partner):
    add_file(SLASHED % (1, b"06", b"06"), "sent.csv", by=BY, cycle=cycle, mappings=DAY_FIRST)
    july = SLASHED % (2, b"07", b"07")

    add_file(july, "sent.csv", by=BY, cycle=cycle_of(partner, JULY))

    assert inputs()["PTR-7", 7] == (1, True)
    assert preview_file(july, "sent.csv", by=BY, partner=partner_on_file("PTR-8")).errors


def test_a_draft_waits_for_its_mapping_and_leaves_nothing_behind(cycle):
    draft = drafts.save_draft(SLASHED % (1, b"06", b"06"), "sent.csv", by=BY, cycle=cycle)
    assert drafts.preview_draft(draft, by=BY).errors

    file = drafts.add_draft(drafts.change_draft(draft, by=BY, mappings=DAY_FIRST), by=BY)

    assert not DraftFile.objects.exists()
    assert Original.objects.get() == file.original


def test_a_forgotten_draft_is_deleted_after_a_day(cycle):
    drafts.save_draft(b"anything", "sent.csv", by=BY)
    DraftFile.objects.update(uploaded_at=timezone.now() - timedelta(hours=25))

    schedule.tick()

    assert not Original.objects.exists()


def test_patient_data_is_kept_only_in_the_encrypted_original(cycle):
    add(cycle, Block.OUTBOUND, tx(), more={"Narrative": [PATIENT]})
    run(cycle)

    assert bytes(Original.objects.get().encrypted)[:1] != b"x"  # zlib's first byte
    assert not any(PATIENT.encode() in blob.read() for blob in Blob.objects.all())
    assert PATIENT.encode() in download_original(SourceFile.objects.get(), by=BY)


def test_only_analysts_and_above_download_and_each_download_is_audited(cycle, viewer, analyst):
    file = add(cycle, Block.OUTBOUND, tx())

    with pytest.raises(PermissionDenied):
        download_original(file, by=Actor.for_user(viewer))
    download_original(file, by=Actor.for_user(analyst))

    assert Event.objects.get(action="file.downloaded").actor == analyst.email


def test_only_an_owner_purges_an_original_and_its_digest_and_rows_stay(cycle, approver):
    file = add(cycle, Block.OUTBOUND, tx())

    with pytest.raises(PermissionDenied):
        purge_original(file, by=Actor.for_user(approver), reason="retention")
    purge_original(file, by=BY, reason="retention")

    assert not Original.objects.exists()
    assert (len(worked(file).sha256), run(cycle)["findings"]) == (64, ["TX-1:MISSING"])
    with pytest.raises(ValidationError, match="purged"):
        download_original(file, by=BY)


def test_query_counts_do_not_grow_with_a_files_rows(tenant):
    def queries(code, size):
        partner = partner_on_file(code)
        with CaptureQueriesContext(connection) as captured:
            for month, on in (JULY, 40), (AUGUST, 70):
                rows = [tx(n, f"A-{n}", on=on) for n in range(on * 1000, on * 1000 + size)]
                add(cycle := cycle_of(partner, month), Block.OUTBOUND, *rows)
                run(cycle)
        return queries_besides_batches(captured)

    assert queries("A", 3) == queries("B", 300)
