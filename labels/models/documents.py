"""What a medicine's labels are: documents, their versions, and what may differ on purpose."""

from dataclasses import asdict
from functools import cache
from typing import Any, ClassVar, Self

from django.conf.locale import LANG_INFO
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from agreements.models import Partner, Product
from cxr_site.storage.models import Blob, Original
from cxr_site.tenancy.models import TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet
from labels.engine.digest import engine_digest
from labels.engine.documents import Deviation, Document
from labels.engine.documents import Role as EngineRole
from labels.engine.inputs import Convention

_DAYS = [MinValueValidator(1), MaxValueValidator(3650)]
DEVIATION_LOG = "deviations"  # in place of a role, for an uploaded file


class LabelRole(models.TextChoices):
    CCDS = "ccds", "Core data sheet"
    US_PI = "us-pi", "US prescribing information"
    SMPC = "smpc", "EU summary of product characteristics"
    LEAFLET = "leaflet", "Package leaflet"
    CARTON = "carton", "Carton text"
    PRODUCT_INFORMATION = "pi", "EU product information in one file"
    LOCAL = "local", "Another country's or a partner's label"


FILE_ROLES = [*LabelRole.choices, (DEVIATION_LOG, "Deviation log")]
FOLLOWER_ROLES = [each for each in LabelRole.choices if each[0] not in ("ccds", "pi")]


class MedicineQuerySet(TenantQuerySet["Medicine"]):
    def whole(self) -> Self:
        """With all that `Medicine.status` reads."""
        return self.select_related("product", "current_check")


class Medicine(TenantModel):
    """A product's labels, and where their check stands."""

    class Status(models.TextChoices):
        EMPTY = "empty", "No labels"
        CHECKING = "checking"
        FAILED = "failed", "Check failed"
        OUT_OF_DATE = "out_of_date", "Out of date"
        CURRENT = "current"

    product = models.OneToOneField(Product, models.PROTECT, related_name="+")
    days_to_follow = models.PositiveSmallIntegerField(
        default=90,
        validators=_DAYS,
        help_text="How long a label has to follow a change of the core data sheet.",
    )
    revision = models.PositiveIntegerField(default=0, help_text="Counts changes to check.")
    edition = models.PositiveIntegerField(default=0, help_text="Counts those, and decisions too.")
    current_check = models.ForeignKey("LabelCheck", models.PROTECT, null=True, related_name="+")
    last_verdict = models.CharField(max_length=20, blank=True)
    to_review = models.PositiveIntegerField(default=0)
    errors = models.PositiveIntegerField(default=0)
    progress = models.JSONField(default=list, help_text="Steps done, steps in all, and the step.")
    failure = models.TextField(blank=True)
    frozen = models.BooleanField(default=False, help_text="Its current check is signed.")

    objects: ClassVar = MedicineQuerySet.as_manager()

    class Meta(TenantModel.Meta):
        ordering = ["product__code"]

    def __str__(self) -> str:
        return self.product.name or self.product.code

    def get_absolute_url(self) -> str:
        return reverse("medicine", args=[self.pk])

    @property
    def status(self) -> Status:
        check = self.current_check
        if not self.revision:
            return self.Status.EMPTY
        if check is None or check.revision != self.revision:
            return self.Status.FAILED if self.failure else self.Status.CHECKING
        is_as_checked = self.frozen or check.engine == engine_digest()
        return self.Status.CURRENT if is_as_checked else self.Status.OUT_OF_DATE

    @property
    def is_current(self) -> bool:
        return self.status == self.Status.CURRENT

    @property
    def verdict(self) -> str | None:
        """There is none while anything has changed since the last check."""
        return self.last_verdict if self.is_current else None

    def overruled_errors(self) -> int:
        """The likely errors that a person cleared, and so the verdict does not show."""
        raised = self.flags.raised()
        return raised.filter(triage="likely_error", standing="likely_deliberate").count()

    def retired_labels(self) -> list[str]:
        """Those that were taken out of the set, and so the verdict does not cover."""
        standing = LabelVersion.objects.filter(withdrawn_at=None).values("document")
        retired = self.documents.filter(current=None, pk__in=standing)
        return list(retired.values_list("name", flat=True))


class LabelDocument(TenantModel):
    medicine = models.ForeignKey(Medicine, models.PROTECT, related_name="documents")
    name = models.CharField(max_length=60, help_text="As the deviation log names it: smpc-de.")
    role = models.CharField(max_length=10, choices=LabelRole)
    language = models.CharField(max_length=2, help_text="ISO 639-1.")
    country = models.CharField(max_length=60, blank=True, help_text="Or a region, such as EU.")
    partner = models.ForeignKey(
        Partner,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="The partner that holds this label, if it is not ours.",
    )
    days_to_follow = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=_DAYS,
        help_text="If this label has another time than the medicine's.",
    )
    current = models.ForeignKey(
        "LabelVersion",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="With none, the document is out of the set.",
    )

    class Meta(TenantModel.Meta):
        verbose_name = "document"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["medicine", "name"], name="one_label_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("label_document", args=[self.pk])

    @property
    def local_name(self) -> str:
        """What tells a local label from the others. No other document has one."""
        return self.name.removeprefix("local-") if self.role == LabelRole.LOCAL else ""

    @property
    def language_name(self) -> str:
        return str(LANG_INFO.get(self.language, {}).get("name", self.language))


class LabelVersion(TenantModel):
    document = models.ForeignKey(LabelDocument, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    dated = models.DateField("in force from")
    name = models.CharField("file name", max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64)
    size = models.PositiveBigIntegerField()
    original = models.ForeignKey(Original, models.PROTECT, related_name="+")
    reading = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    notes = models.JSONField(default=list, help_text="How it was read.")
    previous = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    is_compared = models.BooleanField(default=False, help_text="With the previous version.")
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta(TenantModel.Meta):
        verbose_name = "version"
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["document", "number"], name="one_version_per_number")
        ]

    def __str__(self) -> str:
        return f"version {self.number} of {self.document}"

    def read(self) -> tuple[Document, ...]:
        documents: tuple[Document, ...] = _documents().validate_json(self.reading.read())
        return documents


def stored_reading(documents: tuple[Document, ...]) -> Blob:
    return Blob.of(_documents().dump_json(documents))


@cache
def _documents() -> Any:
    from pydantic import TypeAdapter  # slow to import

    return TypeAdapter(tuple[Document, ...])


class LabelDraft(TenantModel):
    """A file that has been read, and waits for a person to confirm what it is."""

    medicine = models.ForeignKey(Medicine, models.PROTECT, related_name="drafts")
    name = models.CharField("file name", max_length=255)
    original = models.OneToOneField(Original, models.CASCADE, related_name="+")
    role = models.CharField(max_length=10)
    language = models.CharField(max_length=2, blank=True)
    why = models.TextField()
    opening = models.TextField(help_text="Its first words.")

    class Meta(TenantModel.Meta):
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class LoggedDeviation(TenantModel):
    """A line of a medicine's deviation log."""

    medicine = models.ForeignKey(Medicine, models.PROTECT, related_name="deviations")
    reference = models.TextField("id")
    document = models.TextField()
    section = models.TextField(blank=True)
    description = models.TextField()
    approved = models.TextField(blank=True)
    file = models.CharField(max_length=255, blank=True, help_text="Empty if written in the desk.")
    withdrawn_at = models.DateTimeField(null=True)

    class Meta(TenantModel.Meta):
        verbose_name = "deviation"
        ordering = ["id"]

    def __str__(self) -> str:
        return self.reference

    def as_engine(self) -> Deviation:
        return Deviation(
            self.reference, self.document, self.section, self.description, self.approved
        )

    @classmethod
    def of(cls, line: Deviation, **fields: Any) -> Self:
        values = asdict(line)
        del values["place"]
        return cls(reference=values.pop("id"), **values, **fields)


class LabelConvention(TenantModel):
    """Wording that may differ on purpose in any of the tenant's medicines."""

    name = models.CharField(max_length=100, help_text="Each flag that it explains cites this.")
    source = models.CharField(
        "the followed document says",
        max_length=1000,
        blank=True,
        help_text="Alone: a label may leave these words out. Write … for any words.",
    )
    target = models.CharField(
        "the label says",
        max_length=1000,
        blank=True,
        help_text="Alone: a label may add these words. With both: it may say one for the other.",
    )
    role = models.CharField(
        "only for",
        max_length=10,
        blank=True,
        choices=FOLLOWER_ROLES,
    )

    class Meta(TenantModel.Meta):
        verbose_name = "convention"
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def as_engine(self) -> Convention:
        roles = (EngineRole(self.role),) if self.role else ()
        return Convention(self.name, self.source, self.target, roles)
