"""A real SFTP server, worker and beat: `scripts/with-services pytest -m stack`."""

from collections import Counter

from django.conf import settings

from cxr_site.audit import trail
from cxr_site.audit.models import Event
from cxr_site.webhooks.services import create_webhook
from reconcile.feeds.models import Arrival
from reconcile.feeds.services import create_feed
from reconcile.models import Cycle, Job, Run, SourceFile
from tests.reconcile.feeds.kit import JUNE_FILES, SENT, sftp_server
from tests.reconcile.services.kit import BY, partner_on_file
from tests.reconcile.stack import REAL_SERVICES, wait_until
from tests.webhook_receiver import receiving

pytestmark = REAL_SERVICES

HELD = "tests.reconcile.feeds.held_feed"


def of(code, data):
    """With case numbers of its own: the same file for two partners waits for a person."""
    digit = code[-1].encode()
    return data.replace(b"MAH-26-", b"MAH-26-" + digit).replace(b"PTR7", b"PTR" + digit)


def test_a_month_closes_with_nobody_signed_in_and_nothing_lost_or_doubled(stack, folder):
    stack.environment |= {
        "CXR_KEYS_DIR": str(settings.CXR_KEYS_DIR),
        "CXR_PRIVATE_NETWORKS": "127.0.0.1/32",
        "CXR_FEED_POLL_SECONDS": "0.5",
    }
    (stack.folder / "hold").touch()
    doomed = stack.worker(HELD)
    stack.beat()
    with sftp_server(folder) as server, receiving() as receiver:
        events = ["run.finished", "finding.created"]
        _, secret = create_webhook(by=BY, name="QMS", url=receiver.url, events=events)
        for code in "PTR-1", "PTR-2", "PTR-3":
            (folder / code).mkdir()
            for name, data in JUNE_FILES.items():
                (folder / code / name).write_bytes(of(code, data))
        (folder / "PTR-1/sent.csv").write_bytes(of("PTR-1", SENT)[:-20])
        (folder / "PTR-2/sent again.csv").write_bytes(of("PTR-2", SENT))
        one_ack = JUNE_FILES["acks.csv"].split(b"ACK-2")[0]
        (folder / "PTR-3/acks.csv").write_bytes(of("PTR-3", one_ack))
        for code in "PTR-1", "PTR-2", "PTR-3":
            create_feed(
                by=BY, name=code, partner=partner_on_file(code), folder=code, **server.fields
            )

        wait_until((stack.folder / "adding").exists)
        stack.kill(doomed)
        assert SourceFile.objects.count() == 0
        (stack.folder / "hold").unlink()
        stack.worker(HELD)

        wait_until(Arrival.objects.waiting().exists)
        assert not Run.objects.filter(cycle__partner__code="PTR-1").exists()
        (folder / "PTR-1/sent.csv").write_bytes(of("PTR-1", SENT))
        wait_until(lambda: len(receiver.messages(secret)) >= 4)
        told = [(each["type"], each["data"]["run"]) for each in receiver.messages(secret).values()]

    fates = Counter(Arrival.objects.values_list("status", flat=True))
    assert fates == {"added": 12, "repeat": 1, "superseded": 1}
    assert SourceFile.objects.count() == 12
    assert Job.objects.filter(kind="feeds.add", attempts=2, status="done").exists()
    gates = dict(Cycle.objects.values_list("partner__code", "gate"))
    assert gates == {"PTR-1": "PASS", "PTR-2": "PASS", "PTR-3": "BLOCK"}
    runs = dict(Run.objects.values_list("pk", "cycle__partner__code"))
    assert sorted((event, runs[run]) for event, run in told) == [
        ("finding.created", "PTR-3"),
        *(("run.finished", code) for code in sorted(gates)),
    ]
    assert set(Event.objects.values_list("actor_kind", flat=True)) == {"system"}
    assert trail.verify().problems == []
