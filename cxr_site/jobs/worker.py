"""With no broker, one thread does what Celery's worker and beat would."""

import logging
import threading
import time

from django.conf import settings
from django.db import close_old_connections, connection

from cxr_site.jobs import periodic, queue

logger = logging.getLogger(__name__)

# Jobs that another process has queued cannot wake this thread, so it also looks for itself.
POLL_SECONDS = 1.0


def work_until(stop: threading.Event) -> None:
    next_tick = 0.0
    while not stop.is_set():
        queue.queued.clear()
        worked = False
        try:
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + settings.CELERY_BEAT_SCHEDULE["tick"]["schedule"]
                periodic.tick()
            worked = queue.work_next()
        except Exception:
            logger.exception("The worker met an error, and carries on")
            close_old_connections()
        if not worked:
            queue.queued.wait(POLL_SECONDS)
    connection.close()
