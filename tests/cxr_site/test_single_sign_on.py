"""OpenID Connect, against a small identity provider on loopback."""

import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import reverse

from cxr_site.accounts.models import User


class Provider(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        base = f"http://127.0.0.1:{self.server.server_port}"
        replies = {
            "/.well-known/openid-configuration": {
                "issuer": base,
                "authorization_endpoint": f"{base}/authorize",
                "token_endpoint": f"{base}/token",
                "userinfo_endpoint": f"{base}/userinfo",
            },
            "/token": {"access_token": "token", "token_type": "Bearer"},
            "/userinfo": {"sub": "1", **self.server.claims},
        }
        self.send_response(200 if self.path in replies else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(replies.get(self.path)).encode())

    do_GET = do_POST = answer  # noqa: N815


@pytest.fixture
def signs_in(tenant, client, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    app = {
        "provider_id": "sso",
        "client_id": "cxr",
        "secret": "secret",
        "settings": {"server_url": f"http://127.0.0.1:{server.server_port}"},
    }
    configured = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {**configured, "APPS": [app]}}

    def attempt(**claims):
        server.claims = claims
        away = client.post(reverse("openid_connect_login", args=["sso"])).url
        state = parse_qs(urlsplit(away).query)["state"][0]
        client.get(reverse("openid_connect_callback", args=["sso"]), {"code": "1", "state": state})
        return client.get(reverse("admin:index")).status_code == 200

    attempt.provider = app["settings"]
    yield attempt
    server.shutdown()
    server.server_close()


def test_a_member_signs_in_through_the_provider(signs_in):
    assert signs_in(email="owner@example.com", email_verified=True)


def test_an_address_that_the_provider_has_not_verified_opens_no_account(signs_in):
    assert not signs_in(email="owner@example.com", email_verified=False)


def test_the_provider_cannot_create_an_account(signs_in):
    assert not signs_in(email="new@example.com", email_verified=True)
    assert User.objects.count() == 1


def test_an_operator_can_vouch_for_a_domain_where_the_provider_does_not(signs_in):
    signs_in.provider["verified_email"] = ["example.org"]
    assert not signs_in(email="owner@example.com")
    signs_in.provider["verified_email"] = ["example.com"]
    assert signs_in(email="owner@example.com")


def test_a_provider_that_cannot_be_discovered_gives_a_page_with_a_way_on(signs_in, client):
    signs_in.provider["server_url"] += "/wrong"
    page = client.post(reverse("openid_connect_login", args=["sso"]))
    assert (page.status_code, reverse("account_login") in page.text) == (502, True)


def test_an_issuer_may_end_in_a_slash(monkeypatch):
    given = {"URL": "https://id.example.com/", "CLIENT_ID": "cxr", "CLIENT_SECRET": "secret"}
    for name, value in given.items():
        monkeypatch.setenv(f"CXR_OIDC_{name}", value)
    providers = runpy.run_path(find_spec("cxr_site.settings").origin)["SOCIALACCOUNT_PROVIDERS"]
    assert providers["openid_connect"]["APPS"][0]["settings"]["server_url"].endswith(".com")
