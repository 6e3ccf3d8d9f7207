"""Reads a run's tables a batch at a time, so that its size does not matter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Model, QuerySet

from agreements.contract.procedures import Block
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.effects import effect_from_json
from reconcile.exports.statement import Statement
from reconcile.models import Blob, Run, RunFinding, RunNote, RunRow, SourceFile
from reconcile.models.rows import PRODUCT_SEPARATOR
from reconcile.services.findings.rates import Rate

BATCH = 2000
BLOCK_NAMES = {
    Block.OUTBOUND: "Sent",
    Block.ACKS: "Acknowledgements",
    Block.INBOUND: "Received",
    Block.LOG: "Intake log",
    Block.PARTNER_SENT: "Partner sent",
    Block.PARTNER_RECEIVED: "Partner received",
    Block.ELIGIBLE: "Eligible cases",
}

Record = TypeVar("Record", bound=Model)


@dataclass(frozen=True, slots=True)
class Stated:
    """A finding of a run, with its row."""

    finding: RunFinding
    row: RunRow


def batches(records: QuerySet[Record]) -> Iterator[list[Record]]:
    # By key: PostgreSQL's server-side cursors are off, and offsets take quadratic time.
    last = 0
    while batch := list(records.filter(pk__gt=last).order_by("pk")[:BATCH]):
        yield batch
        last = batch[-1].pk


def each_of(records: QuerySet[Record]) -> Iterator[Record]:
    for batch in batches(records):
        yield from batch


def findings_of(run: Run, *related: str) -> Iterator[Stated]:
    """The gravest kind first."""
    findings = run.findings.select_related(*related) if related else run.findings.all()
    for kind in run.exceptions:
        for batch in batches(findings.filter(kind=kind)):
            named = run.rows.filter(AnyOf("row_id", [finding.row_id for finding in batch]))
            rows = {row.row_id: row for row in named}
            yield from (Stated(finding, rows[finding.row_id]) for finding in batch)


def effect_of(note: RunNote) -> str:
    if note.after_as_at:
        return "none: it is dated after AS AT"
    return "; ".join(str(effect_from_json(effect)) for effect in note.applied) or "none"


def products_of(row: RunRow) -> str:
    return row.products.replace(PRODUCT_SEPARATOR, "; ")


def on_time_of(run: Run) -> Iterator[tuple[str, str]]:
    """The raw rates, which no work on findings changes."""
    for label, rate in Statement.of(run).rates().items():
        yield label, str(Rate(rate.on_time, rate.total))


def warnings_of(run: Run) -> Iterator[str]:
    yield from run.warnings
    if more := run.counts["warnings"] - len(run.warnings):
        yield f"There are {more:,} more, which the run's answer in the API lists."


def provenance_of(run: Run) -> Iterator[tuple[str, str]]:
    if run.pack:
        yield "Pack", f"{run.pack.name}\nSHA-256 {run.pack.sha256}"
    for file in SourceFile.objects.filter(AnyOf("pk", run.file_ids)).order_by("pk"):
        yield "File", f"{file.name}\nSHA-256 {file.sha256}"
    blobs = Blob.objects.values_list("sha256", flat=True)
    yield "Run's input", f"SHA-256 {blobs.filter(pk=run.input_blob_id or 0).get()}"
    yield "Run's answer", f"SHA-256 {blobs.filter(pk=run.answer_blob_id or 0).get()}"
    yield "Software", f"cxr {run.code_version}, {run.reader} reader"
