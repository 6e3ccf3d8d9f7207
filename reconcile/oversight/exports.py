"""A period as a PDF, as a workbook, and as one ZIP for an inspector."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from typing import IO, Any
from zipfile import ZipFile

from django.core.exceptions import ValidationError
from django.utils import timezone

from agreements.contract.pack_terms import write_terms
from cxr_site import signing
from cxr_site.desk.badges import in_words
from cxr_site.desk.wording import day, period
from cxr_site.exports import typesetting as page
from cxr_site.exports.downloads import file_name
from cxr_site.exports.spreadsheet import Column, writing
from cxr_site.public_keys import to_pem
from cxr_site.signoff.steps import download_record
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant
from reconcile.exports.file_names import run_file_name
from reconcile.exports.report import report_pdf
from reconcile.exports.run_records import each_of
from reconcile.exports.workbook import write_workbook
from reconcile.models import Finding
from reconcile.oversight.figures import Figure, Line, Oversight
from reconcile.signoff.models import Record
from reconcile.signoff.records import papers_of, signatures_of
from reconcile.views.badges import standing

TITLE = "Oversight of the case exchange"
LABEL_SHARE = 28


@dataclass(frozen=True, slots=True)
class _Now:
    made_at: datetime = field(default_factory=lambda: datetime.now(UTC))


def _comments(finding: Finding) -> str:
    return "\n".join(f"{c.author}, {day(c.written_at)}: {c.text}" for c in finding.comments.all())


_CYCLES = (
    Column("Partner", "partner.code"),
    *(Column(h, name, 13) for h, name in (("From", "start"), ("To", "end"), ("AS AT", "as_at"))),
    Column("Result", lambda cycle: standing(cycle)[0], 16),
    Column("Open findings", "open_findings"),
    Column("Signed", "frozen"),
)
_FINDINGS = (
    Column("Partner", "partner.code"),
    Column("First cycle", lambda f: period(f.first_cycle.start, f.first_cycle.end), 18),
    Column("Finding", "kind", 15),
    Column("Direction", "direction"),
    Column("Our number", "our_case", 22),
    Column("Partner's number", "partner_case", 22),
    Column("Version", "version"),
    Column("Product", lambda finding: "; ".join(finding.product_list), 14),
    Column("Seriousness", "seriousness", 14),
    Column("Deadline", "deadline", 13),
    Column("Days over", "days"),
    Column("Age in days", "age"),
    Column("Outcome", lambda finding: finding.get_outcome_display(), 28),
    Column("Status", lambda finding: in_words(finding.status)),
    Column("Owner", lambda finding: str(finding.owner or ""), 20),
    Column("Cause", lambda finding: finding.get_cause_display(), 22),
    Column("Corrective action", "corrective_action"),
    Column("Closed", "closed_on", 13),
    Column("Closed by", "closed_by", 22),
    Column("Closed because", "closing_reason", 36),
    Column("Excused", "excused"),
    Column("Comments", _comments, 60),
)


def write_pdf(oversight: Oversight, file: IO[bytes], by: Actor) -> None:
    company = current_tenant().name
    parts = [page.text(TITLE, page.LABEL), page.text(company, page.TITLE)]
    parts.append(page.text(oversight, page.SUBTITLE))
    if cautions := list(oversight.cautions()):
        parts.append(page.banner("Read with care", cautions, "warn"))
    remarks = [f"As things stood on {day(timezone.now())}.", *oversight.remarks()]
    parts.append(page.text(" ".join(remarks), page.REMARK))
    for section in oversight.sections:
        first, *others = section.headings
        shares = {first: LABEL_SHARE} | dict.fromkeys(others, (100 - LABEL_SHARE) // len(others))
        rows = [(line.label, *map(_in_words, line.figures)) for line in section.lines]
        parts += [*page.heading(section.title), page.table(shares, rows)]
    file.write(page.typeset(parts, TITLE, f"{company}, {oversight}"))


def write_book(oversight: Oversight, file: IO[bytes], by: Actor) -> None:
    with writing(file, TITLE, _Now()) as book:
        sheet = book.sheet("Summary", "")
        sheet.lay_out_for_facts()
        sheet.title(f"{TITLE}: {current_tenant().name}")
        sheet.fact("Of", str(oversight))
        sheet.fact("Terms", " ".join(oversight.remarks()))
        for caution in oversight.cautions():
            sheet.fact("Caution", caution, "warn")
        for section in oversight.sections:
            first, *others = section.headings
            columns = [Column(h, partial(_cell, at), 20) for at, h in enumerate(others)]
            sheet = book.sheet(section.title, "")
            sheet.table([Column(first, "label", 28), *columns], section.lines, "None.")
        cycles = oversight.cycles.select_related("partner").order_by("partner__code", "end")
        book.sheet("Every cycle", "").table(_CYCLES, cycles, "None.")
        findings = Finding.objects.of_cycles(oversight.cycles) | oversight.findings
        whole = findings.select_related("partner", "first_cycle", "owner")
        every = each_of(whole.prefetch_related("comments"))
        book.sheet("Every finding", "").table(_FINDINGS, every, "None.")


def write_dossier(oversight: Oversight, file: IO[bytes], by: Actor) -> None:
    """All that is held of one partner's period. Records of reopened cycles are in it too."""
    if (partner := oversight.partner) is None:
        raise ValidationError({"partner": "Choose the partner that the inspector asks about."})

    def made(write: Any, *arguments: Any) -> bytes:
        write(arguments[0], buffer := BytesIO(), *arguments[1:])
        return buffer.getvalue()

    with ZipFile(file, "w") as archive:
        archive.writestr("Overview.pdf", made(write_pdf, oversight, by))
        archive.writestr("Cycles and findings.xlsx", made(write_book, oversight, by))
        for version in partner.agreements.all():
            name = file_name(
                f"{version.pk} {version}, recorded {version.recorded_at:%Y-%m-%d}", "txt"
            )
            archive.writestr(f"Agreements/{name}", write_terms(version.as_terms()) + "\n")
        for cycle in oversight.cycles.select_related("current_run"):
            if run := cycle.current_run:
                pdf, book = report_pdf(run, signatures_of(run)), made(write_workbook, run)
                archive.writestr(f"Cycles/{run_file_name(run, 'report', 'pdf')}", pdf)
                archive.writestr(f"Cycles/{run_file_name(run, 'workbook', 'xlsx')}", book)
            for name, content in papers_of(cycle):
                archive.writestr(f"Correspondence/{cycle.start} to {cycle.end}/{name}", content)
        records = Record.objects.filter(signature__submission__cycle__in=oversight.cycles)
        for record in records:
            archive.writestr(f"Signed records/{record.name}", download_record(record, by=by))
        if records:
            keys = b"".join(map(to_pem, signing.public_keys()))
            archive.writestr("Signed records/cxr-public-keys.pem", keys)


WRITERS = {"pdf": write_pdf, "xlsx": write_book, "zip": write_dossier}


def _in_words(figure: Figure) -> int | str:
    return f"{figure.value}, below target" if figure.is_short else figure.value


def _cell(at: int, line: Line) -> int | str:
    return _in_words(line.figures[at])
