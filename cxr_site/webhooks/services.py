"""What an owner does with webhooks."""

import secrets
from base64 import b64encode
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from cxr_site.audit import audited, trail
from cxr_site.encryption import encrypt
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.webhooks import deliveries, events
from cxr_site.webhooks.models import Delivery, Webhook
from cxr_site.webhooks.sending import SECRET_PREFIX

TEST_EVENT = "webhook.tested"


@tenant_transaction()
def create_webhook(*, by: Actor, **fields: Any) -> tuple[Webhook, str]:
    """Also gives its secret, which is never shown again."""
    by.require(Role.OWNER)
    secret = _new_secret()
    webhook = Webhook(secret=encrypt(secret.encode()), **fields)
    return audited.create(webhook, "webhook", _check, by=by), secret


@tenant_transaction()
def change_webhook(webhook: Webhook, *, by: Actor, reason: str = "", **changes: Any) -> Webhook:
    by.require(Role.OWNER)
    return audited.change(webhook, "webhook", _check, changes, by=by, reason=reason)


@tenant_transaction()
def delete_webhook(webhook: Webhook, *, by: Actor, reason: str = "") -> None:
    by.require(Role.OWNER)
    audited.delete(webhook, "webhook", by=by, reason=reason)


@tenant_transaction()
def replace_secret(webhook: Webhook, *, by: Actor) -> str:
    by.require(Role.OWNER)
    webhook.refresh_from_db()
    secret = _new_secret()
    webhook.previous_secret, webhook.secret = webhook.secret, encrypt(secret.encode())
    webhook.secret_made_at = timezone.now()
    webhook.save()
    trail.record("webhook.secret_replaced", webhook, by=by)
    return secret


@tenant_transaction()
def send_test(webhook: Webhook, *, by: Actor) -> Delivery:
    by.require(Role.OWNER)
    _require_active(webhook)
    trail.record(TEST_EVENT, webhook, by=by)
    return events.tell(webhook, TEST_EVENT, {"webhook": webhook.pk})


@tenant_transaction()
def send_again(delivery: Delivery, *, by: Actor) -> Delivery:
    by.require(Role.OWNER)
    delivery.refresh_from_db()
    _require_active(delivery.webhook)
    if delivery.status == Delivery.Status.PENDING:
        raise ValidationError("This message is still being tried.")
    trail.record("webhook.sent_again", delivery.webhook, by=by, after={"message": str(delivery)})
    deliveries.schedule(delivery)
    return delivery


def _new_secret() -> str:
    return SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()


def _require_active(webhook: Webhook) -> None:
    if not webhook.active:
        raise ValidationError(f"{webhook} is switched off.")


def _check(webhook: Webhook) -> None:
    known = dict(events.choices())
    if not set(webhook.events) <= known.keys():
        raise ValidationError({"events": f"Choose among {', '.join(known)}."})
