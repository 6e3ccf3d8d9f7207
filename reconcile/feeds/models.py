from typing import ClassVar, Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from agreements.models import Partner
from cxr_site.outbound import validate_host
from cxr_site.storage.models import Original
from cxr_site.tenancy.models import TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet
from cxr_site.tenancy.scope import current_tenant
from reconcile.models import SourceFile

_FINGERPRINT = r"SHA256:[A-Za-z0-9+/]{43}=?"


class Feed(TenantModel):
    class Kind(models.TextChoices):
        SFTP = "sftp", "SFTP server"
        FOLDER = "folder", "Folder"

    class Whose(models.TextChoices):
        OURS = "ours", "Ours, from our own records"
        PARTNER = "partner", "The partner's own lists"

    class Completion(models.TextChoices):
        STILL = "still", "It has stopped changing"
        RENAMED = "renamed", "The sender has renamed it from .part or .tmp"
        MARKER = "marker", "The sender has put NAME.done or NAME.ok beside it"

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    partner = models.ForeignKey(
        Partner,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="None: its files name their partners.",
    )
    whose = models.CharField("whose files", max_length=10, choices=Whose, default=Whose.OURS)
    host = models.CharField(
        max_length=253,
        blank=True,
        validators=[
            RegexValidator(r"^[\w.:-]+\Z", "Give a name such as sftp.example.com."),
            validate_host,
        ],
    )
    port = models.PositiveIntegerField(
        default=22, validators=[MinValueValidator(1), MaxValueValidator(65535)]
    )
    host_key = models.CharField(
        max_length=400,
        blank=True,
        validators=[
            RegexValidator(
                rf"^{_FINGERPRINT}( +{_FINGERPRINT})*\Z", "Give SHA256: and 43 characters."
            )
        ],
        help_text="Its SHA256:… fingerprint, from whoever runs the server. Spaces part several.",
    )
    username = models.CharField("user", max_length=200, blank=True)
    encrypted_secret = models.BinaryField(default=b"", blank=True)
    folder = models.CharField(max_length=500, blank=True)
    pattern = models.CharField(
        "file names", max_length=200, default="*", help_text="Such as *.csv. Others are not read."
    )
    completion = models.CharField(
        "a file is complete when", max_length=10, choices=Completion, default=Completion.STILL
    )
    silent_after_days = models.PositiveIntegerField(
        "days of silence before an alarm",
        default=35,
        validators=[MinValueValidator(1), MaxValueValidator(400)],
    )
    active = models.BooleanField("switched on", default=True)

    created_at = models.DateTimeField(default=timezone.now, editable=False)
    next_poll_at = models.DateTimeField(default=timezone.now, editable=False)
    polled_at = models.DateTimeField(null=True, blank=True, editable=False)
    last_file_at = models.DateTimeField(null=True, blank=True, editable=False)
    error = models.TextField(blank=True, editable=False, help_text="Why the last poll failed.")
    seen = models.JSONField(
        default=dict, blank=True, editable=False, help_text="Each file as it was last listed."
    )

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> str:
        if self.kind == self.Kind.FOLDER:
            return f"{current_tenant().slug}/{self.folder}"
        return f"{self.username}@{self.host}:{self.folder}"


class ArrivalQuerySet(TenantQuerySet["Arrival"]):
    def waiting(self) -> Self:
        return self.filter(status=Arrival.Status.WAITING)

    def unsettled(self) -> Self:
        return self.filter(status__in=(Arrival.Status.QUEUED, Arrival.Status.WAITING))


class Arrival(TenantModel):
    """A file that a feed has fetched, and what became of it."""

    class Status(models.TextChoices):
        QUEUED = "queued", "Being read"
        WAITING = "waiting", "Waits for a person"
        ADDED = "added", "Added"
        REPEAT = "repeat", "Came before"
        SUPERSEDED = "superseded", "Came again, longer"
        LEFT_OUT = "left_out", "Left out"

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="arrivals")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField("SHA-256", max_length=64, blank=True, db_index=True)
    written_at = models.DateTimeField(null=True, help_text="As its source says.")
    arrived_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    causes = models.JSONField(default=list, help_text="Why it waits, or was left out.")
    first_day = models.DateField(null=True, help_text="The earliest that a waiting file gives.")
    original = models.OneToOneField(Original, models.SET_NULL, null=True, related_name="+")
    file = models.ForeignKey(SourceFile, models.SET_NULL, null=True, related_name="+")
    settled_at = models.DateTimeField(null=True)

    objects: ClassVar = ArrivalQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
