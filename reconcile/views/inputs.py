"""What a cycle has been given, what it still awaits, and changes to either."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from agreements.contract.procedures import EXTENDED, OPTIONAL_BLOCKS, Block
from agreements.models import Partner
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.wording import day, period
from cxr_site.exports.downloads import download
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.forms.cycles import AsAtForm, RemovalForm
from reconcile.models import CycleInput, Pack, SourceFile
from reconcile.services.cycles.inputs import declare_empty, withdraw_declaration
from reconcile.services.cycles.lifecycle import (
    change_as_at,
    comes_back,
    empty_cycles_before,
    remove_empty_cycle,
)
from reconcile.services.cycles.status import required_inputs
from reconcile.services.intake import originals, packs
from reconcile.services.intake.doubts import covering, uncovered
from reconcile.services.intake.files import withdraw_file
from reconcile.views.cycle import get_cycle
from reconcile.views.files import covers_in_words, reach_of
from reconcile.views.wording import block_name


@dataclass(frozen=True, slots=True)
class Input:
    block: str
    given: list[CycleInput]
    is_awaited: bool
    is_in_pack: bool
    is_waived: bool = False  # the agreement does not ask for it
    covers: Sequence[str] = ()
    uncovered: Sequence[str] = ()

    @property
    def is_supplied(self) -> bool:
        return any(each.complete for each in self.given)


@role_required(Role.VIEWER)
@require_safe
def inputs(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    given = list(cycle.inputs.standing().select_related("file"))
    is_extended = (cycle.pack or cycle.partner).procedure == EXTENDED
    checked = cycle.current_run.checked if cycle.current_run else ()
    shares, required = covering(cycle), required_inputs(cycle)
    listed = [
        Input(
            block.value,
            [each for each in given if each.block == block],
            block in cycle.missing_inputs,
            bool(cycle.pack) and (block not in OPTIONAL_BLOCKS or block in checked),
            block in cycle.partner.required_blocks and block not in required,
            covers_in_words(share for share in shares if share.block == block),
            [
                period(*gap)
                for gap in uncovered(cycle, block, shares, given)
                if block != Block.NOTES
            ],
        )
        for block in Block
        if is_extended or block not in OPTIONAL_BLOCKS
    ]
    files = SourceFile.objects.filter(inputs__cycle=cycle).distinct()
    context = {"cycle": cycle, "inputs": listed, "files": files, "packs": cycle.packs.all()}
    return render_page(request, "reconcile/cycle_inputs.html", context)


@role_required(Role.ANALYST)
@require_POST
def declare(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    if (block := request.POST.get("block", "")) in tuple(Block):
        with refusals_as_messages(request):
            declare_empty(cycle, Block(block), by=request.actor)
            messages.success(request, f"{block_name(block)}: recorded that there were none.")
    return redirect("cycle_inputs", cycle.pk)


@role_required(Role.ANALYST)
def undeclare(request: TenantRequest, cycleinput_id: int) -> HttpResponseBase:
    declared = get_object_or_404(CycleInput, pk=cycleinput_id)
    return _with_a_reason(
        request,
        lambda reason: withdraw_declaration(declared, by=request.actor, reason=reason),
        to("cycle_inputs", declared.cycle_id),
        title=f"{block_name(declared.block)}: take back that there were none",
        button="Take it back",
    )


@role_required(Role.ANALYST)
def withdraw(request: TenantRequest, sourcefile_id: int) -> HttpResponseBase:
    file = get_object_or_404(SourceFile, pk=sourcefile_id)
    return _with_a_reason(
        request,
        lambda reason: withdraw_file(file, by=request.actor, reason=reason),
        _page_of(file),
        title=f"Withdraw {file}",
        lead=f"{reach_of(file)} The file stays on the record.",
        button="Withdraw the file",
    )


@role_required(Role.OWNER)
def purge(request: TenantRequest, sourcefile_id: int) -> HttpResponseBase:
    file = get_object_or_404(SourceFile, pk=sourcefile_id)
    return _with_a_reason(
        request,
        lambda reason: originals.purge_original(file, by=request.actor, reason=reason),
        _page_of(file),
        title=f"Purge the original of {file}",
        lead="The file's own bytes are deleted for good. The rows read from it stay.",
        button="Purge the original",
    )


@role_required(Role.ANALYST)
@require_safe
def original(request: TenantRequest, sourcefile_id: int) -> HttpResponseBase:
    file = get_object_or_404(SourceFile, pk=sourcefile_id)
    with refusals_as_messages(request):
        return download(originals.download_original(file, by=request.actor), file.name)
    return redirect(_page_of(file))


@role_required(Role.VIEWER)
@require_safe
def pack_original(request: TenantRequest, pack_id: int) -> HttpResponseBase:
    pack = get_object_or_404(Pack, pk=pack_id)
    return download(pack.content.read(), pack.name)


@role_required(Role.ANALYST)
def pack_use(request: TenantRequest, pack_id: int) -> HttpResponseBase:
    """Sets aside the pack that its cycle uses, or takes up one that it does not."""
    pack = get_object_or_404(Pack, pk=pack_id)
    cycle, wanted = pack.cycle, None if "aside" in request.GET else pack
    return _with_a_reason(
        request,
        lambda reason: packs.use_pack(cycle, wanted, by=request.actor, reason=reason),
        to("cycle_inputs", cycle.pk),
        title=f"Use {pack.name} again" if wanted else f"Set {pack.name} aside",
        lead="" if wanted else "The cycle will be made from its files alone.",
        button="Use this pack" if wanted else "Set it aside",
    )


@role_required(Role.OWNER)
@require_POST
def pack_adopt(request: TenantRequest, pack_id: int) -> HttpResponseBase:
    pack = get_object_or_404(Pack, pk=pack_id)
    with refusals_as_messages(request):
        messages.success(request, f"{packs.adopt_agreement(pack, by=request.actor)} is on file.")
    return redirect("partner_agreement", pack.cycle.partner_id)


@role_required(Role.ANALYST)
def as_at(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    back = to("cycle", cycle.pk)

    def change(typed: dict[str, Any]) -> str:
        change_as_at(cycle, by=request.actor, **typed)
        return back

    return form_page(
        request,
        AsAtForm(posted(request), initial={"as_at": cycle.as_at}),
        change,
        title="Change the AS AT date",
        lead="The cycle shows how things stood on this date. Later rows and notes take no part.",
        back=back,
        back_label=cycle.title,
    )


@role_required(Role.ANALYST)
def remove_cycle(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    back = to("partner", cycle.partner_id)

    def remove(typed: dict[str, Any]) -> str:
        remove_empty_cycle(cycle, by=request.actor, **typed)
        partner = Partner.objects.get(pk=cycle.partner_id)
        if partner.active and (first := partner.first_cycle_start):
            again = ", so it will open this cycle again" if first <= cycle.end else ""
            messages.info(request, f"The schedule of {partner} starts on {day(first)}{again}.")
        return back

    earlier = empty_cycles_before(cycle)
    lead = "Only a cycle that has been given nothing can be removed."
    if comes_back(cycle, earlier):
        lead += " The partner's schedule will open it again. If it had no cases, confirm that."
    form, title = RemovalForm(posted(request), earlier), f"Remove the cycle {cycle.title}"
    return form_page(
        request, form, remove, title=title, lead=lead, button="Remove the cycle", back=back
    )


def _with_a_reason(
    request: TenantRequest, service: Callable[[str], object], back: str, **context: str
) -> HttpResponseBase:
    def act(typed: dict[str, Any]) -> str:
        service(typed["reason"])
        return back

    form = ReasonForm(posted(request))
    return form_page(request, form, act, "desk/form_page.html", back=back, **context)


def _page_of(file: SourceFile) -> str:
    return to("cycle_inputs", file.cycle_id) if file.cycle_id else to("file", file.pk)
