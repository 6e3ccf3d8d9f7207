"""The daily e-mail to a tenant's own members. Apps add their sections, which never name a case."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import send_mail

from cxr_site.jobs import queue as jobs
from cxr_site.jobs.models import Digest, Job
from cxr_site.tenancy.models import Membership
from cxr_site.tenancy.scope import current_tenant, tenant_transaction

logger = logging.getLogger(__name__)

JOB_KIND = "reconcile.digest"  # as released: queued jobs go by it


@dataclass(frozen=True, slots=True)
class Section:
    headline: str  # for the subject: "2 cycles need attention"
    lines: Sequence[str]


_sources: list[Callable[[], Section | None]] = []


def add_section(source: Callable[[], Section | None]) -> None:
    """`source()` runs in a tenant's scope, and gives None when nothing needs a person."""
    _sources.append(source)


def queue(today: date) -> None:
    """Once a day at most, and only when something needs a person."""
    if not Digest.objects.filter(day=today).exists() and any(_sections()):
        with tenant_transaction():
            if Digest.objects.get_or_create(day=today)[1]:
                jobs.enqueue(JOB_KIND, {"day": today.isoformat()})


def send(job: Job) -> None:
    tenant, sections = current_tenant(), list(_sections())
    if not sections:
        return
    name = " ".join(tenant.name.split())
    subject = f"[cxr] {name}: {'; '.join(section.headline for section in sections)}"
    paragraphs = [f"As things stand on {job.payload['day']}:"]
    paragraphs += ["\n".join(section.lines) for section in sections]
    if settings.CXR_URL:
        paragraphs.append(f"{settings.CXR_URL}/?tenant={tenant.slug}")
    body = "\n\n".join(paragraphs) + "\n"
    members = Membership.objects.filter(user__is_active=True).values_list("user__email", flat=True)
    for address in members.exclude(user__email__in=job.payload.setdefault("done", [])):
        try:
            send_mail(subject, body, None, [address])
        except (SMTPRecipientsRefused, SMTPDataError) as error:
            logger.warning("The digest was refused for one member: %s", error)
        job.payload["done"].append(address)  # so that another attempt skips them
        job.save(update_fields=["payload"])


def _sections() -> Iterator[Section]:
    return filter(None, (source() for source in _sources))
