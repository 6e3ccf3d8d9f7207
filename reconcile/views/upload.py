"""Drop files, check what they were taken for, correct it, and run."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from cxr_site.desk.pages import REFUSALS, form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.wording import count
from cxr_site.exports.downloads import download
from cxr_site.jobs.models import UNFINISHED, Job
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.formats.listings.blank_workbook import blank_workbook
from reconcile.forms.uploads import (
    CycleChoiceForm,
    FilesForm,
    ReplacementForm,
    UploadForm,
)
from reconcile.models import Cycle, DraftFile, SourceFile
from reconcile.services.intake import large_uploads, uploads
from reconcile.services.intake.drafts import (
    discard_draft,
    preview_drafts,
    save_replacement,
)
from reconcile.services.intake.forecasts import foretell, loss_by_replacing
from reconcile.services.intake.previews import Preview
from reconcile.services.intake.questions import answer, questions_about
from reconcile.views import checking
from reconcile.views.cycle import get_cycle
from reconcile.views.files import files_table, reach_of


@role_required(Role.ANALYST)
def upload(request: TenantRequest) -> HttpResponseBase:
    initial = {"partner": request.GET.get("partner")}
    return form_page(
        request,
        UploadForm(posted(request), request.FILES or None, initial=initial),
        lambda typed: _receive(request, typed, uploads.meant_for(typed["partner"], typed["month"])),
        "reconcile/upload.html",
        waiting=DraftFile.objects.select_related("cycle__partner"),
        table=files_table(),
    )


@role_required(Role.ANALYST)
def cycle_upload(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    return form_page(
        request,
        FilesForm(posted(request), request.FILES or None),
        lambda typed: _receive(request, typed, {"cycle": cycle}),
        "reconcile/upload.html",
        cycle=cycle,
        waiting=cycle.draft_files.select_related("cycle__partner"),
    )


@role_required(Role.ANALYST)
def replace(request: TenantRequest, sourcefile_id: int) -> HttpResponseBase:
    old = get_object_or_404(SourceFile, pk=sourcefile_id)

    def act(typed: dict[str, Any]) -> str:
        """In one step, unless the new file needs a person."""
        by, new = request.actor, typed["file"]
        draft = save_replacement(old, new.read(), new.name, by=by, reason=typed["reason"])
        if large_uploads.is_large([draft]):
            return _check_page(draft.cycle_id)
        previews = preview_drafts([draft], by=by)
        supplied = {(each.cycle.pk, each.block) for each in previews[0].placements if each.complete}
        before = old.inputs.standing().filter(complete=True).values_list("cycle", "block")
        asked = questions_about(previews, foretell(previews))
        is_narrower = loss_by_replacing(old, previews[0])
        if previews[0].errors or asked or is_narrower or supplied != set(before):
            return _check_page(draft.cycle_id)
        try:
            uploads.add_and_run([draft], by=by, previews=previews)
        except REFUSALS:
            discard_draft(draft, by=by)
            raise
        messages.success(request, f"{old} has been replaced by {draft}.")
        return to("cycle", old.cycle_id) if old.cycle_id else to("home")

    return form_page(
        request,
        ReplacementForm(posted(request), request.FILES or None),
        act,
        title=f"Replace {old}",
        lead=f"{reach_of(old)} If the new file is refused, this one stays.",
        button="Replace the file",
        back=to("file", old.pk),
    )


@role_required(Role.ANALYST)
def check(request: TenantRequest, cycle_id: int | None = None) -> HttpResponseBase:
    cycle = get_cycle(cycle_id) if cycle_id else None
    if not (drafts := _waiting(request, cycle)):
        done = "home" if "adding" in request.GET else "upload"
        return redirect(to("cycle_inputs", cycle.pk) if cycle else done)
    is_as_seen = {str(draft.pk) for draft in drafts} == set(request.POST.getlist("file"))
    if large_uploads.is_large(drafts):
        return _check_large(request, drafts, is_as_seen)
    read = checking.Check(drafts, request.actor)
    previews, asked = read.previews, read.asked
    if request.method == "POST":
        with refusals_as_messages(request):
            if not is_as_seen:
                messages.warning(request, "The files have changed since you looked. Check again.")
            elif "answers" in request.POST:
                answer(asked, request.POST.dict(), drafts, by=request.actor)
            elif asked and not any(preview.errors for preview in previews):
                messages.warning(request, "Answer the questions first.")
            else:
                return redirect(_add(request, drafts, previews, cycle))
        return redirect(request.path)
    return render_page(request, "reconcile/check.html", read.context())


def _check_large(
    request: TenantRequest, drafts: list[DraftFile], is_as_seen: bool
) -> HttpResponseBase:
    """The bare address has the files read anew. With `?read`, it shows the last reading."""
    by, reading = request.actor, f"{request.path}?read"
    if request.method == "POST":
        if not is_as_seen:
            messages.warning(request, "The files have changed since you looked. Check again.")
        elif "answers" in request.POST:
            large_uploads.read_later(drafts, by=by, form="answers", posted=checking.posted(request))
        else:
            large_uploads.add_later(drafts, by=by)
            return redirect(f"{request.path}?adding")
        return redirect(reading)
    job = large_uploads.job_for(drafts)
    is_adding = job is not None and job.kind == large_uploads.JOB_KIND
    if job and job.status in UNFINISHED:
        if not (is_adding or "read" in request.GET):
            return redirect(reading)
        context = {"job": job, "drafts": drafts, "is_adding": is_adding}
        return render_page(request, "reconcile/adding.html", context)
    is_read = not is_adding and "read" in request.GET
    if job and is_read and (page := checking.kept_page(request, drafts, job)):
        return page
    failure = [f"The last attempt added nothing. {job.error}"] if job and is_adding else []
    large_uploads.read_later(drafts, by=by, refusals=failure)
    return redirect(reading)


@role_required(Role.ANALYST)
@require_safe
def progress(request: TenantRequest, job_id: int) -> HttpResponseBase:
    """Polled while large files are read or added."""
    job = get_object_or_404(Job, pk=job_id)
    if "drafts" not in job.payload or job.status not in UNFINISHED:
        return HttpResponseClientRefresh()
    return render_page(request, "reconcile/parts/adding.html", {"job": job})


@role_required(Role.ANALYST)
@require_POST
def move(request: TenantRequest, cycle_id: int | None = None) -> HttpResponseBase:
    drafts = _waiting(request, get_cycle(cycle_id) if cycle_id else None)
    form = CycleChoiceForm(request.POST)
    with refusals_as_messages(request):
        if form.is_valid():
            meant = uploads.meant_for(**form.cleaned_data)
            uploads.move_drafts(drafts, by=request.actor, **meant)
            return redirect(_check_page(meant["cycle"] and meant["cycle"].pk))
        messages.error(request, "Choose a partner and a month from the lists.")
    return redirect(_check_page(cycle_id))


@role_required(Role.ANALYST)
@require_POST
def correct(request: TenantRequest, draftfile_id: int, form: str = "columns") -> HttpResponseBase:
    draft, by = get_object_or_404(DraftFile, pk=draftfile_id), request.actor
    page = _check_page(draft.cycle_id)
    if large_uploads.is_large([draft]):
        waiting, posted = _waiting(request, draft.cycle), checking.posted(request)
        drafts = waiting if draft in waiting else [draft]
        large_uploads.read_later(drafts, by=by, form=form, draft=draft.pk, posted=posted)
        return redirect(f"{page}?read#file-{draft.pk}")
    with refusals_as_messages(request):
        checking.CHANGES[form](draft, request.POST, by)
    return redirect(f"{page}#file-{draft.pk}")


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


def _waiting(request: TenantRequest, cycle: Cycle | None) -> list[DraftFile]:
    """Colleagues who each drop files on no cycle check their own."""
    drafts = list(DraftFile.objects.filter(cycle=cycle))
    own = [draft for draft in drafts if draft.uploaded_by == request.actor.label]
    return drafts if cycle else own or drafts


def _receive(request: TenantRequest, typed: dict[str, Any], meant: dict[str, Any]) -> str:
    files = ((file.name, file.read()) for file in typed["files"])
    received = uploads.receive(files, by=request.actor, **meant)
    if new := sum(uploaded.created for uploaded in received.packs):
        messages.success(request, f"Took {count(new, 'pack')}.")
    for uploaded in received.packs:
        if not uploaded.created:
            messages.info(request, f"{uploaded.pack.name} was uploaded before. Nothing changed.")
    if received.drafts:
        return _check_page(received.drafts[0].cycle_id)
    cycles = {uploaded.pack.cycle_id for uploaded in received.packs}
    return to("cycle", cycles.pop()) if len(cycles) == 1 else to("home")


def _add(
    request: TenantRequest, drafts: list[DraftFile], previews: list[Preview], cycle: Cycle | None
) -> str:
    fed = uploads.add_and_run(drafts, by=request.actor, previews=previews)
    twins = [preview.twin for preview in previews if preview.twin]
    repeats = [old for old in twins if old == SourceFile.objects.filter(sha256=old.sha256).first()]
    for file in repeats:
        messages.info(request, f"{file} was added before. Nothing changed.")
    if new := len(drafts) - len(repeats):
        where = f" to {count(len(fed), 'cycle')}" if fed else ""
        messages.success(request, f"Added {count(new, 'file')}{where}.")
    supplied = {(p.partner.pk, p.end) for each in previews for p in each.placements if p.complete}
    main = [each for each in fed if (each.partner_id, each.end) in supplied] or fed
    cycle = next((each for each in fed if each == cycle), main[0] if len(main) == 1 else None)
    if cycle is None:
        return to("home")
    return to("cycle_inputs" if cycle.missing_inputs else "cycle", cycle.pk)


def _check_page(cycle_id: int | None) -> str:
    return to("cycle_check", cycle_id) if cycle_id else to("check")
