"""Why a file may not be added with nobody looking."""

from collections.abc import Iterator
from pathlib import PurePath

from django.utils import timezone

from agreements.contract.procedures import BLOCK_NAMES, Block
from cxr_site.desk.wording import day, listed
from cxr_site.tenancy.scope import current_tenant
from reconcile.feeds.models import Arrival, Feed
from reconcile.models import FileShare
from reconcile.services.intake.forecasts import foretell
from reconcile.services.intake.previews import THEIRS, Preview, named_partner
from reconcile.services.intake.questions import questions_about

# Any other kind of file cannot be opened if it is cut short.
_LINE_BY_LINE = (".csv", ".tsv", ".txt", ".tab", ".dat", "")


def causes_to_wait(arrival: Arrival, preview: Preview) -> list[str]:
    causes = [*_of_completeness(arrival, preview), *map(str, preview.problems)]
    if not preview.errors:
        causes += _of_origin(arrival.feed, preview)
        causes += _of_cover(arrival, preview)
        causes += [ask.text for ask in questions_about([preview], foretell([preview]))]
    return list(dict.fromkeys(causes))


def _of_completeness(arrival: Arrival, preview: Preview) -> Iterator[str]:
    is_vouched_for = arrival.feed.completion != Feed.Completion.STILL
    is_text = PurePath(arrival.name).suffix.lower() in _LINE_BY_LINE
    ends_a_line = preview.upload.data.rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
    if is_text and not (ends_a_line or is_vouched_for):
        yield "Its last line has no end, so it may have been cut short."
    if not preview.errors and not any(listing.entries for listing in preview.listings):
        yield "It has no rows. Only a person can say that there were no cases."


def _of_origin(feed: Feed, preview: Preview) -> Iterator[str]:
    named = {*preview.parts, named_partner(preview.listings)} - {None, feed.partner}
    if feed.partner and named:
        yield f"It names {listed(sorted(map(str, named)))}, but the feed is for {feed.partner}."
    blocks = {listing.block for listing in preview.listings if listing.block}
    if feed.whose == Feed.Whose.PARTNER and (ours := blocks - set(THEIRS)):
        yield f"It reads as our own records ({_names(ours)}), but the feed brings the partner's."


def _of_cover(arrival: Arrival, preview: Preview) -> Iterator[str]:
    shares = [share for share in preview.plan.shares if share.partner]
    if untitled := {Block(s.block) for s in shares if s.basis != FileShare.Basis.TITLE}:
        yield f"No title states days that its rows bear out ({_names(untitled)})."
    elif ends := [share.covers_to for share in shares if share.covers_to]:
        written = timezone.localdate(
            arrival.written_at or arrival.arrived_at, current_tenant().zone
        )
        if written < max(ends):
            yield f"It was written on {day(written)}, but says that it runs to {day(max(ends))}."
    if any(share.unplaced for share in shares):
        yield from preview.unplaced or ["Some of its rows would be in no cycle."]


def _names(blocks: set[Block]) -> str:
    return listed(sorted(BLOCK_NAMES[block].lower() for block in blocks))
