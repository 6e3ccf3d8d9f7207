"""Stale forms, reloads, and what a person leaves behind."""

import re
from html import unescape

import pytest
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse

from cxr_site.accounts.models import User
from cxr_site.accounts.password_links import password_link
from cxr_site.audit.models import Event
from cxr_site.tenancy import invitations
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.api_keys import authenticate_api_key, create_api_key
from cxr_site.tenancy.members import add_member, change_role
from cxr_site.tenancy.models import ApiKey, Invitation
from cxr_site.tenancy.tenants import change_settings
from tests.conftest import PASSWORD

SETTINGS = {"name": "Acme", "time_zone": "UTC", "reader": "vocabulary"}


@pytest.fixture
def desk(client_for, owner):
    return client_for(owner)


def hidden(page, name):
    return {name: re.search(rf'name="{name}" value="(\w+)"', page.text)[1]}


def action(page):
    return unescape(re.search(r'<form [^>]*action="(\?[^"]+)"', page.text)[1])


def test_an_old_settings_form_cannot_undo_a_newer_change(desk, tenant, system):
    url = reverse("settings")
    old = hidden(desk.get(url), "shown")
    change_settings(by=system, review_every_note=True)
    refused = desk.post(url, SETTINGS | old | {"reason": "Renamed"})
    assert "Somebody changed this" in refused.text
    assert "Renamed" in refused.text
    assert hidden(refused, "shown") == old
    tenant.refresh_from_db()
    assert tenant.review_every_note
    assert desk.post(url, SETTINGS | hidden(desk.get(url), "shown")).status_code == 302


def test_nor_can_an_old_form_of_the_admin(desk, tenant, system):
    url = reverse("admin:tenancy_tenant_change", args=[tenant.pk])
    old = action(desk.get(url))
    change_settings(by=system, review_every_note=True)
    assert "Somebody changed this" in desk.post(url + old, SETTINGS).text
    assert desk.post(url + action(desk.get(url)), SETTINGS).status_code == 302


def test_a_reason_with_no_change_is_not_called_saved(desk, tenant):
    page = desk.post(reverse("settings"), SETTINGS | {"name": tenant.name, "reason": "Why"})
    assert "Nothing is changed" in page.text


def test_the_admin_refuses_a_hosted_reader_that_is_not_set_up(desk, tenant):
    url = reverse("admin:tenancy_tenant_change", args=[tenant.pk])
    assert "Turn a hosted model on" in desk.post(url, SETTINGS | {"reader": "hosted"}).text


@pytest.mark.parametrize(
    ("page", "typed", "kind"),
    [
        ("settings_api_keys", {"name": "Export", "role": "viewer"}, ApiKey),
        ("settings_members", {"email": "new@example.com", "role": "viewer"}, Invitation),
    ],
)
def test_a_reload_makes_no_second_secret(desk, page, typed, kind):
    sent = typed | hidden(desk.get(reverse(page)), "once")
    desk.post(reverse(page), sent)
    assert "sent already" in desk.post(reverse(page), sent).text
    assert kind.objects.get().status == "active"


def test_nor_does_a_reload_in_the_admin(desk):
    url = reverse("admin:tenancy_apikey_add")
    url += action(desk.get(url))
    for _ in range(2):
        desk.post(url, {"name": "Export", "role": "viewer"})
    assert ApiKey.objects.count() == 1


def test_an_invitation_that_cannot_be_mailed_leaves_the_earlier_one_working(
    tenant, system, settings, monkeypatch
):
    earlier, _ = invitations.invite("new@example.com", "viewer", by=system)
    settings.CXR_HAS_MAIL_SERVER = True

    def refuse(*mail):
        raise ConnectionRefusedError

    monkeypatch.setattr(invitations, "send_mail", refuse)
    with pytest.raises(ValidationError):
        invitations.invite("new@example.com", "viewer", by=system)
    earlier.refresh_from_db()
    assert earlier.status == "active"


@pytest.fixture
def second_owner(tenant, system):
    return add_member(User.objects.create_user("second@example.com", PASSWORD), "owner", by=system)


@pytest.mark.parametrize("keep_keys", [False, True])
def test_a_removed_owner_leaves_no_way_back(desk, second_owner, system, keep_keys):
    by = Actor.for_member(second_owner)
    invitation, _ = invitations.invite("private@example.com", "owner", by=by)
    _, theirs = create_api_key("Nightly", "owner", by=by)
    _, another = create_api_key("Weekly", "owner", by=system)
    url = reverse("settings_member_remove", args=[second_owner.pk])
    asked = desk.get(url).text
    assert ("Nightly" in asked, "private@" in asked, "Weekly" in asked) == (True, True, False)
    desk.post(url, {"keep_keys": "on"} if keep_keys else {})
    invitation.refresh_from_db()
    assert invitation.status == "revoked"
    assert bool(authenticate_api_key(theirs)) == keep_keys
    assert authenticate_api_key(another)


def test_an_owner_who_steps_down_loses_their_invitations(second_owner, system):
    invitations.invite("private@example.com", "owner", by=Actor.for_member(second_owner))
    change_role(second_owner, "viewer", by=system)
    assert Invitation.objects.get().status == "revoked"


def test_a_new_owner_is_signed_in_by_choosing_a_password_that_is_not_all_digits(tenant, owner):
    client = Client()
    url = client.get(password_link(owner)).url

    def choose(password):
        return client.post(url, {"password1": password, "password2": password}, follow=True)

    assert "entirely numeric" in choose("123456789012345").text
    assert choose("a long new password").request["PATH_INFO"] == reverse("home")


def test_an_invited_person_with_an_account_is_told_to_sign_in(tenant, outsider, system):
    _, link = invitations.invite(outsider.email, "viewer", by=system)
    page = Client().get(link, follow=True).text
    assert f"Sign in as {outsider.email} to join Acme Pharma" in page
    assert "to invite you" not in page


def test_a_person_corrects_their_name_on_the_record(desk, owner):
    desk.post(reverse("account_name"), {"name": "Head of Safety"})
    owner.refresh_from_db()
    assert owner.name == "Head of Safety"
    assert Event.objects.get(action="user.renamed").after == {"name": "Head of Safety"}


@pytest.mark.parametrize("page", ["account_reset_password", "account_reset_password_done"])
def test_with_no_mail_server_no_mail_is_promised(client, db, settings, page):
    assert "sends no mail" in client.get(reverse(page)).text
    settings.CXR_HAS_MAIL_SERVER = True
    assert "sends no mail" not in client.get(reverse(page)).text


def test_the_secret_of_a_second_factor_is_shown_whole(client, tenant, owner):
    client.post(reverse("account_login"), {"login": owner.email, "password": PASSWORD})
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    page = client.get(reverse("mfa_activate_totp")).text
    assert re.search(r'<pre id="authenticator_secret">[A-Z2-7]{32}</pre>', page)


def test_the_api_reference_says_where_keys_come_from_and_offers_small_ids(client, db):
    schema = client.get(reverse("schema"), {"format": "json"}).json()
    assert reverse("settings_api_keys") in schema["info"]["description"]
    fields = [
        f
        for c in schema["components"]["schemas"].values()
        for f in c.get("properties", {}).values()
    ]
    assert {field.get("example") for field in fields if field.get("maximum") == 2**63 - 1} == {1}
