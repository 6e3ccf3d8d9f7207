from dataclasses import replace

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction

from agreements.contract import terms as engine
from agreements.contract.procedures import BASE
from agreements.contract.terms import Action, Window, WindowName
from agreements.models import AgreementVersion, Amendment
from agreements.on_file import terms_on_file
from agreements.services import versions
from agreements.services.partners import change_partner, create_partner
from cxr_site.audit.models import Event
from cxr_site.tenancy.actors import Actor
from tests.builders import june, terms

ADD = engine.Amendment("AMD-01", Action.ADD, june(10), "PRD-3")
SHORTEN = engine.Amendment("AMD-02", Action.WINDOW, june(15), "", WindowName.SERIOUS, Window(2))
EVERY_TERM = terms(
    serious=Window(3, business=True, cap=4),
    fatal=Window(2),
    inbound_serious=Window(6),
    inbound_non_serious=Window(20, business=True),
    inbound_fatal=Window(1),
    acknowledgement=None,
    products=("PRD-1", "Examplol 5 mg, tablets"),
    formats=("XF-2", "NF-1"),
    calendar="GB-ENG",
    outbound_countries=("US", "CA"),
    inbound_countries=("JP",),
    amendments=(ADD, SHORTEN),
)


@pytest.fixture
def partner(tenant, system):
    return create_partner(code="PTR-7", by=system)


@pytest.fixture
def used(partner, system):
    version = versions.record_terms(partner, terms(amendments=(ADD,)), by=system)
    terms_on_file(partner, june(1), june(30)).mark_used()
    return version


def on_file(partner):
    return terms_on_file(partner, june(1), june(30)).terms


def test_every_term_comes_back_as_it_was_recorded(partner, system):
    versions.record_terms(partner, EVERY_TERM, by=system)
    assert on_file(partner) == EVERY_TERM


def test_an_unused_version_is_corrected_in_place_with_before_and_after(partner, system):
    version = versions.record_terms(partner, terms(), by=system)
    corrected = versions.revise_version(version, by=system, reason="typo", products=["PRD-9"])
    event = Event.objects.first()
    assert corrected.pk == version.pk
    assert (event.action, event.reason) == ("agreement.changed", "typo")
    assert (event.before, event.after) == (
        {"products": ["PRD-1", "PRD-2"]},
        {"products": ["PRD-9"]},
    )


def test_a_change_to_a_used_version_is_a_new_revision(used, partner, system):
    revision = versions.revise_version(used, by=system, products=["PRD-9"])
    assert (revision.replaces, revision.revision) == (used, 2)
    assert AgreementVersion.objects.get(pk=used.pk).as_terms() == terms(amendments=(ADD,))
    assert on_file(partner) == terms(products=("PRD-9",), amendments=(ADD,))


def test_an_amendment_to_a_used_version_goes_into_a_new_revision(used, partner, system):
    versions.record_amendment(used, by=system, **versions.fields_from_amendment(SHORTEN))
    assert used.amendments.count() == 1
    assert on_file(partner).amendments == (ADD, SHORTEN)


def test_a_change_that_changes_nothing_makes_no_revision(used, partner, system):
    assert versions.record_terms(partner, terms(amendments=(ADD,)), by=system) == used


def test_a_replaced_revision_cannot_be_revised_again(used, system):
    versions.revise_version(used, by=system, products=["PRD-9"])
    with pytest.raises(ValidationError, match="has been replaced by XA-1 version 1, revision 2"):
        versions.revise_version(used, by=system, products=["PRD-8"])


def test_deleting_an_unused_revision_makes_the_one_before_it_current(used, partner, system):
    versions.delete_version(versions.revise_version(used, by=system, products=[]), by=system)
    assert on_file(partner) == terms(amendments=(ADD,))


def test_a_used_version_cannot_be_deleted(used, system):
    with pytest.raises(ValidationError, match="A run has used"):
        versions.delete_version(used, by=system)


@pytest.mark.parametrize(
    "write",
    [
        lambda: AgreementVersion.objects.update(calendar="JP"),
        lambda: AgreementVersion.objects.update(used_at=None),
        lambda: AgreementVersion.objects.all().delete(),
        lambda: Amendment.objects.update(product="PRD-9"),
        lambda: Amendment.objects.all().delete(),
    ],
)
def test_the_database_itself_refuses_to_change_a_used_version(used, write):
    with pytest.raises(IntegrityError), transaction.atomic():
        write()


def test_two_versions_cannot_take_effect_on_one_day(used, partner, system):
    with pytest.raises(ValidationError, match="already takes effect"):
        versions.record_version(
            partner, by=system, **versions.fields_from_terms(terms(version="2"))
        )
    assert partner.agreements.count() == 1


@pytest.mark.parametrize(
    "extended",
    [
        {"serious": Window(3, business=True)},
        {"fatal": Window(2)},
        {"inbound_serious": Window(2)},
        {"inbound_non_serious": Window(2)},
        {"inbound_fatal": Window(2)},
        {"acknowledgement": None},
        {"calendar": "JP"},
        {"outbound_countries": ("US",)},
        {"inbound_countries": ("US",)},
        {"amendments": (SHORTEN,)},
    ],
)
def test_extended_terms_are_refused_for_a_partner_on_the_base_procedure(tenant, system, extended):
    partner = create_partner(code="PTR-8", procedure=BASE, by=system)
    with pytest.raises(ValidationError, match="only PXR-2026E knows"):
        versions.record_terms(partner, terms(**extended), by=system)
    assert on_file(partner) is None


def test_a_partner_with_extended_terms_cannot_go_back_to_the_base_procedure(partner, system):
    versions.record_terms(partner, EVERY_TERM, by=system)
    with pytest.raises(ValidationError, match="only PXR-2026E knows"):
        change_partner(partner, by=system, procedure=BASE)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"serious": Window(5, cap=4)}, "Only business days can have a cap"),
        ({"serious": Window(-1)}, "whole number from 0"),
        ({"calendar": "Atlantis"}, "not a holiday calendar"),
        ({"outbound_countries": ("Japan",)}, "two-letter country code"),
        ({"products": ("PRD-1", "prd-1")}, "listed twice"),
        ({"products": ("PRD-1\n== 2. OUTBOUND",)}, "not one line"),
        ({"agreement": "Not on file"}, "could not print"),
        ({"amendments": (ADD, ADD)}, "AMD-01 is recorded twice"),
        ({"amendments": (replace(ADD, product=""),)}, "which product to add"),
        ({"amendments": (replace(SHORTEN, window=None),)}, "Give the new window"),
    ],
)
def test_bad_terms_are_refused_with_their_cause(partner, system, change, cause):
    with pytest.raises(ValidationError, match=cause):
        versions.record_terms(partner, terms(**change), by=system)
    assert not AgreementVersion.objects.exists()


def test_only_an_owner_records_an_agreement(partner, approver):
    with pytest.raises(PermissionDenied):
        versions.record_terms(partner, terms(), by=Actor.for_user(approver))
