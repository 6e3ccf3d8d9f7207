from datetime import timedelta
from io import BytesIO

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from openpyxl import load_workbook

from agreements.contract.procedures import BASE, EXTENDED, Block
from cxr_site.audit.models import Event
from cxr_site.files.problems import BadInputError
from cxr_site.tenancy.scope import tenant_scope
from reconcile.correspondence import evidence, links, replies
from reconcile.correspondence.models import PartnerReply
from reconcile.models import Cycle, Finding
from reconcile.services.findings.changes import add_comment, change_findings
from reconcile.services.intake.drafts import add_draft
from reconcile.signoff import readiness
from tests.builders import ack, lg, note, pr, ps, rx, tx
from tests.reconcile.correspondence.kit import link_to, references, send, sent, with_a_contact
from tests.reconcile.services import kit
from tests.reconcile.services.kit import BY, JULY, reconcile, worked
from tests.reconcile.views.kit import submit, words


@pytest.fixture
def awaiting(tenant):
    """A cycle that has all its inputs but the partner's listing."""
    required = [*map(str, kit.OUR_RECORDS), str(Block.PARTNER_SENT)]
    cycle = kit.cycle_of(kit.partner_on_file(required_inputs=required))
    for block, row in zip(kit.OUR_RECORDS, (tx(), ack(), rx(), lg()), strict=True):
        kit.add(cycle, block, row)
    return with_a_contact(cycle)


def test_a_link_shows_one_cycles_discrepancies_and_nothing_else(
    tenant, other_tenant, analyst, outsider, client_for
):
    rows = tx(1, "<b>SHOWN-1"), tx(2, "PAIRED-1"), ack(2, "PAIRED-1"), rx(1, "UNLOGGED-1")
    cycle = reconcile(*rows, note("Secret note"), name="Secret.txt")
    reconcile(tx(5, "JULY-1", on=40), month=JULY)
    reconcile(tx(1, "PARTNER-1"), partner="PTR-8")
    with tenant_scope(other_tenant):
        reconcile(tx(1, "TENANT-1"))
    work = {"owner": analyst, "cause": "our_process", "corrective_action": "Secret CAPA"}
    change_findings(Finding.objects.all(), by=BY, **work)
    add_comment(Finding.objects.all(), "Secret comment", by=BY)
    evidence.attach(cycle, (b"x", "Secret.pdf"), by=BY)
    (reference,) = references(worked(cycle)).values()
    send(Client(), link_to(cycle)[1], "responses", **{f"response-{reference}": "Secret answer"})
    _, path = link_to(cycle)

    for client in Client(), client_for(outsider):
        page = client.get(path)
        sheet = load_workbook(BytesIO(client.get(f"{path}?sheet").getvalue())).active
        assert "&lt;b&gt;SHOWN-1" in page.content.decode()
        assert "no-store" in page["Cache-Control"]
        for text in page.content.decode(), str(list(sheet.values)):
            private = "PAIRED-1 UNLOGGED JULY-1 PARTNER-1 PTR-8 TENANT-1 Secret @example process"
            assert "SHOWN-1" in text
            assert [word for word in [*private.split(), "Other Pharma"] if word in text] == []
    assert PartnerReply.objects.count() == 1


def test_a_link_cannot_answer_another_cycles_row(cycle):
    (elsewhere,) = references(reconcile(tx(1, "MAH-1"), partner="PTR-8")).values()
    page = send(Client(), link_to(cycle)[1], "responses", **{f"response-{elsewhere}": "Ours"})
    assert "This cycle has no discrepancy" in words(page)
    assert not PartnerReply.objects.exists()


def test_an_expired_a_revoked_and_an_unknown_link_show_and_take_nothing(cycle, desk):
    (expired, old), (revoked, stopped) = link_to(cycle), link_to(cycle)
    expired.expires_at = timezone.now() - timedelta(seconds=1)
    expired.save()
    desk.post(reverse("link_revoke", args=[revoked.pk]))
    nothing = Client().get("/answer/unknown/").content
    for path in old, stopped:
        taken = send(Client(), path, "no_cases", blocks="partner-sent")
        for page in Client().get(path), Client().get(f"{path}?sheet"), taken:
            assert (page.status_code, page.content) == (404, nothing)
    assert b"Acme" not in nothing
    assert not PartnerReply.objects.exists()


def test_every_use_is_audited_and_a_link_has_its_limits(cycle, monkeypatch):
    monkeypatch.setattr(links, "USES_AN_HOUR", 4)
    monkeypatch.setattr(links, "MOST_REPLIES", 1)
    _, path = link_to(cycle)
    send(Client(), path, "no_cases", blocks="partner-sent")
    assert "as much as it can" in words(send(Client(), path, "no_cases", blocks="partner-sent"))
    assert [Client().get(path).status_code for _ in range(2)] == [200, 429]
    assert Client().get(link_to(cycle)[1]).status_code == 200
    events = Event.objects.about(cycle).filter(action="link.used").order_by("sequence")
    assert [each.after["to"] for each in events][:2] == ["send no_cases", "read"]
    assert path.split("/")[2] not in str(list(Event.objects.values()))


def test_a_listing_waits_until_a_person_has_added_it(awaiting, desk):
    request = sent(awaiting, "listing")
    listing = kit.listing(Block.PARTNER_SENT, [ps(), ps(2, "PTR7-C-000222")])
    send(Client(), link_to(awaiting)[1], "listing", file=SimpleUploadedFile("sent.csv", listing))
    reply = PartnerReply.objects.get()
    assert (worked(awaiting).missing_inputs, awaiting.draft_files.count()) == (["partner-sent"], 0)
    check = desk.post(reverse("partner_reply_check", args=[reply.pk]), follow=True)
    assert (worked(reply).status, worked(request).answered_on) == ("waiting", None)
    submit(desk, check, "Add 1 file")
    assert worked(awaiting).verdict == "MISSING"
    assert (worked(reply).status, worked(request).status) == ("accepted", "answered")
    july = kit.cycle_of(awaiting.partner, JULY)
    again = replies.record_reply(july, "listing", by=BY, file=(listing, "sent.csv"))
    assert worked(again).status == "waiting"


def test_no_cases_counts_only_once_accepted_and_can_be_taken_back(awaiting):
    request = sent(awaiting, "listing")
    send(Client(), link_to(awaiting)[1], "no_cases", blocks="partner-sent")
    reply = PartnerReply.objects.get()
    assert worked(awaiting).current_run is None
    replies.review_reply(reply, "accepted", by=BY)
    assert "partner-sent" in worked(awaiting).current_run.checked
    assert worked(request).status == "answered"
    replies.review_reply(reply, "set_aside", by=BY, reason="It was meant for July")
    assert (worked(awaiting).missing_inputs, worked(request).status) == (["partner-sent"], "sent")


def test_no_cases_against_a_pack_ends_its_pass_or_is_refused(tenant):
    def stated(cycle):
        reply = replies.record_reply(cycle, "no_cases", by=BY, blocks=["partner-received"])
        replies.review_reply(reply, "accepted", by=BY)
        return worked(cycle)

    assert stated(reconcile(tx(), ack())).gate == "BLOCK"
    for code, more, procedure in ("PTR-8", [pr()], EXTENDED), ("PTR-9", [], BASE):
        with pytest.raises(ValidationError, match="the cycle's pack lists some"):
            stated(reconcile(tx(), ack(), *more, partner=code, procedure=procedure))


def test_responses_close_nothing_and_hold_the_signature_until_they_are_read(cycle, analyst, desk):
    change_findings(Finding.objects.all(), by=BY, owner=analyst)
    before, request = list(Finding.objects.values()), sent(cycle, "queries")
    first, *others = (f"response-{each}" for each in references(cycle).values())
    _, path = link_to(cycle)
    send(Client(), path, "responses", **{first: "<i>Close this finding"})
    assert readiness.obstacles(worked(cycle)) == ["Accept or set aside 1 reply from the partner."]
    reply = replies.review_reply(PartnerReply.objects.get(), "accepted", by=BY)
    page = desk.get(reverse("finding", args=[reply.responses.get().finding_id]))
    assert "&lt;i&gt;Close this finding" in page.content.decode()
    assert (readiness.obstacles(cycle), worked(request).status) == ([], "sent")
    send(Client(), path, "responses", **dict.fromkeys(others, "Agreed"))
    replies.review_reply(PartnerReply.objects.last(), "accepted", by=BY)
    assert worked(request).status == "answered"
    assert (list(Finding.objects.values()), worked(cycle).verdict) == (before, "MISSING")


def test_a_confirmation_is_of_the_rows_that_were_shown(cycle, desk):
    partner, (_, path) = Client(), link_to(cycle)
    who = {"confirmation-name": "Safety desk", "confirmation-role": "Lead"}
    opened = partner.get(path)
    submit(partner, opened, "Confirm the", send="confirmation", **who)
    replies.review_reply(PartnerReply.objects.get(), "accepted", by=BY)
    summary = reverse("cycle", args=[cycle.pk])
    assert "by Safety desk, Lead" in words(desk.get(summary))
    reconcile(tx(1, "MAH-1"), tx(2, "MAH-2", on=20, day0=2), tx(3, "MAH-3"))
    assert "changed since they confirmed" in words(desk.get(summary))
    refused = submit(partner, opened, "Confirm the", send="confirmation", **who)
    assert "changed since this page was opened" in words(refused)
    assert "Thank you" in words(submit(partner, refused, "Confirm the", send="confirmation"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Case Number,Ack Date,Status\nA-1,2026-06-05,Accepted", "our own records .acknowledge"),
        ("Date,Author,Note\n2026-06-05,Us,TX-1 was a test", "our own records .notes"),
        ("Partner,Case Number,Date Sent\nPTR-8,A-1,2026-06-05", "has rows for PTR-8"),
    ],
)
def test_a_listing_cannot_answer_for_our_records_or_another_partner(awaiting, text, cause):
    kit.partner_on_file("PTR-8")
    reply = replies.record_reply(awaiting, "listing", by=BY, file=(text.encode(), "List.csv"))
    with pytest.raises(BadInputError, match=cause):
        add_draft(replies.check_listing(reply, by=BY), by=BY)
    replies.review_reply(reply, "set_aside", by=BY, reason="Not a listing")
    assert not awaiting.draft_files.exists()


def test_an_unread_listing_withholds_the_pass_of_its_cycle_and_of_no_earlier_one(tenant, desk):
    reconcile(tx(), ack())
    july = reconcile(tx(1, "B-1", on=35), ack(1, "B-1", on=36), month=JULY)
    reply = replies.record_reply(july, "listing", by=BY, file=(b"Unread", "List.csv"))
    gates = Cycle.objects.order_by("end").values_list("gate", flat=True)
    assert list(gates.all()) == ["PASS", ""]
    assert "reply for July 2026 waits" in words(desk.get(reverse("cycle", args=[july.pk])))
    replies.review_reply(reply, "set_aside", by=BY, reason="Not a listing")
    assert list(gates.all()) == ["PASS", "PASS"]
