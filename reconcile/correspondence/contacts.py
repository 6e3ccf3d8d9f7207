"""Who to write to at a partner, and how long they have to answer."""

from datetime import date
from email.errors import HeaderParseError
from email.headerregistry import Address
from typing import Any

from django.core.exceptions import ValidationError

from agreements.contract.calendars import holidays_in, working_days_in
from agreements.models import Partner
from agreements.on_file import closed_days, terms_on_file
from cxr_site.audit import audited, trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from reconcile.correspondence.models import Contact, ResponseTime
from reconcile.engine.terms_in_force import last_day_of


@tenant_transaction()
def create_contact(*, by: Actor, **fields: Any) -> Contact:
    by.require(Role.ANALYST)
    return audited.create(Contact(**fields), "contact", _check, by=by)


@tenant_transaction()
def change_contact(contact: Contact, *, by: Actor, **changes: Any) -> Contact:
    by.require(Role.ANALYST)
    return audited.change(contact, "contact", _check, changes, by=by, reason="")


@tenant_transaction()
def delete_contact(contact: Contact, *, by: Actor) -> None:
    by.require(Role.ANALYST)
    audited.delete(contact, "contact", by=by, reason="")


@tenant_transaction()
def set_response_time(
    partner: Partner, *, by: Actor, days: int, business: bool = False
) -> ResponseTime:
    """Requests that have been sent keep their dates."""
    by.require(Role.OWNER)
    term = ResponseTime.of(partner)
    before = trail.snapshot(term, "days", "business") if term.pk else None
    term.days, term.business = days, business
    term.full_clean()
    term.save()
    after = trail.snapshot(term, "days", "business")
    trail.record("response_time.set", term, by=by, before=before, after=after, within=partner)
    return term


def answer_due(partner: Partner, sent_on: date) -> date:
    window = ResponseTime.of(partner).window
    holidays, worked = list(closed_days()), list[date]()
    terms = terms_on_file(partner, sent_on, sent_on).terms if window.business else None
    if terms and terms.calendar:
        years = range(sent_on.year, sent_on.year + 3)
        holidays += holidays_in(terms.calendar, years)
        worked += working_days_in(terms.calendar, years)
    return last_day_of(window, sent_on, holidays, worked)


def header_text(text: str) -> str:
    """One line, with nothing in it that a mail program would decode into something else."""
    printable = "".join(each if each.isprintable() else " " for each in text)
    return " ".join(printable.split()).replace("=?", "= ?")


def mail_address(email: str) -> Address:
    """With no name: folding a long one that holds a comma can make two recipients of it."""
    local, _, domain = email.rpartition("@")
    return Address(addr_spec=f"{local}@{domain.encode('idna').decode()}")


def _check(contact: Contact) -> None:
    try:
        is_plain = "=?" not in contact.email and mail_address(contact.email)
    except (ValueError, HeaderParseError):
        is_plain = False
    if not is_plain:
        raise ValidationError({"email": "A message cannot be addressed to this."})
    others = Contact.objects.filter(partner=contact.partner).exclude(pk=contact.pk or 0)
    if others.filter(email__iexact=contact.email).exists():
        raise ValidationError({"email": "This partner already has a contact with this address."})
