from django.urls import path

from reconcile.month import sittings, views

urlpatterns = [
    path("", views.month_due, name="month_due"),
    path("<str:month>/", views.month, name="month"),
    path("<str:month>/report.pdf", views.report, name="month_report"),
    path("<str:month>/reports.zip", views.reports, name="month_reports"),
    path("<str:month>/submit/", sittings.submit, name="month_submit"),
    path("<str:month>/sign/", sittings.sign, name="month_sign"),
]
