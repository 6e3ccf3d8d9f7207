"""Who belongs to a tenant, and in which role."""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.tenancy import credentials
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.models import ApiKey, Invitation, Membership
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import all_tenants, tenant_transaction


def memberships_of(user: User) -> list[Membership]:
    """The user's memberships of every tenant, oldest first."""
    with all_tenants("a user's own memberships"):
        return list(user.memberships.select_related("tenant").order_by("pk"))


def member_users() -> QuerySet[User]:
    """The choices for a field that names a person. `User.objects` holds every tenant's people."""
    return User.objects.filter(pk__in=Membership.objects.values("user")).order_by("email")


@tenant_transaction()
def add_member(user: User, role: str, *, by: Actor, reason: str = "") -> Membership:
    by.require(Role.OWNER)
    if Membership.objects.filter(user=user).exists():
        raise ValidationError(f"{user.email} is already a member.")
    membership = Membership(user=user, role=role)
    membership.full_clean()
    membership.save()
    trail.record("member.added", membership, by=by, after={"role": role}, reason=reason)
    return membership


@tenant_transaction()
def change_role(membership: Membership, role: str, *, by: Actor, reason: str = "") -> None:
    by.require(Role.OWNER)
    membership.refresh_from_db()
    if role == membership.role:
        return
    _keep_an_owner(membership)
    before, after = {"role": membership.role}, {"role": role}
    membership.role = role
    membership.full_clean()
    membership.save(update_fields=["role"])
    trail.record("member.changed", membership, by=by, before=before, after=after, reason=reason)
    if role != Role.OWNER:
        _revoke_invitations(membership, by)


@tenant_transaction()
def remove_member(
    membership: Membership, *, by: Actor, reason: str = "", keep_keys: bool = False
) -> None:
    """The invitations and keys that they made go too: they have seen each secret."""
    by.require(Role.OWNER)
    membership.refresh_from_db()
    _keep_an_owner(membership)
    before = {"role": membership.role}
    trail.record("member.removed", membership, by=by, before=before, reason=reason)
    _revoke_invitations(membership, by)
    for key in () if keep_keys else credentials.made_by(membership.user, ApiKey):
        credentials.revoke(key, "api_key.revoked", by=by, reason="Its maker was removed.")
    membership.delete()


def _revoke_invitations(former_owner: Membership, by: Actor) -> None:
    for each in credentials.made_by(former_owner.user, Invitation):
        credentials.revoke(each, "invitation.revoked", by=by, reason="Its maker is not an owner.")


def _keep_an_owner(leaving: Membership) -> None:
    owners = Membership.objects.filter(role=Role.OWNER, user__is_active=True)
    if leaving.role == Role.OWNER and not owners.exclude(pk=leaving.pk).exists():
        raise ValidationError("This is the only owner. Make someone else an owner first.")
