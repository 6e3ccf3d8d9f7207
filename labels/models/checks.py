"""What checks found, and what people made of it."""

from datetime import date
from typing import TYPE_CHECKING, ClassVar, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from cxr_site.storage.models import Blob
from cxr_site.tenancy.models import AppendOnlyModel, TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet
from cxr_site.tenancy.scope import current_tenant
from labels.engine import results
from labels.engine.results import Side
from labels.models.documents import LabelDocument, LabelVersion, LoggedDeviation, Medicine

if TYPE_CHECKING:
    from labels.pipeline import Check


class DifferenceType(models.TextChoices):
    NUMBER = "number"
    MISSING = "missing"
    ADDED = "added"
    STORAGE = "storage"
    MEANING = "meaning"
    HEADING = "heading"
    NOT_COMPARED = "not_compared", "Not compared"


class Triage(models.TextChoices):
    LIKELY_ERROR = "likely_error", "Likely error"
    UNCLEAR = "unclear"
    LIKELY_DELIBERATE = "likely_deliberate", "Likely deliberate"


class Ruling(models.TextChoices):
    ERROR = "error"
    DELIBERATE = "deliberate"
    NOT_A_DIFFERENCE = "not_a_difference", "Not a difference"


class LabelCheck(AppendOnlyModel):
    medicine = models.ForeignKey(Medicine, models.PROTECT, related_name="checks")
    revision = models.PositiveIntegerField()
    versions = models.JSONField(help_text="The id of each document's version, by its name.")
    engine = models.CharField(max_length=64, help_text="A digest of the rules that it ran under.")
    content = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "check"
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"check {self.pk}"

    def read(self) -> "Check":
        """Its whole input, the model's vectors included, and its result."""
        from labels.pipeline import Check  # slow to import

        return Check.load(self.content.read())


class ComparedPair(TenantModel):
    """Two documents of the current check, laid out for the page."""

    medicine = models.ForeignKey(Medicine, models.PROTECT, related_name="pairs")
    source = models.TextField()
    target = models.TextField()
    words = models.PositiveIntegerField()
    layout = models.ForeignKey(Blob, models.PROTECT, related_name="+")

    class Meta(TenantModel.Meta):
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.target} against {self.source}"


class Difference(TenantModel):
    why = models.TextField()
    source = models.JSONField()
    target = models.JSONField()
    section = models.TextField(blank=True)

    class Meta(TenantModel.Meta):
        abstract = True

    @property
    def sides(self) -> tuple[Side, Side]:
        return Side(**self.source), Side(**self.target)


class FlagQuerySet(TenantQuerySet["LabelFlag"]):
    def raised(self) -> Self:
        return self.filter(closed_at=None)

    def to_review(self) -> Self:
        return self.raised().filter(ruling="").exclude(triage=Triage.LIKELY_DELIBERATE)

    def errors(self) -> Self:
        return self.raised().filter(standing=Triage.LIKELY_ERROR)


class LabelFlag(Difference):
    """A difference, or text that was not compared. It lasts for as long as its passages do."""

    class Status(models.TextChoices):
        OPEN = "open"
        IN_PROGRESS = "in_progress", "In progress"
        CLOSED = "closed"

    medicine = models.ForeignKey(Medicine, models.PROTECT, related_name="flags")
    key = models.CharField(max_length=64)
    type = models.CharField(max_length=20, choices=DifferenceType)
    document = models.TextField(help_text="The name of the label that follows.")
    position = models.PositiveIntegerField(default=0)
    triage = models.CharField(max_length=20, choices=Triage, help_text="The check's own.")
    deviation = models.TextField(blank=True)
    convention = models.TextField(blank=True)
    by_person = models.BooleanField(default=False, help_text="The check does not raise it.")
    basis = models.CharField(max_length=64, blank=True, help_text="A digest of what it rests on.")
    decision = models.ForeignKey("FlagDecision", models.PROTECT, null=True, related_name="+")
    ruling = models.CharField(max_length=20, choices=Ruling, blank=True)
    standing = models.CharField(max_length=20, choices=Triage, help_text="After any decision.")
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    status = models.CharField(max_length=20, choices=Status, default=Status.OPEN)
    due = models.DateField(null=True, blank=True)
    raised_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    closed_because = models.TextField(blank=True)

    objects: ClassVar = FlagQuerySet.as_manager()

    class Meta(Difference.Meta):
        verbose_name = "flag"
        ordering = ["position", "id"]
        constraints = [models.UniqueConstraint(fields=["medicine", "key"], name="one_flag_per_key")]

    def __str__(self) -> str:
        section = f"section {self.section}" if self.section[:1].isdigit() else self.section
        where = ", ".join(filter(None, [self.target["name"], section]))
        return f"{self.get_type_display()} in {where}"

    def get_absolute_url(self) -> str:
        return reverse("label_flag", args=[self.pk])

    def take(self, decision: "FlagDecision | None") -> None:
        self.decision, self.ruling = decision, decision.ruling if decision else ""
        self.restate()

    def restate(self) -> None:
        ruling = results.Ruling(self.ruling) if self.ruling else None
        self.standing = results.standing_of(results.Triage(self.triage), ruling).value

    @property
    def is_gap(self) -> bool:
        return self.type == DifferenceType.NOT_COMPARED

    @property
    def is_error(self) -> bool:
        return self.closed_at is None and self.standing == Triage.LIKELY_ERROR

    @property
    def state(self) -> str:
        """In a word or two, the same on every page and in every export."""
        if self.closed_at:
            return "Closed"
        if self.is_gap and not self.is_error:
            is_background = self.triage == Triage.LIKELY_DELIBERATE
            return (
                "Read by a person" if self.ruling else "Background" if is_background else "To read"
            )
        return self.get_ruling_display() or self.get_triage_display()


class FlagDecision(AppendOnlyModel):
    flag = models.ForeignKey(LabelFlag, models.PROTECT, related_name="decisions")
    ruling = models.CharField(
        max_length=20, choices=Ruling, blank=True, help_text="Empty: the last one is withdrawn."
    )
    reason = models.TextField()
    deviation = models.ForeignKey(
        LoggedDeviation, models.PROTECT, null=True, related_name="+", help_text="That it wrote."
    )
    decided_by = models.TextField()
    decided_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "decision"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.get_ruling_display() or "Withdrawn"


class LabelChange(Difference):
    """From a document's previous version, the source, to this one, the target."""

    version = models.ForeignKey(LabelVersion, models.PROTECT, related_name="changes")
    kind = models.CharField(max_length=20, help_text="added, removed, changed or reworded.")
    must_follow = models.BooleanField(help_text="It is in the core data sheet's safety text.")
    former = models.JSONField(null=True, help_text="What each label said of a removed passage.")

    class Meta(Difference.Meta):
        verbose_name = "change"
        ordering = ["id"]

    def __str__(self) -> str:
        return self.why


class UptakeQuerySet(TenantQuerySet["Uptake"]):
    def live(self) -> Self:
        whole = self.select_related("change__version", "document__partner")
        return whole.filter(
            change__version__withdrawn_at=None,
            change__version__document__current__isnull=False,
            document__current__isnull=False,
        )

    def pending(self) -> Self:
        return self.live().filter(settled_on=None)

    def overdue(self) -> Self:
        return self.pending().filter(due__lt=current_tenant().today())


class Uptake(TenantModel):
    """How far one label has followed one change of the core data sheet."""

    class State(models.TextChoices):
        NOT_YET = "not_yet", "Not yet"
        TO_CONFIRM = "to_confirm", "To confirm"
        CARRIED_OVER = "carried_over", "Carried over"
        DEVIATION = "deviation"
        NOT_NEEDED = "not_needed", "Not needed"

    change = models.ForeignKey(LabelChange, models.PROTECT, related_name="uptakes")
    document = models.ForeignKey(LabelDocument, models.PROTECT, related_name="uptakes")
    state = models.CharField(max_length=20, choices=State)
    note = models.TextField(blank=True)
    started_on = models.DateField()
    due = models.DateField()
    settled_on = models.DateField(null=True)
    settled_in = models.ForeignKey(LabelVersion, models.PROTECT, null=True, related_name="+")
    evidence = models.CharField(max_length=20, choices=State, help_text="Flags and people aside.")
    steps = models.JSONField(default=list, help_text="Its passages, from document to document.")
    wording = models.JSONField(default=list, help_text="What the label says there.")
    worded_in = models.ForeignKey(
        LabelVersion, models.PROTECT, related_name="+", help_text="Since which it has said so."
    )
    flag = models.ForeignKey(LabelFlag, models.PROTECT, null=True, related_name="+")
    finding = models.CharField(max_length=20, choices=State, blank=True, help_text="A person's.")
    finding_reason = models.TextField(blank=True)
    found_by = models.TextField(blank=True)

    objects: ClassVar = UptakeQuerySet.as_manager()

    class Meta(TenantModel.Meta):
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["change", "document"], name="one_uptake_per_label")
        ]

    def __str__(self) -> str:
        return f"change {self.change_id} in {self.document}"

    def get_absolute_url(self) -> str:
        return reverse("label_uptake", args=[self.pk])

    @property
    def days(self) -> int:
        """Taken, or so far."""
        return max((self._until - self.started_on).days, 0)

    @property
    def is_late(self) -> bool:
        return self.state != self.State.NOT_NEEDED and self._until > self.due

    @property
    def is_overdue(self) -> bool:
        return self.is_late and self.settled_on is None

    @property
    def _until(self) -> date:
        return self.settled_on or current_tenant().today()
