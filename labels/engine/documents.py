"""What a label is once it has been read, whatever file it came in."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    CCDS = "ccds"
    US_PI = "us-pi"
    SMPC = "smpc"
    LEAFLET = "leaflet"
    CARTON = "carton"
    LOCAL = "local"
    # Only a file has this role. It is read as the SmPCs, cartons and leaflets that it holds.
    PRODUCT_INFORMATION = "pi"
    # The rest of such a file, chiefly the conditions of the marketing authorisation.
    ANNEX = "annex"

    @property
    def is_lay(self) -> bool:
        """Whether it is written for patients, in their words and more briefly."""
        return self in (Role.LEAFLET, Role.CARTON)


class Kind(StrEnum):
    SENTENCE = "sentence"
    LIST_ITEM = "list_item"
    TABLE_ROW = "table_row"
    # A short line with no full stop, such as a subheading, a product's name or a carton's line.
    LINE = "line"


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence, a sentence of a list item, a table row or a short line."""

    text: str  # to compare: single plain spaces, plain hyphens, " | " between cells
    quote: str  # to show: the document's own characters
    kind: Kind = Kind.SENTENCE
    index: int = 0  # counts passages through the file
    paragraph: int = 0  # counts paragraphs, list items and rows through the file
    place: str = ""  # "line 14", "page 3", "paragraph 120"
    subheading: str = ""  # the nearest line above it in its section
    lead_in: str = ""  # what introduces its list, or the row that spans its part of a table
    cells: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # its table's first row; empty in that row itself
    is_footnote: bool = False  # of the paragraph before it


@dataclass(frozen=True, slots=True)
class Section:
    """Sections are flat: 4.2 comes after 4. What precedes the first has no number or heading."""

    number: str  # "4.2", or empty
    heading: str  # without its number
    passages: tuple[Passage, ...] = ()
    place: str = ""
    quote: str = ""  # the heading in the document's own characters
    parents: tuple[str, ...] = ()  # the headings above it, outermost first
    code: str = ""  # in SPL, its LOINC code or else its nearest parent's

    @property
    def name(self) -> str:
        return self.number or self.heading


@dataclass(frozen=True, slots=True)
class Unread:
    """Something that may be text and could not be read, or not surely."""

    place: str
    why: str
    section: int | None = None  # its position in `Document.sections`, if it has one


@dataclass(frozen=True, slots=True)
class Document:
    stem: str  # its file's: "smpc-de", or "pi-de" for every part of that file
    role: Role
    language: str  # ISO 639-1
    sections: tuple[Section, ...]
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()  # how it was read, such as with tracked changes accepted
    part: int = 0  # 2 for a file's second document of this role; 0 if it is the whole file
    title: str = ""  # the product that it names, strength included, where that is known

    @property
    def name(self) -> str:
        """Tells it from the other parts of its file."""
        return f"{self.stem} {self.role} {self.part}" if self.part else self.stem

    def passages(self) -> Iterator[Passage]:
        for section in self.sections:
            yield from section.passages


@dataclass(frozen=True, slots=True)
class Deviation:
    """A line of the deviation log."""

    id: str
    document: str
    section: str
    description: str
    approved: str  # as written; a spreadsheet's date as 2025-02-11
    place: str = ""


@dataclass(frozen=True, slots=True)
class LabelSet:
    name: str
    documents: tuple[Document, ...]
    deviations: tuple[Deviation, ...] = ()
    ignored: tuple[str, ...] = ()  # the names of the files that have no role
