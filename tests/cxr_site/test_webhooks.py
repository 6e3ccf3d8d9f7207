"""Names go to a stubbed resolver, and nothing is connected to but the test's own receiver."""

import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from cxr_site import outbound
from cxr_site.audit.models import Event
from cxr_site.jobs import queue as jobs
from cxr_site.jobs.models import Job
from cxr_site.webhooks import deliveries, events, sending, services
from cxr_site.webhooks.models import Delivery, Webhook
from tests.conftest import SYSTEM
from tests.webhook_receiver import LOOPBACK, receiving


@pytest.fixture(autouse=True)
def resolver(monkeypatch, settings):
    """Each look-up takes the next of these answers, and the last is repeated."""
    answers = [["127.0.0.1"]]
    monkeypatch.setattr(
        outbound, "_resolve", lambda host: answers.pop(0) if len(answers) > 1 else answers[0]
    )
    settings.CXR_PRIVATE_NETWORKS = LOOPBACK
    return answers


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


def hook(receiver, scheme="http", host="hooks.test"):
    url = f"{scheme}://{host}:{receiver.server_port}/hook?a=1"
    return services.create_webhook(by=SYSTEM, name="QMS", url=url, events=["run.finished"])


def deliver():
    events.emit("run.finished", run=7)
    jobs.work_pending()
    return Delivery.objects.first()


def try_again(delivery):
    Job.objects.update(not_before=timezone.now())
    jobs.work_pending()
    delivery.refresh_from_db()


def test_the_signature_is_that_of_the_convention_s_own_example():
    signed = sending.signature(
        "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
        "msg_p5jXN8AQM9LWM0D4loKWxJek",
        1614265330,
        '{"test": 2432232314}',
    )
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_message_is_signed_and_goes_only_to_those_who_asked(tenant, receiver):
    webhook, secret = hook(receiver)
    events.emit("cycle.signed", cycle=1)
    delivery = deliver()

    (message,) = receiver.messages(secret).values()
    assert (message["type"], message["data"]) == ("run.finished", {"tenant": "acme", "run": 7})
    path, headers, _ = receiver.requests[0]
    assert (path, headers["Host"]) == ("/hook?a=1", f"hooks.test:{receiver.server_port}")
    assert (delivery.status, Delivery.objects.count()) == ("delivered", 1)
    assert secret.encode() not in bytes(webhook.secret)
    assert secret not in str(list(Event.objects.values()))


def test_a_failure_is_tried_again_ever_later_under_one_id_and_then_reported(tenant, receiver):
    _, secret = hook(receiver)
    receiver.answers += [500] * 10
    delivery, waits = deliver(), []
    assert (jobs.work_pending(), deliveries.section()) == (0, None)
    while delivery.status == "pending":
        waits.append(round((delivery.next_attempt_at - timezone.now()) / timedelta(minutes=1)))
        try_again(delivery)

    assert waits == [1, 5, 30, 120, 300, 600, 840, 1200, 1440]
    assert (delivery.status, len(delivery.attempts)) == ("failed", 10)
    assert deliveries.section().headline == "1 webhook failed"
    try_again(services.send_again(delivery, by=SYSTEM))
    assert (delivery.status, list(receiver.messages(secret))) == ("delivered", [str(delivery)])


def test_a_redirect_is_not_followed_and_gone_switches_the_webhook_off(tenant, receiver):
    hook(receiver)
    receiver.answers += [307, 410]
    delivery = deliver()
    assert (delivery.status, len(receiver.requests)) == ("pending", 1)
    try_again(delivery)
    assert (delivery.status, Webhook.objects.get().active) == ("failed", False)


def test_a_replaced_secret_signs_for_one_more_day(tenant, receiver):
    webhook, old = hook(receiver)
    new = services.replace_secret(webhook, by=SYSTEM)
    deliver()
    Webhook.objects.update(secret_made_at=timezone.now() - timedelta(hours=25))
    deliver()
    assert (len(receiver.messages(old)), len(receiver.messages(new))) == (1, 2)


@pytest.mark.parametrize(
    "addresses",
    [
        *([each] for each in ("127.0.0.2", "10.1.2.3", "169.254.7.7", "100.64.0.9", "0.0.0.0")),
        *([each] for each in ("224.0.0.9", "::1", "fd12::9", "fe80::9", "fec0::9", "::10.1.2.3")),
        *([each] for each in ("::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::1")),
        ["127.0.0.1", "192.168.7.7"],
    ],
    ids=" ".join,
)
def test_a_name_with_any_private_address_is_refused(resolver, addresses):
    resolver[0] = addresses
    with pytest.raises(outbound.UnreachableError, match="private address"):
        outbound.checked_addresses("hooks.test")


def test_a_public_address_needs_https_and_an_allowed_network_does_not(resolver, settings):
    settings.CXR_PRIVATE_NETWORKS = [ip_network("10.1.0.0/16")]
    resolver[:] = [["10.1.2.3"], ["11.22.33.44"]]
    assert outbound.checked_addresses("inside.test", in_clear=True)
    assert outbound.checked_addresses("outside.test")
    with pytest.raises(outbound.UnreachableError, match="needs https"):
        outbound.checked_addresses("outside.test", in_clear=True)


def test_nothing_is_sent_to_loopback_unless_the_operator_allows_it(tenant, receiver, settings):
    settings.CXR_PRIVATE_NETWORKS = []
    with pytest.raises(ValidationError, match="private address"):
        hook(receiver, host="127.0.0.1")
    hook(receiver)
    assert "private address" in deliver().outcome
    assert receiver.requests == []


def test_the_address_that_was_checked_is_the_one_connected_to(tenant, receiver, resolver):
    resolver[:] = [["127.0.0.1"], [], []]
    hook(receiver)
    assert deliver().status == "delivered"
    assert resolver == [[], []]


def test_a_certificate_must_be_trusted_and_be_for_the_name(tenant, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=hooks.test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("hooks.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, form = tmp_path / "own.pem", serialization.Encoding.PEM
    private = key.private_bytes(
        form, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    pem.write_bytes(certificate.public_bytes(form) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)

    with receiving(tls) as receiver:
        hook(receiver, "https")
        assert "certificate of hooks.test was refused" in deliver().outcome
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert deliver().status == "delivered"
        hook(receiver, "https", host="other.test")
        assert "certificate of other.test was refused" in deliver().outcome


def test_an_answer_that_never_ends_is_cut_off(monkeypatch):
    monkeypatch.setattr(sending, "DEADLINE_SECONDS", 0.05)
    monkeypatch.setattr(outbound, "TIMEOUT_SECONDS", None)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://hooks.test:{mute.getsockname()[1]}/"
        with pytest.raises(outbound.UnreachableError, match="no answer"):
            sending.post(url, "msg_1", "{}", [])


@pytest.mark.parametrize(
    "url", ["ftp://a.test/", "https://u:p@a.test/", "https://a.test:x/", "https://a.test/a b", "a"]
)
def test_a_malformed_address_is_refused(tenant, url):
    with pytest.raises(ValidationError) as refusal:
        services.create_webhook(by=SYSTEM, name="QMS", url=url, events=["run.finished"])
    assert list(refusal.value.error_dict) == ["url"]


def test_an_owner_adds_and_tests_one_at_the_desk(client_for, owner, receiver):
    client, typed = client_for(owner), {"name": "QMS", "url": receiver.url}
    page = client.post(reverse("settings_webhooks"), typed | {"events": ["cycle.signed"]})
    secret, pk = page.context["secret"], Webhook.objects.get().pk
    client.post(reverse("settings_webhook_test", args=[pk]))
    jobs.work_pending()

    log = client.get(reverse("settings_webhook", args=[pk])).text
    assert [each["type"] for each in receiver.messages(secret).values()] == ["webhook.tested"]
    assert ("It answered 204." in log, secret in page.text, secret in log) == (True, True, False)


def test_the_api_shows_a_secret_once_and_the_log_to_owners(api_for, receiver):
    api, body = api_for("owner"), {"name": "QMS", "url": receiver.url, "events": ["run.finished"]}
    assert api.post("/api/v1/webhooks/", body | {"events": ["x"]}, "json").status_code == 400
    made = api.post("/api/v1/webhooks/", body, "json").json()
    deliver()

    (logged,) = api.get(f"/api/v1/deliveries/?webhook={made['id']}").json()["results"]
    assert list(receiver.messages(made["secret"])) == [logged["message_id"]]
    assert "secret" not in api.get(f"/api/v1/webhooks/{made['id']}/").json()
    assert api_for("analyst").get("/api/v1/deliveries/").status_code == 403
