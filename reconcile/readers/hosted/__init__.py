"""Hosted models: any OpenAI-compatible endpoint, and Anthropic. An SDK is imported only on use."""

from cxr_site.hosted.calls import Call, HostedError, Outcome, Question, Usage
from cxr_site.hosted.client import Estimate, HostedClient
from cxr_site.hosted.environment import (
    allowed_urls,
    client_from_environment,
    prices_from_environment,
)
from cxr_site.hosted.ledger import FileLedger, Ledger, MemoryLedger
from cxr_site.hosted.model import HostedModel, Key, Provider, base_url, check_allowed
from cxr_site.hosted.prices import Price, dollars, read_prices, total
from reconcile.readers.hosted.reader import HostedReader, reader_from_environment

__all__ = [
    "Call",
    "Estimate",
    "FileLedger",
    "HostedClient",
    "HostedError",
    "HostedModel",
    "HostedReader",
    "Key",
    "Ledger",
    "MemoryLedger",
    "Outcome",
    "Price",
    "Provider",
    "Question",
    "Usage",
    "allowed_urls",
    "base_url",
    "check_allowed",
    "client_from_environment",
    "dollars",
    "prices_from_environment",
    "read_prices",
    "reader_from_environment",
    "total",
]
