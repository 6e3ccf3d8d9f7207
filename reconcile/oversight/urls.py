from django.urls import path

from reconcile.oversight.views import oversight

urlpatterns = [
    path("", oversight, name="oversight"),
    path("report.pdf", oversight, {"suffix": "pdf"}, name="oversight_report"),
    path("workbook.xlsx", oversight, {"suffix": "xlsx"}, name="oversight_workbook"),
    path("inspection.zip", oversight, {"suffix": "zip"}, name="oversight_inspection"),
]
