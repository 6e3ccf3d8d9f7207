"""Submitting, signing and reopening. Only people do these: nobody knows who holds an API key."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from typing import Any, ClassVar, Generic, TypeVar

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model, QuerySet

from cxr_site import __version__, signing
from cxr_site.accounts.models import User
from cxr_site.audit import trail
from cxr_site.audit.chain import timestamp
from cxr_site.audit.models import Event
from cxr_site.desk.pages import sentences
from cxr_site.errors import ConflictError
from cxr_site.public_keys import fingerprint
from cxr_site.sealed_zip import Sealer, sealing
from cxr_site.signoff.authentication import authenticate_again
from cxr_site.signoff.models import BaseRecord, BaseSignature, BaseSubmission
from cxr_site.signoff.verification import AUDIT, RecordKind, as_json_lines
from cxr_site.storage.models import Blob
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import optional_text, required_text

S = TypeVar("S", bound=BaseSubmission)
Status = BaseSubmission.Status

_NOT_WAITING = {
    Status.LAPSED: "The {} has changed since it was submitted. It must be submitted again.",
    Status.WITHDRAWN: "This submission has been withdrawn.",
    Status.SIGNED: "This submission has already been signed.",
    Status.REOPENED: "This submission was signed, and the {} has been reopened since.",
}


class SignOff(ABC, Generic[S]):
    """The rules of two-person sign-off. An app's subclass says what is signed, and when."""

    model: type[S]
    noun: ClassVar[str]  # the subject in sentences: "cycle"
    event_prefix: ClassVar[str]  # and in the audit trail: "cycle", as in "cycle.submitted"
    work: ClassVar[str]  # the submission's foreign key to the answer that is signed: "run"
    submission_meaning: ClassVar[str]
    signature_meaning: ClassVar[str]
    record_kind: ClassVar[RecordKind]

    @abstractmethod
    def require_ready(self, submission: S) -> None:
        """Refuse what may not be submitted or signed. Also asked under the tenant's lock."""

    def require_up_to_date(self, submission: S) -> None:
        """The checks that are too slow for the lock."""

    @abstractmethod
    def facts(self, submission: S) -> dict[str, Any]:
        """What is signed, for the audit event and the manifest."""

    @abstractmethod
    def add_answer(self, sealer: Sealer, signature: Any) -> None:
        """The record's large members, which never change: outside any transaction."""

    def add_state(self, sealer: Sealer, signature: Any) -> None:
        """The members that could change until the signature stands: in its transaction."""

    @abstractmethod
    def file_name(self, submission: S) -> str: ...

    def events(self, submission: S) -> Iterable[Event]:
        return Event.objects.about(submission.subject).order_by("sequence")

    def signed(self, submission: S) -> None:
        """Freeze the subject."""

    def reopened(self, submission: S, by: Actor) -> None:
        """Let it change again."""

    def summary(self, submission: S) -> dict[str, Any]:
        """What the audit event of a submission says of the work."""
        return {}

    def submissions(self) -> QuerySet[S]:
        rows: QuerySet[S] = self.step().objects.select_related("withdrawal", "signature__reopening")
        return rows

    def submit(self, submission: S, *, by: Actor, comment: str = "") -> S:
        """Put the work that this unsaved submission names before an approver."""
        for name, value in _as(person(by, Role.ANALYST)).items():
            setattr(submission, name, value)
        submission.meaning = self.submission_meaning
        submission.comment = optional_text(comment, "comment")
        self.require_ready(submission)
        self.require_up_to_date(submission)
        with tenant_transaction():
            self.require_ready(submission)
            latest = self._of_the_same_work(submission).first()
            if latest and latest.status == Status.WAITING:
                raise ConflictError(f"{latest.person} has already submitted this {self.work}.")
            submission.save()
            after = trail.snapshot(submission, self.work, "meaning") | self.summary(submission)
            self._record("submitted", submission, by=by, after=after, reason=submission.comment)
        return submission

    @tenant_transaction()
    def withdraw(self, submission: S, *, by: Actor, reason: str) -> Any:
        """The submitter takes it back, or an approver sends it back."""
        user = person(by, Role.ANALYST if by.user == submission.user else Role.APPROVER)
        reason, submission = required_text(reason), self._waiting(submission)
        before = trail.snapshot(submission, self.work, "email")
        self._record("submission_withdrawn", submission, by=by, before=before, reason=reason)
        withdrawals = self.step("withdrawal").objects
        return withdrawals.create(submission=submission, reason=reason, **_as(user))

    def sign(
        self, submission: S, *, by: Actor, password: str, code: str = "", comment: str = ""
    ) -> Any:
        """Freezes the subject and stores its signed record, or does neither.

        `code` is the signer's second factor, if they have one. Do not call this in a transaction.
        """
        (signature,) = self.sign_each([submission], by, password, code, comment)
        return signature

    def sign_each(
        self, submissions: Sequence[S], by: Actor, password: str, code: str, comment: str
    ) -> Iterator[Any]:
        """One sitting: all are checked, the signer is authenticated once, then each is signed."""
        user = person(by, Role.APPROVER)
        comment = optional_text(comment, "comment")
        ready = []
        for submission in submissions:
            try:
                ready.append(self._signable(submission, user))
                self.require_up_to_date(ready[-1])
            except (ValidationError, ConflictError) as refusal:
                if len(submissions) == 1:
                    raise
                causes = [f"{submission.subject}: {cause}" for cause in sentences(refusal)]
                raise ValidationError(causes) from refusal
        authentication = authenticate_again(user, password, code, by=by)
        for submission in ready:
            signature = self.step("signature")(
                submission=submission,
                submitter=submission.user,
                meaning=self.signature_meaning,
                comment=comment,
                authentication=authentication,
                **_as(user),
            )
            self._seal(signature, by)
            yield signature

    @tenant_transaction()
    def reopen(self, signature: BaseSignature, *, by: Actor, reason: str) -> Any:
        """The signature and its record stay."""
        user = person(by, Role.APPROVER)
        reason = required_text(reason)
        submission: Any = self.submissions().get(signature=signature)
        signature = submission.signature
        if earlier := getattr(signature, "reopening", None):
            raise ConflictError(f"{earlier.person} has already reopened it.")
        work = trail.snapshot(submission, self.work)
        before = trail.snapshot(signature, "name", "email", "at") | work
        self._record("reopened", submission, by=by, before=before, reason=reason)
        reopenings = self.step("signature", "reopening").objects
        reopening = reopenings.create(signature=signature, reason=reason, **_as(user))
        self.reopened(submission, by)
        return reopening

    def has_submitted(self, user: User, submission: S) -> bool:
        """One that was withdrawn counts too, or a colleague could make it for them again."""
        return self._of_the_same_work(submission).filter(user=user).exists()

    def require_another(self, user: User, submission: S) -> None:
        if self.has_submitted(user, submission):
            raise PermissionDenied(f"You submitted this {self.work}, so someone else must sign it.")

    def statement(self, signature: BaseSignature) -> dict[str, Any]:
        """What is signed, by whom: the same in the audit event and in the manifest."""
        return self.facts(signature.submission) | {
            "submitted": _in_the_record(signature.submission),
            "signed": _in_the_record(signature) | {"authentication": signature.authentication},
        }

    def seal(self, sealer: Sealer, file: BytesIO, signature: Any, event: Event) -> Any:
        """In the transaction that signs, so that the record ends with `event`."""
        submission, tenant, key = signature.submission, current_tenant(), signing.signing_key()
        head = trail.Head(event.sequence, event.hash)
        self.add_state(sealer, signature)
        sealer.add(AUDIT, as_json_lines(each.as_dict() for each in self.events(submission)))
        manifest = {
            "kind": self.record_kind.name,
            "format": self.record_kind.format,
            "cxr": __version__,
            "tenant": {"slug": tenant.slug, "name": tenant.name},
            "sign_off": event.after,
            "audit_heads": {tenant.slug: str(head)},
        }
        sealer.seal(manifest, key)
        content = Blob.of(file.getvalue())
        return self.step("signature", "record").objects.create(
            signature=signature,
            content=content.stored(),
            name=self.file_name(submission),
            sha256=content.sha256,
            size=content.size,
            key_fingerprint=fingerprint(key.public_key()),
            audit_head=str(head),
        )

    def signed_heads(self) -> Iterator[tuple[str, trail.Head]]:
        records = self.step("signature", "record").objects
        for name, head in records.values_list("name", "audit_head"):
            yield name, trail.Head.parse(head)

    def step(self, *path: str) -> Any:
        """The model at the end of these links from a submission."""
        model: Any = self.model
        for name in path:
            model = model._meta.get_field(name).related_model
        return model

    def _seal(self, signature: BaseSignature, by: Actor) -> None:
        file = BytesIO()
        with sealing(file) as sealer:
            self.add_answer(sealer, signature)
            signed = self.statement(signature)
            with tenant_transaction():
                submission = self._signable(signature.submission, person(by, Role.APPROVER))
                signature.save()
                self.signed(submission)
                event = self._record(
                    "signed", submission, by=by, after=signed, reason=signature.comment
                )
                record = self.seal(sealer, file, signature, event)
                after = trail.snapshot(record, "sha256", "size", "key_fingerprint")
                trail.record("record.sealed", record, by=by, after=after, within=submission.subject)

    def _record(self, what: str, submission: S, **details: Any) -> Event:
        return trail.record(f"{self.event_prefix}.{what}", submission.subject, **details)

    def _of_the_same_work(self, submission: S) -> QuerySet[S]:
        return self.submissions().filter(**{self.work: getattr(submission, f"{self.work}_id")})

    def _waiting(self, submission: S) -> S:
        fresh = self.submissions().get(pk=submission.pk)
        if fresh.status != Status.WAITING:
            raise ConflictError(_NOT_WAITING[fresh.status].format(self.noun))
        return fresh

    def _signable(self, submission: S, user: User) -> S:
        self.require_another(user, submission)
        fresh = self._waiting(submission)
        self.require_ready(fresh)
        return fresh


def download_record(record: BaseRecord, *, by: Actor) -> bytes:
    by.require(Role.VIEWER)
    subject: Model = record.signature.submission.subject
    after = {"sha256": record.sha256}
    trail.record("record.downloaded", record, by=by, after=after, within=subject)
    return record.content.read()


def person(by: Actor, role: Role) -> User:
    by.require(role)
    if by.user is None:
        raise PermissionDenied("Only a person who is signed in can do this.")
    Actor.for_user(by.user).require(role)  # as it is now, not when the request began
    return by.user


def _as(user: User) -> dict[str, Any]:
    return {"user": user, "name": str(user), "email": user.email}


def _in_the_record(step: BaseSubmission | BaseSignature) -> dict[str, str]:
    return trail.snapshot(step, "name", "email", "meaning", "comment") | {"at": timestamp(step.at)}
