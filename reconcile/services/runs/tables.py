"""Lays an answer out as the rows of a run's tables, ready for `bulk.insert_many`."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import asdict
from typing import Any

from agreements.contract.procedures import Block
from reconcile.engine.cases import in_order
from reconcile.engine.effects import Effect, effect_to_json
from reconcile.engine.records import ID_PREFIXES, Acknowledgement, CaseRow, Row
from reconcile.engine.references import search_key
from reconcile.engine.results import Answer, Kind
from reconcile.engine.run_input import RunInput
from reconcile.models import RunRow
from reconcile.models.rows import PRODUCT_SEPARATOR
from reconcile.services.carry_over.carrying import Carried
from reconcile.services.carry_over.handover import Handover, answering_nothing
from reconcile.services.carry_over.identity import case_of

State = RunRow.State
Values = dict[str, Any]


def row_table(carried: Carried, answer: Answer, handover: Handover) -> list[Values]:
    pack = carried.pack
    pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    answers: dict[str, Row] = {}
    not_answers = answering_nothing(pack)
    for row, other, rule in (*answer.ack_pairs, *answer.log_pairs, *answer.listing_pairs):
        pairs[row.id].append((other.id, rule))
        pairs[other.id].append((row.id, rule))
        answers.setdefault(other.id, row)
        if other.id not in not_answers:
            answers.setdefault(row.id, other)
    kinds: dict[str, list[str]] = defaultdict(list)
    for finding in answer.findings:
        kinds[finding.row.id].append(finding.kind)
    states = _states(carried, answer, answers)

    table = []
    for block in ID_PREFIXES:
        for each in sorted(pack.rows_of(block), key=in_order):
            values = _columns(block, each)
            values["identity"] = carried.identities[each.id]
            values["state"] = states.get(each.id, State.NO_PAIR).value
            values["kinds"] = " ".join(kinds.get(each.id, ()))
            values["pairs"] = pairs.get(each.id)
            if counterpart := answers.get(each.id):
                values["counterpart"], values["counterpart_date"] = counterpart.id, counterpart.date
            values["carried"] = each.id in carried.brought_in
            values["open"] = each.id in handover.open_rows
            values["handover"] = handover.rows.get(each.id)
            table.append(values)
    return table


def note_table(run_input: RunInput, answer: Answer, handover: Handover) -> Iterator[Values]:
    readings = {reading.note: reading for reading in run_input.readings}
    for outcome in answer.notes:
        note = outcome.note
        read = readings.get(note.id, outcome)
        yield {
            "key": note.id,
            "date": note.date,
            "author": note.author,
            "text": note.text,
            "source": note.source,
            "mentions": [asdict(mention) for mention in outcome.mentions],
            "reading": _stored(read.effects),
            "confidence": read.confidence,
            "certainty": read.certainty.value,
            "effects": _stored(outcome.effects),
            "applied": _stored(outcome.applied),
            "decided": outcome.decided,
            "after_as_at": outcome.after_as_at,
            "handed_on": note.id in handover.notes,
        }


def review_table(answer: Answer) -> Iterator[Values]:
    for entry in answer.review:
        choices = [
            asdict(choice) | {"effects": _stored(choice.effects)} for choice in entry.choices
        ]
        yield asdict(entry) | {"choices": choices}


def counts(rows: list[Values], answer: Answer, unseen: Container[str] = ()) -> Values:
    """What a page needs for its tabs and filters, so that it never counts rows itself."""
    states: dict[str, Counter[str]] = {block: Counter() for block in ID_PREFIXES}
    for row in rows:
        states[row["block"]][row["state"]] += 1
    return {
        "rows": len(rows),
        "carried": sum(row["carried"] for row in rows),
        "first_seen": Counter(row["date"].isoformat() for row in rows if row["row_id"] in unseen),
        "blocks": {block: by_state.total() for block, by_state in states.items()},
        "unsent": sum(bool(row.get("unsent")) for row in rows),
        "states": states,
        "findings": len(answer.findings),
        "kinds": Counter(finding.kind.value for finding in answer.findings),
        "pairs": len(answer.ack_pairs) + len(answer.log_pairs),
        "pending": len(answer.pending),
        "unpaired": len(answer.unpaired),
        "notes": len(answer.notes),
        "review": len(answer.review),
        "warnings": len(answer.warnings),
    }


def _states(carried: Carried, answer: Answer, answers: dict[str, Row]) -> dict[str, State]:
    pack = carried.pack
    weakest_first = {
        State.REJECTED: [ack.id for ack in pack.acknowledgements if not ack.accepted],
        State.UNPAIRED: answer.unpaired,
        State.NEXT_CYCLE: answer.open_rows,
        State.PENDING: answer.pending,
        State.PAIRED: answers.keys() - set(answer.pending),
        State.MISSING: [each.row.id for each in answer.findings if each.kind is Kind.MISSING],
        State.REPLACED: answer.replaced,
        State.VOID: answer.void,
        State.AFTER_AS_AT: [row.id for row in pack.rows() if row.date > pack.as_at],
    }
    return {row_id: state for state, ids in weakest_first.items() for row_id in ids}


def _columns(block: Block, row: Row) -> Values:
    values = {
        "block": block.value,
        "row_id": row.id,
        "case": case_of(row),
        "case_key": search_key(case_of(row)),
        "version": row.version,
        "date": row.date,
        "worldwide_id": row.worldwide_id,
        "worldwide_key": row.worldwide_id and search_key(row.worldwide_id),
        "source": row.source,
        "message_id": row.message_id,
    }
    if isinstance(row, CaseRow):
        return values | {
            "products": PRODUCT_SEPARATOR.join(row.products),
            "seriousness": "" if "seriousness" in row.lacks else row.seriousness.value,
            "day0": None if "day0" in row.lacks else row.day0,
            "format": row.format,
            "country": row.country,
            "unsent": str(row.unsent or ""),
            "report_kind": str(row.report_kind),
            "other_case": row.other_case,
            "lacks": " ".join(row.lacks),
            "fatal_unknown": row.fatal_unknown,
        }
    if isinstance(row, Acknowledgement):
        return values | {"products": PRODUCT_SEPARATOR.join(row.products), "accepted": row.accepted}
    return values | {"local_case": row.local_case}


def _stored(effects: tuple[Effect, ...]) -> list[Values]:
    return [effect_to_json(effect) for effect in effects]
