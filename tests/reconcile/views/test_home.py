from django.db import connection
from django.test.utils import CaptureQueriesContext

from reconcile.services.findings.changes import change_findings
from tests.builders import ack, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import words


def test_an_empty_tenant_is_led_one_step_at_a_time(client_for, owner):
    browser = client_for(owner)
    assert 'primary" href="/partners/add/"' in browser.get("/").text
    partner = kit.partner_on_file()
    assert f'primary" href="/upload/?partner={partner.pk}"' in browser.get("/").text
    kit.reconcile(tx(), ack())
    assert "first cycle" not in words(browser.get("/"))


def test_what_must_be_decided_comes_before_findings_and_calm_cycles_are_left_out(desk):
    kit.reconcile(tx(), ack(), partner="PTR-1")
    kit.reconcile(tx(), partner="PTR-2")
    kit.reconcile(tx(), ack(), ack(2, "OTHER-9"), partner="PTR-3")
    page = desk.get("/")
    assert [cycle.partner.code for cycle in page.context["urgent"]] == ["PTR-3", "PTR-2"]
    grid = words(page).partition("Partners by cycle")[2]
    assert "PTR-3 Needs review 1 to review PTR-2 Missing 1 open finding PTR-1 Reconciled" in grid


def test_the_figures_count_what_their_links_list(desk, analyst):
    kit.reconcile(tx(), tx(2, "MAH-26-2"))
    change_findings(kit.the_finding(row_id="TX-1"), by=kit.BY, owner=analyst)
    assert "2 Open findings 1 Assigned to you" in words(desk.get("/"))
    assert "2 rows" in words(desk.get("/findings/"))
    assert "1 row " in words(desk.get("/findings/?owner=me"))


def test_more_partners_cost_no_more_queries(desk):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for address in "/", "/partners/", "/cycles/", "/findings/":
                desk.get(address)
        return len(captured)

    kit.reconcile(tx(), partner="PTR-1")
    desk.get("/")
    few = queries()
    for number in 2, 3, 4:
        kit.reconcile(tx(), partner=f"PTR-{number}")
    assert queries() == few


def test_a_case_is_found_in_any_spelling_with_its_history_across_cycles(desk):
    kit.reconcile(tx(on=25))
    kit.reconcile(ack(on=40), tx(2, "MAH-26-9", on=60), month=kit.JULY)
    history = words(desk.get("/cases/", {"q": " mah 26 014123"}))
    assert "Case MAH-26-14123" in history
    assert history.index("June 2026 25 Jun 2026 We sent it") < history.index(
        "July 2026 10 Jul 2026 The partner acknowledged it"
    )
    assert "MAH-26-9" not in history
    assert "No cycle that has run holds" in words(desk.get("/cases/", {"q": "MAH-26-1412"}))


def test_a_vanished_finding_is_open_on_every_page_that_counts(desk):
    kit.reconcile(tx(), tx(2, "B-2"))
    cycle = kit.reconcile(tx())

    link = f'/findings/?cycle={cycle.pk}">2'
    pages = "/", f"/partners/{cycle.partner_id}/", "/months/2026-06/"
    assert [page for page in pages if link not in desk.get(page).text] == []
