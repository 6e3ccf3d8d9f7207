"""Who is acting: a person, an API key or the system. Every service takes one as `by`."""

from dataclasses import dataclass
from typing import Literal, Self

from django.core.exceptions import PermissionDenied

from cxr_site.accounts.models import User
from cxr_site.tenancy.models import ApiKey, Membership
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant


@dataclass(frozen=True, slots=True)
class Actor:
    kind: Literal["user", "api_key", "system"]
    label: str
    role: Role
    tenant_id: int | None = None
    user: User | None = None
    api_key: ApiKey | None = None

    @classmethod
    def for_member(cls, membership: Membership) -> Self:
        user = membership.user
        return cls("user", user.email, Role(membership.role), membership.tenant_id, user=user)

    @classmethod
    def for_user(cls, user: User) -> Self:
        """The user, with the role they hold in the tenant in scope."""
        membership = Membership.objects.filter(tenant=current_tenant(), user=user).first()
        if membership is None:
            raise PermissionDenied(f"{user.email} is not a member of {current_tenant()}.")
        membership.user = user
        return cls.for_member(membership)

    @classmethod
    def for_key(cls, key: ApiKey) -> Self:
        return cls("api_key", str(key), Role(key.role), key.tenant_id, api_key=key)

    @classmethod
    def system(cls, label: str) -> Self:
        """The schedule, a worker or the command line, which may do what an owner may."""
        return cls("system", label, Role.OWNER)

    def require(self, role: Role) -> None:
        if self.tenant_id not in (None, current_tenant().pk):
            raise PermissionDenied(f"{self} does not act for this tenant.")
        if self.role < role:
            cause = f"This needs the {role} role; yours is {self.role}."
            raise PermissionDenied(f"{cause} An owner can change your role.")

    def __str__(self) -> str:
        return self.label


COMMAND_LINE = Actor.system("command line")
