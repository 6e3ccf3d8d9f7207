"""What people do about findings. None of it changes a run, so a signed cycle allows it too."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.db.models.signals import post_save
from django.dispatch import Signal
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.storage.lookups import AnyOf
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.models import Membership
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_scope, tenant_transaction
from cxr_site.typed_text import optional_text, required_text
from reconcile.engine.results import Kind
from reconcile.models import Comment, Finding
from reconcile.services.cycles.status import recount_findings
from reconcile.services.runs.new_terms import check_again

WORK_FIELDS = ("owner", "status", "cause", "corrective_action", "excused")
CLOSING_FIELDS = ("closed_on", "closed_by", "closing_reason", "excused", "reopened_at")
MAX_REFERENCE_CHARACTERS = 200
CLOSED = Finding.Status.CLOSED
MEMBERS = Actor.system("members")


@tenant_transaction()
def change_findings(
    findings: Finding | Iterable[Finding], *, by: Actor, reason: str = "", **changes: Any
) -> int:
    """Change the `WORK_FIELDS` of all, or of none. Counts the findings that changed.

    A reason that closes or reopens nothing is kept as a comment.
    """
    by.require(Role.ANALYST)
    changes, reason = _checked(changes), optional_text(reason)
    fresh = _fresh(findings)
    before = {each.pk: (each.status == CLOSED, bool(each.closed_by)) for each in fresh}
    changed = [finding for finding in fresh if _change(finding, changes, by, reason)]
    if reason and (
        kept := [each for each in fresh if before[each.pk][0] == (each.status == CLOSED)]
    ):
        add_comment(kept, reason, by=by)
    _tell_later_cycles([each for each in changed if before[each.pk][1] != bool(each.closed_by)])
    recount_findings({finding.partner_id for finding in changed})
    return len(changed)


def release_findings(instance: Membership, signal: Signal, raw: bool = False, **_: Any) -> None:
    """Open findings go back to nobody when their owner leaves, or becomes a viewer."""
    if raw or (signal is post_save and instance.role != Role.VIEWER):
        return
    with tenant_scope(instance.tenant), tenant_transaction():
        owned = Finding.objects.unclosed().filter(owner=instance.user_id)
        for finding in owned.select_related("cycle", "owner"):
            _change(finding, {"owner": None}, MEMBERS, "Its owner can no longer work on it")


def _tell_later_cycles(closed_or_reopened: list[Finding]) -> None:
    """E-2: they carry a missing row while it is open, and pass over it once it is closed."""
    missing = [each for each in closed_or_reopened if each.kind == Kind.MISSING]
    for partner_id, end in {(each.partner_id, each.first_cycle.end) for each in missing}:
        check_again([partner_id], only=Q(end__gt=end))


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
    return list(
        Finding.objects.filter(AnyOf("pk", ids)).select_related("cycle", "first_cycle", "owner")
    )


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
    before = _for_the_trail(finding, names)
    was_closed = finding.status == Finding.Status.CLOSED
    for name in names:
        setattr(finding, name, changes[name])
    action = "finding.changed"
    if was_closed != (finding.status == Finding.Status.CLOSED):
        required_text(reason)
        action = "finding.reopened" if was_closed else "finding.closed"
        closing = (None, "", "") if was_closed else (current_tenant().today(), by.label, reason)
        if finding.closed_by:
            finding.reopened_at, finding.excused = timezone.now(), False
        finding.closed_on, finding.closed_by, finding.closing_reason = closing
    if finding.excused and not (finding.kind == Kind.LATE and finding.closed_by):
        raise ValidationError({"excused": "Only a late finding can be excused, by closing it."})
    if "excused" in names:
        required_text(reason)
    finding.save(update_fields={*names, *CLOSING_FIELDS})
    after = _for_the_trail(finding, names)
    trail.record(
        action, finding, by=by, before=before, after=after, reason=reason, within=finding.cycle
    )
    return True


def _for_the_trail(finding: Finding, names: list[str]) -> dict[str, Any]:
    owner = {"owner": finding.owner.email if finding.owner else None} if "owner" in names else {}
    return trail.snapshot(finding, *names) | owner
