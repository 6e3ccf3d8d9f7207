"""The PDF report of a medicine's labels."""

from collections.abc import Iterator, Sequence
from typing import Any

from cxr_site.desk.wording import day, moment
from cxr_site.exports import typesetting as page
from labels.engine.results import Side
from labels.exports import statement as said
from labels.exports.statement import Statement
from labels.models import LabelChange, LabelFlag, LabelSignature, Medicine, Triage
from labels.services.standing import uptakes_of

TITLE = "Label check"
Parts = Iterator[Any]


def report_pdf(medicine: Medicine, signature: LabelSignature | None = None) -> bytes:
    statement = Statement.of(medicine)
    words, tone = said.headline(medicine)
    raised = list(statement.flags().filter(closed_at=None))
    flags = [flag for flag in raised if not flag.is_gap]
    parts = [
        page.text(TITLE, page.LABEL),
        page.text(medicine, page.TITLE),
        page.text("Labels against the core data sheet, and against each other", page.SUBTITLE),
        page.banner(words, [statement.summary()], tone if medicine.is_current else "warn"),
        page.facts(statement.facts()),
        page.text(said.DISCLAIMER, page.REMARK),
        *_documents(medicine),
        *_flags("Errors", [f for f in flags if f.standing == Triage.LIKELY_ERROR]),
        *_flags("Unclear", [f for f in flags if f.standing == Triage.UNCLEAR]),
        *_not_compared([flag for flag in raised if flag.is_gap]),
        *_changes(medicine),
        *_flags("Explained", [f for f in flags if f.standing == Triage.LIKELY_DELIBERATE]),
        *_signatures(signature),
    ]
    state = "" if medicine.is_current else ", NOT CURRENT"
    return page.typeset(parts, TITLE, f"{medicine}, {medicine.current_check or 'no check'}{state}")


def _section(title: str, shares: dict[str, int], rows: Sequence[Sequence[object]]) -> Parts:
    if rows:
        yield from page.heading(f"{title} ({len(rows)})")
        yield page.table(shares, rows)


def _documents(medicine: Medicine) -> Parts:
    rows = [
        (
            *(each.name, each.get_role_display()),
            ", ".join(filter(None, [each.country, str(each.partner or "")])),
            f"{version.number}, from {day(version.dated)}",
            "\n".join([version.name, *version.notes]),
        )
        for each in said.documents_of(medicine)
        if (version := each.current)
    ]
    shares = {"Document": 14, "Role": 26, "Country, partner": 16, "Version": 20, "File": 24}
    return _section("Documents", shares, rows)


def _quoted(side: Side) -> str:
    return f"{said.where(side)}\n{side.quote or said.ABSENT}"


def _flags(title: str, flags: Sequence[LabelFlag]) -> Parts:
    def work(flag: LabelFlag) -> str:
        if not flag.is_error:
            return ""
        due = f", due {day(flag.due)}" if flag.due else ""
        return f"{flag.owner or 'No owner'}: {flag.get_status_display().lower()}{due}"

    rows = [
        (
            f"{flag.state}\n{flag.get_type_display()}",
            *map(_quoted, flag.sides),
            "\n".join(filter(None, [flag.why, said.grounds(flag), work(flag)])),
        )
        for flag in flags
    ]
    return _section(title, {"Flag": 12, "Followed": 30, "Label": 30, "Why": 28}, rows)


def _not_compared(gaps: Sequence[LabelFlag]) -> Parts:
    rows = [(gap.state, said.where(gap.sides[1]), gap.why, said.grounds(gap)) for gap in gaps]
    return _section("Not compared", {"State": 14, "Where": 28, "Why": 34, "Decision": 24}, rows)


def _changes(medicine: Medicine) -> Parts:
    labels: dict[LabelChange, list[str]] = {}
    for each in uptakes_of(medicine):
        facts = filter(None, [each.get_state_display(), each.note, said.timing(each)])
        labels.setdefault(each.change, []).append(f"{each.document}: {'. '.join(facts)}")
    rows = [
        (
            f"Version {change.version.number}\n{day(change.version.dated)}",
            "\n".join(
                [change.section, change.why, change.target["quote"] or change.source["quote"]]
            ),
            "\n".join(lines),
        )
        for change, lines in labels.items()
    ]
    return _section(
        "Changes of the core data sheet", {"Core": 14, "Change": 38, "Labels": 48}, rows
    )


def _signatures(signature: LabelSignature | None) -> Parts:
    yield from page.heading("Signatures")
    if signature is None:
        yield page.text("This check is not signed.")
        return
    steps: list[Any] = [signature.submission, signature]
    rows = [(step.person, step.meaning, moment(step.at), step.comment) for step in steps]
    yield page.table({"Person": 26, "Meaning": 32, "When": 22, "Comment": 20}, rows)
