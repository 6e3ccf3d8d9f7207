"""A cycle, and the packs, notes and decisions that people give it."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from agreements.models import Partner
from cxr_site.storage.models import Blob
from cxr_site.tenancy.models import AppendOnlyModel, TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet
from reconcile.engine import records
from reconcile.engine.effects import Effect, effect_from_json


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


class AddedNote(AppendOnlyModel):
    """A note written at the desk. It joins the notes of whatever pack the cycle has."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="added_notes")
    date = models.DateField()
    author = models.CharField(max_length=200)
    text = models.TextField()
    added_by = models.TextField()
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.as_engine().id

    def as_engine(self) -> records.Note:
        return records.Note(self.date, self.author, self.text, source="added at the desk")


class DecisionQuerySet(TenantQuerySet["Decision"]):
    def standing(self) -> Self:
        """Less those that a later decision has replaced."""
        return self.filter(replaced_by=None)


class Decision(AppendOnlyModel):
    """A person's answer to a review entry, or their own reading of any note."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="decisions")
    run = models.ForeignKey(
        "Run", models.PROTECT, related_name="decisions", help_text="The run that the person saw."
    )
    key = models.TextField()
    kind = models.CharField(max_length=30)
    subject = models.TextField()
    label = models.TextField(help_text="The choice, in words.")
    effects = models.JSONField(default=list)
    rows = models.JSONField(
        default=dict, help_text="The identity of each row that the effects name, by row id."
    )
    reason = models.TextField()
    replaces = models.OneToOneField(
        "self", models.PROTECT, null=True, blank=True, related_name="replaced_by"
    )
    note = models.ForeignKey(
        "RunNote",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="decisions",
        help_text="The note's text and ids, and what the reader made of it.",
    )
    decided_by = models.TextField()
    decided_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.subject}: {self.label}"

    @property
    def engine_effects(self) -> tuple[Effect, ...]:
        return tuple(map(effect_from_json, self.effects))
