"""Builds the engine's rows from columns of values that have all been read."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

from agreements.contract.procedures import Block
from reconcile.engine.records import (
    Acknowledgement,
    CaseRow,
    LogRow,
    Note,
    Row,
    Seriousness,
    Unsent,
)
from reconcile.formats.listings.fields import PARTNER_BLOCKS, Field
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
) | {Field.PRODUCT: ()}
_ATTEMPTED = (None, Unsent.FAILED, Unsent.CANCELLED)  # the others' dates are only plans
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
    columns = dict(columns)
    more = _case_details(block, columns, len(sources)) if kind is CaseRow else []
    values = {
        field: columns[field] if field in columns else [default] * len(sources)
        for field, default in defaults.items()
    }
    ids: Iterable[str] = columns.get(Field.ID) or _content_ids(block, values, columns)
    message_ids = columns.get(Field.MESSAGE_ID, repeat(""))
    return list(map(kind, ids, *values.values(), repeat(False), sources, message_ids, *more))


def _why_unsent(status: object, *, is_dated: bool) -> Unsent | None:
    if status is Unsent.NO_DATE and is_dated:  # "not sent", beside the date of the attempt
        return Unsent.FAILED
    return status if isinstance(status, Unsent) else None if is_dated else Unsent.NO_DATE


def _case_details(block: Block, columns: Columns, size: int) -> list[Iterable[Any]]:
    """The fields of a case row after its message id. Puts stand-ins in `columns`."""
    unsent: Iterable[Unsent | None] = repeat(None)
    lacks: Iterable[tuple[str, ...]] = repeat(())
    tiers = columns.get(Field.SERIOUSNESS) or [None] * size
    can_say_fatal = Field.FATAL in columns or Seriousness.FATAL in tiers
    if block is Block.OUTBOUND and (Field.SEND_STATUS in columns or None in columns[Field.DATE]):
        statuses = columns.get(Field.SEND_STATUS) or ["sent"] * size
        unsent = columns[Field.SEND_STATUS] = [
            _why_unsent(status, is_dated=bool(day))
            for status, day in zip(statuses, columns[Field.DATE], strict=True)
        ]
        columns[Field.DATE] = [
            day if day and why in _ATTEMPTED else day0
            for why, day, day0 in zip(unsent, columns[Field.DATE], columns[Field.DAY0], strict=True)
        ]
    if block in PARTNER_BLOCKS:
        days = columns.get(Field.DAY0) or [None] * size
        lacks = [
            ("seriousness",) * (not tier) + ("day0",) * (not day0)
            for tier, day0 in zip(tiers, days, strict=True)
        ]
        columns[Field.SERIOUSNESS] = [tier or Seriousness.SERIOUS for tier in tiers]
        columns[Field.DAY0] = [a or b for a, b in zip(days, columns[Field.DATE], strict=True)]
    kinds, others = (columns.get(name, repeat("")) for name in (Field.KIND, Field.LOCAL_CASE))
    return [unsent, kinds, lacks, others, repeat(not can_say_fatal)]


def _authors_and_texts(columns: Columns) -> tuple[list[str], list[str]]:
    """With no author column, notes that all open with "someone:" are split as a pack's are."""
    texts = columns[Field.TEXT]
    if Field.AUTHOR in columns:
        return columns[Field.AUTHOR], texts
    split = list(map(split_author, texts))
    if all(map(all, split)):
        return [author for author, _ in split], [text for _, text in split]
    return [""] * len(texts), texts


def _content_ids(block: Block, values: Columns, columns: Columns) -> list[str]:
    """As `content_id_of` makes them, a column at a time."""
    texts = [
        column if field in (Field.CASE, Field.LOCAL_CASE) else map(spelt, column)
        for field, column in values.items()
        if field not in (Field.FORMAT, Field.COUNTRY, Field.WORLDWIDE_ID)
    ]
    contents: Iterable[tuple[str, ...]] = zip(*texts, strict=True)
    if any(unsent := columns.get(Field.SEND_STATUS, ())):
        contents = ((*own, why) if why else own for own, why in zip(contents, unsent, strict=True))
    return list(map(content_id, repeat(block), contents))
