"""The templates that letters are drafted from."""

import re
from collections.abc import Mapping

from django.core.exceptions import ValidationError

from cxr_site.audit import trail
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import required_text
from reconcile.correspondence.models import LetterKind, LetterTemplate

PLACEHOLDERS = {
    "company": "Your company",
    "partner": "The partner's name",
    "contact": "The names of those it is addressed to",
    "period": "The cycle, such as June 2026",
    "response_time": "Such as 14 calendar days",
    "request": "In a chaser: what was asked, and when",
    "attachments": "A sentence that says what is attached, if anything is",
    "link": "The partner's link with its last day, if the message has one",
    "sender": "The name of whoever drafts it",
}
_PLACEHOLDER = re.compile(r"\{([^{}\n]*)\}")
_FRAME = "Dear {contact},\n\n%s\n\n{attachments}\n\n{link}\n\nKind regards,\n{sender}\n{company}"
_USUAL = {
    LetterKind.LISTING: (
        "your listing",
        "Please send your listings of the cases that you sent to us and received from us in "
        "{period}, within {response_time}. If there were none, please say so.",
    ),
    LetterKind.QUERIES: (
        "queries",
        "Reconciling the cases that we exchanged in {period} has shown some discrepancies. "
        "Please respond to each within {response_time}.",
    ),
    LetterKind.CONFIRMATION: (
        "confirmation",
        "Please confirm the reconciliation of {period} within {response_time}, "
        "giving your name and role.",
    ),
    LetterKind.CHASER: (
        "reminder",
        "We still await your full answer to {request}, for {period}. "
        "Please let us have it as soon as you can.",
    ),
}


def template_for(kind: str) -> LetterTemplate:
    """The tenant's own, or else the usual one, which is not stored."""
    topic, request = _USUAL[LetterKind(kind)]
    subject = f"Case reconciliation, {{company}} and {{partner}}, {{period}}: {topic}"
    usual = LetterTemplate(kind=kind, subject=subject, body=_FRAME % request)
    return LetterTemplate.objects.filter(kind=kind).first() or usual


@tenant_transaction()
def save_template(kind: str, *, by: Actor, subject: str, body: str) -> LetterTemplate:
    by.require(Role.OWNER)
    template = template_for(kind)
    before = trail.snapshot(template, "subject", "body")
    template.subject = required_text(subject, "subject", 200)
    template.body = required_text(body, "body").replace("\r\n", "\n")
    for field, text in ("subject", subject), ("body", body):
        allowed = PLACEHOLDERS.keys() - ({"link", "attachments"} if field == "subject" else set())
        if unknown := [name for name in _PLACEHOLDER.findall(text) if name not in allowed]:
            raise ValidationError(
                {field: f"{{{unknown[0]}}} is not a placeholder for the {field}."}
            )
    if "{link}" not in body:
        raise ValidationError({"body": "Keep {link}: it is left out of a message that has none."})
    template.save()
    after = trail.snapshot(template, "subject", "body")
    trail.record("letter_template.saved", template, by=by, before=before, after=after)
    return template


@tenant_transaction()
def restore_template(kind: str, *, by: Actor) -> None:
    by.require(Role.OWNER)
    if (template := template_for(kind)).pk:
        trail.record("letter_template.restored", template, by=by, before=trail.snapshot(template))
        template.delete()


def filled_in(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a value stay as they are."""
    return re.sub(r"\n{3,}", "\n\n", _PLACEHOLDER.sub(lambda found: values[found[1]], text))
