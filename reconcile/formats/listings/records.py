"""Builds the engine's rows from columns of values that have all been read."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

from agreements.contract.procedures import Block
from reconcile.engine.records import Acknowledgement, CaseRow, LogRow, Note, Row
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.row_ids import content_id, spelt
from reconcile.formats.pack_notes import split_author

Columns = dict[Field, list[Any]]

# In the order of each record's own fields, with the value that stands for an absent column.
_CASE_ROW: dict[Field, object] = dict.fromkeys(
    (
        *(Field.CASE, Field.VERSION, Field.PRODUCT, Field.SERIOUSNESS, Field.DAY0, Field.DATE),
        *(Field.FORMAT, Field.COUNTRY, Field.WORLDWIDE_ID),
    ),
    "",
)
_ACKNOWLEDGEMENT: dict[Field, object] = {
    Field.CASE: "",
    Field.VERSION: "",
    Field.PRODUCT: (),
    Field.DATE: "",
    Field.STATUS: True,
    Field.WORLDWIDE_ID: "",
}
_LOG_ROW: dict[Field, object] = dict.fromkeys(
    (Field.CASE, Field.VERSION, Field.DATE, Field.LOCAL_CASE, Field.WORLDWIDE_ID), ""
)
_KINDS: dict[Block, tuple[Any, dict[Field, object]]] = {
    Block.ACKS: (Acknowledgement, _ACKNOWLEDGEMENT),
    Block.LOG: (LogRow, _LOG_ROW),
}


def build_rows(block: Block, columns: Columns, sources: list[str]) -> list[Row | Note]:
    if block is Block.NOTES:
        return list(map(Note, columns[Field.DATE], *_authors_and_texts(columns), sources))
    if block is Block.ELIGIBLE:
        columns = columns | {Field.DATE: columns[Field.DAY0]}
    kind, defaults = _KINDS.get(block, (CaseRow, _CASE_ROW))
    values = {
        field: columns[field] if field in columns else [default] * len(sources)
        for field, default in defaults.items()
    }
    ids: Iterable[str] = columns.get(Field.ID) or _content_ids(block, values)
    return list(map(kind, ids, *values.values(), repeat(False), sources))


def _authors_and_texts(columns: Columns) -> tuple[list[str], list[str]]:
    """With no author column, notes that all open with "someone:" are split as a pack's are."""
    texts = columns[Field.TEXT]
    if Field.AUTHOR in columns:
        return columns[Field.AUTHOR], texts
    split = list(map(split_author, texts))
    if all(map(all, split)):
        return [author for author, _ in split], [text for _, text in split]
    return [""] * len(texts), texts


def _content_ids(block: Block, values: Columns) -> list[str]:
    """As `content_id_of` makes them, a column at a time."""
    texts = [
        column if field in (Field.CASE, Field.LOCAL_CASE) else map(spelt, column)
        for field, column in values.items()
        if field not in (Field.FORMAT, Field.COUNTRY, Field.WORLDWIDE_ID)
    ]
    return list(map(content_id, repeat(block), zip(*texts, strict=True)))
