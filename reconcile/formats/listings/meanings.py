"""What a person can say that a cell means, when it is not understood."""

from reconcile.engine.records import Seriousness
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.mapping import SKIP

_SKIP = (SKIP, "Skip these rows")
_ANSWERS = [("ACCEPTED", "Accepted"), ("REJECTED", "Rejected")]

# For `ListingMapping.values`: what to read in the cell's place, and its words.
MEANINGS: dict[Field, list[tuple[str, str]]] = {
    Field.SERIOUSNESS: [(tier.value, tier.value.capitalize()) for tier in Seriousness],
    Field.STATUS: [*_ANSWERS, _SKIP],
    Field.VERSION: [
        ("INITIAL", "Initial"),
        *((f"FU{number}", f"Follow-up {number}") for number in range(1, 21)),
        ("NULLIFICATION", "Nullification"),
        ("AMENDMENT", "Amendment"),
    ],
    Field.SEND_STATUS: [("SENT", "It was sent"), ("NOT SENT", "It was not sent")],
    Field.ACK_STATUS: [*_ANSWERS, ("PENDING", "No acknowledgement yet")],
    Field.LOG_STATUS: [("ACCEPTED", "It was logged"), ("REJECTED", "It was not logged")],
    Field.MESSAGE_TYPE: [("ACK", "An acknowledgement"), _SKIP],
    Field.FATAL: [
        ("YES", "Fatal or life-threatening"),
        ("NO", "Neither fatal nor life-threatening"),
        ("SERIOUS", "Neither, but it makes the case serious"),
    ],
    Field.CRITERION: [("YES", "Yes"), ("NO", "No")],
}
