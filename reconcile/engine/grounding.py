"""Ties a note's effects to the rows that they mean (R-5).

What comes out is `Void`, `Repoint`, `Merge`, `AmendmentOut`, `Restore` or `Assign`, on held ids.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from reconcile.engine.effects import (
    AmendmentOut,
    Assign,
    Effect,
    Merge,
    Repoint,
    Restore,
    Void,
    VoidAcknowledgement,
    VoidCase,
)
from reconcile.engine.exchange import Exchange
from reconcile.engine.memo import memo
from reconcile.engine.pairing import pair
from reconcile.engine.queues import qualifies
from reconcile.engine.record import record_of
from reconcile.engine.records import NULLIFICATION, Acknowledgement, CaseRow, LogRow, Row

T = TypeVar("T")


@dataclass(slots=True)
class Grounded:
    effects: list[Effect] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # why, for each effect that was
    could_mean: list[Effect] = field(default_factory=list)  # when several rows fit the note


class Grounder:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._printed_pairs = memo(self._pairs_without_notes)

    def ground(self, effects: Sequence[Effect]) -> Grounded:
        result = Grounded()
        for effect in effects:
            try:
                self._ground(effect, effects, result)
            except LookupError as error:
                result.dropped.append(f'"{effect}" is dropped: {error}')
        result.effects = list(dict.fromkeys(result.effects))
        return result

    def _ground(self, effect: Effect, beside: Sequence[Effect], result: Grounded) -> None:
        match effect:
            case Void(ids):
                self._void_rows(ids, result)
            case VoidCase(case, version):
                rows = self._rows_of_case(case, version)
                # A row id given with its case voids that row alone.
                named = {id_ for other in beside if isinstance(other, Void) for id_ in other.rows}
                if named.isdisjoint(rows):
                    result.effects.append(Void(rows))
            case VoidAcknowledgement(through, version):
                acks = self._acknowledgements(through, version)
                # Voiding too many can only raise findings, so that is how it waits for review.
                result.effects.append(Void(tuple(sorted(ack.id for ack in acks))))
                if len(acks) > 1:
                    result.could_mean += [Void((ack.id,)) for ack in acks]
            case Repoint(ack, destination):
                case = self._outbound_case(destination)
                _add_if_one([Repoint(row.id, case) for row in self._acknowledgements(ack)], result)
            case Merge(receipt, log, version):
                merges: list[Effect] = [
                    Merge(row.id, self._log_row(log, row).id)
                    for row in self._receipts(receipt, version)
                ]
                _add_if_one(merges, result)
            case AmendmentOut(written):
                if (amendment := self._held(written)) not in self._exchange.amendments:
                    raise LookupError(f"{written} is not an amendment")
                result.effects.append(AmendmentOut(amendment))
            case Restore(ids):
                result.effects.append(Restore(tuple(sorted(map(self._held, ids)))))
            case Assign(counterpart, report):
                one, other = self._row(counterpart), self._row(report)
                case_of = self._exchange.case_of
                if not (one and other and case_of[one.id] == case_of[other.id]):
                    raise LookupError("the pack holds no such rows of one case")
                result.effects.append(Assign(one.id, other.id))

    def _void_rows(self, ids: Iterable[str], result: Grounded) -> None:
        rows = set()
        for written in ids:
            row = self._row(written)
            if row is None or isinstance(row, LogRow):
                cause = "log rows are never void" if row else "no such row takes part in the pack"
                result.dropped.append(f'"void {written}" is dropped: {cause}')
            else:
                rows.add(row.id)
        if rows:
            result.effects.append(Void(tuple(sorted(rows))))

    def _rows_of_case(self, reference: str, version: str) -> tuple[str, ...]:
        exchange, cases = self._exchange, self._exchange.cases
        ours, theirs = exchange.outbound_case(reference), exchange.inbound_case(reference)
        blocks = [(block, ours) for block in (cases.transmissions, cases.partner_received)]
        blocks += [(cases.eligible, ours), (cases.receipts, theirs), (cases.partner_sent, theirs)]
        spared = {NULLIFICATION} & exchange.own_reports  # E-7
        ids = [
            row.id
            for block, case in blocks
            for row in block.get(case or "", ())
            if (row.version == version if version else row.version not in spared)
        ]
        return tuple(sorted(_some(ids, f"row of {reference} {version}".rstrip())))

    def _acknowledgements(self, written: str, version: str = "") -> list[Acknowledgement]:
        row = self._row(written)
        if isinstance(row, Acknowledgement):
            return [row]
        case = self._outbound_case(written)
        acks = self._exchange.cases.acknowledgements.get(case, [])
        if isinstance(row, CaseRow):
            acks = [ack for ack in acks if ack.version in (row.version, "")]
            acks = _preferring(acks, lambda ack: qualifies(ack, row, self._exchange.products))
            if len(acks) > 1:
                paired = self._printed_pairs(case).get(row.id)
                acks = _preferring(acks, lambda ack: ack.id == paired)
        elif version:
            acks = [ack for ack in acks if ack.version in (version, "")]
        acks = _preferring(acks, lambda ack: ack.accepted)
        return _some(acks, f"acknowledgement of {written} {version}".rstrip())

    def _receipts(self, written: str, version: str) -> list[CaseRow]:
        row = self._row(written)
        if isinstance(row, CaseRow) and self._exchange.is_receipt(row):
            return [row]
        case = self._exchange.inbound_case(written) or ""
        rows = self._exchange.cases.receipts.get(case, [])
        rows = [row for row in rows if version in (row.version, "")]
        if len(rows) > 1:
            rows = _preferring(rows, lambda row: row.id not in self._printed_pairs(case))
        return _some(rows, f"receipt {written} {version}".rstrip())

    def _log_row(self, written: str, receipt: CaseRow) -> LogRow:
        row = self._row(written)
        if isinstance(row, LogRow):
            return row
        case_of = self._exchange.case_of
        rows = self._exchange.log_rows_of(written)
        rows = _preferring(rows, lambda row: case_of[row.id] == case_of[receipt.id])
        return _some(rows, f"log row {written}")[0]

    def _outbound_case(self, written: str) -> str:
        row = self._row(written)
        if row and self._exchange.is_transmission(row):
            return self._exchange.case_of[row.id]
        if case := self._exchange.outbound_case(written):
            return case
        raise LookupError(f"the pack holds no outbound case {written}")

    def _row(self, written: str) -> Row | None:
        exchange = self._exchange
        if written in exchange.rows:
            return exchange.rows[written]
        # A case is far likelier than a respelt row id, and cheaper to look for.
        if exchange.outbound_case(written) or exchange.inbound_case(written):
            return None
        return exchange.rows.get(exchange.held_id(written) or "")

    def _held(self, written: str) -> str:
        if held := self._exchange.held_id(written):
            return held
        raise LookupError(f"the pack does not hold {written}")

    def _pairs_without_notes(self, case: str) -> dict[str, str]:
        pairing = pair(record_of(self._exchange, self._exchange.cases.only([case]), ()))
        return {made.row.id: made.counterpart.id for made in pairing.ack_pairs + pairing.log_pairs}


def _preferring(rows: list[T], test: Callable[[T], bool]) -> list[T]:
    return [row for row in rows if test(row)] or rows


def _some(rows: list[T], what: str) -> list[T]:
    if not rows:
        raise LookupError(f"the pack holds no {what}")
    return rows


def _add_if_one(candidates: Sequence[Effect], result: Grounded) -> None:
    (result.effects if len(candidates) == 1 else result.could_mean).extend(candidates)
