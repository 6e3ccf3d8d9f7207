"""Setting up feeds."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from cxr_site.audit import audited, trail
from cxr_site.encryption import encrypt
from cxr_site.storage.models import Original
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.feeds import arrivals, polling, unread
from reconcile.feeds.models import Feed
from reconcile.feeds.sources import SourceError, allowed_folder

_TRUSTED_WITH_THE_SECRET = ("host", "port", "host_key")


@tenant_transaction()
def create_feed(*, by: Actor, secret: str = "", **fields: Any) -> Feed:
    by.require(Role.OWNER)
    feed = Feed(encrypted_secret=_encrypted(secret), **fields)
    return audited.create(feed, "feed", _check, by=by)


@tenant_transaction()
def change_feed(feed: Feed, *, by: Actor, secret: str = "", **changes: Any) -> Feed:
    """With no `secret`, the stored one stays."""
    by.require(Role.OWNER)
    feed = Feed.objects.get(pk=feed.pk)
    changed = {name for name, value in changes.items() if getattr(feed, name) != value}
    if secret:
        Feed.objects.filter(pk=feed.pk).update(encrypted_secret=_encrypted(secret))
        trail.record("feed.secret_replaced", feed, by=by)
    elif feed.encrypted_secret and changed.intersection(_TRUSTED_WITH_THE_SECRET):
        raise ValidationError({"secret": "Give it again for another server or host key."})
    feed = audited.change(feed, "feed", _check, changes, by=by, reason="")
    seen = {} if changed.intersection(polling.SOURCE_FIELDS) else feed.seen
    Feed.objects.filter(pk=feed.pk).update(seen=seen, next_poll_at=timezone.now())
    unread.settle_gates(None)  # it may have served another partner
    return feed


@tenant_transaction()
def delete_feed(feed: Feed, *, by: Actor, reason: str = "") -> None:
    by.require(Role.OWNER)
    if feed.arrivals.unsettled().exists():
        raise ValidationError(f"{feed} has files that wait. Add them or leave them out first.")
    Original.objects.filter(pk__in=feed.arrivals.values("original")).only("pk").delete()
    audited.delete(feed, "feed", by=by, reason=reason)
    unread.settle_gates(feed.partner_id)


@tenant_transaction()
def poll_now(feed: Feed, *, by: Actor) -> None:
    """Waiting files are read again too: one answer may have settled them all."""
    by.require(Role.ANALYST)
    if not feed.active:
        raise ValidationError(f"{feed} is switched off.")
    polling.queue_poll(feed)
    for arrival in feed.arrivals.waiting().order_by("pk"):
        arrivals.queue_adding(arrival)


def _encrypted(secret: str) -> bytes:
    if not secret:
        return b""
    from reconcile.feeds.sftp import credentials  # slow to import

    try:
        credentials(secret)
    except SourceError as error:
        raise ValidationError({"secret": str(error)}) from None
    return encrypt(secret.encode())


def _check(feed: Feed) -> None:
    if feed.whose == Feed.Whose.PARTNER and feed.partner is None:
        raise ValidationError({"partner": "Say which partner's lists these are."})
    if feed.kind == Feed.Kind.SFTP:
        needed = {name: getattr(feed, name) for name in ("host", "host_key", "username")}
        needed["secret"] = feed.encrypted_secret
        if lacking := [name for name, value in needed.items() if not value]:
            raise ValidationError(dict.fromkeys(lacking, "An SFTP server needs this."))
    elif feed.active:
        try:
            allowed_folder(feed.folder)
        except SourceError as error:
            raise ValidationError({"folder": str(error)}) from None
