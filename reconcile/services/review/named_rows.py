"""People name rows by their printed ids, and an upload may give those to other rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from django.db.models import Min

from cxr_site.storage.lookups import AnyOf
from cxr_site.text import digest
from reconcile.engine.effects import Effect
from reconcile.engine.mentions import IdKind
from reconcile.engine.references import search_key
from reconcile.models import AddedNote, Run, RunNote
from reconcile.services.carry_over.carrying import Carried

GONE = "[a row that has gone]"
_ROW_KINDS = (
    *(IdKind.TRANSMISSION, IdKind.ACKNOWLEDGEMENT, IdKind.RECEIPT),
    *(IdKind.LOG_ROW, IdKind.LISTING_ROW),
)
Mentions = Iterable[Mapping[str, Any]]  # as `RunNote.mentions` holds them
Span = tuple[int, int, str, str]  # start, end, the id that stood there, and its row's identity


@dataclass(frozen=True, slots=True)
class DeskNotes:
    carried: Carried  # with the notes in its own row ids
    written_as: dict[str, str]  # for a note whose ids have changed, the note id that it had
    doubts: dict[str, str]  # why a person must look at a note


def identities_in(run: Run, row_ids: Iterable[str]) -> dict[str, str]:
    if not (row_ids := list(row_ids)):
        return {}
    return dict(run.rows.filter(AnyOf("row_id", row_ids)).values_list("row_id", "identity"))


def rows_mentioned(mentions: Mentions) -> set[str]:
    return {each["id"] for each in mentions if each["held"] and each["kind"] in _ROW_KINDS}


def spans_in(run: Run, mentions: list[dict[str, Any]]) -> list[Span]:
    identities = identities_in(run, rows_mentioned(mentions))
    named = (each for each in mentions if each["held"] and each["id"] in identities)
    return [(each["start"], each["end"], each["id"], identities[each["id"]]) for each in named]


def grounds_of(mentions: Mentions, identities: Mapping[str, str]) -> str:
    """A digest of the rows, cases and amendments that a note names and the pack holds."""
    kinds = (IdKind.PRODUCT, IdKind.VERSION)
    ids = (each["id"] for each in mentions if each["held"] and each["kind"] not in kinds)
    return digest(sorted({identities.get(id_) or search_key(id_) for id_ in ids}))


def effect_in(ids: Mapping[str, str], effect: Effect) -> Effect:
    changes: dict[str, Any] = {}
    for field in fields(effect):
        value = getattr(effect, field.name)
        if field.name == "rows":
            changes["rows"] = tuple(ids.get(row_id, row_id) for row_id in value)
        elif field.name in ("ack", "receipt", "log"):
            changes[field.name] = ids.get(value, value)
    return replace(effect, **changes)


def text_in(ids: Mapping[str, str], text: str) -> str:
    """For the engine's own words, which spell each id as the pack does."""
    changed = sorted((old for old, new in ids.items() if old != new), key=len, reverse=True)
    if not changed:
        return text
    pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, changed))})(?![\w-])"
    return re.sub(pattern, lambda found: ids[found[0]], text)


def follow_rows(carried: Carried, added: list[AddedNote]) -> DeskNotes:
    """Gives the desk's notes the ids that their rows have in this pack."""
    if not added:
        return DeskNotes(carried, {}, {})
    row_ids = {identity: row_id for row_id, identity in carried.identities.items()}
    first_read = _as_first_read(added)
    renumbered, doubts = {}, {}
    for each in added:
        note = each.as_engine()
        spans = {span[0]: span for span in (*first_read.get(note.id, ()), *each.rows)}
        text, gone = note.text, []
        for start, end, written, identity in sorted(spans.values(), key=lambda span: -span[0]):
            if (row_id := row_ids.get(identity, GONE)) != written:
                text = text[:start] + row_id + text[end:]
                gone += [written] * (row_id == GONE)
        if text != note.text:
            renumbered[note.id] = new = replace(note, text=text)
            if gone:
                named = ", ".join(dict.fromkeys(reversed(gone)))
                doubts[new.id] = f"The row that this note called {named} has changed or gone."
    notes = tuple(renumbered.get(note.id, note) for note in carried.pack.notes)
    return DeskNotes(
        replace(carried, pack=replace(carried.pack, notes=notes)),
        {new.id: old for old, new in renumbered.items()},
        doubts,
    )


def _as_first_read(added: list[AddedNote]) -> dict[str, list[Span]]:
    """A note may be written before the rows that it names are there: a later run then ties it."""
    keys = [note.as_engine().id for note in added]
    read = RunNote.objects.filter(AnyOf("key", keys), run__cycle=added[0].cycle_id)
    spans: dict[str, list[Span]] = {}
    firsts = read.order_by().values("key", "mentions").annotate(first=Min("pk")).values("first")
    for note in RunNote.objects.filter(pk__in=firsts).select_related("run").order_by("-pk"):
        spans.setdefault(note.key, []).extend(spans_in(note.run, note.mentions))
    return spans
