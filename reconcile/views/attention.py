"""Which cycles need a person, how urgently, and for what."""

from dataclasses import dataclass

from django.db.models import Case, Q, Value, When

from cxr_site.desk.pages import to
from cxr_site.desk.wording import count
from reconcile.engine.results import UNSCOPED
from reconcile.models import Cycle
from reconcile.views.wording import block_names

Status = Cycle.Status

# Most urgent first.
NEEDS = {
    "failed": ("Run failed", Q(status=Status.FAILED)),
    "overdue": ("Input overdue", Q(status=Status.OVERDUE)),
    "review": ("Items to review", Q(status=Status.DONE, review_count__gt=0, frozen=False)),
    "vanished": ("Vanished findings", Q(vanished_findings__gt=0)),
    "unscoped": ("No agreement", Q(status=Status.DONE, verdict=UNSCOPED, frozen=False)),
    "awaiting": ("Awaiting input", Q(status=Status.AWAITING_INPUT)),
    "findings": ("Open findings", Q(open_findings__gt=0) | Q(vanished_findings__gt=0)),
}
CALM = len(NEEDS)


def urgency() -> Case:
    """0 for the most urgent cycles, and `CALM` for those that need nobody."""
    ranks = (When(condition, Value(rank)) for rank, (_, condition) in enumerate(NEEDS.values()))
    return Case(*ranks, default=Value(CALM))


@dataclass(frozen=True, slots=True)
class Step:
    why: str
    action: str
    url: str = ""  # empty: the step is to run the cycle


def next_step(cycle: Cycle) -> Step | None:
    if not cycle.frozen and (step := _towards_an_answer(cycle)):
        return step
    if cycle.vanished_findings:
        why = f"{count(cycle.vanished_findings, 'finding')} vanished from a newer upload"
        return Step(why, "See what vanished", to("findings", cycle=cycle.pk, outcome="vanished"))
    if cycle.open_findings:
        url = to("cycle_findings", cycle.pk, status="unclosed")
        return Step(count(cycle.open_findings, "open finding"), "Work on findings", url)
    return None


def _towards_an_answer(cycle: Cycle) -> Step | None:
    if cycle.status == Status.RUNNING:
        return None
    if cycle.missing_inputs and cycle.status != Status.DONE:
        why = f"Still awaited: {block_names(cycle.missing_inputs)}"
        return Step(why, "Upload files", to("cycle_upload", cycle.pk))
    if cycle.status == Status.FAILED:
        return Step("The last run failed, so there is no answer", "Run again")
    if cycle.status != Status.DONE:
        return Step("It has all its inputs", "Run")
    if cycle.review_count:
        why = f"{count(cycle.review_count, 'item')} for a person to decide"
        return Step(why, "Review", to("review", cycle.pk))
    if cycle.verdict == UNSCOPED:
        url = to("partner_agreement", cycle.partner_id)
        return Step("It ran with no agreement, so nothing was checked", "See the agreement", url)
    return None
