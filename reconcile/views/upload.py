"""Drop files, check what they were taken for, correct it, and run."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from cxr_site.desk.pages import form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import count
from cxr_site.exports.downloads import download
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.formats.listings.blank_workbook import blank_workbook
from reconcile.forms.mappings import MappingForm
from reconcile.forms.uploads import CycleChoiceForm, FilesForm, UploadForm
from reconcile.models import Cycle, DraftFile, SourceFile
from reconcile.services.cycles.lifecycle import open_cycle
from reconcile.services.cycles.periods import period_of
from reconcile.services.intake import uploads
from reconcile.services.intake.drafts import change_draft, discard_draft, preview_draft
from reconcile.views import previews
from reconcile.views.cycle import get_cycle
from reconcile.views.wording import block_names


@role_required(Role.ANALYST)
def upload(request: TenantRequest) -> HttpResponseBase:
    initial = {"partner": request.GET.get("partner")}
    return form_page(
        request,
        UploadForm(posted(request), request.FILES or None, initial=initial),
        lambda typed: _receive(request, typed, _chosen_cycle(request, typed)),
        "reconcile/upload.html",
        waiting=DraftFile.objects.select_related("cycle__partner"),
        table=_shared_files(),
    )


@role_required(Role.ANALYST)
def cycle_upload(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    return form_page(
        request,
        FilesForm(posted(request), request.FILES or None),
        lambda typed: _receive(request, typed, cycle),
        "reconcile/upload.html",
        cycle=cycle,
        waiting=cycle.draft_files.select_related("cycle__partner"),
    )


@role_required(Role.ANALYST)
def check(request: TenantRequest, cycle_id: int | None = None) -> HttpResponseBase:
    cycle = get_cycle(cycle_id) if cycle_id else None
    drafts = DraftFile.objects.filter(cycle=cycle)
    if not drafts.exists():
        return redirect(to("cycle_inputs", cycle.pk) if cycle else "upload")
    if request.method == "POST":
        with refusals_as_messages(request):
            return redirect(_add(request, drafts, cycle))
        return redirect(request.path)
    files = [previews.lay_out(draft, preview_draft(draft, by=request.actor)) for draft in drafts]
    supplied = {
        placement.block
        for file in files
        for placement in file.preview.placements
        if placement.cycle == cycle and placement.complete
    }
    context = {
        "cycle": cycle,
        "files": files,
        "faulty": sum(bool(file.preview.errors) for file in files),
        "awaited": cycle and [block for block in cycle.missing_inputs if block not in supplied],
        "choice": CycleChoiceForm(initial={"partner": cycle and cycle.partner_id}),
        "is_homeless": not all(file.preview.placements or file.preview.parts for file in files),
    }
    return render_page(request, "reconcile/check.html", context)


@role_required(Role.ANALYST)
@require_POST
def move(request: TenantRequest, cycle_id: int | None = None) -> HttpResponseBase:
    drafts = DraftFile.objects.filter(cycle=get_cycle(cycle_id) if cycle_id else None)
    form = CycleChoiceForm(request.POST)
    with refusals_as_messages(request):
        if form.is_valid() and (cycle := _chosen_cycle(request, form.cleaned_data)):
            uploads.move_drafts(drafts, cycle, by=request.actor)
            return redirect("cycle_check", cycle.pk)
        messages.error(request, "Choose a partner and a month.")
    return redirect(_check_page(cycle_id))


@role_required(Role.ANALYST)
@require_POST
def correct(request: TenantRequest, draftfile_id: int) -> HttpResponseBase:
    draft = get_object_or_404(DraftFile, pk=draftfile_id)
    form = MappingForm(draft, preview_draft(draft, by=request.actor), request.POST)
    with refusals_as_messages(request):
        if form.is_valid():
            change_draft(draft, by=request.actor, block=form.block, mappings=form.mappings())
        else:
            messages.error(request, f"Those choices no longer fit {draft}. Make them again.")
    return redirect(f"{_check_page(draft.cycle_id)}#file-{draft.pk}")


@role_required(Role.ANALYST)
@require_POST
def discard(request: TenantRequest, draftfile_id: int) -> HttpResponseBase:
    draft = get_object_or_404(DraftFile, pk=draftfile_id)
    discard_draft(draft, by=request.actor)
    messages.info(request, f"{draft} was left out.")
    return redirect(_check_page(draft.cycle_id))


@role_required(Role.VIEWER)
@require_safe
def workbook(request: TenantRequest) -> HttpResponseBase:
    return download(blank_workbook(), "cxr-blank.xlsx")


def _chosen_cycle(request: TenantRequest, typed: dict[str, Any]) -> Cycle | None:
    partner, month = typed["partner"], typed["month"]
    if partner is None:
        return None
    # A partner whose cycles have dates of their own keeps them.
    held = partner.cycles.filter(start__lte=month, end__gte=month).first()
    return held or open_cycle(partner, *period_of(partner, month), by=request.actor)


def _receive(request: TenantRequest, typed: dict[str, Any], cycle: Cycle | None) -> str:
    files = ((file.name, file.read()) for file in typed["files"])
    received = uploads.receive(files, by=request.actor, cycle=cycle)
    if new := sum(uploaded.created for uploaded in received.packs):
        messages.success(request, f"Took {count(new, 'pack')}.")
    for uploaded in received.packs:
        if not uploaded.created:
            messages.info(request, f"{uploaded.pack.name} was uploaded before. Nothing changed.")
    if received.drafts:
        return _check_page(cycle.pk if cycle else None)
    cycles = {uploaded.pack.cycle_id for uploaded in received.packs}
    return to("cycle", cycles.pop()) if len(cycles) == 1 else to("home")


def _add(request: TenantRequest, waiting: QuerySet[DraftFile], cycle: Cycle | None) -> str:
    drafts = list(waiting)
    if {str(draft.pk) for draft in drafts} != set(request.POST.getlist("file")):
        messages.warning(request, "The files have changed since you looked. Check them again.")
        return request.path
    fed = uploads.add_and_run(drafts, by=request.actor)
    messages.success(request, f"Added {count(len(drafts), 'file')} to {count(len(fed), 'cycle')}.")
    cycle = next((each for each in fed if each == cycle or len(fed) == 1), None)
    if cycle is None:
        return to("home")
    return to("cycle_inputs" if cycle.missing_inputs else "cycle", cycle.pk)


def _check_page(cycle_id: int | None) -> str:
    return to("cycle_check", cycle_id) if cycle_id else to("check")


def _shared_files() -> Table:
    """Files that belong to no one cycle, and so may be on no cycle's page."""
    columns = [
        Column("File", "name", link=lambda file: to("file_original", file.pk)),
        Column("Holds", lambda file: block_names(file.blocks).capitalize()),
        Column("Rows", "rows", kind="number"),
        Column("Rows in no cycle", lambda file: "\n".join(file.unplaced), kind="prose"),
        Column("Uploaded", "uploaded_at", kind="date", minor=True),
        Column(
            "Action",
            lambda _: "Withdraw",
            link=lambda file: to("file_withdraw", file.pk),
            in_export=False,
        ),
    ]
    files = SourceFile.objects.filter(cycle=None, withdrawn_at=None)
    return Table("Files that name their own partners", columns, files, per_page=10)
