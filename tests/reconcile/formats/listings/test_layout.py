import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agreements.contract.procedures import Block
from tests.builders import DATA
from tests.listing_files import (
    HEADER,
    ROWS,
    cells_of,
    csv_file,
    errors_of,
    listings_of,
    rows_of,
    warnings_of,
    with_cell,
    xlsx_file,
)

EXPECTED = json.loads((DATA / "listings" / "expected.json").read_text())
REFUSALS = {
    "ambiguous-dates.csv": ["is the day or the month first"],
    "partial-date.csv": ["line 3, Day 0"],
    "unclosed-quote.csv": ["line 2: a quote"],
    "blank-version.csv": ["line 2, Version", "line 4, Version"],
}
LAYOUT = [
    [],
    [""] * 6,
    ["   "],
    HEADER,
    [heading.upper() for heading in HEADER],
    ["Total: 3"],
    ["Total", "3"],
    ["Total", "", "", "", "", "3"],
    ["", "", "", "", "Grand total", "3"],
    ["Subtotal for PRD-1", "2"],
    ["Total 3 cases"],
    ["3 rows selected."],
    ["Page 1 of 2", "", "", "", "", "2026-07-01"],
    ["Generated on", "2026-07-01 09:00"],
    ["Printed by:", "desk", "Date:", "01-JUL-2026"],
    ["*** End of report ***"],
    ["------", "---", "---", "---", "---", "---"],
    ["CONFIDENTIAL"],
    ["Product: PRD-1"],
    ["June 2026"],
    ["Serious", "2"],
    ["PRD-1", "2"],
    ["This listing is the property of the company."],
]
TITLES = [
    ["Reports sent in June 2026"],
    ["Period", "01-JUN-2026", "30-JUN-2026"],
    ["Product:", "PRD-1", "Seriousness:", "Serious", "From:", "01-JUN-2026"],
    ["Case Number", "All", "Product", "All"],
    ["Reference", "REC-2026-06", "Date", "2026-07-01"],
    ["# Exported: 2026-07-01"],
    ["Case", "", "", "", "Dates", ""],
]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_listing_gives_its_expected_result(name):
    data = (DATA / "listings" / name).read_bytes()
    if "error" in EXPECTED[name]:
        assert all(words in errors_of(data) for words in REFUSALS[name])
    else:
        rows = [row | {"products": ";".join(row["products"])} for row in EXPECTED[name]["rows"]]
        assert cells_of(data) == [list(row.values()) for row in rows]


@pytest.mark.parametrize("line", LAYOUT, ids=str)
@pytest.mark.parametrize("place", [1, 3])
def test_layout_among_or_below_the_rows_is_skipped_and_counted(line, place):
    table = [HEADER, *ROWS[:place], line, *ROWS[place:]]
    assert cells_of(table) == ROWS
    account = listings_of(table)[0].account
    assert (account.read, account.layout, account.refused) == (3, 2, 0)


@pytest.mark.parametrize("line", TITLES, ids=str)
@pytest.mark.parametrize("write", [csv_file, xlsx_file])
def test_titles_and_criteria_above_the_header_are_skipped(line, write):
    data = write([line, HEADER, *ROWS])
    assert cells_of(data) == ROWS
    assert not warnings_of(data)


@pytest.mark.parametrize(
    "line",
    [
        ["MAH-26-000126"],
        ["2026AB001234"],
        ["MAH-26-000126", "INITIAL"],
        ["", "FU1", "PRD-1", "SERIOUS", "2026-06-03", "2026-06-05"],
        ["", "", "PRD-9"],
        ["", "", "", "", "", "2026-06-05"],
        ["", *ROWS[0]],
        [";".join(ROWS[0])],
        ["Total", *ROWS[0][1:]],
        ["unknown", "?", "?", "?", "?", "?"],
        ["MAH-26-000126", "no cases", "", "", "", ""],
    ],
    ids=str,
)
@pytest.mark.parametrize("write", [csv_file, xlsx_file])
def test_a_broken_row_is_refused_and_never_taken_for_layout(line, write):
    (listing,) = listings_of(write([HEADER, *ROWS, line]))
    assert {error.line for error in listing.errors} == {5}
    assert listing.account.refused == 1


@pytest.mark.parametrize("case", ["TOTAL-26-001", "Page-17", "NO-2026-000123", "Total 26 001"])
def test_a_case_number_that_starts_like_a_footer_is_a_case_number(case):
    assert rows_of(with_cell("Case Number", case, row=2))[2].case == case


def test_a_footer_with_a_date_is_no_acknowledgement():
    table = [["Reference", "ACK Date"], ["A-1", "2026-06-03"], ["Generated on", "2026-07-01"]]
    assert [row.reference for row in rows_of(table, Block.ACKS)] == ["A-1"]


def test_a_total_above_the_number_of_rows_is_a_warning():
    assert "the total is 5, but the table has 3" in warnings_of([HEADER, *ROWS, ["Total: 5"]])


def test_rows_above_the_header_are_refused():
    assert "line 1: looks like a row" in errors_of([ROWS[0], HEADER, *ROWS[1:]])


def test_rows_with_no_header_are_refused():
    assert "no headings above it" in errors_of(ROWS)


@pytest.mark.parametrize(
    ("upper", "lower"),
    [
        ([*HEADER[:4], "Dates", ""], ["", "", "", "", "Day 0", "Sent"]),
        (
            ["Case", "Version", "Product", "Case", "Day", "Date"],
            ["No", "", "", "Serious", "0", "Sent"],
        ),
    ],
)
def test_a_header_may_take_two_rows(upper, lower):
    assert cells_of([upper, lower, *ROWS]) == ROWS


def test_a_second_table_with_its_columns_in_another_order_is_read_by_its_own_header():
    assert cells_of([HEADER, ROWS[0], [], HEADER[::-1], *(row[::-1] for row in ROWS[1:])]) == ROWS


def test_a_second_table_that_lacks_a_column_is_refused():
    table = [HEADER, ROWS[0], [], [*HEADER[:-1], "Verzonden"], *ROWS[1:]]
    assert "line 4: no column gives the date sent" in errors_of(table)


def test_a_second_table_of_another_block_is_left_out_and_reported():
    acks = [["Reference", "ACK Date", "Status"], ["MAH-26-000123", "2026-06-06", "CA"]]
    table = [HEADER, *ROWS, [], *acks]
    assert cells_of(table) == ROWS
    assert "taken for acks" in warnings_of(table)
    assert len(rows_of(table, Block.ACKS)) == 1


def test_a_header_far_down_a_long_table_is_still_seen():
    many = [[f"MAH-26-{n}", *ROWS[0][1:]] for n in range(300)]
    assert cells_of([HEADER, *many, HEADER[::-1], ROWS[1][::-1]]) == [*many, ROWS[1]]


@pytest.mark.parametrize(
    "table",
    [
        [HEADER],
        [HEADER, ["No cases"]],
        [HEADER, ["", "", "No records found."], ["Total: 0"]],
        [["June 2026"], ["No cases were sent in this period"]],
        [["(none)"]],
    ],
)
def test_a_listing_may_say_that_it_is_empty(table):
    (listing,) = listings_of(table)
    assert (listing.block, listing.stated_empty, listing.problems) == (Block.OUTBOUND, True, ())


@pytest.mark.parametrize(
    "data", [b"", b"\xef\xbb\xbf\r\n", b"Session expired\n", csv_file([HEADER, ["Query failed"]])]
)
def test_a_failed_export_is_not_an_empty_listing(data):
    assert errors_of(data)


def test_a_repeated_row_id_is_refused():
    table = [["TX ID", *HEADER], ["TX-1", *ROWS[0]], ["tx-1", *ROWS[1]]]
    assert "line 3, TX ID: 'TX-1' is also the id on line 2" in errors_of(table)


def test_line_numbers_are_not_row_ids():
    numbered = [["ID", *HEADER], *([str(n), *row] for n, row in enumerate(ROWS))]
    assert rows_of(numbered) == rows_of([HEADER, *ROWS])


def test_a_note_is_data_even_when_it_looks_like_layout():
    texts = ["No cases", "Total: 3", "Case Number", "Date"]
    table = [["Date", "Author", "Note"], *(["2026-06-03", "Author", text] for text in texts)]
    assert [note.text for note in rows_of(table, Block.NOTES)] == texts


def test_notes_with_no_author_column_may_open_with_their_author():
    (note,) = rows_of([["Date", "Note"], ["2026-06-03", "safety desk: Chased."]], Block.NOTES)
    assert (note.author, note.text) == ("safety desk", "Chased.")


@settings(max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(ROWS + LAYOUT + TITLES)
        | st.lists(st.sampled_from([*ROWS[0], *HEADER, "", "?"]), max_size=8),
        max_size=8,
    )
)
def test_every_line_is_accounted_for_and_no_whole_row_goes_unreported(lines):
    listings = listings_of([HEADER, *lines])
    accounts = [listing.account for listing in listings]
    assert sum(a.read + a.layout + a.refused for a in accounts) == len(lines) + 1
    if not any(listing.problems for listing in listings):
        assert sum(account.read for account in accounts) >= sum(line in ROWS for line in lines)
