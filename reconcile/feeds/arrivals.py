"""What becomes of a fetched file: it is added once, or it waits for a person."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self, cast

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.desk.pages import REFUSALS, sentences
from cxr_site.jobs import queue
from cxr_site.jobs.models import Job
from cxr_site.storage.models import Original
from cxr_site.storage.originals import sealed, unsealed
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import file_name, required_text
from reconcile.feeds.models import Arrival, Feed
from reconcile.feeds.sources import Entry
from reconcile.feeds.unread import settle_gates
from reconcile.feeds.vetting import causes_to_wait, first_day_in
from reconcile.formats.listings.listing import Side
from reconcile.formats.pack_reader import is_a_pack
from reconcile.models import DraftFile, SourceFile
from reconcile.services.intake import files, uploads
from reconcile.services.intake.previews import Upload, preview_uploads
from reconcile.services.runs.queueing import run_if_ready

JOB_KIND = "feeds.add"
CAUSES_KEPT = 20
LEFT_OUT_KEPT = timedelta(days=30)

Status = Arrival.Status


def actor_of(feed: Feed) -> Actor:
    return Actor.system(f"feed {feed}")


@dataclass(frozen=True, slots=True)
class Fetched:
    arrival: Arrival
    original: Original | None

    @classmethod
    def of(cls, feed: Feed, entry: Entry, data: bytes | None) -> Self:
        """It encrypts, so call it before the transaction. No data: the file was too large."""
        arrival = Arrival(feed=feed, name=file_name(entry.name), size=min(entry.size, 2**62))
        with suppress(OverflowError, OSError, ValueError):
            if entry.modified:
                arrival.written_at = datetime.fromtimestamp(entry.modified, UTC)
        if data is None:
            return cls(arrival, None)
        arrival.sha256 = hashlib.sha256(data).hexdigest()
        return cls(arrival, sealed(data))


@tenant_transaction()
def receive(fetched: Fetched) -> None:
    arrival, feed = fetched.arrival, fetched.arrival.feed
    same = feed.arrivals.filter(sha256=arrival.sha256, size=arrival.size)
    if same.filter(name=arrival.name).exists():
        return
    is_repeat = bool(arrival.sha256) and same.exists()
    arrival.save()
    after = trail.snapshot(arrival, "sha256", "size")
    trail.record("arrival.fetched", arrival, by=actor_of(feed), after=after, within=feed)
    if is_repeat:  # which is no sign of life
        _settle(arrival, Status.REPEAT, None)
        return
    Feed.objects.filter(pk=feed.pk).update(last_file_at=arrival.arrived_at)
    settle_gates(feed.partner_id)
    if fetched.original is None:
        _hold(
            arrival, [f"It is over {settings.CXR_MAX_UPLOAD_BYTES >> 20} MB, so it was not read."]
        )
        return
    fetched.original.save()
    arrival.original = fetched.original
    arrival.save(update_fields=["original"])
    queue_adding(arrival)


def queue_adding(arrival: Arrival) -> None:
    """One after another, so that each is compared with those before it."""
    queue.enqueue(JOB_KIND, {"arrival": arrival.pk}, lane="arrivals", rank=arrival.pk)


def add(job: Job) -> None:
    arrival = _unsettled(job)
    if arrival is None or arrival.original is None:
        return
    data = unsealed(arrival.original)
    shorter = [
        each
        for each in arrival.feed.arrivals.filter(name=arrival.name, size__lt=arrival.size)
        if hashlib.sha256(memoryview(data)[: each.size]).hexdigest() == each.sha256
    ]
    try:
        _add(job, arrival, data, shorter)
    except REFUSALS as refusal:
        with queue.finishing(job):
            if _unsettled(job):
                _supersede(shorter)
                _hold(arrival, sentences(refusal))


def _add(job: Job, arrival: Arrival, data: bytes, shorter: list[Arrival]) -> None:
    feed, by = arrival.feed, actor_of(arrival.feed)
    if is_a_pack(data):
        raise ValidationError("It is a pack, which only a person can add.")
    standing = (each.file for each in shorter if each.file and not each.file.withdrawn_at)
    upload = Upload(
        data,
        arrival.name,
        partner=feed.partner,
        whose=cast(Side, feed.whose),
        replaces=next(standing, None),
        reason="It was not yet complete: the feed has brought the rest",
    )
    (preview,) = preview_uploads([upload], by=by)
    arrival.first_day = first_day_in(preview)
    twin = _added_already(arrival)
    if not twin and (causes := causes_to_wait(arrival, preview)):
        raise ValidationError(causes)
    prepared = [] if twin else files.prepare([preview])
    with queue.finishing(job):
        if not _unsettled(job):
            return
        _supersede(shorter)
        if twin:
            _settle(arrival, Status.REPEAT, twin)
            return
        (file,) = files.store(prepared, by=by)
        _settle(arrival, Status.ADDED, file)
        run_if_ready(files.cycles_fed_by(file), by=by, reason="A feed brought its files")


def record_failure(job: Job) -> None:
    if arrival := _unsettled(job):
        _hold(arrival, [job.error])


def take_up(arrival: Arrival, *, by: Actor) -> DraftFile | None:
    """Put it before a person as an upload. It waits here until that is added. None: a pack."""
    by.require(Role.ANALYST)
    arrival.refresh_from_db()
    if arrival.original is None or arrival.status == Status.QUEUED:
        raise ValidationError(f"{arrival} is not there to be checked.")
    feed, data = arrival.feed, unsealed(arrival.original)
    for draft in DraftFile.objects.filter(name=arrival.name, size=arrival.size):
        if unsealed(draft.original) == data:
            return draft
    said: dict[str, Any] = {"partner": feed.partner, "whose": feed.whose}
    received = uploads.receive([(arrival.name, data)], by=by, cycle=None, **said)
    if not received.drafts:
        with tenant_transaction():
            _settle(arrival, Status.ADDED, None)
    return next(iter(received.drafts), None)


def download(arrival: Arrival, *, by: Actor) -> bytes:
    by.require(Role.ANALYST)
    if arrival.original is None:
        raise ValidationError(f"The feed keeps no copy of {arrival}.")
    trail.record("arrival.downloaded", arrival, by=by, within=arrival.feed)
    return unsealed(arrival.original)


@tenant_transaction()
def leave_out(arrival: Arrival, *, by: Actor, reason: str) -> Arrival:
    """For 30 days it can still be taken up."""
    by.require(Role.ANALYST)
    arrival.refresh_from_db()
    if arrival.status != Status.WAITING:
        raise ValidationError(f"{arrival} is not waiting.")
    reason = required_text(reason)
    arrival.status, arrival.causes, arrival.settled_at = Status.LEFT_OUT, [reason], timezone.now()
    arrival.save()
    settle_gates(arrival.feed.partner_id)
    trail.record("arrival.left_out", arrival, by=by, reason=reason, within=arrival.feed)
    return arrival


def file_saved(instance: SourceFile, created: bool, raw: bool = False, **_: Any) -> None:
    """A person has added it, from here or by uploading the same bytes."""
    if created and not raw:
        held = Arrival.objects.filter(status__in=(Status.WAITING, Status.LEFT_OUT))
        for arrival in held.filter(sha256=instance.sha256).select_related("feed"):
            if instance.partner_id is None or arrival.feed.partner_id in (
                None,
                instance.partner_id,
            ):
                _settle(arrival, Status.ADDED, instance)


def forget_left_out() -> None:
    since = timezone.now() - LEFT_OUT_KEPT
    old = Arrival.objects.filter(status=Status.LEFT_OUT, settled_at__lt=since)
    for pk in old.exclude(original=None).values_list("original", flat=True):
        Original.objects.filter(pk=pk).only("pk").delete()


def _unsettled(job: Job) -> Arrival | None:
    return Arrival.objects.unsettled().filter(pk=job.payload["arrival"]).first()


def _added_already(arrival: Arrival) -> SourceFile | None:
    """Even if it was withdrawn: a feed does not undo what a person did."""
    same = SourceFile.objects.filter(sha256=arrival.sha256)
    partner = arrival.feed.partner
    return (same.filter(parts__partner=partner) if partner else same).first()


def _supersede(shorter: list[Arrival]) -> None:
    for each in Arrival.objects.unsettled().filter(pk__in=[each.pk for each in shorter]):
        _settle(each, Status.SUPERSEDED, None)


def _hold(arrival: Arrival, causes: list[str]) -> None:
    kept = [trail.UNSTORABLE.sub("\ufffd", cause) for cause in causes[:CAUSES_KEPT]]
    if len(causes) > CAUSES_KEPT:
        kept.append(f"And {len(causes) - CAUSES_KEPT:,} more.")
    row = Arrival.objects.filter(pk=arrival.pk)
    row.update(status=Status.WAITING, causes=kept, first_day=arrival.first_day)
    settle_gates(arrival.feed.partner_id)


def _settle(arrival: Arrival, status: Status, file: SourceFile | None) -> None:
    """Its own copy of the bytes goes, so that a purge of the file leaves none."""
    row = Arrival.objects.filter(pk=arrival.pk)
    Original.objects.filter(pk__in=row.values("original")).only("pk").delete()
    row.update(status=status, file=file, causes=[], settled_at=timezone.now())
    settle_gates(arrival.feed.partner_id)
