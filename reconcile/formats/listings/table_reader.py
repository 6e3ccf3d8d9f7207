"""Reads one table as one block, and accounts for each of its lines."""

from itertools import compress, repeat

from agreements.contract.procedures import Block
from cxr_site.files.limits import MAX_PROBLEMS
from reconcile.engine.records import Seriousness, Unsent
from reconcile.formats.listings.cells import Conventions, Refusal
from reconcile.formats.listings.cleaning import one_line
from reconcile.formats.listings.conventions import Matched
from reconcile.formats.listings.counterparts import counterpart_of, refuse_acknowledgements_in_doubt
from reconcile.formats.listings.doubts import check_rows
from reconcile.formats.listings.fields import PARTNER_BLOCKS, Field
from reconcile.formats.listings.grid import Grid, worse
from reconcile.formats.listings.header_checks import check_header
from reconcile.formats.listings.layout import is_label, says_no_cases
from reconcile.formats.listings.listing import Account, Column, Entry, Listing, RefusedLine
from reconcile.formats.listings.questions import questions_about
from reconcile.formats.listings.reactions import join_reactions
from reconcile.formats.listings.records import build_rows
from reconcile.formats.listings.setting_aside import report_rows_set_aside, set_rows_aside
from reconcile.formats.listings.stray_lines import StrayLines
from reconcile.formats.listings.table_problems import heading_at

_LINES_TRIED_FOR_NO_CASES = 50
_LONGEST_TITLE = 200


def read_table(file: str, matched: Matched, conventions: Conventions) -> Listing:
    return read_table_and_counterpart(file, matched, conventions)[0]


def read_table_and_counterpart(
    file: str, matched: Matched, conventions: Conventions
) -> list[Listing]:
    """The table's listing, then that of any acknowledgements or log entries on its rows."""
    grid = Grid(file, matched, conventions)
    check_header(grid.table, grid.match, grid.mapping, grid.problems)
    has_its_columns = not grid.problems.has_errors
    for place, reason in grid.table.taken_out.items():
        grid.set_aside(place, f"a person set it aside: {reason}")
    if grid.sheet.inherited:
        _join_merged_lines(grid)
    if has_its_columns:
        join_reactions(grid)
        set_rows_aside(grid)
        _apply_criteria(grid)
        _settle_rows_with_no_date(grid)
        refuse_acknowledgements_in_doubt(grid)
    _sort_out_unread_lines(grid)
    if has_its_columns:
        check_rows(grid)
        entries = _entries(grid)
    else:
        grid.refused += grid.rows()
        entries = ()
    set_aside = report_rows_set_aside(grid)
    counts = (len(grid.refused), sum(map(len, grid.aside.values())), len(grid.joined))
    listing = Listing(
        file=file,
        sheet=grid.sheet.name,
        block=grid.block,
        columns=_columns(grid),
        entries=entries,
        refused_lines=tuple(_refused_line(grid, at) for at in sorted(grid.refused)[:MAX_PROBLEMS]),
        problems=grid.problems.all(),
        stated_empty=not entries and not grid.problems.has_errors,
        account=Account(len(entries), grid.table.lines - len(entries) - sum(counts), *counts),
        set_aside=set_aside,
        questions=questions_about(grid) if has_its_columns else (),
        title=one_line(grid.table.title)[:_LONGEST_TITLE],
        encoding=grid.sheet.guessed_encoding,
    )
    return [listing, *filter(None, [counterpart_of(grid, listing)])]


def _apply_criteria(grid: Grid) -> None:
    """E-10: a row is as serious as the worst that any of its columns says."""
    names = [name for name in (Field.FATAL, Field.CRITERION) if name in grid.values]
    if not names:
        return
    if Field.FATAL in names and Field.SERIOUSNESS in grid.values:
        # A row that is fatal already cannot be the worse for a word that is not known.
        grid.values[Field.FATAL] = [
            own if own is Seriousness.FATAL else tier
            for own, tier in zip(
                grid.values[Field.SERIOUSNESS], grid.values[Field.FATAL], strict=True
            )
        ]
    said = grid.values[names[0]]
    said = list(map(worse, said, grid.values[names[-1]])) if len(names) > 1 else said
    unsaid = Refusal("no criterion says yes or no, and every row needs its seriousness")
    if Field.SERIOUSNESS in grid.values:
        stated = grid.values[Field.SERIOUSNESS]
    elif grid.match.has_every_criterion and grid.block not in PARTNER_BLOCKS:
        stated = [None if tier else unsaid for tier in said]
    else:
        stated = [None] * len(said)
    if Field.SERIOUSNESS in grid.values or not grid.match.has_every_criterion:
        said = [None if tier is Seriousness.NON_SERIOUS else tier for tier in said]
    grid.values[Field.SERIOUSNESS] = [
        own if isinstance(tier, Refusal) else worse(own, tier)
        for own, tier in zip(stated, said, strict=True)
    ]


def _settle_rows_with_no_date(grid: Grid) -> None:
    """E-8: such a row is unsent whatever its status, unless its line is cut short."""
    days = grid.values.get(Field.DATE, []) if grid.block is Block.OUTBOUND else []
    statuses = grid.values.get(Field.SEND_STATUS)
    for place in [at for at, day in enumerate(days) if day is None]:
        cells = grid.sheet.rows[grid.body[place]]
        is_the_end = grid.sheet.ends_abruptly and cells is grid.sheet.rows[-1]
        width = grid.match.positions[Field.DATE] + 1 + is_the_end
        if grid.sheet.is_delimited and len(cells) < width:
            days[place] = Refusal(
                "is blank, and the line may be cut short: end it, or give the date"
            )
        elif statuses and not grid.written(Field.SEND_STATUS, place):
            statuses[place] = Unsent.NO_DATE


def _join_merged_lines(grid: Grid) -> None:
    """A line merged with the one above in all but its product or event is part of that row."""
    first = 0
    for place, index in enumerate(grid.body):
        inherited = grid.sheet.inherited.get(index, {})
        merged = {name for name, position in grid.match.positions.items() if position in inherited}
        own = {name for name in grid.cells.keys() - merged if grid.cells[name][place].strip()}
        own -= {Field.FATAL, Field.CRITERION}
        if not (place and merged and grid.is_row[place] and grid.is_row[first]) or own - {
            Field.PRODUCT
        }:
            first = place
        elif not own:
            grid.join(place, first)
        elif merged >= {Field.CASE, Field.VERSION}:
            products = grid.values[Field.PRODUCT]
            if isinstance(products[first], tuple) and isinstance(products[place], tuple):
                products[first] = tuple(dict.fromkeys(products[first] + products[place]))
                grid.join(place, first)


def _sort_out_unread_lines(grid: Grid) -> None:
    """A line with a cell that could not be read is either layout or a refused row."""
    places = _unread_lines(grid)
    for place in places:
        grid.is_row[place] = False
    strays = StrayLines(grid)
    # With no row to be seen, an unknown line may be all that a failed export left.
    is_sound = any(grid.is_row) or any(
        says_no_cases(grid.filled(place)) for place in places[:_LINES_TRIED_FOR_NO_CASES]
    )
    for place in places:
        if cells := grid.filled(place):
            is_footer = is_label(cells[0]) or says_no_cases(cells)
            if grid.problems.is_full or strays.is_a_row(place, cells, is_footer):
                _refuse_line(grid, place)
            elif not is_footer and (is_sound or grid.refused):
                grid.warn(place, "is not a row, and was skipped as layout")
            elif not is_footer:
                _refuse_line(grid, place)


def _unread_lines(grid: Grid) -> list[int]:
    unread = set(grid.ragged)
    for values in grid.values.values():
        if Refusal in set(map(type, values)):
            unread.update(place for place, value in enumerate(values) if isinstance(value, Refusal))
    if not grid.values:
        unread.update(place for place in grid.rows() if not grid.filled(place))
    return sorted(place for place in unread if grid.is_row[place])


def _refuse_line(grid: Grid, place: int) -> None:
    index = grid.body[place]
    if place in grid.ragged:
        sizes = f"has {len(grid.sheet.rows[index])} cells under {len(grid.table.header)} headings"
        grid.refuse(place, f"{sizes}: put quotes around any value that holds the separator")
        return
    grid.refused.append(place)
    for name, values in grid.values.items():
        if isinstance(refusal := values[place], Refusal):
            if refusal.is_for_the_file:
                grid.problems.ask_once(refusal.message, index, name)
            else:
                at = refusal.position
                written = grid.written(name, place, at)
                grid.problems.error(refusal.message, index, name, written, at)


def _entries(grid: Grid) -> tuple[Entry, ...]:
    columns = {name: list(compress(values, grid.is_row)) for name, values in grid.values.items()}
    lines = list(map(grid.sheet.line, compress(grid.body, grid.is_row)))
    source = f"{grid.problems.name}, {grid.sheet.unit}"
    rows = build_rows(grid.block, columns, [f"{source} {line}" for line in lines])
    partners = columns.get(Field.PARTNER, repeat(""))
    return tuple(map(Entry, rows, lines, partners, repeat(Field.ID in columns)))


def _columns(grid: Grid) -> tuple[Column, ...]:
    fields = grid.match.used
    return tuple(
        Column(position + 1, heading_at(grid.table, position), fields.get(position))
        for position, heading in enumerate(grid.table.header)
        if heading.strip() or position in fields or any(grid.table.column(position))
    )


def _refused_line(grid: Grid, place: int) -> RefusedLine:
    # In a ragged line any cell may hold a narrative.
    names = () if place in grid.ragged else grid.cells
    cells = tuple((name, grid.written(name, place)) for name in names)
    return RefusedLine(grid.sheet.line(grid.body[place]), cells)
