"""Which model is called and where, and the operator's say in that."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import urlsplit

from cxr_site.hosted.calls import HostedError

_DEFAULT_PORTS = {"http": 80, "https": 443}
# Narrow on purpose: two URL parsers must not be able to see two different hosts in it.
_BASE_URL = re.compile(
    r"https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?(/[a-z0-9_~-][a-z0-9_.~-]*)*/?",
    re.ASCII | re.IGNORECASE,
)
# Local servers take keys such as "x", which would be found in every reply.
_SHORTEST_SECRET = 8


class Provider(StrEnum):
    """The protocol that an endpoint speaks, and the extra that installs its SDK."""

    OPENAI = "openai"
    ANTHROPIC = "anthropic"


class Key:
    """An API key that no repr, traceback or `dataclasses.asdict` shows. It may be empty."""

    __slots__ = ("_secret",)

    def __init__(self, secret: str = "") -> None:
        self._secret = secret.strip()
        if not re.fullmatch(r"[!-~]*", self._secret):
            raise HostedError("the API key holds a space or an unusual character: paste it again")

    def __repr__(self) -> str:
        return "Key(hidden)"

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._secret}"} if self._secret else {}

    def removed_from(self, text: str) -> str:
        return (
            text.replace(self._secret, "[key]") if len(self._secret) >= _SHORTEST_SECRET else text
        )


@dataclass(frozen=True, slots=True)
class HostedModel:
    provider: Provider
    url: str  # the base URL, as the provider's SDK takes it
    name: str
    key: Key

    def __post_init__(self) -> None:
        if self.provider not in tuple(Provider):
            raise HostedError(f"the provider must be {' or '.join(Provider)}")
        if not self.name.strip():
            raise HostedError("the hosted model has no name")
        object.__setattr__(self, "provider", Provider(self.provider))
        object.__setattr__(self, "url", base_url(self.url))


def base_url(written: str) -> str:
    """The one spelling of an endpoint. Errors never repeat it, as it may hold a password."""
    problem = HostedError(
        "an endpoint must be an http or https URL with a host and at most a port and a plain "
        "path: no user name, password, query or fragment"
    )
    if not _BASE_URL.fullmatch(written.strip()):
        raise problem
    try:
        parts = urlsplit(written.strip())
        host = parts.netloc.lower()
        if parts.port == _DEFAULT_PORTS[parts.scheme]:
            host = host.rpartition(":")[0]
    except ValueError:
        raise problem from None
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def check_allowed(url: str, allowed: Iterable[str]) -> None:
    """The whole base URL must be listed: a listed host does not open its other paths or ports."""
    if base_url(url) not in map(base_url, allowed):
        raise HostedError(
            f"{base_url(url)} is not an allowed endpoint: "
            "the operator lists those in CXR_HOSTED_ALLOWED_URLS"
        )
