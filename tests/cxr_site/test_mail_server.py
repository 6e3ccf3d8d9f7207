"""Against a real SMTP server on loopback."""

import socket
from datetime import date

import pytest
from aiosmtpd.controller import Controller
from django.urls import reverse
from django.utils import timezone

from cxr_site import doctor
from cxr_site.jobs import digest, queue
from cxr_site.jobs.models import Job
from cxr_site.logs import JsonFormatter


class Mailboxes:
    def __init__(self):
        self.delivered, self.down_for = [], None

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if self.down_for == len(self.delivered):
            self.down_for = None
            return "421 Try again later"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("analyst"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.delivered += envelope.rcpt_tos
        return "250 OK"


@pytest.fixture
def mailboxes(settings):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(Mailboxes(), hostname="127.0.0.1", port=port, server_hostname="test")
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.CXR_HAS_MAIL_SERVER = "127.0.0.1", port, True
    yield server.handler
    server.stop()


def test_each_member_gets_one_digest_whatever_befalls_the_others(
    mailboxes, owner, analyst, viewer, monkeypatch
):
    assert doctor.checks["Mail"][0]()
    monkeypatch.setattr(digest, "_sources", [lambda: digest.Section("Work waits", ["A line"])])
    mailboxes.down_for = 1
    digest.queue(date(2026, 7, 1))
    queue.work_pending()
    Job.objects.update(not_before=timezone.now())
    queue.work_pending()
    assert sorted(mailboxes.delivered) == [owner.email, viewer.email]
    assert Job.objects.values_list("status", "attempts").get() == ("done", 2)


def test_a_reset_that_cannot_be_mailed_tells_only_the_log(mailboxes, client, tenant, owner, caplog):
    mailboxes.down_for = 0
    for email in owner.email, "nobody@example.com":
        assert client.post(reverse("account_reset_password"), {"email": email}).status_code == 302
    assert any("Try again later" in JsonFormatter().format(each) for each in caplog.records)
