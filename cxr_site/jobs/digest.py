"""The daily e-mail to a tenant's own members. Apps add their sections, which never name a case."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from django.conf import settings
from django.core.mail import send_mass_mail

from cxr_site.jobs import queue as jobs
from cxr_site.jobs.models import Digest, Job
from cxr_site.tenancy.models import Membership
from cxr_site.tenancy.scope import current_tenant, tenant_transaction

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
    send_mass_mail([(subject, body, None, [address]) for address in members])


def _sections() -> Iterator[Section]:
    return filter(None, (source() for source in _sources))
