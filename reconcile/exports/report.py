"""The PDF report of a run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from django.db.models import Q

from agreements.contract.procedures import Block
from cxr_site.desk.badges import in_words
from cxr_site.desk.wording import day
from cxr_site.exports import typesetting as page
from reconcile.exports import run_records
from reconcile.exports.run_records import BLOCK_NAMES, each_of
from reconcile.exports.statement import DISCLAIMER, Statement
from reconcile.models import Run, RunRow
from reconcile.services.review.listing import decisions_of

TITLE = "Reconciliation report"
MOST_ROWS_IN_A_TABLE = 300
ROOM_TO_SIGN = 34  # points

Parts = Iterator[Any]
_SETTLED = (RunRow.State.PAIRED, RunRow.State.MISSING, RunRow.State.NO_PAIR)


@dataclass(frozen=True, slots=True)
class Signature:
    meaning: str
    signer: str
    signed_at: datetime
    remark: str = ""


def report_pdf(run: Run, signatures: Sequence[Signature] = ()) -> bytes:
    """Reads no clock, and no work done since the run or its signature: the bytes stay the same.

    With no signatures, it leaves room to sign by hand.
    """
    statement = Statement.of(run)
    parts = [
        *_opening(statement),
        *_findings(run),
        *_closures(statement, signatures[-1].signed_at if signatures else None),
        *_review(run),
        *_other_rows(run),
        *_notes(run),
        *_decisions(run),
        *_facts("In time", run_records.on_time_of(run)),
        *_facts("Warnings", (("Warning", each) for each in run_records.warnings_of(run))),
        *_facts("Made from", run_records.provenance_of(run)),
        *_signatures(signatures),
    ]
    state = ", NOT CURRENT" if statement.out_of_date else ""
    footer = f"{statement.cycle.partner.code}, {statement.period}, {run}{state}"
    return page.typeset(parts, TITLE, footer)


def _opening(statement: Statement) -> Parts:
    words, tone = statement.headline
    yield page.text(TITLE, page.LABEL)
    yield page.text(statement.partner, page.TITLE)
    yield page.text(statement.period, page.SUBTITLE)
    yield page.banner(words, [statement.run.why, *statement.cautions()], tone)
    yield page.facts(statement.identity() + statement.outcome())
    yield page.text(DISCLAIMER, page.REMARK)
    checks = (("Checked" if was else "Not checked", what) for was, what in statement.checks())
    yield from _facts("What was and was not checked", checks)


def _findings(run: Run) -> Parts:
    rows = (
        (
            each.finding.kind,
            each.row.row_id,
            f"{each.row.case}\n{each.row.version} {run_records.products_of(each.row)}",
            each.finding.rule,
            each.finding.arithmetic,
        )
        for each in run_records.findings_of(run)
    )
    shares = {"Finding": 15, "Row": 19, "Case": 22, "Rule": 6, "Arithmetic": 38}
    yield from _table("Findings", shares, rows, run.counts["findings"])


def _closures(statement: Statement, signed_at: datetime | None) -> Parts:
    rows = [
        (
            each.finding.kind,
            f"{each.finding.case}\n{each.finding.version}",
            f"Excused: {each.reason}" if each.excused else each.reason,
            f"{each.by}\n{_moment(each.at)}",
        )
        for each in statement.closed(signed_at)
    ]
    shares = {"Finding": 15, "Case": 24, "Reason": 37, "By": 24}
    yield from _table("Findings that a person closed", shares, rows, len(rows))


def _review(run: Run) -> Parts:
    rows = ((entry.subject, entry.rule, entry.reason) for entry in each_of(run.review.all()))
    shares = {"Subject": 21, "Rule": 7, "Why it needs a person": 72}
    yield from _table("To review", shares, rows, run.counts["review"])


def _other_rows(run: Run) -> Parts:
    listed = Q(state__in=(RunRow.State.PENDING, RunRow.State.UNPAIRED))
    set_aside = ~Q(state__in=_SETTLED) & ~Q(carried=True, open=False)
    others = run.rows.filter(listed | set_aside)
    rows = (
        (
            in_words(row.state),
            row.row_id,
            f"{row.case} {row.version}",
            BLOCK_NAMES[Block(row.block)],
            row.date,
        )
        for row in each_of(others)
    )
    shares = {"State": 15, "Row": 21, "Case": 31, "Listing": 19, "Date": 14}
    yield from _table("Pending, unpaired and set aside", shares, rows, others.count())


def _notes(run: Run) -> Parts:
    rows = (
        (
            f"{day(note.date)}\n{note.key}",
            f"{note.author}: {note.text}" if note.author else note.text,
            run_records.effect_of(note) + (" (decided by a person)" if note.decided else ""),
        )
        for note in each_of(run.notes.all())
    )
    yield from _table("Notes", {"Note": 21, "Text": 57, "Effect": 22}, rows, run.counts["notes"])


def _decisions(run: Run) -> Parts:
    rows = [
        (
            each.subject if each.decision.note else each.about,
            each.label,
            each.decision.reason,
            f"{each.decision.decided_by}\n{_moment(each.decision.decided_at)}",
        )
        for each in decisions_of(run)
        if not each.lapsed
    ]
    shares = {"Subject": 25, "Decision": 22, "Reason": 29, "By": 24}
    yield from _table("Decisions", shares, rows, len(rows))


def _signatures(signatures: Sequence[Signature]) -> Parts:
    yield from page.heading("Signatures")
    if signatures:
        rows = [(s.meaning, s.signer, _moment(s.signed_at), s.remark) for s in signatures]
        yield page.table({"Meaning": 31, "Signed by": 25, "When": 22, "Remark": 22}, rows)
    else:
        blank = [(meaning, "", "", "") for meaning in ("Reviewed", "Approved")]
        shares = {"Meaning": 21, "Name": 29, "Signature": 32, "Date": 18}
        yield page.table(shares, blank, ROOM_TO_SIGN)


def _facts(title: str, facts: Iterable[tuple[str, object]]) -> Parts:
    if facts := list(facts):
        yield from page.heading(title)
        yield page.facts(facts)


def _table(
    title: str, shares: dict[str, int], rows: Iterable[Sequence[object]], total: int
) -> Parts:
    if not total:
        return
    yield from page.heading(f"{title} ({total:,})")
    yield page.table(shares, list(islice(rows, MOST_ROWS_IN_A_TABLE)))
    if total > MOST_ROWS_IN_A_TABLE:
        shown = f"These are the first {MOST_ROWS_IN_A_TABLE} of {total:,}."
        yield page.text(f"{shown} The run's workbook lists them all.", page.REMARK)


def _moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
