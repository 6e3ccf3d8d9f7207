"""The files that the demo's desk uploads: a workbook of listings, or a pack."""

from collections.abc import Iterable
from datetime import date
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from agreements.contract.procedures import Block
from agreements.contract.terms import Terms
from reconcile.demo.invention import Exchange
from reconcile.engine.records import Pack
from reconcile.formats.pack_columns import BLOCK_TITLES, COLUMNS
from reconcile.formats.pack_writer import write_pack
from reconcile.models import Cycle


def workbook(exchange: Exchange, blocks: Iterable[Block], first: date, last: date) -> bytes:
    file = BytesIO()
    with Workbook(file, {"in_memory": True, "default_date_format": "dd-mmm-yyyy"}) as book:
        for block in blocks:
            if lines := _lines(block, exchange.between(block, first, last)):
                sheet = book.add_worksheet(BLOCK_TITLES[block].capitalize())
                sheet.set_column(0, len(lines[0]), 20)
                for number, line in enumerate(lines):
                    sheet.write_row(number, 0, line)
    return file.getvalue()


def pack(exchange: Exchange, cycle: Cycle, terms: Terms | None) -> bytes:
    blocks: dict[str, Any] = {
        block.attribute: tuple(exchange.between(block, cycle.start, cycle.as_at))
        for block in (*exchange.story.blocks, Block.NOTES)
    }
    printed = Pack(
        id=f"CXR-{cycle.end:%y%m}",
        partner=cycle.partner.code,
        partner_description=cycle.partner.name,
        procedure=cycle.partner.procedure,
        cycle_start=cycle.start,
        cycle_end=cycle.end,
        as_at=cycle.as_at,
        terms=terms,
        given=exchange.story.listings,
        **blocks,
    )
    return write_pack(printed).encode()


def _lines(block: Block, rows: list[Any]) -> list[list[object]]:
    if block is Block.NOTES:
        lines: list[list[object]] = [[note.date, note.author, note.text] for note in rows]
        return [["Date", "Author", "Note"], *lines] if lines else []
    columns = [c for c in COLUMNS[block] if any(getattr(row, c.field) for row in rows)]
    lines = [[column.heading for column in columns]]
    for row in rows:
        cells = ((column, getattr(row, column.field)) for column in columns)
        lines.append([value if isinstance(value, date) else c.write(value) for c, value in cells])
    return lines
