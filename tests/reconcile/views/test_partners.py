from datetime import date

from agreements.contract.number_rules import NumberRule
from agreements.contract.terms import Action, Amendment, Window, WindowName
from agreements.models import Partner
from agreements.services.partners import add_number_rule
from reconcile.services.cycles.lifecycle import change_as_at
from tests.builders import ack, june, terms, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import submit, words

WINDOWS = {"serious_days": 5, "non_serious_days": 30, "logging_days": 3}


def test_a_partner_needs_only_a_code_and_its_agreement_is_told_in_words(client_for, owner):
    browser = client_for(owner)
    page = submit(browser, browser.get("/partners/add/"), "Add the partner", code="PTR-1")
    partner = Partner.objects.get()
    assert partner.required_inputs == ["outbound", "acks", "inbound", "log"]
    typed = WINDOWS | {"reference": "XA-1", "products": "PRD-1, PRD-2", "serious_kind": "business"}
    assert "Now upload" in words(submit(browser, page, "Record", **typed))

    page = browser.get(f"/partners/{partner.pk}/agreement/")
    assert "We send serious cases within 5 business days; and non-serious" in words(page)
    assert "The partner need not acknowledge" in words(page)


def test_a_second_partner_with_the_same_code_is_refused_beside_the_field(desk):
    kit.partner_on_file()
    page = submit(desk, desk.get("/partners/add/"), "Add the partner", code="ptr7", name="Kept")
    assert page.context["form"].errors == {"code": ["There is already a partner PTR-7."]}
    assert 'value="Kept"' in page.text


def test_editing_a_partner_changes_only_what_was_typed(desk):
    partner = kit.partner_on_file()
    submit(desk, desk.get(f"/partners/{partner.pk}/edit/"), "Save", name="Seven")
    assert Partner.objects.values_list("name", "as_at_offset", "active").get() == ("Seven", 4, True)


def test_an_amendment_joins_the_timeline(client_for, owner):
    browser, version = client_for(owner), kit.partner_on_file().agreements.get()
    typed = {"reference": "AMD-1", "action": "REMOVE", "product": "PRD-2"}
    form = browser.get(f"/partners/agreements/{version.pk}/amend/")
    page = words(submit(browser, form, "Record", effective="2026-06-10", **typed))
    assert "10 Jun 2026 AMD-1 PRD-2 is taken off schedule A. 1 Jan 2026 XA-1 version 1" in page


def test_a_correction_is_saved(client_for, owner):
    browser, partner = client_for(owner), kit.partner_on_file()
    form = browser.get(f"/partners/agreements/{partner.agreements.get().pk}/correct/")
    submit(browser, form, "Record", serious_days=7)
    assert partner.agreements.get().as_terms() == terms(serious=Window(7))


def test_an_owner_puts_a_pack_s_terms_on_file(client_for, owner):
    browser, partner = client_for(owner), kit.reconcile(tx(), ack()).partner
    submit(browser, browser.get(f"/partners/{partner.pk}/agreement/"), "Put the printed terms")
    assert partner.agreements.get().as_terms() == terms()


def test_the_trend_has_a_point_for_each_cycle_and_findings_are_counted_by_age(desk):
    kit.reconcile(tx(), ack(), tx(2, "MAH-26-2", on=20, day0=1), ack(2, "MAH-26-2", on=20))
    cycle = kit.reconcile(tx(3, "MAH-26-3", on=40), ack(3, "MAH-26-3", on=40), month=kit.JULY)
    page = desk.get(f"/partners/{cycle.partner_id}/")
    (trend,) = page.context["trends"]
    june, july = trend.series["Serious"]
    assert (june.on_time, june.total, july.on_time, july.total) == (1, 2, 1, 1)
    assert (june.y, july.y) == (dict(trend.levels)[50], dict(trend.levels)[100])
    assert sum(number for _, _, number in page.context["ages"]) == 1


def test_two_numbers_for_one_case_pair_from_the_next_run(desk):
    cycle = kit.reconcile(tx(), ack(1, "THEIRS-5"))
    page = desk.get(f"/partners/{cycle.partner_id}/numbers/")
    assert "Give both numbers" in words(submit(desk, page, "One number", one="THEIRS-5"))
    submit(desk, page, "One number", one="THEIRS-5", other="MAH-26-14123")
    desk.post(f"/cycles/{cycle.pk}/run/")
    assert kit.worked(cycle).verdict == "RECONCILED"


def test_an_old_correction_form_cannot_delete_an_amendment_recorded_since(client_for, owner):
    browser, version = client_for(owner), kit.partner_on_file().agreements.get()
    old = browser.get(f"/partners/agreements/{version.pk}/correct/")
    typed = {"reference": "AMD-1", "action": "ADD", "product": "PRD-3", "effective": "2026-06-10"}
    submit(browser, browser.get(f"/partners/agreements/{version.pk}/amend/"), "Record", **typed)
    assert "Somebody changed this" in words(submit(browser, old, "Record", serious_days=7))
    assert version.amendments.count() == 1


def test_an_old_partner_form_cannot_delete_a_number_rule_confirmed_since(desk):
    partner = kit.partner_on_file()
    old = desk.get(f"/partners/{partner.pk}/edit/")
    add_number_rule(partner, NumberRule("GB-ACME-"), by=kit.BY)
    assert "Somebody changed this" in words(submit(desk, old, "Save", name="Seven"))
    assert Partner.objects.get().number_rules == ["ignore the prefix GB-ACME-"]


def test_the_terms_in_force_are_told_as_amended(desk):
    changes = (
        Amendment("AMD-1", Action.REMOVE, june(1), "PRD-2"),
        Amendment("AMD-1", Action.WINDOW, june(1), "", WindowName.SERIOUS, Window(7)),
        Amendment("AMD-2", Action.ADD, date(2199, 1, 1), "PRD-3"),
    )
    partner = kit.partner_on_file(agreed=terms(amendments=changes))
    page = words(desk.get(f"/partners/{partner.pk}/agreement/"))
    assert "Products PRD-1 Outbound We send serious cases within 7 calendar days" in page


def test_limited_windows_and_days_of_the_next_month_are_typed_and_told(client_for, owner):
    browser, partner = client_for(owner), kit.partner_on_file()
    form = browser.get(f"/partners/agreements/{partner.agreements.get().pk}/correct/")
    typed = {
        "non_serious_kind": "month",
        "limited_windows": "Serious for Study within 3 working days",
    }
    page = words(submit(browser, form, "Record", non_serious_days=15, **typed))
    assert "non-serious cases by day 15 of the following month" in page
    assert "Serious for study reports Sent within 3 business days." in page


def test_unsigned_cycles_follow_a_new_offset_unless_their_as_at_was_set_by_hand(desk):
    partner = kit.partner_on_file()
    first, second = kit.cycle_of(partner), kit.cycle_of(partner, kit.JULY)
    change_as_at(second, june(80), by=kit.BY, reason="audit")
    submit(desk, desk.get(f"/partners/{partner.pk}/edit/"), "Save", as_at_offset=9)
    assert [kit.worked(cycle).as_at for cycle in (first, second)] == [june(39), june(80)]
