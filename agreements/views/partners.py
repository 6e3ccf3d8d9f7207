"""The desk's pages for partners and their agreements."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from agreements import plain_words
from agreements.contract.procedures import BASE, BLOCK_NAMES, EXTENDED
from agreements.contract.terms import Action, ReportKind, WindowName
from agreements.forms import (
    AgreementVersionForm,
    AmendmentForm,
    CorrectionForm,
    EditPartnerForm,
    ImportForm,
    PartnerForm,
)
from agreements.models import TERM_FIELDS, AgreementVersion, Partner, our_own_records
from agreements.services import versions
from agreements.services.imports import import_agreements
from agreements.services.partners import change_partner, create_partner
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, render_page, to
from cxr_site.desk.wording import count
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role


@dataclass(slots=True)
class _Landing:
    """Where these pages lead back to. An app with fuller pages for partners names its own."""

    partners: str = "home"
    partner: str = "partner_agreement"


landing = _Landing()
# Other apps add to these: what to do once a partner's agreement is on file, and where.
next_steps: set[Callable[[Partner], tuple[str, str] | None]] = set()

_CHOICES_IN_WORDS: dict[str, list[tuple[str, str]]] = {
    "required_inputs": [(block.value, name) for block, name in BLOCK_NAMES.items()],
    "procedure": [(EXTENDED, f"{EXTENDED}, extended"), (BASE, f"{BASE}, base")],
    "action": [
        (Action.ADD, "Adds a product"),
        (Action.REMOVE, "Removes a product"),
        (Action.WINDOW, "Changes a window"),
    ],
    "window_name": [("", "None"), *((name.value, name.capitalize()) for name in WindowName)],
    "report_kind": [("", "Any"), *((kind.value, kind.capitalize()) for kind in ReportKind)],
}
_LABELS = {
    "code": ("Code", "A short name that will not change, such as PTR-11."),
    "first_cycle_start": ("Open cycles by schedule from", None),
    "as_at_offset": (
        "Days from a cycle's end to AS AT",
        "Unsigned cycles follow it, unless their AS AT was set by hand.",
    ),
    "required_inputs": ("Each cycle waits for", ""),
    "cadence": ("Cycles are", None),
    "products": ("Products on schedule A", "With commas between them, as the listings name them."),
    "effective": ("Takes effect on", None),
    "serious": ("Serious cases are sent within", "Business days may have a cap in calendar days."),
    "non_serious": ("Non-serious cases are sent within", None),
    "acknowledgement": ("The partner acknowledges within", None),
    "logging": ("We log a received case within", None),
    "action": ("What it does", None),
    "product": ("Product", "If it adds or removes one, or changes a send window for one."),
    "report_kind": ("Kind of report", "If it changes a send window for one kind only."),
    "window_name": ("Window", "If it changes one."),
}


@role_required(Role.ANALYST)
def partner_add(request: TenantRequest) -> HttpResponseBase:
    def add(typed: dict[str, Any]) -> str:
        partner = create_partner(by=request.actor, **typed)
        messages.success(request, f"{partner} was added.")
        may_record = has_role(request, Role.OWNER)
        return to("agreement_record" if may_record else landing.partner, partner.pk)

    form = PartnerForm(posted(request), initial={"required_inputs": our_own_records()})
    return form_page(
        request,
        _in_words(form),
        add,
        "agreements/partner_form.html",
        title="Add a partner",
        button="Add the partner",
        back=to(landing.partners),
        back_label="Partners",
    )


@role_required(Role.ANALYST)
def partner_edit(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    partner = get_object_or_404(Partner, pk=partner_id)
    back, code = to(landing.partner, partner.pk), partner.code

    def change(typed: dict[str, Any]) -> str:
        change_partner(partner, by=request.actor, **typed)
        messages.success(request, "Saved.")
        return back

    form = _in_words(EditPartnerForm(posted(request), instance=partner))
    return form_page(
        request,
        form,
        change,
        "agreements/partner_form.html",
        title=f"Edit {code}",
        back=back,
        back_label=code,
    )


@role_required(Role.VIEWER)
@require_safe
def agreement(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    partner = get_object_or_404(Partner, pk=partner_id)
    on_file = list(partner.agreements.prefetch_related("amendments").select_related("replaced_by"))
    current = [version for version in on_file if version.is_current]
    today = request.tenant.today()
    begun = [version for version in current if version.starts <= today]
    in_force = next(reversed(begun or current[:1]), None)
    told = [
        (version, plain_words.sentences(version.as_terms(), today if version == in_force else None))
        for version in reversed(on_file)
    ]
    context = {
        "partner": partner,
        "in_force": [pair for pair in told if pair[0] == in_force],
        "has_begun": bool(begun),
        "others": [pair for pair in told if pair[0] != in_force],
        "history": plain_words.history(current),
    }
    return render_page(request, "agreements/agreement.html", context)


@role_required(Role.OWNER)
def record(request: TenantRequest, partner_id: int) -> HttpResponseBase:
    partner = get_object_or_404(Partner, pk=partner_id)
    latest = partner.agreements.current().last()

    def save(typed: dict[str, Any]) -> str:
        version = versions.record_version(partner, by=request.actor, **typed)
        for advice, address in filter(None, (step(partner) for step in next_steps)):
            messages.success(request, f"{version} is on file. {advice}")
            return address
        return _recorded(request, version)

    copied = set(TERM_FIELDS) - {"version", "effective"}
    initial = {name: getattr(latest, name) for name in copied} if latest else {}
    return _agreement_page(
        request,
        partner,
        AgreementVersionForm(posted(request), initial=initial),
        save,
        title="Record a new version" if latest else f"Record the agreement with {partner}",
        lead=f"Filled in from {latest}, without its amendments. Check each term." if latest else "",
    )


@role_required(Role.OWNER)
def correct(request: TenantRequest, agreementversion_id: int) -> HttpResponseBase:
    version = get_object_or_404(AgreementVersion, pk=agreementversion_id)
    title = f"Correct {version}"
    return _agreement_page(
        request,
        version.partner,
        CorrectionForm(posted(request), instance=version),
        lambda typed: _recorded(
            request, versions.revise_version(version, by=request.actor, **typed)
        ),
        title=title,
        lead="For a mistake in what was recorded. Runs keep the terms that they used.",
    )


@role_required(Role.OWNER)
def amend(request: TenantRequest, agreementversion_id: int) -> HttpResponseBase:
    version = get_object_or_404(AgreementVersion, pk=agreementversion_id)

    def save(typed: dict[str, Any]) -> str:
        return _recorded(request, versions.record_amendment(version, by=request.actor, **typed))

    form = AmendmentForm(posted(request))
    title = f"Record an amendment to {version}"
    lead = "If it makes several changes, record each of them under the same reference."
    return _agreement_page(
        request, version.partner, form, save, "desk/form_page.html", title=title, lead=lead
    )


@role_required(Role.OWNER)
def delete(request: TenantRequest, agreementversion_id: int) -> HttpResponseBase:
    version = get_object_or_404(AgreementVersion, pk=agreementversion_id)
    back = to("partner_agreement", version.partner_id)

    def remove(typed: dict[str, Any]) -> str:
        versions.delete_version(version, by=request.actor, **typed)
        return back

    form = ReasonForm(posted(request))
    return form_page(request, form, remove, title=f"Delete {version}", button="Delete", back=back)


@role_required(Role.OWNER)
def agreements_import(request: TenantRequest) -> HttpResponseBase:
    def save(typed: dict[str, Any]) -> str:
        file, partner = typed["file"], typed["partner"]
        recorded = import_agreements(file.read(), file.name, by=request.actor, partner=partner)
        messages.success(request, f"On file: {count(len(recorded), 'version')}.")
        return to(landing.partners)

    return form_page(
        request,
        ImportForm(posted(request), request.FILES or None),
        save,
        title="Import agreements",
        lead="Partners that the file names are added too. If any line is refused, nothing is.",
        button="Import",
        back=to(landing.partners),
        back_label="Partners",
    )


def _agreement_page(
    request: TenantRequest,
    partner: Partner,
    form: forms.BaseForm,
    save: Callable[[dict[str, Any]], str],
    template: str = "agreements/agreement_form.html",
    **context: str,
) -> HttpResponseBase:
    back = to("partner_agreement", partner.pk)
    return form_page(
        request,
        _in_words(form),
        save,
        template,
        button="Record",
        back=back,
        back_label=partner.code,
        **context,
    )


def _recorded(request: TenantRequest, version: AgreementVersion) -> str:
    messages.success(request, f"{version} is on file. Unsigned cycles that it changes run again.")
    return to("partner_agreement", version.partner_id)


def _in_words(form: forms.BaseForm) -> forms.BaseForm:
    """The forms are the admin's too, which shows the stored names."""
    for name, field in form.fields.items():
        if isinstance(field, forms.ChoiceField) and name in _CHOICES_IN_WORDS:
            field.choices = _CHOICES_IN_WORDS[name]
        # With none, every case would be out of scope.
        field.required |= name == "products"
        if name in _LABELS:
            field.label, help_text = _LABELS[name]
            field.help_text = field.help_text if help_text is None else help_text
    return form
