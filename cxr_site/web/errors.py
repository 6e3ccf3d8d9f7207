"""What a request gets when it fails. Here, because a disk can fill in a middleware too."""

import sys
from http import HTTPStatus

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from cxr_site import full_disk

_BUSY = "The database is busy or out of reach. Try again in a moment."
_RETRY_SECONDS = 5


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if full_disk.caused(error):
        return _refusal(request, HTTPStatus.INSUFFICIENT_STORAGE, "disk_full", full_disk.MESSAGE)
    if _will_pass(error):
        response = _refusal(request, HTTPStatus.SERVICE_UNAVAILABLE, "busy", _BUSY)
        response["Retry-After"] = _RETRY_SECONDS
        return response
    return defaults.server_error(request)


def _will_pass(error: BaseException | None) -> bool:
    """SQLite calls a faulty query operational too. PostgreSQL keeps the word for passing things."""
    if not isinstance(error, OperationalError):
        return False
    name = getattr(error.__cause__, "sqlite_errorname", None)
    return name is None or name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


def _refusal(request: HttpRequest, status: HTTPStatus, code: str, message: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        causes = [{"where": "", "message": message}]
        return JsonResponse({"code": code, "detail": message, "causes": causes}, status=status)
    page = render_to_string(f"{status.value}.html", {"message": message})
    return HttpResponse(page, status=status)
