"""A run, and its answer laid out in tables that can be paged, filtered and sorted."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from agreements.models import AgreementVersion
from cxr_site.jobs.models import Job
from cxr_site.storage.lookups import AnyOf
from cxr_site.storage.models import Blob
from cxr_site.tenancy.models import AppendOnlyModel, TenantModel
from cxr_site.tenancy.querysets import Row, TenantQuerySet
from reconcile.engine.run_input import RunInput
from reconcile.engine.serialisation import run_input_from_json
from reconcile.models.cycles import Cycle, Pack

if TYPE_CHECKING:
    from reconcile.models.rows import RunRowQuerySet


class Run(TenantModel):
    """One answer, with the whole input from which it can be derived again."""

    immutable_when = "OLD.status = 'done'"

    Status = Job.Status

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="runs")
    pack = models.ForeignKey(
        Pack, models.PROTECT, null=True, related_name="runs", help_text="Empty: made from files."
    )
    status = models.CharField(max_length=10, choices=Job.Status, default=Job.Status.QUEUED)
    error = models.TextField(blank=True)
    reason = models.TextField(blank=True, help_text="Why it was asked for.")
    requested_by = models.TextField()
    requested_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    revision = models.PositiveIntegerField(default=0, help_text="The cycle's, when it started.")
    supersedes = models.OneToOneField(
        "self", models.PROTECT, null=True, related_name="superseded_by"
    )

    base = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="An earlier run, whose rows and review entries this one shares.",
    )
    has_dropped = models.BooleanField(default=False, help_text="Whether any `Dropped` names it.")

    input_blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    answer_blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    without_notes_blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    code_version = models.CharField(max_length=50, blank=True)
    reader = models.CharField(max_length=200, blank=True)
    reader_digest = models.TextField(blank=True)
    procedure = models.CharField(max_length=20, blank=True)
    procedure_revision = models.PositiveSmallIntegerField(default=1)
    as_at = models.DateField("AS AT", null=True)
    agreement = models.ForeignKey(
        AgreementVersion,
        models.PROTECT,
        null=True,
        related_name="runs",
        help_text="The version on file at the cycle's end.",
    )
    file_ids = models.JSONField(default=list, help_text="The files that fed the cycle.")
    decided = models.JSONField(
        null=True, help_text="By id, each decision that it met: why that has lapsed, if it has."
    )
    depends_on = models.JSONField(null=True, help_text="The products and days that bear on it.")

    verdict = models.CharField(max_length=20, blank=True)
    gate = models.CharField(max_length=10, blank=True)
    why = models.TextField(blank=True)
    confidence = models.FloatField(null=True)
    exceptions = models.JSONField(default=list)
    checked = models.JSONField(default=list)
    not_checked = models.JSONField(default=list, help_text="What its listings could not show.")
    warnings = models.JSONField(default=list, help_text="The first hundred; the answer has all.")
    differences = models.JSONField(default=list, help_text="The pack against what is on file.")
    counts = models.JSONField(default=dict)
    verdict_without_notes = models.CharField(max_length=20, blank=True)
    notes_add = models.JSONField(default=list, help_text="Findings that only the notes give.")
    notes_clear = models.JSONField(default=list, help_text="Findings that the notes take away.")

    # E-2: what later cycles take from this run, besides its rows and notes.
    amendments_out = models.JSONField(default=dict, help_text="Whether each is out, by its text.")
    handover_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["tenant", "status"])]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @property
    def rows(self) -> "RunRowQuerySet":
        rows: RunRowQuerySet = self.stored_rows.model.objects.of(self)
        return rows

    @property
    def review(self) -> "SharedQuerySet[ReviewEntry]":
        entries: SharedQuerySet[ReviewEntry] = ReviewEntry.objects.of(self)
        return entries

    @property
    def written_as(self) -> dict[str, str]:
        """For each note whose row ids have changed, the id of the note as it was written."""
        return dict(self.decided["written_as"]) if self.decided else {}

    def written_id(self, key: str) -> str:
        return str(self.decided["written_as"].get(key, key)) if self.decided else key

    @property
    def answer(self) -> dict[str, Any] | None:
        """The object that the command line prints. It can be megabytes: lists should not ask."""
        return self.answer_blob.read_json() if self.answer_blob else None

    @property
    def answer_without_notes(self) -> dict[str, Any] | None:
        return self.without_notes_blob.read_json() if self.without_notes_blob else None

    def why_lapsed(self, decision_id: int) -> str:
        return str(self.decided["decisions"].get(str(decision_id), "")) if self.decided else ""

    def read_input(self) -> RunInput:
        if self.input_blob is None:
            raise ValueError(f"{self} is {self.status}, so it has no stored input")
        return run_input_from_json(self.input_blob.read_json())


class Dropped(AppendOnlyModel):
    """A row or review entry, stored by a run's base or by an attempt at it, that it lacks."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="+", db_index=False)
    table = models.CharField(max_length=20)
    part_id = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["part_id", "run"])]

    def __str__(self) -> str:
        return f"{self.table} {self.part_id}"


class SharedQuerySet(TenantQuerySet[Row]):
    """A row's `run` is the one that stored it. Later runs of the cycle may hold it as well."""

    def filter(self, *args: Any, **kwargs: Any) -> Self:
        """`filter(run=…)` gives all that the run holds, as programs of the first release expect."""
        for name in kwargs.keys() & {"run", "run_id"}:
            run = kwargs[name]
            if isinstance(run, int):
                run = Run.objects.filter(pk=run).only("base", "has_dropped").first()
            if isinstance(run, Run):
                del kwargs[name]
                return self.of(run).filter(*args, **kwargs)
        return super().filter(*args, **kwargs)

    def of(self, *runs: Run | None) -> Self:
        """What these runs hold, each being of another cycle."""
        given = list(filter(None, runs))
        ids = [id_ for run in given for id_ in (run.pk, run.base_id) if id_]
        held = self.filter(Q(run=ids[0])) if len(ids) == 1 else self.filter(AnyOf("run_id", ids))
        dropping = [run.pk for run in given if run.has_dropped]
        return held._less_dropped(Q(AnyOf("run_id", dropping))) if dropping else held

    def current(self) -> Self:
        """What each cycle's current run holds."""
        current = "run__cycle__current_run"
        held = self.filter(Q(**{current: F("run")}) | Q(**{f"{current}__base": F("run")}))
        return held._less_dropped(Q(run=OuterRef(current)))

    def _less_dropped(self, by: Q) -> Self:
        table = self.model._meta.model_name
        return self.filter(~Exists(Dropped.objects.filter(by, table=table, part_id=OuterRef("pk"))))


class RunNote(AppendOnlyModel):
    run = models.ForeignKey(Run, models.PROTECT, related_name="notes")
    key = models.CharField(max_length=20, help_text="The note's id: the same in every upload.")
    date = models.DateField()
    author = models.TextField(blank=True)
    text = models.TextField()
    source = models.TextField(blank=True)
    mentions = models.JSONField(default=list, help_text="start, end, kind, id and held of each id.")
    reading = models.JSONField(default=list, help_text="The reader's effects, even if overruled.")
    confidence = models.FloatField(help_text="The reader's.")
    certainty = models.CharField(max_length=20, help_text="The reader's.")
    effects = models.JSONField(default=list, help_text="The reader's, or a person's if decided.")
    applied = models.JSONField(default=list, help_text="The same, worked out to rows.")
    decided = models.BooleanField(default=False)
    after_as_at = models.BooleanField("after AS AT", default=False)
    handed_on = models.BooleanField(default=False, help_text="A later cycle must read it.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.key


class ReviewEntry(AppendOnlyModel):
    run = models.ForeignKey(Run, models.PROTECT, related_name="stored_review")
    key = models.TextField()
    kind = models.CharField(max_length=30)
    subject = models.TextField(help_text='A note id, a row id, "cycle" or "agreement".')
    rule = models.CharField(max_length=20)
    reason = models.TextField()
    choices = models.JSONField(help_text="label, effects, verdict, adds and clears of each.")

    objects: ClassVar = SharedQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "review entries"
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.kind}: {self.subject}"


class OnTimeRate(AppendOnlyModel):
    run = models.ForeignKey(Run, models.PROTECT, related_name="on_time")
    direction = models.CharField(max_length=10)
    tier = models.CharField(max_length=20)
    on_time = models.PositiveIntegerField()
    total = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.direction} {self.tier}: {self.on_time} of {self.total}"

    @property
    def rate(self) -> float | None:
        return self.on_time / self.total if self.total else None
