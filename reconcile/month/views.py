"""The month's page and its downloads."""

from io import BytesIO
from typing import Any

from django.http import FileResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from cxr_site.desk.badges import badge
from cxr_site.desk.pages import render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import period
from cxr_site.exports.downloads import written_download
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from reconcile.month.summary import Line, Month
from reconcile.services.findings.rates import DIRECTIONS, Rate
from reconcile.views import links
from reconcile.views.badges import cycle_badge

CYCLES_ON_A_PAGE = 250


@role_required(Role.VIEWER)
@require_safe
def month_due(request: TenantRequest) -> HttpResponseBase:
    return redirect("month", Month.due().key)


@role_required(Role.VIEWER)
@require_safe
def month(request: TenantRequest, month: str) -> HttpResponseBase:
    shown, months = Month.named(month), Month.all()
    context = {
        "month": shown,
        "cautions": list(shown.cautions()),
        "earlier": next((each for each in months if each.start < shown.start), None),
        "later": next((each for each in months[::-1] if each.start > shown.start), None),
        "rates": {DIRECTIONS[way]: rate for way, rate in shown.rates.items() if rate.total},
        "unsubmitted": any(x.run and not x.cycle.frozen and not x.is_waiting for x in shown.lines),
        "waiting": sum(line.is_waiting for line in shown.lines),
        "table": _table(shown),
    }
    return render_page(request, "reconcile/month.html", context)


@role_required(Role.VIEWER)
@require_safe
def report(request: TenantRequest, month: str) -> FileResponse:
    return report_of(Month.named(month))


@role_required(Role.VIEWER)
@require_safe
def reports(request: TenantRequest, month: str) -> FileResponse:
    return reports_of(Month.named(month), request.actor)


def report_of(month: Month) -> FileResponse:
    from reconcile.month.report import month_pdf, report_name  # ReportLab is slow to import

    name = report_name(month, "month-end report", "pdf")
    return FileResponse(BytesIO(month_pdf(month)), as_attachment=True, filename=name)


def reports_of(month: Month, by: Actor) -> FileResponse:
    from reconcile.month.report import report_name, write_reports

    name = report_name(month, "reports", "zip")
    return written_download(lambda file: write_reports(month, file, by=by), name)


def _table(month: Month) -> Table:
    def partner(line: Line) -> SafeString:
        cycle = line.cycle
        dates = period(cycle.start, cycle.end)
        detail = cycle.partner.name if dates == str(month) else dates
        link = to("cycle", cycle.pk)
        return format_html('<a href="{}">{}</a><small>{}</small>', link, cycle.partner.code, detail)

    def on_cycle(name: str) -> Any:
        return lambda line: to(name, line.cycle.pk)

    columns = [
        Column("Partner", "cycle.partner.code", html=partner),
        Column("From", "cycle.start", on_page=False),
        Column("To", "cycle.end", on_page=False),
        Column("Result", "result", link=on_cycle("cycle"), html=lambda x: cycle_badge(x.cycle)),
        Column("To review", _to_review, kind="number", link=on_cycle("review"), minor=True),
        Column("Findings", "findings", link=on_cycle("cycle_findings"), minor=True),
        Column(
            "Open",
            lambda line: line.open_findings or None,
            kind="number",
            link=lambda line: links.open_findings(line.cycle),
            minor=True,
        ),
        *(_rate_column(way) for way in DIRECTIONS),
        Column(
            "Sign-off",
            "sign_off",
            link=lambda line: to("cycle", line.cycle.pk) + "#sign-off",
            html=lambda line: badge("", line.sign_off, line.tone),
        ),
    ]
    empty = "No cycle ends in this month."
    return Table(f"Month end, {month}", columns, month.lines, empty, per_page=CYCLES_ON_A_PAGE)


def _to_review(line: Line) -> int | None:
    return (line.run and line.cycle.review_count) or None


def _rate_column(way: str) -> Column:
    def shown(line: Line) -> SafeString:
        rate = line.rates[way]
        raw = Rate(rate.on_time, rate.total)
        return format_html("{}<small>{}</small>", raw, rate.adjustment)

    return Column(f"{DIRECTIONS[way]} in time", lambda x: str(x.rates[way]), html=shown, minor=True)
