"""One case's history across cycles."""

from django.http import HttpResponseBase
from django.views.decorators.http import require_safe

from cxr_site.desk.pages import render_page, to
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.wording import period
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.exports.run_records import effect_of
from reconcile.models import Decision
from reconcile.services.findings.search import decisions_on, find_case, findings_of_case, notes_on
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
        Column("Other number", lambda r: r.local_case or r.other_case, kind="id", minor=True),
        Column(
            "Row",
            "row_id",
            kind="id",
            link=lambda r: links.row(r.run.cycle_id, r.row_id),
            html=lambda row: row_tables.printed_id(row.row_id) or "See it",
        ),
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
    notes = notes_on(rows)
    note_columns = [
        Column("Date", "date", kind="date"),
        Column("Note", "text", kind="prose", link=lambda n: to("cycle_notes", n.run.cycle_id)),
        Column("Author", "author", minor=True),
        Column("Effect", effect_of),
    ]
    decision_columns = [
        Column("When", "decided_at", kind="date"),
        Column("Decision", "label", link=lambda decision: to("cycle", decision.cycle_id)),
        Column("Reason", "reason", kind="prose"),
        Column("By", "decided_by", minor=True),
        Column("Status", _standing),
    ]
    decisions = decisions_on(rows, notes)
    context = {
        "notes": Table("Notes on the case", note_columns, notes, prefix="notes_"),
        "decisions": Table("Decisions on the case", decision_columns, decisions, prefix="made_"),
        "words": words,
        "case": next((row.case for row in rows if row.day0), words),
        "history": Table("Case history", columns, rows),
        "findings": Table("Findings of the case", finding_columns, findings, prefix="findings_"),
    }
    return render_page(request, "reconcile/case.html", context)


def _standing(decision: Decision) -> str:
    if hasattr(decision, "withdrawal"):
        return "Withdrawn"
    return "Replaced" if hasattr(decision, "replaced_by") else ""
