"""The dated price file. A cost that cannot be worked out is None, never zero."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from cxr_site.hosted.calls import HostedError, Usage

SHIPPED_PRICES = Path(__file__).with_name("prices.toml")
_RATES = ("input", "output", "cache_read", "cache_write")
_MILLION = 1_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Price:
    """US dollars per million tokens."""

    date: date
    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    up_to_tokens: int | None = None
    source: str = ""

    def cost(self, usage: Usage) -> Decimal | None:
        if not self._holds_for(usage):
            return None
        fresh = usage.input - usage.cache_read - usage.cache_write
        return (
            fresh * self.input
            + usage.cache_read * self.cache_read
            + usage.cache_write * self.cache_write
            + usage.output * self.output
        ) / _MILLION

    def ceiling(self, usage: Usage) -> Decimal | None:
        """The cost if all the input is billed at the dearest of its rates."""
        if not self._holds_for(usage):
            return None
        dearest = max(self.input, self.cache_read, self.cache_write)
        return (usage.input * dearest + usage.output * self.output) / _MILLION

    def _holds_for(self, usage: Usage) -> bool:
        return self.up_to_tokens is None or usage.input <= self.up_to_tokens


def read_prices(path: Path = SHIPPED_PRICES) -> dict[str, Price]:
    """By the model's exact name: a name that only looks alike may be priced otherwise."""
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise HostedError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise HostedError(f"{path}: not a TOML file in UTF-8: {error}") from error
    models = data.get("models")
    if not isinstance(models, dict) or not all(isinstance(m, dict) for m in models.values()):
        raise HostedError(f'{path}: each price needs a table of its own, [models."NAME"]')
    return {name: _price(entry, f"{path}, {name}") for name, entry in models.items()}


def _price(entry: dict[str, Any], where: str) -> Price:
    if unknown := entry.keys() - {field.name for field in fields(Price)}:
        raise HostedError(
            f"{where}: {min(unknown)} is not a field of a price (quote a name that holds a dot)"
        )
    if type(entry.get("date")) is not date:
        raise HostedError(f"{where}: date must be given, as YYYY-MM-DD with no quotes")
    if type(entry.get("up_to_tokens", 0)) is not int:
        raise HostedError(f"{where}: up_to_tokens must be a whole number")
    values = dict.fromkeys(("cache_read", "cache_write"), entry.get("input", "")) | entry
    for name in _RATES:
        rate = values.get(name, "")
        if type(rate) not in (int, Decimal) or not Decimal(rate).is_finite() or rate < 0:
            raise HostedError(f"{where}: {name} must be a number of dollars, 0 or more")
        values[name] = Decimal(rate)
    return Price(**values)


def total(costs: Iterable[Decimal | None]) -> Decimal | None:
    """Unknown if any part is."""
    known = Decimal(0)
    for cost in costs:
        if cost is None:
            return None
        known += cost
    return known


def dollars(cost: Decimal | None) -> str:
    if cost is None:
        return "–"
    return f"${cost:.6f}" if 0 < cost < 1 else f"${cost:,.2f}"
