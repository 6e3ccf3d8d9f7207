"""Plain forms of text and data, for comparing and sorting."""

import hashlib
import json
import re
import unicodedata
from typing import Any

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe58\ufe63\uff0d"
_IGNORED = re.compile(f"[{DASHES}\\s\u00ad\u200b\u2060\ufeff]+")
_NUMBERS = re.compile(r"([0-9]+)")


def squash(reference: str) -> str:
    """A reference without what R-1 ignores: letter case, spaces and hyphens."""
    squashed = reference.replace("-", "").replace(" ", "")
    return (squashed if squashed.isalnum() else _IGNORED.sub("", squashed)).upper()


def id_order(row_id: str) -> list[str | tuple[int, str]]:
    """A sort key under which TX-9 comes before TX-10."""
    parts = _NUMBERS.split(row_id)
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if place % 2 else part
        for place, part in enumerate(parts)
    ]


_NOT_A_WORD = re.compile(r"_x000[ad]_|[\W_]")


def heading_key(text: str) -> str:
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", text).casefold())


def digest(data: Any) -> str:
    """SHA-256 of JSON data, whatever the order of its keys."""
    text = json.dumps(data, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
