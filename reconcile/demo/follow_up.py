"""What the demo's desk has done about its findings: the older, the more."""

from datetime import date

from reconcile.demo.history import Staff
from reconcile.engine.results import Kind
from reconcile.models import Finding
from reconcile.services.findings.changes import add_comment, change_findings

NEW_FOR_DAYS = 35
IN_HAND_FOR_DAYS = 65

Cause = Finding.Cause
# The cause, what was found out, and why the finding could be closed.
_ACCOUNTS = {
    Kind.MISSING: (
        Cause.GATEWAY,
        "Our gateway shows no answer. Asked their desk to search its inbound queue.",
        "",
    ),
    Kind.LATE: (
        Cause.OUR_PROCESS,
        "The case waited in medical review while the reviewer was away.",
        "Deviation raised, and cover for absences agreed.",
    ),
    Kind.MISMATCH: (
        Cause.DATA_ENTRY,
        "They count from the day on which their affiliate first heard of the case.",
        "Day 0 corrected in our database.",
    ),
    Kind.OUT_OF_SCOPE: (
        Cause.AGREEMENT,
        "The distribution rule still lists the product that the amendment removed.",
        "Distribution rule corrected.",
    ),
    Kind.DUPLICATE: (
        Cause.GATEWAY,
        "The gateway tried again after a time-out.",
        "The partner holds one copy only.",
    ),
}
_LATE_INBOUND = (
    Cause.PARTNER_PROCESS,
    "Their call centre passed the case on late.",
    "The partner's corrective action has been accepted.",
)


def follow_up(staff: Staff, today: date) -> None:
    for number, finding in enumerate(Finding.objects.all(), start=1):
        by = staff.analyst if number % 3 else staff.approver
        age = (today - finding.first_seen).days
        if age <= NEW_FOR_DAYS:
            if number % 2:
                change_findings(finding, by=by, owner=by.user)
            continue
        is_theirs = (finding.kind, finding.block) == (Kind.LATE, "inbound")
        cause, comment, closing = _LATE_INBOUND if is_theirs else _ACCOUNTS[Kind(finding.kind)]
        if finding.status == Finding.Status.CLOSED:  # its counterpart has arrived
            change_findings(finding, by=by, owner=by.user, cause=cause)
            continue
        add_comment(finding, comment, by=by)
        is_over = closing and age > IN_HAND_FOR_DAYS
        change_findings(
            finding,
            by=by,
            reason=closing if is_over else "",
            owner=by.user,
            cause=cause,
            status=Finding.Status.CLOSED if is_over else Finding.Status.IN_PROGRESS,
            corrective_action=f"CAPA-{finding.first_seen:%y}-{number:03}" if is_over else "",
        )
