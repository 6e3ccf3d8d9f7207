"""The steps of a check's sign-off."""

from django.db import models

from cxr_site.signoff import models as steps
from labels.models.checks import LabelCheck
from labels.models.documents import Medicine


class LabelSubmission(steps.BaseSubmission):
    medicine = models.ForeignKey(Medicine, models.PROTECT, related_name="submissions")
    # Django keeps the name `check` for itself.
    comparison = models.ForeignKey(LabelCheck, models.PROTECT, related_name="submissions")
    edition = models.PositiveIntegerField(help_text="The medicine's, when it was submitted.")
    verdict = models.CharField(max_length=20)

    @property
    def subject(self) -> Medicine:
        return self.medicine

    @property
    def is_current(self) -> bool:
        return self.medicine.is_current and self.medicine.edition == self.edition


class LabelWithdrawal(steps.BaseWithdrawal):
    submission = models.OneToOneField(LabelSubmission, models.PROTECT, related_name="withdrawal")


class LabelSignature(steps.BaseSignature):
    submission = models.OneToOneField(LabelSubmission, models.PROTECT, related_name="signature")


class LabelRecord(steps.BaseRecord):
    signature = models.OneToOneField(LabelSignature, models.PROTECT, related_name="record")


class LabelReopening(steps.BaseReopening):
    signature = models.OneToOneField(LabelSignature, models.PROTECT, related_name="reopening")
