"""What a hosted model is asked about a note, and the reading that its answer amounts to."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cxr_site.hosted.calls import Question
from reconcile.engine.effects import (
    AmendmentOut,
    Certainty,
    Effect,
    Merge,
    NoteReading,
    Repoint,
    Void,
    VoidAcknowledgement,
    VoidCase,
)
from reconcile.engine.mentions import IdKind
from reconcile.readers.grounding import Impression, grounded
from reconcile.readers.hosted.masking import MaskedNote
from reconcile.readers.slots import Slot

PROMPT = Path(__file__).with_name("note_prompt.txt").read_text(encoding="utf-8")
SURE_FROM = 90  # per cent, as the model states it

_OUTBOUND = (IdKind.CASE, IdKind.TRANSMISSION)
_CASES = (IdKind.CASE, IdKind.PARTNER_CASE)
_ROWS = (IdKind.TRANSMISSION, IdKind.ACKNOWLEDGEMENT, IdKind.RECEIPT, IdKind.LISTING_ROW)
# The kinds of id that each effect takes as its subject, and as its target.
_TAKES: dict[str, tuple[tuple[IdKind, ...], tuple[IdKind, ...]]] = {
    "void": ((*_ROWS, *_CASES), ()),
    "void_acknowledgement": ((IdKind.ACKNOWLEDGEMENT, *_OUTBOUND), ()),
    "repoint": ((IdKind.ACKNOWLEDGEMENT, *_OUTBOUND), _OUTBOUND),
    # A case that we pass on has one number as our case and as a local case.
    "merge": (
        (IdKind.RECEIPT, IdKind.PARTNER_CASE),
        (IdKind.LOG_ROW, IdKind.LOCAL_CASE, IdKind.CASE),
    ),
    "amendment_out": ((IdKind.AMENDMENT,), ()),
}


def closed_object(**properties: dict[str, Any]) -> dict[str, Any]:
    """The only kind of object that both providers will enforce."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _optional(kind: str) -> dict[str, Any]:
    return {"anyOf": [{"type": kind}, {"type": "null"}]}


SCHEMA = closed_object(
    effects={
        "type": "array",
        "items": closed_object(
            effect={"type": "string", "enum": list(_TAKES)},
            subject=_optional("integer"),
            target=_optional("integer"),
            version=_optional("string"),
        ),
    },
    confidence={"type": "integer", "enum": [50, 70, 90, 99]},
)


def question_about(note: MaskedNote) -> Question:
    labels = len(note.labelled)
    return Question(
        name="note_effects",
        prefix=PROMPT,
        text=f"Note: {note.text}",
        schema=SCHEMA,
        max_tokens=2_000 + 50 * labels,
        max_characters=400 + 200 * labels,
        usual_tokens=40,
    )


def reading_from(answer: dict[str, Any], note: MaskedNote, note_id: str) -> NoteReading:
    """`answer` fits the schema, but may still name what the note does not."""
    stated = [_effect(each, note) for each in answer["effects"]]
    effects = tuple(dict.fromkeys(effect for effect in stated if effect))
    confidence = 0 if None in stated else answer["confidence"]
    impression = Impression(effects, confidence / 100, confidence >= SURE_FROM, None in stated)
    slots = [Slot(mention.kind, mention.id, mention.held) for mention in note.labelled.values()]
    reading = grounded(note_id, slots, impression)
    return replace(reading, certainty=Certainty.UNGROUNDED) if None in stated else reading


def _effect(stated: dict[str, Any], note: MaskedNote) -> Effect | None:
    subjects, targets = _TAKES[stated["effect"]]
    subject, target = note.labelled.get(stated["subject"]), note.labelled.get(stated["target"])
    if subject is None or subject.kind not in subjects:
        return None
    version = (stated["version"] or "").upper() if subject.kind in _CASES else ""
    if version and version not in note.versions:
        return None
    if targets:
        if target is None or target.kind not in targets or target == subject:
            return None
        is_a_merge = stated["effect"] == "merge"
        return (
            Merge(subject.id, target.id, version) if is_a_merge else Repoint(subject.id, target.id)
        )
    if subject.kind is IdKind.AMENDMENT:
        return AmendmentOut(subject.id)
    if stated["effect"] == "void_acknowledgement" and subject.kind in _OUTBOUND:
        return VoidAcknowledgement(subject.id, version)
    return VoidCase(subject.id, version) if subject.kind in _CASES else Void((subject.id,))
