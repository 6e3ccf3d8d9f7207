"""From an empty tenant to a verified record of labels, on the installed wheel, with the model."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.site import OWNER, PASSWORD

pytestmark = pytest.mark.browser

SAMPLES = Path(__file__).parents[2] / "samples" / "labels"
DRIFTED = "Psoriatic arthritis | None | 120 mg every 4 weeks"
APPROVER = "approver@example.com"
ADD_THE_APPROVER = f"""
from cxr_site.tenancy.actors import COMMAND_LINE
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.scope import tenant_scope
with tenant_scope(Tenant.objects.get()):
    add_member(User.objects.create_user({APPROVER!r}, {PASSWORD!r}), "approver", by=COMMAND_LINE)
"""
MOST_FLAGS = 60


def test_a_set_is_uploaded_settled_corrected_signed_and_verified(wheel, open_window, tmp_path):
    installation = type(wheel)(wheel.command, tmp_path)
    installation.run("create_tenant", "acme", "--owner", OWNER, "--password-stdin", stdin=PASSWORD)
    installation.run("shell", "--command", ADD_THE_APPROVER)
    with installation.serving() as address:
        window = open_window(address)
        window.sign_in(OWNER, PASSWORD)
        upload_the_set(window, window.page)
        deliberate = settle_the_flags(window, window.page)
        upload_a_correction(window, window.page, deliberate)
        window.page.get_by_role("link", name="Summary").click()
        window.page.get_by_role("link", name="Submit for signature").click()
        window.page.get_by_role("button", name="Submit").click()
        expect(window.page.get_by_text("Awaiting signature")).to_be_visible()

        second = open_window(address)
        second.sign_in(APPROVER, PASSWORD)
        record, keys = sign(second, second.page, tmp_path)
    verified = installation.run("verify", record, "--key", keys)
    assert ": verified" in verified
    assert "CONSISTENT" in verified
    assert "Not confirmed" not in verified


def as_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def upload_the_set(window, page):
    page.get_by_role("link", name="Labels").click()
    window.inspect("labels-empty")
    page.get_by_role("link", name="Upload labels").click()
    page.get_by_label("The product's name").fill("Kelvarra")
    # Under names that say nothing, so that each role comes from the content.
    paths = sorted(SAMPLES.iterdir())
    files = [as_file(f"{n}{path.suffix}", path.read_text("utf-8")) for n, path in enumerate(paths)]
    page.get_by_label("Drop files here").set_input_files(files)
    window.inspect("labels-upload")
    page.get_by_role("button", name="Read the files").click()
    expect(page.get_by_role("heading", name="Is this what each file is?")).to_be_visible()
    window.inspect("labels-confirm")
    page.get_by_role("button", name="Add and check").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Drifted", timeout=300_000)
    for path in paths:
        if path.stem != "deviations":
            expect(page.get_by_role("link", name=path.stem, exact=True)).to_be_visible()
    window.inspect("labels-summary")


def settle_the_flags(window, page):
    """By the keys. The drifted interval is an error, and all else is deliberate."""
    page.get_by_label("This medicine").get_by_role("link", name="Flags").click()
    window.inspect("labels-flags")
    page.get_by_role("link", name="Review").first.click()
    rulings = []
    while "/flags/" in page.url and len(rulings) < MOST_FLAGS:
        page.wait_for_load_state()
        if is_error := DRIFTED in page.locator(".review .panel").first.inner_text():
            expect(page.locator(".beside .focus").last).to_be_in_viewport()
            window.inspect("labels-review")
        rulings.append("1" if is_error else "2")
        page.keyboard.press(rulings[-1])
        page.keyboard.type("A typing error" if is_error else "Agreed with the regulator")
        with page.expect_navigation():
            page.keyboard.press("Enter")
    assert "1" in rulings
    assert "2" in rulings
    expect(page.get_by_role("heading", level=1)).to_contain_text("Drifted")
    expect(page.get_by_text("must be given an owner")).to_be_visible()
    return rulings.count("2")


def upload_a_correction(window, page, deliberate):
    label = (SAMPLES / "us-pi.txt").read_text("utf-8")
    corrected = label.replace(DRIFTED, DRIFTED.replace("4 weeks", "8 weeks"))
    page.get_by_role("link", name="Upload labels").click()
    page.get_by_label("Drop files here").set_input_files(as_file("corrected.txt", corrected))
    page.get_by_role("button", name="Read the files").click()
    expect(page.get_by_text("it replaces version 1 of us-pi")).to_be_visible()
    page.get_by_role("button", name="Add and check").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Consistent")

    page.get_by_label("This medicine").get_by_role("link", name="Flags").click()
    page.goto(f"{page.url}?show=closed")
    expect(page.get_by_role("row", name="Mended by version 2 of us-pi").first).to_be_visible()
    page.goto(page.url.replace("closed", "decided"))
    expect(page.get_by_role("row", name="Agreed with the regulator")).to_have_count(deliberate)
    page.get_by_role("link", name="Side by side").click()
    window.inspect("labels-side-by-side")


def sign(window, page, folder):
    page.get_by_role("link", name=re.compile("^Sign.*Kelvarra")).click()
    page.get_by_label("password").fill(PASSWORD)
    page.get_by_role("button", name="Sign", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Signed")
    window.inspect("labels-signed")
    for name in "Signed record", "public keys":
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        download.value.save_as(folder / name)
        yield folder / name
