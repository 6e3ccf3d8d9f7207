"""Which parts of an upload are read, and as which block."""

from agreements.contract.procedures import Block
from reconcile.formats.listings.counterparts import COUNTERPARTS
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.guessing import closest_block, could_also_be, nearly_fits
from reconcile.formats.listings.parts import Part
from reconcile.formats.listings.tables import Table


def choose_parts(parts: list[Part], block: Block) -> dict[Part, Block]:
    """The parts to read when one block is asked for. Those that plainly hold others are left."""
    messages = [part for part in parts if not isinstance(part.content, Table)]
    tables = [part for part in parts if part.matches or part.says_no_cases]
    chosen = [part for part in tables if part.guess.block is block]
    is_certain = any(part.guess.is_named for part in chosen)
    is_found = bool(chosen)
    chosen += [
        part
        for part in tables
        if part.guess.block is not block
        and not (is_certain and part.guess.block not in (None, Block.ELIGIBLE))
        and not part.guess.is_named
        and _may_hold(part, block)
        and not (is_found and _is_plainly_another(part, block))
    ]
    if block is Block.ACKS:
        chosen = [part for part in chosen if _is_plainly_acks(part)] or chosen
    chosen = chosen or [part for part in tables if block in part.guess.blocks]
    reports = [part for part in messages if _message_may_hold(part, block)]
    # E2B reports do not say which way they went, so in a mixed upload their folders decide.
    if any(part.guess.block is block for part in reports):
        reports = [part for part in reports if part.guess.block in (block, None)]
    if not chosen and not reports:
        candidates = tables + messages
        unclaimed = [part for part in candidates if not part.guess.blocks]
        # The only table of a file is what was meant, whatever it looks like.
        chosen = candidates if len({part.guess for part in candidates}) == 1 else unclaimed
    return {part: _block_to_read(part, block) for part in chosen + reports}


def _block_to_read(part: Part, asked: Block) -> Block:
    """Acknowledgements on sent rows are read with those rows, since some rows have none yet."""
    dated = part.matches[asked].positions.get(Field.DATE) if part.matches else None
    if isinstance(part.content, Table) and dated is not None and all(part.content.column(dated)):
        return asked
    for block, fields in (
        (Block.OUTBOUND, {Field.ACK_DATE, Field.ACK_STATUS}),
        (Block.INBOUND, {Field.LOG_DATE}),
    ):
        match = part.matches.get(block)
        is_whole = match and not (match.missing or match.has_stand_in_date)
        if COUNTERPARTS[block] is asked and match and is_whole and fields & match.positions.keys():
            return block
    return asked


def _may_hold(part: Part, block: Block) -> bool:
    if part.says_no_cases:
        return False
    is_unclear = part.guess.block in (None, Block.ELIGIBLE)
    return block in part.guess.blocks or (is_unclear and nearly_fits(part.matches[block]))


def _is_plainly_another(part: Part, block: Block) -> bool:
    return part.guess.block not in (None, Block.ELIGIBLE) and not may_also_hold(part, block)


def _is_plainly_acks(part: Part) -> bool:
    return part.guess.is_named or part.matches[Block.ACKS].is_plainly_acks


def may_also_hold(part: Part, block: Block) -> bool:
    if not (part.matches and isinstance(part.content, Table)):
        return False
    return could_also_be(block, part.guess, part.matches, bool(part.content.sheet.name))


def _message_may_hold(part: Part, block: Block) -> bool:
    return not isinstance(part.content, Table) and block in part.content.blocks


def guess_parts(parts: list[Part]) -> dict[Part, Block]:
    chosen = {p: _block_to_read(p, p.guess.block) for p in parts if p.guess.block}
    files_with_a_block = {part.file for part in chosen}
    for part in parts:
        if part.matches and part not in chosen:
            block = closest_block(part.matches)
            if nearly_fits(part.matches[block]) or part.file not in files_with_a_block:
                chosen[part] = block
    return chosen
