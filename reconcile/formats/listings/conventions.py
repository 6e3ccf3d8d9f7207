"""Settles the order of slashed dates and the numbering of versions, once for a whole file."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import repeat
from statistics import median_low

from cxr_site.files.dates import slashed_date
from cxr_site.files.problems import quoted
from reconcile.formats.listings.cells import Conventions, bare_version
from reconcile.formats.listings.cleaning import one_line, replacements
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.headings import Match
from reconcile.formats.listings.layout import filled, is_label
from reconcile.formats.listings.mapping import DateOrder, ListingMapping
from reconcile.formats.listings.phrases import numbers_follow_ups
from reconcile.formats.listings.tables import Table
from reconcile.formats.vocabulary import has_sign, meanings

DATE_FIELDS = (Field.DAY0, Field.DATE, Field.ACK_DATE, Field.LOG_DATE)

ORDER_UNKNOWN = "No date in the file tells: say which"

_LONGEST_DATE = 60

Matched = tuple[Table, Match, ListingMapping]


def cells_of(table: Table, match: Match, field: Field) -> list[str]:
    cells = table.column(match.positions[field])
    if field is Field.VERSION and match.version_words is not None:
        counts_follow_ups = has_sign("follow_up", table.header[match.positions[field]])
        said = table.column(match.version_words)
        return list(map(_version_of, cells, said, repeat(counts_follow_ups)))
    if field is not Field.DAY0 or match.initial_receipt is None:
        return cells
    pairs = zip(cells, table.column(match.initial_receipt), strict=True)
    return [initial if cell.strip() in ("", "-") else cell for cell, initial in pairs]


def _version_of(number: str, word: str, counts_follow_ups: bool) -> str:
    said = meanings(word)
    if counts_follow_ups and "follow_up" in said:
        return f"FU {number}" if bare_version(number) else word
    is_enough = counts_follow_ups or not number.strip() or said & {"nullification", "amendment"}
    return word if is_enough and word.strip() else number


def settle_conventions(
    tables: Sequence[Matched], others: Sequence[Table] = ()
) -> list[Conventions]:
    """The conventions of each of a file's tables. Its `others` are not read, but may tell."""
    proofs = _proofs(_texts(tables, DATE_FIELDS))
    order: DateOrder | None = None
    if len(proofs) == 2:
        doubt = (
            f"{quoted(proofs['dmy'])} has the day first and {quoted(proofs['mdy'])} the month "
            "first: write every date in one order"
        )
    else:
        doubt = f"is the day or the month first in {{}}? {ORDER_UNKNOWN}"
        order = next(iter(proofs), None) or _order_of_other_columns(tables, others)
    first_versions = {
        block: _first_version([table for table in tables if table[1].block is block])
        for block in {match.block for _, match, _ in tables}
    }
    return [
        Conventions(
            mapping.dates or order,
            doubt,
            first_versions[match.block] if mapping.first_version is None else mapping.first_version,
        )
        for _, match, mapping in tables
    ]


def swapped_date(days: dict[str, object]) -> str | None:
    """A cell whose day and month a spreadsheet seems to have swapped, given each cell's value.

    A spreadsheet set to the other order turns 03/06 into 6 March and leaves 13/06 as text.
    """
    dates = {cell: day for cell, day in days.items() if isinstance(day, date)}
    typed = {cell: day for cell, day in dates.items() if cell == day.isoformat()}
    left = [day for cell, day in dates.items() if slashed_date(cell.strip())]
    if not left or any(day.day <= 12 for day in left) or any(d.day > 12 for d in typed.values()):
        return None
    middle = median_low(left)
    for cell, day in typed.items():
        if abs(date(day.year, day.day, day.month) - middle) < abs(day - middle):
            return cell
    return None


def _texts(tables: Iterable[Matched], fields: Iterable[Field]) -> Iterator[str]:
    for table, match, mapping in tables:
        for field in fields:
            if field in match.positions:
                column = cells_of(table, match, field)
                if table.taken_out:
                    column = [cell for at, cell in enumerate(column) if at not in table.taken_out]
                cells = dict.fromkeys(column)
                yield from map(replacements(mapping, field), cells)


def _proofs(texts: Iterable[str]) -> dict[DateOrder, str]:
    """For each order, the first date that allows only that one."""
    proofs: dict[DateOrder, str] = {}
    for text in texts:
        readings = slashed_date(one_line(text)) if len(text) < _LONGEST_DATE else None
        if readings and any(readings) and not all(readings):
            proofs.setdefault("dmy" if readings[0] else "mdy", text)
    return proofs


def _order_of_other_columns(tables: Sequence[Matched], others: Sequence[Table]) -> DateOrder | None:
    needs_order = any(slashed_date(one_line(text)) for text in _texts(tables, DATE_FIELDS))
    if not needs_order or all(mapping.dates for _, _, mapping in tables):
        return None
    proofs = _proofs(
        cell.strip()
        for table in (*(table for table, _, _ in tables), *others)
        for index in table.body
        if len(cells := filled(table.sheet.rows[index])) > 2 and not is_label(cells[0])
        for cell in cells
    )
    return next(iter(proofs)) if len(proofs) == 1 else None


def _first_version(tables: Sequence[Matched]) -> int:
    columns = ((table, match.positions.get(Field.VERSION)) for table, match, _ in tables)
    headings = [table.header[at] for table, at in columns if at is not None]
    if headings and all(has_sign("follow_up_number", h) or numbers_follow_ups(h) for h in headings):
        return 0
    if all(bare_version(text) != 0 for text in _texts(tables, [Field.VERSION])):
        return 1
    # "Total, 0" says nothing of versions: only a 0 on a line with three values does.
    for table, match, mapping in tables:
        if Field.VERSION in match.positions:
            text_of = replacements(mapping, Field.VERSION)
            column = table.column(match.positions[Field.VERSION])
            for index, cell in zip(table.body, column, strict=True):
                if bare_version(text_of(cell)) == 0:
                    cells = filled(table.sheet.shown(index))
                    if len(cells) > 2 and not is_label(cells[0]):
                        return 0
    return 1
