"""The CXR_HOSTED_* variables. The command line reads them all; the service, only the operator's."""

import os
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path

from cxr_site.hosted.calls import HostedError
from cxr_site.hosted.client import DEFAULT_TIMEOUT, HostedClient
from cxr_site.hosted.ledger import FileLedger, MemoryLedger
from cxr_site.hosted.model import HostedModel, Key, Provider, base_url
from cxr_site.hosted.prices import SHIPPED_PRICES, Price, read_prices

Environment = Mapping[str, str]

_REQUIRED = ("PROVIDER", "URL", "MODEL")


def client_from_environment(
    environment: Environment = os.environ, *, default_ledger: Path | None = None
) -> HostedClient:
    """With no ledger named here or there, nothing is written."""
    model = _model(environment)
    cap, timeout = _number(environment, "CAP"), _number(environment, "TIMEOUT")
    if timeout == 0:
        raise HostedError("CXR_HOSTED_TIMEOUT must be more than 0 seconds")
    ledger = _path(environment, "LEDGER") or default_ledger
    return HostedClient(
        model,
        # Whoever sets a command's variables is its operator, and has chosen the endpoint.
        allowed=allowed_urls(environment) or [model.url],
        prices=prices_from_environment(environment),
        ledger=FileLedger(ledger) if ledger else MemoryLedger(),
        cap=cap,
        timeout=float(timeout or DEFAULT_TIMEOUT),
    )


def allowed_urls(environment: Environment = os.environ) -> list[str]:
    listed = _value(environment, "ALLOWED_URLS").replace(",", " ").split()
    try:
        return [base_url(url) for url in listed]
    except HostedError as error:
        raise HostedError(f"CXR_HOSTED_ALLOWED_URLS: {error}") from None


def prices_from_environment(environment: Environment = os.environ) -> dict[str, Price]:
    return read_prices(_path(environment, "PRICES") or SHIPPED_PRICES)


def _model(environment: Environment) -> HostedModel:
    if unset := [f"CXR_HOSTED_{name}" for name in _REQUIRED if not _value(environment, name)]:
        raise HostedError(
            f"no hosted model is set up: set {', '.join(unset)}, and CXR_HOSTED_KEY if the "
            "endpoint needs a key (see docs/operating/hosted-models.md)"
        )
    provider = _value(environment, "PROVIDER").lower()
    if provider not in tuple(Provider):
        raise HostedError(f"CXR_HOSTED_PROVIDER must be {' or '.join(Provider)}")
    try:
        url = base_url(_value(environment, "URL"))
    except HostedError as error:
        raise HostedError(f"CXR_HOSTED_URL: {error}") from None
    key = Key(_value(environment, "KEY"))
    return HostedModel(Provider(provider), url, _value(environment, "MODEL"), key)


def _value(environment: Environment, name: str) -> str:
    return environment.get(f"CXR_HOSTED_{name}", "").strip()


def _path(environment: Environment, name: str) -> Path | None:
    written = _value(environment, name)
    return Path(written).expanduser() if written else None


def _number(environment: Environment, name: str) -> Decimal | None:
    if not (written := _value(environment, name)):
        return None
    try:
        if 0 <= (number := Decimal(written)) < 10**9:
            return number
    except InvalidOperation:
        pass
    raise HostedError(f"CXR_HOSTED_{name} must be a plain number, such as 30 or 2.50")
