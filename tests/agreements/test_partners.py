import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from agreements.contract.procedures import BASE, EXTENDED
from agreements.services.closed_days import create_closed_day
from agreements.services.partners import (
    change_partner,
    create_partner,
    delete_partner,
    find_partner,
)
from agreements.services.products import create_product
from agreements.services.versions import record_terms
from cxr_site.audit.models import Event
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import tenant_scope
from tests.builders import june, terms

pytestmark = pytest.mark.usefixtures("tenant")


def test_a_new_partner_follows_the_extended_procedure_monthly(system):
    partner = create_partner(code="PTR-7", by=system)
    assert (partner.procedure, partner.cadence) == (EXTENDED, "monthly")


def test_another_spelling_of_a_code_is_the_same_partner(system):
    partner = create_partner(code="PTR-7", by=system)
    assert find_partner("ptr 7") == partner
    with pytest.raises(ValidationError, match="already a partner PTR-7"):
        create_partner(code="ptr7", by=system)


def test_two_tenants_may_use_one_code(system, other_tenant):
    ours = create_partner(code="PTR-7", by=system)
    with tenant_scope(other_tenant):
        assert create_partner(code="PTR-7", by=system) != ours


def test_a_change_is_audited_with_before_after_and_why(system):
    partner = create_partner(code="PTR-7", by=system)
    change_partner(partner, by=system, reason="new contract", cadence="quarterly", active=True)
    event = Event.objects.first()
    assert (event.action, event.reason) == ("partner.changed", "new contract")
    assert (event.before, event.after) == ({"cadence": "monthly"}, {"cadence": "quarterly"})


def test_an_analyst_cannot_change_the_procedure(analyst):
    by = Actor.for_user(analyst)
    partner = create_partner(code="PTR-7", by=by)
    with pytest.raises(PermissionDenied):
        change_partner(partner, by=by, procedure=BASE)


def test_the_base_procedure_cannot_require_the_partners_listings(system):
    with pytest.raises(ValidationError, match="Only PXR-2026E reads eligible"):
        create_partner(code="PTR-7", procedure=BASE, required_inputs=["eligible"], by=system)


def test_a_partner_with_an_agreement_stays_and_no_deletion_is_audited(system):
    partner = create_partner(code="PTR-7", by=system)
    record_terms(partner, terms(), by=system)
    with pytest.raises(ValidationError, match="records of its own"):
        delete_partner(partner, by=system)
    assert not Event.objects.filter(action="partner.deleted").exists()


def test_one_name_cannot_stand_for_two_products(system):
    create_product(code="PRD-1", synonyms=["Examplol"], by=system)
    with pytest.raises(ValidationError, match="already names the product PRD-1"):
        create_product(code="PRD-2", name="EXAMPLOL", by=system)


def test_a_day_is_closed_once(system):
    create_closed_day(day=june(5), by=system)
    with pytest.raises(ValidationError, match="already a closed day"):
        create_closed_day(day=june(5), by=system)
