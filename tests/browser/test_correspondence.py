"""A month closed with a partner that has no account."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.site import PHONE
from tests.reconcile.correspondence.kit import parsed, path_in
from tests.reconcile.signoff.kit import members_of

pytestmark = pytest.mark.browser

START, END = "2025-06-01", "2025-06-30"
LISTING = (
    "Case Number,Version,Product,Seriousness,Day 0,Date Sent\n"
    f"PTR90-C-000001,INITIAL,PRD-1,Serious,{START},{START}\n"
)
ANSWER = "<b>Our gateway was down.</b> We send it again today."


def a_cycle_that_awaits_the_partner(owner):
    page = owner.page
    page.goto("/settings/keys/")
    page.get_by_label("Name").fill("Setting up")
    page.get_by_label("Role").select_option("owner")
    page.get_by_role("button", name="Create the key").click()
    headers = {"Authorization": f"Bearer {page.locator('pre').inner_text()}"}

    def post(path, **body):
        response = page.request.post(f"/api/v1/{path}/", data=body, headers=headers)
        assert response.ok, response.text()
        return response.json()

    partner = post(
        "partners", code="PTR-90", required_inputs=["partner-sent"], first_cycle_start=None
    )
    windows = {
        name: {"days": 5} for name in ("serious", "non_serious", "acknowledgement", "logging")
    }
    post("agreements", partner=partner["id"], reference="XA-90", products=["PRD-1"], **windows)
    post("contacts", partner=partner["id"], email="safety@example.net")
    return post("cycles", partner=partner["id"], start=START, end=END)["id"]


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def test_a_request_an_upload_a_query_its_answer_a_confirmation_and_the_signature(demo, open_window):
    address, user, password = demo
    owner, outside, approver = (open_window(address) for _ in range(3))
    owner.sign_in(user, password)
    desk, partner = owner.page, outside.page
    cycle = f"/cycles/{a_cycle_that_awaits_the_partner(owner)}/"

    def ask(what):
        desk.goto(f"{cycle}correspondence/")
        desk.get_by_role("combobox", name="Message").select_option(what)
        desk.get_by_label("With a link").check()
        click(desk, "Draft")
        with desk.expect_download() as message:
            click(desk, "Download the message", "link")
        click(desk, "I have sent it")
        partner.goto(path_in(parsed(message.value.path().read_bytes())))

    def send(title, button):
        form = partner.get_by_role("form", name=title)
        form.get_by_label("Your name").fill("Safety desk")
        form.get_by_label("Your role").fill("Reconciliation lead")
        click(form, button)
        expect(partner.get_by_role("status")).to_contain_text("Thank you")

    def open_reply(kind):
        desk.goto(f"{cycle}correspondence/")
        desk.get_by_role("link", name=kind, exact=True).click()

    ask("listing")
    file = {"name": "Cases sent.csv", "mimeType": "text/csv", "buffer": LISTING.encode()}
    partner.get_by_label("Listing", exact=True).set_input_files(file)
    send("Send a listing", "Send the listing")
    open_reply("Listing")
    click(desk, "Check the listing")
    click(desk, "Add 1 file")
    expect(desk.get_by_role("link", name="1 missing").first).to_be_visible()

    ask("queries")
    partner.get_by_label("Your response on PTR90-C-000001").fill(ANSWER)
    outside.inspect("partner-link")
    partner.set_viewport_size(PHONE)
    send("Respond", "Send the responses")
    open_reply("Responses")
    click(desk, "Accept")
    open_reply("Responses")
    click(desk, "PTR90-C-000001", "link")
    expect(desk.get_by_text(ANSWER)).to_be_visible()
    expect(desk.get_by_role("heading", level=1)).to_contain_text("Open")
    desk.get_by_label("Owner").select_option(index=1)
    click(desk, "Save")

    ask("confirmation")
    send("Confirm the reconciliation", "Confirm")
    open_reply("Confirmation")
    click(desk, "Accept")
    expect(desk.get_by_role("cell", name="Answered", exact=True)).to_have_count(3)
    desk.get_by_role("button", name="Revoke").last.click()
    expect(desk.get_by_text("The link no longer works")).to_be_visible()
    assert partner.request.get(partner.url).status == 404

    desk.goto(f"{cycle}submit/")
    click(desk, "Submit")
    approver.sign_in("approver@example.org", password)
    page = approver.page
    page.goto(cycle)
    page.get_by_role("link", name="Sign", exact=True).click()
    page.get_by_label("Password").fill(password)
    click(page, re.compile("^Sign(?! out)"))
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as record:
        click(page, "Signed record", "link")
    held = members_of(record.value.path().read_bytes())
    assert ANSWER.encode() in held["correspondence.json"]
    assert sum(name.endswith(".eml") for name in held) == 3
