"""Two tenants, a member in each role, and clients for them.

A test that uses `tenant` runs inside its scope. Reach the other with `tenant_scope(other_tenant)`.
"""

import pytest
from django.core.cache import caches
from django.db.backends.base.operations import BaseDatabaseOperations
from django.test import Client
from rest_framework.test import APIClient

from cxr_site.accounts.models import User
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.api_keys import create_api_key
from cxr_site.tenancy.guards import triggers_lifted
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_scope
from cxr_site.tenancy.tenants import create_tenant

PASSWORD = "correct horse battery"
SYSTEM = Actor.system("tests")


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db"} & {
            *item.fixturenames
        }:
            item.add_marker("database")


@pytest.fixture(scope="session", autouse=True)
def _flush_past_the_triggers():
    """Transactional tests end by emptying every table, which the triggers rightly refuse."""
    flush = BaseDatabaseOperations.execute_sql_flush

    def unguarded_flush(operations, statements):
        with triggers_lifted(operations.connection):
            flush(operations, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseDatabaseOperations, "execute_sql_flush", unguarded_flush)
        yield


@pytest.fixture
def system():
    return SYSTEM


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner@example.com", PASSWORD)


@pytest.fixture
def outsider(db):
    """The owner of the other tenant."""
    user = User.objects.create_user("outsider@example.org", PASSWORD)
    create_tenant("other", name="Other Pharma", owner=user, by=SYSTEM, reader="vocabulary")
    return user


@pytest.fixture
def tenant(owner):
    """Reads notes by vocabulary, so that no test waits for the model unless it asks to."""
    tenant = create_tenant("acme", name="Acme Pharma", owner=owner, by=SYSTEM, reader="vocabulary")
    with tenant_scope(tenant):
        yield tenant


@pytest.fixture
def other_tenant(outsider):
    return Tenant.objects.get(slug="other")


def _member(role):
    user = User.objects.create_user(f"{role}@example.com", PASSWORD)
    add_member(user, role, by=SYSTEM)
    return user


@pytest.fixture
def approver(tenant):
    return _member(Role.APPROVER)


@pytest.fixture
def analyst(tenant):
    return _member(Role.ANALYST)


@pytest.fixture
def viewer(tenant):
    return _member(Role.VIEWER)


@pytest.fixture
def client_for(tenant):
    """`client_for(analyst)` is a browser signed in as that user."""

    def sign_in(user):
        client = Client()
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def api_for(tenant):
    """`api_for("viewer")` or `api_for("owner", other_tenant)` is a client with a new key."""
    caches["throttle"].clear()

    def connect(role, of=tenant):
        with tenant_scope(of):
            _, secret = create_api_key(f"{role} key", role, by=SYSTEM)
        client = APIClient()
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")
        return client

    return connect
