"""An E2B message of either release, cut down to what the exchange needs."""

from dataclasses import dataclass, field, replace
from datetime import date

from agreements.contract.procedures import OPTIONAL_BLOCKS, Block
from cxr_site.files.limits import MAX_PROBLEMS
from reconcile.engine.records import INITIAL, Acknowledgement, CaseRow, Row, Seriousness
from reconcile.formats.listings.cleaning import replacements
from reconcile.formats.listings.fields import Field
from reconcile.formats.listings.listing import Account, Entry, Envelope, Listing, ListingProblem
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.row_ids import content_id
from reconcile.formats.values import parse_products

REPORT_BLOCKS = (Block.OUTBOUND, Block.INBOUND, *OPTIONAL_BLOCKS)
NO_REPORT_NAMED = "no report named"


class ElementError(ValueError):
    """An element is absent or cannot be read."""

    def __init__(self, element: str, cause: str) -> None:
        super().__init__(cause)
        self.element = element


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    line: int
    case: str
    worldwide_id: str
    own_version: str  # NULLIFICATION, AMENDMENT or nothing
    products: tuple[str, ...]
    seriousness: Seriousness
    day0: date
    sent: date
    country: str
    envelope: Envelope


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """An acknowledgement of one report, or of a whole batch."""

    line: int
    accepted: bool
    date: date
    envelope: Envelope


@dataclass(slots=True)
class Message:
    file: str
    is_acknowledgement: bool
    stamp: str = ""  # the batch's own number and time, which tell a re-send from a copy of the file
    items: list[Report | Answer] = field(default_factory=list)
    problems: list[ListingProblem] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return "acknowledgements" if self.is_acknowledgement else "reports"

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (Block.ACKS,) if self.is_acknowledgement else REPORT_BLOCKS

    @property
    def size(self) -> int:
        return len(self.items) + len(self.problems)

    def refuse(self, line: int, error: ElementError) -> None:
        where = f"{self.file}, line {line}, {error.element}"
        self.problems.append(ListingProblem(where, str(error), line=line))

    def listing(self, block: Block, mapping: ListingMapping) -> Listing:
        if block not in self.blocks:
            cause = f"holds E2B {self.kind}, which cannot be read as {block}"
            problems = (ListingProblem(self.file, cause),)
            return Listing(file=self.file, problems=problems, account=Account(refused=self.size))
        entries = tuple(
            Entry(
                self._row(item, block, mapping),
                item.line,
                envelope=replace(item.envelope, first_version=mapping.first_version),
            )
            for item in self.items
        )
        return Listing(
            file=self.file,
            block=block,
            entries=entries,
            problems=tuple(self.problems[:MAX_PROBLEMS]),
            account=Account(read=len(entries), refused=len(self.problems)),
        )

    def _row(self, item: Report | Answer, block: Block, mapping: ListingMapping) -> Row:
        """Its id leaves the version out, since a file that arrives later can change that."""
        envelope, source = item.envelope, f"{self.file}, line {item.line}"
        content = [self.stamp, envelope.batch, envelope.message, envelope.created]
        content.append(str(envelope.number))
        if isinstance(item, Answer):
            row_id = content_id(block, [*content, str(item.accepted)])
            batch = f"batch {envelope.batch}" if envelope.batch else NO_REPORT_NAMED
            reference = envelope.message or batch
            return Acknowledgement(
                row_id, reference, "", (), item.date, item.accepted, source=source
            )
        names = map(replacements(mapping, Field.PRODUCT), item.products)
        content += [item.case, item.own_version, str(item.day0), item.seriousness, *item.products]
        return CaseRow(
            content_id(block, content),
            item.case,
            item.own_version or INITIAL,
            parse_products(";".join(names)) or item.products,
            item.seriousness,
            item.day0,
            item.day0 if block is Block.ELIGIBLE else item.sent,
            country=item.country,
            worldwide_id=item.worldwide_id,
            source=source,
        )
