"""From what a reader made of a note's wording to a reading of the pack's ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from reconcile.engine.effects import Certainty, Effect, NoteReading
from reconcile.engine.mentions import IdKind
from reconcile.readers.language import ENGLISH, says
from reconcile.readers.roles import OUTBOUND, Role, roles_in
from reconcile.readers.slots import MaskedNote, Slot

# Losing one of these can turn a clean cycle into a broken one.
_RELIED_ON = (IdKind.ACKNOWLEDGEMENT, IdKind.AMENDMENT)


@dataclass(frozen=True, slots=True)
class Impression:
    effects: tuple[Effect, ...]
    confidence: float
    sure: bool
    unnamed: bool = False  # it seems to record an effect on something that has no id in it
    foreign: bool = False
    known: str = "ordinary English"  # what a foreign note is not in


def grounded(note_id: str, slots: Sequence[Slot], impression: Impression) -> NoteReading:
    strangers = {slot.id: slot for slot in slots if not slot.held}
    effects = tuple(
        effect for effect in impression.effects if not roles_in([effect]).keys() & strangers.keys()
    )
    lost = {name: role for name, role in roles_in(impression.effects).items() if name in strangers}
    certainty = Certainty.SURE if impression.sure else Certainty.UNSURE
    confidence, warning = impression.confidence, ""
    if impression.foreign:
        names_an_id = any(slot.held and slot.kind is not IdKind.VERSION for slot in slots)
        certainty = Certainty.UNSURE if names_an_id else Certainty.UNGROUNDED
        confidence, warning = min(confidence, 0.5), f"it does not seem to be in {impression.known}"
    elif lost:
        warning = f"its effect was dropped: the pack does not hold {', '.join(lost)}"
        if any(_may_hide_a_finding(strangers[name], role) for name, role in lost.items()):
            certainty = Certainty.UNGROUNDED
    elif impression.unnamed:
        certainty = Certainty.UNGROUNDED
        warning = "it seems to record a change, but does not give the id of what changed"
    return NoteReading(note_id, effects, round(confidence, 4), certainty, warning)


def _may_hide_a_finding(stranger: Slot, role: Role) -> bool:
    """The id may be a slip for one that the pack holds."""
    return stranger.kind in _RELIED_ON or role in (Role.ACK_OUT, Role.MOVED, Role.MOVED_TO)


def speaks_of_an_unnamed_ack(note: MaskedNote, language: str = ENGLISH) -> bool:
    """Whether it may name an acknowledgement only through a case or transmission."""
    return any(slot.kind in OUTBOUND for slot in note.slots) and bool(
        not any(slot.kind is IdKind.ACKNOWLEDGEMENT for slot in note.slots)
        and says("acknowledgement", note.wording, language)
    )
