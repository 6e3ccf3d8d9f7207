"""A finding as a run states it, and as a piece of work that outlives the run."""

from datetime import date
from typing import ClassVar, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from agreements.contract.procedures import BLOCK_CHOICES, Block
from agreements.models import Partner
from cxr_site.tenancy.models import AppendOnlyModel, TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet
from cxr_site.tenancy.scope import current_tenant
from reconcile.engine.results import Kind
from reconcile.models.cycles import Cycle
from reconcile.models.rows import PRODUCT_SEPARATOR
from reconcile.models.runs import Run

KIND_CHOICES = [(kind.value, kind.value) for kind in Kind]
INBOUND_BLOCKS = (Block.INBOUND, Block.LOG, Block.PARTNER_SENT)


class FindingQuerySet(TenantQuerySet["Finding"]):
    def unclosed(self) -> Self:
        return self.exclude(status=Finding.Status.CLOSED)

    def of_cycles(self, cycles: "models.QuerySet[Cycle]") -> Self:
        """Stated by their current runs, or settled in them."""
        stated = RunFinding.objects.filter(run__in=cycles.values("current_run")).values("finding")
        settled = Finding.objects.filter(cycle__in=cycles).values("pk")
        # Unlike OR, a union lets SQLite use both indexes.
        return self.filter(pk__in=stated.order_by().union(settled.order_by()))


class Finding(TenantModel):
    """One kind of fault on one row, through every run and cycle that meets it."""

    class Status(models.TextChoices):
        OPEN = "open"
        IN_PROGRESS = "in_progress", "In progress"
        CLOSED = "closed"

    class Outcome(models.TextChoices):
        """What the records say now. `Status` is what people have done about it."""

        STANDS = "stands", "Stands"
        ARRIVED = "arrived", "Counterpart arrived"
        RESENT = "resent", "Sent again and acknowledged"
        CLEARED = "cleared", "Cleared by a note"
        DECIDED = "decided", "Cleared by a person's decision"
        NEW_TERMS = "new_terms", "Cleared by a change on file"
        VANISHED = "vanished", "Vanished from a newer upload"

    class Cause(models.TextChoices):
        OUR_PROCESS = "our_process", "Our process"
        PARTNER_PROCESS = "partner_process", "The partner's process"
        GATEWAY = "gateway", "Gateway or system"
        DATA_ENTRY = "data_entry", "Data entry"
        AGREEMENT = "agreement", "Agreement"
        OTHER = "other", "Other"

    partner = models.ForeignKey(Partner, models.PROTECT, related_name="findings", db_index=False)
    identity = models.CharField(max_length=24, help_text="Its row's.")
    kind = models.CharField(max_length=20, choices=KIND_CHOICES)
    block = models.CharField(max_length=20, choices=BLOCK_CHOICES)
    row_id = models.TextField()
    case = models.TextField()
    case_key = models.TextField()
    version = models.TextField(blank=True)
    other_case = models.TextField(blank=True, default="", help_text="The other company's number.")
    products = models.TextField(blank=True, default="", help_text="One to a line.")
    seriousness = models.CharField(max_length=20, blank=True, default="")
    days = models.IntegerField(null=True)
    deadline = models.DateField(null=True)
    first_cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="+")
    first_seen = models.DateField(help_text="The AS AT date of the first run that had it.")
    cycle = models.ForeignKey(
        Cycle, models.PROTECT, related_name="findings", help_text="The latest to bear on it."
    )
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.STANDS)
    counterpart = models.TextField(blank=True, help_text="The row that arrived.")
    arrived_on = models.DateField(null=True)

    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    corrective_action = models.CharField("corrective-action reference", max_length=200, blank=True)
    closed_on = models.DateField(null=True)
    closed_by = models.TextField(blank=True, help_text="Empty if it closed by itself.")
    closing_reason = models.TextField(blank=True)
    excused = models.BooleanField(
        default=False, help_text="A closed lateness that the adjusted on-time rate leaves out."
    )
    reopened_at = models.DateTimeField(null=True, help_text="When a person's closure was undone.")

    objects: ClassVar = FindingQuerySet.as_manager()

    class Meta:
        ordering = ["first_seen", "id"]
        indexes = [
            models.Index(fields=["tenant", "status", "first_seen"]),
            models.Index(fields=["tenant", "first_seen", "id"]),
            models.Index(fields=["case_key"]),
            models.Index(fields=["tenant", "reopened_at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["partner", "identity", "kind"], name="one_finding_per_row_and_kind"
            )
        ]

    def __str__(self) -> str:
        return f"{self.row_id}:{self.kind}"

    @property
    def direction(self) -> str:
        return "inbound" if self.block in INBOUND_BLOCKS else "outbound"

    @property
    def our_case(self) -> str:
        return self.other_case if self.block in INBOUND_BLOCKS else self.case

    @property
    def partner_case(self) -> str:
        return self.case if self.block in INBOUND_BLOCKS else self.other_case

    @property
    def product_list(self) -> list[str]:
        return self.products.split(PRODUCT_SEPARATOR) if self.products else []

    @property
    def age(self) -> int:
        """Days from when it first surfaced until it closed, or until today."""
        until: date = self.closed_on or current_tenant().today()
        return max(0, (until - self.first_seen).days)


class RunFinding(AppendOnlyModel):
    run = models.ForeignKey(Run, models.PROTECT, related_name="findings")
    finding = models.ForeignKey(Finding, models.PROTECT, related_name="sightings")
    row_id = models.TextField()
    kind = models.CharField(max_length=20, choices=KIND_CHOICES)
    rule = models.CharField(max_length=20)
    arithmetic = models.TextField()
    days = models.IntegerField(null=True)
    deadline = models.DateField(null=True)
    other_rows = models.JSONField(default=list, help_text="Row ids, as the rejection's.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.row_id}:{self.kind}"


class Comment(AppendOnlyModel):
    finding = models.ForeignKey(Finding, models.PROTECT, related_name="comments")
    text = models.TextField()
    author = models.TextField()
    written_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"comment {self.pk}"
