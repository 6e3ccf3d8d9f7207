"""Where a cycle's exchange with its partner stands."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from django.db.models import Q
from django.utils import timezone

from agreements.contract.procedures import EXTENDED, Block
from cxr_site.audit import trail
from cxr_site.desk.wording import count, period
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant
from cxr_site.text import digest
from reconcile.correspondence.files import delete_file
from reconcile.correspondence.models import Letter, LetterKind, PartnerReply, RowResponse
from reconcile.exports.discrepancies import Discrepancy, discrepancies_of
from reconcile.models import Cycle, Run, SourceFile
from reconcile.services.runs import gate

Kind, Status = PartnerReply.Kind, PartnerReply.Status

THEIR_BLOCKS = (Block.PARTNER_SENT, Block.PARTNER_RECEIVED)
OF_LISTINGS = (Kind.LISTING, Kind.NO_CASES)
_BY = Actor.system("correspondence")


def rows_of(run: Run | None) -> dict[str, Discrepancy]:
    """By reference."""
    return {row.reference: row for row in discrepancies_of(run)} if run else {}


def digest_of(rows: Iterable[Discrepancy]) -> str:
    """What a confirmation is of. A run that lists the same discrepancies leaves it good."""
    return digest(sorted(row.reference for row in rows))


def reads_their_listings(cycle: Cycle) -> bool:
    return (cycle.pack or cycle.partner).procedure == EXTENDED


def listing_received_on(cycle: Cycle) -> date | None:
    """When the cycle had each partner's listing that it requires, or any if it requires none."""
    given = cycle.inputs.standing().filter(block__in=THEIR_BLOCKS, complete=True)
    added = dict(given.values_list("block", "added_at"))
    if added and all(b in added for b in cycle.partner.required_blocks if b in THEIR_BLOCKS):
        return timezone.localdate(max(added.values()), current_tenant().zone)
    if reads_their_listings(cycle):
        return None
    stated = cycle.partner_replies.filter(kind__in=OF_LISTINGS)
    return stated.filter(status=Status.ACCEPTED).values_list("received_on", flat=True).last()


def standing_confirmation(cycle: Cycle) -> PartnerReply | None:
    """The accepted one, if it is of the discrepancies as they are."""
    accepted = list(cycle.partner_replies.filter(kind=Kind.CONFIRMATION, status=Status.ACCEPTED))
    now = digest_of(rows_of(cycle.current_run).values()) if accepted else ""
    return next((reply for reply in accepted[::-1] if reply.confirms == now), None)


def responded(cycle: Cycle) -> dict[str, date]:
    """When each reference first had a response that a person has accepted."""
    accepted = RowResponse.objects.filter(reply__cycle=cycle, reply__status=Status.ACCEPTED)
    return dict(accepted.order_by("-pk").values_list("reference", "reply__received_on"))


def follow(cycle: Cycle) -> None:
    """Bring replies and requests up to date with what people have done."""
    for reply in cycle.partner_replies.filter(kind=Kind.LISTING, status=Status.WAITING):
        # Added to this cycle: a nil return has the same bytes every month.
        feeding = cycle.inputs.standing().filter(Q(complete=True) | Q(file__cycle=cycle))
        added = SourceFile.objects.filter(pk__in=feeding.values("file"))
        if file := added.filter(sha256=reply.sha256).last():
            _note_added(reply, file)
    for letter in cycle.letters.filter(chases=None, closed_on=None):
        answered_on = _answered_on(letter, cycle)
        if bool(answered_on) != bool(letter.answered_on):
            letter.answered_on = answered_on
            letter.save(update_fields=["answered_on"])
            action = "letter.answered" if answered_on else "letter.awaited_again"
            trail.record(action, letter, by=_BY, after={"answered_on": answered_on}, within=cycle)


def cycle_saved(instance: Cycle, update_fields: Iterable[str] | None, **_: Any) -> None:
    """Every change to a cycle's inputs raises its revision."""
    if "revision" in (update_fields or ()):
        follow(instance)


def cycle_ran(run: Run, **_: Any) -> None:
    follow(run.cycle)


def unread_replies(cycle: Cycle) -> Iterator[str]:
    """An obstacle to signing: a listing that nobody has looked at could change the verdict."""
    if waiting := cycle.partner_replies.filter(status=Status.WAITING).count():
        yield f"Accept or set aside {count(waiting, 'reply', 'replies')} from the partner."


def unread_listings(partner_id: int) -> Iterator[gate.Hold]:
    """Their listing, or their word that there is none, may show a case that went missing."""
    waiting = PartnerReply.objects.filter(status=Status.WAITING, kind__in=OF_LISTINGS)
    unsigned = waiting.filter(cycle__partner=partner_id, cycle__frozen=False)
    for start, end in unsigned.values_list("cycle__start", "cycle__end"):
        yield gate.Hold(f"the partner's reply for {period(start, end)} waits to be read", end)


def reply_saved(instance: PartnerReply, raw: bool = False, **_: Any) -> None:
    if instance.kind in OF_LISTINGS and not raw:
        gate.settle([instance.cycle.partner_id])


def _note_added(reply: PartnerReply, file: SourceFile) -> None:
    """The added file has the same bytes, and an owner can purge those."""
    delete_file(reply)
    reply.status, reply.reviewed_at = Status.ACCEPTED, file.uploaded_at
    reply.reviewed_by = file.uploaded_by
    reply.save()
    after = trail.snapshot(reply, "status", "reviewed_by")
    trail.record("partner_reply.accepted", reply, by=_BY, after=after, within=reply.cycle)


def _answered_on(letter: Letter, cycle: Cycle) -> date | None:
    if letter.kind == LetterKind.LISTING:
        return listing_received_on(cycle)
    if letter.kind == LetterKind.CONFIRMATION:
        accepted = cycle.partner_replies.filter(kind=Kind.CONFIRMATION, status=Status.ACCEPTED)
        since = accepted.filter(recorded_at__gte=letter.drafted_at).first()
        reply = since or standing_confirmation(cycle)
        return reply.received_on if reply else None
    answers = responded(cycle)
    days = [answers[reference] for reference in letter.asked if reference in answers]
    left = set(letter.asked) - answers.keys()
    # A row that has since gone needs no response. With none at all, a person closes the request.
    return max(days) if days and not (left and left & rows_of(cycle.current_run).keys()) else None
