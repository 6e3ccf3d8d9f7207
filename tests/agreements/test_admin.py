import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from agreements.contract.pack_terms import write_terms
from agreements.contract.procedures import BASE
from agreements.contract.terms import Action, Amendment, Window, WindowName
from agreements.models import AgreementVersion, Partner, Product
from agreements.on_file import terms_on_file
from agreements.services.partners import create_partner
from agreements.services.versions import record_terms
from cxr_site.audit.models import Event
from cxr_site.tenancy.scope import tenant_scope
from tests.builders import june, terms

TYPED = {
    "reference": "XA-1",
    "version": "1",
    "effective": "2026-01-01",
    "products": "PRD-1, PRD-2",
    "serious_days": "5",
    "non_serious_days": "30",
    "acknowledgement_days": "2",
    "logging_days": "3",
    "fatal_kind": "calendar",
}


def url(page, *row):
    return reverse(f"admin:agreements_{page}", args=[one.pk for one in row])


@pytest.fixture
def partner(tenant, system):
    return create_partner(code="PTR-7", by=system)


@pytest.fixture
def browser(client_for, owner):
    return client_for(owner)


@pytest.fixture
def used(partner, system):
    version = record_terms(partner, terms(), by=system)
    terms_on_file(partner, june(1), june(30)).mark_used()
    return version


def test_a_partner_added_in_the_admin_is_audited_once(browser):
    typed = {"code": "PTR-7", "procedure": BASE, "cadence": "monthly", "as_at_offset": 3}
    browser.post(url("partner_add"), typed | {"required_inputs": ["outbound", "acks"]})
    assert Partner.objects.get().required_inputs == ["outbound", "acks"]
    events = Event.objects.about(Partner.objects.get())
    assert [(e.action, e.actor) for e in events] == [("partner.created", "owner@example.com")]


def test_synonyms_are_typed_one_a_line(browser):
    browser.post(url("product_add"), {"code": "PRD-1", "synonyms": "Examplol, oral\r\n\r\nEX-100"})
    assert Product.objects.get().synonyms == ["Examplol, oral", "EX-100"]


def test_extended_terms_can_be_typed_in(browser, partner):
    typed = TYPED | {
        "partner": partner.pk,
        "serious_kind": "business",
        "serious_cap": "6",
        "acknowledgement_days": "",
        "calendar": "gb-eng",
        "outbound_countries": "us, ca",
        "amendments": "AMD-02 WINDOW serious 2 calendar days effective 2026-06-15",
    }
    assert browser.post(url("agreementversion_add"), typed).status_code == 302
    assert AgreementVersion.objects.get().as_terms() == terms(
        serious=Window(5, True, 6),
        acknowledgement=None,
        calendar="GB-ENG",
        outbound_countries=("US", "CA"),
        amendments=(
            Amendment("AMD-02", Action.WINDOW, june(15), "", WindowName.SERIOUS, Window(2)),
        ),
    )


def test_a_services_refusal_shows_on_the_form_and_keeps_what_was_typed(browser, system):
    base = create_partner(code="PTR-8", procedure=BASE, by=system)
    page = browser.post(url("agreementversion_add"), TYPED | {"partner": base.pk, "fatal_days": 1})
    assert "only PXR-2026E knows the fatal window" in page.text
    assert 'value="PRD-1, PRD-2"' in page.text
    assert not AgreementVersion.objects.exists()


def test_another_tenants_partner_cannot_be_chosen(browser, other_tenant, system):
    with tenant_scope(other_tenant):
        theirs = create_partner(code="PTR-9", by=system)
    page = browser.post(url("agreementversion_add"), TYPED | {"partner": theirs.pk})
    assert "Select a valid choice" in page.text


def test_saving_a_used_version_makes_a_new_revision(browser, used):
    assert "records a new revision" in browser.get(url("agreementversion_change", used)).text
    browser.post(url("agreementversion_change", used), TYPED | {"serious_days": "9"})
    old, new = AgreementVersion.objects.all()
    assert (old.as_terms(), new.as_terms()) == (terms(), terms(serious=Window(9)))


def test_a_used_version_cannot_be_deleted(browser, used):
    assert browser.post(url("agreementversion_delete", used), {"post": "yes"}).status_code == 403


def test_an_amendment_has_a_page_of_its_own(browser, used):
    typed = {"reference": "AMD-01", "action": "ADD", "effective": "2026-06-10", "product": "PRD-3"}
    page = browser.post(url("agreementversion_amend", used), typed, follow=True)
    assert "AMD-01 is recorded in XA-1 version 1, revision 2." in page.text


def test_an_analyst_reads_an_agreement_but_cannot_change_it(client_for, analyst, used):
    browser = client_for(analyst)
    page = browser.get(url("agreementversion_change", used))
    assert "sent within 5 calendar days of day 0" in page.text
    assert "Record an amendment" not in page.text
    assert browser.post(url("agreementversion_change", used), TYPED).status_code == 403
    assert browser.get(url("agreementversion_amend", used)).status_code == 403


def test_an_uploaded_agreement_is_recorded(browser, partner):
    file = SimpleUploadedFile("xa-1.txt", write_terms(terms()).encode())
    browser.post(url("agreementversion_import_file"), {"file": file, "partner": partner.pk})
    assert partner.agreements.get().as_terms() == terms()


def test_a_refused_upload_shows_file_line_and_cause_as_text(browser, partner):
    file = SimpleUploadedFile("xa-1.txt", f"{write_terms(terms())}\n<b>bold</b>".encode())
    page = browser.post(url("agreementversion_import_file"), {"file": file, "partner": partner.pk})
    assert "xa-1.txt, line 9" in page.text
    assert "<b>bold" not in page.text
