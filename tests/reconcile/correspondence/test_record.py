import json
from io import BytesIO

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from cxr_site.sealed_zip import MANIFEST, PUBLIC_KEY, SIGNATURE, BrokenSealError, sealing
from cxr_site.signoff.verification import verify
from cxr_site.storage.models import Original
from reconcile.correspondence import evidence, replies
from reconcile.models import Finding
from reconcile.services.findings.changes import change_findings
from tests.reconcile.correspondence.kit import THEM, message_of, parsed, path_in, references, sent
from tests.reconcile.services.kit import BY, worked
from tests.reconcile.signoff.kit import members_of, sign_off


def test_the_signed_record_holds_the_exchange_and_no_working_link(cycle, analyst, approver, desk):
    change_findings(Finding.objects.all(), by=BY, owner=analyst)
    letter = sent(cycle, "confirmation")
    replies.review_reply(
        replies.record_reply(cycle, "confirmation", by=BY, **THEM), "accepted", by=BY
    )
    listing = replies.record_reply(cycle, "listing", by=BY, file=(b"A patient", "theirs.csv"))
    replies.review_reply(listing, "set_aside", by=BY, reason="Last month's")
    finding = Finding.objects.get(case="MAH-1")
    upload = SimpleUploadedFile("..\\receipt?.pdf", b"%PDF receipt")
    desk.post(reverse("finding_evidence", args=[finding.pk]), {"file": upload})
    mistake = evidence.attach(cycle, (b"A patient too", "wrong.txt"), by=BY)
    original = mistake.original_id
    evidence.withdraw_evidence(mistake, by=BY, reason="The wrong file")
    assert not Original.objects.filter(pk=original).exists()

    record = sign_off(worked(cycle), analyst, approver).record.content.read()
    verify(BytesIO(record))
    held = members_of(record)
    index = json.loads(held["correspondence.json"])
    (request,), (confirmation, _), (receipt, _) = (
        index[k] for k in ("letters", "replies", "evidence")
    )
    assert (held[receipt["member"]], receipt["finding"]["case"]) == (b"%PDF receipt", "MAH-1")
    assert (index["confirmed_by_reply"], confirmation["role"]) == (confirmation["id"], "Lead")
    assert request["answered_on"] == "2026-12-01"
    kept, secret = parsed(held[request["member"]]), path_in(message_of(letter)).split("/")[2]
    assert kept.get_body().get_content().splitlines() == letter.body.splitlines()
    assert len(list(kept.iter_attachments())) == 2
    assert secret not in letter.body
    assert [
        name for name, data in held.items() if b"A patient" in data or secret.encode() in data
    ] == []

    query = {"partner": cycle.partner_id, "since": "2026-06", "until": "2026-06"}
    dossier = members_of(desk.get(reverse("oversight_inspection"), query).getvalue())
    assert (
        dossier[f"Correspondence/2026-06-01 to 2026-06-30/{receipt['member']}"] == b"%PDF receipt"
    )

    facts = json.loads(held[MANIFEST])
    with sealing(forged := BytesIO()) as sealer:
        for name in held.keys() - {MANIFEST, SIGNATURE, PUBLIC_KEY, receipt["member"]}:
            sealer.add(name, held[name])
        sealer.seal(facts, Ed25519PrivateKey.generate())
    with pytest.raises(BrokenSealError, match="correspondence/ does not hold"):
        verify(forged)


def test_the_api_goes_from_a_contact_to_answered_queries(cycle, api_for):
    api = api_for("owner")

    def post(path, code=201, how="json", **body):
        response = api.post(f"/api/v1/{path}/", body, format=how)
        assert response.status_code == code, response.content
        return response.json()

    post("contacts", partner=cycle.partner_id, email="second@example.net")
    post("contacts", 400, partner=cycle.partner_id, email="SECOND@example.net")
    for days in 3, 7:
        post("response-times", partner=cycle.partner_id, days=days)
    post("letter-templates", kind="queries", subject="{period}", body="{response_time} {link}")
    (letter,) = post("letters", cycles=[cycle.pk], kind="queries")["letters"]
    assert (letter["subject"], letter["body"][:15]) == ("June 2026", "7 calendar days")
    assert post("letters", cycles=[cycle.pk], kind="queries")["passed_over"][0]["cycle"] == cycle.pk
    assert post(f"letters/{letter['id']}/sent", 200)["due_on"] == "2026-12-08"
    assert post(f"letters/{letter['id']}/chase")["chases"] == letter["id"]
    assert api_for("viewer").get(f"/api/v1/letters/{letter['id']}/download/").status_code == 403

    lines = ["Reference,Your response", *(f"{each},Agreed" for each in references(cycle).values())]
    sheet = SimpleUploadedFile("back.csv", "\n".join(lines).encode())
    reply = post("partner-replies", how="multipart", cycle=cycle.pk, kind="responses", file=sheet)
    post(f"partner-replies/{reply['id']}/review", 200, status="accepted")
    assert api.get(f"/api/v1/letters/{letter['id']}/").json()["status"] == "answered"
    (response, *_) = api.get("/api/v1/responses/", {"cycle": cycle.pk}).json()["results"]

    receipt = SimpleUploadedFile("receipt.xml", b"<ack/>")
    attached = post("evidence", how="multipart", finding=response["finding"], file=receipt)
    assert api.get(f"/api/v1/evidence/{attached['id']}/download/").getvalue() == b"<ack/>"
    link = post("partner-links", cycle=cycle.pk, days=2)["link"]
    assert post(f"partner-links/{link['id']}/revoke", 200)["status"] == "revoked"
