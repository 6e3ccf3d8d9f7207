"""What a partner's earlier cycles hold, as their current runs left it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Q, QuerySet

from cxr_site.storage.lookups import AnyOf
from reconcile.engine.records import ID_PREFIXES, Note
from reconcile.engine.references import same_case, search_keys
from reconcile.models import Cycle, Run, RunNote, RunRow

_MOST_WORDS_IN_AN_ID = 6
_WORD = re.compile(r"[A-Za-z0-9]+")
_ROW_ID = re.compile(rf"({'|'.join(ID_PREFIXES.values())})\W*(.+)")


@dataclass(frozen=True, slots=True)
class EarlierRow:
    printed: RunRow  # as it was last uploaded
    latest: RunRow  # in the latest cycle that holds it, which says how it stands
    took_part: bool  # if not, it has always been dated after AS AT

    @property
    def handover(self) -> dict[str, Any]:
        return self.latest.handover or {}

    @property
    def names(self) -> list[str]:
        """Every case number through which other rows bear on this one."""
        names = [self.printed.case, self.printed.worldwide_id, *self.handover.get("linked", ())]
        return [name for name in names if name]


class History:
    def __init__(self, cycle: Cycle) -> None:
        earlier = Run.objects.filter(
            current_for__partner=cycle.partner_id, current_for__end__lt=cycle.end
        )
        self.runs = list(
            earlier.select_related("cycle")
            .only("cycle", "pack", "base", "has_dropped", "as_at", "file_ids", "amendments_out")
            .order_by("cycle__end", "cycle__start")
        )
        self._place = {run.pk: place for place, run in enumerate(self.runs)}
        self._place |= {run.base_id: self._place[run.pk] for run in self.runs if run.base_id}

    def holds(self, identities: Iterable[str]) -> set[str]:
        uploaded = self._rows().filter(AnyOf("identity", identities), carried=False)
        return set(uploaded.values_list("identity", flat=True))

    def has_taken(self, file_id: int, last_date: date) -> bool:
        """Whether a run that was assembled from files has had all the rows of this one."""
        return any(
            run.pack_id is None and run.as_at and run.as_at >= last_date and file_id in run.file_ids
            for run in self.runs
        )

    def cases_where(self, condition: Q) -> set[str]:
        return set(self._rows().filter(condition).values_list("case", flat=True))

    def rows_of(self, cases: Iterable[str]) -> dict[str, EarlierRow]:
        """By identity: the rows of these cases, under any spelling or their worldwide id."""
        spellings: dict[str, set[str]] = defaultdict(set)
        for case in cases:
            for key in search_keys(case):
                spellings[key].add(case)
        spellings.pop("", None)

        def is_named(written: str, key: str) -> bool:
            names = spellings.get(key, ())
            return written in names or any(same_case(written, name) for name in names)

        copies: dict[str, list[RunRow]] = defaultdict(list)
        keyed = Q(AnyOf("case_key", spellings)) | Q(AnyOf("worldwide_key", spellings))
        for row in self._rows().filter(keyed) if spellings else ():
            copies[row.identity].append(row)
        rows = {}
        for identity, group in copies.items():
            group.sort(key=lambda row: self._place[row.run_id])
            uploaded = [row for row in group if not row.carried]
            # With only carried copies left, its own cycle has dropped it in a newer upload.
            if uploaded and any(
                is_named(row.case, row.case_key) or is_named(row.worldwide_id, row.worldwide_key)
                for row in uploaded
            ):
                took_part = any(row.state != RunRow.State.AFTER_AS_AT for row in group)
                rows[identity] = EarlierRow(uploaded[-1], group[-1], took_part)
        return rows

    def notes(self) -> dict[str, RunNote]:
        """By id, each as the latest cycle that holds it left it. Their text loads on demand."""
        notes = RunNote.objects.filter(AnyOf("run_id", [run.pk for run in self.runs]))
        notes = notes.only("run", "key", "handed_on")
        return {note.key: note for note in sorted(notes, key=lambda note: self._place[note.run_id])}

    def notes_handed_on(self) -> list[Note]:
        ids = [note.pk for note in self.notes().values() if note.handed_on]
        notes = RunNote.objects.filter(AnyOf("pk", ids)) if ids else ()
        return [Note(note.date, note.author, note.text, note.source) for note in notes]

    def cases_in(self, notes: Iterable[Note], held_ids: set[str]) -> set[str]:
        """What notes may be naming: case numbers, and the cases of earlier rows named by id."""
        phrases = {phrase for note in notes for phrase in _numbered_phrases(note.text)}
        row_ids = phrases | {
            f"{match[1]}-{match[2]}" for phrase in phrases if (match := _ROW_ID.match(phrase))
        }
        if not phrases:
            return phrases
        return phrases | self.cases_where(Q(AnyOf("row_id", row_ids - held_ids)))

    def _rows(self) -> QuerySet[RunRow]:
        return RunRow.objects.of(*self.runs)


def _numbered_phrases(text: str) -> Iterator[str]:
    """Each short run of words that has a digit in its last two: any might be an id."""
    words = list(_WORD.finditer(text))
    for place, last in enumerate(words):
        if not all(word[0].isalpha() for word in words[max(0, place - 1) : place + 1]):
            for first in words[max(0, place + 1 - _MOST_WORDS_IN_AN_ID) : place + 1]:
                yield text[first.start() : last.end()].upper()
