"""The record: the rows that count once the notes' effects have been applied (R-5)."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from reconcile.engine.cases import Cases, by_case, in_order
from reconcile.engine.effects import AmendmentOut, Assign, Effect, Merge, Repoint, Restore, Void
from reconcile.engine.exchange import Exchange
from reconcile.engine.records import Acknowledgement
from reconcile.engine.terms_in_force import TermsInForce


@dataclass(frozen=True, slots=True)
class Record:
    exchange: Exchange
    cases: Cases
    terms: TermsInForce | None
    void: frozenset[str]
    amendments_out: frozenset[str]
    repointed: dict[str, str]
    merges: tuple[Merge, ...]
    assigned: dict[str, str] = field(default_factory=dict)  # the report, by its counterpart's id

    def last_day_to_answer(self, sent: date) -> date:
        return self.terms.listing_deadline(sent).date if self.terms else sent

    def last_day_to_log(self, received: date) -> date:
        return self.terms.logging_deadline(received).date if self.terms else received


def record_of(exchange: Exchange, cases: Cases, effects: Iterable[Effect]) -> Record:
    """Applies effects that `grounding` has tied to rows, oldest first."""
    out: set[str] = set()
    repointed: dict[str, str] = {}
    merges: dict[Merge, None] = {}
    assigned: dict[str, str] = {}
    for effect in effects:
        match effect:
            case Void(rows):
                out.update(rows)
            case AmendmentOut(amendment):
                out.add(amendment)
            case Restore(rows):
                out.difference_update(rows)
            case Repoint(ack, case):
                repointed[ack] = case
            case Merge():
                merges[effect] = None
            case Assign(counterpart, report):
                assigned[counterpart] = report

    amendments_out = frozenset(id_ for id_ in out if id_ in exchange.amendments)
    void = frozenset(out - amendments_out)
    if leaving := void.union(repointed):
        cases = cases.without(leaving, {exchange.case_of[row_id] for row_id in leaving})
        arriving = by_case(
            (case, row)
            for ack_id, case in repointed.items()
            if ack_id not in void and isinstance(row := exchange.rows[ack_id], Acknowledgement)
        )
        for case, acks in arriving.items():
            acks += cases.acknowledgements.get(case, ())
            cases.acknowledgements[case] = sorted(acks, key=in_order)
    terms = exchange.terms_without(amendments_out)
    return Record(exchange, cases, terms, void, amendments_out, repointed, tuple(merges), assigned)
