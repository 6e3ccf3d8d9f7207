"""Files that a person attaches to a cycle or a finding."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import optional_text, required_text
from reconcile.correspondence import files
from reconcile.correspondence.models import Evidence
from reconcile.models import Cycle, Finding


@tenant_transaction()
def attach(to: Cycle | Finding, file: files.File, *, by: Actor, description: str = "") -> Evidence:
    """A signed cycle takes it too, but its record is never made again."""
    by.require(Role.ANALYST)
    cycle, finding = (to.cycle, to) if isinstance(to, Finding) else (to, None)
    evidence = Evidence(
        cycle=cycle,
        finding=finding,
        description=optional_text(description, "description", 2000),
        added_by=by.label,
        **files.stored(files.checked(file)),
    )
    if to.evidence.filter(finding=finding, sha256=evidence.sha256, withdrawn_at=None).exists():
        raise ConflictError(f"{evidence} has been attached already.")
    evidence.save()
    after = trail.snapshot(evidence, "sha256", "size", "description", "finding")
    trail.record("evidence.attached", evidence, by=by, after=after, within=cycle)
    return evidence


@tenant_transaction()
def withdraw_evidence(evidence: Evidence, *, by: Actor, reason: str) -> Evidence:
    """Deletes the file. Its name and digest stay, and so does its copy in any signed record."""
    by.require(Role.ANALYST)
    evidence.refresh_from_db()
    if evidence.withdrawn_at:
        raise ConflictError(f"{evidence} has been withdrawn already.")
    evidence.withdrawn_at, evidence.withdrawal_reason = timezone.now(), required_text(reason)
    files.delete_file(evidence)
    evidence.save()
    trail.record("evidence.withdrawn", evidence, by=by, reason=reason, within=evidence.cycle)
    return evidence


def evidence_of(cycle: Cycle) -> QuerySet[Evidence]:
    """Its own, and that of each finding which it carries, whenever that was attached."""
    findings = Finding.objects.of_cycles(Cycle.objects.filter(pk=cycle.pk))
    return Evidence.objects.filter(Q(cycle=cycle) | Q(finding__in=findings)).select_related(
        "finding"
    )
