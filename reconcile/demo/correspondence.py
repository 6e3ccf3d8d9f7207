"""The demo's exchange with its partners: a request that is overdue, queries, and a confirmation."""

from datetime import date, timedelta

from agreements.models import Partner
from reconcile.correspondence import contacts, evidence, letters, links, progress, replies
from reconcile.correspondence.models import Letter, LetterKind, PartnerReply
from reconcile.demo.history import Staff
from reconcile.demo.sign_off import cycles_to_sign
from reconcile.models import Cycle

THEM = {"name": "Safety desk", "role": "Reconciliation lead"}
RESPONSE = "We have searched our gateway's queue, and will write again with what we find."


def correspond(staff: Staff, today: date) -> None:
    by = staff.analyst
    for partner in Partner.objects.all():
        email = f"safety@{partner.code.lower()}.example.org"
        contacts.create_contact(by=by, partner=partner, email=email, role=THEM["role"])
        contacts.set_response_time(partner, by=staff.owner, days=5)

    def sent(cycle: Cycle, kind: LetterKind) -> Letter:
        on = min(cycle.as_at, today)
        return letters.mark_sent(letters.draft_request(cycle, kind, by=by), by=by, on=on)

    for cycle in Cycle.objects.filter(status=Cycle.Status.OVERDUE):
        letters.draft_chaser(sent(cycle, LetterKind.LISTING), by=by)

    done = Cycle.objects.filter(partner__code="PTR-11", status=Cycle.Status.DONE)
    if (queried := done.first()) and (link := sent(queried, LetterKind.QUERIES).link):
        sender = replies.Sender(links.holder_of(link), THEM["name"], THEM["role"], link)
        first = next(iter(progress.rows_of(queried.current_run)))
        replies.receive_responses(queried, sender, {first: RESPONSE})

    _, signed = cycles_to_sign()
    sent(signed, LetterKind.CONFIRMATION)
    sender = replies.Sender(by, THEM["name"], THEM["role"], on=signed.as_at + timedelta(2))
    confirmation = replies.receive_confirmation(signed, sender)
    replies.review_reply(confirmation, PartnerReply.Status.ACCEPTED, by=by)
    receipt = b"Gateway report: no message was held in the queue at the end of the month.\n"
    evidence.attach(signed, (receipt, "gateway report.txt"), by=by, description="Queue check")
