from django.db import models
from django.utils import timezone

from cxr_site.tenancy.models import TenantModel


class Job(TenantModel):
    """Work to do in the background. This row is the job; a broker only says when to look at it."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=50)
    payload = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    # A job waits for every unfinished job of its lane that has a lower rank.
    lane = models.CharField(max_length=100, blank=True)
    rank = models.IntegerField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(default=timezone.now)
    dispatched_at = models.DateTimeField(default=timezone.now)
    lease_ends_at = models.DateTimeField(null=True, help_text="A live worker keeps renewing it.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        app_label = "reconcile"  # as released: its table, backups and audit events go by it
        ordering = ["id"]
        indexes = [models.Index(fields=["status", "lane", "rank"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


UNFINISHED = (Job.Status.QUEUED, Job.Status.RUNNING)


class Digest(TenantModel):
    """A day whose e-mail has been queued, however many ticks that day has."""

    day = models.DateField()

    class Meta:
        app_label = "reconcile"
        constraints = [models.UniqueConstraint(fields=["tenant", "day"], name="one_digest_per_day")]

    def __str__(self) -> str:
        return str(self.day)
