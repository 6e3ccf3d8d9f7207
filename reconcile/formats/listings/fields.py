"""The fields that a listing's columns can feed."""

from enum import StrEnum

from agreements.contract.procedures import Block


class Field(StrEnum):
    ID = "id"
    CASE = "case"  # the reference, in an acknowledgement or a log row
    WORLDWIDE_ID = "worldwide_id"
    LOCAL_CASE = "local_case"
    VERSION = "version"
    PRODUCT = "product"
    SERIOUSNESS = "seriousness"
    DAY0 = "day0"
    DATE = "date"  # sent, received, acknowledged, logged or written, as the block has it
    STATUS = "status"
    FORMAT = "format"
    COUNTRY = "country"
    PARTNER = "partner"
    AUTHOR = "author"
    TEXT = "text"


_CASE = (Field.CASE, Field.VERSION, Field.PRODUCT, Field.SERIOUSNESS, Field.DAY0)
_ANY_ROW = (Field.ID, Field.WORLDWIDE_ID, Field.PARTNER)

REQUIRED_FIELDS: dict[Block, tuple[Field, ...]] = dict.fromkeys(Block, (*_CASE, Field.DATE)) | {
    Block.ACKS: (Field.CASE, Field.DATE),
    Block.LOG: (Field.CASE, Field.VERSION, Field.DATE),
    Block.NOTES: (Field.DATE, Field.TEXT),
    Block.ELIGIBLE: _CASE,
}
OPTIONAL_FIELDS: dict[Block, tuple[Field, ...]] = dict.fromkeys(
    Block, (*_ANY_ROW, Field.COUNTRY)
) | {
    Block.OUTBOUND: (*_ANY_ROW, Field.COUNTRY, Field.FORMAT),
    Block.INBOUND: (*_ANY_ROW, Field.COUNTRY, Field.FORMAT),
    Block.ACKS: (Field.VERSION, Field.PRODUCT, Field.STATUS, *_ANY_ROW),
    Block.LOG: (Field.LOCAL_CASE, Field.STATUS, *_ANY_ROW),
    Block.NOTES: (Field.AUTHOR, Field.PARTNER),
}

_DATE_LABELS = {
    Block.OUTBOUND: "date sent",
    Block.PARTNER_SENT: "date sent",
    Block.INBOUND: "date received",
    Block.PARTNER_RECEIVED: "date received",
    Block.ACKS: "acknowledgement date",
    Block.LOG: "date logged",
}
_LABELS = {Field.ID: "row id", Field.DAY0: "day 0", Field.TEXT: "note"}


def fields_of(block: Block) -> tuple[Field, ...]:
    return REQUIRED_FIELDS[block] + OPTIONAL_FIELDS[block]


def label(field: Field, block: Block) -> str:
    """What a desk calls a field in a listing of this block."""
    if field is Field.DATE:
        return _DATE_LABELS.get(block, "date")
    if field is Field.CASE and block in (Block.ACKS, Block.LOG):
        return "reference"
    return _LABELS.get(field, field.replace("_", " "))
