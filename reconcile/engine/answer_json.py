"""The answer as the command line and the API print it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from reconcile.engine.effects import effect_to_json
from reconcile.engine.results import Answer, Choice, Finding, NoteOutcome, OnTime, Pair, ReviewEntry
from reconcile.engine.rulebook import rulebook_named

# Repeating more findings than this under every choice would make the answer grow quadratically.
_MOST_FINDINGS_IN_A_CHOICE = 200


def answer_to_json(answer: Answer) -> dict[str, Any]:
    findings = [finding.id for finding in answer.findings]
    pairs = answer.ack_pairs + answer.log_pairs + answer.listing_pairs
    first_revision = {
        "pack": answer.pack,
        "partner": answer.partner,
        "procedure": answer.procedure,
        "ack_pairs": [pair.id for pair in answer.ack_pairs],
        "log_pairs": [pair.id for pair in answer.log_pairs],
        "void": list(answer.void),
        "amendments": list(answer.amendments),
        "findings": findings,
        "days": {f.id: f.days for f in answer.findings if f.days is not None},
        "exceptions": list(answer.exceptions),
        "verdict": answer.verdict,
        "why": answer.why,
        "confidence": answer.confidence,
        "pending": list(answer.pending),
        "unpaired": list(answer.unpaired),
        "review": [_review_entry(entry, findings) for entry in answer.review],
        "warnings": list(answer.warnings),
        "checked": list(answer.checked),
        "gate": answer.gate,
        "replaced": list(answer.replaced),
        "notes": [_note(outcome) for outcome in answer.notes],
        "on_time": list(map(_rate, answer.on_time)),
        "details": {
            "findings": [_finding(finding) for finding in answer.findings],
            "pairs": [_working(pair) for pair in pairs],
        },
        "reader": answer.reader,
        "reader_digest": answer.reader_digest,
        "rulebook_digest": rulebook_named(answer.procedure, answer.revision).digest,
    }
    if answer.revision == 1:
        return first_revision
    return first_revision | {
        "revision": answer.revision,
        "logged_on_time": list(map(_rate, answer.logged_on_time)),
        "not_checked": list(answer.not_checked),
    }


def _rate(rate: OnTime) -> dict[str, Any]:
    return asdict(rate) | {"tier": str(rate.tier)}


def _working(item: Pair | Finding) -> dict[str, Any]:
    sources = list(item.sources)
    return {"id": item.id, "rule": item.rule, "arithmetic": item.arithmetic, "sources": sources}


def _finding(finding: Finding) -> dict[str, Any]:
    return _working(finding) | {"window_end": finding.deadline and finding.deadline.isoformat()}


def _note(outcome: NoteOutcome) -> dict[str, Any]:
    note = outcome.note
    return {
        "id": note.id,
        "date": note.date.isoformat(),
        # Not its text: a note may name a person or give an order, and an answer never does.
        "source": note.source,
        "effects": [effect_to_json(effect) for effect in outcome.applied],
        "confidence": round(outcome.confidence, 4),
        "certainty": str(outcome.certainty),
        "decided": outcome.decided,
        "after_as_at": outcome.after_as_at,
    }


def _review_entry(entry: ReviewEntry, findings: Sequence[str]) -> dict[str, Any]:
    return {
        "key": entry.key,
        "kind": entry.kind,
        "subject": entry.subject,
        "rule": entry.rule,
        "reason": entry.reason,
        "choices": [_choice(choice, findings) for choice in entry.choices],
    }


def _choice(choice: Choice, findings: Sequence[str]) -> dict[str, Any]:
    is_listed = choice.verdict is not None and len(findings) <= _MOST_FINDINGS_IN_A_CHOICE
    return {
        "label": choice.label,
        "effects": [effect_to_json(effect) for effect in choice.effects],
        "findings": sorted({*findings, *choice.adds} - {*choice.clears}) if is_listed else None,
        "verdict": choice.verdict,
        "adds": list(choice.adds),
        "clears": list(choice.clears),
    }
