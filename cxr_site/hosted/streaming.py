"""What the two adapters share: a reply as it arrives, and what can go wrong with one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, Protocol

from cxr_site.hosted.calls import Outcome, Question, Usage

_LINK = re.compile(r"https?://\S+")
_NO_MONEY = ("quota", "billing", "credit", "spend limit", "spend_limit", "usage limit")
# Errors that arrive inside a stream, under status 200, and that another try cannot mend.
_LASTING_ERRORS = ("invalid_request_error", "authentication_error", "permission_error")


class CallError(Exception):
    """One attempt failed."""

    def __init__(
        self,
        problem: str,
        *,
        detail: str = "",
        retry: bool = False,
        wait: float = 0.0,
        halt: bool = False,
        billable: bool = True,
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.detail = detail
        self.retry = retry
        self.wait = wait  # seconds that the server asked for
        self.halt = halt  # every other question would fail in the same way
        self.billable = billable  # the model may have run


class RunawayError(Exception):
    """The reply has outgrown any right one."""


@dataclass(slots=True)
class Reply:
    """Filled in as the stream arrives, so that a fault leaves what came before it."""

    max_characters: int
    text: str = ""
    ending: Outcome | None = None  # None until the model says why it stopped
    usage: Usage | None = None
    request_id: str = ""

    def add(self, text: str) -> None:
        self.text += text
        if len(self.text) > self.max_characters:
            raise RunawayError

    def count(self, *, sent: Any, received: Any, cache_read: Any, cache_write: Any) -> None:
        """Counts that make no sense are left unknown, or they could wind the cap back."""
        counts = (sent, received, cache_read or 0, cache_write or 0)
        if all(type(count) is int and count >= 0 for count in counts):
            usage = Usage(*counts)
            if usage.input and usage.cache_read + usage.cache_write <= usage.input:
                self.usage = usage


class Adapter(Protocol):
    def stream(self, question: Question, reply: Reply) -> None:
        """Makes exactly one request. Raises CallError or RunawayError."""

    def close(self) -> None: ...


def server_error(status: int, headers: Mapping[str, str], body: object) -> CallError:
    """Sorts an error from either provider by what should be done about it."""
    error = body.get("error", body) if isinstance(body, Mapping) else body
    said = error if isinstance(error, Mapping) else {"message": error or ""}
    kind = f"{said.get('type')} {said.get('code')} {said.get('details')}"
    detail = str(said.get("message", ""))
    in_stream = status < HTTPStatus.MULTIPLE_CHOICES
    if status == HTTPStatus.PAYMENT_REQUIRED or _is_out_of_money(status, kind, detail):
        problem = "the account's quota is used up"
        return CallError(problem, detail=detail, halt=True, billable=in_stream)
    if in_stream:
        lasting = said.get("type") in _LASTING_ERRORS
        return CallError("the server failed in mid-reply", detail=detail, retry=not lasting)
    if status < HTTPStatus.BAD_REQUEST:
        problem = f"the server redirected the call ({status}), and redirects are not followed"
        return CallError(problem, halt=True, billable=False)
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        # No detail: these messages quote a part of the key.
        return CallError(f"the server did not accept the key ({status})", halt=True, billable=False)
    if status == HTTPStatus.NOT_FOUND:
        problem = "the server knows no such model or path (404)"
        return CallError(problem, detail=detail, halt=True, billable=False)
    passing = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return CallError(
        f"the server answered with status {status}",
        detail=detail,
        retry=passing or status >= HTTPStatus.INTERNAL_SERVER_ERROR,
        wait=_wait_asked(headers),
        billable=False,
    )


def _is_out_of_money(status: int, kind: str, message: str) -> bool:
    # A passing rate limit's message may well link to the billing page, so its code decides.
    if "rate_limit_exceeded" in kind or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return False
    said = _LINK.sub("", f"{kind} {message}").lower()  # Azure's link has "quota" in it
    return "rate limit" not in said and any(word in said for word in _NO_MONEY)


def _wait_asked(headers: Mapping[str, str]) -> float:
    asked = headers.get("retry-after", "0")
    try:
        if asked.replace(".", "", 1).isdigit():
            return float(asked)
        return (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0.0
