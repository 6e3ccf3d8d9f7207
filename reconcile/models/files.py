"""Listings as desks export them, and which cycles they feed."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from agreements.contract.procedures import BLOCK_CHOICES
from agreements.models import Partner
from cxr_site.storage.models import Blob, Original
from cxr_site.tenancy.models import AppendOnlyModel, TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet
from reconcile.models.cycles import Cycle


class DraftFile(TenantModel):
    """A file that waits, for a day at most, while a person settles its mapping."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, null=True, related_name="draft_files")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    original = models.OneToOneField(Original, models.CASCADE, related_name="+")
    block = models.CharField(max_length=20, choices=BLOCK_CHOICES, blank=True)
    mappings = models.JSONField(default=dict, help_text="The choices made so far, by block.")
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class SourceFile(TenantModel):
    name = models.CharField(max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    size = models.PositiveBigIntegerField()
    original = models.OneToOneField(Original, models.SET_NULL, null=True, related_name="+")
    cycle = models.ForeignKey(
        Cycle, models.PROTECT, null=True, related_name="+", help_text="The one it was added to."
    )
    partner = models.ForeignKey(
        Partner, models.PROTECT, null=True, related_name="+", help_text="Empty: it names its own."
    )
    covers_from = models.DateField(null=True, help_text="If a person said what days it covers.")
    covers_to = models.DateField(null=True)
    blocks = models.JSONField(default=list)
    mappings = models.JSONField(default=dict, help_text="Those that it was read with, by block.")
    rows = models.PositiveIntegerField(default=0)
    warnings = models.JSONField(default=list)
    unplaced = models.JSONField(default=list, help_text="Rows that went to no cycle, and why.")
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.TextField(blank=True)
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replaced_by")
    purged_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "file"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class FilePart(AppendOnlyModel):
    """What a file says of one partner. It holds no patient data, and outlives a purge."""

    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="parts")
    partner = models.ForeignKey(Partner, models.PROTECT, related_name="+")
    listings = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    last_date = models.DateField(null=True, help_text="Of its rows.")
    has_e2b = models.BooleanField(default=False, help_text="If so, later files depend on it.")

    def __str__(self) -> str:
        return f"{self.file} for {self.partner}"


class CycleInputQuerySet(TenantQuerySet["CycleInput"]):
    def standing(self) -> Self:
        return self.filter(withdrawn_at=None)


class CycleInput(TenantModel):
    """One block of a cycle: fed by a file or, with no file, declared empty."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="inputs")
    block = models.CharField(max_length=20, choices=BLOCK_CHOICES)
    file = models.ForeignKey(SourceFile, models.PROTECT, null=True, related_name="inputs")
    rows = models.PositiveIntegerField(default=0)
    first_date = models.DateField(null=True)
    complete = models.BooleanField(
        default=True, help_text="If not, the file only spills into the cycle: the input is awaited."
    )
    reason = models.TextField(blank=True)
    added_by = models.TextField()
    added_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)

    objects: ClassVar = CycleInputQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.block}: {self.file or 'declared empty'}"


class SavedMapping(TenantModel):
    partner = models.ForeignKey(
        Partner,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="mappings",
        help_text="Empty: for exports that cover many partners.",
    )
    block = models.CharField(max_length=20, choices=BLOCK_CHOICES)
    mapping = models.JSONField(default=dict)
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["partner", "block"], name="one_mapping_per_listing"),
            models.UniqueConstraint(
                fields=["tenant", "block"],
                condition=models.Q(partner=None),
                name="one_shared_mapping_per_listing",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.block} for {self.partner or 'many partners'}"


class CrossReference(TenantModel):
    """Two numbers for one case."""

    partner = models.ForeignKey(Partner, models.PROTECT, related_name="cross_references")
    one = models.TextField()
    other = models.TextField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["partner", "one", "other"], name="one_cross_reference")
        ]

    def __str__(self) -> str:
        return f"{self.one} = {self.other}"
