"""Which kinds of column feed each field. The kinds are the vocabulary's [headings], and those
that `column_kinds` and `sides` tell from values and names.

A field's tiers are listed best first, with ">" between. Two columns in one tier are a tie.
"""

from agreements.contract.procedures import Block
from reconcile.formats.listings.fields import Field

_OTHER_CASES = "rarer_case > named_case"
_OURS = (
    f"us_named sender_named > case our_case > other_case > their_case > own_case > {_OTHER_CASES}"
)
_THEIRS = "partner_named sender_named > their_case > case > other_case > senders_case"
_LOCAL = "imported_case our_case > us_named receiver_named own_case"
_SENT = "sent interchange > other_sent > date > rarer_sent > some_sent"
_RECEIVED = "received interchange > other_received > date > rarer_received > some_received"
_STATUS = "status report_status ack_status > other_ack_status import_status"
_PARTNER = "partner > partner_name"

ANY_BLOCK = {
    Field.WORLDWIDE_ID: "worldwide_id",
    Field.VERSION: "version > other_version > rarer_version > some_version",
    Field.PRODUCT: "product > other_product > rarer_product > some_product",
    Field.SERIOUSNESS: "seriousness > other_seriousness > rarer_seriousness > event_seriousness",
    Field.DAY0: "day0 > other_day0 > rarer_day0 > some_day0 > initial_receipt > first_receipt",
    Field.FORMAT: "format > report_format > transmission_format",
    Field.COUNTRY: "occurrence_country > country > country_code > other_country",
    Field.PARTNER: _PARTNER,
    Field.FATAL: "fatal_flag criteria outcome",
    Field.CRITERION: "criterion_flag",
    Field.KIND: "kind",
    Field.MESSAGE_ID: "message_id",
}
BY_BLOCK = {
    Block.OUTBOUND: {
        Field.CASE: _OURS,
        Field.DATE: _SENT,
        Field.PARTNER: f"{_PARTNER} > destination > partners > recipient",
        Field.SEND_STATUS: "send_status report_status status some_status sent_flag failed_flag",
        Field.ACK_DATE: "acknowledged > other_acknowledged",
        Field.ACK_STATUS: "ack_status other_ack_status ack_flag > batch_ack_status",
    },
    Block.ACKS: {
        Field.CASE: "us_named sender_named > case > other_case > your_case > their_case > "
        f"our_case > own_case senders_case > {_OTHER_CASES}",
        Field.DATE: "acknowledged imported > date > logged > received > other_acknowledged > "
        "timestamp rarer_received > some_received > created",
        Field.STATUS: "ack_status > report_status status > other_ack_status import_status > "
        "batch_ack_status",
        Field.PARTNER: f"{_PARTNER} > sending_partners > partners > destination > several_ends",
        Field.MESSAGE_ID: "answered_message_id > message_id",
        Field.MESSAGE_TYPE: "message_type",
        Field.DIRECTION: "direction",
    },
    Block.INBOUND: {
        Field.CASE: f"{_THEIRS} > {_OTHER_CASES}",
        Field.DATE: _RECEIVED,
        Field.PARTNER: f"{_PARTNER} > sending_partners > partners > sender",
        Field.LOCAL_CASE: _LOCAL,
        Field.LOG_DATE: "logged > imported > rarer_logged",
        Field.LOG_STATUS: "status report_status import_status ack_status other_ack_status",
    },
    Block.LOG: {
        Field.CASE: f"{_THEIRS} > {_OTHER_CASES}",
        Field.DATE: "logged imported > date > rarer_logged > created",
        Field.PARTNER: f"{_PARTNER} > sending_partners > partners > sender",
        Field.LOCAL_CASE: _LOCAL,
        Field.STATUS: _STATUS,
    },
    Block.NOTES: {
        Field.DATE: "date note_date > written",
        Field.AUTHOR: "author > by > who",
        Field.TEXT: "note > comment",
    },
    # In the partner's own file, "our" number is the partner's and "your" number is ours.
    Block.PARTNER_SENT: {
        Field.CASE: f"{_THEIRS} > our_case own_case > {_OTHER_CASES}",
        Field.DATE: _SENT,
        Field.LOCAL_CASE: "us_named receiver_named your_case",
    },
    Block.PARTNER_RECEIVED: {
        Field.CASE: "us_named sender_named your_case senders_case > case > other_case > "
        f"their_case > {_OTHER_CASES}",
        Field.DATE: _RECEIVED,
        Field.LOCAL_CASE: "partner_named receiver_named our_case own_case",
    },
    Block.ELIGIBLE: {Field.CASE: _OURS},
}
# The other end's date for the same event. It is taken for want of a better one, with a warning.
STAND_IN_DATES = {
    Block.OUTBOUND: "received",
    Block.PARTNER_SENT: "received",
    Block.INBOUND: "sent > other_sent > rarer_sent",
    Block.PARTNER_RECEIVED: "sent",
    Block.LOG: "acknowledged",
}
