"""Reads uploads as listings: the way in for the command line and for the service."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal

from agreements.contract.procedures import Block
from cxr_site.files.archives import is_archive, unpack
from cxr_site.files.problems import BadInputError, quoted
from cxr_site.files.sheets.sheet import check_extent
from reconcile.formats.listings.blank_workbook import is_the_guide
from reconcile.formats.listings.cells import Conventions
from reconcile.formats.listings.choosing import choose_parts, guess_parts, may_also_hold
from reconcile.formats.listings.conventions import Matched, settle_conventions
from reconcile.formats.listings.fields import PARTNER_BLOCKS
from reconcile.formats.listings.layout import says_no_cases
from reconcile.formats.listings.listing import Account, Listing, ListingProblem
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.parts import Mappings, Part, parts_of
from reconcile.formats.listings.sides import Parties
from reconcile.formats.listings.table_reader import read_table_and_counterpart
from reconcile.formats.listings.tables import Table
from reconcile.formats.listings.titles import period_of, route_of

AnyMapping = ListingMapping | Mappings | None

# In a folder or archive these come along with the listings, and are passed over with a warning.
_ATTACHMENT = re.compile(r"\.(?:pdf|docx?|rtf|png|jpe?g|gif|dtd|xsd|xsl|md)$|/read ?me[^/]*$", re.I)
_NO_TABLE = (
    "has no line of headings, such as Case Number, Version and Date Sent: "
    "add one above the rows, with commas, semicolons or tabs between the columns"
)
_NO_HEADINGS = (
    "looks like a row, but no headings above it say what its columns hold: "
    "add the listing's headings, or remove what is no listing"
)


def read_listings(
    data: bytes,
    name: str,
    block: Block | None = None,
    mapping: AnyMapping = None,
    parties: Parties | None = None,
) -> tuple[Listing, ...]:
    """One file, or a ZIP of them. Never raises: errors are among each listing's problems."""
    return read_files([(name, data)], name, block, mapping, parties)


def read_files(
    files: Iterable[tuple[str, bytes]],
    name: str,
    block: Block | None = None,
    mapping: AnyMapping = None,
    parties: Parties | None = None,
) -> tuple[Listing, ...]:
    """Files that were given together, such as a folder's, under the one `name`."""
    by_block = mapping if isinstance(mapping, dict) else dict.fromkeys(Block, mapping)
    mappings = {each: by_block.get(each) or ListingMapping() for each in Block}
    parties = parties or Parties()
    parts, unopened = _open(files, name, mappings, parties)
    chosen = choose_parts(parts, block) if block else guess_parts(parts)
    listings = unopened + [
        listing
        for _, in_file in groupby(parts, key=lambda part: (part.file, part.digest))
        for listing in _read_file(list(in_file), chosen, block, mappings, parties)
    ]
    if not any(listing.block or listing.errors for listing in listings):
        cause = f"holds no listing of {block}" if block else "holds no listing"
        listings.append(Listing(file=name, problems=(ListingProblem(name, cause),)))
    return tuple(listings)


def _open(
    files: Iterable[tuple[str, bytes]], name: str, mappings: Mappings, parties: Parties
) -> tuple[list[Part], list[Listing]]:
    parts: list[Part] = []
    unopened: list[Listing] = []
    rows = 0
    try:
        for file, data in _unpacked(files):
            if file != name and _ATTACHMENT.search(file):
                problem = ListingProblem(file, "is not a listing, and was not read", "warning")
                unopened.append(Listing(file=file, problems=(problem,)))
                continue
            try:
                found = parts_of(data, file, mappings, parties)
            except BadInputError as error:
                unopened.append(_refused(file, error))
                continue
            parts += found
            rows += sum(map(_lines, found))
            check_extent(rows - len(parts), 0, name)
    except BadInputError as error:
        return [], [_refused(name, error)]
    return parts, unopened


def _unpacked(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    for name, data in files:
        yield from unpack(data, name) if is_archive(data) else [(name, data)]


def _refused(file: str, error: BadInputError) -> Listing:
    problems = (ListingProblem(problem.where, problem.message) for problem in error.problems)
    return Listing(file=file, problems=tuple(problems))


def _read_file(
    parts: list[Part],
    chosen: dict[Part, Block],
    asked: Block | None,
    mappings: Mappings,
    parties: Parties,
) -> Iterator[Listing]:
    matched = {
        part: (part.content, part.matches[chosen[part]], mappings[chosen[part]])
        for part in parts
        if part in chosen and part.matches and isinstance(part.content, Table)
    }
    conventions = dict(zip(matched, settle_conventions(list(matched.values())), strict=True))
    is_understood = any(part in chosen or part.guess.blocks for part in parts)
    first = parts[0].content
    is_our_template = isinstance(first, Table) and is_the_guide(first.sheet)
    listings: list[Listing] = []
    for part in parts:
        further: list[Listing] = []
        if part in matched:
            listing, *further = _read_part(part, matched[part], conventions[part], parties)
            if asked not in (None, chosen[part]) and further:
                # Only what stands on the rows was asked for, so the lines are in its account.
                listing = replace(
                    further.pop(), account=listing.account, questions=listing.questions
                )
            if rival := _going_the_other_way(part, chosen):
                cause = f"holds cases that went the other way from those under {quoted(rival)}"
                listing, further = _passed_over(part, f"{cause}: say whose file this is"), []
            if asked is None and is_our_template and _is_left_blank(listing, matched[part][0]):
                message = 'was left blank, so it counts as not given: write "No cases" to say so'
                listing, further = _passed_over(part, message, "warning"), []
        elif part not in chosen:
            listing = _unread(part, asked, is_understood)
        elif isinstance(part.content, Table):
            listing = replace(_passed_over(part), block=chosen[part], stated_empty=True)
        else:
            listing = part.content.listing(chosen[part], mappings[chosen[part]])
        listings += [replace(each, digest=part.digest) for each in (listing, *further)]
    return _with_layout_folded_in(listings)


def _read_part(
    part: Part, matched: Matched, conventions: Conventions, parties: Parties
) -> Iterator[Listing]:
    period = period_of([matched[0].title], conventions.dates)
    for listing in read_table_and_counterpart(part.file, matched, conventions):
        if listing.block in PARTNER_BLOCKS:
            listing = _without_our_name(listing, parties)
        yield replace(
            listing,
            period=period or period_of(part.titles, conventions.dates),
            whose=part.sign.whose,
            whose_because=part.sign.because,
            named_partner=parties.partner_in(part.titles),
        )


def _without_our_name(listing: Listing, parties: Parties) -> Listing:
    """In a partner's export, the partner is us."""
    ours = {name for name in listing.partners if parties.side_named(name) == "ours"}
    entries = (replace(e, partner="") if e.partner in ours else e for e in listing.entries)
    return replace(listing, entries=tuple(entries)) if ours else listing


def _going_the_other_way(part: Part, chosen: dict[Part, Block]) -> str:
    """The title of a table that was taken for the same block, though it is from B to A."""
    if not isinstance(part.content, Table) or not all(route := route_of(part.content.title)):
        return ""
    titles = (
        other.content.title
        for other, block in chosen.items()
        if block is chosen[part] and other.file == part.file and isinstance(other.content, Table)
    )
    return next((title for title in titles if route_of(title) == route[::-1]), "")


def _is_left_blank(listing: Listing, table: Table) -> bool:
    """A sheet of the blank workbook that nobody filled in does not say that there were none."""
    return listing.stated_empty and not any(says_no_cases(table.sheet.rows[i]) for i in table.body)


def _unread(part: Part, asked: Block | None, is_understood: bool) -> Listing:
    table, guess = part.content, part.guess
    if not isinstance(table, Table):
        if asked:
            return _passed_over(part, f"holds E2B {table.kind}, and was not read here", "warning")
        return _passed_over(part, "holds E2B reports: say whether they are outbound or inbound")
    if asked and may_also_hold(part, asked):
        other = "something else" if guess.block is asked else guess.block
        cause = f"could hold {asked} or {other}: name it after its block, or take it out"
        return _passed_over(part, cause)
    if guess.block:
        # A sheet of a workbook that names another block is no surprise.
        is_expected = guess.is_named and bool(table.sheet.name)
        message = f"was taken for {guess.block}, and was not read here"
        return _passed_over(part, "" if is_expected else message, "warning")
    index, dated = table.first_record(), table.dated_cases()
    if index is not None or len(dated) > 1:
        return _passed_over(part, _NO_HEADINGS, index=dated[0] if index is None else index)
    if not is_understood and (table.header or table.lines == len(table.sheet.rows)):
        if part.says_no_cases:
            return _passed_over(part, "says that there are no cases: say of which listing")
        return _passed_over(part, _NO_TABLE)
    if table.header and any(any(table.sheet.rows[index]) for index in table.body):
        cause = "these headings fit no listing, so the lines under them were not read"
        return _passed_over(part, cause, "warning", table.header_index)
    if dated:
        return _passed_over(part, _NO_HEADINGS, "warning", dated[0])
    return _passed_over(part)


def _passed_over(
    part: Part,
    message: str = "",
    severity: Literal["error", "warning"] = "error",
    index: int | None = None,
) -> Listing:
    sheet = part.content.sheet if isinstance(part.content, Table) else None
    is_refused = bool(message) and severity == "error"
    listing = Listing(
        file=part.file,
        sheet=sheet.name if sheet else "",
        account=Account(refused=_lines(part)) if is_refused else Account(layout=_lines(part)),
    )
    problem = ListingProblem(listing.name, message, severity)
    if sheet and index is not None:
        where = f"{listing.name}, {sheet.place(index)}"
        problem = replace(problem, where=where, line=sheet.line(index))
    return replace(listing, problems=(problem,)) if message else listing


def _lines(part: Part) -> int:
    content = part.content
    return content.lines if isinstance(content, Table) else content.size


def _with_layout_folded_in(listings: list[Listing]) -> Iterator[Listing]:
    """The titles above a table belong to its account."""
    titles = 0
    for listing, following in zip(listings, [*listings[1:], None], strict=True):
        if titles:
            account = replace(listing.account, layout=listing.account.layout + titles)
            listing = replace(listing, account=account)
        is_layout = not (listing.block or listing.problems)
        if is_layout and following and following.sheet == listing.sheet:
            titles = listing.account.layout
        else:
            titles = 0
            yield listing
