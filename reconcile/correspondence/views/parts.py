"""What correspondence adds to the desk's other pages."""

from collections.abc import Iterator
from typing import Any

from agreements.models import Partner
from cxr_site.desk.wording import count, day
from cxr_site.tenancy.access import TenantRequest
from reconcile.correspondence import progress
from reconcile.correspondence.models import Letter, LetterKind, PartnerReply, ResponseTime
from reconcile.correspondence.views import tables
from reconcile.models import Cycle, Finding

SHOWN = 5
Status = PartnerReply.Status


def home(request: TenantRequest) -> dict[str, Any] | None:
    replies = PartnerReply.objects.filter(status=Status.WAITING).select_related("cycle__partner")
    letters = Letter.objects.unanswered().select_related("cycle__partner").order_by("due_on", "pk")
    counts = {
        "waiting": replies.count(),
        "unanswered": letters.count(),
        "unsent": Letter.objects.unsent().count(),
    }
    if not any(counts.values()):
        return None
    aged = [(each, tables.letter_badge(each), tables.waited(each)) for each in letters[:SHOWN]]
    return counts | {"replies": replies[:SHOWN], "letters": aged}


def agreement(request: TenantRequest, partner: Partner) -> dict[str, Any]:
    return {"term": ResponseTime.of(partner)}


def tab(request: TenantRequest, cycle: Cycle) -> dict[str, Any]:
    return {"waiting": cycle.partner_replies.filter(status=Status.WAITING).count()}


def panel(request: TenantRequest, cycle: Cycle) -> dict[str, Any] | None:
    has_any = cycle.letters.exists() or cycle.partner_replies.exists()
    return {"steps": list(steps_of(cycle))} if has_any else None


def finding(request: TenantRequest, finding: Finding) -> dict[str, Any]:
    responses = finding.responses.select_related("reply").exclude(reply__status=Status.SET_ASIDE)
    evidence = finding.evidence.select_related("finding")
    table = tables.evidence_table(request, evidence) if evidence else None
    return {"responses": responses, "evidence": table}


def steps_of(cycle: Cycle) -> Iterator[tuple[str, str]]:
    """The three things that are asked of a partner, each with what has happened so far."""
    sent = list(cycle.letters.exclude(sent_on=None).select_related("chases"))

    def asked(kind: LetterKind, verb: str) -> list[str]:
        return [
            f"{'Chased' if each.chases else verb} on {day(each.sent_on)}."
            for each in sent
            if (each.chases or each).kind == kind and each.sent_on
        ]

    said = asked(LetterKind.LISTING, "Requested")
    if received_on := progress.listing_received_on(cycle):
        said.append(f"Received on {day(received_on)}.")
    yield "Their listing", " ".join(said) or "Not requested."

    said, rows = asked(LetterKind.QUERIES, "Sent"), progress.rows_of(cycle.current_run)
    if answered := len(rows.keys() & progress.responded(cycle).keys()):
        said.append(f"{answered:,} of {count(len(rows), 'discrepancy', 'discrepancies')} answered.")
    yield "Queries", " ".join(said) or "None sent."

    said = asked(LetterKind.CONFIRMATION, "Requested")
    confirmations = cycle.partner_replies.filter(kind=PartnerReply.Kind.CONFIRMATION)
    if reply := progress.standing_confirmation(cycle):
        said.append(f"Confirmed on {day(reply.received_on)} by {reply.person}.")
    elif confirmations.filter(status=Status.ACCEPTED).exists():
        said.append("The discrepancies have changed since they confirmed.")
    yield "Confirmation", " ".join(said) or "Not requested."
