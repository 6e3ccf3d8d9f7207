"""A feed and a webhook to look at. Both are switched off, so the demo connects to nothing."""

from datetime import date, timedelta

from django.utils import timezone

from agreements.models import Partner
from cxr_site import demo
from cxr_site.tenancy.actors import COMMAND_LINE, Actor
from cxr_site.webhooks import events
from cxr_site.webhooks.services import create_webhook
from reconcile.feeds import arrivals
from reconcile.feeds.models import Feed
from reconcile.feeds.services import create_feed
from reconcile.feeds.sources import Entry


def play(analyst: Actor, today: date) -> None:
    create_webhook(
        by=COMMAND_LINE,
        name="Quality system",
        url="https://quality.invalid/hooks/cxr",
        events=[event for event, _ in events.choices()],
        active=False,
    )
    feed = create_feed(
        by=COMMAND_LINE,
        name="Safety database",
        kind=Feed.Kind.FOLDER,
        partner=Partner.objects.filter(code="PTR-14").first(),
        folder="exports",
        active=False,
    )
    data = (
        "Case Number,Version,Product,Seriousness,Day 0,Date Sent\n"
        f"MAH-26-99001,INITIAL,PRD-1100,Serious,{today - timedelta(2)},{today}\n"
        "MAH-26-99002,INITIAL,PRD-11"
    ).encode()
    entry = Entry("cases-sent.csv", len(data), timezone.now().timestamp())
    arrivals.receive(arrivals.Fetched.of(feed, entry, data))
    demo.work(arrivals.JOB_KIND)
