"""Inviting someone to a tenant, which is the only way to an account but the command line."""

from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from cxr_site.accounts.models import User, normalise_email
from cxr_site.audit import trail
from cxr_site.links import absolute_url
from cxr_site.tenancy import credentials
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.members import add_member
from cxr_site.tenancy.models import Invitation, Membership
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction

LIFETIME = timedelta(days=7)


def invite(email: str, role: str, *, by: Actor) -> tuple[Invitation, str | None]:
    """The invitation, and its link if there is no mail server, for the owner to pass on.

    With a mail server only the invited person sees the link, which proves the address theirs.
    """
    secret = credentials.new_secret()
    invitation = _store(normalise_email(email), role, secret, by)
    link = absolute_url(reverse("accept_invitation", args=[secret]))
    if settings.CXR_HAS_MAIL_SERVER:
        _mail(invitation, link, by)
    # Only now, so that an earlier link goes on working if this one could not be sent.
    waiting = Invitation.objects.filter(email=invitation.email, accepted_at=None, revoked_at=None)
    for earlier in waiting.filter(pk__lt=invitation.pk):
        revoke_invitation(earlier, by=by, reason="Replaced by a new invitation.")
    return invitation, None if settings.CXR_HAS_MAIL_SERVER else link


def _mail(invitation: Invitation, link: str, by: Actor) -> None:
    context = {"invitation": invitation, "by": by, "link": link}
    body = render_to_string("tenancy/invitation_mail.txt", context)
    subject = " ".join(f"[cxr] Join {invitation.tenant}".split())
    try:
        send_mail(subject, body, None, [invitation.email])
    except OSError as error:
        revoke_invitation(invitation, by=by, reason="The mail could not be sent.")
        raise ValidationError(f"The invitation could not be sent: {error}") from error


def revoke_invitation(invitation: Invitation, *, by: Actor, reason: str = "") -> None:
    credentials.revoke(invitation, "invitation.revoked", by=by, reason=reason)


def find_invitation(secret: str) -> Invitation | None:
    return credentials.find_active(Invitation, secret)


@tenant_transaction()
def accept_invitation(invitation: Invitation, user: User) -> Membership:
    invitation.refresh_from_db()
    if invitation.status != "active":
        raise ValidationError(f"This invitation is {invitation.status}.")
    if user.email != invitation.email:
        raise ValidationError(f"This invitation is for {invitation.email}.")
    membership = add_member(user, invitation.role, by=Actor.system("invitation"))
    invitation.accepted_at = timezone.now()
    invitation.save(update_fields=["accepted_at"])
    trail.record("invitation.accepted", invitation, by=Actor.for_member(membership))
    return membership


@tenant_transaction()
def _store(email: str, role: str, secret: str, by: Actor) -> Invitation:
    by.require(Role.OWNER)
    invitation = Invitation(
        email=email,
        role=role,
        digest=credentials.digest(secret),
        expires_at=timezone.now() + LIFETIME,
    )
    invitation.full_clean()
    if Membership.objects.filter(user__email=email).exists():
        raise ValidationError({"email": f"{email} is already a member."})
    invitation.save()
    trail.record("invitation.created", invitation, by=by, after=trail.snapshot(invitation))
    return invitation
