"""E-2: what a run leaves for later cycles.

Later cycles take an effect as settled, and do not review it. So a note that could clear a row
without a person having seen it settles nothing: the row stays open, or the note is handed on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from agreements.contract.number_rules import ANY_COUNTRY, plain_number
from reconcile.engine import run as engine
from reconcile.engine.effects import AmendmentOut, Assign, Effect, Merge, Repoint, Restore, Void
from reconcile.engine.pairing import MERGED
from reconcile.engine.records import Pack, Row
from reconcile.engine.references import search_key
from reconcile.engine.results import Answer, NoteOutcome
from reconcile.engine.rulebook import rulebook_named
from reconcile.engine.run_input import RunInput
from reconcile.services.carry_over.identity import case_of


@dataclass(frozen=True, slots=True)
class Handover:
    settled: Answer  # the answer without the notes that are still in doubt
    open_rows: frozenset[str]
    rows: dict[str, dict[str, Any]]  # `RunRow.handover`, by row id
    notes: frozenset[str]  # that a later cycle must read
    amendments_out: dict[str, bool]


def hand_over(
    run_input: RunInput, answer: Answer, without_notes: Answer, identities: Mapping[str, str]
) -> Handover:
    pack = run_input.pack
    in_review = {entry.subject for entry in answer.review if entry.kind == "note"}
    reach_later = set(_reaching_later_cycles(pack, answer, without_notes)) - in_review
    doubtful = [n for n in answer.notes if n.applied and n.note.id in in_review | reach_later]
    settled = _without(doubtful, run_input) if doubtful else answer

    rows: dict[str, dict[str, Any]] = defaultdict(dict)
    for row_id in {*settled.void, *_acknowledgements_in_doubt(doubtful, pack)}:
        rows[row_id]["void"] = True
    for row_id in {*answer.unlisted, *settled.unlisted, *run_input.unlisted}:
        rows[row_id]["unlisted"] = True
    for repoint in _repoints(run_input, settled):
        rows[repoint.ack] |= {"repointed_to": repoint.case, "linked": [repoint.case]}
    for row, other, _ in (*settled.ack_pairs, *settled.log_pairs, *settled.listing_pairs):
        if row.case != case_of(other):
            rows[row.id].setdefault("linked", []).append(case_of(other))
            rows[other.id].setdefault("linked", []).append(row.case)
    for effect in (
        *run_input.settled_effects,
        *(e for d in run_input.decisions for e in d.effects),
    ):
        if isinstance(effect, Assign) and {effect.counterpart, effect.report} <= identities.keys():
            rows[effect.counterpart]["given_to"] = identities[effect.report]
    for row_id, spellings in _spelt_by_country(pack):
        rows[row_id].setdefault("linked", []).extend(spellings)
    for row, log_row, rule in settled.log_pairs:
        if rule == MERGED:
            rows[row.id].setdefault("merged_into", []).append(identities[log_row.id])

    amendments = pack.terms.amendments if pack.terms else ()
    return Handover(
        settled=settled,
        open_rows=frozenset([*answer.open_rows, *settled.open_rows, *_unjudged(pack, settled)]),
        rows=dict(rows),
        notes=frozenset(reach_later | {n.note.id for n in answer.notes if n.after_as_at}),
        amendments_out={str(each): each.id not in settled.amendments for each in amendments},
    )


def _spelt_by_country(pack: Pack) -> Iterator[tuple[str, list[str]]]:
    """Each row's other numbers. A later cycle cannot guess the country in "??-ACME-"."""
    if not any(rule.text.startswith(ANY_COUNTRY) for rule in pack.number_rules):
        return
    by_number: dict[str, list[Row]] = defaultdict(list)
    for row in pack.rows():
        by_number[search_key(plain_number(case_of(row), pack.number_rules))].append(row)
    for alike in by_number.values():
        if len(spellings := set(map(case_of, alike))) > 1:
            yield from ((row.id, sorted(spellings - {case_of(row)})) for row in alike)


def answering_nothing(pack: Pack) -> set[str]:
    """Rows that pair with ours, but only to say that it was due: the partner's sending, our own
    database, and an attempt that failed."""
    unsent = tuple(row for row in pack.transmissions if row.unsent)
    return {row.id for row in pack.partner_sent + pack.eligible + unsent}


def rows_named_by(effect: Effect) -> tuple[str, ...]:
    """For an effect that has been worked out to rows."""
    match effect:
        case Void(rows) | Restore(rows):
            return rows
        case Repoint(ack, _):
            return (ack,)
        case Merge(one, other) | Assign(one, other):
            return one, other
    return ()


def _reaching_later_cycles(pack: Pack, answer: Answer, without_notes: Answer) -> Iterator[str]:
    """Undecided notes that clear nothing here, and so escape review, but might in a later cycle."""
    undecided = [note for note in answer.notes if note.applied and not note.decided]
    if not undecided:
        return
    at_stake = set(without_notes.open_rows).difference(answer.open_rows)
    at_stake.update(row.id for row in pack.rows() if row.date > pack.cycle_end)
    for note in undecided:
        if any(
            isinstance(effect, AmendmentOut) or at_stake.intersection(rows_named_by(effect))
            for effect in note.applied
        ):
            yield note.note.id


def _without(doubtful: Iterable[NoteOutcome], run_input: RunInput) -> Answer:
    ids = {outcome.note.id for outcome in doubtful}
    notes = tuple(note for note in run_input.pack.notes if note.id not in ids)
    return engine.answer(replace(run_input, pack=replace(run_input.pack, notes=notes)))


def _acknowledgements_in_doubt(doubtful: list[NoteOutcome], pack: Pack) -> set[str]:
    """Until a person decides, they answer for no transmission. A rejection stays a rejection."""
    named = {id_ for note in doubtful for effect in note.applied for id_ in rows_named_by(effect)}

    return {ack.id for ack in pack.acknowledgements if ack.accepted and ack.id in named}


def _repoints(run_input: RunInput, settled: Answer) -> Iterator[Repoint]:
    """In the order in which they apply."""
    notes = {note.id for note in run_input.pack.notes}
    effects = [
        *run_input.settled_effects,
        *(effect for note in settled.notes for effect in note.applied),
        *(e for each in run_input.decisions if each.key not in notes for e in each.effects),
    ]
    yield from (effect for effect in effects if isinstance(effect, Repoint))
    yield from (Repoint(ack.id, row.case) for row, ack, rule in settled.ack_pairs if rule == "R-2")


def _unjudged(pack: Pack, settled: Answer) -> Iterator[str]:
    """Rows that this run could not judge, and that must not be forgotten for that."""
    yield from (row.id for row in pack.rows() if row.date > pack.as_at)
    if not rulebook_named(pack.procedure).has("E-2"):
        answered = {*settled.void, *(p.row.id for p in settled.ack_pairs + settled.log_pairs)}
        for row in pack.transmissions + pack.receipts:
            if not pack.cycle_start <= row.date <= pack.cycle_end and row.id not in answered:
                yield row.id
