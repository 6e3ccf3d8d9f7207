import io
import re
import zipfile
from datetime import timedelta

import pytest

from agreements.contract.procedures import Block
from cxr_site.jobs import queue as jobs
from reconcile.models import Cycle, DraftFile, Finding, Job, Pack, SavedMapping, SourceFile
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.cycles.periods import period_of
from reconcile.services.intake import large_uploads, previews
from tests import month
from tests.builders import ack, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import as_files, form_with, submit, words

SENT = "sent 青葉 <b>.xlsx"


@pytest.fixture
def partner(tenant):
    return kit.partner_on_file()


def drop(desk, files, cycle=None, **typed):
    page = desk.get(f"/cycles/{cycle.pk}/upload/" if cycle else "/upload/")
    return submit(desk, page, "Read the files", files=as_files(files), **typed)


def drop_the_month(desk, partner, files):
    return drop(desk, files, partner=partner.pk, month=period_of(partner, month.FIRST)[1])


def corrected(desk, page):
    fields = form_with(page, "Read it again")[1].values
    grade = next(name for name in fields if re.fullmatch(r"outbound-seriousness-\w+", name))
    return submit(desk, page, "Read it again", **{"outbound-day0": "T-zero", grade: "SERIOUS"})


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_each_file_shows_what_it_was_taken_for_and_errors_stand_beside_rows(desk, partner):
    page = words(drop_the_month(desk, partner, month.exports()))
    assert "intake log.csv Ready Leave out intake log.csv Taken for: intake log · 2 rows" in page
    assert re.search(r"6 MAH-26-103 Initial PRD-1 Grade X \S+ Seriousness: 'Grade X' is not", page)
    assert "Private" not in page
    assert "Add 4 files" not in page


def test_one_faulty_file_keeps_all_of_them_out(desk, partner):
    page = drop_the_month(desk, partner, month.exports())
    drafts = list(DraftFile.objects.values_list("pk", flat=True))
    refused = desk.post(page.wsgi_request.path, {"file": drafts}, follow=True)
    assert "no column gives the day 0" in words(refused)
    assert not SourceFile.objects.exists()


def test_corrected_files_are_added_and_run_and_the_next_upload_needs_no_correcting(desk, partner):
    page = corrected(desk, drop_the_month(desk, partner, month.exports()))
    assert "Waiting to run" in words(submit(desk, page, "Add 4 files and run"))
    kit.worked(partner)
    assert sorted(Finding.objects.values_list("case", "kind")) == [
        ("MAH-26-103", "LATE"),
        ("MAH-26-104", "MISSING"),
        ("MAH-26-2205", "MISSING"),
    ]
    assert SavedMapping.objects.get().mapping["columns"] == {"day0": "T-zero"}
    again = words(drop_the_month(desk, partner, {"again.xlsx": month.exports()[SENT]}))
    assert "again.xlsx Ready" in again
    assert f"This adds to {SENT}." in again


def test_a_cycle_short_of_a_listing_does_not_run_until_it_is_declared_empty(desk, partner):
    cycle = kit.cycle_of(partner)
    page = drop(desk, {"sent.csv": kit.listing(Block.OUTBOUND, [tx()])}, cycle)
    assert "still awaits: acknowledgements, cases we received and intake log" in words(page)
    assert "1 uploaded file is not yet part" in words(desk.get(f"/cycles/{cycle.pk}/"))
    page = submit(desk, page, "Add 1 file")
    for block in "acks", "inbound", "log":
        assert "Awaited" in words(page)
        page = submit(desk, page, "Say that there were none", block=block)
    submit(desk, page, ">Run<")
    assert kit.worked(cycle).verdict == "MISSING"


def test_a_file_that_a_colleague_dropped_meanwhile_is_not_added_unseen(desk, partner):
    cycle = kit.cycle_of(partner)
    seen = drop(desk, {"sent.csv": kit.listing(Block.OUTBOUND, [tx()])}, cycle)
    drop(desk, {"acks.csv": kit.listing(Block.ACKS, [ack()])}, cycle)
    assert "changed since you looked" in words(submit(desk, seen, "Add 1 file"))
    assert not SourceFile.objects.exists()


def test_a_person_can_say_what_a_file_holds(desk, partner):
    cycle = kit.cycle_of(partner)
    page = drop(desk, {"sent.csv": kit.listing(Block.OUTBOUND, [tx()], ids=False)}, cycle)
    page = submit(desk, page, "Read it again", block="partner-sent")
    assert "Taken for: partner's list of cases sent" in words(page)


def test_files_dropped_on_no_cycle_or_the_wrong_one_can_be_moved(desk, partner):
    page = drop(desk, {"log.csv": month.exports()["intake log.csv"]})
    assert "choose its partner" in words(page)
    earlier, right = month.FIRST - timedelta(1), period_of(partner, month.FIRST)
    page = submit(desk, page, "Use this partner", partner=partner.pk, month=earlier)
    assert "No row is dated in" in words(page)
    page = submit(desk, page, "Use this partner", month=right[1])
    submit(desk, page, "Add 1 file")
    assert Cycle.objects.get() == open_cycle(partner, *right, by=kit.BY)


def test_a_partner_s_unknown_name_is_settled_by_a_drop_down(desk, partner):
    rows = [tx(on=1), tx(2, "MAH-26-2", on=30)]
    data = kit.listing(Block.OUTBOUND, rows, more={"Partner": ["Seven Ltd"] * 2})
    page = drop(desk, {"sent.csv": data})
    fields = form_with(page, "Partner “Seven Ltd” means")[1].values
    name = next(name for name in fields if re.fullmatch(r"outbound-partner-\w+", name))
    submit(desk, submit(desk, page, "Read it again", **{name: "PTR-7"}), "Add 1 file")
    assert Cycle.objects.get().inputs.get().rows == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_pack_runs_at_once_whatever_its_name(desk, encoding):
    page = drop(desk, {"june": kit.pack_bytes(tx(), ack()).decode().encode(encoding)})
    assert "PTR-7, June 2026 Running" in words(page)


def test_a_zip_s_packs_run_and_what_else_it_holds_waits_to_be_checked(desk):
    files = {"a.txt": kit.pack_bytes(tx()), "acks.csv": kit.listing(Block.ACKS, [ack()])}
    assert "acks.csv Needs correcting" in words(drop(desk, {"june.zip": zipped(files)}))
    assert Pack.objects.count() == 1


def test_a_bad_pack_is_refused_with_its_place_and_nothing_is_kept(desk):
    bad = kit.pack_bytes(tx()).replace(b"2026-06-02", b"2026-06-31", 1)
    page = drop(desk, {"bad.txt": bad, "acks.csv": kit.listing(Block.ACKS, [ack()])})
    assert "bad.txt, line" in words(page)
    assert (Pack.objects.count(), DraftFile.objects.count()) == (0, 0)


@pytest.mark.parametrize("data", [b"", b"%PDF-1.7", b"\0\xff" * 50, b"<ichicsr>"])
def test_a_file_that_is_no_listing_is_named_and_can_be_left_out(desk, partner, data):
    page = drop(desk, {"odd.bin": data}, kit.cycle_of(partner))
    assert "odd.bin Needs correcting" in words(page)
    submit(desk, page, "Leave out")
    assert not DraftFile.objects.exists()


def test_the_blank_workbook_must_be_filled_in(desk, partner):
    blank = desk.get("/upload/blank-workbook/").getvalue()
    assert "sheet Outbound: was left blank" in words(drop(desk, {"b.xlsx": blank}))


def test_an_original_is_downloaded_then_purged_and_its_file_withdrawn(client_for, owner, partner):
    browser, cycle = client_for(owner), kit.cycle_of(partner)
    address = f"/files/{kit.add(cycle, Block.ACKS, ack()).pk}/"
    assert browser.get(address).getvalue() == kit.listing(Block.ACKS, [ack()])
    browser.post(f"{address}purge/", {"reason": "patient data"})
    assert "has been purged" in words(browser.get(address, follow=True))
    page = browser.post(f"{address}withdraw/", {"reason": "wrong month"}, follow=True)
    assert "Withdrawn wrong month" in words(page)


def once_read(desk, page):
    assert ("Waiting to start" in words(page), jobs.work_pending()) == (True, 1)
    return desk.get(page.wsgi_request.get_full_path(), follow=True)


def test_no_request_reads_a_large_file_and_its_forms_still_work(desk, partner, monkeypatch):
    monkeypatch.setattr(large_uploads, "LARGE_BYTES", 10)
    read = previews.read_listings

    def only_in_a_job(*arguments):
        assert Job.objects.filter(status="running").exists()
        return read(*arguments)

    monkeypatch.setattr(previews, "read_listings", only_in_a_job)
    listing = kit.listing(Block.OUTBOUND, [tx(case="<token>")])
    page = once_read(desk, drop(desk, {"sent.csv": listing}))
    assert "Which partner is sent.csv about?" in words(page)
    assert b"&lt;token&gt;" in page.content
    assert b"<token>" not in page.content

    question = re.search(r'name="(for-[^"]*)"', page.text)[1]
    page = once_read(desk, submit(desk, page, "Save the answers", **{question: partner.pk}))
    assert "1 row will go to PTR-7" in words(page)
    cover = f"/upload/{DraftFile.objects.get().pk}/cover/"
    page = once_read(desk, desk.post(cover, {"covers_from": "never"}, follow=True))
    assert "Enter a valid date" in words(page)

    DraftFile.objects.update(whose="partner")
    assert "Waiting to start" in words(desk.get(page.wsgi_request.get_full_path(), follow=True))


@pytest.mark.parametrize("is_signed", [False, True])
def test_large_files_are_added_by_a_job_whose_progress_and_refusal_show(
    desk, partner, monkeypatch, is_signed
):
    monkeypatch.setattr(large_uploads, "LARGE_BYTES", 10)
    cycle = kit.cycle_of(partner)
    seen = once_read(desk, drop(desk, {"sent.csv": kit.listing(Block.OUTBOUND, [tx()])}, cycle))

    for _double_click in range(2):
        page = submit(desk, seen, "Add 1 file")
    assert ("Waiting to start" in words(page), SourceFile.objects.count()) == (True, 0)
    Cycle.objects.update(frozen=is_signed)
    assert jobs.work_pending() == 1

    page = desk.get(page.wsgi_request.get_full_path(), follow=True)
    after = words(once_read(desk, page) if is_signed else page)
    assert ("added nothing. PTR-7" if is_signed else "sent.csv , 1 row") in after
    assert SourceFile.objects.count() == (not is_signed)
