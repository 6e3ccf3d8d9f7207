"""The settings tab, a feed's page with its files, and the alarms on other pages."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from cxr_site.desk.badges import Tone, badge
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, refusals_as_messages, render_page, to
from cxr_site.desk.tables import Column, Filter, Table
from cxr_site.desk.tenant_settings.confirming import confirm
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from reconcile.feeds import alarms, arrivals, services
from reconcile.feeds.forms import FeedForm
from reconcile.feeds.models import Arrival, Feed
from reconcile.models import Cycle

WAITING_SHOWN = 20
_TONES: dict[str, Tone] = {"added": "good", "waiting": "warn", "queued": "busy"}


def _state(feed: Any) -> tuple[str, Tone]:
    if words := " and ".join(alarms.troubles(feed)):
        return f"It {words}", "bad"
    if not feed.active:
        return "Switched off", "plain"
    return ("Working", "good") if feed.polled_at else ("Not looked at yet", "busy")


_FEEDS = (
    Column("Name", "name", sort="name", link=lambda feed: to("settings_feed", feed.pk)),
    Column("Partner", lambda feed: feed.partner or "As its files say"),
    Column("Place", "place", kind="id", minor=True),
    Column("State", lambda feed: _state(feed)[0], html=lambda feed: badge("", *_state(feed))),
    Column("Last new file", "last_file_at", kind="date", minor=True),
)
_ARRIVALS = (
    Column("Arrived", "arrived_at", sort="arrived_at", kind="date"),
    Column("File", "name", sort="name", link=lambda row: row.file_id and to("file", row.file_id)),
    Column(
        "Status",
        lambda row: row.get_status_display(),
        html=lambda row: badge("", row.get_status_display(), _TONES.get(row.status, "plain")),
    ),
    Column("Why", lambda row: " ".join(row.causes), kind="prose"),
)


@role_required(Role.ANALYST)
@require_safe
def feeds(request: TenantRequest) -> HttpResponseBase:
    table = Table("Feeds", _FEEDS, alarms.feeds(), "There are no feeds yet.")
    context = {"table": table, "has_folders": bool(settings.CXR_FEEDS_DIR)}
    return render_tab(request, "feeds/feeds.html", context)


@role_required(Role.ANALYST)
@require_safe
def feed(request: TenantRequest, feed_id: int) -> HttpResponseBase:
    row = get_object_or_404(alarms.feeds(), pk=feed_id)
    by_status = Filter.on("status", "Status", "status", Arrival.Status.choices)
    table = Table("Files", _ARRIVALS, row.arrivals.all(), "No file has come.", [by_status])
    context = {
        "feed": row,
        "troubles": list(alarms.troubles(row)),
        "waiting": row.arrivals.waiting().order_by("pk")[:WAITING_SHOWN],
        "left_out": row.arrivals.filter(status=Arrival.Status.LEFT_OUT).exclude(original=None),
        "table": table,
    }
    return render_page(request, "feeds/feed.html", context)


@role_required(Role.OWNER)
def add(request: TenantRequest, kind: Feed.Kind) -> HttpResponseBase:
    def act(typed: dict[str, Any]) -> str:
        return to("settings_feed", services.create_feed(by=request.actor, kind=kind, **typed).pk)

    return form_page(
        request,
        FeedForm(posted(request), Feed(kind=kind)),
        act,
        title=f"New feed: {kind.label}",
        button="Add the feed",
        back=to("settings_feeds"),
        back_label="Feeds",
    )


@role_required(Role.OWNER)
def change(request: TenantRequest, feed_id: int) -> HttpResponseBase:
    row, back = get_object_or_404(Feed, pk=feed_id), to("settings_feed", feed_id)

    def act(typed: dict[str, Any]) -> str:
        services.change_feed(row, by=request.actor, **typed)
        return back

    return form_page(request, FeedForm(posted(request), row), act, title=f"Change {row}", back=back)


@role_required(Role.OWNER)
def remove(request: TenantRequest, feed_id: int) -> HttpResponseBase:
    return confirm(
        request,
        services.delete_feed,
        get_object_or_404(Feed, pk=feed_id),
        verb="Remove",
        consequence="The files that it has added stay. Its list of what came goes.",
        done="has been removed",
        back="settings_feeds",
    )


@role_required(Role.ANALYST)
@require_POST
def poll(request: TenantRequest, feed_id: int) -> HttpResponseBase:
    with refusals_as_messages(request):
        services.poll_now(get_object_or_404(Feed, pk=feed_id), by=request.actor)
        messages.success(request, "It is being looked at. Reload this page in a moment.")
    return redirect("settings_feed", feed_id)


@role_required(Role.ANALYST)
@require_POST
def take_up(request: TenantRequest, arrival_id: int) -> HttpResponseBase:
    arrival = get_object_or_404(Arrival, pk=arrival_id)
    with refusals_as_messages(request):
        if draft := arrivals.take_up(arrival, by=request.actor):
            return redirect(to("cycle_check", draft.cycle_id) if draft.cycle_id else to("check"))
        messages.success(request, f"{arrival} has been added.")
    return redirect("settings_feed", arrival.feed_id)


@role_required(Role.ANALYST)
def leave_out(request: TenantRequest, arrival_id: int) -> HttpResponseBase:
    arrival = get_object_or_404(Arrival, pk=arrival_id)
    back = to("settings_feed", arrival.feed_id)

    def act(typed: dict[str, Any]) -> str:
        arrivals.leave_out(arrival, by=request.actor, **typed)
        return back

    return form_page(
        request,
        ReasonForm(posted(request)),
        act,
        title=f"Leave out {arrival}?",
        lead=f"Its rows go to no cycle. It is kept for {arrivals.LEFT_OUT_KEPT.days} days.",
        button="Leave it out",
        back=back,
    )


def on_the_home_page(request: HttpRequest) -> dict[str, Any] | None:
    return {"alarms": found} if (found := alarms.alarms()) else None


def beside_a_cycle(request: HttpRequest, cycle: Cycle) -> dict[str, Any] | None:
    its_own = alarms.feeds().filter(Q(partner=None) | Q(partner=cycle.partner_id))
    return None if cycle.frozen or not (found := alarms.alarms(its_own)) else {"alarms": found}
