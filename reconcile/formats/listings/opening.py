"""Opens the files that were given, and those in their archives and e-mails, into parts."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from cxr_site.files import mail
from cxr_site.files.archives import is_archive, unpack
from cxr_site.files.problems import BadInputError
from cxr_site.files.sheets.sheet import check_extent
from reconcile.formats.given_files import check_given
from reconcile.formats.listings.headings import field_named
from reconcile.formats.listings.layout import filled, looks_like_record
from reconcile.formats.listings.listing import Listing, ListingProblem
from reconcile.formats.listings.parts import Mappings, Part, parts_of
from reconcile.formats.listings.quotations import QUOTED
from reconcile.formats.listings.sides import Parties
from reconcile.formats.listings.tables import Table
from reconcile.formats.listings.unread_parts import lines_of

# In a folder, archive or e-mail these come along with the listings, and are passed over.
_NO_LISTING = re.compile(r"\.(?:png|jpe?g|gif|dtd|xsd|xsl|md)$|/read ?me[^/]*$", re.I)
# These may be a listing, or the letter that comes with one.
_DOCUMENT = re.compile(r"\.(?:pdf|doc[xm]?|rtf|odt)$", re.I)
_PICTURE = re.compile(r"\.(?:eml|msg)/.*\.(?:png|jpe?g|gif)$", re.I)  # logos are left out before
_HEADINGS_OF_A_TABLE = 5
_LONGEST_LETTER = 5000


@dataclass(frozen=True, slots=True)
class Unread:
    """A file beside the listings that may hold rows, though none could be read."""

    file: str
    digest: str
    cause: str


@dataclass(slots=True)
class Opened:
    parts: list[Part] = field(default_factory=list)
    unopened: list[Listing] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    letters: dict[str, str] = field(default_factory=dict)  # each e-mail's own words, by its path


def open_files(
    files: Iterable[tuple[str, bytes]], name: str, mappings: Mappings, parties: Parties
) -> Opened:
    opened = Opened()
    # What seems to be no listing is still tried as one, if there is nothing else.
    documents, letters = Opened(), Opened()
    rows = cells = 0
    texts: dict[str, str] = {}  # by the path of each e-mail
    try:
        for file, data in _unpacked(check_given(files)):
            is_a_letter = file.endswith(f"/{mail.TEXT}")
            if file != name and _NO_LISTING.search(file):
                _pass_over(file, data, "is a picture" if _PICTURE.search(file) else "", opened)
                continue
            if is_a_letter and not data.strip(b"\xef\xbb\xbf \t\r\n"):
                continue
            own = Opened()
            try:
                own.parts = parts_of(data, file, mappings, parties)
            except BadInputError as error:
                own.unopened.append(_refused(file, error))
            rows += sum(map(lines_of, own.parts)) - len(own.parts)
            cells += _cells(own.parts)
            check_extent(rows, cells, name)
            if is_a_letter:
                texts[file.removesuffix(mail.TEXT)] = _words_of(own.parts)
                opened.letters[file] = _words_of([p for p in own.parts if not _is_quoted(p)])
            into = opened
            is_optional = is_a_letter or (file != name and _DOCUMENT.search(file))
            if is_optional and not any(map(_is_a_listing, own.parts)):
                into = letters if is_a_letter else documents
                _pass_over(file, data, _doubt_of(own), opened, is_quiet=is_a_letter)
            into.parts += own.parts
            into.unopened += own.unopened
    except BadInputError as error:
        return Opened(unopened=[_refused(name, error)])
    _settle_quotations(opened)
    for part in opened.parts:
        part.letter = texts.get(f"{part.file.rpartition('/')[0]}/", "")
    if opened.parts or any(listing.errors for listing in opened.unopened):
        return opened
    if documents.parts or documents.unopened:
        return documents
    nil = [part for part in letters.parts if part.says_no_cases and not opened.unread]
    for part in nil:
        if isinstance(part.content, Table):
            part.content.sheet.doubt = "was taken to say that there were no cases"
    return Opened(nil) if nil else opened


def _unpacked(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    for name, data in files:
        yield from unpack(data, name, with_mail_text=True) if is_archive(data) else [(name, data)]


def _tables(parts: list[Part]) -> list[Table]:
    return [part.content for part in parts if isinstance(part.content, Table)]


def _cells(parts: list[Part]) -> int:
    sheets = {id(table.sheet): table.sheet for table in _tables(parts)}
    return sum(sum(map(len, sheet.rows)) for sheet in sheets.values())


def _words_of(letter: list[Part]) -> str:
    sheets = {id(table.sheet): table.sheet for table in _tables(letter)}
    lines = (filled(cells) for sheet in sheets.values() for cells in sheet.rows if cells)
    prose = (" ".join(cells) for cells in lines if len(cells) == 1 or not looks_like_record(cells))
    return " ".join(islice(prose, _LONGEST_LETTER))[:_LONGEST_LETTER]


def _is_quoted(part: Part) -> bool:
    is_a_letter = part.file.endswith(f"/{mail.TEXT}")
    return is_a_letter and isinstance(part.content, Table) and part.content.sheet.name == QUOTED


def _settle_quotations(opened: Opened) -> None:
    """A quoted listing may be last month's, or our own, so it counts only for want of another."""
    own = [part.file for part in opened.parts if not _is_quoted(part) and _is_a_listing(part)]
    for file, first in {part.file: part for part in opened.parts if _is_quoted(part)}.items():
        if not any(each.startswith(file.removesuffix(mail.TEXT)) for each in own):
            doubt = "has its rows in an earlier message that it quotes, which may be old or ours"
            _tables([first])[0].sheet.doubt = doubt
            continue
        left = [p for p in opened.parts if p.file == file and (_is_quoted(p) or file not in own)]
        opened.parts = [part for part in opened.parts if part not in left]
        if any(map(_is_a_listing, left)) or _doubt_of(Opened(left)):
            opened.unread.append(Unread(file, first.digest, "quotes an earlier message with rows"))


def _is_a_listing(part: Part) -> bool:
    if not isinstance(table := part.content, Table):
        return True
    if not (table.header and sum(bool(field_named(cell)) for cell in table.header) > 1):
        return part.says_no_cases and part.guess.is_named and not part.file.endswith(mail.TEXT)
    return bool(part.guess.blocks)


def _doubt_of(own: Opened) -> str:
    if own.unopened:
        return own.unopened[0].errors[0].message.partition(":")[0]
    for table in _tables(own.parts):
        lines = (filled(table.sheet.rows[index]) for index in table.body)
        # A table that is pasted into a message can come out as one cell to a line.
        headings = {field_named(cells[0]) for cells in lines if len(cells) == 1} - {None}
        is_a_table = len(headings) >= _HEADINGS_OF_A_TABLE
        if is_a_table or table.first_record() is not None or table.dated_cases():
            return "has lines that look like rows, under no known headings"
        if "picture" in table.sheet.doubt:
            return "has a picture"
    return ""


def _pass_over(
    file: str, data: bytes, doubt: str, opened: Opened, *, is_quiet: bool = False
) -> None:
    if doubt:
        opened.unread.append(Unread(file, hashlib.sha256(data).hexdigest(), doubt))
    if doubt or not is_quiet:
        problem = ListingProblem(
            file, f"{doubt or 'is not a listing'}, and was not read", "warning"
        )
        opened.unopened.append(Listing(file=file, problems=(problem,)))


def _refused(file: str, error: BadInputError) -> Listing:
    problems = (ListingProblem(problem.where, problem.message) for problem in error.problems)
    return Listing(file=file, problems=tuple(problems))
