"""The steps of a cycle's sign-off."""

from typing import ClassVar, Self

from django.db import models

from cxr_site.signoff import models as steps
from cxr_site.tenancy.querysets import TenantQuerySet
from reconcile.models import Cycle, Run


class SubmissionQuerySet(TenantQuerySet["Submission"]):
    def whole(self) -> Self:
        """With all that `Submission.status` reads."""
        return self.select_related("cycle__partner", "withdrawal", "signature__reopening")


class Submission(steps.BaseSubmission):
    cycle = models.ForeignKey(Cycle, models.PROTECT, related_name="submissions")
    run = models.ForeignKey(Run, models.PROTECT, related_name="submissions")

    objects: ClassVar = SubmissionQuerySet.as_manager()

    @property
    def subject(self) -> Cycle:
        return self.cycle

    @property
    def is_current(self) -> bool:
        return self.cycle.status == Cycle.Status.DONE and self.cycle.current_run_id == self.run_id


class Withdrawal(steps.BaseWithdrawal):
    submission = models.OneToOneField(Submission, models.PROTECT, related_name="withdrawal")


class Signature(steps.BaseSignature):
    submission = models.OneToOneField(Submission, models.PROTECT, related_name="signature")

    class Meta(steps.BaseSignature.Meta):
        constraints = [steps.two_people("signer_is_not_submitter")]


class Record(steps.BaseRecord):
    signature = models.OneToOneField(Signature, models.PROTECT, related_name="record")


class Reopening(steps.BaseReopening):
    signature = models.OneToOneField(Signature, models.PROTECT, related_name="reopening")
