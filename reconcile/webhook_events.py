"""What webhooks are told of cycles."""

from typing import Any

from django.db.models import Exists, OuterRef
from django.db.models.signals import post_save

from cxr_site.webhooks import events
from reconcile.models import Cycle, Run, RunFinding
from reconcile.signals import run_finished

FINDINGS_PER_MESSAGE = 1000


def register() -> None:
    events.register("run.finished", "A run has finished")
    events.register("finding.created", "A run has new findings")
    events.register("cycle.overdue", "A cycle is overdue")
    events.register("cycle.signed", "A cycle is signed")
    run_finished.connect(_run_finished)
    post_save.connect(_cycle_saved, sender=Cycle)
    post_save.connect(_signature_saved, sender="signoff.Signature")


def _run_finished(run: Run, **_: Any) -> None:
    ids: dict[str, Any] = {"run": run.pk, "cycle": run.cycle_id, "partner": run.cycle.partner_id}
    events.emit("run.finished", **ids)
    if events.listeners("finding.created"):
        before = RunFinding.objects.filter(finding=OuterRef("finding")).exclude(run=run)
        first = RunFinding.objects.filter(~Exists(before), run=run)
        new = sorted(set(first.values_list("finding", flat=True)))
        for at in range(0, len(new), FINDINGS_PER_MESSAGE):
            events.emit("finding.created", findings=new[at : at + FINDINGS_PER_MESSAGE], **ids)


def _cycle_saved(instance: Cycle, raw: bool = False, **_: Any) -> None:
    if not raw and instance.status == Cycle.Status.OVERDUE:
        occasion = f"{instance.pk} {instance.as_at}"
        events.emit(
            "cycle.overdue", occasion=occasion, cycle=instance.pk, partner=instance.partner_id
        )


def _signature_saved(instance: Any, raw: bool = False, **_: Any) -> None:
    if not raw:
        submission = instance.submission
        events.emit(
            "cycle.signed",
            submission=submission.pk,
            run=submission.run_id,
            cycle=submission.cycle_id,
            partner=submission.cycle.partner_id,
        )
