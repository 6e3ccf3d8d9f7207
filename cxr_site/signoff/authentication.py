"""Proof that the person at the keyboard is the one who is signed in."""

from datetime import timedelta

from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.utils import timezone

from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.audit.models import Event, reference
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import tenant_transaction

FAILURE = "user.signing_failed"
MAX_FAILURES = 5
LOCK_MINUTES = 15


def has_second_factor(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def authenticate_again(user: User, password: str, code: str, *, by: Actor) -> str:
    """Says what was given. Call it outside a transaction, or a failure would not be counted."""
    # Under the tenant's lock, guesses that are sent at once are still counted one by one.
    with tenant_transaction():
        user = User.objects.get(pk=user.pk)
        _require_a_chance(user)
        needs_code = has_second_factor(user)
        if user.check_password(password) and (not needs_code or _accepts(user, code)):
            return "password and second factor" if needs_code else "password"
        trail.record(FAILURE, user, by=by)
    if needs_code:
        cause = "The password or the code is wrong. A code works once: wait for the next one."
        raise ValidationError(cause, code="not_authenticated")
    raise ValidationError({"password": "The password is wrong."})


def _require_a_chance(user: User) -> None:
    if not user.is_active:
        raise ValidationError("Your account has been switched off.", code="inactive")
    if not user.has_usable_password():
        cause = "Signing needs a password, and your account has none. Set one, then sign."
        raise ValidationError(cause, code="no_password")
    since = timezone.now() - timedelta(minutes=LOCK_MINUTES)
    failures = Event.objects.filter(action=FAILURE, subject=reference(user), at__gt=since)
    if failures.count() >= MAX_FAILURES:
        cause = f"Too many attempts have failed. Try again in {LOCK_MINUTES} minutes."
        raise ValidationError(cause, code="locked")


def _accepts(user: User, code: str) -> bool:
    code = "".join(code.split())
    kinds = (Authenticator.Type.TOTP, Authenticator.Type.RECOVERY_CODES)
    authenticators = Authenticator.objects.filter(user=user, type__in=kinds)
    return code.isascii() and any(each.wrap().validate_code(code) for each in authenticators)
