import pytest

from agreements.contract.pack_terms import write_terms
from agreements.contract.procedures import BASE, EXTENDED
from agreements.contract.terms import Window
from cxr_site.jobs import queue as jobs
from tests.builders import ack, pack, terms, tx

ADD = {"reference": "AMD-01", "action": "ADD", "effective": "2026-06-10", "product": "PRD-3"}


@pytest.fixture
def version(api, partner):
    return api.list("agreements/")[0]["id"]


@pytest.fixture
def used(api, version):
    api.reconcile(pack(tx(), ack(), procedure=EXTENDED))
    return version


def test_extended_terms_go_in_and_come_out_as_section_1(owner_api, partner, terms_body):
    shorter = {"reference": "AMD-02", "action": "WINDOW", "effective": "2026-08-15"}
    made = owner_api.post(
        "agreements/",
        **terms_body
        | {
            "partner": partner,
            "effective": "2026-07-01",
            "serious": {"days": 3, "business": True, "cap": 4},
            "inbound_fatal": {"days": 1},
            "acknowledgement": None,
            "calendar": "GB-ENG",
            "inbound_countries": ["JP"],
            "amendments": [shorter | {"window_name": "serious", "window": {"days": 2}}],
        },
    )
    text = " ".join(owner_api.get(f"agreements/{made['id']}/text/").decode().split())
    assert "serious sent within 3 business days of day 0, at most 4 calendar days" in text
    assert "inbound fatal sent within 1 calendar day of day 0 acknowledgement not required" in text
    assert "calendar GB-ENG inbound countries JP" in text
    assert "AMD-02 WINDOW serious 2 calendar days effective 2026-08-15" in text


def test_a_misspelt_term_is_refused_not_dropped(owner_api, version):
    refusal = owner_api.patch(f"agreements/{version}/", 400, inbound_serius={"days": 1})
    assert refusal["causes"] == [{"where": "inbound_serius", "message": "There is no such field."}]


def test_a_cause_names_the_nested_field(owner_api, version):
    refusal = owner_api.patch(
        f"agreements/{version}/", 400, serious={"days": -1}, amendments=[ADD, ADD | {"action": "X"}]
    )
    assert [cause["where"] for cause in refusal["causes"]] == [
        "serious.days",
        "amendments.1.action",
    ]


def test_extended_terms_are_refused_for_a_partner_on_the_base_procedure(owner_api, terms_body):
    partner = owner_api.post("partners/", code="PTR-8", procedure=BASE)["id"]
    refusal = owner_api.post("agreements/", 400, partner=partner, **terms_body, calendar="JP")
    assert "only PXR-2026E knows a holiday calendar" in refusal["detail"]


def test_an_unused_version_can_be_corrected_and_deleted(owner_api, version):
    corrected = owner_api.patch(f"agreements/{version}/", serious={"days": 7})
    assert corrected["serious"] == {"days": 7, "business": False, "cap": None}
    owner_api.delete(f"agreements/{version}/")
    assert owner_api.list("agreements/") == []


def test_a_version_that_a_run_has_used_is_neither_edited_nor_deleted(owner_api, used):
    before = owner_api.get(f"agreements/{used}/")
    assert "revise/" in owner_api.patch(f"agreements/{used}/", 409, serious={"days": 9})["detail"]
    owner_api.delete(f"agreements/{used}/", 409)
    assert owner_api.get(f"agreements/{used}/") == before


@pytest.mark.parametrize(
    ("action", "status", "body"), [("revise", 200, {"version": "1a"}), ("amendments", 201, ADD)]
)
def test_a_change_to_a_used_version_is_a_new_revision(owner_api, used, action, status, body):
    before = owner_api.get(f"agreements/{used}/")
    revision = owner_api.post(f"agreements/{used}/{action}/", status, **body)
    assert (revision["replaces"], revision["revision"]) == (used, 2)
    assert owner_api.get(f"agreements/{used}/") == before | {"current": False}
    assert owner_api.list("agreements/?current=true") == [revision]


def test_an_analyst_records_partners_but_no_agreement(api, terms_body):
    partner = api.post("partners/", code="PTR-8")
    assert partner["procedure"] == EXTENDED
    api.post("agreements/", 403, partner=partner["id"], **terms_body)


def test_a_new_partner_is_scheduled_from_this_month_unless_told_otherwise(api, tenant):
    scheduled = api.post("partners/", code="PTR-8")
    assert scheduled["first_cycle_start"] == f"{tenant.today():%Y-%m}-01"
    unscheduled = api.post("partners/", code="PTR-9", first_cycle_start=None)["id"]
    assert api.patch(f"partners/{unscheduled}/", name="Southern")["first_cycle_start"] is None


def test_section_1_can_be_imported(owner_api):
    partner = owner_api.post("partners/", code="PTR-8")["id"]
    (version,) = owner_api.upload("agreements/import/", write_terms(terms()), partner=partner)
    assert (version["partner"], version["products"]) == (partner, ["PRD-1", "PRD-2"])


def test_a_closed_day_moves_a_deadline_and_is_stored_with_the_run(owner_api):
    rows = tx(day0=1, on=3), ack(on=3)
    one_day = terms(serious=Window(1, business=True))
    late = owner_api.reconcile(pack(*rows, procedure=EXTENDED, terms=one_day))
    owner_api.post("closed-days/", day="2026-06-02", name="Stocktaking")
    again = owner_api.post(f"cycles/{late['cycle']}/run/", 202)["id"]
    jobs.work_pending()
    assert (late["verdict"], owner_api.get(f"runs/{again}/")["verdict"]) == ("LATE", "RECONCILED")
    assert owner_api.get(f"runs/{again}/input/")["holidays"] == ["2026-06-02"]


def test_a_synonym_brings_a_product_into_scope(api):
    product = api.post("products/", code="PRD-1")["id"]
    api.patch(f"products/{product}/", synonyms=["Examplol"])
    assert api.reconcile(pack(tx(products=("Examplol",)), ack()))["verdict"] == "RECONCILED"
