"""What signing off means for a cycle."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from cxr_site.audit.models import Event
from cxr_site.errors import ConflictError
from cxr_site.sealed_zip import Sealer
from cxr_site.signoff.steps import SignOff, person
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from reconcile.exports.file_names import run_file_name
from reconcile.models import Cycle
from reconcile.services.cycles import status
from reconcile.services.cycles.lifecycle import changing
from reconcile.signed_record.verification import RECORD_KIND
from reconcile.signoff import readiness, records
from reconcile.signoff.models import Signature, Submission

Status = Submission.Status

SUBMISSION_MEANING = "Authorship: I prepared this reconciliation, and submit it for approval."
SIGNATURE_MEANING = "Approval: I have reviewed this run, with its findings, and approve it."


class CycleSignOff(SignOff[Submission]):
    model = Submission
    noun = event_prefix = "cycle"
    work = "run"
    submission_meaning = SUBMISSION_MEANING
    signature_meaning = SIGNATURE_MEANING
    record_kind = RECORD_KIND

    def submissions(self) -> QuerySet[Submission]:
        return Submission.objects.whole()

    def require_ready(self, submission: Submission) -> None:
        cycle = submission.cycle
        status.require_unfrozen(cycle)
        if obstacles := readiness.obstacles(cycle):
            raise ValidationError(obstacles)
        if submission.run_id != cycle.current_run_id:
            raise ConflictError(
                "The cycle has run again since you saw it. Look at the new run first."
            )

    def require_up_to_date(self, submission: Submission) -> None:
        if readiness.is_out_of_date(submission.run):
            raise ValidationError(
                "The agreement, a setting or cxr itself has changed since this run, in a way that "
                "bears on its answer. Run the cycle again.",
                code="out_of_date",
            )

    def summary(self, submission: Submission) -> dict[str, Any]:
        return {"verdict": submission.run.verdict}

    def facts(self, submission: Submission) -> dict[str, Any]:
        return records.facts_of(submission.run)

    def add_answer(self, sealer: Sealer, signature: Signature) -> None:
        records.add_the_run(sealer, signature)

    def add_state(self, sealer: Sealer, signature: Signature) -> None:
        records.add_the_work(sealer, signature)

    def events(self, submission: Submission) -> Iterable[Event]:
        return records.events_of(submission.run)

    def file_name(self, submission: Submission) -> str:
        return run_file_name(submission.run, "signed record", "zip")

    def signed(self, submission: Submission) -> None:
        submission.cycle.frozen = True
        submission.cycle.save(update_fields=["frozen"])

    def reopened(self, submission: Submission, by: Actor) -> None:
        """The cycle runs again, to see what it missed meanwhile."""
        submission.cycle.frozen = False
        submission.cycle.save(update_fields=["frozen"])
        with changing(submission.cycle, by=by, why="The cycle was reopened"):
            pass


cycles = CycleSignOff()
withdraw, sign, reopen = cycles.withdraw, cycles.sign, cycles.reopen
has_submitted = cycles.has_submitted
sign_off, seal, signed_heads = cycles.statement, cycles.seal, cycles.signed_heads


def submit(cycle: Cycle, *, by: Actor, comment: str = "", run_id: int | None = None) -> Submission:
    """Put the cycle's current run before an approver. `run_id` is the run that the person saw."""
    person(by, Role.ANALYST)
    status.require_unfrozen(cycle)
    submission = Submission(cycle=cycle, run_id=run_id or cycle.current_run_id or 0)
    return cycles.submit(submission, by=by, comment=comment)
