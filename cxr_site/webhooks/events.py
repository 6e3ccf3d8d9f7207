"""What an app does: register its events in `AppConfig.ready`, and emit them."""

import json

from django.utils import timezone

from cxr_site.tenancy.scope import current_tenant
from cxr_site.webhooks import deliveries
from cxr_site.webhooks.models import Delivery, Webhook

Ids = int | list[int]

_events: dict[str, str] = {}


def register(event: str, label: str) -> None:
    _events[event] = label


def choices() -> list[tuple[str, str]]:
    return list(_events.items())


def listeners(event: str) -> list[Webhook]:
    return [each for each in Webhook.objects.filter(active=True) if event in each.events]


def emit(event: str, *, occasion: str = "", **ids: Ids) -> None:
    """Call it in the transaction in which the event happens. A message holds nothing but ids."""
    for webhook in listeners(event):
        if not (occasion and webhook.deliveries.filter(event=event, occasion=occasion).exists()):
            tell(webhook, event, ids, occasion)


def tell(webhook: Webhook, event: str, ids: dict[str, Ids], occasion: str = "") -> Delivery:
    data = {"tenant": current_tenant().slug, **ids}
    message = {"type": event, "timestamp": timezone.now().isoformat(), "data": data}
    body = json.dumps(message, separators=(",", ":"))
    delivery = Delivery(webhook=webhook, event=event, occasion=occasion, body=body)
    deliveries.schedule(delivery)
    return delivery
