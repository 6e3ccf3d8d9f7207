"""What every note reader does."""

from collections.abc import Sequence
from typing import Protocol

from reconcile.engine.effects import NoteReading
from reconcile.engine.mentions import HeldIds
from reconcile.engine.records import Note


class NoteReader(Protocol):
    """Sees notes and ids, never the tables, and gives effects, never prose."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """Identifies the model, phrases or prompt. Asked for only when a note was read."""

    def read(self, notes: Sequence[Note], ids: HeldIds) -> list[NoteReading]:
        """One reading per note, in order. A note reads the same whatever is beside it."""
