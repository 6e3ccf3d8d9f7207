"""Writes a pack as the text that `pack_reader` reads back equal."""

from collections.abc import Iterator, Sequence

from agreements.contract.pack_header import TITLE
from agreements.contract.pack_lines import EMPTY_CELL, NONE
from agreements.contract.pack_terms import labelled_line, write_terms
from agreements.contract.procedures import OPTIONAL_BLOCKS, Block
from reconcile.engine.records import Pack, Row
from reconcile.formats.pack_columns import BLOCK_NUMBERS, BLOCK_TITLES, COLUMNS, NOT_GIVEN, Column
from reconcile.formats.pack_notes import write_note


def write_pack(pack: Pack) -> str:
    parts = [write_header(pack), f"== 1. EXCHANGE AGREEMENT ==\n{write_terms(pack.terms)}"]
    for block, number in BLOCK_NUMBERS.items():
        if block is Block.NOTES:
            lines = [write_note(note) for note in pack.notes]
        else:
            lines = list(_table(block, pack.rows_of(block)))
        if block in OPTIONAL_BLOCKS and block not in pack.given:
            if not lines:
                continue
            lines.insert(0, NOT_GIVEN)
        parts.append("\n".join([f"== {number}. {BLOCK_TITLES[block]} ==", *(lines or [NONE])]))
    return "\n\n".join(parts) + "\n"


def _table(block: Block, rows: Sequence[Row]) -> Iterator[str]:
    if not rows:
        return
    columns = []
    for column in COLUMNS[block]:
        cells = [_cell(row, column) for row in rows]
        if not column.optional or set(cells) != {EMPTY_CELL}:
            width = max(len(column.heading), *map(len, cells))
            columns.append([cell.ljust(width) for cell in (column.heading, *cells)])
    for padded in zip(*columns, strict=True):
        yield "  ".join(padded).rstrip()


def _cell(row: Row, column: Column) -> str:
    value = getattr(row, column.field)
    is_lacking = column.field in getattr(row, "lacks", ())
    return (
        EMPTY_CELL
        if is_lacking or value in (column.empty, ())
        else " ".join(column.write(value).split())
    )


def write_header(pack: Pack) -> str:
    values = {
        "cycle": f"{pack.cycle_start} to {pack.cycle_end}",
        "AS AT": str(pack.as_at),
        "compiled": str(pack.compiled or ""),
        "partner": ", ".join(filter(None, [pack.partner, pack.partner_description])),
        "procedure": pack.procedure,
        "number rules": "; ".join(map(str, pack.number_rules)),
    }
    lines = [labelled_line(label, value) for label, value in values.items() if value]
    return "\n".join([labelled_line(TITLE, pack.id), *lines])
