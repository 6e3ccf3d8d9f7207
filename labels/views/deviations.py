"""A medicine's deviation log, and the tenant's conventions."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, render_page, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role
from labels.forms import ConventionForm, DeviationForm
from labels.models import LabelConvention, LoggedDeviation
from labels.services import deviations
from labels.views.frame import get_medicine, medicine_page

_CHECKED_AGAIN = "Each medicine that is not signed is being checked again."


def _action(words: str, url_name: str, *, shown: bool) -> Column:
    def said(row: Any) -> str:
        return "" if getattr(row, "withdrawn_at", None) else words

    return Column(
        words, said, link=lambda row: to(url_name, row.pk), on_page=shown, in_export=False
    )


@role_required(Role.VIEWER)
@require_safe
def log(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    may_change = has_role(request, Role.ANALYST) and not medicine.frozen
    columns = [
        Column("Id", "reference", kind="id"),
        Column("Document", "document", kind="id"),
        Column("Section", "section", minor=True),
        Column("Description", "description", kind="prose"),
        Column("Approved", "approved", kind="date", minor=True),
        Column("From", lambda line: line.file or "The desk", minor=True),
        _action("Withdraw", "label_deviation_withdraw", shown=may_change),
    ]
    standing = deviations.in_force(medicine)
    options = {"": ("In force", standing), "gone": ("No longer in force", ~standing)}
    show = Filter("show", "Show", options)
    table = Table("Deviation log", columns, medicine.deviations.all(), "The log is empty.", [show])
    return medicine_page(request, medicine, "deviations", table=table)


@role_required(Role.ANALYST)
def add_line(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    back = to("label_deviations", medicine.pk)

    def act(data: dict[str, Any]) -> str:
        line = deviations.log_deviation(medicine, by=request.actor, **data)
        messages.success(request, f"Logged {line}.")
        return back

    form = DeviationForm(medicine, posted(request))
    return form_page(request, form, act, title="Log a deviation", back=back, back_label=medicine)


@role_required(Role.ANALYST)
def withdraw_line(request: TenantRequest, logged_deviation_id: int) -> HttpResponseBase:
    line = get_object_or_404(LoggedDeviation, pk=logged_deviation_id)
    back = to("label_deviations", line.medicine_id)

    def act(data: dict[str, Any]) -> str:
        deviations.withdraw_deviation(line, by=request.actor, **data)
        messages.success(request, f"Withdrew {line}.")
        return back

    page = {"title": f"Withdraw {line}", "lead": line.description, "button": "Withdraw"}
    form = ReasonForm(posted(request))
    return form_page(request, form, act, back=back, back_label=line.medicine, **page)


@role_required(Role.VIEWER)
@require_safe
def conventions(request: TenantRequest) -> HttpResponseBase:
    may_change = has_role(request, Role.APPROVER)
    columns = [
        Column("Name", "name"),
        Column("The followed document says", "source", kind="prose"),
        Column("The label says", "target", kind="prose"),
        Column("Only for", lambda each: each.get_role_display(), minor=True),
        _action("Edit", "label_convention", shown=may_change),
        _action("Delete", "label_convention_delete", shown=may_change),
    ]
    table = Table(
        "Conventions", columns, LabelConvention.objects.all(), "You have none of your own."
    )
    return render_page(request, "labels/conventions.html", {"table": table})


@role_required(Role.APPROVER)
def convention(request: TenantRequest, label_convention_id: int | None = None) -> HttpResponseBase:
    pk = label_convention_id
    found = None if pk is None else get_object_or_404(LabelConvention, pk=pk)

    def act(data: dict[str, Any]) -> str:
        if found:
            deviations.change_convention(found, by=request.actor, **data)
        else:
            deviations.create_convention(by=request.actor, **data)
        messages.success(request, f"Saved. {_CHECKED_AGAIN}")
        return to("label_conventions")

    lead = "It holds for every medicine. Each flag that it explains is set aside as deliberate."
    page = {"title": "Edit a convention" if found else "Add a convention", "lead": lead}
    form = ConventionForm(posted(request), instance=found)
    return form_page(request, form, act, **page, **_back())


@role_required(Role.APPROVER)
def delete_convention(request: TenantRequest, label_convention_id: int) -> HttpResponseBase:
    found = get_object_or_404(LabelConvention, pk=label_convention_id)

    def act(data: dict[str, Any]) -> str:
        deviations.delete_convention(found, by=request.actor, **data)
        messages.success(request, f"Deleted. {_CHECKED_AGAIN}")
        return to("label_conventions")

    form = ReasonForm(posted(request))
    return form_page(request, form, act, title=f"Delete {found}", button="Delete", **_back())


def _back() -> dict[str, Any]:
    return {"back": to("label_conventions"), "back_label": "Conventions"}
