"""What is worth knowing about a row, and is neither a finding nor a matter for review."""

from collections.abc import Iterator

from agreements.contract.terms import Action
from reconcile.engine.cases import rows_in
from reconcile.engine.pairing import Pairing
from reconcile.engine.record import Record
from reconcile.engine.records import Acknowledgement
from reconcile.engine.station import Outcome
from reconcile.engine.wording import some_of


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
            yield f"{some_of(sorted(lacking))}: no {field}, so that test and R-2 are skipped"
    for row_id in outcome.closed:
        yield f"{row_id} has no counterpart, but a person has closed it (E-2)"
    # A misspelt product looks just like one that is out of scope, and nothing else would show it.
    if outcome.not_awaited:
        first, reason = min(outcome.not_awaited)
        row_ids = some_of(sorted(row_id for row_id, _ in outcome.not_awaited))
        yield f"{row_ids}: no counterpart, but out of scope ({first}: {reason})"
    yield from _case_row_warnings(record)
    yield from _idle_removals(record)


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
