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
    SEND_STATUS = "send_status"
    FATAL = "fatal"  # death or life-threatening
    CRITERION = "criterion"  # any other criterion of seriousness
    KIND = "kind"  # of report: study, spontaneous and so on
    MESSAGE_ID = "message_id"
    MESSAGE_TYPE = "message_type"  # tells a gateway's acknowledgements from its other messages
    DIRECTION = "direction"
    # The counterpart of a row, where it stands on the row itself.
    ACK_DATE = "ack_date"
    ACK_STATUS = "ack_status"
    LOG_DATE = "log_date"
    LOG_STATUS = "log_status"


# What a person can say that a column holds.
REPLIES = {
    Field.SEND_STATUS: "Whether the report was sent",
    Field.STATUS: "Whether the report was accepted",
    Field.FATAL: "Whether the case is fatal or life-threatening",
    Field.CRITERION: "Whether the case is serious",
    Field.ACK_STATUS: "Whether the partner accepted the report",
    Field.ACK_DATE: "The date of the partner's acknowledgement",
    Field.LOG_STATUS: "Whether we took the report into our database",
    Field.LOG_DATE: "The date on which we logged the report",
    Field.MESSAGE_TYPE: "Whether the row is an acknowledgement or a delivery receipt",
    Field.DAY0: "Day 0",
    Field.DATE: "The date to go by for this row",
}


# Several columns may feed one of these, and the worst that any of them says holds.
COMBINED_FIELDS = frozenset(REPLIES) - {Field.DAY0, Field.DATE, Field.ACK_DATE, Field.LOG_DATE}

_CASE = (Field.CASE, Field.VERSION, Field.PRODUCT, Field.SERIOUSNESS, Field.DAY0)
_ANY_ROW = (Field.ID, Field.WORLDWIDE_ID, Field.PARTNER)
_ANY_CASE = (*_ANY_ROW, Field.COUNTRY, Field.FATAL, Field.CRITERION, Field.KIND)
_EXCHANGED = (*_ANY_CASE, Field.FORMAT, Field.MESSAGE_ID)
PARTNER_BLOCKS = (Block.PARTNER_SENT, Block.PARTNER_RECEIVED)

# What a listing has as a rule, and is known by.
USUAL_FIELDS: dict[Block, tuple[Field, ...]] = dict.fromkeys(Block, (*_CASE, Field.DATE)) | {
    Block.ACKS: (Field.CASE, Field.DATE),
    Block.LOG: (Field.CASE, Field.VERSION, Field.DATE),
    Block.NOTES: (Field.DATE, Field.TEXT),
    Block.ELIGIBLE: _CASE,
}
REQUIRED_FIELDS = USUAL_FIELDS | dict.fromkeys(
    (Block.LOG, *PARTNER_BLOCKS), (Field.CASE, Field.DATE)
)
OPTIONAL_FIELDS: dict[Block, tuple[Field, ...]] = {
    Block.OUTBOUND: (*_EXCHANGED, Field.SEND_STATUS, Field.ACK_DATE, Field.ACK_STATUS),
    Block.INBOUND: (*_EXCHANGED, Field.LOCAL_CASE, Field.LOG_DATE, Field.LOG_STATUS),
    Block.ACKS: (
        *(Field.VERSION, Field.PRODUCT, Field.STATUS, *_ANY_ROW),
        *(Field.MESSAGE_ID, Field.MESSAGE_TYPE, Field.DIRECTION),
    ),
    Block.LOG: (Field.VERSION, Field.LOCAL_CASE, Field.STATUS, *_ANY_ROW, Field.MESSAGE_ID),
    Block.NOTES: (Field.AUTHOR, Field.PARTNER),
    **dict.fromkeys(PARTNER_BLOCKS, (*_CASE[1:], *_ANY_CASE, Field.LOCAL_CASE)),
    Block.ELIGIBLE: _ANY_CASE,
}

_DATE_LABELS = {
    Block.OUTBOUND: "date sent",
    Block.PARTNER_SENT: "date sent",
    Block.INBOUND: "date received",
    Block.PARTNER_RECEIVED: "date received",
    Block.ACKS: "acknowledgement date",
    Block.LOG: "date logged",
}
_LABELS = {
    Field.ID: "row id",
    Field.DAY0: "day 0",
    Field.TEXT: "note",
    Field.FATAL: "death or life-threatening",
    Field.CRITERION: "seriousness criterion",
    Field.KIND: "kind of report",
    Field.ACK_DATE: "acknowledgement date",
    Field.ACK_STATUS: "acknowledgement status",
    Field.LOG_DATE: "date logged",
    Field.LOG_STATUS: "import status",
}


def fields_of(block: Block) -> tuple[Field, ...]:
    return REQUIRED_FIELDS[block] + OPTIONAL_FIELDS[block]


def label(field: Field, block: Block) -> str:
    """What a desk calls a field in a listing of this block."""
    if field is Field.DATE:
        return _DATE_LABELS.get(block, "date")
    if field is Field.CASE and block in (Block.ACKS, Block.LOG):
        return "reference"
    if field is Field.LOCAL_CASE and block in PARTNER_BLOCKS:
        return "other company's number"
    return _LABELS.get(field, field.replace("_", " "))
