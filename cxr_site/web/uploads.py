"""A cap on the bytes that one request uploads, which Django does not have."""

from collections.abc import Iterable
from contextlib import nullcontext
from io import BytesIO
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.views import defaults

from cxr_site.large_work import no_full_collections

_PLAIN = "text/plain; charset=utf-8"


class UploadTooLargeError(MultiPartParserError):
    pass


class SizeLimitHandler(FileUploadHandler):
    """Stops the whole request at the first byte too many, so no file is quietly left out."""

    _received = 0

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes:
        limit = settings.CXR_MAX_UPLOAD_BYTES
        self._received += len(raw_data)
        if self._received > limit:
            alone = self._received == start + len(raw_data)
            what = "the file is" if alone else "with the files before it, this upload is"
            raise UploadTooLargeError(
                f"{self.file_name}: {what} larger than {limit / 2**20:g} MB. Nothing was stored."
            )
        return raw_data

    def file_complete(self, file_size: int) -> None:
        return None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, UploadTooLargeError):
        return HttpResponse(str(exception), status=413, content_type=_PLAIN)
    if isinstance(exception, TooManyFilesSent):
        cause = (
            f"One upload can have {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files at most. "
            "Nothing was stored. Go back, and send them as one ZIP."
        )
        return HttpResponse(cause, status=413, content_type=_PLAIN)
    return defaults.bad_request(request, exception)


def sparing_the_collector(application: WSGIApplication) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[Any]:
        is_upload = environ.get("CONTENT_TYPE", "").startswith("multipart/")
        with no_full_collections() if is_upload else nullcontext():
            return application(environ, start_response)

    return serve


def reading_chunked_bodies(application: WSGIApplication) -> WSGIApplication:
    """gunicorn gives a chunked body no length, and Django would take it for an empty one."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[Any]:
        if "HTTP_TRANSFER_ENCODING" in environ and not environ.get("CONTENT_LENGTH"):
            body = environ["wsgi.input"].read(settings.FILE_UPLOAD_MAX_MEMORY_SIZE + 1)
            if len(body) > settings.FILE_UPLOAD_MAX_MEMORY_SIZE:
                start_response("413 Content Too Large", [("Content-Type", _PLAIN)])
                return [b"This request is too large. Nothing was stored."]
            environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return application(environ, start_response)

    return serve
