"""Requests: all of them, drafting for every partner at once, and one message."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any, cast
from zipfile import ZipFile

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from cxr_site.desk.pages import form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.wording import count
from cxr_site.exports.downloads import download
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.correspondence import letters as service
from reconcile.correspondence.files import download_file
from reconcile.correspondence.forms import CloseForm, DraftForAllForm, SentForm
from reconcile.correspondence.models import Letter, PartnerReply
from reconcile.correspondence.views import tables
from reconcile.month.summary import Month


class TickedForm(forms.Form):
    selected = forms.ModelMultipleChoiceField(
        Letter.objects.select_related("cycle__partner"),
        error_messages={"required": "Tick the messages first."},
    )


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def letters(request: TenantRequest) -> HttpResponseBase:
    form = TickedForm(posted(request))
    if form.is_valid():
        ticked = form.cleaned_data["selected"]
        with refusals_as_messages(request), tenant_transaction():
            if "sent" not in request.POST:
                return _zipped(ticked, request.actor)
            unsent = ticked.filter(sent_on=None)
            marked = [service.mark_sent(each, by=request.actor) for each in unsent]
            messages.success(request, f"{count(len(marked), 'message')} marked as sent today.")
        return redirect(request.get_full_path())
    waiting = PartnerReply.objects.filter(status=PartnerReply.Status.WAITING)
    replies = tables.replies_of(waiting.select_related("cycle__partner"), with_cycle=True)
    context = {
        "form": form,
        "table": tables.every_letter("ticked" if has_role(request, Role.ANALYST) else ""),
        "replies": replies if waiting.exists() else None,
    }
    return render_page(request, "correspondence/letters.html", context)


@role_required(Role.ANALYST)
def draft_for_all(request: TenantRequest) -> HttpResponseBase:
    form = DraftForAllForm(posted(request), initial={"month": Month.due().key})
    cast(forms.ChoiceField, form.fields["month"]).choices = [(m.key, str(m)) for m in Month.all()]

    def draft(data: dict[str, Any]) -> str:
        cycles = Month.named(data.pop("month")).cycles.select_related("partner")
        drafted, passed_over = service.draft_for_all(cycles, by=request.actor, **data)
        messages.info(request, f"{count(len(drafted), 'message')} drafted. None has been sent.")
        by_cause: dict[str, list[str]] = {}
        for cycle, cause in passed_over:
            by_cause.setdefault(cause, []).append(cycle.partner.code)
        for cause, codes in by_cause.items():
            messages.warning(request, f"None for {', '.join(codes)}. {cause}")
        return to("letters", show="drafted")

    lead = "One message for each partner that needs it. A chaser is for each overdue request."
    title, back = "Draft for every partner", to("letters")
    return form_page(request, form, draft, title=title, lead=lead, button="Draft", back=back)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def letter(request: TenantRequest, letter_id: int) -> HttpResponseBase:
    shown = _letter(letter_id)

    def mark(data: dict[str, Any]) -> str:
        service.mark_sent(shown, by=request.actor, **data)
        return to("cycle_correspondence", shown.cycle_id)

    form = SentForm(posted(request), initial={"on": shown.sent_on or request.tenant.today()})
    context = {"letter": shown, "badge": tables.letter_badge(shown)}
    return form_page(request, form, mark, "correspondence/letter.html", **context)


@role_required(Role.ANALYST)
@require_safe
def message(request: TenantRequest, letter_id: int) -> FileResponse:
    return download(*download_file(_letter(letter_id), by=request.actor))


@role_required(Role.ANALYST)
@require_POST
def chase(request: TenantRequest, letter_id: int) -> HttpResponseBase:
    shown = _letter(letter_id)
    with refusals_as_messages(request):
        shown = service.draft_chaser(shown, by=request.actor, with_link=bool(shown.link_id))
    return redirect("letter", shown.pk)


@role_required(Role.ANALYST)
def close(request: TenantRequest, letter_id: int) -> HttpResponseBase:
    shown, form = _letter(letter_id), CloseForm(posted(request))
    if not shown.sent_on:
        del form.fields["never_sent"]

    def act(data: dict[str, Any]) -> str:
        service.close_letter(shown, by=request.actor, **data)
        return to("cycle_correspondence", shown.cycle_id)

    title = "Await no answer" if shown.sent_on else "Discard the draft"
    back = to("letter", shown.pk)
    return form_page(request, form, act, title=title, lead=str(shown), button=title, back=back)


def _letter(letter_id: int) -> Letter:
    return get_object_or_404(Letter.objects.select_related("cycle__partner", "link"), pk=letter_id)


def _zipped(chosen: Iterable[Letter], by: Actor) -> FileResponse:
    with ZipFile(file := BytesIO(), "w") as archive:
        for each in chosen:
            content, name = download_file(each, by=by)
            archive.writestr(f"{name.removesuffix('.eml')} {each.pk}.eml", content)
    return download(file.getvalue(), "Messages.zip")
