import json

import pytest

from agreements.contract.procedures import Block
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.storage import listings_to_json
from tests.listing_files import HEADER, ROWS, cells_of, errors_of, listings_of, rows_of, warnings_of

HEADINGS = {
    "Case Number": "Case, Case ID, Case Num, Case #, Local Case Number, Originated Case#, AER No., "
    "MCN, Manufacturer Control Number, Argus ID, Safety Report ID, UID, Partner Ref, Reference, "
    "CASE_NUMBER, Case\nNumber:",
    "Version": "Initial / Follow-Up, Initial/FUP, Initial/F-U/Nullification, E2B Report Type, FU #",
    "Product": "Product Name, Suspect Product, Suspect Drug, Product(s)",
    "Seriousness": "Serious, Case Seriousness?, Serious (Y/N)",
    "Day 0": "Day Zero, Aware Date, New Info Date, Latest Received Date, LRD, IRD/FRD, "
    "Case Followup Receipt Date, Case Initial Receipt Date",
    "Date Sent": "Date Submitted, Transmission Date, Interchange Date, Date Sent （UTC）, SENT",
}


def with_extra(heading, value):
    return [[*HEADER, heading], *([*row, value] for row in ROWS)]


@pytest.mark.parametrize("usual", HEADINGS)
def test_each_known_heading_feeds_its_field(usual):
    for heading in HEADINGS[usual].split(", "):
        assert cells_of([[heading if h == usual else h for h in HEADER], *ROWS]) == ROWS, heading


@pytest.mark.parametrize(
    ("heading", "value"),
    [
        ("Non-Serious Listed", "No"),
        ("Case Initial Receipt Date", "2026-01-01"),
        ("Date Received", "2026-01-01"),
        ("Date", "2026-01-01"),
        ("Status", "Closed"),
    ],
)
def test_a_column_that_fits_less_well_is_not_used(heading, value):
    assert cells_of(with_extra(heading, value)) == ROWS


@pytest.mark.parametrize("heading", ["Case ID", "Case Number", "Case Number.1"])
def test_two_columns_that_fit_equally_are_an_error_that_names_both(heading):
    errors = errors_of(with_extra(heading, "X-1"))
    assert f'"Case Number" (#1) and "{heading}" (#7)' in errors


def test_a_mapping_chooses_between_columns_by_heading_or_by_position():
    assert cells_of(with_extra("Case ID", "X-1"), columns={"case": "case number"}) == ROWS
    assert rows_of(with_extra("Case Number", "X-1"), columns={"case": "#7"})[0].case == "X-1"


def test_a_mapping_to_a_column_that_has_gone_is_an_error():
    assert "from 'LRD', and there is no such" in errors_of([HEADER, *ROWS], columns={"day0": "LRD"})


def test_a_file_with_unknown_headings_offers_its_columns_and_is_read_once_they_are_mapped():
    header = ["Zaak", "Versie", "Middel", "Ernst", "Dag 0", "Verzonden"]
    table = [["Meldungen"], header, *ROWS]
    (listing,) = listings_of(table)
    assert [column.heading for column in listing.columns] == header
    assert len(listing.errors) == 5  # seriousness is known by its words
    fields = ["case", "version", "product", "seriousness", "day0", "date"]
    assert cells_of(table, columns=dict(zip(fields, header, strict=True))) == ROWS


def test_a_missing_column_is_named_with_the_way_out():
    errors = errors_of([HEADER[:-1], *(row[:-1] for row in ROWS)])
    assert 'line 1: no column gives the date sent: head one "Date Sent"' in errors


def test_the_other_ends_date_stands_in_with_a_warning():
    table = [[*HEADER[:-1], "Gateway Receipt Date"], *ROWS]
    assert cells_of(table) == ROWS
    assert "Gateway Receipt Date: is taken for the date sent" in warnings_of(table)


def test_the_follow_up_date_falls_back_on_the_initial_one_row_by_row():
    header = [*HEADER[:4], "Case Followup Receipt Date", "Date Sent", "Case Initial Receipt Date"]
    rows = [[*row[:4], "", row[5], row[4]] for row in ROWS]
    rows[1] = [*ROWS[1], "2026-01-01"]
    assert cells_of([header, *rows]) == ROWS


def test_acknowledgements_with_few_columns_are_accepted_and_say_what_is_skipped():
    table = [["Reference", "ACK Date"], ["A-1", "2026-06-03"]]
    (row,) = rows_of(table, Block.ACKS)
    assert (row.version, row.products, row.accepted) == ("", (), True)
    for words in ("no version column", "no product column", "no status column"):
        assert words in warnings_of(table, Block.ACKS)


@pytest.mark.parametrize(("heading", "value"), [("Ergebnis", "Rejected"), ("Result code", "02")])
def test_rejections_under_an_unknown_heading_are_not_taken_for_acceptances(heading, value):
    table = [["Reference", "ACK Date", heading], ["A-1", "2026-06-03", value]]
    assert "seems to hold rejections" in errors_of(table, Block.ACKS)
    assert not rows_of(table, Block.ACKS, columns={"status": heading})[0].accepted


def test_a_listing_of_cases_cannot_acknowledge_itself():
    table = with_extra("Date Received", "2026-06-20")
    assert "no column gives the acknowledgement date" in errors_of(table, Block.ACKS)


def test_a_column_that_is_not_needed_is_kept_nowhere():
    table = with_extra("Case Narrative", "Invented narrative")
    table[1][3] = "?"
    table.append(["X-9", "Invented", " narrative", *ROWS[0][1:], "Invented narrative"])
    assert "Invented" not in json.dumps(listings_to_json(listings_of(table)))


@pytest.mark.parametrize(
    "data",
    [[], {"colums": {}}, {"columns": {"cas": "A"}}, {"dates": "ymd"}, {"first_version": True}],
)
def test_a_malformed_mapping_is_refused(data):
    with pytest.raises(ValueError, match=r"must be|is not one of"):
        ListingMapping.from_json(data)


def test_a_mapping_survives_json():
    data = {"columns": {"case": "A", "id": None}, "values": {"version": {"": "I"}}, "dates": "dmy"}
    mapping = ListingMapping.from_json(data)
    assert ListingMapping.from_json(json.loads(json.dumps(mapping.to_json()))) == mapping
