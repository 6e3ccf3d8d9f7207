"""Listings as desks export them, and which cycles they feed."""

from datetime import date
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
    partner = models.ForeignKey(Partner, models.CASCADE, null=True, related_name="+")
    month = models.DateField(null=True, help_text="A day of the cycle that it is meant for.")
    whose = models.CharField(max_length=10, blank=True)
    covers_from = models.DateField(null=True)
    covers_to = models.DateField(null=True)
    all_partners = models.BooleanField(null=True)
    replaces = models.ForeignKey("SourceFile", models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True, help_text="For replacing that file.")
    alongside = models.BooleanField(default=False, help_text="It corrects no earlier file.")
    corrections = models.JSONField(default=list)
    put_off = models.JSONField(default=list, help_text="Questions that a person left for later.")
    check_page = models.BinaryField(null=True, help_text="If large: as a job last made it.")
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
    all_partners = models.BooleanField(
        default=False, help_text="A partner that it does not name had no rows."
    )
    blocks = models.JSONField(default=list)
    mappings = models.JSONField(default=dict, help_text="Those that it was read with, by block.")
    rows = models.PositiveIntegerField(default=0)
    set_aside = models.JSONField(default=list, help_text="[reason, rows] of those not read.")
    corrections = models.JSONField(default=list, help_text="Of cells and rows, with reasons.")
    warnings = models.JSONField(default=list)
    questions = models.JSONField(default=list, help_text="Those that it was added with, open.")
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


class FileShareQuerySet(TenantQuerySet["FileShare"]):
    def standing(self) -> Self:
        return self.filter(file__withdrawn_at=None)

    def waiting(self) -> Self:
        """Those with rows that a person has yet to place."""
        return self.standing().filter(unplaced__gt=0, set_aside_by="")


class FileShare(TenantModel):
    """A file's rows of one listing for one partner, or for a name that is no partner's."""

    class Basis(models.TextChoices):
        STATED = "stated", "as stated"
        TITLE = "title", "by its title"
        ROWS = "rows", "by its rows"

    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="shares")
    partner = models.ForeignKey(Partner, models.PROTECT, null=True, related_name="+")
    named = models.TextField(blank=True, help_text="The name that was no partner's, as written.")
    held = models.ForeignKey(
        Blob, models.PROTECT, null=True, related_name="+", help_text="The rows of that name."
    )
    block = models.CharField(max_length=20, choices=BLOCK_CHOICES)
    days = models.JSONField(default=dict, help_text="How many rows bear each date.")
    covers_from = models.DateField(null=True)
    covers_to = models.DateField(null=True)
    basis = models.CharField(max_length=10, choices=Basis, blank=True)
    unplaced = models.PositiveIntegerField(default=0, help_text="Rows that no cycle takes.")
    set_aside_by = models.TextField(blank=True)
    set_aside_reason = models.TextField(blank=True)

    objects: ClassVar = FileShareQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["partner", "covers_to"]),
            models.Index(
                fields=["tenant"], condition=models.Q(unplaced__gt=0), name="unplaced_shares"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.file}: {self.block} of {self.partner or self.named}"

    @property
    def covers(self) -> tuple[date, date] | None:
        return (self.covers_from, self.covers_to) if self.covers_from and self.covers_to else None

    @property
    def rows_by_day(self) -> dict[date, int]:
        return {date.fromisoformat(day): rows for day, rows in sorted(self.days.items())}


class CycleInputQuerySet(TenantQuerySet["CycleInput"]):
    def standing(self) -> Self:
        return self.filter(withdrawn_at=None)

    def own(self) -> Self:
        """Those that supply their cycle, less files of other days that were only chosen for it."""
        before = models.Q(covers_to__lt=models.OuterRef("cycle__start"))
        after = models.Q(covers_from__gt=models.OuterRef("cycle__end"))
        same = {name: models.OuterRef(name) for name in ("file", "block")}
        shares = FileShare.objects.filter(partner=models.OuterRef("cycle__partner"), **same)
        return self.standing().filter(~models.Exists(shares.filter(before | after)), complete=True)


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
    nil_month = models.BooleanField(
        default=False, help_text="Declared as part of confirming that the cycle had no cases."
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


class Reply(TenantModel):
    """What a person has said of their files, kept so that it is not asked again."""

    class Kind(models.TextChoices):
        LAYOUT = "layout"  # what a file of one shape holds, and whose it is
        PARTNER = "partner"  # a name in a partner column
        AS_AT = "as-at"  # whether cycles are reconciled as at the day to which exports run
        NUMBERS = "numbers"  # a number rule that was turned down

    kind = models.CharField(max_length=10, choices=Kind)
    key = models.TextField()
    value = models.JSONField(default=dict)
    words = models.TextField()
    said_by = models.TextField()
    said_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name_plural = "replies"
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["tenant", "kind", "key"], name="one_reply")]

    def __str__(self) -> str:
        return self.words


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
