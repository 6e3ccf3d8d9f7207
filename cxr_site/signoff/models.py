"""Each step of a sign-off is a row that never changes. Where things stand follows from them.

An app subclasses all five, and links them one to one: its withdrawal and its signature to
`submission`, its record and its reopening to `signature`, each under its own name in return.
"""

from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from cxr_site.storage.models import Blob
from cxr_site.tenancy.models import AppendOnlyModel


class Step(AppendOnlyModel):
    """Something that a person did, under the name that they had then."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    name = models.TextField()
    email = models.TextField("e-mail address")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ["-id"]

    @property
    def person(self) -> str:
        return self.email if self.name == self.email else f"{self.name} ({self.email})"


class BaseSubmission(Step):
    class Status(models.TextChoices):
        WAITING = "waiting", "Awaiting signature"
        LAPSED = "lapsed"
        WITHDRAWN = "withdrawn"
        SIGNED = "signed"
        REOPENED = "reopened"

    meaning = models.TextField()
    comment = models.TextField(blank=True)

    class Meta(Step.Meta):
        abstract = True

    def __str__(self) -> str:
        return f"submission of {self.subject}"

    @property
    def subject(self) -> Any:
        """The row that is signed off, and in whose history the steps stand."""
        raise NotImplementedError

    @property
    def is_current(self) -> bool:
        """Whether what was submitted is still the subject's answer."""
        raise NotImplementedError

    @property
    def status(self) -> Status:
        if hasattr(self, "signature"):
            is_reopened = hasattr(self.signature, "reopening")
            return self.Status.REOPENED if is_reopened else self.Status.SIGNED
        if hasattr(self, "withdrawal"):
            return self.Status.WITHDRAWN
        return self.Status.WAITING if self.is_current else self.Status.LAPSED


class BaseWithdrawal(Step):
    """The submitter took it back, or an approver sent it back."""

    submission: Any
    reason = models.TextField()

    class Meta(Step.Meta):
        abstract = True

    def __str__(self) -> str:
        return f"withdrawal of the {self.submission}"

    @property
    def label(self) -> str:
        return "Withdrawn" if self.user_id == self.submission.user_id else "Sent back"


def two_people(name: str) -> models.CheckConstraint:
    return models.CheckConstraint(condition=~models.Q(user=models.F("submitter")), name=name)


class BaseSignature(Step):
    submission: Any
    # Repeated here so that the database itself can compare the two people.
    submitter = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    meaning = models.TextField()
    comment = models.TextField(blank=True)
    authentication = models.CharField(max_length=50, help_text="What the signer gave to sign.")

    class Meta(Step.Meta):
        abstract = True
        constraints = [two_people("%(app_label)s_signer_is_not_submitter")]

    def __str__(self) -> str:
        return f"signature of {self.submission.subject}"


class BaseRecord(AppendOnlyModel):
    """The ZIP, as it was sealed. It is never made again."""

    signature: Any
    content = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    name = models.CharField("file name", max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64)
    size = models.PositiveBigIntegerField()
    key_fingerprint = models.CharField(max_length=64)
    audit_head = models.CharField(max_length=100)

    class Meta:
        abstract = True
        verbose_name = "signed record"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class BaseReopening(Step):
    signature: Any
    reason = models.TextField()

    class Meta(Step.Meta):
        abstract = True

    def __str__(self) -> str:
        return f"reopening of {self.signature.submission.subject}"
