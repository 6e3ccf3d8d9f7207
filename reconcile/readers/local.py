"""Reads notes with a small model that runs on this machine."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from cxr_site.text import digest
from reconcile.engine.effects import NoteReading
from reconcile.engine.mentions import HeldIds, IdKind
from reconcile.engine.records import Note
from reconcile.readers.decoding import Decoded, decode, mean
from reconcile.readers.grounding import (
    Impression,
    grounded,
    may_take_out_what_it_describes,
    speaks_of_an_unnamed_ack,
)
from reconcile.readers.language import ENGLISH, LANGUAGES, UNTESTED, is_foreign, says
from reconcile.readers.model_folder import MULTILINGUAL, configured_folder
from reconcile.readers.passages import passages
from reconcile.readers.phrases import phrases
from reconcile.readers.roles import OUTBOUND, Role, roles_in
from reconcile.readers.slots import MaskedNote, mask

if TYPE_CHECKING:
    from reconcile.readers.network import Network
    from reconcile.readers.spelling import Spelling

_KNOWN = " or ".join(", ".join(LANGUAGES.values()).rsplit(", ", 1))
_UNNAMED_ABOVE = 0.4
_SECOND_OPINION_BELOW = 0.99
# How likely a missed acknowledgement may be, for the reader to be sure of no effect, or of one.
_LOST_ACK_IF_NOTHING, _LOST_ACK_IF_SOMETHING = 0.001, 0.02
_EFFECT_PHRASES = ("out", "out_by_denial", "moved", "merged")
_FURTHER_SENTENCE = re.compile(r"[.;:!?]\s")
_WORD = re.compile(r"[^\W\d_]{3,}")


class LocalReader:
    name = "local"

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or configured_folder()

    @property
    def digest(self) -> str:
        english, spelling = self._network(ENGLISH).digest, self._spelling()
        return digest([english, spelling.digest]) if spelling else english

    def read(self, notes: Sequence[Note], ids: HeldIds) -> list[NoteReading]:
        by_language: dict[str, dict[int, Note]] = defaultdict(dict)
        for place, note in enumerate(notes):
            by_language[self.language_of(note.text, ids)][place] = note
        readings: dict[int, NoteReading] = {}
        for language, group in by_language.items():
            readings.update(zip(group, self._read(group.values(), ids, language), strict=True))
        return [readings[place] for place in range(len(notes))]

    def language_of(self, text: str, ids: HeldIds) -> str:
        """One of `LANGUAGES`, or `UNTESTED`."""
        wording = mask(text, ids).wording
        if spelling := self._spelling():
            return spelling.language_of(wording)
        return UNTESTED if _is_unfamiliar(wording, self._network(ENGLISH)) else ENGLISH

    def _read(self, notes: Collection[Note], ids: HeldIds, language: str) -> Iterator[NoteReading]:
        network = self._network(language)
        cut_up = [passages(note.text, ids, network.fits) for note in notes]
        readings = iter(self._decoded([part for parts in cut_up for part in parts], language))
        for note, parts in zip(notes, cut_up, strict=True):
            impression = _impression(parts, list(islice(readings, len(parts))), network, language)
            if self._multilingual:
                impression = replace(impression, known=_KNOWN)
            yield grounded(note.id, [slot for part in parts for slot in part.slots], impression)

    def _decoded(self, parts: list[MaskedNote], language: str) -> list[Decoded]:
        """Where the English network hesitates, the mean of both is more often right."""
        network = self._network(language)
        temperature, scores = network.calibration.temperature, network.scores(parts)
        decoded = [decode(p.slots, s, temperature) for p, s in zip(parts, scores, strict=True)]
        doubtful = [
            place
            for place, part in enumerate(parts)
            if part.slots and decoded[place].probability < _SECOND_OPINION_BELOW
        ]
        if doubtful and language == ENGLISH and self._multilingual:
            other = self._network(MULTILINGUAL)
            doubtful = [place for place in doubtful if other.fits(parts[place])]
            opinions = other.scores([parts[place] for place in doubtful])
            for place, opinion in zip(doubtful, opinions, strict=True):
                decoded[place] = decode(
                    parts[place].slots, mean(scores[place], opinion), temperature
                )
        return decoded

    @cached_property
    def _multilingual(self) -> Path | None:
        """A model folder without it reads English alone."""
        folder = self._folder / MULTILINGUAL
        return folder if folder.exists() else None

    def _network(self, language: str) -> "Network":
        # Imported late, so that a pack without notes does not wait for numpy.
        from reconcile.readers.network import network_in

        return network_in((language != ENGLISH and self._multilingual) or self._folder)

    def _spelling(self) -> "Spelling | None":
        from reconcile.readers.spelling import spelling_in

        return spelling_in(self._multilingual) if self._multilingual else None


def _impression(
    parts: list[MaskedNote], decoded: list[Decoded], network: "Network", language: str
) -> Impression:
    effects = tuple(dict.fromkeys(effect for one in decoded for effect in one.effects))
    confidence = math.prod(one.probability for one in decoded)
    wavers = confidence < network.calibration.sure_above
    if effects and wavers and all(map(_is_only_an_order, parts)):
        effects, confidence = (), 1 - confidence
    doubts = (
        wavers,
        # One passage may take back what another says.
        len(parts) > 1,
        any(one.guessed_link for one in decoded),
        any(map(_may_have_missed_an_ack, parts, decoded, repeat(language))),
    )
    return Impression(
        effects,
        confidence,
        sure=not (any(doubts) and any(part.slots for part in parts)),
        unnamed=any(map(_seems_unnamed, parts, decoded, repeat(language))),
        foreign=language == UNTESTED,
    )


def _seems_unnamed(note: MaskedNote, decoded: Decoded, language: str) -> bool:
    """No review rule catches such a note if the network misses it, so its words count too."""
    return decoded.unnamed > _UNNAMED_ABOVE or (
        not decoded.effects and may_take_out_what_it_describes(note, language)
    )


def _is_only_an_order(note: MaskedNote) -> bool:
    """R-7: one sentence that opens with an order, and has no word for any effect."""
    wording = note.wording
    return bool(
        phrases("order").match(wording)
        and not _FURTHER_SENTENCE.search(wording)
        and not any(phrases(name).search(wording) for name in _EFFECT_PHRASES)
    )


def _may_have_missed_an_ack(note: MaskedNote, decoded: Decoded, language: str) -> bool:
    """The bar is highest here, because this is the misreading that passes a broken cycle."""
    roles = roles_in(decoded.effects)
    by_word = speaks_of_an_unnamed_ack(note, language)
    by_id = any(slot.kind is IdKind.ACKNOWLEDGEMENT for slot in note.slots)
    # Voiding what was sent, in place of its acknowledgement, would leave nothing missing.
    voids_what_was_sent = any(
        slot.kind in OUTBOUND and roles.get(slot.id) in (Role.OUT, Role.VERSION_OUT)
        for slot in note.slots
    )
    return (
        decoded.lost_ack > (_LOST_ACK_IF_SOMETHING if roles else _LOST_ACK_IF_NOTHING)
        or (by_word and {Role.ACK_OUT, Role.MOVED}.isdisjoint(roles.values()))
        # "Please disregard it" is a request in form, and a withdrawal in fact.
        or (by_id and not roles and says("disregard", note.wording, language))
        or (voids_what_was_sent and (by_word or by_id))
    )


def _is_unfamiliar(wording: str, network: "Network") -> bool:
    """The model's own vocabulary gives away languages that the phrase lists do not cover."""
    words = _WORD.findall(wording)
    unknown = sum(not network.knows(word) for word in words)
    return is_foreign(wording) or unknown > 0.6 * len(words)
