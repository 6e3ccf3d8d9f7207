from datetime import date
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core import mail
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse
from openpyxl import load_workbook

from agreements.services.partners import change_partner
from cxr_site.errors import ConflictError
from reconcile.correspondence import contacts, letters, wording
from reconcile.correspondence.models import Letter
from tests.builders import ack, terms, tx
from tests.reconcile.correspondence.kit import message_of, parsed, path_in, sent, with_a_contact
from tests.reconcile.services.kit import BY, partner_on_file, reconcile
from tests.reconcile.views.kit import submit, words


def test_a_draft_has_its_sheets_and_a_link_and_nothing_is_sent(cycle, desk, analyst):
    with_a_contact(cycle, "qppv@bücher.example", copied=True)
    tab = desk.get(reverse("cycle_correspondence", args=[cycle.pk]))
    page = submit(desk, tab, "Draft a message", kind="queries", with_link="on")
    letter = Letter.objects.get()
    message = parsed(desk.get(reverse("letter_file", args=[letter.pk])).getvalue())
    addressed = message["From"], message["To"], message["Cc"]
    assert addressed == (analyst.email, "safety@example.net", "qppv@xn--bcher-kva.example")
    books = [load_workbook(BytesIO(each.get_content())) for each in message.iter_attachments()]
    assert [book.sheetnames for book in books] == [["Discrepancies"], ["Sent", "Received"]]
    assert "MAH-1" in words(Client().get(path_in(message)))
    assert path_in(message) not in page.content.decode()
    assert (letter.status, mail.outbox) == ("drafted", [])


def test_names_and_templates_stay_text_in_a_message(cycle):
    name = "青葉 {link}\r\nBcc: x@example.net =?utf-8?q?=0Aa?="
    change_partner(cycle.partner, by=BY, name=name)
    with_a_contact(cycle, "b@example.net", name="Müller, " * 12 + "<y@example.net>")
    wording.save_template("listing", by=BY, subject="{partner}\nCc: z", body="{partner}!\n{link}")
    message = message_of(letters.draft_request(cycle, "listing", by=BY, with_link=False))
    assert message["Subject"] == "青葉 {link} Bcc: x@example.net = ?utf-8?q?=0Aa?= Cc: z"
    assert (message["Bcc"], message["Cc"]) == (None, None)
    assert message["To"] == "safety@example.net, b@example.net"
    assert message.get_body().get_content().startswith("青葉 {link}")


def test_a_template_with_a_mistake_is_refused_and_the_usual_one_can_be_restored(client_for, owner):
    client, address = client_for(owner), reverse("letter_template", args=["chaser"])
    for body, cause in ("{partnr} {link}", "{partnr} is not a"), ("Hello", "Keep {link}"):
        assert cause in words(submit(client, client.get(address), "Subject", body=body))
    submit(client, client.get(address), "Subject", body="Ours {link}")
    assert wording.template_for("chaser").body == "Ours {link}"
    client.post(address, {"remove": ""})
    assert wording.template_for("chaser").body.startswith("Dear")


def test_a_request_ages_on_the_home_page_until_it_is_closed(cycle, desk, today):
    letter = letters.draft_request(cycle, "listing", by=BY)
    assert "1 draft not marked as sent" in words(desk.get("/"))
    letters.mark_sent(letter, by=BY)
    today(date(2026, 12, 15))
    assert letter.status == "sent"
    today(date(2026, 12, 16))
    assert "Overdue PTR-7 June 2026 Request for their listing, sent 15 days" in words(desk.get("/"))
    with pytest.raises(ConflictError, match="Chase it"):
        letters.draft_request(cycle, "listing", by=BY)
    (chaser,), _ = letters.draft_for_all([cycle], "chaser", by=BY)
    assert "our request for your listing, sent on 1 Dec 2026" in chaser.body
    letters.mark_sent(chaser, by=BY)
    summary = words(desk.get(reverse("cycle", args=[cycle.pk])))
    assert "Requested on 1 Dec 2026. Chased on 16 Dec 2026." in summary
    letters.close_letter(letter, by=BY, reason="They answered by telephone")
    assert "With partners" not in words(desk.get("/"))


def test_business_days_to_answer_skip_the_agreements_holidays(tenant):
    partner = partner_on_file(agreed=terms(calendar="GB-ENG"))
    contacts.set_response_time(partner, by=BY, days=2, business=True)
    assert contacts.answer_due(partner, date(2026, 12, 23)) == date(2026, 12, 29)


def test_a_discarded_drafts_link_stops_working_and_no_day_to_come_is_a_day_of_sending(cycle):
    letter = sent(cycle, "confirmation")
    with pytest.raises(ValidationError, match="until today"):
        letters.mark_sent(letter, by=BY, on=date(2027, 1, 1))
    letters.close_letter(letter, by=BY, reason="The wrong cycle", never_sent=True)
    assert Client().get(path_in(message_of(letter))).status_code == 404


def test_drafting_for_every_partner_gives_each_its_own_rows_and_says_who_got_none(cycle, desk):
    with_a_contact(reconcile(tx(1, "EIGHT-1"), partner="PTR-8"), "eight@example.net")
    with_a_contact(reconcile(tx(), ack(), partner="PTR-9"))
    reconcile(tx(), partner="PTR-10")
    page = submit(desk, desk.get(reverse("letters_draft")), "Message", kind="queries")
    assert "2 messages drafted" in words(page)
    assert "None for PTR-9. No discrepancy awaits" in words(page)
    assert "PTR-10 has no contact" in words(page)
    ticked = {"selected": list(Letter.objects.values_list("pk", flat=True))}
    archive = ZipFile(BytesIO(desk.post(reverse("letters"), ticked).getvalue()))
    cases = {}
    for message in (parsed(archive.read(name)) for name in archive.namelist()):
        sheet = load_workbook(BytesIO(next(message.iter_attachments()).get_content())).active
        cases[message["To"]] = {row[1] for row in sheet.values if str(row[0]).startswith("Q-")}
    assert cases == {"safety@example.net": {"MAH-1", "MAH-2"}, "eight@example.net": {"EIGHT-1"}}
    desk.post(reverse("letters"), ticked | {"sent": ""})
    assert Letter.objects.unanswered().count() == 2


@pytest.mark.parametrize("what", ["discrepancies", "listing"])
def test_a_program_gets_the_workbooks_that_a_message_attaches(cycle, api_for, what):
    got = api_for("viewer").get(f"/api/v1/runs/{cycle.current_run_id}/{what}/")
    assert "MAH-1" in str(list(load_workbook(BytesIO(got.getvalue())).active.values))
