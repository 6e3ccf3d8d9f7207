import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from agreements.contract.procedures import BASE, EXTENDED, Block
from reconcile.engine.records import Seriousness
from reconcile.formats.listings.assembly import assemble
from reconcile.formats.listings.files import read_listings
from reconcile.formats.listings.storage import listings_to_json
from reconcile.formats.pack_reader import read_pack
from reconcile.formats.pack_writer import write_pack
from tests.builders import CASE, ack, june, pack, reconciled, tx
from tests.e2b_files import (
    PATIENT,
    number_of,
    r2_acknowledgement,
    r2_reports,
    r3_acknowledgement,
    r3_reports,
)
from tests.listing_files import errors_of, listings_of, rows_of, zip_file

SAMPLES = Path(__file__).parents[4] / "shared" / "e2b"
RELEASES = pytest.mark.parametrize("reports", [r2_reports, r3_reports])
REPORT = tx(on=5, day0=3, products=("PRD-1", "PRD-2"), country="JP", worldwide_id="JP-A-1")
# Each transmission, with the day of its acknowledgement and whether that accepts it.
MONTH = [
    (tx(1, "MAH-26-101", on=2), 3, True),
    (tx(2, "MAH-26-101", on=9, version="FU1"), 10, True),
    (tx(3, "MAH-26-101", on=16, version="FU2"), None, None),
    (tx(4, "MAH-26-202", on=12, day0=1), 13, True),
    (tx(5, "MAH-26-202", on=20, version="NULLIFICATION"), 21, True),
    (tx(6, "MAH-26-303", on=14), 15, False),
    (tx(7, "MAH-26-404", on=18, day0=1, seriousness=Seriousness.NON_SERIOUS), 19, True),
    (tx(8, "MAH-26-505", on=22, products=("PRD-9",)), 23, True),
]


def exchange(reports, acknowledgements, procedure=EXTENDED):
    listings = [listing for data in reports for listing in listings_of(data)]
    listings += [listing for data in acknowledgements for listing in listings_of(data, Block.ACKS)]
    return assemble(listings, procedure)


def answers(assembly):
    return [(row.reference, row.version, row.accepted) for row in assembly.blocks[Block.ACKS]]


def without_ids(a_pack):
    """The answer with each row named by its case and version, since E2B rows have made ids."""
    names = {row.id: (row.case, row.version) for row in a_pack.transmissions}
    result = reconciled(a_pack)
    findings = {(names[f.id.split(":")[0]], f.id.split(":")[1], f.days) for f in result.findings}
    return findings, result.verdict, result.gate, len(result.review)


@RELEASES
@pytest.mark.parametrize("seriousness", Seriousness)
def test_a_report_gives_its_exchange_metadata_and_nothing_else(reports, seriousness):
    report = replace(REPORT, seriousness=seriousness)
    (row,) = rows_of(reports([report]))
    assert replace(row, id=report.id) == report
    assert PATIENT not in json.dumps(listings_to_json(listings_of(reports([report]))))


@pytest.mark.parametrize("procedure", [BASE, EXTENDED])
@pytest.mark.parametrize("release", ["R2", "R2 with no version numbers", "R3"])
def test_a_month_of_messages_gives_the_answer_that_its_pack_gives(release, procedure):
    reports, acknowledgements, rows = {}, {}, []
    for number, (sent, day, accepted) in enumerate(MONTH):
        batch, message = f"B{number}", f"message-{sent.case}"
        if release == "R3":
            report = r3_reports([sent], batch, message)
            answer = r3_acknowledgement(
                june(day or 1), batch, [(message, "CA" if accepted else "CR")]
            )
        else:
            report = r2_reports([sent], batch, numbered=release == "R2")
            version = number_of(sent.version) if release == "R2" else ""
            code = "01" if accepted else "02"
            answer = r2_acknowledgement(june(day or 1), batch, [(sent.case, version, code)], code)
        # Named so that the latest file comes first.
        reports[f"{9 - number}.xml"] = report
        rows.append(sent)
        if day:
            acknowledgements[f"{number}.ack"] = answer
            more = {"version": sent.version, "products": sent.products, "accepted": accepted}
            rows.append(ack(number, sent.case, on=day, **more))
    assembly = exchange([zip_file(reports)], [zip_file(acknowledgements)], procedure)
    expected = without_ids(pack(*rows, procedure=procedure))
    assert {kind for _, kind, _ in expected[0]} == {"MISSING", "LATE", "OUT-OF-SCOPE"}
    assert without_ids(assembly.into(pack(procedure=procedure))) == expected
    assert not assembly.warnings


def test_r3_versions_are_ordered_by_the_instant_of_creation_and_keep_their_ids():
    first = r3_reports([tx(on=5)], "B1", created="20260605010000+0900")
    second = r3_reports([tx(on=5)], "B2", created="20260604200000+0000")
    amendment = r3_reports([tx(on=5, version="AMENDMENT")], "B3", created="20260601")
    rows = exchange([second, amendment, first], []).blocks[Block.OUTBOUND]
    assert [row.version for row in rows] == ["FU1", "AMENDMENT", "INITIAL"]
    assert rows[0].id == rows_of(second)[0].id


def test_a_report_sent_again_is_one_version_twice_but_a_copy_of_its_file_counts_once():
    first, again = (r3_reports([tx(on=d, day0=1)], f"B{d}", created="20260602") for d in (2, 6))
    rows = exchange([first, again, first.replace(b"\n", b"\r\n")], []).blocks[Block.OUTBOUND]
    assert [(row.version, row.date) for row in rows] == [("INITIAL", june(2)), ("INITIAL", june(6))]


@pytest.mark.parametrize(
    ("reports", "acknowledgement"),
    [
        (r3_reports, r3_acknowledgement(june(9), "MAY", [(CASE, "CA")])),
        (r2_reports, r2_acknowledgement(june(9), "MAY", [(CASE, "", "01")])),
    ],
    ids=["R3", "R2"],
)
def test_an_answer_to_another_batch_does_not_clear_the_report_that_we_hold(
    reports, acknowledgement
):
    assembly = exchange([reports([tx()], "JUNE")], [acknowledgement])
    assert reconciled(assembly.into(pack())).verdict == "MISSING"
    assert "answers batch MAY" in assembly.warnings[0]


def test_the_report_code_outranks_the_batch_code():
    answer = r3_acknowledgement(june(3), answers=[(CASE, "CA")], code="AE")
    assert answers(exchange([r3_reports([tx()])], [answer])) == [(CASE, "INITIAL", True)]


@pytest.mark.parametrize(
    ("reports", "acknowledgement", "code", "accepted"),
    [
        (r3_reports, r3_acknowledgement, "AR", False),
        (r3_reports, r3_acknowledgement, "AA", True),
        (r2_reports, r2_acknowledgement, "03", False),
        (r2_reports, r2_acknowledgement, "01", True),
    ],
)
def test_an_answer_that_names_only_a_batch_holds_for_its_reports(
    reports, acknowledgement, code, accepted
):
    sent = reports([tx(case="A-1"), tx(case="A-2")])
    assembly = exchange([sent], [acknowledgement(june(3), code=code)])
    assert answers(assembly) == [("A-1", "INITIAL", accepted), ("A-2", "INITIAL", accepted)]


@pytest.mark.parametrize("batch", ["", "UNKNOWN"])
def test_a_rejection_that_names_no_report_is_kept_and_blocks_the_gate(batch):
    accepted = r3_acknowledgement(june(3), answers=[(CASE, "CA")])
    assembly = exchange(
        [r3_reports([tx()])], [accepted, r3_acknowledgement(june(4), batch, code="AR")]
    )
    assert "is a rejection that names no report" in assembly.warnings[0]
    assert reconciled(assembly.into(pack(procedure=EXTENDED))).gate == "BLOCK"


def test_a_message_id_that_several_cases_share_acknowledges_none_of_them():
    sent = r3_reports([tx(case="A-1"), tx(case="A-2")], message="M")
    assembly = exchange([sent], [r3_acknowledgement(june(3), answers=[("M", "CA")])])
    assert len(reconciled(assembly.into(pack())).findings) == 2


def test_r2_acknowledgements_alone_keep_their_version():
    answer = r2_acknowledgement(june(3), answers=[(CASE, 2, "01"), ("A-2", "", "02")], code="02")
    assert answers(exchange([], [answer])) == [(CASE, "FU1", True), ("A-2", "", False)]


@RELEASES
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text: text.replace("UTF-8", "UTF-16").encode(),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: ("\n " + text).encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("?>", "?><!-- <html> -->").encode(),
        lambda text: text.partition("?>")[2].encode(),
    ],
)
def test_a_message_is_read_however_it_was_saved(reports, save):
    data = reports([tx(products=("Crème",))])
    assert rows_of(save(data.decode())) == rows_of(data)


def test_a_comment_does_not_declare_the_encoding():
    data = r3_reports([tx(products=("Crème",))])
    assert rows_of(b"<!-- encoding=latin-1 -->" + data.partition(b"?>")[2]) == rows_of(data)


def test_a_past_drug_is_no_product_even_with_the_id_of_a_suspect_drug():
    past = (
        b'<subjectOf2><organizer><code code="2"/><component><substanceAdministration>'
        b'<id root="drug" extension="0"/><consumable><instanceOfKind><kindOfProduct>'
        b"<name>Past drug</name></kindOfProduct></instanceOfKind></consumable>"
        b"</substanceAdministration></component></organizer></subjectOf2></primaryRole>"
    )
    assert rows_of(r3_reports([tx()]).replace(b"</primaryRole>", past))[0].products == ("PRD-1",)


def test_r2_in_sgml_is_read():
    data = r2_reports([tx(products=("A &amp; Cr&egrave;me",))])
    sgml = data.partition(b"?>")[2].replace(b'lang="en"', b"lang=en").replace(b"&amp;", b"&")
    sgml = sgml.replace(b'SYSTEM "icsr21.dtd"', b'PUBLIC "-//ICHM2//DTD ICH ICSR Vers. 2.1//EN"')
    assert rows_of(sgml.replace(b"serious>", b"SERIOUS>"))[0].products == ("A & Crème",)


def test_a_dtd_is_never_loaded(tmp_path):
    dtd = tmp_path / "icsr.dtd"
    dtd.write_text('<!ENTITY name "PRD-1">')
    data = r2_reports([tx(products=("&name;",))]).replace(b"icsr21.dtd", dtd.as_uri().encode())
    assert "undefined entity" in errors_of(data)


@pytest.mark.parametrize("declaration", ['a "b"', 'a SYSTEM "other.txt"', '% a "b"'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_entity_declaration_is_refused(declaration, encoding):
    text = r2_reports([tx()]).decode().replace('.dtd">', f'.dtd" [<!ENTITY {declaration}>]>')
    assert "declares an XML entity" in errors_of(text.encode(encoding))


def test_xml_nested_beyond_the_limit_is_refused():
    assert "deeper than the limit of 100" in errors_of(b"<ichicsr>" + b"<a>" * 101)


@pytest.mark.parametrize(
    ("reports", "old", "new", "words"),
    [
        (r2_reports, b">20260603<", b">202606<", "receiptdate: '202606' has no day"),
        (r2_reports, b"<serious>1<", b"<serious><", "serious: is absent"),
        (r2_reports, CASE.encode(), b"", "safetyreportid: is absent"),
        (r2_reports, b"zation>1<", b"zation>2<", "no suspect product"),
        (r2_reports, b"</ichicsr>", b"", "cut off"),
        (r3_reports, b'value="20260603"', b'nullFlavor="UNK"', "availabilityTime: is absent"),
        (r3_reports, b'value="true"', b'nullFlavor="UNK"', "does not mean non-serious"),
        (r3_reports, b"2.1.3.1", b"draft", "early drafts"),
        (r3_reports, b"PORR_IN049016UV", b"other", "no reports in it"),
    ],
)
def test_a_report_in_doubt_is_refused_with_its_element(reports, old, new, words):
    assert words in errors_of(reports([REPORT]).replace(old, new))


def test_reports_are_not_read_as_acknowledgements():
    assert "cannot be read as acks" in errors_of(r3_reports([tx()]), Block.ACKS)


def test_reports_need_a_direction_which_their_folder_can_give():
    sent, received = r2_reports([tx()]), r2_reports([tx(case="P-1")])
    assert "outbound or inbound" in read_listings(sent, "1.xml")[0].errors[0].message
    both = zip_file({"inbound/1.xml": received, "outbound/1.xml": sent})
    assert [listing.block for listing in read_listings(both, "j.zip")] == ["inbound", "outbound"]
    assert [row.case for row in rows_of(both, Block.INBOUND)] == ["P-1"]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public sample files are not ours to include")
def test_each_public_sample_gives_its_expected_result():
    for name, expected in json.loads((SAMPLES / "expected.json").read_text()).items():
        data = (SAMPLES / "files" / name).read_bytes()
        if expected["kind"] == "ack":
            read = [
                {"reference": row.reference, "accepted": row.accepted, "date": str(row.date)}
                for row in rows_of(data, Block.ACKS)
            ]
            assert read == expected["acks"]
        else:
            read = [
                {
                    "id": row.case,
                    "serious": row.seriousness is not Seriousness.NON_SERIOUS,
                    "day0": str(row.day0),
                    "sent": str(row.date),
                    "nullified": row.version == "NULLIFICATION",
                }
                for row in rows_of(data)
            ]
            assert read == expected["reports"]


@RELEASES
def test_a_nullification_need_name_no_product_and_takes_those_of_its_case(reports):
    nullified = tx(2, on=9, version="NULLIFICATION", products=())
    (alone,) = rows_of(reports([nullified]))
    assert (alone.version, alone.products) == ("NULLIFICATION", ())
    assert not reconciled(pack(alone, ack(version="NULLIFICATION", on=10))).findings
    assert read_pack(write_pack(pack(alone)).encode(), "a").transmissions[0].products == ()
    assert [row.products for row in rows_of(reports([REPORT, nullified]))] == [REPORT.products] * 2


@RELEASES
def test_a_nullification_need_give_no_seriousness(reports):
    data = reports([tx(version="NULLIFICATION")])
    bare = re.sub(rb"<(serious\w*|outboundRelationship2)\b.*?</\1>", b"", data, flags=re.S)
    assert bare != data
    assert [row.seriousness for row in rows_of(bare)] == ["SERIOUS"]


@pytest.mark.parametrize(("occurred", "country"), [("", "FR"), ("JP", "JP")])
def test_with_no_country_of_occurrence_a_report_has_its_primary_sources(occurred, country):
    def source(priority, code):
        tags = "relatedInvestigation/subjectOf2/controlActEvent/author/assignedEntity"
        xml = f'<code code="{code}"/>'
        for tag in reversed(f"{tags}/assignedPerson/asLocatedEntity/location".split("/")):
            xml = f"<{tag}>{xml}</{tag}>"
        number = f'<priorityNumber value="{priority}"/>'
        return f"<outboundRelationship>{number}{xml}</outboundRelationship>"

    report = [tx(country=occurred)]
    r2 = "<primarysourcecountry>FR</primarysourcecountry><occurcountry>"
    r3 = f"{source(2, 'US')}{source(1, 'FR')}</investigationEvent>"
    files = (
        r2_reports(report).replace(b"<occurcountry>", r2.encode()),
        r3_reports(report).replace(b"</investigationEvent>", r3.encode()),
    )
    assert [rows_of(data)[0].country for data in files] == [country] * 2
