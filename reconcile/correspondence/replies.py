"""Taking in what a partner sends, and a person's judgement of it.

Nothing that `receive_*` stores changes a run or a finding. At most it withholds a PASS.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from agreements.contract.procedures import Block
from cxr_site.audit import trail
from cxr_site.errors import ConflictError
from cxr_site.storage.originals import unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import optional_text, required_text
from reconcile.correspondence import files, links, progress
from reconcile.correspondence.models import PartnerLink, PartnerReply, RowResponse
from reconcile.correspondence.returned_sheet import Returned, read_returned_sheet
from reconcile.exports.discrepancies import Discrepancy
from reconcile.models import Cycle, DraftFile, Run, RunRow
from reconcile.services.cycles.inputs import declare_empty, withdraw_declaration
from reconcile.services.intake.drafts import discard_draft, save_draft
from reconcile.services.runs.queueing import run_if_ready

Kind, Status = PartnerReply.Kind, PartnerReply.Status

LATEST_RUNS = 5
CHANGED = "The discrepancies have changed since this page was opened. Look at them again."
_OUR_SIDE = {Block.PARTNER_SENT: Block.INBOUND, Block.PARTNER_RECEIVED: Block.OUTBOUND}


@dataclass(frozen=True, slots=True)
class Sender:
    """Who at the partner it is from, and how it came: by a link, or recorded `by` one of us."""

    by: Actor
    name: str = ""
    role: str = ""
    link: PartnerLink | None = None
    on: date | None = None


def receive_listing(cycle: Cycle, sender: Sender, file: files.File) -> PartnerReply:
    """It is not opened until a person asks to check it."""
    return _receive(cycle, Kind.LISTING, sender, file)


def receive_no_cases(
    cycle: Cycle, sender: Sender, blocks: Sequence[str], file: files.File | None = None
) -> PartnerReply:
    if not blocks or set(blocks) - set(progress.THEIR_BLOCKS):
        raise ValidationError({"blocks": "Say in which direction there were no cases."})
    chosen = [block.value for block in progress.THEIR_BLOCKS if block in blocks]
    return _receive(cycle, Kind.NO_CASES, sender, file, blocks=chosen)


def receive_responses(cycle: Cycle, sender: Sender, texts: Mapping[str, str]) -> PartnerReply:
    """`texts` is by reference."""
    rows = progress.rows_of(cycle.current_run)
    given = {key: text for key, typed in texts.items() if (text := optional_text(typed, "text"))}
    if not given:
        raise ValidationError("Respond to at least one row.")
    if given.keys() - rows.keys():
        rows = known_rows(cycle)
    if unknown := given.keys() - rows.keys():
        raise ValidationError(f"This cycle has no discrepancy {min(unknown)[:20]}.")
    responses = [Returned(text, rows[reference]) for reference, text in given.items()]
    return _receive(cycle, Kind.RESPONSES, sender, None, responses)


def receive_sheet(cycle: Cycle, sender: Sender, file: files.File) -> PartnerReply:
    responses = read_returned_sheet(*files.checked(file), known_rows(cycle).values())
    return _receive(cycle, Kind.RESPONSES, sender, file, responses)


def receive_confirmation(
    cycle: Cycle, sender: Sender, text: str = "", seen: str = "", file: files.File | None = None
) -> PartnerReply:
    """`seen` is the digest of the rows that the person had before them."""
    required_text(sender.name, "name")
    required_text(sender.role, "role")
    if cycle.status != Cycle.Status.DONE:
        raise ConflictError("The reconciliation is not finished, so it cannot be confirmed yet.")
    confirms = progress.digest_of(progress.rows_of(cycle.current_run).values())
    if seen and seen != confirms:
        raise ConflictError(CHANGED)
    text = optional_text(text, "text")
    return _receive(cycle, Kind.CONFIRMATION, sender, file, text=text, confirms=confirms)


def record_reply(
    cycle: Cycle,
    kind: str,
    *,
    by: Actor,
    file: files.File | None = None,
    blocks: Sequence[str] = (),
    text: str = "",
    **who: Any,
) -> PartnerReply:
    """One that came to the desk, by e-mail for example. `who` has the rest of its `Sender`."""
    by.require(Role.ANALYST)
    sender = Sender(by, **who)
    if kind == Kind.NO_CASES:
        return receive_no_cases(cycle, sender, blocks, file)
    if kind == Kind.CONFIRMATION:
        return receive_confirmation(cycle, sender, text, file=file)
    if file is None:
        raise ValidationError({"file": "Choose the file that came."})
    return (receive_listing if kind == Kind.LISTING else receive_sheet)(cycle, sender, file)


def known_rows(cycle: Cycle) -> dict[str, Discrepancy]:
    """A sheet may come back after its row has gone: these are of any run that one came from."""
    done = cycle.runs.filter(status=Run.Status.DONE)
    latest = list(done.order_by("-pk").values_list("pk", flat=True)[:LATEST_RUNS])
    runs = done.filter(Q(pk__in=latest) | Q(pk__in=cycle.letters.values("run"))).order_by("pk")
    return {key: row for run in runs for key, row in progress.rows_of(run).items()}


@tenant_transaction()
def place_response(response: RowResponse, reference: str, *, by: Actor) -> RowResponse:
    by.require(Role.ANALYST)
    cycle = response.reply.cycle
    if not (row := known_rows(cycle).get(reference)):
        raise ValidationError({"reference": "This cycle has no such discrepancy."})
    before = trail.snapshot(response, "reference", "about")
    for field, value in _on(row).items():
        setattr(response, field, value)
    response.save()
    after = trail.snapshot(response, "reference", "about")
    trail.record("response.placed", response, by=by, before=before, after=after, within=cycle)
    progress.follow(cycle)
    return response


def check_listing(reply: PartnerReply, *, by: Actor) -> DraftFile:
    """It goes the way of any upload, and counts as accepted only once it has been added."""
    by.require(Role.ANALYST)
    if reply.kind != Kind.LISTING or reply.status != Status.WAITING:
        raise ConflictError("Only a listing that is waiting can be checked.")
    return _draft_of(reply) or save_draft(
        files.content_of(reply), reply.file_name, by=by, cycle=reply.cycle, whose="partner"
    )


def _draft_of(reply: PartnerReply) -> DraftFile | None:
    alike = reply.cycle.draft_files.filter(name=reply.file_name, size=reply.size, whose="partner")
    same = (each for each in alike if sha256(unsealed(each.original)).hexdigest() == reply.sha256)
    return next(same, None)


@tenant_transaction()
def review_reply(
    reply: PartnerReply, status: str, *, by: Actor, reason: str = "", delete_file: bool = False
) -> PartnerReply:
    """Any judgement can be taken back, and with it what it declared."""
    by.require(Role.ANALYST)
    reply.refresh_from_db()
    if status not in Status.values:
        raise ValidationError({"status": f"Choose one of {', '.join(Status.values)}."})
    if status == reply.status:
        raise ConflictError(f"It is {reply.get_status_display().lower()} already.")
    is_explained = status == Status.SET_ASIDE or reply.status == Status.ACCEPTED
    reason = required_text(reason) if is_explained else optional_text(reason)
    if reply.kind == Kind.LISTING and reply.status == Status.ACCEPTED:
        raise ConflictError("This listing has been added. Withdraw its file under Inputs.")
    if reply.kind == Kind.LISTING and status == Status.ACCEPTED:
        raise ValidationError("A listing is accepted by checking it and adding it to the cycle.")
    for declared in reply.cycle.inputs.standing().filter(pk__in=reply.declared):
        withdraw_declaration(declared, by=by, reason=reason)
    reply.declared = _declare(reply, by) if status == Status.ACCEPTED else []
    if status == Status.SET_ASIDE and (draft := _draft_of(reply)):
        discard_draft(draft, by=by)  # or it would go in with the cycle's next upload
    if delete_file and status == Status.SET_ASIDE:
        files.delete_file(reply)
    before = trail.snapshot(reply, "status")
    reply.status, reply.reason = status, reason
    reply.reviewed_by, reply.reviewed_at = by.label, timezone.now()
    reply.save()
    after = {"status": status, "file_held": bool(reply.original_id)}
    action = f"partner_reply.{'reopened' if status == Status.WAITING else status}"
    trail.record(
        action, reply, by=by, before=before, after=after, reason=reason, within=reply.cycle
    )
    progress.follow(reply.cycle)
    return reply


def _declare(reply: PartnerReply, by: Actor) -> list[int]:
    cycle, declared = reply.cycle, []
    reason = f"The partner's statement of {reply.received_on}. {reply.person}".strip()
    for block in map(Block, reply.blocks):
        if source := _contradiction(cycle, block):
            raise ValidationError(f"They say that there were none, but {source} lists some.")
        given = cycle.inputs.standing().filter(block=block, complete=True)
        if progress.reads_their_listings(cycle) and not given.exists():
            declared.append(declare_empty(cycle, block, by=by, reason=reason).pk)
    if declared and not cycle.current_run_id:
        run_if_ready([cycle], by=by, reason="The partner's statement was accepted")
    return declared


def _contradiction(cycle: Cycle, block: Block) -> str:
    """What lists cases that they say there were none of, where no run would raise that."""
    is_read = progress.reads_their_listings(cycle)
    listed = block if is_read else _OUR_SIDE[block]
    if given := cycle.inputs.standing().filter(block=listed, rows__gt=0, complete=True).first():
        return str(given.file)
    rows = RunRow.objects.of(cycle.current_run if cycle.pack_id else None)
    own = rows.filter(block=listed, carried=False, date__range=(cycle.start, cycle.end))
    return "the cycle's pack" if own.exclude(state=RunRow.State.VOID).exists() else ""


def _on(row: Discrepancy) -> dict[str, Any]:
    return {
        "reference": row.reference,
        "finding_id": row.finding.finding_id if row.finding else None,
        "about": str(row),
    }


@tenant_transaction()
def _receive(
    cycle: Cycle,
    kind: str,
    sender: Sender,
    file: files.File | None,
    responses: Sequence[Returned] = (),
    **said: Any,
) -> PartnerReply:
    file, today = file and files.checked(file), current_tenant().today()
    if sender.link and sender.link.cycle_id == cycle.pk:
        links.require_room(sender.link, len(file[0]) if file else 0)
    else:
        sender.by.require(Role.ANALYST)
    if not cycle.start <= (sender.on or cycle.start) <= max(today, cycle.start):
        raise ValidationError({"on": "Give a day from the start of the cycle until today."})
    reply = PartnerReply(
        cycle=cycle,
        kind=kind,
        link=sender.link,
        name=optional_text(sender.name, "name", 200),
        role=optional_text(sender.role, "role", 200),
        received_on=sender.on or today,
        recorded_by=sender.by.label,
        **said | files.stored(file),
    )
    standing = cycle.partner_replies.exclude(status=Status.SET_ASIDE)
    if file and standing.filter(kind=kind, sha256=reply.sha256).exists():
        raise ConflictError(f"{reply.file_name} has been received already.")
    reply.save()
    RowResponse.objects.bulk_create(
        RowResponse(
            reply=reply, text=each.text, **_on(each.row) if each.row else {"about": each.doubt}
        )
        for each in responses
    )
    after = trail.snapshot(reply, "kind", "name", "role", "text", "blocks", "sha256", "confirms")
    after["responses"] = [[each.row and each.row.reference, each.text] for each in responses]
    trail.record("partner_reply.received", reply, by=sender.by, after=after, within=cycle)
    if kind == Kind.LISTING:
        progress.follow(cycle)  # a person may have added this very file
    return reply
