"""Changes of the core data sheet, followed to every label."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html
from django.views.decorators.http import require_safe

from agreements.models import Partner
from cxr_site.desk.pages import posted, refusals_on, to
from cxr_site.desk.tables import Column, Table
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from labels.exports import statement
from labels.forms import UptakeForm
from labels.models import LabelChange, LabelDocument, LabelRole, Uptake
from labels.services import attention, review
from labels.services.uptakes import latest_of
from labels.views.frame import get_medicine, marked, medicine_badge, medicine_page, uptake_badge

_CHANGES_ON_A_PAGE = 20


@role_required(Role.VIEWER)
@require_safe
def grid(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    uptakes = Uptake.objects.live().filter(document__medicine=medicine)
    is_narrowed = request.GET.get("show") == "awaited"
    wanted = uptakes.pending() if is_narrowed else uptakes
    changes = LabelChange.objects.filter(pk__in=wanted.values("change")).select_related("version")
    pages = Paginator(changes.order_by("-version_id", "pk"), _CHANGES_ON_A_PAGE)
    page = pages.get_page(request.GET.get("page"))
    cells: dict[int, dict[int, str]] = defaultdict(dict)
    for each in uptakes.filter(change__in=list(page)):
        cells[each.change_id][each.document_id] = _cell(each)
    documents = statement.documents_of(medicine).exclude(current=None)
    labels = sorted(documents, key=lambda each: (each.language != "en", each.role != "us-pi"))
    core = next((each for each in labels if each.role == LabelRole.CCDS), None)
    labels = [each for each in labels if each is not core]
    every = list(LabelChange.objects.filter(pk__in=uptakes.values("change")))
    rows = [
        (
            change,
            latest_of(change, every),
            *map(marked, change.sides),
            [cells[change.pk].get(each.pk, "") for each in labels],
        )
        for change in page
    ]
    context = {"labels": labels, "core": core, "rows": rows, "page": page}
    return medicine_page(request, medicine, "changes", is_narrowed=is_narrowed, **context)


def _cell(uptake: Uptake) -> str:
    return format_html(
        '<a href="{}">{}</a> <small>{}</small><small class="{}">{}</small>',
        *(uptake.get_absolute_url(), uptake_badge(uptake), uptake.note),
        *("late" if uptake.is_late else "", statement.timing(uptake)),
    )


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def uptake(request: TenantRequest, uptake_id: int) -> HttpResponseBase:
    found = get_object_or_404(Uptake, pk=uptake_id)
    medicine = get_medicine(found.document.medicine_id)
    form = UptakeForm(found, posted(request))
    if form.is_valid():
        with refusals_on(form), tenant_transaction():
            data = form.cleaned_data
            alike = found.change.uptakes.live().filter(state=Uptake.State.TO_CONFIRM)
            for each in {found, *(alike if data["everywhere"] else ())}:
                finding = data["finding"].strip("-")
                review.settle_uptake(each, finding, by=request.actor, reason=data["reason"])
            messages.success(request, "Saved.")
            return redirect(to("label_changes", medicine.pk))
    step = found.steps[-1] if found.steps else {"source": "", "target": ""}
    return medicine_page(
        request,
        medicine,
        "uptake",
        uptake=found,
        form=form,
        state=uptake_badge(found),
        timing=statement.timing(found),
        sides=[marked(side) for side in found.change.sides],
        pair=medicine.pairs.filter(source=step["source"], target=step["target"]).first(),
        is_flagged=found.state == Uptake.State.NOT_YET and found.flag_id,
    )


def on_the_home_page(request: TenantRequest) -> dict[str, Any] | None:
    needs = [(need, medicine_badge(need.medicine)) for need in attention.needs()]
    return {"needs": needs} if needs else None


def on_a_partner_page(request: TenantRequest, partner: Partner) -> dict[str, Any] | None:
    held = LabelDocument.objects.filter(partner=partner).exclude(current=None)
    if not (labels := list(held.select_related("medicine__product"))):
        return None
    columns = [
        Column("Medicine", "document.medicine"),
        Column("Label", "document.name", kind="id"),
        Column("Core change", _change, kind="prose", link=Uptake.get_absolute_url),
        Column("State", "state", html=uptake_badge),
        Column("Time", statement.timing),
    ]
    rows = Uptake.objects.pending().filter(document__partner=partner).order_by("due", "pk")
    rows = rows.select_related("document__medicine__product")
    empty = "No change of a core data sheet is awaited."
    table = Table("Core changes awaited", columns, rows, empty, prefix="labels_", exportable=False)
    return {"labels": labels, "awaited": table}


def _change(uptake: Uptake) -> str:
    change = uptake.change
    return f"{change.why}: {change.target['quote'] or change.source['quote']}"
