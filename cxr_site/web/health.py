"""/healthz, /readyz and /metrics. As middleware, a probe needs no host name and no HTTPS."""

import logging

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from redis import Redis, RedisError

from cxr_site.database import is_migrated
from cxr_site.web.metrics import metrics
from cxr_site.web.middleware import Handler

logger = logging.getLogger(__name__)


class HealthMiddleware:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        self.migrated = False  # slow to find out, and true for good once it is true

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        match request.path_info:
            case "/healthz" | "/healthz/":
                return _report({"status": "ok"})
            case "/readyz" | "/readyz/":
                return self.readiness()
            case "/metrics" if settings.CXR_METRICS_TOKEN:
                return metrics(request)
        return self.get_response(request)

    def readiness(self) -> JsonResponse:
        database, broker = self.database_state(), _broker_state()
        # Without the broker uploads are still stored, and run when it is back.
        status = "unavailable" if database != "ok" else "degraded" if broker == "down" else "ok"
        return _report({"status": status, "database": database, "broker": broker})

    def database_state(self) -> str:
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
            self.migrated = self.migrated or is_migrated()
        except DatabaseError as error:
            logger.warning("The database does not answer: %s", error)
            return "down"
        return "ok" if self.migrated else "not migrated"


def _broker_state() -> str:
    if not settings.REDIS_URL:
        return "not used"
    try:
        with Redis.from_url(
            settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1
        ) as redis:
            redis.ping()
    except RedisError as error:
        logger.warning("The broker does not answer: %s", error)
        return "down"
    return "ok"


def _report(states: dict[str, str]) -> JsonResponse:
    status = 503 if states["status"] == "unavailable" else 200
    return JsonResponse(states, status=status, headers={"Cache-Control": "no-store"})
