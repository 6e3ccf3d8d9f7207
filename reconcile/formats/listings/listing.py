"""What a file was read as: rows, columns, problems and an account of its lines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from agreements.contract.procedures import Block
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.text import digest, heading_key
from reconcile.engine.records import Note, Row
from reconcile.formats.listings.fields import Field

Side = Literal["ours", "partner"]


@dataclass(frozen=True, slots=True)
class Column:
    position: int  # from 1
    heading: str
    field: Field | None  # None: the column is not needed, and its cells are never kept


@dataclass(frozen=True, slots=True)
class ListingProblem:
    where: str  # "sent.xlsx, sheet June, row 14, Date Sent"
    message: str
    severity: Literal["error", "warning"] = "error"
    line: int | None = None
    field: Field | None = None
    value: str | None = None  # the cell as written, if a value mapping could settle it
    is_of_headings: bool = False  # any file with these headings would have it

    def plain(self) -> Problem:
        return Problem(self.where, self.message, self.severity)


@dataclass(frozen=True, slots=True)
class RefusedLine:
    line: int
    cells: tuple[tuple[Field, str], ...]  # as written; only the columns that feed a field


@dataclass(frozen=True, slots=True)
class Account:
    """Where every line went. A CSV record that spans lines counts once, as an E2B report does."""

    read: int = 0
    layout: int = 0
    refused: int = 0
    set_aside: int = 0  # rows that do not count, such as delivery receipts
    joined: int = 0  # further lines of a row that was read, such as one for each reaction


@dataclass(frozen=True, slots=True)
class SetAside:
    reason: str
    lines: tuple[int, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """About a column that could change the answer. Its reply goes in `ListingMapping.replies`."""

    heading: str  # the reply's key
    where: str
    text: str
    choices: tuple[tuple[str, str], ...]  # (reply, its words), likeliest first
    reply: str = ""
    holds_the_file: bool = False  # nothing of it is added until the question has a reply

    def __str__(self) -> str:
        return f"{self.where}: {self.text}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Envelope:
    """What ties an E2B report to its other versions and to its acknowledgement."""

    batch: str = ""  # the report's own, or the one that an acknowledgement answers
    message: str = ""  # likewise
    created: str = ""  # the report's time stamp, which orders versions that have no number
    number: int | None = None  # R2's version number
    first_version: int | None = None  # the number that means INITIAL, if a mapping says
    whole_batch: bool = False  # an acknowledgement that answers for every report of its batch


@dataclass(frozen=True, slots=True)
class Entry:
    """A row as its file has it. `assemble` settles E2B versions and references across files."""

    row: Row | Note
    line: int
    partner: str = ""  # empty if the listing has no partner column
    has_own_id: bool = False  # if not, the row's id was made from its content
    envelope: Envelope | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    """One table, or one E2B message. With no block and no error it is layout, such as a cover."""

    file: str  # "june.zip/sent.xlsx"
    digest: str = ""  # of that file's bytes: two uploads may share a name
    sheet: str = ""
    block: Block | None = None
    columns: tuple[Column, ...] = ()
    entries: tuple[Entry, ...] = ()  # the rows that could be read, even if others were refused
    refused_lines: tuple[RefusedLine, ...] = ()
    problems: tuple[ListingProblem, ...] = ()
    stated_empty: bool = False  # headings with no rows, or "No cases"
    account: Account = Account()
    set_aside: tuple[SetAside, ...] = ()
    questions: tuple[Question, ...] = ()  # those with a reply too, so that it can be changed
    title: str = ""
    period: tuple[date, date] | None = None  # the first and last day, if a title states them
    # The listing whose rows these stand on: acknowledgements on sent rows, say. The lines are
    # in that listing's account, and its mapping is the one that applies.
    part_of: Block | None = None
    whose: Side | None = None  # None: nothing in the file tells
    whose_because: str = ""
    named_partner: str = ""  # the one of `Parties.partners` that its titles name
    date_order: Literal["dmy", "mdy"] | None = None  # as the file's own dates prove it
    counts_from_0: bool = False  # its versions do, as the file itself shows
    encoding: str = ""  # what was assumed, for text that is not Unicode

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.sheet}" if self.sheet else self.file

    @property
    def errors(self) -> list[ListingProblem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def open_questions(self) -> list[Question]:
        return [question for question in self.questions if not question.reply]

    @property
    def is_from_a_pdf(self) -> bool:
        return any(question.holds_the_file for question in self.questions)

    @property
    def needs_checking(self) -> bool:
        """A person must see all its rows before they are used."""
        return any(question.holds_the_file for question in self.open_questions)

    @property
    def unread_columns(self) -> list[Column]:
        return [] if self.part_of else [column for column in self.columns if not column.field]

    @property
    def shape(self) -> str:
        """The same for next month's export of the same report."""
        return digest(sorted(heading_key(column.heading) for column in self.columns))[:16]

    @property
    def partners(self) -> list[str]:
        """The values of the partner column, if there is one."""
        return sorted({entry.partner for entry in self.entries} - {""})

    def keeping(self, wanted: Callable[[Entry], bool]) -> "Listing":
        return replace(self, entries=tuple(filter(wanted, self.entries)))


def raise_errors(listings: Iterable[Listing]) -> None:
    """An import is all or nothing: one error anywhere refuses every listing."""
    if errors := [error.plain() for listing in listings for error in listing.errors]:
        raise BadInputError(errors)
