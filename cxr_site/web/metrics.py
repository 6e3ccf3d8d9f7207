"""/metrics, for Prometheus. Read from the database, so that every process gives the same."""

import secrets
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge

from cxr_site.backup.taking import last_backup_mark
from cxr_site.jobs import periodic, queue
from cxr_site.jobs.models import Job
from cxr_site.tenancy.scope import all_tenants


def metrics(request: HttpRequest) -> HttpResponse:
    offered = request.headers.get("Authorization", "").encode(errors="replace")
    if not secrets.compare_digest(offered, f"Bearer {settings.CXR_METRICS_TOKEN}".encode()):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_Collector()), content_type=CONTENT_TYPE_LATEST)


class _Collector:
    def collect(self) -> Iterator[Gauge]:
        wait = queue.longest_wait().total_seconds()
        yield Gauge("cxr_queue_age_seconds", "The wait of the oldest job that could start", wait)
        jobs = Gauge("cxr_jobs", "Unfinished, or ended in the last day", labels=["kind", "status"])
        recent = Q(finished_at=None) | Q(finished_at__gte=timezone.now() - timedelta(days=1))
        with all_tenants("counting jobs"):
            kinds = Job.objects.filter(recent).order_by().values_list("kind", "status")
            for kind, status, count in kinds.annotate(count=Count("pk")):
                jobs.add_metric([kind, status], count)
        yield jobs
        tick, backup = periodic.last_tick(), last_backup_mark()
        yield Gauge("cxr_last_tick_timestamp_seconds", "0: never", tick.timestamp() if tick else 0)
        taken = backup.stat().st_mtime if backup.exists() else 0
        yield Gauge("cxr_last_backup_timestamp_seconds", "0: never", taken)
