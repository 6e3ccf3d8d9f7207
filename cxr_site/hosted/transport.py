"""The HTTP client under both SDKs. It decides what leaves, and how much may come back."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from cxr_site.hosted.model import HostedModel
from cxr_site.hosted.streaming import CallError, RunawayError

# The SDKs insist on a key. They get this one, so they have no real one to log.
PLACEHOLDER_KEY = "unset"
# The SDKs add headers from the process's environment, which are not for a tenant's endpoint.
_HEADERS_SENT = frozenset(
    ["accept", "anthropic-version", "content-length", "content-type", "host", "user-agent"]
)
_MOST_BYTES = 32 * 2**20
_TIMED_OUT = "the call timed out"


def http_client(model: HostedModel, timeout: float) -> httpx2.Client:
    def sign(request: httpx2.Request) -> None:
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        request.headers.update(model.key.headers())
        request.extensions["deadline"] = time.monotonic() + timeout

    def bound(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _BoundedStream(response.stream, response.request.extensions["deadline"])

    is_encrypted = model.url.startswith("https:")
    return httpx2.Client(
        follow_redirects=False,
        # A proxy can read plain HTTP, key and all.
        trust_env=is_encrypted,
        # Loading the trusted certificates is most of the cost of a client. An empty context
        # trusts nobody.
        verify=is_encrypted or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        event_hooks={"request": [sign], "response": [bound]},
    )


class _BoundedStream(httpx2.SyncByteStream):
    """The SDKs swallow keep-alives, so a stream of nothing else has to be stopped down here."""

    def __init__(self, stream: httpx2.SyncByteStream, deadline: float) -> None:
        self._stream = stream
        self._deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            if size > _MOST_BYTES:
                raise RunawayError
            if time.monotonic() > self._deadline:
                raise CallError(_TIMED_OUT, retry=True)
            yield chunk

    def close(self) -> None:
        self._stream.close()


@contextmanager
def transport_errors(connection_error: type[Exception]) -> Iterator[None]:
    """Turns an SDK's connection errors, and events that it cannot make out, into CallError."""
    try:
        yield
    except (connection_error, httpx2.HTTPError) as error:
        cause = error.__cause__ if isinstance(error, connection_error) else error
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            problem = "the server could not be reached"
            raise CallError(problem, detail=str(cause), retry=True, billable=False) from None
        timed_out = isinstance(cause, httpx2.TimeoutException)
        raise CallError(_TIMED_OUT if timed_out else "the connection broke", retry=True) from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        # The SDKs do not validate events: one of the wrong shape fails where it is first used.
        problem = "the server does not speak this provider's protocol"
        raise CallError(problem, detail=type(error).__name__) from None
