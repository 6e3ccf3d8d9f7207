"""The demo's tenant and accounts."""

import secrets
from datetime import date

from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.db import transaction

from agreements.services.closed_days import create_closed_day
from agreements.services.products import create_product
from cxr_site.accounts.models import User
from cxr_site.demo import play_parts
from cxr_site.keys import read_or_create
from cxr_site.large_work import no_full_collections
from cxr_site.tenancy.actors import COMMAND_LINE, Actor
from cxr_site.tenancy.members import add_member, memberships_of
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_scope
from cxr_site.tenancy.tenants import change_settings, create_tenant
from reconcile.demo.correspondence import correspond
from reconcile.demo.follow_up import follow_up
from reconcile.demo.history import Staff, do_runs, play
from reconcile.demo.sign_off import sign_off
from reconcile.demo.stories import PRODUCTS, STORIES
from reconcile.readers import DEFAULT_READER

SLUG = "demo"
NAME = "Demo Pharma"
# It starts at once, and no retraining changes what it makes of a note.
HISTORY_READER = Tenant.Reader.VOCABULARY
ACCOUNTS = {role: f"{role}@example.org" for role in (Role.OWNER, Role.APPROVER, Role.ANALYST)}


def demo_password() -> str:
    """Kept with the installation's keys, so that loading again signs nobody out."""
    return read_or_create("demo-password", lambda: secrets.token_hex(8))


@no_full_collections()
@transaction.atomic
def load_demo() -> bool:
    """All or nothing. Says whether it loaded the tenant, or only restored its accounts."""
    tenant = Tenant.objects.filter(slug=SLUG).first()
    _require_nothing_real(tenant)
    hashed = make_password(demo_password())  # once, because it is slow on purpose
    users = {role: _account(role, hashed) for role in ACCOUNTS}
    is_new = tenant is None
    tenant = tenant or create_tenant(
        SLUG, name=NAME, owner=users[Role.OWNER], by=COMMAND_LINE, reader=HISTORY_READER
    )
    with tenant_scope(tenant):
        for role, user in users.items():
            if not memberships_of(user):
                add_member(user, role, by=COMMAND_LINE)
        if is_new:
            staff = Staff(**{role.value: Actor.for_user(user) for role, user in users.items()})
            _fill(staff, tenant.today())
    return is_new


def _require_nothing_real(tenant: Tenant | None) -> None:
    """The demo sets its accounts' passwords, which must open nobody's real data."""
    users = User.objects.filter(email__in=ACCOUNTS.values())
    memberships = [membership for user in users for membership in memberships_of(user)]
    for membership in memberships:
        if membership.tenant != tenant:
            cause = f"{membership} belongs to the tenant {membership.tenant.slug}"
            raise ValidationError(f"The demo cannot be loaded: {cause}.")
    if tenant and not memberships:
        raise ValidationError(f"The demo cannot be loaded: another tenant is called {SLUG}.")


def _account(role: Role, hashed: str) -> User:
    user = User.objects.filter(email=ACCOUNTS[role]).first()
    if user and user.check_password(demo_password()):
        return user
    user = user or User.objects.create_user(ACCOUNTS[role], None, name=f"Demo {role}")
    user.password = hashed
    user.save(update_fields=["password"])
    return user


def _fill(staff: Staff, today: date) -> None:
    for code, (name, synonyms) in PRODUCTS.items():
        create_product(by=staff.analyst, code=code, name=name, synonyms=synonyms)
    for year in today.year - 1, today.year:
        create_closed_day(by=staff.owner, day=date(year, 12, 24), name="Winter closure")
    for story in STORIES:
        play(story, staff, today)
    follow_up(staff, today)
    correspond(staff, today)
    sign_off(staff, demo_password())
    play_parts(staff.analyst, today)
    change_settings(by=staff.owner, reader=DEFAULT_READER)
    do_runs()
