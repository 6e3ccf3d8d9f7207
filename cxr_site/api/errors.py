"""The one shape in which the API says no."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core import exceptions as django
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from rest_framework import serializers, status
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from cxr_site.errors import ConflictError
from cxr_site.files.problems import BadInputError
from cxr_site.web.uploads import UploadTooLargeError

TOO_BIG = (django.RequestDataTooBig, django.TooManyFieldsSent, django.TooManyFilesSent)
NO_FIELD = (django.NON_FIELD_ERRORS, api_settings.NON_FIELD_ERRORS_KEY)


class CauseSerializer(serializers.Serializer[Any]):
    where = serializers.CharField(
        allow_blank=True, help_text="A field, or a file with its line; empty for the whole request."
    )
    message = serializers.CharField()


class ErrorSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(help_text="Such as invalid, bad_input, conflict or not_found.")
    detail = serializers.CharField(help_text="The first cause, and how many more there are.")
    causes = CauseSerializer(many=True)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, BadInputError):
        causes = [(problem.where, problem.message) for problem in error.problems]
        return Response(_body("bad_input", causes), status.HTTP_400_BAD_REQUEST)
    if isinstance(error, ConflictError):
        return Response(_body("conflict", [("", str(error))]), status.HTTP_409_CONFLICT)
    if isinstance(error, django.ValidationError):
        error = ValidationError(serializers.as_serializer_error(error))
    elif isinstance(error.__context__, UploadTooLargeError):
        error = ParseError(str(error.__context__))
    elif isinstance(error, TOO_BIG):
        error = ParseError(str(error))
    response = exception_handler(error, context)
    if response is not None and isinstance(error, ValidationError):
        response.data = _body("invalid", list(_causes(error.detail)))
    elif response is not None:
        cause = response.data["detail"]
        response.data = _body(cause.code, [("", str(cause))])
    return response


def page_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The site's 404 handler: an address under the API that matches no route gets JSON too."""
    if not request.path_info.startswith("/api/"):
        return defaults.page_not_found(request, exception)
    cause = "There is no such address. They are listed at /api/v1/docs/."
    return JsonResponse(_body("not_found", [("", cause)]), status=status.HTTP_404_NOT_FOUND)


def _causes(detail: Any, where: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(detail, Mapping):
        for name, inner in detail.items():
            yield from _causes(inner, where if name in NO_FIELD else f"{where}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for place, inner in enumerate(detail):
            yield from _causes(inner, where if isinstance(inner, str) else f"{where}.{place}")
    else:
        yield where, str(detail)


def _body(code: str, causes: list[tuple[str, str]]) -> dict[str, Any]:
    # A cause may quote its request, and JSON can carry half a character that UTF-8 cannot.
    causes = [(_encodable(where), _encodable(message)) for where, message in causes]
    more = f" (and {len(causes) - 1} more)" if len(causes) > 1 else ""
    return {
        "code": code,
        "detail": ": ".join(filter(None, causes[0])) + more,
        "causes": [{"where": where, "message": message} for where, message in causes],
    }


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
