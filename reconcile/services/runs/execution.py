"""Doing a run: everything slow happens outside a transaction, and a short one ends it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

from django.utils import timezone

from agreements.contract.procedures import EXTENDED
from cxr_site.audit import trail
from cxr_site.errors import ReaderError
from cxr_site.files.problems import BadInputError
from cxr_site.jobs import queue
from cxr_site.large_work import dump_json, free_gradually
from cxr_site.storage.bulk import insert_many
from cxr_site.tenancy.actors import Actor
from reconcile import __version__, pipeline
from reconcile.engine import run as engine
from reconcile.engine.answer_json import answer_to_json
from reconcile.engine.differences import differences
from reconcile.engine.effects import NoteReading
from reconcile.engine.mentions import HeldIds
from reconcile.engine.records import Note
from reconcile.engine.results import Answer
from reconcile.engine.run_input import RunInput
from reconcile.engine.serialisation import run_input_to_json
from reconcile.models import Blob, Cycle, Job, OnTimeRate, ReviewEntry, Run, RunNote, RunRow
from reconcile.readers.protocol import NoteReader
from reconcile.services.carry_over.handover import Handover, hand_over
from reconcile.services.carry_over.lapses import lapsed_rows, with_lapses_shown
from reconcile.services.cycles import status
from reconcile.services.cycles.lifecycle import changing
from reconcile.services.findings.tracking import Evidence, explain, track
from reconcile.services.review.binding import Binding
from reconcile.services.runs import dependencies, storing, tables
from reconcile.services.runs.assembly import Gathered, gather
from reconcile.services.runs.note_readers import reader_for
from reconcile.signals import run_finished

WORKER = Actor.system("worker")
WARNINGS_SHOWN = 100
_HANDED_OVER = (
    *("identity", "row_id", "case", "products", "seriousness", "day0", "country", "worldwide_id"),
    *("state", "kinds", "open", "handover"),
)


@dataclass(frozen=True, slots=True)
class _Result:
    gathered: Gathered
    run_input: RunInput
    evidence: Evidence
    handover: Handover


@dataclass(frozen=True, slots=True)
class _AsReadBefore:
    """A reader that repeats a run's readings, and so needs no model and costs nothing."""

    name: str
    digest: str
    readings: tuple[NoteReading, ...]

    def read(self, notes: Sequence[Note], ids: HeldIds) -> list[NoteReading]:
        asked = {note.id for note in notes}
        return [reading for reading in self.readings if reading.note in asked]


def execute(job: Job) -> None:
    free_gradually(_execute(job))


def _execute(job: Job) -> list[object]:
    """Gives the bulk of what it had in memory."""
    run = _start(job)
    try:
        result = _work_out(run)
    except (BadInputError, ReaderError) as error:
        raise queue.JobFailedError(str(error)) from error
    _summarise(run, result)
    evidence = result.evidence
    unwritten = storing.unwritten(
        run,
        {RunRow: evidence.rows, ReviewEntry: list(tables.review_table(evidence.answer))},
        is_retry=job.attempts > 1,
    )
    blobs = _blobs(run, result)
    writes = chain((blob.stored for blob in blobs), unwritten.writes(run))
    if unwritten.is_large:
        storing.write_ahead(job, run, writes)
    remaining = list(writes)
    with queue.finishing(job):
        for write in remaining:
            write()
        run.input_blob, run.answer_blob, run.without_notes_blob = blobs
        _store(run, result)
        run_finished.send(Run, run=run)
    answer = evidence.answer
    return [*result.run_input.pack.rows(), *answer.ack_pairs, *answer.log_pairs, *evidence.rows]


def answer_now(run: Run, cycle: Cycle) -> dict[str, Any]:
    """`Run.answer` as a new run would give it, if it read the notes as this one did."""
    before = run.read_input()
    reader = _AsReadBefore(before.reader, before.reader_digest, before.readings)
    _, answer, _ = _answer(cycle, gather(cycle, run.pack), reader)
    return dict(json.loads(json.dumps(answer_to_json(answer))))


def record_failure(job: Job) -> None:
    run = Run.objects.select_related("cycle__partner").get(pk=job.payload["run"])
    run.status, run.error, run.finished_at = Run.Status.FAILED, job.error, timezone.now()
    run.save(update_fields=["status", "error", "finished_at"])
    status.refresh(run.cycle)
    trail.record("run.failed", run, by=WORKER, reason=job.error, within=run.cycle)


def _start(job: Job) -> Run:
    """From here on, a change to the cycle queues another run."""
    with queue.holding(job):
        runs = Run.objects.select_related("cycle__partner", "cycle__tenant", "pack__content")
        run = runs.get(pk=job.payload["run"])
        run.status, run.started_at = Run.Status.RUNNING, timezone.now()
        run.revision = run.cycle.revision
        run.save(update_fields=["status", "started_at", "revision"])
    return run


def _work_out(run: Run) -> _Result:
    cycle = run.cycle
    # An input may have been withdrawn since the run was asked for.
    if run.pack is None and (missing := status.missing_inputs(cycle)):
        raise queue.JobFailedError(f"Still awaited: {', '.join(missing)}.")
    gathered = gather(cycle, run.pack)
    carried = gathered.carried
    run_input, answer, binding = _answer(cycle, gathered, reader_for(run))
    run.decided = binding.as_stored()
    without_notes = engine.answer(run_input.without_notes()) if carried.pack.notes else answer
    handover = hand_over(run_input, answer, without_notes, carried.identities)
    rows = tables.row_table(carried, answer, handover)
    answers = answer, handover.settled, without_notes
    evidence = Evidence(carried.pack.as_at, rows, *answers, run_input.cross_references)
    explain(run, run_input, evidence)
    return _Result(gathered, run_input, evidence, handover)


def _answer(
    cycle: Cycle, gathered: Gathered, reader: NoteReader
) -> tuple[RunInput, Answer, Binding]:
    carried, every_note = gathered.carried, cycle.tenant.review_every_note
    undecided = pipeline.prepare(
        carried.pack, reader, review_every_note=every_note, **gathered.other_inputs()
    )
    binding = Binding(cycle, carried.pack, carried.identities, gathered.written_as)
    run_input, answer = binding.answer(undecided)
    if lapsed := lapsed_rows(carried, answer):
        shown = with_lapses_shown(undecided, carried, lapsed, is_printed=gathered.is_printed)
        run_input, answer = binding.answer(shown)
    return run_input, answer, binding


def _blobs(run: Run, result: _Result) -> tuple[Blob, Blob, Blob]:
    evidence, base = result.evidence, run.base or Run()
    answer = without_notes = Blob.of_json(answer_to_json(evidence.answer), base.answer_blob)
    if evidence.without_notes is not evidence.answer:
        bare = answer_to_json(evidence.without_notes)
        without_notes = Blob.of_json(bare, base.without_notes_blob or base.answer_blob)
    return Blob.of_json(run_input_to_json(result.run_input), base.input_blob), answer, without_notes


def _summarise(run: Run, result: _Result) -> None:
    run_input, evidence = result.run_input, result.evidence
    pack, answer = run_input.pack, evidence.answer
    run.code_version, run.procedure, run.as_at = __version__, pack.procedure, pack.as_at
    run.reader, run.reader_digest = answer.reader, answer.reader_digest
    run.agreement = next(reversed(result.gathered.on_file.versions), None)
    run.file_ids = list(result.gathered.file_ids)
    run.verdict, run.gate, run.why = answer.verdict, answer.gate, answer.why
    run.confidence = answer.confidence
    run.exceptions, run.checked = list(answer.exceptions), list(answer.checked)
    run.procedure_revision, run.not_checked = answer.revision, list(answer.not_checked)
    run.warnings = list(answer.warnings[:WARNINGS_SHOWN])
    run.differences = differences(pack, run_input.on_file) if run_input.on_file else []
    run.counts = tables.counts(evidence.rows, answer, set(run_input.first_seen))
    run.depends_on = dependencies.of(run_input, result.gathered)

    findings = {finding.id for finding in answer.findings}
    without_notes = {finding.id for finding in evidence.without_notes.findings}
    run.verdict_without_notes = evidence.without_notes.verdict
    run.notes_add = sorted(findings - without_notes)
    run.notes_clear = sorted(without_notes - findings)

    run.amendments_out = result.handover.amendments_out
    left_behind = [[str(row.get(name)) for name in _HANDED_OVER] for row in evidence.rows]
    amendments = dict(sorted(run.amendments_out.items()))
    handed = dump_json([left_behind, sorted(result.handover.notes), amendments])
    run.handover_digest = hashlib.sha256(handed).hexdigest()


def _store(run: Run, result: _Result) -> None:
    evidence, answer = result.evidence, result.evidence.answer
    run.cycle = cycle = Cycle.objects.select_related("partner", "current_run").get(pk=run.cycle_id)
    previous = cycle.current_run
    is_current = not cycle.frozen and (previous is None or previous.pk < run.pk)
    run.supersedes = previous if is_current else None
    run.status, run.finished_at = Run.Status.DONE, timezone.now()
    run.save()
    result.gathered.on_file.mark_used()

    notes = tables.note_table(result.run_input, answer, result.handover)
    rates = [asdict(r) | {"tier": r.tier.value} for r in answer.on_time + answer.logged_on_time]
    insert_many(RunNote, list(notes), run_id=run.pk)
    insert_many(OnTimeRate, rates, run_id=run.pk)
    after = trail.snapshot(run, "verdict", "gate", "reader", "code_version", "supersedes")
    after |= {"current": is_current} | {
        name: blob.sha256
        for name, blob in (("input", run.input_blob), ("answer", run.answer_blob))
        if blob
    }
    trail.record("run.finished", run, by=WORKER, after=after, within=cycle)
    touched = track(run, evidence, is_current=is_current, by=WORKER)

    if is_current:
        cycle.current_run, cycle.verdict, cycle.review_count = run, run.verdict, len(answer.review)
        cycle.save(update_fields=["current_run", "verdict", "review_count"])
    status.refresh_after_run(cycle, touched)
    if is_current and (previous is None or previous.handover_digest != run.handover_digest):
        _outdate_later_cycles(cycle)


def _outdate_later_cycles(cycle: Cycle) -> None:
    """Those that have run, or have begun to, did so on what this cycle left before."""
    later = Cycle.objects.filter(
        partner=cycle.partner_id, end__gt=cycle.end, frozen=False, runs__started_at__isnull=False
    )
    for each in later.distinct().select_related("pack", "partner").order_by("end"):
        if (each.pack or each.partner).procedure == EXTENDED:
            with changing(each, by=WORKER, why=f"The cycle to {cycle.end} has changed"):
                pass
