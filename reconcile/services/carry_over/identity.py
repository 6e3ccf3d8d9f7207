"""What makes a row the same row in another upload or cycle. Its id does not: ids are reused."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

from agreements.contract.number_rules import ANY_COUNTRY, NumberRule, plain_number
from agreements.contract.procedures import Block
from cxr_site.text import id_order, squash
from reconcile.engine.records import ID_PREFIXES, Acknowledgement, CaseRow, Pack, Row, number_of
from reconcile.engine.references import split_case

case_of = number_of


def identities(pack: Pack) -> dict[str, str]:
    """By row id. Like rows are numbered, so that two in one pack stay two."""
    found: dict[str, str] = {}
    for block in ID_PREFIXES:
        found |= identities_in(block, pack.rows_of(block))
    return found


def identities_in(block: Block, rows: tuple[Row, ...]) -> dict[str, str]:
    alike: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        alike[_essence(block, row)].append(row)
    found = {}
    for essence, group in alike.items():
        if len(group) > 1:
            group.sort(key=lambda row: (_details(row), id_order(row.id)))
        for place, row in enumerate(group):
            text = f"{essence}|{place}".encode(errors="replace")
            found[row.id] = hashlib.sha256(text).hexdigest()[:24]
    return found


def ways_to_write(number: str, rules: Sequence[NumberRule]) -> set[str]:
    """A case number with and without all that a partner's rules ignore (E-12)."""
    if not (rules and number):
        return {number}
    spelt = (rule for rule in rules if not rule.text.startswith(ANY_COUNTRY))
    prefixes = ["", *(rule.text for rule in spelt if not rule.at_end)]
    suffixes = ["", *(rule.text for rule in rules if rule.at_end)]
    bare = plain_number(number, rules)
    return {number, *(prefix + bare + suffix for prefix in prefixes for suffix in suffixes)}


def under_a_free_id(row: Row, taken: set[str]) -> Row:
    """The row, with its month added to its id if that is taken. Adds the squashed id to `taken`."""
    dated = f"{row.id}-{row.date:%Y%m}"
    ids = chain([row.id, dated], (f"{dated}-{number}" for number in count(2)))
    row_id = next(each for each in ids if squash(each) not in taken)
    taken.add(squash(row_id))
    return replace(row, id=row_id)


def _essence(block: Block, row: Row) -> str:
    """Leaves out what people correct between uploads: product, seriousness and DAY 0."""
    prefix, serial = split_case(case_of(row))
    essence = f"{block}|{prefix}{serial.lstrip('0')}|{row.version}|{row.date}"
    if isinstance(row, CaseRow) and row.unsent:
        return f"{essence}|unsent"
    return f"{essence}|{row.accepted}" if isinstance(row, Acknowledgement) else essence


def _details(row: Row) -> str:
    if isinstance(row, CaseRow):
        return f"{row.products}{row.seriousness}{row.day0}"
    return str(row.products) if isinstance(row, Acknowledgement) else row.local_case
