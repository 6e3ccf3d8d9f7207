"""A partner's e-mail, with a German Word form attached, is dropped on the desk."""

import sysconfig
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.site import OWNER, PASSWORD, Installation
from tests.browser.test_exports import ROOT, drop, findings, press, wait_for_the_runs
from tests.container_files import mail, word_file
from tests.listing_files import csv_file

pytestmark = pytest.mark.browser

AGREEMENT = b"""partner,partner name,agreement,version,effective,schedule A,serious,non-serious,\
acknowledgement,intake logging
RHEIN,Rheinpharm GmbH,SDEA-RHEIN,1,2026-01-01,ZEL,10 calendar days,30 calendar days,\
2 calendar days,3 calendar days
"""
FORM = word_file(
    "Rheinpharm GmbH: Liste der gesendeten Fälle",
    "Zeitraum: 01.10.2026 bis 31.10.2026",
    [
        ["Fallnummer", "Version", "Produkt", "Schwerwiegend", "Tag 0", "Versanddatum"],
        ["RH-26-101", "Erstmeldung", "ZEL", "☒ Ja ☐ Nein", "1. Oktober 2026", "05.10.2026"],
        ["RH-26-102", "Erstmeldung", "ZEL", "☐ Ja ☒ Nein", "14. Oktober 2026", "22.10.2026"],
    ],
)
PERIOD = ["Period: 2026-10-01 to 2026-10-31"]
CASE = ["Case Number", "Version", "Product", "Seriousness", "Day 0"]
OURS = {
    "cases received.csv": [
        PERIOD,
        [*CASE, "Date Received", "Date Imported"],
        ["RH-26-101", "Initial", "ZEL", "Serious", "2026-10-01", "2026-10-05", "2026-10-06"],
        ["RH-26-102", "Initial", "ZEL", "Non-serious", "2026-10-14", "2026-10-22", "2026-10-23"],
    ],
    "cases sent.csv": [
        PERIOD,
        [*CASE, "Date Sent", "ACK Date"],
        ["AC-26-001", "Initial", "ZEL", "Serious", "2026-10-07", "2026-10-09", "2026-10-10"],
    ],
}


def test_a_german_word_form_in_an_e_mail_reconciles_and_the_e_mail_is_kept(tmp_path, open_window):
    site = Installation(Path(sysconfig.get_path("scripts")) / "cxr", tmp_path)
    site.environment["PYTHONPATH"] = str(ROOT)
    site.run("create_tenant", "acme", "--owner", OWNER, "--password-stdin", stdin=PASSWORD)
    key = site.run("create_api_key", "acme", "--role", "analyst").split()[-1]
    message = mail({"Fallübersicht.docx": FORM}, "Anbei unsere Liste.").as_bytes()

    def get(path):
        return page.request.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {key}"})

    def api(path):
        return get(path).json()["results"]

    with site.serving() as address:
        window = open_window(address)
        window.sign_in(OWNER, PASSWORD)
        page = window.page
        page.goto("/partners/import/")
        agreement = {"name": "agreement.csv", "mimeType": "text/csv", "buffer": AGREEMENT}
        page.locator("[type=file]").set_input_files(agreement)
        press(page, "Import")

        drop(page, {"Oktober.eml": message} | {name: csv_file(rows) for name, rows in OURS.items()})
        while questions := page.locator(".questions .field").all():
            for question in questions:
                is_whose = "Whose file is Oktober" in question.inner_text()
                question.get_by_role("radio").nth(int(is_whose)).check()
            press(page, "Save the answers")
        expect(page.get_by_text("Taken for: partner's list of cases sent")).to_be_visible()
        window.inspect("mail-ready")
        press(page, "Add 3 files and run")

        (cycle,) = wait_for_the_runs(page, api, 1)
        assert (cycle["gate"], cycle["review_count"], findings(api)) == ("PASS", 0, [])
        (kept,) = [file for file in api("files/") if file["name"] == "Oktober.eml"]
        assert (kept["blocks"], kept["rows"]) == (["partner-sent"], 2)
        assert get(f"files/{kept['id']}/download/").body() == message
