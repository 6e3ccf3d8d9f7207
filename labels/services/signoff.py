"""What signing off means for a medicine's labels."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from cxr_site.audit import trail
from cxr_site.desk.wording import count
from cxr_site.errors import ConflictError
from cxr_site.exports.downloads import file_name
from cxr_site.sealed_zip import Sealer
from cxr_site.signoff.steps import SignOff, person
from cxr_site.signoff.verification import as_json
from cxr_site.storage.originals import unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.members import member_users
from cxr_site.tenancy.roles import Role
from labels import signed_record as record
from labels.models import LabelSignature, LabelSubmission, LabelVersion, Medicine, Uptake
from labels.services import medicines, standing

_FLAG = (
    *("key", "type", "triage", "why", "source", "target", "deviation", "convention"),
    *("by_person", "ruling", "status", "due"),
)
_UPTAKE = (
    *("state", "note", "started_on", "due", "settled_on", "wording"),
    *("finding", "finding_reason", "found_by"),
)


def obstacles(medicine: Medicine) -> list[str]:
    if not medicine.is_current:
        return ["The labels as they now are must be checked."]
    if not medicine.pairs.exists():
        return ["Two of its documents must pair, so that something is compared."]
    unconfirmed = Uptake.objects.live().filter(document__medicine=medicine, state="to_confirm")
    unowned = medicine.flags.errors().exclude(ruling="").exclude(owner__in=member_users())
    wanted = [
        (medicine.drafts.count(), "uploaded file", "added or discarded"),
        (medicine.to_review, "flag", "decided"),
        (unconfirmed.count(), "core change", "confirmed"),
        (unowned.count(), "error", "given an owner"),
    ]
    return [f"{count(number, noun)} must be {done}." for number, noun, done in wanted if number]


class LabelSignOff(SignOff[LabelSubmission]):
    model = LabelSubmission
    noun = "check"
    event_prefix = "label_check"
    work = "comparison"
    submission_meaning = "Authorship: I reviewed this check of labels, and submit it for approval."
    signature_meaning = "Approval: I have reviewed this check, with its decisions, and approve it."
    record_kind = record.RECORD_KIND

    def submissions(self) -> QuerySet[LabelSubmission]:
        return super().submissions().select_related("medicine__product", "medicine__current_check")

    def require_ready(self, submission: LabelSubmission) -> None:
        medicine = medicines.unfrozen(submission.medicine_id)
        if found := obstacles(medicine):
            raise ValidationError(found)
        if medicine.edition != submission.edition:
            raise ConflictError("The check has changed since you saw it. Look at it again first.")

    def summary(self, submission: LabelSubmission) -> dict[str, Any]:
        return {"verdict": submission.verdict}

    def facts(self, submission: LabelSubmission) -> dict[str, Any]:
        check = submission.comparison
        return {
            "medicine": str(submission.medicine),
            "check": check.pk,
            "verdict": submission.verdict,
            "input": check.content.sha256,
            "engine": check.engine,
        }

    def add_answer(self, sealer: Sealer, signature: LabelSignature) -> None:
        from labels.exports.report import report_pdf  # ReportLab is slow to import

        submission = signature.submission
        check, documents = submission.comparison, []
        sealer.add(record.CHECK, check.content.read())
        sealer.add(record.REPORT, report_pdf(medicines.fresh(submission.medicine_id), signature))
        for version in LabelVersion.objects.filter(pk__in=check.versions.values()):
            document, suffix = version.document, version.name.rpartition(".")[2][-5:]
            member = f"originals/{file_name(document.name, suffix if suffix.isalnum() else 'bin')}"
            sealer.add(member, unsealed(version.original))
            documents.append(
                {"document": document.name, "member": member}
                | trail.snapshot(document, "role", "language", "country")
                | trail.snapshot(version, "number", "dated", "name", "sha256", "uploaded_by")
            )
        sealer.add(record.DOCUMENTS, as_json(documents))

    def add_state(self, sealer: Sealer, signature: LabelSignature) -> None:
        medicine = signature.submission.medicine
        sealer.add(record.FLAGS, as_json(list(_flags(medicine))))
        sealer.add(record.UPTAKES, as_json(list(_uptakes(medicine))))

    def file_name(self, submission: LabelSubmission) -> str:
        return file_name(
            f"{submission.medicine} labels {submission.comparison} signed record", "zip"
        )

    def signed(self, submission: LabelSubmission) -> None:
        Medicine.objects.filter(pk=submission.medicine_id).update(frozen=True)

    def reopened(self, submission: LabelSubmission, by: Actor) -> None:
        """It is checked again, to see what it missed meanwhile."""
        medicine = medicines.fresh(submission.medicine_id)
        if medicine.frozen and medicine.current_check_id == submission.comparison_id:
            medicines.queue_check(medicine)


def _flags(medicine: Medicine) -> Iterator[dict[str, Any]]:
    for flag in medicine.flags.raised().select_related("decision", "owner"):
        made = flag.decision and trail.snapshot(flag.decision, "reason", "decided_by", "decided_at")
        owner = flag.owner.email if flag.owner else None
        yield trail.snapshot(flag, *_FLAG) | {"decision": made, "owner": owner}


def _uptakes(medicine: Medicine) -> Iterator[dict[str, Any]]:
    for each in standing.uptakes_of(medicine):
        change = trail.snapshot(each.change, "why", "source", "target")
        yield {"document": each.document.name, "change": change} | trail.snapshot(each, *_UPTAKE)


checks = LabelSignOff()


def submit(
    medicine: Medicine, *, by: Actor, comment: str = "", edition: int | None = None
) -> LabelSubmission:
    """Put the current check before an approver. `edition` is the one that the person saw."""
    person(by, Role.ANALYST)
    submission = unsaved_submission(medicines.fresh(medicine.pk))
    submission.edition = edition or submission.edition
    return checks.submit(submission, by=by, comment=comment)


def unsaved_submission(medicine: Medicine) -> LabelSubmission:
    return LabelSubmission(
        medicine=medicine,
        comparison_id=medicine.current_check_id or 0,
        edition=medicine.edition,
        verdict=medicine.verdict or "",
    )


def standing_signature(medicine: Medicine) -> LabelSignature | None:
    signatures = LabelSignature.objects.filter(submission__medicine=medicine, reopening=None)
    return signatures.first() if medicine.frozen else None
