"""People name rows by their printed ids, and an upload may give those to other rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from cxr_site.storage.lookups import AnyOf
from cxr_site.text import digest
from reconcile.engine.effects import Effect
from reconcile.engine.mentions import IdKind
from reconcile.engine.references import search_key
from reconcile.models import Run

_ROW_KINDS = (
    *(IdKind.TRANSMISSION, IdKind.ACKNOWLEDGEMENT, IdKind.RECEIPT),
    *(IdKind.LOG_ROW, IdKind.LISTING_ROW),
)
Mentions = Iterable[Mapping[str, Any]]  # as `RunNote.mentions` holds them
Span = tuple[int, int, str, str]  # start, end, the id that stood there, and its row's identity


def identities_in(run: Run, row_ids: Iterable[str]) -> dict[str, str]:
    if not (row_ids := list(row_ids)):
        return {}
    return dict(run.rows.filter(AnyOf("row_id", row_ids)).values_list("row_id", "identity"))


def rows_mentioned(mentions: Mentions) -> set[str]:
    return {each["id"] for each in mentions if each["held"] and each["kind"] in _ROW_KINDS}


def spans_in(run: Run, mentions: list[dict[str, Any]]) -> list[Span]:
    identities = identities_in(run, rows_mentioned(mentions))
    named = (each for each in mentions if each["held"] and each["id"] in identities)
    return [(each["start"], each["end"], each["id"], identities[each["id"]]) for each in named]


def grounds_of(mentions: Mentions, identities: Mapping[str, str]) -> str:
    """A digest of the rows, cases and amendments that a note names and the pack holds."""
    kinds = (IdKind.PRODUCT, IdKind.VERSION)
    ids = (each["id"] for each in mentions if each["held"] and each["kind"] not in kinds)
    return digest(sorted({identities.get(id_) or search_key(id_) for id_ in ids}))


def effect_in(ids: Mapping[str, str], effect: Effect) -> Effect:
    changes: dict[str, Any] = {}
    for field in fields(effect):
        value = getattr(effect, field.name)
        if field.name == "rows":
            changes["rows"] = tuple(ids.get(row_id, row_id) for row_id in value)
        elif field.name in ("ack", "receipt", "log", "counterpart", "report"):
            changes[field.name] = ids.get(value, value)
    return replace(effect, **changes)


def text_in(ids: Mapping[str, str], text: str) -> str:
    """For the engine's own words, which spell each id as the pack does."""
    changed = sorted((old for old, new in ids.items() if old != new), key=len, reverse=True)
    if not changed:
        return text
    pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, changed))})(?![\w-])"
    return re.sub(pattern, lambda found: ids[found[0]], text)
