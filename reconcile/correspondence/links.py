"""A link that lets a partner answer for one cycle, with no account."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.audit.models import Event, reference
from cxr_site.links import absolute_url
from cxr_site.tenancy import credentials
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.correspondence.models import PartnerLink
from reconcile.models import Cycle

USUAL_DAYS, MOST_DAYS = 30, 90
USES_AN_HOUR = 120
MOST_REPLIES = 100
MOST_MEGABYTES = 100  # of all its files


@tenant_transaction()
def make_link(cycle: Cycle, *, by: Actor, days: int = USUAL_DAYS) -> tuple[PartnerLink, str]:
    """The link and its address, of which only a digest is kept."""
    by.require(Role.ANALYST)
    if not 1 <= days <= MOST_DAYS:
        raise ValidationError({"days": f"A link lasts from 1 to {MOST_DAYS} days."})
    secret = credentials.new_secret()
    link = PartnerLink.objects.create(
        cycle=cycle,
        digest=credentials.digest(secret),
        expires_at=timezone.now() + timedelta(days),
        created_by=by.label,
    )
    after = trail.snapshot(link, "expires_at")
    trail.record("link.created", link, by=by, after=after, within=cycle)
    return link, absolute_url(reverse("partner_link", args=[secret]))


def revoke_link(link: PartnerLink, *, by: Actor, reason: str = "") -> None:
    credentials.revoke(
        link, "link.revoked", by=by, reason=reason, role=Role.ANALYST, within=link.cycle
    )


def holder_of(link: PartnerLink) -> Actor:
    """Whoever has the link. No service that changes a cycle or a finding accepts this role."""
    return Actor("system", f"the holder of {link}", Role.VIEWER, link.tenant_id)


@tenant_transaction()
def admit(link: PartnerLink, to: str) -> bool:
    """Audits a use, unless there have been too many. The trail is the counter: none is missed."""
    since = timezone.now() - timedelta(hours=1)
    uses = Event.objects.filter(subject=reference(link), action="link.used", at__gt=since)
    if uses.count() >= USES_AN_HOUR:
        return False
    trail.record("link.used", link, by=holder_of(link), after={"to": to}, within=link.cycle)
    return True


def require_room(link: PartnerLink, size: int) -> None:
    """Call it in the transaction that stores a reply."""
    link.refresh_from_db(fields=["revoked_at", "expires_at"])
    if link.status != "active":
        raise ValidationError("This link no longer works.")
    sizes = list(link.replies.values_list("size", flat=True))
    if len(sizes) >= MOST_REPLIES or sum(sizes) + size > MOST_MEGABYTES * 2**20:
        raise ValidationError("This link has taken as much as it can. Ask for a new one.")
