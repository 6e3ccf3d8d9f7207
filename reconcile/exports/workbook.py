"""The whole of a run as a workbook, for the desk's own use."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import IO, Any

from agreements.contract.procedures import OPTIONAL_BLOCKS, Block
from cxr_site.desk.badges import in_words
from cxr_site.desk.wording import day
from cxr_site.exports.spreadsheet import Column, Sheet, writing
from reconcile.exports import run_records
from reconcile.exports.run_records import BLOCK_NAMES, Stated, each_of, products_of
from reconcile.exports.statement import DISCLAIMER, Statement
from reconcile.models import ReviewEntry, Run, RunRow
from reconcile.services.review.listing import decisions_of

TITLE = "Reconciliation workbook"
_STATE_TONES = {"missing": "bad", "rejected": "bad", "unpaired": "warn", "pending": "busy"}
_DATED = {
    Block.OUTBOUND: "Sent",
    Block.ACKS: "Date",
    Block.INBOUND: "Received",
    Block.LOG: "Logged",
    Block.PARTNER_SENT: "Sent",
    Block.PARTNER_RECEIVED: "Received",
}
_ANSWERED = {Block.OUTBOUND: "Acknowledged", Block.INBOUND: "Logged"}
_ROW_FIELDS = (  # read as tuples, in a third of the time that models take
    *("pk", "row_id", "state", "kinds", "case", "version", "products", "seriousness", "day0"),
    *("date", "counterpart_date", "accepted", "local_case", "pairs", "country", "format"),
    *("worldwide_id", "carried", "source", "unsent"),
)
_in_words = cache(in_words)


def _owner(stated: Stated) -> str:
    return str(stated.finding.finding.owner or "")


def _choices(entry: ReviewEntry) -> str:
    return "\n".join(f"{c['label']}: {c['verdict'] or 'not worked out'}" for c in entry.choices)


_FINDINGS = (
    Column("Row", "row.row_id", 19),
    Column("Finding", "finding.kind", 15, lambda _: "bad"),
    Column("Days over", "finding.days"),
    Column("Case", "row.case", 22),
    Column("Version", "row.version"),
    Column("Product", lambda stated: products_of(stated.row), 14),
    Column("Seriousness", "row.seriousness"),
    Column("Day 0", "row.day0", 13),
    Column("Date", "row.date", 13),
    Column("Window ended", "finding.deadline"),
    Column("Rule", "finding.rule", 8),
    Column("Arithmetic", "finding.arithmetic", 60),
    Column("Status", lambda stated: in_words(stated.finding.finding.status)),
    Column("Owner", _owner, 20),
    Column("Cause", lambda stated: stated.finding.finding.get_cause_display(), 22),
    Column("Corrective action", "finding.finding.corrective_action"),
    Column("First seen", "finding.finding.first_seen"),
    Column("Closed because", "finding.finding.closing_reason", 36),
    Column("Source", "row.source", 34),
    Column("Excused", "finding.finding.excused"),
    Column("Our number", "finding.finding.our_case", 22),
    Column("Partner's number", "finding.finding.partner_case", 22),
)
_REVIEW = (
    Column("Subject", "subject", 22),
    Column("Rule", "rule", 8),
    Column("Why it needs a person", "reason", 70),
    Column("Choices, with their verdicts", _choices, 60),
)
_NOTES = (
    Column("Note", "key", 22),
    Column("Date", "date", 13),
    Column("Author", "author", 22),
    Column("Text", "text", 80),
    Column("Effect", run_records.effect_of, 36),
    Column("Decided by a person", "decided"),
    Column("Source", "source", 34),
)
_DECISIONS = (
    Column("Subject", "subject", 22),
    Column("Decision", "label", 40),
    Column("Reason", "decision.reason", 60),
    Column("By", "decision.decided_by", 28),
    Column("When (UTC)", "decision.decided_at", 19),
    Column("About", "about", 50),
)


def write_workbook(run: Run, file: IO[bytes]) -> None:
    statement = Statement.of(run)
    with writing(file, TITLE, statement) as book:

        def table(name: str, columns: Iterable[Column], records: Iterable[Any]) -> None:
            book.sheet(name, str(run)).table(tuple(columns), records, "None.")

        _summarise(book.sheet("Summary", str(run)), statement)
        table("Findings", _FINDINGS, run_records.findings_of(run, "finding__owner"))
        if run.counts["review"]:
            table("To review", _REVIEW, each_of(run.review.all()))
        for block, name in BLOCK_NAMES.items():
            if block not in OPTIONAL_BLOCKS or block in run.checked or run.counts["blocks"][block]:
                rows: Any = run.rows.filter(block=block).values_list(*_ROW_FIELDS, named=True)
                table(name, _row_columns(block), each_of(rows))
        table("Notes", _NOTES, each_of(run.notes.all()))
        if decisions := [each for each in decisions_of(run) if not each.lapsed]:
            table("Decisions", _DECISIONS, decisions)


def _summarise(sheet: Sheet, statement: Statement) -> None:
    run = statement.run
    sheet.lay_out_for_facts()
    sheet.title(f"{statement.partner}, {statement.period}")
    sheet.remark(DISCLAIMER)
    sheet.skip()
    sheet.fact("Result", *statement.headline)
    sheet.fact("Why", run.why)
    for caution in statement.cautions():
        sheet.fact("Caution", caution, "warn")
    sections: dict[str, Iterable[tuple[str, object]]] = {
        "The cycle": statement.identity() + statement.outcome(),
        "What was and was not checked": (
            ("Checked" if was else "Not checked", what) for was, what in statement.checks()
        ),
        "In time": ((label, str(rate)) for label, rate in statement.rates().items()),
        "Missing rows of earlier cycles that a person closed": (
            (each.finding.case, f"{each.reason} ({each.by}, {day(each.at)})")
            for each in statement.closed()
        ),
        "Warnings": (("Warning", warning) for warning in run_records.warnings_of(run)),
        "Made from": run_records.provenance_of(run),
    }
    for title, facts in sections.items():
        if facts := list(facts):
            sheet.skip()
            sheet.title(title, 12)
            for label, value in facts:
                sheet.fact(label, value)


def _row_columns(block: Block) -> Iterator[Column]:
    is_answer = block in (Block.ACKS, Block.LOG)
    yield Column("Row", "row_id", 19)
    yield Column("State", lambda row: _in_words(row.state), 14, _state_tone)
    if block not in (Block.ACKS, Block.PARTNER_RECEIVED):
        yield Column("Findings", "kinds", 16, lambda row: row.kinds and "bad")
    yield Column("Reference" if is_answer else "Case", "case", 22)
    yield Column("Version", "version")
    if block is not Block.LOG:
        yield Column("Product", products_of, 14)
    if not is_answer:
        yield Column("Seriousness", "seriousness")
        yield Column("Day 0", "day0", 13)
    if block in _DATED:
        yield Column(_DATED[block], lambda row: None if row.unsent else row.date, 13)
    if block is Block.OUTBOUND:
        yield Column("Not sent", lambda row: _in_words(row.unsent))
    if block in _ANSWERED:
        yield Column(_ANSWERED[block], "counterpart_date", 13)
    if block is Block.ACKS:
        yield Column("Accepted", "accepted")
    if block is Block.LOG:
        yield Column("Local case", "local_case", 22)
    yield Column("Paired with", _pairs, 32)
    if not is_answer:
        yield Column("Country", "country")
        yield Column("Format", "format")
    yield Column("Worldwide id", "worldwide_id", 22)
    yield Column("From an earlier cycle", "carried")
    yield Column("Source", "source", 34)


def _state_tone(row: RunRow) -> str:
    return _STATE_TONES.get(row.state, "")


def _pairs(row: RunRow) -> str:
    return ", ".join(f"{row_id} ({rule})" for row_id, rule in row.pairs or ())
