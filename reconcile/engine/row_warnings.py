"""What is worth knowing about a row, and is neither a finding nor a matter for review."""

from collections.abc import Iterator
from typing import Any

from agreements.contract.calendars import why_a_subdivision_is_needed
from agreements.contract.procedures import BLOCK_NAMES, Block
from agreements.contract.product_names import folded
from agreements.contract.terms import Action
from reconcile.engine.cases import ByCase, rows_in
from reconcile.engine.outcome import Outcome
from reconcile.engine.pairing import Pairing
from reconcile.engine.record import Record
from reconcile.engine.records import Acknowledgement, CaseRow
from reconcile.engine.suggestions import foretell
from reconcile.engine.wording import counted, some_of

_COMPARED = {
    "version": "version",
    "products": "product",
    "seriousness": "seriousness",
    "day0": "day 0",
}


def row_warnings(record: Record, pairing: Pairing, outcome: Outcome) -> Iterator[str]:
    for row, ack, rule in pairing.ack_pairs:
        if rule == "R-2" and isinstance(ack, Acknowledgement):
            yield f"{ack.id}: {ack.reference} is read as {row.case}, one slip away (R-2)"
    acks = list(rows_in(record.cases.acknowledgements))
    for field, lacking in (
        ("version", [ack.id for ack in acks if not ack.version]),
        ("product", [ack.id for ack in acks if not ack.products]),
    ):
        if lacking:
            yield _lacking(record, sorted(lacking), field)
    if record.exchange.is_revised:
        yield from _products_as_printed(record)
        yield from _numbers_and_calendar(record, pairing)
    for row_id in outcome.closed:
        yield f"{row_id} has no counterpart, but a person has closed it (E-2)"
    # A misspelt product looks just like one that is out of scope, and nothing else would show it.
    if outcome.not_awaited:
        first, reason = min(outcome.not_awaited)
        row_ids = some_of(sorted(row_id for row_id, _ in outcome.not_awaited))
        yield f"{row_ids}: no counterpart, but out of scope ({first}: {reason})"
    yield from _case_row_warnings(record)
    yield from _idle_removals(record)


def _lacking(record: Record, ack_ids: list[str], field: str) -> str:
    if record.exchange.input.revision == 1:
        return f"{some_of(ack_ids)}: no {field}, so that test and R-2 are skipped"
    paired_by = "case number and date" if field == "version" else "case number"
    return (
        f"No {field} is given on {counted(len(ack_ids), 'acknowledgement')}: paired by {paired_by}"
    )


def not_checked(record: Record) -> Iterator[str]:
    """E-10, E-11: what the listings gave no way to check."""
    cases, terms = record.cases, record.terms
    if not (record.exchange.is_revised and terms):
        return
    for block, rows, inbound in (
        (Block.OUTBOUND, cases.transmissions, False),
        (Block.INBOUND, cases.receipts, True),
        (Block.ELIGIBLE, cases.eligible, False),
    ):
        day0s = {row.day0 for row in rows_in(rows) if row.fatal_unknown and not row.carried}
        if any(terms.has_a_fatal_window(day0, inbound=inbound) for day0 in day0s):
            yield (
                f"{BLOCK_NAMES[block]}: the fatal window was not checked, because the listing has "
                "no column for death or life-threatening"
            )
    for block, rows in (
        (Block.PARTNER_SENT, cases.partner_sent),
        (Block.PARTNER_RECEIVED, cases.partner_received),
    ):
        lacks = {name for row in rows_in(rows) for name in _what_it_lacks(row)}
        if words := [word for name, word in _COMPARED.items() if name in lacks]:
            yield f"{BLOCK_NAMES[block]}: not compared where it gives none: {', '.join(words)}"


def _what_it_lacks(row: CaseRow) -> list[str]:
    return [*row.lacks, *(name for name in ("version", "products") if not getattr(row, name))]


def _products_as_printed(record: Record) -> Iterator[str]:
    blocks: list[ByCase[Any]] = [*record.cases.case_blocks(), record.cases.acknowledgements]
    printed = {row.products for block in blocks for row in rows_in(block)}
    run_input = record.exchange.input
    names = [*run_input.known_products, *(code for _, code in run_input.synonyms)]
    names += run_input.pack.terms.named_products if run_input.pack.terms else ()
    spellings = {folded(name): name for name in names}
    for name in {name for each in printed for name in each}:
        if product := record.exchange.products.shortened(name):
            yield f"{name} is read as the product {spellings[product]} (E-13)"


def _numbers_and_calendar(record: Record, pairing: Pairing) -> Iterator[str]:
    exchange = record.exchange
    if any(exchange.case_of[row.id].startswith("\0") for row in pairing.strays):
        for each in foretell(exchange.pack, exchange.input.cross_references):
            if each.rule:
                yield (
                    f"{BLOCK_NAMES[each.block]}: {each.matched:,} of {each.total:,} match a case; "
                    f"with the number rule '{each.rule}', {each.matched_with_rule:,} would (E-12)"
                )
    if record.terms and (cause := why_a_subdivision_is_needed(record.terms.terms.calendar)):
        yield cause


def _idle_removals(record: Record) -> Iterator[str]:
    """A REMOVE that misspells its product leaves that product in scope."""
    if not (terms := record.exchange.pack.terms):
        return
    products = record.exchange.products
    added = tuple(each.product for each in terms.amendments if each.action is Action.ADD)
    known = products.named(terms.products + added)
    for each in terms.amendments:
        if each.action is Action.REMOVE and known.isdisjoint(products.named((each.product,))):
            yield f"{each.id} removes {each.product}, which was never on schedule A (R-8)"


def _case_row_warnings(record: Record) -> Iterator[str]:
    terms, cases = record.terms, record.cases
    formats = {name.upper() for name in terms.terms.formats} if terms else set()
    for block, inbound in (
        (cases.transmissions, False),
        (cases.receipts, True),
        (cases.partner_sent, True),
        (cases.eligible, False),
    ):
        needs_country = terms and terms.countries(inbound=inbound)
        for row in rows_in(block):
            if row.date < row.day0:
                yield f"{row.id} is dated {row.date}, before its day 0 of {row.day0}"
            if formats and row.format and row.format.upper() not in formats:
                yield f"{row.id} is in format {row.format}, which the agreement does not list"
            if needs_country and not row.country:
                yield f"{row.id} has no country, and is taken to be in scope (E-1)"
