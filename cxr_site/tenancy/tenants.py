"""Creating a tenant and changing its settings."""

from typing import Any

from django.db import transaction

from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_scope, tenant_transaction

SETTINGS = ("name", "reader", "review_every_note", "time_zone", "on_time_target")


@transaction.atomic
def create_tenant(slug: str, *, owner: User, by: Actor, name: str = "", **settings: Any) -> Tenant:
    tenant = Tenant(slug=slug, name=name or slug, **settings)
    tenant.full_clean()
    tenant.save()
    with tenant_scope(tenant):
        trail.record("tenant.created", tenant, by=by, after=trail.snapshot(tenant))
        add_member(owner, Role.OWNER, by=by)
    return tenant


@tenant_transaction()
def change_settings(*, by: Actor, reason: str = "", **changes: Any) -> Tenant:
    by.require(Role.OWNER)
    if unknown := changes.keys() - set(SETTINGS):
        raise TypeError(f"Not a setting: {', '.join(sorted(unknown))}")
    # Read afresh: a model form may already have written the changes onto the tenant in scope.
    tenant = Tenant.objects.get(pk=current_tenant().pk)
    changed = [name for name, value in changes.items() if getattr(tenant, name) != value]
    if changed:
        before = trail.snapshot(tenant, *changed)
        for name in changed:
            setattr(tenant, name, changes[name])
        tenant.full_clean()
        tenant.save(update_fields=changed)
        after = trail.snapshot(tenant, *changed)
        trail.record("tenant.changed", tenant, by=by, before=before, after=after, reason=reason)
        current_tenant().refresh_from_db()
    return tenant
