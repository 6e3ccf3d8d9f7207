"""The blocks that the name of a file or sheet, or the title of a table, speaks of."""

import re

from agreements.contract.procedures import Block
from reconcile.formats.vocabulary import has_sign

_NAMES = [
    (re.compile(rf"\b(?:{pattern})\b"), blocks)
    for pattern, blocks in (
        (
            r"(?:sent|outbound|submi\w+|transmissions?)(?: \w+)? (?:with|and) ack\w*",
            (Block.OUTBOUND,),
        ),
        (r"acks?|acknowledge?ments?", (Block.ACKS,)),
        (r"partners? (?:s )?sent|sent by partner", (Block.PARTNER_SENT,)),
        (r"partners? (?:s )?received|received by partner", (Block.PARTNER_RECEIVED,)),
        (r"eligible", (Block.ELIGIBLE,)),
        (r"outbound|outgoing|outbox|^out$|(?:sent |^)to (?:the )?partners?", (Block.OUTBOUND,)),
        (r"inbound|incoming|inbox|^in$|(?:received |^)from (?:the )?partners?", (Block.INBOUND,)),
        # A partner's own export says "sent" and "received" too.
        (r"sent|submitted|submissions?|transmissions?", (Block.OUTBOUND, Block.PARTNER_SENT)),
        (r"received|receipts?", (Block.INBOUND, Block.PARTNER_RECEIVED)),
        (r"intake|log|book ?in", (Block.LOG,)),
        (r"notes", (Block.NOTES,)),
    )
]
_SIGNS = {
    "sent_title": (Block.OUTBOUND, Block.PARTNER_SENT),
    "received_title": (Block.INBOUND, Block.PARTNER_RECEIVED),
}
_WORD_BREAK = re.compile(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])")


def blocks_named(name: str) -> tuple[Block, ...]:
    """Likeliest first. Empty if the name says nothing."""
    words = _WORD_BREAK.sub(" ", name[:200]).lower()
    found = (blocks for pattern, blocks in _NAMES if pattern.search(words))
    abroad = (blocks for sign, blocks in _SIGNS.items() if has_sign(sign, name[:200]))
    return next(found, None) or next(abroad, ())


def blocks_in_path(path: str) -> tuple[Block, ...]:
    """By the file's own name, or else by that of the folder or archive that holds it."""
    return next(filter(None, map(blocks_named, reversed(pieces_of_path(path)))), ())


def pieces_of_path(path: str) -> list[str]:
    """The name of a file's folder or archive, if it has one, and then its own."""
    return re.split(r"[/\\]", path)[-2:]
