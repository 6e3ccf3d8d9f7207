"""Decisions as a run states them: in its own row ids, and with whether each holds there."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.text import Truncator

from agreements.contract.procedures import Block
from cxr_site.desk.wording import day
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.effects import Effect
from reconcile.engine.row_review import row_key
from reconcile.models import Decision, Run, RunRow
from reconcile.services.review.binding import LAPSED, NOT_ASKED, PRODUCT, ROW_GONE, SAME_CASE
from reconcile.services.review.named_rows import effect_in, text_in

_NOTE_CHARACTERS = 120
_NOUNS = {
    Block.OUTBOUND: "Transmission",
    Block.ACKS: "Acknowledgement",
    Block.INBOUND: "Receipt",
    Block.LOG: "Log row",
    Block.PARTNER_SENT: "The partner's sending",
    Block.PARTNER_RECEIVED: "The partner's receipt",
    Block.ELIGIBLE: "Our record",
}


@dataclass(frozen=True, slots=True)
class Stated:
    """A row that the run lacks is named by its case, since its id may be another row's there."""

    decision: Decision
    key: str
    subject: str
    label: str
    effects: tuple[Effect, ...]
    about: str  # the subject in words
    lapsed: str  # why it does not hold in this run


def row_in_words(row: RunRow) -> str:
    version = row.version if row.version.startswith("FU") else row.version.capitalize()
    return f"{_NOUNS[Block(row.block)]} of {f'{row.case} {version}'.strip()}, {day(row.date)}"


def decisions_before(run: Run) -> QuerySet[Decision]:
    """Those of its cycle that stood when it ran, and those of earlier cycles that it relied on."""
    if run.decided:
        met = Decision.objects.filter(AnyOf("pk", map(int, run.decided["decisions"])))
    else:
        met = Decision.objects.filter(cycle=run.cycle_id, decided_at__lt=run.started_at)
        met = met.exclude(replaced_by__decided_at__lt=run.started_at)
    return met.order_by("pk")


def decisions_of(run: Run) -> list[Stated]:
    return as_stated_by(run, decisions_before(run).select_related("note"))


def as_stated_by(run: Run, decisions: Iterable[Decision]) -> list[Stated]:
    decisions = list(decisions)
    rows = _rows(run, {identity for each in decisions for identity in each.rows.values()})
    lacking: dict[int, set[str]] = defaultdict(set)
    for each in decisions:
        lacking[each.run_id].update(set(each.rows.values()) - rows.keys())
    gone: dict[str, RunRow] = {}
    for seen in Run.objects.filter(AnyOf("pk", (pk for pk, ids in lacking.items() if ids))):
        gone |= _rows(seen, lacking[seen.pk])
    notes = {written: key for key, written in run.written_as.items()}
    texts = dict(run.notes.filter(AnyOf("key", notes.values())).values_list("key", "text"))
    asked = set() if run.decided else set(run.review.values_list("key", flat=True))

    def stated(decision: Decision) -> Stated:
        ids = {
            old: rows[identity].row_id if identity in rows else _gone(gone[identity])
            for old, identity in decision.rows.items()
        }
        key, subject = notes.get(decision.key, decision.key), decision.subject
        about = f"The product {subject}" if decision.kind == PRODUCT else f"The {subject}"
        if note := decision.note:
            subject, text = key, Truncator(texts.get(key, note.text)).chars(_NOTE_CHARACTERS)
            about = f"Note of {day(note.date)}: {text}"
        elif identity := decision.rows.get(subject):
            subject, about = ids[subject], row_in_words(rows.get(identity) or gone[identity])
            if identity in rows and decision.kind not in (LAPSED, SAME_CASE):
                key = row_key(decision.kind, rows[identity].as_engine())
        if run.decided:
            lapsed = run.why_lapsed(decision.pk)
        elif any(identity not in rows for identity in decision.rows.values()):
            lapsed = ROW_GONE
        else:
            was_met = run.started_at and decision.decided_at < run.started_at
            lapsed = NOT_ASKED if was_met and key in asked else ""
        effects = tuple(effect_in(ids, effect) for effect in decision.engine_effects)
        return Stated(decision, key, subject, text_in(ids, decision.label), effects, about, lapsed)

    return list(map(stated, decisions))


def _rows(run: Run, identities: set[str]) -> dict[str, RunRow]:
    rows = run.rows.filter(AnyOf("identity", identities)) if identities else ()
    return {row.identity: row for row in rows}


def _gone(row: RunRow) -> str:
    words = row_in_words(row)
    return f"[{words[0].lower()}{words[1:]}]"
