from django.urls import path

from cxr_site.desk.slots import add_part
from reconcile.exports import views
from reconcile.views import slots

urlpatterns = [
    path("runs/<int:run_id>/report.pdf", views.report, name="run_report"),
    path("runs/<int:run_id>/workbook.xlsx", views.workbook, name="run_workbook"),
    path("runs/<int:run_id>/discrepancies.xlsx", views.discrepancies, name="run_discrepancies"),
    path("runs/<int:run_id>/listing.xlsx", views.own_listing, name="run_listing"),
]

add_part(slots.Slot.CYCLE_DOWNLOADS, "reconcile/parts/downloads.html", order=10)
