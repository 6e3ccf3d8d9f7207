"""Submitting, signing and reopening. Only people do these: nobody knows who holds an API key."""

from io import BytesIO
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError

from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.sealed_zip import sealing
from cxr_site.signoff.authentication import authenticate_again
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import optional_text, required_text
from reconcile.models import Cycle, Run
from reconcile.services.cycles import status
from reconcile.services.cycles.lifecycle import changing
from reconcile.signed_record.members import SIGNING_ACTION
from reconcile.signoff import readiness, records, wording
from reconcile.signoff.models import Record, Reopening, Signature, Submission, Withdrawal

Status = Submission.Status

_NOT_WAITING = {
    Status.LAPSED: "The cycle has changed since it was submitted. It must be submitted again.",
    Status.WITHDRAWN: "This submission has been withdrawn.",
    Status.SIGNED: "This submission has already been signed.",
    Status.REOPENED: "This submission was signed, and the cycle has been reopened since.",
}


def submit(cycle: Cycle, *, by: Actor, comment: str = "", run_id: int | None = None) -> Submission:
    """Put the cycle's current run before an approver. `run_id` is the run that the person saw."""
    user = _person(by, Role.ANALYST)
    comment = optional_text(comment, "comment")
    run = _ready_run(cycle, run_id)
    _require_up_to_date(run)
    with tenant_transaction():
        _ready_run(cycle, run.pk)
        latest = cycle.submissions.whole().first()
        if latest and latest.status == Status.WAITING:
            raise ConflictError(f"{latest.person} has already submitted this run.")
        submission = Submission.objects.create(
            cycle=cycle, run=run, meaning=wording.SUBMISSION_MEANING, comment=comment, **_as(user)
        )
        after = trail.snapshot(submission, "run", "meaning") | {"verdict": run.verdict}
        trail.record("cycle.submitted", cycle, by=by, after=after, reason=comment)
    return submission


@tenant_transaction()
def withdraw(submission: Submission, *, by: Actor, reason: str) -> Withdrawal:
    """The submitter takes it back, or an approver sends it back."""
    user = _person(by, Role.ANALYST if by.user == submission.user else Role.APPROVER)
    reason, submission = required_text(reason), _waiting(submission)
    before = trail.snapshot(submission, "run", "email")
    trail.record(
        "cycle.submission_withdrawn", submission.cycle, by=by, before=before, reason=reason
    )
    return Withdrawal.objects.create(submission=submission, reason=reason, **_as(user))


def sign(
    submission: Submission, *, by: Actor, password: str, code: str = "", comment: str = ""
) -> Signature:
    """Freezes the cycle and stores its signed record, or does neither.

    `code` is the signer's second factor, if they have one. Do not call this in a transaction.
    """
    user = _person(by, Role.APPROVER)
    comment = optional_text(comment, "comment")
    submission = _signable(submission, user)
    _require_up_to_date(submission.run)
    signature = Signature(
        submission=submission,
        submitter=submission.user,
        meaning=wording.SIGNATURE_MEANING,
        comment=comment,
        authentication=authenticate_again(user, password, code, by=by),
        **_as(user),
    )
    file = BytesIO()
    with sealing(file) as sealer:
        records.add_the_run(sealer, signature)
        signed = records.sign_off(signature)
        with tenant_transaction():
            _person(by, Role.APPROVER)
            cycle = _signable(submission, user).cycle
            signature.save()
            cycle.frozen = True
            cycle.save(update_fields=["frozen"])
            event = trail.record(SIGNING_ACTION, cycle, by=by, after=signed, reason=comment)
            record = records.seal(sealer, file, signature, event)
            after = trail.snapshot(record, "sha256", "size", "key_fingerprint")
            trail.record("record.sealed", record, by=by, after=after, within=cycle)
    return signature


@tenant_transaction()
def reopen(signature: Signature, *, by: Actor, reason: str) -> Reopening:
    """The signature and its record stay. The cycle runs again, to see what it missed meanwhile."""
    user = _person(by, Role.APPROVER)
    reason = required_text(reason)
    submission = Submission.objects.whole().get(signature=signature)
    if submission.status == Status.REOPENED:
        raise ConflictError(f"{submission.signature.reopening.person} has already reopened it.")
    cycle = submission.cycle
    cycle.frozen = False
    cycle.save(update_fields=["frozen"])
    with changing(cycle, by=by, why="The cycle was reopened"):
        before = trail.snapshot(signature, "name", "email", "at") | {"run": submission.run_id}
        trail.record("cycle.reopened", cycle, by=by, before=before, reason=reason)
        return Reopening.objects.create(signature=submission.signature, reason=reason, **_as(user))


def download_record(record: Record, *, by: Actor) -> bytes:
    by.require(Role.VIEWER)
    cycle, after = record.signature.submission.cycle, {"sha256": record.sha256}
    trail.record("record.downloaded", record, by=by, after=after, within=cycle)
    return record.content.read()


def has_submitted(user: User, submission: Submission) -> bool:
    """A submission that was withdrawn counts too, or a colleague could make it for them again."""
    return Submission.objects.filter(run=submission.run_id, user=user).exists()


def _person(by: Actor, role: Role) -> User:
    by.require(role)
    if by.user is None:
        raise PermissionDenied("Only a person who is signed in can do this.")
    Actor.for_user(by.user).require(role)  # as it is now, not when the request began
    return by.user


def _as(user: User) -> dict[str, Any]:
    return {"user": user, "name": str(user), "email": user.email}


def _ready_run(cycle: Cycle, run_id: int | None) -> Run:
    status.require_unfrozen(cycle)
    if (obstacles := readiness.obstacles(cycle)) or cycle.current_run is None:
        raise ValidationError(obstacles)
    if run_id not in (None, cycle.current_run_id):
        raise ConflictError("The cycle has run again since you saw it. Look at the new run first.")
    return cycle.current_run


def _require_up_to_date(run: Run) -> None:
    if readiness.is_out_of_date(run):
        raise ValidationError(
            "The agreement, a setting or cxr itself has changed since this run, in a way that "
            "bears on its answer. Run the cycle again.",
            code="out_of_date",
        )


def _waiting(submission: Submission) -> Submission:
    fresh = Submission.objects.whole().get(pk=submission.pk)
    if fresh.status != Status.WAITING:
        raise ConflictError(_NOT_WAITING[fresh.status])
    return fresh


def _signable(submission: Submission, user: User) -> Submission:
    if has_submitted(user, submission):
        raise PermissionDenied("You submitted this run, so someone else must sign it.")
    fresh = _waiting(submission)
    _ready_run(fresh.cycle, fresh.run_id)
    return fresh
