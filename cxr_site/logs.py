"""Logs as JSON lines, with no case data.

Paths and exception messages can quote a case, so a line gives the route in place of the one,
and the exception's type and stack in place of the other.
"""

import json
import logging
import traceback
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError
from django.http import HttpRequest

request_id: ContextVar[str] = ContextVar("request_id", default="")

REQUEST_FIELDS = ("method", "route", "status", "milliseconds", "tenant")


def route_of(request: HttpRequest) -> str | None:
    return f"/{request.resolver_match.route}" if request.resolver_match else None


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
        }
        request = getattr(record, "request", None)
        if identifier := request_id.get() or getattr(request, "id", ""):
            line["request_id"] = identifier
        line |= {name: getattr(record, name) for name in REQUEST_FIELDS if hasattr(record, name)}
        if record.exc_info and record.exc_info[1]:
            line["error"] = _describe(record.exc_info[1])
            line["stack"] = [
                f"{frame.filename}:{frame.lineno} in {frame.name}"
                for frame in traceback.extract_tb(record.exc_info[2])
            ]
        return json.dumps(line, default=str)


def _message(record: logging.LogRecord) -> str:
    text = record.getMessage()
    request = getattr(record, "request", None)
    if isinstance(request, HttpRequest) and request.path != "/":
        text = text.replace(request.path, route_of(request) or "(no route)")
    if isinstance(record.args, Mapping) and "exc" in record.args:  # Celery's report of a failure
        text = text.replace(str(record.args["exc"]), "an error")
    errors = [*(record.args or ()), record.exc_info[1] if record.exc_info else None]
    for error in errors:
        if isinstance(error, BaseException) and str(error):
            text = text.replace(repr(error), str(error)).replace(str(error), _describe(error))
    return text


def _describe(error: BaseException) -> str:
    name = type(error).__name__
    # These speak of the machine, never of a case, and the operator needs their words.
    if isinstance(error, OperationalError | ImproperlyConfigured):
        return f"{name}: {str(error).splitlines()[0] if str(error) else ''}"
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    package = type(error).__module__.partition(".")[0]
    if package in ("kombu", "redis", "smtplib") or isinstance(error, TimeoutError):
        return f"{name}: {error}"
    return name
