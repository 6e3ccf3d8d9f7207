"""Why a file may not be added with nobody looking."""

from collections.abc import Iterator
from datetime import date
from pathlib import PurePath

from django.db.models import Min
from django.utils import timezone

from agreements.contract.procedures import BLOCK_NAMES, Block
from cxr_site.desk.wording import day, listed, period
from cxr_site.tenancy.scope import current_tenant
from reconcile.feeds.models import Arrival, Feed
from reconcile.models import FileShare
from reconcile.services.intake.forecasts import foretell
from reconcile.services.intake.previews import Preview, named_partner
from reconcile.services.intake.questions import questions_about
from reconcile.services.intake.replies import layouts_of

# Any other kind of file cannot be opened if it is cut short.
_LINE_BY_LINE = (".csv", ".tsv", ".txt", ".tab", ".dat", "")


def causes_to_wait(arrival: Arrival, preview: Preview) -> list[str]:
    causes = [*_of_completeness(arrival, preview), *_of_reading(preview)]
    if not preview.errors:
        causes += _of_origin(arrival.feed, preview)
        causes += _of_cover(arrival, preview)
        causes += _of_new_cycles(preview)
        causes += [ask.text for ask in questions_about([preview], foretell([preview]))]
    return list(dict.fromkeys(causes))


def first_day_in(preview: Preview) -> date | None:
    """Of its titles and rows. None if a table that it has gives no day."""
    firsts = [
        min([*(each.period or ()), *(entry.row.date for entry in each.entries)], default=None)
        for each in preview.listings
        if each.block or each.errors
    ]
    return None if None in firsts else min(filter(None, firsts), default=None)


def _of_completeness(arrival: Arrival, preview: Preview) -> Iterator[str]:
    is_vouched_for = arrival.feed.completion != Feed.Completion.STILL
    is_text = PurePath(arrival.name).suffix.lower() in _LINE_BY_LINE
    ends_a_line = preview.upload.data.rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
    if is_text and not (ends_a_line or is_vouched_for):
        yield "Its last line has no end, so it may have been cut short."
    if not preview.errors and not any(listing.entries for listing in preview.listings):
        yield "It has no rows. Only a person can say that there were no cases."


def _of_reading(preview: Preview) -> Iterator[str]:
    """A warning about the headings is put to a person once, not with every month's file."""
    own = [problem for listing in preview.listings for problem in listing.problems]
    usual = {each.plain() for each in own if each.is_of_headings} if _is_known(preview) else ()
    return (str(problem) for problem in preview.problems if problem not in usual)


def _is_known(preview: Preview) -> bool:
    """Whether a file with these headings has been added as this one would be."""
    blocks = {listing.block for listing in preview.listings if listing.block}
    partner_id = preview.partner and preview.partner.pk
    layouts = layouts_of(preview.shape)
    return any((each["partner"], set(each["blocks"])) == (partner_id, blocks) for each in layouts)


def _of_origin(feed: Feed, preview: Preview) -> Iterator[str]:
    named = {*preview.parts, named_partner(preview.listings)} - {None, feed.partner}
    if feed.partner and named:
        yield f"It names {listed(sorted(map(str, named)))}, but the feed is for {feed.partner}."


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
        elif any(each.complete and each.end == written for each in preview.placements):
            yield f"It was written on {day(written)}, before the cycle's last day was over."
    if any(share.unplaced for share in shares):
        yield from preview.unplaced or ["Some of its rows would be in no cycle."]


def _of_new_cycles(preview: Preview) -> Iterator[str]:
    """An old export, or a wrong year in a title, must not start a partner's history."""
    for cycle in (each.cycle for each in preview.placements if each.cycle.pk is None):
        partner = cycle.partner
        starts = [partner.first_cycle_start, partner.cycles.aggregate(on=Min("start"))["on"]]
        if cycle.end < min(filter(None, starts), default=cycle.end):
            yield f"It would open {period(cycle.start, cycle.end)}, before {partner}'s first cycle."


def _names(blocks: set[Block]) -> str:
    return listed(sorted(BLOCK_NAMES[block].lower() for block in blocks))
