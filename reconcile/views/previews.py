"""A waiting file laid out for a person: what it was taken for, its first rows, its faults."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from django.http import QueryDict

from agreements.contract.procedures import Block
from cxr_site.desk.badges import in_words
from cxr_site.desk.wording import day, period
from cxr_site.files.problems import Problem
from cxr_site.text import digest
from reconcile.engine.records import Acknowledgement, Note, Row
from reconcile.formats.listings.fields import Field, fields_of, label
from reconcile.formats.listings.listing import Entry, Listing, RefusedLine
from reconcile.forms.mappings import CorrectionForm, MappingForm
from reconcile.forms.uploads import CoverForm
from reconcile.models import Cycle, CycleInput, DraftFile
from reconcile.services.cycles.status import required_inputs
from reconcile.services.intake import corrections
from reconcile.services.intake.doubts import covering, uncovered
from reconcile.services.intake.placement import Placement
from reconcile.services.intake.previews import Preview
from reconcile.views.files import covers_in_words
from reconcile.views.wording import version_name

ROWS_SHOWN = 3
REFUSED_SHOWN = 15
PROBLEMS_SHOWN = 10

_ATTRIBUTES = {Field.PRODUCT: "products", Field.CASE: "reference"}


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    cells: list[tuple[str, bool]]  # the text, and whether it is at fault
    errors: list[str]


@dataclass(frozen=True, slots=True)
class Part:
    """All that a file holds of one listing."""

    block: Block
    read: int
    refused: int
    headings: list[tuple[str, str]]  # our name for it, and the file's
    lines: list[Line]
    joins: list[str]  # files that already supply this listing to the cycle
    unread: Sequence[str] = ()  # headings
    also_read: Sequence[str] = ()  # headings of columns whose first rows show nothing
    set_aside: int = 0
    part_of: Block | None = None


@dataclass(frozen=True, slots=True)
class Checked:
    draft: DraftFile
    preview: Preview
    parts: list[Part]
    errors: list[Problem]  # less those that are shown beside their rows
    more_errors: int
    warnings: list[Problem]
    form: MappingForm
    covers: Sequence[str] = ()
    cover_form: CoverForm | None = None
    cell_form: CorrectionForm | None = None
    corrections: Sequence[tuple[str, str]] = ()  # what takes it back, and its words

    @property
    def is_misread(self) -> bool:
        return any(listing.errors for listing in self.preview.listings)


@dataclass(frozen=True, slots=True)
class Outlook:
    """How a cycle would stand once the files are added."""

    cycle: Cycle
    rows: int
    awaited: list[str]
    uncovered: list[str]


def outlook(previews: Sequence[Preview]) -> list[Outlook]:
    """For each cycle that the files would supply, or were dropped on."""
    by_cycle: dict[tuple[int, date], list[Placement]] = defaultdict(list)
    for placement in (each for preview in previews for each in preview.placements):
        by_cycle[placement.partner.pk, placement.end].append(placement)
    chosen = {preview.cycle for preview in previews}
    shares = [share for preview in previews for share in preview.plan.shares]
    outlooks = []
    for placements in by_cycle.values():
        cycle, supplied = placements[0].cycle, {p.block.value for p in placements if p.complete}
        if not (supplied or (cycle.pk and cycle in chosen)):
            continue
        missing = cycle.missing_inputs if cycle.pk else required_inputs(cycle)
        own = [each for each in shares if each.partner == cycle.partner]
        own += covering(cycle) if cycle.pk else ()
        missed = {
            period(*gap)
            for block in supplied - {Block.NOTES}
            for gap in uncovered(cycle, block, own, ())
        }
        awaited = [block for block in missing if block not in supplied]
        outlooks.append(Outlook(cycle, sum(p.rows for p in placements), awaited, sorted(missed)))
    return sorted(outlooks, key=lambda each: (each.cycle.end, each.cycle.partner.code))


def cover_form(draft: DraftFile, preview: Preview, data: QueryDict | None = None) -> CoverForm:
    shares = preview.plan.shares
    first, last = next((share.covers for share in shares if share.covers), (None, None))
    initial = {"covers_from": first, "covers_to": last, "all_partners": preview.upload.all_partners}
    return CoverForm(
        data,
        is_shared=preview.partner is None,
        rows_from=min((day for share in shares for day in share.rows_by_day), default=None),
        initial=initial,
        auto_id=f"cover-{draft.pk}-%s",
    )


def lay_out(draft: DraftFile, preview: Preview) -> Checked:
    by_block: dict[Block, list[Listing]] = defaultdict(list)
    for listing in preview.listings:
        if listing.block:
            by_block[listing.block].append(listing)
    beside_rows: set[Problem] = set()
    parts = [_part(draft, block, found, beside_rows) for block, found in by_block.items()]
    errors = [error for error in preview.errors if error not in beside_rows]
    warnings = [problem for problem in preview.problems if problem.severity == "warning"]
    return Checked(
        draft,
        preview,
        parts,
        errors[:PROBLEMS_SHOWN],
        max(0, len(errors) - PROBLEMS_SHOWN),
        warnings,
        MappingForm(draft, preview),
        covers_in_words(preview.plan.shares),
        cover_form(draft, preview),
        CorrectionForm(draft, preview),
        [
            (digest(stored), f"Line {each.line}: {corrections.in_words(each)}.")
            for stored, each in zip(draft.corrections, preview.upload.corrections, strict=True)
        ],
    )


def _part(draft: DraftFile, block: Block, listings: list[Listing], shown: set[Problem]) -> Part:
    theirs = {c.field: c.heading for listing in listings for c in listing.columns if c.field}
    is_refused = any(listing.refused_lines for listing in listings)
    most = None if any(listing.is_from_a_pdf for listing in listings) else ROWS_SHOWN
    entries = list(islice((e for listing in listings for e in listing.entries), most))
    fields = [
        field
        for field in fields_of(block)
        if (field in theirs or not theirs)
        and ((is_refused and theirs) or any(_text(entry, field) for entry in entries))
    ]
    lines = []
    for listing, line in _refused_lines(listings):
        errors = [error for error in listing.errors if error.line == line.line]
        shown.update(error.plain() for error in errors)
        written, faulty = dict(line.cells), {error.field for error in errors}
        causes = [
            f"{label(e.field, block).capitalize()}: {e.message}" if e.field else e.message
            for e in errors
        ]
        lines.append(Line(line.line, [(written.get(f, ""), f in faulty) for f in fields], causes))
    lines += [Line(e.line, [(_text(e, field), False) for field in fields], []) for e in entries]
    earlier = CycleInput.objects.standing().filter(cycle=draft.cycle_id or 0, complete=True)
    earlier = earlier.exclude(file=draft.replaces_id or 0)
    return Part(
        block,
        sum(len(listing.entries) for listing in listings),
        sum(listing.account.refused for listing in listings),
        [(label(field, block).capitalize(), theirs.get(field, "")) for field in fields],
        sorted(lines, key=lambda line: line.number),
        [given.file.name for given in earlier.filter(block=block) if given.file],
        list(dict.fromkeys(c.heading for listing in listings for c in listing.unread_columns)),
        [heading for field, heading in theirs.items() if field not in fields],
        sum(listing.account.set_aside for listing in listings),
        listings[0].part_of,
    )


def _refused_lines(listings: list[Listing]) -> list[tuple[Listing, RefusedLine]]:
    """Those with a fault of their own. A missing column refuses every line: then the first few."""
    chosen = []
    for listing in listings:
        at_fault = {error.line for error in listing.errors}
        chosen += [
            (listing, line)
            for place, line in enumerate(listing.refused_lines)
            if line.line in at_fault or place < ROWS_SHOWN
        ]
    return chosen[:REFUSED_SHOWN]


def _text(entry: Entry, field: Field) -> str:
    row: Row | Note = entry.row
    if field is Field.PARTNER:
        return entry.partner
    if field is Field.STATUS and isinstance(row, Acknowledgement):
        return "Accepted" if row.accepted else "Rejected"
    if field is Field.ID and not entry.has_own_id:
        return ""
    value = getattr(row, field, None) or getattr(row, _ATTRIBUTES.get(field, field), "")
    if isinstance(value, date):
        return day(value)
    if field is Field.SERIOUSNESS:
        return in_words(value)
    if field is Field.VERSION:
        return version_name(str(value))
    return "; ".join(value) if isinstance(value, tuple) else str(value)
