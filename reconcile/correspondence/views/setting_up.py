"""A partner's contacts and response time, and the tenant's templates."""

from typing import Any

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from agreements.models import Partner
from cxr_site.desk.pages import form_page, posted, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from reconcile.correspondence import contacts as service
from reconcile.correspondence import wording
from reconcile.correspondence.forms import ContactForm, ResponseTimeForm, TemplateForm
from reconcile.correspondence.models import Contact, LetterKind, LetterTemplate, ResponseTime


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def contacts(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    partner, may_edit = get_object_or_404(Partner, pk=partner_id), has_role(request, Role.ANALYST)
    columns = [
        Column(
            "E-mail address", "email", link=lambda row: to("contact", row.pk) if may_edit else None
        ),
        Column("Name", "name"),
        Column("Role", "role", minor=True),
        Column("Addressed", lambda row: "In copy" if row.copied else "To"),
    ]

    def add(data: dict[str, Any]) -> str:
        service.create_contact(by=request.actor, partner=partner, **data)
        return request.path

    table = Table("Contacts", columns, partner.contacts.all(), "Nobody yet.")
    form, page = ContactForm(posted(request)), "correspondence/contacts.html"
    return form_page(request, form, add, page, partner=partner, table=table)


@role_required(Role.ANALYST)
def contact(request: TenantRequest, contact_id: int) -> HttpResponseBase:
    row = get_object_or_404(Contact, pk=contact_id)
    back = to("partner_contacts", row.partner_id)
    if "remove" in request.POST:
        service.delete_contact(row, by=request.actor)
        return redirect(back)

    def change(data: dict[str, Any]) -> str:
        service.change_contact(row, by=request.actor, **data)
        return back

    form = ContactForm(posted(request), initial=model_to_dict(row))
    page, remove = "correspondence/removable.html", "Remove this contact"
    return form_page(request, form, change, page, title=str(row), back=back, remove=remove)


@role_required(Role.OWNER)
def term(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    partner = get_object_or_404(Partner, pk=partner_id)
    back = to("partner_agreement", partner.pk)

    def save(data: dict[str, Any]) -> str:
        service.set_response_time(partner, by=request.actor, **data)
        return back

    form = ResponseTimeForm(posted(request), initial=model_to_dict(ResponseTime.of(partner)))
    lead = "As the agreement gives it. Requests that have been sent keep their dates."
    return form_page(request, form, save, title=f"Response time of {partner}", lead=lead, back=back)


@role_required(Role.OWNER)
@require_safe
def templates(request: TenantRequest) -> HttpResponseBase:
    columns = [
        Column(
            "Message",
            LetterTemplate.get_kind_display,
            link=lambda row: to("letter_template", row.kind),
        ),
        Column("Subject", "subject", kind="prose"),
        Column("Wording", lambda row: "Yours" if row.pk else "The usual"),
    ]
    rows = [wording.template_for(kind) for kind in LetterKind.values]
    table = Table("Messages", columns, rows, exportable=False)
    return render_tab(request, "correspondence/templates.html", {"table": table})


@role_required(Role.OWNER)
def template(request: TenantRequest, letter_kind: str) -> HttpResponseBase:
    if letter_kind not in LetterKind.values:
        raise Http404
    back = to("letter_templates")
    if "remove" in request.POST:
        wording.restore_template(letter_kind, by=request.actor)
        return redirect(back)

    def save(data: dict[str, Any]) -> str:
        wording.save_template(letter_kind, by=request.actor, **data)
        messages.success(request, "Saved. Messages that have been drafted stay as they are.")
        return back

    row = wording.template_for(letter_kind)
    return form_page(
        request,
        TemplateForm(posted(request), initial=model_to_dict(row)),
        save,
        "correspondence/removable.html",
        title=str(row),
        back=back,
        remove=row.pk and "Go back to the usual wording",
        placeholders=wording.PLACEHOLDERS,
    )
