"""Scores a reader note by note, with no pack around the notes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from evals.banks import LabelledNote
from evals.statistics import Rate
from reconcile.engine.effects import Certainty, NoteReading
from reconcile.engine.records import Note
from reconcile.readers.protocol import NoteReader


@dataclass(frozen=True, slots=True)
class Marked:
    note: LabelledNote
    reading: NoteReading

    @property
    def right(self) -> bool:
        return set(self.reading.effects) == set(self.note.effects)

    @property
    def sure(self) -> bool:
        return self.reading.certainty is Certainty.SURE


def marked(reader: NoteReader, notes: Iterable[LabelledNote]) -> list[Marked]:
    return [
        Marked(note, reader.read([Note(date.min, "", note.text)], note.ids)[0]) for note in notes
    ]


def rates_of(marks: list[Marked]) -> dict[str, Rate]:
    return {
        "right": Rate.of(mark.right for mark in marks),
        "right_with_an_effect": Rate.of(mark.right for mark in marks if mark.note.effects),
        "right_with_no_effect": Rate.of(mark.right for mark in marks if not mark.note.effects),
        "wrong_when_sure": Rate.of(not mark.right for mark in marks if mark.sure),
    }


def table_by_kind(marks: list[Marked]) -> str:
    """A Markdown table."""
    counts: dict[str, Counter[str]] = {}
    for mark in sorted(marks, key=lambda mark: mark.note.kind):
        counts.setdefault(mark.note.kind, Counter()).update(
            notes=1, right=mark.right, sure=mark.sure, wrong=mark.sure and not mark.right
        )
    counts["all"] = sum(counts.values(), Counter())
    lines = ["| Kind | Notes | Right | Sure | Sure and wrong |", "|---|--:|--:|--:|--:|"]
    lines += [
        f"| {kind} | {count['notes']} | {count['right']} | {count['sure']} | {count['wrong']} |"
        for kind, count in counts.items()
    ]
    return "\n".join(lines)
