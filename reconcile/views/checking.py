"""What the check page shows, and what its forms do. For large files, a job does both."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpResponseBase, QueryDict
from django.middleware.csrf import get_token
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from cxr_site.desk.pages import REFUSALS, render_page, sentences
from cxr_site.encryption import decrypt, encrypt
from cxr_site.jobs import queue
from cxr_site.jobs.models import Job
from cxr_site.tenancy.access import TenantRequest
from cxr_site.tenancy.actors import Actor
from cxr_site.text import digest
from reconcile.forms.mappings import CorrectionForm, MappingForm
from reconcile.forms.uploads import AnswersForm, CycleChoiceForm
from reconcile.models import DraftFile
from reconcile.services.intake import large_uploads
from reconcile.services.intake.drafts import (
    change_draft,
    correct_cell,
    preview_draft,
    preview_drafts,
    say,
)
from reconcile.services.intake.forecasts import detours, foretell
from reconcile.services.intake.questions import answer, questions_about, still_open
from reconcile.views.previews import cover_form, lay_out, outlook

# A user's text is escaped, so it can hold neither.
_TOKEN, _BETWEEN = "<token>", "<between>"


class Check:
    """Waiting files, read once."""

    def __init__(self, drafts: Sequence[DraftFile], by: Actor) -> None:
        self.drafts, self.previews = drafts, preview_drafts(drafts, by=by)
        self.pairings = foretell(self.previews)
        self.asked = still_open(questions_about(self.previews, self.pairings), drafts)

    def context(self) -> dict[str, Any]:
        first, previews = self.drafts[0], self.previews
        cycle, cycles = first.cycle, outlook(previews)
        return {
            "cycle": cycle,
            "files": [lay_out(*each) for each in zip(self.drafts, previews, strict=True)],
            "faulty": sum(bool(preview.errors) for preview in previews),
            "questions": AnswersForm(self.asked) if self.asked else None,
            "pairings": self.pairings,
            "detours": detours(previews),
            "outlook": cycles,
            "will_run": any(not each.awaited for each in cycles),
            "choice": CycleChoiceForm.showing(
                cycle.partner if cycle else first.partner, cycle.end if cycle else first.month
            ),
        }


def _cover(draft: DraftFile, data: QueryDict, by: Actor) -> None:
    say(draft, by=by, **_cleaned(cover_form(draft, preview_draft(draft, by=by), data)))


def _cell(draft: DraftFile, data: QueryDict, by: Actor) -> None:
    if undone := data.get("undo"):
        say(draft, by=by, corrections=[e for e in draft.corrections if digest(e) != undone])
    else:
        form = CorrectionForm(draft, preview_draft(draft, by=by), data)
        _cleaned(form)
        correct_cell(draft, form.correction(), by=by)


def _columns(draft: DraftFile, data: QueryDict, by: Actor) -> None:
    form = MappingForm(draft, preview_draft(draft, by=by), data)
    if not form.is_valid():
        raise ValidationError(f"Those choices no longer fit {draft}. Make them again.")
    change_draft(draft, by=by, block=form.block, mappings=form.mappings())


CHANGES: dict[str, Callable[[DraftFile, QueryDict, Actor], None]] = {
    "cover": _cover,
    "cell": _cell,
    "columns": _columns,
}


def posted(request: TenantRequest) -> str:
    """For a job's payload."""
    data = request.POST.copy()
    data.pop("csrfmiddlewaretoken", None)
    return data.urlencode()


def read(job: Job) -> None:
    """Does what a form asked, if one did, and keeps the page with the first of the files."""
    with large_uploads.refusals_end_it():
        by, refusals = large_uploads.actor_of(job), job.payload.get("refusals", [])
        if "form" in job.payload:
            large_uploads.report(job, "Saving your changes")
            try:
                _change(job, by)
            except REFUSALS as refusal:
                refusals = sentences(refusal)
        if not (drafts := large_uploads.drafts_of(job)):
            return
        large_uploads.report(job, "Reading the files")
        context = Check(drafts, by).context() | {"frame": "reconcile/parts/check_frame.html"}
    stand_ins = {"csrf_token": mark_safe(_TOKEN), "between": _BETWEEN}
    actions, content = render_to_string("reconcile/check.html", context | stand_ins).split(_BETWEEN)
    page = {"of": _state(drafts), "refusals": refusals, "actions": actions, "content": content}
    sealed = encrypt(json.dumps(page).encode())  # it quotes the files
    with queue.finishing(job):
        DraftFile.objects.filter(pk=drafts[0].pk).update(check_page=sealed)


def kept_page(
    request: TenantRequest, drafts: Sequence[DraftFile], job: Job
) -> HttpResponseBase | None:
    """None if the files, or what has been said of them, have changed since they were read."""
    context = {"cycle": drafts[0].cycle, "drafts": drafts, "job": job}
    if job.status == Job.Status.FAILED:
        if job.payload["drafts"] != [draft.pk for draft in drafts]:
            return None
        return render_page(
            request, "reconcile/kept_check.html", context | {"refusals": [job.error]}
        )
    page = json.loads(decrypt(drafts[0].check_page)) if drafts[0].check_page else {}
    if page.get("of") != _state(drafts):
        return None
    for part in "actions", "content":
        page[part] = page[part].replace(_TOKEN, get_token(request))
    return render_page(request, "reconcile/kept_check.html", context | page)


def _change(job: Job, by: Actor) -> None:
    drafts, data = large_uploads.drafts_of(job), QueryDict(job.payload["posted"])
    if job.payload["form"] in CHANGES:
        for draft in (each for each in drafts if each.pk == job.payload["draft"]):
            CHANGES[job.payload["form"]](draft, data, by)
    elif len(drafts) == len(job.payload["drafts"]):
        answer(Check(drafts, by).asked, data.dict(), drafts, by=by)
    else:
        raise ValidationError("The files have changed since you looked. Check again.")


def _state(drafts: Sequence[DraftFile]) -> str:
    fields = [each.attname for each in DraftFile._meta.concrete_fields if each.name != "check_page"]
    return digest([[str(getattr(draft, name)) for name in fields] for draft in drafts])


def _cleaned(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        causes = (f"{field.label}: {cause}" for field in form for cause in field.errors)
        raise ValidationError(list(causes))
    return form.cleaned_data
