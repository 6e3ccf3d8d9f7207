"""Twelve partners' month, from five exports as their systems write them."""

import csv
import io
import re
import sysconfig
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from tests.browser.site import OWNER, PASSWORD, Installation
from tests.month import workbook

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
EXPORTS = ROOT / "tests/data/exports"
FILES = ["sent.xlsx", "gateway.csv", "received.xlsx", "intake-log.xlsx", "partner-form.xlsx"]
MOST_QUESTIONS = 10
# By what a question says, the words of its answer.
ANSWERS = {
    "cover all partners": "Yes",
    "Reconcile as at that day": "Yes",
    "ignoring “GB-ACME-”": "Yes, for all partners",
    "product is “Zelvora”": "ZEL",
    "product is “Cardexa”": "CAR",
    "product is “Ostemax”": "OST",
}
# Partner, the end of the case number, kind and days.
FINDINGS = [
    ("AMND", "140", "OUT-OF-SCOPE", ""),
    ("AMND", "143", "LATE", "2"),
    ("MEDI", "042", "MISMATCH", ""),
    ("MEDI", "043", "MISSING", "10"),
    ("MEDI", "131", "MISSING", "5"),
    ("NORD", "102", "LATE", "3"),
    ("NORD", "104", "LATE", "4"),
    ("NORD", "106", "MISSING", "14"),
    ("NORD", "107", "LATE", "3"),
    ("NORD", "502", "LATE", "4"),
    ("NORD", "503", "MISSING", "13"),
    ("NORD", "504", "LATE", "17"),
    ("SAKU", "121", "LATE", "1"),
]


def test_the_exports_go_in_as_they_are_and_next_months_ask_nothing(tmp_path, open_window):
    site = Installation(Path(sysconfig.get_path("scripts")) / "cxr", tmp_path)
    site.environment["PYTHONPATH"] = str(ROOT)
    site.run("create_tenant", "acme", "--owner", OWNER, "--password-stdin", stdin=PASSWORD)
    key = site.run("create_api_key", "acme", "--role", "viewer").split()[-1]

    def api(path):
        headers = {"Authorization": f"Bearer {key}"}
        return page.request.get(f"/api/v1/{path}", headers=headers).json()["results"]

    with site.serving() as address:
        window = open_window(address)
        window.sign_in(OWNER, PASSWORD)
        page = window.page
        record_the_agreements(page)

        drop(page, {name: (EXPORTS / name).read_bytes() for name in FILES})
        window.inspect("exports-questions")
        assert answer_the_questions(page) <= MOST_QUESTIONS
        window.inspect("exports-ready")
        press(page, "Add 5 files and run")
        wait_for_the_runs(page, api, 12)
        window.inspect("exports-home")

        assert findings(api) == FINDINGS
        press(page, "Confirm that there were none", "link")
        window.inspect("exports-nil")
        page.get_by_label("Reason").fill("QUIET wrote to say so.")
        press(page, "Confirm that there were none")
        cycles = wait_for_the_runs(page, api, 12)
        assert {cycle["review_count"] for cycle in cycles} == {0}
        blocked = {cycle["partner_code"] for cycle in cycles if cycle["gate"] != "PASS"}
        assert blocked == {"AMND", "MEDI", "NORD", "SAKU"}

        page.goto("/upload/")
        press(page, "gateway.csv", "link")
        window.inspect("exports-file")
        press(page, "October 2026", "link")
        window.inspect("exports-inputs")

        drop(page, {name: a_month_later(name) for name in FILES})
        expect(page.get_by_role("button", name="Save the answers")).to_have_count(0)
        press(page, "Add 5 files and run")
        wait_for_the_runs(page, api, 24)
        assert len(findings(api)) > len(FINDINGS)

        misspelt = (EXPORTS / "gateway.csv").read_bytes().replace(b"Partner 9 GmbH", b"Nine")
        drop(page, {"gateway.csv": misspelt})
        page.get_by_label("Who is “Nine”?").select_option(value="later")
        press(page, "Save the answers")
        press(page, "Add 1 file")
        press(page, "See why", "link")
        expect(page.get_by_role("row", name="no partner is called 'Nine'")).to_be_visible()
        window.inspect("exports-unplaced")


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def record_the_agreements(page):
    page.goto("/partners/import/")
    page.locator("[type=file]").set_input_files(EXPORTS / "agreements.csv")
    press(page, "Import")
    for change in (
        {"action": "ADD", "product": "OST"},
        {"action": "WINDOW", "window_name": "serious"},
    ):
        page.goto("/partners/")
        press(page, "SDEA-AMND", "link")
        press(page, re.compile("amendment", re.I), "link")
        page.locator("[name=reference]").fill("AMD-1")
        page.locator("[name=effective]").fill("2026-10-15")
        page.locator("[name=action]").select_option(change["action"])
        if "product" in change:
            page.locator("[name=product]").fill(change["product"])
        else:
            page.locator("[name=window_name]").select_option(change["window_name"])
            page.locator("[name=window_days]").fill("7")
        press(page, "Record")


def drop(page, files):
    page.goto("/upload/")
    kind = "application/octet-stream"
    chosen = [{"name": name, "mimeType": kind, "buffer": data} for name, data in files.items()]
    page.get_by_label("Drop files here").set_input_files(chosen)
    press(page, "Read the files")


def answer_the_questions(page):
    answered = 0
    while questions := page.locator(".questions .field").all():
        for question in questions:
            text = question.inner_text()
            (words,) = [words for about, words in ANSWERS.items() if about in text] or [text]
            if question.locator("select").count():
                question.locator("select").select_option(label=words, timeout=1000)
            else:
                question.get_by_label(words).check(timeout=1000)
        answered += len(questions)
        press(page, "Save the answers")
    return answered


def wait_for_the_runs(page, api, count):
    """Gives the cycles that have run."""
    deadline = time.monotonic() + 120
    while True:
        cycles = api("cycles/?status=done")
        if len(cycles) == count and all(cycle["gate"] for cycle in cycles):
            page.goto("/")
            return cycles
        assert time.monotonic() < deadline, api("cycles/")
        page.wait_for_timeout(500)


def findings(api):
    return sorted(
        (each["partner_code"], each["case"][-3:], each["kind"], str(each["days"] or ""))
        for each in api("findings/")
    )


def a_month_later(name):
    """Other cases on the same days of November."""

    def shifted(text):
        text = re.sub(r"(2026[A-Z]{2})000", r"\g<1>001", str(text))
        text = re.sub(r"(26[-/ ])0(?=\d{2,3}$)", r"\g<1>7", text).replace("cioct", "cinov")
        for old, new in (
            ("-NOV-", "-DEC-"),
            ("-OCT-", "-NOV-"),
            ("6-11-", "6-12-"),
            ("6-10-", "6-11-"),
        ):
            text = text.replace(old, new)
        return text.replace("/10/", "/11/").replace("31-NOV", "30-NOV").replace("11-31", "11-30")

    if name.endswith(".csv"):
        lines, file = csv.reader((EXPORTS / name).read_text().splitlines()), io.StringIO()
        csv.writer(file).writerows([shifted(cell) for cell in line] for line in lines)
        return file.getvalue().encode()
    book = CalamineWorkbook.from_path(str(EXPORTS / name))
    lines = book.get_sheet_by_index(0).to_python()
    return workbook(book.sheet_names[0], [[shifted(cell) for cell in line] for line in lines])
