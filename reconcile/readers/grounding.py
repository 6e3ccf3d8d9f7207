"""From what a reader made of a note's wording to a reading of the pack's ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from reconcile.engine.effects import Certainty, Effect, NoteReading
from reconcile.engine.mentions import IdKind
from reconcile.readers.language import ENGLISH, says
from reconcile.readers.roles import OUTBOUND, Role, roles_in
from reconcile.readers.slots import PRODUCT, MaskedNote, Slot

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
        # Whatever ids it has, it may also change something that it only describes.
        certainty = Certainty.UNGROUNDED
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


def may_take_out_what_it_describes(note: MaskedNote, language: str) -> bool:
    """Whether it has words for an acknowledgement or amendment and for losing one, but no id."""
    kinds, wording = {slot.kind for slot in note.slots}, note.wording
    taken_out = any(says(name, wording, language) for name in ("out", "disregard"))
    # Beside a case or transmission, a word for an acknowledgement leaves the reader unsure anyway.
    no_exchange = kinds.isdisjoint((IdKind.ACKNOWLEDGEMENT, *OUTBOUND))
    if no_exchange and taken_out and says("acknowledgement", wording, language):
        return True
    added = PRODUCT in wording and says("adding", wording, language)
    return (
        IdKind.AMENDMENT not in kinds
        and (added or says("amendment", wording, language))
        and (taken_out or says("unbinding", wording, language))
    )
