"""The `hosted` note reader."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cxr_site.hosted.calls import Call, HostedError, Outcome, Question
from cxr_site.hosted.client import HostedClient
from cxr_site.hosted.environment import Environment, client_from_environment
from cxr_site.text import digest
from reconcile.engine.effects import Certainty, NoteReading
from reconcile.engine.mentions import HeldIds, IdKind
from reconcile.engine.records import Note
from reconcile.readers import reader_named
from reconcile.readers.hosted.masking import mask
from reconcile.readers.hosted.note_question import PROMPT, SCHEMA, question_about, reading_from
from reconcile.readers.none import NoReader
from reconcile.readers.protocol import NoteReader

# Anything longer is more likely a pasted document than a note, and is left to a person.
LONGEST_NOTE = 8_000
_NOT_READ = "not read by the hosted model"


class HostedReader:
    """Sends every note, or, given a `first` reader, only those that it is unsure of."""

    name = "hosted"

    def __init__(self, client: HostedClient, *, first: NoteReader | None = None) -> None:
        self.client = client
        self.calls: list[Call] = []  # what settled each note that was sent, whenever it was bought
        self._first = first or NoReader()

    @property
    def digest(self) -> str:
        model = self.client.model
        return digest([model.provider, model.name, PROMPT, SCHEMA, self._first.digest])

    def questions(self, notes: Sequence[Note], ids: HeldIds) -> list[Question]:
        """What `read` would ask, for an estimate. Nothing is sent."""
        return [
            question_about(mask(note.text, ids))
            for note, reading in zip(notes, self._first.read(notes, ids), strict=True)
            if _is_open(reading) and len(note.text) <= LONGEST_NOTE
        ]

    def read(self, notes: Sequence[Note], ids: HeldIds) -> list[NoteReading]:
        return [
            self._read(note, ids, reading) if _is_open(reading) else reading
            for note, reading in zip(notes, self._first.read(notes, ids), strict=True)
        ]

    def _read(self, note: Note, ids: HeldIds, so_far: NoteReading) -> NoteReading:
        if len(note.text) > LONGEST_NOTE:
            warning = f"{_NOT_READ}: it is over {LONGEST_NOTE:,} characters long"
            return replace(so_far, certainty=Certainty.UNGROUNDED, warning=warning)
        masked = mask(note.text, ids)
        call = self.client.ask(question_about(masked))
        self.calls.append(call)
        if call.outcome is Outcome.ANSWERED:
            return reading_from(call.answer, masked, note.id)
        # The engine weighs other readings of the rows named: with none, it would weigh nothing.
        names_a_row = any(m.held and m.kind is not IdKind.PRODUCT for m in masked.labelled.values())
        certainty = so_far.certainty if names_a_row else Certainty.UNGROUNDED
        return replace(so_far, certainty=certainty, warning=f"{_NOT_READ}: {call.problem}")


def _is_open(reading: NoteReading) -> bool:
    """An ungrounded note stays with a person: a second reader would see no more ids in it."""
    return reading.certainty in (Certainty.UNSURE, Certainty.UNREAD)


def reader_from_environment(
    environment: Environment = os.environ, *, default_ledger: Path | None = None
) -> HostedReader:
    notes = environment.get("CXR_HOSTED_NOTES", "").strip().lower() or "all"
    if notes not in ("all", "unsure"):
        raise HostedError("CXR_HOSTED_NOTES must be all or unsure")
    client = client_from_environment(environment, default_ledger=default_ledger)
    return HostedReader(client, first=reader_named("local") if notes == "unsure" else None)
