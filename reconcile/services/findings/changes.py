"""What people do about findings. None of it changes a run, so a signed cycle allows it too."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError

from cxr_site.audit import trail
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.models import Membership
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import optional_text, required_text
from reconcile.engine.results import Kind
from reconcile.models import Comment, Finding
from reconcile.services.cycles.status import recount_findings
from reconcile.services.runs.new_terms import check_again

WORK_FIELDS = ("owner", "status", "cause", "corrective_action")
CLOSING_FIELDS = ("closed_on", "closed_by", "closing_reason")
MAX_REFERENCE_CHARACTERS = 200


@tenant_transaction()
def change_findings(
    findings: Finding | Iterable[Finding], *, by: Actor, reason: str = "", **changes: Any
) -> int:
    """Change the `WORK_FIELDS` of all, or of none. Counts the findings that changed."""
    by.require(Role.ANALYST)
    changes, reason = _checked(changes), optional_text(reason)
    fresh = _fresh(findings)
    excused = [each for each in fresh if each.kind == Kind.MISSING and each.closed_by]
    changed = [finding for finding in fresh if _change(finding, changes, by, reason)]
    if reopened := {each.partner_id for each in excused if not each.closed_by}:
        check_again(reopened)  # E-2: later cycles have passed over those rows
    recount_findings({finding.partner_id for finding in changed})
    return len(changed)


@tenant_transaction()
def add_comment(findings: Finding | Iterable[Finding], text: str, *, by: Actor) -> list[Comment]:
    by.require(Role.ANALYST)
    text = required_text(text, "text")
    comments = []
    for finding in _fresh(findings):
        comments.append(Comment.objects.create(finding=finding, text=text, author=by.label))
        trail.record(
            "finding.commented", finding, by=by, after={"text": text}, within=finding.cycle
        )
    return comments


def _fresh(findings: Finding | Iterable[Finding]) -> list[Finding]:
    ids = [findings.pk] if isinstance(findings, Finding) else [each.pk for each in findings]
    return list(Finding.objects.filter(AnyOf("pk", ids)).select_related("cycle", "owner"))


def _checked(changes: dict[str, Any]) -> dict[str, Any]:
    if unknown := changes.keys() - set(WORK_FIELDS):
        raise TypeError(f"Not for people to change: {', '.join(sorted(unknown))}")
    for name, allowed in ("status", Finding.Status.values), ("cause", ["", *Finding.Cause.values]):
        if name in changes and changes[name] not in allowed:
            raise ValidationError({name: f"Choose one of {', '.join(filter(None, allowed))}."})
    if owner := changes.get("owner"):
        membership = Membership.objects.filter(user=owner).first()
        if membership is None or Role(membership.role) < Role.ANALYST:
            raise ValidationError({"owner": "Choose a member who is an analyst or above."})
    if (name := "corrective_action") in changes:
        return changes | {name: optional_text(changes[name], name, MAX_REFERENCE_CHARACTERS)}
    return changes


def _change(finding: Finding, changes: dict[str, Any], by: Actor, reason: str) -> bool:
    names = [name for name, value in changes.items() if getattr(finding, name) != value]
    if not names:
        return False
    before = trail.snapshot(finding, *names)
    was_closed = finding.status == Finding.Status.CLOSED
    for name in names:
        setattr(finding, name, changes[name])
    action = "finding.changed"
    if was_closed != (finding.status == Finding.Status.CLOSED):
        required_text(reason)
        action = "finding.reopened" if was_closed else "finding.closed"
        closing = (None, "", "") if was_closed else (current_tenant().today(), by.label, reason)
        finding.closed_on, finding.closed_by, finding.closing_reason = closing
    finding.save(update_fields=[*names, *CLOSING_FIELDS])
    after = trail.snapshot(finding, *names)
    trail.record(
        action, finding, by=by, before=before, after=after, reason=reason, within=finding.cycle
    )
    return True
