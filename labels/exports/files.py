"""The downloads, for the desk and the API. Their writers are slow to import."""

from django.http import FileResponse

from cxr_site.exports.downloads import download, file_name
from labels.models import Medicine
from labels.services.signoff import standing_signature


def report_file(medicine: Medicine) -> FileResponse:
    from labels.exports.report import report_pdf

    pdf = report_pdf(medicine, standing_signature(medicine))
    return download(pdf, file_name(f"{medicine} labels report", "pdf"))


def workbook_file(medicine: Medicine) -> FileResponse:
    from labels.exports.workbook import workbook_xlsx

    return download(workbook_xlsx(medicine), file_name(f"{medicine} labels workbook", "xlsx"))
