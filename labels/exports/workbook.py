"""The workbook of a medicine's labels: every flag, change and line of the log."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

from cxr_site.exports.spreadsheet import Column, writing
from labels.exports import statement as said
from labels.exports.statement import Statement
from labels.models import DifferenceType, LabelChange, LabelVersion, Medicine
from labels.services.deviations import in_force
from labels.services.standing import uptakes_of

TITLE = "Label check"
_PROSE = 50


def _tone(tone: str) -> str:
    return "" if tone == "plain" else tone


_STATE = Column("State", "state", 18, lambda flag: _tone(said.flag_tone(flag)))
_GROUNDS = Column("Grounds", said.grounds, 40)
_FLAGS = [
    Column("Label", lambda flag: flag.target["name"], 16),
    Column("Section", "section", 14),
    Column("Type", lambda flag: flag.get_type_display()),
    _STATE,
    Column("Why", "why", 40),
    Column("Followed", lambda flag: said.where(flag.sides[0]), 24),
    Column("It says", lambda flag: flag.source["quote"], _PROSE),
    Column("The label says", lambda flag: flag.target["quote"], _PROSE),
    _GROUNDS,
    Column("Owner", lambda flag: flag.owner and flag.owner.email, 24),
    Column("Status", lambda flag: flag.get_status_display() if flag.is_error else ""),
    Column("Due", lambda flag: flag.due if flag.is_error else None),
    Column("Raised (UTC)", "raised_at", 18),
    Column("Closed (UTC)", "closed_at", 18),
]
_GAPS = [
    Column("Where", lambda gap: said.where(gap.sides[1]), 40),
    *(_STATE, Column("Why", "why", _PROSE), _GROUNDS),
]
_UPTAKES = [
    Column("Core version", "change.version.number"),
    Column("Section", "change.section", 20),
    Column("Change", "change.why", 36),
    Column("Was", lambda each: each.change.source["quote"], _PROSE),
    Column("Is", lambda each: each.change.target["quote"], _PROSE),
    Column("Label", "document.name", 16),
    Column("Country", "document.country"),
    Column("Partner", lambda each: each.document.partner and each.document.partner.code),
    Column("State", lambda e: e.get_state_display(), 14, lambda e: _tone(said.uptake_tone(e))),
    Column("Note", lambda each: each.finding_reason if each.finding else each.note, 36),
    *(Column("From", "started_on"), Column("Due", "due"), Column("Settled", "settled_on")),
    *(Column("Days", "days"), Column("Late", "is_late")),
]
_CHANGES = [
    *(Column("Document", "version.document.name", 16), Column("Version", "version.number")),
    *(Column("Section", "section", 20), Column("Change", "why", 36)),
    Column("Was", lambda each: each.source["quote"], _PROSE),
    Column("Is", lambda each: each.target["quote"], _PROSE),
]
_VERSIONS = [
    *(Column("Document", "document.name", 16), Column("Version", "number")),
    *(Column("In force from", "dated"), Column("File", "name", 30)),
    *(Column("Uploaded by", "uploaded_by", 26), Column("Uploaded (UTC)", "uploaded_at", 18)),
    *(Column("Withdrawn (UTC)", "withdrawn_at", 18), Column("SHA-256", "sha256", 30)),
]
_LOG = [
    *(Column("id", "reference"), Column("document", "document"), Column("section", "section")),
    *(Column("description", "description", 90), Column("approved", "approved")),
]


def workbook_xlsx(medicine: Medicine) -> bytes:
    statement, file = Statement.of(medicine), BytesIO()
    words, tone = said.headline(medicine)
    footer = TITLE if medicine.is_current else f"{TITLE}, NOT CURRENT"
    flags, gap = statement.flags(), {"type": DifferenceType.NOT_COMPARED}
    versions = LabelVersion.objects.filter(document__medicine=medicine)
    changes = LabelChange.objects.filter(version__in=versions.filter(withdrawn_at=None))
    tables: dict[str, tuple[Sequence[Column], Iterable[Any]]] = {
        "Flags": (_FLAGS, flags.exclude(**gap)),
        "Not compared": (_GAPS, flags.filter(closed_at=None, **gap)),
        "Core changes": (_UPTAKES, uptakes_of(medicine)),
        "All changes": (_CHANGES, changes.select_related("version__document")),
        "Versions": (_VERSIONS, versions.select_related("document")),
        "Deviation log": (_LOG, medicine.deviations.filter(in_force(medicine))),
    }
    with writing(file, TITLE, statement) as book:
        sheet = book.sheet("Summary", footer)
        sheet.lay_out_for_facts()
        sheet.title(f"{TITLE}: {medicine}")
        sheet.fact("Verdict", words, _tone(tone))
        for label, value in [("", statement.summary()), *statement.facts()]:
            sheet.fact(label, value)
        sheet.remark(said.DISCLAIMER)
        for name, (columns, records) in tables.items():
            book.sheet(name, footer).table(columns, records, "None.")
    return file.getvalue()
