"""Reads the listings that a command line names, and finds a pack's own rows among them."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from agreements.contract.procedures import Block
from cxr_site.files.archives import files_at, files_at_each
from cxr_site.files.decoding import decode, read_file
from cxr_site.files.problems import BadInputError, Problem
from reconcile.engine.records import Pack
from reconcile.engine.references import CaseIndex, same_case
from reconcile.engine.run_input import Question
from reconcile.engine.wording import counted, some_of
from reconcile.formats.given_files import check_given
from reconcile.formats.listings import listing as listing_model
from reconcile.formats.listings.assembly import assemble
from reconcile.formats.listings.conventions import ORDER_UNKNOWN
from reconcile.formats.listings.cross_references import read_cross_references
from reconcile.formats.listings.files import read_files
from reconcile.formats.listings.listing import Entry, Listing, raise_errors
from reconcile.formats.listings.mapping import CHECKED, ListingMapping
from reconcile.formats.listings.partners import for_partner, partner_key


class GivenListings:
    def __init__(self, paths: dict[Block, list[Path]], options: argparse.Namespace) -> None:
        mappings = read_mappings(options)
        self._asked = set(paths)
        references = options.cross_reference or ()
        files: dict[Path, list[tuple[str, bytes]]] = defaultdict(list)
        for path, name, data in files_at_each(dict.fromkeys(chain(*paths.values(), references))):
            files[path].append((name, data))
        check_given(each for path in chain(*paths.values(), references) for each in files[path])
        self._listings = [
            listing
            for block, given in paths.items()
            for path in given
            for listing in read_path(path, block, mappings, files[path])
        ]
        self.cross_references = tuple(
            pair
            for path in references
            for name, data in files[path]
            for pair in read_cross_references(data, name)
        )

    @property
    def blocks(self) -> set[Block]:
        """Those that were asked for, and those that stand on their rows."""
        return self._asked | {listing.block for listing in self._listings if listing.block}

    @property
    def questions(self) -> tuple[Question, ...]:
        """Each column that was asked about with no reply, as a review entry."""
        asked = [question for listing in self._listings for question in listing.open_questions]
        return tuple(dict.fromkeys(map(_for_review, asked)))

    def into(self, pack: Pack) -> tuple[Pack, tuple[str, ...]]:
        raise_errors(self._listings)
        if held := sorted({listing.file for listing in self._listings if listing.needs_checking}):
            cause = "is a PDF: check its rows with `cxr preview`, which gives a code for --checked"
            raise BadInputError(Problem(file, cause) for file in held)
        own: list[Listing] = []
        warnings: list[str] = []
        for block in (None, *Block):
            listings = [listing for listing in self._listings if listing.block is block]
            own += _rows_of_the_partner(listings, pack, warnings)
        # What stands on the rows is added to the pack's own block, since no option replaced that.
        for block in sorted(self.blocks - self._asked):
            rows = pack.rows_of(block)
            entries = tuple(Entry(row, line, has_own_id=True) for line, row in enumerate(rows))
            own += [Listing(file=pack.id, block=block, entries=entries)] if rows else []
        assembly = assemble(own, pack.procedure)
        return assembly.into(pack), (*assembly.warnings, *warnings)


def read_path(
    path: Path,
    block: Block,
    mappings: dict[Block, ListingMapping],
    files: list[tuple[str, bytes]] | None = None,
) -> list[Listing]:
    """A file or folder, with the command line's own way out of a doubt over dates."""
    hinted = f"{ORDER_UNKNOWN} with --dates dmy or --dates mdy"
    return [
        replace(
            listing,
            problems=tuple(
                replace(problem, message=problem.message.replace(ORDER_UNKNOWN, hinted))
                for problem in listing.problems
            ),
        )
        for listing in read_files(files or files_at(path), str(path), block, mappings)
    ]


def how_to_reply(question: listing_model.Question) -> str:
    if question.choices[0][0] == CHECKED:
        return f"{question.text} If all is there, add --checked {question.heading}."
    replies = ", ".join(reply for reply, _ in question.choices)
    return f'{question.text} Under "replies" in a mapping, give the heading one of: {replies}.'


def _for_review(question: listing_model.Question) -> Question:
    key = f"column:{question.where}:{question.heading}"
    return Question(
        key, "column", question.heading, "E-8", f"{question.where}: {how_to_reply(question)}"
    )


def read_mappings(options: argparse.Namespace) -> dict[Block, ListingMapping]:
    """The file holds one mapping, or one under each block's name. `--dates` fills in for it."""
    mappings = dict.fromkeys(Block, ListingMapping())
    if path := options.mapping:
        try:
            data = json.loads(decode(read_file(path), str(path)))
            if isinstance(data, dict) and data and set(data) <= set(Block):
                mappings |= {Block(name): ListingMapping.from_json(data[name]) for name in data}
            else:
                mappings = dict.fromkeys(Block, ListingMapping.from_json(data))
        except (ValueError, RecursionError) as error:
            raise BadInputError([Problem(str(path), f"is not a mapping: {error}")]) from None
    checked = getattr(options, "checked", None) or ()
    return {
        block: replace(mapping.having_checked(checked), dates=mapping.dates or options.dates)
        for block, mapping in mappings.items()
    }


def _rows_of_the_partner(
    listings: list[Listing], pack: Pack, warnings: list[str]
) -> Iterator[Listing]:
    named = sorted({name for listing in listings for name in listing.partners})
    ours = [name for name in named if _is_the_partner(name, pack)]
    if named and not ours:
        where = next(listing.name for listing in listings if listing.partners)
        if len(named) > 1 or CaseIndex([pack.partner]).resembles(named[0].split(",")[0]):
            # A name spelt another way must not leave an empty block that reconciles.
            cause = (
                f"no row is for the partner {pack.partner}, only for {some_of(named)}: map one of "
                f'these values to {pack.partner}, or give a listing that says "No cases"'
            )
            raise BadInputError([Problem(where, cause)])
        warnings.append(f"{where}: the partner {named[0]} is taken to be {pack.partner}")
        ours = named
    for whole, own in zip(listings, for_partner(listings, ours), strict=True):
        if left := len(whole.entries) - len(own.entries):
            others = some_of([name for name in whole.partners if name not in ours])
            warnings.append(f"{whole.name}: {counted(left, 'row')} left out, for {others}")
        yield own


def _is_the_partner(name: str, pack: Pack) -> bool:
    code, description = pack.partner, pack.partner_description
    spellings = (code, description, code + description, description + code)
    return partner_key(name) in set(map(partner_key, spellings)) - {""} or same_case(name, code)
