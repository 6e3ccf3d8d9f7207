"""Drop files, check what they were taken for, correct it, and run."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import BaseForm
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
from cxr_site.text import digest
from reconcile.formats.listings.blank_workbook import blank_workbook
from reconcile.forms.mappings import CorrectionForm, MappingForm
from reconcile.forms.uploads import (
    AnswersForm,
    CycleChoiceForm,
    FilesForm,
    ReplacementForm,
    UploadForm,
)
from reconcile.models import Cycle, DraftFile, SourceFile
from reconcile.services.intake import large_uploads, uploads
from reconcile.services.intake.drafts import (
    change_draft,
    correct_cell,
    discard_draft,
    preview_draft,
    preview_drafts,
    save_replacement,
    say,
)
from reconcile.services.intake.forecasts import detours, foretell, loss_by_replacing
from reconcile.services.intake.previews import Preview
from reconcile.services.intake.questions import answer, questions_about, still_open
from reconcile.views.cycle import get_cycle
from reconcile.views.files import files_table, reach_of
from reconcile.views.previews import cover_form, lay_out, outlook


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
    if is_as_seen and "answers" not in request.POST and large_uploads.is_large(drafts):
        large_uploads.add_later(drafts, by=request.actor)
        return redirect(f"{request.path}?adding")
    job = large_uploads.job_for(drafts)
    if job and job.status in UNFINISHED:
        return render_page(request, "reconcile/adding.html", {"job": job, "drafts": drafts})
    previews = preview_drafts(drafts, by=request.actor)
    pairings = foretell(previews)
    asked = still_open(questions_about(previews, pairings), drafts)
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
    first, cycles = drafts[0], outlook(previews)
    context = {
        "cycle": cycle,
        "files": [lay_out(*each) for each in zip(drafts, previews, strict=True)],
        "faulty": sum(bool(preview.errors) for preview in previews),
        "questions": AnswersForm(asked) if asked else None,
        "pairings": pairings,
        "detours": detours(previews),
        "failure": job.error if job else "",
        "outlook": cycles,
        "will_run": any(not each.awaited for each in cycles),
        "choice": CycleChoiceForm.showing(
            cycle.partner if cycle else first.partner, cycle.end if cycle else first.month
        ),
    }
    return render_page(request, "reconcile/check.html", context)


@role_required(Role.ANALYST)
@require_safe
def progress(request: TenantRequest, job_id: int) -> HttpResponseBase:
    """Polled while large files are added."""
    job = get_object_or_404(Job, pk=job_id)
    if job.kind != large_uploads.JOB_KIND or job.status not in UNFINISHED:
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
def cover(request: TenantRequest, draftfile_id: int) -> HttpResponseBase:
    draft = get_object_or_404(DraftFile, pk=draftfile_id)
    form = cover_form(draft, preview_draft(draft, by=request.actor), request.POST)
    with refusals_as_messages(request):
        say(draft, by=request.actor, **_cleaned(form))
    return redirect(f"{_check_page(draft.cycle_id)}#file-{draft.pk}")


@role_required(Role.ANALYST)
@require_POST
def correct_a_cell(request: TenantRequest, draftfile_id: int) -> HttpResponseBase:
    draft, by = get_object_or_404(DraftFile, pk=draftfile_id), request.actor
    with refusals_as_messages(request):
        if undone := request.POST.get("undo"):
            kept = [each for each in draft.corrections if digest(each) != undone]
            say(draft, by=by, corrections=kept)
        else:
            form = CorrectionForm(draft, preview_draft(draft, by=by), request.POST)
            _cleaned(form)
            correct_cell(draft, form.correction(), by=by)
    return redirect(f"{_check_page(draft.cycle_id)}#file-{draft.pk}")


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


def _cleaned(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        causes = (f"{field.label}: {cause}" for field in form for cause in field.errors)
        raise ValidationError(list(causes))
    return form.cleaned_data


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
