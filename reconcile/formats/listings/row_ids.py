"""Ids for rows that have none: made from the content, so that sorting a file changes nothing.

Stored findings and decisions name these ids, so the recipe must never change.
"""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

from agreements.contract.procedures import Block
from reconcile.engine.records import ID_PREFIXES, Acknowledgement, CaseRow, Row

_BLOCKS = {prefix: block for block, prefix in ID_PREFIXES.items()}


def block_of_id(row_id: str) -> Block | None:
    prefix, hyphen, _ = row_id.strip().upper().partition("-")
    return _BLOCKS.get(prefix) if hyphen else None


def content_id(block: Block, texts: Iterable[str]) -> str:
    """Like rows get one id here. `assemble` numbers the repeats."""
    digest = blake2b("|".join(texts).casefold().encode(errors="replace"), digest_size=6)
    return f"{ID_PREFIXES[block]}-{digest.hexdigest().upper()}"


def content_id_of(block: Block, row: Row) -> str:
    """Format, country and worldwide id are left out, since one export of a row may lack them."""
    values: tuple[object, ...]
    if isinstance(row, CaseRow):
        values = (row.case, row.version, row.products, row.seriousness, row.day0, row.date)
        values += (row.unsent,) if row.unsent else ()
    elif isinstance(row, Acknowledgement):
        values = (row.reference, row.version, row.products, row.date, row.accepted)
    else:
        values = (row.reference, row.version, row.date, row.local_case)
    return content_id(block, map(spelt, values))


@lru_cache(maxsize=4096)
def spelt(value: object) -> str:
    return ";".join(sorted(map(str.casefold, value))) if isinstance(value, tuple) else str(value)
