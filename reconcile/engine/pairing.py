"""Pairs transmissions with acknowledgements (R-1 to R-3, E-4), and receipts with log rows (R-4)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from reconcile.engine import resends, unversioned
from reconcile.engine.queues import Queues, qualifies
from reconcile.engine.record import Record
from reconcile.engine.records import FOLLOW_UP, Acknowledgement, CaseRow, LogRow, Row, version_of
from reconcile.engine.results import Pair

MERGED = "R-5"


@dataclass(slots=True)
class Pairing:
    ack_pairs: list[Pair] = field(default_factory=list)
    log_pairs: list[Pair] = field(default_factory=list)
    strays: list[Acknowledgement | LogRow] = field(default_factory=list)  # qualify for nothing
    rejections: dict[str, Acknowledgement] = field(default_factory=dict)  # by transmission id
    replaced: set[str] = field(default_factory=set)
    resends: dict[str, date] = field(default_factory=dict)  # the DAY 0 that each is timed from
    guesses: list[unversioned.Guess] = field(default_factory=list)


def pair(record: Record) -> Pairing:
    pairing = Pairing()
    cases = record.cases
    if record.exchange.knows_resends:
        for case in cases.transmissions.keys() | cases.acknowledgements.keys():
            _pair_with_resends(record, case, pairing)
    else:
        for case, acks in cases.acknowledgements.items():
            _pair_one_to_one(record, cases.transmissions.get(case, ()), acks, pairing)
    for case, log_rows in cases.log_rows.items():
        _pair_log_rows(record, cases.receipts.get(case, ()), log_rows, pairing)
    if record.merges:
        _pair_merges(record, pairing)
    return pairing


def _pair_one_to_one(
    record: Record, sent: Sequence[CaseRow], acks: Sequence[Acknowledgement], pairing: Pairing
) -> None:
    """R-3: by date, each acceptance takes the earliest free transmission that it qualifies for."""
    products = record.exchange.products
    if len(sent) == 1:
        for ack in acks:
            if ack.accepted and qualifies(ack, sent[0], products):
                pairing.ack_pairs.append(_ack_pair(record, sent[0], ack))
                return
    elif sent:
        queues = Queues(sent, products)
        for ack in acks:
            if ack.accepted and (row := queues.take_earliest_free(ack)):
                pairing.ack_pairs.append(_ack_pair(record, row, ack))


def _pair_with_resends(record: Record, case: str, pairing: Pairing) -> None:
    """E-4."""
    products = record.exchange.products
    sent = record.cases.transmissions.get(case, [])
    acks = record.cases.acknowledgements.get(case, [])
    replacements: list[tuple[CaseRow, CaseRow]] = []
    if not sent:
        pairing.strays += acks
        return
    if len(sent) == len(acks) == 1 and acks[0].accepted and qualifies(acks[0], sent[0], products):
        pairing.ack_pairs.append(_ack_pair(record, sent[0], acks[0]))
        return
    heard: list[Row] = [*acks, *record.cases.partner_received.get(case, ())]
    by_date = _needs_more_than_versions(record, sent, heard)
    if by_date:
        listed = record.cases.partner_received.get(case, [])
        heard = [*_with_versions(record, sent, acks), *_with_versions(record, sent, listed)]
    if len(sent) > 1 and record.terms:
        replacements += resends.replaced_unanswered(sent, heard, record.terms, products)
        pairing.replaced.update(row.id for row, _ in replacements)
    standing = [row for row in sent if row.id not in pairing.replaced] if replacements else sent

    if by_date:
        answers, strays = _answers_by_date(record, sent, acks, pairing)
        placed = {each.id for each in heard}
        pairing.strays += [ack for ack in strays if ack.id not in placed]
    else:
        answers, strays = resends.final_answers(standing, acks, products)
        if strays and replacements:
            every_copy = Queues(sent, products)
            strays = [ack for ack in strays if not every_copy.earliest(ack)]
        pairing.strays += strays
    for row in sent:
        if (ack := answers.get(row.id)) and ack.accepted:
            pairing.ack_pairs.append(_ack_pair(record, row, ack))
        elif ack:
            pairing.rejections[row.id] = ack

    if len(sent) > 1:
        replacements += resends.replaced_after_rejection(sent, answers)
        pairing.replaced.update(row.id for row, _ in replacements)
        pairing.resends.update(resends.earliest_day0s(replacements))


def _needs_more_than_versions(
    record: Record, rows: Sequence[CaseRow], counterparts: Sequence[Row]
) -> bool:
    return record.exchange.is_revised and (
        unversioned.needs_dates_or_ids(rows, counterparts)
        or any(each.id in record.assigned for each in counterparts)
    )


def _with_versions(record: Record, sent: Sequence[CaseRow], heard: Sequence[Row]) -> list[Row]:
    """Each answer under the version that it is for, before any copy counts as replaced."""
    last_day, products = record.last_day_to_answer, record.exchange.products
    matches = unversioned.match(sent, heard, last_day, products, (), record.assigned)
    return [replace(m.counterpart, version=version_of(m.row)) for m in matches if m.row]


def _answers_by_date(
    record: Record, sent: Sequence[CaseRow], acks: Sequence[Acknowledgement], pairing: Pairing
) -> tuple[dict[str, Acknowledgement], list[Acknowledgement]]:
    """Step 2 of E-4, under E-11."""
    answers: dict[str, Acknowledgement] = {}
    strays = []
    last_day, products = record.last_day_to_answer, record.exchange.products
    for found in unversioned.match(
        sent, acks, last_day, products, pairing.replaced, record.assigned
    ):
        ack, row = found.counterpart, found.row
        if row is None:
            strays.append(ack)
        elif row.id not in answers or answers[row.id].accepted != ack.accepted:
            answers[row.id] = ack
            if found.is_guess:
                pairing.guesses.append(unversioned.Guess(ack, row))
    return answers, strays


def _rule(record: Record, row: CaseRow, counterpart: Row, usual: str) -> str:
    is_usual = row.version == counterpart.version != FOLLOW_UP and not (
        row.message_id and row.message_id == counterpart.message_id
    )
    return usual if is_usual or not record.exchange.is_revised else unversioned.RULE


def _ack_pair(record: Record, row: CaseRow, ack: Acknowledgement) -> Pair:
    exchange = record.exchange
    slip = exchange.slips.get(ack.id)
    if case := record.repointed.get(ack.id):
        return Pair(row, ack, "E-3" if case == slip and exchange.asks_when_in_doubt else "R-5")
    return Pair(row, ack, "R-2" if slip else _rule(record, row, ack, "R-1"))


def _pair_log_rows(
    record: Record, received: Sequence[CaseRow], log_rows: Sequence[LogRow], pairing: Pairing
) -> None:
    """R-4: by date, each row takes the earliest receipt without one, or else the earliest."""
    products = record.exchange.products
    if _needs_more_than_versions(record, received, log_rows):
        last_day = record.last_day_to_log
        for found in unversioned.match(received, log_rows, last_day, products, (), record.assigned):
            if found.row is None:
                pairing.strays.append(found.counterpart)
                continue
            rule = _rule(record, found.row, found.counterpart, "R-4")
            pairing.log_pairs.append(Pair(found.row, found.counterpart, rule))
            if found.is_guess:
                pairing.guesses.append(unversioned.Guess(found.counterpart, found.row))
        return
    queues = Queues(received, products) if len(received) > 1 else None
    for log_row in log_rows:
        if queues:
            receipt = queues.take_earliest_free(log_row) or queues.earliest(log_row)
        else:
            fits = received and qualifies(log_row, received[0], products)
            receipt = received[0] if fits else None
        if receipt:
            pairing.log_pairs.append(Pair(receipt, log_row, "R-4"))
        else:
            pairing.strays.append(log_row)


def _pair_merges(record: Record, pairing: Pairing) -> None:
    """R-5: a merged receipt pairs with its log row, whatever the version or date."""
    made = {(pair.row.id, pair.counterpart.id) for pair in pairing.log_pairs}
    merged_into = set()
    for merge in record.merges:
        receipt = record.exchange.rows[merge.receipt]
        is_new = (merge.receipt, merge.log) not in made
        if is_new and merge.receipt not in record.void and isinstance(receipt, CaseRow):
            pairing.log_pairs.append(Pair(receipt, record.exchange.rows[merge.log], MERGED))
            merged_into.add(merge.log)
    pairing.strays = [row for row in pairing.strays if row.id not in merged_into]
