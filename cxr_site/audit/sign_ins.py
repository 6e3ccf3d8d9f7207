"""Events of an account, written to the trail of every tenant that the user belongs to."""

from typing import Any

from allauth.mfa import signals as mfa
from allauth.socialaccount import signals as sso
from django.contrib.auth import signals as auth
from django.db.models.signals import post_save
from django.dispatch import receiver

from cxr_site.accounts.models import User, normalise_email
from cxr_site.audit import trail
from cxr_site.logs import request_id
from cxr_site.tenancy.actors import COMMAND_LINE, Actor
from cxr_site.tenancy.members import memberships_of
from cxr_site.tenancy.scope import tenant_scope

ACTIONS = {
    auth.user_logged_in: "user.signed_in",
    auth.user_logged_out: "user.signed_out",
    mfa.authenticator_added: "user.second_factor_added",
    mfa.authenticator_removed: "user.second_factor_removed",
    mfa.authenticator_reset: "user.recovery_codes_replaced",
    mfa.authentication_failed: "user.second_factor_failed",
}


def record_for_user(action: str, user: User, by: Actor | None = None, **change: Any) -> None:
    for membership in memberships_of(user):
        with tenant_scope(membership.tenant):
            trail.record(action, user, by=by or Actor.for_member(membership), **change)


@receiver(list(ACTIONS))
def account_used(signal: Any, user: User | None, **kwargs: Any) -> None:
    if user is not None:
        record_for_user(ACTIONS[signal], user)


@receiver(auth.user_login_failed)
def sign_in_failed(credentials: dict[str, str], **kwargs: Any) -> None:
    email = normalise_email(credentials.get("email") or credentials.get("username") or "")
    if user := User.objects.filter(email=email).first():
        record_for_user("user.sign_in_failed", user, Actor.system("sign-in"))


@receiver(sso.social_account_added)
def provider_linked(sociallogin: Any, **kwargs: Any) -> None:
    record_for_user("user.single_sign_on_linked", sociallogin.user)


@receiver(sso.social_account_removed)
def provider_unlinked(socialaccount: Any, **kwargs: Any) -> None:
    record_for_user("user.single_sign_on_unlinked", socialaccount.user)


@receiver(post_save, sender=User)
def password_changed(instance: User, created: bool, **kwargs: Any) -> None:
    # Django holds a new password in `_password` until it is saved, by whichever route.
    if not created and getattr(instance, "_password", None) is not None:
        by = None if request_id.get() else COMMAND_LINE
        record_for_user("user.password_changed", instance, by)
