import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from agreements.services.partners import create_partner
from agreements.services.versions import record_terms
from cxr_site.admin.site import site
from cxr_site.audit.models import Event
from cxr_site.jobs import queue as jobs
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Cycle, Finding, Pack, ReviewEntry, SavedMapping, SourceFile
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.intake import packs
from tests.builders import ack, june, note, pack, terms, tx

SENT = """Case,Version,Product,Seriousness,Day 0,Date Sent
MAH-26-14123,Initial,PRD-1,Serious,2026-06-01,2026-06-02
"""
ACKS = "Reference,Version,Product,Ack Date,Status\nMAH-26-14123,Initial,PRD-1,2026-06-03,Accepted\n"
NULLIFIED = note("TX-1 was sent in error and has been nullified.")


def url(page, *row):
    return reverse(f"admin:reconcile_{page}", args=[one.pk for one in row])


def file(name, text):
    return SimpleUploadedFile(name, text.encode())


def reconcile(a_pack, by):
    uploaded = packs.upload_pack(write_pack(a_pack).encode(), "june.txt", by=by)
    jobs.work_pending()
    return uploaded


@pytest.fixture
def browser(client_for, analyst):
    return client_for(analyst)


@pytest.fixture
def cycle(tenant, system):
    partner = create_partner(code="PTR-7", required_inputs=["outbound", "acks"], by=system)
    record_terms(partner, terms(), by=system)
    return open_cycle(partner, june(1), june(30), by=system)


def test_several_packs_and_a_zip_are_uploaded_at_once(browser):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for code in "AB":
            members.writestr(f"{code}.txt", write_pack(pack(tx(), partner=code)))
    files = [SimpleUploadedFile("june.zip", archive.getvalue()), file("c.txt", write_pack(pack()))]
    page = browser.post(url("pack_add"), {"uploads": files}, follow=True)
    assert "Packs stored and queued: 3." in page.text
    assert {each.uploaded_by for each in Pack.objects.all()} == {"analyst@example.com"}


def test_one_bad_pack_refuses_the_upload_and_names_its_line(browser):
    files = [file("good.txt", write_pack(pack(tx()))), file("bad.txt", "not a pack")]
    assert (
        "bad.txt, line 1: is not a pack" in browser.post(url("pack_add"), {"uploads": files}).text
    )
    assert not Pack.objects.exists()


def test_an_upload_with_no_file_asks_for_one(browser):
    assert "This field is required" in browser.post(url("pack_add")).text


def test_a_cycles_files_are_added_and_run(browser, cycle):
    files = [file("sent.csv", SENT), file("acks.csv", ACKS)]
    browser.post(url("cycle_add_files", cycle), {"uploads": files})
    browser.post(url("cycle_run", cycle))
    jobs.work_pending()
    assert Cycle.objects.get().gate == "PASS"
    assert b"MAH-26-14123" in browser.get(url("cycle_pack_text", cycle)).getvalue()


def test_one_bad_file_refuses_them_all(browser, cycle):
    files = [file("sent.csv", SENT), file("acks.csv", ACKS.replace("06-03", "06-31"))]
    page = browser.post(url("cycle_add_files", cycle), {"uploads": files})
    assert "acks.csv, line 2, Ack Date" in page.text
    assert not SourceFile.objects.exists()


def test_a_run_that_lacks_an_input_says_which(browser, cycle):
    browser.post(url("cycle_declare_empty", cycle), {"block": "outbound"})
    assert "Still awaited: acks" in browser.post(url("cycle_run", cycle)).text


def test_a_file_is_replaced_downloaded_withdrawn_and_purged(browser, client_for, owner, cycle):
    browser.post(url("cycle_add_files", cycle), {"uploads": file("sent.csv", SENT)})
    newer = SENT.replace("06-02", "06-03")
    replacement = {"file": file("sent2.csv", newer), "reason": "Stale"}
    browser.post(url("sourcefile_replace", SourceFile.objects.get()), replacement)
    new = SourceFile.objects.get(name="sent2.csv")
    assert browser.get(url("sourcefile_download_original", new)).getvalue() == newer.encode()
    browser.post(url("sourcefile_withdraw", new), {"reason": "Wrong partner"})
    assert browser.post(url("sourcefile_purge", new), {"reason": "Privacy"}).status_code == 403
    client_for(owner).post(url("sourcefile_purge", new), {"reason": "Privacy"})
    assert [event.action for event in Event.objects.about(new).reverse()] == [
        *("file.added", "file.downloaded", "file.withdrawn", "file.purged"),
    ]


def test_a_viewer_cannot_download_an_original(browser, client_for, viewer, cycle):
    browser.post(url("cycle_add_files", cycle), {"uploads": file("sent.csv", SENT)})
    stored, looking = SourceFile.objects.get(), client_for(viewer)
    assert "Download the original" not in looking.get(url("sourcefile_change", stored)).text
    assert looking.get(url("sourcefile_download_original", stored)).status_code == 403


def test_a_mapping_is_saved(browser, cycle):
    typed = {"partner": cycle.partner_id, "block": "outbound", "mapping": '{"dates": "dmy"}'}
    browser.post(url("savedmapping_add"), typed)
    assert SavedMapping.objects.get().mapping["dates"] == "dmy"


def test_a_review_entry_is_decided(browser, system):
    reconcile(pack(tx(), NULLIFIED), system)
    page = url("reviewentry_decide", ReviewEntry.objects.get())
    shown = browser.get(page).text
    assert NULLIFIED.text in shown
    assert "(verdict: MISSING)" in shown
    browser.post(page, {"choice": 0, "reason": "Checked the gateway"})
    jobs.work_pending()
    assert Cycle.objects.get().gate == "PASS"


def test_closing_a_finding_needs_a_reason(browser, system):
    reconcile(pack(tx()), system)
    page = url("finding_change", Finding.objects.get())
    inlines = browser.get(page).context["inline_admin_formsets"]
    typed = {f.html_name: 0 for inline in inlines for f in inline.formset.management_form}
    typed |= {"status": "closed"}
    assert "reason" in browser.post(page, typed).context["adminform"].form.errors
    browser.post(page, typed | {"reason": "Sent again"})
    assert Finding.objects.get().closed_by == "analyst@example.com"


def test_a_finding_cannot_go_to_someone_of_another_tenant(browser, system, outsider):
    reconcile(pack(tx()), system)
    typed = {"status": "open", "owner": outsider.pk}
    page = browser.post(url("finding_change", Finding.objects.get()), typed)
    assert "Select a valid choice" in page.text
    assert outsider.email not in page.text


def test_on_time_rates_are_listed(browser, system):
    reconcile(pack(tx(), ack(), tx(2, "A-2", day0=1, on=9), tx(3, "A-3")), system)
    assert "66.6%" in browser.get(url("ontimerate_changelist")).text


def test_no_list_makes_more_queries_for_more_rows(browser, system):
    def counts():
        for model in site._registry:
            if model._meta.app_label in ("agreements", "reconcile"):
                name = f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"
                with CaptureQueriesContext(connection) as queries:
                    assert browser.get(reverse(name)).status_code == 200
                yield name, len(queries)

    def fill(*codes):
        for code in codes:
            uploaded = reconcile(pack(tx(), tx(2, "B-2"), NULLIFIED, partner=code), system)
            packs.adopt_agreement(uploaded.pack, by=system)
            listing = {"uploads": file("acks.csv", ACKS)}
            browser.post(url("cycle_add_files", uploaded.pack.cycle), listing, follow=True)
            jobs.work_pending()

    fill("A")
    few = dict(counts())
    fill("B", "C")
    assert dict(counts()) == few
