"""The list of medicines, and one medicine's summary and downloads."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from cxr_site.desk.pages import form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from labels.exports import statement
from labels.exports.files import report_file, workbook_file
from labels.forms import MedicineForm
from labels.models import LabelDocument, Medicine, Uptake
from labels.services import attention, medicines
from labels.views import signoff
from labels.views.frame import get_medicine, medicine_badge, medicine_page


@role_required(Role.VIEWER)
@require_safe
def medicine_list(request: TenantRequest) -> HttpResponseBase:
    needs = {need.medicine.pk: need.why for need in attention.needs()}
    columns = [
        Column("Medicine", str, sort="product__name", link=Medicine.get_absolute_url),
        Column("Product", "product.code", sort="product__code", kind="id", minor=True),
        Column("Verdict", lambda each: statement.headline(each)[0], html=medicine_badge),
        Column("To do", lambda each: needs.get(each.pk, ""), kind="prose"),
        Column("Signed", "frozen", minor=True),
        Column(
            "Last check", lambda m: m.current_check and m.current_check.at, kind="date", minor=True
        ),
    ]
    rows = Medicine.objects.whole()
    table = Table("Labels", columns, rows, search=["product__code", "product__name"])
    return render_page(request, "labels/medicines.html", {"table": table, "any": rows.exists()})


@role_required(Role.VIEWER)
@require_safe
def summary(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    columns = [
        Column("Document", "name", kind="id", link=LabelDocument.get_absolute_url),
        Column("Role", lambda each: each.get_role_display(), minor=True),
        Column("Country", "country", minor=True),
        Column("Held by", lambda each: each.partner and each.partner.code, kind="id"),
        Column("Version", lambda each: each.current.number if each.current else "Out of the set"),
        Column("In force from", lambda each: each.current and each.current.dated, kind="date"),
    ]
    documents = statement.documents_of(medicine)
    return medicine_page(
        request,
        medicine,
        "summary",
        table=Table("Documents", columns, documents, "No labels yet.", exportable=False),
        tone=statement.headline(medicine)[1],
        headline=statement.headline(medicine)[0],
        summary=statement.Statement.of(medicine).summary(),
        overdue=Uptake.objects.overdue().filter(document__medicine=medicine).count(),
        gaps=medicine.flags.raised().filter(type="not_compared").count(),
        sign_off=signoff.panel(request, medicine),
    )


@role_required(Role.VIEWER)
@require_safe
def progress(request: TenantRequest, medicine_id: int) -> HttpResponse:
    """Polled while a check runs."""
    medicine = get_medicine(medicine_id)
    if medicine.status != Medicine.Status.CHECKING:
        return HttpResponseClientRefresh()
    return render(request, "labels/parts/progress.html", {"medicine": medicine})


@role_required(Role.ANALYST)
@require_POST
def check_again(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    with refusals_as_messages(request):
        medicines.check_again(medicine, by=request.actor)
    return redirect(medicine)


@role_required(Role.ANALYST)
def edit(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    medicine = get_medicine(medicine_id)
    back = to("label_changes", medicine.pk)

    def act(data: dict[str, int]) -> str:
        medicines.change_medicine(medicine, by=request.actor, days_to_follow=data["days_to_follow"])
        messages.success(request, "Saved. Changes that are still awaited have new due dates.")
        return back

    form = MedicineForm(posted(request), instance=medicine)
    return form_page(request, form, act, title="Time to follow", back=back, back_label=medicine)


@role_required(Role.VIEWER)
@require_safe
def report(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    return report_file(get_medicine(medicine_id))


@role_required(Role.VIEWER)
@require_safe
def workbook(request: TenantRequest, medicine_id: int) -> HttpResponseBase:
    return workbook_file(get_medicine(medicine_id))
