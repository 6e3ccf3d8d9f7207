from typing import ClassVar, Self

from django.db import models

from agreements.contract.procedures import BLOCK_CHOICES, Block
from cxr_site.tenancy.models import AppendOnlyModel
from reconcile.engine import records
from reconcile.engine.records import Seriousness
from reconcile.models.runs import Run, SharedQuerySet

PRODUCT_SEPARATOR = "\n"  # the one character that no product's name can hold


class RunRowQuerySet(SharedQuerySet["RunRow"]):
    def uploaded(self) -> Self:
        """Less the copies that were carried over."""
        return self.filter(carried__in=[False])  # SQLite uses no index for "NOT carried"


class RunRow(AppendOnlyModel):
    """A row of a run's pack, and what became of it."""

    class State(models.TextChoices):
        PAIRED = "paired"
        PENDING = "pending"
        NEXT_CYCLE = "next_cycle"  # unanswered, and left for a later cycle to judge
        MISSING = "missing"
        UNPAIRED = "unpaired"  # an acknowledgement or log row that answers nothing
        REJECTED = "rejected"
        REPLACED = "replaced"  # by a re-send
        VOID = "void"
        AFTER_AS_AT = "after_as_at", "After AS AT"
        NO_PAIR = "no_pair"  # it has none and needs none here: a duplicate, or out of scope

    run = models.ForeignKey(Run, models.PROTECT, related_name="stored_rows", db_index=False)
    block = models.CharField(max_length=20, choices=BLOCK_CHOICES)
    row_id = models.TextField()
    identity = models.CharField(max_length=24, help_text="The same in every upload and cycle.")
    case = models.TextField(help_text="The case, or the reference as recorded.")
    case_key = models.TextField(help_text="Shared by all spellings of the case, and a few others.")
    version = models.TextField(blank=True)
    products = models.TextField(blank=True, help_text="One to a line.")
    seriousness = models.CharField(max_length=20, blank=True)
    day0 = models.DateField("day 0", null=True)
    date = models.DateField()
    accepted = models.BooleanField(null=True)
    format = models.TextField(blank=True)
    country = models.TextField(blank=True)
    local_case = models.TextField(blank=True)
    worldwide_id = models.TextField(blank=True)
    worldwide_key = models.TextField(blank=True)
    source = models.TextField(blank=True)
    message_id = models.TextField(blank=True, default="")
    unsent = models.CharField(
        max_length=20, blank=True, default="", help_text="Why it is no transmission (E-8)."
    )
    report_kind = models.CharField(max_length=20, blank=True, default="")
    other_case = models.TextField(blank=True, default="", help_text="The other company's number.")
    lacks = models.CharField(
        max_length=50, blank=True, default="", help_text="Columns that its listing lacks."
    )
    fatal_unknown = models.BooleanField(default=False, help_text="Its listing cannot say fatal.")

    state = models.CharField(max_length=20, choices=State)
    kinds = models.CharField(max_length=50, blank=True, help_text="Of its findings, space apart.")
    counterpart = models.TextField(blank=True, help_text="The row id of its first pair.")
    counterpart_date = models.DateField(null=True)
    pairs = models.JSONField(null=True, help_text="[row id, rule] of each of its pairs.")

    carried = models.BooleanField(default=False, help_text="Brought in from an earlier cycle.")
    open = models.BooleanField(default=False, help_text="The next cycle must carry it.")
    handover = models.JSONField(null=True, help_text="What else the next cycle must know of it.")

    objects: ClassVar = RunRowQuerySet.as_manager()

    class Meta:
        verbose_name = "row"
        indexes = [
            models.Index(fields=["run", "block", "state", "date"]),
            models.Index(fields=["run", "row_id"]),
            models.Index(fields=["case_key", "carried"]),
            models.Index(fields=["worldwide_key", "carried"]),
        ]

    def __str__(self) -> str:
        return self.row_id

    @property
    def product_list(self) -> tuple[str, ...]:
        return tuple(self.products.split(PRODUCT_SEPARATOR)) if self.products else ()

    def as_engine(self) -> records.Row:
        if self.block == Block.LOG:
            return records.LogRow(
                *(self.row_id, self.case, self.version, self.date),
                local_case=self.local_case,
                worldwide_id=self.worldwide_id,
                source=self.source,
                message_id=self.message_id,
            )
        if self.block == Block.ACKS:
            return records.Acknowledgement(
                *(self.row_id, self.case, self.version, self.product_list, self.date),
                accepted=bool(self.accepted),
                worldwide_id=self.worldwide_id,
                source=self.source,
                message_id=self.message_id,
            )
        return records.CaseRow(
            *(self.row_id, self.case, self.version, self.product_list),
            seriousness=Seriousness(self.seriousness or Seriousness.SERIOUS),
            day0=self.day0 or self.date,
            date=self.date,
            format=self.format,
            country=self.country,
            worldwide_id=self.worldwide_id,
            source=self.source,
            message_id=self.message_id,
            unsent=records.Unsent(self.unsent) if self.unsent else None,
            report_kind=self.report_kind,
            lacks=tuple(self.lacks.split()),
            other_case=self.other_case,
            fatal_unknown=self.fatal_unknown,
        )
