"""The month's own PDF, and one ZIP of it with every cycle's reports."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO, Any
from zipfile import ZipFile

from django.utils import timezone

from cxr_site.desk.badges import in_words
from cxr_site.desk.wording import count, day, period
from cxr_site.exports import typesetting as page
from cxr_site.exports.downloads import file_name
from cxr_site.signoff.steps import download_record
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant
from reconcile.exports.discrepancies import write_discrepancies
from reconcile.exports.file_names import run_file_name
from reconcile.exports.report import report_pdf
from reconcile.exports.statement import DISCLAIMER
from reconcile.models import RunFinding
from reconcile.month.summary import Line, Month
from reconcile.services.findings.rates import DIRECTIONS
from reconcile.signoff.records import signatures_of

TITLE = "Month-end report"
MOST_FINDINGS = 500


def report_name(month: Month, what: str, suffix: str) -> str:
    return file_name(f"{current_tenant().name[:50]} {month.key} {what}", suffix)


def month_pdf(month: Month) -> bytes:
    company, total = current_tenant().name, len(month.lines)
    results = ", ".join(f"{n:,} {result.lower()}" for result, n in month.results.items())
    cautions = list(month.cautions())
    is_done = 0 < total == month.signed and not cautions
    headline = f"{month.signed:,} of {count(total, 'cycle')} signed"
    parts = [
        page.text(TITLE, page.LABEL),
        page.text(company, page.TITLE),
        page.text(month, page.SUBTITLE),
        page.banner(
            headline, [results or "No cycle ends in it.", *cautions], "good" if is_done else "warn"
        ),
        page.facts(
            [
                ("As things stood on", f"{day(timezone.now())} ({current_tenant().zone})"),
                ("Open findings", month.open_findings),
                *(
                    (f"{DIRECTIONS[way]} in time", rate)
                    for way, rate in month.rates.items()
                    if rate.total
                ),
            ]
        ),
        page.text(DISCLAIMER, page.REMARK),
        *(_cycles(month) if total else ()),
        *_findings(month),
    ]
    return page.typeset(parts, TITLE, f"{company}, {month}")


def write_reports(month: Month, file: IO[bytes], *, by: Actor) -> None:
    """A cycle with no current answer has no report. The month's own says which those are."""
    with ZipFile(file, "w") as archive:
        archive.writestr(report_name(month, "month-end report", "pdf"), month_pdf(month))
        for line in month.lines:
            if (run := line.run) is None:
                continue
            pdf, sheet = report_pdf(run, signatures_of(run)), BytesIO()
            archive.writestr(f"Reports/{run_file_name(run, 'report', 'pdf')}", pdf)
            write_discrepancies(run, sheet)
            name = run_file_name(run, "discrepancies", "xlsx")
            archive.writestr(f"For the partners/{name}", sheet.getvalue())
            if line.cycle.frozen and line.submission:
                record = line.submission.signature.record
                archive.writestr(f"Signed records/{record.name}", download_record(record, by=by))


def _cycles(month: Month) -> Iterator[Any]:
    def named(line: Line) -> str:
        dates = period(line.cycle.start, line.cycle.end)
        return line.cycle.partner.code + ("" if dates == str(month) else f"\n{dates}")

    def sign_off(line: Line) -> str:
        signature = getattr(line.submission, "signature", None) if line.cycle.frozen else None
        return line.sign_off + (f"\n{signature.name}\n{day(signature.at)}" if signature else "")

    yield from page.heading("Cycles")
    yield page.table(
        {"Partner": 19, "Result": 16, "Findings": 28, "Open": 8, "Sign-off": 29},
        [
            (named(line), line.result, line.findings, line.open_findings or "", sign_off(line))
            for line in month.lines
        ],
    )
    if timed := [line for line in month.lines if any(r.total for r in line.rates.values())]:
        yield from page.heading("In time")
        shares = {"Partner": 19} | dict.fromkeys(DIRECTIONS.values(), 27)
        yield page.table(shares, [(named(line), *line.rates.values()) for line in timed])


def _findings(month: Month) -> Iterator[Any]:
    stated = RunFinding.objects.filter(run__in=[line.run.pk for line in month.lines if line.run])
    if not (total := stated.count()):
        return
    shown = stated.select_related("finding__partner", "finding__owner")
    rows = []
    for each in shown.order_by("finding__partner__code", "pk")[:MOST_FINDINGS]:
        finding = each.finding
        status = "Excused" if finding.excused else in_words(finding.status)
        work = finding.closing_reason or str(finding.owner or "No owner")
        numbers = finding.our_case, finding.partner_case
        days = "" if each.days is None else count(each.days, "day") + " over"
        what = f"{in_words(each.kind)}, {finding.direction}\n{days}"
        rows.append((finding.partner.code, what, *numbers, f"{status}\n{work}"))
    yield from page.heading(f"Findings ({total:,})")
    shares = {"Partner": 11, "Finding": 21, "Our number": 20, "Partner's number": 20, "Status": 28}
    yield page.table(shares, rows)
    if total > MOST_FINDINGS:
        more = (
            f"These are the first {MOST_FINDINGS} of {total:,}. The Findings page lists them all."
        )
        yield page.text(more, page.REMARK)
