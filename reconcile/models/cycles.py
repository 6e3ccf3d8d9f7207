"""A cycle, and the packs that people give it."""

from django.db import models
from django.utils import timezone

from agreements.models import Partner
from cxr_site.desk.wording import period
from cxr_site.storage.models import Blob
from cxr_site.tenancy.models import AppendOnlyModel, TenantModel


class Cycle(TenantModel):
    """One partner's period. It repeats its current run's outcome, so that a grid is one query."""

    class Status(models.TextChoices):
        OPEN = "open", "Open"  # its AS AT date has not come, or nobody has asked for a run
        AWAITING_INPUT = "awaiting_input", "Awaiting input"
        OVERDUE = "overdue", "Overdue"
        RUNNING = "running", "Running"
        FAILED = "failed", "Failed"
        DONE = "done", "Done"  # the current run has seen every change

    partner = models.ForeignKey(Partner, models.PROTECT, related_name="cycles")
    start = models.DateField()
    end = models.DateField()
    as_at = models.DateField("AS AT")
    pack = models.ForeignKey(
        "Pack",
        models.PROTECT,
        null=True,
        editable=False,
        related_name="+",
        help_text="The uploaded pack that runs use. With none, one is assembled from files.",
    )
    current_run = models.OneToOneField(
        "Run", models.PROTECT, null=True, editable=False, related_name="current_for"
    )
    revision = models.PositiveIntegerField(default=0, editable=False)  # counts changes
    frozen = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN, editable=False)
    missing_inputs = models.JSONField(default=list, editable=False)
    verdict = models.CharField(max_length=20, blank=True, editable=False)
    gate = models.CharField(
        max_length=10, blank=True, editable=False, help_text="Empty unless the status is done."
    )
    review_count = models.PositiveIntegerField(default=0, editable=False)
    open_findings = models.PositiveIntegerField(default=0, editable=False)
    vanished_findings = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["-end", "partner_id", "-start"]
        indexes = [
            models.Index(fields=["tenant", "-end", "partner"]),
            models.Index(fields=["tenant", "status"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["partner", "start", "end"], name="one_cycle_per_period"
            ),
            models.CheckConstraint(
                condition=models.Q(start__lte=models.F("end")), name="cycle_starts_before_it_ends"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.partner.code}, {self.start} to {self.end}"

    @property
    def title(self) -> str:
        """As pages name it."""
        return f"{self.partner.code}, {period(self.start, self.end)}"

    @property
    def unclosed_findings(self) -> int:
        """What the desk calls open: one that has vanished stays so until a person closes it."""
        return self.open_findings + self.vanished_findings


class Pack(AppendOnlyModel):
    """An uploaded pack, byte for byte."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="packs")
    reference = models.TextField(help_text="As its first line prints it, such as CXR-0001.")
    name = models.CharField("file name", max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64)
    size = models.PositiveBigIntegerField()
    content = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    procedure = models.CharField(max_length=20)
    as_at = models.DateField("AS AT")
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["tenant", "sha256"], name="one_pack_per_digest")
        ]

    def __str__(self) -> str:
        return self.reference or self.name
