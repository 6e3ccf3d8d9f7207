from dataclasses import replace
from datetime import date

import pytest
from django.core.exceptions import ValidationError

from agreements.combining import as_amended, combine
from agreements.contract.number_rules import NumberRule
from agreements.contract.pack_windows import parse_window
from agreements.contract.procedures import BASE
from agreements.contract.terms import Action, Amendment, LimitedWindow, Window, WindowName
from agreements.models import AgreementVersion, Partner
from agreements.on_file import known_products, synonyms
from agreements.services.imports import import_agreements
from agreements.services.partners import add_number_rule, create_partner
from agreements.services.products import name_product
from agreements.services.versions import record_terms, revise_version
from tests.builders import june, terms
from tests.reconcile.services.kit import BY, partner_on_file

pytestmark = pytest.mark.usefixtures("tenant")

STUDY = LimitedWindow(WindowName.SERIOUS, Window(3), "study")


def test_a_table_can_hold_limited_windows_and_an_amendment_with_several_changes():
    table = (
        "partner,agreement,schedule A,serious,non-serious,acknowledgement,intake logging,"
        "limited windows,amendments\n"
        "P1,XA-1,PRD-1,5 calendar days,by day 15 of the following month,not required,"
        "3 calendar days,serious for study reports: 3 calendar days,"
        "AMD-1 ADD PRD-2 effective 2026-06-01; "
        "AMD-1 WINDOW serious 7 calendar days effective 2026-06-01\n"
    )
    (version,) = import_agreements(table.encode(), "agreements.csv", by=BY)
    read = as_amended(version.as_terms(), june(1))
    assert (read.products, read.serious) == (("PRD-1", "PRD-2"), Window(7))
    assert (read.limited_windows, read.non_serious) == ((STUDY,), Window(15, following="month"))


@pytest.mark.parametrize(("before", "after"), [((), (STUDY,)), ((STUDY,), ())])
def test_a_limited_window_holds_only_under_its_own_version(before, after):
    versions = terms(limited_windows=before), terms(limited_windows=after, effective=june(15))
    joined = combine(versions, extended=True).terms
    assert [as_amended(joined, june(day)).limited_windows for day in (14, 15)] == [before, after]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"effective": None}, "it would come before XA-1"),
        ({"calendar": "GB"}, "GB-ENG, GB-SCT"),
        (
            {"amendments": (Amendment("AMD-1", Action.REMOVE, june(1), "PRD-22"),)},
            "AMD-1 removes PRD-22, which is not on schedule A on 1 Jun 2026",
        ),
    ],
)
def test_a_version_that_cannot_be_meant_is_refused(changes, cause):
    partner = partner_on_file()
    with pytest.raises(ValidationError, match=cause):
        record_terms(partner, replace(terms(effective=date(2026, 3, 1)), **changes), by=BY)
    assert partner.agreements.count() == 1


def test_a_calendar_on_file_with_no_region_does_not_stop_another_correction():
    version = partner_on_file().agreements.get()
    AgreementVersion.objects.update(calendar="GB")
    assert revise_version(version, by=BY, version="2").calendar == "GB"


def test_what_a_printed_name_is_gets_remembered():
    partner_on_file()
    for printed, code in (
        ("Zelvo", "PRD-1"),
        ("Zlv", "PRD-1"),
        ("Other, Plus", None),
        ("Zlv", "PRD-1"),
    ):
        name_product(printed, code, by=BY)
    assert set(synonyms()) == {("Zelvo", "PRD-1"), ("Zlv", "PRD-1"), ("Other, Plus", "Other Plus")}
    assert known_products() == ("Other Plus", "PRD-1", "PRD-2")


def test_a_number_rule_is_kept_once_and_needs_the_extended_procedure():
    rule, partner = NumberRule("GB-ACME-"), partner_on_file()
    add_number_rule(partner, rule, by=BY)
    assert add_number_rule(partner, rule, by=BY).rules_for_numbers == (rule,)
    with pytest.raises(ValidationError, match="Only PXR-2026E"):
        add_number_rule(create_partner(by=BY, code="OLD", procedure=BASE), rule, by=BY)


def test_a_repeated_code_is_refused_without_naming_a_constraint(tenant):
    partner_on_file()
    with pytest.raises(ValidationError, match="already a partner with this code"):
        Partner(tenant=tenant, code="ptr-7").validate_constraints()


@pytest.mark.parametrize("day", [0, 32])
def test_a_day_that_no_month_has_is_refused(day):
    with pytest.raises(ValueError, match="from 1 to 31"):
        parse_window(f"by day {day} of the following month")
