import csv
from datetime import date
from io import StringIO

import pytest
from django.urls import reverse

from agreements.services.products import create_product
from cxr_site.exports import csv_tables
from cxr_site.exports.csv_tables import csv_response
from cxr_site.exports.downloads import file_name
from reconcile.services.runs import queueing as runs
from tests.builders import ack, tx


def rows_of(response):
    return list(csv.reader(StringIO(response.getvalue().decode("utf-8-sig"), newline="")))


def test_a_download_is_named_after_its_partner_period_and_run(run_of, download):
    run = run_of(tx(), ack())
    response = download("report", run)
    name = f"PTR-7 2026-06-01 to 2026-06-30 report run {run.pk}.pdf"
    assert response["Content-Disposition"] == f'attachment; filename="{name}"'
    assert response["Content-Type"] == "application/pdf"


@pytest.mark.parametrize("what", ["report", "workbook", "discrepancies"])
def test_a_run_that_has_not_finished_has_nothing_to_download(run_of, download, system, what):
    queued = runs.request_run(run_of(tx()).cycle, by=system)
    assert download(what, queued).status_code == 404


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("青葉野製薬 findings", "青葉野製薬 findings.csv"),
        ('../<script>"a"\r\nSet-Cookie: b\u202e', "script a Set-Cookie b.csv"),
        ("???", "export.csv"),
    ],
)
def test_a_file_name_keeps_its_words_and_nothing_unsafe(stem, name):
    assert file_name(stem, "csv") == name


def test_a_japanese_name_reaches_the_browser():
    disposition = csv_response("製薬", [], [])["Content-Disposition"]
    assert disposition == "attachment; filename*=utf-8''%E8%A3%BD%E8%96%AC.csv"


@pytest.mark.parametrize("typed", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1+1"])
def test_text_that_a_spreadsheet_would_calculate_is_marked_as_text(typed):
    assert rows_of(csv_response("t", [typed], [[typed]])) == [[f"'{typed}"]] * 2


def test_other_values_are_written_plainly(monkeypatch):
    monkeypatch.setattr(csv_tables, "CHUNK_CHARACTERS", 10)
    row = ["<script>", 'a,"b"\nc', "製薬", -3, date(2026, 6, 2), None, True]
    written = ["<script>", 'a,"b"\nc', "製薬", "-3", "2026-06-02", "", "Yes"]
    assert rows_of(csv_response("t", ["h"], [row] * 3)) == [["h"], *[written] * 3]


def test_a_csv_starts_with_the_mark_that_tells_excel_it_is_utf_8():
    assert csv_response("t", ["h"], []).getvalue() == b"\xef\xbb\xbfh\r\n"


def test_a_tables_csv_has_all_its_pages_as_filtered_and_sorted(client_for, viewer, system):
    for code in "OTHER", *(f"PRD-{number}" for number in range(100, 160)):
        create_product(by=system, code=code)
    query = {"csv": "table", "q": "PRD", "sort": "-code"}
    headings, *rows = rows_of(client_for(viewer).get(reverse("settings_products"), query))
    assert headings == ["Code", "Name", "Also called", "Whose"]
    assert [row[0] for row in rows] == [f"PRD-{number}" for number in range(159, 99, -1)]
