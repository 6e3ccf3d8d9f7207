from datetime import UTC, date, datetime, timedelta, timezone
from io import BytesIO
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from cxr_site.exports.spreadsheet import Column, writing
from cxr_site.jobs import queue as jobs
from reconcile.engine.records import Unsent
from reconcile.exports import run_records
from reconcile.models import Finding
from reconcile.services.findings import changes as findings
from reconcile.services.review import decisions
from tests.builders import CASE, ack, ec, lg, note, pr, ps, rx, tx


def records(sheet, heading_row=1):
    headings, *rows = sheet.iter_rows(min_row=heading_row, values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def all_text(book):
    return " ".join(str(value) for sheet in book for row in sheet.values for value in row)


def test_the_workbook_has_every_row_once_however_it_is_batched(run_of, sheets, monkeypatch):
    monkeypatch.setattr(run_records, "BATCH", 2)
    book = sheets("workbook", run_of(*(tx(n, f"A-{n}") for n in range(1, 6)), rx(), lg()))
    sent = [f"TX-{n}" for n in range(1, 6)]
    assert [row["Row"] for row in records(book["Sent"])] == sent
    assert sorted(row["Row"] for row in records(book["Findings"])) == sent
    assert records(book["Received"])[0]["Paired with"] == "LG-1 (R-4)"


def test_dates_are_dates_and_days_are_numbers(run_of, sheets):
    (finding,) = records(sheets("workbook", run_of(tx()))["Findings"])
    assert (finding["Date"].date(), finding["Days over"]) == (date(2026, 6, 2), 30)


def test_a_table_has_frozen_headings_and_filters(run_of, sheets):
    sheet = sheets("workbook", run_of(tx(), ack()))["Sent"]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", sheet.dimensions)


def test_a_listing_that_was_not_given_has_no_sheet(run_of, sheets):
    book = sheets("workbook", run_of(rx(), ps()))
    assert "Partner sent" in book
    assert "Eligible cases" not in book
    assert "Not checked That all the eligible cases" in all_text(book)


@pytest.mark.parametrize(
    "typed",
    [
        "=1+1",
        "{=SUM(A1)}",
        "<script>alert(1)</script>",
        "<r><t>markup</t> & more</r>",
        "https://example.org/",
        "0012",
        "one\ntwo",
        "確認しました。",
    ],
)
def test_users_text_is_a_text_cell_with_the_same_text(run_of, sheets, system, typed):
    run = run_of(tx(), ack(), note("Called them."))
    decisions.decide(run.cycle, run.notes.get().key, by=system, reason=typed, effects=[])
    jobs.work_pending()
    cell = sheets("workbook", run.cycle.runs.first())["Decisions"]["C2"]
    assert (cell.value, cell.data_type, cell.hyperlink) == (typed, "s", None)


def test_a_run_shows_no_decision_that_was_made_after_it(run_of, sheets, system):
    run = run_of(tx(), ack(), note("Called them."))
    decisions.decide(run.cycle, run.notes.get().key, by=system, reason="Fine", effects=[])
    assert "Decisions" not in sheets("workbook", run)


def test_the_partners_sheet_holds_nothing_of_the_desks_own(run_of, sheets, system, analyst):
    run = run_of(tx(), rx(1, "PTR7-UNLOGGED-1"), note("Secret remark."), name="Secret name.txt")
    work = {"owner": analyst, "corrective_action": "Secret CAPA", "cause": "our_process"}
    findings.change_findings(Finding.objects.all(), by=system, **work)
    findings.add_comment(Finding.objects.all(), "Secret comment", by=system)
    own, theirs = all_text(sheets("workbook", run)), all_text(sheets("discrepancies", run))
    assert CASE in theirs
    for private in "Secret", analyst.email, "Our process", "UNLOGGED":
        assert private in own
        assert private not in theirs


def test_the_partners_sheet_says_what_is_wrong_from_each_side(run_of, sheets):
    rows = tx(), ps(), ec(1, "MAH-NEVER-1"), ack(1, "ELSE-77"), pr(1, "OTHER-55")
    sheet = sheets("discrepancies", run_of(*rows))["Discrepancies"]
    assert {row["Case"]: row["Discrepancy"] for row in records(sheet, 5)} == {
        CASE: "We sent it, and have no record that you accepted it",
        "PTR7-C-000111": "You list it as sent, but it has not reached us",
        "MAH-NEVER-1": "It is due to you, and we have not sent it",
        "ELSE-77": "Your acknowledgement matches nothing that we sent",
        "OTHER-55": "You list it as received, but we have no record of sending it",
    }
    assert sheet["A3"].value.startswith("Provisional")


def test_our_listing_holds_only_what_was_exchanged_with_this_partner(run_of, sheets):
    run_of(tx(case="ELSEWHERE-1"), partner="PTR-8")
    unlisted = tx(2, "MAH-FAILED-1", unsent=Unsent.FAILED), tx(3, "MAH-JULY-1", on=32)
    book = sheets("listing", run_of(tx(case="=1+1"), *unlisted, rx(), lg(), note("Secret note")))
    assert [row["Case number"] for row in records(book["Sent"], 4)] == ["=1+1"]
    assert [row["Case number"] for row in records(book["Received"], 4)] == ["PTR7-C-000111"]
    assert book["Sent"]["A5"].data_type == "s"
    assert "Secret" not in all_text(book)


def test_an_empty_sheet_does_not_pass_for_a_clean_one_when_there_is_no_agreement(run_of, sheets):
    assert "Incomplete: no agreement" in all_text(sheets("discrepancies", run_of(tx(), terms=None)))


def test_a_row_is_tall_enough_for_its_wrapped_text(run_of, sheets):
    sheet = sheets("workbook", run_of(tx(), ack(), note("Called them. " * 30)))["Notes"]
    assert sheet.row_dimensions[2].height >= 5 * 15


def test_a_failed_send_is_not_called_sent_and_late_logging_stays_ours(run_of, sheets):
    run = run_of(tx(unsent=Unsent.FAILED), rx(), lg(on=20))
    assert run.counts["kinds"] == {"MISSING": 1, "LATE": 1}
    (row,) = records(sheets("discrepancies", run)["Discrepancies"], 4)
    assert (row["Discrepancy"], row["Dated"]) == ("It is due to you, and we have not sent it", None)
    (row,) = records(sheets("workbook", run)["Sent"])
    assert (row["Sent"], row["Not sent"]) == (None, "Failed")


def test_every_kind_of_value_reads_back_as_it_was_written():
    moment = datetime(2026, 6, 2, 9, 30, tzinfo=timezone(timedelta(hours=2)))
    written = [1, True, 0, False, moment, date(1899, 1, 1), " a\x01_x0041_\r", "x" * 40_000]
    file = BytesIO()
    with writing(file, "Values", SimpleNamespace(made_at=datetime(2026, 1, 1, tzinfo=UTC))) as book:
        book.sheet("One", "").table([Column("Value", lambda value: value)], written, "")
    *read, coded, long = (row["Value"] for row in records(load_workbook(file)["One"]))
    assert read == [1, "Yes", 0, "No", datetime.fromisoformat("2026-06-02 07:30"), "1899-01-01"]
    assert unescape(coded) == written[-2]
    assert (len(long), long.endswith("holds no more]")) == (32_767, True)
