"""Which block a table holds, by its row ids, its name and its headings, in that order."""

from collections.abc import Sequence
from dataclasses import dataclass

from agreements.contract.procedures import Block
from reconcile.formats.listings.block_names import blocks_in_path, blocks_named
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import Match

_SENT = (Block.OUTBOUND, Block.PARTNER_SENT)
_RECEIVED = (Block.INBOUND, Block.PARTNER_RECEIVED)


@dataclass(frozen=True, slots=True)
class Guess:
    blocks: tuple[Block, ...] = ()  # likeliest first
    is_named: bool = False  # the file says so in words, and not only by its headings

    @property
    def block(self) -> Block | None:
        return self.blocks[0] if self.blocks else None


def guess_block(matches: dict[Block, Match], names: Sequence[str], path: str = "") -> Guess:
    for block, match in matches.items():
        if match.is_exact(Field.ID):
            return Guess((block,), is_named=True)
    by_headings = _by_headings(matches)
    # Any case listing that lacks its date would pass for eligible cases.
    is_open = by_headings in ((), (Block.ELIGIBLE,))
    for blocks in (*map(blocks_named, names), blocks_in_path(path)):
        if blocks == (Block.LOG,) and _is_a_gateway_log(matches):
            continue
        if blocks and not matches[blocks[0]].missing:
            if blocks[0] is not Block.NOTES or Block.NOTES in by_headings:
                return Guess(blocks, is_named=True)
        elif blocks and is_open and nearly_fits(matches[blocks[0]]):
            return Guess(blocks, is_named=True)
    return Guess(by_headings)


def nearly_fits(match: Match) -> bool:
    """Whether a table was meant for a block, and must be refused rather than passed over."""
    return len(match.missing) <= 1 + (len(match.found) > 3) and len(match.found) > 2


def could_also_be(
    block: Block, guess: Guess, matches: dict[Block, Match], in_workbook: bool
) -> bool:
    """Whether a table that was taken for another block is too like this one to be left out."""
    if guess.block is None or (own := matches[guess.block]).is_exact(Field.ID):
        return False
    asked = matches[block]
    if guess.is_named:
        # "Submissions" go both ways, and a gateway's "log" may hold anything.
        is_vague = len(guess.blocks) > 1 or (guess.block is Block.LOG and not in_workbook)
        fits_better = own.has_stand_in_date and not (asked.missing or asked.has_stand_in_date)
        return is_vague and fits_better
    has_its_own_date = own.is_exact(Field.DATE) and not asked.is_exact(Field.DATE)
    if has_its_own_date or (guess.block is Block.ACKS and Field.STATUS in own.found):
        return not (in_workbook or asked.missing)
    return not asked.missing or nearly_fits(asked)


def closest_block(matches: dict[Block, Match]) -> Block:
    return max(matches, key=lambda block: len(matches[block].found))


def _is_a_gateway_log(matches: dict[Block, Match]) -> bool:
    """It tells acknowledgements from other messages, as no intake log does."""
    acks = matches[Block.ACKS]
    is_typed = Field.MESSAGE_TYPE in acks.found and not acks.missing
    return is_typed and Field.LOCAL_CASE not in matches[Block.LOG].found


def _is_dated_as_acks(acks: Match) -> bool:
    """Any record has a "Created Date", so that serves only beside a status of acknowledgement."""
    at = acks.positions.get(Field.DATE)
    if at is None or acks.kinds[at] != "created":
        return Field.DATE in acks.found
    return any(kind.endswith("ack_status") for kind in acks.kinds)


def _by_headings(matches: dict[Block, Match]) -> tuple[Block, ...]:
    def fits(block: Block) -> bool:
        return not matches[block].missing and not matches[block].has_stand_in_date

    acks, log = matches[Block.ACKS], matches[Block.LOG]
    blocks = tuple(block for block in _SENT + _RECEIVED if fits(block))
    if blocks:
        return tuple(sorted(blocks, key=lambda block: matches[block].ranks.get(Field.DATE, 0) > 2))
    # Day 0 and a date sent make it a list of cases, though a column is still to be found.
    for own, theirs in (_SENT, _RECEIVED):
        match = matches[own]
        is_dated = {Field.DAY0, Field.DATE} <= match.found and not match.has_stand_in_date
        if is_dated and match.found & {Field.ACK_DATE, Field.LOG_DATE} and nearly_fits(match):
            return own, theirs
    # Taken for acknowledgements, a list of cases sent would answer for itself.
    sent = matches[Block.OUTBOUND]
    if sent.missing == [Field.DAY0] and Field.ACK_DATE in sent.found and not sent.has_stand_in_date:
        return _SENT
    if _is_a_gateway_log(matches):
        return Block.ACKS, Block.LOG
    is_dated_as_a_log = not _is_dated_as_acks(acks) or (
        log.is_exact(Field.DATE) and not acks.is_exact(Field.DATE)
    )
    if fits(Block.LOG) and (is_dated_as_a_log or Field.LOCAL_CASE in log.found):
        return Block.LOG, Block.ACKS
    if fits(Block.NOTES) and not (acks.is_plainly_acks or Field.VERSION in acks.found):
        return (Block.NOTES,)
    if fits(Block.ACKS) and _is_dated_as_acks(acks):
        return (Block.ACKS, Block.LOG) if fits(Block.LOG) else (Block.ACKS,)
    if fits(Block.ELIGIBLE) and Field.LOCAL_CASE in matches[Block.INBOUND].found:
        return _RECEIVED  # it gives the sender's numbers, though its date is still to be found
    return tuple(block for block in (Block.ELIGIBLE, Block.NOTES) if fits(block))[:1]
