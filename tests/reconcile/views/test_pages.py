import re
from html import escape, unescape

from django.template.loader import render_to_string

from agreements.contract.procedures import Block
from agreements.services.partners import change_partner
from cxr_site.accounts.models import User
from reconcile.models import Finding
from reconcile.services.findings.changes import add_comment, change_findings
from reconcile.services.intake.drafts import save_draft
from reconcile.services.intake.files import add_file
from reconcile.services.review.decisions import decide
from reconcile.services.review.notes import add_note
from reconcile.services.runs.queueing import request_run
from tests.builders import ack, tx
from tests.reconcile.services import kit
from tests.reconcile.views.kit import words

TEXT = "<i>\"'=1+1 青葉{{7}}"
NOT_THE_DESK = ("/admin", "/api", "/accounts", "/static", "/evals", "/settings")


def test_no_page_turns_anyone_s_text_into_markup(client_for, owner):
    partner = change_partner(kit.partner_on_file(), by=kit.BY, name=TEXT)
    User.objects.update(name=TEXT)
    cycle = kit.cycle_of(partner)
    sent = kit.listing(Block.OUTBOUND, [tx(case=f"{TEXT}-1"), tx(2, products=(TEXT,))])
    add_file(sent, f"{TEXT}.csv", by=kit.BY, cycle=cycle, block=Block.OUTBOUND)
    kit.add(cycle, Block.ACKS, ack(reference=f"{TEXT}-999"))
    kit.declare_the_rest_empty(cycle)
    note = add_note(cycle, f"{TEXT} TX-1 {TEXT}", by=kit.BY, author=TEXT)
    request_run(cycle, by=kit.BY, reason=TEXT)
    decide(kit.worked(cycle), note.as_engine().id, by=kit.BY, reason=TEXT, effects=[])
    kit.worked(cycle)
    findings = Finding.objects.all()
    change_findings(findings, by=kit.BY, owner=owner, corrective_action=TEXT)
    add_comment(findings, f"{TEXT}\nsecond line", by=kit.BY)
    faulty = sent.replace(b"SERIOUS", b"<i>").replace(b"ID,", b"<i>,")
    save_draft(faulty, f"{TEXT}.csv", by=kit.BY, cycle=cycle)

    browser, waiting, pages = client_for(owner), ["/"], {}
    while waiting:
        address = waiting.pop(0)
        if (path := address.partition("?")[0]) not in pages:
            response = browser.get(address, follow=True)
            assert response.status_code == 200, address
            pages[path] = "" if response.streaming else response.text
            links = map(unescape, re.findall(r'href="(/[^"#]*)', pages[path]))
            waiting += [link for link in links if not link.startswith(NOT_THE_DESK)]
    assert [path for path, html in pages.items() if re.search("<i>", html, re.I)] == []
    assert sum(escape(TEXT) in html.partition("<main")[2] for html in pages.values()) >= 15
    assert f"{escape(TEXT)}\nsecond line" in pages[f"/findings/{findings[0].pk}/"]


def test_a_user_of_no_tenant_is_told_so_and_can_sign_out(client_for):
    page = client_for(User.objects.create_user("alone@example.com")).get("/")
    assert (page.status_code, "belong to no organisation" in page.text) == (404, True)
    assert "Sign out" in page.text


def test_too_low_a_role_is_told_which_is_needed(client_for, viewer):
    page = client_for(viewer).get("/upload/")
    assert (page.status_code, "needs the analyst role" in page.text) == (403, True)


def test_the_error_page_needs_no_request_and_no_database():
    assert "Something went wrong" in render_to_string("500.html")


def test_the_sign_in_page_offers_no_sign_up(client, db):
    page = client.get("/accounts/login/")
    assert "Password" in words(page)
    assert "signup" not in page.text
