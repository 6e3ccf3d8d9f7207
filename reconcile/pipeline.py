"""From a pack to the input of a run: the steps that need a note reader or a calendar."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from reconcile.engine.mentions import HeldIds
from reconcile.engine.records import Pack
from reconcile.engine.run_input import RunInput
from reconcile.formats.calendars import holidays_for, working_days_for
from reconcile.readers.protocol import NoteReader


def prepare(
    pack: Pack, reader: NoteReader, *, closed_days: Iterable[date] = (), **other_inputs: Any
) -> RunInput:
    """Reads the notes and looks up the holidays. `other_inputs` are fields of `RunInput`."""
    notes = {note.id: note for note in pack.notes if note.date <= pack.as_at}
    readings = reader.read(list(notes.values()), HeldIds.of(pack)) if notes else []
    return RunInput(
        pack=pack,
        reader=reader.name,
        reader_digest=reader.digest if notes else "",
        readings=tuple(readings),
        holidays=tuple(sorted({*holidays_for(pack), *closed_days})),
        working_days=tuple(working_days_for(pack)),
        **other_inputs,
    )
