"""The notes that people add and the decisions that they make. Neither is ever edited."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from cxr_site.tenancy.models import AppendOnlyModel
from cxr_site.tenancy.querysets import TenantQuerySet
from reconcile.engine import records
from reconcile.engine.effects import Effect, effect_from_json
from reconcile.models.cycles import Cycle

AT_THE_DESK = "added at the desk"


class AddedNoteQuerySet(TenantQuerySet["AddedNote"]):
    def standing(self) -> Self:
        return self.filter(withdrawal=None)


class AddedNote(AppendOnlyModel):
    """A note written at the desk. It joins the notes of whatever pack the cycle has."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="added_notes")
    date = models.DateField()
    author = models.CharField(max_length=200)
    text = models.TextField()
    rows = models.JSONField(
        default=list, help_text="Start, end and identity of each row that the text names by id."
    )
    added_by = models.TextField()
    added_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar = AddedNoteQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.as_engine().id

    def as_engine(self) -> records.Note:
        return records.Note(self.date, self.author, self.text, source=AT_THE_DESK)


class DecisionQuerySet(TenantQuerySet["Decision"]):
    def standing(self) -> Self:
        """Less those that were withdrawn, or that a later decision has replaced."""
        return self.filter(replaced_by=None, withdrawal=None)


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
        default=dict, help_text="The identity of each row that it rests on, by its id in `run`."
    )
    grounds = models.CharField(
        max_length=64, blank=True, help_text="A digest of the choices that were on offer."
    )
    numbers = models.JSONField(default=list, help_text="Two that it says are one case.")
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


class Withdrawal(AppendOnlyModel):
    """A decision or an added note, taken back."""

    decision = models.OneToOneField(Decision, models.PROTECT, null=True, related_name="withdrawal")
    note = models.OneToOneField(AddedNote, models.PROTECT, null=True, related_name="withdrawal")
    reason = models.TextField()
    withdrawn_by = models.TextField()
    withdrawn_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"withdrawal of {self.decision or self.note}"
