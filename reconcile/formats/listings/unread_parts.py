"""What is said of a part of a file that is not read as a listing."""

from dataclasses import replace
from typing import Literal

from agreements.contract.procedures import Block
from reconcile.formats.listings.choosing import may_also_hold
from reconcile.formats.listings.listing import Account, Listing, ListingProblem
from reconcile.formats.listings.parts import Part
from reconcile.formats.listings.tables import Table

_NO_TABLE = (
    "has no line of headings, such as Case Number, Version and Date Sent: "
    "add one above the rows, with commas, semicolons or tabs between the columns"
)
_NO_HEADINGS = (
    "looks like a row, but no headings above it say what its columns hold: "
    "add the listing's headings, or remove what is no listing"
)
_WHICH_LISTING = ", or say in a mapping which listing this sheet holds"


def unread(part: Part, asked: Block | None, is_understood: bool) -> Listing:
    table, guess = part.content, part.guess
    if not isinstance(table, Table):
        if asked:
            return passed_over(part, f"holds E2B {table.kind}, and was not read here", "warning")
        return passed_over(part, "holds E2B reports: say whether they are outbound or inbound")
    if asked and may_also_hold(part, asked):
        other = "something else" if guess.block is asked else guess.block
        cause = f"could hold {asked} or {other}: name it after its block, or take it out"
        return passed_over(part, cause)
    if guess.block:
        # A sheet of a workbook that names another block is no surprise.
        is_expected = guess.is_named and bool(table.sheet.name)
        message = f"was taken for {guess.block}, and was not read here"
        return passed_over(part, "" if is_expected else message, "warning")
    index, dated = table.first_record(), table.dated_cases()
    if index is not None or len(dated) > 1:
        cause = _NO_HEADINGS + _WHICH_LISTING * bool(table.sheet.name)
        return passed_over(part, cause, index=dated[0] if index is None else index)
    if not is_understood and (table.header or table.lines == len(table.sheet.rows)):
        if part.says_no_cases:
            return passed_over(part, "says that there are no cases: say of which listing")
        return passed_over(part, _NO_TABLE)
    if table.header and any(any(table.sheet.rows[index]) for index in table.body):
        cause = "these headings fit no listing, so the lines under them were not read"
        return passed_over(part, cause, "warning", table.header_index)
    if dated:
        return passed_over(part, _NO_HEADINGS, "warning", dated[0])
    return passed_over(part)


def passed_over(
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
        account=Account(refused=lines_of(part)) if is_refused else Account(layout=lines_of(part)),
    )
    problem = ListingProblem(listing.name, message, severity)
    if sheet and index is not None:
        where = f"{listing.name}, {sheet.place(index)}"
        problem = replace(problem, where=where, line=sheet.line(index))
    return replace(listing, problems=(problem,)) if message else listing


def lines_of(part: Part) -> int:
    content = part.content
    return content.lines if isinstance(content, Table) else content.size
