"""One signed POST. It follows no redirect, uses no proxy, and reads only the answer's status."""

import hmac
import socket
import ssl
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from cxr_site import __version__, outbound

SECRET_PREFIX = "whsec_"
DEADLINE_SECONDS = 15.0


def signature(secret: str, message_id: str, timestamp: int, body: str) -> str:
    key = b64decode(secret.removeprefix(SECRET_PREFIX))
    signed = hmac.digest(key, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
    return f"v1,{b64encode(signed).decode()}"


def post(url: str, message_id: str, body: str, secrets: Iterable[str]) -> int:
    """Gives the status, or raises UnreachableError."""
    parts, now = urlsplit(url), int(time.time())
    host, in_clear = parts.hostname or "", parts.scheme == "http"
    port = parts.port or (80 if in_clear else 443)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    headers = {
        "Host": parts.netloc,
        "Content-Type": "application/json",
        "User-Agent": f"cxr/{__version__}",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": " ".join(signature(each, message_id, now, body) for each in secrets),
    }
    try:
        with (
            outbound.connect(host, port, in_clear=in_clear) as checked,
            _cut_off_in_time(checked),
            closing(HTTPConnection(host, port)) as connection,
        ):
            connection.sock = checked if in_clear else _encrypted(checked, host)
            connection.request("POST", target, body.encode(), headers)
            with connection.getresponse() as response:
                return response.status
    except ssl.SSLCertVerificationError as error:
        cause = f"The certificate of {host} was refused: {error.verify_message}"
    except (OSError, HTTPException) as error:
        cause = f"{host} gave no answer in time that could be read ({type(error).__name__})."
    raise outbound.UnreachableError(cause)


def _encrypted(plain: socket.socket, host: str) -> socket.socket:
    return ssl.create_default_context().wrap_socket(plain, server_hostname=host)


@contextmanager
def _cut_off_in_time(connected: socket.socket) -> Iterator[None]:
    """A socket's own timeout starts again with every byte."""

    def cut() -> None:
        with suppress(OSError):
            same.shutdown(socket.SHUT_RDWR)

    with connected.dup() as same:
        timer = threading.Timer(DEADLINE_SECONDS, cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
