"""Making the signed record of a signature from what the database holds."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from django.db.models import Q

from cxr_site.audit import trail
from cxr_site.audit.models import Event, reference
from cxr_site.sealed_zip import Sealer
from cxr_site.signoff.verification import as_json
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.effects import effect_to_json
from reconcile.exports.statement import Statement
from reconcile.models import Blob, Cycle, Decision, Run, SourceFile
from reconcile.services.review.listing import as_stated_by, decisions_before
from reconcile.signed_record import members
from reconcile.signoff.models import Signature, Submission
from reconcile.signoff.readiness import findings_of

if TYPE_CHECKING:
    from reconcile.exports import report

Receipts = Callable[[Run], Iterable[Mapping[str, Any]]]
Papers = Callable[[Cycle], Iterable[tuple[str, bytes]]]

_receipt_sources: list[Receipts] = []
_paper_sources: list[Papers] = []


def add_receipts(source: Receipts) -> None:
    """`source(run)` gives a JSON object for each call to a hosted model behind that run."""
    _receipt_sources.append(source)


def add_papers(source: Papers) -> None:
    """`source(cycle)` gives the name and content of each further file that belongs with it."""
    _paper_sources.append(source)


def papers_of(cycle: Cycle) -> Iterator[tuple[str, bytes]]:
    for source in _paper_sources:
        yield from source(cycle)


def signatures_of(run: Run) -> list["report.Signature"]:
    """For its PDF report. Empty unless the run is signed now."""
    signature = Signature.objects.filter(submission__run=run, reopening=None).first()
    return _for_the_report(signature) if signature else []


def add_the_run(sealer: Sealer, signature: Signature) -> None:
    """The large members. A finished run never changes, so this needs no transaction."""
    from reconcile.exports.report import report_pdf  # slow to import

    run = signature.submission.run
    for name, blob in _blobs(run).items():
        sealer.add(name, blob.read())
    for name, content in members.readable_members(run.read_input()).items():
        sealer.add(name, content)
    sealer.add(members.REPORT, report_pdf(run, _for_the_report(signature)))
    receipts = [dict(receipt) for source in _receipt_sources for receipt in source(run)]
    sealer.add(members.RECEIPTS, as_json(receipts))


def facts_of(run: Run) -> dict[str, Any]:
    pack, blobs = run.read_input().pack, _blobs(run)
    return {
        "partner": pack.partner,
        "start": pack.cycle_start.isoformat(),
        "end": pack.cycle_end.isoformat(),
        "as_at": pack.as_at.isoformat(),
        "procedure": pack.procedure,
        "run": run.pk,
        "verdict": run.verdict,
        "gate": run.gate,
        "input": blobs[members.RUN_INPUT].sha256,
        "answer": blobs[members.ANSWER].sha256,
    }


def add_the_work(sealer: Sealer, signature: Signature) -> None:
    """What people did around the run."""
    run = signature.submission.run
    sealer.add(members.STATEMENT, as_json(Statement.of(run).as_json(signature.at)))
    sealer.add(members.FILES, as_json(list(_files(run))))
    sealer.add(members.DECISIONS, as_json(list(_decisions(run))))
    sealer.add(members.FINDINGS, as_json(list(_findings(run))))
    for name, content in papers_of(run.cycle):
        sealer.add(name, content)


def _for_the_report(signature: Signature) -> list["report.Signature"]:
    from reconcile.exports import report  # slow to import

    steps: list[Submission | Signature] = [signature.submission, signature]
    return [report.Signature(each.meaning, each.person, each.at, each.comment) for each in steps]


def _blobs(run: Run) -> dict[str, Blob]:
    blobs = {
        members.RUN_INPUT: run.input_blob,
        members.ANSWER: run.answer_blob,
        members.UPLOADED_PACK: run.pack.content if run.pack else None,
    }
    return {name: blob for name, blob in blobs.items() if blob}


def _files(run: Run) -> Iterator[dict[str, Any]]:
    """Only their digests: the files themselves may hold patient data."""
    shared = ("name", "sha256", "size", "uploaded_by", "uploaded_at")
    if run.pack:
        yield {"kind": "pack"} | trail.snapshot(run.pack, *shared)
    for file in SourceFile.objects.filter(AnyOf("pk", run.file_ids)).order_by("pk"):
        yield {"kind": "listing"} | trail.snapshot(file, *shared, "blocks", "rows", "mappings")


def _decisions(run: Run) -> Iterator[dict[str, Any]]:
    """All the cycle's own, and those of earlier cycles that the run relied on, in its row ids."""
    listed = Q(cycle=run.cycle_id) | Q(pk__in=decisions_before(run).values("pk"))
    decisions = Decision.objects.filter(listed).order_by("pk")
    related = decisions.select_related("cycle", "note", "replaced_by", "withdrawal")
    for stated in as_stated_by(run, related):
        decision, withdrawal = stated.decision, getattr(stated.decision, "withdrawal", None)
        yield trail.snapshot(decision, "kind", "reason", "decided_by", "decided_at") | {
            "key": stated.key,
            "subject": stated.subject,
            "about": stated.about,
            "label": stated.label,
            "effects": [effect_to_json(effect) for effect in stated.effects],
            "cycle_end": decision.cycle.end,
            "replaced": hasattr(decision, "replaced_by"),
            "withdrawn": withdrawal
            and trail.snapshot(withdrawal, "reason", "withdrawn_by", "withdrawn_at"),
            "lapsed": stated.lapsed,
        }


def _findings(run: Run) -> Iterator[dict[str, Any]]:
    stated = {each.finding_id: str(each) for each in run.findings.all()}
    fields = (
        *("case", "version", "first_seen", "outcome", "status", "cause", "corrective_action"),
        *("closed_on", "closed_by", "closing_reason", "excused", "other_case"),
    )
    for finding in findings_of(run).select_related("owner"):
        yield {
            "id": stated.get(finding.pk, str(finding)),
            "in_answer": finding.pk in stated,
            "owner": finding.owner.email if finding.owner else None,
        } | trail.snapshot(finding, *fields)


def events_of(run: Run) -> Iterable[Event]:
    """A finding's events may have been filed under another cycle in which it stands."""
    findings = [reference(finding) for finding in findings_of(run).only("pk")]
    events = Event.objects.about(run.cycle) | Event.objects.filter(AnyOf("subject", findings))
    return events.order_by("sequence")
