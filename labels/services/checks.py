"""The job that checks a medicine. The slow work is outside any transaction."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from cxr_site.audit import trail
from cxr_site.errors import ReaderError
from cxr_site.jobs import queue
from cxr_site.jobs.models import Job
from cxr_site.storage.models import Blob
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.scope import current_tenant
from labels import pipeline
from labels.engine.changes import Change
from labels.engine.digest import engine_digest
from labels.engine.documents import LabelSet
from labels.engine.inputs import CheckInput
from labels.engine.results import Decision, Ruling
from labels.engine.vectors import Encode, ReplayError
from labels.model.files import ModelError
from labels.models import (
    ComparedPair,
    LabelChange,
    LabelCheck,
    LabelConvention,
    LabelRole,
    LabelVersion,
    Medicine,
)
from labels.report.side_by_side import layout
from labels.services import deviations, flags, lapses, medicines, standing, uptakes

WORKER = Actor.system("worker")
_RECEIPT = ("question", "model", "at", "outcome", "request_id", "charged")
Receipts = list[dict[str, Any]]
Judge = Callable[[pipeline.Check], tuple[pipeline.Check, Receipts]]
_judges: list[Judge] = []


def add_judge(judge: Judge) -> None:
    """It sees each check before that is stored, and gives the hosted calls that it made."""
    _judges.append(judge)


@dataclass(frozen=True, slots=True)
class Outcome:
    medicine: Medicine  # as it was when the check began
    versions: dict[str, LabelVersion]
    check: pipeline.Check
    content: Blob
    layouts: list[Blob]
    changes: dict[LabelVersion, list[LabelChange]]
    receipts: Receipts


def execute(job: Job) -> None:
    medicine = medicines.fresh(job.payload["medicine"])
    if medicine.revision != job.rank or medicine.status != Medicine.Status.CHECKING:
        return  # a later job has all that this one would read
    try:
        outcome = work_out(medicine)
    except (ModelError, ReaderError) as error:
        raise queue.JobFailedError(str(error)) from None
    with queue.finishing(job):
        store(outcome)


def record_failure(job: Job) -> None:
    Medicine.objects.filter(pk=job.payload["medicine"], revision=job.rank).update(failure=job.error)


def work_out(medicine: Medicine, encode: Encode | None = None) -> Outcome:
    def progress(*step: Any) -> None:
        Medicine.objects.filter(pk=medicine.pk, revision=medicine.revision).update(progress=step)

    documents = medicine.documents.exclude(current=None).select_related("current__document")
    versions = {each.name: each.current for each in documents if each.current}
    previous = medicine.current_check
    last = previous.read() if previous else None
    given = _input(medicine, versions)
    check = None
    if last and last.input.label_set.documents == given.label_set.documents:
        with suppress(ReplayError):  # the same text needs no model
            given = replace(given, vectors=last.input.vectors)
            check = pipeline.Check(given, pipeline.replay(given))
    check = check or pipeline.check_set(
        given.label_set,
        decisions=given.decisions,
        conventions=given.conventions,
        progress=progress,
        encode=encode,
        today=given.today,
    )
    receipts: Receipts = []
    for judge in _judges:
        check, calls = judge(check)
        receipts += calls
    texts = flags.Texts(given.label_set.documents).documents
    return Outcome(
        medicine,
        versions,
        check,
        Blob.of(check.dump(), previous.content if previous else None),
        [
            Blob.of_json(layout(pair, texts[pair.source_name], texts[pair.target_name]))
            for pair in check.result.compared
        ],
        dict(_changes(medicine, last, encode)),
        receipts,
    )


def store(outcome: Outcome) -> None:
    """Call it in a tenant's transaction. It stores nothing if the input has changed meanwhile."""
    medicine = medicines.fresh(outcome.medicine.pk)
    if medicine.revision != outcome.medicine.revision:
        return
    result, texts = outcome.check.result, flags.Texts(outcome.check.input.label_set.documents)
    read_before = medicine.current_check.versions if medicine.current_check else {}
    new = {
        name: each for name, each in outcome.versions.items() if read_before.get(name) != each.pk
    }
    medicine.current_check = check = LabelCheck.objects.create(
        medicine=medicine,
        revision=medicine.revision,
        versions={name: version.pk for name, version in outcome.versions.items()},
        engine=engine_digest(),
        content=outcome.content.stored(),
    )
    medicine.save(update_fields=["current_check"])
    _store_pairs(medicine, outcome)
    for version, changes in outcome.changes.items():
        LabelChange.objects.bulk_create(changes)
        LabelVersion.objects.filter(pk=version.pk).update(is_compared=True)
    flags.carry(medicine, result, texts, new, WORKER)
    lapses.review_decisions(medicine, result, texts, WORKER)
    uptakes.follow(medicine, result, texts)
    standing.restate(medicine)
    after: dict[str, Any] = {"verdict": medicine.last_verdict, "sha256": check.content.sha256}
    if outcome.receipts:
        after["hosted_calls"] = [{key: call[key] for key in _RECEIPT} for call in outcome.receipts]
    trail.record("label_check.finished", check, by=WORKER, after=after, within=medicine)


def _input(medicine: Medicine, versions: dict[str, LabelVersion]) -> CheckInput:
    order = sorted(versions.values(), key=lambda v: LabelRole.values.index(v.document.role))
    log = deviations.for_the_check(medicine)
    decided = medicine.flags.exclude(ruling="").values_list("key", "ruling", "decision__reason")
    return CheckInput(
        LabelSet(
            str(medicine),
            tuple(document for version in order for document in version.read()),
            tuple(line.as_engine() for line in log),
        ),
        tuple(Decision(key, Ruling(ruling), reason or "") for key, ruling, reason in decided),
        tuple(convention.as_engine() for convention in LabelConvention.objects.all()),
        today=current_tenant().today(),
    )


def _store_pairs(medicine: Medicine, outcome: Outcome) -> None:
    """A pair keeps its id, and so its address, from check to check."""
    kept = [
        ComparedPair.objects.update_or_create(
            medicine=medicine,
            source=pair.source_name,
            target=pair.target_name,
            defaults={"words": pair.words, "layout": blob.stored()},
        )[0].pk
        for pair, blob in zip(outcome.check.result.compared, outcome.layouts, strict=True)
    ]
    medicine.pairs.exclude(pk__in=kept).delete()


def _changes(
    medicine: Medicine, last: pipeline.Check | None, encode: Encode | None
) -> Iterator[tuple[LabelVersion, list[LabelChange]]]:
    waiting = LabelVersion.objects.filter(
        document__medicine=medicine, is_compared=False, withdrawn_at=None
    )
    before = flags.Texts(last.input.label_set.documents if last else ())

    def stored(change: Change, version: LabelVersion) -> LabelChange:
        must_follow = change.safety and version.document.role == LabelRole.CCDS
        is_removal = must_follow and change.new.quote is None
        return LabelChange(
            version=version,
            kind=change.kind.value,
            why=change.why,
            source=flags.as_stored(change.old),
            target=flags.as_stored(change.new),
            section=change.new.section if change.new.quote else change.old.section,
            must_follow=must_follow,
            former=uptakes.said_of(change.old, last.result, before)
            if last and is_removal
            else None,
        )

    for version in waiting.select_related("previous", "document").order_by("pk"):
        if version.previous:
            found = pipeline.changes_between(version.previous.read(), version.read(), encode=encode)
            yield version, [stored(change, version) for change in found]
