import csv
import json
from io import BytesIO, StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from cxr_site.audit import trail
from cxr_site.audit.chain import event_hash
from cxr_site.audit.models import Event
from cxr_site.signoff.verification import verify
from cxr_site.tenancy.guards import triggers_lifted
from reconcile.services.runs.queueing import request_run
from reconcile.signoff import services
from reconcile.signoff.models import Record, Signature, Submission
from tests.conftest import PASSWORD
from tests.reconcile.services.kit import BY, pack_bytes
from tests.reconcile.signoff.kit import as_, clean_cycle, every_step, sign_off


def at(name, row):
    return reverse(name, args=[row.pk])


def exported(client, page="audit", **filters):
    response = client.get(reverse(page), {"csv": "table", **filters})
    return list(csv.DictReader(StringIO(response.getvalue().decode("utf-8-sig"))))


def test_a_cycle_is_submitted_signed_downloaded_and_reopened(cycle, client_for, analyst, approver):
    first, second = client_for(analyst), client_for(approver)
    assert at("cycle_submit", cycle) in first.get(at("cycle", cycle)).text
    first.post(at("cycle_submit", cycle), {"run_id": cycle.current_run_id, "comment": "<b>Hi"})

    sign = at("submission_sign", Submission.objects.get())
    assert sign not in first.get(at("cycle", cycle)).text
    assert sign in second.get(at("cycle", cycle)).text
    assert "password is wrong" in second.post(sign, {"password": "a guess"}).text
    page = second.post(sign, {"password": PASSWORD}, follow=True).text
    assert "by approver@example.com" in page
    assert "I have reviewed this run" in page
    assert "&lt;b&gt;Hi" in page

    link = at("signed_record", Record.objects.get())
    assert link in page
    assert verify(BytesIO(first.get(link).getvalue())).manifest["sign_off"]["gate"] == "PASS"

    reopen = at("signature_reopen", Signature.objects.get())
    page = second.post(reopen, {"reason": "A late report"}, follow=True).text
    assert "A late report" in page
    assert link in page


def test_the_list_of_sign_offs_filters_by_each_status(owner, analyst, client_for):
    every_step(as_(owner))
    for partner in "PTR-1", "PTR-2":
        services.submit(cycle := clean_cycle(partner=partner), by=as_(analyst))
    request_run(cycle, by=BY)
    client = client_for(owner)
    assert at("signed_record", Record.objects.first()) in client.get(reverse("sign_offs")).text
    for status in Submission.Status:
        assert [row["Status"] for row in exported(client, "sign_offs", status=status)] == [
            status.label
        ]


def test_the_page_refuses_a_submitter_s_own_signature(cycle, client_for, owner):
    client = client_for(owner)
    client.post(at("cycle_submit", cycle), {"run_id": cycle.current_run_id})
    response = client.post(at("submission_sign", Submission.objects.get()), {"password": PASSWORD})
    assert (response.status_code, Signature.objects.count()) == (403, 0)
    assert "someone else must sign it" in response.text
    assert "our role" not in response.text


def test_home_lists_what_awaits_an_approver_and_what_was_sent_back(
    client, submission, analyst, approver
):
    client.force_login(approver)
    assert at("submission_sign", submission) in client.get("/").text
    client.force_login(analyst)
    page = client.get("/").text
    assert "Awaiting signature" in page
    assert at("submission_sign", submission) not in page

    services.withdraw(submission, by=as_(approver), reason="Attach the chaser")

    assert "Attach the chaser" in client.get("/").text
    assert "<strong>Sent back</strong> by" in client.get(at("cycle", submission.cycle)).text


def test_an_open_session_alone_cannot_set_a_first_password(client_for, approver, mailoutbox):
    approver.set_unusable_password()
    approver.save()
    client, chosen = client_for(approver), {"password1": PASSWORD, "password2": PASSWORD}
    by_link = client.post(reverse("account_set_password"), chosen).url
    approver.refresh_from_db()
    assert not approver.has_usable_password()
    client.post(by_link, {"email": approver.email})
    assert "/password/reset/key/" in mailoutbox[0].body


def test_the_admin_and_the_api_only_read_a_sign_off(submission, client_for, api_for, owner):
    admin, api = client_for(owner), api_for("owner")
    assert admin.post(reverse("admin:signoff_signature_add")).status_code == 403
    assert admin.post(at("admin:signoff_submission_change", submission)).status_code == 403
    assert api.post("/api/v1/submissions/").status_code == 405
    assert api.post(at("submission_sign", submission), {"password": PASSWORD}).status_code == 302
    shown = api.get("/api/v1/submissions/").json()["results"][0]
    assert (shown["status"], shown["signature"]) == ("waiting", None)


def test_the_api_gives_the_record_and_refuses_a_new_pack(cycle, signature, api_for):
    api = api_for("analyst")
    (listed,) = api.get("/api/v1/records/", {"cycle": cycle.pk}).json()["results"]
    data = api.get(f"/api/v1/records/{listed['id']}/download/").getvalue()
    assert verify(BytesIO(data)).key_fingerprint == listed["key_fingerprint"]
    assert api.post("/api/v1/packs/", {"file": BytesIO(pack_bytes())}).status_code == 409


def test_the_api_s_lists_take_no_more_queries_as_they_grow(signature, api_for, analyst, approver):
    api = api_for("viewer")

    def queries():
        with CaptureQueriesContext(connection) as made:
            for name in "submissions", "records":
                assert api.get(f"/api/v1/{name}/").status_code == 200
        return len(made)

    queries()  # a key notes its first use
    first = queries()
    sign_off(clean_cycle(partner="PTR-8"), analyst, approver)
    assert queries() == first


def test_the_trail_is_filtered_and_exported(cycle, signature, client_for, viewer):
    clean_cycle(partner="PTR-8")
    client, today = client_for(viewer), signature.at.date()
    assert len(exported(client, action="pack.uploaded")) == 2
    assert len(exported(client, action="pack.uploaded", cycle=cycle.pk)) == 1
    signed = exported(client, actor="approver@example.com", since=today, until=today)
    assert [row["What"] for row in signed] == ["record.sealed", "cycle.signed"]
    assert exported(client, until="0001-01-01") == exported(client, since="9999-12-31") == []
    assert "Enter a valid date" in client.get(reverse("audit"), {"since": "June"}).text


def test_an_event_s_page_shows_what_was_typed_as_text(tenant, client_for, viewer):
    event = trail.record("x.changed", by=BY, before={"a": 1}, after={"a": "<i>"}, reason="<u>")
    page = client_for(viewer).get(at("audit_event", event)).text
    assert "&lt;i&gt;" in page
    assert "&lt;u&gt;" in page


def test_the_downloaded_chain_can_be_checked_anywhere(signature, client_for, viewer):
    lines = client_for(viewer).get(reverse("audit_chain")).getvalue().splitlines()
    events = [json.loads(line) for line in lines]
    assert len(events) == Event.objects.count()
    assert [event["previous_hash"] for event in events[1:]] == list(map(event_hash, events[:-1]))


def cut_the_trail_before(action):
    first = Event.objects.get(action=action).sequence
    with triggers_lifted(connection):
        Event.objects.filter(sequence__gte=first).delete()


def test_a_trail_that_was_cut_short_is_caught_by_the_stored_record(signature, client_for, viewer):
    client = client_for(viewer)
    assert "The chain is whole" in client.get(reverse("audit_check")).text
    cut_the_trail_before("cycle.signed")
    assert trail.verify().problems == []
    assert "cut short or rewritten" in client.get(reverse("audit_check")).text
    with pytest.raises(CommandError, match="broken for: acme"):
        call_command("audit", "verify", stdout=StringIO())


def test_and_by_a_record_kept_elsewhere_if_the_stored_one_went_too(signature, tmp_path):
    (kept := tmp_path / "kept.zip").write_bytes(signature.record.content.read())
    call_command("audit", "verify", "--signed", str(kept), stdout=StringIO())
    with triggers_lifted(connection):
        Record.objects.all().delete()
    cut_the_trail_before("cycle.signed")
    call_command("audit", "verify", stdout=StringIO())
    with pytest.raises(CommandError, match="broken for: acme"):
        call_command("audit", "verify", "--signed", str(kept), stdout=(printed := StringIO()))
    assert "which kept.zip was signed with" in printed.getvalue()
