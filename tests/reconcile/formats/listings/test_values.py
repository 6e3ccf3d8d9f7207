import pytest

from agreements.contract.procedures import Block
from tests.listing_files import (
    HEADER,
    ROWS,
    cells_of,
    errors_of,
    listings_of,
    rows_of,
    warnings_of,
    with_cell,
    xlsx_file,
)

ACK_HEADER = ["Reference", "Version", "Product", "ACK Date", "Status"]


def acknowledgements(*statuses):
    return [ACK_HEADER, *([f"A-{n}", "I", "P", "2026-06-03", s] for n, s in enumerate(statuses))]


def with_column(column, values):
    place = HEADER.index(column)
    pairs = zip(ROWS, values, strict=True)
    return [HEADER, *([*row[:place], value, *row[place + 1 :]] for row, value in pairs)]


@pytest.mark.parametrize(
    "written",
    [
        *("03-JUN-2026", "3-Jun-26", "03JUN2026", "June 3, 2026", "20260603", "03.06.2026"),
        *("2026/06/03", "3 June 2026", "3rd June, 2026", "Wed, 3 Jun 2026", "2026-Jun-03"),
        *("2026-06-03 23:59", "2026-06-03T23:59:59.123-11:00", "2026-06-03T00:00Z"),
        *("03JUN2026:23:59:00", "03-JUN-26 11.59.00.000000 PM", "3 Jun 2026 00:10 CEST"),
        *("20260603235900", "20260603235900-0500", "3. Juni 2026", "2026年6月3日", "03.06.26"),
        *("２０２６-０６-０３", "2026\u201106\u201103", " 2026-06-03\u00a0", "46176", "46176.99"),
        *("'2026-06-03", "Jun-03-2026", "20260603.0", "June 3, 2026 at 1:05 PM"),
    ],
)
def test_a_date_is_the_day_that_is_written(written):
    assert cells_of(with_cell("Day 0", written)) == ROWS


@pytest.mark.parametrize(
    "written",
    [
        *("JUN-2026", "??-JUN-2026", "UNK-JUN-2026", "00-JUN-2026", "2026-06", "202606", "2026"),
        *("31/06/2026", "2026-02-30", "", "n/a", "0", "12:30", "03/06", "3 June", "########"),
        *("2026-06-03 - 2026-06-05", "2026-06-03-05", "2026-06-03; 2026-06-05", "260603"),
        *("1900-01-01", "01-JAN-70", "9999-12-31"),
    ],
)
def test_a_partial_or_impossible_date_is_refused_with_its_line_and_column(written):
    assert errors_of(with_cell("Day 0", written, row=1)).startswith("june.csv, line 3, Day 0: ")


@pytest.mark.parametrize(
    ("dates", "mapping"),
    [
        (["5/6/2026", "13/06/2026 09:00", "12/06/26"], {}),
        (["6/5/2026", "06/13/2026", "6/12/26 1:00 PM"], {}),
        (["05-06-2026", "13-06-2026", "12-06-2026"], {}),
        (["05/06/2026", "2026-06-13", "12/06/2026"], {"dates": "dmy"}),
        (["06/05/2026", "2026-06-13", "06/12/2026"], {"dates": "mdy"}),
    ],
)
def test_slashed_dates_take_the_order_that_the_file_or_the_mapping_gives(dates, mapping):
    assert cells_of(with_column("Date Sent", dates), **mapping) == ROWS


def test_a_file_that_does_not_show_its_date_order_asks_once():
    errors = errors_of(with_column("Date Sent", ["05/06/2026", "11/06/2026", "12/06/2026"]))
    assert errors.count("is the day or the month first") == 1


def test_a_date_that_reads_the_same_either_way_needs_no_order():
    assert cells_of(with_cell("Date Sent", "06/06/2026"))[0][-1] == "2026-06-06"


def test_dates_in_both_orders_are_refused():
    errors = errors_of(with_column("Date Sent", ["05/06/2026", "13/06/2026", "06/14/2026"]))
    assert "'13/06/2026' has the day first and '06/14/2026' the month first" in errors


def test_a_date_that_contradicts_the_given_order_is_refused():
    assert "month first" in errors_of(with_cell("Day 0", "13/06/2026"), dates="mdy")


def test_one_sheet_settles_the_date_order_of_the_others():
    sheets = {"A": with_cell("Day 0", "03/06/2026"), "B": with_cell("Date Sent", "13/06/2026", 1)}
    assert cells_of(xlsx_file(sheets)) == ROWS * 2


@pytest.mark.parametrize(
    ("tier", "spellings"),
    [
        ("SERIOUS", ["Serious", "S", "SAE", "Y", "yes", "1", "1.0", "Serious.", "ＳＡＥ", "TRUE"]),
        ("NON-SERIOUS", ["Non-serious", "Not serious", "NS", "N", "No", "0", "2", "nonserious"]),
        ("FATAL", ["Fatal", "Death", "Life-threatening", "LT", "Serious (fatal)"]),
    ],
)
def test_seriousness_is_read_in_each_spelling(tier, spellings):
    assert {cells_of(with_cell("Seriousness", text))[0][3] for text in spellings} == {tier}


@pytest.mark.parametrize("written", ["", "?", "-", "NA", "Unknown", "3", "-1", "-2", "Y/N"])
def test_an_unknown_seriousness_is_never_non_serious(written):
    assert "line 2, Seriousness" in errors_of(with_cell("Seriousness", written))


@pytest.mark.parametrize("written", ["FU1", "F/U 1", "Follow-up 1", "FU#1", "fu 01", "F.U. 1"])
def test_a_follow_up_is_read_in_each_spelling(written):
    assert cells_of(with_cell("Version", written, row=1)) == ROWS


@pytest.mark.parametrize("written", ["", "FU1.1", "FU1/2", "FU 1-2", "1.5", "-1"])
def test_a_version_in_doubt_is_refused(written):
    assert "line 2, Version" in errors_of(with_cell("Version", written))


@pytest.mark.parametrize(("numbers", "first"), [(["1", "2", "1.0"], 1), (["0", "1", "0"], 0)])
def test_bare_versions_count_from_1_unless_there_is_a_0_and_the_warning_says_which(numbers, first):
    table = with_column("Version", numbers)
    assert cells_of(table) == ROWS
    assert f"count from {first}" in warnings_of(table)


def test_a_mapping_says_where_versions_count_from():
    table = with_column("Version", ["1", "2", "1"])
    assert [row.version for row in rows_of(table, first_version=0)] == ["FU1", "FU2", "FU1"]
    assert not warnings_of(table, first_version=0)


def test_a_0_in_a_totals_line_does_not_renumber_the_versions():
    assert cells_of([*with_column("Version", ["1", "2", "1"]), ["Total", "0"]]) == ROWS


def test_statuses_are_read_in_each_spelling():
    accepted = ["Accepted", "Report Loaded", "CA", "01", "1", "CA - Report loaded"]
    rejected = ["Rejected", "Report not loaded", "CR", "02", "2", "Rejected (02)"]
    rows = rows_of(acknowledgements(*accepted, *rejected), Block.ACKS)
    assert [row.accepted for row in rows] == [True] * 6 + [False] * 6


@pytest.mark.parametrize("status", ["Pending", "", "CA - Rejected", "AE"])
def test_an_unknown_status_is_no_acceptance(status):
    assert "line 2, Status" in errors_of(acknowledgements(status), Block.ACKS)


def test_a_status_mapped_to_skip_sets_its_row_aside_with_a_warning():
    table, values = acknowledgements("MDN", "OK"), {"status": {"mdn": "SKIP", "ok": "Accepted"}}
    assert [row.reference for row in rows_of(table, Block.ACKS, values=values)] == ["A-1"]
    assert "A-0 does not count" in warnings_of(table, Block.ACKS, values=values)


def test_a_report_that_intake_rejected_is_not_logged():
    header = ["Originated Case#", "E2B Report Type", "Date Imported/Rejected", "Status"]
    table = [header, ["A-1", "I", "2026-06-03", "Rejected"], ["A-2", "I", "2026-06-03", "Open"]]
    assert [row.reference for row in rows_of(table, Block.LOG)] == ["A-2"]
    assert "A-1 does not count" in warnings_of(table, Block.LOG)


@pytest.mark.parametrize("written", ["A; B", "A\nB", "A_x000D_\nB", "A;B;", "A\r\n\r\nB;A"])
def test_products_are_split_on_semicolons_and_line_breaks(written):
    assert rows_of(with_cell("Product", written))[0].products == ("A", "B")


@pytest.mark.parametrize("written", ['="000123"', "'000123", " 000123 ", "000123\u200b"])
def test_what_guards_an_id_from_a_spreadsheet_is_not_part_of_it(written):
    assert rows_of(with_cell("Case Number", written))[0].case == "000123"


@pytest.mark.parametrize("written", ["2.02601E+11", "2E+15", "#N/A", "#REF!", "-", "A-1\nA-2"])
def test_an_id_that_was_lost_is_refused(written):
    assert "line 2, Case Number" in errors_of(with_cell("Case Number", written))


def test_countries_become_codes_and_an_unknown_one_is_left_out_with_a_warning():
    names = ["United States", "uk", "Atlantis"]
    table = [[*HEADER, "Country"], *([*row, name] for row, name in zip(ROWS, names, strict=True))]
    assert [row.country for row in rows_of(table)] == ["US", "GB", ""]
    assert "'Atlantis' is not a known country" in warnings_of(table)


def test_words_for_no_worldwide_id_do_not_become_one():
    table = [[*HEADER, "WWID"], *([*row, "N/A"] for row in ROWS)]
    assert {row.worldwide_id for row in rows_of(table)} == {""}


def test_a_refused_cell_says_what_a_value_mapping_would_need():
    (listing,) = listings_of(with_cell("Seriousness", "Ernstig"))
    (problem,) = listing.problems
    assert (problem.line, problem.field, problem.value) == (2, "seriousness", "Ernstig")
    assert dict(listing.refused_lines[0].cells)["case"] == ROWS[0][0]
    assert (
        cells_of(with_cell("Seriousness", "Ernstig"), values={"seriousness": {"ernstig": "S"}})
        == ROWS
    )
