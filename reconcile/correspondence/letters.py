"""Drafting a message as an .eml, and what a person says became of it."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from email import message_from_bytes, policy
from email.message import EmailMessage
from io import BytesIO
from typing import IO

from django.core.exceptions import ValidationError
from django.utils import timezone

from cxr_site.audit import trail
from cxr_site.desk.pages import REFUSALS, sentences
from cxr_site.desk.wording import day, listed, period
from cxr_site.errors import ConflictError
from cxr_site.exports.downloads import file_name
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant, tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.correspondence import files, links, progress
from reconcile.correspondence.contacts import answer_due, header_text, mail_address
from reconcile.correspondence.models import Contact, Letter, LetterKind, ResponseTime
from reconcile.correspondence.wording import filled_in, template_for
from reconcile.exports.discrepancies import write_discrepancies
from reconcile.exports.file_names import run_file_name
from reconcile.exports.own_listing import write_own_listing
from reconcile.exports.views import XLSX
from reconcile.models import Cycle, Run

REQUESTS = (LetterKind.LISTING, LetterKind.QUERIES, LetterKind.CONFIRMATION)
# Seven bits throughout, so that every mail program opens it as it was written.
_POLICY = policy.SMTP.clone(cte_type="7bit")
_SHEETS: dict[str, tuple[str, Callable[[Run, IO[bytes]], None]]] = {
    "discrepancies": ("the discrepancy sheet", write_discrepancies),
    "listing": ("our own listing", write_own_listing),
}
_ASKED = {
    LetterKind.LISTING: "our request for your listing",
    LetterKind.QUERIES: "our queries",
    LetterKind.CONFIRMATION: "our request for your confirmation",
}


def draft_request(cycle: Cycle, kind: str, *, by: Actor, with_link: bool = True) -> Letter:
    by.require(Role.ANALYST)
    cycle = Cycle.objects.select_related("partner", "current_run").get(pk=cycle.pk)
    if kind not in REQUESTS:
        raise ValidationError({"kind": f"Choose one of {', '.join(REQUESTS)}."})
    letter = Letter(cycle=cycle, kind=kind)
    if kind != LetterKind.LISTING and cycle.status != Cycle.Status.DONE:
        raise ValidationError("The cycle needs a finished run that has seen every change.")
    if kind == LetterKind.LISTING and progress.listing_received_on(cycle):
        raise ValidationError("Their listing has come already.")
    if kind == LetterKind.CONFIRMATION and progress.standing_confirmation(cycle):
        raise ValidationError("They have confirmed it already.")
    if kind == LetterKind.QUERIES:
        rows = progress.rows_of(cycle.current_run)
        letter.asked = sorted(rows.keys() - progress.responded(cycle).keys())
        if not letter.asked:
            raise ValidationError("No discrepancy awaits their response.")
    return _draft(letter, by, with_link)


def draft_chaser(request: Letter, *, by: Actor, with_link: bool = True) -> Letter:
    by.require(Role.ANALYST)
    found = Letter.objects.unanswered().select_related("cycle__partner").filter(pk=request.pk)
    if not (chased := found.first()):
        raise ConflictError("Only a request that was sent, and is unanswered, can be chased.")
    return _draft(Letter(cycle=chased.cycle, kind=LetterKind.CHASER, chases=chased), by, with_link)


def draft_for_all(
    cycles: Iterable[Cycle], kind: str, *, by: Actor, with_link: bool = True
) -> tuple[list[Letter], list[tuple[Cycle, str]]]:
    """The drafts, and each cycle that got none with the cause. Chasers are for overdue requests."""
    by.require(Role.ANALYST)
    drafted, passed_over = [], []
    for cycle in cycles:
        try:
            if kind == LetterKind.CHASER:
                for request in cycle.letters.unanswered().filter(
                    due_on__lt=current_tenant().today()
                ):
                    drafted.append(draft_chaser(request, by=by, with_link=with_link))
            elif cycle.frozen:
                passed_over.append((cycle, "It is signed."))
            else:
                drafted.append(draft_request(cycle, kind, by=by, with_link=with_link))
        except REFUSALS as refusal:
            passed_over.append((cycle, " ".join(sentences(refusal))))
    return drafted, passed_over


@tenant_transaction()
def mark_sent(letter: Letter, *, by: Actor, on: date | None = None) -> Letter:
    """Said again, it corrects the date."""
    by.require(Role.ANALYST)
    letter.refresh_from_db()
    today = current_tenant().today()
    if letter.closed_on:
        raise ConflictError(f"{letter} has been {letter.status}.")
    if not letter.cycle.start <= (on := on or letter.sent_on or today) <= today:
        raise ValidationError({"on": "Give a day from the start of the cycle until today."})
    before = trail.snapshot(letter, "sent_on", "due_on")
    letter.sent_on, letter.sent_by = on, by.label
    letter.due_on = None if letter.chases_id else answer_due(letter.cycle.partner, on)
    letter.save()
    after = trail.snapshot(letter, "sent_on", "due_on")
    trail.record("letter.sent", letter, by=by, before=before, after=after, within=letter.cycle)
    return letter


@tenant_transaction()
def close_letter(letter: Letter, *, by: Actor, reason: str, never_sent: bool = False) -> Letter:
    """No answer is awaited any more. The link of a message that nobody sent stops working."""
    by.require(Role.ANALYST)
    letter.refresh_from_db()
    if letter.closed_on:
        raise ConflictError(f"{letter} has been {letter.status} already.")
    before = trail.snapshot(letter, "sent_on")
    letter.closed_on, letter.closing_reason = current_tenant().today(), required_text(reason)
    if never_sent:
        letter.sent_on, letter.due_on, letter.sent_by = None, None, ""
    letter.save()
    if letter.link and not letter.sent_on:
        links.revoke_link(letter.link, by=by, reason="Its message was discarded.")
    action = f"letter.{letter.status}"
    trail.record(action, letter, by=by, before=before, reason=reason, within=letter.cycle)
    return letter


def copy_to_keep(letter: Letter) -> bytes:
    """The message without its link's secret, for a record that others will hold."""
    message = message_from_bytes(files.content_of(letter), policy=_POLICY)
    text = next(part for part in message.walk() if part.get_content_type() == "text/plain")
    text.set_payload(_with_text(letter.body).get_payload())
    del message["X-Unsent"]
    return message.as_bytes()


def _draft(letter: Letter, by: Actor, with_link: bool) -> Letter:
    cycle, partner = letter.cycle, letter.cycle.partner
    if not (contacts := list(partner.contacts.all())):
        raise ValidationError(f"{partner} has no contact yet. Add one on the partner's page.")
    _require_no_twin(letter)
    letter.run = cycle.current_run
    sheets = dict(_sheets(letter))
    letter.attachments = [name for _, name in sheets.values()]
    letter.recipients = [contact.email for contact in contacts]
    template, values = template_for(letter.kind), _values(letter, contacts, list(sheets), by)
    with tenant_transaction():
        _require_no_twin(letter)
        address = ""
        if with_link:
            letter.link, address = links.make_link(cycle, by=by)
            until = (letter.link.expires_at or timezone.now()).astimezone(current_tenant().zone)
            values["link"] = f"You can answer here until {day(until.date())}, with no account:"
            values["link"] += f"\n{address}"
        body = filled_in(template.body, values)
        letter.subject = header_text(filled_in(template.subject, values))
        letter.body = body.replace(address, f"[{letter.link}]") if address else body
        content = _message(letter.subject, body, contacts, sheets.values(), by)
        topic = f"{letter.chases.kind} chaser" if letter.chases else letter.kind
        name = file_name(f"{partner.code[:50]} {cycle.start} to {cycle.end} {topic}", "eml")
        for field, value in files.stored((content, name)).items():
            setattr(letter, field, value)
        letter.drafted_by = by.label
        letter.save()
        after = trail.snapshot(letter, "kind", "recipients", "subject", "attachments", "link")
        trail.record("letter.drafted", letter, by=by, after=after, within=cycle)
    return letter


def _require_no_twin(letter: Letter) -> None:
    alike = letter.cycle.letters.filter(kind=letter.kind, chases=letter.chases)
    if alike.unsent().exists():
        raise ConflictError("It has been drafted already. Send that draft, or discard it.")
    awaited = list(alike.unanswered().values_list("asked", flat=True))
    if awaited and not set(letter.asked).difference(*awaited):
        raise ConflictError("It has been sent already, and is unanswered. Chase it, or close it.")


def _sheets(letter: Letter) -> Iterator[tuple[str, files.File]]:
    """Each attachment, by what the message calls it."""
    kind = (letter.chases or letter).kind
    wanted = ["listing"] if kind == LetterKind.LISTING else ["discrepancies", "listing"]
    if letter.run and letter.cycle.status == Cycle.Status.DONE:
        for what in wanted:
            words, write = _SHEETS[what]
            write(letter.run, file := BytesIO())
            yield words, (file.getvalue(), run_file_name(letter.run, what, "xlsx"))


def _values(
    letter: Letter, contacts: list[Contact], attached: list[str], by: Actor
) -> dict[str, str]:
    cycle, chased = letter.cycle, letter.chases
    names = [contact.name for contact in contacts if not contact.copied]
    sent = f", sent on {day(chased.sent_on)}" if chased and chased.sent_on else ""
    return {
        "company": current_tenant().name,
        "partner": cycle.partner.name or cycle.partner.code,
        "contact": listed(names) if names and all(names) else "colleagues",
        "period": period(cycle.start, cycle.end),
        "response_time": str(ResponseTime.of(cycle.partner)),
        "request": _ASKED[LetterKind((chased or letter).kind)] + sent,
        "attachments": f"We attach {listed(attached)}." if attached else "",
        "link": "",
        "sender": by.user.name if by.user else "",
    }


def _with_text(body: str) -> EmailMessage:
    message = EmailMessage(_POLICY)
    message.set_content(body, cte="quoted-printable")
    return message


def _message(
    subject: str, body: str, contacts: list[Contact], sheets: Iterable[files.File], by: Actor
) -> bytes:
    message = _with_text(body)
    message["X-Unsent"] = "1"  # Outlook then opens it as a draft, ready to send
    message["Subject"] = subject
    if by.user:
        message["From"] = mail_address(by.user.email)
    to = [contact for contact in contacts if not contact.copied] or contacts
    for header, chosen in ("To", to), ("Cc", [each for each in contacts if each not in to]):
        if chosen:
            message[header] = [mail_address(each.email) for each in chosen]
    for data, name in sheets:
        message.add_attachment(data, *XLSX.split("/"), filename=header_text(name))
    return message.as_bytes()
