"""Who we write to, what we asked, what came back, and what was attached."""

from datetime import date
from typing import ClassVar, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from agreements.contract.terms import Window
from agreements.models import Partner
from cxr_site.storage.models import Original
from cxr_site.tenancy.models import Credential, TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet
from cxr_site.tenancy.scope import current_tenant
from reconcile.models import Cycle, Finding, Run

USUAL_RESPONSE_DAYS = 14


class Contact(TenantModel):
    partner = models.ForeignKey(Partner, models.CASCADE, related_name="contacts")
    name = models.CharField(max_length=200, blank=True)
    role = models.CharField(max_length=200, blank=True)
    email = models.EmailField("e-mail address")
    copied = models.BooleanField("only in copy", default=False)

    class Meta:
        ordering = ["copied", "id"]

    def __str__(self) -> str:
        return self.email


class ResponseTime(TenantModel):
    """A term of the agreement that no run reads, so that changing it disturbs none."""

    partner = models.OneToOneField(Partner, models.CASCADE, related_name="response_time")
    days = models.PositiveSmallIntegerField(
        default=USUAL_RESPONSE_DAYS, validators=[MinValueValidator(1), MaxValueValidator(365)]
    )
    business = models.BooleanField(
        "business days", default=False, help_text="Counted by the agreement's holiday calendar."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.window)

    @classmethod
    def of(cls, partner: Partner) -> Self:
        return cls.objects.filter(partner=partner).first() or cls(partner=partner)

    @property
    def window(self) -> Window:
        return Window(self.days, self.business)


class LetterKind(models.TextChoices):
    LISTING = "listing", "Request for their listing"
    QUERIES = "queries", "Queries"
    CONFIRMATION = "confirmation", "Request for confirmation"
    CHASER = "chaser", "Chaser"


class LetterTemplate(TenantModel):
    """A tenant's own wording, in place of ours."""

    kind = models.CharField(max_length=20, choices=LetterKind)
    subject = models.CharField(max_length=200)
    body = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "kind"], name="one_template_per_kind")
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class PartnerLink(Credential):
    """Opens one cycle's discrepancy rows to whoever holds it."""

    role = None  # type: ignore[assignment]
    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="links")
    created_by = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"link {self.pk}"


class Filed(TenantModel):
    """A row that may have a file, which is kept encrypted. Its digest outlives it."""

    file_name = models.CharField(max_length=255, blank=True)
    sha256 = models.CharField("SHA-256", max_length=64, blank=True)
    size = models.PositiveBigIntegerField(default=0)
    original = models.OneToOneField(Original, models.SET_NULL, null=True, related_name="+")

    class Meta:
        abstract = True


class LetterQuerySet(TenantQuerySet["Letter"]):
    def unsent(self) -> Self:
        return self.filter(sent_on=None, closed_on=None, answered_on=None)

    def unanswered(self) -> Self:
        return self.filter(sent_on__isnull=False, chases=None, answered_on=None, closed_on=None)


class Letter(Filed):
    """A message that cxr drafted. It counts as sent only when a person says so."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="letters")
    kind = models.CharField(max_length=20, choices=LetterKind)
    chases = models.ForeignKey("self", models.PROTECT, null=True, related_name="chasers")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    link = models.OneToOneField(PartnerLink, models.PROTECT, null=True, related_name="letter")
    recipients = models.JSONField(default=list)
    subject = models.TextField()
    body = models.TextField(help_text="Without the link's secret.")
    attachments = models.JSONField(default=list)
    asked = models.JSONField(default=list, help_text="The references of the rows queried.")
    drafted_by = models.TextField()
    drafted_at = models.DateTimeField(default=timezone.now)
    sent_by = models.TextField(blank=True)
    sent_on = models.DateField(null=True)
    due_on = models.DateField(null=True)
    answered_on = models.DateField(null=True)
    closed_on = models.DateField(null=True)
    closing_reason = models.TextField(blank=True)

    objects: ClassVar = LetterQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["tenant", "answered_on", "closed_on"])]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}, {self.cycle.title}"

    @property
    def status(self) -> str:
        if self.closed_on:
            return "closed" if self.sent_on else "discarded"
        if self.answered_on:
            return "answered" if self.sent_on else "not_needed"
        if not self.sent_on:
            return "drafted"
        return "overdue" if self.due_on and self.due_on < current_tenant().today() else "sent"

    @property
    def age(self) -> int | None:
        """Days for which a request has waited, or did wait."""
        until: date = self.answered_on or self.closed_on or current_tenant().today()
        return max(0, (until - self.sent_on).days) if self.sent_on and self.due_on else None


class PartnerReply(Filed):
    """What a partner sent. It is evidence: only a person makes anything of it."""

    class Kind(models.TextChoices):
        LISTING = "listing", "Listing"
        NO_CASES = "no_cases", "Statement of no cases"
        RESPONSES = "responses", "Responses"
        CONFIRMATION = "confirmation", "Confirmation"

    class Status(models.TextChoices):
        WAITING = "waiting", "Waiting"
        ACCEPTED = "accepted", "Accepted"
        SET_ASIDE = "set_aside", "Set aside"

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="partner_replies")
    kind = models.CharField(max_length=20, choices=Kind)
    link = models.ForeignKey(PartnerLink, models.PROTECT, null=True, related_name="replies")
    name = models.CharField(max_length=200, blank=True, help_text="As given: nobody checked it.")
    role = models.CharField(max_length=200, blank=True)
    text = models.TextField(blank=True)
    blocks = models.JSONField(default=list, help_text="The listings that it says have no cases.")
    confirms = models.CharField(max_length=64, blank=True, help_text="The rows' digest.")
    received_on = models.DateField()
    recorded_by = models.TextField()
    recorded_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=20, choices=Status, default=Status.WAITING)
    reviewed_by = models.TextField(blank=True)
    reviewed_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True)
    declared = models.JSONField(default=list, help_text="The inputs that accepting it declared.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "partner replies"
        indexes = [models.Index(fields=["tenant", "status"])]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}, {self.cycle.title}"

    @property
    def person(self) -> str:
        return ", ".join(filter(None, (self.name, self.role)))


class RowResponse(TenantModel):
    """What a reply says of one discrepancy. With no reference, it awaits a person to place it."""

    reply = models.ForeignKey(PartnerReply, models.PROTECT, related_name="responses")
    reference = models.CharField(max_length=20, blank=True)
    finding = models.ForeignKey(Finding, models.PROTECT, null=True, related_name="responses")
    about = models.TextField(help_text="The row in words, or its place and why it has no row.")
    text = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"response {self.pk}"


class Evidence(Filed):
    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="evidence")
    finding = models.ForeignKey(Finding, models.PROTECT, null=True, related_name="evidence")
    description = models.TextField(blank=True)
    added_by = models.TextField()
    added_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "evidence"

    def __str__(self) -> str:
        return self.file_name
