"""Headings and titles in the manner of other safety databases, and of partners' own forms."""

from email.message import EmailMessage

import pytest

from agreements.contract.procedures import Block
from reconcile.engine.numbering import Numbering
from reconcile.engine.records import Seriousness
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.files import read_listings
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.sides import Parties
from reconcile.services.intake.replies import stem_of
from tests.listing_files import csv_file

PARTIES = Parties(ours=("Acme Pharma",), partners=("Medilat SA", "Laboratoires Duval"))
CASE = {
    "Case Number": "C-1001",
    "Version": "Initial",
    "Product": "Cardexa",
    "Serious": "Yes",
    "Day 0": "2026-10-01",
    "Transmission Date": "2026-10-05",
}
RECEIPT = {**CASE, "Transmission Date": None, "Date Received": "2026-10-05"}


def file_of(columns, titles=()):
    given = {heading: cell for heading, cell in columns.items() if cell is not None}
    return csv_file([*([title] for title in titles), list(given), list(given.values())])


def read(columns, titles=(), name="a.csv", mapping=None):
    listings = read_listings(file_of(columns, titles), name, None, mapping, PARTIES)
    return next(each for each in listings if each.block)


def row_of(columns, **more):
    (entry,) = read(columns, **more).entries
    return entry.row


@pytest.mark.parametrize(
    ("criteria", "tier"), [("Life threatening", Seriousness.FATAL), ("", Seriousness.SERIOUS)]
)
def test_seriousness_beside_serious_gives_the_criteria(criteria, tier):
    row = row_of(CASE | {"Seriousness": criteria})
    assert (row.seriousness, row.fatal_unknown) == (tier, False)


@pytest.mark.parametrize(
    ("chosen", "other", "cell", "asked"),
    [
        ({Field.SEND_STATUS: "Report Status"}, "Gateway Status", "Failed", True),
        ({Field.SEND_STATUS: "Report Status"}, "Gateway Status", "Delivered", False),
        ({Field.SERIOUSNESS: "Case Serious"}, "Serious", "Yes", True),
    ],
)
def test_choosing_one_column_does_not_hide_worse_news_in_another(chosen, other, cell, asked):
    columns = CASE | {"Serious": None, "Case Serious": "No", "Report Status": "Sent", other: cell}
    listing = read(columns, mapping=ListingMapping(columns=chosen))
    assert [question.heading for question in listing.open_questions] == [other] * asked


def test_who_exported_a_file_did_not_send_its_cases():
    listing = read(CASE, ["Exported by Acme PV on 1 Nov 2026"], name="Inbound transmissions.csv")
    assert listing.block is Block.INBOUND


@pytest.mark.parametrize(
    "titles",
    [
        ["ICSRs sent to Acme Pharma", "Reporting period: October 2026"],
        ["Casos enviados a Acme"],
        ["Cas transmis à Acme"],
        ["An Acme gesendete Fälle"],
        ["From: Medilat SA", "To: Acme Pharma"],
    ],
)
def test_a_list_of_cases_sent_to_us_is_the_partners(titles):
    listing = read(CASE, titles)
    assert (listing.block, listing.whose) == (Block.PARTNER_SENT, "partner")


def test_a_foreign_heading_may_name_whose_number_it_is():
    columns = {"Nº de caso Acme": "C-1001", "Fecha de recepción": "2026-10-05"}
    listing = read(columns, ["Casos recibidos de Acme"])
    assert (listing.block, listing.entries[0].row.case) == (Block.PARTNER_RECEIVED, "C-1001")


@pytest.mark.parametrize(
    ("title", "named"), [("Laboratoires Martin", ""), ("Duval", "Laboratoires Duval")]
)
def test_a_word_that_many_companies_share_names_no_partner(title, named):
    assert read(CASE, [title]).named_partner == named


def test_an_attachment_is_about_the_partner_that_signs_its_e_mail():
    message = EmailMessage()
    message["From"], message["To"] = "pv@medilat.example", "pv@acme.example"
    message.set_content("Our list is attached.\n\nDrug safety\nMedilat SA\n")
    message.add_attachment(file_of(CASE), "text", "csv", filename="list.csv")
    listings = read_listings(bytes(message), "a.eml", parties=PARTIES)
    assert [each.named_partner for each in listings if each.block] == ["Medilat SA"]


@pytest.mark.parametrize("heading", ["Sender's Case Number", "Safety Report ID"])
def test_beside_the_senders_number_a_plain_one_is_ours(heading):
    receipt = row_of(RECEIPT | {heading: "ML-2041"})
    assert (receipt.case, receipt.other_case) == ("ML-2041", "C-1001")


def test_our_log_may_give_only_our_own_number_for_a_receipt():
    receipt = row_of(RECEIPT | {"Sender's Case Number": "ML-2041"})
    logged = row_of({"Case Number": "C-1001", "Version": "Initial", "Promoted Date": "2026-10-06"})
    numbering = Numbering([receipt], rules=())
    assert numbering.named_in([logged]) == [numbering.named_by("ML-2041")] != [()]
    assert Numbering([receipt]).named_in([logged]) == [()]


@pytest.mark.parametrize(("heading", "is_read"), [("PREFERRED_PRODUCT_DESC", True), ("Lek", False)])
def test_sent_cases_with_an_odd_product_heading_are_not_acknowledgements(heading, is_read):
    listing = read(CASE | {"Product": None, heading: "Cardexa", "ACK Date": "2026-10-06"})
    assert (listing.block, bool(listing.entries)) == (Block.OUTBOUND, is_read)


def test_follow_up_number_1_is_no_initial_report():
    assert row_of(CASE | {"Version": None, "Follow-up No": "1"}).version == "FU1"


def test_a_files_name_is_known_again_whatever_the_language_of_its_month():
    assert stem_of("Abgleich März 2026.xlsx") == stem_of("Abgleich Oktober 2026.xlsx")


def test_a_tracker_of_cases_e_mailed_is_of_cases_sent():
    columns = CASE | {"Transmission Date": None, "Date e-mailed": "2026-10-05"}
    assert read(columns).block is Block.OUTBOUND


def test_a_list_named_from_partners_asks_for_its_date_and_is_not_taken_for_eligible_cases():
    columns = CASE | {"Transmission Date": None, "Came on": "2026-10-05"}
    listing = read(columns, name="From partners.csv")
    assert (listing.block, bool(listing.errors)) == (Block.INBOUND, True)


def asked(columns, **more):
    return [(each.heading, each.choices[0][0]) for each in read(columns, **more).open_questions]


@pytest.mark.parametrize("name", ["messages.csv", "gateway log.csv"])
def test_a_log_that_tells_acknowledgements_from_other_messages_is_no_intake_log(name):
    columns = {"Case": "C-1001", "Version": "1", "Message Type": "ACK", "Created On": "2026-10-05"}
    assert read(columns, name=name).block is Block.ACKS


def test_a_number_beside_its_e2b_form_is_no_tie():
    row = row_of(CASE | {"UID": "NO-ACME-C-1001"})
    assert (row.case, row.worldwide_id) == ("C-1001", "NO-ACME-C-1001")
    assert read(CASE | {"UID": "NO-ACME-C-1002"}).errors


def test_a_bands_count_is_no_part_of_its_name():
    data = csv_file([list(CASE), ["Destination: Medilat SA (1)"], list(CASE.values())])
    assert read_listings(data, "a.csv")[0].partners == ["Medilat SA"]


@pytest.mark.parametrize(("state", "acks"), [("E2B ACK Accepted", 1), ("Accepted", 0)])
def test_a_send_status_may_tell_of_the_acknowledgement(state, acks):
    _, *others = read_listings(file_of(CASE | {"Report State": state}), "a.csv")
    assert sum(len(each.entries) for each in others) == acks


def test_a_receipt_date_that_never_follows_day_0_may_not_be_the_arrival():
    columns = RECEIPT | {"Date Logged": "2026-10-09", "Created Date": "2026-10-08"}
    assert asked(columns) == []
    assert asked(columns | {"Date Received": "2026-10-01"}) == [("Created Date", "date")]


def test_the_initial_receipt_is_a_follow_ups_day_0_only_on_a_persons_word():
    columns = CASE | {"Day 0": None, "IRD": "2026-03-01"}
    assert asked(columns) == []
    columns |= {"Version": "FU2"}
    assert asked(columns) == [("IRD", "day0")]
    assert asked(columns, mapping=ListingMapping(replies={"IRD": "day0"})) == []
    assert read(columns, mapping=ListingMapping(replies={"IRD": "ignore"})).errors


@pytest.mark.parametrize("number", ["C-1001(2)", "C-1001 (v2.0)"])
def test_a_version_may_stand_after_the_case_number(number):
    row = row_of(CASE | {"Case Number": number, "Version": None})
    assert (row.case, row.version) == ("C-1001", "FU1")


def test_f_under_f_or_lt_is_fatal():
    assert row_of(CASE | {"F/LT": "F"}).seriousness is Seriousness.FATAL


def test_a_gateways_routing_ids_and_kinds_of_message_are_known_by_their_values():
    lines = [["Case", "Time", "Sender Routing ID", "Receiver Routing ID", "Class"]]
    for partner in "MEDPROD", "DUVAL01":
        lines += [["C-1001", "2026-10-05", "ACME", partner, "ICSR"]]
        lines += [["C-1001", "2026-10-05", partner, "ACME", "ACK"]]
    (listing,) = read_listings(csv_file(lines), "a.csv")
    assert [entry.partner for entry in listing.entries] == ["MEDPROD", "DUVAL01"]


def test_cases_with_a_creation_date_are_a_log_and_acknowledge_nothing():
    assert read({"Case": "C-1001", "Version": "1", "Created On": "2026-10-05"}).block is Block.LOG


def test_the_code_of_a_report_outranks_that_of_its_message():
    columns = {"Case": "C-1001", "ACK Date": "2026-10-05", "Transmission ACK Code": "AE"}
    assert row_of(columns | {"Report ACK Code": "CA"}).accepted


def test_cases_sent_whose_day_0_is_not_found_are_not_taken_for_their_acknowledgements():
    listing = read(CASE | {"Day 0": None, "T": "2026-10-01", "ACK Date": "2026-10-06"})
    assert (listing.block, listing.errors[0].field) == (Block.OUTBOUND, Field.DAY0)
