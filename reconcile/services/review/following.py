"""A note means the rows that had its ids when it was first read, whatever they are called now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from django.db.models import Min

from cxr_site.storage.lookups import AnyOf
from reconcile.engine.records import Note, Row, number_of
from reconcile.engine.references import same_case
from reconcile.models import AddedNote, Cycle, Run, RunNote, RunRow
from reconcile.services.carry_over.carrying import Carried
from reconcile.services.review.listing import row_in_words
from reconcile.services.review.named_rows import Span, rows_mentioned

GONE = "[a row that has gone]"

_Named = tuple[int, int, RunRow]  # where an id stood in a note, and the row that had it


@dataclass(frozen=True, slots=True)
class Followed:
    carried: Carried  # with the notes in its own row ids
    written_as: dict[str, str]  # for a note whose ids have changed, the note id that it had
    doubts: dict[str, str]  # why a person must look at a note


def follow_rows(
    cycle: Cycle,
    carried: Carried,
    added: Sequence[AddedNote],
    filed: Sequence[Note] = (),
    printed: Sequence[Note] = (),
) -> Followed:
    """Gives notes from the desk, files and earlier cycles the ids that their rows have here.

    An uploaded pack is read as it is printed, so its own notes can only be doubted.
    """
    if not (added or filed or printed or carried.handed_notes):
        return Followed(carried, {}, {})
    first_read = _as_first_read(cycle, (*(each.as_engine() for each in added), *filed, *printed))
    row_ids = {identity: row_id for row_id, identity in carried.identities.items()}
    rows = {row.id: row for row in carried.pack.rows()} if first_read else {}
    renumbered, doubts = {}, {}
    for note in printed:
        if moved := [row for *_, row in _moved(first_read.get(note.id, ()), row_ids, rows)]:
            was = [f"{row.row_id} was {_in_words(row)}" for row in moved if row.row_id in rows]
            if was:
                doubts[note.id] = f"When this note first came, {'; '.join(dict.fromkeys(was))}."
    tied = [(note, _spans(_moved(first_read.get(note.id, ()), row_ids, rows))) for note in filed]
    for each in added:
        note = each.as_engine()
        tied.append((note, [*_spans(first_read.get(note.id, ())), *each.rows]))
    tied += [(each.note, each.spans) for each in carried.handed_notes]
    for note, spans in tied:
        new, gone = _in_ids(row_ids, note, spans)
        if new != note:
            renumbered[note.id] = new
        if gone:
            doubts[new.id] = f"The row that this note called {', '.join(gone)} has changed or gone."
    notes = tuple(renumbered.get(note.id, note) for note in carried.pack.notes)
    written_as = {new.id: old for old, new in renumbered.items()}
    for handed in carried.handed_notes:
        written_as[renumbered.get(handed.note.id, handed.note).id] = handed.written_id
    return Followed(
        replace(carried, pack=replace(carried.pack, notes=notes)),
        {new: old for new, old in written_as.items() if new != old},
        doubts,
    )


def _in_ids(row_ids: Mapping[str, str], note: Note, spans: list[Span]) -> tuple[Note, list[str]]:
    """Also gives the ids, as they were written, of rows that have gone."""
    text, gone = note.text, []
    for start, end, written, identity in sorted(
        {span[0]: span for span in spans}.values(), key=lambda span: -span[0]
    ):
        if (row_id := row_ids.get(identity, GONE)) != written:
            text = text[:start] + row_id + text[end:]
            gone += [written] * (row_id == GONE)
    return replace(note, text=text), list(dict.fromkeys(reversed(gone)))


def _moved(
    named: Iterable[_Named], row_ids: Mapping[str, str], rows: Mapping[str, Row]
) -> Iterator[_Named]:
    """Less rows that keep their id, though an export may have corrected them."""
    for start, end, was in named:
        if was.identity in row_ids:
            is_there = row_ids[was.identity] == was.row_id
        else:
            is_there = was.row_id in rows and same_case(number_of(rows[was.row_id]), was.case)
        if not is_there:
            yield start, end, was


def _spans(named: Iterable[_Named]) -> list[Span]:
    return [(start, end, row.row_id, row.identity) for start, end, row in named]


def _in_words(row: RunRow) -> str:
    words = row_in_words(row).removeprefix("The ")
    return f"{'' if words.startswith('Our') else 'the '}{words[0].lower()}{words[1:]}"


def _as_first_read(cycle: Cycle, notes: Iterable[Note]) -> dict[str, list[_Named]]:
    """A note may be written before the rows that it names are there: a later run then ties it."""
    texts = {note.id: note.text for note in notes}
    read = RunNote.objects.filter(AnyOf("key", texts), run__cycle=cycle.pk)
    firsts = read.order_by().values("key", "mentions").annotate(first=Min("pk")).values("first")
    by_run: dict[int, list[RunNote]] = defaultdict(list)
    for note in RunNote.objects.filter(pk__in=firsts).only("run", "key", "text", "mentions"):
        # A note keeps its id when only its spacing changes, which moves the ids within it.
        if note.text == texts[note.key] and rows_mentioned(note.mentions):
            by_run[note.run_id].append(note)
    found: dict[str, dict[int, _Named]] = defaultdict(dict)
    for run in Run.objects.filter(AnyOf("pk", by_run)).only("base", "has_dropped").order_by("pk"):
        ids = {id_ for note in by_run[run.pk] for id_ in rows_mentioned(note.mentions)}
        rows = {row.row_id: row for row in run.rows.filter(AnyOf("row_id", ids))}
        for note in by_run[run.pk]:
            for each in note.mentions:
                if each["held"] and (row := rows.get(each["id"])):
                    found[note.key].setdefault(each["start"], (each["start"], each["end"], row))
    return {key: list(named.values()) for key, named in found.items()}
