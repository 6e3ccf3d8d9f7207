from collections.abc import Collection
from datetime import date
from typing import Any, ClassVar
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from cxr_site.tenancy.querysets import TenantQuerySet, guard_rows
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant


def validate_time_zone(name: str) -> None:
    if name != "UTC" and name not in available_timezones():
        raise ValidationError(f"{name} is not a time zone. Use a name such as Europe/London.")


class Tenant(models.Model):
    """A company that uses this installation."""

    class Reader(models.TextChoices):
        LOCAL = "local", "Local model"
        VOCABULARY = "vocabulary", "Vocabulary"
        NONE = "none", "None"
        HOSTED = "hosted", "Hosted model"

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)
    reader = models.CharField(
        max_length=20, choices=Reader, default=Reader.LOCAL, help_text="What reads the notes."
    )
    review_every_note = models.BooleanField(
        default=False, help_text="A person confirms every note, however sure the reader is."
    )
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    on_time_target = models.DecimalField(
        "on-time target",
        max_digits=4,
        decimal_places=1,
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="In per cent. Oversight marks each rate that falls below it.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name", "slug"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self) -> date:
        return timezone.localdate(timezone=self.zone)


class TenantModel(models.Model):
    """A row that belongs to one tenant. Subclassing is all it takes: `migrate` adds the guards."""

    # SQL over OLD, valid on both databases. While it holds, triggers refuse UPDATE and DELETE.
    immutable_when: ClassVar[str] = ""

    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="+", editable=False)

    objects = TenantQuerySet.as_manager()

    class Meta:
        abstract = True
        base_manager_name = "objects"  # so that following a foreign key is scoped too

    def save(self, **kwargs: Any) -> None:
        guard_rows(type(self), [self], kwargs.get("update_fields"))
        super().save(**kwargs)

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        super().clean_fields({*(exclude or ()), "tenant"})

    def validate_unique(self, exclude: Collection[str] | None = None) -> None:
        super().validate_unique(self._with_tenant(exclude))

    def validate_constraints(self, exclude: Collection[str] | None = None) -> None:
        super().validate_constraints(self._with_tenant(exclude))

    def _with_tenant(self, exclude: Collection[str] | None) -> set[str]:
        # No form has a tenant field, so Django would skip every "unique within the tenant".
        if self.tenant_id is None:
            self.tenant = current_tenant()
        return set(exclude or ()) - {"tenant"}


class AppendOnlyModel(TenantModel):
    """A row that the database lets nobody change or delete."""

    immutable_when = "TRUE"

    class Meta:
        abstract = True


class Membership(TenantModel):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "user"], name="one_membership_per_user")
        ]

    def __str__(self) -> str:
        return self.user.email


class Credential(TenantModel):
    """A random secret that grants a role. Only its SHA-256 is kept."""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    role = models.CharField(max_length=20, choices=Role)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        abstract = True

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= timezone.now():
            return "expired"
        return "active"


class ApiKey(Credential):
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12, editable=False)
    last_used_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix})"


class Invitation(Credential):
    email = models.EmailField("e-mail address")
    accepted_at = models.DateTimeField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return self.email

    @property
    def status(self) -> str:
        return "accepted" if self.accepted_at else super().status
