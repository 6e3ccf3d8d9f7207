"""One case's history across cycles."""

from django.http import HttpResponseBase
from django.views.decorators.http import require_safe

from cxr_site.desk.pages import render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import period
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.services.findings.search import find_case, findings_of_case
from reconcile.views import finding_tables, links, row_tables

LONGEST_SEARCH = 200


@role_required(Role.VIEWER)
@require_safe
def case(request: TenantRequest) -> HttpResponseBase:
    words = request.GET.get("q", "")[:LONGEST_SEARCH].strip()
    rows = find_case(words) if words else []
    columns = [
        Column("Partner", "run.cycle.partner.code", kind="id", minor=True),
        Column(
            "Cycle",
            lambda row: period(row.run.cycle.start, row.run.cycle.end),
            kind="id",
            link=lambda row: to("cycle", row.run.cycle_id),
        ),
        row_tables.DATE,
        Column("What happened", row_tables.event),
        row_tables.VERSION,
        row_tables.STATUS,
        Column("Written as", "case", kind="id", minor=True),
        Column("Row", "row_id", kind="id", link=lambda r: links.row(r.run.cycle_id, r.row_id)),
        row_tables.SOURCE,
    ]
    findings = findings_of_case(words) if words else []
    finding_columns = [
        finding_tables.KIND,
        finding_tables.VERSION,
        Column("Partner", "partner.code", kind="id"),
        Column("First seen", "first_seen", kind="date"),
        finding_tables.OWNER,
        finding_tables.STATUS,
    ]
    context = {
        "words": words,
        "case": next((row.case for row in rows if row.day0), words),
        "history": Table("Case history", columns, rows),
        "findings": Table("Findings of the case", finding_columns, findings, prefix="findings_"),
    }
    return render_page(request, "reconcile/case.html", context)
