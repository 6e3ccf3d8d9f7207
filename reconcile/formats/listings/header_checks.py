"""What is wrong with a table's columns, before any row is read."""

import re

from agreements.contract.procedures import Block
from cxr_site.files.problems import quoted
from reconcile.formats.listings.cleaning import cleaned
from reconcile.formats.listings.fields import Field, label
from reconcile.formats.listings.headings import Match, usual_heading
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.formats.listings.statuses import known_status, tells_of_rejection
from reconcile.formats.listings.table_problems import TableProblems, heading_at
from reconcile.formats.listings.tables import Table

_RECEIPT = re.compile(r"(?:mdn|delivery receipt)\b.{0,20}", re.I)
_STATUS_LIKE = re.compile(r"status|result|outcome|code|state|ack|accept|reject|response", re.I)
_MAYBE_NO = ("n", "no", "false", "2", "02", "03", "ae", "ar", "negative")
_WITHOUT = {
    Field.VERSION: "there is no version column, so versions are not compared",
    Field.PRODUCT: "there is no product column, so products are not compared",
    Field.STATUS: "there is no status column, so every row counts as accepted",
}


def check_header(
    table: Table, match: Match, mapping: ListingMapping, problems: TableProblems
) -> None:
    index, block = table.header_index, match.block
    if encoding := table.sheet.guessed_encoding:
        message = (
            f"the text is not Unicode, and was read as {encoding.replace('cp125', 'Windows-125')}: "
            "if names look wrong, set the encoding in a mapping, or save the file as UTF-8"
        )
        problems.warn(message, index)
    for field, heading in match.absent.items():
        message = f"the mapping takes the {label(field, block)} from {quoted(heading)}"
        problems.error(f"{message}, and there is no such column", index, field)
    for field in match.lacking:
        if field not in match.absent:
            problems.error(
                f"no column gives the {label(field, block)}: head one "
                f'"{usual_heading(field, block)}", or choose one in a mapping',
                index,
                field,
            )
    for field, positions in match.ties.items():
        names = " and ".join(f'"{heading_at(table, at)}" (#{at + 1})' for at in positions[:10])
        message = f"columns {names} fit the {label(field, block)} equally well"
        problems.error(f"{message}: choose one in a mapping", index, field)
    if match.has_stand_in_date:
        message = f"is taken for the {label(Field.DATE, block)}, since no column is headed so"
        problems.warn_of_headings(message, Field.DATE)
    if block is Block.ACKS:
        for field, message in _WITHOUT.items():
            if field not in match.found:
                problems.warn_of_headings(message, field)
    elif absent := [label(field, block) for field in match.missing if field not in match.lacking]:
        message = f"these have no column, and are not compared: {', '.join(absent)}"
        problems.warn_of_headings(message)
    if Field.ACK_DATE in match.found and Field.ACK_STATUS not in match.found:
        message = "has no status beside it, so each date counts as an acceptance"
        problems.warn_of_headings(message, Field.ACK_DATE)
    has_no_status = Field.STATUS not in match.found and Field.STATUS not in mapping.columns
    if has_no_status and block in (Block.ACKS, Block.LOG):
        _check_for_unread_rejections(table, match, mapping, problems)


def _check_for_unread_rejections(
    table: Table, match: Match, mapping: ListingMapping, problems: TableProblems
) -> None:
    """A status under an unknown heading would otherwise turn every rejection into an acceptance."""
    for position, heading in enumerate(table.header):
        if position in match.used or mapping.reply_to(heading):
            continue
        for text in map(cleaned, set(table.column(position))):
            if _may_be_a_rejection(text, heading, match.block):
                problems.error(
                    f'no column is headed "Status", but "{heading_at(table, position)}" seems to '
                    "hold rejections: choose it as the status in a mapping, or map the status "
                    "to no column",
                    table.header_index,
                    Field.STATUS,
                )
                return


def _may_be_a_rejection(text: str, heading: str, block: Block) -> bool:
    is_likely = bool(_STATUS_LIKE.search(heading))
    if block is Block.LOG:
        # Its other columns describe the case, where "2" and "Failed therapy" mean other things.
        return is_likely and tells_of_rejection(text)
    if text.lower() in _MAYBE_NO:
        return is_likely
    return tells_of_rejection(text) or known_status(text) is False or bool(_RECEIPT.fullmatch(text))
