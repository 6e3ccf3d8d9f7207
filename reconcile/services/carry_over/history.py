"""What a partner's earlier cycles hold, as their current runs left it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from agreements.contract.procedures import EXTENDED
from cxr_site.storage.lookups import AnyOf
from reconcile.engine.records import ID_PREFIXES, Note
from reconcile.engine.references import same_case, search_keys
from reconcile.models import Cycle, Run, RunNote, RunRow
from reconcile.models.rows import RunRowQuerySet
from reconcile.services.review.named_rows import Span, spans_in

_AFTER_AS_AT = RunRow.State.AFTER_AS_AT
_RUN_FIELDS = (
    *("cycle", "pack", "base", "has_dropped", "procedure", "procedure_revision", "as_at"),
    *("started_at", "finished_at", "file_ids", "amendments_out", "counts", "decided"),
)
_COPY_FIELDS = ("run", "identity", "date", "state", "open", "handover")
_MOST_WORDS_IN_AN_ID = 6
_WORD = re.compile(r"[A-Za-z0-9]+")
_ROW_ID = re.compile(rf"({'|'.join(ID_PREFIXES.values())})\W*(.+)")


@dataclass(frozen=True, slots=True)
class HandedNote:
    note: Note  # in the row ids of the run that handed it on
    written_id: str
    spans: list[Span]


@dataclass(frozen=True, slots=True)
class EarlierRow:
    printed: RunRow  # as it was last uploaded
    latest: RunRow  # in the latest cycle that holds it, which says how it stands
    took_part: bool  # if not, it has always been dated after AS AT
    judged: bool = True  # if not, it is dated after every cycle that it took part in
    revision: int = 1  # of the procedure, in the latest cycle that holds it

    @property
    def handover(self) -> dict[str, Any]:
        return self.latest.handover or {}

    @property
    def names(self) -> list[str]:
        """Every case number through which other rows bear on this one."""
        names = [self.printed.case, self.printed.worldwide_id, *self.handover.get("linked", ())]
        return [name for name in names if name]


class History:
    """A row that stays open is copied into every later run. No question here reads all copies."""

    def __init__(self, cycle: Cycle) -> None:
        earlier = Run.objects.filter(
            current_for__partner=cycle.partner_id, current_for__end__lt=cycle.end
        )
        self.runs = list(
            earlier.select_related("cycle")
            .only(*_RUN_FIELDS)
            .order_by("cycle__end", "cycle__start")
        )
        self._place = {
            id_: place for place, run in enumerate(self.runs) for id_ in (run.pk, run.base_id)
        }
        self._by_key: dict[str, list[RunRow]] = {}

    def holds(self, identities: Iterable[str]) -> set[str]:
        uploaded = self._rows().uploaded().filter(AnyOf("identity", identities))
        return set(uploaded.values_list("identity", flat=True))

    def has_taken(self, file_id: int, last_date: date) -> bool:
        """Whether a run that was assembled from files has had all the rows of this one."""
        return any(
            run.pack_id is None and run.as_at and run.as_at >= last_date and file_id in run.file_ids
            for run in self.runs
        )

    def cases_where(self, condition: Q) -> set[str]:
        return _cases(self._rows().filter(condition))

    def unfinished_cases(self, start: date) -> set[str]:
        """Those that may have a row which is open, or which awaits a cycle from `start` on."""
        last = self.runs[-1]
        reached = min(last.cycle.end, last.as_at or last.cycle.end, start - timedelta(days=1))
        untaken = [run for run in self.runs if not self._was_taken_over(run)]
        overlapping = (run for run in self.runs if run.as_at and run.as_at > reached)
        parked = (run for run in self.runs if _has_rows_after_as_at(run))
        wanted = (
            (untaken, Q(open=True)),
            # It ran over into days that a signed cycle had done with.
            *(([run], Q(date__gt=run.cycle.end)) for run in untaken if run is not last),
            (list(overlapping), Q(date__gt=reached)),
            (list(parked), Q(block__in=ID_PREFIXES, state=_AFTER_AS_AT)),
        )
        found = (RunRow.objects.of(*runs).filter(which) for runs, which in wanted if runs)
        return {case for rows in found for case in _cases(rows)}

    def rows_of(self, cases: Iterable[str]) -> dict[str, EarlierRow]:
        """By identity: the rows of these cases, under any spelling or their worldwide id."""
        spellings: dict[str, set[str]] = defaultdict(set)
        for case in cases:
            for key in search_keys(case):
                spellings[key].add(case)
        spellings.pop("", None)
        if not (spellings and self.runs):
            return {}

        def is_named(written: str, key: str) -> bool:
            names = spellings.get(key, ())
            return written in names or any(same_case(written, name) for name in names)

        found = {
            row.pk: row
            for row in self._uploaded_under(spellings.keys())
            if is_named(row.case, row.case_key) or is_named(row.worldwide_id, row.worldwide_key)
        }
        # A row with only carried copies left is not found: a newer upload has dropped it.
        printed: dict[str, list[RunRow]] = defaultdict(list)
        for row in sorted(found.values(), key=self._place_of):
            printed[row.identity].append(row)
        carried = self._last_carried([copies[-1] for copies in printed.values()])
        return {
            identity: self._earlier(copies, carried.get(identity))
            for identity, copies in printed.items()
        }

    def _uploaded_under(self, keys: Set[str]) -> Iterator[RunRow]:
        if new := keys - self._by_key.keys():
            self._by_key |= {key: [] for key in new}
            for column in "case_key", "worldwide_key":
                for row in self._rows().uploaded().filter(AnyOf(column, new)):
                    self._by_key[getattr(row, column)].append(row)
        return (row for key in keys for row in self._by_key[key])

    def _earlier(self, printed: list[RunRow], carried: RunRow | None) -> EarlierRow:
        copies = sorted([*printed, carried], key=self._place_of) if carried else printed
        took_part = [row for row in copies if row.state != _AFTER_AS_AT]
        judged = any(row.date <= self.runs[self._place_of(row)].cycle.end for row in took_part)
        revision = self.runs[self._place_of(copies[-1])].procedure_revision
        return EarlierRow(printed[-1], copies[-1], bool(took_part), judged, revision)

    def _last_carried(self, printed: list[RunRow]) -> dict[str, RunRow]:
        """By identity. Most are in the last run, and the rest were settled before it."""
        copies = self._carried_by_the_last_run
        last = len(self.runs) - 1
        rest = [r for r in printed if r.identity not in copies and self._place_of(r) < last]
        if not rest:
            return copies
        keys = {key for row in rest for key in (row.case_key, *search_keys(row.case))}
        older = self._rows().filter(
            AnyOf("case_key", keys),
            AnyOf("identity", [row.identity for row in rest]),
            carried__in=[True],
        )
        in_order = sorted(older.only(*_COPY_FIELDS), key=self._place_of)
        return {row.identity: row for row in in_order} | copies

    @cached_property
    def _carried_by_the_last_run(self) -> dict[str, RunRow]:
        rows = RunRow.objects.of(self.runs[-1]).filter(carried=True).only(*_COPY_FIELDS)
        return {row.identity: row for row in rows}

    def _was_taken_over(self, run: Run) -> bool:
        """Whether a later run began with this one's open rows, and so says how they stand."""
        return any(
            later.cycle.end > run.cycle.end
            and later.procedure == EXTENDED
            and later.started_at
            and run.finished_at
            and later.started_at > run.finished_at
            for later in reversed(self.runs)
        )

    def _place_of(self, part: RunRow | RunNote) -> int:
        return self._place[part.run_id]

    def notes(self) -> dict[str, RunNote]:
        """By id as written, as the latest cycle that holds each left it. Text loads on demand."""
        notes = RunNote.objects.filter(AnyOf("run_id", [run.pk for run in self.runs]))
        notes = notes.only("run", "key", "handed_on")
        return {
            self.runs[self._place_of(note)].written_id(note.key): note
            for note in sorted(notes, key=self._place_of)
        }

    def notes_handed_on(self) -> Iterator[HandedNote]:
        written = {note.pk: id_ for id_, note in self.notes().items() if note.handed_on}
        for each in RunNote.objects.filter(AnyOf("pk", written)) if written else ():
            spans = spans_in(self.runs[self._place_of(each)], each.mentions)
            note = Note(each.date, each.author, each.text, each.source)
            yield HandedNote(note, written[each.pk], spans)

    def cases_in(self, notes: Iterable[Note], held_ids: set[str]) -> set[str]:
        """What notes may be naming: case numbers, and the cases of earlier rows named by id."""
        phrases = {phrase for note in notes for phrase in _numbered_phrases(note.text)}
        row_ids = phrases | {
            f"{match[1]}-{match[2]}" for phrase in phrases if (match := _ROW_ID.match(phrase))
        }
        if not phrases:
            return phrases
        return phrases | self.cases_where(Q(AnyOf("row_id", row_ids - held_ids)))

    def _rows(self) -> RunRowQuerySet:
        rows: RunRowQuerySet = RunRow.objects.of(*self.runs)
        return rows


def _cases(rows: QuerySet[RunRow]) -> set[str]:
    return set(rows.values_list("case", flat=True))


def _has_rows_after_as_at(run: Run) -> bool:
    return any(_AFTER_AS_AT in states for states in run.counts["states"].values())


def _numbered_phrases(text: str) -> Iterator[str]:
    """Each short run of words that has a digit in its last two: any might be an id."""
    words = list(_WORD.finditer(text))
    for place, last in enumerate(words):
        if not all(word[0].isalpha() for word in words[max(0, place - 1) : place + 1]):
            for first in words[max(0, place + 1 - _MOST_WORDS_IN_AN_ID) : place + 1]:
                yield text[first.start() : last.end()].upper()
