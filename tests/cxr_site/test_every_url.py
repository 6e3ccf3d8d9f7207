"""Calls every route as each kind of caller. A new route is private unless it is listed here."""

import re

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from cxr_site.admin.site import site
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.guards import tenant_models
from tests.cxr_site.routes import all_routes
from tests.cxr_site.samples import PRIVATE_WORDS, populate

# These serve no tenant's data, and anyone may ask for them.
PUBLIC = {
    "accept_invitation",
    "account_confirm_login_code",
    "account_inactive",
    "account_login",
    "account_logout",
    "account_reset_password",
    "account_reset_password_done",
    "account_reset_password_from_key",
    "account_reset_password_from_key_done",
    "account_signup",
    "admin:login",
    "api_docs",
    "mfa_authenticate",
    "openid_connect_backchannel_logout",
    "openid_connect_callback",
    "openid_connect_login",
    "openid_connect_logout",
    "openid_connect_logout_callback",
    "partner_link",  # its secret is the key, and tests/reconcile/correspondence holds it to that
    "schema",
    "socialaccount_login_cancelled",
    "socialaccount_login_error",
    "socialaccount_signup",
}

# Django's own admin pages that answer a POST as they do a GET. Their actions are tested apart.
READING_PAGES = re.compile(
    r"""admin/(
        | logout/ | password_change/ | jsi18n/ | \(\?P<.*    # the site's own pages
        | \w+/\w+/ (<path:object_id>/ (history/)?)?         # a list, a forward, a history
    )""",
    re.VERBOSE,
)

WRITE = re.compile(r'\s*(?:INSERT.*? INTO|UPDATE|DELETE FROM) "(\w+)"')


class Visit:
    """One request, undone afterwards, and what came of it."""

    def __init__(self, client, route, method):
        self.route, self.method, self.tables_written = route, method, set()
        url, cookies = route.url(), client.cookies.output(attrs=[], header="", sep=";")
        with transaction.atomic(), connection.execute_wrapper(self._note_write):
            self.response = getattr(client, method)(url)
            self.status = self.response.status_code
            self.error = repr(self.response.exc_info[1]) if self.response.exc_info else ""
            self.text = self.response.getvalue().decode(errors="replace")
            transaction.set_rollback(True)
        client.cookies.clear()
        client.cookies.load(cookies)

    def _note_write(self, execute, sql, *arguments):
        if match := WRITE.search(sql):
            self.tables_written.add(match[1])
        return execute(sql, *arguments)

    @property
    def is_download(self):
        return self.response.get("Content-Disposition", "").startswith("attachment")

    @property
    def leaks(self):
        return any(word in self.text for word in PRIVATE_WORDS)

    @property
    def changes_data(self):
        """A read may be audited, and a key notes its use. Nothing else may be written."""
        tables = {model._meta.db_table for model in tenant_models()}
        return bool(self.tables_written & tables - {"audit_event", "tenancy_apikey"})

    def __repr__(self):
        return f"{self.method.upper()} /{self.route.pattern} gave {self.status} {self.error}"


def is_private(route, method):
    repeats_get = method == "post" and READING_PAGES.fullmatch(route.pattern)
    return route.name not in PUBLIC and not repeats_get


@pytest.fixture
def walk(tenant, owner):
    populate(Actor.for_user(owner))

    def visit_all(browser, api, wanted=is_private):
        browser.raise_request_exception = api.raise_request_exception = False
        return [
            Visit(api if route.is_api else browser, route, method)
            for route in all_routes()
            for method in route.methods
            if wanted(route, method)
        ]

    return visit_all


def assert_none(visits):
    if wrong := [str(visit) for visit in visits]:
        pytest.fail("\n".join(wrong))


def is_turned_away(visit):
    if visit.route.is_api:
        return visit.status == 401
    return visit.status == 302 and visit.response.url.startswith(reverse("account_login"))


@pytest.mark.slow
def test_a_stranger_gets_nothing(walk):
    visits = walk(Client(), Client(), lambda route, method: True)
    assert_none(v for v in visits if v.route.name not in PUBLIC and not is_turned_away(v))
    assert_none(v for v in visits if v.leaks or v.changes_data or v.status >= 500)


@pytest.mark.slow
def test_another_tenant_s_owner_finds_nothing(walk, client_for, api_for, outsider, other_tenant):
    visits = walk(client_for(outsider), api_for("owner", other_tenant))
    on_rows = [v for v in visits if v.route.names_a_row and not forwards_in_the_admin(v)]
    assert_none(v for v in on_rows if v.status not in (404, 405) or v.changes_data)
    assert_none(v for v in visits if v.leaks or v.status >= 500)


@pytest.mark.slow
def test_a_viewer_changes_nothing(walk, client_for, api_for, viewer):
    visits = walk(client_for(viewer), api_for("viewer"))
    attempts = [
        v for v in visits if v.method != "get" and not v.route.pattern.startswith("accounts/")
    ]
    assert_none(v for v in attempts if v.status not in (403, 405) and not v.is_download)
    assert_none(v for v in visits if v.changes_data or v.status >= 500)


def test_the_admin_offers_a_viewer_no_action_on_any_list(client_for, viewer):
    request = client_for(viewer).get(reverse("admin:index")).wsgi_request
    offered = {model: list(admin.get_actions(request)) for model, admin in site._registry.items()}
    assert {model: actions for model, actions in offered.items() if actions} == {}


@pytest.mark.slow
def test_the_owner_does_reach_what_the_others_were_refused(walk, client_for, api_for, owner):
    """Otherwise a mistyped address, or words that no page shows, would pass the tests above."""
    visits = walk(client_for(owner), api_for("owner"), lambda r, m: m == "get" and is_private(r, m))
    assert_none(v for v in visits if v.status >= 500 or (v.route.names_a_row and v.status == 404))
    assert [word for word in PRIVATE_WORDS if not any(word in v.text for v in visits)] == []


def forwards_in_the_admin(visit):
    """Django sends /ID/ on to /ID/change/ without looking at the row."""
    return visit.route.pattern.endswith("<path:object_id>/") and visit.status == 302
