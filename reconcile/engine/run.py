"""The engine's two ways in. Each is a pure function of its arguments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from agreements.contract.procedures import OPTIONAL_BLOCKS
from reconcile.engine.cases import rows_in
from reconcile.engine.effects import AmendmentOut, Effect, Void
from reconcile.engine.exchange import Exchange
from reconcile.engine.grounding import Grounder
from reconcile.engine.note_review import NoteReview
from reconcile.engine.notes import ReadNote, read_notes
from reconcile.engine.outcome import Outcome
from reconcile.engine.pairing import MERGED, Pairing, pair
from reconcile.engine.plain_names import with_plain_names
from reconcile.engine.queues import qualifies
from reconcile.engine.record import Record, record_of
from reconcile.engine.records import Acknowledgement, CaseRow, LogRow, Row, Seriousness
from reconcile.engine.results import Answer, OnTime, Pair, Readings
from reconcile.engine.row_review import (
    cycle_entries,
    is_about_a_held_row,
    product_entries,
    row_entries,
)
from reconcile.engine.row_warnings import not_checked, row_warnings
from reconcile.engine.run_input import RunInput
from reconcile.engine.station import assess
from reconcile.engine.trials import Applied, Trials
from reconcile.engine.verdict import Verdicts

_id = attrgetter("id")


def answer(run_input: RunInput) -> Answer:
    exchange = Exchange(run_input)
    grounder = Grounder(exchange)
    notes = read_notes(exchange, grounder)
    applied = list(_applied(exchange, grounder, notes))
    record = record_of(exchange, exchange.cases, (each.effect for each in applied))
    return _conclude(record, pair(record), notes, grounder, Trials(exchange, applied))


def answer_from_readings(run_input: RunInput, readings: Readings) -> Answer:
    """The station alone, on four readings from elsewhere. The pack's notes play no part.

    Pairs and void ids that the pack does not hold, amendments that it does not print, and pairs
    that name a void row are dropped.
    """
    exchange = Exchange(run_input)
    grounder = Grounder(exchange)
    effects: list[Effect] = [Void(readings.void)]
    in_force = set(map(exchange.held_id, readings.amendments))
    effects += [AmendmentOut(id_) for id_ in exchange.amendments if id_ not in in_force]
    applied = [Applied("readings", e, settled=True) for e in grounder.ground(effects).effects]
    record = record_of(exchange, exchange.cases, (each.effect for each in applied))
    pairing = replace(
        pair(record),
        ack_pairs=_held_pairs(
            record, readings.ack_pairs, exchange.is_transmission, Acknowledgement
        ),
        log_pairs=_held_pairs(record, readings.log_pairs, exchange.is_receipt, LogRow),
    )
    return _conclude(record, pairing, [], grounder, Trials(exchange, applied))


def _applied(
    exchange: Exchange, grounder: Grounder, notes: Sequence[ReadNote]
) -> Iterator[Applied]:
    for settled in exchange.input.settled_effects:
        for effect in grounder.ground([settled]).effects:
            yield Applied("an earlier cycle", effect, settled=True)
    for note in notes:
        for effect in note.outcome.applied:
            yield Applied(note.id, effect, note.outcome.decided)
    for decision in {each.key: each for each in exchange.input.decisions}.values():
        if is_about_a_held_row(decision, exchange):
            for effect in grounder.ground(decision.effects).effects:
                yield Applied(decision.key, effect, settled=True)


def _held_pairs(
    record: Record, written: Iterable[str], is_ours: Callable[[Row], bool], kind: type[Row]
) -> list[Pair]:
    exchange = record.exchange
    pairs = {}
    for text in written:
        ids = [exchange.held_id(side.strip()) or "" for side in text.partition("=")[::2]]
        row, counterpart = map(exchange.rows.get, ids)
        if not (isinstance(row, CaseRow) and is_ours(row) and isinstance(counterpart, kind)):
            continue
        if record.void.isdisjoint(ids):
            same_case = exchange.case_of[row.id] == exchange.case_of[counterpart.id]
            by_columns = same_case and qualifies(counterpart, row, exchange.products)
            rule = ("R-4" if kind is LogRow else "R-1") if by_columns else MERGED
            pairs[row.id, counterpart.id] = Pair(row, counterpart, rule)
    return list(pairs.values())


def _conclude(
    record: Record, pairing: Pairing, notes: Sequence[ReadNote], grounder: Grounder, trials: Trials
) -> Answer:
    exchange = record.exchange
    run_input, pack = exchange.input, exchange.pack
    outcome = assess(record, pairing)
    findings = sorted(outcome.findings, key=_id)
    verdicts = Verdicts(exchange, findings)
    note_review = NoteReview(exchange, notes, grounder, trials, verdicts)
    decided = {decision.key for decision in run_input.decisions}
    other_entries = [
        *cycle_entries(exchange, verdicts),
        *product_entries(record, verdicts),
        *row_entries(record, outcome.doubts, trials, verdicts),
    ]
    unchecked = tuple(not_checked(record))
    result = Answer(
        pack=pack.id,
        partner=pack.partner,
        procedure=pack.procedure,
        revision=exchange.rulebook.revision,
        reader=run_input.reader,
        reader_digest=run_input.reader_digest,
        ack_pairs=tuple(sorted(pairing.ack_pairs, key=_id)),
        log_pairs=tuple(sorted(pairing.log_pairs, key=_id)),
        listing_pairs=tuple(sorted(outcome.listing_pairs, key=_id)),
        void=tuple(sorted(record.void)),
        amendments=tuple(sorted(exchange.amendments.keys() - record.amendments_out)),
        findings=tuple(findings),
        exceptions=verdicts.exceptions,
        verdict=verdicts.verdict,
        why=verdicts.why(len(pairing.ack_pairs) + len(pairing.log_pairs), len(outcome.pending)),
        confidence=round(note_review.confidence, 4),
        pending=tuple(sorted(outcome.pending)),
        unpaired=_unpaired(record, pairing),
        replaced=tuple(sorted([*pairing.replaced, *outcome.sent_again])),
        review=(*note_review.entries, *(e for e in other_entries if e.key not in decided)),
        notes=tuple(note.outcome for note in notes),
        warnings=(
            *run_input.warnings,
            *unchecked,
            *sorted([*exchange.warnings, *row_warnings(record, pairing, outcome)]),
            *(warning for note in notes for warning in note.warnings),
        ),
        checked=tuple(str(block) for block in OPTIONAL_BLOCKS if block in pack.given),
        on_time=tuple(_on_time(outcome)),
        logged_on_time=tuple(_logged_on_time(outcome)),
        not_checked=unchecked,
        open_rows=tuple(sorted(outcome.open_rows)),
        unlisted=tuple(sorted(outcome.unlisted)),
    )
    if run_input.revision == 1:
        return result
    # Rows dated after AS AT are named in warnings, though they take no part.
    rows = {row.id: row for row in pack.rows()} if exchange.warnings else exchange.rows
    return with_plain_names(result, rows)


def _unpaired(record: Record, pairing: Pairing) -> tuple[str, ...]:
    ids = {ack.id for ack in rows_in(record.cases.acknowledgements) if ack.accepted}
    ids.update(row.id for row in rows_in(record.cases.log_rows))
    ids.difference_update(made.counterpart.id for made in pairing.ack_pairs + pairing.log_pairs)
    return tuple(sorted(ids))


def _on_time(outcome: Outcome) -> Iterator[OnTime]:
    for direction, inbound in (("outbound", False), ("inbound", True)):
        for tier in Seriousness:
            on_time, late = (outcome.timed[inbound, tier, in_time] for in_time in (True, False))
            if on_time or late:
                yield OnTime(direction, tier, on_time, on_time + late)


def _logged_on_time(outcome: Outcome) -> Iterator[OnTime]:
    for tier in Seriousness:
        on_time, late = outcome.logged[tier, True], outcome.logged[tier, False]
        if on_time or late:
            yield OnTime("logging", tier, on_time, on_time + late)
