"""The procedures that an agreement can follow, and the listings that it can require."""

from enum import StrEnum

BASE = "PXR-2026"
EXTENDED = "PXR-2026E"
PROCEDURES = (BASE, EXTENDED)
LATEST_REVISION = 2  # of PXR-2026E. The base has only one.


def procedure_named(name: str) -> str:
    if name not in PROCEDURES:
        raise ValueError(f"{name!r} is not a procedure: use {' or '.join(PROCEDURES)}")
    return name


class Block(StrEnum):
    """Blocks 2 to 9 of a pack, by their names on the command line."""

    OUTBOUND = "outbound"
    ACKS = "acks"
    INBOUND = "inbound"
    LOG = "log"
    NOTES = "notes"
    PARTNER_SENT = "partner-sent"
    PARTNER_RECEIVED = "partner-received"
    ELIGIBLE = "eligible"

    @property
    def attribute(self) -> str:
        """The field of `Pack` that holds this block."""
        return _ATTRIBUTES.get(self, self.name.lower())


_ATTRIBUTES = {
    Block.OUTBOUND: "transmissions",
    Block.ACKS: "acknowledgements",
    Block.INBOUND: "receipts",
    Block.LOG: "log_rows",
}
OPTIONAL_BLOCKS = (Block.PARTNER_SENT, Block.PARTNER_RECEIVED, Block.ELIGIBLE)

BLOCK_NAMES = {
    Block.OUTBOUND: "Cases we sent",
    Block.ACKS: "Acknowledgements",
    Block.INBOUND: "Cases we received",
    Block.LOG: "Intake log",
    Block.NOTES: "Notes",
    Block.PARTNER_SENT: "Partner's list of cases sent",
    Block.PARTNER_RECEIVED: "Partner's list of cases received",
    Block.ELIGIBLE: "Eligible cases in our database",
}

BLOCK_CHOICES = [(block.value, block.value) for block in Block]
