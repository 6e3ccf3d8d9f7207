"""Short ways to write to a partner, and to answer as one."""

import re
from email import message_from_bytes, policy
from urllib.parse import urlsplit

from reconcile.correspondence import contacts, evidence, letters, links, progress, replies
from reconcile.correspondence.files import content_of
from tests.reconcile.services.kit import BY

THEM = {"name": "Safety desk", "role": "Lead"}


def with_a_contact(cycle, email="safety@example.net", **more):
    contacts.create_contact(by=BY, partner=cycle.partner, email=email, **more)
    return cycle


def sent(cycle, kind, **options):
    return letters.mark_sent(letters.draft_request(cycle, kind, by=BY), by=BY, **options)


def parsed(content):
    return message_from_bytes(content, policy=policy.default)


def message_of(letter):
    return parsed(content_of(letter))


def path_in(message):
    return re.search(r"/answer/\w+/", message.get_body().get_content())[0]


def link_to(cycle, **options):
    link, address = links.make_link(cycle, by=BY, **options)
    return link, urlsplit(address).path


def send(client, path, what, **fields):
    own = {f"{what}-{name}": value for name, value in (THEM | fields).items()}
    typed = {name: value for name, value in fields.items() if name.startswith("response-")}
    return client.post(path, {"send": what} | own | typed, follow=True)


def references(cycle):
    """By case and kind."""
    rows = progress.rows_of(cycle.current_run)
    return {f"{row.row.case} {row.finding.kind}": key for key, row in rows.items() if row.finding}


def some_of_each(cycle):
    contacts.set_response_time(with_a_contact(cycle).partner, by=BY, days=5)
    cycle.refresh_from_db()
    letter = letters.draft_request(cycle, "listing", by=BY)
    sheet = (
        f"Reference,Your response\n{next(iter(progress.rows_of(cycle.current_run)))},Confidential"
    )
    replies.record_reply(cycle, "responses", by=BY, file=(sheet.encode(), "Confidential.csv"))
    evidence.attach(cycle, (b"Confidential", "Confidential.txt"), by=BY)
    return letter
