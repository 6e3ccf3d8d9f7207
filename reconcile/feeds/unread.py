"""Files that a feed has, and no run has read."""

from collections.abc import Iterator
from datetime import date, timedelta

from django.db.models import Q

from cxr_site.desk.wording import count
from reconcile.feeds.models import Arrival, ArrivalQuerySet, Feed
from reconcile.models import Cycle
from reconcile.services.runs import gate

_LOOK_BACK = timedelta(days=31)  # the cycle before runs on until its AS AT date


def holds(partner_id: int) -> Iterator[gate.Hold]:
    for first in set(_waiting(partner_id).values_list("first_day", flat=True)):
        since = max(first or date.min, date.min + _LOOK_BACK) - _LOOK_BACK
        yield gate.Hold("a feed has brought a file that is not added yet", since)
    for feed in _unable_to_fetch(partner_id):
        yield gate.Hold(f"the feed {feed} has seen a file that it could not fetch")


def obstacles(cycle: Cycle) -> Iterator[str]:
    if waiting := _waiting(cycle.partner_id).count():
        yield f"Add or leave out {count(waiting, 'file')} that a feed has brought."
    for feed in _unable_to_fetch(cycle.partner_id):
        yield f"Mend or switch off the feed {feed}: it has seen a file that it could not fetch."


def settle_gates(partner_id: int | None) -> None:
    """Call it with a feed's partner, after any change to the feed or to what waits on it."""
    done = Cycle.objects.filter(status=Cycle.Status.DONE, frozen=False).order_by()
    gate.settle([partner_id] if partner_id else done.values_list("partner", flat=True).distinct())


def _serving(partner_id: int) -> Q:
    return Q(partner=None) | Q(partner=partner_id)


def _waiting(partner_id: int) -> ArrivalQuerySet:
    feeds = Feed.objects.filter(_serving(partner_id))
    return Arrival.objects.unsettled().filter(feed__in=feeds)


def _unable_to_fetch(partner_id: int) -> list[Feed]:
    failing = Feed.objects.filter(_serving(partner_id), active=True).exclude(error="")
    return [feed for feed in failing if any("fetched" not in each for each in feed.seen.values())]
