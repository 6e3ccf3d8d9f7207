"""What keys, invitations and links share: a secret that is shown once, and can be revoked."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Any, TypeVar

from django.db.models import Model
from django.utils import timezone

from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.audit.models import Event, reference
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.models import Credential
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import all_tenants, tenant_transaction

Kind = TypeVar("Kind", bound=Credential)


def new_secret() -> str:
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash would add nothing but delay.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def find_active(kind: type[Kind], secret: str) -> Kind | None:
    with all_tenants("a secret names its own tenant"):
        found = kind._default_manager.select_related("tenant").filter(digest=digest(secret)).first()
    return found if isinstance(found, kind) and found.status == "active" else None


def made_by(user: User, kind: type[Kind]) -> list[Kind]:
    """Those that still work. The trail knows who made each."""
    events = Event.objects.filter(action__in=("api_key.created", "invitation.created"))
    theirs = set(events.filter(actor_kind="user", actor_id=user.pk).values_list("subject"))
    unrevoked: Iterable[Any] = kind._default_manager.filter(revoked_at=None).order_by("pk")
    return [each for each in unrevoked if each.status == "active" and (reference(each),) in theirs]


@tenant_transaction()
def revoke(
    credential: Credential,
    action: str,
    *,
    by: Actor,
    reason: str,
    role: Role = Role.OWNER,
    within: Model | None = None,
) -> None:
    by.require(role)
    credential.refresh_from_db()
    if (status := credential.status) in ("active", "expired"):
        credential.revoked_at = timezone.now()
        credential.save(update_fields=["revoked_at"])
        before, after = {"status": status}, {"status": credential.status}
        trail.record(
            action, credential, by=by, before=before, after=after, reason=reason, within=within
        )
