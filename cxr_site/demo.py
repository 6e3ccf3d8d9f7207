"""Apps add their share of `cxr demo` from `AppConfig.ready`."""

from datetime import date

from django.utils.module_loading import import_string

from cxr_site.jobs import queue
from cxr_site.jobs.models import Job
from cxr_site.tenancy.actors import Actor

_parts: dict[str, None] = {}


def add_part(path: str) -> None:
    """`path` names a function of an analyst and today's date. It is imported only for the demo."""
    _parts[path] = None


def play_parts(analyst: Actor, today: date) -> None:
    for path in _parts:
        import_string(path)(analyst, today)


def work(*kinds: str) -> None:
    """Only the demo's own jobs of these kinds: others, such as grading, belong to the workers."""
    queued = Job.objects.filter(kind__in=kinds, status=Job.Status.QUEUED).order_by("rank", "pk")
    while (job := queued.first()) and queue.work(job.pk):
        pass
