"""Uploading labels, and a document's versions."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html
from django.views.decorators.http import require_safe

from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, refusals_on, render_page, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.wording import count, listed
from cxr_site.exports.downloads import download
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from labels.forms import DocumentForm, DraftForm, RedateForm, UploadForm
from labels.models import DEVIATION_LOG, LabelChange, LabelDocument, LabelVersion
from labels.services import history, intake, medicines
from labels.views.frame import get_medicine, marked, medicine_page


@role_required(Role.ANALYST)
def upload(request: TenantRequest) -> HttpResponseBase:
    def act(data: dict[str, Any]) -> str:
        files = [(file.read(), file.name) for file in data["files"]]
        medicine = intake.save_drafts(data["product"] or data["name"], files, by=request.actor)
        document = {"document": name} if (name := request.GET.get("document")) else {}
        return to("label_confirm", medicine.pk, **document)

    initial = {"product": request.GET.get("product")}
    form = UploadForm(posted(request), request.FILES or None, initial=initial)
    return form_page(request, form, act, "labels/upload.html")


@role_required(Role.ANALYST)
def confirm(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    drafts = list(medicine.drafts.all())
    if request.method == "POST":  # only those that the page showed
        drafts = [draft for draft in drafts if f"f{draft.pk}-role" in request.POST]
    if "discard" in request.POST:
        intake.discard(drafts, by=request.actor)
        messages.success(request, f"Discarded {count(len(drafts), 'file')}.")
    if not drafts or "discard" in request.POST:
        return redirect(medicine)
    known = {each.name: each for each in medicine.documents.select_related("current")}
    meant = known.get(request.GET.get("document", "")) if len(drafts) == 1 else None
    files = [DraftForm(draft, known, posted(request), meant) for draft in drafts]
    whole = forms.Form(posted(request))
    if whole.is_valid() and all([each.is_valid() for each in files]):  # noqa: C419 (mark them all)
        with refusals_on(whole):
            uploads = [upload for each in files if (upload := each.upload())]
            added = intake.add_files(medicine.product, uploads, by=request.actor, drafts=drafts)
            _say_what_was_added(request, uploads, added)
            return redirect(medicine)
    local_labels = [each for each in known.values() if each.local_name]
    context = {"medicine": medicine, "form": whole, "files": files, "local_labels": local_labels}
    return render_page(request, "labels/confirm.html", context)


def _say_what_was_added(
    request: TenantRequest, uploads: list[intake.Upload], added: list[LabelVersion]
) -> None:
    what = [str(version) for version in added]
    what += ["the deviation log" for each in uploads if each.role == DEVIATION_LOG]
    if what:
        messages.success(request, f"Added {listed(what)}.")
    new = {DEVIATION_LOG, *(version.document.name for version in added)}
    if same := [each.name for each in uploads if each.stem not in new]:
        messages.info(request, f"Already the current version, so not added: {listed(same)}.")


@role_required(Role.VIEWER)
@require_safe
def document(request: TenantRequest, label_document_id: int) -> HttpResponseBase:
    found = get_object_or_404(LabelDocument, pk=label_document_id)
    versions = list(found.versions.annotate(changed=Count("changes")).order_by("-number"))
    standing = [each for each in versions if not each.withdrawn_at]
    table = _what_changed(request, standing) if len(standing) > 1 else None
    medicine = get_medicine(found.medicine_id)
    context = {"document": found, "versions": versions, "table": table}
    return medicine_page(request, medicine, "document", **context)


def _what_changed(request: TenantRequest, standing: Sequence[LabelVersion]) -> Table:
    """Between the two versions chosen; by default the last two."""
    columns = [
        Column("In version", "version.number", kind="number"),
        Column("Section", "section"),
        Column("Change", "why", kind="prose"),
        Column("Was", lambda c: c.source["quote"], kind="prose", html=lambda c: _quote(c, 0)),
        Column("Is", lambda c: c.target["quote"], kind="prose", html=lambda c: _quote(c, 1)),
    ]
    ends = [_end("since", "From", standing[1:]), _end("until", "To", standing[:-1])]
    chosen = [end.chosen(request.GET.get(end.name)) for end in ends]
    both = [each for each in standing if str(each.number) in chosen]  # the latest first
    changes = history.changes_between(both[-1], both[0])
    return Table("What changed", columns, changes, "No change is on record between these.", ends)


def _end(name: str, label: str, versions: Sequence[LabelVersion]) -> Filter:
    options = {str(each.number): (f"Version {each.number}", Q()) for each in versions}
    return Filter(name, label, options)


def _quote(change: LabelChange, side: int) -> str:
    return format_html('<span class="quote">{}</span>', marked(change.sides[side]))


@role_required(Role.ANALYST)
def edit_document(request: TenantRequest, label_document_id: int) -> HttpResponseBase:
    found = get_object_or_404(LabelDocument, pk=label_document_id)

    def act(data: dict[str, Any]) -> str:
        medicines.change_document(found, by=request.actor, **data)
        messages.success(request, "Saved.")
        return found.get_absolute_url()

    form = DocumentForm(posted(request), instance=found)
    return form_page(request, form, act, title=f"Edit {found}", **_back_to(found))


@role_required(Role.ANALYST)
def retire_document(request: TenantRequest, label_document_id: int) -> HttpResponseBase:
    found = get_object_or_404(LabelDocument, pk=label_document_id)

    def act(data: dict[str, Any]) -> str:
        intake.retire_document(found, by=request.actor, **data)
        messages.success(request, f"{found} is out of the set.")
        return found.get_absolute_url()

    lead = "It is no longer checked, and its flags close. A new version brings it back."
    page = {"title": f"Take {found} out of the set", "lead": lead, "button": "Take it out"}
    return form_page(request, ReasonForm(posted(request)), act, **page, **_back_to(found))


@role_required(Role.ANALYST)
def withdraw_version(request: TenantRequest, label_version_id: int) -> HttpResponseBase:
    version = get_object_or_404(LabelVersion, pk=label_version_id)

    def act(data: dict[str, Any]) -> str:
        intake.withdraw_version(version, by=request.actor, **data)
        messages.success(request, f"Withdrew {version}.")
        return version.document.get_absolute_url()

    lead = "For a file that was added by mistake. The version before it, if any, is checked again."
    page = {"title": f"Withdraw {version}", "lead": lead, "button": "Withdraw"}
    return form_page(
        request, ReasonForm(posted(request)), act, **page, **_back_to(version.document)
    )


@role_required(Role.ANALYST)
def redate_version(request: TenantRequest, label_version_id: int) -> HttpResponseBase:
    version = get_object_or_404(LabelVersion, pk=label_version_id)

    def act(data: dict[str, Any]) -> str:
        intake.redate_version(version, by=request.actor, **data)
        messages.success(request, "Saved.")
        return version.document.get_absolute_url()

    lead = "The days that each core change took, and its due date, are worked out again."
    page = {"title": f"Correct the date of {version}", "lead": lead}
    form = RedateForm(posted(request), initial={"dated": version.dated})
    return form_page(request, form, act, **page, **_back_to(version.document))


@role_required(Role.VIEWER)
@require_safe
def original(request: TenantRequest, label_version_id: int) -> HttpResponseBase:
    version = get_object_or_404(LabelVersion, pk=label_version_id)
    return download(intake.download_original(version, by=request.actor), version.name)


def _back_to(found: LabelDocument) -> dict[str, Any]:
    return {"back": found.get_absolute_url(), "back_label": f"{found.medicine}, {found}"}
