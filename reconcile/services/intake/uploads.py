"""What a person drops on the desk: packs run at once, and listings wait to be checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db.models import ProtectedError

from agreements.contract.pack_header import TITLE
from cxr_site.audit import trail
from cxr_site.files.archives import is_archive, unpack
from cxr_site.files.decoding import check_size
from cxr_site.files.problems import BadInputError
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.models import Cycle, DraftFile
from reconcile.services.cycles import status
from reconcile.services.intake.drafts import add_draft, preview_draft, save_draft
from reconcile.services.intake.packs import Uploaded, upload_packs
from reconcile.services.runs.queueing import request_run

_OPENING_BYTES = 2000


@dataclass(frozen=True, slots=True)
class Received:
    packs: list[Uploaded]
    drafts: list[DraftFile]


def receive(files: Iterable[tuple[str, bytes]], *, by: Actor, cycle: Cycle | None) -> Received:
    """A pack names its own cycle, so `cycle` is only for listings. A bad pack refuses all."""
    by.require(Role.ANALYST)
    packs: list[tuple[str, bytes]] = []
    listings: list[tuple[str, bytes]] = []
    for name, data in files:
        members = list(unpack(data, name)) if is_archive(data) else [(name, data)]
        if any(_is_a_pack(content) for _, content in members):
            for member in members:
                (packs if _is_a_pack(member[1]) else listings).append(member)
        else:
            listings.append((name, data))
    if cycle and listings:
        status.require_unfrozen(cycle)
    for name, data in listings:
        check_size(len(data), name)
    uploaded = upload_packs(packs, by=by) if packs else []
    drafts = [save_draft(data, name, by=by, cycle=cycle) for name, data in listings]
    return Received(uploaded, drafts)


@tenant_transaction()
def move_drafts(drafts: Iterable[DraftFile], cycle: Cycle, *, by: Actor) -> None:
    """For listings that do not name their partner, or were dropped on the wrong cycle."""
    by.require(Role.ANALYST)
    status.require_unfrozen(cycle)
    for draft in drafts:
        before, draft.cycle = {"cycle": draft.cycle}, cycle
        draft.save(update_fields=["cycle"])
        after = {"cycle": cycle}
        trail.record("draft.changed", draft, by=by, before=before, after=after, within=cycle)


@tenant_transaction()
def remove_empty_cycle(cycle: Cycle, *, by: Actor, reason: str) -> None:
    """For one opened by mistake. The schedule opens it again if it is due."""
    by.require(Role.ANALYST)
    before, reason = trail.snapshot(cycle), required_text(reason)
    trail.record("cycle.removed", cycle, by=by, before=before, reason=reason, within=cycle.partner)
    try:
        cycle.delete()
    except ProtectedError:
        raise ValidationError("This cycle has been given something, so it stays.") from None


def add_and_run(drafts: Sequence[DraftFile], *, by: Actor) -> list[Cycle]:
    """Add the files, if none has an error, and run each cycle that then has all its inputs.

    Gives the cycles fed. One that is not due yet runs only if the files were meant for it.
    """
    if errors := [error for draft in drafts for error in preview_draft(draft, by=by).errors]:
        raise BadInputError(errors)
    meant = {draft.cycle_id for draft in drafts}
    with tenant_transaction():  # files that are each sound can still clash with one another
        files = [add_draft(draft, by=by) for draft in drafts]
    fed = list(Cycle.objects.filter(inputs__file__in=files).distinct().order_by("end"))
    today = current_tenant().today()
    for cycle in fed:
        is_due = cycle.as_at <= today or (cycle.pk in meant and cycle.start <= today)
        has_a_run = cycle.status in (Cycle.Status.RUNNING, Cycle.Status.DONE)
        if is_due and not (has_a_run or cycle.missing_inputs or cycle.frozen):
            request_run(cycle, by=by, reason="Its files were added")
    return fed


def _is_a_pack(data: bytes) -> bool:
    """In UTF-16 too. `read_pack` then says what else is wrong with it."""
    opening = data[:_OPENING_BYTES].replace(b"\0", b"").decode("ascii", "replace")
    return TITLE in " ".join(opening.replace("\ufffd", " ").upper().split())
