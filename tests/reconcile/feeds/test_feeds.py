import os
from datetime import UTC, date, datetime, timedelta
from unittest.mock import Mock

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from agreements.contract.procedures import Block
from cxr_site.audit.models import Event
from cxr_site.jobs import queue as jobs
from reconcile.feeds import alarms, arrivals, services, sources
from reconcile.feeds.models import Arrival, Feed
from reconcile.models import Cycle, DraftFile, Original, SourceFile
from reconcile.services.intake.drafts import add_draft
from reconcile.services.intake.files import withdraw_file
from reconcile.services.runs import gate
from reconcile.signoff import readiness
from tests.builders import ack, tx
from tests.reconcile.feeds.kit import JUNE_FILES, PASSWORD, SENT, TITLE, sftp_server
from tests.reconcile.services.kit import BY, listing, pack_bytes, partner_on_file, reconcile

UNTITLED = SENT.removeprefix(TITLE)
FIRST_ROW = SENT[: SENT.index(b"TX-2")]
WRITTEN = datetime(2026, 7, 5, tzinfo=UTC).timestamp()


def new_feed(first_cycle_start=None, **fields):
    partner = partner_on_file(first_cycle_start=first_cycle_start)
    usual = {"name": "Exports", "kind": "folder", "partner": partner}
    return services.create_feed(by=BY, **usual | fields)


def put(folder, name, data, at=WRITTEN):
    (folder / name).write_bytes(data)
    os.utime(folder / name, (at, at))


def outcomes():
    return list(Arrival.objects.order_by("pk").values_list("name", "status"))


def standing():
    return list(SourceFile.objects.filter(withdrawn_at=None).values_list("rows", flat=True))


def test_a_month_s_files_run_its_cycle_and_one_that_waits_withholds_its_pass(folder, poll):
    new_feed()
    for name, data in JUNE_FILES.items():
        put(folder, name, data)
    poll(1)
    assert outcomes() == []
    poll(1)

    assert list(Arrival.objects.values_list("status", "causes")) == [("added", [])] * 4
    assert (Cycle.objects.get().gate, Original.objects.count()) == ("PASS", 4)
    assert (alarms.alarms(), readiness.obstacles(Cycle.objects.get())) == ([], [])

    put(folder, "late.csv", UNTITLED.replace(b"MAH-26-2", b"MAH-26-3"))
    poll()
    held = Cycle.objects.get()
    assert "1 file that a feed has brought" in readiness.obstacles(held)[0]
    assert (held.gate, "a feed has brought" in gate.why_withheld(held)) == ("", True)
    arrivals.leave_out(Arrival.objects.waiting().get(), by=BY, reason="A test export")
    assert Cycle.objects.get().gate == "PASS"


@pytest.mark.parametrize(
    ("data", "june"),
    [
        (UNTITLED.replace(b"2026-06", b"2026-07"), ""),
        (UNTITLED.replace(b"2026-06", b"2026-08"), "PASS"),
        (b"%PDF-1.4 cut short", ""),
    ],
)
def test_a_waiting_file_withholds_the_passes_that_it_could_bear_on(folder, poll, data, june):
    new_feed()
    reconcile(tx(), ack())
    put(folder, "sent.csv", data)
    poll()
    assert (outcomes(), Cycle.objects.get().gate) == ([("sent.csv", "waiting")], june)


def test_a_file_that_cannot_be_fetched_withholds_a_pass(folder, poll, monkeypatch):
    feed = new_feed(partner=None)
    reconcile(tx(), ack())
    put(folder, "sent.csv", SENT)
    monkeypatch.setattr(sources._Folder, "read", Mock(side_effect=sources.SourceError("No")))
    poll()
    assert Cycle.objects.get().gate == ""
    assert "could not fetch" in readiness.obstacles(Cycle.objects.get())[0]
    services.change_feed(feed, by=BY, active=False)
    assert Cycle.objects.get().gate == "PASS"


def test_a_person_is_asked_once_about_headings_and_each_time_about_rows(folder, poll):
    def acks(month, *cases):
        rows = "".join(f"{case},INITIAL,2026-{month}-10,Accepted\n" for case in cases)
        title = f"Period: 2026-{month}-01 to 2026-{month}-30\nCase Number,Version,Ack Date,Status"
        put(folder, f"{month}.csv", f"{title}\n{rows}".encode())
        poll()
        return Arrival.objects.first()

    new_feed()
    first = acks("04", "A-1")
    assert "no product column" in first.causes[0]
    add_draft(arrivals.take_up(first, by=BY), by=BY)
    assert acks("05", "A-2").status == "added"
    (cause,) = acks("06", "A-3", "A-3").causes
    assert "repeats the case" in cause


def test_the_same_file_is_added_once_and_stays_withdrawn(folder, poll):
    new_feed()
    put(folder, "sent.csv", SENT)
    poll()
    withdraw_file(SourceFile.objects.get(), by=BY, reason="Wrong export")
    put(folder, "sent.csv", SENT, WRITTEN + 60)
    put(folder, "copy.csv", SENT)
    poll()
    assert (outcomes(), standing()) == ([("sent.csv", "added"), ("copy.csv", "repeat")], [])


def test_a_file_is_left_alone_while_it_changes_or_has_a_temporary_name(folder, poll, settings):
    new_feed()
    put(folder, "acks.csv.part", JUNE_FILES["acks.csv"])
    for length in 40, 80, len(SENT):
        put(folder, "sent.csv", SENT[:length])
        poll(1)
    settings.CXR_FEED_POLL_SECONDS = 60
    poll(1)
    assert outcomes() == []


@pytest.mark.parametrize(
    ("part", "fate"), [(SENT[:-2], "superseded"), (b"", "superseded"), (FIRST_ROW, "added")]
)
def test_the_rest_of_a_stalled_file_takes_its_place(folder, poll, part, fate):
    new_feed()
    for data in part, SENT:
        put(folder, "sent.csv", data)
        poll()
    assert (outcomes(), standing()) == ([("sent.csv", fate), ("sent.csv", "added")], [2])


def test_a_marker_counts_only_if_it_is_no_older_than_its_file(folder, poll):
    new_feed(completion="marker")
    put(folder, "sent.csv", SENT.rstrip())
    put(folder, "sent.csv.done", b"", WRITTEN - 60)
    poll()
    assert outcomes() == []
    put(folder, "sent.csv.done", b"")
    poll()
    assert outcomes() == [("sent.csv", "added")]


def test_a_doubtful_file_waits_with_its_cause(folder, poll):
    new_feed(first_cycle_start=date(2026, 6, 1))
    partner_on_file("PTR-8")
    doubtful = {
        "No title states": UNTITLED,
        "cut short": SENT[:-2],
        "It has no rows": SENT[: SENT.index(b"TX-1")],
        "31 February": SENT.replace(b"2026-06-20", b"31 February"),
        "Which product": SENT.replace(b"PRD-1", b"Zelvora"),
        "It names PTR-8": TITLE + listing(Block.OUTBOUND, [tx()], more={"Partner": ["PTR-8"]}),
        "says that it runs to": SENT.replace(b"06-30", b"07-31"),
        "It is a pack": pack_bytes(tx()),
        "before PTR-7's first cycle": SENT.replace(b"2026-", b"2025-"),
    }
    for at, data in enumerate(doubtful.values()):
        put(folder, f"{at}.csv", data)
    doubtful["last day was over"] = SENT
    put(folder, "early.csv", SENT, datetime(2026, 6, 30, 9, tzinfo=UTC).timestamp())
    poll()

    waiting = Arrival.objects.waiting().order_by("name")
    for cause, arrival in zip(doubtful, waiting, strict=True):
        assert cause in " ".join(arrival.causes)
    assert (standing(), Cycle.objects.count()) == ([], 0)


def test_a_partner_s_feed_cannot_supply_our_own_records(folder, poll):
    new_feed(whose="partner")
    put(folder, "log.csv", JUNE_FILES["log.csv"])
    poll()
    assert standing() == []
    assert "our own records" in " ".join(Arrival.objects.get().causes)


def test_a_correction_and_a_file_that_is_too_large_wait(folder, poll, settings):
    new_feed()
    settings.CXR_MAX_UPLOAD_BYTES = 1000
    put(folder, "a.csv", SENT)
    put(folder, "b.csv", SENT.replace(b"2026-06-20", b"2026-06-21"))
    put(folder, "c.csv", SENT * 10)
    poll()
    assert outcomes() == [("a.csv", "added"), ("b.csv", "waiting"), ("c.csv", "waiting")]


def test_a_person_takes_back_leaving_a_file_out_and_adds_it(folder, poll, client_for, analyst):
    feed, client = new_feed(), client_for(analyst)
    put(folder, "sent.csv", UNTITLED)
    poll()
    pk = Arrival.objects.get().pk
    assert "The feed Exports has 1 file waiting" in client.get("/").text
    assert "No title states" in client.get(reverse("settings_feed", args=[feed.pk])).text
    with pytest.raises(ValidationError, match="files that wait"):
        services.delete_feed(feed, by=BY)
    client.post(reverse("arrival_leave_out", args=[pk]), {"reason": "A mistake"})
    assert alarms.alarms() == []

    for _ in range(2):
        check = client.post(reverse("arrival_take_up", args=[pk])).url
    client.post(check, {"file": DraftFile.objects.get().pk})
    assert (outcomes(), standing(), Original.objects.count()) == ([("sent.csv", "added")], [2], 1)


def test_a_file_that_was_left_out_is_deleted_after_a_month(folder, poll):
    new_feed()
    put(folder, "sent.csv", UNTITLED)
    poll()
    arrivals.leave_out(Arrival.objects.get(), by=BY, reason="Not a listing")
    for days, kept in (29, 1), (31, 0):
        Arrival.objects.update(settled_at=timezone.now() - timedelta(days))
        arrivals.forget_left_out()
        assert Original.objects.count() == kept


def test_failure_silence_and_a_stopped_schedule_are_alarms(folder, poll, client_for, viewer):
    new_feed(folder="june")
    poll()
    assert alarms.section().lines == ["The feed Exports is failing."]
    assert "The feed Exports is failing" in client_for(viewer).get("/").text
    (folder / "june").mkdir()
    poll(1)
    assert alarms.section() is None

    Feed.objects.update(created_at=timezone.now() - timedelta(36))
    assert alarms.section().lines == ["The feed Exports has brought no new file for 36 days."]
    Feed.objects.update(next_poll_at=timezone.now() - timedelta(hours=2))
    assert "has not been looked at" in alarms.section().lines[0]
    logged = Event.objects.filter(action__in=["feed.failed", "feed.recovered"])
    assert (logged.count(), Cycle.objects.count()) == (2, 0)


def test_a_feed_reads_only_within_its_tenant_s_folder(folder, poll, settings):
    (others := folder.parent / "other").mkdir()
    put(others, "sent.csv", SENT)
    (folder / "door").symlink_to(others)
    (folder / "sent.csv").symlink_to(others / "sent.csv")
    feed = new_feed()
    for path in "../other", str(others), "door":
        with pytest.raises(ValidationError, match="leads out"):
            services.change_feed(feed, by=BY, folder=path)
    poll()
    assert outcomes() == []
    settings.CXR_FEEDS_DIR = ""
    poll(1)
    assert "CXR_FEEDS_DIR" in Feed.objects.get().error


def test_an_sftp_server_must_be_allowed_and_show_the_pinned_key(folder, poll, settings):
    put(folder, "sent.csv", SENT)
    (folder / "archive").mkdir()
    with sftp_server(folder) as server:
        key = server.fields["host_key"]
        feed = new_feed(**server.fields | {"host_key": "SHA256:" + "A" * 43})
        poll(1)
        assert (key in Feed.objects.get().error, server.passwords) == (True, [])
        with pytest.raises(ValidationError, match="Give it again"):
            services.change_feed(feed, by=BY, host_key=key)
        services.change_feed(feed, by=BY, host_key=key, secret="wrong")
        poll(1)
        assert "refused the user" in Feed.objects.get().error

        services.change_feed(feed, by=BY, secret=server.private_key)
        poll()
        assert (outcomes(), Feed.objects.get().error) == ([("sent.csv", "added")], "")
        settings.CXR_PRIVATE_NETWORKS = []
        poll(1)
        assert "private address" in Feed.objects.get().error


def test_an_owner_sets_one_up_at_the_desk_and_no_page_has_its_secret(client_for, owner):
    client = client_for(owner)
    typed = {"name": "Exports", "whose": "ours", "host": "sftp.test", "port": 22, "pattern": "*"}
    typed |= {"username": "cxr", "secret": PASSWORD, "completion": "still", "silent_after_days": 9}
    refused = client.post(reverse("settings_feed_sftp"), typed | {"host_key": "MD5:00"})
    assert list(refused.context["form"].errors) == ["host_key"]
    assert "s password" not in refused.text

    typed["host_key"] = "SHA256:" + "A" * 43
    client.post(reverse("settings_feed_sftp"), typed)
    change = reverse("settings_feed_change", args=[Feed.objects.get().pk])
    client.post(change, typed | {"secret": "", "name": "Renamed"})
    assert str(Feed.objects.get()) == "Renamed"
    assert "s password" not in str(
        [*Event.objects.values(), bytes(Feed.objects.get().encrypted_secret)]
    )


def test_a_program_sets_up_a_feed_and_settles_a_waiting_file(folder, api_for):
    api, partner = api_for("owner"), partner_on_file()
    body = {"name": "Exports", "kind": "folder", "partner": partner.pk}
    url = f"/api/v1/feeds/{api.post('/api/v1/feeds/', body, 'json').json()['id']}/"
    put(folder, "sent.csv", UNTITLED)
    for _ in range(2):
        api.post(f"{url}poll/")
        jobs.work_pending()
    assert api.get(url).json()["alarms"] == ["has 1 file waiting for a person"]

    (waiting,) = api.get("/api/v1/arrivals/?status=waiting").json()["results"]
    assert api.get(f"/api/v1/arrivals/{waiting['id']}/download/").getvalue() == UNTITLED
    with (folder / "sent.csv").open("rb") as file:
        api.post("/api/v1/files/", {"file": file, "partner": partner.pk})
    assert (api.get(url).json()["alarms"], api.delete(url).status_code) == ([], 204)
