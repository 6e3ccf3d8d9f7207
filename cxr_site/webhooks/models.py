import secrets
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from cxr_site.outbound import validate_host
from cxr_site.tenancy.models import TenantModel


def validate_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        is_whole = False
    if not (is_whole and parts.hostname and url.isascii() and url.isprintable()) or " " in url:
        raise ValidationError("Give an address such as https://example.com/hooks, in ASCII.")
    if parts.username is not None:
        raise ValidationError("Leave out the user and password: each message is signed.")
    validate_host(parts.hostname)


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"


class Webhook(TenantModel):
    name = models.CharField(max_length=100)
    url = models.CharField("address", max_length=2000, validators=[validate_url])
    events = models.JSONField(default=list)
    active = models.BooleanField(default=True, help_text="If not, nothing is sent or kept for it.")
    secret = models.BinaryField(help_text="Encrypted.")
    previous_secret = models.BinaryField(default=b"", blank=True, help_text="It signs for a day.")
    secret_made_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Delivery(TenantModel):
    """One message to one webhook, with every attempt at it."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    message_id = models.CharField(max_length=40, default=new_message_id)
    event = models.CharField(max_length=50)
    occasion = models.CharField(max_length=100, blank=True, help_text="Each is told of once.")
    body = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.JSONField(default=list, help_text="The time and outcome of each.")
    next_attempt_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "deliveries"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.message_id

    @property
    def outcome(self) -> str:
        return str(self.attempts[-1]["outcome"]) if self.attempts else ""
