"""Files from which a row could vanish, or in which a rejection could pass for an acceptance."""

import pytest

from agreements.contract.procedures import Block
from tests.builders import tx
from tests.e2b_files import r3_reports
from tests.listing_files import (
    HEADER,
    ROWS,
    cells_of,
    csv_file,
    errors_of,
    rows_of,
    warnings_of,
    with_cell,
    xlsx_file,
    zip_file,
)

RECEIVED = [[*HEADER[:-1], "Date Received"], *ROWS]
ACK = ["Reference", "Version", "ACK Date"]
LOG = ["Reference", "Version", "Date Imported/Rejected"]
ANSWER = ["A-100", "INITIAL", "2026-06-03"]


@pytest.mark.parametrize("day", ["2026-06-03", "03JUN2026", "3 June 2026", "46176"])
@pytest.mark.parametrize("column", [1, 3, 6])
def test_a_quote_that_a_later_row_happens_to_close_is_refused(day, column):
    lines = [list(HEADER), *([case, "I", "PRD-1", "S", day, day] for case in ("A-101", "A-102"))]
    for cells, text in zip(lines, ("Narrative", '"he said', '5 ft 2"'), strict=True):
        cells.insert(column, text)
    data = "".join(",".join(cells) + "\n" for cells in lines).encode()
    assert "line 2: a quote" in errors_of(data)


@pytest.mark.parametrize("column", [1, 5, 6])
def test_a_narrative_of_several_lines_with_commas_and_dates_is_one_cell(column):
    table = [list(cells) for cells in (HEADER, ROWS[0])]
    table[0].insert(column, "Narrative")
    table[1].insert(column, "Seen, 03JUN2026\nDischarged, 05JUN2026")
    assert cells_of(table) == ROWS[:1]


@pytest.mark.parametrize(
    "line", [["", "FU1", "PRD-1"], ["TBC", "", "PRD-1", "Serious"], ["", "", "", "", "2026-06-03"]]
)
def test_a_row_that_was_left_half_done_is_refused(line):
    assert "line 5" in errors_of([HEADER, *ROWS, line])


@pytest.mark.parametrize(
    "line",
    [["Generated 2026-07-01"], ["Printed on 01-JUL-2026"], ["Page 10 of 20"], ["", "", "", "S", 2]],
)
def test_a_footer_with_many_digits_is_layout(line):
    assert cells_of([HEADER, *ROWS, line]) == ROWS


@pytest.mark.parametrize("text", ["Checked TX-1", "No acknowledgement ever came"])
def test_an_undated_note_that_opens_like_a_footer_is_refused(text):
    table = [["Date", "Note"], ["2026-06-03", "Chased"], ["", text]]
    assert "line 3, Date" in errors_of(table, Block.NOTES)


@pytest.mark.parametrize(
    ("block", "table"),
    [
        (Block.NOTES, [["Tag", "Inhalt"], ["2026-06-03", "No cases were sent"]]),
        (Block.ACKS, [["Zaak", "Dag"], ["A-100", "2026-06-03"], ["No serious cases"]]),
    ],
)
def test_words_among_rows_under_unknown_headings_do_not_make_a_listing_empty(block, table):
    assert "no column gives" in errors_of(table, block)


def test_a_sheet_of_dated_cases_under_unknown_headings_is_not_taken_for_a_cover():
    book = xlsx_file({"A": RECEIVED, "B": [["Fall", "Eingang"], *[["Z-900", "2026-06-03"]] * 2]})
    assert "sheet B, row 2: looks like a row" in errors_of(book, Block.INBOUND)


def test_a_cover_may_hold_the_id_and_date_of_its_report():
    book = xlsx_file({"Cover": [["R-100", "2026-07-01"]], "A": [HEADER, *ROWS]})
    assert cells_of(book) == ROWS
    assert "sheet Cover, row 1" in warnings_of(book)


def test_a_title_that_each_page_repeats_is_layout():
    top = [["Line listing 2026"], [], HEADER]
    assert cells_of([*top, ROWS[0], *top, *ROWS[1:]]) == ROWS


@pytest.mark.parametrize(
    "other",
    [
        [["Case", "Date", "Comment"], ["A-100", "2026-06-05", "Chased"]],
        [["Reference", "Version", "Logged"], ANSWER],
    ],
)
def test_notes_and_log_rows_on_an_unnamed_sheet_do_not_become_acceptances(other):
    book = xlsx_file({"A": [[*ACK, "Status"], [*ANSWER, "CR"]], "B": other})
    assert [row.accepted for row in rows_of(book, Block.ACKS)] == [False]


def test_a_sheet_of_cases_and_dates_beside_the_acknowledgements_is_refused():
    book = xlsx_file({"A": [ACK, ANSWER], "Chasers": [["Case", "Date"], ["A-200", "2026-06-05"]]})
    assert "could hold acks or something else" in errors_of(book, Block.ACKS)


@pytest.mark.parametrize(
    "table",
    [
        [[*HEADER[:-1], "Interchange Date"], ROWS[0]],
        [HEADER, ROWS[0]],
        [["Case", "Version", "Product", "Date Received"], ["Z-900", "I", "PRD-1", "2026-06-03"]],
    ],
)
def test_a_file_that_could_hold_the_block_is_not_left_out_of_a_zip(table):
    data = zip_file({"inbound.csv": csv_file(RECEIVED), "more.csv": csv_file(table)})
    assert "more.csv: could hold inbound or" in errors_of(data, Block.INBOUND)


def test_a_vague_name_does_not_leave_out_a_table_whose_headings_fit():
    book = xlsx_file({"Inbound": RECEIVED, "Late submissions": RECEIVED})
    assert "could hold inbound or outbound" in errors_of(book, Block.INBOUND)
    answers = csv_file([ACK, ANSWER])
    data = zip_file({"acks.csv": answers, "gateway-log.csv": answers + b"\n"})
    assert "could hold acks or log" in errors_of(data, Block.ACKS)


def test_a_report_stays_in_the_block_of_its_folder_whatever_its_sender_called_it():
    reports = {"inbound/1.xml": tx(), "inbound/submission.xml": tx(case="P-1")}
    data = zip_file({name: r3_reports([row]) for name, row in reports.items()})
    assert len(rows_of(data, Block.INBOUND)) == 2


@pytest.mark.parametrize(
    "status", ["Import failed", "Rejected - duplicate", "Error", "MDN", "2", "Pending"]
)
def test_a_report_that_intake_did_not_take_is_no_log_row(status):
    table = [[*LOG, "Status"], [*ANSWER, status], [*ANSWER, "Data entry"]]
    assert len(rows_of(table, Block.LOG)) == 1
    assert "does not count" in warnings_of(table, Block.LOG)


@pytest.mark.parametrize("status", ["Quarantined", "XML schema error", "Case not yet created"])
def test_a_status_that_hints_at_a_failed_import_is_not_taken_for_logged(status):
    table = [[*LOG, "Status"], [*ANSWER, status], [*ANSWER, "Closed - not reportable"]]
    errors = str(errors_of(table, Block.LOG))
    assert f"'{status}' may mean that the report was not logged" in errors
    assert "Closed" not in errors


@pytest.mark.parametrize(
    ("block", "header", "text"),
    [
        (Block.ACKS, [*ACK, "Remark"], "Rejected - schema error"),
        (Block.ACKS, [*ACK, "Response"], "AR"),
        (Block.ACKS, [*ACK, "Detail"], "Delivery receipt"),
        (Block.LOG, [*LOG, "Import Result"], "Not imported"),
    ],
)
def test_a_rejection_under_an_unknown_heading_is_refused(block, header, text):
    assert "seems to hold rejections" in errors_of([header, [*ANSWER, text]], block)


def test_a_delivery_receipt_is_set_aside_even_if_its_status_is_accepted():
    table = [[*ACK, "Status", "ACK Type"], [*ANSWER, "Accepted", "MDN"]]
    assert rows_of(table, Block.ACKS) == []


def test_concomitant_products_are_not_taken_for_the_product():
    header = [*HEADER, "Product (Concomitant)"]
    assert cells_of([header, [*ROWS[0], "PRD-9"]]) == ROWS[:1]


@pytest.mark.parametrize("time", ["2 PM", "14h30", "2:30 p.m.", "23:30 (UTC)", "1:00 Asia/Tokyo"])
def test_a_time_in_any_usual_form_leaves_the_day_alone(time):
    assert cells_of(with_cell("Day 0", f"03-JUN-2026 {time}")) == ROWS


def test_a_workbook_that_repeats_a_long_text_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("cxr_site.files.sheets.xlsx.MAX_FILE_BYTES", 5_000)

    def book(narratives):
        rows = ([*row, text] for row, text in zip(ROWS, narratives, strict=True))
        return xlsx_file([[*HEADER, "Narrative"], *rows])

    assert "repeats more text than the limit" in errors_of(book(["a" * 4_000] * 3))
    assert cells_of(book([letter * 4_000 for letter in "abc"])) == ROWS


def test_two_product_codes_are_not_taken_for_one_name():
    table = [HEADER, [cell.replace("PRD-1", "PRD-1, PRD-2") for cell in ROWS[0]]]
    assert "looks like several products" in errors_of(table, Block.OUTBOUND)
