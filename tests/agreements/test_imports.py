import pytest

from agreements.contract.pack_terms import write_terms
from agreements.contract.procedures import BASE, EXTENDED
from agreements.contract.terms import Window
from agreements.models import AgreementVersion, Partner
from agreements.services.imports import import_agreements
from agreements.services.partners import create_partner
from cxr_site.files.problems import BadInputError
from reconcile.formats.pack_writer import write_pack
from tests.builders import pack, terms

pytestmark = pytest.mark.usefixtures("tenant")

HEADINGS = (
    "Partner,Procedure,Agreement,Version,Effective,Schedule A,Serious,Non-serious,"
    "Acknowledgement,Intake logging,Amendments"
)
BASE_ROW = (
    'PTR-7,PXR-2026,XA-1,1,2026-01-01,"PRD-1, PRD-2",5 calendar days,30 calendar days,'
    "2 calendar days,3 calendar days,"
)
EXTENDED_ROW = (
    'PTR-8,,XA-2,1,01-Mar-2026,PRD-1,"3 business days, at most 4 calendar days",30 calendar days,'
    "not required,3 calendar days,AMD-01 ADD PRD-3 effective 2026-06-10"
)


def table(*lines):
    return "\n".join(lines or (HEADINGS, BASE_ROW, EXTENDED_ROW)) + "\n"


def causes(text, by, **options):
    with pytest.raises(BadInputError) as refusal:
        import_agreements(text.encode(), "a.csv", by=by, **options)
    assert not AgreementVersion.objects.exists()
    return [str(problem) for problem in refusal.value.problems]


@pytest.mark.parametrize(
    "data",
    [
        table().encode(),
        table().replace("\n", "\r\n").encode("utf-8-sig"),
        table().encode("utf-16"),
        table().replace(",", ";").replace("days; at", "days, at").encode(),
        table("sep=,", HEADINGS.upper(), "", BASE_ROW, ",,,", EXTENDED_ROW).encode(),
        table().replace("-", "\u2011").replace(" days", "\u00a0days").encode(),
    ],
    ids=["plain", "excel", "utf-16", "semicolons", "untidy", "typographic"],
)
def test_a_table_makes_its_partners_and_versions_however_it_was_saved(system, data):
    first, second = import_agreements(data, "a.csv", by=system)
    assert (first.partner.procedure, second.partner.procedure) == (BASE, EXTENDED)
    assert first.as_terms() == terms()
    extended = second.as_terms()
    assert (extended.serious, extended.acknowledgement) == (Window(3, True, 4), None)
    assert [amendment.product for amendment in extended.amendments] == ["PRD-3"]


def test_the_same_table_twice_records_nothing_new(system):
    once = import_agreements(table().encode(), "a.csv", by=system)
    assert import_agreements(table().encode(), "a.csv", by=system) == once


def test_every_bad_cell_is_named_by_file_line_and_column(system):
    bad = BASE_ROW.replace("2026-01-01", "2026-02-30").replace("5 calendar days", "5")
    assert causes(table(HEADINGS, EXTENDED_ROW, bad), system) == [
        "a.csv, line 3, effective: '2026-02-30' is not a date",
        "a.csv, line 3, serious: say which days: '5 calendar days' or '5 business days'",
    ]


def test_a_refused_row_takes_the_good_rows_and_their_partners_with_it(system):
    bad = EXTENDED_ROW.replace("PTR-8,", "PTR-8,PXR-2026")
    (cause,) = causes(table(HEADINGS, BASE_ROW, bad), system)
    assert cause.startswith("a.csv, line 3: PTR-8 follows PXR-2026, and only PXR-2026E knows")
    assert not Partner.objects.exists()


def test_a_blank_acknowledgement_is_not_taken_for_not_required(system):
    bad = EXTENDED_ROW.replace("not required", "")
    assert causes(table(HEADINGS, bad), system) == ["a.csv, line 2, acknowledgement: is empty"]


def test_a_misspelt_heading_is_refused_not_passed_over(system):
    (cause,) = causes(table(f"{HEADINGS},Fatl", f"{BASE_ROW},1 calendar day"), system)
    assert cause.startswith("a.csv, line 1: 'Fatl' is not a heading")


def test_a_row_that_was_cut_short_is_refused(system):
    (cause,) = causes(table(HEADINGS, EXTENDED_ROW.rpartition(",")[0]), system)
    assert cause.startswith("a.csv, line 2: has 10 cells for 11 headings")


def test_section_1_is_recorded_for_the_chosen_partner(system):
    partner = create_partner(code="PTR-7", by=system)
    (version,) = import_agreements(write_terms(terms()).encode(), "a", by=system, partner=partner)
    assert (version.partner, version.as_terms()) == (partner, terms())


def test_section_1_with_no_partner_is_refused(system):
    assert causes(write_terms(terms()), system) == [
        "a.csv: No partner is named here, so choose one."
    ]


def test_a_whole_pack_names_its_own_partner(system):
    (version,) = import_agreements(write_pack(pack()).encode(), "june.txt", by=system)
    assert (version.partner.code, version.partner.procedure) == ("PTR-7", BASE)


def test_one_partners_agreement_is_not_filed_under_another(system):
    other = create_partner(code="PTR-9", by=system)
    (cause,) = causes(table(HEADINGS, BASE_ROW), system, partner=other)
    assert "with PTR-7, not with PTR-9" in cause
