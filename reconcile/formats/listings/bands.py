"""What a table says between its rows: "Product: PRD-1", or that the direction changes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from agreements.contract.procedures import Block
from reconcile.formats.listings.block_names import blocks_named
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import field_named, kind_of
from reconcile.formats.listings.layout import (
    SERIOUSNESS_BAND,
    band_of,
    filled,
    is_label,
    looks_like_id,
    says_no_cases,
)
from reconcile.formats.listings.tables import Table
from reconcile.formats.vocabulary import has_sign, meanings

# A title may give these for a whole table. The rest count only as bands among the rows.
_NEEDED = {Field.PRODUCT, Field.SERIOUSNESS, Field.VERSION}
_WAYS = {
    **dict.fromkeys((Block.OUTBOUND, Block.PARTNER_SENT), "Outbound"),
    **dict.fromkeys((Block.INBOUND, Block.PARTNER_RECEIVED), "Inbound"),
}
_LONGEST_TITLE_WORDS = 10
_NUMBERS_TRIED = 200
_NUMBER_AND_VERSION = re.compile(r"(.*\d) ?\(v?(\d{1,2}(?:\.0)?)\)", re.I)
_LONGEST_BAND_WORDS = 6
_LONGEST_LINE = 500


def with_bands(tables: list[Table]) -> list[Table]:
    """A sheet's tables, split where the direction changes, with a column for each band."""
    rows = tables[0].sheet.rows
    above = _in_force([[tables[0].sheet.name], *(rows[index] for index in tables[0].body[-20:])])
    found = tables[:1]
    for table in tables[1:]:
        short = {
            index: texts
            for index in table.body
            if len(cells := rows[index]) - cells.count("") < 3 and (texts := filled(cells))
        }
        is_of_cases = Field.DAY0 in map(field_named, table.header)
        for section in _sections(table, short) if is_of_cases else [table]:
            for part in _by_direction(section) if is_of_cases else [section]:
                found.append(_with_versions_apart(_banded(part, section.body, short, above)))
        above = _in_force_after(table, short, above)
    return found


def _in_force(lines: list[list[str]]) -> dict[str, str]:
    """The bands among the lines over a table."""
    found: dict[str, str] = {}
    for cells in lines:
        band = band_of(texts := filled(cells))
        # Further right, "Serious" may head a group of columns.
        if band and (band[0] != SERIOUSNESS_BAND or any(cells[:2])):
            found[band[0]] = band[1]
        elif _speaks_of_seriousness(texts):
            found.pop(SERIOUSNESS_BAND, None)
    return found


def _speaks_of_seriousness(texts: list[str]) -> bool:
    text = " ".join(texts)[:_LONGEST_LINE]
    return has_sign("serious_band", text) or has_sign("fatal", text)


def _in_force_after(
    table: Table, short: dict[int, list[str]], above: dict[str, str]
) -> dict[str, str]:
    """A band ends with its table. One under the last row stands over the next table."""
    bands = {index: band for index, texts in short.items() if (band := band_of(texts))}
    last = next((index for index in reversed(table.body) if index not in short), -1)
    ended = {field_named(label) for label, text in bands.values() if above.get(label) != text}
    return {
        label: text
        for label, text in above.items()
        if label != SERIOUSNESS_BAND and field_named(label) not in ended
    } | _in_force([table.sheet.rows[index] for index in short if index > last])


def _banded(
    table: Table, lines: list[int], short: dict[int, list[str]], above: dict[str, str]
) -> Table:
    """`above` holds the bands that are in force at its top."""
    has = set(map(field_named, table.header))
    bands = {
        index: band
        for index in lines
        if index in short and (band := band_of(short[index])) and field_named(band[0]) not in has
    }
    # A title that every page repeats is no band.
    labels = {
        field_named(label): label for label, text in bands.values() if above.get(label) != text
    }
    for label, value in above.items():
        if field_named(label) in _NEEDED - has and not has_sign("all", value):
            labels.setdefault(field_named(label), label)
    if not (labels or bands):
        return table
    body = [index for index in table.body if index not in bands]
    table = replace(table, body=body, header_rows=table.lines - len(body) - table.blank_rows)
    for field, label in labels.items():
        value = next((text for name, text in above.items() if field_named(name) is field), "")
        values = {}
        for index in lines:
            if index in bands and field_named(bands[index][0]) is field:
                value = bands[index][1]
            elif index not in bands and _may_be_a_band(short.get(index, []), field):
                value = ""  # the rows under it are refused, rather than given the last band's
            # A subtotal is no part of the band.
            is_a_row = index not in short or looks_like_id(short[index][0])
            values[index] = value if is_a_row else ""
        table.add_band_column(label, [values[index] for index in body])
    return table


def _may_be_a_band(texts: list[str], field: Field | None) -> bool:
    """A few words between rows, such as a product's name with no "Product:" before it."""
    if band_of(texts[:1]):
        return True
    if field is Field.SERIOUSNESS and _speaks_of_seriousness(texts):
        return True
    if len(texts) != 1 or len(texts[0].split()) > _LONGEST_BAND_WORDS:
        return False
    return not (is_label(texts[0]) or says_no_cases(texts) or _is_a_title(texts))


def _with_versions_apart(table: Table) -> Table:
    """Some databases print a case's version after its number: "AB-1001(2)"."""
    fields = list(map(field_named, table.header))
    numbers = [at for at, name in enumerate(fields) if name is Field.CASE]
    for at in numbers:
        cells = table.column(at)
        ids = list(filter(looks_like_id, cells[:_NUMBERS_TRIED]))
        if ids and all(_NUMBER_AND_VERSION.fullmatch(each.strip()) for each in ids):
            found = [_NUMBER_AND_VERSION.fullmatch(cell.strip()) for cell in cells]
            cells[:] = [each[1] if each else cell for each, cell in zip(found, cells, strict=True)]
            # Beside another number, it is unclear whose version this is.
            if len(numbers) == 1 and not _has_version_numbers(table, fields):
                table.add_band_column("Case Version", [each[2] if each else "" for each in found])
    return table


def _has_version_numbers(table: Table, fields: list[Field | None]) -> bool:
    columns = (table.column(at) for at, name in enumerate(fields) if name is Field.VERSION)
    return any(letter.isdigit() for column in columns for cell in set(column) for letter in cell)


def _sections(table: Table, short: dict[int, list[str]]) -> Iterator[Table]:
    """The words "Cases received" on a line open a section, even with no headings under them."""
    titles = [index for index, texts in short.items() if _is_a_title(texts)]
    # "Received by" at the foot of a form has nothing under it, and says nothing of cases.
    lines = (i for i in reversed(table.body) if i not in short or says_no_cases(short[i]))
    last = next(lines, 0)
    titles = [index for index in titles if index < last]
    if len({_WAYS[blocks_named(short[index][0])[0]] for index in titles} | _way(table.title)) < 2:
        yield table
        return
    ends = [*titles, len(table.sheet.rows)]
    if first := [index for index in table.body if index < titles[0]]:
        yield replace(table, body=first)
    for start, end in pairwise(ends):
        body = [index for index in table.body if start < index < end]
        section = replace(
            table, title=short[start][0], body=body, header_rows=table.header_rows + 1
        )
        is_first = not first and start == titles[0]
        yield section if is_first else replace(section, header_rows=1, blank_rows=0)


def _way(title: str) -> set[str]:
    return {_WAYS[block] for block in blocks_named(title)[:1] if block in _WAYS}


def _is_a_title(texts: list[str]) -> bool:
    is_plain = len(texts) == 1 and not (is_label(texts[0]) or says_no_cases(texts))
    return is_plain and len(texts[0].split()) <= _LONGEST_TITLE_WORDS and bool(_way(texts[0]))


def _by_direction(table: Table) -> Iterator[Table]:
    """One list of transmissions may hold both those that went out and those that came in."""
    kinds = list(map(kind_of, table.header))
    cells = table.column(kinds.index("direction")) if "direction" in kinds else []
    ways = {cell: meanings(cell) & {"inbound", "outbound"} for cell in set(cells)}
    coming = {i for i, cell in zip(table.body, cells, strict=False) if "inbound" in ways[cell]}
    if not any("outbound" in way for way in ways.values()):
        yield replace(table, title="Inbound") if coming else table
        return
    yield replace(table, title="Outbound", body=[i for i in table.body if i not in coming])
    if coming:
        yield Table(table.sheet, table.header, table.header_index, "Inbound", sorted(coming))
