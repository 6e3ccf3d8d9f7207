"""Reads uploads as listings: the way in for the command line and for the service."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agreements.contract.procedures import Block
from cxr_site.files.problems import quoted
from reconcile.formats.listings.blank_workbook import is_the_guide
from reconcile.formats.listings.cells import Conventions
from reconcile.formats.listings.checking import with_checks
from reconcile.formats.listings.choosing import choose_parts, guess_parts
from reconcile.formats.listings.conventions import Matched, settle_conventions
from reconcile.formats.listings.corrections import Correction, apply_corrections
from reconcile.formats.listings.fields import PARTNER_BLOCKS
from reconcile.formats.listings.layout import says_no_cases
from reconcile.formats.listings.listing import Listing, ListingProblem
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.opening import open_files
from reconcile.formats.listings.parts import Mappings, Part
from reconcile.formats.listings.sides import Parties
from reconcile.formats.listings.table_reader import read_table_and_counterpart
from reconcile.formats.listings.tables import Table
from reconcile.formats.listings.titles import period_of, route_of
from reconcile.formats.listings.unread_parts import passed_over, unread

AnyMapping = ListingMapping | Mappings | None


def read_listings(
    data: bytes,
    name: str,
    block: Block | None = None,
    mapping: AnyMapping = None,
    parties: Parties | None = None,
    corrections: Sequence[Correction] = (),
) -> tuple[Listing, ...]:
    """One file, ZIP or e-mail. Never raises: errors are among each listing's problems."""
    return read_files([(name, data)], name, block, mapping, parties, corrections)


def read_files(
    files: Iterable[tuple[str, bytes]],
    name: str,
    block: Block | None = None,
    mapping: AnyMapping = None,
    parties: Parties | None = None,
    corrections: Sequence[Correction] = (),
) -> tuple[Listing, ...]:
    """Files that were given together, such as a folder's, under the one `name`."""
    by_block = mapping if isinstance(mapping, dict) else dict.fromkeys(Block, mapping)
    mappings = {each: by_block.get(each) or ListingMapping() for each in Block}
    parties = parties or Parties()
    opened = open_files(files, name, mappings, parties)
    parts = opened.parts
    chosen = choose_parts(parts, block) if block else guess_parts(parts)
    unapplied = set(corrections)
    for part, matched in _matched(parts, chosen, mappings).items():
        unapplied -= apply_corrections(part.file, matched, corrections)
    listings = opened.unopened + [
        listing
        for _, in_file in groupby(parts, key=lambda part: (part.file, part.digest))
        for listing in _read_file(list(in_file), chosen, block, mappings, parties)
    ]
    if lost := [each for each in corrections if each in unapplied]:
        cause = "has a correction, but no such cell was read: take the correction back"
        problems = (ListingProblem(f"{name}, line {each.line}", cause) for each in lost)
        listings.append(Listing(file=name, problems=tuple(problems)))
    if not any(listing.block or listing.errors for listing in listings):
        cause = f"holds no listing of {block}" if block else "holds no listing"
        listings.append(Listing(file=name, problems=(ListingProblem(name, cause),)))
    return tuple(with_checks(listings, opened, mappings))


def _matched(
    parts: list[Part], chosen: dict[Part, Block], mappings: Mappings
) -> dict[Part, Matched]:
    return {
        part: (part.content, part.matches[chosen[part]], mappings[chosen[part]])
        for part in parts
        if part in chosen and part.matches and isinstance(part.content, Table)
    }


def _read_file(
    parts: list[Part],
    chosen: dict[Part, Block],
    asked: Block | None,
    mappings: Mappings,
    parties: Parties,
) -> Iterator[Listing]:
    matched = _matched(parts, chosen, mappings)
    others = [
        p.content for p in parts if p.matches and p not in matched and isinstance(p.content, Table)
    ]
    conventions = dict(
        zip(matched, settle_conventions(list(matched.values()), others), strict=True)
    )
    is_understood = any(part in chosen or part.guess.blocks for part in parts)
    first = parts[0].content
    is_our_template = isinstance(first, Table) and is_the_guide(first.sheet)
    listings: list[Listing] = []
    for part in parts:
        further: list[Listing] = []
        if part in matched:
            listing, *further = _read_part(part, matched[part], conventions[part], parties)
            if (asked or part.guess.block) not in (None, chosen[part]) and further:
                # Only what stands on the rows was asked for, so the lines are in its account.
                listing = replace(
                    further.pop(), account=listing.account, questions=listing.questions
                )
            if rival := _going_the_other_way(part, chosen):
                cause = f"holds cases that went the other way from those under {quoted(rival)}"
                listing, further = passed_over(part, f"{cause}: say whose file this is"), []
            if asked is None and is_our_template and _is_left_blank(listing, matched[part][0]):
                message = 'was left blank, so it counts as not given: write "No cases" to say so'
                listing, further = passed_over(part, message, "warning"), []
        elif part not in chosen:
            listing = unread(part, asked, is_understood)
        elif isinstance(part.content, Table):
            listing = replace(passed_over(part), block=chosen[part], stated_empty=True)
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
            date_order=None if matched[2].dates else conventions.dates,
            counts_from_0=matched[2].first_version is None and not conventions.first_version,
            whose=part.sign.whose,
            whose_because=part.sign.because,
            named_partner=parties.partner_in(part.titles, part.letter),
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
