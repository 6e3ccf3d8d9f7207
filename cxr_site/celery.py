"""The Celery application: `celery -A cxr_site worker` and `celery -A cxr_site beat`."""

import gc
import os

from celery import Celery
from celery.signals import setup_logging, worker_process_init

from cxr_site.keys import use_own_temporary_folder

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cxr_site.settings")

app = Celery("cxr")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["cxr_site.jobs"])


@setup_logging.connect  # type: ignore[untyped-decorator]
def keep_json_logs(**kwargs: object) -> None:
    """While anything listens to this signal, Celery leaves Django's logging alone."""


@worker_process_init.connect  # type: ignore[untyped-decorator]
def spare_the_collector(**kwargs: object) -> None:
    """What a worker has loaded by now stays for good, so no run need pause to walk it."""
    gc.freeze()


@worker_process_init.connect  # type: ignore[untyped-decorator]
def _keep_scratch_files_close(**kwargs: object) -> None:
    use_own_temporary_folder()
