"""Feeds that need a person. Worked out when asked, so a stopped schedule is an alarm too."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from cxr_site.desk.wording import count, day
from cxr_site.jobs.digest import Section
from reconcile.feeds.models import Arrival, Feed
from reconcile.feeds.polling import interval

LATE_POLL = timedelta(hours=1)


class Alarm(NamedTuple):
    feed: Feed
    words: str  # they follow the feed's name, and name no file


def feeds() -> QuerySet[Any]:
    """With all that `troubles` reads."""
    waiting = Count("arrivals", filter=Q(arrivals__status=Arrival.Status.WAITING))
    rows = Feed.objects.annotate(waiting=waiting).select_related("partner").defer("seen")
    return rows.order_by("name", "pk")


def troubles(feed: Any) -> Iterator[str]:
    now = timezone.now()
    if feed.active:
        if feed.error:
            yield "is failing"
        elif now > feed.next_poll_at + max(LATE_POLL, interval()):
            yield f"has not been looked at since {day(feed.polled_at or feed.created_at)}"
        last = feed.last_file_at or feed.created_at
        if now - last > timedelta(days=feed.silent_after_days):
            yield f"has brought no new file for {count((now - last).days, 'day')}"
    if feed.waiting:
        yield f"has {count(feed.waiting, 'file')} waiting for a person"


def alarms(among: QuerySet[Any] | None = None) -> list[Alarm]:
    found = ((feed, " and ".join(troubles(feed))) for feed in (feeds() if among is None else among))
    return [Alarm(feed, words) for feed, words in found if words]


def section() -> Section | None:
    if not (lines := [f"The feed {feed} {words}." for feed, words in alarms()]):
        return None
    return Section(count(len(lines), "feed needs attention", "feeds need attention"), lines)
