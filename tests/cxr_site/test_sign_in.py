import re
import time

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal import auth as totp
from django.core.management import call_command
from django.urls import reverse

from cxr_site.accounts.models import User
from cxr_site.audit.models import Event
from tests.conftest import PASSWORD

NEW_PASSWORD = "a different long phrase"


def sign_in(client, password=PASSWORD, email="owner@example.com"):
    return client.post(reverse("account_login"), {"login": email, "password": password})


def is_signed_in(client):
    return client.get(reverse("admin:index")).status_code == 200


def follow_password_link(client, text):
    form_url = client.get(re.search(r"http://\S+/key/\S+", text)[0]).url
    client.post(form_url, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})


def actions():
    return list(Event.objects.order_by("sequence").values_list("action", flat=True))


def current_code(secret):
    return totp.format_hotp_value(totp.hotp_value(secret, int(time.time()) // 30))


@pytest.fixture
def totp_secret(tenant, owner):
    secret = totp.generate_totp_secret()
    totp.TOTP.activate(owner, secret)
    return secret


def test_the_letter_case_of_an_address_makes_no_difference(tenant, client):
    sign_in(client, email="Owner@Example.com")
    assert is_signed_in(client)


def test_signing_in_and_out_and_failing_to_are_audited(tenant, client):
    sign_in(client, "wrong")
    sign_in(client)
    client.post(reverse("account_logout"))
    assert actions()[-3:] == ["user.sign_in_failed", "user.signed_in", "user.signed_out"]


def test_five_wrong_passwords_lock_the_account_for_a_while(tenant, client):
    for _ in range(5):
        sign_in(client, "wrong")
    assert b"Too many failed login attempts" in sign_in(client).content
    assert not is_signed_in(client)


def test_nobody_can_sign_themselves_up(db, client):
    form = {"email": "new@example.com", "password1": PASSWORD, "password2": PASSWORD}
    client.post(reverse("account_signup"), form)
    assert not User.objects.exists()


def test_nobody_can_change_their_address(client_for, owner):
    assert client_for(owner).get("/accounts/email/").status_code == 404


def test_a_forgotten_password_is_reset_by_mail(tenant, client, mailoutbox):
    client.post(reverse("account_reset_password"), {"email": "owner@example.com"})
    follow_password_link(client, mailoutbox[0].body)
    assert actions()[-2:] == ["user.password_changed", "user.signed_in"]
    sign_in(client, NEW_PASSWORD)
    assert is_signed_in(client)


def test_a_password_alone_does_not_pass_a_second_factor(client, totp_secret):
    sign_in(client)
    assert not is_signed_in(client)
    client.post(reverse("mfa_authenticate"), {"code": current_code(totp_secret)})
    assert is_signed_in(client)


@pytest.mark.django_db(transaction=True)
def test_a_member_can_turn_on_a_second_factor(tenant, client):
    sign_in(client)
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    client.post(reverse("mfa_activate_totp"), {"code": current_code(secret)})
    assert "user.second_factor_added" in actions()
    assert secret not in str(Authenticator.objects.get(type="totp").data)


def test_the_admin_has_no_sign_in_of_its_own(client, totp_secret):
    form = {"username": "owner@example.com", "password": PASSWORD}
    assert client.post(reverse("admin:login"), form).url == reverse("account_login")
    assert not is_signed_in(client)


def test_the_operator_can_let_in_a_user_who_lost_everything(client, totp_secret, capsys):
    call_command("reset_sign_in", "owner@example.com", "--remove-second-factor")
    follow_password_link(client, capsys.readouterr().out)
    sign_in(client, NEW_PASSWORD)
    assert is_signed_in(client)
