"""What a person drops on the desk: packs run at once, and listings wait to be checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from agreements.models import Partner
from cxr_site.files.archives import is_archive, unpack
from cxr_site.files.decoding import check_size
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.formats.given_files import check_given
from reconcile.formats.pack_reader import is_a_pack
from reconcile.models import Cycle, CycleInput, DraftFile
from reconcile.services.cycles import status
from reconcile.services.intake.drafts import add_drafts, preview_drafts, save_draft, say
from reconcile.services.intake.packs import Uploaded, upload_packs
from reconcile.services.intake.previews import Preview
from reconcile.services.runs.queueing import run_if_ready


@dataclass(frozen=True, slots=True)
class Received:
    packs: list[Uploaded]
    drafts: list[DraftFile]


def receive(
    files: Iterable[tuple[str, bytes]], *, by: Actor, cycle: Cycle | None, **meant: Any
) -> Received:
    """A pack names its own cycle, so `cycle` is only for listings. A bad pack refuses all."""
    by.require(Role.ANALYST)
    packs: list[tuple[str, bytes]] = []
    listings: list[tuple[str, bytes]] = []
    for name, data in check_given(files):
        if any(is_a_pack(content) for _, content in _members(data, name)):
            for member in _members(data, name):
                (packs if is_a_pack(member[1]) else listings).append(member)
        else:
            listings.append((name, data))
    if cycle and listings:
        status.require_unfrozen(cycle)
    for name, data in listings:
        check_size(len(data), name)
    uploaded = upload_packs(packs, by=by) if packs else []
    drafts = [save_draft(data, name, by=by, cycle=cycle, **meant) for name, data in listings]
    return Received(uploaded, drafts)


def meant_for(partner: Partner | None, month: date | None) -> dict[str, Any]:
    """A draft's fields for this choice. No cycle is opened until its files are added."""
    held = partner.cycles.filter(start__lte=month, end__gte=month) if partner and month else ()
    if cycle := next(iter(held), None):
        return {"cycle": cycle, "partner": None, "month": None}
    return {"cycle": None, "partner": partner, "month": month}


@tenant_transaction()
def move_drafts(
    drafts: Iterable[DraftFile], cycle: Cycle | None, *, by: Actor, **meant: Any
) -> None:
    """For listings that do not name their partner, or were dropped on the wrong cycle."""
    by.require(Role.ANALYST)
    for draft in drafts:
        say(draft, by=by, **{"cycle": cycle, "partner": None, "month": None} | meant)


def add_and_run(
    drafts: Sequence[DraftFile], *, by: Actor, previews: Sequence[Preview] = ()
) -> list[Cycle]:
    """Add the files, if none has an error, and run each cycle that then has all its inputs.

    Gives the cycles fed. One that is not due yet runs only if the files were meant for it.
    """
    files = add_drafts(drafts, previews or preview_drafts(drafts, by=by), by=by)
    inputs = CycleInput.objects.standing().filter(file__in=files)
    fed = list(Cycle.objects.filter(pk__in=inputs.values("cycle")).order_by("end"))
    chosen = inputs.filter(complete=True, file__partner__isnull=False)
    meant = set(chosen.values_list("cycle", flat=True))
    run_if_ready(fed, by=by, reason="Its files were added", even_early=meant)
    return fed


def _members(data: bytes, name: str) -> Iterable[tuple[str, bytes]]:
    return unpack(data, name) if is_archive(data) else [(name, data)]
