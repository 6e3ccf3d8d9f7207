"""Downloads of a run."""

from collections.abc import Callable
from io import BytesIO
from typing import IO

from django.http import FileResponse
from django.shortcuts import get_object_or_404

from cxr_site.exports.downloads import MEDIA_TYPES, written_download
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.exports.discrepancies import write_discrepancies
from reconcile.exports.file_names import run_file_name
from reconcile.exports.own_listing import write_own_listing
from reconcile.exports.workbook import write_workbook
from reconcile.models import Run
from reconcile.signoff.records import signatures_of

XLSX = MEDIA_TYPES["xlsx"]  # a released name


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def report(request: TenantRequest, run_id: int) -> FileResponse:
    from reconcile.exports.report import report_pdf  # ReportLab is slow to import

    run = _finished(run_id)
    name = run_file_name(run, "report", "pdf")
    pdf = report_pdf(run, signatures_of(run))
    return FileResponse(BytesIO(pdf), as_attachment=True, filename=name)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def workbook(request: TenantRequest, run_id: int) -> FileResponse:
    return spreadsheet(_finished(run_id), "workbook", write_workbook)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def discrepancies(request: TenantRequest, run_id: int) -> FileResponse:
    return spreadsheet(_finished(run_id), "discrepancies", write_discrepancies)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def own_listing(request: TenantRequest, run_id: int) -> FileResponse:
    return spreadsheet(_finished(run_id), "listing", write_own_listing)


def _finished(run_id: int) -> Run:
    finished = Run.objects.filter(status=Run.Status.DONE).select_related("cycle__partner")
    return get_object_or_404(finished, pk=run_id)


def spreadsheet(run: Run, what: str, write: Callable[[Run, IO[bytes]], None]) -> FileResponse:
    return written_download(lambda file: write(run, file), run_file_name(run, what, "xlsx"))
