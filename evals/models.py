"""What a tenant keeps of evaluation: its hosted model and ledger, keys, grades, second opinions."""

from decimal import Decimal

from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone

from cxr_site.tenancy.models import AppendOnlyModel, TenantModel
from evals.arms.protocol import Attempt
from evals.corpus.keys import Key
from reconcile.engine.serialisation import from_json
from reconcile.models import Blob, Cycle, Decision, Job, Pack, Run


class HostedSetup(TenantModel):
    """The tenant's hosted model. With no row, or one that is not enabled, nothing is sent."""

    class Provider(models.TextChoices):
        OPENAI = "openai", "OpenAI-compatible"
        ANTHROPIC = "anthropic", "Anthropic"

    enabled = models.BooleanField(default=False)
    provider = models.CharField(max_length=20, choices=Provider)
    url = models.CharField("endpoint", max_length=500)
    model = models.CharField(max_length=200)
    encrypted_key = models.BinaryField(null=True, editable=False)
    monthly_cap = models.DecimalField(
        max_digits=8, decimal_places=2, validators=[MinValueValidator(Decimal(0))]
    )
    only_unsure = models.BooleanField(default=True)
    whole_packs = models.BooleanField(default=False)
    judges_labels = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_hosted_setup")]

    def __str__(self) -> str:
        return self.model


class ModelCall(AppendOnlyModel):
    """A line of the tenant's ledger. It holds no prompt and no key."""

    question = models.CharField(max_length=64, help_text="A digest of all that was sent.")
    purpose = models.CharField(max_length=50)
    model = models.CharField(max_length=200)
    at = models.DateTimeField()
    outcome = models.CharField(max_length=20)
    charged = models.DecimalField(
        max_digits=15, decimal_places=9, help_text="US dollars, counted against the cap."
    )
    line = models.JSONField(help_text="The whole call, as the command line's ledger writes it.")

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["question"]), models.Index(fields=["tenant", "at"])]

    def __str__(self) -> str:
        return f"call {self.pk}"


class Receipt(AppendOnlyModel):
    """A call behind a run's answer. One answer that was bought can serve many runs."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    call = models.ForeignKey(ModelCall, models.PROTECT, related_name="receipts")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "call"], name="one_receipt_per_call")]

    def __str__(self) -> str:
        return f"call {self.call_id} for run {self.run_id}"


class Shadow(TenantModel):
    """The reader that runs beside the tenant's own. With no row there is none."""

    reader = models.CharField(max_length=20)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_shadow")]

    def __str__(self) -> str:
        return self.reader


class AnswerKey(AppendOnlyModel):
    """A cycle's right answer, as someone uploaded it. The newest one for its pack holds."""

    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="+")
    pack = models.ForeignKey(
        Pack, models.PROTECT, null=True, related_name="+", help_text="Empty: made from files."
    )
    line = models.JSONField()
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"key {self.pk}"

    def as_key(self) -> Key:
        return Key.of(self.line)


class Grade(TenantModel):
    """One arm's attempt at the input of a run, and its marks. Nothing here binds the cycle."""

    Status = Job.Status

    class Against(models.TextChoices):
        KEY = "key", "An uploaded key"
        REVIEW = "review", "The answer after review"

    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    arm = models.CharField(max_length=20)
    reader = models.CharField(max_length=200, blank=True, help_text="Its note reader, or model.")
    status = models.CharField(max_length=10, choices=Job.Status, default=Job.Status.QUEUED)
    error = models.TextField(blank=True)
    attempt_blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="+")
    verdict = models.CharField(max_length=20, blank=True)
    gate = models.CharField(max_length=10, blank=True)
    dollars = models.FloatField(null=True, help_text="Empty: it has no known cost.")
    disagreements = models.JSONField(
        default=list, help_text="note, first and second of each note that it read otherwise."
    )

    against = models.CharField(
        max_length=10, choices=Against, blank=True, help_text="Empty: no key, and review is open."
    )
    key = models.ForeignKey(AnswerKey, models.PROTECT, null=True, related_name="+")
    wrong_fields = models.JSONField(null=True)
    all_right = models.BooleanField("all seven right", null=True)
    dangerous_pass = models.BooleanField(null=True, help_text="Empty if the cycle reconciles.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "arm"], name="one_grade_per_arm")]

    def __str__(self) -> str:
        return f"{self.arm} on run {self.run_id}"

    def read_attempt(self) -> Attempt | None:
        return from_json(Attempt, self.attempt_blob.read_json()) if self.attempt_blob else None


class SecondOpinion(AppendOnlyModel):
    """What another person made of a decided note, without seeing the decision. It binds nothing."""

    decision = models.OneToOneField(Decision, models.PROTECT, related_name="second_opinion")
    effects = models.JSONField(help_text="Worked out to rows, as a decision's are.")
    decided_by = models.TextField()
    decided_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"second opinion on decision {self.decision_id}"
