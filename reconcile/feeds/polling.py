"""Looking at a feed, and fetching each file once it has stopped changing."""

import time
from collections.abc import Iterator
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.jobs import queue
from cxr_site.jobs.models import UNFINISHED, Job
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.text import digest
from reconcile.feeds import arrivals, sources, unread
from reconcile.feeds.models import Feed
from reconcile.feeds.sources import Entry, Source, SourceError

JOB_KIND = "feeds.poll"
FETCHING_SECONDS = 300  # then other jobs get their turn, and the next poll takes the rest
UNFINISHED_ENDINGS = (".part", ".partial", ".filepart", ".tmp", ".crdownload")
MARKERS = (".done", ".ok")
# What a poll goes by. If one of them changes, what it has seen no longer counts.
SOURCE_FIELDS = ("kind", "host", "port", "username", "folder")


def interval() -> timedelta:
    return timedelta(seconds=settings.CXR_FEED_POLL_SECONDS)


def queue_due() -> None:
    for feed in Feed.objects.filter(active=True, next_poll_at__lte=timezone.now()).only("pk"):
        queue_poll(feed)


@tenant_transaction()
def queue_poll(feed: Feed) -> None:
    lane = f"feed {feed.pk}"
    if not Job.objects.filter(lane=lane, status__in=UNFINISHED).exists():
        queue.enqueue(JOB_KIND, {"feed": feed.pk}, lane=lane)


def poll(job: Job) -> None:
    feed = Feed.objects.filter(pk=job.payload["feed"], active=True).first()
    if feed is None:
        return
    try:
        with sources.opened(feed) as source:
            errors = list(_fetch(job, feed, source))
    except SourceError as error:
        errors = [str(error)]
    with queue.finishing(job):
        _as_polled(feed).update(seen=feed.seen)
        _record(feed, " ".join(errors[:3]))


def record_failure(job: Job) -> None:
    if feed := Feed.objects.filter(pk=job.payload["feed"]).first():
        _record(feed, job.error)


def _fetch(job: Job, feed: Feed, source: Source) -> Iterator[str]:
    """Yields what went wrong. One file that cannot be read does not hold up the others."""
    listed, now = source.entries(), time.time()
    entries = sorted(_wanted(feed, listed), key=lambda entry: (entry.modified, entry.name))
    # Keyed by all that is known of a file, so one that changes starts to wait afresh.
    before, keys = feed.seen, {entry: digest(ascii(entry))[:24] for entry in entries}
    feed.seen = {key: before.get(key, {"since": now}) for key in keys.values()}
    for entry, key in keys.items():
        seen: dict[str, Any] = feed.seen[key]
        is_still = key in before and now - seen["since"] >= interval().total_seconds()
        if "fetched" in seen or not is_still or time.time() - now > FETCHING_SECONDS:
            continue
        is_too_large = entry.size > settings.CXR_MAX_UPLOAD_BYTES
        try:
            data = None if is_too_large else source.read(entry)
        except SourceError as error:
            yield str(error)
            continue
        if data is None and not is_too_large:
            continue
        fetched = arrivals.Fetched.of(feed, entry, data)
        with queue.holding(job):
            seen["fetched"] = True
            if not _as_polled(feed).update(seen=feed.seen):
                return
            arrivals.receive(fetched)


def _wanted(feed: Feed, entries: list[Entry]) -> Iterator[Entry]:
    written = {entry.name.lower(): entry.modified for entry in entries}
    for entry in entries:
        name = entry.name.lower()
        if name.startswith((".", "~$")) or name.endswith(UNFINISHED_ENDINGS + MARKERS):
            continue
        # Last month's marker says nothing of a file that has been written since.
        is_marked = any(written.get(name + end, -1) >= entry.modified for end in MARKERS)
        is_ready = is_marked or feed.completion != Feed.Completion.MARKER
        if is_ready and fnmatchcase(name, feed.pattern.lower()):
            yield entry


def _as_polled(feed: Feed) -> QuerySet[Feed]:
    """Empty if it was removed, or pointed elsewhere, during the poll."""
    return Feed.objects.filter(pk=feed.pk, **{name: getattr(feed, name) for name in SOURCE_FIELDS})


def _record(feed: Feed, error: str) -> None:
    now, error = timezone.now(), trail.UNSTORABLE.sub("\ufffd", error)
    is_there = _as_polled(feed).update(polled_at=now, next_poll_at=now + interval(), error=error)
    if error or feed.error:
        unread.settle_gates(feed.partner_id)
    if is_there and bool(error) != bool(feed.error):
        action = "feed.failed" if error else "feed.recovered"
        trail.record(action, feed, by=arrivals.actor_of(feed), reason=error)
