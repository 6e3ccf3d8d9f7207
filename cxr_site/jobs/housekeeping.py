"""Removes what would otherwise pile up for ever. What a job did is in the audit trail."""

import shutil
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache
from django.utils import timezone

from cxr_site.jobs.models import Job
from cxr_site.keys import temporary_folder
from cxr_site.tenancy.scope import all_tenants

JOBS_KEPT = timedelta(days=30)
TEMPORARY_FILES_KEPT = timedelta(hours=2)  # longer than any request or job may take
_EVERY_SECONDS = 3600


def sweep() -> None:
    if not cache.add("housekeeping", True, _EVERY_SECONDS):
        return
    now = timezone.now()
    with all_tenants("removing old jobs"):
        Job.objects.filter(finished_at__lt=now - JOBS_KEPT).delete()
    SessionStore.clear_expired()
    for path in temporary_folder().glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < (now - TEMPORARY_FILES_KEPT).timestamp():
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
