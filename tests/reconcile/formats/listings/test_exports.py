"""Exports in the manner of safety databases and gateways."""

from datetime import date

import pytest

from agreements.contract.procedures import BASE, EXTENDED, Block
from cxr_site.files.problems import BadInputError
from reconcile.formats.listings.assembly import assemble
from reconcile.formats.listings.corrections import Correction
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.files import read_listings
from reconcile.formats.listings.row_ids import content_id_of
from reconcile.formats.listings.sides import Parties
from reconcile.formats.listings.storage import listings_from_json, listings_to_json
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

MILD = ROWS[1]
RECEIVED = [*HEADER[:-1], "Date Received"]
PARTIES = Parties(ours=("Acme Pharma",), partners=("Medilat SA", "Nordpharm AB"))
FORM = [
    ["A. Cases sent by Medilat to Acme"],
    [
        "No.",
        "Medilat ref",
        "Acme ref",
        "Drug",
        "Serious (Y/N)",
        "Initial/FU",
        "Date aware",
        "Date sent",
    ],
    ["1", "ML/26/041", "2026MX000601", "Cardexa", "Y", "Initial", "05/10/2026", "23/10/2026"],
    [],
    ["B. Cases received by Medilat from Acme"],
    ["No.", "Acme ref", "Date received"],
    ["1", "2026GB000130", "09/10/2026"],
]


def beside(columns, header=HEADER):
    """One non-serious row, with these columns too."""
    return [[*header, *columns], [*MILD, *columns.values()]]


def read(table, name="a.csv", **more):
    return [each for each in read_listings(csv_file(table), name, **more) if each.block]


def asked(table, block=Block.OUTBOUND, **mapping):
    listings = listings_of(table, block, **mapping)
    return [question.choices[0][0] for each in listings for question in each.open_questions]


@pytest.mark.parametrize(
    ("heading", "value", "unsent"),
    [
        ("Report Status", "Transmission Failed", "FAILED"),
        ("Status", "Cancelled", "CANCELLED"),
        ("Report State", "Scheduled", "SCHEDULED"),
        ("E2B Transmission Result", "NOT_SENT", "PENDING"),
        ("Lifecycle State", "Error", "FAILED"),
        ("Sent?", "N", "FAILED"),
        ("Failed?", "Y", "FAILED"),
        ("Versandstatus", "Fehlgeschlagen", "FAILED"),
        ("Submission Status", "Submitted", None),
        ("Failed?", "N", None),
    ],
)
def test_a_status_says_whether_a_row_was_sent(heading, value, unsent):
    (row,) = rows_of(beside({heading: value}))
    assert row.unsent == unsent
    assert row.id == content_id_of(Block.OUTBOUND, row)
    assert (row.id == rows_of([HEADER, MILD])[0].id) == (unsent is None)


def test_the_worst_of_two_statuses_holds():
    (row,) = rows_of(beside({"Report Status": "Submitted", "Transmission Status": "Failed"}))
    assert row.unsent == "FAILED"


@pytest.mark.parametrize("value", ["Parked", ""])
def test_an_unknown_status_is_refused_until_it_is_mapped(value):
    table = beside({"Report Status": value})
    assert "line 2, Report Status" in errors_of(table)
    assert rows_of(table, values={"send_status": {value: "NOT SENT"}})[0].unsent


def test_a_row_with_no_date_sent_is_owed_unless_the_file_was_cut_off_there():
    assert rows_of(with_cell("Date Sent", ""))[0].unsent == "NOT SENT"
    assert "cut short" in errors_of(csv_file([HEADER, [*MILD[:-1], ""]]).rstrip())


@pytest.mark.parametrize(
    ("columns", "tier"),
    [
        ({"Fatal?": "Yes"}, "FATAL"),
        ({"Death": "N", "Life Threatening": "X"}, "FATAL"),
        ({"Seriousness Criteria": "Hospitalisation; Death"}, "FATAL"),
        ({"Case Outcome": "Fatal"}, "FATAL"),
        ({"Lebensbedrohlich": "ja"}, "FATAL"),
        ({"Hospitalized": "Y"}, "SERIOUS"),
        ({"Fatal?": "No", "Case Outcome": "Recovered"}, "NON-SERIOUS"),
        ({"Seriousness Criteria": "Non-fatal"}, "NON-SERIOUS"),
    ],
)
def test_a_row_is_as_serious_as_its_worst_criterion(columns, tier):
    assert rows_of(beside(columns))[0].seriousness == tier
    assert not asked(beside(columns))


def test_a_row_knows_whether_its_listing_could_have_said_fatal():
    assert rows_of([HEADER, MILD])[0].fatal_unknown
    assert not rows_of(beside({"Fatal?": ""}))[0].fatal_unknown


@pytest.mark.parametrize(
    ("heading", "value", "likeliest"),
    [
        ("Status", "Closed", "send_status"),
        ("Xyz", "Failed", "send_status"),
        ("", "Bounced", "send_status"),
        ("Comments", "Transmission failed, to resend", "send_status"),
        ("Error Message", "Timeout 504", "send_status"),
        ("Rejected by partner", "Y", "ack_status"),
        ("Failed validation", "Schema", "send_status"),
        ("Overleden", "Y", "fatal"),
        ("Date of Death", "2026-05-30", "fatal"),
        ("Event PT", "Sudden death", "fatal"),
        ("SAE Flag", "Y", "criterion"),
        ("Partner confirmed", "Y", "ack_status"),
        ("Confirmed on", "2026-06-14", "ack_date"),
        ("Actual Transmission Date", "2026-06-20", "date"),
        ("Datum ontvangst", "2026-05-01", "day0"),
    ],
)
def test_a_column_that_could_change_the_answer_is_asked_about_once(heading, value, likeliest):
    table = beside({heading: value})
    assert asked(table) == [likeliest]
    assert assemble(listings_of(table), EXTENDED).questions
    assert not asked(table, replies={heading or "column 7": "ignore"})


@pytest.mark.parametrize(
    ("columns", "reply", "field", "value"),
    [
        ({"Xyz": "Failed"}, "send_status", "unsent", "FAILED"),
        ({"Overleden": "Y"}, "fatal", "seriousness", "FATAL"),
        ({"Date of Death": "2026-05-30"}, "fatal", "seriousness", "FATAL"),
        ({"Event PT": "Sudden death"}, "fatal", "seriousness", "FATAL"),
        ({"Datum ontvangst": "2026-05-01"}, "day0", "day0", date(2026, 5, 1)),
    ],
)
def test_a_reply_makes_the_column_count(columns, reply, field, value):
    replies = dict.fromkeys(columns, reply)
    assert getattr(rows_of(beside(columns), replies=replies)[0], field) == value
    assert not asked(beside(columns), replies=replies)
    assert rows_of([HEADER, MILD], replies=replies)


def test_columns_that_cannot_change_the_answer_are_listed_and_not_asked_about():
    columns = {
        "Primary Event": "Renal failure",
        "Listedness": "Unlisted",
        "Expedited?": "Y",
        "Due Date": "2026-06-16",
        "Central Receipt Date": "2026-06-02",
        "Onset": "2026-05-01",
        "MDN Date": "2026-06-14",
        "Workflow State": "Closed",
        "Medically Confirmed": "Y",
        "Non-Serious Listed": "Yes",
        "Submitted By": "desk",
        "Comments": "with cover letter",
    }
    (listing,) = read(beside(columns))
    assert [column.heading for column in listing.unread_columns] == list(columns)
    assert not listing.questions


def test_a_rejection_in_a_second_column_of_acknowledgements_is_asked_about():
    header = ["Reference", "ACK Date", "Status", "Acknowledgement Code"]
    table = [header, ["A-1", "2026-06-03", "Accepted", "CR"]]
    assert asked(table, Block.ACKS) == ["status"]
    assert not rows_of(table, Block.ACKS, replies={header[-1]: "status"})[0].accepted


def test_acknowledgements_on_the_sent_row_are_a_listing_in_which_blank_is_none_yet():
    answers = [["2026-06-06", "Accepted"], ["2026-06-14", "Rejected"], ["", ""]]
    table = [[*HEADER, "ACK Date", "ACK Status"], *map(list.__add__, ROWS, answers)]
    sent, acks = read(table, "sent-with-acknowledgements.csv")
    assert (len(sent.entries), acks.block, acks.part_of) == (3, "acks", "outbound")
    assert [(e.row.reference, e.row.version, e.row.accepted) for e in acks.entries] == [
        (ROWS[0][0], "INITIAL", True),
        (ROWS[1][0], "FU1", False),
    ]
    assert rows_of(table, Block.ACKS) == [entry.row for entry in acks.entries]
    assert listings_from_json(listings_to_json([sent, acks])) == (sent, acks)


def test_an_acknowledgement_date_with_a_blank_status_is_refused():
    assert "line 2, ACK Status" in errors_of(beside({"ACK Date": "2026-06-14", "ACK Status": ""}))


def test_a_rejection_in_the_send_status_is_not_lost():
    _, acks = read(beside({"Report Status": "E2B ACK Rejected", "ACK Date": "2026-06-14"}))
    assert [entry.row.accepted for entry in acks.entries] == [False]


def test_an_import_date_is_a_log_row_which_the_log_itself_outranks():
    header = [*RECEIVED, "Case # Imported As", "Date Imported/Rejected"]
    imports = [["L-1", "2026-06-06"], ["L-2", "2026-06-14"], ["", "2026-06-13"]]
    received = read([header, *map(list.__add__, ROWS, imports)])
    log = read([["Partner Ref", "Version", "Date Logged"], [ROWS[0][0], "I", "2026-06-09"]])
    rows = assemble(received + log, EXTENDED).blocks[Block.LOG]
    assert {row.reference: row.date.day for row in rows} == {ROWS[0][0]: 9, ROWS[1][0]: 14}


def test_a_gateway_log_keeps_only_the_acknowledgements_that_came_in():
    table = [
        ["Direction", "From", "Document Type", "Safety Report ID", "Timestamp", "Ack Code"],
        ["Outbound", "Acme", "ichicsr", "GB-1001", "2026-10-05 10:00", ""],
        ["Inbound", "Medilat SA", "MDN", "", "2026-10-05 10:01", ""],
        ["Inbound", "Medilat SA", "MDN", "GB-1002", "2026-10-05 10:01", "MDN"],
        ["Inbound", "Medilat SA", "ichicsrack", "GB-1001", "2026-10-05 12:00", "01"],
        ["Outbound", "Acme", "ichicsrack", "MX-7001", "2026-10-05 12:00", "01"],
    ]
    (listing,) = read(table, parties=PARTIES)
    assert [(e.partner, e.row.reference) for e in listing.entries] == [("Medilat SA", "GB-1001")]
    assert [rows.lines for rows in listing.set_aside] == [(2,), (3, 4), (6,)]
    assert (listing.account.set_aside, listing.account.layout, listing.questions) == (4, 1, ())
    assert sum("delivery receipt" in problem.message for problem in listing.problems) == 1


def test_the_sections_of_a_partners_form_are_its_two_listings():
    sent, received = read(FORM, parties=PARTIES)
    assert (sent.block, received.block) == ("partner-sent", "partner-received")
    assert (sent.whose, sent.named_partner) == ("partner", "Medilat SA")
    assert (sent.entries[0].row.case, sent.entries[0].row.other_case) == (
        "ML/26/041",
        "2026MX000601",
    )
    assert received.entries[0].row.lacks == ("seriousness", "day0")
    assert sum(each.account.read + each.account.layout for each in (sent, received)) == len(FORM)


def test_one_section_takes_the_order_of_its_dates_from_another():
    assert rows_of(FORM, Block.PARTNER_RECEIVED)[0].date == date(2026, 10, 9)


@pytest.mark.parametrize(
    ("title", "said", "whose", "block"),
    [
        ("Cases sent", None, None, "outbound"),
        ("Cases sent", "partner", "partner", "partner-sent"),
        ("Cases sent to Medilat", None, "ours", "outbound"),
        ("Cases sent to Acme", None, "partner", "partner-sent"),
        ("Von Medilat an Acme gesendete Fälle", None, "partner", "partner-sent"),
    ],
)
def test_whose_file_it_is_comes_from_a_person_or_its_title(title, said, whose, block):
    parties = Parties(ours=PARTIES.ours, partners=PARTIES.partners, whose=said)
    (listing,) = read([[title], HEADER, *ROWS], parties=parties)
    assert (listing.whose, listing.block) == (whose, block)


@pytest.mark.parametrize(("heading", "whose"), [("Destination", "ours"), ("Partner", None)])
def test_one_partners_name_in_a_column_need_not_make_the_file_ours(heading, whose):
    (listing,) = read(beside({heading: "Medilat SA"}), parties=PARTIES)
    assert listing.whose == whose


def test_a_line_to_sign_is_no_empty_section():
    table = [["Cases sent"], HEADER, *ROWS, ["Received by"]]
    assert [listing.block for listing in read(table)] == ["outbound"]


def test_sections_that_go_opposite_ways_are_never_one_listing():
    table = [["Sent by Orla to Vika"], HEADER, ROWS[0], ["Sent by Vika to Orla"], HEADER, MILD]
    assert "went the other way" in errors_of(table)


@pytest.mark.parametrize(
    "table",
    [
        [[*HEADER, "Direction"], [*ROWS[0], "Outbound"], [*MILD, "Inbound"]],
        [HEADER, ["Outbound cases"], ROWS[0], ["Inbound cases"], MILD],
    ],
)
def test_one_table_with_both_directions_is_two_listings(table):
    listings = read(table)
    assert [(each.block, len(each.entries)) for each in listings] == [
        ("outbound", 1),
        ("inbound", 1),
    ]
    assert sum(each.account.read + each.account.layout for each in listings) == len(table)


@pytest.mark.parametrize(
    ("titles", "days"),
    [
        ([["Period: 01-OCT-2026 to 31-OCT-2026"], ["Run Date: 03-Nov-2026"]], 31),
        ([["From Date:", "2026-10-01"], ["To Date:", "2026-10-15"]], 15),
        ([["Zeitraum: 01.10.2026-31.10.2026"]], 31),
        ([["Period: 01/10/2026 - 30/10/2026"]], 30),
        ([["Reconciliation, October 2026"]], 31),
        ([["Period: 1 to 15 October 2026"]], None),
        ([["Printed in October 2026"]], None),
    ],
)
def test_a_title_may_state_the_period(titles, days):
    (listing,) = read([*titles, HEADER, *ROWS])
    assert listing.period == (days and (date(2026, 10, 1), date(2026, 10, days)))


def test_a_follow_up_with_no_number_needs_the_extended_procedure():
    table = with_cell("Version", "Follow-up")
    assert rows_of(table)[0].version == "FU"
    with pytest.raises(BadInputError, match="line 2: has no numbered version"):
        assemble(listings_of(table), BASE)


def test_a_follow_up_takes_its_number_from_a_second_column():
    header = ["Case", "Initial/Follow-up", *HEADER[2:], "FU #"]
    table = [header, [*ROWS[0], ""], [MILD[0], "Follow-up", *MILD[2:], "1"]]
    assert cells_of(table) == ROWS[:2]


def test_lines_that_differ_only_in_their_reaction_are_one_report_as_serious_as_the_worst():
    header = [*HEADER, "Event PT", "Event Outcome"]
    table = [header, [*MILD, "Rash", ""], [*MILD, "Sepsis", "Fatal"], [""] * 6 + ["Fever", ""]]
    (listing,) = read(table)
    assert [entry.row.seriousness for entry in listing.entries] == ["FATAL"]
    assert listing.account.joined == 2


def test_a_report_whose_reactions_come_twice_is_still_a_duplicate():
    assert len(rows_of([[*HEADER, "Event PT"], *[[*MILD, "Rash"], [*MILD, "Fever"]] * 2])) == 2


def test_a_band_gives_its_value_to_the_rows_under_it():
    header, first, second, third = ([*row[:2], *row[3:]] for row in (HEADER, *ROWS))
    table = [["Product: PRD-1"], header, first, ["Product:", "PRD-2"], second, ["Subtotal", "1"]]
    assert cells_of([*table, ["Product: PRD-1"], header, third]) == ROWS
    assert "line 2, Product: is blank" in errors_of([header, first, ["Product: PRD-2"], second])
    assert "no column gives the product" in errors_of([["Product: All"], header, first])


def test_a_struck_row_counts_with_a_warning():
    def strike(book, sheet):
        sheet.write_row(2, 0, MILD, book.add_format({"font_strikeout": True}))

    data = xlsx_file([HEADER, *ROWS], strike)
    assert cells_of(data) == ROWS
    assert "row 3: is struck through" in warnings_of(data)


def test_a_person_can_correct_a_cell_or_set_a_row_aside():
    table = with_cell("Day 0", "soon")
    corrections = [
        Correction("", 2, Field.DAY0, "2026-06-03"),
        Correction("", 3, None, reason="a test"),
    ]
    (listing,) = read(table, corrections=corrections)
    assert ([entry.line for entry in listing.entries], listing.errors) == ([2, 4], [])
    assert listing.set_aside[0].reason.endswith("a test")
    *_, lost = read_listings(csv_file(table), "a.csv", corrections=[Correction("", 9, None)])
    assert "no such cell" in lost.errors[0].message
