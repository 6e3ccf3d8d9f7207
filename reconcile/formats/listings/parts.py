"""The parts of a file (its tables, or its E2B message), each with a guess at its block."""

import hashlib
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agreements.contract.procedures import Block
from cxr_site.files import mail
from cxr_site.files.sheets.sheet import Sheet
from reconcile.formats.listings.bands import with_bands
from reconcile.formats.listings.blank_workbook import is_the_guide
from reconcile.formats.listings.block_names import blocks_in_path, blocks_named, pieces_of_path
from reconcile.formats.listings.cleaning import replacements
from reconcile.formats.listings.column_kinds import column_kinds, values_of
from reconcile.formats.listings.fields import PARTNER_BLOCKS, Field
from reconcile.formats.listings.file_kinds import open_file
from reconcile.formats.listings.forms import rewrite_forms
from reconcile.formats.listings.guessing import Guess, guess_block
from reconcile.formats.listings.headings import Match, match_columns
from reconcile.formats.listings.layout import filled, is_dated_text, parses, says_no_cases
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.missing_columns import with_missing_columns
from reconcile.formats.listings.quotations import own_and_quoted
from reconcile.formats.listings.sides import (
    EXPLICIT,
    Parties,
    Sign,
    guess_for,
    signs_above,
    signs_in,
    whose_file,
    with_owners,
)
from reconcile.formats.listings.statuses import send_status
from reconcile.formats.listings.tables import HeaderFinder, Table, table_by_shape

if TYPE_CHECKING:
    from reconcile.formats.e2b.message import Message

Mappings = dict[Block, ListingMapping]

_LINES_TRIED_FOR_NO_CASES = 200
_TITLE_LINES = 30


@dataclass(slots=True, eq=False)
class Part:
    """With neither headings nor a guess it is layout: a title, a cover or an empty sheet."""

    file: str
    digest: str
    content: "Table | Message"
    guess: Guess = field(default_factory=Guess)
    matches: dict[Block, Match] = field(default_factory=dict)  # empty if it has no header
    says_no_cases: bool = False  # in place of a table
    titles: list[str] = field(default_factory=list)  # the lines above it, and those of a cover
    letter: str = ""  # the words of the e-mail that brought it
    sign: Sign = field(default_factory=Sign)


def parts_of(
    data: bytes, name: str, mappings: Mappings, parties: Parties | None = None
) -> list[Part]:
    parties = parties or Parties()
    finder = HeaderFinder(mappings.values())
    encoding = next((mapping.encoding for mapping in mappings.values() if mapping.encoding), None)
    opened = open_file(data, name, finder.count, encoding)
    digest = hashlib.sha256(data).hexdigest()
    if isinstance(opened, str):
        return [_message_part(opened, name, digest)]
    if name.endswith(f"/{mail.TEXT}"):
        opened = [each for sheet in opened for each in own_and_quoted(sheet)]
    for sheet in opened:
        rewrite_forms(sheet)
    by_sheet = [finder.tables(sheet, name) for sheet in opened]
    said = {sheet: block for block, mapping in mappings.items() for sheet in mapping.sheets}
    by_sheet = list(_by_shape(opened, by_sheet, said))
    parts = []
    # A workbook's name says little of each of its several tables.
    path = name if sum(len(tables) - 1 for tables in by_sheet) < 2 else ""
    covers = [line for tables in by_sheet if len(tables) == 1 for line in _titles(tables[0])]
    for tables in map(with_bands, by_sheet):
        for table in tables:
            part = Part(name, digest, table)
            if table.header:
                part.titles = [*_titles(tables[0]), table.title, *covers]
                kinds = with_missing_columns(table, column_kinds(table))
                kinds = with_owners(table, kinds, parties)
                part.matches = {b: _match(table, b, mappings[b], kinds) for b in Block}
                part.guess = guess_block(part.matches, [table.title, table.sheet.name], path)
                if table.sheet.name in said:
                    part.guess = Guess((said[table.sheet.name],), is_named=True)
            elif len(tables) == 1 and _says_no_cases(table):
                blocks = blocks_named(table.sheet.name) or blocks_in_path(name) * (len(opened) == 1)
                part.guess, part.says_no_cases = Guess(blocks, bool(blocks)), True
            parts.append(part)
    _settle_sides(parts, parties)
    return parts


def _titles(preamble: Table) -> list[str]:
    lines = (filled(preamble.sheet.rows[index]) for index in preamble.body[:_TITLE_LINES])
    return [" ".join(cells) for cells in lines if cells]


def _match(table: Table, block: Block, mapping: ListingMapping, kinds: list[str]) -> Match:
    if block is Block.OUTBOUND:
        # "Status" may be the case's own, such as Closed. Then it is asked about, and not refused.
        kinds = [
            "" if kind == "status" and not _tells_of_sending(table, at, mapping) else kind
            for at, kind in enumerate(kinds)
        ]
    if block is Block.ACKS:
        kinds = _with_routing_ids(table, kinds)
    header = [text if text.strip() else f"column {at + 1}" for at, text in enumerate(table.header)]
    return match_columns(header, block, mapping, kinds)


def _with_routing_ids(table: Table, kinds: list[str]) -> list[str]:
    """A gateway names partners by ids that nobody has told us yet. Ours stands at both ends."""
    ends = {kind: at for at, kind in enumerate(kinds) if kind in ("sender", "recipient")}
    names = {kind: set(values_of(table, at)) for kind, at in ends.items()}
    for kind in sorted(ends, reverse=True):
        if len(names[kind]) > 1 + (len(names) > 1 and bool(set.intersection(*names.values()))):
            return ["several_ends" if at == ends[kind] else own for at, own in enumerate(kinds)]
    return kinds


def _tells_of_sending(table: Table, position: int, mapping: ListingMapping) -> bool:
    texts = map(replacements(mapping, Field.SEND_STATUS), values_of(table, position))
    return any(parses(send_status, text) for text in texts)


def _settle_sides(parts: list[Part], parties: Parties) -> None:
    """A file is all ours or all the partner's, unless each table says what it is."""
    tables = {p: p.content for p in parts if p.matches and isinstance(p.content, Table)}
    signs = {p: list(signs_in(table, p.matches, p.guess, parties)) for p, table in tables.items()}
    for part in tables:
        signs[part] = signs[part] or list(signs_above(part.titles, parties))
    sheets = {
        part.content.sheet.name: part.content.sheet
        for part in parts
        if isinstance(part.content, Table)
    }
    if any(map(is_the_guide, sheets.values())) or len(set(map(blocks_named, sheets)) - {()}) > 3:
        signs = {part: found or [Sign("ours", EXPLICIT[2])] for part, found in signs.items()}
    is_explicit = any(sign.because in EXPLICIT for found in signs.values() for sign in found)
    for part, table in tables.items():
        shared = [sign for found in signs.values() for sign in found]
        part.sign = whose_file(signs[part] if is_explicit else shared, parties)
        part.guess = guess_for(part.sign.whose, table, part.matches, part.guess, parties)
    # One table that only a partner would keep makes the others likelier to be the partner's too.
    if any(len(part.guess.blocks) > 1 and part.guess.block in PARTNER_BLOCKS for part in tables):
        for part in tables:
            blocks = sorted(part.guess.blocks, key=lambda block: block not in PARTNER_BLOCKS)
            part.guess = Guess(tuple(blocks), part.guess.is_named)


def _by_shape(
    sheets: list[Sheet], found: list[list[Table]], said: Container[str]
) -> Iterator[list[Table]]:
    """The columns of a sheet with no known heading are still wanted, to be mapped."""
    longest = max(sheets, key=lambda sheet: len(sheet.rows), default=None)
    none_known = all(len(tables) == 1 for tables in found)
    for sheet, tables in zip(sheets, found, strict=True):
        is_wanted = sheet.name in said or (
            none_known and (sheet is longest or tables[0].first_record() is not None)
        )
        is_open = is_wanted and len(tables) == 1 and not _says_no_cases(tables[0])
        yield (is_open and table_by_shape(sheet)) or tables


def _says_no_cases(table: Table) -> bool:
    rows = table.sheet.rows[:_LINES_TRIED_FOR_NO_CASES]
    if not any(map(says_no_cases, rows)):
        return False
    has_rows = table.first_record() is not None or table.dated_cases()
    return not (has_rows or any(map(is_dated_text, rows)))


def _message_part(text: str, name: str, digest: str) -> Part:
    from reconcile.formats.e2b.parsing import parse_message  # slow to import

    message = parse_message(text, name)
    # A partner's "submission-2.xml" in the folder "inbound" is inbound.
    names = [blocks_named(piece) for piece in reversed(pieces_of_path(name))]
    names = [tuple(block for block in blocks if block in message.blocks) for blocks in names]
    named = names[0] if len(names[0]) == 1 else names[-1] or names[0]
    blocks = message.blocks if message.is_acknowledgement else named
    return Part(name, digest, message, Guess(blocks, bool(blocks)))
